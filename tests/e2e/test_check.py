"""`whystall check` and the same audit in reports, on made-up machines and in a guest."""

import collections
import json
import os
from pathlib import Path

import pytest
from dpdk import forward, needs_dpdk
from guest import X86_64
from harness import findings, needs_root, reference, report, running, unavailable, whystall
from pci import FAKE_NIC, Device, audit, devices, isolated, port
from pmu import Machine, namespace

NIC = "0000:81:00.0"


@pytest.fixture
def machine(tmp_path):
    return Machine("spr", tmp_path, sockets=2)


def plug(machine, *path, node=1, files=None, **binding):
    """Adds the last device of the path, and those above it that are not there yet."""
    folder = f"pci{path[0].address[:7]}"
    for device in path:
        folder += f"/{device.address}"
        if device is path[-1]:
            machine.add_device(folder, {**device.sysfs(node), **(files or {})}, **binding)
        elif not (machine.root / "sys/devices" / folder).exists():
            machine.add_device(folder, device.sysfs(node))
    return f"sys/devices/{folder}"


def join_iommu_group(machine, folder, number, kind):
    machine.write(f"sys/kernel/iommu_groups/{number}/type", kind)
    machine.link(f"{folder}/iommu_group", f"sys/kernel/iommu_groups/{number}")


def run_check(machine, *args, status=0, **driver):
    return whystall("check", *args, status=status, **isolated(machine, **driver))


def check(machine, *args, **driver):
    return json.loads(run_check(machine, "--json", *args, **driver).stdout)


def test_the_tree_and_its_audit(machine):
    shared, own = port("0000:80:01.0", 0x81), port("0000:17:01.0", 0x18, link=(3, 8), best=(3, 8))
    for function in 0, 1:
        folder = plug(machine, shared, Device(f"0000:81:00.{function}"), driver="mlx5_core",
                      interface=f"fast{function}", files={f"net/fast{function}/speed": 100_000})
        join_iommu_group(machine, folder, function, "DMA")
    virtual = plug(machine, shared, Device("0000:81:00.2", (0, 0), mps=128))
    machine.link(f"{virtual}/physfn", folder)
    folder = plug(machine, own, Device("0000:18:00.0", (3, 8), mps=128), node=0, driver="vfio-pci")
    join_iommu_group(machine, folder, 2, "DMA")

    result = check(machine)
    assert sorted(each["id"] for each in result["findings"] if each["id"] in audit(result)) == [
        "iommu-translates", "link-below-line-rate", "slot-too-narrow", "small-mps"]
    assert "iommu=pt" in findings(result)["iommu-translates"]["advice"]
    fast, bound = devices(result)[NIC], devices(result)["0000:18:00.0"]
    assert (fast["label"], fast["socket"], fast["iommu"]) == ("fast0", 1, "translated-strict")
    assert (bound["driver"], bound["socket"], bound["iommu"]) == ("vfio-pci", 0, "translated-vfio")
    assert bound["measurable_alone"] and not fast["measurable_alone"]
    assert "0000:81:00.2" not in devices(result)

    text = run_check(machine).stdout
    order = ["What can be measured", "socket 0", "0000:17:01.0", "0000:18:00.0",
             "socket 1", "0000:80:01.0", NIC, "fast0", "fast1", "Audit"]
    assert sorted(order, key=text.index) == order


def test_without_root_the_link_is_still_audited(machine):
    nic = Device(NIC, (2, 16))
    plug(machine, port("0000:80:01.0", 0x81, link=(2, 16)), nic,
         files={"config": nic.config()[:64]})
    result = check(machine)
    assert set(audit(result)) == {"link-downgraded"}
    assert "mps" not in devices(result)[NIC]["link"]
    assert "root" in unavailable(result)["PCIe payload sizes (MPS and MRRS)"]["remedy"]


def test_a_sleeping_nic_is_not_called_downgraded(machine):
    plug(machine, port("0000:80:01.0", 0x81), Device(NIC, (1, 1)),
         files={"power/runtime_status": "suspended"})
    assert not audit(check(machine))


@pytest.mark.parametrize("nodes, remote", [([1], True), ([0], False), ([0, 1], False)])
def test_a_thread_is_remote_only_from_all_nics(machine, nodes, remote):
    if 0 not in os.sched_getaffinity(0):
        pytest.skip("needs CPU 0")
    for node in nodes:
        plug(machine, port(f"0000:{node}0:01.0", 1), Device(f"0000:{node}1:00.0"), node=node)
    with running("cat") as process:
        os.sched_setaffinity(process.pid, {0})
        found = audit(check(machine, "-p", process.pid))
    assert set(found) == ({"remote-thread"} if remote else set())
    if remote:
        assert f"taskset -pc 1 {process.pid}" in found["remote-thread"]["advice"]


@pytest.mark.parametrize("ring, finding, size", [(64, "rx-ring-small", 1024),
                                                 (8192, "rx-ring-large", 1024)])
def test_a_named_nic_is_audited_alone_with_its_rings(machine, ring, finding, size):
    plug(machine, port("7fff:fd:01.0", 0xfe), Device(FAKE_NIC), interface="fake")
    plug(machine, port("0000:80:01.0", 0x81), Device(NIC, (1, 16)))
    result = check(machine, "--nic", "fake", FAKE_RX_RING=str(ring))
    assert set(audit(result)) == {finding} and NIC not in devices(result)
    assert f"ethtool -G fake rx {size}" in audit(result)[finding]["advice"]


