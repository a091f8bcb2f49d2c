#!/usr/bin/python3
"""Plants slow calls by each recipe, and prints how whystall explains them as a Markdown table.

Run it as root, with a build that has the tests: it then measures as root and as nobody.
Each run has one plant in 1,000 calls, and is kept short, so that its start counts for much.
"""

import argparse
import collections
import functools
import importlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
harness = importlib.import_module("harness")
plants = importlib.import_module("plants")

GRADES = ["right", "second", "unexplained", "wrong"]
QUIET_CALLS = 200_000
CALLS = {"cold": 40_000, "preempted": 100_000}  # about 50 ms of each


def record(as_root: bool, recipe: str) -> Any:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options: dict[str, Any] = {"binary": shutil.copy(harness.WHYSTALL, folder), "cwd": folder}
        if os.geteuid() == 0 and not as_root:
            os.chown(folder, harness.NOBODY, harness.NOBODY)
            options.update(user=harness.NOBODY, group=harness.NOBODY, extra_groups=[])
        whystall = functools.partial(harness.whystall, **options)
        plant = shutil.copy(plants.PLANT, folder)
        calls = CALLS.get(recipe, QUIET_CALLS)
        return plants.record_plants(whystall, plant, folder / "run.why", as_root, calls, recipe)


def measure(as_root: bool, recipe: str, runs: int) -> str:
    grades: collections.Counter[str] = collections.Counter()
    for _ in range(runs):
        grades += record(as_root, recipe).grades(recipe)
    planted = grades.total()
    counts = [planted - grades["missed"], *(grades[grade] for grade in GRADES)]
    shares = " | ".join(f"{count / max(planted, 1):.1%}" for count in counts)
    return f"| {recipe} | {'root' if as_root else 'user'} | {planted} | {shares} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=list(plants.RIGHT))
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    users = [True, False] if os.geteuid() == 0 else [False]

    print("| Recipe | As | Planted | Caught | Right | Second cause | Unexplained | Wrong |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for recipe in arguments.recipes:
        for as_root in users:
            print(measure(as_root, recipe, arguments.runs), flush=True)
    print(f"\nFalse alarms in each run of {QUIET_CALLS:,} calls with nothing planted:")
    for as_root in users:
        alarms = [len(record(as_root, "none").false_alarms()) for _ in range(arguments.runs)]
        print(f"- as {'root' if as_root else 'a user'}: {', '.join(map(str, alarms))}")


if __name__ == "__main__":
    main()
