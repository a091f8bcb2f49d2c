#!/usr/bin/env python3
"""How near the load that `whystall record` reports is to the truth.

The truth is the rate that was received, over the mean of the saturation rates measured just before
and just after, with whystall absent. A run is repeated if the poller was preempted, and for no
other reason. A run that gives no load counts as a range of 0 to 100% that does not hold the truth.

A case's error is the median of its runs' errors, with their signs. Its scatter is the median
without them. Much of that is the truth's own doubt, which is half the distance between the loads
that the two saturation rates give. Exits 1 if a goal is missed.
Needs a build with -Dtests=true, root, and two CPUs.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, median

import rig
from support import WHYSTALL, report_of

SATURATION_WINDOWS = 6
SATURATION_WINDOW_S = 0.02
MOST_WAITED_SHARE = 0.01
MOST_GAPS_SHARE = 0.03  # a hypervisor's own interrupts take about 1%
MOST_PREEMPTED_RUNS = 100  # in one case

LEAST_JUDGED_LOAD_PCT = 30
GOAL_ERROR_POINTS = 5
GOAL_HELD_PCT = 90
GOAL_WIDTH_POINTS = 20

Case = tuple[str, str, int]  # the program, the source's pattern, and the load


@dataclass(frozen=True)
class Run:
    received_pps: float
    before_pps: float
    after_pps: float
    busy_pct: float
    load_pct: dict[str, float] | None

    @property
    def true_pct(self) -> float:
        return 100 * self.received_pps / mean([self.before_pps, self.after_pps])

    @property
    def doubt(self) -> float:
        return 100 * self.received_pps * abs(1 / self.before_pps - 1 / self.after_pps) / 2

    @property
    def error(self) -> float:
        return self.load_pct["best"] - self.true_pct if self.load_pct else 100

    @property
    def width(self) -> float:
        return self.load_pct["high"] - self.load_pct["low"] if self.load_pct else 100

    @property
    def holds_truth(self) -> bool:
        return bool(self.load_pct and
                    self.load_pct["low"] <= self.true_pct <= self.load_pct["high"])


def was_preempted(window: rig.Window) -> bool:
    return (window.waited_s >= MOST_WAITED_SHARE * window.seconds or
            window.gaps_s >= MOST_GAPS_SHARE * window.seconds)


def saturation_pps(target: rig.Target) -> float | None:
    windows = [target.saturate(SATURATION_WINDOW_S) for _ in range(SATURATION_WINDOWS)]
    rates_pps = [window.received_pps for window in windows if not was_preempted(window)]
    return mean(rates_pps) if 2 * len(rates_pps) >= len(windows) else None


def record(target: rig.Target, seconds: float, recording: Path) -> rig.Window:
    recording.unlink(missing_ok=True)
    start = target.read()
    subprocess.run([WHYSTALL, "record", "-F", "0", "-d", str(seconds), "-o", str(recording),
                    "-p", str(target.pid)], check=True, capture_output=True)
    return target.read().since(start)


def read_run(recording: Path, received_pps: float, before_pps: float, after_pps: float) -> Run:
    (thread,) = report_of(recording)["dpdk"]["threads"]
    run = Run(received_pps, before_pps, after_pps, thread["busy_pct"], thread.get("load_pct"))
    recording.with_suffix(".json").write_text(json.dumps(asdict(run)))
    return run


def held_pct(runs: list[Run]) -> float:
    return 100 * mean(run.holds_truth for run in runs)


def show_case(case: Case, runs: list[Run], preempted: int) -> None:
    print(f"{case[0]:9}{case[1]:9}{median(run.true_pct for run in runs):4.0f}%"
          f"{median(run.busy_pct for run in runs):5.0f}%"
          f"{median(run.error for run in runs):+7.1f}{median(abs(run.error) for run in runs):9.1f}"
          f"{median(run.doubt for run in runs):7.1f}{median(run.width for run in runs):7.1f}"
          f"{held_pct(runs):5.0f}%{sum(not run.load_pct for run in runs):10}{preempted:11}",
          flush=True)


def measure_program(kind: str, options: argparse.Namespace, folder: Path) -> dict[Case, list[Run]]:
    """The cases take turns, so that none has all its runs in one slow spell of the host."""
    cases: dict[Case, list[Run]] = {(kind, pattern, load_pct): [] for pattern in options.patterns
                                    for load_pct in options.loads}
    preempted: Counter[Case] = Counter()
    after_pps = None
    with rig.start(kind) as target:
        while wanting := [case for case, runs in cases.items() if len(runs) < options.runs]:
            for case in wanting:
                _, pattern, load_pct = case
                recording = folder / f"{kind}-{pattern}-{load_pct}-{len(cases[case])}.why"
                if before_pps := after_pps or saturation_pps(target):
                    target.offer(before_pps * load_pct / 100, pattern)
                    window = record(target, options.seconds, recording)
                    after_pps = saturation_pps(target)
                    if after_pps and not was_preempted(window):
                        cases[case].append(
                            read_run(recording, window.received_pps, before_pps, after_pps))
                        continue
                preempted[case] += 1
                if preempted[case] == MOST_PREEMPTED_RUNS:
                    raise SystemExit(f"{kind} is preempted too often: use a quieter machine")
    for case, runs in cases.items():
        show_case(case, runs, preempted[case])
    return cases


def judge(what: str, figure: str, met: bool) -> bool:
    print(f"{what:64}{figure:>12}  {'met' if met else 'MISSED'}")
    return met


def meets_goals(cases: dict[Case, list[Run]]) -> bool:
    runs = [run for each in cases.values() for run in each]
    width = median(run.width for run in runs)
    errors = [abs(median(run.error for run in each)) for (kind, _, load_pct), each in cases.items()
              if kind != "ovs" and load_pct >= LEAST_JUDGED_LOAD_PCT]
    print()
    return all([
        not errors or judge(f"Worst case's error, OVS aside; at most {GOAL_ERROR_POINTS} points",
                            f"{max(errors):.1f}", max(errors) <= GOAL_ERROR_POINTS),
        judge(f"Ranges that hold the truth; at least {GOAL_HELD_PCT}% of {len(runs)}",
              f"{held_pct(runs):.1f}%", held_pct(runs) >= GOAL_HELD_PCT),
        judge(f"Median width; at most {GOAL_WIDTH_POINTS} points", f"{width:.1f}",
              width <= GOAL_WIDTH_POINTS)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=rig.KINDS, default=rig.KINDS)
    parser.add_argument("--patterns", nargs="+", choices=rig.PATTERNS, default=rig.PATTERNS)
    parser.add_argument("--loads", nargs="+", type=int, default=[30, 60, 85], metavar="PERCENT")
    parser.add_argument("--runs", type=int, default=10, help="for each case")
    parser.add_argument("--seconds", type=float, default=0.2, help="of each recording")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for recordings and truths")
    options = parser.parse_args()
    if min(options.runs, options.seconds, *options.loads) <= 0:
        parser.error("runs, seconds and loads must be above 0")
    if rig.POLLER_CPU == rig.SPARE_CPU:
        raise SystemExit("needs two CPUs")
    for kind in options.programs:
        if not rig.is_available(kind):
            raise SystemExit(f"{kind} is not built or installed: leave it out with --programs")
    rig.leave_poller_cpu()
    cases: dict[Case, list[Run]] = {}
    print("Medians; error, scatter, doubt and width are in points of load")
    print("program  source    load  busy  error  scatter  doubt  width  held  declined  preempted")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for kind in options.programs:
            cases |= measure_program(kind, options, folder)
    return 0 if meets_goals(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
