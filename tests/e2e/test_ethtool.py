"""`ethtool -S` dumps and ethtool_stats.pl, as people paste them."""

import json

import pastes
import pytest
from harness import findings, reference, unavailable, whystall
from pytest import approx

pytestmark = pytest.mark.patient

ACCOUNT = ("offered_pps", "port_drop_pps", "ring_drop_pps", "delivered_pps")

MLX5 = {"rx_packets": 100, "rx_out_of_buffer": 200, "rx_xdp_drop": 600, "rx_packets_phy": 1000,
        "rx_bytes_phy": 64000, "rx_discards_phy": 100, "tx_packets_phy": 0}
DRIVERS = {
    "mlx5": MLX5,
    "ice": {"rx_dropped": 200, "rx_queue_0_packets": 700, "rx_unicast.nic": 1000,
            "rx_dropped.nic": 100},
    "i40e": {"rx_dropped": 0, "rx_missed_errors": 200, "rx-0.packets": 700,
             "port.rx_unicast": 1000, "port.rx_discards": 100},
    "ixgbe": {"rx_packets": 700, "rx_pkts_nic": 900, "rx_missed_errors": 100,
              "rx_no_dma_resources": 200},
    "bnxt": {"[0]: rx_ucast_packets": 700, "[0]: rx_discards": 200, "rx_total_frames": 1000,
             "rx_stat_discard": 100},
}


def dump(rates, seconds, header="NIC statistics:\n"):
    """Counters that start at a billion and grow by a thousand times their rates a second."""
    return header + "".join(f"     {name}: {10**9 + rate * 1000 * seconds}\n"
                            for name, rate in rates.items())


def period(thousands, interface="eth0"):
    return pastes.rates(interface, **{name: 1000 * n for name, n in sorted(thousands.items())})


def account(nic):
    return [nic[key] / 1000 if key in nic else None for key in ACCOUNT]


@pytest.fixture
def run(tmp_path):
    def report(*texts, options=(), status=0):
        paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_text(text)
        result = whystall("report", "--json", *options, *paths, status=status)
        return result.stderr if status else json.loads(result.stdout)

    return report


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_driver_is_told_by_its_counters(run, driver):
    rates = DRIVERS[driver]
    [dumped] = run(dump(rates, 0), dump(rates, 10), options=["--interval", 10])["nics"]
    [printed] = run(period(rates))["nics"]
    for nic in dumped, printed:
        assert (nic["driver"], account(nic)) == (driver, [1000, 100, 200, 700])
        assert nic["balanced"]


@pytest.mark.parametrize("driver, rates, key", [
    ("ena", {"queue_0_rx_cnt": 700, "bw_in_allowance_exceeded": 5}, "over_allowance_pps"),
    ("virtio", {"rx_queue_0_packets": 700, "rx_queue_0_xdp_drops": 5, "rx_queue_0_kicks": 1},
     "xdp_drop_pps"),
    ("veth", {"peer_ifindex": 0, "rx_queue_0_xdp_packets": 700, "rx_queue_0_xdp_tx_errors": 5},
     "tx_full_pps"),
])
def test_a_guest_does_not_see_drops(run, driver, rates, key):
    [nic] = run(dump(rates, 0) + dump(rates, 1), options=["--interval", 1])["nics"]
    assert (nic["driver"], account(nic), nic[key]) == (driver, [None, None, None, 700], 5000)


@pytest.mark.parametrize("text", [
    f"$ date +%s.%N\n1700000000.25\n{dump(MLX5, 0)}$ date +%s.%N\n1700000004.25\n{dump(MLX5, 4)}",
    f"{dump(MLX5, 0)}Tue Nov 14 23:59:30 UTC 2023\n{dump(MLX5, 60)}Wed Nov 15 00:00:30 UTC 2023\n",
    f"2023-11-14T10:00:00,5+01:00\n{dump(MLX5, 0, '')}2023-11-14T10:00:02,5+01:00\n"
    f"{dump(MLX5, 2, '')}",
], ids=["epoch", "after", "iso"])
def test_pasted_dates_time_the_dumps(run, text):
    assert account(run(text)["nics"][0]) == [1000, 100, 200, 700]


