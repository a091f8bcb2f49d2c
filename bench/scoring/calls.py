"""Slow calls of one function. The program says which of its plants happened inside a call."""

import collections

from scoring.rule import Cause, Truth, planted, unknowable
from scoring.run import Run, scenario

# What befalls calls on any machine, whatever the program does.
MACHINE = ["timer", "irq", "ipi", "softirq", "nmi", "interrupt", "preempted", "platform"]


def cause(name: str, culprit: str = "") -> Cause:
    return Cause("stalls", f"^slow-calls-({name}) .*{culprit}")


def record(run: Run, recipes: str, *words: str, every: int = 0, plants: int = 0) -> None:
    every = every or run.vary("every", 300, 3000)
    plants = plants or run.vary("plants", 60, 200)
    output = run.record("--call", "work", "--", run.program("causes/plant"), every * plants,
                        recipes, f"every={every}", run.choose("on", ["thread", "main"]), *words)
    happened = collections.Counter(line.split()[1] for line in output.splitlines())
    names = recipes.split(",")
    run.require(all(happened[name] >= plants / len(names) / 2 for name in names if name != "none"),
                "under half of the plants fell inside their calls")


@scenario(Truth([Cause("none stalls", f"^(no-slow-calls|slow-calls-({'|'.join(MACHINE)})) ")],
                blameless=True))
def healthy(run: Run) -> None:
    run.facts.accidents += [f"slow-calls-{name}" for name in MACHINE] + ["periodic-slow-calls"]
    record(run, "none")


@scenario(planted(cause("page-fault")))
def page_fault(run: Run) -> None:
    record(run, "page-fault")


@scenario(planted(cause("syscall", "getrandom")), as_user=planted(cause("syscall")))
def system_call(run: Run) -> None:
    record(run, "syscall")


@scenario(planted(cause("callee", "rebuild_table")))
def slow_callee(run: Run) -> None:
    record(run, "callee", f"callee-us={run.vary('callee_us', 10, 100)}")


@scenario(planted(cause("callee", "rebuild_table")))
def rare_long_callee(run: Run) -> None:
    """Interrupts make more calls slow than the plant does, but cost a small part of its time."""
    record(run, "callee", f"callee-us={run.vary('callee_us', 4000, 9000)}",
           every=run.vary("every", 200_000, 400_000), plants=run.vary("plants", 8, 16))


@scenario(planted(cause("page-fault")))
def page_fault_among_routine_system_calls(run: Run) -> None:
    record(run, "page-fault", "chatty", every=run.vary("every", 50, 150))


@scenario(planted(cause("cold")))
def cold(run: Run) -> None:
    record(run, "cold")


@scenario(planted(cause("preempted", "rival")), as_user=planted(cause("preempted")))
def preempted(run: Run) -> None:
    record(run, "preempted")


@scenario(planted(cause("blocked")))
def mutex(run: Run) -> None:
    record(run, "blocked")


@scenario(planted(cause("ipi")), as_user=planted(cause("ipi|interrupt")))
def tlb_shootdown(run: Run) -> None:
    record(run, "ipi")


@scenario(planted(cause("signal")), as_user=planted(cause("signal|interrupt")))
def signal(run: Run) -> None:
    record(run, "signal")


@scenario(unknowable())
def spin_lock(run: Run) -> None:
    """It calls nothing and never enters the kernel."""
    record(run, "spin-lock")


@scenario(planted(cause("page-fault"), cause("callee", "rebuild_table")))
def page_fault_and_callee(run: Run) -> None:
    record(run, "page-fault,callee", f"callee-us={run.vary('callee_us', 10, 100)}")


@scenario(planted(cause("cold"), cause("blocked")))
def cold_and_mutex(run: Run) -> None:
    record(run, "cold,blocked")
