#!/usr/bin/env python3
"""Whether watching a DPDK program makes it lose packets.

testpmd gets Poisson traffic at 70% of the rate that saturates it, into a ring of 1,024. Each
round has a window with nothing watching, one in which `whystall record` starts and attaches, one
in which it watches (polls, statistics, samples and kernel events), and one in which it leaves. A
shared machine loses packets by itself, so each window is also set against the control window of
its own round.
With --rings the target is the tests' forward, whose poller passes its packets through so many
rte_rings that it is under watchpoints for as long as whystall watches.
Needs a build with -Dtests=true, root and two CPUs.
"""

import argparse
import signal
import statistics
import tempfile
import time
from pathlib import Path

import rig
from support import WHYSTALL, report_of, running, spread

WINDOW_S = 0.5
RELEASE_S = 0.6  # with the window in which whystall leaves, for the kernel to free its tracepoints
RINGS = 64
CONTROL = "nothing watching"


def check_watched(recording: Path) -> None:
    dpdk = report_of(recording)["dpdk"]
    if not dpdk["queues"] or not dpdk["ports"][0].get("rx_packets"):
        raise SystemExit("whystall did not count polls and read statistics")
    if dpdk.get("rings") and not any("drained_by" in ring for ring in dpdk["rings"]):
        raise SystemExit("whystall set no watchpoints")
    recording.unlink()


def run_round(target: rig.Target, folder: Path, load: float) -> dict[str, rig.Window]:
    capacity_pps = statistics.median(target.saturate(0.02).received_pps for _ in range(3))
    recording = folder / "run.why"
    target.offer(load * capacity_pps, "poisson")
    windows = {CONTROL: target.watch(WINDOW_S)}
    with running([WHYSTALL, "record", "-o", recording, "-p", target.pid]) as watcher:
        windows["whystall attaching"] = target.watch(WINDOW_S)
        windows["whystall watching"] = target.watch(WINDOW_S)
        watcher.send_signal(signal.SIGINT)
        windows["whystall leaving"] = target.watch(WINDOW_S)
        watcher.wait()
    check_watched(recording)
    time.sleep(RELEASE_S)
    return windows


def lost_ppm(window: rig.Window) -> float:
    return 1e6 * window.missed / window.offered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--load", type=float, default=0.7)
    parser.add_argument("--rings", action="store_true")
    options = parser.parse_args()
    program = ["forward", f"rings={RINGS}"] if options.rings else ["testpmd"]
    rig.leave_poller_cpu()
    with tempfile.TemporaryDirectory() as folder, rig.start(*program) as target:
        rounds = [run_round(target, Path(folder), options.load) for _ in range(options.rounds)]
    rate_pps = statistics.median(each[CONTROL].received_pps for each in rounds)
    print(f"Packets lost in a million at {rate_pps / 1e6:.1f} Mpps, over {len(rounds)} rounds")
    print(f"  {'':20}{'lossless':>9}{'mean':>9}  {'median':34}less the control")
    for name in rounds[0]:
        lost = [lost_ppm(each[name]) for each in rounds]
        more = [lost_ppm(each[name]) - lost_ppm(each[CONTROL]) for each in rounds]
        print(f"  {name:20}{lost.count(0):9}{statistics.mean(lost):9.0f}  "
              f"{spread(lost):34}{'' if name == CONTROL else spread(more)}")


if __name__ == "__main__":
    main()
