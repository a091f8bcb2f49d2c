"""The link model: `whystall pcie`, and a NIC's load in reports."""

import csv
import json

import pytest
from harness import reference, report, unavailable, whystall

pytestmark = pytest.mark.patient

WITHIN = 1e-3


def pcie(link, *args):
    return json.loads(whystall("pcie", "--json", "--link", link, *args).stdout)


def rows(name, every):
    """A spread of the reference's rows, by a step that divides none of the table's periods."""
    with reference(f"pcie/model/{name}.csv").open() as file:
        return list(csv.DictReader(file))[::every]


def ask(row, *args):
    return pcie(f"gen{row['gen']}x{row['lanes']}", "--mps", row["mps"], *args)


def test_capacity_and_bandwidth_worked_out_by_hand():
    result = pcie("gen3x16", "--size", 300, "--latency", "0.5us")
    usable = 16 * 8 * 128 / 130 * (1 - 16 / 168 - 4 / 1538)
    assert result["raw_gbps"] == pytest.approx(16 * 8 * 128 / 130)
    assert result["usable_gbps"] == pytest.approx(usable)
    assert result["write_gbps"] == pytest.approx(usable * 300 / (300 + 2 * 24))
    assert result["read_gbps"] == pytest.approx(usable * 300 / (300 + 2 * 20))
    assert result["read_write_gbps"] == pytest.approx(usable * 300 / (300 + 3 * 24))
    assert (result["writes"]["in_flight"], result["reads"]["in_flight"]) == (41, 21)
    shares = [share for key, share in result["writes"].items() if key.endswith("_pct")]
    assert sum(shares) == pytest.approx(100)


def test_mlx5_with_and_without_compression():
    plain = pcie("gen3x16", "--nic-model", "mlx5")
    assert (plain["rx_pps"], plain["rx_raw_pps"]) == pytest.approx((82.6e6, 91.6e6), rel=WITHIN)
    received = [step["upstream"] for step in plain["steps"] if step["path"] == "rx"]
    assert [(way["data_bytes"], way["header_bytes"]) for way in received] == [(60, 24), (64, 24)]
    compressed = pcie("gen3x16", "--nic-model", "mlx5-compressed")
    assert compressed["rx_pps"] == pytest.approx(149.6e6, rel=WITHIN)
    text = whystall("pcie", "--link", "Gen3x16", "--nic-model", "mlx5").stdout
    assert "82.6 to 91.6" in text and "113.70 Gb/s usable" in text and "64.0 + 24.0" in text


@pytest.mark.lengthy
def test_capacity_matches_the_reference():
    for row in rows("link_capacity", 7):
        result = ask(row)
        assert result["raw_gbps"] == pytest.approx(float(row["raw_gbps"]), rel=WITHIN), row
        assert result["usable_gbps"] == pytest.approx(float(row["tlp_gbps"]), rel=WITHIN), row


@pytest.mark.lengthy
def test_bandwidth_matches_the_reference():
    for row in rows("dma_bandwidth", 131):
        flags = {"--addr32": row["addr_bits"] == "32", "--ecrc": row["ecrc"] == "1",
                 "--rcb64": row["rcb64_chunks"] == "1"}
        result = ask(row, "--mrrs", row["mrrs"], "--size", row["size"], *filter(flags.get, flags))
        for key in "write_gbps", "read_gbps", "read_write_gbps":
            assert result[key] == pytest.approx(float(row[key]), rel=WITHIN), row


@pytest.mark.lengthy
def test_nic_models_match_the_reference_but_for_its_lost_read_request():
    for row in rows("nic_models", 11):
        result = ask(row, "--size", row["frame_bytes"], "--nic-model", row["nic_model"])
        assert result["tx_pps"] == pytest.approx(1e6 * float(row["tx_mpps"]), rel=WITHIN), row
        for key, column, paths in [("rx_pps", "rx_mpps", ["rx"]),
                                   ("forward_pps", "bidir_mpps", ["rx", "tx"])]:
            up, down = (sum(step[way]["data_bytes"] + step[way]["header_bytes"]
                            for step in result["steps"] if step["path"] in paths)
                        for way in ("upstream", "downstream"))
            defective = result[key] * max(up, down) / max(up - 24, down)
            assert defective == pytest.approx(1e6 * float(row[column]), rel=WITHIN), row


