"""A flood of real samples through many rings, as bench/replay.py makes it."""

import os
import signal
import subprocess

import pytest
from harness import WHYSTALL, program, report, running, unavailable

CAPTURED = 200


def replay(recording, settings):
    """Returns how many samples were offered."""
    cpus = os.sysconf("SC_NPROCESSORS_ONLN")
    asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    env = {**os.environ, "LD_PRELOAD": str(program("replay/replay.so")), "ASAN_OPTIONS": asan,
           "REPLAY": f"{cpus} {settings}"}
    with running(program("profile/busy"), "split", 60000) as target:
        with running(WHYSTALL, "record", "-q", "-o", recording, "-p", target.pid, env=env,
                     stdout=subprocess.PIPE) as collector:
            assert collector.stdout.readline() == "replaying\n"
            offered = int(collector.stdout.readline().split()[0])
            collector.send_signal(signal.SIGINT)
            assert collector.wait(timeout=60) == 0
    return offered


@pytest.mark.lengthy
def test_every_sample_of_a_flood_is_recorded_whole_or_counted_as_lost(recording):
    offered = replay(recording, f"{CAPTURED} 100000 0.2")
    profile = report(recording)["profile"]

    assert CAPTURED < profile["samples"] <= offered <= profile["samples"] + profile["lost_samples"]
    assert profile["truncated_stacks"] < profile["samples"] / 20


def test_a_throttled_profile_says_so(recording):
    replay(recording, "5 1000 0.1 throttled")
    entry = unavailable(report(recording))["part of the samples"]

    assert "throttled sampling" in entry["why"] and "perf_event_max_sample_rate" in entry["why"]
    assert "-F" in entry["remedy"]
