"""DPDK programs, launched and attached to: their counts, their tables afterwards, the verdict."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from dpdk import (
    FORWARD, FORWARD_STATIC, forward, needs_dpdk, pmd_command, run_folder, skip_if_disturbed,
)
from harness import (WHYSTALL, findings, first_child, needs_root, needs_two_cpus, program, report,
                     running, unavailable, wait_until, whystall)

pytestmark = needs_dpdk

POLLING = "DPDK polling"
PORT_COUNTERS = "DPDK port counters"
RX_KEYS = ("polls", "empty_polls", "rx_packets")
TX_KEYS = ("offered_packets", "accepted_packets")
LAST_CPU = os.cpu_count() - 1
BURST = "poll sleep=30 pause"


@pytest.fixture(autouse=True)
def ahead_of_other_work():
    """Verdicts on a poller that shares its CPU are rightly different."""
    before = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -20)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, before)


@pytest.fixture
def launch(recording):
    """Records forward to its end. Returns the report and the program's own counts."""

    def run(steps, *options, binary=FORWARD, wrapper=()):
        with run_folder() as env:
            done = whystall("record", "-o", recording, *options, "--", *wrapper, binary,
                            *steps.split(), env=env)
        return report(recording), json.loads(done.stdout)

    return run


@contextlib.contextmanager
def watching(pid, path):
    """Records a process from the moment that it is armed to the end of the block."""

    def is_armed():
        done = whystall("report", "--json", path, status=None)
        return done.returncode == 0 and json.loads(done.stdout)["probes"]

    command = [WHYSTALL, "record", "-F", "0", "-o", path, "-p", pid]
    with running(*command, stderr=subprocess.DEVNULL) as collector:
        wait_until(is_armed, "the probe")
        yield collector
        if collector.poll() is None:
            collector.send_signal(signal.SIGINT)
            assert collector.wait() == 0


def totals(queues, keys):
    sums = Counter()
    for queue in queues:
        sums.update({(queue["port"], queue["queue"], key): queue[key] for key in keys})
    return +sums


def assert_exact(result, status, before=None, tx_keys=TX_KEYS):
    def own(keys):
        return totals(status["queues"], keys) - totals(before["queues"] if before else [], keys)

    assert own(RX_KEYS)
    assert totals(result["dpdk"]["queues"], RX_KEYS) == own(RX_KEYS)
    assert totals(result["dpdk"].get("tx_queues", []), tx_keys) == own(tx_keys)
    for queue in result["dpdk"]["queues"]:
        assert sum(queue["batches"]) == queue["polls"]
    assert POLLING not in unavailable(result)


def assert_testpmd_verdict(result, saturated):
    (thread,) = result["dpdk"]["threads"]
    for queue in result["dpdk"]["queues"]:
        assert queue["spin_pct"] < 1 if saturated else queue["spin_pct"] == 100
    assert "queue-imbalance" not in findings(result)
    assert result["dpdk"]["programs"][0]["version"][0].isdigit()
    assert result["probes"][0]["cost_ns"] > 0
    if saturated:
        assert "poller-saturated" in findings(result)
        assert thread["busy_pct"] > 99
    skip_if_disturbed(result)
    assert result["verdict"]["limit"] == ("cpu" if saturated else "none")
    assert ("poller-idle" in findings(result)) != saturated


def is_forwarding(pid):
    """testpmd's worker sleeps until then."""
    runs = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/stat"))
    return any("worker" in fields[1] and int(fields[13]) > 5 for fields in runs)


@pytest.mark.parametrize("device", ["net_null0", "net_null0,no-rx=1"])
@pytest.mark.lengthy
def test_testpmd_launched(record, device):
    with run_folder() as env:
        result = record("-d", 2, "--", *pmd_command(device), env=env)
    assert_testpmd_verdict(result, saturated="no-rx" not in device)


