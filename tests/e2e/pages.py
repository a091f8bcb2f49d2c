"""What the tests of the web page share."""

import base64
import json
import re
import zlib

import pytest
from harness import whystall

PREFIXES = {"n": 1, "µ": 1e3, "m": 1e6, "k": 1e3, "M": 1e6, "G": 1e9}


def write_page(folder, *args):
    path = folder / "run.html"
    whystall("report", "--html", path, *args)
    return path


def page_data(path):
    """The JSON that C packed into it."""
    packed = re.search(r"id=data>([^<]*)<", path.read_text())[1]
    return json.loads(zlib.decompress(base64.b64decode(packed)).partition(b"\0")[0])


def selected(page):
    """The page's range, as options of `report`."""
    state = page.state()
    return [word for end in ("from", "to") if end in state for word in (f"--{end}", state[end])]


def figures(page, card):
    """A card's headline figures, by label."""
    return dict(zip(page.texts(f"{card} .stats dt"), page.texts(f"{card} .stats dd")))


def shown(text):
    """Equals any number that rounds to this figure. Times are in nanoseconds."""
    match = re.match(r"([<>]?)([\d,]+)(?:\.(\d+))? ?([nµmkMG]?)(s?)", text)
    assert match, f"{text!r} is no figure"
    bound, whole, decimals, prefix, unit = match.groups("")
    scale = 1e9 if unit and not prefix else PREFIXES.get(prefix, 1)
    step = 10 ** -len(decimals) * (1.01 if bound else 0.52)
    rounding = 0.5 if unit else 0  # JSON has whole nanoseconds
    return pytest.approx(float(f"{whole.replace(',', '')}.{decimals}") * scale,
                         abs=step * scale + rounding)


def assert_row(row, item, *keys):
    """A table's row shows these figures of a JSON report's item."""
    assert {key: item[key] for key in keys} == {key: shown(row[key]) for key in keys}
