"""The built-in tables and the loader of --metrics, held against the vendors' own files.

The vendors' formulas are worked out here by Python itself, apart from whystall's evaluator.
"""

import functools
import json
import math
import random
import re
import subprocess

import pytest
from harness import program, reference
from pmu import Machine

pytestmark = pytest.mark.patient

INTEL = {"skx": "SKX", "icx": "ICX", "spr": "SPR", "emr": "EMR", "gnr": "GNR"}
LINUX = {"skx": "x86/skylakex", "icx": "x86/icelakex", "spr": "x86/sapphirerapids",
         "zen4": "x86/amdzen4", "zen5": "x86/amdzen5", "n2": "arm64/arm/neoverse-n2-v2",
         "n2-early": "arm64/arm/neoverse-n2-v2", "v2": "arm64/arm/neoverse-n2-v2"}
ARM = {"n1": "n1", "n2-early": "n2", "n2": "n2-r0p3", "v1": "v1", "v2": "v2"}
WIDTHS = {"n2": 5, "n2-early": 5, "v2": 8}
FACTS = {"cpus": 64, "cores": 32, "sockets": 2, "chas": 28, "tsc_hz": 2.5e9, "duration_s": 2}
LEVEL_1 = {"frontend_bound", "bad_speculation", "backend_bound", "retiring"}
AMD_NAMES = {"latency": "fetch_latency", "bandwidth": "fetch_bandwidth",
             "mispredicts": "branch_mispredicts", "restarts": "machine_clears",
             "memory": "memory_bound", "cpu": "core_bound", "fastpath": "light_operations",
             "microcode": "heavy_operations"}
PERF_NAME = r"(?<![\w.])#?[A-Za-z_](?:[\w.:@]|\\.)*"

# Counts for each cycle, to within 10%, that leave every node a share above 0. The first match wins.
PLAUSIBLE = {
    r"thread_any": 1.7, r"slots(_p)?$(?<!retire_slots)(?<!retired.slots)(?<!_slots)": 6,
    r"^cycles$": 1, r"one_thread_active": 0.004, r"ref_xclk": 0.01, r"^instructions$": 0.9,
    r"^topdown-(be-bound|retiring)": 2, r"^topdown-(fe|bad|mem)": 1, r"^topdown-": 0.5,
    r"uops_issued|op_spec|op_disp": 1.4, r"retire_slots|retired.slots|op_retired|ret_ops": 1.1,
    r"not_delivered.core|from_frontend$": 0.6, r"stalls_total|\.not_complete": 0.7,
    r"stalls_mem_any|bound_on_loads|with_data_rd": 0.5, r"stalls_l1d": 0.35, r"stalls_l2": 0.25,
    r"stalls_l3": 0.15, r"^stall_slot$": 3.5, r"^stall_slot": 1.7, r"dec0$|mite_uops": 0.3,
    r"": 0.03}


def run_driver(cpu, paths, requests):
    return subprocess.run([program("metrics/metrics-driver"), cpu, *paths], text=True,
                          input="".join(map(json.dumps, requests)), capture_output=True)


def ask_each(cpu, paths, requests):
    done = run_driver(cpu, paths, requests)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def ask(cpu, *paths, **request):
    return ask_each(cpu, paths, [request])[0]


def refusal(cpu, *paths):
    done = run_driver(cpu, paths, [])
    assert done.returncode == 1
    return done.stderr


@functools.cache
def read(path):
    return json.loads(path.read_text())


def perfmon(cpu, pattern):
    return read(next(reference(f"pmu/perfmon/{INTEL[cpu]}").glob(pattern)))


def linux_entries(cpu):
    tree = reference("pmu/linux-pmu-events")
    standards = {(entry.get("MetricName") or entry["EventName"]).lower(): entry
                 for file in tree.glob("arm64/*.json") for entry in read(file)}
    return [{**standards.get(entry.get("ArchStdEvent", "").lower(), {}), **entry}
            for file in sorted((tree / LINUX[cpu]).glob("*.json")) for entry in read(file)]


