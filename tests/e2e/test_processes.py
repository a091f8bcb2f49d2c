"""Several processes in one report: those named, and a DPDK primary's secondaries."""

import subprocess
from pathlib import Path

import pytest
from dpdk import needs_dpdk, run_folder
from harness import WHYSTALL, report, running, unavailable, wait_until, whystall
from members import forwarding, member_command, share_memory


def is_probed(pid):
    return "memfd:whystall" in Path(f"/proc/{pid}/maps").read_text()


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """The ids of a primary and a secondary, and recordings made in four ways."""
    folder = tmp_path_factory.mktemp("pair")

    def record(name, *args):
        whystall("record", "-o", folder / name, *args)

    with run_folder() as env, forwarding(member_command(0), env) as primary:
        share_memory(primary.pid, Path(env["RUNTIME_DIRECTORY"]))
        with running(WHYSTALL, "record", "-F", 499, "-o", folder / "late", "-p", primary.pid,
                     stderr=subprocess.DEVNULL) as early:
            wait_until(lambda: is_probed(primary.pid), "the probe")
            with forwarding(member_command(1), env) as secondary:
                wait_until(lambda: is_probed(secondary.pid), "the secondary's probe")
                record("both", "-d", 0.6, "-p", primary.pid)
                early.terminate()
                assert early.wait() == 0
                record("primary", "-d", 0.15, "-F", 0, "--no-secondaries", "-p", primary.pid)
                record("secondary", "-d", 0.15, "-F", 0, "-p", secondary.pid)
    return primary.pid, secondary.pid, folder


def polled(result):
    return [(queue["pid"], queue["port"], queue["queue"]) for queue in result["dpdk"]["queues"]]


@needs_dpdk
@pytest.mark.lengthy
@pytest.mark.parametrize("when", ["both", "late"])
def test_a_primary_brings_its_secondary(pair, when):
    primary, secondary, folder = pair
    result = report(folder / when)
    assert [(each["pid"], each.get("brought_by")) for each in result["processes"]] == [
        (primary, None), (secondary, primary)]
    first, second = result["dpdk"]["programs"]
    assert (first["role"], second["role"]) == ("primary", "secondary")
    assert second["primary_pid"] == primary and second["file_prefix"] == "pair"
    assert second["version"] == first["version"]
    assert sorted(polled(result)) == sorted([(primary, 0, 0), (secondary, 0, 1)])
    assert "DPDK port counters" not in unavailable(result)
    (port,) = result["dpdk"]["ports"]
    assert [pool["name"] for pool in result["dpdk"]["mempools"]] == ["mb_pool_0"]
    assert len(result["nics"]) == 1 and port["pid"] == primary
    assert [pool["pid"] for pool in result["dpdk"]["mempools"]] == [primary]
    assert port["polled"]["rx_packets"] == sum(q["rx_packets"] for q in result["dpdk"]["queues"])
    assert port["rx_pps"] < 1.4 * port["polled"]["rx_pps"]
    pollers = {thread["tid"] for thread in result["dpdk"]["threads"]}
    sampled = {thread["pid"] for thread in result["threads"]
               if thread["tid"] in pollers and thread.get("samples")}
    assert sampled == {primary, secondary}
    # They share a CPU, so each has gaps, in which packets arrive at the primary's port.
    assert {gap["tid"] for gap in result["gaps"]["outliers"] if "arrived_packets" in gap} >= pollers
    assert f"secondary, came with {primary}" in whystall("report", folder / when).stdout


@needs_dpdk
@pytest.mark.lengthy
def test_either_alone_says_what_is_left_out(pair):
    primary, secondary, folder = pair
    result = report(folder / "primary")
    assert polled(result) == [(primary, 0, 0)]
    assert "--no-secondaries" in unavailable(result)["DPDK secondaries"]["why"]
    result = report(folder / "secondary")
    assert polled(result) == [(secondary, 0, 1)]
    assert f"-p {primary}" in unavailable(result)["DPDK port counters"]["remedy"]


@pytest.mark.parametrize("form", ["-p|{0}|-p|{1}|-p|{0}", "-p|{0},{1}", "-p|{0} {1}"])
def test_p_repeats(record, form):
    with running("cat") as first, running("tac") as second, running("cat"):
        result = record("-d", 0.1, "-F", 0, *form.format(first.pid, second.pid).split("|"))
    assert [(each["pid"], each["command"]) for each in result["processes"]] == [
        (first.pid, "cat"), (second.pid, "tac")]
    assert {thread["pid"] for thread in result["threads"]} == {first.pid, second.pid}


def test_the_run_ends_with_the_last_process(recording):
    with running("cat") as first, running("cat") as last:
        assert "99999999" in whystall("record", "-p", f"{last.pid},99999999", status=125).stderr
        with running(WHYSTALL, "record", "-F", 0, "-o", recording, "-p", f"{first.pid},{last.pid}",
                     stderr=subprocess.DEVNULL) as recorder:
            wait_until(lambda: recording.exists() and recording.stat().st_size, "the start")
            first.communicate()
            with pytest.raises(subprocess.TimeoutExpired):
                recorder.wait(0.3)
            last.communicate()
            assert recorder.wait(20) == 0
