#!/usr/bin/env python3
"""What watching costs a DPDK poller, beside perf record.

A virtual machine's speed drifts by more than the effect, so each watched window is compared with
the mean of the two bare windows around it, and the median of those comparisons is printed.
Needs a build with -Dtests=true, and two CPUs.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHYSTALL_BUILD", ROOT / "build"))
POLLER_CPU = max(os.sched_getaffinity(0))
SPARE_CPU = min(os.sched_getaffinity(0))
WINDOW_S = 0.25
SETTLE_S = 0.4
BURST = 32


@dataclass
class Poller:
    pid: int
    polls: Callable[[], float]

    def waited_ns(self) -> int:
        """How long its threads have been kept off their CPUs."""
        tasks = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return max(int(path.read_text().split()[1]) for path in tasks)


@dataclass
class Window:
    polls: float
    wall_ns: int
    waited_ns: int

    @property
    def rate(self) -> float:
        return self.polls / self.wall_ns

    @property
    def poll_ns(self) -> float:
        return (self.wall_ns - self.waited_ns) / self.polls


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
def testpmd(device: str, folder: Path) -> Iterator[Poller]:
    command = ["dpdk-testpmd", "--no-pci", "--no-huge", "-m", "256", f"--vdev={device}",
               f"--file-prefix={device}", f"--lcores=0@{SPARE_CPU},1@{POLLER_CPU}", "--",
               "--total-num-mbufs=8192", "--no-mlockall", "--tx-first", "--stats-period=1000"]
    with running(command, folder) as process, \
            socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as telemetry:
        def polls() -> float:
            telemetry.send(b"/ethdev/stats,0")
            return float(json.loads(telemetry.recv(16384))["/ethdev/stats"]["ipackets"]) / BURST

        while telemetry.connect_ex(str(folder / "dpdk" / device / "dpdk_telemetry.v2")):
            if process.poll() is not None:
                raise SystemExit("dpdk-testpmd did not start")
            time.sleep(0.1)
        telemetry.recv(16384)
        time.sleep(1)
        yield Poller(process.pid, polls)


@contextlib.contextmanager
def idle_forwarder(folder: Path) -> Iterator[Poller]:
    """testpmd does not count its empty polls, so this is the test program."""
    command = [str(BUILD / "tests/programs/dpdk/forward"), "no-rx=1", f"cpu={POLLER_CPU}",
               "start", "poll", "stdin"]
    with running(command, folder) as process:
        def polls() -> float:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            return float(json.loads(process.stdout.readline())["queues"][0]["polls"])

        assert process.stdout
        process.stdout.readline()
        yield Poller(process.pid, polls)


def measure(poller: Poller) -> Window:
    waited_ns, polls, start_ns = poller.waited_ns(), poller.polls(), time.monotonic_ns()
    time.sleep(WINDOW_S)
    return Window(poller.polls() - polls, time.monotonic_ns() - start_ns,
                  poller.waited_ns() - waited_ns)


def measure_watched(poller: Poller, command: list[str], folder: Path) -> Window:
    output = folder / "recording"
    with running([*command, "-o", str(output), "-p", str(poller.pid)], folder) as watcher:
        time.sleep(SETTLE_S)
        window = measure(poller)
        if watcher.poll() is not None:
            raise SystemExit(f"{' '.join(command)} failed")
        watcher.send_signal(signal.SIGINT)
        watcher.wait()
    output.unlink()
    return window


def compare(poller: Poller, command: list[str], folder: Path,
            count: int) -> list[tuple[Window, Window, Window]]:
    bare = [measure(poller)]
    watched = []
    for _ in range(count):
        watched.append(measure_watched(poller, command, folder))
        bare.append(measure(poller))
    return list(zip(bare, watched, bare[1:]))


def summarise(values: list[float], unit: str) -> str:
    low, median, high = statistics.quantiles(values, n=4)
    return f"{median:6.2f}{unit} (quartiles {low:.2f} to {high:.2f})"


def show_rate_lost(folder: Path, count: int) -> None:
    watchers = {"whystall record": [str(BUILD / "whystall"), "record"]}
    if shutil.which("perf"):
        watchers["perf record -g"] = ["perf", "record", "-g", "--no-buildid"]
    print("Rate lost by testpmd on net_null, at each tool's default settings")
    with testpmd("net_null0", folder) as poller:
        for name, command in watchers.items():
            lost = [100 - 200 * watched.rate / (before.rate + after.rate)
                    for before, watched, after in compare(poller, command, folder, count)]
            print(f"  {name:42}{summarise(lost, '%')}")


def show_probe_cost(folder: Path, count: int) -> None:
    command = [str(BUILD / "whystall"), "record", "-F", "0"]
    print("Time added by the probe alone")
    for name, workload in {"an empty poll": idle_forwarder(folder),
                           "a full poll and its Tx call, on net_ring": testpmd("net_ring0", folder)
                           }.items():
        with workload as poller:
            windows = compare(poller, command, folder, count)
        added = [watched.poll_ns - (before.poll_ns + after.poll_ns) / 2
                 for before, watched, after in windows]
        bare_ns = statistics.median(before.poll_ns for before, _, _ in windows)
        print(f"  {name:42}{summarise(added, ' ns')} to {bare_ns:.1f} ns")


def main() -> None:
    parts = {"rate": show_rate_lost, "probe": show_probe_cost}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=36, help="watched windows for each figure")
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    os.sched_setaffinity(0, {SPARE_CPU})
    with tempfile.TemporaryDirectory() as folder:
        for name, show in parts.items():
            if options.only in (None, name):
                show(Path(folder), options.windows)


if __name__ == "__main__":
    main()
