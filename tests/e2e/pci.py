"""Made-up PCI devices, in the forms that sysfs and lspci give them."""

import dataclasses
import fcntl
import socket
import struct

from harness import program
from pmu import namespace

GT_PER_S = {0: "unknown", 1: "2.5", 2: "5", 3: "8", 4: "16", 5: "32"}
KINDS = {"Endpoint": 0, "Root Port": 4, "Upstream Port": 5, "Downstream Port": 6}
CLASSES = {"Ethernet controller": 0x0200, "PCI bridge": 0x0604, "3D controller": 0x0302}
AUDIT = {"link-downgraded", "slot-too-narrow", "slot-too-slow", "small-mps", "link-below-line-rate",
         "iommu-translates", "rx-ring-small", "rx-ring-large", "remote-thread", "remote-irqs",
         "remote-nic-memory"}
FAKE_NIC = "7fff:fe:1f.7"  # where tests/programs/nic/driver.c says that "fake" is
CLONE_NEWNET, SIOCSIFNAME = 0x40000000, 0x8923


def isolated(machine, **driver):
    """Options that run a program on the machine, in a network namespace with no real NIC.

    With settings for nic/driver.c, the loopback becomes the NIC "fake".
    """
    options = machine.options()

    def enter():
        options["preexec_fn"]()
        namespace.check(namespace.libc.unshare(CLONE_NEWNET))
        if driver:
            fcntl.ioctl(socket.socket(), SIOCSIFNAME, struct.pack("16s24s", b"lo", b"fake"))

    if driver:
        options["env"]["LD_PRELOAD"] += f" {program('nic/driver.so')}"
        options["env"].update(FAKE_DRIVER="mlx5_core", **driver)
    return {**options, "preexec_fn": enter}


def audit(result):
    return {finding["id"]: finding for finding in result["findings"] if finding["id"] in AUDIT}


def devices(result):
    return {device["address"]: device for device in result["pcie"]}


@dataclasses.dataclass
class Device:
    address: str
    link: tuple = (3, 16)
    best: tuple = (3, 16)
    kind: str = "Endpoint"
    what: str = "Ethernet controller"
    name: str = "Acme Widget"
    mps: int = 256
    max_mps: int = 512
    below: int = 0  # a bridge's bus

    def config(self):
        def size(count):
            return count.bit_length() - 8

        space = bytearray(256)
        struct.pack_into("<HHHHxxHxxB", space, 0, 0x1234, 1, 0, 0x10, CLASSES[self.what],
                         bool(self.below))
        space[0x19], space[0x34], space[0x40], space[0x41] = self.below, 0x40, 0x01, 0x60
        struct.pack_into("<BBHIHxxIxxH", space, 0x60, 0x10, 0, KINDS[self.kind] << 4,
                         size(self.max_mps), size(self.mps) << 5 | size(512) << 12,
                         self.best[0] | self.best[1] << 4, self.link[0] | self.link[1] << 4)
        return bytes(space)

    def heading(self):
        return f"{self.address} {self.what}: {self.name} (rev 01)\n"

    def hex(self):
        return self.heading() + "".join(f"{at:02x}: {self.config()[at:at + 16].hex(' ')}\n"
                                        for at in range(0, 256, 16))

    def verbose(self):
        cap, status = (f"Speed {GT_PER_S[gen]}{'GT/s' * bool(gen)}, Width x{width}"
                       for gen, width in (self.best, self.link))
        bus = f"\tBus: primary=00, secondary={self.below:02x}, subordinate=ff\n" * bool(self.below)
        return (f"{self.heading()}{bus}\tCapabilities: [60] Express (v2) {self.kind}, MSI 00\n"
                f"\t\tDevCap:\tMaxPayload {self.max_mps} bytes, PhantFunc 0\n"
                f"\t\tDevCtl:\tCorrErr+\n\t\t\tMaxPayload {self.mps} bytes, MaxReadReq 512 bytes\n"
                f"\t\tLnkCap:\tPort #0, {cap}, ASPM L1\n\t\tLnkSta:\t{status}\n")

    def sysfs(self, node):
        files = {"class": f"0x{CLASSES[self.what]:04x}00", "vendor": "0x1234", "device": "0x0001",
                 "numa_node": node, "config": self.config()}
        for when, (gen, width) in ("current", self.link), ("max", self.best):
            files[f"{when}_link_speed"] = f"{GT_PER_S[gen]} GT/s PCIe"
            files[f"{when}_link_width"] = width
        return files


def port(address, below, kind="Root Port", **fields):
    return Device(address, kind=kind, what="PCI bridge", below=below, **fields)
