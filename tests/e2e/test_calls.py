"""Timing every call with --call: counts, thresholds, what slow calls carry, and the counters."""

import os
import platform
import signal
import statistics
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, WHYSTALL, program, report, running, unavailable, wait_until, whystall

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="hooks are for x86-64")

TIMED = program("calls/timed")
SCRIPTED_PMU = program("calls/scripted_pmu")
EVERY = 1000
COUNTERS = "counters around calls"
NO_MARKER = "the mark of an interrupted call"


def planted(calls):
    return {0, 1, 2, *range(0, calls, EVERY)}


def indexes(function):
    return {outlier["index"] for outlier in function["outliers"]}


def assert_caught(function, calls):
    """The count is exact, the first calls and 99% of the planted are kept, and little else."""
    assert function["count"] == calls
    assert {0, 1, 2} <= indexes(function)
    assert len(planted(calls) & indexes(function)) >= 0.99 * len(planted(calls))
    assert function["slow_calls"] == len(function["outliers"]) < calls / 50
    assert function["outliers_dropped"] == 0


@pytest.fixture
def timed(record):
    """Times one function of the workload, and returns its part of the report."""

    def run(name, *scenario, options=()):
        (function,) = record("--call", name, *options, "--", TIMED, *scenario)["calls"]
        return function

    return run


def test_planted_calls_are_caught_from_the_first_in_a_short_run(record):
    result = record("--call", "work", "--", TIMED, "steady", 150000, 200, 2000)
    (function,) = result["calls"]

    assert_caught(function, 150000)
    assert function["function"] == "work" and function["method"] == "patch"
    assert 200 <= function["p50_ns"] < 600 < function["threshold_ns"] < 2000
    assert function["floor_ns"] > 0 and function["cost_ns"] > 0
    assert function["stack_argument_bytes"] == 0
    assert "profile" not in result and "waits" not in result


def test_a_slow_call_has_its_caller_cpu_and_gap_but_not_its_arguments(record):
    cpu = max(os.sched_getaffinity(0))
    (function,) = record("--call", "work", "--", "taskset", "-c", cpu, TIMED, "steady", 5000, 200,
                         20000)["calls"]
    source = (ROOT / "tests/programs/calls/timed.c").read_text().splitlines()

    assert_caught(function, 5000)
    for outlier in function["outliers"]:
        assert outlier["caller"] == "run_calls" and outlier["cpu"] == cpu
        assert "the planted caller" in source[outlier["caller_line"] - 1]
        assert ("gap_ns" in outlier) == (outlier["index"] > 0)
        assert "arguments" not in outlier


def test_arguments_are_kept_on_request(timed):
    function = timed("work", "steady", 5000, 200, 20000, options=["--call-args"])

    assert_caught(function, 5000)
    for outlier in function["outliers"]:
        ns = 20000 if outlier["index"] in planted(5000) else 200
        assert outlier["arguments"][:2] == [hex(outlier["index"]), hex(ns)]


def test_the_threshold_comes_down_to_a_very_short_function(timed):
    function = timed("work", "steady", 200000, 0, 1000)

    assert_caught(function, 200000)
    assert function["threshold_ns"] < 1000


@pytest.mark.lengthy
def test_the_threshold_goes_up_to_a_long_function_without_taking_its_first_calls_for_slow(timed):
    function = timed("work", "steady", 40, 5000000, 250000000)

    assert function["count"] == 40 and {0, 1, 2} <= indexes(function)
    assert function["slow_calls"] == len(function["outliers"]) < 15
    assert min(outlier["duration_ns"] for outlier in function["outliers"]) > 10e6


@pytest.mark.parametrize("scenario", ["bimodal", "drift"])
def test_the_threshold_follows_a_function_that_varies(timed, scenario):
    function = timed("work", scenario, 50000)

    assert function["count"] == 50000 and function["slow_calls"] < 1000
    assert len(planted(50000) - indexes(function)) <= 1


def test_a_given_threshold_is_kept_to(timed):
    function = timed("work", "bimodal", 5000, options=["--threshold", "4us"])

    assert function["threshold_ns"] == 4000
    assert indexes(function) >= {index for index in range(5000) if index % 10 < 3}
    assert min(outlier["duration_ns"] for outlier in function["outliers"]) >= 3990


@pytest.mark.lengthy
def test_a_flood_of_slow_calls_is_counted_and_not_kept(timed, recording):
    function = timed("work", "steady", 200000, 0, 0, options=["--threshold", "1ns"])

    assert function["count"] == 200000
    assert len(function["outliers"]) + function["outliers_dropped"] == 200000
    assert function["outliers_dropped"] > 100000
    assert recording.stat().st_size < 2e6


