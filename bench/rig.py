"""DPDK programs behind a source of known rate, for the benchmarks and tests of headroom.

    with rig.start("testpmd") as target:
        capacity_pps = target.saturate().received_pps
        target.offer(0.3 * capacity_pps, "poisson")
        before = target.read()
        ...
        window = target.read().since(before)

The source is tests/programs/dpdk/wire.c. It runs inside the target's Rx function, so the poller has
the last CPU and whystall the first. Needs a build with -Dtests=true.
"""

import contextlib
import mmap
import os
import shutil
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from support import BUILD, running

PROGRAMS = BUILD / "tests/programs/dpdk"
OVS_SWITCH = Path("/usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk")
POLLER_CPU = max(os.sched_getaffinity(0))
SPARE_CPU = min(os.sched_getaffinity(0))

KINDS = ["forward", "testpmd", "ovs"]
PATTERNS = ["paced", "poisson", "bursty"]
RING_PACKETS = 1024
FLOOD_PPS = 1e9
PREEMPTED_SHARE = 0.01
START_TIMEOUT_S = 30
NOBODY = 65534
# A change of user clears the parent-death signal, so it is set again.
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups",
             "--pdeathsig=KILL"]

# struct wire
PORTS, QUEUES, WIRE_BYTES = 4, 4, 128
SETTINGS = struct.Struct("dQQ")
COUNTS = struct.Struct("6Q")
LINK, LINK_OFFSET = struct.Struct("d"), 104


@dataclass(frozen=True)
class Window:
    """What happened on all wires. A reading is the window since the start."""

    seconds: float
    offered: int
    received: int
    missed: int
    waited_s: float  # by the target's threads on the poller's CPU, for that CPU
    gaps_s: float  # of 100 us or more between polls: shows the hypervisor, but also any hold

    def since(self, before: "Window") -> "Window":
        return Window(self.seconds - before.seconds, self.offered - before.offered,
                      self.received - before.received, self.missed - before.missed,
                      self.waited_s - before.waited_s, self.gaps_s - before.gaps_s)

    @property
    def received_pps(self) -> float:
        return self.received / self.seconds if self.seconds else 0

    @property
    def preempted(self) -> bool:
        return max(self.waited_s, self.gaps_s) >= PREEMPTED_SHARE * self.seconds


class Target:
    def __init__(self, pid: int, wires: mmap.mmap):
        self.pid = pid
        self.wires = wires
        self.ring_packets = RING_PACKETS
        self.tids: list[int] = []  # of the pollers

    def offer(self, rate_pps: float, pattern: str = "paced", shares: Sequence[float] = (1,),
              port: int = 0) -> None:
        """Sets the port's rate, which its queues divide by these shares."""
        for queue, share in enumerate(shares):
            # Packing in place would first clear the bytes, and with them the ring.
            start = (port * QUEUES + queue) * WIRE_BYTES
            self.wires[start:start + SETTINGS.size] = SETTINGS.pack(
                rate_pps * share / sum(shares), PATTERNS.index(pattern), self.ring_packets)

    def limit_link(self, rate_pps: float, port: int = 0, queue: int = 0) -> None:
        """Sets what the link partner takes from a Tx queue. 0 lifts the limit."""
        start = (port * QUEUES + queue) * WIRE_BYTES + LINK_OFFSET
        self.wires[start:start + LINK.size] = LINK.pack(rate_pps)

    def read(self) -> Window:
        """Its time is that of the last poll of the first queue."""
        wires = self.wires[:]
        counts = [COUNTS.unpack_from(wires, start + SETTINGS.size)
                  for start in range(0, len(wires), WIRE_BYTES)]
        hz, polled_tsc, _, _, _, gap_cycles = counts[0]
        _, _, received, missed, waiting, _ = (sum(column) for column in zip(*counts))
        return Window(polled_tsc / (hz or 1), received + missed + waiting, received, missed,
                      waited_s(self.pid, self.tids), gap_cycles / (hz or 1))

    def watch(self, seconds: float) -> Window:
        before = self.read()
        time.sleep(seconds)
        return self.read().since(before)

    def saturate(self, seconds: float = 0.05, shares: Sequence[float] = (1,)) -> Window:
        """Floods these queues of port 0, and leaves them idle and empty."""
        self.offer(FLOOD_PPS, shares=shares)
        time.sleep(0.002)
        window = self.watch(seconds)
        self.offer(0, shares=shares)
        wait_until(self.is_drained, "the ring to drain")
        return window

    def is_drained(self) -> bool:
        now = self.read()
        return now.offered == now.received + now.missed

    def find_pollers(self) -> bool:
        """Moves the other threads to the spare CPU, and lets no ordinary task disturb a poller."""
        tids = [int(name) for name in os.listdir(f"/proc/{self.pid}/task")]
        for tid in tids:
            with contextlib.suppress(OSError):
                name = Path(f"/proc/{self.pid}/task/{tid}/comm").read_text()
                if not name.startswith(("poller-", "lcore-worker", "rte-worker", "pmd-c")):
                    os.sched_setaffinity(tid, {SPARE_CPU})
                elif tid not in self.tids:
                    self.tids.append(tid)
                    os.setpriority(os.PRIO_PROCESS, tid, -20)
        return bool(self.tids)


