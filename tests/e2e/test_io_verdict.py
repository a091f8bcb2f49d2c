"""Is it the CPU or PCIe? Each step of docs/io-path.md, on made-up counters and on real cases."""

import pytest
from harness import findings, reference, whystall
from pastes import imported, rates, save

pytestmark = pytest.mark.patient

M = 1_000_000


def mlx5(delivered, port=0, ring=0, size=64, name="eth0", **more):
    offered = delivered + port + ring
    return rates(name, rx_packets_phy=offered, rx_bytes_phy=offered * size, rx_discards_phy=port,
                 rx_out_of_buffer=ring, rx_xdp_drop=delivered, **more)


def mpstat(*idle):
    lines = [f"10:00:02  {cpu}  0.00  0.00  0.00  0.00  {100 - pct:.2f}  {pct:.2f}\n"
             for cpu, pct in enumerate(idle)]
    return "10:00:01  CPU  %usr  %sys  %iowait  %irq  %soft  %idle\n" + "".join(lines)


def dumps(*growths, **steady):
    """Two `ethtool -S` dumps between which each counter grew by this much."""
    counters = dict(growths, **steady)
    return ["NIC statistics:\n" + "".join(f"     {name}: {5 + turn * count}\n"
                                          for name, count in counters.items()) for turn in (0, 1)]


MISSES = """ Performance counter stats for 'CPU(s) 0':
   3,000,000,000  cycles
   3,000,000,000  instructions
      40,000,000  cache-references
      12,000,000  cache-misses
     1.000000000 seconds time elapsed
"""
GEN3 = ["--link", "gen3x16"]
TX_FULL = dict(rx_packets_phy=20 * M, rx_xdp_drop=5 * M, rx_xdp_tx_full=5 * M,
               rx_xdp_tx_xmit=15 * M, tx_packets_phy=15 * M, tx_bytes_phy=15 * M * 64)

