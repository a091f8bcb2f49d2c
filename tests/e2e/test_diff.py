"""`diff` on live runs, on recordings whose every sample is known, and on other tools' files."""

import json
import os
import subprocess
from xml.etree import ElementTree

import plants
import pytest
import test_io_import
from dpdk import needs_dpdk, run_folder
from harness import program, reference, running, whystall
from pytest import approx
from test_ethtool import period
from test_explain import figure_keys, unexplained
from test_flame import SVG
from test_memory_import import pcm_screen
from test_perf_stat import COUNTS, plain
from test_xdp_import import block

FAILED, UNDECIDED = 3, 4


def diff(*args, status=0):
    return json.loads(whystall("diff", "--json", *args, status=status).stdout)


def said(*args, status=0):
    return " ".join(whystall("diff", *args, status=status).stdout.split())


def figure(result, name, **match):
    [found] = (each for each in result["figures"]
               if each["id"] == name and match.items() <= each.items())
    return found


def values(result, name, **match):
    return [figure(result, name, **match)[side]["value"] for side in ("before", "after")]


def moved(result):
    return {each["name"]: each["outcome"] for each in result["profile"]["functions"]
            if each["outcome"] != "same"}


@pytest.fixture
def folder(tmp_path):
    def make(name, *texts):
        (tmp_path / name).mkdir()
        for number, text in enumerate(texts):
            (tmp_path / name / f"{number}.txt").write_text(text)
        return tmp_path / name

    return make


