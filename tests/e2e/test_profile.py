"""The sampler: what it follows, what it needs, what it loses, and where a program waits."""

import contextlib
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from dpdk import needs_dpdk, pmd_command, run_folder
from harness import (
    WHYSTALL, findings, folded, needs_root, program, report, running, unavailable, wait_until,
    whystall,
)

BUSY = program("profile/busy")
CROWD = program("profile/crowd")
WAITER = program("profile/waiter")
PARANOIA = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

needs_user_sampling = pytest.mark.skipif(PARANOIA > 2, reason="perf_event_paranoid is above 2")


def samples_in(result, name):
    return sum(f["total_samples"] for f in result["profile"]["functions"] if f["name"] == name)


def about(ms, hz=997):
    """The samples for this much CPU time. A hypervisor can steal some, and its noise add some."""
    return pytest.approx(ms * hz / 1000, rel=0.25)


def seconds_waiting(result, *calls):
    """The time at wait stacks that hold these functions in this order."""

    def matches(stack):
        rest = iter(stack)
        return all(call in rest for call in calls)

    return sum(wait["seconds"] for wait in result["waits"] if matches(wait["stack"]))


def thread_files(pid, name):
    texts = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            texts.append((task / name).read_text().strip())
    return texts


@contextlib.contextmanager
def sampling(*args, binary=WHYSTALL, **options):
    """Runs whystall record in the background, from when it samples until it ends by itself."""
    with running(binary, "record", *args, stderr=subprocess.PIPE, **options) as collector:
        wait_until(lambda: "whystall-unwind" in thread_files(collector.pid, "comm"), "sampling")
        yield collector
        errors = collector.communicate(timeout=60)[1]
        assert collector.returncode == 0, errors


@contextlib.contextmanager
def ready(*command, **options):
    with running(*command, stdout=subprocess.PIPE, **options) as target:
        assert target.stdout.readline() == "ready\n"
        yield target


def release(target):
    print(file=target.stdin, flush=True)
    assert target.wait(timeout=60) == 0


def limited(which, limit):
    return {"preexec_fn": lambda: resource.setrlimit(which, (limit, limit))}


@pytest.mark.lengthy
def test_a_planted_split_reads_within_three_points(record, recording):
    result = record("--", BUSY, "split", 1000)
    profile = result["profile"]

    assert profile["samples"] == about(1000)
    assert profile["lost_samples"] == 0 and profile["covered_pct"] > 70
    assert (profile["event"] == "cpu-clock") == ("hardware cycles" in unavailable(result))
    for name, planted in {"sixty": 60, "thirty": 30, "ten": 10}.items():
        assert 100 * samples_in(result, name) / profile["samples"] == pytest.approx(planted, abs=3)
    hottest = max(folded(recording).items(), key=lambda item: item[1])[0]
    assert hottest[0] == "_start"
    assert hottest[hottest.index("main"):][:3] == ("main", "split", "sixty")


@pytest.mark.lengthy
def test_brief_threads_are_sampled_and_named(record, recording):
    assert samples_in(record("--", BUSY, "threads", 300), "in_thread") == about(300)
    for name in ("brief-0", "brief-19"):
        assert 5 <= samples_in(report(recording, "--thread", name), "in_thread") <= 30


@pytest.mark.lengthy
def test_a_forked_child_is_followed(record, recording):
    assert samples_in(record("--", BUSY, "fork", 200), "in_child") == about(200)
    assert all("forks" in stack for stack in folded(recording) if "in_child" in stack)


@pytest.mark.lengthy
def test_exec_and_dlopen_are_followed(record, recording, tmp_path):
    copy = tmp_path / "successor"
    copy.write_bytes(BUSY.read_bytes())
    copy.chmod(0o755)
    result = record("--", BUSY, "exec", 200, copy, "dlopen", 200, program("profile/plugin.so"))
    modules = {f["name"]: f["module"] for f in result["profile"]["functions"]}

    assert samples_in(result, "before_exec") == about(200)
    assert samples_in(result, "in_plugin") == about(200)
    assert [Path(modules[name]).name for name in ("before_exec", "loads", "in_plugin")] == [
        "busy", "successor", "plugin.so",
    ]


