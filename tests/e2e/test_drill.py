"""Figures for each function, and --drill, against the scripted PMU and the arm64 guest."""

import functools
import os
import re
import subprocess

import pytest
from guest import ARM64
from harness import findings, program, report, running, unavailable, whystall
from pages import assert_row, selected, shown, write_page
from pmu import Machine

pytestmark = pytest.mark.patient

SPOTS = program("sampled/spots")
THIN = "IPC of each function"
CYCLES = 3e9
# As union perf_mem_data_src has them.
LOAD, STORE, HITM = 0x02, 0x04, 0x10 << 19
ADDRESS_AND_SOURCE = 1 << 3 | 1 << 15

# From Intel's and AMD's tables.
INSTRUCTIONS, SLOTS, NOT_DELIVERED, RETIRED = 0xc0, 0x01a4, 0x019c, 0x02c2
BACKEND_SLOTS, MEMORY_SLOTS, MISPREDICT_SLOTS = 0x02a4, 0x10a4, 0x08a4
STALLS_L1D, STALLS_L2 = 0x03000347, 0x05000547
L3_HIT, MISPREDICTS, UNCACHED = 0x04d1, 0xc5, 0x04d4
SLOW_LOADS, STORES, LOADS_AUX = 0x01cd, 0x02cd, 0x8203
ZEN_BACKEND, ZEN_OPS, ZEN_DISPATCHED, ZEN_WAITS, ZEN_LOAD_WAITS = (
    0x100001ea0, 0xc1, 0x07aa, 0x02d6, 0xa2d6)


@functools.cache
def symbol(name):
    """Its start and size."""
    table = subprocess.check_output(["nm", "-S", SPOTS], text=True)
    return tuple(int(n, 16) for n in re.search(rf"(\w+) (\w+) \w {name}\n", table).groups())


def with_ipc(result, *names):
    """These functions. Their sampling is paced by what a sample costs, which a busy VM inflates."""
    functions = {function["name"]: function for function in result["profile"]["functions"]}
    if not all("ipc" in functions[name] for name in names):
        assert any("ipc" in each for each in functions.values()) or THIN in unavailable(result)
        pytest.skip("samples are so dear on this machine that too few were taken")
    return functions


def per_cycle(machine, rates):
    for config, rate in rates.items():
        machine.rate("cpu", config, rate * CYCLES)


def l3_bound(machine):
    per_cycle(machine, {SLOTS: 6, BACKEND_SLOTS: 4.8, MEMORY_SLOTS: 4.2, RETIRED: 0.6,
                        NOT_DELIVERED: 0.3, STALLS_L1D: 0.6, STALLS_L2: 0.6, L3_HIT: 0.01})
    return machine


def plant_accesses(machine, pmu, loads, stores, offsets):
    for function, offset in zip(["left", "right"], offsets):
        address = symbol("counters")[0] + offset
        machine.spot(pmu, loads, symbol(function), 1e7, address=address, source=LOAD | HITM)
        machine.spot(pmu, stores, symbol(function), 1e7, address=address, source=STORE)


def drill(machine, *args):
    """Each level takes a tick in which the program runs, so its time is CPU time."""
    return machine.record("--drill", *args, "--", SPOTS, "share", 650)


def profile_for(result, purpose):
    return next(event for event in result["event_profiles"] if event["purpose"] == purpose)


def sampled(machine, config):
    return [event for event in machine.opened("cpu") if event.code == config and event.freq]


@pytest.mark.lengthy
def test_each_function_has_its_own_ipc_and_top_down(tmp_path, browse):
    machine = Machine("spr", tmp_path)
    planted = {
        "left": {INSTRUCTIONS: 0.3, BACKEND_SLOTS: 4.8, MEMORY_SLOTS: 4.2, RETIRED: 0.3,
                 NOT_DELIVERED: 0.6},
        "right": {INSTRUCTIONS: 3.6, BACKEND_SLOTS: 0.6, MEMORY_SLOTS: 0.3, RETIRED: 3.6,
                  NOT_DELIVERED: 1.2}}
    for function, rates in planted.items():
        for config, rate in {**rates, SLOTS: 6}.items():
            machine.spot("cpu", config, symbol(function), rate * CYCLES)
    result = machine.record("-F", 8000, "--", SPOTS, "share", 1200)
    functions = with_ipc(result, "left", "right")
    assert functions["left"]["ipc"] == pytest.approx(0.3, rel=0.1)
    assert functions["right"]["ipc"] == pytest.approx(3.6, rel=0.1)
    assert functions["left"]["topdown_pct"] == pytest.approx(
        {"retiring": 5, "bad_speculation": 5, "frontend_bound": 10, "backend_bound": 80,
         "memory_bound": 70}, abs=5)
    assert functions["right"]["topdown_pct"]["retiring"] == pytest.approx(60, abs=5)
    assert "ipc" not in functions["main"] and "event_profiles" not in result
    assert max(len(event.members) for event in sampled(machine, 0x3c)) == 4

    text = whystall("report", machine.recording).stdout
    assert re.search(r"IPC +retire +bad +front +back +mem +function", text)
    svg = whystall("export", "--format", "svg", "--color", "cpi", machine.recording).stdout
    colours = dict(reversed(pair) for pair in re.findall(r"class='frame (\S+)'.*<title>(\w+)", svg))
    assert (colours["left"], colours["right"], colours["main"]) == ("ipc0", "ipc4", "ipc0")

    page = browse(write_page(tmp_path, machine.recording), "tab=bottom-up&search=left")
    page.do("click", "[aria-label='Show top-down as columns']")
    left = functions["left"]
    assert_row(page.table("functions")[0], left | left["topdown_pct"], "ipc", "memory_bound")
    page.drag(0.05, 0.8)
    part = report(machine.recording, *selected(page))["profile"]["functions"]
    (ipc,) = (function.get("ipc") for function in part if function["name"] == "left")
    text = page.table("functions")[0]["ipc"]
    assert ipc == (shown(text) if text else None)
    page.do("click", "button:text-is('Flame graph')")
    page.do("click", "button:text-is('CPI')")
    assert "stalled" in page.text(".flame-legend")


