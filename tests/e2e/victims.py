"""The programs of tests/programs/probe: victims that check themselves, and their injector."""

import contextlib
import json
import os
import platform
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import first_child, program, running, wait_until

PROGRAMS = program("probe")
# As sandbox takes them. DPDK itself calls both, but never with MADV_WIPEONFORK.
SYSCALLS = {"madvise": "28:18", "memfd_create": "319"}
SYS_POLL = 7
SYS_RT_SIGSUSPEND = 130
SYS_REBOOT = 169
SYS_RESTART_SYSCALL = 219
PTRACE_SEIZE = 0x4206


def status_field(pid, name):
    return re.search(rf"^{name}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def yama_scope():
    path = Path("/proc/sys/kernel/yama/ptrace_scope")
    return int(path.read_text()) if path.exists() else 0


def obstacle():
    """Why a process of ours could not be probed here, or an empty string."""
    if platform.machine() != "x86_64":
        return "probes need x86-64"
    if yama_scope() > (2 if os.geteuid() == 0 else 0):
        return "Yama forbids attaching to a sibling"
    if status_field("self", "Seccomp") != "0":
        return "the tests run under a seccomp filter, which whystall cannot read"
    return ""


needs_injection = pytest.mark.skipif(bool(obstacle()), reason=obstacle())


@contextlib.contextmanager
def traced_by_another(pid):
    """Has another process trace every thread, and yields its id."""
    script = f"""if True:
        import ctypes, os
        for tid in os.listdir("/proc/{pid}/task"):
            assert ctypes.CDLL(None).ptrace({PTRACE_SEIZE}, int(tid), None, None) == 0
        print("tracing", flush=True)
        input()"""
    with running(sys.executable, "-c", script, stdout=subprocess.PIPE) as tracer:
        assert tracer.stdout.readline()
        yield tracer.pid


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
        assert self.code() == code and "memfd:whystall" not in self.maps()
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
        return first_child(self.process.pid)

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
