"""A recording long enough to be summed. tests/unit/test_summaries.c compares every figure."""

import subprocess

import pytest
from exports import table
from harness import folded, program, report, whystall
from pages import assert_row, write_page
from test_export import pprof_top

pytestmark = pytest.mark.lengthy

SECONDS = 62


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "run.why"
    with path.open("wb") as out:
        command = [program("page/write-forwarder"), "64", "997", str(SECONDS), "50"]
        subprocess.run(command, stdout=out, check=True)
    yield path
    path.unlink()


def is_summed(figures):
    return any(entry["what"] == "detail within intervals" for entry in figures["unavailable"])


def test_a_long_range_is_summed_to_the_same_figures_and_says_so(long):
    selection = ("--from", 19.25, "--to", 40.5)
    summed, every = report(long, *selection), report(long, *selection, "--every-event")
    assert is_summed(summed) and not is_summed(every)
    assert summed["profile"] == every["profile"]
    assert summed["dpdk"]["queues"] == every["dpdk"]["queues"]
    assert summed["verdict"]["limit"] == every["verdict"]["limit"]
    assert not is_summed(report(long, "--from", 30, "--to", 31))


def test_exports_hold_every_event_of_a_summed_range(long, tmp_path):
    selection = ("--from", 19.25, "--to", 23.5)
    figures = report(long, *selection)
    samples = figures["profile"]["samples"]
    assert is_summed(figures) and sum(folded(long, *selection).values()) == samples
    whystall("export", "--format", "pprof", "-o", tmp_path / "out.gz", *selection, long)
    top = pprof_top(tmp_path / "out.gz", "-sample_index=samples")
    assert sum(own for own, _ in top.values()) == samples
    rows = table(long, *selection, "--series", "calls/0/count")
    (counts,) = (cells for heading, cells in rows.items() if heading.startswith("calls"))
    assert sum(counts) == figures["calls"][0]["count"]


def test_phases_are_found_to_within_an_interval(long):
    phases = report(long)["phases"]
    assert [phase["label"] for phase in phases][::2] == ["light traffic", "overload"]
    assert phases[2]["from_s"] == pytest.approx(0.58 * SECONDS, abs=1)
    assert phases[2]["to_s"] == pytest.approx(0.66 * SECONDS, abs=1)


def test_the_page_marks_functions_that_it_cannot_filter(browse, long):
    page = browse(write_page(long.parent, long), "tab=bottom-up&from=10&to=20")
    hottest = report(long)["profile"]["functions"][0]
    assert_row(page.table("functions")[0], hottest, "self_samples", "self_pct", "total_pct")
    assert "whole run, all threads" in page.texts(".toolbar .badge")
