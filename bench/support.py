"""What the benchmarks share: where the build is, running tools, and stating a spread."""

import math
import os
import shutil
import statistics
import subprocess
import sys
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


def rounded(value: float) -> str:
    return f"{value:,.{2 if abs(value) < 1 else 1 if abs(value) < 1000 else 0}f}"


def spread(values: Sequence[float]) -> str:
    """The median, and the range that holds the true one 19 times in 20: of under nine, all."""
    ordered = sorted(values)
    outer = max(math.floor(len(values) / 2 - 0.98 * math.sqrt(len(values))), 0)
    return (f"{rounded(statistics.median(values))} "
            f"({rounded(ordered[outer])} to {rounded(ordered[-1 - outer])})")
