"""What a killed whystall's recording must still hold."""

import json
import struct
import subprocess
from pathlib import Path
from typing import Any

from support import WHYSTALL

from .collector import FILE_HEADER_BYTES
from .common import Harm

MOST_LOST_S = 1
# Of a chunk's header: its payload's size and its latest time. See docs/format.md.
CHUNK = struct.Struct("<16xI20xQ")


class Loss(Harm):
    """Of more than the last second."""


def report(path: Path, *options: str) -> Any:
    result = subprocess.run([WHYSTALL, "report", "--json", *options, path], capture_output=True)
    if result.returncode:
        raise Harm(f"its recording does not open: {result.stderr.decode()}")
    return json.loads(result.stdout)


def newest_ns(path: Path) -> int:
    data, at, newest = path.read_bytes(), FILE_HEADER_BYTES, 0
    while at + CHUNK.size <= len(data):
        payload_bytes, last_ns = CHUNK.unpack_from(data, at)
        at += CHUNK.size + payload_bytes
        newest = max(newest, last_ns if at <= len(data) else 0)
    return newest


def measurements(result: Any) -> set[str]:
    counts = {
        "samples": result.get("profile", {}).get("samples"),
        "polls": sum(queue["polls"] for queue in result.get("dpdk", {}).get("queues", [])),
        **{f"calls of {calls['function']}": calls["count"] for calls in result.get("calls", [])},
    }
    return {name for name, count in counts.items() if count}


def check(path: Path, killed_ns: int, is_sampled: bool) -> tuple[float, float]:
    """Returns how many seconds it had run for, and how many of them are lost."""
    result = report(path)
    kept_s: float = result["run"].get("duration_s", 0)
    lost_s = 0 if result["run"]["complete"] else (killed_ns - newest_ns(path)) / 1e9
    if lost_s > MOST_LOST_S:
        raise Loss(f"lost the last {lost_s:.2f} s of its recording")
    if kept_s + lost_s > MOST_LOST_S:
        wanted = measurements(result) | ({"samples"} if is_sampled else set())
        found = measurements(report(path, "--from", f"{kept_s + lost_s - MOST_LOST_S:.6f}"))
        if not found or found != wanted:
            raise Loss(f"its last second holds no {', '.join(wanted - found) or 'measurement'}")
    return kept_s + lost_s, lost_s
