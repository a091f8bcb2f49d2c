#!/usr/bin/env python3
"""Measures whystall beside perf, samply, uftrace, bpftrace and likwid-bench. Run it as root.

A shared host's speed drifts, so each round gives every tool a turn at every trial, in a new order.
A figure is a median, with the range in which the true median lies 19 times in 20.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from support import WHYSTALL, require, spread
from trials.calls import Calls
from trials.memory import Memory
from trials.poller import Poller
from trials.profiling import Profiling
from trials.trial import Trial

TRIALS: list[Trial] = [Profiling(), Calls(), Poller(), Memory()]

Table = dict[tuple[str, str], list[float]]


def show(title: str, table: Table) -> None:
    columns = list(dict.fromkeys(column for _, column in table))
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in sorted({row for row, _ in table}):
        cells = [spread(table[row, column]) if (row, column) in table else "" for column in columns]
        print(f"| {row} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=[trial.name for trial in TRIALS], action="append",
                        help="repeatable")
    options = parser.parse_args()
    chosen = [trial for trial in TRIALS if not options.only or trial.name in options.only]
    require([WHYSTALL, *(program for trial in chosen for program in trial.needs)])

    tables: dict[Trial, Table] = {trial: defaultdict(list) for trial in chosen}
    for number in range(options.rounds):
        for trial in chosen:
            print(f"round {number + 1} of {options.rounds}: {trial.name}", file=sys.stderr)
            with tempfile.TemporaryDirectory() as folder:
                for row, column, value in trial.round(Path(folder)):
                    tables[trial][row, column].append(value)
    for trial in chosen:
        show(trial.title, tables[trial])


if __name__ == "__main__":
    main()
