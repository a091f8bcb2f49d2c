"""Reading pcm-iio, pcm-pcie and perf iostat."""

import json

import pytest
from harness import findings, reference, report, unavailable, whystall
from pci import Device, port
from pytest import approx

pytestmark = pytest.mark.patient

MIB = 2**20
HEADING = "|IIO Stack 1 - PCIe0 |IB write|IB read|OB read|OB write|IOTLB Lookup|IOTLB Miss|\n"
ROWS = """\
|____________________|________|_______|_______|________|____________|__________|
| Part0 (1st x16)    |   0    |   0   |   0   |   0    |  20 M      |3000 K    |
| Part1 (2nd x4)     |1200 M  |  45 M | 800 K |5120    |
"""
CARD = "    |0000:31:00.0|Gen3 x4 |ABCD:0001 Acme Fast NIC\n"
CSV = """\
Date,Time,Socket,Root Port,Name,Part,IB write,IB read,OB read,OB write
2024-01-01,23:59:58.000,Socket1,85:00.0,IIO Stack 1 - PCIe0,Part0,1000000000,20,0,40
2024-01-02,00:00:01.000,Socket1,85:00.0,IIO Stack 1 - PCIe0,Part0,3000000000,20,0,40
"""
PCM_PCIE = """\
Skt | PCIRdCur | RFO | CRd | DRd | ItoM | PRd | WiL
 0      10 M    1 M     0     0    20 M   100   50 K  (Total)
 0       1 M     0      0     0     5 M   100   50 K  (Miss)
 0       9 M    1 M     0     0    15 M     0     0   (Hit)
"""
IOSTAT = """\
#          time    port   Inbound Read(MB)  Inbound Write(MB)  Outbound Read(MB)  Outbound Write(MB)
     2.000000000 0000:85               200                 40                  0                   2
     4.000000000 0000:85               600                 40                  0                   2
"""


@pytest.fixture
def paste(tmp_path):
    def run(text, *args, status=0):
        (tmp_path / "pasted").write_text(text)
        result = whystall("report", "--json", *args, tmp_path / "pasted", status=status)
        return result.stderr if status else json.loads(result.stdout)

    return run


def traffic(device):
    return [device.get(f"{way}_bytes_per_s")
            for way in ("inbound_write", "inbound_read", "outbound_read", "outbound_write")]


def reversed_columns(text):
    return "".join(",".join(line.split(",")[::-1]) + "\n" for line in text.splitlines())


def counted(result):
    return [device for device in result["pcie"] if "counted_at" in device]


def test_a_table_names_the_card_and_its_troubles(paste):
    result = paste("$ sudo pcm-iio\nSocket1\n" + HEADING + ROWS + CARD)
    (device,) = result["pcie"]

    assert (device["address"], device["label"]) == ("0000:31:00.0", "Acme Fast NIC")
    assert device["attribution_inferred"]
    assert traffic(device) == [1200e6, 45e6, 800e3, 5120]
    assert device["iotlb_miss_pct"] == 15
    assert 35 < device["utilisation_pct"] < 40 and device["utilisation_is_least"]
    assert {"pcie-traffic", "iotlb-misses", "mmio-reads"} <= set(findings(result))


def test_a_missing_heading_and_a_cut_end_are_said(paste):
    result = paste(ROWS[:ROWS.index(" K |5120")])

    assert traffic(result["pcie"][0]) == [1200e6, 45e6, None, None]
    assert {"pcm-iio's heading", "the last figures of a row"} <= set(unavailable(result))


def test_a_csv_that_was_cut_loses_the_figure_and_one_that_may_be_says_so(paste):
    result = paste(CSV[:CSV.index("0,0,40")] + "\n")

    assert traffic(result["pcie"][0]) == [1e9, None, None, None]
    assert "the last figures of a row" in unavailable(result)
    assert "the end of the last line" in unavailable(paste(CSV.rstrip()))


def test_pcm_pcie_bytes_that_lost_their_unit_come_from_the_lines(paste):
    result = paste("Skt | PCIRdCur | ItoM | PCIe Rd (B) | PCIe Wr (B)\n 0  1 M  2 M  99 M  130\n")

    assert traffic(result["pcie"][0])[:2] == [128e6, 99e6]


def test_an_idle_table_says_so(paste):
    result = paste(HEADING + "| Part0 | 0 | 0 | 0 | 0 | 0 | 0 |\n")

    assert "under load" in unavailable(result)["PCIe traffic"]["remedy"]


