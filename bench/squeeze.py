#!/usr/bin/env python3
"""How right `whystall squeeze` is, against the saturation rate just before and after. Needs root.

capacity  holds at 10 to 70% load, and the packets lost beside a control with no whystall
verdict   whether a delay tells a saturated poller from a source at 60% of that rate
xdp       the cost of a packet that circles on veth, against its rate with nothing watching

A run is made again if the host took 1% of the poller's time, and is left out after TRIES of those.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import rig
import xdp

PARTS = ["capacity", "verdict", "xdp"]
GOALS_PCT = {"forward": 5, "testpmd": 10, "ovs": 10}
XDP_GOAL_PCT = 10
LIMITED_SHARE = 0.6
SATURATE_S = 0.02
CONTROL_S = 0.1
LEAST_GAP_NS = 100_000  # of those that the wire counts
TRIES = 3

Result = TypeVar("Result")
discarded: Counter[bool] = Counter()


@dataclass(frozen=True)
class Held:
    error_pct: float  # infinite if it gave no capacity
    window: rig.Window
    control: rig.Window


def squeeze(seconds: float, *arguments: str) -> dict[str, Any]:
    """The one lane of its report."""
    whystall = rig.BUILD / "whystall"
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/run.why"
        subprocess.run([whystall, "squeeze", "--yes", "-o", path, "-d", str(seconds), *arguments],
                       check=True, capture_output=True)
        found = json.loads(subprocess.check_output([whystall, "report", "--json", path]))["squeeze"]
    lane: dict[str, Any] = max(found.get("threads") or found["cpus"], key=lambda x: x["rx_pps"])
    return lane


def squeeze_poller(target: rig.Target, seconds: float,
                   *options: str) -> tuple[dict[str, Any], rig.Window]:
    """The window's gaps are those that were not holds."""
    before = target.read()
    lane = squeeze(seconds, "-p", str(target.pid), *options)
    window = target.read().since(before)
    is_gap = lane["experiment"] == "hold" and lane.get("spin_ns", 0) >= LEAST_GAP_NS
    held_s = lane["trials"] * lane["spin_ns"] / 1e9 if is_gap else 0
    return lane, window.since(rig.Window(0, 0, 0, 0, 0, held_s))


def undisturbed(runs: int, attempt: Callable[[int], Result | None]) -> list[Result]:
    results = []
    for run in range(runs):
        for _ in range(TRIES):
            result = attempt(run)
            discarded[result is None] += 1
            if result is not None:
                results.append(result)
                break
    return results


def saturation_pps(target: rig.Target) -> float | None:
    windows = (target.saturate(SATURATE_S) for _ in range(TRIES))
    return next((window.received_pps for window in windows if not window.preempted), None)


def hold(target: rig.Target, pattern: str, load_pct: int, seconds: float) -> Held | None:
    before_pps = saturation_pps(target)
    if not before_pps:
        return None
    target.offer(before_pps * load_pct / 100, pattern)
    control = target.watch(CONTROL_S)
    if control.preempted:
        return None
    lane, window = squeeze_poller(target, seconds)
    after_pps = saturation_pps(target)
    if window.preempted or not after_pps:
        return None
    found_pps = lane["capacity_pps"]["best"] if "capacity_pps" in lane else float("inf")
    return Held(100 * found_pps / statistics.mean([before_pps, after_pps]) - 100, window, control)


def say_loss(windows: list[rig.Window]) -> str:
    per_million = 1e6 * sum(each.missed for each in windows) / sum(each.offered for each in windows)
    return f"{per_million:.0f} in a million"