@pytest.mark.lengthy
def test_impossible_ipc_is_refused(tmp_path):
    machine = Machine("spr", tmp_path)
    machine.spot("cpu", INSTRUCTIONS, symbol("chase"), 9 * CYCLES)
    result = machine.record("-F", 8000, "--topdown", 0, "--", SPOTS, "chase", 600)
    if THIN in unavailable(result):
        pytest.skip("samples are so dear on this machine that too few were taken")
    (chase,) = [each for each in result["profile"]["functions"] if each["name"] == "chase"]
    assert "ipc" not in chase
    assert "more than the core can do" in unavailable(result)["IPC of some functions"]["why"]


@pytest.mark.lengthy
def test_hybrid_cpu_has_ipc_though_the_clock_takes_the_main_samples(tmp_path):
    machine = Machine("hybrid", tmp_path)
    machine.spot("cpu_core", INSTRUCTIONS, symbol("chase"), 0.25 * CYCLES)
    options = machine.options()
    enter = options["preexec_fn"]
    options["preexec_fn"] = lambda: (enter(), os.sched_setaffinity(0, {0}))
    whystall("record", "-o", machine.recording, "-F", 4000, "--topdown", 0, "--", SPOTS, "chase",
             900, **options)
    result = report(machine.recording)
    assert result["profile"]["event"] == "cpu-clock"
    assert with_ipc(result, "chase")["chase"]["ipc"] == pytest.approx(0.25, rel=0.1)
    assert THIN in unavailable(report(machine.recording, "--from", 0.2, "--to", 0.21))


@pytest.mark.lengthy
def test_drill_finds_false_sharing_and_mmio_reads(tmp_path, browse):
    machine = l3_bound(Machine("spr", tmp_path))
    machine.spot("cpu", L3_HIT, symbol("left"), 1e7)
    machine.spot("cpu", UNCACHED, symbol("right"), 1e6)
    machine.write("sys/class/net/lo/ifindex", 1)
    plant_accesses(machine, "cpu", SLOW_LOADS, STORES, offsets=[0, 8])
    result = drill(machine, "--nic", "lo")

    bottleneck = profile_for(result, "bottleneck")
    assert (bottleneck["node"], bottleneck["event"], bottleneck["precise"]) == (
        "l3_bound", "mem_load_retired.l3_hit", True)
    assert [function["name"] for function in bottleneck["functions"]] == ["left"]
    assert [function["name"] for function in profile_for(result, "mmio")["functions"]] == ["right"]
    for config in L3_HIT, SLOW_LOADS, STORES, UNCACHED:
        assert {event.precise_ip for event in sampled(machine, config)} == {2}
    load = sampled(machine, SLOW_LOADS)[0]
    assert (load.leader.code, load.config1) == (LOADS_AUX, 30)
    assert load.sample_type & ADDRESS_AND_SOURCE == ADDRESS_AND_SOURCE

    [line] = result["cache_lines"]["lines"]
    assert (line["address"], line["sharing"]) == (hex(symbol("counters")[0]), "false")
    assert line["variable"].startswith("counters+")
    assert [(access["offset"], access["function"]) for access in line["accesses"]] == [
        (0, "left"), (8, "right")]
    assert "counters" in findings(result)["false-sharing"]["summary"]
    for title in "Where it is l3_bound", "MMIO reads by function", "Contended cache lines":
        assert title in machine.summary
    annotated = report(machine.recording, "--event", bottleneck["event"], "--annotate", "left")
    assert annotated["annotation"]["precise"]

    page = browse(write_page(tmp_path, machine.recording))
    assert_row(page.table("cache-lines")[0], line, "loads", "stores", "hitm")
    page.do("click", "#cache-lines tbody tr")
    assert [row["function"] for row in page.table(f"line {line['address']}")] == ["left", "right"]
    page.go_to("Bottom-up")
    page.do("selectOption", "select", bottleneck["event"])
    assert_row(page.table("functions")[0], bottleneck["functions"][0], "self_samples")
    assert page.text("#code h2") == "left"
    page.drag(0.9, 0.99)
    part = profile_for(report(machine.recording, *selected(page)), "bottleneck")
    assert bottleneck["samples"] > part["samples"] == shown(page.text(".tools .term").split()[0])


