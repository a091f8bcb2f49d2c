"""A DPDK program whose telemetry talks nonsense: babbler.py FOLDER SEED."""

import json
import random
import sys

from telemetry_mock import serve

KEYS = ["name", "status", "speed", "mtu", "nb_desc", "nb_rx_queues", "ipackets", "imissed"]
NAMES = ["", "\033[2J", "net_\033]0;x\a", "0000:01:00.0", "%n%s", "x" * 9000]


def anything():
    return random.choice([None, -1, 0, 1.5, 2**63 - 1, [], {}, random.randrange(2**40), *NAMES])


def answer(command, port):
    if random.random() < 0.05:
        return random.choice([random.randbytes(99), b"[" * 9000, b"1" * 20000])
    if command == "/ethdev/list":
        reply = [*range(random.randrange(4, 9)), anything()]
    elif command == "/ethdev/xstats":
        reply = {name: anything() for name in ["rx_phy_packets", "rx_good_packets", *NAMES]}
    else:
        reply = {key: anything() for key in KEYS}
    return json.dumps({command: reply}).encode()


random.seed(sys.argv[2])
serve(sys.argv[1], answer)
