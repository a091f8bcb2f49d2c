"""Running whystall and the workloads as a user would."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WHYSTALL_BUILD", ROOT / "build")).resolve()
WHYSTALL = BUILD / "whystall"
NOBODY = 65534

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
# Without BTF --nic would take perf's events on whole CPUs, which only a guest may do.
needs_btf = pytest.mark.skipif(not Path("/sys/kernel/btf/vmlinux").exists(), reason="needs BTF")


def program(name):
    """The path of a workload built from tests/programs, such as 'profile/split'."""
    return BUILD / "tests" / "programs" / name


def reference(name):
    """A path in the vendors' tables and real machines' output, which are not ours to ship."""
    path = Path(os.environ.get("WHYSTALL_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"needs {name} of the reference data; see docs/development.md")
    return path


def whystall(*args, status=0, **options):
    """Runs whystall to its end. status=None accepts any exit status."""
    options.setdefault("timeout", 120)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    binary = options.pop("binary", WHYSTALL)
    result = subprocess.run([binary, *map(str, args)], capture_output=True, text=True, **options)
    assert status in (None, result.returncode), f"exit {result.returncode}: {result.stderr}"
    return result


def report(path, *args):
    return json.loads(whystall("report", "--json", *args, path).stdout)


def folded(path, *args):
    """The recording's stacks as {(outermost, ..., innermost): samples}."""
    lines = whystall("export", "--format", "folded", *args, path).stdout.splitlines()
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(stack.split(";")): int(count) for stack, count in pairs}


def findings(result):
    return {finding["id"]: finding for finding in result["findings"]}


def unavailable(result):
    return {entry["what"]: entry for entry in result["unavailable"]}


@contextlib.contextmanager
def running(*command, **options):
    """Starts a process, and ends it by its id on the way out."""
    options.setdefault("stdin", subprocess.PIPE)
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, what, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def first_child(pid):
    return wait_until(lambda: children(pid), "a child")[0]


def converse(env, args, *replies):
    """Runs whystall on a terminal, and types each reply once its prompt is there."""
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
        os.execve(WHYSTALL, [WHYSTALL, *map(str, args)], env)
    screen, seen, replies = "", 0, list(replies)
    with open(terminal, "r+b", buffering=0) as stream, contextlib.suppress(OSError):
        while chunk := stream.read(4096):
            screen += chunk.decode(errors="replace")
            if replies and replies[0][0] in screen[seen:]:
                seen = len(screen)
                stream.write(replies.pop(0)[1].encode())
    assert not replies, screen
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), screen