# name: (files, options, limit, confidence, a phrase of the summary, a phrase of the next step)
CASES = {
    "ring drops, backlog": ([mlx5(8 * M, ring=20 * M, ch_poll=125_000, rx0_xdp_drop=8 * M)], [],
                            "cpu", "observed", "64.0 packets a poll", "ethtool -L eth0 combined 2"),
    "ring drops, no idle": ([mlx5(8 * M, ring=20 * M), mpstat(0, 50)], [],
                            "cpu", "observed", "CPU 0 is idle for 0%", "ethtool -L eth0"),
    "ring drops outrank the port's": ([mlx5(80 * M, port=30 * M, ring=4 * M)], GEN3,
                                      "cpu", "inferred", "may stop at 5%", "ethtool -L"),
    "ring drops with idle CPUs": ([mlx5(8 * M, ring=M), mpstat(60, 70)], [],
                                  "stalls", "inferred", "Bursts or stalls", "ethtool -G eth0 rx"),
    "cache misses": ([mlx5(8 * M, ring=M), mpstat(0), MISSES], [],
                     "cpu", "observed", "DDIO", "ethtool -G eth0 rx 512"),
    "port drops": ([mlx5(50 * M, port=9 * M), mpstat(40, 40)], GEN3,
                   "io-path", "observed", "not the CPU", "eth0 rx_cqe_compress on"),
    "port drops, full link": ([mlx5(84 * M, port=9 * M)], GEN3,
                              "pcie", "inferred", "usable capacity", "rx_cqe_compress on"),
    "port drops, compressed": ([mlx5(50 * M, port=9 * M, rx_cqe_compress_pkts=40 * M)], GEN3,
                               "io-path", "inferred", "own packet rate",
                               "whystall pcie --link gen3x16 --size 128"),
    "stalls on a quiet link": ([mlx5(30 * M, port=9 * M, outbound_pci_stalled_wr_events=1)], GEN3,
                               "pcie", "inferred", "look behind it", "rx_cqe_compress on"),
    "port drops, backlog": ([mlx5(8 * M, port=9 * M, ch_poll=125_000)], [],
                            "unknown", "inferred", "pushing back", "whystall record"),
    "slight loss": ([mlx5(50 * M, port=100_000)], [],
                    "unknown", "inferred", "too slight", "whystall record -d 5 --nic eth0"),
    "pauses alone": ([mlx5(50 * M, tx_pause_ctrl_phy=9000)], [],
                     "unknown", "inferred", "pause frames", "whystall record"),
    "pauses, idle": ([mlx5(50 * M, tx_pause_ctrl_phy=9000), mpstat(50)], [],
                     "io-path", "inferred", "pause frames", "rx_cqe_compress"),
    "pauses, saturated": ([mlx5(9 * M, tx_pause_ctrl_phy=9000), mpstat(0)], [],
                          "cpu", "inferred", "pause frames", "ethtool -L"),
    "books out of balance": ([rates(rx_packets_phy=50 * M, rx_discards_phy=9 * M,
                                    rx_packets=30 * M)],
                             [], "unknown", "inferred", "unaccounted", "whystall record"),
    "full link": ([mlx5(2_042_000, size=1510)], ["--speed", "25G"],
                  "link", "observed", "its 25 Gb/s link", "faster link"),
    "the same on a faster link": ([mlx5(2_042_000, size=1510), mpstat(80)], ["--speed", "100G"],
                                  "none", "observed", "idle for 80", "raise the load"),
    "full link with loss": ([mlx5(M, ring=1_042_000, size=1510)], ["--speed", "25G"],
                            "cpu", "inferred", "descriptors", "ethtool -L"),
    "no loss, no headroom": ([mlx5(9 * M), mpstat(1, 60)], [],
                             "cpu", "inferred", "no headroom", "ethtool -L"),
    "full Tx queue": ([rates(**TX_FULL)], ["--speed", "100G"],
                      "tx-queue", "observed", "5.00 Mpps are lost", "more Tx queues"),
    "a sender": ([rates(tx_packets_phy=M, tx_bytes_phy=64 * M)], [],
                 "unknown", "inferred", "mostly sends", "what feeds it"),
    "a paused sender": ([rates(tx_packets_phy=M, tx_bytes_phy=64 * M, rx_pause_ctrl_phy=600)], [],
                        "unknown", "inferred", "pause frames", "what feeds it"),
    "a forwarder": ([mlx5(M), rates("eth1", tx_packets_phy=M + 9, tx_bytes_phy=64 * M)], [],
                    "none", "inferred", "eth0", "CPUs may yet be full"),
    "a generator of the same name": ([rates(tx_packets_phy=14_880_000, tx_bytes_phy=952_320_000),
                                      mlx5(9 * M, ring=5_880_000)], [],
                                     "cpu", "inferred", "5.88 Mpps", "ethtool -L"),
    "only CPUs, saturated": ([mpstat(0, 1)], [], "cpu", "inferred", "all 2 CPUs", "ethtool -L"),
    "only CPUs, one saturated": ([mpstat(0, 50)], [],
                                 "unknown", "inferred", "NIC's counters", "whystall record"),
    "cloud allowance": (dumps(queue_0_rx_cnt=M, pps_allowance_exceeded=9000), ["--interval", 10],
                        "quota", "observed", "pps_allowance_exceeded", "larger instance"),
    "too brief": (dumps(rx_packets_phy=9 * M, rx_discards_phy=M, rx_out_of_buffer=0,
                        rx_packets=8 * M), ["--interval", 0.5],
                  "unknown", "inferred", "0.5 s", "whystall record"),
}


@pytest.mark.parametrize("case", CASES)
def test_each_step(case, tmp_path):
    texts, options, limit, confidence, said, advised = CASES[case]
    verdict = imported(*options, *save(tmp_path, *texts))["verdict"]
    assert (verdict["limit"], verdict["confidence"]) == (limit, confidence), verdict["summary"]
    assert said in verdict["summary"] and advised in verdict["next_step"]


