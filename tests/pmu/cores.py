"""Core PMUs, after arch/x86/events/{intel,amd}/core.c and drivers/perf/arm_pmuv3.c of Linux 6.12.

Counters are bits as in Intel's global control register: general from 0, fixed from 32 and top-down
metrics from 48.
"""

from .unit import Pmu, any_event, codes

RAW = 4
HARDWARE = ["cpu-cycles", "instructions", "cache-references", "cache-misses", "branch-instructions",
            "branch-misses", "bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend",
            "ref-cycles"]
L1D_READS, L1D_READ_MISSES, DTLB_READ_MISSES = (3, 0), (3, 0x10000), (3, 0x10003)
METRICS = ["retiring", "bad-spec", "fe-bound", "be-bound", "heavy-ops", "br-mispredict",
           "fetch-lat", "mem-bound"]
LOW = 0xf
WITH_UMASK = 0xffff
PLAIN = 0xff84ffff  # the event and its umask, with no edge, inv or cmask

X86_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
              "inv": "config:23", "cmask": "config:24-31"}
INTEL_FORMAT = {**X86_FORMAT, "pc": "config:19", "offcore_rsp": "config1:0-63",
                "ldlat": "config1:0-15", "frontend": "config1:0-23"}
INTEL_EVENTS = {
    "cpu-cycles": "event=0x3c", "instructions": "event=0xc0",
    "cache-references": "event=0x2e,umask=0x4f", "cache-misses": "event=0x2e,umask=0x41",
    "branch-instructions": "event=0xc4", "branch-misses": "event=0xc5",
    "bus-cycles": "event=0x3c,umask=0x01", "ref-cycles": "event=0x00,umask=0x03",
}
MEMORY_EVENTS = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xd0,umask=0x82"}

CONSTRAINTS = {
    "skylake": [codes(0x01c0, 0x2, mask=WITH_UMASK), codes(0xd0, LOW, 0xd2), codes(0xcd, LOW),
                codes(0xc6, LOW)],
    "icelake": [
        *(codes(code, 0xff, mask=WITH_UMASK) for code in (0x04a3, 0x10a3, 0x14a3)),
        *(codes(first, LOW, last) for first, last in [
            (0x03, 0x0a), (0x1f, 0x28), (0x32, 0x32), (0x48, 0x56), (0x60, 0x8b), (0xa3, 0xa3),
            (0xa8, 0xb0), (0xb7, 0xbd), (0xd0, 0xe6), (0xef, 0xf4)])],
    "sapphire_rapids": [
        codes(0x2e, 0xff), codes(0x3c, 0xff), codes(0x01, LOW, 0x8f), codes(0xce, 0x1),
        *(codes(code, LOW, mask=WITH_UMASK) for code in (0x01a3, 0x02a3, 0x08a3)),
        *(codes(code, 0x1, mask=WITH_UMASK) for code in (0x04a4, 0x08a4, 0x02cd)),
        codes(0xd0, LOW, 0xdf)],
}


def with_generic(pmu, cache=None):
    pmu.generic = {(0, number): pmu.encode(name)["config"]
                   for number, name in enumerate(HARDWARE) if name in pmu.events}
    pmu.generic.update(cache or {})
    return pmu


def intel_counters(general, constraints=(), metrics=0):
    everywhere = (1 << general) - 1
    fixed = [codes(0xc0, 1 << 32 | everywhere, mask=PLAIN), codes(0x100, 1 << 32, mask=PLAIN),
             codes(0x3c, 1 << 33 | everywhere, mask=PLAIN), codes(0x300, 1 << 34, mask=PLAIN)]
    if metrics:
        fixed.append(codes(0x400, 1 << 35, mask=PLAIN))
        fixed += [codes(0x8000 + (i << 8), 1 << 48 + i, mask=PLAIN) for i in range(metrics)]
    return [*fixed, *constraints, any_event(everywhere)]


def intel(cpus, name, general, metrics=0, constraints=None):
    events = {**INTEL_EVENTS, **MEMORY_EVENTS}
    if metrics:
        events["slots"] = "event=0x00,umask=0x4"
    for i, metric in enumerate(METRICS[:metrics]):
        events[f"topdown-{metric}"] = f"event=0x00,umask={0x80 + i:#x}"
    counters = intel_counters(general, CONSTRAINTS.get(constraints or name, ()), metrics)
    registers = [codes(0xb7, 2, 0xbb), codes(0x2a, 2, 0x2b), codes(0xc6, 1), codes(0xcd, 1)]
    pmu = Pmu("cpu", "core", dict(INTEL_FORMAT), counters, cpus, events, {"caps/pmu_name": name},
              registers=registers, type=RAW, max_precise=3)
    return with_generic(pmu, {L1D_READS: 0x81d0, L1D_READ_MISSES: 0x151, DTLB_READ_MISSES: 0xe08})


def skylake(cpus, smt):
    pmu = intel(cpus, "skylake", 4 if smt else 8)
    both = ",any=1" if smt else ""
    pmu.format["any"] = "config:21"
    pmu.events.update({
        "topdown-total-slots": f"event=0x3c,umask=0x0{both}",
        "topdown-total-slots.scale": 2 if smt else 4,
        "topdown-slots-issued": "event=0xe,umask=0x1",
        "topdown-slots-retired": "event=0xc2,umask=0x2",
        "topdown-fetch-bubbles": "event=0x9c,umask=0x1",
        "topdown-recovery-bubbles": f"event=0xd,umask=0x3,cmask=1{both}",
        "topdown-recovery-bubbles.scale": 2 if smt else 4,
    })
    return pmu


