"""whystall demo: each planted problem is found by really measuring it."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import WHYSTALL, children, report, running, wait_until, whystall

# For each scenario: its verdict, and what the summary must point at.
EXPECTED = {
    "hot-function": ("cpu", "demo_checksum"),
    "lock-wait": ("blocked", "demo_serve_requests"),
    "noisy-neighbour": ("stalls", "poller"),
    "cold-call": ("stalls", "ran cold after an idle gap"),
    "rare-work": ("stalls", "demo_expire_flows"),
}

BUSY_MACHINE_PCT = 10


def summary(output):
    planted, measured = output.split("Recording it for")
    assert planted.startswith("What was planted")
    return measured


def test_every_listed_scenario_is_tested():
    assert re.findall(r"^  (\S+)", whystall("demo").stdout, re.MULTILINE) == list(EXPECTED)


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.lengthy
def test_the_planted_problem_is_found(name, recording):
    limit, culprit = EXPECTED[name]
    output = whystall("demo", "-o", recording, name).stdout
    assert culprit in " ".join(summary(output).split())
    result = report(recording)
    kept_waiting_pct = max(thread["runnable_pct"] for thread in result["threads"])
    if limit != "stalls" and kept_waiting_pct > BUSY_MACHINE_PCT:
        pytest.skip("this machine is so busy that the workload really is short of a CPU")
    assert result["verdict"]["limit"] == limit, output


@pytest.mark.lengthy
def test_a_stripped_whystall_needs_no_root_and_leaves_nothing_behind(unprivileged):
    subprocess.run(["strip", unprivileged.binary], check=True)
    assert "demo_checksum" in summary(unprivileged.whystall("demo", "hot-function").stdout)
    assert list(unprivileged.folder.iterdir()) == [unprivileged.binary]


def test_the_workload_ends_with_a_killed_whystall():
    def workloads(pid):
        return [child for child in children(pid) if "--workload" in read(child, "cmdline")]

    def read(pid, name):
        try:
            return Path(f"/proc/{pid}/{name}").read_text()
        except OSError:
            return ""

    with running(WHYSTALL, "demo", "lock-wait") as demo:
        (workload,) = wait_until(lambda: workloads(demo.pid), "the workload")
        wait_until(lambda: read(workload, "comm") == "worker\n", "it to start")
    wait_until(lambda: not read(workload, "cmdline"), "the workload to end")


def test_an_unknown_scenario_gets_one_clear_line():
    (line,) = whystall("demo", "nonesuch", status=2).stderr.splitlines()
    assert "'nonesuch'" in line and "whystall demo" in line
