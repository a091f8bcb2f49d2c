"""A whystall that can be stopped just before any step. tests/programs/probe/halt.c is inside it."""

import contextlib
import enum
import mmap
import os
import select
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from support import WHYSTALL

from .common import PROGRAMS, expect, of_each_thread

COUNTDOWN = struct.Struct("q")
FILE_HEADER_BYTES = 16


class Step(enum.IntEnum):
    PTRACE = 0  # any request
    WRITE = 1  # to the target's memory
    WATCHPOINT = 2


NEVER = Step.PTRACE, 0


def countdowns_for(step: Step, number: int) -> bytes:
    return b"".join(COUNTDOWN.pack(number if each == step else 0) for each in Step)


class Child:
    """A process that whystall started, held so that its id cannot come to mean another."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.handle = os.pidfd_open(pid)

    def has_ended(self) -> bool:
        return bool(select.select([self.handle], [], [], 0)[0])

    def send(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.handle, number)

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        expect(self.has_ended, "a killed process stayed")

    def __del__(self) -> None:
        os.close(self.handle)


class Collector:
    def __init__(self, process: "subprocess.Popen[str]", countdowns: mmap.mmap, folder: Path):
        self.process, self.countdowns = process, countdowns
        self.recording, self.log = folder / "run.why", folder / "log"

    def halt_at(self, step: Step, number: int) -> None:
        """Counts every kind of step afresh, in the guardians too. At 0 it never halts."""
        self.countdowns[:] = countdowns_for(step, number)

    def steps_left(self, step: Step) -> int:
        """It goes on counting below 0."""
        return int(COUNTDOWN.unpack_from(self.countdowns, step * COUNTDOWN.size)[0])

    def is_halted(self) -> bool:
        """Or has ended."""
        flags = os.WSTOPPED | os.WEXITED | os.WNOWAIT | os.WNOHANG
        return self.has_ended() or os.waitid(os.P_PID, self.process.pid, flags) is not None

    def halt(self) -> None:
        self.process.send_signal(signal.SIGSTOP)
        expect(self.is_halted, "whystall would not stop")

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def has_begun(self) -> bool:
        return self.recording.exists() and self.recording.stat().st_size > FILE_HEADER_BYTES

    def children(self) -> list[Child]:
        """It must be halted, or it might reap one meanwhile."""
        return [Child(int(pid))
                for pid in " ".join(of_each_thread(self.process.pid, "children")).split()]

    def waited_s(self) -> float:
        """For a CPU: the most that one of its threads has."""
        return max(int(text.split()[1])
                   for text in of_each_thread(self.process.pid, "schedstat")) / 1e9


@contextlib.contextmanager
def start(arguments: Sequence[object], halt_at: tuple[Step, int] = NEVER,
          **options: Any) -> Iterator[Collector]:
    """Adds -o to a command that records. The options are Popen's."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        file = stack.enter_context(open(folder / "countdowns", "w+b", buffering=0))
        file.write(countdowns_for(*halt_at))
        command, *rest = map(str, arguments)
        output = [] if command == "top" else ["-o", str(folder / "run.why")]
        log = stack.enter_context(open(folder / "log", "w"))
        env = {**os.environ, "LD_PRELOAD": str(PROGRAMS / "probe/halt.so"),
               "HALT_FILE": str(folder / "countdowns")}
        options = {"stdin": subprocess.DEVNULL, "stdout": log, **options}
        process = stack.enter_context(subprocess.Popen(
            [WHYSTALL, command, *output, *rest], text=True, stderr=log, env=env,
            start_new_session=True, **options))
        stack.callback(process.kill)
        whystall = Collector(process, stack.enter_context(mmap.mmap(file.fileno(), 0)), folder)
        stack.callback(whystall.halt_at, *NEVER)
        yield whystall