def plausible_counts(cpu, spellings, seed):
    """Spellings of one event get one count."""
    events = ask(cpu, counts=dict.fromkeys(spellings, 1))["events"]

    def count(name):
        usual = next(rate for pattern, rate in PLAUSIBLE.items() if re.search(pattern, name))
        return 1e9 * usual * random.Random(f"{seed} {name}").uniform(0.9, 1.1)

    return {spelling: count(events[spelling]["name"]) for spelling in spellings}


def values(reply, key="value"):
    return {name: metric[key] for name, metric in reply["metrics"].items()}


def node_name(name):
    return name.lower().removeprefix("tma_").replace("l3_miss_bound", "dram_bound")


def perfmon_values(cpu, counts, smt):
    constants = {"HYPERTHREADING_ON": smt, "THREADS_PER_CORE": 1 + smt, "SYSTEM_TSC_FREQ": 2.5e9,
                 "SOCKET_COUNT": 2, "CORES_PER_SOCKET": 16, "CHAS_PER_SOCKET": 28, "20": 20,
                 "DURATIONTIMEINMILLISECONDS": 2000,
                 "system.sockets[0].cpus.count * system.socket_count": 64}
    found = {}
    for metric in perfmon(cpu, "metrics/*_metrics.json")["Metrics"]:
        if "[0]" in metric["Formula"] or any(e["Name"] not in counts for e in metric["Events"]):
            continue
        scope = {"DURATIONTIMEINSECONDS": 2,
                 **{each["Alias"]: counts[each["Name"]] for each in metric["Events"]},
                 **{each["Alias"]: constants[each["Name"]] for each in metric["Constants"]}}
        found[node_name(metric["MetricName"])] = eval(metric["Formula"].replace("> =", ">="), scope)
    return found


def perfmon_counts(cpu, seed):
    """Counts under Intel's spellings, and beside them the latencies that its file gives."""
    names = {event["Name"] for metric in perfmon(cpu, "metrics/*_metrics.json")["Metrics"]
             for event in metric["Events"]}
    counted = [name for name in names if not re.search("one_unit|percore|FREERUN|retire_lat", name)]
    latencies = perfmon(cpu, "metrics/*latency.json")["Data"] if cpu == "gnr" else {}
    return (plausible_counts(cpu, counted, seed),
            {f"{name}:retire_latency": figures["MEAN"] for name, figures in latencies.items()})


class Perf:
    """The metrics of a pmu-events folder, as perf would work them out."""

    def __init__(self, cpu):
        self.metrics = {entry["MetricName"]: entry for entry in linux_entries(cpu)
                        if "MetricName" in entry}
        self.cpu = cpu
        self.constants = {"#num_packages": 2, "#num_dies": 2, "#num_cores": 32, "#has_pmem": 0,
                          "#num_cpus_online": 64, "#system_tsc_freq": 2.5e9, "duration_time": 2,
                          "#slots": WIDTHS.get(cpu), "#core_wide": 0, "#smt_on": 0}
        self.words = {"if", "else", "min", "max", "d_ratio", "has_event"}

    def formula(self, name):
        text = self.metrics[name]["MetricExpr"]
        text = text.replace("strcmp_cpuid_str(0x410fd493)", str(int(self.cpu == "n2")))
        text = text.replace("strcmp_cpuid_str(0x410fd490)", str(int(self.cpu != "v2")))
        return re.sub(r"source_count\([\w.]+\)", "28", text)

    def spellings(self):
        names = set(re.findall(PERF_NAME, " ".join(map(self.formula, self.metrics))))
        return [name.replace("\\", "") for name in names - self.words - set(self.metrics)
                if name.lower() not in self.constants]

    def values(self, counts, **facts):
        constants = {**self.constants, **{f"#{name}": fact for name, fact in facts.items()}}

        def replace(match):
            name = match[0]
            if name in self.words:
                return name
            if name in self.metrics:
                return f"({unscaled(name)!r})"
            return repr(constants.get(name.lower(), counts.get(name.replace("\\", ""))))

        @functools.cache
        def unscaled(name):
            return eval(re.sub(PERF_NAME, replace, self.formula(name)),
                        {"d_ratio": lambda a, b: a / b if b else 0, "has_event": lambda _: 1})

        def scale(entry):
            return float(re.match(r"[\d.]+(e-?\d+)?", entry.get("ScaleUnit", "1"))[0])

        return {node_name(name): unscaled(name) * scale(entry)
                for name, entry in self.metrics.items()}


