"""`report` on the output of perf stat and toplev."""

import json
import re
import shutil
import subprocess

import pytest
from harness import findings, reference, unavailable, whystall
from pastes import imported, refusal, save

pytestmark = pytest.mark.patient

# Ten billion slots: 15% retiring, 5% thrown away, 10% frontend, 70% backend with 60% on memory.
COUNTS = {
    "cycles": 2_000_000_000, "instructions": 3_600_000_000, "slots": 10_000_000_000,
    "topdown-retiring": 1_500_000_000, "topdown-bad-spec": 500_000_000,
    "topdown-fe-bound": 1_000_000_000, "topdown-be-bound": 7_000_000_000,
    "topdown-mem-bound": 6_000_000_000,
}
SHARES = {
    "retiring": 15, "bad_speculation": 5, "frontend_bound": 10, "backend_bound": 70,
    "memory_bound": 60, "core_bound": 10,
}


def plain(group=",", mark=".", counts=COUNTS, title="./lookup"):
    def number(value, decimals=0):
        return f"{value:,.{decimals}f}".translate({ord(","): group, ord("."): mark})

    lines = [f"{number(1000, 2):>18} msec task-clock       #    {number(1, 3)} CPUs utilized"]
    lines += [f"{number(count):>18}      {event:20}  #  {number(9.99, 2)} insn per cycle"
              f"  ( +-  {number(0.31, 2)}% )  ({number(75, 2)}%)"
              for event, count in counts.items()]
    return (f"\n Performance counter stats for '{title}' (3 runs):\n\n" + "\n".join(lines)
            + f"\n\n       {number(1, 9)} seconds time elapsed\n")


def rows(separator, mark=".", prefix=()):
    lines = [[f"1000{mark}00", "msec", "task-clock", 10**9, f"100{mark}00", "", ""]]
    lines += [[count, "", event, 75 * 10**7, f"75{mark}00", "", ""]
              for event, count in COUNTS.items()]
    return "".join(separator.join(map(str, [*prefix, *line])) + "\n" for line in lines)


def json_lines():
    objects = [{"counter-value": f"{count}.000000", "unit": "", "event": event, "pcnt-running": 75}
               for event, count in COUNTS.items()]
    return "".join(json.dumps(item) + "\n" for item in objects)


