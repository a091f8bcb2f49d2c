"""PCIe traffic, DDIO and IOMMU counters against the scripted PMU."""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import findings, reference, running, unavailable, whystall
from pci import FAKE_NIC as NIC
from pci import Device, isolated, port
from pmu import Machine, uncores
from pytest import approx

pytestmark = pytest.mark.patient

FIRST_SLOT = {"skx": 0, "clx": 0, "icx": 2, "spr": 1, "emr": 1, "gnr": 2, "zen4": 1, "zen5": 1,
              "n2": 1}
TABLES = {"skx": "skylakex", "clx": "cascadelakex", "icx": "icelakex", "spr": "sapphirerapids",
          "emr": "sapphirerapids", "gnr": "graniterapids"}
PPS = 20e6
FRAME = 512


def devices(result):
    return {device.get("address"): device for device in result["pcie"]}


def plug(machine, address=NIC, bus="7fff:fd", part=2, stack=3, name="fake", iommu=None):
    """A Gen3 x16 card on socket 1. Older CPUs' kernels say which stack its bus is."""
    model = machine.recording.stem
    root = f"pci{bus}/{bus}:{FIRST_SLOT[model] + part:02x}.0"
    if not (machine.root / "sys/devices" / root).exists():
        machine.add_device(root, port("", int(address[5:7], 16)).sysfs(1))
    machine.add_device(f"{root}/{address}", Device(address).sysfs(1), driver="mlx5_core",
                       interface=name)
    if iommu:
        machine.link(f"sys/devices/{root}/{address}/iommu", f"sys/devices/iommus/{iommu}")
    if model in ("skx", "clx", "icx"):
        machine.pmus[f"uncore_iio_{stack}"].files.update(die0="0000:17", die1=bus)


def carry(machine, stack, part, written, read, transactions=PPS, socket=1, **options):
    for terms, per_s in [("0x83,umask=1", written / 4), ("0x83,umask=4", read / 4),
                         ("0xc0,umask=1", 1e6), ("0xc0,umask=4", 1e5),
                         ("0x84,umask=1", 2 * transactions), ("0x84,umask=4", transactions / 10),
                         ("0xc1,umask=1", 5e5), ("0xc1,umask=4", 1e5)]:
        machine.rate(f"uncore_iio_{stack}", f"event={terms},ch_mask={1 << part},fc_mask=7", per_s,
                     socket=socket, **options)


def record_nic(machine, pps=PPS, dropped=0, seconds=0.25):
    """Records a NIC that delivers at this rate, and drops more at its port."""
    offered = pps + dropped
    rates = {"rx_packets_phy": offered, "rx_bytes_phy": offered * FRAME, "rx_packets": pps,
             "rx_discards_phy": dropped, "rx_out_of_buffer": 0}
    options = isolated(machine, FAKE_COUNTERS="\n".join(f"{n}/{r}" for n, r in rates.items()))
    machine.options = lambda: options
    return record(machine, "--nic", "fake", "--", "sleep", 9, seconds=seconds)


def record(machine, *args, seconds=0.25):
    return machine.record("-F", 0, "--topdown", 0, "-d", seconds, *args)


def vendors_events(model, machine):
    """{(kind of PMU, config, config1): name} from Intel's tables."""
    kinds = {"IIO": "uncore_iio", "CHA": "uncore_cha", "I": "uncore_irp"}
    events = {}
    for row in csv.DictReader(reference("pcie/events/intel_io_uncore.csv").open()):
        kind = kinds.get(row["name"].split("_")[1])
        if row["cpu"] != TABLES[model] or not kind:
            continue
        terms = f"event={row['event']},umask="
        if kind == "uncore_iio":
            terms += f"{row['umask']},ch_mask={row['ch_mask']},fc_mask={row['fc_mask']}"
        else:
            terms += str(int(row["umask_ext"], 0) << 8 | int(row["umask"], 0))
        config = machine.pmus[f"{kind}_0"].encode(terms)["config"]
        events[kind, config, int(row["filter1"], 0) << 32] = row["name"]
    return events