def assert_same(ours, theirs, names):
    assert names
    assert {name: ours[name] for name in names} == pytest.approx({n: theirs[n] for n in names})


def nodes(reply):
    return {name for name, metric in reply["metrics"].items() if metric["level"]}


@pytest.mark.parametrize("cpu, smt", [*((cpu, 0) for cpu in INTEL), ("skx", 1), ("icx", 1)])
def test_built_in_nodes_give_what_intels_formulas_do(cpu, smt):
    for seed in range(3):
        counts, _ = perfmon_counts(cpu, seed)
        reply = ask(cpu, counts=counts, smt_on=smt, core_wide=1)
        assert len(nodes(reply)) == 19
        assert_same(values(reply), perfmon_values(cpu, counts, smt), nodes(reply))
        assert all(values(reply)[name] > 0 for name in LEVEL_1)


def test_one_skylake_thread_of_two_gets_perfs_estimate():
    perf = Perf("skx")
    counts = plausible_counts("skx", perf.spellings(), 0)
    reply = ask("skx", counts=counts, smt_on=1, core_wide=0)
    assert_same(values(reply), perf.values(counts, smt_on=1), nodes(reply))
    assert "cpu_clk_unhalted.thread_any" not in reply["metrics"]["retiring"]["events"]


@pytest.mark.parametrize("cpu", ["zen4", "zen5"])
def test_built_in_nodes_give_what_amds_formulas_do(cpu):
    perf = Perf(cpu)
    for seed in range(3):
        counts = plausible_counts(cpu, perf.spellings(), seed)
        theirs = {AMD_NAMES.get(name.split("_")[-1], name): value
                  for name, value in perf.values(counts).items()
                  if name.startswith((*LEVEL_1, "smt_contention"))}
        reply = ask(cpu, counts=counts)
        assert nodes(reply) == set(theirs)
        assert_same(values(reply), theirs, nodes(reply))


@pytest.mark.parametrize("cpu", ARM)
def test_neoverse_events_and_nodes_are_arms(cpu):
    spec = read(reference(f"pmu/arm-telemetry/neoverse-{ARM[cpu]}.json"))
    counts = plausible_counts(cpu, list(spec["events"]), 0)
    reply = ask(cpu, counts=counts)
    names = {name: name.replace("bound", "stalled_cycles") if cpu == "n1" else name
             for name in nodes(reply)}
    assert len(names) == (2 if cpu == "n1" else 4)
    assert_same(values(reply), {ours: eval(spec["metrics"][theirs]["formula"], dict(counts))
                                for ours, theirs in names.items()}, names)
    for name in events_in_use(reply) - {"cycles"}:
        code = number(spec["events"][name.upper()], "code")
        assert terms(reply["events"][name]) == {"event": code}


@pytest.mark.parametrize("cpu", INTEL)
def test_every_perfmon_metric_loads_and_travels(cpu):
    counts, latencies = perfmon_counts(cpu, 0)
    reply = ask(cpu, reference("pmu/perfmon"), counts=counts, smt_on=1, core_wide=1, **FACTS)
    theirs = perfmon_values(cpu, {**counts, **latencies}, 1)
    listed = perfmon(cpu, "metrics/*_metrics.json")["Metrics"]
    assert {node_name(metric["MetricName"]) for metric in listed} <= set(reply["metrics"])
    assert len(theirs) > 0.95 * len(listed)
    assert_same(values(reply), theirs, theirs)
    assert values(reply, "value_elsewhere") == values(reply)
    assert reply["metrics"]["dtlb_load"]["parent"] == "l1_bound"
    assert reply["metrics"]["icache_misses"]["sample_event"] == "frontend_retired.l2_miss"
    order = list(reply["metrics"])
    assert all(order.index(metric["parent"]) < order.index(name)
               for name, metric in reply["metrics"].items() if metric["level"] > 1)
    unresolved = {name for name in events_in_use(reply) if "terms" not in reply["events"][name]}
    assert {name for name in unresolved if not kernel_names(name)} == set()