def waited_s(pid: int, tids: Sequence[int]) -> float:
    stats = (Path(f"/proc/{pid}/task/{tid}/schedstat").read_text() for tid in tids)
    return sum(int(text.split()[1]) for text in stats) / 1e9


def leave_poller_cpu() -> None:
    """For this process and what it starts. A target's poller finds its own way back."""
    os.sched_setaffinity(0, {SPARE_CPU})


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline_s = time.monotonic() + START_TIMEOUT_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.001)


def environment(folder: str | Path) -> dict[str, str]:
    """Keeps a DPDK program's run files in that folder."""
    return {**os.environ, "RUNTIME_DIRECTORY": str(folder)}


def forward_command(options: Sequence[str], programs: Path = PROGRAMS) -> list[str]:
    return [str(programs / "forward"), "work-ns=200", "burst-ns=400", f"cpu={POLLER_CPU}",
            *options, "start", "poll", "stdin"]


def pipeline_command(settings: Sequence[str], programs: Path = PROGRAMS) -> list[str]:
    """It has a source of its own, and needs RUNTIME_DIRECTORY."""
    return [str(programs / "pipeline"), "--no-pci", "--no-huge", "-m96",
            f"--lcores=0@{SPARE_CPU},1@{SPARE_CPU},2@{POLLER_CPU}", "--vdev=net_null0", "--",
            *settings]


def testpmd_command(options: Sequence[str]) -> list[str]:
    noisy = ["--forward-mode=noisy", "--noisy-lkup-memory=1", "--noisy-lkup-num-reads=32"]
    return ["dpdk-testpmd", "--no-pci", "--no-huge", "-m", "128", "--vdev=net_null0",
            f"--lcores=0@{SPARE_CPU},1@{POLLER_CPU}", "--", "--total-num-mbufs=4096",
            "--no-mlockall", "--no-flush-rx", "--stats-period=1000", *(options or noisy)]


@contextlib.contextmanager
def ovs_database(folder: str, env: dict[str, str]) -> Iterator[None]:
    """Describes a bridge of two ports, which forwards as a learning switch does."""
    subprocess.run(["ovsdb-tool", "create", f"{folder}/conf.db"], env=env, check=True)
    eal = "--no-pci --no-huge --legacy-mem -m 512"
    settings = ["dpdk-init=true", f"pmd-cpu-mask={1 << POLLER_CPU:x}", "per-port-memory=true",
                f"dpdk-lcore-mask={1 << SPARE_CPU:x}", f'dpdk-extra="{eal}"']
    command = ["ovs-vsctl", f"--db=unix:{folder}/db.sock", "--no-wait", "init",
               "--", "set", "Open_vSwitch", ".", *(f"other_config:{each}" for each in settings),
               "--", "add-br", "rig", "--", "set", "bridge", "rig", "datapath_type=netdev"]
    for port in range(2):
        command += ["--", "add-port", "rig", f"p{port}", "--", "set", "Interface", f"p{port}",
                    "type=dpdk", f"options:dpdk-devargs=net_null{port}"]
    with running(["ovsdb-server", f"{folder}/conf.db", f"--remote=punix:{folder}/db.sock"],
                 niceness=-20, env=env):
        wait_until(Path(folder, "db.sock").exists, "ovsdb-server")
        subprocess.run(command, env=env, check=True)
        yield


def is_available(kind: str) -> bool:
    programs: dict[str, str | Path] = {"forward": PROGRAMS / "forward", "testpmd": "dpdk-testpmd",
                                       "ovs": OVS_SWITCH}
    return (PROGRAMS / "wire.so").exists() and shutil.which(programs[kind]) is not None


@contextlib.contextmanager
def start(kind: str, *options: str, as_nobody: bool = False) -> Iterator[Target]:
    """Gives a target that polls idle queues. Options are forward's steps or testpmd's own."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        homes = ["OVS_RUNDIR", "OVS_DBDIR", "OVS_LOGDIR", "OVS_SYSCONFDIR"]
        env = environment(folder) | dict.fromkeys(homes, folder)
        file = stack.enter_context(open(f"{folder}/wires", "w+b"))
        file.truncate(PORTS * QUEUES * WIRE_BYTES)
        programs, command = PROGRAMS, []
        if as_nobody:  # who may not be able to reach the build
            programs, command = Path(folder), [*AS_NOBODY]
            for name in "wire.so", "forward":
                shutil.copy(PROGRAMS / name, folder)
            for path in folder, file.name:
                os.chown(path, NOBODY, NOBODY)
        command += ["env", f"LD_PRELOAD={programs / 'wire.so'}", f"WIRE_FILE={file.name}"]
        if kind == "ovs":
            stack.enter_context(ovs_database(folder, env))
            command = ["unshare", "--net", *command, str(OVS_SWITCH), f"unix:{folder}/db.sock"]
        elif kind == "forward":
            command += forward_command(options, programs)
        else:
            command += testpmd_command(options)
        wires = stack.enter_context(mmap.mmap(file.fileno(), 0))
        target = Target(stack.enter_context(running(command, niceness=-20, env=env)).pid, wires)
        wait_until(lambda: target.watch(0.01).seconds > 0 and target.find_pollers(), kind)
        target.saturate()  # warms the caches, and has a switch learn its flows
        target.find_pollers()
        yield target
