"""Running a DPDK program in a folder of its own, and a tool that watches it for a while."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

SETTLE_S = 0.6  # for the watcher to attach, and to read symbols


@contextlib.contextmanager
def running(command: list[str], folder: Path) -> Iterator["subprocess.Popen[str]"]:
    env = {**os.environ, "RUNTIME_DIRECTORY": str(folder)}
    with subprocess.Popen(command, env=env, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def watching(pid: int, command: list[str], folder: Path) -> Iterator[None]:
    if not command:
        time.sleep(SETTLE_S)
        yield
        return
    output = folder / "recording"
    with running([*command, "-o", str(output), "-p", str(pid)], folder) as watcher:
        time.sleep(SETTLE_S)
        yield
        if watcher.poll() is not None:
            raise SystemExit(f"{' '.join(command)} failed")
        watcher.send_signal(signal.SIGINT)
        watcher.wait()
    output.unlink()
