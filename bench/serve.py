#!/usr/bin/env python3
"""How long `whystall serve` takes to answer ranges of a 1 GB recording, and its peak memory.

The recording is made up by tests/programs/page/forwarder.c: a DPDK program with 48 pollers and 16
workers, sampled at 997 Hz on 80,000 stacks, with counters, slow calls, gaps and four phases. Making
it takes a few minutes, so it is kept in the temporary folder. Needs a build with -Dtests=true.
"""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from support import BUILD

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Those around 3 s are the longest that are read event by event, and up to 50 s no tick is spared.
LENGTHS_S = [0.5, 2, 3, 10, 45, 190]
OVERLOAD_AT = 0.58


def make(threads: int, hz: int, seconds: int, paths: int) -> Path:
    path = Path(tempfile.gettempdir(), f"whystall-bench-{threads}-{hz}-{seconds}-{paths}.why")
    if not path.exists():
        partial = path.with_suffix(".part")
        with partial.open("wb") as out:
            writer = BUILD / "tests/programs/page/write-forwarder"
            subprocess.run([writer, *map(str, (threads, hz, seconds, paths))], stdout=out,
                           check=True)
            os.fsync(out.fileno())
        partial.rename(path)
    return path


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(path: Path, query: str, rounds: int) -> str:
    """Each range gets a server of its own, whose peak includes that of the processes it forks."""
    command = [str(BUILD / "whystall"), "serve", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().decode().strip().partition("#")[0]
            evict(path)
            times_s = []
            for _ in range(1 + rounds):
                start = time.monotonic()
                with DIRECT.open(f"{url}recordings/{path.name}/data?{query}") as reply:
                    size = len(reply.read())
                times_s.append(time.monotonic() - start)
        finally:
            os.kill(server.pid, signal.SIGINT)
            usage = os.wait4(server.pid, 0)[2]
    cpu_s = (usage.ru_utime + usage.ru_stime) / len(times_s)
    return (f"{times_s[0]:.2f} s | {statistics.median(times_s[1:]):.2f} s | {cpu_s:.2f} s | "
            f"{usage.ru_maxrss * 1024 / 1e6:.0f} MB | {size / 1e6:.1f} MB")


def read_every_event(path: Path) -> str:
    command = [str(BUILD / "whystall"), "report", "--json", str(path)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=64)
    parser.add_argument("--hz", type=int, default=997)
    parser.add_argument("--seconds", type=int, default=1400)
    parser.add_argument("--paths", type=int, default=5000, help="of calls; each has 16 stacks")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plain", action="store_true", help="also time a report without --summed")
    args = parser.parse_args()
    path = make(args.threads, args.hz, args.seconds, args.paths)
    command = [str(BUILD / "whystall"), "report", "--summed", "--json", str(path)]
    whole = json.loads(subprocess.check_output(command))
    print(f"{path}: {path.stat().st_size / 1e9:.2f} GB, {args.seconds} s, "
          f"{whole['profile']['samples']:,} samples (goal: under 1 s and 300 MB)")

    whole_s = float(args.seconds)
    lengths_s = {"whole": whole_s, "half": whole_s / 2, "1%": whole_s / 100}
    lengths_s |= {f"{length} s": length for length in LENGTHS_S}
    chance = random.Random(8)
    queries = {}
    for name, length_s in sorted(lengths_s.items(), key=lambda item: -item[1]):
        # Each takes in the start of the overload, so that it has phases to judge as well.
        from_s = OVERLOAD_AT * args.seconds - length_s * chance.uniform(0.3, 0.7)
        from_s = min(max(from_s, 0), args.seconds - length_s)
        queries[name] = f"from={from_s:.3f}&to={from_s + length_s:.3f}"
    queries["worst edges"] = f"from=1&to={whole_s - 1}"  # each just misses a summary
    for name in "whole", "45 s", "10 s":
        queries[f"{name}, one thread"] = f"{queries[name]}&thread=lcore-1"
    print("| Range | Cold | Warm | CPU time | Peak memory | Answer |\n|---|---|---|---|---|---|")
    for name, query in queries.items():
        print(f"| {name} | {measure(path, query, args.rounds)} |", flush=True)
    if args.plain:
        print(f"report --json, event by event: {read_every_event(path)}")


if __name__ == "__main__":
    main()