@pytest.mark.parametrize("cpu", INTEL)
def test_perfmons_files_in_perfs_grammar_load(cpu):
    file = next(reference(f"pmu/perfmon/{INTEL[cpu]}/metrics/perf").glob("*.json"))
    assert {node_name(m["MetricName"]) for m in read(file)} <= set(ask(cpu, file)["metrics"])


@pytest.mark.parametrize("cpu", LINUX)
def test_every_metric_of_linux_loads_and_travels(cpu):
    perf = Perf(cpu)
    counts = plausible_counts(cpu, perf.spellings(), 0)
    reply = ask(cpu, reference("pmu/linux-pmu-events"), counts=counts, core_wide=1, **FACTS)
    theirs = perf.values(counts, core_wide=1)
    assert set(theirs) <= set(reply["metrics"])
    assert_same(values(reply), theirs, [name for name in theirs if reply["metrics"][name]["loaded"]
                                        or name in LEVEL_1])
    assert values(reply, "value_elsewhere") == values(reply)
    if cpu in INTEL:
        assert reply["metrics"]["dtlb_load"].items() >= {"parent": "l1_bound", "level": 4}.items()


def kernel_names(event):
    return event in ("cycles", "instructions", "ref-cycles", "slots") or "topdown-" in event


def events_in_use(reply):
    return {event for metric in reply["metrics"].values() for event in metric["events"]}


def terms(event):
    pairs = (term.split("=") for term in event["terms"].split(","))
    return {key: int(value, 0) for key, value in pairs if int(value, 0)}


def number(entry, key):
    return int(entry.get(key, "0").split(",")[0], 0)


def vendor_terms(entry):
    register = {0x1a6: "offcore_rsp", 0x3f6: "ldlat", 0x3f7: "frontend"}
    fields = {"event": "EventCode", "umask": "UMask", "cmask": "CounterMask", "inv": "Invert",
              "edge": "EdgeDetect", "any": "AnyThread",
              register.get(number(entry, "MSRIndex")): "MSRValue"}
    return {term: number(entry, key) for term, key in fields.items() if number(entry, key)}


def built_in_events(cpu, vendor):
    """Those that any variant counts or any node samples on, and any that the vendor names."""
    replies = ask_each(cpu, [], [{"counts": dict.fromkeys(vendor, 1), "smt_on": 1}, {}])
    return {event["name"]: event for reply in replies for event in reply["events"].values()
            if "terms" in event}


def split_cmask(name):
    base, _, cmask = name.partition(":cmask=")
    return base, {"cmask": int(cmask)} if cmask else {}


@pytest.mark.parametrize("cpu", INTEL)
def test_built_in_events_are_encoded_as_intel_says(cpu):
    vendor = {e["EventName"].lower(): e for e in perfmon(cpu, "events/*_core.json")["Events"]}
    events = built_in_events(cpu, vendor)
    counters = 0xf if cpu == "skx" else 0xff
    if cpu == "skx":
        vendor["cpu_clk_unhalted.thread_any"] = vendor["cpu_clk_unhalted.thread_p_any"]
        for name, places in (("dram", "local remote"), ("remote_dram", "remote")):
            parts = [vendor[f"offcore_response.all_{request}.l3_miss_{place}_dram"
                            ".snoop_miss_or_no_fwd"]
                     for request in ("data_rd", "rfo") for place in places.split()]
            joined = functools.reduce(int.__or__, (number(part, "MSRValue") for part in parts))
            vendor[f"ocr.reads_to_core.{name}"] = {**parts[0], "MSRValue": hex(joined)}
    assert len(events) > 35
    for name, event in events.items():
        base, changes = split_cmask(name)
        entry = vendor[base]
        assert terms(event) == {**vendor_terms(entry), **changes}, name
        assert event["precise"] == bool(number(entry, "Precise") or number(entry, "PEBS")), name
        if "Fixed" not in entry["Counter"]:
            allowed = sum(1 << int(counter) for counter in entry["Counter"].split(","))
            assert (event["counters"] or counters) == allowed, name


