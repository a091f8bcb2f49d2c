"""Finding functions, and wrapping them without the program noticing."""

import contextlib
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import ROOT, WHYSTALL, folded, program, report, running, wait_until, whystall
from hooks import (BUSY_HOOKS, COUNTED_MODULES, DRIVER, LOADS_LIBRARIES, PYTHON, changed_bytes,
                   code_mappings, drive, hookable_share, lines_of, rounds)

pytestmark = pytest.mark.skipif(not DRIVER[0].exists(), reason="this build cannot patch code")

NAMES = program("hook/names")
HOST_BYTES, STEPPING_STONE_BYTES = 6, 5


def calls(*queries):
    return [word for query in queries for word in ("--call", query)]


def by_name(result, key="count"):
    return {entry["function"]: entry.get(key) for entry in result["calls"]}


def failure(recording, query, *command):
    return whystall("record", "-o", recording, "--call", query, "--", *command, status=125).stderr


def run(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def throwers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("throw")
    run("g++", "-O2", "-g", "-c", "-o", folder / "throw.o", ROOT / "tests/programs/hook/throw.cc")
    run("g++", "-o", folder / "dynamic", folder / "throw.o")
    run("g++", "-static", "-o", folder / "static", folder / "throw.o")
    return folder


@contextlib.contextmanager
def busy_program(*args):
    with running(program("hook/busy"), *args, stdout=subprocess.PIPE) as busy:
        busy.stdout.readline()
        yield busy
        busy.stdin.close()
        assert busy.wait(20) == 0


@contextlib.contextmanager
def hooked(busy, recording, *queries):
    command = [WHYSTALL, "record", "-o", recording, *calls(*queries), "-p", busy.pid]
    with running(*command, stderr=subprocess.DEVNULL) as recorder:
        wait_until(lambda: changed_bytes(busy.pid) > HOST_BYTES, "the hooks")
        yield recorder


@pytest.mark.parametrize("name", ["survive", "survive_static"])
@pytest.mark.lengthy
def test_every_kind_of_call_survives_and_is_counted(recording, name):
    output = whystall("record", "-o", recording, "--call", "case_*", "--", program(f"hook/{name}"))
    expected = {name: int(count) for name, count in map(str.split, output.stdout.splitlines())}
    result = report(recording)
    assert len(expected) > 20
    assert {name: count for name, count in by_name(result).items() if count} == expected
    carried = by_name(result, "stack_argument_bytes")
    assert (carried["case_short"], carried["case_stack_arguments"]) == (0, 16)
    assert (carried["case_passes_on"], carried["case_variadic"]) == (256, 1024)
    assert carried["case_large"] >= 2048


@pytest.mark.parametrize("name", ["dynamic", "static"])
@pytest.mark.lengthy
def test_exceptions_pass_through(recording, throwers, name):
    queries = calls("net::parse", "net::Parser::check(int)", "net::twice", "__cxa_throw")
    output = whystall("record", "-o", recording, *queries, "--", throwers / name)
    assert output.stdout == run(throwers / name)
    counts = by_name(report(recording))
    assert counts["net::parse(net::Parser*, int)"] == counts["net::Parser::check(int)"] == 500
    assert counts["net::parse(char const*)"] == counts["net::twice<long>"] == 1000


@pytest.mark.lengthy
def test_one_overload_by_its_parameters_or_its_symbol(record, throwers):
    result = record(*calls("net::parse(char const *)", "_ZN3net5twiceIiEET_S1_"), "--",
                    throwers / "dynamic")
    assert by_name(result) == {"net::parse(char const*)": 1000, "net::twice<int>": 1000}


@pytest.mark.lengthy
def test_a_method_is_found_without_its_namespace(record, throwers):
    result = record(*calls("Parser::check(int)", "twice"), "--", throwers / "dynamic")
    assert sorted(by_name(result).values()) == [500, 1000, 1000]


@pytest.mark.lengthy
def test_samples_unwind_through_hooks(record, recording):
    record("-F", 2000, "--call", "main", "--", program("hook/empty"))
    stacks = [stack for stack in folded(recording) if "time_batch" in stack]
    assert stacks
    for stack in stacks:
        assert stack[0] == "_start" and stack[stack.index("time_batch") - 1] == "main"


@pytest.mark.lengthy
def test_samples_in_a_callees_hook_are_named_and_have_their_callers(record, recording):
    with busy_program() as busy:
        record("-d", 0.4, "-F", 4000, "--call", "work", "-p", busy.pid)
    stacks = folded(recording)
    assert any(stack[-3:] == ("run_round", "work", "whystall_hook") for stack in stacks)
    assert not any("[jit]" in stack for stack in stacks)


@pytest.mark.lengthy
def test_aliases_clones_inlined_copies_and_ifuncs(record):
    result = record(*calls("alias", "cloned", "also_inlined", "libc:strspn", "tan"), "--", NAMES)
    counts, notes = by_name(result), by_name(result, "note")
    clone = next(name for name in counts if name.startswith("cloned"))
    assert counts["alias"] == counts[clone] == counts["also_inlined"] == counts["strspn"] == 100
    assert sum(count for name, count in counts.items() if name.startswith("tan")) == 100
    assert clone == "cloned" or "clone of cloned" in notes[clone]
    assert "also inlined in 1 place" in notes["also_inlined"]
    assert "implementation for this processor" in notes["strspn"]


@pytest.mark.lengthy
def test_symbol_versions(record):
    notes = by_name(record(*calls("realpath", "realpath@GLIBC_2.2.5"), "--", NAMES), "note")
    assert set(notes) == {"realpath", "realpath@GLIBC_2.2.5"}
    assert "older version @GLIBC_2.2.5" in notes["realpath"]


@pytest.mark.lengthy
def test_stripped_code_by_address_and_by_its_debug_file(record, recording, tmp_path):
    copy = Path(shutil.copy(NAMES, tmp_path))
    address = next(int(line.split()[0], 16) for line in run("nm", copy).splitlines()
                   if line.endswith(" dispatch"))
    run("objcopy", "--only-keep-debug", copy, tmp_path / "names.debug")
    run("strip", copy)
    assert "names is stripped" in failure(recording, "dispatch", copy)
    for query in f"{address:#x}", f"names+{address:#x}":
        recording.unlink(missing_ok=True)
        assert by_name(record("--call", query, "--", copy)) == {f"names+{address:#x}": 100}
    run("objcopy", f"--add-gnu-debuglink={tmp_path}/names.debug", copy)
    recording.unlink()
    assert by_name(record("--call", "disp*", "--", copy)) == {"dispatch": 100}


@pytest.mark.parametrize("query, message", [
    ("dispach", "near matches: dispatch"),
    ("only_inlined", "exists only inlined, in 1 place in names; near matches: also_inlined"),
    ("libnone.so:dispatch", "no module named libnone.so"),
    ("0x8", "no function is at 0x8"),
    ("vfork", "returns twice"),
])
def test_what_cannot_be_timed_says_why(recording, query, message):
    assert message in failure(recording, query, NAMES)


def test_unsafe_functions_are_refused_by_their_code():
    result = drive("run", "refused_*", "_Unwind_Resume", "--", program("hook/survive_static"))
    refused = dict(lines_of(result, "refused"))
    for name, reason in {
        "refused_short": "too short", "refused_entered": "jumps into its first",
        "refused_switch": "switches stacks", "refused_early_call": "starts with a call",
        "refused_return_address": "return address", "refused_forwarder": "return address",
        "refused_huge": "4096 bytes", "_Unwind_Resume": "unwinder",
    }.items():
        assert reason in refused[name]


def test_go_programs_are_refused(recording, tmp_path):
    run("objcopy", "--add-section", f".go.buildinfo={__file__}", NAMES, tmp_path / "go")
    assert "Go program" in failure(recording, "dispatch", tmp_path / "go")


def test_direct_indirect_cold_and_tail_calls_are_hooked():
    result = drive("run", "+dispatch", "--", NAMES)
    counts = {name.split(" at ")[0]: int(count) for name, count in lines_of(result, "calls")}
    assert counts == {"dispatch": 100, "the indirect call": 100, "getppid": 100, "last": 100,
                      "rarely": 1}
    assert lines_of(result, "syscall") == [("getppid", "1")]


def test_launch_through_wrappers_keeps_the_exit_status(record):
    result = record("--call", "original", "--", "env", "sh", "-c", f"exec nice {NAMES} 7", status=7)
    assert by_name(result) == {"original": 100}


@pytest.mark.lengthy
def test_the_run_starts_when_the_hooked_program_does(recording):
    before = time.monotonic()
    whystall("record", "-o", recording, "--call", "original", "--", "sh", "-c",
             f"sleep 0.5; exec {NAMES}")
    elapsed_s = time.monotonic() - before
    assert report(recording)["run"]["duration_s"] < elapsed_s - 0.5


@pytest.mark.parametrize("module", COUNTED_MODULES)
@pytest.mark.lengthy
def test_nearly_every_exported_function_can_be_hooked(module):
    with running(*LOADS_LIBRARIES, stdout=subprocess.PIPE) as python:
        python.stdout.readline()
        accepted, total = hookable_share(python.pid, module)
    assert total > 1000 and accepted >= 0.95 * total


@pytest.mark.parametrize("queries, command", [
    (["Py[DLTU]*"], [PYTHON, "-c", "import json; print(json.dumps(dir(json)), 3**500 / 7**200)"]),
    (["libc:f*", "libc:m*", "libc:str*"], ["sort", "-k2", __file__]),
])
@pytest.mark.lengthy
def test_real_programs_give_the_same_output(recording, queries, command):
    output = whystall("record", "-o", recording, *calls(*queries), "--", *command)
    assert output.stdout == run(*command)
    counts = by_name(report(recording))
    assert len(counts) >= 200 and sum(count > 0 for count in counts.values()) >= 20


@pytest.mark.lengthy
def test_attaching_counts_calls_and_detaching_restores_the_code(record):
    with busy_program() as busy:
        result = record("-d", 0.3, "--call", "work", "-p", busy.pid)
        assert by_name(result)["work"] > 0
        assert 0 < changed_bytes(busy.pid) <= HOST_BYTES


def test_a_signal_frame_inside_the_replaced_bytes(recording):
    with busy_program("fault") as busy, hooked(busy, recording, "faulty_start") as recorder:
        busy.stdin.close()
        assert recorder.wait(20) == 0
    assert by_name(report(recording)) == {"faulty_start": 1}


@pytest.mark.lengthy
def test_a_second_whystall_is_refused(recording, tmp_path):
    with busy_program() as busy, hooked(busy, recording, "work") as recorder:
        second = whystall("record", "-o", tmp_path / "second.why", "-d", 0.1, "--call", "work",
                          "-p", busy.pid, status=125)
        assert "another whystall" in second.stderr
        assert changed_bytes(busy.pid) > HOST_BYTES
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(20) == 0
        assert changed_bytes(busy.pid) <= HOST_BYTES


@pytest.mark.lengthy
def test_cycles_do_no_harm_and_do_not_grow_the_program():
    with busy_program() as busy:
        drive("cycle", busy.pid, 1, *BUSY_HOOKS)
        mapped, before = list(code_mappings(busy.pid)), rounds(busy)
        cycles = drive("cycle", busy.pid, 20, *BUSY_HOOKS).stdout.splitlines()
        assert any(int(line.split()[1]) for line in cycles)
        wait_until(lambda: rounds(busy) > before, "progress")
        assert list(code_mappings(busy.pid)) == mapped
        assert changed_bytes(busy.pid) <= HOST_BYTES + STEPPING_STONE_BYTES


def test_the_guardian_restores_the_code(recording):
    with busy_program() as busy, hooked(busy, recording, "work") as recorder:
        recorder.kill()
        wait_until(lambda: changed_bytes(busy.pid) <= HOST_BYTES, "the guardian")
