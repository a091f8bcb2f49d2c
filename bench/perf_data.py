#!/usr/bin/env python3
"""Reads the same DWARF recordings with whystall and with perf report, and prints a Markdown table.

perf gives the samples of inlined code to the function that holds it, so the shares are compared
that way. Several names for one address of libc or of the kernel are taken as one function.
"""

import argparse
import functools
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from support import WHYSTALL, output_of, require, seconds_of
from workloads import WORKLOADS

# The workload, and about how many seconds it runs for.
CASES = [(name, size) for size in (10, 2) for name in ("sqlite3", "python3", "xz")]


@functools.cache
def first_names() -> dict[str, str]:
    """For each symbol of libc and of the kernel, the first that has its address."""
    libc = re.findall(r"/\S*/libc\.so\S*", Path("/proc/self/maps").read_text())[0]
    build = re.findall(r"Build ID: (\w+)", output_of(["readelf", "-n", libc]))[0]
    debug = f"/usr/lib/debug/.build-id/{build[:2]}/{build[2:]}.debug"
    listing = output_of(["nm", debug] if os.path.exists(debug) else ["nm", "-D", libc])
    listing += Path("/proc/kallsyms").read_text()
    at: dict[str, str] = {}
    return {name: at.setdefault(address, name)
            for address, name in re.findall(r"^(\w+) [tTwWi] ([^@\s]+)", listing, re.MULTILINE)}


def by_address(shares: Iterable[tuple[str, float]]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for name, pct in shares:
        first = first_names().get(re.sub("@+GLIBC.*", "", name), name)
        sums[first] = sums.get(first, 0) + pct
    return sums


def perf_shares(data: str) -> dict[str, float]:
    """Of the functions that have a name."""
    text = output_of(["perf", "report", "--stdio", "--no-children", "-g", "none", "--no-inline",
                      "-s", "sym", "-i", data])
    rows = re.findall(r"([\d.]+)% +\[[.k]\] ([^0\s]\S*)", text)
    return by_address((name, float(pct)) for pct, name in rows)


def whystall_shares(binary: str, data: str) -> tuple[int, dict[str, float]]:
    profile = json.loads(output_of([binary, "report", "--json", data]))["profile"]
    inlined = {each["name"] for each in profile["functions"] if each["inlined"]}
    samples: Counter[str] = Counter()
    for line in output_of([binary, "export", "--format", "folded", data]).splitlines():
        stack, count = line.rsplit(" ", 1)
        samples[[name for name in stack.split(";") if name not in inlined][-1]] += int(count)
    total = profile["samples"]
    return total, by_address((name, 100 * count / total) for name, count in samples.items())


def compare(name: str, size: float, binary: str, runs: int, folder: Path) -> None:
    data = str(folder / "perf.data")
    Path(data).unlink(missing_ok=True)
    subprocess.run(["perf", "record", "-q", "-e", "cpu-clock", "--call-graph", "dwarf", "-m", "4M",
                    "-o", data, "--", *WORKLOADS[name](size, folder)],
                   check=True, stdout=subprocess.DEVNULL)
    rounds = [seconds_of([binary, "report", data])
              + seconds_of(["perf", "report", "--stdio", "-i", data]) for _ in range(runs)]
    medians: list[float] = [statistics.median(times) for times in zip(*rounds)]
    ours_s, our_cpu_s, perfs_s, perfs_cpu_s = medians
    samples, ours = whystall_shares(binary, data)
    perfs = perf_shares(data)
    points, worst = max((abs(pct - ours.get(each, 0)), each) for each, pct in perfs.items())
    print(f"| {name} | {samples:,} | {os.path.getsize(data) / 1e6:.0f} MB "
          f"| {ours_s:.2f} s ({our_cpu_s:.2f}) | {perfs_s:.2f} s ({perfs_cpu_s:.2f}) "
          f"| {perfs_s / ours_s:.1f}x ({perfs_cpu_s / our_cpu_s:.1f}x) "
          f"| {points:.2f} ({worst}), of {len(perfs)} functions |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whystall", default=WHYSTALL)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=WORKLOADS, action="append", help="repeatable")
    options = parser.parse_args()
    require([options.whystall, "perf", *(f"/usr/bin/{name}" for name in WORKLOADS)])

    print("| program | samples | file | whystall report (CPU) | perf report (CPU) | speed "
          "| largest difference in a share, in points |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch  # for perf's cache of binaries
        for name, size in CASES:
            if name in (options.only or WORKLOADS):
                compare(name, size, options.whystall, options.runs, Path(scratch))


if __name__ == "__main__":
    main()
