#!/usr/bin/env python3
"""Kills `whystall record -p` at random moments, and checks what became of the DPDK program.

Half of the kills come within two milliseconds of whystall stopping one of its threads. After each,
the program must still poll, find its own tables as it left them, hold no descriptor of ours, be
counted again by the next whystall, and end normally.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, Callable, Iterator

ATTACH_WINDOW_S = 0.002
RECORDING_WINDOW_S = 0.3
PATIENCE_S = 20


class Harm(Exception):
    """What went wrong with the program."""


def expect(condition: Callable[[], bool], harm: str, pause_s: float = 0.005) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise Harm(harm)
        time.sleep(pause_s)


class Program:
    """tests/programs/dpdk/forward, which answers a line of input with its status."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self.input, self.output = process.stdin, process.stdout
        self.folder = Path(f"/proc/{process.pid}")
        self.output.readline()
        self.statuses = list(self.folder.glob("task/*/status"))

    def status(self) -> Any:
        with contextlib.suppress(BrokenPipeError):
            print(file=self.input, flush=True)
        line = self.output.readline()
        if not line:
            raise Harm("crashed")
        return json.loads(line)

    def polls(self) -> int:
        return min(int(queue["polls"]) for queue in self.status()["queues"])

    def is_traced(self) -> bool:
        return any(b"TracerPid:\t0\n" not in status.read_bytes() for status in self.statuses)

    def is_stopped(self) -> bool:
        return any(b"State:\tt" in status.read_bytes().lower() for status in self.statuses)

    def has_probe(self) -> bool:
        return b"memfd:whystall" in (self.folder / "maps").read_bytes()

    def has_our_descriptor(self) -> bool:
        return any("memfd:whystall" in os.path.realpath(fd) for fd in self.folder.glob("fd/*"))

    def check(self) -> None:
        expect(lambda: not self.is_stopped(), "left stopped")
        expect(lambda: bool(self.status()["pristine"]), "left armed")
        expect(lambda: not self.has_our_descriptor(), "left with a descriptor")
        polls = self.polls()
        expect(lambda: self.polls() > polls, "stopped polling")


@contextlib.contextmanager
def started(command: list[str], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def kill_collector(record: list[str], program: Program, attaching: bool, delay: float) -> str:
    """Returns how far whystall had got. delay is from 0 to 1."""
    with started(record, stderr=subprocess.DEVNULL, start_new_session=True) as collector:
        if attaching:
            expect(lambda: program.is_traced() or program.has_probe(), "never attached", 0)
        time.sleep(delay * (ATTACH_WINDOW_S if attaching else RECORDING_WINDOW_S))
        # Frozen first, so that we see exactly where it dies.
        os.killpg(collector.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, collector.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if program.is_traced():
            moment = "holding a thread"
        elif not program.status()["pristine"]:
            moment = "armed"
        else:
            moment = "not yet armed"
        os.killpg(collector.pid, signal.SIGKILL)
    return moment


def counts_polls(whystall: str, pid: int, recording: str) -> bool:
    record = [whystall, "record", "-d", "0.15", "-o", recording, "-p", str(pid)]
    subprocess.run(record, capture_output=True, check=True)
    report = subprocess.check_output([whystall, "report", "--json", recording])
    return any(queue["polls"] for queue in json.loads(report).get("dpdk", {}).get("queues", []))


def trial(build: Path, attaching: bool, delay: float) -> str:
    whystall = str(build / "whystall")
    forward = [str(build / "tests/programs/dpdk/forward"), "queues=2", "start", "poll", "stdin"]
    with tempfile.TemporaryDirectory() as folder, started(
        forward,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "RUNTIME_DIRECTORY": folder},
    ) as process:
        program = Program(process)
        record = [whystall, "record", "-o", f"{folder}/killed.why", "-p", str(process.pid)]
        moment = kill_collector(record, program, attaching, delay)
        program.check()
        if not counts_polls(whystall, process.pid, f"{folder}/again.why"):
            raise Harm("not attachable again")
        program.check()
        program.input.close()
        if process.wait(PATIENCE_S) != 0:
            raise Harm("failed on its way out")
    return moment


def run(build: Path, runs: int, seed: int) -> tuple[Counter[str], Counter[str]]:
    """Counts the harmless kills by their moment, and the others by their harm."""
    chance = random.Random(seed)
    harmless: Counter[str] = Counter()
    harms: Counter[str] = Counter()
    for number in range(runs):
        try:
            harmless[trial(build, number % 2 == 0, chance.random())] += 1
        except Harm as harm:
            harms[str(harm)] += 1
    return harmless, harms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    harmless, harms = run(options.build.resolve(), options.runs, options.seed)
    print(f"{harmless.total()} of {options.runs} kills did no harm (seed {options.seed})")
    for moment, count in harmless.most_common():
        print(f"{count:6} killed while {moment}")
    for harm, count in harms.most_common():
        print(f"{count:6} HARMED: {harm}")
    return 1 if harms else 0


if __name__ == "__main__":
    sys.exit(main())
