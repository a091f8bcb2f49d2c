"""record --keep on real programs. tests/unit/test_keeper.c runs it for hundreds of rotations."""

import contextlib
import os
import platform
import signal
import subprocess
import time

import pytest
from dpdk import needs_dpdk
from exports import assert_nested, slices, table, trace
from harness import (WHYSTALL, needs_root, needs_two_cpus, program, report, running, wait_until,
                     whystall)

from bench import rig

ROOMY_RING = 1 << 20
RATE_PPS = 2e5
DISK_BYTES = 1e6


class Flight:
    """A running flight recorder, whose folder is weighed whenever the test waits."""

    def __init__(self, process, path):
        self.process, self.path = process, path
        self.most_bytes = 0
        self.announcement = process.stderr.readline()
        self.first_inode = path.stat().st_ino

    def wait_until(self, condition, what):
        def weigh_and_look():
            with contextlib.suppress(FileNotFoundError):
                held = sum(file.stat().st_size for file in self.path.parent.iterdir())
                self.most_bytes = max(self.most_bytes, held)
            return condition()

        return wait_until(weigh_and_look, what)

    def await_rotation(self):
        self.wait_until(lambda: self.path.stat().st_ino != self.first_inode, "a rotation")

    def await_flush(self):
        size = self.path.stat().st_size
        self.wait_until(lambda: self.path.stat().st_size != size, "more of the recording")

    def saves(self, kind):
        return [file for file in self.path.parent.glob(f"run-{kind}-*.why") if file.stat().st_size]

    def await_save(self, kind):
        (save,) = self.wait_until(lambda: self.saves(kind), f"a save on {kind}")
        return save


@contextlib.contextmanager
def flight(recording, *args):
    command = [WHYSTALL, "record", "-o", recording, "--keep", 1, "--keep-disk", "1M", *args]
    with running(*command, stderr=subprocess.PIPE) as process:
        yield Flight(process, recording)


@needs_dpdk
@needs_root
@pytest.mark.lengthy
@needs_two_cpus
def test_a_planted_drop_saves_the_seconds_before_it(recording):
    with rig.start("testpmd", "--forward-mode=io") as target:
        target.ring_packets = ROOMY_RING
        target.offer(RATE_PPS)
        with flight(recording, "--save-on-drops", 1000, "-p", target.pid) as run:
            run.await_rotation()
            assert not run.saves("drops")
            before = target.read()
            os.kill(target.pid, signal.SIGSTOP)
            time.sleep(0.005)
            os.kill(target.pid, signal.SIGCONT)
            target.offer(rig.FLOOD_PPS)
            wait_until(lambda: target.read().missed > before.missed + 1000, "the drop")
            target.offer(RATE_PPS)
            save = run.await_save("drops")
            missed = target.read().since(before).missed
            run.process.terminate()
            told = run.process.communicate()[1]
    assert run.process.returncode == 0 and 0 < run.most_bytes <= DISK_BYTES
    assert f"saved {save}, because" in told and "packets were dropped on port 0" in told

    result = report(save)
    assert result["run"]["complete"] and result["run"]["skipped_s"] > 0
    assert result["dpdk"]["ports"][0]["missed_packets"] == missed
    assert "Saved because" in whystall("report", "--summary", save).stdout
    times, _, drops = table(save, "--series", "missed_packets").values()
    dropped_s = next(time_s for time_s, count in zip(times, drops) if count)
    assert sum(filter(None, drops)) == missed
    assert 0.8 <= dropped_s <= result["run"]["trigger"]["time_s"]
    (calm,) = report(save, "--to", dropped_s - 0.2)["dpdk"]["ports"]
    assert calm["rx_pps"] == pytest.approx(RATE_PPS, rel=0.3)

    events = trace(save)
    assert_nested(events)
    assert [gap["args"]["duration_ns"] for gap in slices(events, "gap")] == \
        [gap["duration_ns"] for gap in result["gaps"]["outliers"]]

    last = report(recording)["run"]
    assert last["complete"] and 0.85 < last["duration_s"] <= 1 and "trigger" not in last
    assert last["skipped_s"] > result["run"]["skipped_s"]


@pytest.mark.lengthy
@pytest.mark.skipif(platform.machine() != "x86_64", reason="hooks are for x86-64")
def test_a_slow_call_and_a_signal_each_save_and_a_kill_loses_nothing(recording):
    command = [program("calls/timed"), "wait", "steady", 1, 0, 30000000]
    with running(*command, stdout=subprocess.PIPE) as target:
        target.stdout.readline()
        with flight(recording, "--call", "work", "--save-on-call", "20ms", "--save-on-drops", 1,
                    "-p", target.pid) as run:
            assert "within 1.00 MB of disk" in run.announcement
            assert f"kill -USR1 {run.process.pid}" in run.announcement
            for _ in range(2):
                run.await_flush()
            print(file=target.stdin, flush=True)
            run.process.send_signal(signal.SIGUSR1)
            on_call, on_signal = run.await_save("call"), run.await_save("signal")
            run.await_rotation()
            run.process.kill()
            run.process.wait()
            assert "no counter of drops" in next(
                line for line in run.process.stderr if "--save-on" in line)
        assert target.poll() is None

    result = report(on_call)
    (function,) = result["calls"]
    trigger = result["run"]["trigger"]
    assert function["count"] == 1 and function["max_ns"] > 20e6
    assert trigger["kind"] == "call" and trigger["detail"].startswith("a call of work took")
    assert 0.8 <= function["intervals"][0]["time_s"] <= trigger["time_s"]
    signalled = report(on_signal)["run"]
    assert signalled["complete"] and signalled["trigger"]["kind"] == "signal"
    assert 1 <= signalled["trigger"]["time_s"] < signalled["duration_s"]
    assert on_signal.stat().st_mode & 0o777 == 0o600
    left = report(recording)["run"]
    assert not left["complete"] and not left["damaged_chunks"]
    assert left["duration_s"] >= 1


def test_a_short_run_is_kept_whole_and_the_program_gets_its_own_signals(record):
    result = record("--keep", "5m", "--", "grep", "-q", "^SigBlk:.0*$", "/proc/self/status")
    assert result["run"]["complete"] and "skipped_s" not in result["run"]


@pytest.mark.parametrize("args, phrase", [
    (["--keep", "5 days"], "such as 90s or 5m"),
    (["--keep", "5m", "--keep-disk", "500"], "with its unit"),
    (["--keep", "5m", "-o", "/dev/null"], "cannot be /dev/null"),
    (["--save-on-drops", "10"], "need --keep"),
])
def test_wrong_usage(args, phrase, tmp_path):
    assert phrase in whystall("record", *args, "--", "true", status=125, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
