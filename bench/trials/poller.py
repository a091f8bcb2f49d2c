"""What watching costs testpmd on net_null, at each tool's default settings, beside perf.

A virtual machine's speed drifts by more than the effect, so each watched window is compared with
the mean of the two bare windows around it.
"""

import contextlib
import json
import os
import socket
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from rig import POLLER_CPU, SPARE_CPU, environment, leave_poller_cpu
from support import WHYSTALL, Command, running
from trials.trial import Reading, Trial, shuffled
from watching import watching

WINDOW_S = 0.15
TURNS = 8
WATCHERS: dict[str, Command] = {
    "nothing": [],
    "whystall record": [WHYSTALL, "record"],
    "whystall record --no-probes": [WHYSTALL, "record", "--no-probes"],
    "perf record -g": ["perf", "record", "-g", "--no-buildid"],
}


@contextlib.contextmanager
def testpmd(folder: Path) -> Iterator[tuple[int, Callable[[], float]]]:
    """Gives its process id, and a function that measures its packet rate over one window."""
    command = ["dpdk-testpmd", "--no-pci", "--no-huge", "-m", "256", "--vdev=net_null0",
               "--file-prefix=bench", f"--lcores=0@{SPARE_CPU},1@{POLLER_CPU}", "--",
               "--total-num-mbufs=8192", "--no-mlockall", "--stats-period=1000"]
    with running(command, env=environment(folder)) as process, \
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


class Poller(Trial):
    name = "poller"
    title = "Watching testpmd on net_null"
    needs = ["dpdk-testpmd", "perf"]

    def round(self, folder: Path) -> Iterator[Reading]:
        with contextlib.ExitStack() as stack:
            stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
            leave_poller_cpu()
            pid, rate = stack.enter_context(testpmd(folder))
            bare = [rate()]
            for _ in range(TURNS):
                for name in shuffled(WATCHERS):
                    with watching(pid, WATCHERS[name], folder):
                        watched = rate()
                    bare.append(rate())
                    yield name, "Mpps", watched / 1e6
                    yield name, "Rate lost, %", 100 - 100 * watched / statistics.mean(bare[-2:])
