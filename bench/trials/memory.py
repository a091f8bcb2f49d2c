"""`whystall peak` beside the best of likwid-bench's matching kernels, on NUMA node 0."""

import json
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from support import WHYSTALL, output_of
from trials.trial import Reading, Trial

LIKWID_KERNELS = {"read": "load", "write": "store", "copy": "copy", "triad": "stream"}
ARRAYS = "600MB"  # far above the caches


def likwid(kernel: str, threads: int) -> float:
    """Bytes a second, or 0 if this CPU lacks the kernel's instructions."""
    command = ["likwid-bench", "-t", kernel, "-i", "4", "-w", f"M0:{ARRAYS}:{threads}"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search(r"^MByte/s:\s+([\d.]+)", output, re.MULTILINE)
    return float(found[1]) * 1e6 if found else 0


def best_of_likwid(traffic: str, threads: int) -> str:
    known = [line.split()[0] for line in output_of(["likwid-bench", "-a"]).splitlines() if line]
    pattern = LIKWID_KERNELS[traffic] + r"(_mem)?_(avx|avx512|sve\d*)(_fma)?"
    kernels = [name for name in known if re.fullmatch(pattern, name)] or [LIKWID_KERNELS[traffic]]
    return max(kernels, key=lambda kernel: likwid(kernel, threads))


class Memory(Trial):
    name = "memory"
    title = "Memory's peak, on all threads of a node"
    needs = ["likwid-bench"]

    def __init__(self) -> None:
        self.kernels: dict[str, str] = {}

    def round(self, folder: Path) -> Iterator[Reading]:
        start_s = time.monotonic()
        result = json.loads(output_of([WHYSTALL, "peak", "--json"]))
        yield "all four", "whystall's time, s", time.monotonic() - start_s

        figures = result["memory"]["peaks"][0]["by_threads"][-1]
        for traffic in LIKWID_KERNELS:
            if traffic not in self.kernels:
                self.kernels[traffic] = best_of_likwid(traffic, figures["threads"])
            ours = figures[f"{traffic}_bytes_per_s"]
            theirs = likwid(self.kernels[traffic], figures["threads"])
            yield traffic, "whystall, GB/s", ours / 1e9
            yield traffic, "likwid-bench, GB/s", theirs / 1e9
            yield traffic, "Share, %", 100 * ours / theirs
