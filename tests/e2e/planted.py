"""What tests/programs/regions/planted plants, and timing a program that is running."""

import contextlib
import subprocess
from pathlib import Path

from harness import WHYSTALL, running, wait_until

SLEEP_NS = 2_000_000


def wait_until_idle(recorder):
    waiting_in = Path(f"/proc/{recorder.pid}/wchan")
    wait_until(lambda: "poll" in waiting_in.read_text(), "the wait for a tick")


@contextlib.contextmanager
def attached(target, path, *args, binary=WHYSTALL, **options):
    """Records while the block runs."""
    command = [binary, "record", "-o", path, "-p", target.pid, *args]
    with running(*command, stderr=subprocess.PIPE, **options) as recorder:
        wait_until_idle(recorder)
        yield recorder
        recorder.terminate()
        recorder.communicate()


def counts(result):
    return {timed["function"]: timed["count"] for timed in result["calls"] if timed["count"]}


def assert_planted_calls_found(timed, calls, threads=1):
    """Returns those calls."""
    planted = [call for call in timed["outliers"] if call["index"] % 1000 == 500]
    assert timed["count"] == calls * threads
    assert len(planted) == len(range(500, calls, 1000)) * threads
    assert timed["p50_ns"] < SLEEP_NS / 10
    for call in planted:
        assert call["duration_ns"] >= SLEEP_NS
    assert "blocked" in [call["cause"] for call in planted]
    return planted
