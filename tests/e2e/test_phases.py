"""Runs that change: each phase has its own verdict, and the average hides none."""

import subprocess
import time

from bench import rig
from dpdk import needs_dpdk
from harness import WHYSTALL, report, running, wait_until, whystall
from pastes import rates


def perf_intervals(ipcs):
    return "".join(f"{time_s + 1}.000000000,{int(count)},,{event},1000000000,100.00,,\n"
                   for time_s, ipc in enumerate(ipcs)
                   for event, count in [("cycles", 2e9), ("instructions", 2e9 * ipc)])


def mpstat(idle_pcts):
    head = "CPU %usr %nice %sys %iowait %irq %soft %steal %guest %gnice %idle"
    return "".join(f"10:00:{second:02} {head}\n10:00:{second + 1:02} 3 0.00 0.00 0.00 0.00 0.00 "
                   f"{100 - idle:.2f} 0.00 0.00 0.00 {idle:.2f}\n\n"
                   for second, idle in enumerate(idle_pcts))


def ethtool_stats(drop_rates):
    return "".join(rates(rx_packets_phy=5000000 + drops, rx_packets=5000000,
                         rx_bytes_phy=64 * (5000000 + drops), rx_out_of_buffer=drops) + "\n"
                   for drops in drop_rates)


def of_text(text, tmp_path, *args):
    path = tmp_path / "input.txt"
    path.write_text(text)
    return report(path, *args)


def ranges(result):
    return [(phase["from_s"], phase["to_s"], phase["label"]) for phase in result["phases"]]


@needs_dpdk
def test_a_poller_that_is_idle_overloaded_and_idle(tmp_path):
    path = tmp_path / "run.why"
    with rig.start("forward") as target:
        with running(WHYSTALL, "record", "-o", path, "-p", target.pid,
                     stderr=subprocess.PIPE) as recorder:
            wait_until(lambda: path.exists() and path.stat().st_size, "the recording")
            for rate_pps, seconds in [(0, 1.3), (rig.FLOOD_PPS, 0.8), (0, 1.1)]:
                target.offer(rate_pps)
                time.sleep(seconds)
            recorder.terminate()
            summary = " ".join(recorder.stderr.read().split())
    result = report(path)
    phases = result["phases"]
    overload = [phase for phase in phases if phase["label"] == "overload"]
    assert phases[0] not in overload and phases[-1] not in overload
    assert 0.6 < overload[-1]["to_s"] - overload[0]["from_s"] < 1.5
    assert overload[0]["rx_pps"] > 1e5 > phases[-1]["rx_pps"]
    # On a crowded machine the poller may truly be preempted.
    assert overload[0]["verdict"]["limit"] in ("cpu", "stalls")
    if overload[0]["verdict"]["limit"] == "cpu":
        assert f"From {overload[0]['from_s']:g} to {overload[0]['to_s']:g} s" in summary
        assert "Phases" in summary
    assert [phase["from_s"] for phase in phases] == [0] + [phase["to_s"] for phase in phases[:-1]]
    for phase in phases:
        alone = report(path, "--from", phase["from_s"], "--to", phase["to_s"])
        assert alone["verdict"]["summary"] == phase["verdict"]["summary"]


def test_ipc_in_an_imported_file(tmp_path):
    result = of_text(perf_intervals([2.4, 2.6] * 4 + [0.5, 0.6] * 3), tmp_path)
    assert ranges(result) == [(0, 8, "high IPC"), (8, 14, "low IPC")]
    assert [round(phase["ipc"], 2) for phase in result["phases"]] == [2.5, 0.55]
    assert "phases" not in of_text(perf_intervals([2.4, 1.3, 1.2, 2.2] * 4), tmp_path)


def test_a_cpu_that_is_saturated_for_a_while(tmp_path):
    result = of_text(mpstat([70] * 20 + [0] * 3 + [70] * 20), tmp_path)
    assert [phase[:2] for phase in ranges(result)] == [(0, 20), (20, 23), (23, 43)]
    assert result["verdict"]["limit"] == "cpu"
    assert result["verdict"]["summary"].startswith("From 20 to 23 s")
    assert "Phases" in whystall("report", "--summary", tmp_path / "input.txt").stdout


def test_loss_that_is_rare_only_on_average(tmp_path):
    result = of_text(ethtool_stats([0] * 300 + [500000] * 3 + [0] * 300), tmp_path)
    assert ranges(result)[1] == (300, 303, "overload")
    assert result["phases"][0]["verdict"]["limit"] == "none"
    assert result["phases"][1]["lost_pps"] == 500000
    assert result["verdict"]["limit"] == "cpu"
    assert "--from 300 --to 303" in result["verdict"]["next_step"]
