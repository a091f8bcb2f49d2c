"""`report` and `export`: selections, views, and files that are not what they should be."""

import os
import re
import struct

import pytest
from harness import ROOT, folded, needs_root, program, report, unavailable, whystall

PHASES = program("report/phases")
SYNC = b"\xf7why\0\xc5\x9d\xe1"
CHUNK_HEADER_BYTES = 48
KIND_OFFSET = 20
EVENTS_KIND = 2


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    """Computes until 1.2 s and sleeps until 2.4 s."""
    path = tmp_path_factory.mktemp("phases") / "phases.why"
    whystall("record", "-o", path, PHASES, 1.2)
    return path


def threads(result):
    return {thread["name"]: thread for thread in result["threads"]}


def functions(result):
    return {function["name"]: function for function in result["profile"]["functions"]}


def wanted_pct(time):
    return time["cpu_pct"] + time["runnable_pct"]


def test_a_range_applies_to_every_section(phases):
    early, late = report(phases, "--to", 1), report(phases, "--from", 1.7)
    assert early["run"]["duration_s"] == 1
    # On a crowded machine the thread is truly kept waiting.
    crowded = threads(early)["phases"]["runnable_pct"] > 25
    assert early["verdict"]["limit"] in (["cpu", "stalls"] if crowded else ["cpu"])
    assert late["verdict"]["limit"] == "blocked"
    assert "crunch" in functions(early) and "crunch" not in functions(late)
    assert threads(early)["phases"]["blocked_pct"] < 20
    assert threads(late)["phases"]["blocked_pct"] > 90
    assert any("main" in wait["stack"] for wait in late["waits"])
    assert not any("crunch" in stack for stack in folded(phases, "--from", 1.7))


def test_adjacent_ranges_add_up(phases):
    parts = [report(phases, *args) for args in (["--to", 0.55], ["--from", 0.55], [])]
    for figure in (lambda result: result["profile"]["samples"],
                   lambda result: threads(result)["hopper"]["voluntary_switches"]):
        first, second, whole = map(figure, parts)
        assert first > 0 and second > 0 and first + second == whole


def test_a_thread_is_chosen_by_name_or_id(phases):
    tid = threads(report(phases))["hopper"]["tid"]
    result = report(phases, "--to", 1, "--thread", "hopper")
    assert result == report(phases, "--to", 1, "--thread", tid)
    assert list(threads(result)) == ["hopper"]
    assert result["verdict"]["limit"] == "blocked" and "crunch" not in functions(result)
    assert "hop" in result["waits"][0]["stack"]
    assert len(report(phases, "--thread", "hopper", "--thread", "phases")["threads"]) == 2


def test_each_thread_over_time(phases):
    result = threads(report(phases))
    intervals = result["phases"]["intervals"]
    assert max(wanted_pct(time) for time in intervals if 1.7 <= time["time_s"] < 2.3) < 10
    busy = [wanted_pct(time) for time in intervals if 0.3 <= time["time_s"] < 1]
    assert sum(busy) / len(busy) > 60
    assert result["hopper"]["voluntary_switches"] > 30
    if len(os.sched_getaffinity(0)) > 1:
        assert result["hopper"]["migrations"] > 30


def test_brief_children_count_as_work(recording):
    script = "i=0; while [ $i -lt 25 ]; do awk 'BEGIN { while (n++ < 1e6); }'; i=$((i+1)); done"
    times = whystall("record", "-o", recording, "-F", 0, "sh", "-c", f"{script}; times").stdout
    result = report(recording)
    assert "profile" not in result
    (shell,) = (thread for thread in result["threads"] if thread["tid"] == result["run"]["pid"])
    assert shell["cpu_pct"] < 30
    if sum(map(float, re.findall(r"m([\d.]+)s", times))) < 0.6 * result["run"]["duration_s"]:
        pytest.skip("by the shell's own count, this machine did not give the children a CPU")
    assert result["verdict"]["limit"] == "cpu"


def test_top_down_and_bottom_up_agree_with_the_stacks(phases):
    result, stacks = report(phases), folded(phases)
    assert sum(stacks.values()) == result["profile"]["samples"]
    for name in "crunch", "compute_phase", "main":
        function = functions(result)[name]
        assert function["total_samples"] == sum(n for s, n in stacks.items() if name in s)
        assert function["self_samples"] == sum(n for s, n in stacks.items() if s[-1] == name)
    (caller,) = functions(result)["crunch"]["callers"]
    assert caller["name"] == "compute_phase"
    tree = [node["name"] for node in result["profile"]["call_tree"]]
    assert tree[tree.index("main"):][:3] == ["main", "compute_phase", "crunch"]

    text = whystall("report", phases).stdout
    assert re.search(r"Bottom-up.*\n.*\n.* crunch\n.*< compute_phase < main", text)
    assert re.search(r"Top-down(.*\n)+.* main\n.* compute_phase\n.* crunch\n", text)
    assert " ".join(result["verdict"]["summary"].split()) in " ".join(text.split())


def test_the_summary_fits_one_screen(phases):
    lines = whystall("report", "--summary", phases).stdout.splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 100


def test_a_summary_leaves_repeats_to_the_report_and_says_how_to_get_names():
    testpmd = ROOT / "tests/recordings/format-1/testpmd.why"
    summary, whole = (whystall("report", *args, testpmd).stdout for args in (["--summary"], []))
    assert "\nPorts" in whole and "\nPorts" not in summary
    assert (summary.count("expose the PMU"), whole.count("expose the PMU")) == (1, 2)
    assert "install the debug symbols of librte_net_null" in summary
    assert re.search(r"By module: librte_net_null\S+ \d", whole)