@pytest.mark.parametrize("model", TABLES)
def test_events_are_the_vendors_and_land_on_the_right_device(tmp_path, model):
    machine = Machine(model, tmp_path, sockets=2)
    plug(machine, iommu="dmar9")
    carry(machine, 3, 2, written=PPS * (FRAME + 64), read=PPS * 16)
    for decoy in [(3, 1, 1), (4, 2, 1), (3, 2, 0)]:
        carry(machine, *decoy[:2], written=1e9, read=3e9, socket=decoy[2])
    result = record_nic(machine)
    device = devices(result)[NIC]

    assert (device["label"], device["counted_at"]) == ("fake", "socket 1, stack 3, part 2")
    assert device["attribution_inferred"] == (model in ("spr", "emr", "gnr"))
    assert [device[f"{way}_bytes_per_s"] for way in (
        "inbound_write", "inbound_read", "outbound_write", "outbound_read")] == approx(
            [PPS * (FRAME + 64), PPS * 16, 4e6, 4e5], rel=0.001)
    assert device["inbound_writes_per_s"] == approx(2 * PPS, rel=0.001)
    assert device["coverage_pct"] < 51

    table = vendors_events(model, machine)
    opened = {(event.pmu.rsplit("_", 1)[0], event.config, event.config1)
              for kind in ("iio", "cha", "irp") for event in machine.attempts(f"uncore_{kind}_*")}
    names = {table.get(event) or table.get((*event[:2], 0)) or event for event in opened}
    wanted = {f"UNC_IIO_{what}_REQ_{whose}_CPU.MEM_{way}.PART2" for what in ("DATA", "TXN")
              for whose in ("OF", "BY") for way in ("READ", "WRITE")}
    wanted |= {f"UNC_CHA_TOR_{what}.IO_MISS_ITOM" for what in ("INSERTS", "OCCUPANCY")}
    wanted |= {"UNC_I_FAF_OCCUPANCY", "UNC_I_TRANSACTIONS.WR_PREF"}
    # The table lacks the slices' clock, and PCM's events for MMIO on Skylake.
    unlisted = {("uncore_cha", int(model in ("spr", "emr", "gnr")), 0)}
    if model in ("skx", "clx"):
        unlisted |= {("uncore_cha", 0x2135, mmio << 32) for mmio in (0x40040e33, 0x40041e33)}
        wanted.add("UNC_IIO_VTD_ACCESS.TLB_MISS")
    else:
        wanted |= {"UNC_IIO_IOMMU0.MISSES", "UNC_CHA_TOR_INSERTS.IO_HIT_ITOM"}
    assert wanted <= names
    assert {name for name in names if not isinstance(name, str)} == unlisted


@pytest.mark.lengthy
def test_a_busy_nic_is_weighed_by_link_packet_and_cache(tmp_path):
    machine = Machine("icx", tmp_path, sockets=2)
    machine.write("sys/devices/system/cpu/cpu0/cache/index3/size", "6144K")
    plug(machine, iommu="dmar9")
    carry(machine, 3, 2, written=PPS * 600, read=PPS * 16, transactions=1.5 * PPS)
    machine.rate("uncore_iio_3", 0x140, 4 * PPS)
    machine.rate("uncore_iio_3", 0x2040, PPS / 2)
    for umask, rate in {0xcc43fe04: 3e7, 0xcc43fd04: 1e7, 0xc8f3fe04: 1e5, 0xc8f3fd04: 9e5}.items():
        machine.rate("uncore_cha_*", f"event=0x35,umask={umask}", rate)
    machine.rate("uncore_cha_*", "event=0x36,umask=0xcc43fe04", 3e7 * 200)
    machine.rate("uncore_cha_*", 0, 2e9)
    for config, per_s in [(0x40f, 3e10), (0x811, 1e8), (0x19, 6e8), (0x18, 1e6), (1, 1e9)]:
        machine.rate("uncore_irp_[23]", config, per_s)
    result = record_nic(machine, seconds=0.6)
    device, (cache,), found = devices(result)[NIC], result["io_sockets"], findings(result)

    upstream = PPS * (600 + 24 * 3.15) + 1e5 * 24
    assert device["utilisation_pct"] == approx(100 * upstream * 8 / 113.70e9, abs=0.1)
    assert [bool(step["duration_s"]) for step in device["utilisation_histogram"]] == 9 * [0] + [1]
    assert device["bytes_per_packet"] == approx(616, rel=0.2)
    assert device["transactions_per_packet"] == approx(3.18, rel=0.2)
    assert device["iotlb_misses_per_packet"] == approx(0.5, rel=0.2)
    assert device["iotlb_miss_pct"] == approx(12.5, rel=0.01)
    assert cache["socket"] == 1
    assert cache["ddio_write_misses_per_s"] == approx(uncores.CHAS * 3e7, rel=0.01)
    assert [cache[key] for key in (
        "ddio_write_miss_pct", "ddio_read_miss_pct", "inbound_write_latency_ns",
        "inbound_read_latency_ns", "write_miss_latency_ns")] == approx(
            [75, 10, 300, 600, 100], 0.01)
    assert {"ddio_read_hits_per_s" in interval for interval in cache["intervals"]} == {True, False}
    assert cache["ddio_bytes"] == 2**20
    assert cache["ring_bytes"] == 4 * 1024 * FRAME
    assert {"pcie-link-busy", "mmio-reads", "iotlb-misses", "ddio-overflow"} <= set(found)
    assert result["verdict"]["limit"] != "pcie"
    assert "PCIe traffic" in machine.summary
    assert "device writes to memory (inbound write): received packets" in whystall(
        "report", machine.recording).stdout


