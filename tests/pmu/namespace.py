"""Gives a process and its children a made-up /sys, and a /proc with only themselves."""

import ctypes
import functools
import os
import signal
import subprocess
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWPID = 0x20000, 0x10000000, 0x20000000
PR_SET_PDEATHSIG = 1
BIND_ALL, PRIVATE_ALL = 0x5000, 0x44000
# Parts of the real /sys that show through, unless the tree has its own.
KEPT = ["fs", "kernel", "module", "devices/system/clocksource", "devices/virtual", "class/net"]

libc = ctypes.CDLL(None, use_errno=True)


def check(result):
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source, target, flags=BIND_ALL):
    check(libc.mount(os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(flags), None))


def unshare():
    user, group = os.geteuid(), os.getegid()
    check(libc.unshare(CLONE_NEWNS | (CLONE_NEWUSER if user else 0)))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    mount("none", "/", PRIVATE_ALL)


@functools.cache
def is_possible():
    try:
        return subprocess.run(["true"], preexec_fn=unshare).returncode == 0
    except subprocess.SubprocessError:
        return False


def enter(root):
    """Call in the child. The files under root/proc replace those that this kernel has."""
    unshare()
    for name in KEPT:
        real, place = Path("/sys", name), root / "sys" / name
        if real.exists() and not any(place.glob("*")):
            place.mkdir(parents=True, exist_ok=True)
            mount(real, place)
    mount(root / "sys", "/sys")
    for file in (root / "proc").rglob("*"):
        real = "/" / file.relative_to(root)
        if file.is_file() and real.exists():
            mount(file, real)


def alone(options):
    """These arguments for subprocess, with the host's processes hidden from -a and -C."""
    def hide_and_enter():
        unshare()
        check(libc.unshare(CLONE_NEWPID))
        if first := os.fork():
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # or subprocess would wait for an exec
            os._exit(os.waitstatus_to_exitcode(os.waitpid(first, 0)[1]))
        check(libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL))
        check(libc.mount(b"proc", b"/proc", b"proc", ctypes.c_ulong(0), None))
        options["preexec_fn"]()

    return {**options, "preexec_fn": hide_and_enter}
