"""512 CPUs and 2,000 threads, within the usual limits on descriptors and on locked memory."""

import contextlib
import resource
import subprocess
from pathlib import Path

import pytest
from harness import (WHYSTALL, needs_root, program, report, running, unavailable, wait_until,
                     whystall)
from pmu import Machine, namespace
from test_profile import samples_in

# The rings are real, and only root may lock that much here. The library holds them to a user's due.
pytestmark = [needs_root, pytest.mark.lengthy]

CROWD = program("profile/crowd")
CPUS = 512
KB, MB = 2**10, 2**20


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine("spr", tmp_path_factory.mktemp("big"), sockets=2, cores=CPUS // 4, smt=True)


def limited(machine, privileged, most_files, locked_bytes):
    machine.privileged = privileged
    machine.recording.unlink(missing_ok=True)
    options = machine.options()

    def enter():
        options["preexec_fn"]()
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, most_files))
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (locked_bytes, locked_bytes))

    return {**options, "preexec_fn": enter}


def ring_sizes(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    spans = (line.split()[0].split("-") for line in lines if line.endswith("[perf_event]"))
    return [int(end, 16) - int(start, 16) for start, end in spans]


def is_sampling(pid):
    with contextlib.suppress(OSError):
        return any((task / "comm").read_text() == "whystall-unwind\n"
                   for task in Path(f"/proc/{pid}/task").iterdir())


@pytest.mark.parametrize("launches, privileged, most_files, locked_bytes", [
    (False, True, 4096, 8 * MB),
    (True, False, 1024, 64 * KB),
])
def test_two_thousand_threads_are_profiled(machine, launches, privileged, most_files, locked_bytes):
    options = limited(machine, privileged, most_files, locked_bytes)
    record, crowd = [WHYSTALL, "record", "-q", "-o", machine.recording], [CROWD, 2000, 300]
    with contextlib.ExitStack() as stack:
        if launches:
            collector = target = stack.enter_context(
                running(*record, "--", *crowd, stdout=subprocess.PIPE, **options))
        else:
            target = stack.enter_context(running(*crowd, stdout=subprocess.PIPE))
        assert target.stdout.readline() == "ready\n"
        if not launches:
            collector = stack.enter_context(running(*record, "-p", target.pid, **options))
        wait_until(lambda: is_sampling(collector.pid) and len(ring_sizes(collector.pid)) > 1700,
                   "a ring for most threads")
        assert sum(ring_sizes(collector.pid)) < 300 * MB
        print(file=target.stdin, flush=True)
        assert collector.wait(timeout=60) == 0
    result = report(machine.recording)

    assert len(result["threads"]) > 2000
    assert result["profile"]["event"] == "cycles" and result["cpu"]["ipc"] > 0
    assert samples_in(result, "in_new_thread") > 0 and samples_in(result, "in_new_process") > 0
    if privileged:
        assert samples_in(result, "in_old_thread") > 200
        assert "CPU profile of some threads" not in unavailable(result)


def test_every_cpu_is_sampled_with_1024_descriptors(machine):
    options = namespace.alone(limited(machine, True, 1024, 64 * KB))
    whystall("record", "-q", "-o", machine.recording, "-d", 0.1, "-a", **options)
    missing = unavailable(report(machine.recording))
    sampled = {event.cpu for event in machine.opened("cpu") if event.pinned and event.freq}

    assert sampled == set(range(CPUS))
    assert not [what for what in missing if what.startswith("CPU profile")]
    assert "ulimit -n" in missing["hardware counters"]["remedy"]
