#!/usr/bin/env python3
"""How right `whystall squeeze` is, against the saturation rate just before and after. Needs root.

capacity  what holds find at 10 to 70% load
loss      the packets lost meanwhile, beside a control of the same length with no whystall
verdict   whether a delay tells a saturated poller from a source at 60% of that rate
xdp       the cost of a packet that circles on veth, against its rate with nothing watching

Time that the host took from the poller is left out of the saturation rate. A run is made again if
squeeze stopped at a drop while the host took enough to fill the ring, or for loss, if it took 1%.
So is one in which the host slowed the poller until a limited source was over 90% of its rate.
"""

import argparse
import itertools
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import Any, TypeVar

import rig
import xdp
from support import WHYSTALL, report_of

PARTS = ["capacity", "loss", "verdict", "xdp"]
GOALS_PCT = {"forward": 5, "testpmd": 10, "ovs": 10}
XDP_GOAL_PCT = 10
LIMITED_SHARE, SATURATING_SHARE = 0.6, 2
SATURATE_S = 0.02
ORDINARY_S = 0.052
XDP_RATE_S = 0.1
XDP_SQUEEZE_S = 0.6
LEAST_GAP_NS = 100_000  # of those that the wire counts
LARGE_RING = 65536  # for verdicts, whose longer runs the host would end; the rest have 1,024
TRIES = 5

Result = TypeVar("Result")
discarded: Counter[bool] = Counter()


def median(values: Iterable[float]) -> float:
    return statistics.median(list(values) or [math.nan])


