"""DRAM, UPI and frequency on scripted machines, and the peak on this one."""

import json
import os
import sys

import pytest
from harness import findings, reference, report, running, unavailable, whystall
from pmu import Machine
from pytest import approx

pytestmark = pytest.mark.patient

IMC, FREE, UPI = "uncore_imc_[0-9]*", "uncore_imc_free_running_*", "uncore_upi_*"
# The PMUs, the channels of a socket, and the encodings of reads and of writes.
CONTROLLERS = {
    "skx": (IMC, 6, [0x0304], [0x0c04]),
    "clx": (IMC, 6, [0x0304], [0x0c04]),
    "icx": (IMC, 8, [0x0f04], [0x3004]),
    "spr": (IMC, 8, [0xcf05], [0xf005]),
    "emr": (IMC, 8, [0xcf05], [0xf005]),
    "gnr": (IMC, 24, [0xcf05, 0xcf06], [0xf005, 0xf006]),
    "zen4": ("amd_umc_*", 12, [0x10a], [0x20a]),
    "zen5": ("amd_umc_*", 12, [0x10a], [0x20a]),
}
BRIEFLY = ("-F", 0, "--topdown", 0, "-d", 0.15, "--", "sleep", 9)


def near(value):
    return approx(value, rel=0.02)


def codes(machine, pmus):
    return {event.code for event in machine.opened(pmus)}


def remove(machine, pmus):
    for pmu in machine.matching(pmus):
        del machine.pmus[pmu.name]


@pytest.mark.parametrize("model", CONTROLLERS)
def test_each_generation_counts_dram_by_socket(tmp_path, model):
    pmus, channels, reads, writes = CONTROLLERS[model]
    machine = Machine(model, tmp_path, sockets=2)
    for socket in (0, 1):
        for code in reads:
            machine.rate(pmus, code, 1e7 * (1 + socket), socket=socket)
    for code in writes:
        machine.rate(pmus, code, 5e6)
    memory = machine.record(*BRIEFLY)["memory"]

    assert codes(machine, pmus) == {*reads, *writes} and not machine.opened(FREE)
    assert [(s["socket"], s["read_bytes_per_s"]) for s in memory["sockets"]] == [
        (0, near(channels * 64e7)), (1, near(channels * 128e7))]
    assert memory["read_bytes_per_s"] == near(channels * 192e7)
    assert memory["intervals"][0]["write_bytes_per_s"] == near(channels * 64e7)
    assert "peak_bytes_per_s" not in memory and "estimated_from" not in memory


@pytest.mark.parametrize("model, folder", [("skx", "SKX"), ("icx", "ICX"), ("spr", "SPR"),
                                           ("emr", "EMR"), ("gnr", "GNR")])
def test_these_encodings_are_intels(model, folder):
    path = next(reference(f"pmu/perfmon/{folder}/events").glob("*_uncore.json"))
    configs = {event["EventName"]: int(event["EventCode"], 16) | int(event["UMask"], 16) << 8
               for event in json.loads(path.read_text())["Events"]}
    parts = ["_SCH0", "_SCH1"] if model == "gnr" else [""]
    assert tuple([configs[f"UNC_M_CAS_COUNT{part}.{way}"] for part in parts]
                 for way in ("RD", "WR")) == CONTROLLERS[model][2:]


@pytest.mark.parametrize("model, pmus, event, instances", [
    ("skl", "uncore_imc", "data_reads", 1), ("hybrid", FREE, "data_read", 2),
    ("icx", FREE, "read", 4)])
def test_clients_and_free_running_counters(tmp_path, model, pmus, event, instances):
    machine = Machine(model, tmp_path)
    remove(machine, IMC)
    machine.rate(pmus, event, 1e8)
    memory = machine.record(*BRIEFLY)["memory"]
    assert (memory["read_bytes_per_s"], memory["write_bytes_per_s"]) == (near(instances * 64e8), 0)


def test_zen4_falls_back_on_its_fabric(tmp_path):
    machine = Machine("zen4", tmp_path)
    remove(machine, "amd_umc_*")
    for channel in range(12):
        for umask, per_s in {0x7fe: 3e7, 0xbfe: 1e7, 0x7ff: 2e7}.items():
            machine.rate("amd_df", f"event={0x1f + 0x40 * channel},umask={umask}", per_s)
    memory = machine.record(*BRIEFLY)["memory"]
    assert len(codes(machine, "amd_df")) == 48
    assert memory["read_bytes_per_s"] == near(12 * 64 * 4e7)
    assert memory["write_bytes_per_s"] == near(12 * 64 * 2e7)


