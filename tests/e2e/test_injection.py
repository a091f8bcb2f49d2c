"""Getting a stub into a process and out again, whenever the injector dies.

The victim exits as soon as a register, its signal mask or the result of a call is wrong.
"""

import copy
import os
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import first_child, needs_root, running, wait_until
from victims import (
    PROGRAMS,
    SYS_POLL,
    SYS_REBOOT,
    SYS_RESTART_SYSCALL,
    SYS_RT_SIGSUSPEND,
    SYSCALLS,
    Victim,
    needs_injection,
    status_field,
    traced_by_another,
    victim,
    yama_scope,
)

pytestmark = [needs_injection, pytest.mark.patient]


@pytest.fixture
def user(unprivileged):
    """Arguments for victim() that run it, and its injectors, without root."""
    if yama_scope():
        pytest.skip("Yama forbids a user to attach to a sibling")
    for name in "victim", "injector", "stub.so", "sandbox":
        unprivileged.copy(PROGRAMS / name)
    return {"folder": unprivileged.folder, **unprivileged.options}


def at_every_step(check, stride=1, **arguments):
    with victim("nanosleep", **arguments) as target:
        steps = target.visit()["steps"]
    assert steps > 50
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(1, steps + 1, stride)))


def assert_counts(target):
    with target.attached() as injector:
        target.next_round()
        assert injector.state()["calls"] > injector.first["calls"]
        injector.leave()
    assert not target.is_armed()
    assert len(re.findall(r"r-xs .*/memfd:whystall-test", target.maps())) == 1


MODES = ["nanosleep", "poll", "futex", "epoll", "read", "sigsuspend", "spin", "rseq"]


@pytest.mark.parametrize("mode", MODES)
def test_a_borrowed_thread_notices_nothing(mode):
    with victim(mode) as target:
        code = target.code()
        state = target.visit()
        assert state["stopped_tid"] == target.pid and state["stopped_ns"] > 0
        target.assert_unharmed()
        assert target.code() == code


@pytest.mark.parametrize("mode", MODES)
def test_killed_at_each_step(mode):
    def check(step):
        # Death between stopping epoll_wait and hiding its EINTR is the one that shows.
        if mode == "epoll" and step in (3, 4, 5):
            return
        with victim(mode) as target:
            assert target.inject(at=step, die=True).returncode == -signal.SIGKILL
            target.assert_unharmed()
            if mode == "nanosleep" and step % 4 == 0:
                assert_counts(target)

    at_every_step(check, stride={"nanosleep": 1, "spin": 2}.get(mode, 7))


def test_a_static_victim_and_an_injector_that_is_killed_in_it():
    with victim("spin", name="victim_static") as target:
        assert target.inject(at=30, die=True).returncode == -signal.SIGKILL
        target.assert_unharmed()
        assert_counts(target)


@pytest.mark.parametrize("die", [False, True])
def test_a_signal_that_arrives_meanwhile_is_handled_once(die):
    def check(step):
        with victim("nanosleep") as target:
            target.inject(at=step, signal=signal.SIGRTMIN, die=die)
            assert target.next_round() == 1

    at_every_step(check, stride=5)


def test_a_signal_that_sigsuspend_waits_for_still_ends_it():
    def check(step):
        with victim("sigsuspend", "long") as target:
            target.wait_in_call(SYS_RT_SIGSUSPEND)
            target.inject(at=step, signal=signal.SIGALRM, die=True)
            # The victim objects to the early alarm, which shows that it woke.
            assert target.process.wait(20) == 1

    at_every_step(check)


@pytest.mark.parametrize("die", [False, True])
def test_a_stop_that_arrives_meanwhile_holds(die):
    def check(step):
        with victim("nanosleep") as target:
            target.inject(at=step, signal=signal.SIGSTOP, die=die)
            wait_until(lambda: status_field(target.pid, "State") == "T", "the victim to stop")
            # The next injector must not disturb a thread that is stopped on its way home.
            target.visit()
            wait_until(lambda: status_field(target.pid, "State") == "T", "it to stay stopped")
            target.process.send_signal(signal.SIGCONT)
            target.assert_unharmed()

    at_every_step(check, stride=7)