@pytest.mark.parametrize("device", ["net_null0", "net_null0,no-rx=1"])
@pytest.mark.lengthy
def test_testpmd_attached_without_root(unprivileged, device):
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()):
        pytest.skip("Yama lets only root attach")
    path = unprivileged.folder / "run.why"
    with run_folder() as env, running(*pmd_command(device), env=env, stdout=subprocess.DEVNULL,
                                      **unprivileged.options) as testpmd:
        wait_until(lambda: is_forwarding(testpmd.pid), "testpmd to forward")
        unprivileged.whystall("record", "-o", path, "-d", 0.6, "-p", testpmd.pid)
        testpmd.send_signal(signal.SIGINT)
        assert testpmd.wait() == 0
    result = report(path)
    assert result["dpdk"]["queues"][0]["tid"] != result["probes"][0]["stopped_tid"]
    assert_testpmd_verdict(result, saturated="no-rx" not in device)


@pytest.mark.lengthy
def test_flushes_before_each_start_make_no_poller(launch):
    flush = "start poll-here=1"
    result, _ = launch(f"{flush} poll sleep=300 stop sleep=300 {flush} poll sleep=300",
                       binary=FORWARD_STATIC)
    assert [thread["name"] for thread in result["dpdk"]["threads"]] == ["poller-0"] * 2
    assert len(result["dpdk"]["startup_queues"]) == 1


@pytest.mark.parametrize("binary", [FORWARD, FORWARD_STATIC], ids=["shared", "static-stripped"])
@pytest.mark.lengthy
def test_counts_are_exact_from_the_first_poll(launch, binary):
    result, own = launch(
        "ports=2 queues=3 threads=3 rates=2e5,0,1e6,5e4 refuse-tx=1 start poll sleep=250",
        binary=binary,
    )
    assert_exact(result, own)
    threads = {(queue["port"], queue["queue"]): queue["tid"] for queue in own["queues"]}
    assert {(q["port"], q["queue"]): q["tid"] for q in result["dpdk"]["queues"]} == threads
    assert result["dpdk"]["programs"][0]["layout"] == "21.11 to 23.07"


@pytest.mark.parametrize("script", ['sleep 0.2; exec "$@"', '"$@"; true'], ids=["exec", "child"])
@pytest.mark.lengthy
def test_behind_a_wrapper(launch, script):
    wrapper = ["sh", "-c", script, "sh"]
    assert_exact(*launch(f"start {BURST}", binary=FORWARD_STATIC, wrapper=wrapper))


@needs_root
@pytest.mark.lengthy
def test_in_its_own_namespaces(launch):
    wrapper = ["unshare", "--pid", "--fork", "--mount-proc", "--net"]
    result, own = launch("start poll sleep=400", binary=FORWARD_STATIC, wrapper=wrapper)
    assert_exact(result, own)
    (thread,) = result["dpdk"]["threads"]
    assert thread["name"] == "poller-0" and thread["tid"] != own["queues"][0]["tid"]
    assert result["dpdk"]["ports"][0]["rx_packets"] > 0


@pytest.mark.lengthy
def test_ports_that_restart_grow_close_and_come_later(launch):
    assert_exact(*launch(
        f"queues=2 threads=2 configure sleep=150 start {BURST} stop start {BURST} "
        f"stop queues=20 start {BURST} close ports=2 start {BURST} poll-here=10",
        binary=FORWARD_STATIC,
    ))


def test_bursts_of_any_size(launch):
    result, own = launch("burst=7 start poll-here=20 burst=300 poll-here=20 burst=1024 "
                         "poll-here=20 burst=1500 poll-here=20", binary=FORWARD_STATIC)
    assert_exact(result, own)
    (queue,) = result["dpdk"]["queues"]
    assert [size for size, polls in enumerate(queue["batches"]) if polls] == [7, 300, 1024]
    assert queue["burst_limit"] == 1500


@pytest.mark.lengthy
def test_counting_stops_when_the_probe_runs_out_of_room(recording):
    """Each new thread takes 1,025 buckets for every queue."""
    with forward("queues=20 burst=1024 no-rx=1 start", FORWARD_STATIC) as target:
        with watching(target.pid, recording):
            before = target.do(f"{BURST} {BURST}")
            after = target.do(BURST)
        assert target.is_pristine()
    assert all(new["polls"] > old["polls"] for old, new in zip(before["queues"], after["queues"]))
    assert "room" in unavailable(report(recording))[POLLING]["why"]


