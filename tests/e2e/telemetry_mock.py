"""Stands for a DPDK program with hardware ports: telemetry_mock.py FOLDER PORTS EAL-OPTIONS...

PORTS is JSON: {device: {extended statistic: growth a second}}.
"""

import json
import mmap
import os
import socket
import sys
import time


def answer(command, port, ports):
    name, rates = list(ports.items())[port]
    counts = {counter: int(rate * time.monotonic()) for counter, rate in rates.items()}
    return {
        "/ethdev/list": list(range(len(ports))),
        "/ethdev/info": {"name": name, "nb_rx_queues": 2, "nb_tx_queues": 2, "mtu": 1500},
        "/ethdev/stats": {"ipackets": counts["rx_good_packets"],
                          "imissed": counts["rx_missed_errors"]},
        "/ethdev/xstats": counts,
        "/ethdev/link_status": {"status": "UP", "speed": 40000},
        "/ethdev/rx_queue": {"nb_desc": 2048},
    }.get(command)


def main():
    memory = os.memfd_create("nohuge")  # as DPDK maps its memory with --no-huge
    os.ftruncate(memory, mmap.PAGESIZE)
    with mmap.mmap(memory, 0), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.bind(f"{sys.argv[1]}/dpdk_telemetry.v2")
        server.listen()
        print("ready", flush=True)
        client, _ = server.accept()
        client.send(json.dumps({"version": "DPDK 23.11.0", "pid": os.getpid()}).encode())
        while request := client.recv(1024).decode():
            command, port, *_ = f"{request},0".split(",")
            reply = answer(command, int(port), json.loads(sys.argv[2]))
            client.send(json.dumps({command: reply}).encode())


if __name__ == "__main__":
    main()
