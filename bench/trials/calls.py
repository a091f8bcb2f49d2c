"""Timing every call of an empty function, beside uftrace and bpftrace."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from support import BUILD, WHYSTALL, Command, output_of, report_of
from trials.trial import Reading, Trial, shuffled

PROGRAMS = BUILD / "tests/programs/hook"
TURNS = 3
UPROBE_BATCHES = 9  # of the usual 201, since each call takes microseconds


def call_ns(command: Command) -> float:
    found = re.search(r"^\d+\.\d+$", output_of(command), re.MULTILINE)
    assert found
    return float(found[0])


def with_bpftrace(empty: str) -> Command:
    script = (f"uprobe:{empty}:empty {{ @start[tid] = nsecs; }} "
              f"uretprobe:{empty}:empty {{ @ns = hist(nsecs - @start[tid]); }}")
    return ["bpftrace", "-e", script, "-c", f"{empty} {UPROBE_BATCHES}"]


class Calls(Trial):
    name = "calls"
    title = "Timing every call of an empty function"
    needs = ["uftrace", "bpftrace"]

    def round(self, folder: Path) -> Iterator[Reading]:
        # A uprobe catches every process that runs the file, so this is a copy of our own.
        empty, recording = str(shutil.copy(PROGRAMS / "empty", folder)), str(folder / "run.why")
        tools = {
            "whystall record --call": [WHYSTALL, "record", "-o", recording, "--call", "empty",
                                       "--", empty],
            "its hook and two clock reads alone": [str(PROGRAMS / "patch-driver"),
                                                   str(PROGRAMS / "hook-stub.so"), "run", "empty",
                                                   "--", empty],
            "uftrace -P f -t 2us": ["uftrace", "record", "-d", str(folder / "uftrace"),
                                    "-P", "empty", "-t", "2us", empty],
            "bpftrace, into a histogram": with_bpftrace(empty),
        }
        for _ in range(TURNS):
            alone_ns = call_ns([empty])
            for name in shuffled(tools):
                yield name, "Added to a call, ns", call_ns(tools[name]) - alone_ns
            assert report_of(recording)["calls"][0]["count"] > 0
            Path(recording).unlink()