def test_a_wait_starts_at_the_programs_own_call(phases):
    wait = next(wait for wait in report(phases)["waits"] if "hop" in wait["stack"])
    assert wait["stack"][wait["stack"].index(wait["wait_call"]) - 1] == "hop"
    assert f"  {wait['wait_call']} < hop" in whystall("report", phases).stdout


@needs_root
def test_another_users_recording_says_why_it_is_closed(unprivileged):
    path = unprivileged.folder / "roots.why"
    path.touch(0o600)
    assert "use sudo" in unprivileged.whystall("report", path, status=1).stderr


@needs_root
def test_after_sudo_the_next_command_has_sudo_too(recording):
    result = whystall("record", "-o", recording, "true", env={**os.environ, "SUDO_USER": "a"})
    assert "run: sudo whystall report" in result.stderr


def test_a_files_ending_gives_the_format(phases, tmp_path):
    whystall("export", "-o", tmp_path / "flame.svg", phases)
    whystall("export", "-o", tmp_path / "flame.txt", phases, status=2)
    assert "<svg" in (tmp_path / "flame.svg").read_text()


@pytest.mark.lengthy
def test_names_stay_text(recording):
    name = os.fsdecode(b"\x1b[2J) R \xff\n;")
    summary = whystall("record", "-o", recording, PHASES, 0.2, name).stderr
    for text in summary, whystall("report", recording).stdout:
        assert "[2J) R" in text and "\033" not in text
    assert "\x1b[2J) R \ufffd\n;" in threads(report(recording))


def test_a_damaged_chunk_is_skipped_and_reported(phases, recording):
    data = bytearray(phases.read_bytes())
    chunks = [match.start() for match in re.finditer(re.escape(SYNC), data)]
    events = [start for start in chunks if data[start + KIND_OFFSET] == EVENTS_KIND]
    data[events[1] + CHUNK_HEADER_BYTES + 5] ^= 0xFF
    recording.write_bytes(data)
    result, whole = report(recording), report(phases)
    assert result["run"]["damaged_chunks"] == 1 and not result["run"]["complete"]
    assert "1 damaged chunk" in unavailable(result)["part of the recording"]["why"]
    assert 0 < result["profile"]["samples"] < whole["profile"]["samples"]
    assert result["run"]["duration_s"] == whole["run"]["duration_s"]


@pytest.mark.parametrize("kept", [0.02, 0.6, 0.999])
def test_a_cut_file_opens_as_incomplete(kept, phases, recording):
    data = phases.read_bytes()
    recording.write_bytes(data[:int(len(data) * kept)])
    run = report(recording)["run"]
    assert not run["complete"] and run["damaged_chunks"] == 0
    assert "incomplete" in whystall("export", "--format", "folded", recording).stderr


@pytest.mark.parametrize("content, cause", [
    (None, "No such file"),
    (b"", "is empty"),
    (b"\x7fELF" + bytes(100), "not a whystall recording"),
    (b"PERFILE2" + bytes(100), "a perf.data whose header"),
    (b"\x89WHY\r\n\x1a\n" + struct.pack("<II", 2, 0), "format 2, newer"),
])
def test_what_cannot_be_read_gets_one_line(content, cause, recording):
    if content is not None:
        recording.write_bytes(content)
    for command in ["report"], ["export", "--format", "folded"]:
        result = whystall(*command, recording, status=1)
        (line,) = result.stderr.splitlines()
        assert cause in line and str(recording) in line and not result.stdout


@pytest.mark.parametrize("args, status, cause", [
    (["report", "--thread", "hoper"], 1, "hopper ("),
    (["report", "--from", "50"], 1, "past the end"),
    (["report", "--from", "2", "--to", "1"], 2, "later than"),
    (["report", "--to", "1", "--from", "2"], 2, "later than"),
    (["report", "--from", "nan"], 2, "'nan'"),
    (["report", "another.why"], 1, "No such file"),
    (["report", "--speed", "100G"], 2, "a recording holds its own"),
    (["report", "--speed", "100"], 2, "such as 100G"),
    (["export"], 2, "--format"),
    (["export", "--format", "png"], 2, "'png'"),
    (["export", "--format", "folded", "-o", "/dev/full"], 1, "No space"),
])
def test_mistakes_are_named(args, status, cause, phases):
    (line,) = whystall(*args, phases, status=status).stderr.splitlines()
    assert cause in line


def test_two_recordings_are_not_mixed(phases):
    assert "one recording" in whystall("report", phases, phases, status=2).stderr


def test_export_writes_a_file_but_never_over_a_recording(phases, tmp_path):
    out = tmp_path / "stacks.txt"
    whystall("export", "--format", "folded", "-o", out, phases)
    assert out.read_text() == whystall("export", "--format", "folded", phases).stdout
    whystall("export", "--format", "folded", "-o", phases, phases, status=1)
    assert report(phases)["run"]["complete"]

    newer = b"\x89WHY\r\n\x1a\n" + struct.pack("<II", 2, 0)
    out.write_bytes(newer)
    whystall("export", "--format", "folded", "-o", out, phases, status=1)
    assert out.read_bytes() == newer


def test_computing_and_waiting_are_phases(phases):
    result = report(phases)
    first, last = result["phases"][0], result["phases"][-1]
    assert first["verdict"]["limit"] in ("cpu", "stalls")
    assert (last["label"], last["verdict"]["limit"]) == ("waiting", "blocked")
    assert 1 < last["from_s"] < 1.9
    assert " the limit is '" in result["verdict"]["summary"]