@pytest.mark.parametrize("cpu", ["zen4", "zen5"])
def test_built_in_events_are_encoded_as_amd_says(cpu):
    vendor = {entry["EventName"]: entry for entry in linux_entries(cpu) if "EventName" in entry}
    events = built_in_events(cpu, vendor)
    assert events.pop("ibs_op")["precise"] and len(events) == 13
    for name, event in events.items():
        base, changes = split_cmask(name)
        assert terms(event) == {**vendor_terms(vendor[base]), **changes}, name


@pytest.mark.parametrize("cpu, tree, spelling, pmu, config", [
    ("spr", "perfmon", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD", "uncore_cha",
     {"event": 0x35, "umask": 0xc817fe01}),
    ("spr", "perfmon", "UNC_IIO_DATA_REQ_OF_CPU.MEM_READ.PART0", "uncore_iio",
     {"event": 0x83, "umask": 4, "ch_mask": 1, "fc_mask": 7}),
    ("spr", "perfmon", "UNC_UPI_TxL_FLITS.ALL_DATA", "uncore_upi", {"event": 2, "umask": 0xf}),
    ("skx", "perfmon", "UNC_CHA_TOR_INSERTS.IA_MISS:filter1=0x40432", "uncore_cha",
     {"event": 0x35, "umask": 0x21, "config1": 0x40432 << 32}),
    ("icx", "perfmon", "OCR.DEMAND_RFO.L3_MISS:ocr_msr_val=0x103b800002", "cpu",
     {"event": 0xb7, "umask": 1, "offcore_rsp": 0x103b800002}),
    ("icx", "perfmon", "INST_RETIRED.ANY_P:SUP", "cpu", {"event": 0xc0}),
    ("zen4", "linux-pmu-events", "umc_cas_cmd.rd", "amd_umc", {"event": 0xa, "rdwrmask": 1}),
    ("v2", "linux-pmu-events", "L2D_CACHE_REFILL", "cpu", {"event": 0x17}),
])
def test_loaded_events_find_their_pmu_and_encoding(cpu, tree, spelling, pmu, config):
    event = ask(cpu, reference(f"pmu/{tree}"), counts={spelling: 1})["events"][spelling]
    assert (event["pmu"], terms(event)) == (pmu, config)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def linux_metrics(folder, **formulas):
    return write(folder / "mine.json", [{"MetricName": name, "MetricExpr": formula}
                                        for name, formula in formulas.items()])


@pytest.fixture
def checkout(tmp_path):
    """A perfmon tree of two made-up models, one of which has no built-in table."""
    rows = ["Family-model,Version,Filename,EventType"]
    for model, cpu, code in (("AAA", "8F", "0x11"), ("BBB", "8C", "0x22")):
        write(tmp_path / model / "events/core.json", {"Events": [
            {"EventName": "WALK.ANY", "EventCode": code, "UMask": "0x01", "Counter": "0,1"}]})
        write(tmp_path / model / "metrics/metrics.json", {"Metrics": [
            {"MetricName": name, "Level": level, "ParentCategory": parent, "Category": "TMA",
             "UnitOfMeasure": "percent", "Formula": "100 * a / b if 2 > = 1 else 0",
             "Events": [{"Name": "WALK.ANY:c1:e1", "Alias": "a"},
                        {"Name": "CPU_CLK_UNHALTED.THREAD", "Alias": "b"}],
             "Threshold": {"Formula": "a > 5", "ThresholdMetrics": [
                 {"Alias": "a", "Value": f"metric_TMA_..{name}(%)"}]}}
            for name, level, parent in (("Retiring", 1, ""), ("Walks", 3, "Core_Bound"))]})
        rows += [f"GenuineIntel-6-{cpu},V1,/{model}/{file}.json,core"
                 for file in ("events/core", "metrics/metrics")]
    write(tmp_path / "mapfile.csv", "\n".join(rows))
    return tmp_path


