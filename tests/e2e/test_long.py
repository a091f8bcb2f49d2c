"""A recording long enough to be summed. tests/unit/test_summaries.c compares every figure."""

import os
import subprocess

import pytest
from exports import table
from harness import WHYSTALL, folded, program, report, running, whystall
from pages import assert_row, write_page
from serving import serve
from test_export import pprof_top

pytestmark = [pytest.mark.lengthy, pytest.mark.patient]

SECONDS = 62
FROM, TO = 14.25, 31.5
RANGE = ("--from", FROM, "--to", TO)


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "run.why"
    with path.open("wb") as out:
        command = [program("page/write-forwarder"), "128", "350", str(SECONDS), "5"]
        subprocess.run(command, stdout=out, check=True)
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def server(long):
    with serve(long) as server:
        yield server


@pytest.fixture(scope="module")
def every(long):
    return report(long, *RANGE)


def notes(figures):
    return {entry["what"] for entry in figures["unavailable"]}


def test_report_lists_every_slow_call_and_gap(every):
    (function,) = every["calls"]
    assert len(function["outliers"]) == function["slow_calls"] > 1000
    assert len(every["gaps"]["outliers"]) > 2000
    assert "detail within intervals" not in notes(every)


def test_someone_who_waits_is_told_of_the_quicker_way(long):
    ours, theirs = os.openpty()
    with open(ours) as terminal, running(WHYSTALL, "report", long, stderr=theirs):
        os.close(theirs)
        assert "--summed is far quicker" in terminal.readline()


def test_serve_sums_a_long_range_to_the_same_figures_and_says_so(server, every):
    summed = server.ask(f"recordings/run.why/report?from={FROM}&to={TO}")
    assert notes(summed) - notes(every) == {
        "detail within intervals", "the shorter slow calls", "the shorter gaps"}
    assert summed["profile"] == every["profile"]
    assert summed["dpdk"]["queues"] == every["dpdk"]["queues"]
    assert summed["calls"][0]["slow_calls"] == every["calls"][0]["slow_calls"]
    assert summed["verdict"]["limit"] == every["verdict"]["limit"]
    short = server.ask("recordings/run.why/report?from=30&to=31")
    assert "detail within intervals" not in notes(short)


def test_phases_are_found_to_within_an_interval(server, long):
    served = server.ask("recordings/run.why/report?from=32&to=44")
    assert served == report(long, "--summed", "--from", 32, "--to", 44)
    phases = served["phases"]
    assert [phase["label"] == "overload" for phase in phases] == [False, True, False]
    assert phases[1]["from_s"] == pytest.approx(0.58 * SECONDS, abs=1)
    assert phases[1]["to_s"] == pytest.approx(0.66 * SECONDS, abs=1)
    assert "nf_function_" in phases[1]["verdict"]["next_step"]


def test_a_summed_page_marks_functions_that_it_cannot_filter(browse, long, every):
    page = browse(write_page(long.parent, long, "--summed", *RANGE), "tab=bottom-up&from=15&to=20")
    hottest = every["profile"]["functions"][0]
    assert_row(page.table("functions")[0], hottest, "self_samples", "self_pct", "total_pct")
    assert "whole run, all threads" in page.texts(".toolbar .badge")


def test_exports_hold_every_event_of_a_crowded_range(long, tmp_path):
    selection = ("--from", 19.25, "--to", 23.5)
    figures = report(long, "--summed", *selection)
    samples = figures["profile"]["samples"]
    assert "detail within intervals" in notes(figures)
    assert sum(folded(long, *selection).values()) == samples
    whystall("export", "--format", "pprof", "--summed", "-o", tmp_path / "out.gz", *selection, long)
    top = pprof_top(tmp_path / "out.gz", "-sample_index=samples")
    assert sum(own for own, _ in top.values()) == samples
    rows = table(long, *selection, "--series", "calls/0/count")
    (counts,) = (cells for heading, cells in rows.items() if heading.startswith("calls"))
    assert sum(counts) == figures["calls"][0]["count"]
    refusal = whystall("export", "--format", "csv", "--summed", long, status=2)
    assert "--summed does not go with" in refusal.stderr
