"""docs/format.md is what other programs read recordings by, so it must say what the code does."""

import re

import pytest
from harness import ROOT

pytestmark = pytest.mark.patient


def records_in_code():
    recording = ROOT / "src/recording"
    numbers = dict(re.findall(r"RECORD_(\w+) = (\d+)", (recording / "record.h").read_text()))
    schema = (recording / "schema.c").read_text()
    for name, keys, row in re.findall(r"\[RECORD_(\w+)\] = (?:EVENT\(|DESCRIPTION\((\d+),)([^[]*)",
                                      schema):
        fields = re.findall(r"\b[A-Z_]+\(\w+\.([\w.]+)\)", row)
        marked = [f"**{field}**" if i < int(keys or 0) else field for i, field in enumerate(fields)]
        yield int(numbers[name]), name.lower(), ", ".join(marked)


def test_every_record_is_documented_with_its_number_keys_and_fields():
    records = (ROOT / "docs/format.md").read_text().partition("### Records")[2].split("\n## ")[0]
    rows = re.findall(r"^\| (\d+) \| (\w+) \| (.*) \|$", records, re.MULTILINE)
    documented = sorted((int(number), name, fields) for number, name, fields in rows)
    assert len(documented) > 23 and documented == sorted(records_in_code())
