#!/usr/bin/env python3
"""What the probe alone adds to a DPDK poll, on net_null.

One thread polls a probed port and its unprobed twin in turns of 2 ms. Each figure is a median, with
the range in which the true median lies 19 times in 20. Needs two CPUs.
"""

import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from rig import POLLER_CPU, PROGRAMS, environment, leave_poller_cpu
from support import WHYSTALL, running, spread
from watching import watching

COMPARISONS = 11
SETTINGS = {"an empty poll": "no-rx=1", "a full poll and its Tx call": "no-rx=0"}


def compare_with_twin(setting: str, folder: Path) -> list[dict[str, float]]:
    command = [str(PROGRAMS / "forward"), setting, "start", "stdin"]
    with running(command, env=environment(folder), stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        os.sched_setaffinity(process.pid, {POLLER_CPU})
        with watching(process.pid, [WHYSTALL, "record", "-F", "0"], folder):
            print(*["compare"] * COMPARISONS, file=process.stdin, flush=True)
            results = [json.loads(process.stdout.readline()) for _ in range(COMPARISONS)]
            if json.loads(process.stdout.readline())["pristine"]:
                raise SystemExit("the probe did not get in")
    return results


def main() -> None:
    leave_poller_cpu()
    for name, setting in SETTINGS.items():
        with tempfile.TemporaryDirectory() as folder:
            results = compare_with_twin(setting, Path(folder))
        added = spread([result["added_ns"] for result in results])
        bare_ns = statistics.median(result["bare_ns"] for result in results)
        print(f"{name:30}{added} ns, on top of {bare_ns:.1f} ns")


if __name__ == "__main__":
    main()
