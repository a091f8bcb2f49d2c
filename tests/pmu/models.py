"""The processors: how they name themselves, and their PMUs."""

from dataclasses import dataclass
from typing import Callable

from . import cores, uncores

INTEL_MSRS = "tsc aperf mperf pperf smi"
FLAGS = "fpu tsc msr sse sse2 ht rdtscp lm constant_tsc nonstop_tsc aperfmperf avx avx2"


@dataclass
class X86:
    vendor: str
    family: int
    model: int
    stepping: int
    name: str
    width: int
    pmus: Callable  # of (cpus, sockets, smt)
    flags: str = FLAGS

    def cpuinfo(self, socket, core):
        return {"vendor_id": self.vendor, "cpu family": self.family, "model": self.model,
                "model name": self.name, "stepping": self.stepping, "cpu MHz": "3000.000",
                "physical id": socket, "core id": core, "flags": self.flags}

    def files(self):
        return {}


@dataclass
class Arm:
    midr: int
    width: int

    def pmus(self, cpus, sockets, smt):
        return [cores.neoverse(cpus, self.width)]

    def cpuinfo(self, socket, core):
        return {"BogoMIPS": "2100.00", "Features": "fp asimd atomics cpuid",
                "CPU implementer": f"{self.midr >> 24:#04x}", "CPU architecture": 8,
                "CPU variant": f"{self.midr >> 20 & 0xf:#x}",
                "CPU part": f"{self.midr >> 4 & 0xfff:#05x}", "CPU revision": self.midr & 0xf}

    def files(self):
        return {"regs/identification/midr_el1": f"{self.midr:#018x}"}


def intel(model, stepping, name, width, core, uncore=lambda sockets: []):
    def pmus(cpus, sockets, smt):
        return [*core(cpus, smt), cores.msr(cpus, INTEL_MSRS), *uncore(sockets)]

    return X86("GenuineIntel", 6, model, stepping, f"Intel(R) {name}", width, pmus)


def xeon(model, stepping, name, generation):
    width, core = {
        "skx": (4, lambda cpus, smt: [cores.skylake(cpus, smt)]),
        "icx": (5, lambda cpus, smt: [cores.icelake(cpus)]),
        "spr": (6, lambda cpus, smt: [cores.golden_cove(cpus)]),
        "gnr": (6, lambda cpus, smt: [cores.golden_cove(cpus, "granite_rapids")]),
    }[generation]
    return intel(model, stepping, f"Xeon(R) {name}", width, core,
                 lambda sockets: uncores.xeon(generation, sockets))


def epyc(family, model, name, width):
    def pmus(cpus, sockets, smt):
        return [*cores.zen(cpus), cores.msr(cpus, "tsc aperf mperf irperf"), *uncores.epyc(sockets)]

    return X86("AuthenticAMD", family, model, 1, f"AMD EPYC {name}", width, pmus, FLAGS + " ibs")


def guest(core):
    return X86("GenuineIntel", 6, 0x8f, 8, "Intel(R) Xeon(R) Platinum 8488C", 6,
               lambda cpus, sockets, smt: [*core(cpus), cores.msr(cpus, "tsc")],
               FLAGS + " hypervisor")


MODELS = {
    "skl": intel(0x5e, 3, "Core(TM) i7-6700K CPU @ 4.00GHz", 4,
                 lambda cpus, smt: [cores.skylake(cpus, smt)], uncores.skylake_client),
    "skx": xeon(0x55, 4, "Gold 6140 CPU @ 2.30GHz", "skx"),
    "clx": xeon(0x55, 7, "Gold 6248 CPU @ 2.50GHz", "skx"),
    "icx": xeon(0x6a, 6, "Gold 6338 CPU @ 2.00GHz", "icx"),
    "spr": xeon(0x8f, 8, "Platinum 8480+", "spr"),
    "emr": xeon(0xcf, 2, "Platinum 8592+", "spr"),
    "gnr": xeon(0xad, 1, "6980P", "gnr"),
    "zen4": epyc(25, 0x11, "9654 96-Core Processor", 6),
    "zen5": epyc(26, 0x02, "9755 128-Core Processor", 8),
    "n1": Arm(0x413fd0c1, 0),
    "n2": Arm(0x410fd490, 5),
    "n2-r0p3": Arm(0x410fd493, 5),
    "v1": Arm(0x411fd401, 8),
    "v2": Arm(0x410fd4f0, 8),
    "hybrid": intel(0x97, 2, "Core(TM) i7-12700", 6, lambda cpus, smt: cores.hybrid(cpus),
                    uncores.alder_lake),
    "cloud": guest(lambda cpus: [cores.virtual(cpus)]),  # counters, but no slots, PEBS or uncore
    "no-pmu": guest(lambda cpus: []),
    # Unknown to whystall. The kernel knows the first, and has only the architecture for the second.
    "unknown": intel(0xfe, 0, "Future", 6, lambda cpus, smt: [cores.golden_cove(cpus)]),
    "unknown-to-kernel": intel(0xfe, 0, "Future", 6, lambda cpus, smt: [cores.architectural(cpus)]),
}
