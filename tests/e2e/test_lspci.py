"""Reading lspci's output, and the audit of what it shows."""

import pytest
from harness import reference, report, unavailable, whystall
from pci import Device, audit, devices, port

pytestmark = pytest.mark.patient

NIC = "0000:03:00.0"
WHOLE_LINK = {"gen": 3, "width": 16, "max_gen": 3, "max_width": 16, "mps": 256, "mrrs": 512,
              "max_mps": 512}


@pytest.fixture
def read(tmp_path):
    def run(text, *args):
        (tmp_path / "lspci.txt").write_text(text)
        return report(tmp_path / "lspci.txt", *args)

    return run


def pair(link, card, slot, **fields):
    return [port("00:02.0", 3, link=link, best=slot), Device("03:00.0", link, card, **fields)]


@pytest.mark.parametrize("form", [Device.verbose, Device.hex])
@pytest.mark.parametrize("tree, expected", [
    (pair((3, 16), (3, 16), (3, 16)), []),
    (pair((1, 1), (1, 1), (3, 16)), []),
    (pair((3, 8), (3, 16), (3, 16)), ["link-downgraded"]),
    (pair((1, 16), (3, 16), (3, 16)), ["link-downgraded"]),
    (pair((3, 8), (3, 16), (3, 8)), ["slot-too-narrow"]),
    (pair((3, 16), (4, 16), (3, 16)), ["slot-too-slow"]),
    (pair((3, 4), (3, 16), (3, 8)), ["link-downgraded", "slot-too-narrow"]),
    (pair((3, 16), (3, 16), (3, 16), mps=128), ["small-mps"]),
    (pair((3, 16), (3, 16), (3, 16), mps=128, max_mps=128), []),
    (pair((1, 0), (3, 16), (3, 16)), []),
    (pair((1, 8), (3, 16), (3, 16), what="3D controller"), []),
    (pair((1, 1), (3, 16), (3, 16), name="Acme Virtual Function", mps=128), []),
    (pair((1, 1), (3, 1), (1, 1), name="Intel Corporation Ethernet Connection X722"), []),
    ([port("00:02.0", 3, link=(1, 4), best=(1, 4), name="Thunderbolt 3 Bridge"),
      Device("03:00.0", (1, 4), (3, 4))], []),
    ([port("00:02.0", 1, link=(3, 4)), port("01:00.0", 2, "Upstream Port", link=(3, 4)),
      port("02:00.0", 3, "Downstream Port"), port("02:01.0", 4, "Downstream Port"),
      Device("03:00.0"), Device("03:00.1"), Device("04:00.0")], ["link-downgraded"]),
])
def test_audit(read, form, tree, expected):
    result = read("\n".join(map(form, tree)))
    assert [each["id"] for each in result["findings"] if each["id"] in audit(result)] == expected
    assert all(finding["advice"] for finding in audit(result).values())
    assert devices(result)[NIC]["root_port"] == "0000:00:02.0"
    assert result["verdict"]["limit"] == "unknown"


def test_both_ports_of_a_card_count_against_its_link(read):
    first, second = (Device(f"03:00.{function}").verbose() for function in (0, 1))
    assert not audit(read(first, "--speed", "100G"))
    finding = audit(read(first + second, "--speed", "100G"))["link-below-line-rate"]
    assert "ports together run at 200 Gb/s" in finding["summary"]


def test_old_and_mixed_output(read):
    text = Device("03:00.0").verbose()
    old = (text.replace("DevCap:\t", "Device: Supported: ").replace("\tMaxP", "Device: MaxP")
           .replace("LnkCap:\tPort #0,", "Link: Supported").replace("LnkSta:\t", "Link: ")
           .replace("GT/s", "Gb/s"))
    others = text + "\t\tLnkSta:\tSpeed 2.5GT/s, Width x1\n"
    for variant in text, old, others, text.expandtabs(), Device("03:00.0").heading() + text:
        assert devices(read(variant))[NIC]["link"] == WHOLE_LINK


def test_a_cut_never_makes_a_downgrade(read):
    device = Device("03:00.0")
    whole = device.verbose()
    for text in whole[:-2], whole[:-2] + "\n", whole[:-20], device.hex()[:-460]:
        result = read(text)
        assert "gen" not in devices(result)[NIC].get("link", {})
        assert not audit(result)
        assert "--link" in unavailable(result)[f"the PCIe link of {NIC}"]["remedy"]


def test_without_root(read):
    result = read(Device("03:00.0").heading() + "\tCapabilities: <access denied>\n")
    assert "root" in unavailable(result)[f"the PCIe link of {NIC}"]["why"]


def test_contradictions_are_refused(tmp_path):
    path = tmp_path / "lspci.txt"
    path.write_text(Device("03:00.0").verbose() + Device("03:00.0", (3, 8)).verbose())
    assert "listed twice" in whystall("report", path, status=1).stderr
    path.write_text("LnkSta: Speed 8GT/s, Width x8\nLnkSta: Speed 8GT/s, Width x4\n")
    assert "name no device" in whystall("report", path, status=1).stderr


@pytest.mark.parametrize("name, address, link, expected", [
    ("haswell_connectx3_gen3x8", "0000:03:00.0", (3, 8, 3, 8, 256, 512), set()),
    ("i82576_gen1x4", "0000:01:00.0", (1, 4, 1, 4, 256, 512), set()),
    ("laptop_thunderbolt_tree", "0000:02:00.0", (3, 4, 3, 4, 256, 512), set()),
    ("myri10g_gen1x8_mps128", "0000:02:00.0", (1, 8, 1, 8, 128, 512), {"small-mps"}),
    ("nvme_gen5_downgraded", "0000:2e:00.0", (4, 2, 5, 2, 256, 256), {"link-downgraded"}),
    ("thunderx_no_link", "0002:01:00.0", (None, None, None, None, 128, 128), set()),
    ("connectx6dx_old_lspci_cut_short", "0000:b3:00.0", (None, None, 4, 16, 256, 4096), set()),
])
def test_real_machines(name, address, link, expected):
    paths = list(reference("pcie/lspci").glob(f"{name}.*"))
    assert paths
    for result in map(report, paths):
        assert tuple(map(devices(result)[address]["link"].get, list(WHOLE_LINK)[:6])) == link
        assert set(audit(result)) == expected
