"""The pictures of `diff --html` and of scaling curves, in a real browser."""

import re
import subprocess

import pytest
import test_scaling
from harness import program, whystall
from pages import assert_row, page_data, shown, write_page
from pastes import imported, save
from test_diff import FAILED, IDLE_CPUS, diff, figure, nic, stacks

pytestmark = pytest.mark.patient

HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_diff_writes_its_page_beside_its_usual_output(tmp_path):
    before, after = save(tmp_path, nic(108_000, port=2000), nic(86_000, port=24_000))
    html, gate = tmp_path / "diff.html", ("--fail-on", "regression")
    printed = diff("--html", html, *gate, before, after, status=FAILED)
    packed = page_data(html)["diff"]
    assert (packed["verdict"], packed["gates"]) == (printed["verdict"], printed["gates"])
    assert whystall("diff", "--html", "-", *gate, before, after, status=FAILED).stdout == (
        html.read_text())
    assert "--json" in whystall("diff", "--html", "-", "--json", before, after, status=2).stderr
    assert "cannot create" in whystall("diff", "--html", tmp_path, before, after, status=1).stderr


@pytest.mark.lengthy
def test_an_experiment_and_its_figures(browse, tmp_path):
    off, on, idle = save(tmp_path, nic(86_000, port=24_000),
                         nic(108_000, port=2000, compressed=True), IDLE_CPUS)
    expected = diff("--html", tmp_path / "diff.html", off, idle, "vs", on, idle)
    page, rate = browse(tmp_path / "diff.html"), figure(expected, "rx_pps")
    assert page.texts("nav a") == ["Comparison"]
    assert page.text(".headline") == expected["verdict"]["summary"]
    assert page.table("setup") == [
        {"name": "eth0: CQE compression", "before": "off", "after": "on"}]
    main = page.table("figures")
    assert (rate["after"]["value"], "better") == (shown(main[0]["after"]), main[0]["outcome"])
    page.do("focus", "#lead .chart-area")
    page.do("keyboard.press", "Home")
    assert [rate[side]["slices"][0]["value"] for side in ("before", "after")] == [
        shown(text) for text in page.texts("#tooltip dd")]
    page.do("click", "#figures .choice :text-is('All')")
    assert len(main) < len(page.table("figures")) <= len(expected["figures"])


@pytest.mark.lengthy
def test_the_functions_that_moved_keep_their_names_as_text(browse, tmp_path, recording):
    early, late = {"parse": 50, "route": 50}, {"parse": 30, "route": 30, HOSTILE: 40}
    with recording.open("wb") as out:
        subprocess.run([program("flame/write-stacks"), "app"], stdout=out, check=True,
                       input=stacks(early, late).encode())
    assert "is a recording" in whystall("diff", "--html", recording, recording, recording,
                                        status=1).stderr
    diff("--html", tmp_path / "diff.html", f"{recording}@0-2", f"{recording}@2-")
    page = browse(tmp_path / "diff.html", colorScheme="dark")
    assert not page.texts("img")
    page.do("fill", "#functions input", "ONERROR")
    (row,) = page.table("functions")
    assert HOSTILE in row["name"]
    assert (row["before"], row["after"], row["outcome"]) == ("0%", "40.0%", "grew")

    assert page.text("#matched") == "28.6% match"  # 40 of the larger shares' 50 + 50 + 40
    for key in "Down", "Down", "Down", "Right", "Right":
        page.do("press", ".flame", f"Arrow{key}")
    assert page.tooltip().startswith(HOSTILE)
    assert page.texts("#tooltip dd") == ["0% → 40.0%"] * 2
    page.do("press", ".flame", "Enter")
    assert "frame" in page.state() and "grew" in page.text(".flame-legend")


@pytest.mark.lengthy
def test_a_scaling_curve_under_its_ceilings(browse, tmp_path):
    (table,) = save(tmp_path, test_scaling.table(28, 56, 84, 85, 85))
    (curve,) = imported(*test_scaling.NIC, table)["scaling"]
    page = browse(write_page(tmp_path, *test_scaling.NIC, table))
    assert page.text(".headline") == curve["verdict"]["summary"]
    for row, point in zip(page.table("curve 0"), curve["points"], strict=True):
        assert_row(row, point, "cores", "rate", "per_core", "efficiency_pct")
    (pcie,) = (text for text in page.texts(".rule") if re.match(r"PCIe \d", text))
    assert curve["ceilings"]["pcie"]["low"] == shown(pcie.removeprefix("PCIe "))
    assert "3 cores" in page.tooltip(".chart-area")
    page.go_to("Summary")
    assert "limit: pcie" in page.text("#verdict")