@pytest.mark.lengthy
def test_a_forked_child_is_not_counted_as_its_parent(launch):
    result, own = launch("start poll-here=20 fork=150 poll-here=20", binary=FORWARD_STATIC)
    for name in ("queues", "tx_queues"):
        result["dpdk"][name] = [q for q in result["dpdk"][name] if q["pid"] == result["run"]["pid"]]
    result["unavailable"] = []
    assert_exact(result, own)


@pytest.mark.parametrize("binary", [FORWARD, FORWARD_STATIC], ids=["shared", "static-stripped"])
@pytest.mark.lengthy
def test_attached_late_and_again(tmp_path, binary):
    with forward(f"ports=2 queues=2 threads=2 start {BURST}", binary) as target:
        for path in (tmp_path / "first.why", tmp_path / "second.why"):
            before = target.do()
            with watching(target.pid, path):
                after = target.do(BURST)
                assert not after["pristine"]
            assert_exact(report(path), after, before)
            assert target.is_pristine()


@pytest.mark.lengthy
def test_two_collectors_share_the_probe(tmp_path):
    with forward("start", FORWARD_STATIC) as target, watching(target.pid, tmp_path / "long.why"):
        with watching(target.pid, tmp_path / "short.why"):
            first = target.do(BURST)
        second = target.do(BURST)
    assert_exact(report(tmp_path / "short.why"), first)
    assert_exact(report(tmp_path / "long.why"), second)


@pytest.mark.parametrize("where", ["first", "last"])
@pytest.mark.lengthy
def test_the_programs_own_callbacks_see_everything(recording, where):
    def assert_called_back(steps):
        before, after = target.do()["queues"], target.do(steps)["queues"]
        for old, new in zip(before, after):
            grown = {key: new[key] - old[key] for key in new}
            assert grown["called_back_polls"] == grown["polls"] > 0
            assert grown["called_back_offered"] == grown["offered_packets"]

    with forward("queues=2 threads=2 start add-callbacks", FORWARD_STATIC) as target:
        with watching(target.pid, recording):
            assert_called_back(BURST)
            target.do(f"remove-callbacks stop start {BURST}")
            assert_called_back(f"add-callbacks={where} {BURST}")
            own = target.do()
        assert_exact(report(recording), own)
        assert target.is_pristine()
        assert_called_back(BURST)
        assert target.do("remove-callbacks")["pristine"]


@needs_two_cpus
@pytest.mark.lengthy
def test_threads_that_meet_new_callbacks_together_skip_none(recording):
    with forward("queues=8 threads=8 start", FORWARD_STATIC) as target:
        with watching(target.pid, recording):
            for _ in range(5):
                before = target.do("stop start poll sleep=10 pause")["queues"]
                after = target.do("add-callbacks poll sleep=10 pause remove-callbacks")["queues"]
                assert totals(after, TX_KEYS) != totals(before, TX_KEYS)
                for old, new in zip(before, after):
                    called_back = new["called_back_offered"] - old["called_back_offered"]
                    assert called_back == new["offered_packets"] - old["offered_packets"]


@pytest.mark.lengthy
def test_a_callback_added_to_an_idle_port_runs(recording):
    with forward("no-rx=1 start poll", FORWARD_STATIC) as target, watching(target.pid, recording):
        before = target.do("sleep=50 add-callbacks sleep=100 pause")["queues"][0]
        after = target.do(BURST)["queues"][0]
    called_back = after["called_back_polls"] - before["called_back_polls"]
    assert called_back == after["polls"] - before["polls"] > 0 and before["called_back_polls"]


@pytest.mark.parametrize("where", ["first", "last"])
def test_a_new_callback_sees_the_very_next_packet(recording, where):
    with forward("start", FORWARD_STATIC) as target, watching(target.pid, recording):
        before = target.do("poll-here=20")["queues"][0]
        own = target.do(f"add-callbacks={where} poll-here=20")
    (after,) = own["queues"]
    assert after["called_back_polls"] == after["polls"] - before["polls"]
    assert after["called_back_offered"] == after["offered_packets"] - before["offered_packets"]
    assert_exact(report(recording), own)


