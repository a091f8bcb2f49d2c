"""Rare drops and a slow link partner, on programs that are running before whystall comes."""

import contextlib
import os
import subprocess

import pytest
from dpdk import needs_dpdk
from harness import (findings, needs_root, needs_two_cpus, program, report, running, unavailable,
                     whystall)
from test_explain import figure_keys, unexplained

from bench import rig

pytestmark = [needs_dpdk, needs_root, needs_two_cpus]

RATE_PPS = 2e6
ROOMY_RING = 1 << 20
ALARMS = {"drops-in-gaps", "packet-drops", "tx-refused"}


@pytest.fixture(scope="module", autouse=True)
def off_the_poller_and_ahead_of_other_work():
    cpus, priority = os.sched_getaffinity(0), os.getpriority(os.PRIO_PROCESS, 0)
    rig.leave_poller_cpu()
    os.setpriority(os.PRIO_PROCESS, 0, -20)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, priority)
    os.sched_setaffinity(0, cpus)


@contextlib.contextmanager
def thief(take_us, period_ms):
    command = [program("dpdk/thief"), rig.POLLER_CPU, take_us, period_ms]
    with running(*command, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("real-time priority is not allowed here")
        yield


def gaps_of(result, **wanted):
    return [gap for gap in result["gaps"]["outliers"] if wanted.items() <= gap.items()]


def skip_if_outdone(result, planted):
    """Most of the loss has to be the plant's for the verdict to be about it."""
    (port,) = result["dpdk"]["ports"]
    assert port["missed_packets"] > 0
    assert any("arrived_packets" in gap for gap in result["gaps"]["outliers"])
    if sum(gap.get("arrived_packets", 0) - rig.RING_PACKETS for gap in planted) \
            < 0.6 * port["missed_packets"]:
        pytest.skip(f"the machine loses more than was planted: {result['verdict']['summary']}")


def assert_blames_thief(result, least_gaps):
    named = gaps_of(result, cause="preempted", culprit="thief")
    planted = [gap for gap in named if gap["duration_ns"] > 1.9e6]
    assert len(planted) >= max(least_gaps, 0.7 * len(named))
    assert all(gap["lost_packets"] > 0 for gap in planted if "lost_packets" in gap)
    skip_if_outdone(result, planted)
    assert result["verdict"]["limit"] == "stalls"
    assert ALARMS & set(findings(result)) == {"drops-in-gaps"}
    assert "thief)" in result["verdict"]["summary"]
    (port,) = result["gaps"]["ports"]
    assert port["rx_ring"] == pytest.approx(rig.RING_PACKETS, rel=0.4)
    assert port["advised_ring"] > 2e-3 * RATE_PPS
    assert f"--rxd={port['advised_ring']}" in result["verdict"]["next_step"] or \
        port["advised_ring"] > 32768
    return planted


@pytest.mark.lengthy
def test_a_task_that_takes_2_ms_each_second_is_named(record):
    with rig.start("testpmd", "--forward-mode=io") as target, thief(2000, 1000):
        target.offer(RATE_PPS, "poisson")
        result = record("-d", 2.3, "-p", target.pid)
    assert not any("culprit_guessed" in gap for gap in assert_blames_thief(result, 2))


def test_gaps_that_lose_nothing_are_no_alarm(record, recording):
    with rig.start("testpmd", "--forward-mode=io") as target, thief(2000, 400):
        target.ring_packets = ROOMY_RING
        target.offer(RATE_PPS / 4, "poisson")
        target.limit_link(100 * RATE_PPS)
        result = record("-d", 0.7, "-p", target.pid)
    assert gaps_of(result, culprit="thief", lost_packets=0)
    assert not ALARMS & set(findings(result))
    assert "Causes of gaps" in whystall("report", recording).stdout
    if not {"poller-preempted", "poller-overloaded-at-times"} & set(findings(result)):
        assert result["verdict"]["limit"] == "none"


@pytest.mark.lengthy
def test_without_root_the_task_is_guessed(unprivileged):
    path = unprivileged.folder / "run.why"
    with rig.start("testpmd", "--forward-mode=io", as_nobody=True) as target, thief(2000, 70):
        target.offer(RATE_PPS)
        unprivileged.whystall("record", "-o", path, "-d", 0.8, "-p", target.pid)
    result = report(path)
    assert "tracepoints need root" in unavailable(result)["kernel events"]["why"]
    assert all(gap["culprit_guessed"] for gap in assert_blames_thief(result, 3))
    assert "most likely by thief" in result["verdict"]["summary"]


@pytest.mark.parametrize("mutex, cause", [(0, "unexplained"), (1, "blocked")])
@pytest.mark.lengthy
def test_a_route_update_under_a_lock_is_shown(record, mutex, cause):
    with rig.start("forward", f"routes-mutex={mutex}", "routes=4000") as target:
        target.offer(RATE_PPS / 2)
        result = record("-d", 0.7, "-F", 999, "-p", target.pid)
    planted = [gap for gap in gaps_of(result, cause=cause)
               if any(other.get("function") == "update_routes" and other["name"] == "control"
                      and other.get("running_ns", 0) > 3e6 for other in gap["bystanders"])]
    assert len(planted) >= 3
    if mutex:
        assert any(gap["detail"].startswith("futex until woken by control") for gap in planted)
    else:
        assert any(gap.get("function") == "look_up_routes" for gap in planted)
    assert not unexplained(list(figure_keys(result["gaps"])), 10)
    skip_if_outdone(result, planted)
    assert result["verdict"]["limit"] == "stalls"
    assert "in update_routes" in result["verdict"]["summary"]
    assert "lock that thread control" in result["verdict"]["next_step"]


@pytest.mark.parametrize("retries, habit, words", [
    (0, "drops", "drops them"),
    (2, "retries-then-drops", "gives up"),
    (10_000_000, "retries", "loss moves to Rx"),
])
@pytest.mark.lengthy
def test_a_slow_link_partner(record, tmp_path, retries, habit, words):
    commands = tmp_path / "commands"
    commands.write_text(f"set fwd io retry\nset burst tx delay 1 retry {retries}\n" * bool(retries))
    with rig.start("testpmd", f"--cmdline-file={commands}") as target:
        target.limit_link(RATE_PPS / 4)
        target.offer(RATE_PPS / 2, "bursty" if retries else "paced")
        result = record("-d", 0.3, "-F", 0, "-p", target.pid)
    (queue,) = result["dpdk"]["tx_queues"]
    assert result["verdict"]["limit"] == "tx-queue"
    assert "Tx queue 0 refused" in result["verdict"]["summary"]
    assert queue["on_refusal"] == habit and words in result["verdict"]["summary"]
    assert not {"poller-saturated", "software-too-slow"} & set(findings(result))
    received = result["dpdk"]["queues"][0]["rx_packets"]
    assert queue["accepted_packets"] + queue["abandoned_packets"] == \
        pytest.approx(received, rel=0.05)
    assert not unexplained(list(figure_keys(queue)), 5)
    if not retries:
        assert queue["refused_pct"] == pytest.approx(50, abs=15)