@pytest.mark.lengthy
def test_drill_on_amd_uses_ibs_and_finds_true_sharing(tmp_path):
    machine = Machine("zen4", tmp_path)
    per_cycle(machine, {ZEN_BACKEND: 5.4, ZEN_OPS: 0.6, ZEN_DISPATCHED: 0.6, ZEN_WAITS: 0.8,
                        ZEN_LOAD_WAITS: 0.7})
    plant_accesses(machine, "ibs_op", 0, 0, offsets=[16, 16])
    result = drill(machine)
    bottleneck = profile_for(result, "bottleneck")
    assert (bottleneck["node"], bottleneck["event"], bottleneck["precise"]) == (
        "memory_bound", "ibs_op", True)
    assert result["cache_lines"]["lines"][0]["sharing"] == "true"
    assert "true-sharing" in findings(result) and "precise samples" not in unavailable(result)


@pytest.mark.lengthy
def test_drill_without_pebs_falls_back_and_says_so(tmp_path):
    machine = l3_bound(Machine("cloud", tmp_path))
    result = drill(machine)
    bottleneck = profile_for(result, "bottleneck")
    assert (bottleneck["event"], bottleneck["precise"]) == ("mem_load_retired.l3_hit", False)
    assert bottleneck["samples"] > 0
    tried = [event.precise_ip for event in machine.attempts("cpu") if event.code == L3_HIT]
    assert tried[:3] == [2, 1, 0]
    assert {"precise samples", "contended cache lines"} <= unavailable(result).keys()


def test_drill_follows_mispredicts_and_samples_no_addresses(tmp_path):
    machine = Machine("spr", tmp_path)
    per_cycle(machine, {SLOTS: 6, BACKEND_SLOTS: 0.6, RETIRED: 1.2, NOT_DELIVERED: 0.6,
                        MISPREDICT_SLOTS: 3.3, MISPREDICTS: 0.02})
    bottleneck = profile_for(drill(machine), "bottleneck")
    assert (bottleneck["node"], bottleneck["event"]) == (
        "branch_mispredicts", "br_misp_retired.all_branches")
    assert sampled(machine, MISPREDICTS) and not sampled(machine, SLOW_LOADS)


@pytest.mark.lengthy
def test_an_event_with_a_period_or_precision_is_sampled_as_well_as_counted(tmp_path):
    machine = Machine("spr", tmp_path)
    machine.rate("cpu", MISPREDICTS, 1e6)
    result = machine.record("-e", "branch-misses:pp,page-faults/freq=500/,cs/period=10/", "--",
                            SPOTS, "chase", 50)
    counts = {counter["event"]: counter["count"] for counter in result["counters"]}
    profiles = {event["event"]: event["samples"] for event in result["event_profiles"]}
    assert set(counts) - set(profiles) == {"cs/period=10/"} and len(profiles) == 2
    assert 0 < profiles["page-faults/freq=500/"] < counts["page-faults/freq=500/"]
    assert "freq=" in unavailable(result)["samples of cs/period=10/"]["remedy"]
    assert "--sample" not in machine.summary
    machine.record("-e", "cs", "--", "true")
    assert "record --sample EVENT" in machine.summary


@pytest.mark.lengthy
def test_a_further_event_is_sampled_among_two_thousand_threads(recording):
    with running(program("profile/crowd"), 2000, 1e5, stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout.readline() == "ready\n"
        print(file=crowd.stdin, flush=True)
        whystall("record", "-o", recording, "--sample", "task-clock", "-d", 0.3, "-p", crowd.pid)
    result = report(recording)
    (further,) = result["event_profiles"]
    assert further["samples"] > result["profile"]["samples"] / 4


@pytest.mark.lengthy
def test_without_counters_drill_and_the_cpi_graph_say_why(tmp_path):
    machine = Machine("no-pmu", tmp_path)
    result = machine.record("--drill", "--", SPOTS, "chase", 20)
    assert "needs hardware counters" in unavailable(result)["the bottleneck's own event"]["why"]
    export = whystall("export", "--format", "svg", "--color", "cpi", machine.recording, status=1)
    assert "needs samples of instructions" in export.stderr and not export.stdout


@ARM64.runs("whystall record -F 1000 --topdown 0 -o run.why -- nested 400")
def test_arm64_ipc_of_a_function_its_cpi_graph_and_its_instructions(outcome):
    result = report(outcome / "run.why", "--annotate", "inner")
    inner = result["profile"]["functions"][0]
    assert (inner["name"], inner["ipc"]) == ("inner", pytest.approx(0.5, rel=0.05))
    instructions = result["annotation"]["instructions"]
    assert {"ldr", "str"} <= {item["text"].split()[0] for item in instructions}
    svg = whystall("export", "--format", "svg", "--color", "cpi", outcome / "run.why").stdout
    assert re.search(r"class='frame ipc1'.*<title>inner\n.*\n.*, IPC 0\.\d\d, CPI", svg)