def test_prompts_name_the_interfaces_and_the_set_up_comes_along(run):
    ixgbe = DRIVERS["ixgbe"]
    text = "".join(f"root@dut:~# ethtool -S p1\n{dump(MLX5, at, '')}"
                   f"root@dut:~# ethtool --statistics p2\n{dump(ixgbe, at)}" for at in (0, 1, 2))
    setup = """$ ethtool -i p1
driver: mlx5_core
firmware-version: 16.35.1
bus-info: 0000:3b:00.0
Settings for p1:
\tSpeed: 1000Mb/s
Ring parameters for p1:
Pre-set maximums:
RX:\t\t8192
RX Mini:\tn/a
Current hardware settings:
RX:\t\t1024
TX:\t\t512
Private flags for p1:
rx_cqe_compress    : on
"""
    first, second = run(text, setup, options=["--interval", 1])["nics"]
    assert (first["name"], second["name"], second["driver"]) == ("p1", "p2", "ixgbe")
    assert account(first) == account(second) == [1000, 100, 200, 700]
    assert (first["address"], first["measured_s"]) == ("0000:3b:00.0", 2)
    assert first["rx_wire_pct"] == approx(67.2)
    assert first["setup"] == {
        "firmware": "16.35.1", "speed_bits_per_s": 10**9, "rx_ring": 1024, "rx_ring_max": 8192,
        "tx_ring": 512, "options": [{"name": "rx_cqe_compress", "value": "on"}]}


def test_one_dump_gives_totals_and_asks_for_another(run):
    result = run("rx_packets_phy: 900\nrx_discards_phy: 30\noutbound_pci_stalled_wr: 12\n")
    [nic] = result["nics"]
    assert nic["packets"] == {"offered": 900, "port_drops": 30}
    assert account(nic) == [None] * 4 and nic["pcie_write_stall_pct"] == 12
    assert "--interval" in unavailable(result)["the rates of the NIC"]["remedy"]


def test_a_gauge_may_fall(run):
    texts = [dump(MLX5, at) + f"outbound_pci_stalled_wr: {pct}\n" for at, pct in ((0, 60), (1, 40))]
    assert run(*texts, options=["--interval", 1])["nics"][0]["pcie_write_stall_pct"] == 40


def test_a_cut_number_is_not_believed(run):
    cut = dump(MLX5, 1).split("rx_discards_phy: ")[0] + "rx_discards_phy: 1000"
    result = run(dump(MLX5, 0), cut, options=["--interval", 1])
    assert account(result["nics"][0]) == [1000, None, 200, 700]
    assert "rx_discards_phy" in unavailable(result)["some counters of the NIC"]["why"]


def test_a_name_without_its_driver_is_not_guessed_at(run):
    text = period({"rx_packets": 700, "rx_missed_errors": 300})
    result = run(text)
    assert account(result["nics"][0]) == [1000, None, None, 700]
    assert "--driver" in unavailable(result)["the kinds of drop of eth0"]["remedy"]
    assert run(text, options=["--driver", "ixgbe"])["nics"][0]["port_drop_pps"] == 300e3
    assert run(text, options=["--driver", "i40e"])["nics"][0]["ring_drop_pps"] == 300e3


def test_a_virtual_functions_zeros_are_not_its_ports(run):
    rates = {"rx_packets": 700, "rx_out_of_buffer": 300, "rx_packets_phy": 0, "rx_discards_phy": 0}
    [nic] = run(dump(rates, 0), dump(rates, 1), options=["--interval", 1])["nics"]
    assert account(nic) == [1000, None, 300, 700] and nic["offered_derived"]


