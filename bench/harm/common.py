"""What counts as harm, waiting for things, and looking into processes."""

import contextlib
import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from support import BUILD

PROGRAMS = BUILD / "tests/programs"
PATIENCE_S = 20


class Harm(Exception):
    """What went wrong."""


class Starved(Harm):
    """The run proves nothing, because other programs kept its own from the CPUs."""


def expect(condition: Callable[[], object], harm: str) -> None:
    start_s = time.monotonic()
    while not condition():
        waited_s = time.monotonic() - start_s
        if waited_s > PATIENCE_S:
            raise Harm(harm)
        time.sleep(min(0.001 + waited_s / 10, 0.1))


def bpf_links(pid: int) -> set[int]:
    """The ids of those that it holds."""
    links: set[int] = set()
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.update(map(int, re.findall(r"^link_id:\s*(\d+)", info.read_text(), re.M)))
    return links


def of_each_thread(pid: int, name: str) -> list[str]:
    """One of their files in /proc."""
    texts = []
    for tid in os.listdir(f"/proc/{pid}/task"):
        try:
            texts.append(Path(f"/proc/{pid}/task/{tid}/{name}").read_text())
        except (FileNotFoundError, ProcessLookupError):
            continue
    return texts
