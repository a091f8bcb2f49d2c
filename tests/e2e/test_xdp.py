"""A real XDP program on veth, in a network namespace that tests/programs/xdp/traffic makes."""

import contextlib
import functools
import os
import subprocess

import pytest
from bench import rig
from guest import X86_64
from harness import (WHYSTALL, findings, folded, needs_btf, needs_root, program, report, running,
                     unavailable, wait_until, whystall)
from pages import assert_row, selected, write_page
from test_nic import QUIET, kernel_mlx5, pretending

from bench.harm.common import bpf_links
from bench.harm.targets import link_exists

TRAFFIC = program("xdp/traffic")
CPU = max(os.sched_getaffinity(0))
PROGRAM = "planted_xdp_program"
PACED_PPS = 16000

pytestmark = [
    needs_root,
    pytest.mark.skipif(not TRAFFIC.exists(), reason="built without BPF"),
]


@contextlib.contextmanager
def traffic(scenario):
    with running(TRAFFIC, scenario, CPU, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The recording of a scenario, made once."""

    @functools.cache
    def record(scenario):
        path = tmp_path_factory.mktemp("xdp") / "run.why"
        with traffic(scenario) as process:
            os.setpriority(os.PRIO_PROCESS, process.pid, -20)  # or whystall could starve it
            whystall("record", "-o", path, "-d", 0.3, "--nic", "veth1", "-p", process.pid,
                     preexec_fn=lambda: os.nice(-20))  # so that its two readings stay together
        return path

    return record


def receiver(result):
    (nic,) = result["napi"]["nics"]
    return nic


def serving_cpu(result):
    (cpu,) = [cpu for cpu in result["napi"]["cpus"] if cpu["serves_queue"]]
    return cpu


def outcomes(result):
    return {(each["kind"], each.get("code")): each for each in receiver(result)["xdp_outcomes"]}


def assert_same_rate(traced, counted, key):
    """The two are read one after the other, and a hold-up in between spoils the run's rate and an
    interval's or two. A miscount would show in all."""
    def by_time(figures, name):
        return {"whole": figures[name],
                **{each["time_s"]: each[name] for each in figures["intervals"] if each.get(name)}}

    ours, theirs = by_time(traced, "rx_pps"), by_time(counted, key)
    assert ours["whole"] == pytest.approx(theirs["whole"], rel=0.2)
    assert any(ours[time] == pytest.approx(theirs[time], rel=0.02)
               for time in ours.keys() & theirs.keys()), (ours, theirs)


def shows_program(stacks):
    return any("bpf_prog_" in stack[-1] and stack[-1].endswith(PROGRAM) for stack in stacks)


@needs_btf
class TestHere:
    @pytest.mark.parametrize("scenario", ["saturated", "paced"])
    def test_rate_matches_the_drivers_counters(self, recorded, scenario):
        """In `saturated` veth0 is as busy, on the same CPU, and must not be counted."""
        result = report(recorded(scenario))
        assert result["nics"][0]["delivered_pps"] > PACED_PPS / 2
        assert_same_rate(receiver(result), result["nics"][0], "delivered_pps")

    def test_saturated_cpu_is_found(self, recorded):
        result = report(recorded("saturated"))
        cpu = serving_cpu(result)
        assert (cpu["cpu"], cpu["state"], cpu["context"]) == (CPU, "saturated", "softirq")
        assert cpu["batches"][64] > 0.99 * cpu["polls"] and cpu["full_pct"] > 99
        assert cpu["ns_per_packet"] > 5
        assert result["verdict"]["limit"] == "cpu" and f"CPU {CPU}" in result["verdict"]["summary"]
        assert "napi-budget" not in findings(result), "the verdict has said it"
        assert cpu["load_pct"]["low"] == 100 and cpu["capacity_pps"]["best"] == cpu["rx_pps"]
        assert_same_rate(cpu, outcomes(result)["action", "XDP_TX"], "pps")
        assert result["overhead"]["probes_pct"] > 0

    def test_light_load_is_not_saturation(self, recorded):
        result = report(recorded("paced"))
        cpu = serving_cpu(result)
        assert cpu["cpu"] == CPU and cpu["state"] != "saturated"
        assert cpu["mean_batch"] < 32
        assert 0 < cpu["load_pct"]["low"] < cpu["load_pct"]["best"] <= 2 * cpu["polling_pct"]
        assert any("load_pct" in each for each in cpu["intervals"])
        assert cpu["ns_per_packet"] > 1000, "the program multiplies 4,000 times in a row"
        assert [(queue["queue"], queue["cpu"]) for queue in receiver(result)["queues"]
                if queue["rx_packets"] > 100] == [(CPU % 2, CPU)]
        assert result["verdict"]["limit"] == "none" or "waiting-for-cpu" in findings(result) or \
            receiver(result)["rx_pps"] < PACED_PPS / 2, "unless its sender was kept from a CPU"
        assert not {"napi-budget", "generic-xdp", "xdp-failures"} & findings(result).keys()
        assert (findings(result)["queue-imbalance"]["severity"] == "info") == \
            (result["verdict"]["limit"] == "none")

    @pytest.mark.lengthy
    def test_a_nic_that_keeps_up_is_given_its_cpus_load(self, recording):
        """Only a driver that counts all its drops, over two seconds, shows that it keeps up."""
        driver = pretending(*kernel_mlx5(PACED_PPS), name="veth1")
        with running("cat") as idle, traffic("paced") as process:
            whystall("record", "-o", recording, *QUIET, "--nic", f"{process.pid}/veth1",
                     "-d", 2.4, "-p", idle.pid, env=driver)
        result = report(recording)
        if "load_declined" in serving_cpu(result) or serving_cpu(result)["load_pct"]["best"] > 50:
            pytest.skip("the machine is too busy")
        found = findings(result)["nic-keeping-up"]
        assert f"The busiest CPU that receives, {CPU}, is at" in found["summary"]
        assert "There is CPU for about" in found["advice"]

    def test_advice_enters_a_processs_namespace_by_its_id(self, record):
        with running("cat") as idle, traffic("saturated") as process:
            result = record(*QUIET, "--nic", f"{process.pid}/veth1", "-d", 0.2, "-p", idle.pid)
        assert f"'nsenter -t {process.pid} -n ethtool -L veth1" in result["verdict"]["next_step"]

    @pytest.mark.lengthy
    def test_passes_are_what_the_other_actions_leave(self, recorded):
        result = report(recorded("filter"))
        pps = receiver(result)["rx_pps"]
        assert {code: each["pps"] / pps for (_, code), each in outcomes(result).items()} == \
            pytest.approx({"XDP_DROP": 0.75, "XDP_PASS": 0.25}, abs=0.03)
        for scenario in ("paced", "failing", "socket-starved"):
            assert ("action", "XDP_PASS") not in outcomes(report(recorded(scenario))), scenario

    def test_program_is_named(self, recorded):
        path = recorded("paced")
        (described,) = receiver(report(path))["xdp_programs"]
        assert (described["name"], described["mode"]) == (PROGRAM, "native")
        assert "ns_per_run" not in described
        assert shows_program(folded(path))
        assert PROGRAM in whystall("report", path).stdout.split("\nXDP (")[1].split("\n\n")[0]

    @pytest.mark.lengthy
    def test_launched_program_makes_its_interface_and_loads_its_code_later(self, record, recording):
        result = record("--nic", "veth1", "--", TRAFFIC, "paced", CPU, 0.5)
        assert serving_cpu(result)["cpu"] == CPU
        assert receiver(result)["xdp_programs"][0]["name"] == PROGRAM
        assert shows_program(folded(recording))

    def test_generic_xdp_is_warned_of_and_a_namesake_elsewhere_is_not_counted(self, recorded):
        with traffic("paced"):
            result = report(recorded("generic"))
        assert PROGRAM in findings(result)["generic-xdp"]["summary"]
        assert receiver(result)["polls"] == 0 and ("action", "XDP_PASS") not in outcomes(result)

    def test_threaded_napi_is_counted_but_not_timed(self, recorded):
        nic = receiver(report(recorded("threaded")))
        assert nic["context"] == "thread" and nic["rx_packets"] > 100
        assert "ns_per_packet" not in nic

    def test_failures_are_told_apart(self, recorded):
        result = report(recorded("failing"))
        found, pps = outcomes(result), receiver(result)["rx_pps"]
        assert found["exception", "XDP_ABORTED"]["pps"] == pytest.approx(pps / 8, rel=0.1)
        assert found["redirect-error", "EINVAL"]["pps"] == pytest.approx(pps / 4, rel=0.1)
        assert 0 < found["cpumap-drop", None]["pps"] < pps * 0.55
        assert (result["verdict"]["limit"], result["findings"][0]["id"]) == \
            ("unknown", "xdp-failures")

    def test_without_root_failures_are_no_passes_and_no_health(self, unprivileged):
        with traffic("socket-starved") as process:
            subprocess.run(["nsenter", "-t", str(process.pid), "-n", *rig.AS_NOBODY,
                            unprivileged.binary, "record", "-o", "run.why", "--nic", "veth1",
                            "--", "sleep", "0.2"], cwd=unprivileged.folder, check=True)
        result = report(unprivileged.folder / "run.why")
        assert ("action", "XDP_PASS") not in outcomes(result)
        assert result["nics"][0]["xdp_drop_pps"] < PACED_PPS / 100, "it meant to redirect them"
        assert result["findings"][0]["id"] in ("xdp-drops-unexplained", "fill-ring-empty",
                                               "receive-cpu-saturated")  # by the tick's sample

    def test_starved_fill_ring_is_buffers(self, recorded):
        # The socket and the polls are first read at different moments of the start.
        result = report(recorded("socket-starved"), "--from", 0.1)
        (socket,) = result["af_xdp"]
        assert result["verdict"]["limit"] == "buffers"
        assert result["verdict"]["confidence"] == "observed"
        assert (socket["owner"], socket["mode"], socket["rx_ring_full"]) == ("traffic", "copy", 0)
        assert socket["fill_ring_empty"] == pytest.approx(receiver(result)["rx_packets"], rel=0.05)
        assert "xdp-failures" not in findings(result)

    @pytest.mark.lengthy
    def test_the_page_follows_a_starved_socket_over_a_range(self, recorded, browse, tmp_path):
        path = recorded("socket-starved")
        page = browse(write_page(tmp_path, path), "from=0.1&to=0.2")
        part = report(path, *selected(page))
        assert_row(page.table("af-xdp")[0], part["af_xdp"][0], "fill_ring_empty", "dropped")
        assert_row(page.table("receive")[0], serving_cpu(part), "rx_pps", "mean_batch")
        assert page.text("#verdict .evidence").startswith("Evidence: AF_XDP")
        assert page.text("[data-track='af_xdp/0'] [data-key=dropped_per_s] b") != "0 pps"
        assert "fill ring" in page.text(".limiting") and "undefined" not in page.text("main")

    def test_healthy_socket_is_not(self, recorded):
        result = report(recorded("socket"))
        (socket,) = result["af_xdp"]
        assert result["verdict"]["limit"] != "buffers"
        assert socket["fill_ring_empty"] == socket["rx_ring_full"] == socket["dropped"] == 0
        assert "af-xdp-copy-mode" in findings(result)

    def test_full_rx_ring_blames_the_consumer(self, recorded):
        result = report(recorded("socket-late"))
        assert result["findings"][0]["id"] == "rx-ring-full"
        assert result["verdict"]["limit"] == "stalls"

    def test_nothing_outlives_a_kill(self, recording):
        """The kernel frees what only descriptors hold: nothing may be pinned or passed on."""
        with traffic("paced") as process:
            command = ["record", "-o", recording, "--nic", "veth1", "-p", process.pid]
            with running(WHYSTALL, *command) as collector:
                wait_until(lambda: len(bpf_links(collector.pid)) >= 3, "the programs")
                links = bpf_links(collector.pid)
                assert all(map(link_exists, links))
            wait_until(lambda: not any(map(link_exists, links)), "the programs to go")


def in_guest(scenario, options, before=""):
    return X86_64.runs(f"""
        hold_network_tracepoints
        traffic {scenario} 1 60 >out &
        wait_for ready out
        unshare -m sh -ec "{before} whystall record -o run.why -d 0.4 --nic $!/veth1 {options}"
        cat /proc/sys/kernel/bpf_stats_enabled >sysctl
        """, {"/bin/traffic": TRAFFIC}, ["veth"])


@in_guest("socket-starved", "--bpf-stats")
def test_nic_alone_with_run_times(outcome):
    result = report(outcome / "run.why")
    (socket,) = result["af_xdp"]
    assert socket["owner"] == "traffic" and serving_cpu(result)["cpu"] == 1
    assert result["verdict"]["limit"] == "buffers"
    (described,) = receiver(result)["xdp_programs"]
    assert described["runs_per_s"] == pytest.approx(receiver(result)["rx_pps"], rel=0.25)
    assert described["ns_per_run"] > 0 and "bpf-stats" in findings(result)
    assert (outcome / "sysctl").read_text() == "0\n"


@in_guest("failing", "-F 0", before="mount -t tmpfs none /sys/kernel/btf;")
def test_without_btf_perf_events_count_the_same(outcome):
    result = report(outcome / "run.why")
    assert "BTF" in unavailable(result)["NAPI polls by queue"]["why"]
    pps = receiver(result)["rx_pps"]
    assert pps == pytest.approx(result["nics"][0]["delivered_pps"], rel=0.1)
    assert serving_cpu(result)["cpu"] == 1 and serving_cpu(result)["ns_per_packet"] > 0
    found = outcomes(result)
    assert found["exception", "XDP_ABORTED"]["pps"] == pytest.approx(pps / 8, rel=0.2)
    assert found["redirect-error", "EINVAL"]["pps"] == pytest.approx(pps / 4, rel=0.2)
    assert found["devmap-drop", "ENXIO"]["pps"] == pytest.approx(pps / 8, rel=0.2)
