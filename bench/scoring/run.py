"""One run of a scenario: its seeded choices, its user, and its recording."""

import contextlib
import os
import random
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import rig
from scoring.rule import Truth
from support import BUILD, WHYSTALL, running

PROGRAMS = BUILD / "tests/programs"
RECORDING = "run.why"

T = TypeVar("T")
Command = Sequence[object]


def started(*command: object,
            cwd: Path | None = None) -> contextlib.AbstractContextManager["subprocess.Popen[str]"]:
    """Ahead of the machine's other work."""
    return running(command, niceness=-20, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@contextlib.contextmanager
def ready(*command: object) -> Iterator[str]:
    """For a workload that prints a line once it is at work. Gives its pid."""
    with started(*command) as process:
        assert process.stdout and process.stderr
        if not process.stdout.readline():
            raise SystemExit(f"{command} did not start: {process.stderr.read()}")
        yield str(process.pid)


@contextlib.contextmanager
def off_the_poller_cpu() -> Iterator[None]:
    cpus = os.sched_getaffinity(0)
    rig.leave_poller_cpu()
    try:
        yield
    finally:
        os.sched_setaffinity(0, cpus)


@dataclass
class Facts:
    """What the scenario knows without whystall. It is kept beside the recording."""

    choices: dict[str, object] = field(default_factory=dict)
    accidents: list[str] = field(default_factory=list)
    excuse: str | None = None


class Run:
    def __init__(self, name: str, is_root: bool, folder: Path):
        self.random = random.Random(name)
        self.is_root = is_root
        self.folder = folder
        self.facts = Facts()
        self.user = [] if is_root else rig.AS_NOBODY
        if not is_root:
            os.chown(folder, rig.NOBODY, rig.NOBODY)

    def choose(self, name: str, options: Sequence[T]) -> T:
        choice = self.facts.choices[name] = self.random.choice(options)
        return choice

    def vary(self, name: str, least: int, most: int) -> int:
        return self.choose(name, range(least, most + 1))

    def require(self, condition: bool, excuse: str) -> None:
        """That the plant took. The condition must not come from whystall."""
        if not condition:
            self.facts.excuse = self.facts.excuse or excuse

    def program(self, path: str | Path) -> Path:
        """A copy of a workload, since the user may not be able to reach the build."""
        return Path(shutil.copy(PROGRAMS / path, self.folder))

    def record(self, *options: object, within: Command = (),
               meanwhile: Callable[[], None] | None = None) -> str:
        """Returns what a launched program printed."""
        with started(*within, *self.user, self.program(WHYSTALL), "record", "-o", RECORDING,
                     *options, cwd=self.folder) as recorder:
            while meanwhile and recorder.poll() is None:
                meanwhile()
            output, errors = recorder.communicate()
        if recorder.returncode:
            raise SystemExit(f"whystall record {options} failed:\n{errors}")
        return output


@dataclass(frozen=True)
class Scenario:
    family: str
    name: str
    as_root: Truth
    as_user: Truth
    record: Callable[[Run], None]


SCENARIOS: list[Scenario] = []


def scenario(truth: Truth, as_user: Truth | None = None) -> Callable[[Callable[[Run], None]], None]:
    """Lists a function as a scenario, named for it and its file."""
    def add(record: Callable[[Run], None]) -> None:
        family = record.__module__.split(".")[-1]
        SCENARIOS.append(Scenario(family, f"{family}-{record.__name__.replace('_', '-')}", truth,
                                  as_user or truth, record))
    return add
