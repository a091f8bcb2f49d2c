"""Event ports get the statistics of Rx queues, on DPDK's sw and dsw event devices."""

import contextlib
import subprocess
import time

import pytest
from dpdk import Forward, needs_dpdk, run_folder
from harness import WHYSTALL, findings, program, report, running, unavailable, wait_until
from pages import assert_row, selected, write_page

EVENTS = program("dpdk/events")
EVENTS_STATIC = program("dpdk/events-static")

pytestmark = [needs_dpdk, pytest.mark.lengthy]


@contextlib.contextmanager
def events(*command):
    with run_folder() as env, running(*command, stdout=subprocess.PIPE, env=env) as process:
        yield Forward(process)


def watching(target, recording):
    return running(WHYSTALL, "record", "-F", 0, "-o", recording, "-p", target.pid,
                   stderr=subprocess.DEVNULL)


def run_once_armed(target):
    wait_until(lambda: not target.is_pristine(), "the probe")
    target.do("run 20 100")
    time.sleep(0.15)
    return target.do("pause")


@pytest.mark.parametrize("binary, driver, burst, timeout", [
    (EVENTS, "sw", 1, 0), (EVENTS_STATIC, "dsw", 32, 1000),
], ids=["shared-sw-single", "static-dsw-timeout"])
def test_counts_are_exact_across_a_restart(recording, binary, driver, burst, timeout):
    with events(binary, driver, burst, timeout) as target, watching(target, recording) as recorder:
        run_once_armed(target)
        target.do("restart")
        own = run_once_armed(target)
        recorder.terminate()
        assert recorder.wait() == 0 and target.is_pristine()
    result = report(recording)
    # Stopping the device drains it, from the main thread.
    ports = [port for port in result["dpdk"]["event_ports"] if port["tid"] != target.pid]
    assert {(port["device"], port["port"], port["burst_limit"]) for port in ports} == {
        (0, 1, burst)}
    for key in "polls", "empty_polls", "rx_packets":
        assert sum(port[key] for port in ports) == own[key] > 0
    assert result["dpdk"]["queues"] == result["dpdk"]["ports"] == []
    assert not {"DPDK polling", "DPDK event ports"} & set(unavailable(result))


def test_a_slow_worker_is_saturated_and_its_twin_is_not(record, recording, browse, tmp_path):
    with events(EVENTS_STATIC, "dsw", 32, 0) as target:
        target.do("run 500 20000")
        slow = record("-F", 0, "-d", 0.7, "-p", target.pid)
        target.do("run 5 1000")
        time.sleep(0.1)
        healthy = record("-F", 0, "-d", 0.7, "-p", target.pid)
    assert "event device 0 port 1" in findings(slow)["poller-saturated"]["summary"]
    assert "event-worker" in findings(slow)["poller-saturated"]["summary"]
    assert "poller-saturated" not in findings(healthy)
    assert "event-worker" not in findings(healthy).get("unobserved-thread", {}).get("summary", "")
    (port,) = healthy["dpdk"]["event_ports"]
    assert port["spin_pct"] > 90 and port["rx_packets"] > 0
    assert slow["dpdk"]["threads"][0]["busy_pct"] > 90
    page = browse(write_page(tmp_path, recording), "from=0.2&to=0.5")
    (part,) = report(recording, *selected(page))["dpdk"]["event_ports"]
    assert page.table("event_ports")[0]["queue"] == "device 0 port 1"
    assert_row(page.table("event_ports")[0], part, "polls", "rx_pps")


def test_a_killed_whystall_leaves_the_device_as_it_was(recording):
    with events(EVENTS, "dsw", 32, 0) as target, watching(target, recording) as recorder:
        own = run_once_armed(target)
        recorder.kill()
        wait_until(target.is_pristine, "the guardian")
        target.do("run 20 100")
        time.sleep(0.05)
        assert target.do("pause")["polls"] > own["polls"]