def icelake(cpus):
    return intel(cpus, "icelake", 8, 4)


def golden_cove(cpus, name="sapphire_rapids"):
    pmu = intel(cpus, name, 8, 8, "sapphire_rapids")
    pmu.events.update({"mem-stores": "event=0xcd,umask=0x2",
                       "mem-loads-aux": "event=0x03,umask=0x82"})
    pmu.loads_need_aux = name != "granite_rapids"
    return pmu


def virtual(cpus):
    """Sapphire Rapids as KVM shows it: three fixed counters, and no PEBS."""
    pmu = intel(cpus, "sapphire_rapids", 8)
    pmu.max_precise = 0
    return pmu


def architectural(cpus):
    pmu = Pmu("cpu", "core", dict(X86_FORMAT), intel_counters(4), cpus, dict(INTEL_EVENTS),
              {"caps/pmu_name": "generic_arch_v5+"}, type=RAW)
    return with_generic(pmu)


def hybrid(cpus):
    """The first half of the CPUs are performance cores."""
    half = len(cpus) // 2
    core = golden_cove(cpus[:half], "alderlake_hybrid")
    atom = intel(cpus[half:], "alderlake_hybrid", 6)
    atom.events.update({
        "topdown-fe-bound": "event=0x71,umask=0x0", "topdown-retiring": "event=0xc2,umask=0x0",
        "topdown-bad-spec": "event=0x73,umask=0x0", "topdown-be-bound": "event=0x74,umask=0x0",
        "mem-loads": "event=0xd0,umask=0x5,ldlat=3", "mem-stores": "event=0xd0,umask=0x6"})
    core.name, core.task_share = "cpu_core", 0.75
    atom.name, atom.task_share, atom.type = "cpu_atom", 0.25, 0
    return [core, atom]


def zen(cpus):
    events = {
        "cpu-cycles": "event=0x76", "instructions": "event=0xc0",
        "cache-references": "event=0x60,umask=0xff", "cache-misses": "event=0x64,umask=0x09",
        "branch-instructions": "event=0xc2", "branch-misses": "event=0xc3",
        "stalled-cycles-frontend": "event=0xa9", "ref-cycles": "event=0x120,umask=0x01"}
    pmu = Pmu("cpu", "core", {**X86_FORMAT, "event": "config:0-7,32-35"}, [any_event(0x3f)], cpus,
              events, type=RAW)
    files = {"caps/zen4_ibs_extensions": 1}
    op = {"cnt_ctl": "config:19", "l3missonly": "config:16"}
    fetch = {"rand_en": "config:57", "l3missonly": "config:59"}
    return [with_generic(pmu, {L1D_READS: 0x40, L1D_READ_MISSES: 0xc860}),
            Pmu("ibs_op", "sampler", op, [any_event(1)], cpus, files=dict(files)),
            Pmu("ibs_fetch", "sampler", fetch, [any_event(1)], cpus, files=dict(files))]


ARM_EVENTS = {
    "l1i_cache_refill": 0x01, "l1d_cache_refill": 0x03, "l1d_cache": 0x04, "l1d_tlb_refill": 0x05,
    "inst_retired": 0x08, "br_mis_pred": 0x10, "cpu_cycles": 0x11, "br_pred": 0x12,
    "mem_access": 0x13, "l2d_cache": 0x16, "l2d_cache_refill": 0x17, "bus_access": 0x19,
    "inst_spec": 0x1b, "bus_cycles": 0x1d, "br_retired": 0x21, "br_mis_pred_retired": 0x22,
    "stall_frontend": 0x23, "stall_backend": 0x24, "remote_access": 0x31, "dtlb_walk": 0x34,
    "ll_cache_rd": 0x36, "ll_cache_miss_rd": 0x37}
ARM_SLOT_EVENTS = {
    "op_retired": 0x3a, "op_spec": 0x3b, "stall": 0x3c, "stall_slot_backend": 0x3d,
    "stall_slot_frontend": 0x3e, "stall_slot": 0x3f, "cnt_cycles": 0x4004,
    "stall_backend_mem": 0x4005}


def neoverse(cpus, slots):
    events = {**ARM_EVENTS, **(ARM_SLOT_EVENTS if slots else {})}
    generic = dict(enumerate([0x11, 0x08, 0x04, 0x03, 0x21, 0x22, 0x1d, 0x23, 0x24]))
    return Pmu("armv8_pmuv3_0", "core",
               {"event": "config:0-15", "long": "config1:0", "rdpmc": "config1:1"},
               [codes(0x11, 1 << 31 | 0x3f, mask=WITH_UMASK), any_event(0x3f)], cpus,
               {name: f"event={code:#06x}" for name, code in events.items()},
               {"caps/slots": f"{slots:#010x}"},
               {(0, number): code for number, code in generic.items()})


def msr(cpus, names):
    numbers = {"tsc": 0, "aperf": 1, "mperf": 2, "pperf": 3, "smi": 4, "irperf": 6}
    events = {name: f"event={numbers[name]:#04x}" for name in names.split()}
    counters = [codes(numbers[name], 2**64 - 1) for name in events]
    return Pmu("msr", "msr", {"event": "config:0-63"}, counters, cpus, events)
