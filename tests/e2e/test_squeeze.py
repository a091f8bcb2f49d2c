"""`squeeze` on real DPDK and XDP, loosely: bench/squeeze.py holds it to its goals."""

import contextlib
import os
import pty
import signal
import subprocess
import time

import pytest
from dpdk import forward, needs_dpdk
from harness import (WHYSTALL, children, findings, needs_root, needs_two_cpus, report, running,
                     wait_until, whystall)
from pages import assert_row, write_page
from support import set_session_niceness
from test_explain import figure_keys, unexplained
from test_xdp import CPU, TRAFFIC, needs_btf

from bench import rig
from bench.harm.common import bpf_links
from bench.harm.targets import link_exists

# Planted so large that a machine's own speed hardly matters. The cost of a burst makes the poller
# look busy long before it is.
PACKET_NS, BURST_NS = 1000, 3000
PLANTED = f"work-ns={PACKET_NS} burst-ns={BURST_NS}"
CAPACITY_PPS = 32e9 / (BURST_NS + 32 * PACKET_NS)
LIGHT = f"{PLANTED} rates={0.4 * CAPACITY_PPS} start poll"


def squeeze(path, *args, seconds=0.4):
    """What it said beforehand, and the report."""
    said = whystall("squeeze", "--yes", "-o", path, "-d", seconds, *args).stderr
    return " ".join(said.split()), report(path)


def favour(pid):
    """A poller that gets half its CPU is saturated at half the load."""
    set_session_niceness(pid, -20)


@contextlib.contextmanager
def poller(steps):
    with forward("", start_new_session=True) as target:
        favour(target.pid)
        target.do(steps)
        yield target


@contextlib.contextmanager
def traffic(scenario):
    """Gives the name of the interface that receives."""
    with running(TRAFFIC, scenario, CPU, stdout=subprocess.PIPE, start_new_session=True) as process:
        favour(process.pid)
        assert process.stdout.readline() == "ready\n"
        yield f"{process.pid}/veth1"


def squeeze_forward(path, steps, *args):
    with poller(steps) as target:
        outcome = squeeze(path, "-p", target.pid, *args)
        assert target.is_pristine()
    return outcome


def only_lane(result):
    for thread in result.get("dpdk", {}).get("threads", []):
        if thread["stall_pct"] > 20:
            pytest.skip(f"the machine is too busy: stalled for {thread['stall_pct']:.0f}%")
    # The kernel's own packets, such as router solicitations, may arrive on another CPU.
    (lane,) = (result["squeeze"].get("threads")
               or [lane for lane in result["squeeze"]["cpus"] if lane["cpu"] == CPU])
    return lane


def verdict(result):
    return result["findings"][0]["id"], result["verdict"]["limit"], result["verdict"]["confidence"]


