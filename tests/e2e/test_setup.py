"""The audit of pollers' CPUs and mbuf pools, on made-up machines and in a guest."""

import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from dpdk import FORWARD, forward, needs_dpdk, run_folder
from guest import X86_64
from harness import WHYSTALL, findings, needs_root, report, running, whystall
from pmu import Machine, namespace

CPUS = "sys/devices/system/cpu"
SETUP = {"pollers-share-cpu", "pollers-share-core", "poller-not-pinned", "poller-not-isolated",
         "poller-takes-irqs", "governor-saves-power", "deep-c-states", "poller-sibling-busy",
         "mbufs-on-small-pages"}
INTERRUPTS = """\
           CPU0       CPU1       CPU3
  0:         44       2000          0   IO-APIC    2-edge      timer
 25:          0          3          0   IO-APIC    9-fasteoi   acpi
 40:          9     700000          0   PCI-MSI 524288-edge      PCIe PME, nvme0q1
 41:          0     700000          0   PCI-MSI 524289-edge      vfio-msix[1](0000:18:00.0)
LOC:     900000     900000     900000   Local timer interrupts
"""
pytestmark = pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")


class Host(Machine):
    """Four cores, set up as well as can be for a poller on CPU 1."""

    def __init__(self, folder, **shape):
        super().__init__("spr", folder, **{"cores": 4, **shape})
        self.write_all(CPUS, {"isolated": "1,3", "nohz_full": "1,3"})
        self.write_all("proc", {"cmdline": "quiet", "interrupts": INTERRUPTS})
        self.write("sys/fs/cgroup/cpuset.cpus.effective", "0-3")
        self.ask_for_latency(2_000_000_000)
        for irq, cpus in {0: 1, 25: 1, 40: 0, 41: 1}.items():
            self.write(f"irq/{irq}/smp_affinity_list", cpus)
        for cpu in self.cpus:
            self.write_all(f"{CPUS}/cpu{cpu}", {
                "cpufreq/scaling_governor": "performance", "cpufreq/scaling_driver": "intel_pstate",
                "cpuidle/state0/name": "C1", "cpuidle/state0/latency": 2,
                "cpuidle/state0/disable": 0, "cpuidle/state1/name": "C6",
                "cpuidle/state1/latency": 170, "cpuidle/state1/disable": 1})

    def ask_for_latency(self, us):
        """As tuned does. The kernel's default is 2,000 s."""
        self.write("dma_latency", struct.pack("i", us))

    def options(self):
        options = super().options()

        def enter():
            options["preexec_fn"]()
            namespace.mount(self.root / "irq", "/proc/irq")
            namespace.mount(self.root / "dma_latency", "/dev/cpu_dma_latency")

        if not os.path.exists("/dev/cpu_dma_latency"):
            pytest.skip("needs /dev/cpu_dma_latency")
        return {**options, "preexec_fn": enter}

    def check(self, *args):
        return json.loads(self.whystall("check", "--json", *args).stdout)


def faults(result):
    return {name: f"{each['summary']} {each['advice']}" for name, each in findings(result).items()
            if name in SETUP}


def spoil(host):
    host.write_all(CPUS, {"isolated": "3", "nohz_full": "3", "cpu1/cpuidle/state1/disable": 0,
                          "cpu1/cpufreq/scaling_governor": "powersave"})
    host.write("irq/40/smp_affinity_list", "0-1")


def pretend_huge_pages(host, pid):
    smaps = Path(f"/proc/{pid}/smaps").read_text()
    host.write(f"proc/{pid}/smaps", re.sub(r"(KernelPageSize:) +\d+", r"\1 2048", smaps))


def spinner(*cpus):
    return running(sys.executable, "-c", "while True: pass",
                   preexec_fn=lambda: os.sched_setaffinity(0, cpus))


@needs_dpdk
@pytest.mark.lengthy
def test_a_program_on_a_good_host_and_on_a_bad_one(tmp_path):
    host = Host(tmp_path)
    with forward("cpu=1 start poll") as target:
        pretend_huge_pages(host, target.pid)
        good = host.check("-p", target.pid)
        assert not faults(good)
        assert [(each["name"], each["cpu"], each["isolated"]) for each in good["poller_cpus"]] == [
            ("poller-0", 1, True)]
        spoil(host)
        (host.root / f"proc/{target.pid}/smaps").unlink()
        checked = faults(host.check("-p", target.pid))
        assert "memfd:whystall" not in Path(f"/proc/{target.pid}/maps").read_text()
        result = host.record("-d", 0.4, "-F", 0, "-p", target.pid)

    fixes = {
        "poller-not-isolated": "isolcpus=managed_irq,domain,1,3 nohz_full=1,3 rcu_nocbs=1,3.",
        "poller-takes-irqs": "nvme0q1, quiet just then). Move each, as in: echo 0,2 > /proc/irq/40",
        "governor-saves-power": "cpupower -c 1 frequency-set -g performance",
        "deep-c-states": "C6, which takes 170 us",
        "mbufs-on-small-pages": "pages of 4 KiB",
    }
    assert checked.keys() == fixes.keys()
    assert all(words in checked[name] for name, words in fixes.items()), checked
    assert [irq["irq"] for irq in result["poller_cpus"][0]["irqs"]] == [40]
    # This report was made outside the made-up machine.
    assert faults(result) == checked
    assert [each["id"] for each in result["findings"]][-len(fixes):] == list(fixes)
    assert "Set-up   Risks: CPUs not isolated, device IRQs, the governor" in host.summary
    assert "cpupower" not in host.summary
    assert "cpupower" in whystall("report", host.recording).stdout


