"""Counting: what is opened for which options, and what is said when counters fail."""

import errno
import json
import os
import resource
import subprocess

import pytest
from dpdk import FORWARD_STATIC, forward, needs_dpdk, skip_if_disturbed
from harness import findings, needs_root, program, reference, report, running, unavailable, whystall
from pmu import Machine

BRIEFLY = ("-F", 0, "--", "true")
CROWD = program("profile/crowd")
COUNTERS = "hardware counters"


@pytest.fixture
def spr(tmp_path):
    return Machine("spr", tmp_path)


def counts(result, key="count"):
    return {counter["event"]: counter.get(key) for counter in result["counters"]}


def metrics(result):
    return {metric["name"]: metric["value"] for metric in result["metrics"]}


def of_target(machine):
    return [event for event in machine.opened() if event.pid > 0]


def test_software_events_need_no_pmu(tmp_path):
    machine = Machine("no-pmu", tmp_path)
    touch = "import mmap; m = mmap.mmap(-1, 5000 * 4096); m.madvise(15); m[::4096] = b'x' * 5000"
    command = ("-F", 0, "-e", "page-faults,cycles,slots", "--", "/usr/bin/python3", "-Sc")
    idle, busy = (machine.record(*command, code) for code in ("import mmap", touch))
    assert counts(busy)["page-faults"] - counts(idle)["page-faults"] == pytest.approx(5000, abs=50)
    assert {"event cycles", "event slots", COUNTERS} <= set(unavailable(busy))
    assert "cpu" not in busy


@needs_root
def test_tracepoints_are_counted(record):
    result = record("-F", 0, "-e", "sched:sched_process_fork", "--", "sh", "-c", "(:); (:); (:); :")
    if any("cannot reach tracefs" in entry["why"] for entry in result["unavailable"]):
        pytest.skip("needs tracefs")
    assert counts(result) == {"sched:sched_process_fork": 3}


MISTAKES = [
    (["-e", "cycels"], "no event called 'cycels'"),
    (["-e", "cycles,"], "empty name"),
    (["-e", "cycles:z"], "'cycles:z'"),
    (["-e", "{cycles,instructions"], "closing brace"),
    (["-e", "{cycles,{instructions}}"], "stray brace"),
    (["-e", "cpu/event=0x3c"], "closing slash"),
    (["-e", "cpu/event=0x3c/z"], "modifier"),
    (["-e", "cpu/evnet=0x3c/"], "no term or event 'evnet'"),
    (["-e", "cpu/event=0x13c/"], "too large"),
    (["-e", "cpu/event=-1/"], "needs a number"),
    (["-e", "cpu/event=1,name=/"], "bad value"),
    (["-e", "gpu/event=1/"], "no PMU called 'gpu'"),
    (["-e", "x" * 300], "too long"),
    (["--metric", "nonsense"], "--metrics PATH"),
    (["--metrics", "/no/such/file"], "/no/such/file"),
]


@pytest.mark.lengthy
def test_mistakes_end_the_run_before_it_starts(spr, tmp_path):
    options = spr.options()
    for arguments, words in MISTAKES:
        result = whystall("record", "-o", spr.recording, *arguments, "--", "touch",
                          tmp_path / "ran", status=125, **options)
        assert words in result.stderr
        assert not (tmp_path / "ran").exists() and not spr.recording.exists()


def test_each_way_to_name_an_event(spr):
    configs = {
        "branch-misses": 0xc5, "L1-dcache-load-misses": 0x151, "r01c2": 0x1c2,
        "cpu/event=0xa3,umask=4,cmask=4,inv/": 0x048004a3, "mem-stores": 0x2cd,
        "INT_MISC.UOP_DROPPING": 0x10ad, "cpu/uops_retired.slots,cmask=2/": 0x020002c2,
        "TOPDOWN:MEMORY_BOUND_SLOTS": 0x10a4,  # which libpfm4 has wrong
        "spr::BR_INST_RETIRED:NEAR_CALL": 0x2c4, "topdown-retiring": 0x8000,
    }
    rates = {config: 1e9 * (1 + i) for i, config in enumerate(configs.values())}
    for config, per_s in rates.items():
        spr.rate("cpu", config, per_s)
    options = spr.options()
    options["env"]["LIBPFM_FORCE_PMU"] = "spr"
    whystall("record", "-o", spr.recording, "-e", ",".join(configs), *BRIEFLY, **options)
    seen = counts(report(spr.recording))
    assert [seen[name] / seen["branch-misses"] for name in configs] == pytest.approx(
        list(range(1, 1 + len(configs))), rel=0.001)


