"""Ordinary programs to profile. A size of 1 is about a second of work."""

import random
from collections.abc import Callable
from pathlib import Path

from support import Command


def sqlite3(size: float, _folder: Path) -> Command:
    return ["/usr/bin/sqlite3", ":memory:", f"""
        create table t as with recursive c(x) as
            (select 1 union all select x + 1 from c limit {int(size * 400_000)})
            select x, hex(randomblob(8)) as s from c;
        create index i on t(s);
        select count(*), max(n) from (select count(*) as n from t group by substr(s, 1, 4));
        select count(*) from t a join t b on a.s = b.s;"""]


def python3(size: float, _folder: Path) -> Command:
    return ["/usr/bin/python3", "-c", f"""
import json, re
rows = [{{"id": i, "name": "row %d" % i}} for i in range(1000)]
for _ in range({int(size * 600)}):
    text = json.dumps(sorted(rows, key=lambda row: row["name"]))
    assert len(re.findall("row", text)) == len(json.loads(text))"""]


def xz(size: float, folder: Path) -> Command:
    chooser = random.Random(1)
    words = [chooser.randbytes(4).hex() for _ in range(5000)]
    path = folder / "words.txt"
    path.write_text(" ".join(chooser.choices(words, k=int(size * 120_000))))
    return ["/usr/bin/xz", "--stdout", str(path)]


WORKLOADS: dict[str, Callable[[float, Path], Command]] = {
    "sqlite3": sqlite3, "python3": python3, "xz": xz,
}
