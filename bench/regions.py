#!/usr/bin/env python3
"""What a region marked with whystall.h adds to a loop, with whystall absent and present."""

import argparse
import os
import statistics
import subprocess

from support import BUILD, WHYSTALL


def time_loop(command: list[str]) -> tuple[float, float]:
    """Nanoseconds a round: unmarked, and marked."""
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    bare, marked = map(float, output.split())
    return bare, marked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()

    loop = [str(BUILD / "tests" / "programs" / "regions" / "loop")]
    record = [WHYSTALL, "record", "-o", os.devnull, "--call", "round", "--"]
    rows: dict[str, list[float]] = {"unmarked": [], "whystall absent": [], "being timed": []}
    for _ in range(options.runs):
        bare, absent = time_loop(loop)
        rows["unmarked"].append(bare)
        rows["whystall absent"].append(absent)
        rows["being timed"].append(time_loop(record + loop)[1])

    print(f"{'ns a round':16} {'median':>8} {'least':>8} {'most':>8}")
    for name, times in rows.items():
        print(f"{name:16} {statistics.median(times):8.2f} {min(times):8.2f} {max(times):8.2f}")


if __name__ == "__main__":
    main()
