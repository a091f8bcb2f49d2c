#!/usr/bin/python3
"""Records programs with a planted cause, and counts how often the verdict is right.

Each scenario runs once for each seed, as root and as nobody. No run is repeated or dropped; one
whose plant did not take, by the rig's own measurements, is excused whatever whystall said.
docs/benchmarks.md has the rule. Exits 1 if a goal is missed.
Needs a build with -Dtests=true, root and two CPUs.
"""

import argparse
import collections
import fnmatch
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import rig
from scoring import calls, dpdk, imports, programs, xdp  # noqa: F401 (they list their scenarios)
from scoring.rule import Grade, Truth, grade
from scoring.run import RECORDING, SCENARIOS, Facts, Run, Scenario
from support import report_of, tracepoints_in_use

GOAL_RIGHT_PCT = 95
USERS = ["root", "user"]


@dataclass(frozen=True)
class Result:
    family: str
    scenario: str
    run: str
    grade: Grade
    remark: str
    limit: str


def is_chosen(name: str, options: argparse.Namespace) -> bool:
    return any(fnmatch.fnmatch(name, f"{pattern}*") for pattern in options.only)


def record(scenario: Scenario, is_root: bool, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(path.stem, is_root, Path(scratch))
        scenario.record(run)
        shutil.move(run.folder / RECORDING, path)
    path.with_suffix(".json").write_text(json.dumps(asdict(run.facts)))


def mark(arguments: list[str | Path], truth: Truth, facts: Facts) -> tuple[Grade, str, str]:
    if facts.excuse:
        return Grade.EXCUSED, facts.excuse, ""
    report = report_of(*arguments)
    given, fault = grade(report, truth, facts.accidents)
    limit = report["verdict"]["limit"]
    return given, f"{fault}. It is {limit}: {report['verdict']['summary']}", limit


def live_results(options: argparse.Namespace, folder: Path) -> Iterator[Result]:
    for seed in options.seeds:
        for scenario in (each for each in SCENARIOS if is_chosen(each.name, options)):
            for user, truth in zip(USERS, [scenario.as_root, scenario.as_user]):
                path = folder / f"{scenario.name}.{seed}.{user}.why"
                if not path.with_suffix(".json").exists():
                    if options.no_recording:
                        continue
                    record(scenario, user == "root", path)
                facts = Facts(**json.loads(path.with_suffix(".json").read_text()))
                yield Result(scenario.family, scenario.name, f"{path.stem} {facts.choices}",
                             *mark([path], truth, facts))


def imported_results(options: argparse.Namespace) -> Iterator[Result]:
    for case in imports.IMPORTS:
        name = f"imports-{case.name}"
        if is_chosen(name, options):
            yield Result("imports", name, name, *mark(case.arguments(), case.truth, Facts()))


def show_row(name: str, results: list[Result]) -> None:
    counts = collections.Counter(result.grade for result in results)
    print(f"| {name} | {len({result.scenario for result in results})} | {len(results)} | "
          f"{' | '.join(str(counts[each]) for each in Grade)} |")


def meets_goals(results: list[Result]) -> bool:
    for result in results:
        if result.grade != Grade.RIGHT:
            print(f"{result.grade.value}: {result.run}\n    {result.remark}")
    print(f"\n| Family | Scenarios | Runs | {' | '.join(each.value for each in Grade)} |\n"
          f"|---|{'--:|' * (2 + len(Grade))}")
    for family in dict.fromkeys(result.family for result in results):
        show_row(family, [result for result in results if result.family == family])
    show_row("all", results)
    grades = [result.grade for result in results if result.grade != Grade.EXCUSED]
    right_pct = 100 * grades.count(Grade.RIGHT) / max(len(grades), 1)
    print(f"\n{right_pct:.1f}% of the {len(grades)} runs that count are right; "
          f"the goal is {GOAL_RIGHT_PCT}%")
    unknown = sum(each.grade == Grade.RIGHT and each.limit == "unknown" for each in results)
    print(f"In {unknown} of the right ones the limit is 'unknown'")
    return right_pct >= GOAL_RIGHT_PCT and Grade.CONFIDENTLY_WRONG not in grades


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PATTERN",
                        help="scenarios whose names start like this, such as dpdk or '*healthy'")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="for the recordings; those that are there already are only scored")
    parser.add_argument("--no-recording", action="store_true", help="score only what is kept")
    options = parser.parse_args()
    if not options.no_recording and (os.geteuid() or rig.POLLER_CPU == rig.SPARE_CPU):
        parser.error("recording needs root and two CPUs")
    if not imports.DATA.exists():
        print(f"{imports.DATA} is missing, so imports are left out; see docs/development.md")
    with tempfile.TemporaryDirectory() as scratch, tracepoints_in_use():
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        results = list(live_results(options, folder))
    if imports.DATA.exists():
        results += imported_results(options)
    return 0 if meets_goals(results) else 1


if __name__ == "__main__":
    sys.exit(main())
