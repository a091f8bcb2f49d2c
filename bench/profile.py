#!/usr/bin/env python3
"""Profiles sqlite3, python3 and xz with whystall and with perf, and prints a Markdown table.

Both sample at the same rate and keep whole stacks. Each program runs twice, briefly and for
longer: the growth of the file between the two is what a sample costs once symbols are paid for.
"""

import argparse
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

HZ = 997
LONG_RUN_FACTOR = 3
REPORT_RUNS = 5
ENTRY_POINTS = re.compile(r"\b(_start|_dl_start|__libc_start_main|start_thread)")

Command = list[str]
Stacks = list[tuple[str, int]]  # the text of a stack, and its samples


def sqlite3(size: float, _folder: Path) -> Command:
    return ["/usr/bin/sqlite3", ":memory:", f"""
        create table t as with recursive c(x) as
            (select 1 union all select x + 1 from c limit {int(size * 400_000)})
            select x, hex(randomblob(8)) as s from c;
        create index i on t(s);
        select count(*), max(n) from (select count(*) as n from t group by substr(s, 1, 4));
        select count(*) from t a join t b on a.s = b.s;"""]


def python3(size: float, _folder: Path) -> Command:
    return ["/usr/bin/python3", "-c", f"""
import json, re
rows = [{{"id": i, "name": "row %d" % i}} for i in range(1000)]
for _ in range({int(size * 600)}):
    text = json.dumps(sorted(rows, key=lambda row: row["name"]))
    assert len(re.findall("row", text)) == len(json.loads(text))"""]


def xz(size: float, folder: Path) -> Command:
    chooser = random.Random(1)
    words = [chooser.randbytes(4).hex() for _ in range(5000)]
    path = folder / "words.txt"
    path.write_text(" ".join(chooser.choices(words, k=int(size * 120_000))))
    return ["/usr/bin/xz", "--stdout", str(path)]


WORKLOADS: dict[str, Callable[[float, Path], Command]] = {
    "sqlite3": sqlite3, "python3": python3, "xz": xz,
}


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, errors="replace").stdout


class Whystall:
    name = "whystall"

    def __init__(self, binary: str, folder: Path) -> None:
        self.binary = binary
        self.file = folder / "run.why"

    def record(self) -> Command:
        return [self.binary, "record", "-F", str(HZ), "-o", str(self.file), "--"]

    def report(self) -> Command:
        return [self.binary, "report", str(self.file)]

    def stacks(self) -> Stacks:
        text = output_of([self.binary, "export", "--format", "folded", str(self.file)])
        return [(line, int(line.rsplit(" ", 1)[1])) for line in text.splitlines()]


class Perf:
    name = "perf"

    def __init__(self, folder: Path) -> None:
        self.file = folder / "perf.data"

    def record(self) -> Command:
        return ["perf", "record", "-F", str(HZ), "--call-graph", "dwarf,65528", "-m", "8M",
                "--no-buildid-cache", "-o", str(self.file), "--"]

    def report(self) -> Command:
        return ["perf", "report", "--stdio", "-i", str(self.file)]

    def stacks(self) -> Stacks:
        text = output_of(["perf", "script", "--no-inline", "-F", "ip,sym", "-i", str(self.file)])
        return [(block, 1) for block in text.split("\n\n") if block.strip()]


Tool = Whystall | Perf


@dataclass
class Run:
    samples: int
    whole_stacks: int
    file_bytes: int
    collector_cpu_s: float
    collector_peak_mb: float


def own_usage(command: Command) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a process itself, without its children's."""
    peak_kb = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        proc = Path(f"/proc/{child.pid}")
        while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            if peak := re.search(r"VmHWM:\s*(\d+)", (proc / "status").read_text()):
                peak_kb = int(peak[1])
            time.sleep(0.02)
        user_ticks, system_ticks = (proc / "stat").read_text().rsplit(")", 1)[1].split()[11:13]
    if child.returncode:
        sys.exit(f"{' '.join(command[:2])} failed with status {child.returncode}")
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK"), peak_kb / 1024


def record(tool: Tool, workload: Command) -> Run:
    tool.file.unlink(missing_ok=True)
    cpu_s, peak_mb = own_usage(tool.record() + workload)
    stacks = tool.stacks()
    return Run(
        samples=sum(count for _, count in stacks),
        whole_stacks=sum(count for text, count in stacks if ENTRY_POINTS.search(text)),
        file_bytes=tool.file.stat().st_size,
        collector_cpu_s=cpu_s,
        collector_peak_mb=peak_mb,
    )


def time_report_ms(tool: Tool) -> float:
    start = time.perf_counter()
    subprocess.run(tool.report(), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return 1000 * (time.perf_counter() - start)


def compare(name: str, tools: list[Tool], size: float, folder: Path) -> None:
    brief = [record(tool, WORKLOADS[name](size, folder)) for tool in tools]
    long = [record(tool, WORKLOADS[name](size * LONG_RUN_FACTOR, folder)) for tool in tools]
    rounds = [[time_report_ms(tool) for tool in tools] for _ in range(REPORT_RUNS)]
    reports_ms = list(zip(*rounds))
    slowest_ms = max(map(statistics.median, reports_ms))

    for tool, first, run, times in zip(tools, brief, long, reports_ms):
        marginal = (run.file_bytes - first.file_bytes) / (run.samples - first.samples)
        median_ms = statistics.median(times)
        print(f"| {name} | {tool.name} | {run.samples:,} "
              f"| {100 * run.whole_stacks / run.samples:.1f}% "
              f"| {marginal:,.1f} | {run.file_bytes / run.samples:,.1f} "
              f"| {run.collector_cpu_s:.2f} s | {run.collector_peak_mb:.0f} MB "
              f"| {median_ms:.1f} ms ({min(times):.1f}-{max(times):.1f}) "
              f"| {slowest_ms / median_ms:.0f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whystall", default=str(Path(__file__).parents[1] / "build/whystall"))
    parser.add_argument("--size", type=float, default=1, help="1 is about a second of work")
    parser.add_argument("--only", choices=WORKLOADS, action="append", help="repeatable")
    options = parser.parse_args()
    for needed in (options.whystall, "perf", *(f"/usr/bin/{name}" for name in WORKLOADS)):
        if not shutil.which(needed):
            sys.exit(f"{needed} is needed and was not found")

    print("| program | tool | samples | whole stacks | bytes a further sample | bytes a sample "
          "| collector CPU | collector memory | report | report speed |")
    print("|---" * 10 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in options.only or WORKLOADS:
            compare(name, [Whystall(options.whystall, folder), Perf(folder)], options.size, folder)


if __name__ == "__main__":
    main()
