"""The guests: what each is, how it is filled, and how results get out of it."""

import base64
import dataclasses
import functools
import json
import platform
import re
import shutil
import subprocess
import warnings
import textwrap
from pathlib import Path

import pytest
from harness import BUILD, ROOT, WHYSTALL

from . import debian
from .initramfs import Initramfs

HERE = Path(__file__).parent
BOOT_TIMEOUT_S = 400
BOOT_TRIES = 6
KERNEL_OPTIONS = "loglevel=1 panic=-1 softlockup_panic=1 watchdog_thresh=6"
SHARED_PROGRAMS = [ROOT / "tests" / "programs" / "regions" / "planted.c"]

CROSS_FILE = """
[binaries]
c = '{triplet}-gcc'
ar = '{triplet}-ar'
strip = '{triplet}-strip'
pkgconfig = 'pkg-config'

[built-in options]
c_args = ['--sysroot={root}']
c_link_args = ['--sysroot={root}', '-L{root}/usr/lib/{triplet}']

[properties]
sys_root = '{root}'
pkg_config_libdir = ['{root}/usr/lib/{triplet}/pkgconfig', '{root}/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = '{cpu}'
cpu = '{cpu}'
endian = 'little'
"""


def is_sanitized():
    options = json.loads((BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    return any(option["name"] == "b_sanitize" and option["value"] != "none" for option in options)


@dataclasses.dataclass(frozen=True)
class Case:
    script: str
    programs: dict
    modules: tuple
    files: dict


@dataclasses.dataclass(frozen=True)
class Guest:
    arch: str  # as Debian calls it
    cpu: str  # as the kernel does
    kernel: str  # a Debian package
    console: str
    hardware: str  # QEMU's options
    kernel_options: str = ""

    @property
    def triplet(self):
        return f"{self.cpu}-linux-gnu"

    @property
    def is_native(self):
        return self.cpu == platform.machine()

    def runs(self, script, programs=None, modules=(), files=None):
        """Marks a test. programs maps paths in the guest to further ELF files to put there.

        files does the same for any other kind.
        The kernel's modules are loaded before the script, with those that they depend on.
        """
        loading = "".join(f"modprobe {module}\n" for module in modules)
        case = Case(loading + textwrap.dedent(script), programs or {}, tuple(modules), files or {})
        return pytest.mark.guest(self, case)

    def obstacle(self):
        """Why this guest cannot run here, or None."""
        if is_sanitized():
            return "guests run with the optimised build only"
        if platform.freedesktop_os_release()["ID"] != "debian":
            return "guests are made from Debian's packages"
        tools = [f"qemu-system-{self.cpu}", f"{self.triplet}-gcc", "cpio"]
        return next((f"needs {tool}" for tool in tools if not shutil.which(tool)), None)

    @functools.cached_property
    def root(self):
        libraries = [] if self.is_native else debian.build_libraries()
        return debian.unpacked(self.arch, self.kernel, ["busybox-static", *libraries])

    def cross_build(self):
        build = self.root.parent / "build"
        if not (build / "build.ninja").exists():
            cross_file = self.root.parent / "cross.ini"
            settings = CROSS_FILE.format(root=self.root, triplet=self.triplet, cpu=self.cpu)
            cross_file.write_text(settings)
            options = ["--cross-file", cross_file, "-Dwerror=true", "-Doptimization=1",
                       "-Ddebug=false", "-Dncurses=disabled", "-Dmicrohttpd=disabled"]
            subprocess.run(["meson", "setup", *options, build, ROOT], check=True)
        subprocess.run(["ninja", "-C", build], check=True)
        return build / "whystall"

    def prepare(self):
        """Fills the cache, or waits for whoever is doing so. Returns this guest's whystall."""
        with debian.locked(self.arch):
            return WHYSTALL if self.root and self.is_native else self.cross_build()

    def compile(self, source, folder):
        flags = ["-D_GNU_SOURCE", "-O2", "-g", "-fomit-frame-pointer", "-Wall", "-Werror"]
        flags += ["-I", ROOT / "include"]
        program = folder / source.stem
        subprocess.run([f"{self.triplet}-gcc", *flags, source, "-o", program], check=True)
        return program

    def make_initramfs(self, whystall, cases, modules, folder):
        files = Initramfs(folder / "root", Path("/") if self.is_native else self.root, self.triplet)
        files.copy(HERE / "init.sh", "/init")
        files.copy(HERE / "case.sh", "/case.sh")
        files.add_program(self.root / "bin" / "busybox")
        files.add_program(whystall)
        for source in [*HERE.glob("programs/*.c"), *SHARED_PROGRAMS]:
            files.add_program(self.compile(source, folder))
        for module in modules:
            files.copy(module, "/" / module.relative_to(self.root))
        for number, case in enumerate(cases):
            files.write(f"/cases/{number}/script", case.script)
            for path, program in case.programs.items():
                files.add_program(program, path)
            for path, source in case.files.items():
                files.copy(source, path)
        files.pack(folder / "initramfs")
        return folder / "initramfs"

    def run(self, cases, folder):
        """Boots, runs the cases, and returns a copy of the folder that each ran in."""
        whystall = self.prepare()
        wanted = {module for case in cases for module in case.modules}
        kernel, modules = debian.kernel_files(self.root, wanted)
        command = [
            *f"qemu-system-{self.cpu} {self.hardware} -m 1024".split(),
            *"-nic none -no-reboot -display none -monitor none".split(),
            *["-serial", f"file:{folder / 'console'}"],
            *["-kernel", kernel],
            *["-initrd", self.make_initramfs(whystall, cases, modules, folder)],
            *["-append", f"console={self.console} {KERNEL_OPTIONS} {self.kernel_options}"],
        ]
        # Now and then both CPUs of the x86 guest lock up; see docs/development.md.
        for _ in range(BOOT_TRIES):
            subprocess.run(command, stdin=subprocess.DEVNULL, timeout=BOOT_TIMEOUT_S, check=True)
            console = (folder / "console").read_text(errors="replace")
            if "soft lockup" not in console:
                break
            warnings.warn(f"the guest locked up:\n{console.strip()}")
        results = re.search(r"<results>(.*)</results>", console, re.DOTALL)
        assert results, f"the guest did not finish:\n{console}"
        subprocess.run(["tar", "xz"], input=base64.b64decode(results[1]), cwd=folder, check=True)
        return [folder / "cases" / str(number) for number in range(len(cases))]


# Two sockets of one CPU each. An e1000e hangs on the second, behind a root port and an IOMMU.
X86_64 = Guest(
    arch="amd64",
    cpu="x86_64",
    kernel="linux-image-amd64",
    console="ttyS0",
    hardware="""
        -M q35 -cpu Nehalem -smp 2,sockets=2
        -object memory-backend-ram,id=m0,size=512M -numa node,nodeid=0,cpus=0,memdev=m0
        -object memory-backend-ram,id=m1,size=512M -numa node,nodeid=1,cpus=1,memdev=m1
        -device intel-iommu -device pxb-pcie,id=pxb1,bus_nr=128,numa_node=1
        -device pcie-root-port,id=rp1,bus=pxb1,chassis=1,x-speed=8,x-width=16
        -device e1000e,bus=rp1,romfile=
    """,
    # On a busy host the emulated timer comes late, which the kernel would take for broken.
    # NUMA balancing hides pages of stacks now and then, which cuts a few samples short.
    kernel_options="intel_iommu=on no_timer_check numa_balancing=disable",
)

# Counting instructions is what gives QEMU's PMU its events: each one takes 2 ns and two cycles.
ARM64 = Guest(
    arch="arm64",
    cpu="aarch64",
    kernel="linux-image-cloud-arm64",
    console="ttyAMA0",
    hardware="-M virt -cpu neoverse-n1 -icount shift=1",
)
