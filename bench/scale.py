#!/usr/bin/env python3
"""Records and reports a made-up program at two sizes, ten times apart, with whystall and with perf.

The size is its samples, its threads or its functions. Threads and functions each do the same work
at both sizes. A last table gives what 2,000 sleeping threads cost a recorder once it has started.
Times are CPU time, so the machine need not be quite idle. Prints Markdown.
"""

import argparse
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support import BUILD, WHYSTALL, Command, cpu_s_of, own_usage, require

HZ = 4999
SLEEPERS = 2000
SETTLING_S = 5

# It is told its threads, and the microseconds that each works for. They stay until the end.
PROGRAM = """
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#define WORK(n) void work_##n(void) { for (volatile int i = 0; i < 10000 + n %% 7; i++); }
%s
static void (*const functions[])(void) = { %s };
static pthread_barrier_t end;
static long work_us, turn;
static void *run(void *unused)
{
    for (struct timespec now = { 0 }; now.tv_sec * 1000000 + now.tv_nsec / 1000 < work_us;) {
        for (int i = 0; i < 10; i++)
            functions[turn++ %% (sizeof(functions) / sizeof(*functions))]();
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    }
    pthread_barrier_wait(&end);
    return unused;
}
int main(int argc, char **argv)
{
    pthread_t thread;
    work_us = atol(argv[2]);
    pthread_barrier_init(&end, NULL, atoi(argv[1]) + 1);
    for (int i = atoi(argv[1]); i > 0; i--)
        pthread_create(&thread, NULL, run, NULL);
    pthread_barrier_wait(&end);
}
"""


@dataclass
class Size:
    threads: int
    functions: int
    work_s: float  # in all


CASES = {
    "samples": (Size(1, 100, 0.5), Size(1, 100, 5)),
    "threads": (Size(200, 100, 0.5), Size(2000, 100, 5)),
    "functions": (Size(1, 1000, 0.5), Size(1, 10_000, 5)),
}


def build(size: Size, folder: Path) -> Command:
    path = folder / f"program-{size.functions}"
    numbers = range(size.functions)
    if not path.exists():
        source = PROGRAM % ("\n".join(f"WORK({n})" for n in numbers),
                            ", ".join(f"work_{n}" for n in numbers))
        subprocess.run(["cc", "-g", "-pthread", "-x", "c", "-o", path, "-"], input=source,
                       text=True, check=True)
    return [str(path), str(size.threads), str(int(1e6 * size.work_s / size.threads))]


def commands(tool: str, file: Path) -> tuple[Command, Command]:
    """To record, less the target, and to report."""
    file.unlink(missing_ok=True)
    if tool == "perf":
        return (["perf", "record", "-F", str(HZ), "--call-graph", "dwarf", "-N", "-o", str(file)],
                ["perf", "report", "--stdio", "-i", str(file)])
    return ([WHYSTALL, "record", "-q", "-F", str(HZ), "-o", str(file)],
            [WHYSTALL, "report", str(file)])


def measure(tool: str, size: Size, folder: Path) -> tuple[float, ...]:
    record, report = commands(tool, folder / "recording")
    return own_usage([*record, "--", *build(size, folder)]) + own_usage(report)


def idle_pct(tool: str, seconds: float, folder: Path) -> float:
    crowd = [str(BUILD / "tests/programs/profile/crowd"), str(SLEEPERS), "0"]
    record, _ = commands(tool, folder / "recording")
    with subprocess.Popen(crowd, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as target:
        assert target.stdout and target.stdout.readline()
        with subprocess.Popen([*record, "-p", str(target.pid)],
                              stderr=subprocess.DEVNULL) as recorder:
            time.sleep(SETTLING_S)
            before_s = cpu_s_of(recorder.pid)
            time.sleep(seconds)
            used_s = cpu_s_of(recorder.pid) - before_s
            recorder.send_signal(signal.SIGINT)
    return 100 * used_s / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*CASES, "sleepers"], action="append", help="repeatable")
    parser.add_argument("--no-perf", action="store_true")
    options = parser.parse_args()
    tools = ["whystall"] if options.no_perf else ["whystall", "perf"]
    chosen = options.only or [*CASES, "sleepers"]
    require([WHYSTALL, "cc", *tools[1:]])

    print("| ten times the | tool | record, s | record, MB | report, s | report, MB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in filter(CASES.__contains__, chosen):
            for tool in tools:
                small, large = (measure(tool, size, Path(folder)) for size in CASES[name])
                cells = (f"{a:.3g} to {b:.3g} ({b / a:.1f}x)" for a, b in zip(small, large))
                print(f"| {name} | {tool} | {' | '.join(cells)} |", flush=True)
        if "sleepers" in chosen:
            print(f"\n| tool | of one CPU, for {SLEEPERS:,} sleeping threads |\n|---|---|")
            for tool in tools:
                print(f"| {tool} | {idle_pct(tool, 10, Path(folder)):.1f}% |", flush=True)


if __name__ == "__main__":
    main()
