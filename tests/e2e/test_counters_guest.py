"""Counting on the kernel's real driver for Arm's PMU, where each instruction takes two cycles."""

import pytest
from guest import ARM64
from harness import report, unavailable


@ARM64.runs("""
    events=instructions:u
    for n in 1 2 3 4 5 6 7 8 9; do events="$events,cpu/inst_retired,name=copy$n/u"; done
    whystall record -F 100 -e $events -o run.why -- counted 1200
""")
def test_known_instructions_are_counted_while_multiplexed(outcome):
    result = report(outcome / "run.why")
    assert len(result["counters"]) == 10
    for counter in result["counters"]:
        assert counter["count"] == pytest.approx(1200e6, rel=0.01)
        assert 10 < counter["coverage_pct"] < 90
    assert result["cpu"]["ipc"] == pytest.approx(0.5, abs=0.005)
    assert [thread["ipc"] for thread in result["cpu"]["threads"]] == pytest.approx([0.5] * 3,
                                                                                   abs=0.005)
    # The sampler keeps its counter meanwhile: 2.4 s at 100 Hz.
    assert result["profile"]["event"] == "cycles"
    assert result["profile"]["samples"] > 200


@ARM64.runs("""
    echo 'for n in 1 2 3 4 5; do counted 30; done' >five.sh
    as_nobody whystall record -F 0 -o run.why -- sh five.sh
""")
def test_brief_children_are_in_the_total_without_privileges(outcome):
    result = report(outcome / "run.why")
    assert result["cpu"]["instructions"] == pytest.approx(150e6, rel=0.01)
    assert result["cpu"]["mode"] == "user"
    assert "perf_event_paranoid is 2" in unavailable(result)["counts in the kernel"]["why"]


@ARM64.runs("""
    counted 9000 &
    whystall record -a -F 0 -d 0.2 -o run.why
    whystall record -C 0 -F 200 --topdown 0 --sample instructions -d 0.2 -o sampled.why
""")
def test_whole_system_is_counted_by_cpu(outcome):
    result = report(outcome / "run.why")
    (cpu,) = result["cpu"]["cpus"]
    assert cpu["ipc"] == pytest.approx(0.5, abs=0.005)
    assert 0.19 < cpu["cycles"] / 1e9 < 1.05 * result["run"]["duration_s"]  # it runs at 1 GHz
    # QEMU offers the stall events, and never counts them.
    assert "all counted 0" in unavailable(result)["top-down"]["why"]
    (further,) = report(outcome / "sampled.why")["event_profiles"]
    assert further["event"] == "instructions" and further["samples"] > 5
    assert further["functions"][0]["module"] == "counted"
