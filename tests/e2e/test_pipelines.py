"""Rings and mempools of a stripped DPDK pipeline, attached to late, with faults and without."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from dpdk import FORWARD_STATIC, forward, needs_dpdk, run_folder
from harness import (WHYSTALL, findings, needs_two_cpus, program, report, running, unavailable,
                     wait_until, whystall)
from test_explain import figure_keys, unexplained

pytestmark = [needs_dpdk, needs_two_cpus]

ALARMS = {"stage-behind", "ring-not-drained", "mempool-leak", "mempool-exhausted"}
SLOW = "work_ns=50000"  # 20,000 packets a second, of the 100,000 that come


class Pipeline:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        assert process.stdout.readline() == "ready\n"

    def set(self, settings=""):
        """Returns the pool's free count, by DPDK's own reckoning."""
        print(settings, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


@contextlib.contextmanager
def pipeline(settings="", eal=()):
    command = [
        program("dpdk/pipeline"), "--no-pci", "--no-huge", "-m96", "--log-level=3",
        "--vdev=net_null0", f"--lcores=0@0,1@0,2@{os.cpu_count() - 1}", *eal,
        "--", *settings.split(),
    ]
    with run_folder() as env, running(*command, stdout=subprocess.PIPE, env=env) as process:
        yield Pipeline(process)


def named(result, kind):
    return {item["name"]: item for item in result["dpdk"][kind]}


def assert_users(result, feeder="rx", drainer="worker"):
    ring = named(result, "rings")["work"]
    if any("cannot set a hardware watchpoint" in entry["why"] for entry in result["unavailable"]):
        pytest.skip("this machine has no hardware watchpoints")
    assert [(user["name"], user["known_by"]) for user in ring["fed_by"]] == [(feeder, "watchpoint")]
    assert [user["name"] for user in ring["drained_by"]] == [drainer]


def skip_if_held_back(result, most_pct):
    """A stage that the machine keeps off its CPU does fall behind, and whystall says so."""
    for thread in result["threads"]:
        if thread["name"] == "worker" and thread["runnable_pct"] >= most_pct:
            pytest.skip(f"the worker waited for its CPU for {thread['runnable_pct']}% of the time")


@pytest.mark.lengthy
def test_a_slow_worker_behind_a_ring_is_the_limit(record, recording):
    with pipeline(f"{SLOW} ring=1024") as target:
        time.sleep(0.1)
        result = record("-d", 0.8, "-F", 200, "-p", target.pid)
    ring = named(result, "rings")["work"]
    assert (ring["capacity"], ring["condition"]) == (1023, "backed up")
    assert ring["mean_used_pct"] > 75
    assert 1000 < ring["dequeued_per_s"] < 21000
    assert result["verdict"]["limit"] == "cpu"
    assert f"thread worker ({ring['drained_by'][0]['tid']})" in result["verdict"]["summary"]
    assert "ring 'work'" in result["verdict"]["summary"]
    assert "Tune inspect_packets" in result["verdict"]["next_step"]
    assert set(findings(result)) & (ALARMS | {"poller-idle", "unobserved-thread"}) == {
        "stage-behind"}
    assert not unexplained(list(figure_keys([result["dpdk"]])), 30)
    text = " ".join(whystall("report", recording).stdout.split())
    assert "backed up" in text
    assert_users(result)
    assert "Set hardware watchpoints" in text


@pytest.mark.lengthy
def test_a_healthy_pipeline_raises_no_alarm(record):
    with pipeline("work_ns=200 pps=20000") as target:
        result = record("-d", 1, "-p", target.pid)
    ring, (queue,) = named(result, "rings")["work"], result["dpdk"]["queues"]
    assert list(named(result, "rings")) == ["work"], "the pool's own ring is no stage"
    if ring["condition"] != "flowing":
        skip_if_held_back(result, 25)
    assert ring["condition"] == "flowing"
    assert ring["dequeued_per_s"] == pytest.approx(queue["rx_pps"], rel=0.25)
    assert not set(findings(result)) & (ALARMS | {"ring-full-at-times", "unobserved-thread"})
    if "keeping-up" in findings(result):
        assert "may be less than its pollers'" in result["verdict"]["next_step"]
    else:
        assert result["verdict"]["limit"] == "stalls", "only a busy machine may change the verdict"
    assert_users(result)


@pytest.mark.lengthy
def test_squeeze_does_not_take_the_pollers_room_for_the_programs(recording):
    with pipeline(f"{SLOW} ring=1024 pps=1000000") as target:
        whystall("squeeze", "--yes", "-o", recording, "-d", 0.5, "-p", target.pid)
    result = report(recording)
    assert result["verdict"]["limit"] == "cpu" and "ring 'work'" in result["verdict"]["summary"]
    assert "first-stage-only" in findings(result)
    assert "capacity-measured" not in findings(result)


@pytest.mark.lengthy
def test_a_leak_is_reported_in_time_and_then_the_empty_pool(record, tmp_path):
    with pipeline("pps=20000 leak_every=4") as target:
        leaking = record("-d", 1.3, "-p", target.pid)
        target.set("leak_every=1 pps=2000000")
        wait_until(lambda: target.set() < 400, "the pool to run out")
        time.sleep(0.1)
        whystall("record", "-o", tmp_path / "empty.why", "-d", 0.3, "-p", target.pid)
        left = target.set()
    pool = named(leaking, "mempools")["mbufs"]
    assert pool["free_first"] > pool["free_last"] > pool["size"] / 2
    assert pool["leaked_per_s"] == pytest.approx(
        leaking["dpdk"]["queues"][0]["rx_pps"] / 4, rel=0.3)
    assert pool["time_left_s"] == pytest.approx(pool["free_last"] / pool["leaked_per_s"], rel=0.01)
    assert leaking["verdict"]["limit"] == "buffers"
    assert "will be empty in" in leaking["verdict"]["summary"]
    assert not unexplained(list(figure_keys([pool])), 10)

    empty = report(tmp_path / "empty.why")
    assert named(empty, "mempools")["mbufs"]["free_last"] == left
    assert empty["verdict"]["limit"] == "buffers"
    assert empty["findings"][0]["id"] == "mempool-exhausted"


@pytest.mark.lengthy
def test_a_ring_that_holds_the_pool_is_blamed_and_not_the_pool(record):
    with pipeline(f"{SLOW} mbufs=2047") as target:
        wait_until(lambda: target.set() < 400, "the ring to fill")
        result = record("-d", 0.8, "-p", target.pid)
    assert named(result, "rings")["work"]["condition"] == "holds the pool"
    assert result["findings"][0]["id"] == "stage-behind"
    assert "mempool-leak" not in findings(result)


@pytest.mark.lengthy
def test_everything_is_found_without_probes_or_shared_files_even_if_made_later(recording):
    def has_ring():
        return '"dequeued_per_s"' in whystall("report", "--json", recording, status=None).stdout

    with pipeline("pps=20000", eal=["--no-shconf"]) as target:
        command = [WHYSTALL, "record", "--no-probes", "-F", 0, "-o", recording, "-p", target.pid]
        with running(*command, stderr=subprocess.DEVNULL) as collector:
            wait_until(has_ring, "the first ring")
            target.set("extras=1 stop=1")
            time.sleep(0.4)
            collector.send_signal(signal.SIGINT)
            assert collector.wait() == 0
        assert "memfd:whystall" not in Path(f"/proc/{target.pid}/maps").read_text()
    result = report(recording)
    rings, pools = named(result, "rings"), named(result, "mempools")
    assert {
        name: (ring["capacity"], round(ring["max_used_pct"] * ring["capacity"] / 100))
        for name, ring in rings.items() if name != "work"
    } == {"exact": (1000, 250), "relaxed": (1023, 100), "in_step": (1023, 200), "wide": (63, 0),
          "link": (255, 255)}
    assert rings["link"]["condition"] == "port"
    assert {name: pool["holds_mbufs"] for name, pool in pools.items()} == {
        "mbufs": True, "stack": False, "lf_stack": False}
    assert pools["stack"]["free_last"] == pools["lf_stack"]["free_last"] == 400
    assert {cache["lcore"] for cache in pools["mbufs"]["caches"]} == {1, 2}
    assert "some DPDK rings or mempools" not in unavailable(result)
    assert "--no-probes" in unavailable(result)["the threads that use each ring"]["why"]
    assert "drained_by" not in rings["work"]
    assert "Set hardware" not in " ".join(whystall("report", recording).stdout.split())


@pytest.mark.lengthy
def test_unrelated_programs_need_not_share_their_traffic_evenly(record):
    with forward("start poll") as busy, forward("no-rx=1 start poll") as idle:
        result = record("-d", 0.2, "-F", 0, "-p", busy.pid, "-p", idle.pid)
    assert sorted(queue["rx_packets"] > 0 for queue in result["dpdk"]["queues"]) == [False, True]
    assert "queue-imbalance" not in findings(result)


def test_the_pool_of_a_static_program_is_found_and_told_from_anothers(record, recording):
    with forward("start", binary=FORWARD_STATIC) as target, forward("start") as other:
        result = record("-d", 0.2, "--no-probes", "-p", target.pid, "-p", other.pid)
    (pool,) = (pool for pool in result["dpdk"]["mempools"] if pool["pid"] == target.pid)
    text = whystall("report", recording).stdout
    assert f"mbufs of {target.pid} " in text and f"mbufs of {other.pid} " in text
    assert (pool["name"], pool["size"], pool["free_last"]) == ("mbufs", 16383, 16383)
    assert (pool["cache_size"], pool["page_bytes"]) == (256, os.sysconf("SC_PAGE_SIZE"))