def test_a_victim_that_is_killed_meanwhile_keeps_its_status():
    def check(step):
        with victim("nanosleep", "helper") as target:
            result = target.inject(at=step, signal=signal.SIGKILL)
            assert result.returncode == 0 or re.search("has (exited|ended)", result.stderr)
            assert target.process.wait() == -signal.SIGKILL

    at_every_step(check, stride=7)


@pytest.mark.parametrize("settings", [{}, {"at": 30, "die": True}])
def test_a_timed_sleep_goes_on_to_its_first_deadline(settings):
    with victim("poll", "long") as target:
        target.wait_in_call(SYS_POLL)
        target.inject(**settings)
        target.wait_in_call(SYS_RESTART_SYSCALL)


def test_the_thread_that_minds_least_is_stopped():
    def stopped(mode):
        with victim(mode, "helper", "long") as target:
            tids = {int(task.name) for task in Path(f"/proc/{target.pid}/task").iterdir()}
            (helper,) = tids - {target.pid}
            wait_until(lambda: status_field(helper, "State") == "S", "the helper to sleep")
            tid = target.visit()["stopped_tid"]
            return "helper" if tid == helper else "main"

    assert stopped("spin") == "helper"
    assert stopped("epoll") == "helper"


@needs_root
def test_root_reuses_the_area_without_stopping_a_thread():
    with victim("nanosleep") as target:
        assert_counts(target)
        state = target.visit()
        assert state["stopped_tid"] == 0 and state["calls"] > 0


def test_another_user_finds_the_counts_again(user):
    with victim("nanosleep", **user) as target:
        assert_counts(target)
        assert target.visit()["calls"] > 0
        assert_counts(target)
        target.assert_unharmed()


def test_killed_at_each_step_of_replacing_the_area(user):
    def check(step):
        with victim("nanosleep", **user) as target:
            assert_counts(target)
            target.inject(at=step, die=True)
            target.assert_unharmed()
            assert target.visit()["calls"] > 0

    at_every_step(check, stride=5, **user)


@pytest.mark.parametrize("how", ["leave", "kill"])
def test_the_last_of_two_disarms(user, how):
    with victim("nanosleep", **user) as target:
        with target.attached() as first, target.attached() as second:
            assert second.first["stopped_tid"] == 0
            guardian = Path(f"/proc/{first.guardian()}/fd")
            first.leave() if how == "leave" else first.process.kill()
            wait_until(lambda: not guardian.exists() or not os.listdir(guardian), "it to be gone")
            before = second.state()["calls"]
            target.next_round()
            assert target.is_armed() and second.state()["calls"] > before
            second.leave()
        assert not target.is_armed()


def test_injectors_that_start_together_share_one_area():
    with victim("nanosleep", "helper") as target:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: target.visit(), range(4)))
        target.assert_unharmed()
        assert_counts(target)


@needs_root
def test_a_user_does_not_take_the_area_from_root(user):
    with victim("nanosleep", **user) as target:
        with target.attached(user={}) as root:
            assert "another whystall is probing" in target.inject().stderr
            assert root.state()["renewed"] >= 0
            root.leave()
        assert_counts(target)


def test_the_guardian_keeps_to_itself():
    with victim("nanosleep") as target, target.attached() as injector:
        guardian = injector.guardian()
        assert os.getsid(guardian) == guardian
        links = sorted(os.readlink(fd) for fd in Path(f"/proc/{guardian}/fd").iterdir())
        assert [re.sub(r"\d+", "N", link) for link in links] == [
            "/memfd:whystall-test (deleted)",
            "/proc/N/mem",
            "anon_inode:[pidfd]",
        ]
        for name in "SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP":
            os.kill(guardian, getattr(signal, name))
        assert target.is_armed()
        injector.process.kill()
        target.assert_unharmed()