@pytest.mark.lengthy
def test_counts_are_kept_over_time(timed):
    function = timed("work", "steady", 4000, 100000, 100000)

    assert len(function["intervals"]) >= 3
    assert sum(interval["count"] for interval in function["intervals"]) == 4000


def test_slow_calls_are_on_the_recordings_clock(recording):
    output = whystall("record", "-o", recording, "--call", "stamp", "--threshold", "10us", "--",
                      TIMED, "stamps", 60).stdout
    stamps = [tuple(map(int, line.split())) for line in output.splitlines()]
    outliers = sorted(report(recording)["calls"][0]["outliers"], key=lambda call: call["index"])
    # Each call holds its own readings of the clock, which bounds when the recording began.
    latest = [first - call["time_s"] * 1e9 for (first, _), call in zip(stamps, outliers)]
    earliest = [last - call["time_s"] * 1e9 - call["duration_ns"]
                for (_, last), call in zip(stamps, outliers)]

    assert len(outliers) == 60
    assert -100 < min(latest) - max(earliest) < 1000


def test_short_lived_threads_are_told_apart(recording):
    output = whystall("record", "-o", recording, "--call", "work", "--", TIMED, "threads", 40, 8,
                      100).stdout
    (function,) = report(recording)["calls"]
    tids = set(map(int, output.split()))

    assert len(tids) == 320
    assert {thread["tid"]: thread["count"] for thread in function["threads"]} == dict.fromkeys(
        tids, 100)
    assert {outlier["tid"] for outlier in function["outliers"] if outlier["index"] == 0} == tids


def test_recursion(timed):
    function = timed("descend", "recursion", 2000, 5)

    assert function["count"] == 10000
    assert indexes(function) >= set(range(5 * EVERY, 5 * EVERY + 5))


@pytest.mark.lengthy
def test_calls_from_signal_handlers_are_counted_too(recording):
    output = whystall("record", "-o", recording, "--call", "work", "--", TIMED, "signals",
                      1000).stdout

    assert report(recording)["calls"][0]["count"] == int(output)


@pytest.mark.lengthy
def test_a_forked_child_is_unharmed_and_uncounted(recording):
    output = whystall("record", "-o", recording, "--call", "work", "--call", "divide", "--", TIMED,
                      "fork", 5000).stdout
    result = report(recording)

    assert output == "0\n"
    assert {call["function"]: call["count"] for call in result["calls"]} == {"work": 5000,
                                                                             "divide": 1}
    assert "-p" in unavailable(result)["calls in forked children"]["remedy"]


@pytest.mark.lengthy
def test_hundreds_of_functions(record):
    functions = sorted(record("--call", "leaf_*", "--", TIMED, "leaves")["calls"],
                       key=lambda function: function["function"])

    assert [function["count"] for function in functions] == list(range(20, 320))
    assert all(0 in indexes(function) for function in functions)


@pytest.mark.lengthy
def test_the_probe_takes_no_page_faults(recording):
    output = whystall("record", "-o", recording, "--call", "work", "--", TIMED, "faults",
                      200000).stdout

    assert report(recording)["calls"][0]["slow_calls"] >= 3000
    assert int(output) <= 2  # the program's own stack and code


@pytest.mark.lengthy
def test_without_root_slow_calls_carry_their_callee_and_marker(unprivileged):
    path = unprivileged.folder / "run.why"
    unprivileged.whystall("record", "-o", path, "--call", "dispatch", "--",
                          unprivileged.copy(TIMED), "callees", 100000)
    result = report(path)
    (function,) = result["calls"]

    def most(place, key):
        found = [call.get(key) for call in function["outliers"] if call["index"] % EVERY == place]
        assert len(found) >= 99
        return statistics.mode(found)

    assert function["count"] == 100000
    assert min(function["outliers"], key=lambda call: call["index"])["callee"] == "seldom"
    assert (most(0, "callee"), most(0, "cause")) == ("seldom", "callee")
    assert (most(250, "callee"), most(250, "cause")) == ("getrandom", "syscall")
    assert (most(500, "callee"), most(500, "cause")) == (None, "unexplained")
    assert most(750, "cause") == "interrupt" or NO_MARKER in unavailable(result)
    assert all(call.get("callee") != "always" for call in function["outliers"])