@pytest.mark.lengthy
def test_what_the_host_counted_backs_the_verdict(tmp_path):
    """The model would put this link at 87%. A verdict takes 2 s."""
    machine = Machine("icx", tmp_path, sockets=2)
    machine.set_dimms(("CPU0_DIMM_A1", "0", 3200), ("CPU1_DIMM_A1", "0", 3200))
    plug(machine, iommu="dmar9")
    carry(machine, 3, 2, written=PPS * 500, read=0, transactions=PPS / 2)
    machine.rate("uncore_iio_3", 0x140, 4 * PPS)
    machine.rate("uncore_iio_3", 0x2040, PPS)
    machine.rate("uncore_imc_[0-9]*", 0x0f04, 0.8 * 25.6e9 / 8 / 64, socket=1)
    result = record_nic(machine, dropped=PPS / 10, seconds=2.2)
    finding = findings(result)["io-path-limited"]
    evidence = {item["name"]: item["value"] for item in finding["evidence"]}

    assert result["verdict"]["limit"] == "io-path"
    assert "Look first at the IOMMU" in finding["summary"] and "at DRAM" in finding["summary"]
    assert [evidence[name] for name in (
        "PCIe link in use", "IOTLB misses a packet", "DRAM in use")] == approx([74.1, 1, 80], 0.05)


@pytest.mark.lengthy
def test_a_dpdk_port_finds_its_counter_by_its_extended_statistics(tmp_path):
    machine = Machine("spr", tmp_path, sockets=2)
    plug(machine, name=None)
    carry(machine, 3, 2, written=PPS * (FRAME + 64), read=PPS * 16)
    carry(machine, 4, 2, written=1e9, read=0)
    rates = {"rx_good_packets": PPS, "rx_good_bytes": PPS * FRAME, "rx_missed_errors": 0}
    with tempfile.TemporaryDirectory() as folder:
        with running(sys.executable, Path(__file__).with_name("telemetry_mock.py"), folder,
                     json.dumps({NIC: rates}), stdout=subprocess.PIPE) as mock:
            mock.stdout.readline()
            result = record(machine, "--no-probes", "-p", mock.pid, seconds=0.7)
    device = devices(result)[NIC]

    assert (device["label"], device["counted_at"]) == ("DPDK port 0", "socket 1, stack 3, part 2")
    assert device["bytes_per_packet"] == approx(FRAME + 80, rel=0.2)
    assert result["pcie_load"][0]["nic_model"] == "dpdk"


@pytest.mark.lengthy
def test_the_whole_system_shows_every_nic_over_time(tmp_path):
    machine = Machine("skx", tmp_path, sockets=2)
    plug(machine, "0000:86:00.0", "0000:85", part=0, stack=1, name="left")
    plug(machine, "0000:86:00.1", "0000:85", part=0, stack=1, name="right")
    plug(machine, "0000:af:00.0", "0000:ae", part=1, stack=2, name="other")
    carry(machine, 1, 0, written=2e9, read=0, transactions=4e6)
    carry(machine, 1, 0, written=8e9, read=0, transactions=16e6, after_s=0.45)
    carry(machine, 2, 1, written=0, read=3e9)
    result = record(machine, "-a", seconds=0.7)
    card, other = devices(result)["0000:86:00.0"], devices(result)["0000:af:00.0"]
    rates = [interval["inbound_write_bytes_per_s"] for interval in card["intervals"]]

    assert (card["label"], other["label"]) == ("left, right", "other")
    assert other["inbound_read_bytes_per_s"] == approx(3e9, rel=0.001)
    assert rates[0] < 7e9 and rates[-1] == approx(8e9, rel=0.01)
    assert card["utilisation_histogram"][6]["duration_s"] > 0
    assert "iotlb_misses_per_s" not in card
    assert not {"pcie-link-busy", "iotlb-misses", "ddio-misses"} & set(findings(result))


