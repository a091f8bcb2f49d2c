#!/usr/bin/env python3
"""Times how soon whystall and perf start to record, and how soon their summaries follow the end.

A launch has started when the program runs, and an attach when the tool says so. The end is the
program's exit or SIGINT. perf's summary is `perf report --stdio`. Prints a Markdown table.
"""

import argparse
import contextlib
import os
import pty
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import rig
from support import WHYSTALL, Command, running, spread

BRIEF_S = 0.05
# The kernel keeps perf's hooks for a second after their last user, which would spare the next one.
COOLING_S = 1.2
BUSY = """
import json, os, sys, time
rows = [{"id": i, "name": "row %d" % i} for i in range(1000)]
end_s = time.time() + float(sys.argv[1])
while time.time() < end_s:
    json.loads(json.dumps(sorted(rows, key=lambda row: row["name"])))
print(time.time(), flush=True)
os._exit(0)
"""
PROGRAM = ["sh", "-c", 'date +%s.%N; exec /usr/bin/python3 -c "$0" "$1"', BUSY]


@dataclass
class Tool:
    name: str
    record: Command
    summary: Command  # if it takes another command


def tools_in(folder: str) -> list[Tool]:
    data = f"{folder}/perf.data"
    return [Tool("whystall", [WHYSTALL, "record", "-o", f"{folder}/run.why"], []),
            Tool("perf", ["perf", "record", "-F", "997", "--call-graph", "dwarf", "-o", data],
                 ["perf", "report", "--stdio", "-i", data])]


def launch(tool: Tool, seconds: float) -> tuple[float, float]:
    """The delay of the start, and the time of the end."""
    spawned_s = time.time()
    result = subprocess.run([*tool.record, "--", *PROGRAM, str(seconds)], check=True,
                            capture_output=True)
    started_s, ended_s = map(float, result.stdout.split())
    return started_s - spawned_s, ended_s


def attach(tool: Tool, seconds: float, pid: int) -> tuple[float, float]:
    """whystall tells a terminal when it records, and perf answers a command to."""
    ours, theirs = pty.openpty()
    control = ["-D", "-1", "--control", "fd:0,1"] if tool.summary else []
    spawned_s = time.time()
    with subprocess.Popen([*tool.record, *control, "-p", str(pid)], stdin=subprocess.PIPE,
                          stdout=theirs, stderr=theirs, bufsize=0) as recorder:
        assert recorder.stdin
        recorder.stdin.write(b"enable\n")
        os.close(theirs)
        heard = b""
        while b"ack\r" not in heard and b"recording;" not in heard:
            heard += os.read(ours, 4096)
        started_s = time.time()
        time.sleep(seconds)
        ended_s = time.time()
        recorder.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):
            while os.read(ours, 4096):
                pass
    os.close(ours)
    return started_s - spawned_s, ended_s


def measure(tool: Tool, seconds: float, pid: int) -> tuple[float, float]:
    time.sleep(COOLING_S)
    start_s, ended_s = attach(tool, seconds, pid) if pid else launch(tool, seconds)
    if tool.summary and seconds > BRIEF_S:
        subprocess.run(tool.summary, check=True, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
    return start_s, time.time() - ended_s


@contextlib.contextmanager
def target(case: str) -> Iterator[int]:
    """Its process, or 0 if it is yet to be launched."""
    if case == "launch":
        yield 0
    elif case == "attach":
        with running([*PROGRAM, "3600"], niceness=0) as process:
            yield process.pid
    else:
        with rig.start("testpmd") as poller:
            poller.offer(1e6)
            yield poller.pid


def main() -> None:
    cases = ["launch", "attach", "testpmd"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=cases, action="append", help="repeatable")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=3, help="of that length")
    parser.add_argument("--brief", type=int, default=4, help="further rounds, for the start alone")
    parser.add_argument("--no-perf", action="store_true")
    options = parser.parse_args()
    lengths = [options.seconds] * options.rounds + [BRIEF_S] * options.brief

    print("| target | tool | start, ms | summary, ms |")
    print("|---" * 4 + "|")
    for case in options.only or cases:
        with tempfile.TemporaryDirectory() as folder, target(case) as pid:
            os.environ["HOME"] = folder  # for perf's cache of binaries
            tools = tools_in(folder)[:1 if options.no_perf else None]
            rounds = []
            for seconds in lengths:
                rounds.append([measure(tool, seconds, pid) for tool in tools])
                for earlier in Path(folder).glob("run*.why*"):
                    earlier.unlink()
        for tool, times in zip(tools, zip(*rounds)):
            print(f"| {case} | {tool.name} | {spread([1000 * start for start, _ in times])} "
                  f"| {spread([1000 * end for _, end in times[:options.rounds]])} |", flush=True)


if __name__ == "__main__":
    main()
