"""Uncore PMUs, after arch/x86/events/{intel/uncore*,amd/{uncore,iommu}}.c and
drivers/iommu/intel/perfmon.c of Linux 6.12. There are four CHAs a socket, not dozens."""

from .unit import Pmu, any_event, codes

CHAS = 4
LINE_MIB = "6.103515625e-5"
BASIC = {"event": "config:0-7", "umask": "config:8-15"}
PLAIN = {**BASIC, "edge": "config:18", "inv": "config:23", "thresh": "config:24-31"}
FOUR = [any_event(0xf)]
FREE = [codes(0xff, 2**64 - 1)]
SKX_FILTERS = {"tid": "0-8", "state": "17-26", "rem": "32", "loc": "33", "all_op": "35",
               "nm": "36", "not_nm": "37", "opc0": "41-50", "opc1": "51-60", "nc": "62",
               "isoc": "63"}
CHA = {
    "skx": {**PLAIN, "tid_en": "config:19",
            **{f"filter_{name}": f"config1:{span}" for name, span in SKX_FILTERS.items()}},
    "icx": {**PLAIN, "umask": "config:8-15,32-57", "tid_en": "config:19",
            "filter_tid": "config1:0-9"},
    "spr": {**PLAIN, "umask": "config:8-15,32-63", "tid_en": "config:16",
            "filter_tid": "config1:0-9"},
}
CAS = {
    "skx": {"read": (0x04, 0x03), "write": (0x04, 0x0c)},
    "icx": {"read": (0x04, 0x0f), "write": (0x04, 0x30)},
    "spr": {"read": (0x05, 0xcf), "write": (0x05, 0xf0)},
    "gnr": {"read_sch0": (0x05, 0xcf), "read_sch1": (0x06, 0xcf), "write_sch0": (0x05, 0xf0),
            "write_sch1": (0x06, 0xf0)},
}
BOXES = {  # memory channels, UPI links, I/O stacks
    "skx": (6, 3, 6), "icx": (8, 3, 6), "spr": (8, 4, 12), "gnr": (12, 6, 12)}


def uncore(name, sockets, fields, counters, events=None, registers=()):
    """`sockets` is a list of each socket's CPUs."""
    cpumask = ",".join(str(cpus[0]) for cpus in sockets)
    return Pmu(name, "uncore", dict(fields), list(counters), sum(sockets, []), dict(events or {}),
               {"cpumask": cpumask}, registers=list(registers))


def boxes(name, count, *args, **options):
    return [uncore(f"uncore_{name}_{i}", *args, **options) for i in range(count)]


def in_mib(events, scale=LINE_MIB):
    scales = {f"{name}.scale": scale for name in events}
    return {**events, **scales, **{f"{name}.unit": "MiB" for name in events}}


def free(umask):
    return f"event=0xff,umask={umask:#x}"


def memory_controllers(generation, sockets):
    events = in_mib({f"cas_count_{name}": f"event={event:#04x},umask={umask:#04x}"
                     for name, (event, umask) in CAS[generation].items()})
    events["clockticks"] = {"spr": "event=0x01,umask=0x00", "gnr": "event=0x01,umask=0x00"}.get(
        generation, "event=0x00,umask=0x00")
    pmus = boxes("imc", BOXES[generation][0], sockets, PLAIN, [codes(0xff, 1 << 4), *FOUR], events)
    running = {
        "icx": in_mib({"read": free(0x20), "write": free(0x21), "ddrt_read": free(0x30),
                       "ddrt_write": free(0x31)}),
        "spr": {"rpq_cycles": free(0x20), "wpq_cycles": free(0x21)}}
    if generation in running:
        pmus += boxes("imc_free_running", 4, sockets, BASIC, FREE,
                      {"dclk": free(0x10), **running[generation]})
    return pmus