@pytest.mark.lengthy
def test_a_driver_that_rewrites_the_table_is_counted_again(recording):
    with forward("start poll", FORWARD_STATIC) as target:
        with watching(target.pid, recording):
            target.do("sleep=50 rewrite sleep=500")
        assert target.is_pristine()
    intervals = report(recording)["dpdk"]["queues"][0]["intervals"]
    assert intervals[-1]["time_s"] - intervals[0]["time_s"] > 0.35


@pytest.mark.lengthy
def test_what_a_dead_collector_and_guardian_leave_is_harmless(tmp_path):
    with forward("queues=2 start poll", FORWARD_STATIC) as target:
        with watching(target.pid, tmp_path / "killed.why") as collector:
            os.kill(first_child(collector.pid), signal.SIGKILL)
            collector.kill()
            collector.wait()
        before = target.do(f"pause add-callbacks {BURST} remove-callbacks rewrite {BURST} "
                           f"close start {BURST} fork=10")
        assert not before["pristine"]
        with watching(target.pid, tmp_path / "next.why"):
            after = target.do(BURST)
        assert_exact(report(tmp_path / "next.why"), after, before)
        assert target.is_pristine()


@pytest.mark.parametrize("release, layout", [
    ("19.11", "19.11 to 20.08"), ("20.11", "20.11 to 21.08"),
    ("23.11", "23.11 and later"), ("26.07", "23.11 and later"),
])
def test_other_layouts(recording, release, layout):
    with forward("", program(f"dpdk/mock-{release}")) as target:
        with watching(target.pid, recording):
            own = target.do("poll")
        assert target.is_pristine()
    result, sees_answers = report(recording), release > "21"
    assert result["dpdk"]["programs"][0]["layout"] == layout
    assert_exact(result, own, tx_keys=TX_KEYS if sees_answers else TX_KEYS[:1])
    assert result["dpdk"]["queues"][0]["batches"] == [5000] * 4 + [0] * 29
    assert ("accepted_packets" in result["dpdk"]["tx_queues"][0]) == sees_answers
    sent = whystall("report", recording).stdout.split("Tx queues")[1].splitlines()[2]
    assert (sent.split()[-2] != "-") == sees_answers
    assert ("tx-refused" in findings(result)) == sees_answers
    assert ("DPDK Tx refusals" in unavailable(result)) != sees_answers


def test_an_unknown_layout_is_not_written_to(record):
    with forward("", program("dpdk/mock-unknown")) as target:
        result = record("-d", 0.2, "-p", target.pid)
        assert "memfd:whystall" not in Path(f"/proc/{target.pid}/maps").read_text()
    assert "known layout" in unavailable(result)[POLLING]["why"]
    assert not result["probes"]


def test_a_build_without_callbacks_is_explained(recording):
    with forward("", program("dpdk/mock-no-callbacks")) as target:
        with watching(target.pid, recording):
            target.do("poll")
    assert "RTE_ETHDEV_RXTX_CALLBACKS" in unavailable(report(recording))[POLLING]["why"]


def test_other_programs_are_not_taken_for_dpdk(record):
    result = record("--", "/usr/bin/python3", "-c", "import time; time.sleep(0.2)")
    assert "dpdk" not in result and not result["probes"]
    assert not {POLLING, PORT_COUNTERS} & set(unavailable(result))


@pytest.mark.lengthy
def test_no_probes_leaves_the_port_counters(record):
    with forward("start poll", FORWARD_STATIC) as target:
        result = record("--no-probes", "-d", 0.4, "-p", target.pid)
        assert "memfd:whystall" not in Path(f"/proc/{target.pid}/maps").read_text()
    (port,) = result["dpdk"]["ports"]
    assert (port["name"], port["driver"]) == ("net_null0", "net_null") and port["rx_packets"] > 0
    assert "--no-probes" in unavailable(result)[POLLING]["why"]
    assert PORT_COUNTERS not in unavailable(result)
    assert "rx_bytes" not in port and "net_null" in unavailable(result)["DPDK bytes"]["why"]


