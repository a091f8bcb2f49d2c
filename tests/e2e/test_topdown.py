"""Each CPU's top-down on the scripted PMU, against its vendor's encodings and formulas.

Events are given by their config alone, so one that is encoded wrongly counts 0.
"""

import pytest
from harness import findings, unavailable
from pmu import Machine, cores

pytestmark = pytest.mark.patient

G = 1e9
CYCLES = 3 * G
SAMPLED = ("--", "true")
BRIEFLY = ("-F", 0, *SAMPLED)


def with_siblings(shares):
    """Each remaining node of level 2 is its parent less its sibling."""
    for parent, known, other in [
        ("frontend_bound", "fetch_latency", "fetch_bandwidth"),
        ("bad_speculation", "branch_mispredicts", "machine_clears"),
        ("backend_bound", "memory_bound", "core_bound"),
        ("retiring", "heavy_operations", "light_operations"),
    ]:
        shares[other] = shares[parent] - shares[known]
    return shares


def estimated_memory(stores, fill_buffers_full, backend, retiring):
    """Skylake's and Ice Lake's. Returns rates and shares."""
    rates = {0x140014a3: 1.2 * G, stores: 0.15 * G, 0x040004a3: 1.4 * G, 0x02a6: 0.5 * G,
             0x04a6: 0.4 * G, 0x0c000ca3: 0.9 * G, 0x050005a3: 0.7 * G, 0x060006a3: 0.45 * G,
             0x02d1: 2e9, 0x40d1: 1e9, 0x08d1: 4e9, fill_buffers_full: 1e9}
    l2_hits = 2e9 * (1 + 1e9 / 4e9)
    l2 = l2_hits / (l2_hits + 1e9) * (0.9 - 0.7) / 3
    return rates, {
        "memory_bound": backend * (1.2 + 0.15) / (1.4 + 0.5 + retiring * 0.4 + 0.15),
        "l1_bound": (1.2 - 0.9) / 3, "l2_bound": l2, "l3_bound": (0.7 - 0.45) / 3,
        "dram_bound": 0.45 / 3 + (0.9 - 0.7) / 3 - l2, "store_bound": 0.15 / 3}


def skylake(core_cycles=3, recovery=0.1):
    slots = 4 * core_cycles
    frontend, retiring, bad = 1.5 / slots, 4.2 / slots, (4.7 - 4.2 + 4 * recovery) / slots
    backend = 1 - frontend - retiring - bad
    rates, memory = estimated_memory(0x40a6, 0x01000248, backend, retiring)
    rates |= {0x019c: 1.5 * G, 0x010e: 4.7 * G, 0x02c2: 4.2 * G, 0x010d: 0.1 * G, 0x00c5: 3e8,
              0x010401c3: 1e8, 0x0400019c: 0.2 * G, 0x04c2: 0.7 * G, 0x20003c: 5 * G,
              0x20010d: 0.3 * G, 0x023c: 1.5e9, 0x013c: 2.5e9}
    return rates, with_siblings({
        "frontend_bound": frontend, "retiring": retiring, "bad_speculation": bad,
        "backend_bound": backend, "fetch_latency": 4 * 0.2 / slots,
        "branch_mispredicts": bad * 0.75, "heavy_operations": (4.2 + 0.7 - 4.5) / slots, **memory})


def slots_group(slots, *shares):
    return {0x400: slots * G, **{0x8000 + (i << 8): s * slots * G for i, s in enumerate(shares)}}


def ice_lake():
    drop = 0.15 / 15
    frontend, backend = 0.2 - drop, 0.38 + 5 * 0.04 / 15
    bad = 1 - frontend - backend - 0.3
    rates, memory = estimated_memory(0x020040a6, 0x01040248, backend, 0.3)
    rates |= slots_group(15, 0.3, 0.12, 0.2, 0.38) | {
        0x100d: 0.15 * G, 0x0104010d: 0.04 * G, 0x0500019c: 0.4 * G, 0x00c5: 3e8, 0x010401c3: 1e8,
        0x02c2: 4.5 * G, 0x010e: 5 * G, 0x3079: 0.5 * G, 0x0156: 0.4 * G, 0x01000156: 0.3 * G,
        0x0479: 1 * G}
    return rates, with_siblings({
        "frontend_bound": frontend, "retiring": 0.3, "bad_speculation": bad,
        "backend_bound": backend, "fetch_latency": 5 * 0.4 / 15 - drop,
        "branch_mispredicts": bad * 0.75, "heavy_operations": 0.9 * 0.5 / 15 + 0.3 * 0.1, **memory})


