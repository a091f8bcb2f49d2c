"""Stands for a DPDK program with hardware ports: telemetry_mock.py FOLDER PORTS EAL-OPTIONS...

PORTS is JSON: {device: {extended statistic: growth a second}}. An empty name is not told.
"""

import json
import mmap
import os
import socket
import sys
import time


def answer(command, port):
    ports = json.loads(sys.argv[2])
    name, rates = list(ports.items())[port]
    counts = {counter: int(rate * time.monotonic()) for counter, rate in rates.items()}
    reply = {
        "/ethdev/list": list(range(len(ports))),
        "/ethdev/info": {"name": name, "nb_rx_queues": 2, "nb_tx_queues": 2, "mtu": 1500}
        if name else None,
        "/ethdev/stats": {"ipackets": counts["rx_good_packets"],
                          "imissed": counts["rx_missed_errors"]},
        "/ethdev/xstats": counts,
        "/ethdev/link_status": {"status": "UP", "speed": 40000},
        "/ethdev/rx_queue": {"nb_desc": 2048},
    }.get(command)
    return json.dumps({command: reply}).encode()


def serve(folder, answer):
    memory = os.memfd_create("nohuge")  # as DPDK maps its memory with --no-huge
    os.ftruncate(memory, mmap.PAGESIZE)
    with mmap.mmap(memory, 0), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.bind(f"{folder}/dpdk_telemetry.v2")
        server.listen()
        print("ready", flush=True)
        client, _ = server.accept()
        client.send(json.dumps({"version": "DPDK 23.11.0", "pid": os.getpid()}).encode())
        while request := client.recv(1024).decode():
            command, port, *_ = f"{request},0".split(",")
            client.send(answer(command, int(port)))


if __name__ == "__main__":
    serve(sys.argv[1], answer)