@pytest.mark.parametrize("stacks, pps, why", [
    ((3, 5), PPS, "several"), ((), PPS, "none carries"), ((3,), 10, "too little")])
def test_a_stack_is_not_guessed(tmp_path, stacks, pps, why):
    machine = Machine("spr", tmp_path, sockets=2)
    plug(machine)
    for stack in stacks:
        carry(machine, stack, 2, written=PPS * FRAME, read=0)
    result = record_nic(machine, pps)

    assert "inbound_write_bytes_per_s" not in devices(result)[NIC]
    assert why in unavailable(result)["PCIe traffic of fake"]["why"]


def test_vtd_counts_with_its_own_pmu(tmp_path):
    machine = Machine("emr", tmp_path, sockets=2)
    machine.pmus["dmar9"] = uncores.vtd(9, machine.sockets)
    plug(machine, iommu="dmar9")
    carry(machine, 3, 2, written=PPS * FRAME, read=0)
    machine.rate("dmar9", "iotlb_lookup", 5e6)
    machine.rate("dmar9", "iotlb_hit", 4e6)

    assert devices(record_nic(machine))[NIC]["iotlb_misses_per_s"] == approx(1e6, rel=0.01)


@pytest.mark.parametrize("model, event", [("zen4", 0x89f), ("zen5", 0x99f)])
def test_amd_counts_in_its_fabric_and_iommu(tmp_path, model, event):
    machine = Machine(model, tmp_path, sockets=2)
    machine.pmus["amd_iommu_1"] = uncores.amd_iommu(1, machine.sockets)
    plug(machine, iommu="ivhd1")
    machine.rate("amd_df", f"event={event},umask=0x7ff", 7 * PPS, socket=1)
    machine.rate("amd_df", f"event={event},umask=0xbff", 2 * PPS, socket=1)
    machine.rate("amd_iommu_1", 0x06, 9e6)
    machine.rate("amd_iommu_1", 0x07, 1e6)
    device = devices(record_nic(machine))[NIC]

    assert device["inbound_write_bytes_per_s"] == approx(9 * 64 * PPS, rel=0.001)
    assert device["attribution_inferred"] and device["bytes_in_whole_lines"]
    assert device["iotlb_miss_pct"] == approx(10, rel=0.01)


@pytest.mark.parametrize("fault, why", [
    ("zero", "stayed at zero"), ("equal", "impossible"), ("unprivileged", "run as root")])
def test_counters_that_cannot_be_believed_or_opened_are_left_out(tmp_path, fault, why):
    machine = Machine("skx", tmp_path, sockets=2, privileged=fault != "unprivileged")
    plug(machine)
    if machine.privileged:
        machine.pmus["uncore_iio_3"].honesty = fault
    result = record_nic(machine)

    assert "inbound_write_bytes_per_s" not in devices(result)[NIC]
    assert any(what.startswith("PCIe traffic") and why in entry["why"] + entry["remedy"]
               for what, entry in unavailable(result).items())


@pytest.mark.parametrize("model, words", [
    ("icx", "can be measured on its own(?!,)"), ("gnr", "on its own, once its load shows"),
    ("n2", "no counter here measures it")])
def test_check_says_whether_a_nic_can_be_measured(tmp_path, model, words):
    machine = Machine(model, tmp_path, sockets=2)
    plug(machine, iommu="dmar9")
    result = json.loads(whystall("check", "--json", **isolated(machine)).stdout)
    available = {ability["what"]: ability["available"] for ability in result["abilities"]}

    assert re.search(words, " ".join(whystall("check", **isolated(machine)).stdout.split()))
    assert {devices(result)[NIC]["measurable_alone"], available["PCIe traffic"],
            available["DDIO"], available["IOMMU counters"]} == {model != "n2"}
