"""A tool that watches a program for a while."""

import contextlib
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from support import running

SETTLE_S = 0.6  # for the watcher to attach, and to read symbols


@contextlib.contextmanager
def watching(pid: int, command: list[str], folder: Path) -> Iterator[None]:
    if not command:
        time.sleep(SETTLE_S)
        yield
        return
    output = folder / "recording"
    with running([*command, "-o", str(output), "-p", str(pid)]) as watcher:
        time.sleep(SETTLE_S)
        yield
        if watcher.poll() is not None:
            raise SystemExit(f"{' '.join(command)} failed")
        watcher.send_signal(signal.SIGINT)
        watcher.wait()
    output.unlink()
