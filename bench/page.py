#!/usr/bin/env python3
"""The size and speed of `report --html`, for a million samples over 64 threads.

The recording is made up by tests/programs/page/write-crowd.c, with stacks so varied that few
samples merge. Needs a build with -Dtests=true, Chromium, and `npm ci`.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import BUILD

SAMPLES_PER_THREAD_SECOND = 1000
VIEWS = {"Summary": "", "Bottom-up": "tab=bottom-up", "flame graph": "tab=bottom-up&show=flame"}


def spread(pairs_ms: list[list[float]]) -> str:
    wall, cpu = zip(*pairs_ms)
    return (f"{statistics.median(wall):.0f} ms ({min(wall):.0f} to {max(wall):.0f}), "
            f"CPU {statistics.median(cpu):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("needs chromium")
    seconds = args.samples / args.threads / SAMPLES_PER_THREAD_SECOND

    with tempfile.TemporaryDirectory() as folder:
        recording, page = Path(folder, "run.why"), Path(folder, "run.html")
        with recording.open("wb") as out:
            writer = BUILD / "tests/programs/page/write-crowd"
            subprocess.run([writer, str(args.threads), str(seconds), "app"], stdout=out, check=True)
        start = time.monotonic()
        subprocess.run([BUILD / "whystall", "report", "--html", page, recording], check=True)
        print(f"file: {page.stat().st_size / 1e6:.2f} MB (goal: under 5), "
              f"written in {time.monotonic() - start:.1f} s")
        driver = Path(__file__).with_name("page.js")
        times = json.loads(subprocess.check_output(
            ["node", driver, chromium, page, str(args.rounds), *VIEWS.values()]))

    print(f"{'':12} {'first paint (goal: 1,000)':40} zoom (goal: 100)")
    for view, measured in zip(VIEWS, times):
        print(f"{view:12} {spread(measured['paint_ms']):40} {spread(measured['zoom_ms'])}")


if __name__ == "__main__":
    main()
