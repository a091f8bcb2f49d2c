"""Programs that count their own work, and what can be seen of whystall in them."""

import contextlib
import ctypes
import json
import os
import re
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, TypeVar

from support import cpu_s_of

from .common import PATIENCE_S, PROGRAMS, Harm, expect, of_each_thread

COUNTS_BYTES = 7 << 20  # of a probe's data: all of DPDK's, and the first tallies of calls
WINDOW_CPU_S = 0.015
PACE = "rates=5e5"
DEBUG_REGISTERS = 4
SYS_PERF_EVENT_OPEN, SYS_BPF = {"x86_64": (298, 321), "aarch64": (241, 280)}[os.uname().machine]
BPF_LINK_GET_FD_BY_ID = 30
# A disabled perf_event_attr that watches user-space writes to the word at 4096.
WATCHPOINT = struct.pack("II32xQ4xIQQ", 5, 72, 0x61, 2, 4096, 8)

libc = ctypes.CDLL(None)


def link_exists(link_id: int) -> bool:
    """For a BPF link that a whystall of our own made."""
    attributes = (ctypes.c_uint32 * 3)(link_id)
    fd: int = libc.syscall(SYS_BPF, BPF_LINK_GET_FD_BY_ID, attributes, ctypes.sizeof(attributes))
    if fd >= 0:
        os.close(fd)
    return fd >= 0