@pytest.mark.lengthy
def test_processes_that_are_gone_before_they_are_read_still_resolve(record):
    result = record("--", "sh", "-c", 'for i in $(seq 20); do "$0" split 15; done', BUSY)

    assert samples_in(result, "split") == about(300)


@needs_root
@pytest.mark.lengthy
def test_samples_inside_exec_are_not_cut_stacks(record, recording):
    record("-F", 10000, "--", "sh", "-c", "for i in $(seq 100); do /bin/true; done")
    stacks = folded(recording)
    loading = {stack: count for stack, count in stacks.items() if "load_elf_binary" in stack}
    cut = sum(count for stack, count in loading.items() if stack[0] == "[truncated]")

    assert cut < sum(loading.values()) / 3


@pytest.mark.lengthy
def test_an_orphan_stays_in_the_target(record):
    result = record("--", "sh", "-c", '("$0" split 1200 &) | cat', BUSY)

    assert result["threads"][0]["name"] == "busy" and result["threads"][0]["cpu_pct"] > 5
    assert result["verdict"]["limit"] != "blocked"


def test_a_process_whose_main_thread_has_ended(record):
    with ready(BUSY, "headless", 20000) as target:
        wait_until(lambda: any(") Z " in s for s in thread_files(target.pid, "stat")), "its end")
        result = record("-d", 0.3, "-p", target.pid)

    assert result["run"]["command"].endswith("headless 20000")
    assert samples_in(result, "in_thread") > 0.9 * result["profile"]["samples"]
    assert target.pid not in [thread["tid"] for thread in result["threads"]]


def assert_crowd_was_followed(result, ms):
    for name in ("in_old_thread", "in_new_thread", "in_new_process"):
        assert samples_in(result, name) == about(ms), name


@pytest.mark.lengthy
def test_attach_follows_old_threads_and_whatever_they_start(recording):
    with ready(CROWD, 300, 150) as target, sampling("-o", recording, "-p", target.pid):
        release(target)

    assert_crowd_was_followed(report(recording), 150)


@pytest.mark.lengthy
def test_threads_born_during_attach_are_sampled_once_each(recording):
    with running(program("profile/swarm"), 8) as target:
        with sampling("-o", recording, "-p", target.pid):
            release(target)
    counts = [t["samples"] for t in report(recording)["threads"] if t["tid"] != target.pid]

    assert len(counts) >= 10
    assert 3 <= min(counts) and max(counts) <= 13


