"""What must not be tried on a shared machine, or cannot be, in QEMU guests: see tests/guest."""

import json
import re
from pathlib import Path

import pytest
from guest import ARM64, X86_64
from harness import folded, report, unavailable

NESTED = ("main", "outer", "middle", "inner")
ENOUGH_SAMPLES = 10

DRIVERS = Path("/usr/lib/x86_64-linux-gnu/dpdk")
TESTPMD = {
    "/bin/dpdk-testpmd": "/usr/bin/dpdk-testpmd",
    "/drivers/mempool.so": next(DRIVERS.glob("*/librte_mempool_ring.so"), "librte_mempool_ring.so"),
    "/drivers/null.so": next(DRIVERS.glob("*/librte_net_null.so"), "librte_net_null.so"),
}


def samples(stacks, wanted=lambda stack: True):
    return sum(count for stack, count in stacks.items() if wanted(stack))


def samples_in(stacks, function):
    return samples(stacks, lambda stack: function in stack)


def modules(result):
    return {function["name"]: function["module"] for function in result["profile"]["functions"]}


def assert_nested_stacks_are_whole(stacks):
    innermost = samples(stacks, lambda stack: stack[-1] == "inner")
    whole = samples(stacks, lambda stack: stack[-4:] == NESTED and stack[0] == "_start")
    assert whole == innermost >= ENOUGH_SAMPLES


@X86_64.runs("""
    nested 60000 >nested.log &
    wait_for ready nested.log
    (wait_for . run.why; exec bpf-loop newcomer 60000) &
    whystall record -a -F 300 -d 2 -o run.why
""")
def test_whole_system_sees_old_and_new_processes(outcome):
    stacks = folded(outcome / "run.why")
    assert_nested_stacks_are_whole(stacks)
    assert samples_in(stacks, "run_filter") >= ENOUGH_SAMPLES


@X86_64.runs("""
    taskset -c 0 bpf-loop elsewhere 60000 >bpf.log &
    taskset -c 1 nested 60000 >nested.log &
    wait_for ready bpf.log
    wait_for ready nested.log
    whystall record -C 1 -F 300 -d 1 -o run.why
""")
def test_chosen_cpu_and_no_other(outcome):
    stacks = folded(outcome / "run.why")
    assert_nested_stacks_are_whole(stacks)
    assert samples_in(stacks, "run_filter") == 0
    assert "bpf-loop" not in json.dumps(report(outcome / "run.why"))


@X86_64.runs("""
    bpf-loop loaded_before 60000 >bpf.log &
    wait_for ready bpf.log
    whystall record -p $! -F 300 -d 1 -o before.why
    kill $!
    whystall record -F 300 -o during.why -- bpf-loop loaded_during 1000
""")
def test_kernel_and_bpf_frames_are_named(outcome):
    for when in "before", "during":
        stacks = folded(outcome / f"{when}.why")
        path = rf"_start;.*;run_filter;.*;__sys_bpf;.*;bpf_prog_[0-9a-f]{{16}}_loaded_{when}"
        whole = samples(stacks, lambda stack: re.fullmatch(path, ";".join(stack)))
        assert whole >= ENOUGH_SAMPLES, stacks
        assert modules(report(outcome / f"{when}.why"))["__sys_bpf"] == "[kernel]"


@X86_64.runs(
    """
    sleep 600 | su nobody -c 'exec dpdk-testpmd --no-pci --no-huge -m 128 --lcores=0@0,1@1 \\
        --vdev=net_null0 -d /drivers/mempool.so -d /drivers/null.so \\
        -- --total-num-mbufs=2048 --no-mlockall --interactive --auto-start' >testpmd.log &
    wait_for 'testpmd>' testpmd.log

    whystall record -a -F 0 -d 0.3 -o system.why
    whystall record -C 1 -F 0 -d 0.3 -o cpu.why
    whystall record -C 0 --probes -F 0 -d 0.3 -o other-cpu.why
    sysctl kernel.yama.ptrace_scope=1
    as_nobody whystall record -p $! -F 100 -d 1 -o yama.why
    cat /proc/$!/maps >maps.before

    whystall record -C 1 --probes -F 0 -d 1 -o cpu-probes.why
    cat /proc/$!/maps >maps.after
    whystall record -a --probes -F 0 -d 1 -o system-probes.why
    kill -0 $!
    """,
    programs=TESTPMD,
)
def test_dpdk_is_written_to_only_when_asked_and_allowed(outcome):
    assert "whystall" not in (outcome / "maps.before").read_text()
    assert "whystall" in (outcome / "maps.after").read_text()

    for name, reason in ("system", "--probes"), ("cpu", "--probes"), ("yama", "ptrace_scope is 1"):
        result = report(outcome / f"{name}.why")
        assert not result.get("dpdk", {}).get("queues")
        assert reason in str([entry for entry in result["unavailable"] if "DPDK" in entry["what"]])
        assert "rte-worker-1" in [thread["name"] for thread in result["threads"]]
    assert "dpdk-testpmd" in modules(report(outcome / "yama.why")).values()

    for name in "cpu-probes", "system-probes":
        (queue,) = report(outcome / f"{name}.why")["dpdk"]["queues"]
        assert queue["rx_packets"] == pytest.approx(32 * queue["polls"], abs=32)
        assert queue["polls"] > 0


