#!/usr/bin/env python3
"""`whystall peak` beside the best of likwid-bench's matching kernels, on NUMA node 0.

whystall runs before and after them, and is given the mean of the two.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

LIKWID_KERNELS = {"read": "load", "write": "store", "copy": "copy", "triad": "stream"}
GOAL_PCT = 95


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True).stdout


def likwid(kernel: str, threads: int, size: str) -> float:
    """Bytes a second, or 0 if this CPU lacks the kernel's instructions."""
    output = output_of("likwid-bench", "-t", kernel, "-i", "4", "-w", f"M0:{size}:{threads}")
    found = re.search(r"^MByte/s:\s+([\d.]+)", output, re.MULTILINE)
    return float(found[1]) * 1e6 if found else 0


def best_of_likwid(traffic: str, threads: int, size: str) -> tuple[float, str]:
    known = [line.split()[0] for line in output_of("likwid-bench", "-a").splitlines() if line]
    pattern = LIKWID_KERNELS[traffic] + r"(_mem)?_(avx|avx512|sve\d*)(_fma)?"
    kernels = [name for name in known if re.fullmatch(pattern, name)] or [LIKWID_KERNELS[traffic]]
    return max((likwid(kernel, threads, size), kernel) for kernel in kernels)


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
    options = parser.parse_args()

    before, before_s = whystall(options.build)
    threads = before["threads"]
    peers = {traffic: best_of_likwid(traffic, threads, options.size) for traffic in options.traffic}
    after, after_s = whystall(options.build)

    print(f"{'GB/s':6} {'threads':>7} {'whystall':>9} {'likwid':>7} {'share':>6}  kernel")
    least_pct = float("inf")
    for traffic, (theirs, kernel) in peers.items():
        ours = (before[f"{traffic}_bytes_per_s"] + after[f"{traffic}_bytes_per_s"]) / 2
        pct = 100 * ours / theirs
        least_pct = min(least_pct, pct)
        print(f"{traffic:6} {threads:7} {ours / 1e9:9.2f} {theirs / 1e9:7.2f} "
              f"{pct:5.0f}%  {kernel}")
    print(f"whystall peak took at most {max(before_s, after_s):.1f} s")
    sys.exit(least_pct < GOAL_PCT)


if __name__ == "__main__":
    main()
