"""Targets in containers, whystall in one, CPU quotas, and the list of DPDK programs."""

import contextlib
import json
import os
import re
import subprocess
import types
from pathlib import Path

import pytest
from dpdk import FORWARD_STATIC, forward, needs_dpdk
from guest import X86_64
from harness import (
    WHYSTALL, findings, first_child, needs_root, program, report, running, unavailable, whystall,
)
from members import forwarding, member_command, share_memory

CONTAIN = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]

pytestmark = needs_root


def ids_of(pid):
    """In each PID namespace, ours first."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return [int(word) for line in lines if line.startswith("NSpid") for word in line.split()[1:]]


def threads_of(pid):
    return {int(task.name): (task / "comm").read_text().strip()
            for task in Path(f"/proc/{pid}/task").iterdir()}


def inside(wrapper, *args, **options):
    return whystall(*wrapper[1:], WHYSTALL, *args, binary=wrapper[0], **options)


@contextlib.contextmanager
def small_host():
    """A PID namespace, which keeps the machine's own DPDK programs out of sight."""
    with running(*CONTAIN, "cat", stdout=subprocess.PIPE) as process:
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        yield first_child(process.pid)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """On a small host: testpmd in its own PID, mount and network namespaces, with run files that
    only it can see; then a secondary that shares only those files, and an unrelated program."""
    folder = tmp_path_factory.mktemp("scene")
    env = {name: value for name, value in os.environ.items() if name != "RUNTIME_DIRECTORY"}
    own_run = ["sh", "-c", 'mount -t tmpfs none /run && exec "$@"', "sh"]
    with small_host() as host, contextlib.ExitStack() as stack:
        enter = ["nsenter", f"--pid=/proc/{host}/ns/pid"]
        on_host = [*enter, f"--mount=/proc/{host}/ns/mnt"]
        wrapper = stack.enter_context(
            forwarding(member_command(0), env, [*on_host, *CONTAIN, "--net", *own_run]))
        primary = first_child(first_child(wrapper.pid))
        whystall("record", "-d", 0.6, "-F", 499, "-o", folder / "alone", "-p", primary)
        share_memory(primary, Path(f"/proc/{primary}/root/run"), inner_pid=1)
        wrapper = stack.enter_context(
            forwarding(member_command(1), env, [*enter, f"--mount=/proc/{primary}/ns/mnt"]))
        secondary = first_child(wrapper.pid)
        loner = first_child(stack.enter_context(forward("configure", wrapper=on_host)).pid)
        threads = threads_of(loner)
        whystall("record", "-d", 0.15, "-F", 0, "-o", folder / "both", "-p", primary)
        return types.SimpleNamespace(
            folder=folder, primary=ids_of(primary), secondary=ids_of(secondary),
            loner=ids_of(loner), threads=threads_of(primary),
            listing=json.loads(inside(on_host, "check", "--json").stdout),
            text=inside(on_host, "check").stdout,
            # DPDK starts a thread for each connection, and a probe leaves a mapping.
            loner_is_untouched=threads_of(loner) == threads
            and "memfd:whystall" not in Path(f"/proc/{loner}/maps").read_text(),
        )


@needs_dpdk
@pytest.mark.lengthy
def test_testpmd_under_unshare_is_seen_whole(scene):
    result = report(scene.folder / "alone")
    (poller,) = result["dpdk"]["threads"]
    assert scene.threads[poller["tid"]] == poller["name"] and "worker" in poller["name"]
    (thread,) = (thread for thread in result["threads"] if thread["tid"] == poller["tid"])
    assert thread["pid"] == scene.primary[0] and thread["samples"] > 0
    assert any("librte_net_null" in each["module"] for each in result["profile"]["functions"])
    (port,) = result["dpdk"]["ports"]
    assert port["name"] == "net_null0" and port["rx_packets"] > 0
    assert not {"DPDK polling", "DPDK port counters"} & set(unavailable(result))
    assert result["processes"][0]["container"]


@needs_dpdk
@pytest.mark.lengthy
def test_a_secondary_is_found_in_another_namespace(scene):
    result = report(scene.folder / "both")
    assert {queue["pid"] for queue in result["dpdk"]["queues"]} == {
        scene.primary[0], scene.secondary[0]}
    assert len(result["dpdk"]["programs"]) == 2


