"""Reading what `export` writes."""

import csv
import io
import json

from harness import whystall


def table(path, *args):
    """The CSV as {heading: [cell or None, ...]}."""
    text = whystall("export", "--format", "csv", *args, path).stdout
    return {heading: [float(cell) if cell else None for cell in cells]
            for heading, *cells in zip(*csv.reader(io.StringIO(text)), strict=True)}


def trace(path, *args):
    return json.loads(whystall("export", "--format", "chrome", *args, path).stdout)["traceEvents"]


def slices(events, category):
    return [event for event in events if event.get("cat") == category and event["ph"] != "e"]


def assert_nested(events):
    """Viewers drop or misplace a slice that only partly overlaps another on its thread."""
    spans = sorted((event["tid"], event["ts"], -event["dur"])
                   for event in events if event["ph"] == "X")
    open_spans = []
    for tid, start, minus_length in spans:
        open_spans = [(owner, end) for owner, end in open_spans if owner == tid and end > start]
        assert all(start - minus_length <= end for _, end in open_spans)
        open_spans.append((tid, start - minus_length))
