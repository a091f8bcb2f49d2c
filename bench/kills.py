#!/usr/bin/env python3
"""Kills whystall at random moments, and checks what became of its target and its recording.

Each run has a fresh target. It is killed in one of the phases of harm/phases.py, either at a random
time or just before a random one of its ptrace requests or writes to the target, whose number a
rehearsal finds. It is halted first, to see where it is. Its guardians are spared, killed before it,
or killed partway through their own work. docs/benchmarks.md lists what is then checked.
Needs a build with -Dtests=true, in WHYSTALL_BUILD or ./build.
"""

import argparse
import contextlib
import os
import random
import statistics
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from harm import collector, recordings
from harm.collector import NEVER, Child, Step
from harm.common import PATIENCE_S, Harm, Starved, bpf_links, expect
from harm.phases import PHASES, Phase, Scene, enter
from harm.targets import Busy, Ringed, link_exists
from support import tracepoints_in_use

SPARED, KILLED_FIRST, KILLED_AT_WORK = "spared", "killed first", "killed at work"
FATES = {SPARED: 6, KILLED_FIRST: 1, KILLED_AT_WORK: 1}
MOST_GUARDIAN_STEPS = {Step.PTRACE: 30, Step.WRITE: 1500}
LEAST_SPEED = 0.8  # of what it was before
STARVED_S = 0.3
MOST_REPEATS = 5


class Missed(Exception):
    """The phase was shorter than in the rehearsal, and is over."""


@dataclass(frozen=True)
class Extent:
    seconds: float
    steps: dict[Step, int]


@dataclass
class Outcome:
    phase: str
    moment: str = ""
    harm: str = ""
    was_held: bool = False  # a thread of the target, when whystall was killed
    was_armed: bool = False
    lost_guardian: bool = False
    was_interrupted: bool = False
    inert_s: float = 0  # from the kill until nothing of whystall's was at work
    speed: float = 0
    recorded_s: float = 0
    lost_s: float = 0
    repeats: Sequence[str] = ()  # why it had to be made again


def rehearse(phase: Phase) -> Extent:
    if phase.seconds:
        return Extent(phase.seconds, {})
    for _ in range(MOST_REPEATS):
        with enter(phase, NEVER) as scene:
            start_s = time.monotonic()
            expect(lambda: phase.is_over(scene), f"{phase.name} never ended")
            steps = {step: -scene.whystall.steps_left(step) for step in (Step.PTRACE, Step.WRITE)}
            if not scene.whystall.process.poll():
                return Extent(time.monotonic() - start_s,
                              {step: count for step, count in steps.items() if count > 0})
            said = scene.whystall.log.read_text()
    raise Harm(f"whystall fails even when it is not killed: {said}")


def kill(scene: Scene, chance: random.Random, outcome: Outcome) -> None:
    whystall = scene.whystall
    guardians = [child for child in whystall.children() if child.pid != scene.target.pid]
    (fate,) = chance.choices(list(FATES), list(FATES.values()))
    step = Step.PTRACE if isinstance(scene.target, Busy) else Step.WRITE

    def kill_guardians() -> None:
        outcome.lost_guardian = not all(map(Child.has_ended, guardians))
        for guardian in guardians:
            guardian.kill()

    whystall.halt_at(*NEVER)
    if fate == KILLED_FIRST:
        kill_guardians()
    if fate == KILLED_AT_WORK:
        whystall.halt_at(step, chance.randint(1, MOST_GUARDIAN_STEPS[step]))
    whystall.process.kill()
    whystall.process.wait()
    expect(lambda: all(map(Child.has_ended, guardians))
           or (fate == KILLED_AT_WORK and whystall.steps_left(step) <= 0), "its guardian hung")
    if fate == KILLED_AT_WORK:
        kill_guardians()


def check_speed(scene: Scene, outcome: Outcome) -> None:
    """Other programs can only slow it, through the caches, so it has several tries."""
    def is_as_fast() -> bool:
        outcome.speed = scene.target.speed() / scene.speed
        return outcome.speed >= LEAST_SPEED

    expect(is_as_fast, "left slowed")


def check_next_whystall(phase: Phase, scene: Scene) -> None:
    """It must be able to measure, and must remove what the killed one left."""
    words = [word for word in phase.words(scene.target.pid) if word != "--"]
    target = ["-p", scene.target.pid] if phase.launches else []
    with collector.start([*words, *target, "-d", 0.2]) as whystall:
        expect(lambda: whystall.has_ended() or whystall.waited_s() > PATIENCE_S / 2,
               "the next whystall hung")
        whystall.process.kill()
        whystall.process.wait()
        if whystall.process.returncode or not (
                recordings.measurements(recordings.report(whystall.recording)) - {"samples"}):
            raise Starved(f"the next whystall measured nothing: {whystall.log.read_text()[:400]}")


def check_recording(scene: Scene, killed_ns: int, waited_s: float, outcome: Outcome) -> None:
    try:
        outcome.recorded_s, outcome.lost_s = recordings.check(
            scene.whystall.recording, killed_ns, is_sampled=outcome.phase == "recording")
    except recordings.Loss as loss:
        raise Starved(loss) if waited_s > STARVED_S else loss