@needs_root
@pytest.mark.lengthy
def test_two_thousand_threads_are_followed_with_few_descriptors(recording):
    few_files = limited(resource.RLIMIT_NOFILE, 64)
    with ready(CROWD, 2000, 400) as target:
        with sampling("-o", recording, "-p", target.pid, **few_files) as collector:
            files = []
            for fd in Path(f"/proc/{collector.pid}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    files.append(os.readlink(fd))
            release(target)
    result = report(recording)

    assert files.count("anon_inode:[perf_event]") < 50
    assert "CPU profile of some threads" not in unavailable(result)
    assert samples_in(result, "in_old_thread") == about(400)
    # These are picked up at the next tick.
    assert samples_in(result, "in_new_thread") > 100
    assert samples_in(result, "in_new_process") > 100


@pytest.mark.lengthy
@pytest.mark.patient
def test_one_of_a_crowd_that_has_long_been_still_is_seen_to_wake(recording):
    with ready(CROWD, 100, 1e5) as target, sampling("-o", recording, "-p", target.pid) as collector:
        tids = [int(task.name) for task in Path(f"/proc/{target.pid}/task").iterdir()]
        time.sleep(2.5)  # for the sleepers to be taken on trust
        print(file=target.stdin, flush=True)
        time.sleep(0.5)
        collector.terminate()
    result = report(recording)
    (woken,) = (thread for thread in result["threads"] if thread["tid"] == tids[-1])

    assert woken["cpu_pct"] > 0
    assert seconds_waiting(result, "in_old_thread") < result["run"]["duration_s"] - 0.2
    assert seconds_waiting(result, "parked") > 80 * result["run"]["duration_s"]


@needs_user_sampling
@pytest.mark.lengthy
def test_where_locked_memory_is_short_a_thread_that_wakes_takes_a_sleepers_buffer(unprivileged):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (65536, 65536))

    if os.cpu_count() > 64:
        pytest.skip("needs a machine on which a user may lock little")
    path = unprivileged.folder / "run.why"
    user = unprivileged.options
    with ready(unprivileged.copy(CROWD), 2000, 500, **user) as target:
        with sampling("-o", path, "-p", target.pid, binary=unprivileged.binary, preexec_fn=limit,
                      **user):
            release(target)
    result = report(path)

    for name in ("in_old_thread", "in_new_thread", "in_new_process"):
        assert samples_in(result, name) > 50, name
    assert "perf_event_mlock_kb" in unavailable(result)["CPU profile of some threads"]["remedy"]


@needs_user_sampling
@pytest.mark.lengthy
def test_a_user_profiles_their_own_program_with_no_locked_memory_to_spare(unprivileged):
    path = unprivileged.folder / "run.why"
    unprivileged.whystall("record", "-o", path, "--", unprivileged.copy(BUSY), "split", 500,
                          **limited(resource.RLIMIT_MEMLOCK, 64 * 1024))
    result = report(path)

    assert samples_in(result, "split") + result["profile"]["lost_samples"] == about(500)
    assert samples_in(result, "sixty") > samples_in(result, "thirty") > samples_in(result, "ten")
    if PARANOIA == 2:
        entry = unavailable(result)["kernel stacks"]
        assert "perf_event_paranoid is 2" in entry["why"]
        assert "sysctl kernel.perf_event_paranoid=1" in entry["remedy"]


@pytest.mark.skipif(PARANOIA != 2, reason="needs user samples without the kernel's")
def test_a_profile_that_misses_most_of_the_time_says_so(unprivileged):
    path = unprivileged.folder / "run.why"
    unprivileged.whystall("record", "-o", path, "--", unprivileged.copy(BUSY), "read", 300)
    result = report(path)

    assert result["profile"]["covered_pct"] < 30
    assert "in the kernel" in findings(result)["partial-profile"]["advice"]
    assert "Start with" not in result["verdict"]["next_step"]


@needs_user_sampling
@pytest.mark.lengthy
def test_a_user_attaches_to_their_own_program(unprivileged):
    path = unprivileged.folder / "run.why"
    user = unprivileged.options
    with ready(unprivileged.copy(CROWD), 2, 150, **user) as target:
        with sampling("-o", path, "-p", target.pid, binary=unprivileged.binary, **user):
            release(target)

    assert_crowd_was_followed(report(path), 150)


@needs_root
@needs_user_sampling
def test_another_users_program_gives_the_reason(unprivileged):
    path = unprivileged.folder / "run.why"
    with ready(WAITER, 60000) as target:
        unprivileged.whystall("record", "-o", path, "-d", 0.3, "-p", target.pid)
    result = report(path)

    assert "profile" not in result
    assert "another user's" in unavailable(result)["CPU profile"]["why"]
    assert "run as root" in unavailable(result)["wait stacks"]["remedy"]


@pytest.mark.lengthy
def test_without_perf_events_the_rest_is_recorded(recording):
    whystall(WHYSTALL, "record", "-o", recording, "--", WAITER, 600,
             binary=program("profile/deny_perf"))
    result = report(recording)

    assert "profile" not in result
    assert unavailable(result)["CPU profile"]["remedy"]
    assert seconds_waiting(result, "contender", "wait_for_lock") > 0.3


