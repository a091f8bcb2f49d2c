#!/usr/bin/python3
"""How often a pipeline gets the right verdict, with a fault and without.

Usage: bench/pipelines.py [RUNS]. Needs a build with -Dtests=true, and two CPUs.
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import rig
from support import WHYSTALL, report_of, running

# The settings of tests/programs/dpdk/pipeline.c, and the finding that each should give.
CASES = {
    "worker at 200% load": ("work_ns=20000", "stage-behind"),
    "worker at 110% load": ("work_ns=11000", "stage-behind"),
    "worker at 70% load": ("work_ns=7000", None),
    "a leak of 1 packet in 200": ("leak_every=200", "mempool-leak"),
    "an empty pool": ("leak_every=2 mbufs=2047", "mempool-exhausted"),
    "no fault": ("", None),
}
ALARMS = {"stage-behind", "ring-not-drained", "ring-full-at-times", "mempool-leak",
          "mempool-exhausted"}


@contextlib.contextmanager
def pipeline(settings: str) -> Iterator[int]:
    with tempfile.TemporaryDirectory() as folder:
        env = {"RUNTIME_DIRECTORY": folder, "PATH": "/usr/bin"}
        # Its stages spin on both CPUs, so favouring them would starve whystall.
        with running(rig.pipeline_command(settings.split()), niceness=0, env=env) as process:
            time.sleep(0.5)
            yield process.pid


def record(pid: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([WHYSTALL, "record", "-o", f"{folder}/run.why", "-d", "1", "-p", str(pid)],
                       check=True, stderr=subprocess.DEVNULL)
        return report_of(f"{folder}/run.why")


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    leak_errors_pct = []
    for name, (settings, expected) in CASES.items():
        outcomes: Counter[str] = Counter()
        for _ in range(runs):
            with pipeline(settings) as pid:
                result = record(pid)
            alarms = {finding["id"] for finding in result["findings"]} & ALARMS
            right = alarms == ({expected} if expected else set())
            outcomes["right" if right else f"wrong ({', '.join(alarms) or 'no alarm'})"] += 1
            outcomes[f"limit {result['verdict']['limit']}"] += 1
            if right and expected == "mempool-leak":
                planted = result["dpdk"]["queues"][0]["rx_pps"] / 200
                measured = result["dpdk"]["mempools"][0]["leaked_per_s"]
                leak_errors_pct.append(100 * abs(measured / planted - 1))
        print(f"{name}: {dict(outcomes)}", flush=True)
    if leak_errors_pct:
        print(f"the leak's rate: median error {statistics.median(leak_errors_pct):.1f}%, "
              f"worst {max(leak_errors_pct):.1f}%")


if __name__ == "__main__":
    main()