@needs_dpdk
@pytest.mark.lengthy
def test_two_pollers_on_one_cpu(tmp_path):
    host = Host(tmp_path)
    with forward("cpu=1 queues=2 threads=2 start poll") as target:
        result = host.record("-d", 0.4, "-F", 0, "-p", target.pid)
    assert faults(result).keys() == {"pollers-share-cpu", "mbufs-on-small-pages"}
    assert f"taskset -pc 3 {result['poller_cpus'][1]['tid']}" in faults(result)["pollers-share-cpu"]
    assert result["findings"][0]["id"] == "poller-preempted"
    assert report(host.recording, "--thread", "poller-0")["poller_cpus"][0]["cpu"] == 1


@needs_dpdk
@needs_root
@pytest.mark.lengthy
def test_two_programs_that_were_given_one_cpu(tmp_path):
    """In a PID namespace of their own, so that they are all the DPDK programs there are."""
    script = f"""
        mkfifo steps; exec 3<> steps
        for i in 1 2; do {FORWARD} cpu=1 telemetry=0 start poll stdin <&3 > $i & done
        until [ -s 1 ] && [ -s 2 ]; do sleep 0.05; done
        {WHYSTALL} check --json"""
    with run_folder() as env:
        result = json.loads(subprocess.check_output(
            ["unshare", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script],
            cwd=tmp_path, env=env, timeout=60))
    assert len({each["pid"] for each in result["poller_cpus"]}) == 2
    assert "both poll on CPU 1" in faults(result)["pollers-share-cpu"]
    assert "mbufs-on-small-pages" not in faults(result)


@needs_dpdk
@pytest.mark.lengthy
def test_two_pollers_on_one_core_and_on_two(tmp_path):
    if os.cpu_count() != 2:
        pytest.skip("the program's two pollers take CPUs 0 and 1 only where those are all")
    with forward("queues=2 threads=2 start poll") as target:
        siblings = faults(Host(tmp_path, cores=1, smt=True).check("-p", target.pid))
        apart = faults(Host(tmp_path).check("-p", target.pid))
    assert "CPUs 0 and 1, which are SMT siblings" in siblings["pollers-share-core"]
    assert apart.keys() == {"poller-not-isolated", "mbufs-on-small-pages"}
    assert "another CPU than 0" in apart["poller-not-isolated"]
    assert "isolcpus" not in apart["poller-not-isolated"]


@pytest.mark.lengthy
def test_any_program_that_spins_beside_other_work(tmp_path):
    host = Host(tmp_path, cores=1, smt=True)
    with spinner(1) as target, spinner(1), spinner(0):
        result = host.check("-p", target.pid)
    assert faults(result).keys() == {"poller-sibling-busy"}
    assert "record -C 1" in findings(result)["poller-cpu-contended"]["advice"]
    with spinner(0, 1) as target:
        assert faults(Host(tmp_path).check("-p", target.pid)).keys() == {"poller-not-pinned"}


@pytest.mark.parametrize("files, expected", [
    ({"cpu0/cpufreq/scaling_governor": "powersave", "cpu0/cpuidle/state1/disable": 0,
      "cpu3/cpufreq/scaling_governor": "userspace"}, {}),
    ({"cpu3/cpufreq/scaling_governor": "powersave"}, {"governor-saves-power": "info"}),
    ({"cpu3/cpufreq/scaling_governor": "powersave", "cpu3/cpufreq/scaling_driver": "acpi-cpufreq"},
     {"governor-saves-power": "warning"}),
    ({"cpu0/cpuidle/state1/disable": 0, "isolated": ""}, {"deep-c-states": "info"}),
    ({"cpu3/cpuidle/state1/disable": 0, "cpu3/power/pm_qos_resume_latency_us": 20}, {}),
])
def test_power_with_no_poller(files, expected, tmp_path):
    host = Host(tmp_path)
    host.write_all(CPUS, files)
    result = host.check("--nic", "lo")
    assert {name: findings(result)[name]["severity"] for name in faults(result)} == expected


@pytest.mark.lengthy
def test_a_latency_request_forbids_only_slower_states(tmp_path):
    host = Host(tmp_path)
    host.write(f"{CPUS}/cpu3/cpuidle/state1/disable", 0)
    host.ask_for_latency(169)
    assert not faults(host.check("--nic", "lo"))
    host.ask_for_latency(170)
    assert faults(host.check("--nic", "lo")).keys() == {"deep-c-states"}


@X86_64.runs("""
    mount -t cgroup2 none /sys/fs/cgroup
    group=/sys/fs/cgroup/pollers
    taskset 1 sh -c 'while usleep 20000; do echo; done > /dev/ttyS0' &
    taskset 2 sh -c 'while :; do :; done' &
    echo 1 > /proc/irq/4/smp_affinity_list
    whystall check --json -p $! > open.json

    echo +cpuset > /sys/fs/cgroup/cgroup.subtree_control
    mkdir $group
    echo 1 > $group/cpuset.cpus
    echo $! > $group/cgroup.procs
    echo isolated > $group/cpuset.cpus.partition
    echo 0 > /proc/irq/4/smp_affinity_list
    usleep 200000
    whystall check --json -p $! > shielded.json
    echo member > $group/cpuset.cpus.partition
""")
def test_the_advice_works_on_a_real_kernel(outcome):
    before, after = (faults(json.loads((outcome / f"{name}.json").read_text()))
                     for name in ("open", "shielded"))
    assert "shielded from other tasks" in before["poller-not-isolated"]
    assert "shielded from the timer tick" in after["poller-not-isolated"]
    assert re.search(r"IRQ 4 \(ttyS0, \d+/s\)", before["poller-takes-irqs"])
    assert "ttyS0" not in after.get("poller-takes-irqs", "")
