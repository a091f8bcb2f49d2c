#!/usr/bin/env python3
"""Retakes docs/images from real recordings, of testpmd under a rising load and of sqlite3.

Needs an idle machine with two CPUs, a build with -Dtests=true, Chromium, and `npm ci`.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rig
from support import ROOT, WHYSTALL

LOADS = [(0.25, 2), (0.6, 2), (1.3, 4)]  # shares of the capacity, and seconds
QUERY = """create table t as with recursive c(x) as (select 1 union all select x + 1 from c
    limit 4000000) select random() r from c; create index i on t(r);"""


def record_testpmd(recording: Path) -> None:
    seconds = sum(span for _, span in LOADS)
    with rig.start("testpmd") as target:
        capacity_pps = target.saturate(0.3).received_pps
        target.offer(LOADS[0][0] * capacity_pps, "poisson")
        command = [str(WHYSTALL), "record", "-o", str(recording), "-d", str(seconds), "-p",
                   str(target.pid)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL):
            for share, span in LOADS:
                target.offer(share * capacity_pps, "poisson")
                time.sleep(span)


def record_sqlite(recording: Path) -> None:
    subprocess.run([WHYSTALL, "record", "-o", recording, "--", "sqlite3", ":memory:", QUERY],
                   check=True, stderr=subprocess.DEVNULL)


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("needs chromium")
    rig.leave_poller_cpu()
    with tempfile.TemporaryDirectory() as folder:
        for name, record, state, height in [
            ("summary", record_testpmd, "theme=light", "860"),
            ("bottom-up", record_sqlite, "theme=dark&tab=bottom-up&from=0.5&to=2", "768"),
        ]:
            recording, page = Path(folder, f"{name}.why"), Path(folder, f"{name}.html")
            picture = ROOT / f"docs/images/{name}.png"
            record(recording)
            subprocess.run([WHYSTALL, "report", "--html", page, recording], check=True)
            subprocess.run(["node", Path(__file__).with_suffix(".js"), chromium,
                            f"{page.as_uri()}#{state}", height, picture], check=True)
            print(picture)


if __name__ == "__main__":
    main()