@pytest.mark.parametrize("command", [
    [program("calls/timed_static")],
    [program("calls/timed_without_relro")],
    ["env", "A=B", "nice", TIMED],
    ["timeout", 60, TIMED],
    ["sh", "-c", 'ls / >/dev/null; echo | "$@"; true', "sh", TIMED],
], ids=["static", "norelro", "exec", "fork", "script"])
def test_the_first_call_is_timed_however_the_program_starts(record, command):
    (function,) = record("--call", "work", "--", *command, "steady", 5000, 200, 20000)["calls"]

    assert_caught(function, 5000)


def test_a_library_function_is_timed_in_the_program_and_not_in_its_wrapper(record):
    (function,) = record("--call", "getrandom", "--", "env", TIMED, "callees", 5000)["calls"]

    assert function["count"] == 5 and "libc" in function["module"]


def test_a_shell_is_timed_for_a_function_of_its_own(record):
    script = "for i in a b; do :; done"
    (function,) = record("--call", "expand_words", "--", "bash", "-c", script)["calls"]

    assert function["count"] >= 2 and function["module"].endswith("bash")


@pytest.mark.lengthy
def test_a_function_that_is_loaded_later_can_be_waited_for(record):
    (function,) = record("--call", "plugged_in", "--call-later", "--", TIMED, "plugin",
                         program("calls/plugin.so"))["calls"]

    assert 0 < function["count"] <= 500 and "first calls may be missing" in function["note"]


def test_a_function_that_a_script_never_reaches_is_said_to_be_missing(record):
    result = record("--call", "work", "--", "sh", "-c", "ls / >/dev/null; true")

    assert "no such function" in unavailable(result)["calls of work"]["why"]


@pytest.mark.parametrize("wrapper", [[], ["timeout", 60]], ids=["direct", "wrapped"])
@pytest.mark.parametrize("name, words", [("dispach", "dispatch"), ("vfork", "vfork"),
                                         ("plugged_in", "--call-later")])
def test_a_function_that_cannot_be_timed_is_an_error_before_the_program_runs(
        recording, wrapper, name, words):
    result = whystall("record", "-o", recording, "--call", "work", "--call", name, "--", *wrapper,
                      TIMED, "faults", 1, status=125)

    assert words in result.stderr
    assert result.stdout == "" and not recording.exists()


@pytest.mark.lengthy
def test_a_pattern_times_what_it_safely_can(record):
    result = record("--call", "libc:*fork", "--", TIMED, "fork", 1)
    (entry,) = (entry for what, entry in unavailable(result).items() if "*fork" in what)

    assert any(call["function"].endswith("fork") and call["count"] == 1 for call in result["calls"])
    assert "vfork" in entry["why"]


@pytest.mark.parametrize("arguments, words", [
    (["--call", "work", "--no-probes", "--", "true"], "--no-probes"),
    (["--call", "work", "-a", "-d", 0.01], "-p PID"),
    (["--call", "work", "-C", 0, "-d", 0.01], "-p PID"),
    (["--call", "", "--", "true"], "empty"),
    (["--call", "work", "--threshold", "2", "--", "true"], "such as 2us"),
    (["--call", "work", "--threshold", "nanus", "--", "true"], "such as 2us"),
    (["--call", "work", "-e", "cycels", "--", "true"], "'cycels'"),
    (["--call", "work", *["-e", "cycles"] * 7, "--", "true"], "at most 6"),
    (["--call", "work", "-e", "faults", "--", "true"], "around each call"),
])
def test_mistakes_on_the_command_line(recording, arguments, words):
    assert words in whystall("record", "-o", recording, *arguments, status=125).stderr
    assert not recording.exists()


def test_a_missing_command_is_still_reported_as_such(recording):
    whystall("record", "-o", recording, "--call", "work", "--", "/no/such/program", status=127)


def run_once(target):
    print(file=target.stdin, flush=True)
    assert target.stdout.readline() == "done\n"


def attach(path, target, *command, **options):
    return running(*command, "record", "-o", path, "--call", "work", "-p", target.pid,
                   stderr=subprocess.DEVNULL, **options)


def wait_for_hooks(path):
    wait_until(lambda: path.exists() and path.stat().st_size > 100, "the recording to begin")


def finish(recorder):
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(30) == 0


@pytest.mark.lengthy
def test_a_user_attaches_twice_and_each_recording_has_its_own_calls(unprivileged):
    with running(unprivileged.copy(TIMED), "wait", "steady", 5000, 200, 20000,
                 stdout=subprocess.PIPE, **unprivileged.options) as target:
        assert target.stdout.readline() == "ready\n"
        for name in ("first.why", "second.why"):
            path = unprivileged.folder / name
            with attach(path, target, unprivileged.binary, **unprivileged.options) as recorder:
                wait_for_hooks(path)
                run_once(target)
                finish(recorder)
            run_once(target)
            result = report(path)

            assert_caught(result["calls"][0], 5000)
            assert result["probes"][0]["stopped_ns"] > 0


