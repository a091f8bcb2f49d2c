"""Recordings that releases made must open whole, and give the figures that they gave then.

To add one, see tests/recordings/README.md. Never make an expected report anew.
"""

import gzip
import json

import pytest
from harness import ROOT, report

pytestmark = pytest.mark.patient

RECORDINGS = sorted((ROOT / "tests/recordings").glob("*/*.why"))
# A later version may judge, estimate and word these otherwise. Their keys must stay.
JUDGEMENTS = {"verdict", "findings", "unavailable", "phases", "overhead", "causes", "cause",
              "confidence", "condition", "shape", "state", "outcome", "label", "detail", "culprit",
              "note", "move", "beats", "cold_gap_ns", "suspect", "pcie_load"}
# It either gives these or declines to.
HEADROOM = {"load_pct", "capacity_pps", "packet_cost_ns", "burst_cost_ns", "load_declined"}
# Figures that a release got wrong, each with its reason.
CORRECTED = {
    # It overlooked the counter in which a veth has the redirects that failed.
    "xdp": (".nics[0].counters",),
}


def common_part(items):
    """The first item, with only the keys that all have."""
    if not isinstance(items[0], dict):
        return items[0]
    return {key: value for key, value in items[0].items() if all(key in item for item in items)}


def differences(then, now, path="", keys_only=False):
    """Says where `now` lacks or has changed something of `then`. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            if key in now:
                yield from differences(then[key], now[key], f"{path}.{key}",
                                       keys_only or key in JUDGEMENTS | HEADROOM)
            elif key not in HEADROOM or not (HEADROOM & now.keys() or ".intervals[" in path):
                yield f"{path}.{key} is gone"
    elif isinstance(then, list) and isinstance(now, list):
        if keys_only:
            then, now = [common_part(then)] if then else [], now[:1]
        elif len(then) != len(now):
            yield f"{path} had {len(then)} items, and has {len(now)}"
        for index, pair in enumerate(zip(then, now)):
            yield from differences(*pair, f"{path}[{index}]", keys_only)
    elif not keys_only and now != (pytest.approx(then) if isinstance(then, float) else then):
        yield f"{path} was {then!r}, and is {now!r}"


def expected(recording):
    return json.loads(gzip.decompress(recording.with_suffix(".json.gz").read_bytes()))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
def test_it_gives_the_figures_that_it_gave(recording):
    found = differences(expected(recording), report(recording))
    assert [each for each in found if not each.startswith(CORRECTED.get(recording.stem, ()))] == []


def test_its_summaries_give_them_too():
    recording = ROOT / "tests/recordings/format-1/summaries.why"
    then = expected(recording)
    for gap in then["gaps"]["outliers"]:
        gap["bystanders"] = [{"tid": other["tid"]} for other in gap["bystanders"]]
    assert list(differences(then, report(recording, "--summed"))) == []


def test_only_additions_and_new_judgements_pass():
    then = {"run": {"pid": 1}, "threads": [{"cpu_pct": 1.5}], "findings": [{"id": "a"}]}
    assert not list(differences(then, {**then, "new": 1, "findings": [{"id": "b"}, {"id": "c"}]}))
    now = {"run": {"pid": 2}, "threads": [{"cpu_pct": 1.6}, {}], "findings": [{"name": "a"}]}
    assert list(differences(then, now)) == [
        ".run.pid was 1, and is 2", ".threads had 1 items, and has 2",
        ".threads[0].cpu_pct was 1.5, and is 1.6", ".findings[0].id is gone"]