def test_the_mapfile_picks_the_model_and_a_known_cpu_keeps_its_nodes(checkout):
    counts = {"cycles": 200, "cpu/walk.any,edge,cmask=0x1/": 50}
    known = ask("spr", checkout, counts=counts)
    assert terms(known["events"]["walk.any:cmask=1:edge=1"]) == {
        "event": 0x11, "umask": 1, "cmask": 1, "edge": 1}
    assert [known["metrics"]["walks"][key] for key in ("value", "parent", "threshold")] == [
        25, "core_bound", "walks>5"]
    assert not known["metrics"]["retiring"]["loaded"]
    unknown = ask("GenuineIntel-6-8C-1", checkout, counts=counts)
    assert terms(unknown["events"]["walk.any:cmask=1:edge=1"])["event"] == 0x22
    assert values(unknown)["retiring"] == values(unknown, "value_elsewhere")["retiring"] == 25


@pytest.mark.parametrize("cpu, path, words", [
    ("spr", "BBB", "is for GenuineIntel-6-8C, but this CPU is GenuineIntel-6-8F-8"),
    ("spr", "BBB/events/core.json", "is for GenuineIntel-6-8C"),
    ("zen4", "", "does not list this CPU, AuthenticAMD-25"),
    ("", "", "--cpu"),
    ("spr", "CCC", "No such file"),
])
def test_files_for_another_cpu_are_refused(checkout, cpu, path, words):
    assert words in refusal(cpu, checkout / path)


@pytest.mark.parametrize("content, words", [
    ('[{"MetricName": "a",\n', "mine.json:2: not valid JSON"),
    ("[1, null, {}]", "holds no events and no metrics"),
    ([{"ArchStdEvent": "LOST"}], "ArchStdEvent 'LOST'"),
    ([{"MetricName": "a", "MetricExpr": "cycles +"}], "mine.json: metric 'a': expected a name"),
    ([{"MetricName": "a", "MetricExpr": "cycles instructions"}], "expected an operator"),
    ([{"MetricName": "a", "MetricExpr": "1", "MetricThreshold": "a >"}], "in its threshold"),
    ({"Metrics": [{"MetricName": "A", "Formula": "a"}]}, "mine.json: metric 'A': 'a' is no event"),
])
def test_a_faulty_file_is_named_with_its_fault(tmp_path, content, words):
    assert words in refusal("icx", write(tmp_path / "mine.json", content))


def test_a_users_metric_may_use_others_and_the_built_in_nodes(tmp_path):
    file = linux_metrics(tmp_path, twice="2 * ipc", ipc="INST_RETIRED.ANY / cpu\\-cycles",
                         busy="tma_retiring", which="1 if strcmp_cpuid_str(0x410fd4f0) else 2")
    counts = {"instructions": 30, "cycles": 10, "op_retired": 1, "op_spec": 1, "stall_slot": 60}
    found = values(ask("v2", file, counts=counts), "value_elsewhere")
    assert (found["twice"], found["which"]) == (6, 1)
    assert math.isclose(found["busy"], 0.25)


@pytest.mark.lengthy
def test_an_unknown_cpu_is_recorded_by_loaded_formulas_and_read_without_them(tmp_path, checkout):
    machine = Machine("icx", tmp_path, threads_always_run=True)
    cpuinfo = machine.root / "proc/cpuinfo"
    cpuinfo.write_text(cpuinfo.read_text().replace(": 106\n", ": 140\n"))
    machine.rate("cpu", "event=0x22,umask=1,cmask=1,edge=1", 0.75e9)
    result = machine.record("--metrics", checkout, "--topdown", 1, "-d", 0.3, "--", "sleep", 9)
    assert result["cpu"]["topdown_pct"]["retiring"] == pytest.approx(25, abs=1)
