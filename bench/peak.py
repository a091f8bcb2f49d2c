#!/usr/bin/env python3
"""`whystall peak` beside the best of likwid-bench's matching kernels, on NUMA node 0.

A shared host's bandwidth moves from second to second, so the two take turns. Figures are medians.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

LIKWID_KERNELS = {"read": "load", "write": "store", "copy": "copy", "triad": "stream"}
GOAL_PCT = 95


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def likwid(kernel: str, threads: int, size: str) -> float:
    """Bytes a second, or 0 if this CPU lacks the kernel's instructions."""
    output = output_of("likwid-bench", "-t", kernel, "-i", "4", "-w", f"M0:{size}:{threads}")
    found = re.search(r"^MByte/s:\s+([\d.]+)", output, re.MULTILINE)
    return float(found[1]) * 1e6 if found else 0


def best_of_likwid(traffic: str, threads: int, size: str) -> str:
    known = [line.split()[0] for line in output_of("likwid-bench", "-a").splitlines() if line]
    pattern = LIKWID_KERNELS[traffic] + r"(_mem)?_(avx|avx512|sve\d*)(_fma)?"
    kernels = [name for name in known if re.fullmatch(pattern, name)] or [LIKWID_KERNELS[traffic]]
    return max(kernels, key=lambda kernel: likwid(kernel, threads, size))


def whystall(build: Path) -> tuple[dict[str, int], float]:
    """Its figures with the most threads, and the seconds that it took."""
    start = time.monotonic()
    result = json.loads(output_of(str(build / "whystall"), "peak", "--json"))
    return result["memory"]["peaks"][0]["by_threads"][-1], time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--size", default="600MB", help="of likwid's arrays, far above the caches")
    parser.add_argument("--traffic", nargs="+", choices=LIKWID_KERNELS, default=LIKWID_KERNELS)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    first, longest_s = whystall(options.build)
    threads = first["threads"]
    kernels = {traffic: best_of_likwid(traffic, threads, options.size)
               for traffic in options.traffic}
    ours: dict[str, list[float]] = defaultdict(list)
    theirs: dict[str, list[float]] = defaultdict(list)
    for _ in range(options.rounds):
        figures, seconds = whystall(options.build)
        longest_s = max(longest_s, seconds)
        for traffic, kernel in kernels.items():
            ours[traffic].append(figures[f"{traffic}_bytes_per_s"])
            theirs[traffic].append(likwid(kernel, threads, options.size))

    print(f"{'GB/s':6} {'threads':>7} {'whystall':>9} {'likwid':>7} {'share':>6} {'rounds':>11}")
    least_pct = float("inf")
    for traffic, kernel in kernels.items():
        shares = [100 * our / their for our, their in zip(ours[traffic], theirs[traffic])]
        least_pct = min(least_pct, median(shares))
        print(f"{traffic:6} {threads:7} {median(ours[traffic]) / 1e9:9.2f} "
              f"{median(theirs[traffic]) / 1e9:7.2f} {median(shares):5.0f}% "
              f"{min(shares):4.0f} to {max(shares):3.0f}  {kernel}")
    print(f"whystall peak took at most {longest_s:.1f} s")
    sys.exit(least_pct < GOAL_PCT)


if __name__ == "__main__":
    main()