class Target:
    """It prints a line once it is at work, and ends when its input does."""

    command: Sequence[str]

    def __init__(self, pid: int, process: "subprocess.Popen[str]", log: Path) -> None:
        """process is the whystall that launched it, if one did."""
        assert process.stdin and process.stdout
        self.pid, self.process, self.log = pid, process, log
        self.input: IO[str] = process.stdin
        self.output: IO[str] = process.stdout
        self.folder = Path(f"/proc/{pid}")

    def read_line(self) -> str:
        line = self.output.readline()
        if not line:
            raise Harm(f"crashed: {self.log.read_text()[-200:]}")
        return line

    def ask(self, line: str = "") -> str:
        with contextlib.suppress(BrokenPipeError):
            os.write(self.input.fileno(), f"{line}\n".encode())
        return self.read_line()

    def work(self) -> int:
        raise NotImplementedError

    def is_armed(self) -> bool:
        """Whether its work passes through code of whystall's."""
        return False

    def keeps_timing(self) -> bool:
        """Whether that code does more than pass it on."""
        if not self.is_armed():
            return False
        counts, work = self.probes_counts(), self.work()
        expect(lambda: self.work() > work + 1, "stopped working")
        return self.probes_counts() != counts

    def probes_counts(self) -> list[bytes]:
        spans = re.findall(r"^(\w+)-(\w+) rw-s .*/memfd:whystall", self.maps(), re.M)
        return [self.read(int(start, 16), min(int(end, 16) - int(start, 16), COUNTS_BYTES))
                for start, end in spans]

    def maps(self) -> str:
        return (self.folder / "maps").read_text()

    def read(self, address: int, size: int) -> bytes:
        with open(self.folder / "mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def is_traced(self) -> bool:
        return any(re.search(r"TracerPid:\t[^0]", text)
                   for text in of_each_thread(self.pid, "status"))

    def is_stopped(self) -> bool:
        return any(re.search(r"State:\t[tT]", text) for text in of_each_thread(self.pid, "status"))

    def has_our_descriptor(self) -> bool:
        return any("memfd:whystall" in os.path.realpath(fd) for fd in self.folder.glob("fd/*"))

    def has_watchpoint(self) -> bool:
        """Shows by taking all of each thread's debug registers for a moment."""
        fds = [libc.syscall(SYS_PERF_EVENT_OPEN, WATCHPOINT, int(tid), -1, -1, 0)
               for tid in os.listdir(self.folder / "task") for _ in range(DEBUG_REGISTERS)]
        for fd in fds:
            if fd >= 0:
                os.close(fd)
        return any(fd < 0 for fd in fds)

    def speed(self) -> float:
        """Work for each second of its own CPU time, which other programs hardly change."""
        first, start_s = self.work(), cpu_s_of(self.pid)
        expect(lambda: cpu_s_of(self.pid) > start_s + WINDOW_CPU_S, "stopped working")
        return (self.work() - first) / (cpu_s_of(self.pid) - start_s)

    def check_free(self) -> None:
        expect(lambda: not self.is_traced(), "left traced")
        expect(lambda: not self.is_stopped(), "left stopped")
        expect(lambda: not self.has_our_descriptor(), "left with a descriptor")

    def check_restored(self) -> None:
        self.check_free()
        expect(lambda: not self.is_armed(), "left armed")
        work = self.work()
        expect(lambda: self.work() > work, "stopped working")

    def check_end(self) -> None:
        self.input.close()
        if self.process.pid == self.pid and self.process.wait(PATIENCE_S) != 0:
            raise Harm("failed on its way out")


def forward_command(*steps: str) -> list[str]:
    return [str(PROGRAMS / "dpdk/forward"), *steps, "start", "poll", "stdin"]


class Forward(Target):
    """A DPDK program with two queues."""

    command = forward_command("queues=2", "work-ns=50")

    def status(self) -> Any:
        return json.loads(self.ask())

    def work(self) -> int:
        return min(int(queue["polls"]) for queue in self.status()["queues"])

    def is_armed(self) -> bool:
        return not self.status()["pristine"]


class Ringed(Forward):
    """Its packets pass through rings, which whystall sets watchpoints on."""

    command = forward_command("rings=4", "work-ns=50")


class Paced(Forward):
    """It has time to spare, and no count of drops that could end a squeeze early."""

    command = forward_command("telemetry=0", "work-ns=200", PACE)

    def speed(self) -> float:
        """Flooded, or it would poll more often the more CPU it gets."""
        self.ask("rates=1e9")
        speed = super().speed()
        self.ask(PACE)
        return speed


class Busy(Target):
    """Threads that call, sleep, take signals and start threads. One loop is a marked region."""

    command = [str(PROGRAMS / "hook/busy"), "lenient"]

    def work(self) -> int:
        return int(self.ask().split()[0])

    def times_regions(self) -> bool:
        return self.ask().split()[1] == "timed"

    def is_patched(self) -> bool:
        start, end, offset = (int(number, 16) for number in re.findall(
            r"^(\w+)-(\w+) r-xp (\w+) .*/busy$", self.maps(), re.M)[0])
        # What follows the code may hold a stopped thread's routine.
        code = Path(self.command[0]).read_bytes()[offset:][:end - start].rstrip(b"\0")
        return self.read(start, len(code)) != code

    def is_armed(self) -> bool:
        return self.is_patched() or self.times_regions()

    def keeps_timing(self) -> bool:
        return self.times_regions() or super().keeps_timing()

    def was_interrupted(self) -> bool:
        """Whether its epoll_wait failed with EINTR."""
        return "interrupted\n" in self.log.read_text()


class Traffic(Target):
    """Packets into an XDP program on veth1, in a network namespace of its own."""

    command = [str(PROGRAMS / "xdp/traffic"), "flood", str(max(os.sched_getaffinity(0)))]

    def work(self) -> int:
        counts = re.search(r"veth1: +\d+ +(\d+)", (self.folder / "net/dev").read_text())
        if not counts:
            raise Harm("crashed")
        return int(counts[1])


Kind = TypeVar("Kind", bound=Target)


@contextlib.contextmanager
def start(kind: type[Kind], **variables: str) -> Iterator[Kind]:
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w") as log:
        env = {**os.environ, "RUNTIME_DIRECTORY": folder, **variables}
        with subprocess.Popen(kind.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=log, text=True, env=env) as process:
            try:
                target = kind(process.pid, process, Path(log.name))
                target.read_line()
                yield target
            finally:
                process.kill()