def test_groups_modifiers_and_labels(spr):
    result = spr.record("--topdown", 0, "-e", "{r11,r12}:u,r13:kppD", "-e",
                        "cpu/event=0x2a,umask=1,offcore_rsp=0x10001,name='my,reads'/", *BRIEFLY)
    assert set(counts(result)) == {"r11:u", "r12:u", "r13:kppD", "my,reads"}
    events = {event.code: event for event in of_target(spr)}
    assert [member.code for member in events[0x11].members] == [0x11, 0x12]
    assert (events[0x12].exclude_kernel, events[0x12].exclude_user) == (1, 0)
    assert (events[0x13].exclude_kernel, events[0x13].exclude_user) == (0, 1)
    assert events[0x13].pinned and not events[0x11].pinned
    assert events[0x12a].config1 == 0x10001


def test_uncore_events_are_summed_over_their_instances(tmp_path):
    machine = Machine("spr", tmp_path, sockets=2)
    machine.rate("uncore_imc_[0-9]*", 0xcf05, 1e6)
    channels = 2 * len(machine.matching("uncore_imc_[0-9]*"))
    result = machine.record("-e", "imc/cas_count_read/,uncore_imc_0/event=5,umask=0xcf/",
                            "-e", "amd_l3/event=4/", "-F", 0, "--", "sleep", 0.2)
    assert counts(result, "per_s") == pytest.approx(
        {"imc/cas_count_read/": channels * 1e6, "uncore_imc_0/event=5,umask=0xcf/": 2e6}, rel=0.2)
    assert "no PMU called amd_l3" in unavailable(result)["event amd_l3/event=4/"]["why"]


@pytest.mark.parametrize("depth, levels", [(0, set()), (1, {1}), (2, {1, 2})])
def test_depth_limits_the_tree(spr, depth, levels):
    cpu = spr.record("--topdown", depth, *BRIEFLY)["cpu"]
    assert {node["level"] for node in cpu.get("tree", [])} == levels
    assert cpu["coverage_pct"] == pytest.approx(100)
    assert (0x8000 in {event.code for event in of_target(spr)}) == (depth > 0)


def test_timed_calls_keep_the_counters_to_themselves(spr):
    assert "cpu" not in spr.record("--call", "libc:abort", *BRIEFLY)


@pytest.mark.parametrize("fault, words", [
    ({"honesty": "zero"}, "counted 0 cycles"),
    ({"honesty": "equal"}, "all count the same"),
    ({"honesty": "never-runs"}, "never found a free counter"),
    ({"refusal": errno.ENOENT}, "offers no PMU"),
])
def test_counters_that_do_not_work_are_refused(spr, fault, words):
    vars(spr.pmus["cpu"]).update(fault)
    result = spr.record(*BRIEFLY)
    assert words in unavailable(result)[COUNTERS]["why"]
    assert unavailable(result)[COUNTERS]["remedy"]
    assert "cpu" not in result and "top-down" not in unavailable(result)


def test_top_down_events_that_all_count_the_same_are_refused(tmp_path):
    machine = Machine("cloud", tmp_path)
    for config in 0x01a4, 0x02a4, 0x02c2, 0x019c, 0x10ad:
        machine.rate("cpu", config, 3e9)
    result = machine.record(*BRIEFLY)
    assert "all counted the same" in unavailable(result)["top-down"]["why"]
    assert result["cpu"]["ipc"] == pytest.approx(1.5) and "topdown_pct" not in result["cpu"]


