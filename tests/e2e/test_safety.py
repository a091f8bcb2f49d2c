"""Whatever happens to `whystall record`, the DPDK program that it probes runs on."""

import contextlib
import json
import signal
import subprocess
from pathlib import Path

import pytest
from dpdk import forward, needs_dpdk
from harness import (
    WHYSTALL,
    needs_root,
    program,
    report,
    running,
    unavailable,
    wait_until,
    whystall,
)
from victims import SYS_REBOOT, SYSCALLS, needs_injection, traced_by_another

pytestmark = [needs_dpdk, needs_injection]

POLLER = "queues=2 start poll"


def polls(result):
    return sum(queue["polls"] for queue in result.get("dpdk", {}).get("queues", []))


def has_polls(recording):
    """Also for one that is still being written, and may not open yet."""
    result = whystall("report", "--json", recording, status=None)
    return result.returncode == 0 and polls(json.loads(result.stdout)) > 0


def maps(target):
    return Path(f"/proc/{target.pid}/maps").read_text()


def assert_polling(target):
    before = target.polls()
    wait_until(lambda: target.polls() > before, "the program to poll")


@contextlib.contextmanager
def attached(target, recording):
    command = [WHYSTALL, "record", "-o", recording, "-p", target.pid]
    with running(*command, stderr=subprocess.PIPE) as collector:
        wait_until(lambda: not target.is_pristine(), "the probe")
        wait_until(lambda: has_polls(recording), "polls to be recorded")
        yield collector


def finish(collector):
    collector.send_signal(signal.SIGINT)
    assert collector.wait(20) == 0, collector.stderr.read()


@pytest.mark.lengthy
def test_the_program_exits_meanwhile(recording):
    with forward(POLLER) as target, attached(target, recording) as collector:
        target.process.stdin.close()
        assert target.process.wait(20) == 0
        assert collector.wait(20) == 0
    assert report(recording)["run"]["complete"]


@pytest.mark.lengthy
def test_the_program_starts_another_meanwhile(recording):
    wrapper = ["env", f"LD_PRELOAD={program('probe/exec_on_signal.so')}"]
    with forward(POLLER, wrapper=wrapper) as target, attached(target, recording) as collector:
        target.process.send_signal(signal.SIGUSR2)
        wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "cat\n", "the exec")
        finish(collector)
        assert "memfd:whystall" not in maps(target)
        assert target.process.communicate("still here")[0] == "still here"
    assert polls(report(recording)) > 0


@needs_root
def test_a_seccomp_filter_that_allows_the_probe(record):
    with forward(POLLER, wrapper=[program("probe/sandbox"), SYS_REBOOT]) as target:
        assert polls(record("-d", 0.2, "-p", target.pid)) > 0
        assert target.is_pristine()


def assert_refused(target, result, reason):
    assert reason in unavailable(result)["DPDK polling"]["why"]
    assert unavailable(result)["DPDK polling"]["remedy"]
    assert polls(result) == 0 and result["profile"]["samples"] > 0
    assert "memfd:whystall" not in maps(target)
    assert_polling(target)


@pytest.mark.lengthy
def test_a_seccomp_filter_that_forbids_the_probe(record):
    wrapper = [program("probe/sandbox"), SYSCALLS["madvise"]]
    with forward(POLLER, wrapper=wrapper) as target:
        assert_refused(target, record("-d", 0.3, "-p", target.pid), "seccomp filter")


@pytest.mark.lengthy
def test_ptrace_is_denied(record):
    with forward(POLLER) as target, traced_by_another(target.pid):
        assert_refused(target, record("-d", 0.3, "-p", target.pid), "is tracing it already")
