"""A flood of real samples through many rings, as bench/replay.py makes it."""

import os
import signal
import subprocess

import pytest
from harness import WHYSTALL, program, report, running

CAPTURED = 200


@pytest.mark.lengthy
def test_every_sample_of_a_flood_is_recorded_whole_or_counted_as_lost(recording):
    cpus = os.sysconf("SC_NPROCESSORS_ONLN")
    asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    env = {**os.environ, "LD_PRELOAD": str(program("replay/replay.so")), "ASAN_OPTIONS": asan,
           "REPLAY": f"{cpus} {CAPTURED} 100000 0.2"}
    with running(program("profile/busy"), "split", 60000) as target:
        with running(WHYSTALL, "record", "-q", "-o", recording, "-p", target.pid, env=env,
                     stdout=subprocess.PIPE) as collector:
            assert collector.stdout.readline() == "replaying\n"
            offered = int(collector.stdout.readline().split()[0])
            collector.send_signal(signal.SIGINT)
            assert collector.wait(timeout=60) == 0
    profile = report(recording)["profile"]

    assert CAPTURED < profile["samples"] <= offered <= profile["samples"] + profile["lost_samples"]
    assert profile["truncated_stacks"] < profile["samples"] / 20
