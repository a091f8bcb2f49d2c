"""What the benchmarks share: where the build is, running tools, and stating a spread."""

import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("WHYSTALL_BUILD", ROOT / "build")).resolve()
WHYSTALL = str(BUILD / "whystall")

Command = list[str]


def require(programs: Iterable[str]) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"not found: {', '.join(missing)}; docs/benchmarks.md says where to get them")


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, errors="replace").stdout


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