def io_stacks(generation, sockets):
    is_skx = generation == "skx"
    count = BOXES[generation][2]
    fields = {**PLAIN, "thresh": "config:24-35",
              "ch_mask": "config:36-43" if is_skx else "config:36-47",
              "fc_mask": "config:44-46" if is_skx else "config:48-50"}
    counters = [codes(0x83, 0x3), *(codes(code, 0xc) for code in (0x88, 0xc0, 0xc5, 0xd5)), *FOUR]
    ports = {f"bw_in_port{port}": free(0x20 + port) for port in range(4 if is_skx else 8)}
    if is_skx:
        ports.update({f"bw_out_port{port}": free(0x24 + port) for port in range(4)})
    running = {"ioclk": free(0x10),
               **in_mib(ports, "3.814697266e-6" if is_skx else "3.0517578125e-5")}
    return [*boxes("iio", count, sockets, fields, counters),
            *boxes("iio_free_running", count, sockets, BASIC, FREE, running),
            *boxes("irp", count, sockets, PLAIN, [any_event(0x3)])]


def xeon(generation, sockets):
    upi = {**PLAIN,
           "umask": "config:8-15,32-43,45-55" if generation == "skx" else "config:8-15,32-55"}
    links = BOXES[generation][1] if len(sockets) > 1 else 0
    return [*boxes("cha", CHAS, sockets, CHA.get(generation, CHA["spr"]), [codes(0x36, 0x1), *FOUR],
                   registers=[any_event(1)]),
            *boxes("upi", links, sockets, upi, FOUR),
            *memory_controllers(generation, sockets), *io_stacks(generation, sockets)]


def skylake_client(sockets):
    names = ["data_reads", "data_writes", "gt_requests", "ia_requests", "io_requests"]
    events = in_mib({name: f"event={i + 1:#04x}" for i, name in enumerate(names)})
    return [uncore("uncore_imc", sockets, {"event": "config:0-7"}, [codes(1, 2**64 - 1, 5)],
                   events)]


def alder_lake(sockets):
    events = in_mib({"data_total": free(0x10), "data_read": free(0x20), "data_write": free(0x30)})
    return boxes("imc_free_running", 2, sockets, BASIC, FREE, events)


def epyc(sockets):
    """A memory controller belongs to one socket, and they are numbered across the machine."""
    fabric = {"event": "config:0-7,32-37", "umask": "config:8-15,24-27"}
    cache = {**BASIC, "coreid": "config:42-44", "enallslices": "config:46",
             "enallcores": "config:47", "sliceid": "config:48-50", "threadmask": "config:56-57"}
    controller = {"event": "config:0-7", "rdwrmask": "config:8-9"}
    return [uncore("amd_df", sockets, fabric, [any_event(0xffff)]),
            uncore("amd_l3", sockets, cache, [any_event(0x3f)]),
            *(uncore(f"amd_umc_{i}", [sockets[i // 12]], controller, FOUR)
              for i in range(12 * len(sockets)))]


def amd_iommu(number, sockets):
    fields = {"csource": "config:0-7", "devid": "config:8-23", "domid": "config:24-39",
              "pasid": "config:40-59", "devid_mask": "config1:0-15", "domid_mask": "config1:16-31",
              "pasid_mask": "config1:32-51"}
    events = {"mem_trans_total": 0x05, "mem_iommu_tlb_pte_hit": 0x06, "mem_iommu_tlb_pte_mis": 0x07,
              "mem_iommu_tlb_pde_hit": 0x08, "mem_iommu_tlb_pde_mis": 0x09,
              "page_tbl_read_tot": 0x0c}
    return uncore(f"amd_iommu_{number}", [sum(sockets, [])], fields, [any_event(0xff)],
                  {name: f"csource={code:#04x}" for name, code in events.items()})


def vtd(number, sockets):
    fields = {"event": "config:0-27", "event_group": "config:28-31",
              "filter_requester_id_en": "config1:0", "filter_requester_id": "config1:16-31"}
    events = {"iommu_clocks": (0, 0x1), "iommu_requests": (0, 0x2), "pw_occupancy": (0, 0x4),
              "iommu_mrds": (1, 0x1), "iotlb_lookup": (3, 0x1), "iotlb_hit": (3, 0x2)}
    return uncore(f"dmar{number}", [sum(sockets, [])], fields, FOUR,
                  {name: f"event_group={group:#x},event={event:#05x}"
                   for name, (group, event) in events.items()})
