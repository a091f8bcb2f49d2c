#!/usr/bin/env python3
"""Replays a program's real samples into `whystall record` on one CPU, and prints a Markdown table.

tests/programs/replay plays the kernel from another CPU. The machine is made to show as many CPUs as
would give such a rate, so that whystall sizes and merges its rings as it would there. Memory is
the process's resident size without those rings. Needs root and a build with -Dtests=true.
"""

import argparse
import contextlib
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import rig
from support import BUILD, WHYSTALL, cpu_s_of, report_of, running, status_mb
from workloads import WORKLOADS

CAPTURE_HZ = 4999
CAPTURED = 10_000
WORKLOAD_SIZE = 30
LONG_RUN_POINTS = 6
ON_A_LARGER_MACHINE = 'mount --bind "$0" /sys/devices/system/cpu/online && exec "$@"'


@dataclass
class Outcome:
    offered: int
    per_s: float
    cpu_s: float
    memory_mb: list[float]  # ten times a second
    rings_mb: float


@contextlib.contextmanager
def target(name: str, folder: Path) -> Iterator[int]:
    if name == "testpmd":
        with rig.start(name) as poller:
            poller.offer(rig.FLOOD_PPS)
            yield poller.pid
        return
    command = ["taskset", "-c", str(rig.POLLER_CPU), *WORKLOADS[name](WORKLOAD_SIZE, folder)]
    with running(command, niceness=0) as process:
        yield process.pid


def replay(name: str, cpus: int, per_s: float, seconds: float, recording: Path) -> Outcome:
    online = recording.with_name("online")
    online.write_text(f"0-{cpus - 1}\n")
    recording.unlink(missing_ok=True)
    with target(name, recording.parent) as pid, subprocess.Popen(
        ["unshare", "--mount", "sh", "-c", ON_A_LARGER_MACHINE, str(online), "env",
         f"LD_PRELOAD={BUILD / 'tests/programs/replay/replay.so'}",
         f"REPLAY={cpus} {CAPTURED} {per_s} {seconds}", WHYSTALL, "record", "-q",
         "-F", str(CAPTURE_HZ), "-o", str(recording), "-p", str(pid)],
        stdout=subprocess.PIPE, text=True,
    ) as collector:
        assert collector.stdout and collector.stdout.readline() == "replaying\n"
        before_s, memory_mb = cpu_s_of(collector.pid), []
        while not select.select([collector.stdout], [], [], 0.1)[0]:
            memory_mb.append(status_mb(collector.pid, "RssAnon|RssFile"))
        offered, reached_per_s = collector.stdout.readline().split()
        time.sleep(0.2)
        outcome = Outcome(int(offered), float(reached_per_s), cpu_s_of(collector.pid) - before_s,
                          memory_mb, status_mb(collector.pid, "RssShmem"))
        collector.send_signal(signal.SIGINT)
    return outcome


def print_row(name: str, cpus: int, seconds: float, outcome: Outcome, recording: Path) -> None:
    profile = report_of(recording)["profile"]
    whole_pct = 100 - 100 * profile["truncated_stacks"] / profile["samples"]
    print(f"| {name} | {cpus} ({outcome.rings_mb:.0f} MB) | {outcome.per_s:,.0f} "
          f"| {profile['samples']:,} | {outcome.offered - profile['samples']:,} | {whole_pct:.1f}% "
          f"| {100 * outcome.cpu_s / seconds:.0f}% | {max(outcome.memory_mb):.0f} MB |", flush=True)


def print_growth(outcome: Outcome) -> None:
    each = len(outcome.memory_mb) // LONG_RUN_POINTS
    parts = [sorted(outcome.memory_mb[i * each:(i + 1) * each]) for i in range(LONG_RUN_POINTS)]
    print(f"\nMedian memory in each of {LONG_RUN_POINTS} equal parts of the last run, in MB:",
          ", ".join(f"{part[each // 2]:.1f}" for part in parts))


def main() -> None:
    names = [*WORKLOADS, "testpmd"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, action="append", help="repeatable")
    parser.add_argument("--cpus", type=int, action="append", help="repeatable; 8 and 100")
    parser.add_argument("--rate", type=float, default=105_000, help="samples a second")
    parser.add_argument("--seconds", type=float, default=10, help="of each run; 0 for none")
    parser.add_argument("--long", type=float, default=300, help="seconds of a last run; 0 for none")
    options = parser.parse_args()
    runs = [(name, cpus, options.seconds) for name in options.only or names
            for cpus in options.cpus or (8, 100)]
    runs.append(((options.only or ["python3"])[0], (options.cpus or [8])[0], options.long))

    rig.leave_poller_cpu()
    print("| program | rings | offered a second | recorded | lost | whole stacks "
          "| of one CPU | memory |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "run.why")
        for name, cpus, seconds in runs:
            if seconds:
                outcome = replay(name, cpus, options.rate, seconds, recording)
                print_row(name, cpus, seconds, outcome, recording)
    if options.long:
        print_growth(outcome)


if __name__ == "__main__":
    main()