def test_attaching_with_an_unknown_name_writes_nothing(recording):
    with running(TIMED, "wait", "steady", 1, 0, 0, stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == "ready\n"
        result = whystall("record", "-o", recording, "--call", "wrok", "-p", target.pid, status=125)

        assert "work" in result.stderr and not recording.exists()
        assert "memfd:whystall" not in Path(f"/proc/{target.pid}/maps").read_text()


@pytest.mark.lengthy
def test_nothing_is_lost_while_the_collector_is_held_up(recording):
    calls = 4000000
    with running(TIMED, "wait", "steady", calls, 0, 2000, stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == "ready\n"
        with attach(recording, target, WHYSTALL) as recorder:
            wait_for_hooks(recording)
            recorder.send_signal(signal.SIGSTOP)
            run_once(target)
            recorder.send_signal(signal.SIGCONT)
            finish(recorder)
    result = report(recording)
    if "held up" in unavailable(result).get("exact call counts", {}).get("why", ""):
        pytest.skip("this machine was so busy that the probe's lease ran out")

    assert_caught(result["calls"][0], calls)


def test_a_program_outlives_a_whystall_that_is_killed(recording):
    with running(TIMED, "wait", "steady", 5000, 200, 20000, stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == "ready\n"
        with attach(recording, target, WHYSTALL):
            wait_for_hooks(recording)
        run_once(target)


@pytest.mark.lengthy
def test_counters_either_count_or_say_why_not(record):
    for events in ([], ["-e", "instructions"]):
        result = record("--call", "work", *events, "--", TIMED, "steady", 2000, 100000, 1000000)
        counters = {counter["name"]: counter for counter in result["calls"][0].get("counters", [])}

        assert result["calls"][0]["count"] == 2000
        if COUNTERS in unavailable(result):
            assert unavailable(result)[COUNTERS]["remedy"]
            assert all("usual" not in counter for counter in counters.values())
        else:
            assert counters["instructions"]["slow"] > 2 * counters["instructions"]["usual"] > 0


def with_scripted_pmu(recording, mode):
    result = whystall("record", "-o", recording, "--call", "counted", "--threshold", "1ms", "-e",
                      "cycles", "-e", "r01c2", "--", SCRIPTED_PMU, mode, status=None)
    if result.returncode == 77:
        pytest.skip("this kernel cannot hand system calls back to the program")
    assert result.returncode == 0, result.stderr
    result_json = report(recording)
    if "seccomp" in unavailable(result_json).get(COUNTERS, {}).get("why", ""):
        pytest.skip("the tests run under a seccomp filter")
    return result.stdout.splitlines(), result_json


def test_counters_are_read_through_wrapping_moves_and_multiplexing(recording):
    lines, result = with_scripted_pmu(recording, "plain")
    (function,) = result["calls"]
    first = int(lines[2].split()[-1])
    slow = [call for call in function["outliers"]
            if call["index"] % 100 == 0 and call["index"] >= first]

    assert lines[:2] == ["opened 0 0", f"opened 4 {0x1c2}"]
    assert [(counter["name"], counter["usual"]) for counter in function["counters"]] == [
        ("cycles", 100), ("r01c2", 200)]
    assert len(slow) == 20
    for call in slow:
        lost_its_turn = call["index"] % 400 == 0
        assert call.get("counters") == (None if lost_its_turn else {"cycles": 5000, "r01c2": 10000})


def test_rdpmc_is_not_tried_where_it_is_forbidden(recording):
    _, result = with_scripted_pmu(recording, "no-rdpmc")

    assert "rdpmc" in unavailable(result)[COUNTERS]["why"]
    assert result["calls"][0]["count"] > 2000


def test_a_program_under_seccomp_opens_no_counters(recording):
    with running(program("profile/deny_perf"), TIMED, "wait", "steady", 5000, 20000, 20000,
                 stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == "ready\n"
        with running(WHYSTALL, "record", "-o", recording, "--call", "work", "-e", "cycles", "-p",
                     target.pid, stderr=subprocess.PIPE) as recorder:
            wait_until(lambda: recorder.poll() or recording.exists()
                       and recording.stat().st_size > 100, "the recording to begin")
            if recorder.poll():
                assert "might kill it" in (refusal := recorder.stderr.read()), refusal
                pytest.skip(refusal)
            run_once(target)
            finish(recorder)

    assert "seccomp" in unavailable(report(recording))[COUNTERS]["why"]
