"""--call by uprobes: on request here, and by default in the arm64 guest."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from guest import ARM64
from harness import WHYSTALL, program, report, running, unavailable, wait_until, whystall
from planted import SLEEP_NS, assert_planted_calls_found, attached, counts, wait_until_idle

pytestmark = pytest.mark.patient

PLANTED = program("regions/planted")
HAS_UPROBES = Path("/sys/bus/event_source/devices/uprobe").exists()

# As planted.c calls them, in each thread. A call that ends in a longjmp is not counted.
ODD_CALLS = {
    "recurses": 50,
    "jumps_out_half_the_time": 5,
    "ends_in_a_tail_call": 10,
    "tail_callee": 20,
}
ODD_OPTIONS = [word for name in ODD_CALLS for word in ("--call", name)]

needs_uprobes = pytest.mark.skipif(
    os.geteuid() != 0 or not HAS_UPROBES, reason="needs root, and a kernel with uprobes"
)


def by_name(result):
    return {timed["function"]: timed for timed in result["calls"]}


def assert_all_is_found(result, calls):
    handle = by_name(result)["handle"]
    assert counts(result) == {"handle": calls, **ODD_CALLS}
    assert handle["method"] == "uprobe"
    assert handle["cost_ns"] > handle["floor_ns"] > 0
    for call in assert_planted_calls_found(handle, calls):
        assert call["caller"] == "run"
        assert [int(value, 0) for value in call["arguments"][:2]] == [call["index"], 42]
    assert by_name(result)["jumps_out_half_the_time"]["p50_ns"] < SLEEP_NS
    assert "uretprobe" not in str(handle["outliers"])
    assert "exact call counts" not in unavailable(result)


@contextlib.contextmanager
def waiting(calls, threads):
    with running(PLANTED, calls, threads, stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == "ready\n"
        yield target


def finish(target):
    target.communicate("\n")
    assert target.returncode == 0


def code_of(target):
    lines = Path(f"/proc/{target.pid}/maps").read_text().splitlines()
    span = next(line for line in lines if " r-xp " in line and "planted" in line).split()[0]
    start, end = (int(address, 16) for address in span.split("-"))
    with open(f"/proc/{target.pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), end - start, start)


@needs_uprobes
@pytest.mark.lengthy
def test_finds_planted_slow_calls_and_states_the_cost(recording):
    options = ["--uprobes", "--call-args", "--call", "handle", *ODD_OPTIONS]
    summary = whystall("record", "-o", recording, *options, "--", PLANTED, 5000).stderr
    assert_all_is_found(report(recording), 5000)
    assert re.search(r"by uprobes: timing adds [\d.]+ [nu]s a call", summary)


@needs_uprobes
def test_attaches_to_every_thread_of_the_target_and_no_other(recording):
    with waiting(2000, 3) as target, waiting(2000, 1) as bystander:
        original = code_of(bystander)
        with attached(target, recording, "--uprobes", "--call", "handle", "--call", "handling"):
            assert code_of(bystander) == original != code_of(target)
            finish(bystander)
            finish(target)
    for name in "handle", "handling":
        assert_planted_calls_found(by_name(report(recording))[name], 2000, threads=3)


@needs_uprobes
def test_new_threads_are_probed_and_owned_up_to(recording):
    command = ["record", "-o", recording, "--uprobes", "--call", "handle", "--", PLANTED, 600, 3]
    with running(WHYSTALL, *command, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        wait_until(lambda: rings_of(recorder) == 3, "a ring for each thread")
        wait_until_idle(recorder)
        finish(recorder)
    result = report(recording)
    assert_planted_calls_found(by_name(result)["handle"], 600, threads=3)
    assert "the first calls of new threads" in unavailable(result)


def rings_of(recorder):
    """The large ones, which are the uprobes'."""
    lines = Path(f"/proc/{recorder.pid}/maps").read_text().splitlines()
    spans = [line.split()[0].split("-") for line in lines if "[perf_event]" in line]
    return sum(int(end, 16) - int(start, 16) > 4 << 20 for start, end in spans)


@needs_uprobes
@pytest.mark.lengthy
def test_lost_records_are_counted(recording):
    calls = 80_000  # a ring holds 65,536
    with waiting(calls, 1) as target:
        with attached(target, recording, "--uprobes", "--call", "handle") as recorder:
            recorder.send_signal(signal.SIGSTOP)
            finish(target)
            recorder.send_signal(signal.SIGCONT)
    result = report(recording)
    lost = int(unavailable(result)["exact call counts"]["why"].split()[0])
    assert 2 * counts(result)["handle"] + lost == pytest.approx(2 * calls, abs=1)


@needs_uprobes
@pytest.mark.lengthy
def test_recursion_beyond_the_kernels_limit_is_owned_up_to(record):
    result = record("--uprobes", "--call", "recurses", "--", "env", "PLANTED_DEEP=1", PLANTED)
    assert counts(result) == {"recurses": 640}
    assert "deeply nested calls" in unavailable(result)


@needs_uprobes
def test_a_killed_whystall_leaves_no_probe(recording):
    with waiting(100, 2) as target:
        original = code_of(target)
        with attached(target, recording, "--uprobes", "--call", "handle") as recorder:
            assert code_of(target) != original
            recorder.kill()
        wait_until(lambda: code_of(target) == original, "the code to be restored")
        finish(target)


@needs_uprobes
@pytest.mark.parametrize(
    "function, target, reason",
    [("may_throw", program("regions/throws"), "C++ exceptions"), ("_setjmp", PLANTED, "twice")],
    ids=["exceptions", "setjmp"],
)
def test_refuses_what_a_return_probe_would_crash(function, target, reason):
    options = ["-o", os.devnull, "--uprobes", "--call", function]
    assert reason in " ".join(whystall("record", *options, "--", target, status=125).stderr.split())


@pytest.mark.skipif(not HAS_UPROBES, reason="needs a kernel with uprobes")
def test_the_missing_permission_is_named(unprivileged):
    command = ["--uprobes", "--call", "handle", "--", unprivileged.copy(PLANTED)]
    refusal = unprivileged.whystall("record", *command, status=125).stderr
    assert "CAP_SYS_ADMIN" in refusal and "run as root" in refusal


@ARM64.runs(f"""
    whystall record -o run.why --call-args --call handle {" ".join(ODD_OPTIONS)} -- planted 2000
    PLANTED_DEEP=1 whystall record -o deep.why --call recurses -- planted
""")
def test_arm64_falls_back_to_probes_on_return_instructions(outcome):
    assert_all_is_found(report(outcome / "run.why"), 2000)
    assert counts(report(outcome / "deep.why")) == {"recurses": 1000}