FORMS = {
    "plain": plain(),
    "german": plain(".", ","),
    "french": plain("\u202f", ","),
    "swiss": plain("\u2019"),
    "ungrouped": plain(""),
    "-x,": rows(","),
    "-x, with decimal commas": rows(",", ","),
    "-x; with decimal commas": rows(";", ","),
    "-x with a tab": rows("\t"),
    "-j": json_lines(),
    "-j with decimal commas": json_lines().replace("75}", "75,00}").replace(".0", ",0"),
    "-x, --summary": rows(",", prefix=["summary"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_figures_of_the_counts(form, tmp_path):
    result = imported(*save(tmp_path, FORMS[form]))
    assert result["cpu"]["ipc"] == pytest.approx(1.8)
    assert result["cpu"]["coverage_pct"] == pytest.approx(75)
    assert result["cpu"]["topdown_pct"] == pytest.approx(SHARES)
    counts = {item["event"]: item["count"] for item in result["counters"]}
    assert counts.pop("task-clock", 10**9) == 10**9 and counts == COUNTS


def test_a_high_ipc_does_not_overrule_top_down(tmp_path):
    paths = save(tmp_path, plain())
    result = imported("--cpu", "GenuineIntel-6-8F", *paths)
    assert result["verdict"]["limit"] == "memory"
    assert (result["cpu"]["ghz"], result["cpu"]["width"]) == (2, 6)
    assert [node["name"] for node in result["cpu"]["tree"] if node["on_path"]] == [
        "backend_bound", "memory_bound"]
    assert "backend bound (70.0%), on memory (60.0%)" in findings(result)["top-down"]["summary"]
    text = whystall("report", "--cpu", "spr", *paths).stdout
    assert "IPC 1.80 on a core 6 wide" in text and re.search("memory_bound.*<== bottleneck", text)


def test_a_busy_core_that_is_not_stalled_on_memory_is_cpu(tmp_path):
    counts = {**COUNTS, "topdown-mem-bound": 1_000_000_000}
    result = imported(*save(tmp_path, plain(counts=counts)))
    assert (result["verdict"]["limit"], result["cpu"]["bottleneck"]) == ("cpu", "core_bound")


def test_intervals_and_cpus_are_kept_apart(tmp_path):
    text = "".join(
        f"{second}.000{second}00000,CPU{cpu},{count},,{event},1000000000,100.00,,\n"
        for second in (1, 2, 3) for event in ("cycles", "instructions") for cpu in (0, 5)
        for count in [10**9 * (second * (1 + cpu) if event == "instructions" else 4)])
    paths = save(tmp_path, text)
    cpu = imported(*paths)["cpu"]
    assert {item["cpu"]: item["ipc"] for item in cpu["cpus"]} == {0: 0.5, 5: 3}
    assert {item["time_s"]: item["ipc"] for item in cpu["intervals"]} == {
        0: 0.875, 1: 1.75, 2: 2.625}
    assert imported("--from", 2, *paths)["cpu"]["ipc"] == 2.625


@pytest.mark.parametrize("prefix, key, place", [
    (["S1", 16], "sockets", {"socket": 1}),
    (["S1-D0-C7", 2], "cores", {"socket": 1, "core": 7}),
    (["rx-worker-4242"], "threads", {"tid": 4242, "name": "rx-worker"}),
])
def test_places(prefix, key, place, tmp_path):
    (item,) = imported(*save(tmp_path, rows(",", prefix=prefix)))["cpu"][key]
    assert place.items() <= item.items() and item["ipc"] == 1.8


def test_a_threads_name_may_hold_spaces_and_start_with_a_digit(tmp_path):
    names = {11: "CPU 0/KVM", 12: "C2 Compiler", 13: "5g-rx"}
    text = "".join(f"  {name}-{tid}   {count:,}   {event}\n" for tid, name in names.items()
                   for event, count in [("cycles", 10**7), ("instructions", tid * 10**6)])
    threads = imported(*save(tmp_path, text))["cpu"]["threads"]
    assert {t["name"]: t["ipc"] for t in threads} == {n: tid / 10 for tid, n in names.items()}


@pytest.mark.parametrize("parts", [("S0-D0", "S0-D1"), ("N0", "N1")], ids=["dies", "nodes"])
def test_the_parts_of_a_place_are_added(parts, tmp_path):
    text = "".join(f"{part},8,{count},,{event},1,100.00,,\n" for part, work in zip(parts, (50, 350))
                   for event, count in [("cycles", 100), ("instructions", work)])
    cpu = imported(*save(tmp_path, text))["cpu"]
    assert (cpu["cycles"], cpu["ipc"]) == (200, 2)


BLOCK = {"backend_bound": 61.5, "bad_speculation": 3.5, "frontend_bound": 10.0, "retiring": 25.0}
SMALL_BLOCK = dict(zip(BLOCK, [20.0, 10.0, 30.0, 40.0]))


def block(heading, shares=BLOCK, coverage=75, unit="%  tma_"):
    lines = [f"   {'' if i else heading:24} #  {pct} {unit}{name}"
             for i, (name, pct) in enumerate(shares.items())]
    return "\n".join(lines) + f"   ({coverage}.00%)\n"


BLOCKS = {
    "plain": "  100  cycles\n  180  instructions\n" + block("TopdownL1"),
    "arm": "  100  cycles\n  180  instructions\n" + block("TopdownL1", unit="percent of slots  "),
    "-x, -I": "".join(f"1.000100000,{line}\n" for line in [
        "100,,cycles,9,100.00,,", "180,,instructions,9,100.00,,", ",9,75.00,,,,TopdownL1",
        *(f",,,,,{pct},%  tma_{name}" for name, pct in BLOCK.items())]),
    "-j": "".join(json.dumps(item) + "\n" for item in [
        {"counter-value": "100", "event": "cycles"},
        {"counter-value": "180", "event": "instructions"},
        {"pcnt-running": 75, "metricgroup": "TopdownL1"},
        *({"metric-value": str(pct), "metric-unit": f"%  tma_{name}"}
          for name, pct in BLOCK.items())]),
}


@pytest.mark.parametrize("form", BLOCKS)
def test_shares_whose_counts_perf_hides_are_taken_as_printed(form, tmp_path):
    result = imported(*save(tmp_path, BLOCKS[form]))
    assert (result["cpu"]["ipc"], result["cpu"]["topdown_pct"]) == (1.8, BLOCK)
    assert result["cpu"]["coverage_pct"] == 75
    assert {counter["coverage_pct"] for counter in result["counters"]} == {100}


HYBRID = "  900  cpu_atom/cpu-cycles/  (2.00%)\n  700  cpu_core/cpu-cycles/  (98.00%)\n" + block(
    "TopdownL1 (cpu_core)", coverage=98)


@pytest.mark.parametrize("text", [
    HYBRID + block("TopdownL1 (cpu_atom)", SMALL_BLOCK, 2),
    HYBRID + block("", SMALL_BLOCK, 2),
    "".join(f"1.000341,{kind},{name.title()},{pct},% Slots,,,0.0,{coverage},,\n"
            for kind, shares, coverage in [("core", BLOCK, 98), ("atom", SMALL_BLOCK, 2)]
            for name, pct in shares.items()),
], ids=["perf", "perf without the second heading", "toplev -I -x"])
def test_printed_shares_of_two_types_of_core_are_kept_apart(text, tmp_path):
    cpu = imported(*save(tmp_path, text))["cpu"]
    assert (cpu["core_type"], cpu["topdown_pct"]) == ("cpu_core", BLOCK)
    assert {kind["core_type"]: (kind["topdown_pct"], kind["coverage_pct"])
            for kind in cpu["core_types"]} == {
        "cpu_core": (BLOCK, 98), "cpu_atom": (SMALL_BLOCK, 2)}


def test_padding_that_a_spreadsheet_quoted(tmp_path):
    text = "".join(f'"   1.001047559","{count}","","{event}","1000","100.00"\n'
                   for count, event in [(100, "cycles"), (200, "instructions")])
    assert imported(*save(tmp_path, text))["cpu"]["ipc"] == 2


@pytest.mark.parametrize("text", ["  12  Watts  hwmon/power1/\n",
                                  "12,Watts,hwmon/power1/,9,100.00\n"])
def test_a_pmus_own_unit(text, tmp_path):
    (counter,) = imported(*save(tmp_path, text))["counters"]
    assert (counter["event"], counter["count"]) == ("hwmon/power1/", 12)


@pytest.mark.parametrize("start", [
    "time,%  tma_retiring;insn per cycle;\n1.000100000",
    "time;percent of slots  retiring;instructions  insn_per_cycle;\n1.0001",
])
def test_headings_of_metrics_alone(start, tmp_path):
    cpu = imported(*save(tmp_path, f"{start};25.5;1.8;\n"))["cpu"]
    assert (cpu["ipc"], cpu["topdown_pct"]) == (1.8, {"retiring": 25.5})


def test_repeats_of_an_event_are_not_added(tmp_path):
    text = "100,,cycles,1,50.00\n200,,instructions,1,50.00\n110,,cycles,1,50.00\n"
    result = imported(*save(tmp_path, text))
    assert (result["cpu"]["cycles"], result["cpu"]["ipc"]) == (100, 2)


def test_a_formula_that_depends_on_the_cpu_asks_for_it(tmp_path):
    counts = {"ls_not_halted_cyc": 10**9, "ex_ret_ops": 3 * 10**9}
    lscpu = "Vendor ID:  AuthenticAMD\nCPU family: 26\nModel:      2\nStepping:   1\n"
    stat, machine = save(tmp_path, plain(counts=counts), lscpu)
    result = imported(stat)
    assert "topdown_pct" not in result["cpu"]
    assert "--cpu" in unavailable(result)["top-down"]["remedy"]
    assert imported("--cpu", "AuthenticAMD-25-11", stat)["cpu"]["topdown_pct"] == {"retiring": 50}
    assert imported(stat, machine)["cpu"]["topdown_pct"] == {"retiring": 37.5}
    assert "not a CPU's id" in refusal("--cpu", "xeon", stat)


def test_impossible_figures_are_refused_with_the_reason(tmp_path):
    counts = {"cycles": 10**6, "instructions": 10**9, "ex_ret_ops": 10**8}
    result = imported("--cpu", "zen4", *save(tmp_path, plain(counts=counts)))
    assert "cpu" not in result
    assert "impossible" in unavailable(result)["IPC"]["why"]
    assert "retiring comes to 1666.7%" in unavailable(result)["top-down"]["why"]


def test_metrics_of_the_users_own_are_worked_out(tmp_path):
    metrics = tmp_path / "metrics.json"
    metrics.write_text(json.dumps([{"MetricName": "cpi", "MetricExpr": "cycles / instructions"}]))
    paths = save(tmp_path, plain())
    (metric,) = imported("--metrics", metrics, *paths)["metrics"]
    assert (metric["name"], metric["value"]) == ("cpi", pytest.approx(1 / 1.8))
    assert "nowhere" in refusal("--metrics", tmp_path / "nowhere", *paths)


TOPLEV = """\
FE    Frontend_Bound                   % Slots    10.0 <
BE    Backend_Bound                    % Slots    70.0
BE/Mem  Backend_Bound.Memory_Bound     % Slots    60.0
BE/Mem  Backend_Bound.Memory_Bound.CXL_Bound  % Stalls  41.5  <==
MUX                                    %          25.0
"""
TOPLEV_CSV = """\
CPUs,Area,Value,Unit,Description,Sample,Stddev,Multiplex,Bottleneck,Idle
C2,Frontend_Bound,10.0,% Slots <,,,0.0,25.0,,
C2,Backend_Bound,70.0,% Slots,,,0.0,25.0,,
C2,Backend_Bound.Memory_Bound,60.0,% Slots,,,0.0,25.0,,
C2,Backend_Bound.Memory_Bound.CXL_Bound,41.5,% Stalls,,,0.0,25.0,<==,
"""


@pytest.mark.parametrize("text", [TOPLEV, TOPLEV_CSV, TOPLEV.replace(".0", ",0"),
                                  TOPLEV.split("MUX")[0].replace("\n", " [25.0%]\n")],
                         ids=["text", "csv", "commas", "brackets"])
def test_toplev(text, tmp_path):
    result = imported(*save(tmp_path, text))
    assert result["cpu"]["topdown_pct"] == {
        "frontend_bound": 10, "backend_bound": 70, "memory_bound": 60, "cxl_bound": 41.5}
    assert result["cpu"]["bottleneck"] == "cxl_bound"
    assert findings(result)["top-down"]["confidence"] == "inferred"
    assert "25.0%" in findings(result)["low-coverage"]["summary"]


@pytest.mark.parametrize("text", [
    "   C0\nFE  Frontend_Bound  10.0?  % Slots\nBE  Backend_Bound  70.0*  % Slots\n",
    "   C0  C1\nFE  Frontend_Bound  5.0?  15.0  % Slots\nBE  Backend_Bound  80.0*  60.0  % Slots\n",
    "Backend_Bound is 70%? See:\n" + "".join(TOPLEV.splitlines(keepends=True)[:2]),
], ids=["one", "two", "a question"])
def test_toplev_s_columns(text, tmp_path):
    shares = imported(*save(tmp_path, text))["cpu"]["topdown_pct"]
    assert shares == {"frontend_bound": 10, "backend_bound": 70}


@pytest.mark.parametrize("text, cause", [
    (plain().replace("2,000,000,000", "2,00,0"), "line 5: the count of cycles, '2,00,0'"),
    (rows(",").replace("2000000000", "#REF!"), "line 2: the count of cycles, '#REF!'"),
    ("<not counted>,,cycles,0,0.00\n", "never scheduled"),
    (TOPLEV.replace("70.0", "308.0"), "308% of the slots, which is impossible"),
    ("retiring  frontend bound  backend bound\n  10.0  20.0\n\n", "2 figures under 3 headings"),
    ("Dear all,\n4 queues are enough.\n", "it reads the output of perf stat"),
    ("  100  cycles  web\n  300  cycles  /\n", "two cgroups, web and /"),
    ("100,,cycles,web,9,100.00,,\n300,,cycles,db,9,100.00,,\n", "two cgroups, web and db"),
    ("%  tma_retiring  %  tma_retiring\n  10.0  20.0\n", "--cputype"),
    ("Node,C0,C1,Unit\nBackend_Bound,30.0,70.0,% Slots\n", "without --columns"),
    ("   C0   C1\nBE  Backend_Bound  30.0  130.0*  % Slots\n", "130% of the slots"),
], ids=["count", "cell", "not counted", "impossible", "ragged", "prose", "cgroups", "cgroups -x",
        "hybrid table", "columns -x", "impossible column"])
def test_bad_input_names_its_cause(text, cause, tmp_path):
    assert cause in refusal(*save(tmp_path, text))


def test_standard_input_and_control_characters():
    text = plain(title="a\x07b") + plain(title="c")
    shown = whystall("report", "-", input=text).stdout
    assert "run 1: a\ufffdb" in shown and "run 2: c" in shown


@pytest.mark.skipif(not shutil.which("perf"), reason="needs perf")
@pytest.mark.parametrize("options", [[], ["-x,"], ["-j"], ["-r", "2"], ["-I", "50"]], ids=str)
def test_what_this_machines_perf_prints(options, tmp_path):
    path = tmp_path / "stat.txt"
    command = ["perf", "stat", "-o", path, "-e", "task-clock,page-faults", *options, "sleep", "0.1"]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("perf stat is not permitted here")
    counts = {item["event"]: item["count"] for item in imported(path)["counters"]}
    assert 10 < counts["page-faults"] < 1000 and 1e5 < counts["task-clock"] < 1e9


LEVEL_1 = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]
SAPPHIRE = dict(zip(LEVEL_1, [24.3, 3.3, 19.2, 53.2]), heavy_operations=4.4, light_operations=19.9,
                branch_mispredicts=2.8, machine_clears=0.5, fetch_latency=12.2, fetch_bandwidth=7.0,
                memory_bound=30.6, core_bound=22.6)
ZEN = dict(zip(LEVEL_1, [63.5, 5.5, 18.6, 12.3]), smt_contention=0.3, memory_bound=7.8,
           core_bound=4.4, fetch_latency=11.5, fetch_bandwidth=7.1, branch_mispredicts=5.5,
           machine_clears=0, light_operations=63.4, heavy_operations=0)

# What each real machine printed: the file, its CPU where needed, the part, IPC and top-down.
PRINTED = [
    ("perf-stat/amd-pipeline-l2-interval-space-locale.txt", "AuthenticAMD-25", None, None, ZEN),
    ("perf-stat/clx-topdownl1-multiplexed.txt", None, None, 2.56, [59.9, 4.6, 28.1, 7.2]),
    ("perf-stat/clx-unprivileged-not-counted.txt", None, None, 2.57, []),
    ("perf-stat/default-space-locale.txt", None, None, 2.64, []),
    ("perf-stat/hybrid-de-locale.txt", None, None, 2.22, []),
    ("perf-stat/hybrid-de-locale.txt", None, ("core_types", 0), 1.31, []),
    ("perf-stat/icl-topdownl1.txt", "GenuineIntel-6-6A", None, None, [15.3, 8.8, 38.7, 37.1]),
    ("perf-stat/intel-level2-default.txt", None, None, 1.27, SAPPHIRE),
    ("perf-stat/intel-slots-default-6runs.txt", None, ("runs", 0), 5.19, [73.8, 5.5, 20.3, 0.4]),
    ("perf-stat/intel-slots-default-6runs.txt", None, ("runs", 1), 2.14, [42.8, 9.4, 4.7, 43.1]),
    ("perf-stat/lkp-1.csv", None, ("intervals", 0), 1.25, []),
    ("perf-stat/lkp-2.csv", None, ("intervals", 0), 0.99, []),
    ("perf-stat/lkp-3.csv", None, ("intervals", 0), 0.58, []),
    ("perf-stat/lkp-4.csv", None, ("intervals", 0), 1.01, []),
    ("perf-stat/lkp-5.csv", None, ("intervals", 0), 1.56, []),
    ("perf-stat/neoverse-n2-topdownl1.txt", "0x410fd490", None, None, [4.0, 0, 27.1, 69.4]),
    ("perf-stat/topdown-metric-only-interval.txt", None, ("intervals", 1), None,
     [13.4, 8.1, 50.4, 28.1]),
    ("perf-stat/xdp-arm64-repeat.txt", None, None, 0.32, []),
    ("perf-stat/xdp-cpumap-repeat-de-locale.txt", None, None, 1.95, []),
    ("replayed/perf-6.1-spr-level2.csv", None, None, 1.27, SAPPHIRE),
    ("replayed/perf-6.1-spr-level2.jsonl", None, None, 1.27, SAPPHIRE),
    ("replayed/perf-6.12-spr-level2.csv", None, None, 1.27, SAPPHIRE),
    ("replayed/perf-6.12-spr-level2.jsonl", None, None, 1.27, SAPPHIRE),
    ("replayed/toplev-icx-l1-import.csv", "GenuineIntel-6-6A", None, None, [15.3, 8.8, 38.7, 37.1]),
    ("toplev/skx-l1-multiplexed.txt", None, None, None, [8.0, 5.3, 32.9, 53.8]),
    ("toplev/skx-l1-no-multiplex.txt", None, None, None, [10.5, 7.8, 61.7, 20.0]),
    ("toplev/xdp-cpumap-interval.txt", None, None, None,
     {"backend_bound": 36.61, "l3_bound": 8.42, "ports_utilization": 33.17}),
]


@pytest.mark.parametrize("name, cpu, part, ipc, shares", PRINTED, ids=[row[0] for row in PRINTED])
def test_real_machines_files_give_what_they_printed(name, cpu, part, ipc, shares):
    path = reference(f"pmu/{name}")
    if cpu:
        assert "--cpu" in unavailable(imported(path))["top-down"]["remedy"]
    figures = imported(*["--cpu", cpu] * bool(cpu), path)["cpu"]
    figures = figures[part[0]][part[1]] if part else figures
    shares = shares if isinstance(shares, dict) else dict(zip(LEVEL_1, shares))
    assert figures.get("ipc") == (pytest.approx(ipc, abs=0.01) if ipc else None)
    assert ("topdown_pct" in figures) == bool(shares)
    for node, pct in shares.items():
        assert figures["topdown_pct"][node] == pytest.approx(pct, abs=0.15), node


@pytest.mark.lengthy
def test_a_real_machines_file_by_cpu_gives_each_ipc_that_it_printed():
    path = reference("pmu/perf-stat/icx-percpu-interval-imc.tsv")
    first_second = [line.split("\t") for line in path.read_text().splitlines()[:1033]]
    printed = {int(row[1][3:]): float(row[7]) for row in first_second if "instructions" in row[4]}
    cpus = imported("--to", 1, path)["cpu"]["cpus"]
    assert len(printed) == 64
    assert {cpu["cpu"]: cpu["ipc"] for cpu in cpus} == pytest.approx(printed, abs=0.01)


@pytest.mark.parametrize("name, cause", [
    ("perf-stat/topdown-csv-over-100.csv", "retiring is 151% of the slots, which is impossible"),
    ("perf-stat/icl-group-not-scheduled.csv", "never scheduled"),
    ("toplev/skl-impossible.csv", "13273.4% of the slots, which is impossible"),
])
def test_real_machines_nonsense_is_refused(name, cause):
    assert cause in refusal(reference(f"pmu/{name}"))