def test_no_port_and_no_telemetry_are_said(launch):
    result, _ = launch("telemetry=0 configure sleep=150", binary=FORWARD_STATIC)
    assert "no port was started" in unavailable(result)[POLLING]["why"]
    assert "no telemetry socket" in unavailable(result)[PORT_COUNTERS]["why"]


@pytest.mark.lengthy
def test_another_programs_telemetry_is_not_used(record):
    def socket_of(target):
        environment = Path(f"/proc/{target.pid}/environ").read_text()
        return next(Path(re.search("RUNTIME_DIRECTORY=([^\0]*)", environment)[1]).rglob("*.v2"))

    with forward("start", FORWARD_STATIC) as target, forward("start", FORWARD_STATIC) as other:
        socket_of(other).replace(socket_of(target))
        result = record("-d", 0.3, "-p", target.pid)
    assert "another process" in unavailable(result)[PORT_COUNTERS]["why"]


@pytest.mark.lengthy
def test_slow_telemetry_is_heard_to_the_end(record):
    steps = "answer-ms=60 rates=1e4 start poll"
    with forward(steps, FORWARD_STATIC, stderr=subprocess.PIPE) as target:
        result = record("-d", 0.45, "-p", target.pid)
        assert "Error writing" not in target.process.communicate("sleep=100\n")[1]
    assert result["dpdk"]["ports"][0]["rx_packets"] > 0


@pytest.mark.lengthy
def test_a_stopped_port_is_not_asked_for_its_counters(record):
    with forward("start stop", FORWARD_STATIC) as target:
        result = record("-d", 0.35, "-p", target.pid)
    assert not result["dpdk"]["ports"]
    assert "ports started" in unavailable(result)[PORT_COUNTERS]["remedy"]


@pytest.mark.lengthy
def test_a_reset_of_the_port_counters_is_not_a_leap(launch):
    result, own = launch("start poll sleep=450 reset-stats sleep=350", binary=FORWARD_STATIC)
    assert 0 < result["dpdk"]["ports"][0]["rx_packets"] < own["queues"][0]["rx_packets"]


@pytest.mark.lengthy
def test_slow_bursts_are_work_and_not_stalls(launch):
    result, _ = launch("work-ns=200000 burst=1 rates=2500 start poll sleep=1500",
                       binary=FORWARD_STATIC)
    (thread,) = result["dpdk"]["threads"]
    assert thread["stalls"] < thread["rx_packets"] / 10
    assert 0 < thread["timing_coverage_pct"] < 4
    skip_if_disturbed(result)
    assert thread["busy_pct"] == pytest.approx(50, abs=20)


@pytest.mark.lengthy
def test_work_that_becomes_slower_is_soon_taken_for_work(launch):
    result, _ = launch("burst=1 start poll sleep=100 work-ns=200000 sleep=600",
                       binary=FORWARD_STATIC)
    late = result["dpdk"]["threads"][0]["intervals"][-3:]
    assert sum(each["stalls"] for each in late) < sum(each["polls"] for each in late) / 10
    assert any("busy_pct" in each for each in late)


@pytest.mark.lengthy
def test_an_empty_port_does_not_hide_a_busy_one(launch):
    result, _ = launch("ports=2 rates=1e9,0 start poll sleep=400", binary=FORWARD_STATIC)
    assert result["dpdk"]["threads"][0]["busy_pct"] > 80
    assert "poller-saturated" in findings(result)


@pytest.mark.lengthy
def test_every_stall_is_seen(launch):
    result, _ = launch("no-rx=1 stall-us=10000 start poll sleep=600", binary=FORWARD_STATIC)
    (thread,) = result["dpdk"]["threads"]
    assert thread["stalls"] >= 4 and thread["stall_ns"] > 39e6
    assert thread["stall_max_ns"] > 9.9e6
    assert thread["stall_coverage_pct"] == pytest.approx(100, abs=1)