def test_more_than_the_link_can_carry_has_no_utilisation(paste):
    result = paste(HEADING + ROWS, "--link", "gen1x1")

    assert "utilisation_pct" not in result["pcie"][0]
    assert any("can carry" in entry["why"] for entry in result["unavailable"])


@pytest.mark.parametrize("text", [CSV, CSV.replace(",Part,", ","), CSV.replace(",", ";"),
                                  CSV.split("\n", 1)[1], CSV.rstrip(), reversed_columns(CSV)])
def test_csv_is_matched_with_lspci(paste, text):
    tree = port("0000:85:00.0", 0x86).verbose() + "\n" + Device("0000:86:00.0").verbose()
    (device,) = counted(paste(tree + text))

    assert device["address"] == "0000:86:00.0"
    assert traffic(device) == [2e9, 20, 0, 40]
    assert [interval["time_s"] // 1 for interval in device["intervals"]] == [0, 3]


def test_pcm_pcie_gives_bytes_and_misses_for_its_interval(paste):
    result = paste("Update every 2 seconds\n" + PCM_PCIE)
    (socket,) = result["io_sockets"]

    assert traffic(result["pcie"][0])[:2] == [64 * 21e6 / 2, 64 * 10e6 / 2]
    assert (socket["ddio_write_miss_pct"], socket["ddio_read_miss_pct"]) == (25, 10)
    assert findings(result)["ddio-misses"]["severity"] == "info"


@pytest.mark.parametrize("text, why", [
    (PCM_PCIE.split("\n", 1)[1], "without their heading"),
    ("Skt,PCIRdCur,ItoM\n0,281474976710656,7\n", "impossible"),
    ("Skt,PCIRdCur,ItoM\n0,1,n/a\n1,2,3\n", "line 2"),
    ("Skt,PCIRdCur,ItoM\n0,1,2\n#REF!,2,3\n1,2,3\n", "line 3"),
    (HEADING, "no rows"),
    (HEADING + ROWS.replace("45 M", "45 Q"), "'45 Q' under IB read"),
])
def test_what_cannot_be_read_is_refused_with_the_cause(paste, text, why):
    assert why in paste(text, status=1)


def test_perf_iostat_with_its_list(paste):
    (device,) = paste("S1-uncore_iio_1<0000:85>\n" + IOSTAT)["pcie"]

    assert device["label"] == "root bus 0000:85 (socket 1, stack 1)"
    assert traffic(device) == approx([20 * MIB, 200 * MIB, 0, MIB])


def test_the_table_of_2019_is_put_into_words():
    path = reference("pcie/pcm/iio_2019_skylake_layout.txt")
    result = report(path)
    text = " ".join(whystall("report", path).stdout.split())

    assert traffic(result["pcie"][0]) == [4498e6, 9003e6, 0, 4 * 3256e3]
    assert result["verdict"]["limit"] == "unknown"
    assert "wrote 4,498 MB/s to memory" in text and "read 9,003 MB/s from memory" in text


@pytest.mark.parametrize("name, options, written, read", [
    ("pcm/iio_icelake_bnxt.txt", [], 192e3, 34e6),
    ("pcm/pcie_icelake.txt", [], 3146e3, 33.5e6),
    ("pcm/pcie_icelake_hit_miss.txt", [], 1313e6, 1293e6),
    ("perf/iostat_nvme_write.txt", ["--interval", 215.974], 43 * MIB / 215.974, 1711.7e6),
    ("perf/iio_free_running_skylake.txt", [], 153.19 * MIB / 8.0377, None),
])
def test_real_output_gives_what_was_printed(name, options, written, read):
    busiest = report(reference(f"pcie/{name}"), *options)["pcie"][0]

    assert traffic(busiest)[:2] == approx([written, read], rel=1e-4)


def test_real_output_without_rates():
    totals = report(reference("pcie/perf/iostat_nvme_write.txt"))

    assert totals["pcie"][0]["inbound_read_bytes"] == approx(352552 * MIB, rel=1e-4)
    assert traffic(totals["pcie"][0]) == 4 * [None]
    assert "PCIe traffic" in unavailable(report(reference("pcie/perf/iostat_list.txt")))
    assert "pcie" not in report(reference("pcie/pcm/iio_2022_one_row_rebuilt.csv"))
    assert "impossible" in whystall("report", reference("pcie/pcm/pcie_impossible_values.csv"),
                                    status=1).stderr