def sapphire_rapids(has_slots=True):
    rates = {0x10ad: 0.18 * G, 0x050021a6: 1.2 * G, 0x03000347: 0.9 * G, 0x05000547: 0.7 * G,
             0x09000947: 0.45 * G, 0x020040a6: 0.15 * G}
    if has_slots:
        rates |= slots_group(18, 0.28, 0.1, 0.2, 0.42, 0.04, 0.07, 0.13, 0.31)
    else:
        shares = {0x01a4: 1, 0x02c2: 0.28, 0x019c: 0.2, 0x02a4: 0.42, 0x01c2: 0.04, 0x08a4: 0.07,
                  0x0600019c: 0.13 / 6, 0x10a4: 0.31}
        rates |= {config: share * 18 * G for config, share in shares.items()}
    return rates, with_siblings({
        "frontend_bound": 0.19, "retiring": 0.28, "bad_speculation": 0.11, "backend_bound": 0.42,
        "fetch_latency": 0.12, "branch_mispredicts": 0.07, "heavy_operations": 0.04,
        "memory_bound": 0.31, "l1_bound": 0.3 / 3, "l2_bound": 0.2 / 3, "l3_bound": 0.25 / 3,
        "dram_bound": 0.45 / 3, "store_bound": 0.15 / 3})


def zen(width, resyncs):
    shares = {0x1000001a0: 0.2, 0x100001ea0: 0.4, 0x1000060a0: 0.05, 0xc1: 0.27, 0x07aa: 0.35,
              0x1000001a0 | width << 24: 0.12 / width, 0x1000000c2: 0.03}
    rates = {config: share * width * CYCLES for config, share in shares.items()}
    return rates | {0xa2d6: 0.6 * G, 0x02d6: 0.8 * G, 0xc3: 3e8, resyncs: 1e8}, with_siblings({
        "frontend_bound": 0.2, "backend_bound": 0.4, "smt_contention": 0.05, "retiring": 0.27,
        "bad_speculation": 0.08, "fetch_latency": 0.12, "memory_bound": 0.3,
        "heavy_operations": 0.03, "branch_mispredicts": 0.06})


def neoverse(width, frontend_penalty, backend_penalty, overcount=0):
    slots, mispredicts, used, retired = width * CYCLES, 0.01, 0.4, 0.9
    rates = {0x10: mispredicts * CYCLES, 0x3a: 4.5 * G, 0x3b: 5 * G, 0x3d: 0.35 * slots,
             0x3e: 0.25 * slots + overcount, 0x3f: 0.6 * slots + overcount}
    return rates, {
        "retiring": retired * used, "bad_speculation": (1 - retired) * used + 4 * mispredicts,
        "frontend_bound": 0.25 - frontend_penalty * mispredicts,
        "backend_bound": 0.35 - backend_penalty * mispredicts}


CPUS = {
    "skl": skylake(), "skx": skylake(), "clx": skylake(), "icx": ice_lake(),
    "spr": sapphire_rapids(), "emr": sapphire_rapids(), "gnr": sapphire_rapids(),
    "cloud": sapphire_rapids(has_slots=False),
    "zen4": zen(6, 0x96), "zen5": zen(8, 0x019f),
    "n1": ({0x23: 0.6 * G, 0x24: 1.2 * G}, {"frontend_bound": 0.2, "backend_bound": 0.4}),
    "n2": neoverse(5, 1, 3, overcount=CYCLES), "n2-r0p3": neoverse(5, 1, 3),
    "v1": neoverse(8, 4, 0), "v2": neoverse(8, 1, 3),
}


def check(machine, rates, shares, *arguments):
    for config, per_s in rates.items():
        machine.rate("[ac][rp][mu]*", config, per_s)
    result = machine.record(*arguments)
    measured = {name: result["cpu"]["topdown_pct"].get(name) for name in shares}
    assert measured == pytest.approx({n: 100 * share for n, share in shares.items()}, abs=0.15)
    assert result["cpu"]["ipc"] == pytest.approx(1.5, abs=0.01)
    assert not [what for what in unavailable(result) if "top-down" in what]
    return result


@pytest.mark.parametrize("model", CPUS)
def test_shares_are_the_vendors(model, tmp_path):
    check(Machine(model, tmp_path), *CPUS[model], *BRIEFLY)


@pytest.mark.parametrize("model", ["icx", "zen4", "v2"])
def test_shares_hold_beside_the_watchdog_and_the_sampler(model, tmp_path):
    machine = Machine(model, tmp_path, smt=True, watchdog=True)
    check(machine, *CPUS[model], *SAMPLED)
    assert any(event.pinned for event in machine.opened() if event.sample_period and event.pid > 0)


