"""Ordinary programs: Debian's own, Python, and the tests' small ones."""

import contextlib
import os
from pathlib import Path

import rig
from scoring.rule import HEALTHY, Cause, planted
from scoring.run import Run, ready, scenario, started
from support import ROOT

SECONDS = 0.7
PEERS = ROOT / "tests/programs/report/peers.py"
WAITS_FOR_CPU = Cause("stalls", "^waiting-for-cpu")


def peer(run: Run, *words: object) -> contextlib.AbstractContextManager[str]:
    return ready(*run.user, "/usr/bin/python3", run.program(PEERS), *words)


@scenario(planted(Cause("cpu", "sixty")))
def hot_function(run: Run) -> None:
    run.record("--", run.program("profile/busy"), "split", run.vary("ms", 200, 800))


@scenario(planted(Cause("cpu", "xz")))
def slow_end_of_a_pipe(run: Run) -> None:
    run.record("--", "sh", "-c", f"head -c {run.vary('kib', 1000, 2500)}K /dev/urandom | "
                                 f"xz -T1 -{run.vary('level', 0, 6)} >/dev/null")


@scenario(planted(Cause("cpu")))
def more_threads_than_cpus(run: Run) -> None:
    threads = run.vary("threads_a_cpu", 2, 4) * len(os.sched_getaffinity(0))
    run.record("-d", SECONDS, "--", "sh", "-c",
               f"exec xz -0 -T{threads} --block-size=256KiB </dev/urandom >/dev/null")


@scenario(planted(Cause("cpu")))
def system_calls(run: Run) -> None:
    run.record("-d", SECONDS, "--", "dd", "if=/dev/zero", "of=/dev/null",
               f"bs={1 << run.vary('log2_bytes', 0, 20)}")


@scenario(planted(Cause("cpu")))
def brief_processes(run: Run) -> None:
    run.record("-d", SECONDS, "--", "sh", "-c",
               f"while :; do seq {run.vary('lines', 1, 200_000)} >/dev/null; done")


@scenario(planted(Cause("blocked")))
def lock_held_across_a_sleep(run: Run) -> None:
    run.record("--", run.program("profile/waiter"), run.vary("ms", 300, 800))


@scenario(planted(WAITS_FOR_CPU))
def noisy_neighbours(run: Run) -> None:
    busy = ["taskset", "-c", rig.POLLER_CPU, run.program("profile/busy"), "split", 60000]
    with contextlib.ExitStack() as stack:
        for _ in range(run.vary("neighbours", 1, 3)):
            stack.enter_context(started(*busy))
        target = stack.enter_context(started(*run.user, *busy))
        rig.wait_until(lambda: "busy" in Path(f"/proc/{target.pid}/comm").read_text(), "exec")
        run.record("-d", SECONDS, "-p", target.pid)


def record_server(run: Run, work_ms: float, sleep_ms: float, pause_ms: float) -> None:
    path = run.folder / "socket"
    with peer(run, "serve", path, work_ms, sleep_ms) as pid, peer(run, "ask", path, pause_ms):
        run.record("-d", SECONDS, "-p", pid)


@scenario(HEALTHY)
def healthy_server(run: Run) -> None:
    record_server(run, 0, 0, run.vary("pause_ms", 1, 20))


@scenario(HEALTHY)
def healthy_busy_server(run: Run) -> None:
    work_ms = run.vary("work_ms", 3, 7)
    record_server(run, work_ms, 0, 10 - work_ms)


@scenario(planted(Cause("cpu", "libz")))
def saturated_server(run: Run) -> None:
    record_server(run, run.vary("work_ms", 5, 20), 0, 0)


@scenario(planted(Cause("blocked")))
def server_that_sleeps_in_its_loop(run: Run) -> None:
    record_server(run, 0, run.vary("sleep_ms", 2, 20), 0)


def record_client(run: Run, role: str, *words: object) -> None:
    path = run.folder / "socket"
    with peer(run, "serve", path, 0, run.vary("delay_ms", 2, 50)), \
            peer(run, role, path, *words) as pid:
        run.record("-d", SECONDS, "-p", pid)


@scenario(planted(Cause("blocked")))
def client_of_a_slow_server(run: Run) -> None:
    record_client(run, "ask", 0)


@scenario(planted(Cause("blocked")))
def event_loop_client_of_a_slow_server(run: Run) -> None:
    record_client(run, "ask-async")


@scenario(planted(Cause("cpu", "^cpu-bound|CPU time counts"), Cause("blocked", "blocked")))
def computes_and_sleeps(run: Run) -> None:
    work_ms = run.vary("work_ms", 7, 13)
    with peer(run, "toil", work_ms, 20 - work_ms) as pid:
        run.record("-d", SECONDS, "-p", pid)