@needs_root
@pytest.mark.lengthy
def test_kernel_frames_continue_the_users_stack(record, recording):
    result = record("--", BUSY, "read", 300)
    in_kernel = sum(count for stack, count in folded(recording).items()
                    if "reads" in stack and any(name.startswith("vfs_read") for name in stack))

    assert "kernel stacks" not in unavailable(result)
    assert in_kernel > 0.7 * result["profile"]["samples"]


def test_a_deep_stack_is_whole(record, recording):
    record("--", BUSY, "deep", 150, 50)
    stacks = [stack for stack in folded(recording) if "at_the_bottom" in stack]

    assert {(stack[0], stack.count("descend")) for stack in stacks} == {("_start", 50)}


def test_a_page_that_would_fault_cuts_only_the_first_stacks(record, recording):
    record("--", BUSY, "hollow", 30)
    stacks = folded(recording)

    assert "[truncated]" in {stack[0] for stack in stacks if "below_a_gap" in stack}
    assert {stack[0] for stack in stacks if "at_the_bottom" in stack} == {"_start"}


def test_a_stack_too_deep_to_copy_is_marked_and_counted(record, recording):
    result = record("--", BUSY, "deep", 150, 200)
    stacks = folded(recording)
    marked = sum(count for stack, count in stacks.items() if stack[0] == "[truncated]")

    assert {stack[0] for stack in stacks if "at_the_bottom" in stack} == {"[truncated]"}
    assert result["profile"]["truncated_stacks"] == marked == about(150)
    assert "mostly above descend" in findings(result)["truncated-stacks"]["summary"]


@needs_user_sampling
@pytest.mark.lengthy
def test_a_copy_that_shrank_to_fit_small_rings_grows_back(unprivileged):
    path = unprivileged.folder / "run.why"
    busy = unprivileged.copy(BUSY)
    unprivileged.whystall("record", "-o", path, "--", busy, "exec", 600, busy, "deep", 600, 40,
                          **limited(resource.RLIMIT_MEMLOCK, 64 * 1024))
    outermost = {stack[0] for stack in folded(path) if "at_the_bottom" in stack}

    assert outermost == {"[truncated]", "_start"}


@pytest.mark.lengthy
def test_samples_lost_while_the_collector_is_stopped_are_counted(recording):
    with ready(CROWD, 0, 300) as target, sampling("-o", recording, "-p", target.pid) as collector:
        collector.send_signal(signal.SIGSTOP)
        release(target)
        collector.send_signal(signal.SIGCONT)
    profile = report(recording)["profile"]

    if tuple(map(int, os.uname().release.split(".")[:2])) < (6, 0):
        pytest.skip("before Linux 6.0 a loss is announced only if the target runs on")
    assert profile["lost_samples"] > 300
    assert profile["samples"] + profile["lost_samples"] == about(900)


@pytest.mark.parametrize("hz", [199, 2999])
@pytest.mark.lengthy
def test_an_explicit_rate_is_obeyed(record, hz):
    profile = record("-F", hz, "--", BUSY, "split", 300)["profile"]

    assert profile["samples"] + profile["lost_samples"] == about(300, hz)


@needs_dpdk
@pytest.mark.lengthy
def test_the_rate_drops_for_a_poller_behind_a_wrapper_script(recording):
    with run_folder() as env:
        whystall("record", "-o", recording, "-d", 2, "--", "sh", "-c", 'sleep 0.2; "$@"; exit',
                 "wrapper", *pmd_command("net_null0"), env=env)
    result = report(recording, "--from", 1.2)
    poller = max(result["threads"], key=lambda thread: thread.get("samples", 0))
    running_ms = 10 * poller["cpu_pct"] * result["run"]["duration_s"]

    assert 0 < result["overhead"]["sampling_pct"] <= 0.2
    assert poller["samples"] == about(running_ms, result["profile"]["frequency_hz"])


