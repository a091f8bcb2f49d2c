"""Passive load on real DPDK, loosely: bench/load.py holds it to its goals."""

import os
import time
from pathlib import Path

import pytest
from dpdk import needs_dpdk
from harness import WHYSTALL, findings, needs_two_cpus, report, running, wait_until, whystall
from support import set_session_niceness

from bench import rig

pytestmark = needs_dpdk

# Planted so large that a machine's changes of speed hardly matter.
PACKET_NS, BURST_NS = 1000, 3000
PLANTED = (f"work-ns={PACKET_NS}", f"burst-ns={BURST_NS}")
CAPACITY_PPS = 32e9 / (BURST_NS + 32 * PACKET_NS)


def record(target, path):
    whystall("record", "-F", 0, "-d", 0.3, "-o", path, "-p", target.pid)
    return report(path)


def undisturbed(result):
    for thread in result["dpdk"]["threads"]:
        if thread["stall_pct"] > 10:
            pytest.skip(f"the machine is too busy: stalled for {thread['stall_pct']:.0f}%")
    return result["dpdk"]["threads"]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Recordings by their true load."""
    paths = {pct: tmp_path_factory.mktemp("load") / "run.why" for pct in (10, 40, 83, 200)}
    with rig.start("forward", *PLANTED) as target:
        for pct, path in paths.items():
            target.ring_packets = 1 << 20 if pct < 100 else rig.RING_PACKETS
            target.offer(CAPACITY_PPS * pct / 100, "poisson")
            record(target, path)
    return paths


@pytest.mark.lengthy
def test_planted_costs_and_load_are_found_where_busy_cycles_mislead(planted):
    result = report(planted[40])
    (thread,) = undisturbed(result)
    load, capacity = thread["load_pct"], thread["capacity_pps"]
    assert thread["busy_pct"] > 70
    assert load["low"] < load["best"] < load["high"] < 70
    assert load["best"] == pytest.approx(40, abs=12)
    assert capacity["low"] < capacity["best"] == pytest.approx(CAPACITY_PPS, rel=0.25)
    assert thread["packet_cost_ns"]["best"] == pytest.approx(PACKET_NS, rel=0.25)
    assert thread["burst_cost_ns"]["best"] == pytest.approx(BURST_NS, rel=0.4)
    assert not {"poller-busy", "poller-idle", "little-headroom"} & findings(result).keys()
    assert result["verdict"]["limit"] == "none"
    assert "There is CPU for about" in findings(result)["keeping-up"]["advice"]
    text = whystall("report", planted[40]).stdout
    assert f"{load['best']:.0f}% (" in text and "load over time" in text


def test_a_light_load_is_idle(planted):
    result = report(planted[10])
    undisturbed(result)
    assert "times its traffic" in findings(result)["poller-idle"]["advice"]


def test_little_room_is_warned_of(planted):
    result = report(planted[83])
    undisturbed(result)
    assert "needs 2 cores" in findings(result)["little-headroom"]["advice"]


def test_a_backlog_is_full_load_and_the_drops_tell_the_cores_needed(planted):
    result = report(planted[200])
    (thread,) = undisturbed(result)
    assert thread["load_pct"] == {"low": 100, "best": 100, "high": 100}
    assert thread["capacity_pps"]["best"] == thread["rx_pps"]
    assert "needs 3 cores" in findings(result)["poller-saturated"]["advice"]


@pytest.mark.lengthy
def test_load_follows_the_traffic_over_time(recording):
    with rig.start("forward", *PLANTED) as target:
        maps = Path(f"/proc/{target.pid}/maps")
        target.offer(0.1 * CAPACITY_PPS, "bursty")
        with running(WHYSTALL, "record", "-F", 0, "-o", recording, "-p", target.pid) as recorder:
            wait_until(lambda: "memfd:whystall" in maps.read_text(), "the probe")
            time.sleep(0.3)
            target.offer(0.6 * CAPACITY_PPS, "bursty")
            time.sleep(0.35)
            recorder.terminate()
            recorder.wait()
    (thread,) = undisturbed(report(recording))
    loads = [each["load_pct"]["best"] for each in thread["intervals"] if "load_pct" in each]
    assert min(loads[:2]) < 20 and 45 < max(loads[-3:])


@pytest.mark.parametrize("kind", ["testpmd", "ovs"])
@pytest.mark.lengthy
def test_others_programs_come_near_their_saturation_rate(kind, recording):
    if not rig.is_available(kind):
        pytest.skip("needs the [bench] packages")
    with rig.start(kind) as target:
        before = target.saturate()
        target.offer(0.4 * before.received_pps, "poisson")
        result = record(target, recording)
        rates_pps = [before.received_pps, target.saturate().received_pps]
    (thread,) = undisturbed(result)
    assert 0.5 * min(rates_pps) < thread["capacity_pps"]["best"] < 2.5 * max(rates_pps)


@pytest.mark.lengthy
def test_thin_data_is_declined_with_the_reason(recording):
    with rig.start("forward") as target:
        target.offer(100)
        (thread,) = record(target, recording)["dpdk"]["threads"]
    assert "load_pct" not in thread and "too few" in thread["load_declined"]
    assert "no load is given" in whystall("report", recording).stdout


@needs_two_cpus
@pytest.mark.lengthy
def test_the_queue_to_move_is_named(recording):
    """The first thread has queues 0 and 2."""
    with rig.start("forward", *PLANTED, "queues=4", "threads=2") as target:
        # The idle thread shares whystall's CPU, and must give way to it.
        set_session_niceness(target.pid, 0)
        os.sched_setaffinity(max(target.tids), {rig.SPARE_CPU})
        os.setpriority(os.PRIO_PROCESS, max(target.tids), 19)
        target.offer(0.7 * CAPACITY_PPS, "bursty", shares=(5, 0, 5, 0))
        result = record(target, recording)
    first, second = sorted(result["dpdk"]["threads"], key=lambda each: each["name"])
    if first["stall_pct"] > 10:
        pytest.skip("the machine is too busy")
    move = result["dpdk"]["move"]
    assert (move["tid"], move["to_tid"]) == (first["tid"], second["tid"])
    assert move["queue"] in (0, 2) and move["to_load_pct"] == pytest.approx(35, abs=15)
    assert f"queue {move['queue']}" in findings(result)["move-queue"]["advice"]