def measure_capacity(options: argparse.Namespace, kind: str, target: rig.Target) -> None:
    print(f"{kind}, {target.saturate().received_pps / 1e6:.1f} Mpps: median size of the error in "
          f"capacity, % (runs); the goal is {GOALS_PCT[kind]}")
    everything: list[Held] = []
    for pattern in options.patterns:
        cells = []
        for load in options.loads:
            runs = undisturbed(options.runs, lambda _: hold(target, pattern, load, options.hold_s))
            error = statistics.median([abs(run.error_pct) for run in runs] or [float("nan")])
            cells.append(f"{load}% load {error:5.1f} ({len(runs)})")
            everything += runs
        print(f"  {pattern:8}", *cells, sep="   ", flush=True)
    if everything:
        errors = [run.error_pct for run in everything]
        print(f"  {sum(abs(error) <= GOALS_PCT[kind] for error in errors)} of {len(errors)} runs "
              f"within the goal, {errors.count(float('inf'))} with no answer; median error "
              f"{statistics.median(errors):+.1f}%\n"
              f"  lost {say_loss([run.window for run in everything])}, "
              f"and the controls {say_loss([run.control for run in everything])}")


def judge(target: rig.Target, saturated: bool, pattern: str, seconds: float) -> str | None:
    capacity_pps = saturation_pps(target)
    if not capacity_pps:
        return None
    target.offer(capacity_pps * (1.3 if saturated else LIMITED_SHARE), pattern)
    lane, window = squeeze_poller(target, seconds, "--experiment", "delay")
    return None if window.preempted else str(lane["outcome"])


def measure_verdict(options: argparse.Namespace, kind: str, target: rig.Target) -> None:
    for saturated in (True, False):
        outcomes = undisturbed(options.verdicts, lambda run: judge(
            target, saturated, options.patterns[run % len(options.patterns)], options.delay_s))
        print(f"{kind}, {'saturated' if saturated else 'limited source'}:",
              ", ".join(f"{count} {name}" for name, count in Counter(outcomes).most_common()),
              flush=True)


def measure_xdp(options: argparse.Namespace) -> None:
    traffic = rig.BUILD / "tests/programs/xdp/traffic"
    thread = xdp.find_softirq_thread(rig.POLLER_CPU)
    with xdp.running(["nice", "-n", "-20", str(traffic), "saturated", str(rig.POLLER_CPU)]) as each:
        assert each.stdout and each.stdout.readline() == b"ready\n"
        costs_ns, errors = [1e9 / xdp.rate(each.pid, thread, CONTROL_S)], []
        for _ in range(options.runs):
            lane = squeeze(options.delay_s, "--nic", f"{each.pid}/veth1")
            costs_ns.append(1e9 / xdp.rate(each.pid, thread, CONTROL_S))
            found_ns = lane.get("ns_per_packet", float("inf"))
            errors.append(100 * found_ns / statistics.mean(costs_ns[-2:]) - 100)
    print(f"xdp, {statistics.median(costs_ns):.0f} ns a packet: median size of the error "
          f"{statistics.median(map(abs, errors)):.1f}%, from {min(errors):+.1f} to "
          f"{max(errors):+.1f}; the goal is {XDP_GOAL_PCT}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--kinds", nargs="+", choices=rig.KINDS, default=rig.KINDS)
    parser.add_argument("--patterns", nargs="+", choices=rig.PATTERNS, default=rig.PATTERNS)
    parser.add_argument("--loads", nargs="+", type=int, default=[10, 40, 70], metavar="PCT")
    parser.add_argument("--runs", type=int, default=10, help="of each case of capacity, and of xdp")
    parser.add_argument("--verdicts", type=int, default=7, help="runs of each kind, each way")
    parser.add_argument("--hold-s", type=float, default=0.2, help="squeeze's -d, for holds")
    parser.add_argument("--delay-s", type=float, default=0.6, help="squeeze's -d, for delays")
    options = parser.parse_args()

    start_s = time.monotonic()
    rig.leave_poller_cpu()
    for kind in options.kinds if set(options.parts) != {"xdp"} else []:
        if not rig.is_available(kind):
            print(f"{kind} is not installed")
            continue
        with rig.start(kind) as target:
            if "capacity" in options.parts:
                measure_capacity(options, kind, target)
            if "verdict" in options.parts:
                measure_verdict(options, kind, target)
    if "xdp" in options.parts:
        measure_xdp(options)
    print(f"{time.monotonic() - start_s:.0f} s; the host disturbed {discarded[True]} of "
          f"{discarded.total()} DPDK runs")


if __name__ == "__main__":
    main()