def test_a_rate_that_the_link_cannot_carry_is_refused(run):
    result = run(period({**MLX5, "rx_bytes_phy": 1500000}), options=["--speed", "10G"])
    assert "rx_wire_pct" not in result["nics"][0]
    assert "--speed" in unavailable(result)["the link utilisation of eth0"]["remedy"]


def test_periods_are_averaged_and_cut_ones_left_out(run):
    quiet = {**MLX5, "rx_discards_phy": 0, "rx_packets_phy": 900}
    whole = period(MLX5) + period(quiet)
    lines = period(MLX5).splitlines(keepends=True)
    for text in whole, whole + period(MLX5)[:-30], whole + "".join(lines[:3]), lines[-1] + whole:
        [nic] = run(text)["nics"]
        assert account(nic) == [950, 50, 200, 700]
        assert [interval["port_drop_pps"] for interval in nic["intervals"]] == [100e3, 0]


def test_what_a_lone_cut_period_lacks_is_unknown(run):
    for text in period(MLX5).split("rx_out_of")[0], period(MLX5).rsplit("\n", 5)[0] + "\n":
        assert "ring_drop_pps" not in run(text)["nics"][0]
    assert "port_drop_pps" not in run(period(MLX5).split("stat:", 2)[2])["nics"][0]


def test_uneven_queues_are_a_finding(run):
    queues = {"rx0_xdp_drop": 20, "rx1_xdp_drop": 560, "rx2_xdp_drop": 20, "rx1_packets": 100}
    summary = findings(run(period({**MLX5, **queues})))["queue-imbalance"]["summary"]
    assert "the 3 queues of eth0: queue 1 gets 94.3%" in summary


@pytest.mark.parametrize("texts, options, message", [
    ([dump(MLX5, 1), dump(MLX5, 0)], ["--interval", 1], "1.txt, line 2: rx_packets went backwards"),
    ([dump(MLX5, 0), dump(MLX5, 1)], [], "--interval SECONDS"),
    ([dump(MLX5, 0), dump(DRIVERS["ice"], 1)], ["--interval", 1], "is a counter of ice, but"),
    ([dump(MLX5, 0).replace(": 1", ":\n1", 1)], [], "line 2: rx_packets should have a count"),
    ([period(MLX5).replace(" <=", "\n<=", 1)], [], "line 2: this line of ethtool_stats.pl is"),
    ([period({**MLX5, "rx_packets": -5})], [], "the NIC was reset in this period"),
    ([period(MLX5)], ["--driver", "tulip"], "--driver takes mlx5, ice"),
    (["NIC statistics:\n"], [], "ends before its first counter"),
], ids=["order", "interval", "drivers", "wrapped", "wrapped-rate", "reset", "driver", "empty"])
def test_what_is_ambiguous_names_its_cause(run, texts, options, message):
    assert message in run(*texts, options=options, status=1)


@pytest.mark.parametrize("case, mpps", [
    ("c01", [98.2, 12.0, 0.07, 86.1]),
    ("c02", [88.0, 13.8, 0.09, 74.2]),
    ("c03", [88.2, 14.6, 43.2, 30.4]),
    ("c04", [8.2, 0, 0, 8.2]),
    ("c06", [144.1, 42.6, None, None]),
    ("c07", [14.9, 3.7, 3.8, 7.4]),
    ("c08", [45.0, 0, 40.5, 4.5]),
    ("c09", [45.6, 11.9, 1.6, 32.0]),
    ("c10", [44.4, 0, 28.1, 16.2]),
    ("c12", [0, 0, 0, 0]),
])
def test_real_machines(run, case, mpps):
    nic = run(reference(f"pcie/cases/{case}/ethtool_stats.txt").read_text())["nics"][-1]
    assert [kpps and kpps / 1000 for kpps in account(nic)] == approx(mpps, abs=0.051)
    assert nic.get("balanced", case == "c06")