def test_without_privileges_only_user_code_is_counted(tmp_path):
    machine = Machine("spr", tmp_path, privileged=False)
    result = machine.record("-e", "cs,cycles:k,imc/cas_count_read/", *BRIEFLY)
    assert result["cpu"]["mode"] == "user" and "retiring" in result["cpu"]["topdown_pct"]
    for what in "counts in the kernel", "event cs", "event cycles:k", "event imc/cas_count_read/":
        assert "perf_event_paranoid is 2" in unavailable(result)[what]["why"]


@pytest.mark.lengthy
def test_hybrid_cores_are_not_scaled_into_each_other(tmp_path):
    machine = Machine("hybrid", tmp_path)
    machine.rate("cpu_atom", "instructions", 1.5e9)
    for name, share in {"fe-bound": 1, "retiring": 2, "bad-spec": 3, "be-bound": 4}.items():
        machine.rate("cpu_atom", f"topdown-{name}", share * 1e9)
    big, small = machine.record("--", "true")["cpu"]["core_types"]
    assert (big["core_type"], small["core_type"]) == ("cpu_core", "cpu_atom")
    assert (big["ipc"], small["ipc"]) == pytest.approx((1.5, 0.5), abs=0.01)
    assert big["cycles"] / small["cycles"] == pytest.approx(0.75 / 0.25, rel=0.01)
    assert (big["topdown_pct"]["retiring"], small["topdown_pct"]["retiring"]) == pytest.approx(
        (30, 20), abs=0.15)


@pytest.mark.lengthy
def test_cpus_are_counted_apart_and_over_time(spr):
    spr.rate("cpu", "instructions", 6e9, cpu=1)
    cpu = spr.record("-a", "-F", 0, "-d", 0.25)["cpu"]
    assert {each["cpu"]: each["ipc"] for each in cpu["cpus"]} == pytest.approx({0: 1.5, 1: 2})
    assert len(cpu["intervals"]) >= 2
    assert [each["cpu"] for each in spr.record("-C", 1, "-F", 0, "-d", 0.03)["cpu"]["cpus"]] == [1]


def test_frequency_falls_back_on_aperf_and_mperf(spr):
    with_reference = spr.record(*BRIEFLY)["cpu"]["ghz"]
    del spr.pmus["cpu"].generic[0, 9]
    spr.rate("msr", "aperf", 1.5e9)
    assert spr.record(*BRIEFLY)["cpu"]["ghz"] == pytest.approx(with_reference / 2, rel=0.02)


@pytest.mark.lengthy
def test_later_threads_and_children_get_counters_on_their_cpu(tmp_path):
    machine = Machine("spr", tmp_path)
    pinned = min(os.sched_getaffinity(0))
    cpu = machine.record("-F", 0, "--", "taskset", "-c", pinned, CROWD, 0, 150)["cpu"]
    workers = [thread for thread in cpu["threads"] if thread["cycles"] > 0.02 * 3e9]
    assert [thread["topdown_pct"]["retiring"] for thread in workers] == pytest.approx([30] * 3)
    assert cpu["cycles"] == pytest.approx(3 * 0.15 * 3e9, rel=0.15)
    assert [each["cpu"] for each in cpu["cpus"]] == [pinned]


@pytest.mark.lengthy
def test_of_two_thousand_threads_the_busiest_are_counted(tmp_path):
    machine = Machine("spr", tmp_path)
    options = machine.options()

    def enter(enter_machine=options.pop("preexec_fn")):
        enter_machine()
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with running(CROWD, 2000, 1e5, stdout=subprocess.PIPE) as crowd:
        assert crowd.stdout.readline() == "ready\n"
        print(file=crowd.stdin, flush=True)
        whystall("record", "-o", machine.recording, "-F", 0, "-d", 0.3, "-p", crowd.pid,
                 preexec_fn=enter, **options)
    result = report(machine.recording)
    busiest = max(result["threads"], key=lambda thread: thread["cpu_pct"])
    assert result["cpu"]["threads"][0]["tid"] == busiest["tid"] != crowd.pid
    assert len({event.pid for event in of_target(machine)}) < 30
    why = unavailable(result)["counters of some threads"]["why"]
    assert "of 2002 threads, only the busiest" in why


