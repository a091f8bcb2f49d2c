#!/usr/bin/env python3
"""Reads the same DWARF recordings with whystall and with perf report, and prints a Markdown table.

perf gives the samples of inlined code to the function that holds it, so the shares are compared
that way. Of several names for one address the tools may pick different ones, so a function that
only one of them names is matched with its alias.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from profile import WORKLOADS, Command, output_of

RUNS = 3


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def perf_shares(data: str) -> dict[str, float]:
    """Of the functions that have a name."""
    text = output_of(["perf", "report", "--stdio", "--no-children", "-g", "none", "--no-inline",
                      "-s", "sym", "-i", data])
    shares: dict[str, float] = {}
    for pct, name in re.findall(r"([\d.]+)% +\[[.k]\] ([^0\s]\S*)", text):
        shares[name] = shares.get(name, 0) + float(pct)
    return shares


def whystall_shares(binary: str, data: str) -> tuple[int, dict[str, float]]:
    profile = json.loads(output_of([binary, "report", "--json", data]))["profile"]
    inlined = {each["name"] for each in profile["functions"] if each["inlined"]}
    samples: Counter[str] = Counter()
    for line in output_of([binary, "export", "--format", "folded", data]).splitlines():
        stack, count = line.rsplit(" ", 1)
        samples[[name for name in stack.split(";") if name not in inlined][-1]] += int(count)
    total = profile["samples"]
    return total, {name: 100 * count / total for name, count in samples.items()}


def compare(name: str, binary: str, stack_bytes: int, size: float, folder: Path) -> None:
    data = str(folder / "perf.data")
    Path(data).unlink(missing_ok=True)
    subprocess.run(["perf", "record", "-q", "-e", "cpu-clock", "--call-graph",
                    f"dwarf,{stack_bytes}", "-m", "16M", "-o", data, "--",
                    *WORKLOADS[name](size, folder)], check=True, stdout=subprocess.DEVNULL)
    commands = [binary, "report", data], ["perf", "report", "--stdio", "-i", data]
    rounds = [[seconds_of(command) for command in commands] for _ in range(RUNS)]
    ours_s, perfs_s = map(statistics.median, zip(*rounds))
    samples, ours = whystall_shares(binary, data)
    perfs = perf_shares(data)
    worst = max(perfs, key=lambda each: abs(perfs[each] - ours.get(each, 0)))
    print(f"| {name} | {stack_bytes // 1000} KB | {samples:,} | {os.path.getsize(data) / 1e6:.0f} MB "
          f"| {ours_s:.2f} s | {perfs_s:.2f} s | {perfs_s / ours_s:.1f}x "
          f"| {abs(perfs[worst] - ours.get(worst, 0)):.2f} ({worst}), of {len(perfs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whystall", default=str(Path(__file__).parents[1] / "build/whystall"))
    parser.add_argument("--size", type=float, default=4, help="1 is about a second of work")
    options = parser.parse_args()
    for needed in (options.whystall, "perf", *(f"/usr/bin/{name}" for name in WORKLOADS)):
        if not shutil.which(needed):
            sys.exit(f"{needed} is needed and was not found")

    print("| program | stack copy | samples | file | whystall report | perf report | speed "
          "| largest difference in a share, in points |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch  # for perf's cache of binaries
        for name, stack_bytes in *((name, 8192) for name in WORKLOADS), ("sqlite3", 32768):
            compare(name, options.whystall, stack_bytes, options.size, Path(scratch))


if __name__ == "__main__":
    main()
