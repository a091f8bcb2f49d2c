"""The stretches of a run in which whystall is killed, and where each starts and ends."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import collector, targets
from .collector import Collector, Step
from .common import Starved, expect
from .targets import Busy, Forward, Paced, Ringed, Target, Traffic

SQUEEZE_BASELINE_S = 0.12


@dataclass
class Scene:
    target: Target
    whystall: Collector
    speed: float  # the target's, before


def await_recording(scene: Scene) -> None:
    expect(lambda: scene.whystall.has_begun() or scene.whystall.has_ended(), "never recorded")
    if scene.whystall.has_ended():
        raise Starved(f"whystall did not start: {scene.whystall.log.read_text()}")


def await_watchpoint(scene: Scene) -> None:
    expect(lambda: scene.whystall.steps_left(Step.WATCHPOINT), "set no watchpoint")


def await_trials(scene: Scene) -> None:
    await_recording(scene)
    if "nothing, since" in scene.whystall.log.read_text():
        raise Starved("had too little traffic to squeeze")
    time.sleep(SQUEEZE_BASELINE_S)


def await_arming(scene: Scene) -> None:
    await_recording(scene)
    expect(scene.target.is_armed, "never armed")


def has_begun(scene: Scene) -> bool:
    return scene.whystall.has_begun() or scene.whystall.has_ended()


def is_at_work(scene: Scene) -> bool:
    return bool(select.select([scene.target.output], [], [], 0)[0])


def has_ended(scene: Scene) -> bool:
    return scene.whystall.has_ended()


@dataclass(frozen=True)
class Phase:
    name: str
    weight: int
    kind: type[Target]
    arguments: str  # PID is the target's. With -- the target is launched.
    await_start: Callable[[Scene], None] | None = None  # it starts with whystall otherwise
    is_over: Callable[[Scene], bool] = has_ended
    seconds: float = 0  # for one that has no end of its own
    signal: int = 0  # that starts it
    needs_root: bool = False

    @property
    def launches(self) -> bool:
        return self.arguments.endswith("--")

    def can_run(self) -> bool:
        return Path(self.kind.command[0]).exists() and not (self.needs_root and os.geteuid())

    def words(self, pid: int) -> Sequence[str]:
        return self.arguments.replace("PID", str(pid)).split()


HOOKS = "--call work --call slow_start --call case_first_calls"
SQUEEZE = "squeeze --yes -d 30"

PHASES = [
    Phase("attach", 12, Forward, "record -p PID", is_over=has_begun),
    Phase("attach", 3, Paced, f"{SQUEEZE} -p PID", is_over=has_begun),
    Phase("patching", 14, Busy, f"record {HOOKS} -p PID", is_over=has_begun),
    Phase("patching at launch", 7, Busy, f"record {HOOKS} --", is_over=is_at_work),
    Phase("regions", 6, Busy, "record --call turn -p PID", is_over=has_begun),
    Phase("uprobes", 3, Busy, "record --uprobes --call work -p PID", is_over=has_begun,
          needs_root=True),
    Phase("watchpoints", 6, Ringed, "record -p PID", await_watchpoint, seconds=0.08),
    Phase("recording", 7, Forward, "record -p PID", await_recording, seconds=2.2),
    Phase("recording", 5, Busy, f"record {HOOKS} --call turn -F 499 -p PID", await_recording,
          seconds=2.2),
    Phase("detach", 8, Forward, "record -p PID", await_arming, signal=signal.SIGINT),
    Phase("detach", 10, Busy, f"record {HOOKS} -p PID", await_arming, signal=signal.SIGINT),
    Phase("squeeze, DPDK holds", 8, Paced, f"{SQUEEZE} --experiment hold -p PID", await_trials,
          seconds=0.1),
    Phase("squeeze, DPDK delay", 5, Paced, f"{SQUEEZE} --experiment delay -p PID", await_trials,
          seconds=0.1),
    Phase("squeeze, XDP delay", 6, Traffic, f"{SQUEEZE} --nic PID/veth1", await_trials,
          seconds=0.1, needs_root=True),
]


@contextlib.contextmanager
def launch(phase: Phase, speed: float) -> Iterator[Scene]:
    """The first request of ptrace comes while the command is still held."""
    with collector.start([*phase.words(0), *phase.kind.command], (Step.PTRACE, 2),
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE) as whystall:
        expect(whystall.is_halted, "never launched")
        (child,) = whystall.children()
        try:
            yield Scene(phase.kind(child.pid, whystall.process, whystall.log), whystall, speed)
        finally:
            child.kill()


@contextlib.contextmanager
def enter(phase: Phase, halt_at: tuple[Step, int]) -> Iterator[Scene]:
    """Gives the scene as the phase starts. Steps count from there."""
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(targets.start(phase.kind))
        speed = min(target.speed(), target.speed())
        if phase.launches:
            stack.close()
            scene = stack.enter_context(launch(phase, speed))
            scene.whystall.halt_at(*halt_at)
            scene.whystall.resume()
        elif phase.await_start:
            scene = Scene(target, stack.enter_context(collector.start(phase.words(target.pid))),
                          speed)
            phase.await_start(scene)
            scene.whystall.halt_at(*halt_at)
            scene.whystall.process.send_signal(phase.signal)
        else:
            whystall = stack.enter_context(collector.start(phase.words(target.pid), halt_at))
            scene = Scene(target, whystall, speed)
        yield scene