@X86_64.runs("""
    sysctl kernel.perf_event_paranoid=3
    as_nobody whystall record -o run.why -- nested 700
""")
def test_without_perf_events_the_threads_are_still_recorded(outcome):
    result = report(outcome / "run.why")
    missing = unavailable(result)["CPU profile"]
    assert "kernel.perf_event_paranoid is 3" in missing["why"]
    assert "sysctl kernel.perf_event_paranoid=2" in missing["remedy"]
    assert "profile" not in result
    assert [thread["name"] for thread in result["threads"]] == ["nested"]


@X86_64.runs("""
    as_nobody whystall record -F 300 -o own.why -- nested 1500
    as_nobody whystall record -a -d 0.3 -o system.why 2>system.log || true
""")
def test_other_users_get_their_own_stacks_but_not_the_kernels(outcome):
    assert_nested_stacks_are_whole(folded(outcome / "own.why"))
    result = report(outcome / "own.why")
    assert "kernel.perf_event_paranoid is 2" in unavailable(result)["kernel stacks"]["why"]
    assert "[kernel]" not in modules(result).values()
    assert "kernel.perf_event_paranoid=0" in (outcome / "system.log").read_text()


@ARM64.runs("""
    whystall record -F 1000 -o run.why -- nested 500
    whystall report --json run.why >report.json
""")
def test_arm64_samples_cycles_and_unwinds_without_frame_pointers(outcome):
    result = report(outcome / "run.why")
    assert result["profile"]["event"] == "cycles"
    assert "hardware cycles" not in unavailable(result)
    assert_nested_stacks_are_whole(folded(outcome / "run.why"))
    in_guest = json.loads((outcome / "report.json").read_text())
    assert in_guest["profile"]["samples"] == result["profile"]["samples"]


@X86_64.runs("""
    nested 60000 >nested.log &
    wait_for ready nested.log
    whystall top -a -F 300 -i 0.5 -d 1.5 >top.txt
""")
def test_top_watches_the_whole_system(outcome):
    text = (outcome / "top.txt").read_text()
    assert "s of the whole system\n\nVerdict " in text
    assert re.search(r"^  nested +\d+ ", text, re.MULTILINE)


@X86_64.runs("""
    cpu=/sys/devices/system/cpu/cpu1/online
    trap 'echo 1 >$cpu' EXIT
    nested 60000 >nested.log &
    old=$!
    wait_for ready nested.log
    whystall record -a -F 300 -o system.why &
    system=$!
    wait_for . system.why
    whystall record -p $old -F 300 -o program.why &
    recorders="$system $!"
    wait_for . program.why
    sleep 1
    echo 0 >$cpu
    whystall record -p $old -F 300 -o late.why &
    recorders="$recorders $!"
    wait_for . late.why
    sh -c 'until [ -e gate ]; do sleep 0.1; done
           exec taskset -c 1 bpf-loop newcomer 60000' >bpf.log &
    sleep 1
    kill -STOP $system  # so that the exec comes before it has seen the CPU return
    echo 1 >$cpu
    taskset -p 2 $old
    echo >gate
    wait_for ready bpf.log
    kill -CONT $system
    sleep 2
    kill $recorders
    for recorder in $recorders; do wait $recorder; done
""")
def test_a_cpu_goes_offline_and_comes_back(outcome):
    system, program, late = (report(outcome / f"{name}.why")
                             for name in ("system", "program", "late"))
    assert "went offline" in unavailable(system)["part of the run on CPU 1"]["why"]
    assert samples_in(folded(outcome / "system.why"), "run_filter") >= ENOUGH_SAMPLES
    assert "bpf-loop" in {thread["name"] for thread in system["threads"]}
    assert not [what for what in unavailable(program) if what.endswith("CPU 1")]
    last_second = report(outcome / "program.why", "--from", program["run"]["duration_s"] - 1)
    assert last_second["profile"]["samples"] >= ENOUGH_SAMPLES
    assert "came online" in unavailable(late)["what ran on CPU 1"]["why"]
