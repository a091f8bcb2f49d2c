"""Running perf on workloads, and making up the perf.data that this machine could not record."""

import collections
import functools
import os
import re
import shutil
import struct
import subprocess

import pytest
from harness import program

BUSY = program("profile/busy_with_frame_pointers")
BASE = 0x5500_0000_0000
CYCLES, INSTRUCTIONS, BACKEND_STALLS = 0, 1, 8
KERNEL, USER = 1, 2
KERNEL_CONTEXT, USER_CONTEXT = 2**64 - 128, 2**64 - 512
MMAP, LOST, COMM, SAMPLE, MMAP2, ATTR, BUILD_ID, ROUND_END = 1, 2, 3, 9, 10, 64, 67, 68
IP, TID, TIME, CALLCHAIN, PERIOD, BRANCHES, IDENTIFIER = (1 << n for n in (0, 1, 2, 5, 8, 11, 16))


def perf(*args, home, **options):
    """Its cache of binaries goes into the home folder."""
    binary = shutil.which("perf") or pytest.skip("needs perf")
    result = subprocess.run([binary, *map(str, args)], capture_output=True, cwd=home,
                            env=os.environ | {"HOME": str(home)}, timeout=120, **options)
    if b"perf_event_paranoid" in result.stderr and result.returncode:
        pytest.skip("perf may not sample here")
    assert result.returncode == 0, result.stderr
    return result.stdout


def perf_record(path, *options, command=(BUSY, "split", 100), with_kernel=False):
    """Without BPF events, for which perf takes a second to end.

    With the kernel, every reader of the file spends most of its time on the kernel's symbols.
    """
    options += () if with_kernel else ("--all-user",)
    is_piped = path.suffix == ".pipe"
    output = perf("record", "-q", "--no-bpf-event", "-o", "-" if is_piped else path, *options,
                  "--", *command, home=path.parent)
    if is_piped:
        path.write_bytes(output)
    return path


@functools.cache
def perf_samples(path):
    """[(event, period, symbol)], as perf reads the file."""
    text = perf("script", "-G", "-F", "event,period,ip,sym", "-i", path, home=path.parent).decode()
    return [(event.split(":")[0], int(period), symbol) for period, event, symbol in
            re.findall(r"^ *(\d+) +(\S+): +[0-9a-f]+ (.*)$", text, re.MULTILINE)]


def own_samples(result):
    """A report's samples by function, with those of inlined code left to its host as perf does."""
    functions = {function["name"]: function for function in result["profile"]["functions"]}
    counts = collections.Counter()
    hosts = []
    for node in result["profile"]["call_tree"]:
        del hosts[node["depth"]:]
        hosts.append(hosts[-1] if functions[node["name"]]["inlined"] else node["name"])
        counts[hosts[-1]] += node["self_samples"]
    return +counts


@functools.cache
def build_id(path):
    notes = subprocess.check_output(["readelf", "-n", path], text=True)
    return re.search(r"Build ID: (\w+)", notes)[1]


@functools.cache
def addresses():
    """Of BUSY's functions, a little way in, as mapped by MadeUp."""
    lines = subprocess.check_output(["nm", "--defined-only", BUSY], text=True).splitlines()
    return {name: BASE + int(value, 16) + 1 for value, _, name in map(str.split, lines)}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def record(kind, body=b"", misc=0):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class MadeUp:
    """A piped perf.data of hardware events, in which process 7 runs BUSY."""

    def __init__(self, *events, lbr=False):
        fields = IDENTIFIER | IP | TID | TIME | PERIOD | CALLCHAIN | (BRANCHES if lbr else 0)
        sample_id_all, call_stack = 1 << 18, 1 << 11
        self.head = b"PERFILE2" + words(16)
        for event in events:
            attr = struct.pack("<IIQQQQQ24xQ", 0, 80, event, 1000, fields, 0, sample_id_all,
                               call_stack if lbr else 0)
            self.head += record(ATTR, attr + words(100 + event))
        self.first = events[0]
        self.time = 10**9
        self.body = b""
        self.note(COMM, struct.pack("<II", 7, 7) + b"busy\0")

    def note(self, kind, body, misc=0, time=0):
        body += bytes(-len(body) % 8)
        self.body += record(kind, body + words(7 << 32 | 7, time, 100 + self.first), misc)

    def map(self, path=BUSY, of=BUSY, time=0):
        identity = struct.pack("<B3x20sII", 20, bytes.fromhex(build_id(of)), 5, 2)
        self.note(MMAP2, words(7 << 32 | 7, BASE, 1 << 20, 0) + identity + bytes(path) + b"\0",
                  USER | 1 << 14, time)

    def sample(self, event, period, *stack, mode=USER, branches=None):
        self.time += 10**6
        context = USER_CONTEXT if mode == USER else KERNEL_CONTEXT
        body = words(100 + event, stack[0], 7 << 32 | 7, self.time, period)
        body += words(1 + len(stack), context, *stack)
        if branches:
            body += words(len(branches), *(word for pair in branches for word in (*pair, 0)))
        self.body += record(SAMPLE, body, mode)

    def save(self, path):
        path.write_bytes(self.head + self.body)
        return path