@pytest.mark.parametrize("settings, across", [
    ("queues=2 rates=9e5,1e4", "queues of thread"),
    ("queues=2 threads=2 rates=9e5,1e4", "cores"),
    ("ports=2 queues=2 threads=2 rates=4e5,4e5,1e3", "ports"),
    ("ports=2 queues=2 threads=2 rates=2e5", None),
])
@pytest.mark.lengthy
def test_imbalance(launch, settings, across):
    result, _ = launch(f"{settings} start poll sleep=250", binary=FORWARD_STATIC)
    found = [each["summary"] for each in result["findings"] if each["id"] == "queue-imbalance"]
    assert any(across in summary for summary in found) if across else not found


@pytest.mark.lengthy
def test_a_preempted_poller(launch):
    result, _ = launch(f"queues=2 threads=2 cpu={LAST_CPU} no-rx=1 start poll sleep=400",
                       binary=FORWARD_STATIC)
    assert "poller-preempted" in findings(result)
    assert result["verdict"]["limit"] == "stalls"
    assert all(thread["stall_pct"] > 30 for thread in result["dpdk"]["threads"])


@pytest.mark.lengthy
def test_missed_packets(launch):
    result, _ = launch("rates=5e6 work-ns=1000 start poll sleep=500", binary=FORWARD_STATIC)
    assert result["dpdk"]["ports"][0]["missed_packets"] > 100_000
    assert {"packet-drops", "poller-saturated"} <= set(findings(result))


def test_refused_tx(launch):
    result, _ = launch("refuse-tx=1 start poll sleep=200", binary=FORWARD_STATIC)
    assert result["dpdk"]["tx_queues"][0]["refused_pct"] == 50
    assert "tx-refused" in findings(result)


@needs_two_cpus
@pytest.mark.lengthy
def test_a_worker_behind_a_ring_is_judged_by_the_ring(record):
    with forward("worker=1 work-ns=2000 rates=1e6 start poll", FORWARD_STATIC) as target:
        result = record("-d", 0.5, "-p", target.pid)
    assert [thread["name"] for thread in result["dpdk"]["threads"]] == ["poller-0"]
    assert "worker-1" in findings(result)["stage-behind"]["summary"]
    assert result["verdict"]["limit"] != "none"


@needs_two_cpus
def test_collector_and_telemetry_keep_off_the_polled_cpu(recording):
    def servers():
        tasks = Path(f"/proc/{target.pid}/task").iterdir()
        return sorted(int(each.name) for each in tasks if "telemet" in (each / "comm").read_text())

    with forward("cpu=0 start", FORWARD_STATIC) as target:
        (listener,) = servers()
        os.sched_setaffinity(listener, {0})
        with watching(target.pid, recording) as collector:
            target.do("poll")
            wait_until(lambda: 0 not in os.sched_getaffinity(collector.pid), "the collector")
            (server,) = set(servers()) - {listener}
            wait_until(lambda: 0 not in os.sched_getaffinity(server), "the telemetry thread")
        assert os.sched_getaffinity(listener) == {0}


@needs_two_cpus
def test_the_collector_is_off_a_workers_cpu_before_its_first_poll(recording):
    command = [WHYSTALL, "record", "-o", recording, "--", *pmd_command("net_null0")[:-1], "-i"]
    with run_folder() as env, running(*command, env=env, stdout=subprocess.DEVNULL) as collector:
        wait_until(lambda: LAST_CPU not in os.sched_getaffinity(collector.pid), "the collector")
        collector.communicate("quit\n")
    assert not report(recording)["dpdk"]["threads"]


@pytest.mark.lengthy
def test_from_and_to_across_a_change_of_load(recording):
    with forward("rates=1e4 start poll", FORWARD_STATIC) as target:
        with watching(target.pid, recording):
            target.do("sleep=500 rates=1e9")
            time.sleep(0.7)
    end_s = report(recording)["run"]["duration_s"]
    light, heavy = report(recording, "--to", 0.4), report(recording, "--from", end_s - 0.4)
    assert light["dpdk"]["queues"][0]["rx_pps"] == pytest.approx(1e4, rel=0.3)
    assert "poller-saturated" in findings(heavy) and "poller-saturated" not in findings(light)
    skip_if_disturbed(light)
    skip_if_disturbed(heavy)
    assert (light["verdict"]["limit"], heavy["verdict"]["limit"]) == ("none", "cpu")