@pytest.mark.parametrize("args, message", [
    ("", "--link gen3x16"),
    ("--link 3", "such as gen3x16"),
    ("--link gen3x16x", "such as gen3x16"),
    ("--link gen6x16", "gen1 to gen5"),
    ("--link gen3x3", "x1, x2, x4"),
    ("--link gen3x8 --mps 300", "128, 256"),
    ("--link gen3x8 --size 0", "--size takes"),
    ("--link gen3x8 --latency soon", "900ns"),
    ("--link gen3x8 --nic-model e1000", "simple, kernel, dpdk"),
    ("--link gen3x8 --nic-model dpdk --size 60", "with its 4-byte FCS"),
])
def test_mistakes_are_named(args, message):
    assert message in whystall("pcie", *args.split(), status=2).stderr


@pytest.fixture
def mlx5(tmp_path):
    """Two dumps a second apart. What was dropped for want of a descriptor never crossed."""

    def write(delivered, frame_bytes=64, compressed=0):
        offered = delivered + 10_000_000
        counters = {"rx_packets": delivered, "rx_out_of_buffer": offered - delivered,
                    "rx_packets_phy": offered, "rx_bytes_phy": offered * frame_bytes,
                    "rx_discards_phy": 0, "rx_cqe_compress_pkts": compressed}
        paths = [tmp_path / "before", tmp_path / "after"]
        for times, path in enumerate(paths, 1):
            lines = [f"     {name}: {times * count}\n" for name, count in counters.items()]
            path.write_text("NIC statistics:\n" + "".join(lines))
        return paths[1], "--interval", 1, paths[0]

    return write


def test_a_report_holds_what_crossed_against_the_band(mlx5):
    after, *rest = mlx5(86_000_000)
    (load,) = report(after, "--link", "gen3x16", *rest)["pcie_load"]
    assert load["upstream_usable_pct"] == pytest.approx(100 * 86 / 82.63, rel=WITHIN)
    assert load["raw_ceiling_pps"] == pytest.approx(91.6e6, rel=WITHIN)
    assert load["payload_pct"] == pytest.approx(100 * 60 / 172)
    assert load["mps_assumed"] and not load["nic_model_assumed"]
    text = " ".join(whystall("report", "--link", "gen3x16", *rest, after).stdout.split())
    assert "82.6 Mpps to 91.6 Mpps" in text and "per-transaction overhead fills it" in text


def test_large_frames_and_compressed_completions(mlx5):
    files = mlx5(8_000_000, frame_bytes=1028, compressed=4_000_000)
    (load,) = report(*files, "--link", "gen4x16")["pcie_load"]
    assert load["compressed_pct"] == pytest.approx(50)
    assert load["payload_pct"] == pytest.approx(100 * 1024 / (1024 + 4 * 24 + (88 + 11) / 2))


def test_a_missing_or_impossible_link_is_not_modelled(mlx5):
    files = mlx5(86_000_000)
    assert "--link" in unavailable(report(*files))["PCIe link use"]["remedy"]
    result = report(*files, "--link", "gen3x8")
    assert "pcie_load" not in result
    assert "of a raw Gen3 x8 link" in unavailable(result)["PCIe link use"]["why"]


def test_the_link_comes_from_lspci(mlx5, tmp_path):
    def card(address, maker, speed):
        return (f"{address} Ethernet controller: {maker} Device\n"
                "\t\t\tMaxPayload 512 bytes, MaxReadReq 4096 bytes\n"
                f"\t\tLnkSta:\tSpeed {speed}GT/s, Width x16\n")

    listing, files = tmp_path / "lspci", mlx5(86_000_000)
    listing.write_text(card("01:00.0", "Intel", 5) + card("3b:00.0", "Mellanox", 16))
    (load,) = report(*files, listing)["pcie_load"]
    assert (load["gen"], load["mps"], load["mps_assumed"]) == (4, 512, False)

    listing.write_text(card("01:00.0", "Mellanox", 8) + card("3b:00.0", "Mellanox", 16))
    assert "PCIe link use" in unavailable(report(*files, listing))

    listing.write_text("LnkSta: Speed 8GT/s (ok), Width x16 (ok)\n")
    assert report(*files, listing)["pcie_load"][0]["gen"] == 3
