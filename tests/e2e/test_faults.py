"""Whatever befalls whystall or its target, at the worst moment, the target comes to no harm."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import sys
import time

import pytest
from dpdk import needs_dpdk
from harness import ROOT, program, report, wait_until
from victims import needs_injection

from bench.harm import collector, targets
from bench.harm.collector import Step
from bench.harm.common import of_each_thread
from bench.harm.recordings import measurements
from bench.harm.targets import Busy, Paced

pytestmark = [needs_dpdk, needs_injection, pytest.mark.lengthy]

CALL = "record --call inspect_packets*"
SQUEEZE = "squeeze --yes"
BECOMES_CAT = {"LD_PRELOAD": str(program("probe/exec_on_signal.so"))}


def watching(target, command, *args):
    return collector.start([*command.split(), "-p", target.pid], *args)


def await_start(whystall):
    wait_until(lambda: whystall.has_begun() or whystall.has_ended(), "the recording")
    assert not whystall.has_ended(), whystall.log.read_text()


def finish(whystall):
    whystall.process.send_signal(signal.SIGINT)
    assert whystall.process.wait(20) == 0, whystall.log.read_text()


def held_threads(target):
    return sum(not re.search(r"TracerPid:\t0", text)
               for text in of_each_thread(target.pid, "status"))


def step_until_held(whystall, target, threads):
    """It must have been started to halt. Leaves it halted, with that many threads in its hands."""
    while wait_until(whystall.is_halted, "the next step") and held_threads(target) < threads:
        assert not whystall.has_ended(), whystall.log.read_text()
        whystall.halt_at(Step.PTRACE, 5)
        whystall.resume()


def runs_cat(target):
    return (target.folder / "comm").read_text() == "cat\n"


def assert_became_cat(target):
    wait_until(lambda: runs_cat(target), "the exec")
    assert target.ask() == "\n" and "memfd:whystall" not in target.maps()
    target.check_free()


def test_kills_at_random_moments_do_no_harm():
    """As root this seed hits six phases, and has one long recording and one dead guardian."""
    command = [sys.executable, ROOT / "bench/kills.py", "--runs=6", "--seed=33077"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"^\| all \| 6 \|.* 0 \|$", result.stdout, re.M)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGUSR2], ids=["dies", "execs"])
@pytest.mark.parametrize("command, held", [
    ("record", 1), (CALL, 3), (CALL, 0), (SQUEEZE, 1), (SQUEEZE, 0)])
def test_the_target_dies_or_execs(command, held, fate):
    """With that many threads held, or else once the recording has begun."""
    with targets.start(Paced, **BECOMES_CAT) as target:
        with watching(target, f"{command} -d 0.2", (Step.PTRACE, 5 * held)) as whystall:
            if held:
                step_until_held(whystall, target, held)
            else:
                await_start(whystall)
            target.process.send_signal(fate)
            time.sleep(0.01)  # an exec can wait for whystall, so it cannot be waited for
            whystall.resume()
            status, said = whystall.process.wait(20), whystall.log.read_text()
            if status == 0:
                assert report(whystall.recording)["run"]["complete"]
            else:
                assert status == (1 if command == SQUEEZE else 125) and held, said
                assert re.search("has (exited|ended)|no process", said), said
                assert not whystall.recording.exists()
        if fate == signal.SIGKILL:
            assert target.process.wait(20) == -signal.SIGKILL
        else:
            assert_became_cat(target)


def test_an_exec_while_the_guardian_stops_the_threads():
    """The exec waits for the guardian to collect a thread, and the guardian waits for the exec."""
    with targets.start(Busy, **BECOMES_CAT) as target:
        with watching(target, "record --call work") as whystall:
            await_start(whystall)
            whystall.halt()
            guardians = whystall.children()
            whystall.halt_at(Step.PTRACE, 5)  # with the first two threads held
            whystall.process.kill()
            try:
                wait_until(lambda: whystall.steps_left(Step.PTRACE) == 0, "the guardian")
                target.process.send_signal(signal.SIGUSR2)
                wait_until(lambda: "State:\tZ" in (target.folder / "status").read_text(), "exec")
                for guardian in guardians:
                    guardian.send(signal.SIGCONT)
                assert_became_cat(target)
            finally:
                for guardian in guardians:
                    guardian.kill()


@pytest.mark.parametrize("order", [1, -1])
def test_four_whystalls_meet_and_the_first_leaves_first(order):
    commands = ["record", "top -i 0.1", CALL, f"{SQUEEZE} -d 30"][::order]
    with targets.start(Paced) as target, contextlib.ExitStack() as stack:
        met = {}
        for command in commands:
            whystall = met[command] = stack.enter_context(watching(target, command))
            wait_until(lambda: whystall.has_begun() or "pps" in whystall.log.read_text(), command)
        wait_until(lambda: "pps" in met["top -i 0.1"].log.read_text(), "top")
        time.sleep(0.25)  # for a squeeze's baseline, and a few trials
        for command, whystall in met.items():
            assert target.is_armed()
            finish(whystall)
        target.check_restored()
        assert "polls" in measurements(report(met["record"].recording))
        assert report(met[CALL].recording)["calls"][0]["count"] > 0
        assert report(met[f"{SQUEEZE} -d 30"].recording)["squeeze"]["threads"][0]["rx_pps"] > 0


def test_a_whystall_waits_for_another_that_holds_the_threads():
    with targets.start(Busy) as target:
        with watching(target, "record --call work", (Step.PTRACE, 5)) as first:
            step_until_held(first, target, 2)
            with watching(target, "record --uprobes --call work") as second:
                time.sleep(0.2)
                assert not second.has_begun()
                first.halt_at(*collector.NEVER)
                first.resume()
                assert second.process.wait(20) == 125
                # A uprobe on a hook's jump would crash the program.
                assert ("has hooked it" if os.geteuid() == 0 else "CAP_SYS_ADMIN") in (
                    second.log.read_text())
            finish(first)
        target.check_restored()


def test_of_two_that_start_on_regions_together_one_is_refused():
    command = "record --call turn"
    with targets.start(Busy) as target, watching(target, command, (Step.WRITE, 1)) as first:
        wait_until(first.is_halted, "the first to be about to arm")
        with watching(target, command) as second:
            time.sleep(0.2)
            first.resume()
            assert second.process.wait(20) == 125
            assert "another whystall is timing" in second.log.read_text()
        finish(first)
        assert measurements(report(first.recording)) == {"calls of turn"}


@pytest.mark.parametrize("command, status", [(CALL, 125), (f"{SQUEEZE} -d 30", 1)])
def test_a_recording_that_cannot_grow_disarms(command, status):
    with targets.start(Paced) as target, watching(target, command) as whystall:
        await_start(whystall)
        assert target.is_armed()
        limit = whystall.recording.stat().st_size + 100
        resource.prlimit(whystall.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
        assert whystall.process.wait(20) == status
        assert "File too large" in whystall.log.read_text()
        assert not target.is_armed()
        run = report(whystall.recording)["run"]
        assert not run["complete"] and run["damaged_chunks"] == 0