def squeeze(seconds: float, *arguments: str) -> dict[str, Any]:
    """The busiest lane of its report, and whether it stopped early."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/run.why"
        subprocess.run([WHYSTALL, "squeeze", "--yes", "-o", path, "-d", str(seconds), *arguments],
                       check=True, capture_output=True)
        found = report_of(path)["squeeze"]
    lane = max(found.get("threads") or found["cpus"], key=itemgetter("rx_pps"))
    return {**lane, "stopped": "stopped" in found}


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


def run_ahead(target: rig.Target, ahead: bool = True) -> None:
    """Of all ordinary tasks, for 0.95 s: Linux owes those 50 ms a second, so they get it first."""
    for tid in target.tids:
        os.sched_setscheduler(tid, os.SCHED_OTHER, os.sched_param(0))
        if ahead:
            time.sleep(ORDINARY_S)
            os.sched_setscheduler(tid, os.SCHED_FIFO, os.sched_param(1))


def saturation_pps(target: rig.Target) -> float:
    while True:
        window = target.saturate(SATURATE_S)
        if window.gaps_s < window.seconds / 2:
            return window.received / (window.seconds - window.gaps_s)


def host_stopped_it(target: rig.Target, lane: dict[str, Any], window: rig.Window) -> bool:
    arrived = window.gaps_s * window.offered / window.seconds
    return bool(lane["stopped"]) and arrived >= target.ring_packets


def capacity_error_pct(target: rig.Target, pattern: str, load_pct: int,
                       seconds: float) -> tuple[float, float] | None:
    """Infinite if squeeze gave no capacity. And by how much the truth itself moved."""
    run_ahead(target)
    before_pps = saturation_pps(target)
    target.offer(before_pps * load_pct / 100, pattern)
    lane, window = squeeze_poller(target, seconds)
    after_pps = saturation_pps(target)
    if host_stopped_it(target, lane, window):
        return None
    found_pps: float = lane["capacity_pps"]["best"] if "capacity_pps" in lane else math.inf
    true_pps = (before_pps + after_pps) / 2
    return 100 * found_pps / true_pps - 100, 100 * abs(after_pps - before_pps) / true_pps


def measure_capacity(options: argparse.Namespace, kind: str, target: rig.Target) -> None:
    print(f"{kind}, {target.saturate().received_pps / 1e6:.1f} Mpps: median error in capacity, "
          f"% (runs); the goal is {GOALS_PCT[kind]}")
    # The cases take turns, so that none has all its runs in one slow spell of the host.
    cases: dict[tuple[str, int], list[tuple[float, float]]] = defaultdict(list)
    for _, pattern, load in itertools.product(range(options.runs), options.patterns, options.loads):
        cases[pattern, load] += undisturbed(1, lambda _: capacity_error_pct(
            target, pattern, load, options.hold_s))
    for pattern in options.patterns:
        cells = [f"{load}% load {median(error for error, _ in cases[pattern, load]):+5.1f} "
                 f"({len(cases[pattern, load])})" for load in options.loads]
        print(f"  {pattern:8}", *cells, sep="   ", flush=True)
    everything = [run for runs in cases.values() for run in runs]
    sizes = [abs(error) for error, _ in everything]
    print(f"  single runs: {sum(size <= GOALS_PCT[kind] for size in sizes)} of {len(sizes)} within "
          f"the goal, {sizes.count(math.inf)} with no answer; median size of the error "
          f"{median(sizes):.1f}%, and of the truth's own change "
          f"{median(moved for _, moved in everything):.1f}%")


def losses(target: rig.Target, seconds: float, pattern: str,
           load_pct: int) -> tuple[int, int] | None:
    """In a squeeze, and in as long a time without one."""
    run_ahead(target)
    target.offer(saturation_pps(target) * load_pct / 100, pattern)
    _, window = squeeze_poller(target, seconds)
    run_ahead(target)
    control = target.watch(window.seconds)
    return None if window.preempted or control.preempted else (window.missed, control.missed)


def measure_loss(options: argparse.Namespace, kind: str, target: rig.Target) -> None:
    cases = list(itertools.product(options.patterns, options.loads))
    pairs = undisturbed(options.runs, lambda run: losses(
        target, options.hold_s, *cases[run % len(cases)]))
    for name, lost in zip(("squeezed", "control"), zip(*pairs)):
        print(f"{kind}, {name}: {median(lost):.0f} packets lost in the median run, "
              f"{sum(lost)} in all, by {sum(map(bool, lost))} of {len(lost)} runs", flush=True)


def judge(target: rig.Target, saturated: bool, pattern: str, seconds: float) -> str | None:
    capacity_pps = saturation_pps(target)
    target.offer(capacity_pps * (SATURATING_SHARE if saturated else LIMITED_SHARE), pattern)
    lane, window = squeeze_poller(target, seconds, "--experiment", "delay")
    host_slowed = not saturated and LIMITED_SHARE * capacity_pps > 0.9 * saturation_pps(target)
    return None if host_slowed or host_stopped_it(target, lane, window) else str(lane["outcome"])


def measure_verdict(options: argparse.Namespace, kind: str, target: rig.Target) -> None:
    run_ahead(target, False)
    target.ring_packets = LARGE_RING
    for saturated in (True, False):
        seconds = options.delay_s / 4 if saturated else options.delay_s  # it has less noise
        outcomes = undisturbed(options.verdicts, lambda run: judge(
            target, saturated, options.patterns[run % len(options.patterns)], seconds))
        print(f"{kind}, {'saturated' if saturated else 'limited source'}:",
              ", ".join(f"{count} {name}" for name, count in Counter(outcomes).most_common()),
              flush=True)


def measure_xdp(options: argparse.Namespace) -> None:
    thread = xdp.find_softirq_thread(rig.POLLER_CPU)
    with xdp.traffic("saturated", rig.POLLER_CPU) as pid:
        costs_ns, errors = [1e9 / xdp.rate(pid, thread, XDP_RATE_S)], []
        for _ in range(options.runs):
            lane = squeeze(XDP_SQUEEZE_S, "--nic", f"{pid}/veth1")
            costs_ns.append(1e9 / xdp.rate(pid, thread, XDP_RATE_S))
            found_ns = lane.get("ns_per_packet", math.inf)
            errors.append(100 * found_ns / statistics.mean(costs_ns[-2:]) - 100)
    print(f"xdp, {median(costs_ns):.0f} ns a packet: median error "
          f"{median(errors):+.1f}%, from {min(errors):+.1f} to "
          f"{max(errors):+.1f}; the goal is {XDP_GOAL_PCT}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--kinds", nargs="+", choices=rig.KINDS, default=rig.KINDS)
    parser.add_argument("--patterns", nargs="+", choices=rig.PATTERNS, default=rig.PATTERNS)
    parser.add_argument("--loads", nargs="+", type=int, default=[10, 70], metavar="PCT")
    parser.add_argument("--runs", type=int, default=10, help="for each median")
    parser.add_argument("--verdicts", type=int, default=7, help="runs of each kind, each way")
    parser.add_argument("--hold-s", type=float, default=0.2, help="squeeze's -d, for holds")
    parser.add_argument("--delay-s", type=float, default=2, help="squeeze's -d, for delays")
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
            if "loss" in options.parts:
                measure_loss(options, kind, target)
            if "verdict" in options.parts:
                measure_verdict(options, kind, target)
    if "xdp" in options.parts:
        measure_xdp(options)
    print(f"{time.monotonic() - start_s:.0f} s; the host disturbed {discarded[True]} of "
          f"{discarded.total()} DPDK runs")


if __name__ == "__main__":
    main()
