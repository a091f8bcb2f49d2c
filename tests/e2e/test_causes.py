"""Each planted slow call gets its cause. bench/causes.py measures the same on more calls."""

import os
import platform
import re
import subprocess
import time
from pathlib import Path

import pytest
from guest import X86_64
from harness import (WHYSTALL, needs_root, needs_two_cpus, report, running, unavailable, wait_until,
                     whystall)
from plants import PLANT, Run, parse_plants, record_plants

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs patched calls")


@pytest.fixture(params=[pytest.param("root", marks=needs_root), "user"])
def plant(request, recording, unprivileged):
    def run(*arguments):
        if request.param == "root":
            return record_plants(whystall, PLANT, recording, True, *arguments)
        path = unprivileged.folder / "run.why"
        path.unlink(missing_ok=True)
        copy = unprivileged.copy(PLANT)
        return record_plants(unprivileged.whystall, copy, path, False, *arguments)

    return run


def assert_explained(run, recipe, detail=""):
    """A busy machine spoils some plants and adds true causes to others, so both are allowed."""
    grades = run.grades(recipe)
    lost_events = "some kernel events" in unavailable(run.report)
    # A gap in which another task ran is rightly not taken for an idle one.
    spare = 1 + grades.total() // (2 if lost_events else 3 if recipe == "cold" else 20)
    hedged = sum(grade == "wrong" and outlier["detail"].startswith("or a page fault")
                 for grade, outlier in run.marked(recipe))
    assert grades["right"] >= max(5, grades.total() // 5), (recipe, run.marked(recipe))
    assert grades["missed"] + grades["wrong"] - hedged <= 1, (recipe, run.marked(recipe))
    assert grades["unexplained"] + hedged <= spare, (recipe, run.marked(recipe))
    named = [text for text in run.details(recipe) if re.search(detail, text)]
    assert len(named) >= grades["right"] * 0.7, run.details(recipe)


def test_what_a_call_does_to_itself(plant):
    run = plant(250_000, "page-fault,syscall,callee,softirq,hypervisor")
    assert_explained(run, "page-fault", r"^anonymous memory in work at 0x[0-9a-f]+$")
    assert_explained(run, "syscall", "^getrandom$")
    assert_explained(run, "callee", "^rebuild_table$")
    assert_explained(run, "softirq", "^(NET_RX|sendto|send)$")
    assert not run.grades("hypervisor")["wrong"]
    assert run.marked("page-fault")[0][0] in ("right", "second"), "the very first call"
    assert ("kernel events" in unavailable(run.report)) != run.as_root


def test_cold_calls_and_the_gap_at_which_they_start(plant):
    run = plant(60_000, "cold")
    assert_explained(run, "cold", "after a gap of")
    assert 990_000 <= run.report["calls"][0]["cold_gap_ns"] <= 1_500_000
    assert "cold" not in [beat.get("cause") for beat in run.report["calls"][0]["beats"]]


def test_timer_and_preemption_in_a_new_thread(plant):
    run = plant(200_000, "timer,preempted", "thread")
    assert_explained(run, "timer", "local timer" if run.as_root else "")
    assert_explained(run, "preempted", "^rival" if run.as_root else "")
    for grade, outlier in run.marked("preempted"):
        if grade == "right":
            assert 200_000 <= outlier["handler_ns"] <= outlier["duration_ns"]


@needs_two_cpus
def test_what_another_cpu_does(plant):
    run = plant(200_000, "ipi,signal,blocked,spin-lock")
    assert_explained(run, "ipi", "function call" if run.as_root else "")
    assert_explained(run, "signal", "SIGUSR1" if run.as_root else "")
    assert_explained(run, "blocked", "^futex until woken by" if run.as_root else "mutex_lock")
    assert_explained(run, "spin-lock")


@pytest.mark.lengthy
def test_a_system_call_in_every_call_is_not_the_cause(plant):
    run = plant(40_000, "callee,page-fault", "chatty")
    assert_explained(run, "callee", "^rebuild_table$")
    assert_explained(run, "page-fault")


def test_nothing_planted_raises_no_alarm(plant):
    run = plant(200_000, "none")
    assert len(run.false_alarms()) <= 4
    assert run.false_alarms() or "cold_gap_ns" not in run.report["calls"][0]


@pytest.mark.lengthy
def test_a_beat_and_the_text_report(recording):
    run = record_plants(whystall, PLANT, recording, os.geteuid() == 0, 80_000, "callee", "beat")
    (beat,) = [beat for beat in run.report["calls"][0]["beats"] if beat.get("cause") == "callee"]
    assert beat["period_ns"] == pytest.approx(7e6, rel=0.02)

    text = whystall("report", recording).stdout
    assert re.search(r"a beat of (6\.9|7\.0)\d ms, which is not the kernel's tick",
                     " ".join(text.split()))
    tables = {block.split()[0]: block for block in text.split("\n\n") if block.strip()}
    durations = re.findall(r"^ *[\d.]+ [mun]?s +([\d,]+)", tables["Durations"], re.M)
    assert sum(int(count.replace(",", "")) for count in durations) == 80_000
    causes = run.report["calls"][0]["causes"]
    assert re.findall(r"^ +([a-z-]+) +([\d,]+) ", tables["Causes"], re.M) == [
        (total["cause"], f"{total['count']:,}") for total in causes
    ]
    assert re.search(r"^ +callee .* rebuild_table$", tables["Causes"], re.M)
    worst = max(run.outliers.values(), key=lambda outlier: outlier["duration_ns"])
    first = re.search(r" s +(\d+) +(\d+) +([a-z-]+)", tables["Worst"])
    assert first.groups() == (str(worst["tid"]), str(worst["index"]), worst["cause"])
    assert re.search(r"^ *[\d.]+ ms +\d+ .* 100%", tables["Latency"], re.M)


def test_a_range_around_one_slow_call(recording):
    run = record_plants(whystall, PLANT, recording, os.geteuid() == 0, 20_000, "callee")
    call = [outlier for grade, outlier in run.marked("callee") if grade == "right"][-1]
    end_s = call["time_s"] + call["duration_ns"] / 1e9
    result = report(recording, "--from", call["time_s"] - 2e-6, "--to", end_s + 2e-6)
    assert call["index"] in [outlier["index"] for outlier in result["calls"][0]["outliers"]]
    assert "of 0 calls" not in result["verdict"]["summary"]


def test_settings_are_the_real_ones(plant):
    settings = plant(150_000, "none").report["settings"]
    assert settings["target.pinned"] == "1"
    assert ("nohz_full" in settings) == Path("/sys/devices/system/cpu/nohz_full").exists()
    assert settings["target.cpus"] == str(max(os.sched_getaffinity(0)))
    assert settings["isolcpus"] == Path("/sys/devices/system/cpu/isolated").read_text().strip()
    assert settings["tick_hz"] in ("100", "250", "300", "1000")


@needs_root
@pytest.mark.parametrize("caller", ["main", "thread"])
def test_a_running_program(recording, caller):
    if caller == "thread" and os.cpu_count() > 16:
        pytest.skip("a new thread is watched from birth only on up to 16 CPUs")
    command = [PLANT, 100_000, "page-fault,syscall", "wait", caller]
    with running(*command, stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == "ready\n"
        command = [WHYSTALL, "record", "-o", recording, "--call", "work", "-p", target.pid]
        with running(*command, stderr=subprocess.PIPE) as recorder:
            mappings = Path(f"/proc/{recorder.pid}/maps")
            wait_until(lambda: "perf_event" in mappings.read_text(), "the kernel's events")
            time.sleep(0.3)
            output = target.communicate("\n")[0]
            recorder.communicate()
    run = Run(parse_plants(output), report(recording), True)
    assert_explained(run, "page-fault", "anonymous memory in work")
    assert_explained(run, "syscall", "^getrandom$")


@needs_root
@needs_two_cpus
@pytest.mark.lengthy
def test_threads_stop_inheriting_tracepoints_and_causes_go_on(recording):
    """Inherited events have a ring for each CPU, and the others one for each thread."""
    command = [WHYSTALL, "record", "-o", recording, "--call", "work", "--"]
    command += [PLANT, 50_000, "syscall", "crowd", "wait"]
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "ready\n"
        mappings = Path(f"/proc/{recorder.pid}/maps")
        time.sleep(0.3)
        wait_until(lambda: mappings.read_text().count("perf_event") == 1, "a single ring")
        output = recorder.communicate("\n")[0]
    assert_explained(Run(parse_plants(output), report(recording), True), "syscall", "^getrandom$")


@X86_64.runs(
    """
    mount -t cgroup2 none /sys/fs/cgroup
    echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
    mkdir /sys/fs/cgroup/small
    plant 100000000 none &
    echo $! >/sys/fs/cgroup/small/cgroup.procs
    echo 20000 50000 >/sys/fs/cgroup/small/cpu.max
    whystall record -p $! --call work --threshold 5ms -d 1.5 -o run.why
    """,
    {"/bin/plant": PLANT},
)
def test_throttled_by_a_cgroup(outcome):
    throttled = ("throttled", "/sys/fs/cgroup/small allows 20.0 ms every 50.0 ms")
    outliers = report(outcome / "run.why")["calls"][0]["outliers"]
    assert [(outlier["cause"], outlier["detail"]) for outlier in outliers].count(throttled) >= 2


@X86_64.runs(
    """
    echo 1 >/proc/irq/4/smp_affinity_list
    plant 100000000 none &
    target=$!
    taskset -c 0 sh -c 'while true; do echo; done >/dev/ttyS0' &
    whystall record -p $target --call work --threshold 20us -d 1 -o run.why
    echo 0-1 >/proc/irq/4/smp_affinity_list
    """,
    {"/bin/plant": PLANT},
)
def test_a_device_irq_is_named(outcome):
    """On a busy host the emulator's own pauses outweigh the IRQ, so it need not be the cause."""
    result = report(outcome / "run.why")
    events = [event for call in result["calls"][0]["outliers"] for event in call.get("events", [])]
    assert ("irq", "IRQ 4 (ttyS0)") in [(event["kind"], event.get("culprit")) for event in events]
    assert result["settings"]["irq.cpus.4"] == "1"