def kill_and_check(phase: Phase, scene: Scene, chance: random.Random, outcome: Outcome) -> None:
    target, whystall = scene.target, scene.whystall
    killed_ns = time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW)
    whystall.halt()
    if phase.is_over(scene) or whystall.has_ended():
        raise Missed
    links, waited_s = bpf_links(whystall.process.pid), whystall.waited_s()
    outcome.was_held = target.is_traced() or target.is_stopped()
    outcome.was_armed = bool(links) or not (
        outcome.was_held or phase.launches) and target.is_armed()

    start_s = time.monotonic()
    kill(scene, chance, outcome)
    target.check_free()
    if phase.launches:
        target.read_line()
    expect(lambda: not target.keeps_timing(), "left timing")
    expect(lambda: not any(map(link_exists, links)), "left with a BPF program")
    outcome.inert_s = time.monotonic() - start_s
    if isinstance(target, Ringed):
        expect(lambda: not target.has_watchpoint(), "left with a watchpoint")
    if not outcome.lost_guardian:
        target.check_restored()
    check_speed(scene, outcome)
    outcome.was_interrupted = isinstance(target, Busy) and target.was_interrupted()
    if outcome.lost_guardian or outcome.was_held:
        check_next_whystall(phase, scene)
        target.check_restored()
    target.check_end()
    if whystall.has_begun() and phase.launches:
        recordings.report(whystall.recording)  # its time starts only when the program does
    elif whystall.has_begun():
        check_recording(scene, killed_ns, waited_s, outcome)


def aim(phase: Phase, extent: Extent, chance: random.Random, outcome: Outcome) -> None:
    step, share = chance.choice([None, *extent.steps]), chance.random()
    while share > 1e-6:
        number = 0 if step is None else 1 + int(share * extent.steps[step])
        outcome.moment = (f"at {share * extent.seconds:.4f} s" if step is None
                          else f"at {step.name} {number}")
        with contextlib.suppress(Missed), enter(phase, (step or Step.PTRACE, number)) as scene:
            if step is None:
                time.sleep(share * extent.seconds)
            else:
                expect(lambda: scene.whystall.is_halted() or phase.is_over(scene), "whystall hung")
            return kill_and_check(phase, scene, chance, outcome)
        share *= chance.random()
    raise Starved("whystall never stayed in this phase")


def run(phase: Phase, extent: Extent, seed: str) -> Outcome:
    repeats: list[str] = []
    while True:
        outcome = Outcome(phase.name, repeats=repeats)
        try:
            aim(phase, extent, random.Random(seed), outcome)
        except Harm as harm:
            outcome.harm = f"run {seed}, {phase.name} ({phase.arguments}), {outcome.moment}: {harm}"
            if isinstance(harm, Starved) and len(repeats) < MOST_REPEATS:
                repeats.append(outcome.harm)
                continue
        return outcome


def print_table(outcomes: Sequence[Outcome]) -> None:
    print("| Phase | Kills | Threads held | Armed | Guardian killed | Harmed |")
    print("|---" * 6 + "|")
    for name in [*dict.fromkeys(phase.name for phase in PHASES), "all"]:
        rows = [(1, each.was_held, each.was_armed, each.lost_guardian, bool(each.harm))
                for each in outcomes if name in (each.phase, "all")]
        if rows:
            print("|", " | ".join([name, *(str(sum(column)) for column in zip(*rows))]), "|")


def print_figures(harmless: Sequence[Outcome]) -> None:
    for lost, label in (False, "guardian spared"), (True, "guardian killed"):
        if group := [each for each in harmless if each.lost_guardian == lost]:
            print(f"{label}: inert after a median of "
                  f"{statistics.median(each.inert_s for each in group):.3f} s, at most "
                  f"{max(each.inert_s for each in group):.2f} s; then at a median of "
                  f"{statistics.median(each.speed for each in group):.0%} of its earlier speed")
    print(f"{sum(each.recorded_s > 0 for each in harmless)} had begun to record, "
          f"{sum(each.recorded_s > recordings.MOST_LOST_S for each in harmless)} for over a second;"
          f" the most lost was {max((each.lost_s for each in harmless), default=0):.2f} s")
    print(f"{sum(each.was_interrupted for each in harmless)} kills let epoll_wait fail with EINTR")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=4, help="runs at once")
    parser.add_argument("--phase", action="append", help="only the phases that start like this")
    options = parser.parse_args()

    phases = [phase for phase in PHASES
              if phase.can_run() and phase.name.startswith(tuple(options.phase or [""]))]
    chosen = random.Random(options.seed).choices(
        phases, [phase.weight for phase in phases], k=options.runs)
    start_s, outcomes = time.monotonic(), []
    # Linux may share the CPUs out by session, and one run's spinning should not starve another.
    pool = ProcessPoolExecutor(options.jobs, initializer=os.setsid)
    with tracepoints_in_use(), pool, contextlib.suppress(KeyboardInterrupt):
        extents = dict(zip(set(chosen), pool.map(rehearse, set(chosen))))
        for outcome in pool.map(run, chosen, map(extents.get, chosen),
                                (f"{options.seed}.{number}" for number in range(options.runs))):
            outcomes.append(outcome)
            for reason in outcome.repeats:
                print("starved:", " ".join(reason.split())[:240], file=sys.stderr)
            if outcome.harm:
                print("HARMED:", outcome.harm, flush=True)
            if len(outcomes) % 100 == 0:
                print(len(outcomes), "runs", file=sys.stderr)
    print_table(outcomes)
    print(f"{sum(len(each.repeats) for each in outcomes)} were made again for want of a CPU")
    print_figures([each for each in outcomes if not each.harm])
    print(f"seed {options.seed}, {options.jobs} at once, {time.monotonic() - start_s:.0f} s")
    return any(each.harm for each in outcomes)


if __name__ == "__main__":
    sys.exit(main())