@pytest.mark.lengthy
def test_queue_cycles_are_not_bytes_and_the_cores_give_an_estimate(tmp_path):
    machine = Machine("spr", tmp_path, threads_always_run=True)
    remove(machine, IMC)
    machine.rate(FREE, None, 1e9)
    for code in (0x12a, 0x12b):
        machine.rate("cpu", code, 1e8)
    result = machine.record("-F", 0, "-d", 0.4, "--", "sleep", 9)
    assert not machine.opened(FREE) and "DRAM bandwidth" in unavailable(result)
    assert result["memory"]["estimated_from"] and "write_bytes_per_s" not in result["memory"]
    assert result["memory"]["read_bytes_per_s"] == approx(64e8, rel=0.3)
    assert "estimate" in machine.summary


@pytest.mark.lengthy
def test_missing_permission_is_named_and_a_machine_without_counters_is_left_alone(tmp_path):
    result = Machine("icx", tmp_path, privileged=False).record(*BRIEFLY)
    assert "root" in unavailable(result)["DRAM bandwidth"]["remedy"]

    machine = Machine("no-pmu", tmp_path)
    result = machine.record(*BRIEFLY)
    assert "memory" not in result and "DRAM bandwidth" not in unavailable(result)
    assert not machine.opened()


@pytest.mark.parametrize("data_per_s, heavy", [(2e9, True), (2e8, False)])
@pytest.mark.lengthy
def test_traffic_between_sockets(tmp_path, data_per_s, heavy):
    """The program's data is on the real node 0, and it runs on the second socket."""
    if not {0, 1} <= os.sched_getaffinity(0) or not os.path.exists("/proc/self/numa_maps"):
        pytest.skip("needs CPUs 0 and 1, and a kernel with NUMA")
    machine = Machine("icx", tmp_path, sockets=2)
    for code, per_s in {0x0f02: data_per_s, 0x9702: 1e8, 0x01: 1.4e9, 0x21: 2e8}.items():
        machine.rate(UPI, code, per_s)
    code = "data = b'x' * (32 << 20); print(flush=True)\nwhile True: pass"
    with running("taskset", "-c", 1, sys.executable, "-c", code, stdout=-1) as program:
        program.stdout.readline()
        result = machine.record("-F", 0, "--topdown", 0, "-d", 0.25, "-p", program.pid)
    memory, pct = result["memory"], 100 * (data_per_s + 1e8) / (1.2e9 * 2.5)

    assert memory["upi_bytes_per_s"] == near(2 * 3 * data_per_s * 64 / 9)
    assert memory["sockets"][1]["upi_pct"] == near(pct)
    assert sum(step["time_pct"] for step in memory["sockets"][1]["upi_histogram"]
               if abs(step["from_pct"] + 5 - pct) < 6) == near(100)
    assert memory["nodes"][0]["bytes"] > 32 << 20 and memory["nodes"][1]["running_pct"] > 90
    assert ("cross-socket-traffic" in findings(result)) == heavy
    if heavy:
        advice = findings(result)["cross-socket-traffic"]["advice"]
        assert f"taskset -a -p -c 0 {program.pid}" in advice and "--membind=0" in advice


def test_frequency_of_each_socket_without_isolated_cpus(tmp_path):
    machine = Machine("zen5", tmp_path, sockets=2, cores=2)
    machine.write("/sys/devices/system/cpu/isolated", "3")
    machine.rate("msr", "aperf", 2e9, socket=1)
    sockets = machine.record(*BRIEFLY)["memory"]["sockets"]
    assert [socket["ghz"] for socket in sockets] == [near(3), near(2)]
    assert {event.cpu for event in machine.opened("msr")} == {0, 1, 2}


@pytest.mark.parametrize("model, slots, channels", [
    ("icx", [(f"DIMM {i}", f"P0_Node0_Channel{i // 2}_Dimm{i % 2}", 2933) for i in range(4)], 2),
    ("icx", [("DIMM_A1", "0", 2933), ("DIMM_A2", "1", 3200), ("DIMM_B1", "2", 0)], 1),
    ("icx", [(f"A{i + 1}", "Not Specified", 2933) for i in range(16)], 8),
    ("zen4", [("DIMM 0", f"P0 CHANNEL {letter}", 2933) for letter in "ABC"], 3)])
def test_theoretical_peak_counts_channels(tmp_path, model, slots, channels):
    machine = Machine(model, tmp_path)
    machine.set_dimms(*slots)
    memory = machine.record(*BRIEFLY)["memory"]
    assert memory["dimms"]["channels"] == channels
    assert memory["theoretical_bytes_per_s"] == approx(channels * 2933e6 * 8, rel=1e-4)


