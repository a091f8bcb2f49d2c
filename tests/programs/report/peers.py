"""Ordinary programs that talk over a Unix socket. Each prints a line once it is at work.

    peers.py serve PATH WORK_MS SLEEP_MS    an event loop that works and sleeps on each request
    peers.py ask PATH PAUSE_MS              asks, waits for the answer, and pauses
    peers.py ask-async PATH                 asks again and again from an event loop
    peers.py toil WORK_MS SLEEP_MS          works and sleeps in turns
"""

import asyncio
import os
import socket
import sys
import time
import zlib

DATA = os.urandom(4096)


def work_and_sleep(work_ms, sleep_ms):
    end_s = time.thread_time() + float(work_ms) / 1000
    while time.thread_time() < end_s:
        zlib.compress(DATA)
    if float(sleep_ms):
        time.sleep(float(sleep_ms) / 1000)


async def serve(path, work_ms, sleep_ms):
    async def answer(reader, writer):
        while line := await reader.readline():
            work_and_sleep(work_ms, sleep_ms)
            writer.write(line.upper())

    server = await asyncio.start_unix_server(answer, path)
    print("ready", flush=True)
    await server.serve_forever()


def ask(path, pause_ms):
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(path)
        print("ready", flush=True)
        while peer.send(b"ping\n") and peer.recv(100):
            work_and_sleep(0, pause_ms)


async def ask_async(path):
    reader, writer = await asyncio.open_unix_connection(path)
    print("ready", flush=True)
    while not writer.write(b"ping\n") and await reader.readline():
        continue


def toil(work_ms, sleep_ms):
    print("ready", flush=True)
    while True:
        work_and_sleep(work_ms, sleep_ms)


if __name__ == "__main__":
    role = {"serve": serve, "ask": ask, "ask-async": ask_async, "toil": toil}[sys.argv[1]]
    asyncio.run(role(*sys.argv[2:]))  # the plain ones never return