@contextlib.contextmanager
def squeezing(path, *args):
    command = [WHYSTALL, "squeeze", "--yes", "-o", path, "-d", 30, *args]
    with running(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        yield process


def wait_for_trials(path):
    def has_trials():
        return '"spin_ns"' in whystall("report", "--json", path, status=None).stdout

    wait_until(has_trials, "trials to be recorded")


@pytest.mark.parametrize("args, phrase", [
    (["-p", "PID"], "give --yes"),
    (["--yes"], "give one target"),
    (["--yes", "-p", "PID", "--nic", "veth1"], "give one target"),
    (["--yes", "--budget", "1s", "-p", "PID"], "--budget takes a time"),
    (["--yes", "-d", 3600, "-p", "PID"], "-d takes from"),
    (["--yes", "--experiment", "hold", "--nic", "veth1"], "can be held"),
])
def test_wrong_usage(args, phrase, tmp_path):
    with running("cat") as sleeper:
        args = [sleeper.pid if arg == "PID" else arg for arg in args]
        assert phrase in whystall("squeeze", *args, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_a_program_without_dpdk_is_refused(tmp_path):
    with running("cat") as sleeper:
        said = whystall("squeeze", "--yes", "-p", sleeper.pid, status=1, cwd=tmp_path).stderr
    assert "DPDK" in said and not list(tmp_path.iterdir())


@needs_dpdk
@needs_two_cpus
class TestDpdk:
    @pytest.mark.lengthy
    def test_holds_find_the_capacity(self, recording, browse, tmp_path):
        said, result = squeeze_forward(recording, LIGHT)
        lane = only_lane(result)
        assert "hold it for about" in said and "at most 128" in said and "cannot be read" in said
        assert lane["capacity_pps"]["best"] == pytest.approx(CAPACITY_PPS, rel=0.15)
        assert lane["load_pct"]["best"] == pytest.approx(40, abs=10)
        assert lane["spin_ns"] <= 1.1 * 128e9 / lane["rx_pps"]
        assert verdict(result) == ("capacity-measured", "none", "confirmed")
        assert result["dpdk"]["ports"][0]["missed_packets"] == 0
        assert result["probes"][0]["stopped_ns"] > 0
        assert "\nSqueeze (" in whystall("report", recording).stdout
        assert not unexplained(list(figure_keys(result["squeeze"])), 10)
        page = browse(write_page(tmp_path, recording))
        assert_row(page.table("squeeze")[0], lane | {"capacity": lane["capacity_pps"]["best"]},
                   "rx_pps", "capacity", "useful_trials")

    @pytest.mark.lengthy
    def test_a_saturated_poller_follows_the_delay(self, recording):
        said, result = squeeze_forward(recording, f"{PLANTED} start poll")
        lane = only_lane(result)
        assert "to each packet" in said and "a backlog already" in said
        assert lane["following"]["best"] == pytest.approx(1, abs=0.25)
        assert lane["capacity_pps"]["best"] == pytest.approx(CAPACITY_PPS, rel=0.15)
        assert verdict(result) == ("rate-follows-cpu", "cpu", "confirmed")

    @pytest.mark.lengthy
    def test_loss_upstream_clears_the_cpu(self, recording):
        said, result = squeeze_forward(recording, f"lost-pct=100 {LIGHT}")
        lane = only_lane(result)
        assert "drops packets already" in said
        assert lane["following"]["best"] == pytest.approx(0, abs=0.25)
        assert result["squeeze"]["lost_pps"] == pytest.approx(lane["rx_pps"], rel=0.2)
        assert verdict(result) == ("cpu-cleared", "io-path", "confirmed")

    @pytest.mark.lengthy
    def test_without_loss_it_is_only_not_this_cpu(self, recording):
        _, result = squeeze_forward(recording, LIGHT, "--experiment", "delay")
        assert only_lane(result)["following"]["best"] == pytest.approx(0, abs=0.25)
        assert verdict(result) == ("not-this-cpu", "none", "confirmed")

    @pytest.mark.lengthy
    def test_a_quarter_of_the_ring_of_the_busier_queue(self, recording):
        steps = f"{PLANTED} queues=2 rates=3e5,3e4 start poll tell-ring=384"
        said, result = squeeze_forward(recording, steps)
        lane = only_lane(result)
        assert "at most 96 waiting, in a ring of 384" in said
        assert 0 < lane["spin_ns"] <= 1.1 * 96e9 / 3e5
        round_pps = 35.2e9 / (2 * BURST_NS + 35.2 * PACKET_NS)
        assert lane["capacity_pps"]["best"] == pytest.approx(round_pps, rel=0.15)

    @pytest.mark.lengthy
    def test_the_budget_and_unreadable_drops(self, recording):
        said, result = squeeze_forward(recording, f"telemetry=0 {LIGHT}", "--budget", "200us")
        assert "Drops cannot be read" in said and "at most 128" in said
        assert not result["squeeze"]["sees_drops"]
        assert 0 < only_lane(result)["spin_ns"] < 202_000

    @pytest.mark.lengthy
    def test_too_little_traffic_is_left_alone(self, recording):
        said, result = squeeze_forward(recording, "rates=1e4 start poll", "-d", 0.2)
        lane = only_lane(result)
        assert "nothing, since" in said
        assert (lane["outcome"], lane["trials"]) == ("too-little-traffic", 0)
        assert "--budget of over" in findings(result)["squeeze-inconclusive"]["advice"]
        assert result["verdict"]["confidence"] != "confirmed"

    @pytest.mark.lengthy
    @pytest.mark.parametrize("usual_drops", ["", "refuse-tx=1 "])
    def test_it_stops_at_the_first_new_drop(self, usual_drops, recording):
        steps = usual_drops + LIGHT
        with poller(steps) as target, squeezing(recording, "-p", target.pid) as process:
            wait_for_trials(recording)
            rival = whystall("squeeze", "--yes", "-o", "/dev/null", "-p", target.pid, status=1)
            assert "another whystall is squeezing" in rival.stderr
            assert process.poll() is None
            target.do("lost-pct=1")
            assert process.wait(10) == 0
        result = report(recording)
        assert result["squeeze"]["stopped"] == "drop" and "squeeze-stopped" in findings(result)

    @pytest.mark.parametrize("answer, status", [("\n", 1), ("y\n", 0)])
    @pytest.mark.lengthy
    def test_it_asks_on_a_terminal(self, answer, status, recording):
        ours, theirs = pty.openpty()
        with poller(LIGHT) as target, open(ours, "r+b", buffering=0) as terminal:
            command = [WHYSTALL, "squeeze", "-o", recording, "-d", 0.2, "-p", target.pid]
            with running(*command, stdin=theirs, stderr=theirs, stdout=theirs) as process:
                os.close(theirs)
                said = b""
                while b"Go ahead? [y/N]" not in said:
                    said += terminal.read(4096)
                assert b"adds latency" in said and not recording.exists()
                terminal.write(answer.encode())
                with contextlib.suppress(OSError):
                    while terminal.read(4096):
                        continue
                assert process.wait(10) == status
            assert target.is_pristine()
        assert recording.exists() == (status == 0)

    @pytest.mark.lengthy
    def test_holds_end_when_whystall_and_its_guardians_are_killed(self, recording):
        """The probe then stays armed, and leased for over 2 s."""

        def held_s():
            window = target.watch(0.15)
            return window.gaps_s - window.waited_s

        with rig.start("forward") as target:
            target.ring_packets = 1 << 20
            target.offer(16_000)  # 128 packets take 8 ms
            with squeezing(recording, "--budget", "10ms", "-p", target.pid) as process:
                wait_until(lambda: recording.exists() and held_s() > 0.007, "holds")
                wait_until(lambda: held_s() > 0.007, "more holds")
                for guardian in children(process.pid):
                    os.kill(guardian, signal.SIGKILL)
            time.sleep(0.02)
            assert any(held_s() < 0.004 for _ in range(10))
            assert target.watch(0.05).received > 0
            _, result = squeeze(recording, "--budget", "10ms", "-p", target.pid, seconds=0.3)
            assert result["squeeze"]["threads"][0]["trials"] > 0


@needs_root
@needs_btf
@pytest.mark.skipif(not TRAFFIC.exists(), reason="built without BPF")
class TestXdp:
    @pytest.mark.lengthy
    def test_a_saturated_cpu_follows_the_delay(self, recording):
        with traffic("saturated") as nic:
            said, result = squeeze(recording, "--nic", nic, seconds=0.8)
        lane = only_lane(result)
        assert f"CPU {CPU}" in said and lane["cpu"] == CPU
        assert verdict(result) == ("rate-follows-cpu", "cpu", "confirmed")
        assert lane["capacity_pps"]["best"] > 0.8 * lane["rx_pps"]

    @pytest.mark.lengthy
    def test_a_paced_source_does_not(self, recording):
        with traffic("filter") as nic:
            _, result = squeeze(recording, "--nic", nic, "--budget", "1ms", seconds=0.8)
        assert only_lane(result)["outcome"] == "does-not-follow"
        assert result["findings"][0]["id"] == "not-this-cpu"
        assert result["verdict"]["limit"] not in ("cpu", "io-path")

    def test_no_delay_outlives_a_kill(self, recording):
        with traffic("paced") as nic:
            with squeezing(recording, "--nic", nic) as squeezer:
                wait_until(recording.exists, "the recording")
                links = bpf_links(squeezer.pid)
                assert links and all(map(link_exists, links))
            wait_until(lambda: not any(map(link_exists, links)), "the programs to go")
