"""mpstat, xdp_rxq_info and napi_monitor, as people paste them."""

import pytest
from harness import reference, report, unavailable, whystall

pytestmark = pytest.mark.patient

COLUMNS = "%usr %nice %sys %iowait %irq %soft %steal %guest %gnice %idle"


def shares(stamp, cpu, soft):
    return f"{stamp} {cpu:>4}  1.00  0.00  1.00  0.00  0.00  {soft:.2f}  0.00  0.00  0.00" \
           f"  {98 - soft:.2f}\n"


def block(began, ended, soft):
    rows = [shares(ended, "all", soft / 2), shares(ended, 0, soft), shares(ended, 1, 0)]
    return f"{began}  CPU  {COLUMNS}\n{''.join(rows)}\n"


def mpstat(*stamps, average="Average:"):
    """CPU 0 is 94% in softirqs for one second and 98% for three: 1% idle in all."""
    first, second, third = stamps or ("23:59:58", "23:59:59", "00:00:02")
    return ("Linux 6.1.0 (host) \t01/02/24 \t_x86_64_\t(2 CPU)\n\n" + block(first, second, 94)
            + block(second, third, 98) + block(average, average, 97))


def rxq_info(first, second):
    return f"""
Running XDP on dev:eth2 (ifindex:4) action:XDP_TX options:swapmac
XDP stats       CPU     pps         issue-pps
XDP-RX CPU      2       {first:<11,} 0
XDP-RX CPU      5       {second:<11,} 0
XDP-RX CPU      total   {first + second:,}

RXQ stats       RXQ:CPU pps         issue-pps
rx_queue_index    0:5   {second:<11,} 0
rx_queue_index    0:sum {second:,}
rx_queue_index    1:2   {first:<11,} 0
rx_queue_index    1:sum {first:,}
"""


RXQ_INFO = rxq_info(1_000_000, 3_000_000) + rxq_info(2_000_000, 4_000_000)
NAPI_MONITOR = """
NAPI RX bulking (measurement period: 2.000000)
bulk[00]\t100\t(           0 pps)
bulk[08]\t2900\t(      11,600 pps)
bulk[64]\t7000\t(     224,000 pps)
NAPI-from-idle,\t9000\taverage bulk\t47.00\t(     212,040 pps) bulk0=100
NAPI-ksoftirqd,\t1000\taverage bulk\t47.00\t(      23,560 pps) bulk0=0
"""


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "pasted.txt").write_text(text)
        return tmp_path / "pasted.txt"

    return save


def serving(result, key):
    return {cpu["cpu"]: cpu[key] for cpu in result["napi"]["cpus"] if cpu["serves_queue"]}


@pytest.mark.parametrize("text", [
    mpstat(),
    mpstat("11:59:58 PM", "11:59:59 PM", "12:00:02 AM"),
    mpstat(average="Moyenne\u00a0:").replace(".", ","),
    mpstat("10時00分58秒", "10時00分59秒", "10時01分02秒", average="平均値:"),
    mpstat("1700000000", "1700000001", "1700000004"),
    mpstat().replace(" %usr", " CORE SOCK NODE %usr").replace("1.00  0.00  1.00", "0 0 -1 1 0 1"),
    block("Average:", "Average:", 97),
    mpstat().split("Average:")[0] + block("00:00:02", "00:00:04", 50).split("48.00")[0] + "4",
    shares("10:00:01", 0, 97) + shares("10:00:01", 1, 0),
    mpstat() + "10:00:00 NODE %usr %idle\n10:00:01 0 1.00 99.00\n",
], ids="24h 12h french japanese -U -T average cut headless nodes".split())
def test_mpstat(saved, text):
    result = report(saved(text))
    assert serving(result, "idle_pct") == {0: pytest.approx(1)}
    assert serving(result, "state") == {0: "saturated"}


@pytest.mark.parametrize("text, cause", [
    ("10:00:01  0  1.00  59.00  40.00\n", "without its header"),
    (block("10:00:00", "10:00:01", 9).replace("  0.00  0.00  0.00", "\n0.00"), "header on line"),
])
def test_mpstat_that_is_ambiguous(saved, text, cause):
    assert cause in whystall("report", saved(text), status=1).stderr


@pytest.mark.parametrize("text, cause", [
    (block("10:00:00", "10:00:00", 97), "since boot"),
    (f"10:00:00 CPU {COLUMNS}\n" + shares("10:00:01", "all", 50), "single CPUs"),
])
def test_mpstat_that_would_mislead(saved, text, cause):
    result = report(saved(text))
    assert "napi" not in result and cause in unavailable(result)["each CPU's idle time"]["why"]


@pytest.mark.parametrize("text", [
    RXQ_INFO,
    RXQ_INFO.replace(",", ""),
    RXQ_INFO.replace(",", "."),
    RXQ_INFO.replace(",", "\u202f"),
    RXQ_INFO[:RXQ_INFO.rindex("1:2") + 11],
    RXQ_INFO + rxq_info(9_000_000, 9_000_000).split("XDP-RX CPU      5")[0],
    rxq_info(0, 0) + RXQ_INFO,
], ids="commas plain points blanks cut-in-queues cut-in-cpus idle-at-first".split())
def test_xdp_rxq_info(saved, text):
    result = report(saved(text))
    (nic,) = result["napi"]["nics"]
    assert serving(result, "rx_pps") == {2: 1_500_000, 5: 3_500_000}
    assert (nic["name"], nic["xdp_outcomes"][0]["code"], nic["rx_pps"]) == ("eth2", "XDP_TX", 5e6)
    assert [(queue["queue"], queue["cpu"]) for queue in nic["queues"]] == [(0, 5), (1, 2)]


def test_an_outcomes_series_says_which_it_is(saved):
    listed = whystall("export", "--list-series", "--series", "*XDP_TX", saved(RXQ_INFO)).stdout
    assert listed == "napi.nics/0/xdp_outcomes/0/pps (eth2 action XDP_TX)\n"


@pytest.mark.parametrize("text", [
    NAPI_MONITOR,
    NAPI_MONITOR * 2 + NAPI_MONITOR.split("bulk[64]")[0],
    NAPI_MONITOR.split("000)")[1],
], ids=["whole", "cut", "headless"])
def test_napi_monitor(saved, text):
    napi = report(saved(text))["napi"]
    assert (napi["rx_pps"], napi["full_pct"]) == (235_600, 70)


def test_napi_monitor_without_its_full_polls_is_left_out(saved):
    result = report(saved(NAPI_MONITOR.split("bulk[64]")[0]))
    assert "napi" not in result and "NAPI polls" in unavailable(result)


def test_a_real_machine_by_all_three():
    case = reference("pcie/cases/c02")
    result = report(case / "mpstat.txt", case / "xdp_rxq_info.txt", case / "napi_monitor.txt")
    assert serving(result, "state") == dict.fromkeys(range(6), "idle")
    assert result["napi"]["rx_pps"] == pytest.approx(75.3e6, rel=0.001)
    assert result["napi"]["mean_batch"] == pytest.approx(59.1, abs=0.1)
