"""Profiles as text: the output of perf script, and folded stacks."""

import bz2
import gzip
import json
import lzma

import pytest
from harness import folded, report, unavailable, whystall
from pastes import imported, refusal, save
from perf_files import own_samples, perf, perf_record, perf_samples
from test_export import pprof_top

pytestmark = pytest.mark.patient

SCRIPT = """\
Web Content 2 41/42 [003] 100.000000:        300 cycles:ppp:
\tffffffff81ee9324 read_zero+0x44 ([kernel.kallsyms])
\t            1a69 mix+0x9 (inlined)
\t            1a69 std::function<void (int)>::operator()(int) const+0x9 (/opt/my app (deleted))
\t            1b9c [unknown] (/opt/my app (deleted))

dd    43/43    [001] 100.500000:        100 cycles:ppp:
\t            1239 main+0x79 (/bin/dd)

dd    43/43    [001] 101.000000:          7 sched:sched_switch: prev_comm=dd prev_pid=43
\t            1239 main+0x79 (/bin/dd)

"""
STACKS = "main;parse;read_[k] 12\nmain;std::map<int, int>::at 5\nidle 2\nmain;parse;read_[k] 1\n"


@pytest.fixture(scope="module", params=["-g", "-N"], ids=["stacks", "flat"])
def data(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "run.data"
    return perf_record(path, "-F", 2000, "-e", "cpu-clock", "--sample-cpu", request.param)


@pytest.mark.parametrize("options", [
    "", "--header --ns --show-mmap-events --show-task-events -F +pid,+misc --reltime",
    "-F comm,pid,tid,cpu,time,event,ip,sym,dso", "-F comm,tid,ip,sym", "-F time,ip,sym",
    "-F comm,period,event,ip,sym,symoff", "-F ip,sym",
])
def test_scripts_give_the_samples_of_their_file(data, options):
    script = data.with_name("script.txt")
    text = perf("script", "--no-inline", *options.split(), "-i", data, home=data.parent)
    script.write_bytes(text)
    result, symbols = report(script), [symbol for _, _, symbol in perf_samples(data)]
    assert result["profile"]["samples"] == len(symbols)
    for name in "sixty", "thirty", "ten":
        assert own_samples(result)[name] == symbols.count(name) > 0
    if "\t" in script.read_text():
        assert any(stack[-3:] == ("main", "split", "sixty") for stack in folded(script))
    if "comm" in options or not options:
        assert "busy_with_frame" in [thread["name"] for thread in result["threads"]]


def test_a_scripts_awkward_names(tmp_path):
    (path,) = save(tmp_path, SCRIPT)
    result = report(path)
    host = "std::function<void (int)>::operator()(int) const"
    assert folded(path) == {("my app+0x1b9c", host, "mix", "read_zero"): 1, ("main",): 1}
    functions = {each["name"]: each for each in result["profile"]["functions"]}
    assert functions["read_zero"]["kernel"] and functions["read_zero"]["self_pct"] == 75
    assert functions["mix"]["inlined"] and functions["mix"]["path"] == "/opt/my app"
    assert result["threads"][0] == {"tid": 42, "pid": 41, "name": "Web Content 2", "samples": 1}
    assert "75.0%        1   42  Web Content 2" in whystall("report", path).stdout
    assert folded(path, "--thread", "dd") == {("main",): 1}
    assert result["run"]["duration_s"] == 1 and result["profile"]["event"] == "cycles"
    assert folded(path, "--event", "sched:sched_switch") == {("main",): 7}
    assert result["verdict"]["limit"] == "unknown" and "read_zero" in result["verdict"]["summary"]


def test_source_lines_in_a_script(tmp_path):
    (path,) = save(tmp_path, "a 1 1.000000: cycles:\n"
                             "\t            1a69 mix+0x9\n  mix.h:25 (inlined)\n"
                             "\t            1a69 main+0x9 (/bin/a)\n  a.c:7\n")
    mix = report(path)["profile"]["functions"][0]
    assert mix["inlined"] and mix["lines"] == [{"file": "mix.h", "line": 25, "samples": 1}]


@pytest.mark.parametrize("gap_ms, limit", [(1, "cpu"), (3, "unknown")])
def test_a_thread_that_always_runs_is_the_limit(tmp_path, gap_ms, limit):
    (path,) = save(tmp_path, "".join(
        f"rx 5 {1 + n * gap_ms / 1000:.6f}: 1000000 cpu-clock: 401a00 poll+0x1 (/bin/rx)\n"
        for n in range(200)))
    result = report(path)
    assert result["verdict"]["limit"] == limit and result["profile"]["frequency_hz"] == 1000
    assert "poll" in result["verdict"]["next_step" if limit == "cpu" else "summary"]


def test_a_script_that_is_cut_or_has_no_code(tmp_path):
    cut, bare = save(tmp_path, SCRIPT[:SCRIPT.index("ain+0x79")], "dd 43 1.000000: cycles:\n")
    assert not report(cut)["run"]["complete"] and len(folded(cut)) == 1
    assert "ip,sym" in refusal(bare)


def test_a_profile_goes_with_other_tools_output(tmp_path):
    counts = "\n Performance counter stats for 'dd':\n\n  2,000  cycles\n  1,000  instructions\n"
    result = imported(*save(tmp_path, SCRIPT + counts))
    assert result["cpu"]["ipc"] == 0.5 and result["profile"]["samples"] == 2


def test_folded_stacks_come_back_as_they_went_in(tmp_path):
    path, flat, weights = save(tmp_path, STACKS, "poll 3\nsend 1\n", "a;b 9000000000000\na;c 0.5\n")
    assert folded(path) == {("main", "parse", "read"): 13, ("main", "std::map<int, int>::at"): 5,
                            ("idle",): 2}
    read = report(path)["profile"]["functions"][0]
    assert read["kernel"] and (read["self_samples"], read["self_pct"]) == (13, 65)
    assert folded(flat) == {("poll",): 3, ("send",): 1}
    assert folded(weights) == {("a", "b"): 9 * 10**15, ("a", "c"): 500}
    assert "the number of samples" in unavailable(report(weights))


def test_diff_of_folded_stacks(tmp_path):
    paths = save(tmp_path, "a;b 600\na;c 300\na;d 100\n", "a;b 600\na;c 300\na;d 500\n")
    assert "d grew from 10.0% to 35.7%" in whystall("diff", *paths).stdout


@pytest.mark.parametrize("text, words", [
    ("a;b 1\na;c\na;d 2\n", "line 2: this stack does not end in a count"),
    ("a;b 1\na;c 1,5\n", "line 2: this stack does not end in a count"),
    ("a;b 1 2\na;c 3 4\n", "two counts"),
    ("a;b 99999999999999999999\n", "too large"),
    ("a;b 0\n", "no samples"),
])
def test_doubtful_folded_stacks_are_refused(tmp_path, text, words):
    assert words in refusal(*save(tmp_path, text))


@pytest.mark.parametrize("module, tool", [(gzip, "gzip"), (lzma, "xz"), (bz2, "bzip2")])
def test_a_compressed_file_is_refused_with_its_remedy(tmp_path, module, tool):
    (tmp_path / "packed").write_bytes(module.compress(STACKS.encode()))
    assert f"is compressed; unpack it with '{tool} -d'" in refusal(tmp_path / "packed")


def test_an_export_never_replaces_its_input(tmp_path):
    path, other = save(tmp_path, SCRIPT, STACKS)
    (tmp_path / "link").symlink_to(path)
    for command in (["export", "--format", "folded", "-o", tmp_path / "link", path],
                    ["diff", "--svg", path, other, path], ["report", "--html", path, "-"]):
        with path.open() as stdin:
            assert "is an input" in whystall(*command, stdin=stdin, status=None).stderr
    assert path.read_text() == SCRIPT


def test_exports_keep_the_counts_of_folded_stacks(tmp_path):
    (path,) = save(tmp_path, STACKS)
    speedscope = json.loads(whystall("export", "--format", "speedscope", path).stdout)
    assert sorted(speedscope["profiles"][0]["weights"]) == [1, 2, 5, 12]
    whystall("export", "--format", "pprof", "-o", tmp_path / "out.gz", path)
    assert pprof_top(tmp_path / "out.gz", "-sample_index=samples")["read"] == (13, 13)
