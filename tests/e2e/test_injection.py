"""Getting a stub into a process and out again, whenever the injector dies.

The victim exits as soon as a register, its signal mask or the result of a call is wrong.
"""

import contextlib
import copy
import ctypes
import json
import os
import platform
import random
import re
import select
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import needs_root, program, running, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes need x86-64")

PROGRAMS = program("probe")
SYSCALLS = {"madvise": 28, "memfd_create": 319}
SYS_POLL = 7
SYS_RT_SIGSUSPEND = 130
SYS_REBOOT = 169
SYS_RESTART_SYSCALL = 219
PTRACE_SEIZE = 0x4206


def status_field(pid, name):
    return re.search(rf"^{name}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def only_child(pid):
    return int(wait_until(Path(f"/proc/{pid}/task/{pid}/children").read_text, "a child"))


@pytest.fixture(autouse=True)
def injection_is_permitted():
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() != 0 and yama.exists() and int(yama.read_text()):
        pytest.skip("Yama forbids attaching to a sibling")
    if status_field("self", "Seccomp") != "0":
        pytest.skip("the tests run under a seccomp filter, which the injector cannot read")


class Victim:
    def __init__(self, process, folder, options, pid=None):
        self.process = process
        self.pid = pid or process.pid
        self.folder = folder
        self.options = options
        self.hook_address = int(process.stdout.readline(), 16)
        self.original_hook = self.hook()

    def read(self, address, size):
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def hook(self):
        return self.read(self.hook_address, 8)

    def is_armed(self):
        return self.hook() != self.original_hook

    def maps(self):
        return Path(f"/proc/{self.pid}/maps").read_text()

    def code(self):
        """The bytes of every private executable mapping."""
        ranges = re.findall(r"^(\w+)-(\w+) r-xp", self.maps(), re.M)
        return [self.read(int(a, 16), int(b, 16) - int(a, 16)) for a, b in ranges]

    def next_round(self):
        """Waits for a round that starts after now, and returns the signals handled so far."""
        output = self.process.stdout.fileno()
        os.set_blocking(output, False)
        with contextlib.suppress(BlockingIOError):
            os.read(output, 1 << 20)
        os.set_blocking(output, True)
        text = b""
        while text.count(b"\n") < 2:
            assert select.select([output], [], [], 20)[0], "the victim hangs"
            more = os.read(output, 4096)
            assert more, f"the victim ended with status {self.process.wait()}"
            text += more
        return int(text.split()[-1])

    def wait_in_call(self, number):
        call = Path(f"/proc/{self.pid}/syscall")
        wait_until(lambda: call.read_text().startswith(f"{number} "), f"system call {number}")

    def assert_unharmed(self):
        self.next_round()
        links = [os.readlink(fd) for fd in Path(f"/proc/{self.pid}/fd").iterdir()]
        assert not [link for link in links if "memfd" in link]
        wait_until(lambda: not self.is_armed(), "the guardian to disarm")

    def command(self, **settings):
        words = [self.folder / "injector", self.folder / "stub.so", self.pid, self.hook_address]
        return [*map(str, words), *(f"{name}={value:d}" for name, value in settings.items())]

    def inject(self, user=None, **settings):
        """Attaches and detaches at once."""
        options = self.options if user is None else user
        return subprocess.run(
            self.command(**settings), input="", capture_output=True, text=True, **options
        )

    def visit(self, **settings):
        result = self.inject(**settings)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def refusal(self, **settings):
        code = self.code()
        result = self.inject(**settings)
        assert result.returncode == 1
        assert self.code() == code and "whystall" not in self.maps()
        return result.stderr

    @contextlib.contextmanager
    def attached(self, user=None):
        options = self.options if user is None else user
        with running(*self.command(), stdout=subprocess.PIPE, **options) as process:
            yield Injector(process)


class Injector:
    def __init__(self, process):
        self.process = process
        self.first = json.loads(process.stdout.readline())

    def state(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def guardian(self):
        return only_child(self.process.pid)

    def leave(self):
        self.process.stdin.close()
        assert self.process.wait() == 0

    def kill_with_guardian(self):
        os.kill(self.guardian(), signal.SIGKILL)
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def victim(*args, name="victim", prefix=(), folder=PROGRAMS, **options):
    with running(*prefix, folder / name, *args, stdout=subprocess.PIPE, **options) as process:
        yield Victim(process, folder, options)


@pytest.fixture
def user(unprivileged):
    """Arguments for victim() that run it, and its injectors, without root."""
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


def test_killed_at_random_in_one_static_victim_after_another():
    chance = random.Random(2)
    for _ in range(10):
        with victim("spin", name="victim_static") as target:
            with running(*target.command(), stdout=subprocess.DEVNULL) as injector:
                while status_field(target.pid, "TracerPid") == "0" and not target.is_armed():
                    assert injector.poll() is None
                time.sleep(chance.uniform(0, 0.001))
            target.assert_unharmed()
    with victim("spin", name="victim_static") as target:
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
    def stopped(mode, poller=None):
        with victim(mode, "helper", "long") as target:
            tids = {int(task.name) for task in Path(f"/proc/{target.pid}/task").iterdir()}
            (helper,) = tids - {target.pid}
            names = {"main": target.pid, "helper": helper, None: 0}
            wait_until(lambda: status_field(helper, "State") == "S", "the helper to sleep")
            tid = target.visit(poller=names[poller])["stopped_tid"]
            return "helper" if tid == helper else "main"

    assert stopped("spin") == "helper"
    assert stopped("epoll") == "helper"
    assert stopped("nanosleep", poller="main") == "helper"
    assert stopped("nanosleep", poller="helper") == "main"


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
            "socket:[N]",
        ]
        for name in "SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP":
            os.kill(guardian, getattr(signal, name))
        assert target.is_armed()
        injector.process.kill()
        target.assert_unharmed()


def test_the_lease_ends_when_the_guardian_dies_too():
    with victim("nanosleep") as target:
        with target.attached() as injector:
            injector.kill_with_guardian()
        data = int(re.search(r"^(\w+)-\w+ rw-s .*whystall-test", target.maps(), re.M)[1], 16)

        def has_stopped_counting():
            before = target.read(data, 8)
            target.next_round()
            return target.read(data, 8) == before

        wait_until(has_stopped_counting, "the lease to end")
        assert target.is_armed()
        assert_counts(target)


def test_a_forked_child_counts_nothing_until_it_has_its_own_area():
    with victim("nanosleep", "heir") as target, target.attached() as injector:
        child = copy.copy(target)
        child.pid = only_child(target.pid)
        target.next_round()
        assert child.is_armed()
        with child.attached() as second:
            wait_until(lambda: second.state()["child_calls"] > 5, "the child's calls")
        state = injector.state()
        assert state["calls"] > 0 and state["child_calls"] == 0


def test_a_thread_that_will_not_stop_is_given_up():
    with victim("nanosleep", "stuck") as target:
        only_child(target.pid)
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
        target = Victim(outer, PROGRAMS, {}, pid=only_child(outer.pid))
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
        assert ctypes.CDLL(None).ptrace(PTRACE_SEIZE, target.pid, None, None) == 0
        assert f"process {os.getpid()} is tracing it already" in target.refusal()
        target.assert_unharmed()


def test_a_32_bit_program():
    try:
        with running(PROGRAMS / "victim_32") as process:
            command = [PROGRAMS / "injector", PROGRAMS / "stub.so", str(process.pid), "0"]
            assert "32-bit" in subprocess.run(command, capture_output=True, text=True).stderr
    except OSError:
        pytest.skip("this kernel does not run 32-bit programs")