def test_a_rate_above_the_kernels_limit_is_lowered(record):
    result = record("-F", 200000, "--", "true")

    assert "200000 Hz is more than" in unavailable(result)["requested sampling rate"]["why"]


def test_a_rate_of_zero_turns_sampling_off(record):
    result = record("-F", 0, "--", BUSY, "split", 50)

    assert "profile" not in result
    assert "turned off" in unavailable(result)["CPU profile"]["why"]


@pytest.mark.lengthy
def test_a_sample_takes_at_most_20_bytes_once_symbols_are_paid_for(record, recording):
    def measure(ms):
        recording.unlink(missing_ok=True)
        samples = record("--", BUSY, "deep", ms, 20)["profile"]["samples"]
        return samples, recording.stat().st_size

    few, few_bytes = measure(200)
    many, many_bytes = measure(1200)

    assert (many_bytes - few_bytes) / (many - few) <= 20


@pytest.mark.parametrize("waiter", ["waiter", "waiter_with_frame_pointers"])
@pytest.mark.lengthy
def test_a_waiting_program_is_blocked_and_shows_where(record, waiter):
    result = record("--", program("profile") / waiter, 1200)

    def seconds(*calls):
        return pytest.approx(seconds_waiting(result, *calls), abs=0.25)

    assert result["verdict"]["limit"] == "blocked"
    assert seconds("contender", "wait_for_lock") == 1.2
    assert seconds("_start", "main", "long_wait", "nap") == 0.9
    assert 0 < seconds_waiting(result, "_start", "main", "short_wait", "nap") < 0.55


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the return address is not shown")
@pytest.mark.lengthy
def test_a_wait_in_vfork_has_its_callers(record):
    assert seconds_waiting(record("--", BUSY, "vfork", 400), "_start", "vforks", "vfork") > 0


@pytest.mark.lengthy
def test_threads_asleep_since_before_attach_are_seen_and_never_woken(record):
    def switches():
        lines = "\n".join(thread_files(target.pid, "status")).splitlines()
        return [line for line in lines if "ctxt_switches" in line]

    with ready(WAITER, 60000) as target:
        wait_until(lambda: all(") S " in s for s in thread_files(target.pid, "stat")), "sleep")
        before = switches()
        result = record("-d", 0.5, "-p", target.pid)
        assert switches() == before

    assert result["verdict"]["limit"] == "blocked"
    assert seconds_waiting(result, "contender", "wait_for_lock") == pytest.approx(0.5, abs=0.2)
    if os.geteuid() == 0:
        stack = next(w["stack"] for w in result["waits"] if "wait_for_lock" in w["stack"])
        assert any(name.startswith("futex_") and "wait" in name for name in stack[-3:])


@pytest.mark.lengthy
def test_every_one_of_many_sleepers_is_seen(record):
    with ready(CROWD, 1000, 0) as target:
        result = record("-d", 1, "-p", target.pid)
    thread_seconds = 1000 * result["run"]["duration_s"]

    assert 0.5 * thread_seconds < seconds_waiting(result, "parked") < 1.1 * thread_seconds


@needs_user_sampling
def test_the_reader_of_the_rings_has_short_turns_at_the_same_niceness(tmp_path):
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 12):
        pytest.skip("a thread can choose its slice from Linux 6.12")
    with sampling("-o", tmp_path / "run.why", "--", "cat", stdin=subprocess.PIPE,
                  preexec_fn=lambda: os.nice(1)) as collector:
        wait_until(lambda: "whystall-drain" in thread_files(collector.pid, "comm"), "draining")
        threads = {text.split()[0]: dict(re.findall(r"^(se.slice|prio) +: +(\d+)", text, re.M))
                   for text in thread_files(collector.pid, "sched")}
    drain, worker = threads["whystall-drain"], threads["whystall-unwind"]
    assert int(drain["se.slice"]) < int(worker["se.slice"])
    assert drain["prio"] == worker["prio"]