@pytest.mark.parametrize("pct", [20, 85, 150])
def test_traffic_against_the_theoretical_peak(tmp_path, pct):
    machine = Machine("icx", tmp_path)
    machine.set_dimms(("DIMM_A1", "0", 3200))
    machine.rate(IMC, 0x0f04, pct / 100 * 25.6e9 / 8 / 64)
    result = machine.record(*BRIEFLY)
    assert ("memory-near-peak" in findings(result)) == (pct == 85)
    assert ("the theoretical peak" in unavailable(result)) == (pct > 100)
    assert result["memory"].get("dram_pct") == (near(pct) if pct < 100 else None)


@pytest.mark.parametrize("many_reads, dram_pct, found, words", [
    (0.1, 20, "memory-latency", "not bandwidth: DRAM moves"),
    (0.6, 20, "memory-bandwidth", "many reads from DRAM"),
    (0.1, 85, "memory-bandwidth", "of its theoretical peak")])
@pytest.mark.lengthy
def test_latency_is_told_from_bandwidth(tmp_path, many_reads, dram_pct, found, words):
    """The cores have reads under way for 70% of their cycles, and many of them for a part."""
    machine = Machine("spr", tmp_path, threads_always_run=True)
    machine.set_dimms(("DIMM_A1", "0", 3200))
    machine.rate(IMC, 0xcf05, dram_pct / 100 * 25.6e9 / 8 / 64)
    for config in 0x050021a6, 0x03000347, 0x05000547, 0x09000947:
        machine.rate("cpu", config, 0.5 * 3e9)
    machine.rate("cpu", "event=0x20,umask=0x08,cmask=1", 0.7 * 3e9)
    machine.rate("cpu", "event=0x20,umask=0x08,cmask=12", many_reads * 3e9)
    result = machine.record("-F", 0, "-d", 0.3, "--", "sleep", 9)
    memory = {name: each for name, each in findings(result).items() if name.startswith("memory-")}
    assert words in memory[found]["summary"]
    assert not {"memory-latency", "memory-bandwidth", "memory-stalls"} - {found} & set(memory)


@pytest.mark.lengthy
def test_peak():
    memory = json.loads(whystall("peak", "--json").stdout)["memory"]
    node = memory["peaks"][0]
    rates = [step[f"{traffic}_bytes_per_s"] for step in node["by_threads"]
             for traffic in ("read", "write", "copy", "triad")]
    assert node["by_threads"][0]["threads"] == 1 and node["peak_bytes_per_s"] == max(rates)
    if len(memory["peaks"]) == 1:
        assert node["by_threads"][-1]["threads"] == len(os.sched_getaffinity(0))
    # A cache would be faster than this, and a prefetcher would hide the latency.
    assert min(rates) > 0 and node["by_threads"][0]["read_bytes_per_s"] < 1.5e11
    assert node["latencies"][0]["latency_ns"] > 40


def with_free_memory(machine, kib):
    for node in range(len(machine.sockets)):
        machine.write(f"/sys/devices/system/node/node{node}/meminfo",
                      f"Node {node} MemFree: {kib} kB")
    return machine


@pytest.mark.lengthy
def test_record_measures_the_peak_of_each_node_first(tmp_path):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    machine = with_free_memory(Machine("icx", tmp_path, sockets=2), 140_000)
    machine.rate(IMC, 0x0f04, 1e5)
    result = machine.record("--peak", *BRIEFLY)
    memory = result["memory"]
    peaks = [node["peak_bytes_per_s"] for node in memory["peaks"]]

    assert result["run"]["duration_s"] < 2.4
    assert [socket["peak_bytes_per_s"] for socket in memory["sockets"]] == peaks
    assert [latency["from_node"] for latency in memory["peaks"][1]["latencies"]] == [0, 1]
    assert memory["more_copies"] == approx(sum(peaks) / (16 * 64e5) - 1, rel=0.02, abs=1)
    assert memory["copies_of_whole_load"] and "Measured peak" in machine.summary
    assert "Time at each utilisation" in whystall("report", machine.recording).stdout
    assert "peaks" in report(machine.recording, "--from", 0.05)["memory"]


def test_peak_keeps_within_free_memory_and_the_cgroup(tmp_path):
    machine = with_free_memory(Machine("icx", tmp_path), 100_000)
    assert "of free memory" in machine.whystall("peak", status=1).stderr

    machine = Machine("icx", tmp_path)
    machine.write_all("/sys/fs/cgroup", {"memory.max": 200 << 20, "memory.current": 150 << 20})
    machine.write_all("/sys/fs/cgroup/memory", {"memory.limit_in_bytes": 200 << 20,
                                                "memory.usage_in_bytes": 150 << 20})
    result = machine.record("--peak", *BRIEFLY)
    assert "52.4 MB" in unavailable(result)["the peak bandwidth of node 0"]["why"]