@needs_root
@pytest.mark.parametrize("file, folder", [
    ("vfio/7", None), ("vfio/noiommu-7", None), ("uio3", "uio/uio3"),
    ("infiniband/uverbs1", "infiniband_verbs/uverbs1")])
def test_a_process_is_held_against_the_nic_that_it_opened(machine, file, folder):
    """It runs on the socket of another NIC. The file is a plain one, in a /dev of its own."""
    if 0 not in os.sched_getaffinity(0):
        pytest.skip("needs CPU 0")
    near = plug(machine, port("0000:17:01.0", 0x18), Device("0000:18:00.0"), node=0)
    held = plug(machine, port("0000:80:01.0", 0x81), Device(NIC),
                files=folder and {f"{folder}/dev": "0:0"})
    join_iommu_group(machine, near, 17, "identity")
    join_iommu_group(machine, held, 7, "identity")

    def hold():
        namespace.unshare()
        namespace.mount(machine.root / "dev", "/dev")
        os.dup2(os.open(f"/dev/{file}", os.O_RDONLY), 2)
        os.sched_setaffinity(0, {0})

    machine.write(f"dev/{file}", "")
    with running("cat", preexec_fn=hold) as process:
        assert NIC in audit(check(machine, "-p", process.pid))["remote-thread"]["summary"]


@needs_dpdk
@pytest.mark.lengthy
def test_a_poller_is_held_against_the_port_that_it_polls(machine):
    """Both pollers run on socket 1, and only port 1 is there."""
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    for node in 0, 1:
        plug(machine, port(f"7fff:{node}0:01.0", 1), Device(f"7fff:{node}1:00.0"), node=node,
             driver="vfio-pci")
    with forward("ports=2 threads=2 cpu=1 pci-names start poll") as target:
        result = machine.record("-F", 0, "--topdown", 0, "-d", 0.6, "-p", target.pid)
    (remote,) = [each for each in result["findings"] if each["id"] == "remote-thread"]
    assert "DPDK port 0 (7fff:01:00.0)" in remote["summary"] and "poller-0" in remote["summary"]
    assert remote["advice"] == "Choose its lcore from CPUs 0."
    assert devices(result)["7fff:11:00.0"]["label"] == "DPDK port 1"


@pytest.mark.lengthy
def test_mistakes_and_a_machine_without_nics(machine):
    assert "There is no PCI NIC" in run_check(machine).stdout
    assert "no interface nosuch" in run_check(machine, "--nic", "nosuch", status=1).stderr
    assert "4194305" in run_check(machine, "-p", 4194305, status=1).stderr
    assert "not a PCI device" in unavailable(check(machine, "--nic", "lo"))["lo"]["why"]


@pytest.mark.parametrize("name, address, link, root_port", [
    ("amd_i350", "0000:45:00.0", (2, 4), "0000:40:01.3"),
    ("skylake_sp_connectx4_behind_switches", "0000:1a:00.0", (3, 16), "0000:17:00.0"),
])
def test_real_machines_raise_no_alarm(machine, name, address, link, root_port):
    folders = collections.defaultdict(dict)
    for line in reference(f"pcie/sysfs/{name}.tsv").read_text().splitlines():
        path, value = line.split("\t")
        folders[Path(path).parent.relative_to("sys/devices")][Path(path).name] = value
    for folder, files in folders.items():
        if "class" in files:
            machine.add_device(folder, files)
    result = check(machine)
    nic = devices(result)[address]
    assert (nic["link"]["gen"], nic["link"]["width"]) == link
    assert (nic["root_port"], nic["numa_node"]) == (root_port, 0)
    assert not audit(result)


@X86_64.runs(
    """
    ip link set eth0 up
    for irq in $(ls /sys/class/net/eth0/device/msi_irqs); do
        echo 0 >/proc/irq/$irq/smp_affinity_list
    done
    taskset -c 0 sh -c 'dd if=/dev/zero bs=20M count=1 | (head -c 1; echo ready; sleep 60)' \\
        >dd.log &
    wait_for ready dd.log
    whystall check --json -p $(pidof dd) >far.json
    whystall record --nic eth0 -F 0 -o far.why -- taskset -c 0 nested 300

    taskset -c 1 sleep 60 &
    as_nobody whystall check -p $! >near.txt
    """,
    modules=["e1000e"],
)
def test_two_sockets_an_iommu_and_a_real_driver(outcome):
    checked = json.loads((outcome / "far.json").read_text())
    for result in checked, report(outcome / "far.why"):
        nic = devices(result)[NIC]
        assert (nic["label"], nic["numa_node"], nic["iommu"]) == ("eth0", 1, "translated-lazy")
        assert (nic["link"]["gen"], nic["link"]["width"], nic["link"]["mps"]) == (1, 1, 128)
        assert devices(result)[nic["root_port"]]["link"]["max_width"] == 16
        assert not nic["measurable_alone"] and nic["rx_ring"] == 256
        assert set(audit(result)) >= {"remote-thread", "remote-irqs", "iommu-translates"}
        assert not [name for name in audit(result) if name.startswith(("link", "slot", "small"))]
    assert "remote-nic-memory" in audit(checked)

    near = " ".join((outcome / "near.txt").read_text().split())
    assert "socket 1, node 1" in near and "no counter here measures it" in near
    assert "Thread" not in near and "downgraded" not in near
