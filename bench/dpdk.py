#!/usr/bin/env python3
"""What watching costs a DPDK poller, beside perf record.

A virtual machine's speed drifts by more than the effect. So for the rate, each watched window is
compared with the mean of the two bare windows around it. For the probe alone, one thread polls a
probed port and its unprobed twin in turns of 2 ms. Each figure is a median, with the range in which
the true median lies 19 times in 20: if that is wide, the machine was too noisy to tell.
Needs a build with -Dtests=true, and two CPUs.
"""

import argparse
import contextlib
import json
import math
import os
import shutil
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHYSTALL_BUILD", ROOT / "build"))
WHYSTALL = str(BUILD / "whystall")
POLLER_CPU = max(os.sched_getaffinity(0))
SPARE_CPU = min(os.sched_getaffinity(0))
WINDOW_S = 0.15
SETTLE_S = 0.6  # for the watcher to attach, and to read symbols
COMPARISONS = 11


@contextlib.contextmanager
def running(command: list[str], folder: Path) -> Iterator["subprocess.Popen[str]"]:
    env = {**os.environ, "RUNTIME_DIRECTORY": str(folder)}
    with subprocess.Popen(command, env=env, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def watching(pid: int, command: list[str], folder: Path) -> Iterator[None]:
    if not command:
        time.sleep(SETTLE_S)
        yield
        return
    output = folder / "recording"
    with running([*command, "-o", str(output), "-p", str(pid)], folder) as watcher:
        time.sleep(SETTLE_S)
        yield
        if watcher.poll() is not None:
            raise SystemExit(f"{' '.join(command)} failed")
        watcher.send_signal(signal.SIGINT)
        watcher.wait()
    output.unlink()


@contextlib.contextmanager
def testpmd(folder: Path) -> Iterator[tuple[int, Callable[[], float]]]:
    """Gives its process id, and a function that measures its packet rate over one window."""
    command = ["dpdk-testpmd", "--no-pci", "--no-huge", "-m", "256", "--vdev=net_null0",
               "--file-prefix=bench", f"--lcores=0@{SPARE_CPU},1@{POLLER_CPU}", "--",
               "--total-num-mbufs=8192", "--no-mlockall", "--stats-period=1000"]
    with running(command, folder) as process, \
            socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as telemetry:
        def ask() -> tuple[float, float, int]:
            start_s = time.monotonic()
            telemetry.send(b"/ethdev/stats,0")
            answer = telemetry.recv(16384)
            end_s = time.monotonic()
            return end_s - start_s, end_s, json.loads(answer)["/ethdev/stats"]["ipackets"]

        def rate() -> float:
            # The quickest of a few answers is the one whose time is best known.
            _, start_s, before = min(ask() for _ in range(3))
            time.sleep(WINDOW_S)
            _, end_s, after = min(ask() for _ in range(3))
            return (after - before) / (end_s - start_s)

        while telemetry.connect_ex(str(folder / "dpdk/bench/dpdk_telemetry.v2")):
            if process.poll() is not None:
                raise SystemExit("dpdk-testpmd did not start")
            time.sleep(0.1)
        telemetry.recv(16384)
        time.sleep(1)
        yield process.pid, rate


def summarise(values: list[float], unit: str) -> str:
    ordered = sorted(values)
    outer = max(math.floor(len(values) / 2 - 0.98 * math.sqrt(len(values))), 0)
    return (f"{statistics.median(values):6.2f}{unit} "
            f"({ordered[outer]:.2f} to {ordered[-1 - outer]:.2f})")


def show_rate_lost(folder: Path, count: int) -> None:
    watchers: dict[str, list[str]] = {"nothing (the noise)": [],
                                      "whystall record": [WHYSTALL, "record"]}
    if shutil.which("perf"):
        watchers["perf record -g"] = ["perf", "record", "-g", "--no-buildid"]
    lost: dict[str, list[float]] = {name: [] for name in watchers}
    with testpmd(folder) as (pid, rate):
        bare = [rate()]
        for _ in range(count):
            for name, command in watchers.items():
                with watching(pid, command, folder):
                    watched = rate()
                bare.append(rate())
                lost[name].append(100 - 100 * watched / statistics.mean(bare[-2:]))
    print(f"Rate lost by testpmd on net_null, of {statistics.median(bare) / 1e6:.1f} Mpps, "
          "at each tool's default settings")
    for name, values in lost.items():
        print(f"  {name:34}{summarise(values, '%')}")


def compare_with_twin(setting: str, folder: Path) -> list[dict[str, float]]:
    command = [str(BUILD / "tests/programs/dpdk/forward"), setting, "start", "stdin"]
    with running(command, folder) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        os.sched_setaffinity(process.pid, {POLLER_CPU})
        with watching(process.pid, [WHYSTALL, "record", "-F", "0"], folder):
            print(*["compare"] * COMPARISONS, file=process.stdin, flush=True)
            results = [json.loads(process.stdout.readline()) for _ in range(COMPARISONS)]
            if json.loads(process.stdout.readline())["pristine"]:
                raise SystemExit("the probe did not get in")
    return results


def show_probe_cost(folder: Path) -> None:
    print("Time added by the probe alone, on net_null")
    for name, setting in {"an empty poll": "no-rx=1",
                          "a full poll and its Tx call": "no-rx=0"}.items():
        results = compare_with_twin(setting, folder)
        added = summarise([result["added_ns"] for result in results], " ns")
        bare_ns = statistics.median(result["bare_ns"] for result in results)
        print(f"  {name:34}{added} on top of {bare_ns:.1f} ns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=50, help="watched windows for each figure")
    parser.add_argument("--only", choices=["rate", "probe"])
    options = parser.parse_args()
    os.sched_setaffinity(0, {SPARE_CPU})
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "probe":
            show_rate_lost(Path(folder), options.windows)
        if options.only != "rate":
            show_probe_cost(Path(folder))


if __name__ == "__main__":
    main()