@pytest.mark.parametrize("case", ["port drops, full link", "slight loss", "pauses, saturated"])
def test_squeeze_is_named_where_it_would_settle_the_question(case, tmp_path):
    texts, options, *_ = CASES[case]
    verdict = imported(*options, *save(tmp_path, *texts))["verdict"]
    assert "'whystall squeeze --nic eth0'" in verdict["next_step"]


@pytest.mark.parametrize("pps, cpus, said, adds_a_queue", [
    (M, [], "1.00 Mpps", True), (M, [mpstat(80)], "idle for 80", False), (20, [], "20", False),
    (0, [mpstat(80)], "counted no packets", False)])
def test_no_queue_is_added_to_an_idle_nic(tmp_path, pps, cpus, said, adds_a_queue):
    paths = save(tmp_path, *dumps(rx_queue_0_packets=10 * pps, rx_queue_0_kicks=0), *cpus)
    verdict = imported("--interval", 10, *paths)["verdict"]
    assert verdict["limit"] == "unknown" and said in verdict["summary"]
    assert ("Add a queue" in verdict["next_step"]) == adds_a_queue


def test_the_verdict_shows_its_numbers_and_what_it_ruled_out(tmp_path):
    paths = save(tmp_path, mlx5(50 * M, port=9 * M, ring=1000), mpstat(40, 40))
    result = imported(*paths)
    evidence = {item["name"]: item["value"] for item in result["findings"][0]["evidence"]}
    assert evidence["dropped at the port"] == 9 * M and evidence["idle"] == 40
    ruled_out = [text.split(",")[0] for text in result["verdict"]["ruled_out"]]
    assert ruled_out == ["software", "the CPU"]
    assert "Ruled out: software" in whystall("report", *paths).stdout


def test_rare_loss_and_errors_are_findings_and_no_limit(tmp_path):
    result = imported(*save(tmp_path, mlx5(M, ring=10, rx_crc_errors_phy=3,
                                           rx_pci_signal_integrity=1)))
    assert result["verdict"]["limit"] == "none"
    assert {"rare-loss", "damaged-frames", "pcie-signal-errors"} <= findings(result).keys()


def test_cycles_a_packet_come_from_the_queues_cpu(tmp_path):
    paths = save(tmp_path, mlx5(10 * M, ring=M, rx0_xdp_drop=10 * M), MISSES)
    assert imported(*paths)["cpu"]["cycles_per_packet"] == 300


def test_a_name_stays_one_word_in_a_command(tmp_path):
    verdict = imported(*save(tmp_path, mlx5(M, ring=M, name="a;id")))["verdict"]
    assert "ethtool -L 'a;id' combined" in verdict["next_step"]


def test_a_recording_and_files_make_one_report(record, recording, tmp_path):
    record("--", "true")
    result = imported(recording, *save(tmp_path, mlx5(M, ring=M)))
    assert result["run"]["command"] == "true" and result["nics"][0]["ring_drop_pps"] == M


# What each case's files support, by its label.
REAL = {
    "c01": "pcie", "c02": "io-path", "c03": "cpu", "c04": "link", "c05": "cpu", "c06": "unknown",
    "c07": "cpu", "c08": "cpu", "c09": "cpu", "c10": "tx-queue", "c11": "unknown", "c12": "link",
}


@pytest.mark.parametrize("case", REAL)
def test_real_cases_however_they_arrive(case, tmp_path):
    paths = sorted(reference(f"pcie/cases/{case}").iterdir())
    result = imported(*paths)
    assert result["verdict"]["limit"] == REAL[case]
    assert ("link-full" in findings(result)) == (REAL[case] == "link")
    assert imported(*GEN3, *paths)["verdict"]["limit"] == REAL[case]
    together = "\n".join(path.read_text() for path in paths)
    assert imported(*save(tmp_path, together))["verdict"] == result["verdict"]