def nic(delivered, port=0, ring=0, compressed=False, wobble=(0, 1, -1, 0, 1, -1), queues=2):
    """An mlx5's periods, in kpps."""
    def rates(off):
        offered = delivered + port + ring
        return {"rx_packets_phy": offered, "rx_bytes_phy": 64 * offered,
                "rx_xdp_drop": delivered + off, "rx_discards_phy": port and port - off,
                "rx_out_of_buffer": ring and ring - off,
                "rx_cqe_compress_pkts": compressed and delivered // 2,
                **{f"rx{queue}_xdp_drop": (delivered + off) // queues for queue in range(queues)}}

    return "".join(period(rates(off)) for off in wobble)


IDLE_CPUS = ("Linux 6.1.0 (host) \t01/02/24 \t_x86_64_\t(2 CPU)\n\n"
             + block("10:00:00", "10:00:01", 60))


def test_compression_that_raises_the_rate_confirms_pcie(folder):
    off = folder("off", nic(86_000, port=24_000), IDLE_CPUS)
    on = folder("on", nic(108_000, port=2000, compressed=True), IDLE_CPUS)
    result = diff(off, on)
    verdict = result["verdict"]
    assert (verdict["outcome"], verdict["confidence"], verdict["confirmed"]) == (
        "better", "confirmed", "pcie")
    assert result["setup"] == [
        {"name": "CQE compression", "subject": "eth0", "before": "off", "after": "on"}]
    assert values(result, "rx_pps") == approx([86e6, 108e6])
    assert verdict["caveats"] == []
    assert ("CQE compression raised the rate from 86.0 Mpps to 108 Mpps (+25.6%) with the CPUs "
            "idle: PCIe is confirmed") in said(*sorted(off.iterdir()), "vs", *sorted(on.iterdir()))
    assert diff(on, off)["verdict"].items() >= {"outcome": "worse", "confirmed": "pcie"}.items()
    assert not unexplained([*figure_keys(result), *(each["id"] for each in result["figures"])], 12)


def test_no_experiment_confirms_what_it_does_not_show(folder):
    def verdict(name, before, after):
        return diff(folder(name + "0", before), folder(name + "1", after))["verdict"]

    stays = verdict("a", nic(30_000, ring=40_000), nic(30_000, ring=40_000, compressed=True))
    assert (stays["outcome"], stays["cleared"]) == ("same", "pcie")
    two = verdict("b", nic(86_000, port=24_000), nic(108_000, port=2000, compressed=True, queues=4))
    assert "Rx queues differs too" in two["summary"] and two["confidence"] == "inferred"
    cores = verdict("c", nic(30_000, ring=40_000), nic(60_000, ring=10_000, queues=4))
    assert cores["confirmed"] == "cpu"
    traffic = verdict("d", nic(30_000), nic(60_000, compressed=True))
    assert "confirmed" not in traffic and "confirmed" not in stays and "confirmed" not in two


def set_up(speed=100_000, ring=1024):
    return (f"Settings for eth0:\n\tSpeed: {speed}Mb/s\n"
            f"Ring parameters for eth0:\nCurrent hardware settings:\nRX:\t\t{ring}\n")


def test_a_smaller_ring_that_raises_the_rate_confirms_the_cache(folder):
    large = folder("large", nic(68_000, ring=30_000), set_up(ring=1024))
    small = folder("small", nic(86_000, ring=12_000), set_up(ring=512))
    verdict = diff(large, small)["verdict"]
    assert verdict["confirmed"] == "memory" and "DDIO" in verdict["summary"]
    larger = folder("larger", nic(86_000, ring=12_000), set_up(ring=4096))
    assert "confirmed" not in diff(large, larger)["verdict"]


def test_a_faster_link_confirms_the_link_only_if_the_slower_was_full(folder):
    def verdict(before_kpps):
        return diff(folder(f"slow{before_kpps}", nic(before_kpps), set_up(speed=10_000)),
                    folder(f"fast{before_kpps}", nic(30_000), set_up(speed=25_000)))["verdict"]

    assert verdict(14_880)["confirmed"] == "link"
    assert "confirmed" not in verdict(5000)


@pytest.mark.lengthy
def test_a_change_must_pass_the_noise_and_a_side_without_any_is_told(folder):
    def pair(name, wobble):
        return [folder(f"{name}{rate}", nic(rate, ring=40_000 - rate, wobble=wobble))
                for rate in (30_000, 28_000)]

    steady = pair("steady", (0, 50, -50, 20, -20, 0))
    noisy = pair("noisy", (3000, 2000, 1000, -1000, -2000, -3000))
    single = pair("single", (0,))
    assert [diff(*each)["verdict"]["outcome"] for each in (steady, noisy, single)] == [
        "worse", "same", "same"]
    assert "could hide" in said(*noisy)
    assert "Both sides have too few readings" in said(*single)
    assert "After has too few readings" in said(steady[0], single[1])
    assert "noise_pct" not in figure(diff(*single), "rx_pps")

    whystall("diff", "--fail-on", "rx_pps=10", *steady)
    whystall("diff", "--fail-on", "regression", *reversed(steady))
    assert "Gate failed (rx_pps=5%)" in said("--fail-on", "rx_pps=5%", *steady, status=FAILED)
    whystall("diff", "--fail-on", "regression", *steady, status=FAILED)
    whystall("diff", "--fail-on", "rx_pps=5", *single, status=FAILED)
    assert "may be noise" in said("--fail-on", "rx_pps=5", *noisy, status=UNDECIDED)
    result = diff("--fail-on", "rx_pps=10", "--fail-on", "p99_ns", *steady, status=UNDECIDED)
    assert [gate["result"] for gate in result["gates"]] == ["passed", "undecided"]


@pytest.mark.lengthy
def test_top_down_and_bandwidths(folder):
    cured = {**COUNTS, "topdown-retiring": 5_500_000_000, "topdown-be-bound": 3_000_000_000,
             "topdown-mem-bound": 2_000_000_000}
    iio = test_io_import.HEADING + test_io_import.ROWS + test_io_import.CARD
    before = folder("before", plain(), pcm_screen(9000), iio)
    after = folder("after", plain(counts=cured), pcm_screen(3000), iio.replace("1200 M", "2400 M"))
    result = diff("--cpu", "GenuineIntel-6-8F", before, after)
    assert values(result, "topdown_pct", subject="memory_bound") == approx([60, 20])
    assert figure(result, "read_bytes_per_s")["change_pct"] == approx(-66.6, abs=0.1)
    assert figure(result, "inbound_write_bytes_per_s")["change_pct"] == approx(100)
    assert figure(result, "write_bytes_per_s")["outcome"] == "same"
    assert result["verdict"]["outcome"] == "changed"
    assert "memory_bound fell from 60.0% to 20.0%" in result["verdict"]["summary"]
    assert not unexplained([each["id"] for each in result["figures"]], 6)
    whystall("diff", "--fail-on", "regression", before, after, status=UNDECIDED)
    assert "measured only before" in said("--fail-on", "ipc", before, after / "1.txt",
                                          status=UNDECIDED)


def test_real_machines():
    curves = [reference(f"pcie/scaling/xdp_drop_cqe_compress_{each}.csv") for each in ("off", "on")]
    result = diff(*curves)
    assert result["verdict"]["outcome"] == "better"
    assert values(result, "peak_rate", subject="no_touch RX=1024") == [86830822, 108118978]
    # One queue of iptables against six of XDP: compression differs, and explains nothing.
    unlike = diff(reference("pcie/cases/c08"), reference("pcie/cases/c03"))
    assert unlike["setup"][0]["name"] == "CQE compression"
    assert "CQE" not in unlike["verdict"]["summary"]


def stacks(*stretches):
    """A second for each 1,000 samples, each of whose tenths is shared out alike."""
    return "".join(f"{count}\t0 /bin/app main\t0 /bin/app {name}\n"
                   for shares in stretches for _ in range(20) for name, count in shares.items())


@pytest.mark.lengthy
def test_two_ranges_and_their_flame_graph(recording, tmp_path):
    hostile = "<script>&\x1b[2J"
    early = {"parse": 30, "route": 30, "send": 20, "old_copy": 20}
    late = {"parse": 21, "route": 21, "send": 14, hostile: 44}
    with recording.open("wb") as out:
        subprocess.run([program("flame/write-stacks"), "app"], stdout=out, check=True,
                       input=stacks(early, early, late).encode())
    assert diff(f"{recording}@-2", f"{recording}@2-4")["verdict"]["outcome"] == "same"

    svg = tmp_path / "diff.svg"
    ranges = f"{recording}@0-2", f"{recording}@4-"
    assert moved(diff("--svg", svg, *ranges)) == {hostile: "grew", "old_copy": "shrank"}
    assert "\x1b" not in whystall("diff", *ranges).stdout
    frames = {frame.find(f"{SVG}title").text.split("\n")[0]: frame.get("class").split()[1]
              for frame in ElementTree.parse(svg).find(f"{SVG}svg")}
    assert frames == {"all": "same", "main": "same", "parse": "same", "route": "same",
                      "send": "same", "old_copy": "much-less", "<script>&\ufffd[2J": "much-more"}

    for args, status, phrase in [
        ([recording], 2, "name two things"),
        ([recording] * 3, 2, "put 'vs' between"),
        ([recording, recording, "vs"], 2, "name two things"),
        ([recording, f"{recording}@3"], 1, "range of seconds"),
        ([recording, f"{recording}@3-2"], 1, "range of seconds"),
        ([recording, f"{recording}@9-"], 1, "it lasts 6.00 s"),
        ([recording, tmp_path / "none"], 1, "none"),
        (["--svg", recording, *ranges], 1, "would destroy it"),
        (["--fail-on", "speed", *ranges], 2, "no figure 'speed'"),
        (["--fail-on", "rx_pps=-1", *ranges], 2, "takes a limit"),
    ]:
        assert phrase in whystall("diff", *args, status=status).stderr


@pytest.mark.lengthy
def test_a_program_that_ends_is_judged_by_its_run_time(tmp_path):
    for seconds in "0.01", "1":
        whystall("record", "-F", 0, "-o", tmp_path / seconds, "--", "sleep", seconds)
    result = diff("--fail-on", "run_time_ns=50", tmp_path / "0.01", tmp_path / "1", status=FAILED)
    assert figure(result, "run_time_ns")["outcome"] == "worse"
    assert result["setup"] == [{"name": "command", "before": "sleep 0.01", "after": "sleep 1"}]


@needs_dpdk
@pytest.mark.lengthy
def test_a_planted_regression_in_a_live_forwarder(tmp_path):
    for name, lookups in ("usual", 40), ("slow", 1000):
        with run_folder() as env, running(program("dpdk/stages"), stdout=subprocess.PIPE,
                                          env={**env, "STAGES_LOOKUPS": str(lookups)}) as target:
            assert target.stdout.readline()
            whystall("record", "-o", tmp_path / name, "-d", 1, "-F", 997, "-p", target.pid)
    result = diff(tmp_path / "usual", tmp_path / "slow")
    assert (result["verdict"]["outcome"], result["verdict"]["function"]) == (
        "worse", "look_up_route"), result["verdict"]
    culprit = result["profile"]["functions"][0]
    assert culprit["after"]["cost_ns"] > 5 * culprit["before"]["cost_ns"]
    assert result["setup"] == []


@pytest.mark.lengthy
def test_latency_and_the_cause_of_new_slow_calls(tmp_path):
    for recipe in "none", "page-fault":
        plants.record_plants(whystall, plants.PLANT, tmp_path / recipe, os.geteuid() == 0,
                             1_000_000, recipe)
    result = diff(tmp_path / "none", tmp_path / "page-fault")
    faults = figure(result, "slow_per_million", detail="page-fault", subject="work")
    assert faults["outcome"] == "changed"
    assert faults["after"]["value"] > 500 > faults["before"]["value"]
    assert values(result, "p50_ns") < values(result, "p999_ns")
