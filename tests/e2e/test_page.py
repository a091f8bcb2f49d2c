"""report --html, in a real browser."""

import pytest
from harness import program, report, whystall

pytestmark = pytest.mark.lengthy


def test_the_verdict_comes_first_and_dragging_zooms(browse, recording):
    whystall("record", "-o", recording, "--", program("report/phases"), 0.4)
    whystall("report", "--html", recording.with_suffix(".html"), recording)
    page = browse(recording.with_suffix(".html"))
    assert page.text(".headline") == report(recording)["verdict"]["summary"]
    page.drag(0, 0.4)
    assert float(page.state()["to"]) > 0