@pytest.mark.parametrize("privileged, target, expected", [
    (True, ("-a", "-F", 0, "-d", 0.03), skylake(5 / 2, 0.3 / 2)),
    (True, BRIEFLY, skylake(3 / 2 * (1 + 1.5 / 2.5), 0.3 / 2)),
    (False, BRIEFLY, skylake(3 / 2 * (1 + 1.5 / 2.5))),
], ids=["cores", "thread", "thread-without-any"])
def test_skylake_shares_its_slots_between_siblings(privileged, target, expected, tmp_path):
    machine = Machine("skx", tmp_path, smt=True, watchdog=True, privileged=privileged)
    check(machine, *expected, *target)


def test_ice_lake_in_a_cloud_has_the_same_tree_without_slots(tmp_path):
    machine = Machine("icx", tmp_path)
    machine.pmus["cpu"] = cores.intel(machine.cpus, "icelake", 8)
    machine.set_usual_rates()
    rates, shares = ice_lake()
    rates = {config: per_s for config, per_s in rates.items() if config not in slots_group(
        15, *[0] * 4)} | {0x01a4: 15 * G, 0x019c: 3 * G, 0x02a4: shares["backend_bound"] * 15 * G}
    check(machine, rates, shares, *BRIEFLY)


@pytest.mark.lengthy
def test_taking_turns_is_doubted_only_until_there_have_been_enough(tmp_path):
    machine = Machine("zen4", tmp_path, threads_always_run=True)
    rates = CPUS["zen4"][0] | {0x76: CYCLES, 0xc0: 1.5 * CYCLES}
    for speed, is_doubted in (1, True), (100, False):
        for config, per_s in rates.items():
            machine.rate("cpu", config, speed * per_s)
        result = machine.record("-F", 0, "--", "sleep", 0.1)
        assert result["cpu"]["coverage_pct"] < 50
        assert ("low-coverage" in findings(result)) == is_doubted
        assert (findings(result)["top-down"]["confidence"] == "inferred") == is_doubted


def test_level_1_is_counted_all_the_time_where_there_are_slots(tmp_path):
    machine = Machine("icx", tmp_path, smt=True, watchdog=True)
    cpu = check(machine, *CPUS["icx"], *BRIEFLY)["cpu"]
    coverage = {node["name"]: node["coverage_pct"] for node in cpu["tree"]}
    assert coverage["backend_bound"] == pytest.approx(100)
    assert coverage["dram_bound"] < 60
    assert cpu["ghz"] > 0


def test_counters_that_the_kernel_does_not_mention_are_planned_around(tmp_path):
    """A hypervisor hides SMT, so that there are four counters where eight are expected."""
    machine = Machine("skx", tmp_path, watchdog=True)
    machine.pmus["cpu"].counters = Machine("skl", tmp_path, smt=True).pmus["cpu"].counters
    check(machine, *CPUS["skx"], *BRIEFLY)


def test_groups_that_open_and_never_run_are_split(tmp_path):
    """Something holds a counter, and it is not the watchdog."""
    machine = Machine("zen4", tmp_path, watchdog=True)
    machine.write_all = lambda folder, files, write=machine.write_all: write(
        folder, {"nmi_watchdog": 0} if "nmi_watchdog" in files else files)
    check(machine, *CPUS["zen4"], *BRIEFLY)
    assert max(len(event.members) for event in machine.opened("cpu") if event.pid == 0) == 6
    assert max(len(event.members) for event in machine.opened("cpu") if event.pid > 0) == 5


def test_an_unknown_cpu_gets_the_kernels_own_events(tmp_path):
    machine = Machine("unknown", tmp_path)
    check(machine, {}, {"retiring": 0.3, "backend_bound": 0.4, "memory_bound": 0.25}, *BRIEFLY)

    result = Machine("unknown-to-kernel", tmp_path).record(*BRIEFLY)
    assert result["cpu"]["ipc"] == pytest.approx(1.5, abs=0.01)
    assert "offers no event" in unavailable(result)["top-down"]["why"]


def test_the_kernels_factors_apply_to_its_older_events(tmp_path):
    machine = Machine("unknown", tmp_path)
    machine.pmus["cpu"] = Machine("skl", tmp_path).pmus["cpu"]
    rates, shares = skylake()
    level_1 = ["frontend_bound", "bad_speculation", "backend_bound", "retiring"]
    check(machine, rates | {0x0100030d: 0.1 * G}, {name: shares[name] for name in level_1},
          *BRIEFLY)
