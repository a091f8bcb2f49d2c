"""What the benchmarks share: where the build is, running tools, and stating a spread."""

import contextlib
import json
import math
import os
import re
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHYSTALL_BUILD", ROOT / "build")).resolve()
WHYSTALL = str(BUILD / "whystall")

Command = list[str]


def require(programs: Iterable[str]) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"not found: {', '.join(missing)}; docs/benchmarks.md says where to get them")


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, errors="replace").stdout


def report_of(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([WHYSTALL, "report", "--json", *arguments]))


def set_session_niceness(pid: int, niceness: int) -> None:
    """If this user may. Linux may share CPUs out by session before it looks at a thread's own."""
    with contextlib.suppress(OSError):
        Path(f"/proc/{pid}/autogroup").write_text(str(niceness))


@contextlib.contextmanager
def running(command: Sequence[object], niceness: int | None = None, ending: int = signal.SIGKILL,
            **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """With a niceness it gets a session of its own. The options are Popen's."""
    has_session = niceness is not None
    tie = ["setpriv", "--pdeathsig=KILL"] if has_session else []  # Ctrl-C does not reach it there
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL,
               "stderr": subprocess.DEVNULL, **options}
    with subprocess.Popen([*tie, *map(str, command)], text=True, start_new_session=has_session,
                          **options) as process:
        try:
            if niceness is not None:
                set_session_niceness(process.pid, niceness)
            yield process
        finally:
            process.send_signal(ending)


@contextlib.contextmanager
def tracepoints_in_use() -> Iterator[None]:
    """The kernel takes a second to let go of tracepoints when their last user leaves, and the next
    user waits for that. A recording of a sleeper spares each run with --call that wait."""
    with running([WHYSTALL, "record", "-o", os.devnull, "--call", "libc:abort", "--",
                  "cat"]) as keeper:
        yield
        keeper.communicate()


def seconds_of(command: Command) -> tuple[float, float]:
    """Elapsed, and of CPU."""
    def children_cpu_s() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start_s, start_cpu_s = time.perf_counter(), children_cpu_s()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start_s, children_cpu_s() - start_cpu_s


def cpu_s_of(pid: int) -> float:
    """Without its children's. The clock is the one that clock_getcpuclockid() names."""
    return time.clock_gettime(~pid << 3 | 2)


def status_mb(pid: int, fields: str) -> float:
    """The sum of the fields of its status that match, such as 'VmHWM'."""
    status = Path(f"/proc/{pid}/status").read_text()
    return sum(int(kb) for kb in re.findall(rf"(?:{fields}):\s*(\d+)", status)) / 1024


def own_usage(command: Command) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a process itself, without its children's."""
    peak_mb = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            peak_mb = max(peak_mb, status_mb(child.pid, "VmHWM"))
            time.sleep(0.005)
        cpu_s = cpu_s_of(child.pid)
    if child.returncode:
        sys.exit(f"{' '.join(command[:2])} failed with status {child.returncode}")
    return cpu_s, peak_mb


def rounded(value: float) -> str:
    return f"{value:,.{2 if abs(value) < 1 else 1 if abs(value) < 1000 else 0}f}"


def spread(values: Sequence[float]) -> str:
    """The median, and the range that holds the true one 19 times in 20: of under nine, all."""
    ordered = sorted(values)
    outer = max(math.floor(len(values) / 2 - 0.98 * math.sqrt(len(values))), 0)
    return (f"{rounded(statistics.median(values))} "
            f"({rounded(ordered[outer])} to {rounded(ordered[-1 - outer])})")
