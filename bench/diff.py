#!/usr/bin/python3
"""Records a DPDK forwarder again and again, and counts what `diff` says of the pairs.

Every run is a new process, and no run is in two pairs of one kind or thrown away. Each round is two
like runs and, in some rounds, a third whose route look-up makes each packet dearer.
"""

import argparse
import collections
import contextlib
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import rig
from support import WHYSTALL, set_session_niceness

STAGES = ["taskset", "-c", str(rig.POLLER_CPU), str(rig.PROGRAMS / "stages")]
CULPRIT = "look_up_route"


def favour(pid: int) -> None:
    """Keeps ordinary tasks from taking its CPU, as far as this user may."""
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, -20)
    set_session_niceness(pid, -20)


def record(path: Path, arguments: argparse.Namespace, **env: str) -> Path:
    with subprocess.Popen(["setpriv", "--pdeathsig=KILL", *STAGES, arguments.kind],
                          env={**os.environ, **env}, stdout=subprocess.PIPE,
                          start_new_session=True) as target:
        try:
            assert target.stdout and target.stdout.readline(), "the forwarder did not start"
            favour(target.pid)
            with subprocess.Popen([WHYSTALL, "record", "-o", path, "-d", str(arguments.seconds),
                                   "-F", str(arguments.hz), "-p", str(target.pid)],
                                  stderr=subprocess.DEVNULL, start_new_session=True) as recorder:
                favour(recorder.pid)
            assert recorder.returncode == 0, "whystall record failed"
        finally:
            target.kill()
    return path


def compare(before: Path, after: Path) -> Any:
    return json.loads(subprocess.check_output([WHYSTALL, "diff", "--json", before, after]))


def summarise(name: str, results: list[Any]) -> None:
    verdicts = [result["verdict"] for result in results]
    outcomes = collections.Counter(f"{each['outcome']} ({each['confidence']})" for each in verdicts)
    named = sum(result["verdict"].get("function") == CULPRIT for result in results)
    others = sum(any(each["outcome"] != "same" and each["name"] != CULPRIT
                     for each in result["profile"]["functions"]) for result in results)
    rates = [next(each for each in result["figures"] if each["id"] == "rx_pps")
             for result in results]
    changes = [rate["change_pct"] for rate in rates]
    print(f"| {name} | {len(results)} | "
          f"{', '.join(f'{outcome} {count}' for outcome, count in outcomes.most_common())} | "
          f"{named} | {others} | "
          f"{statistics.median(changes):+.1f}% ({min(changes):+.1f} to {max(changes):+.1f}) | "
          f"{statistics.median(rate['noise_pct'] for rate in rates):.1f}% |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", choices=["hash", "table"], default="hash",
                        help="how the forwarder finds routes")
    parser.add_argument("--pairs", type=int, default=20, help="of like runs")
    parser.add_argument("--planted", type=int, default=10, help="pairs with a regression")
    parser.add_argument("--percent", type=float, default=10, help="that it adds to a packet")
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--hz", type=int, default=2999)
    parser.add_argument("--keep", type=Path, help="a folder for the recordings")
    arguments = parser.parse_args()
    rig.leave_poller_cpu()
    lookups = subprocess.check_output([*STAGES, arguments.kind, str(arguments.percent)], text=True)
    like, planted = [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        for number in range(arguments.pairs):
            first, second = (record(folder / f"{number}{side}.why", arguments) for side in "ab")
            like.append((first, second))
            if number < arguments.planted:
                planted.append((second, record(folder / f"{number}slow.why", arguments,
                                               STAGES_LOOKUPS=lookups)))
        print("| Runs | Pairs | Outcomes | Names the look-up | Marks another function | "
              "Change in rate: median (range) | Median noise |\n|---|--:|---|--:|--:|--:|--:|")
        for name, pairs in ("Identical", like), (f"{arguments.percent:g}% dearer", planted):
            if pairs:
                summarise(name, [compare(*pair) for pair in pairs])


if __name__ == "__main__":
    main()