def test_metrics_from_a_file_of_ones_own(spr, tmp_path):
    (tmp_path / "own.json").write_text(json.dumps([
        {"EventName": "OWN.DIVIDES", "EventCode": "0xb0", "UMask": "0x09"},
        {"MetricName": "divides", "MetricExpr": "OWN.DIVIDES / instructions"},
        {"MetricName": "divides_pki", "MetricExpr": "1000 * divides", "MetricGroup": "A;Mine"},
        {"MetricName": "unwanted", "MetricExpr": "cpu@event\\=0x77@ / cycles"},
        {"MetricName": "impossible", "MetricExpr": "amd_l3@event\\=4@", "MetricGroup": "Mine"},
    ]))
    spr.rate("cpu", 0x9b0, 9e8)
    result = spr.record("--metrics", tmp_path / "own.json", "--metric", "mine", *BRIEFLY)
    assert metrics(result)["divides_pki"] == pytest.approx(200, rel=0.001)
    assert 0x77 not in {event.code for event in spr.opened()}
    assert "amd_l3" in unavailable(result)["metric impossible"]["why"]


def test_report_works_out_new_metrics_from_an_old_recording(spr, tmp_path):
    (tmp_path / "own.json").write_text(json.dumps([
        {"MetricName": "cpi", "MetricExpr": "cycles / instructions"},
        {"MetricName": "uncounted", "MetricExpr": "branches / cycles"}]))
    assert "metrics" not in spr.record(*BRIEFLY)
    result = report(spr.recording, "--metrics", tmp_path / "own.json")
    assert metrics(result) == pytest.approx({"cpi": 1 / 1.5}, rel=0.001)


@needs_dpdk
@pytest.mark.lengthy
def test_a_pollers_cycles_a_packet_its_stalls_and_its_spinning(tmp_path):
    machine = Machine("spr", tmp_path)
    with forward("work-ns=2000 start poll", FORWARD_STATIC) as target:
        busy = machine.record("-F", 0, "-d", 0.4, "-p", target.pid)
    assert busy["cpu"]["instructions_per_packet"] == pytest.approx(
        1.5 * busy["cpu"]["cycles_per_packet"], rel=0.01)
    assert "cycles and" in machine.summary and "spin-flatters-ipc" not in findings(busy)

    with forward("no-rx=1 start poll", FORWARD_STATIC) as target:
        idle = machine.record("-F", 0, "-d", 0.2, "-p", target.pid)
    assert "poller-0" in findings(idle)["spin-flatters-ipc"]["summary"]
    assert "cycles_per_packet" not in idle["cpu"] and idle["verdict"]["limit"] != "memory"
    skip_if_disturbed(busy)
    assert busy["cpu"]["cycles_per_packet"] == pytest.approx(3 * 2000, rel=0.3)
    assert busy["verdict"]["limit"] == "memory"


@pytest.mark.lengthy
def test_deeper_levels_and_uncore_metrics_from_perfmon(spr):
    spr.rate("cpu", 0x010009b0, 0.3e9)  # ARITH.DIV_ACTIVE
    spr.rate("uncore_imc_[0-9]*", 0xcf05, 1e6)
    result = spr.record("--metrics", reference("pmu/perfmon"), "--topdown", 4, "--metric",
                        "memory_bandwidth_read", "-F", 0, "--", "sleep", 0.2)
    assert result["cpu"]["topdown_pct"]["divider"] == pytest.approx(10, abs=0.15)
    assert max(node["level"] for node in result["cpu"]["tree"]) == 4
    channels = len(spr.matching("uncore_imc_[0-9]*"))
    assert metrics(result)["memory_bandwidth_read"] == pytest.approx(64 * channels, rel=0.2)


def test_metrics_from_the_kernels_files(tmp_path):
    machine = Machine("zen4", tmp_path)
    machine.rate("cpu", 0xc2, 1e9)
    machine.rate("cpu", 0xc3, 5e7)
    result = machine.record("--metrics", reference("pmu/linux-pmu-events"), "--metric",
                            "branch_misprediction_ratio", *BRIEFLY)
    assert metrics(result)["branch_misprediction_ratio"] == pytest.approx(5, rel=0.01)
