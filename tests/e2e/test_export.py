"""pprof, speedscope, Chrome traces and CSV: their own readers find the report's figures in them."""

import collections
import gzip
import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from exports import assert_nested, slices, table, trace
from harness import WHYSTALL, folded, program, report, whystall
from plants import PLANT

pytestmark = pytest.mark.patient

HOSTILE_NAME = '=1+1;@x,"y\t\x1b'
GO = shutil.which("go", path=f"{os.environ['PATH']}:/usr/lib/go-1.19/bin")
SELECTIONS = [[], ["--from", 0.1, "--to", 0.3], ["--thread", "spots"], ["--event", "page-faults"]]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two busy programs, of which one faults, and a thread with an awkward name."""
    path = tmp_path_factory.mktemp("mixed") / "run.why"
    whystall("record", "-o", path, "--sample", "page-faults", "--", "sh", "-c",
             '"$0" fault 300 & "$1" 0.25 "$2"; wait', program("sampled/spots"),
             program("report/phases"), HOSTILE_NAME)
    return path


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    if platform.machine() != "x86_64":
        pytest.skip("hooks are for x86-64")
    path = tmp_path_factory.mktemp("timed") / "run.why"
    whystall("record", "-o", path, "--call", "work", "--", PLANT, 20000, "page-fault,blocked")
    return path


def by_name(result, *keys):
    sums = collections.defaultdict(lambda: [0] * len(keys))
    for function in result["profile"]["functions"]:
        sums[function["name"]] = [a + function[key] for a, key in zip(sums[function["name"]], keys)]
    return sums


def pprof(path, *args):
    if not GO:
        pytest.skip("needs Go's pprof")
    return subprocess.run([GO, "tool", "pprof", *args, path], capture_output=True, text=True,
                          check=True).stdout


def pprof_top(path, *args):
    """{name: (flat, cumulative)}"""
    text = pprof(path, "-top", "-nodefraction=0", *args)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \(\S*inline\))?$",
                      text, re.MULTILINE)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


@pytest.mark.parametrize("selection", SELECTIONS)
def test_pprof_reads_the_reports_figures(mixed, tmp_path, selection):
    out = tmp_path / "cpu.pb.gz"
    whystall("export", "--format", "pprof", "-o", out, *selection, mixed)
    result = report(mixed, *selection)
    assert gzip.decompress(out.read_bytes()) and result["profile"]["samples"] > 10
    expected = by_name(result, "self_samples", "total_samples", "self_pct")
    samples, amounts = pprof_top(out, "-sample_index=samples"), pprof_top(out, "-unit=ns")
    assert {name: flat for name, (flat, _) in samples.items()} == \
        {name: figures[0] for name, figures in expected.items()}
    assert samples["_start"][1] == expected["_start"][1]
    whole = sum(flat for flat, _ in amounts.values())
    for name, (flat, _) in amounts.items():
        assert 100 * flat / whole == pytest.approx(expected[name][2])


def test_pprof_has_threads_lines_and_build_ids(mixed, tmp_path):
    out = tmp_path / "cpu.pb.gz"
    whystall("export", "--format", "pprof", "-o", out, mixed)
    focused = pprof_top(out, "-sample_index=samples", "-tagfocus=thread=^spots$")
    assert sum(flat for flat, _ in focused.values()) == \
        report(mixed, "--thread", "spots")["profile"]["samples"]
    raw = pprof(out, "-raw")
    assert "samples/count cpu/nanoseconds" in raw or "samples/count cycles/count" in raw
    assert re.search(r"crunch \S*phases\.c:2\d", raw)
    assert re.search(r"^1: \S+ \S+/(phases|spots) [0-9a-f]{40}", raw, re.MULTILINE)


def test_binary_output_is_not_written_to_a_terminal(mixed):
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    result = subprocess.run([WHYSTALL, "export", "--format", "pprof", mixed], stdout=theirs,
                            stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "give -o FILE" in result.stderr
    with pytest.raises(BlockingIOError):
        os.read(ours, 1)
    os.close(ours)
    os.close(theirs)


def fits_speedscopes_schema(document):
    return subprocess.run(["node", Path(__file__).with_name("speedscope.js")], text=True,
                          input=json.dumps(document), capture_output=True).returncode == 0


def speedscope(path, *args):
    return json.loads(whystall("export", "--format", "speedscope", *args, path).stdout)


def stacks_of(document, profiles):
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = collections.Counter()
    for profile in profiles:
        assert profile["endValue"] == sum(profile["weights"])
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[tuple(names[index] for index in stack)] += weight
    return stacks


def test_speedscopes_schema_accepts_the_export_and_can_refuse(mixed):
    document = speedscope(mixed)
    assert fits_speedscopes_schema(document)
    everyone, *threads = document["profiles"]
    assert everyone["name"] == "all threads" and len(threads) >= 2
    assert stacks_of(document, [everyone]) == stacks_of(document, threads)
    everyone["unit"] = "cycles"
    assert not fits_speedscopes_schema(document)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_speedscope_has_the_reports_stacks_and_shares(mixed, selection):
    document = speedscope(mixed, *selection)
    stacks = stacks_of(document, document["profiles"][:1])
    assert set(stacks) == set(folded(mixed, *selection))
    for name, (share_pct,) in by_name(report(mixed, *selection), "self_pct").items():
        own = sum(weight for stack, weight in stacks.items() if stack[-1] == name)
        assert 100 * own / stacks.total() == pytest.approx(share_pct)


def test_speedscope_keeps_the_order_of_time(recording):
    stacks = "2\t0 /app first\n3\t0 /app second\n1\t0 /app first\n"
    with recording.open("wb") as out:
        subprocess.run([program("flame/write-stacks"), "app"], input=stacks.encode(), stdout=out)
    document = speedscope(recording)
    (profile,) = document["profiles"]
    assert [document["shared"]["frames"][index]["name"] for (index,) in profile["samples"]] == \
        ["first", "second", "first"]
    assert profile["weights"] == [2e6, 3e6, 1e6] and profile["unit"] == "nanoseconds"


@pytest.mark.parametrize("is_part", [False, True])
def test_csv_and_counters_have_the_reports_intervals(mixed, is_part):
    selection = ["--thread", "phases"] if is_part else []
    if is_part:
        starts_s = [each["time_s"] for each in report(mixed, *selection)["threads"][0]["intervals"]]
        if len(starts_s) < 4:
            pytest.skip("a busy machine or a sanitizer left too few readings of the thread")
        selection += ["--from", starts_s[1], "--to", starts_s[-1]]
    result, columns = report(mixed, *selection), table(mixed, "--series", "cpu_pct", *selection)
    thread = next(thread for thread in result["threads"] if thread["name"] == "phases")
    title = f"threads/{thread['tid']}/cpu_pct (phases)"
    times, lengths = columns.pop("time_s"), columns.pop("duration_s")
    assert times[0] == result["run"]["from_s"]
    assert sum(lengths) == pytest.approx(result["run"]["duration_s"])
    assert (list(columns) == [title]) == bool(selection)
    counted = {event["ts"] / 1e6: event["args"]["value"]
               for event in trace(mixed, *selection) if event["name"] == title}
    written = dict(zip(times, columns[title]))
    # The last row takes in a sliver that the report lists apart.
    intervals = [each for each in thread["intervals"] if each["time_s"] < times[-1]]
    assert intervals
    for interval in intervals:
        assert written[interval["time_s"]] == pytest.approx(interval["cpu_pct"])
        assert counted[interval["time_s"]] == pytest.approx(interval["cpu_pct"])


def test_series_are_listed_and_chosen(mixed):
    listed = whystall("export", "--list-series", mixed).stdout.replace(";", ":").splitlines()
    assert len(listed) == len(set(listed)) == len(table(mixed)) - 2
    title = next(title for title in listed if title.endswith("cpu_pct (phases)"))
    name = title.split()[0]
    assert list(table(mixed, "--series", name))[2:] == [title]
    assert list(table(mixed, "--series", "phases"))[2:] == \
        [each for each in listed if each.endswith("(phases)")]
    assert list(table(mixed, "--series", "*switches", "--series", name))[2:] == \
        [each for each in listed if "switches (" in each or each == title]
    refusal = whystall("export", "--format", "csv", "--series", "cpu_pc", mixed, status=1)
    assert "cpu_pct" in refusal.stderr and not refusal.stdout


def test_a_step_sums_rows_and_an_event_is_a_series(mixed):
    columns = table(mixed, "--event", "page-faults", "--series", "page-faults", "--step", 0.2)
    assert columns.pop("time_s")[:2] == [0, 0.2] and columns.pop("duration_s")[0] == 0.2
    assert sum(map(sum, columns.values())) == report(mixed)["event_profiles"][0]["events"]


def test_no_cell_can_be_taken_for_a_formula(mixed):
    text = whystall("export", "--format", "csv", mixed).stdout
    assert any('=1+1:@x,"y' in heading for heading in table(mixed))
    assert all(re.match(r"[a-z]", heading) for heading in table(mixed))
    assert not re.search(r"[;\t\r\x1b]", text)
    assert HOSTILE_NAME in {event["args"]["name"] for event in trace(mixed) if event["ph"] == "M"}


def test_a_trace_has_every_slow_call_with_the_kernels_events_inside(timed):
    (function,) = report(timed)["calls"]
    events = trace(timed)
    assert_nested(events)
    assert len(function["outliers"]) >= 15
    calls, kernel = slices(events, "call"), slices(events, "kernel")
    inner = {(round(event["ts"] * 1000), event["args"]["kind"]) for event in kernel}
    assert {"page-fault", "blocked"} <= {kind for _, kind in inner}
    for call, outlier in zip(calls, function["outliers"], strict=True):
        assert (call["name"], call["tid"]) == ("work", outlier["tid"])
        assert call["ts"] == pytest.approx(outlier["time_s"] * 1e6, abs=0.001)
        assert round(call["dur"] * 1000) == outlier["duration_ns"]
        assert call["args"]["cause"] == outlier["cause"]
        for event in outlier.get("events", []):
            assert (round(call["ts"] * 1000) + event["offset_ns"], event["kind"]) in inner

    middle_s = function["outliers"][len(calls) // 2]["time_s"]
    assert [call["args"]["index"] for call in slices(trace(timed, "--from", middle_s), "call")] == \
        [outlier["index"] for outlier in report(timed, "--from", middle_s)["calls"][0]["outliers"]]


def test_one_row_of_calls_is_the_whole_report(timed):
    (function,) = report(timed)["calls"]
    columns = table(timed, "--step", 600)
    for key in "count", "slow_calls", "mean_ns", "p50_ns", "p99_ns", "p999_ns", "max_ns":
        assert columns[f"calls/0/{key} (work)"] == [pytest.approx(function[key], abs=1)]


def test_other_tools_output_has_series_too(tmp_path):
    path = tmp_path / "stat.csv"
    path.write_text("".join(f"{second}.000100000,{count}000000,,{event},1000000000,100.00,,\n"
                            for second, instructions in [(1, 3), (2, 1)]
                            for event, count in [("cycles", 2), ("instructions", instructions)]))
    times, _, ipc = table(path, "--series", "ipc", "--cpu", "GenuineIntel-6-6A").values()
    assert (times, ipc) == ([0, 1], [1.5, 0.5])
    refusal = whystall("export", "--format", "csv", "--step", 0.1, path, status=1)
    assert "shorter than the 1 s between readings" in refusal.stderr


def test_without_samples_a_profile_is_empty_and_says_so(timed, tmp_path):
    out = tmp_path / "cpu.pb.gz"
    assert "no samples" in whystall("export", "--format", "pprof", "-o", out, timed).stderr
    assert "samples/count" in pprof(out, "-raw")
    assert speedscope(timed)["profiles"][0]["samples"] == []


@pytest.mark.parametrize("args, phrase", [
    (["--format", "pprof", "--series", "x"], "go with --format csv or chrome"),
    (["--format", "csv", "--step", "0.25"], "multiple of 0.1"),
    (["--format", "csv", "--color", "cpi"], "goes with --format svg"),
])
def test_wrong_usage(mixed, args, phrase):
    assert phrase in whystall("export", *args, mixed, status=2).stderr
