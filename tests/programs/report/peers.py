"""Ordinary programs that talk over a Unix socket. Each prints a line once it is at work.

    peers.py serve PATH DELAY_MS      answers each request after that long, with asyncio
    peers.py ask PATH PAUSE_MS        asks, waits for the answer, and pauses
    peers.py toil WORK_MS SLEEP_MS    compresses and sleeps in turns
"""

import asyncio
import os
import socket
import sys
import time
import zlib


async def serve(path, delay_ms):
    async def answer(reader, writer):
        while line := await reader.readline():
            await asyncio.sleep(float(delay_ms) / 1000)
            writer.write(line.upper())

    server = await asyncio.start_unix_server(answer, path)
    print("ready", flush=True)
    await server.serve_forever()


def ask(path, pause_ms):
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(path)
        print("ready", flush=True)
        while peer.send(b"ping\n") and peer.recv(100):
            if float(pause_ms):
                time.sleep(float(pause_ms) / 1000)


def toil(work_ms, sleep_ms):
    data = os.urandom(4096)
    print("ready", flush=True)
    while True:
        end_s = time.thread_time() + float(work_ms) / 1000
        while time.thread_time() < end_s:
            zlib.compress(data)
        time.sleep(float(sleep_ms) / 1000)


if __name__ == "__main__":
    roles = {"serve": lambda *words: asyncio.run(serve(*words)), "ask": ask, "toil": toil}
    roles[sys.argv[1]](*sys.argv[2:])