@pytest.mark.lengthy
def test_a_user_takes_over_from_one_killed_with_its_guardian(user):
    with victim("nanosleep", **user) as target:
        with target.attached() as injector:
            injector.kill_with_guardian()
        target.next_round()
        assert target.is_armed()
        assert_counts(target)


def test_a_forked_child_counts_nothing_until_it_has_its_own_area():
    with victim("nanosleep", "heir") as target, target.attached() as injector:
        child = copy.copy(target)
        child.pid = first_child(target.pid)
        target.next_round()
        assert child.is_armed()
        with child.attached() as second:
            wait_until(lambda: second.state()["child_calls"] > 5, "the child's calls")
        state = injector.state()
        assert state["calls"] > 0 and state["child_calls"] == 0


@pytest.mark.lengthy
def test_a_thread_that_will_not_stop_is_given_up():
    with victim("nanosleep", "stuck") as target:
        first_child(target.pid)
        assert "does not respond" in target.refusal()
        print(file=target.process.stdin, flush=True)
        target.assert_unharmed()


def test_another_version_is_refused():
    with victim("nanosleep") as target:
        target.visit(version=1)
        assert "another version" in target.inject(version=2).stderr
        target.assert_unharmed()


@needs_root
def test_a_victim_in_its_own_namespaces():
    prefix = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("cannot create namespaces")
    with running(*prefix, PROGRAMS / "victim", "nanosleep", stdout=subprocess.PIPE) as outer:
        target = Victim(outer, PROGRAMS, {}, pid=first_child(outer.pid))
        assert_counts(target)


@needs_root
def test_a_filter_that_allows_the_calls():
    with victim("nanosleep", prefix=[PROGRAMS / "sandbox", SYS_REBOOT]) as target:
        assert_counts(target)


@needs_root
def test_a_filter_that_would_kill_for_restarting_a_sleep():
    with victim("poll", prefix=[PROGRAMS / "sandbox", SYS_RESTART_SYSCALL]) as target:
        assert_counts(target)


@needs_root
@pytest.mark.parametrize("call", ["memfd_create", "madvise"])
def test_a_filter_that_forbids_a_call(call):
    with victim("nanosleep", prefix=[PROGRAMS / "sandbox", SYSCALLS[call]]) as target:
        assert f"forbids {call}" in target.refusal()
        target.assert_unharmed()


def test_a_filter_that_cannot_be_read(user):
    with victim("nanosleep", prefix=[user["folder"] / "sandbox", SYS_REBOOT], **user) as target:
        assert "needs CAP_SYS_ADMIN" in target.refusal()
        target.assert_unharmed()


def test_strict_seccomp():
    with victim("strict") as target:
        wait_until(lambda: status_field(target.pid, "Seccomp") == "1", "strict mode")
        assert "strict seccomp" in target.refusal()
        assert target.process.poll() is None


@needs_root
def test_ptrace_denied_names_the_cause(user):
    as_user = {key: value for key, value in user.items() if key != "folder"}
    with victim("nanosleep", folder=user["folder"]) as target:
        assert "another user" in target.refusal(user=as_user)
    with victim("nanosleep", "undumpable", **user) as target:
        assert "not dumpable" in target.refusal()


def test_a_victim_that_is_being_traced():
    with victim("nanosleep") as target:
        with traced_by_another(target.pid) as tracer:
            assert f"process {tracer} is tracing it already" in target.refusal()
        target.assert_unharmed()


def test_a_32_bit_program():
    try:
        with running(PROGRAMS / "victim_32") as process:
            command = [PROGRAMS / "injector", PROGRAMS / "stub.so", str(process.pid), "0"]
            assert "32-bit" in subprocess.run(command, capture_output=True, text=True).stderr
    except OSError:
        pytest.skip("this kernel does not run 32-bit programs")
