"""Profiling an ordinary program, beside perf and samply.

All sample at one rate and keep whole stacks. The program runs twice, briefly and for longer: the
growth of the file between the two is what a sample costs once symbols are paid for.
"""

import gzip
import json
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from support import WHYSTALL, Command, output_of, own_usage, seconds_of
from trials.trial import Reading, Trial, shuffled
from workloads import WORKLOADS

HZ = "997"
BRIEF_SIZE, LONG_SIZE = 3, 6  # after a briefer run, many symbols have yet to be met
ENTRY_POINTS = re.compile(r"\b(_start|_dl_start|__libc_start_main|start_thread)")


class Profiler(ABC):
    name: str
    suffix: str

    def __init__(self, folder: Path) -> None:
        self.file = folder / f"profile.{self.suffix}"

    @abstractmethod
    def record(self) -> Command:
        """What goes before the program's own command."""

    @abstractmethod
    def count(self) -> tuple[int, int | None]:
        """The samples, and how many of their stacks reach an entry point."""

    @abstractmethod
    def read(self, file: Path) -> Command:
        """Makes what a user would look at."""


class Whystall(Profiler):
    name, suffix = "whystall", "why"

    def record(self) -> Command:
        return [WHYSTALL, "record", "-F", HZ, "-o", str(self.file), "--"]

    def count(self) -> tuple[int, int | None]:
        text = output_of([WHYSTALL, "export", "--format", "folded", str(self.file)])
        stacks = [line.rsplit(" ", 1) for line in text.splitlines()]
        return (sum(int(count) for _, count in stacks),
                sum(int(count) for stack, count in stacks if ENTRY_POINTS.search(stack)))

    def read(self, file: Path) -> Command:
        return [WHYSTALL, "report", str(file)]


class Perf(Profiler):
    name, suffix = "perf", "data"

    def record(self) -> Command:
        return ["perf", "record", "-F", HZ, "--call-graph", "dwarf,65528", "-m", "8M",
                "--no-buildid-cache", "-o", str(self.file), "--"]

    def count(self) -> tuple[int, int | None]:
        text = output_of(["perf", "script", "--no-inline", "-F", "ip,sym", "-i", str(self.file)])
        stacks = [block for block in text.split("\n\n") if block.strip()]
        return len(stacks), sum(bool(ENTRY_POINTS.search(stack)) for stack in stacks)

    def read(self, file: Path) -> Command:
        return ["perf", "report", "--stdio", "-i", str(file)]


class Samply(Profiler):
    """It unwinds, but leaves the naming and summing to its web page, which is not timed."""

    name, suffix = "samply", "json.gz"

    def record(self) -> Command:
        return ["samply", "record", "--rate", HZ, "--save-only", "-o", str(self.file), "--"]

    def count(self) -> tuple[int, int | None]:
        threads = json.loads(gzip.decompress(self.file.read_bytes()))["threads"]
        return sum(thread["samples"]["length"] for thread in threads), None

    def read(self, file: Path) -> Command:
        return ["samply", "import", "--save-only", "-o", str(self.file), str(file)]

    def may_record(self) -> bool:
        if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) <= 1:
            return True
        print("  samply does not record while kernel.perf_event_paranoid is above 1",
              file=sys.stderr)
        return False


def record(tool: Profiler, program: str, folder: Path) -> Iterator[tuple[str, float]]:
    tool.file.unlink(missing_ok=True)
    own_usage(tool.record() + WORKLOADS[program](BRIEF_SIZE, folder))
    brief_samples, brief_bytes = tool.count()[0], tool.file.stat().st_size
    tool.file.unlink()
    cpu_s, peak_mb = own_usage(tool.record() + WORKLOADS[program](LONG_SIZE, folder))
    samples, whole = tool.count()
    yield "Samples", samples
    if whole is not None:
        yield "Whole stacks, %", 100 * whole / samples
    yield "Bytes a sample", (tool.file.stat().st_size - brief_bytes) / (samples - brief_samples)
    yield "Collector's CPU, s", cpu_s
    yield "Its memory, MB", peak_mb


class Profiling(Trial):
    name = "profiling"
    title = f"Profiling at {HZ} Hz, with whole stacks"
    needs = ["perf", "samply", *(f"/usr/bin/{name}" for name in WORKLOADS)]

    def round(self, folder: Path) -> Iterator[Reading]:
        whystall, perf, samply = Whystall(folder), Perf(folder), Samply(folder)
        recorders = [whystall, perf, *([samply] if samply.may_record() else [])]
        for program in WORKLOADS:
            for tool in shuffled(recorders):
                for column, value in record(tool, program, folder):
                    yield f"{program}, {tool.name}", column, value
            yield (f"{program}, whystall", "Report on its own file, ms",
                   1000 * seconds_of(whystall.read(whystall.file))[0])
            for tool in shuffled([whystall, perf, samply]):
                yield (f"{program}, {tool.name}", "On perf's file, ms",
                       1000 * seconds_of(tool.read(perf.file))[0])