@needs_dpdk
@pytest.mark.lengthy
def test_check_lists_the_dpdk_programs(scene):
    primary, secondary, loner = scene.listing["dpdk_programs"]
    assert [each["pid"] for each in (primary, secondary, loner)] == [
        scene.primary[1], scene.secondary[1], scene.loner[1]]
    assert [each["role"] for each in (primary, secondary, loner)] == [
        "primary", "secondary", "primary"]
    assert [each["file_prefix"] for each in (primary, secondary, loner)] == ["pair", "pair", "rte"]
    version = report(scene.folder / "alone")["dpdk"]["programs"][0]["version"]
    assert primary["version"] == secondary["version"] == version
    assert version.startswith(loner["version"] + ".")
    assert primary["command"].startswith("dpdk-testpmd --no-pci")
    assert primary["container"] and secondary["primary_pid"] == primary["pid"]
    assert secondary["record_command"] == f"whystall record -p {primary['pid']}"
    assert f"whystall record -p {loner['pid']}\n" in scene.text
    assert f"secondary of {primary['pid']}" in scene.text
    assert scene.loner_is_untouched


def without(capabilities):
    dropped = ",".join(f"-{name}" for name in capabilities.split())
    return [*CONTAIN, "setpriv", f"--bounding-set={dropped}"]


@pytest.mark.lengthy
def test_inside_a_container_the_missing_capability_is_named():
    wrapper = [*without("sys_admin perfmon bpf"), program("profile/deny_perf")]
    result = json.loads(inside(wrapper, "check", "--json").stdout)
    remedies = {ability["what"]: ability.get("remedy") for ability in result["abilities"]}
    for what, name in ("sampling", "(PERFMON|SYS_ADMIN)"), ("BPF", "BPF"):
        assert re.search(f"lacks CAP_{name}: .*--cap-add {name} .*securityContext", remedies[what])
    assert result["dpdk_programs"] == [] and not result["sees_all_processes"]


@pytest.mark.lengthy
def test_inside_a_container_seccomp_and_ptrace_are_told_apart(recording):
    inside([*CONTAIN, program("profile/deny_perf")], "record", "-o", recording, "true")
    assert "seccomp=unconfined" in unavailable(report(recording))["CPU profile"]["remedy"]
    script = ('setpriv --reuid=65534 sleep 20 & until grep -q sleep /proc/$!/comm; do :; done; '
              'exec "$@" -p $!')
    refused = inside([*without("sys_ptrace"), "sh", "-c", script, "sh"],
                     "record", "-o", recording, "--call", "libc:abort", status=125)
    assert "--cap-add SYS_PTRACE" in refused.stderr
    assert "--pid=host" in inside(CONTAIN, "record", "-p", 4000, status=125).stderr


@pytest.mark.skipif(not FORWARD_STATIC.exists(), reason="needs DPDK on x86-64")
@X86_64.runs(
    """
    cat >contained <<'END'
    forward start poll sleep=100 stdin <>input >said &
    target=$!
    . /case.sh
    wait_for pristine said
    watch() { whystall record -F 0 -d 0.7 -p $target -o $1; }
    move_to() { mkdir -p $1; echo $target >$1/cgroup.procs; }

    top=/sys/fs/cgroup
    mount -t cgroup2 none $top
    echo +cpu >$top/cgroup.subtree_control
    move_to $top/pod/app
    echo 150000 100000 >$top/pod/cpu.max
    watch ample.why
    echo 15000 50000 >$top/pod/cpu.max
    watch v2.why
    move_to $top
    rmdir $top/pod/app $top/pod
    echo -cpu >$top/cgroup.subtree_control

    mount -t tmpfs none $top
    mkdir $top/cpu
    mount -t cgroup -o cpu none $top/cpu
    move_to $top/cpu/pod/app
    echo 30000 >$top/cpu/pod/cpu.cfs_quota_us
    watch v1.why
    move_to $top/cpu
    rmdir $top/cpu/pod/app $top/cpu/pod
    END
    mkfifo input
    unshare -m sh -e contained
    rm input
    """,
    {"/bin/forward": FORWARD_STATIC},
)
def test_a_quota_on_an_ancestor_is_the_limit(outcome):
    for name, fix in ("v2", "max > /sys/fs/cgroup/pod/cpu.max"), ("v1", "pod/cpu.cfs_quota_us"):
        result = report(outcome / f"{name}.why")
        assert result["verdict"]["limit"] == "quota" and fix in result["verdict"]["next_step"]
        assert "poller-0" in result["verdict"]["summary"]
        assert result["cpu_quotas"][0]["quota_cpus"] == 0.3
        assert result["dpdk"]["queues"][0]["rx_packets"] > 0
        assert "poller-preempted" not in findings(result)
    ample = report(outcome / "ample.why")
    assert ample["cpu_quotas"][0]["periods"] > 0
    assert ample["verdict"]["limit"] != "quota" and "cpu-quota" not in findings(ample)
