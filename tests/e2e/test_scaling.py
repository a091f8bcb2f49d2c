"""Curves of cores against rate, from tables and from recordings."""

import json

import pytest
from bench import rig
from dpdk import needs_dpdk
from harness import reference, report, unavailable, whystall

pytestmark = pytest.mark.patient

NIC = ["--link", "gen3x16", "--driver", "mlx5", "--speed", "100G"]


def table(*mpps):
    return "cores,Mpps\n" + "".join(f"{i + 1},{rate}\n" for i, rate in enumerate(mpps))


def read(text, *args):
    return json.loads(whystall("report", "--json", *args, "-", input=text).stdout)


@pytest.mark.parametrize("text, args, limit, words", [
    (table(5, 10, 14.6, 19.5), NIC, "cpu", "in step"),
    (table(5, 10, 14.8, 14.88), ["--speed", "10G"], "link", "64-byte"),
    (table(0.4, 0.8, 0.81), ["--speed", "10G", "--size", 1518], "link", "1518-byte"),
    ("threads,Gbit/s\n1,13\n2,24.9\n4,24.9\n", ["--speed", "25G"], "link", "24.9 Gb/s"),
    (table(28, 56, 84, 85, 85), NIC, "pcie", "--offered"),
    (table(28, 56, 84, 85, 85), NIC, "pcie", "a generator that sends no more"),
    (table(28, 56, 84, 85, 85), [*NIC, "--offered", "85Mpps"], "none", "offered"),
    ("cores,Mpps,offered\n1,4,9\n2,8,9\n3,9,9\n4,9,9\n", [], "none", "offered"),
    (table(28, 56, 84, 85, 85), [*NIC, "--nic-model", "mlx5-compressed"], "unknown", "--offered"),
    (table(40, 80, 110, 111), NIC, "unknown", "above the ceiling of PCIe"),
    (table(10, 20, 21, 21), [], "unknown", "--link"),
    ("cores,score\n1,10\n2,11\n3,11\n", NIC, "unknown", "unit in its header"),
])
def test_what_a_table_shows(text, args, limit, words):
    verdict = read(text, *args)["verdict"]
    assert verdict["limit"] == limit
    assert words in verdict["summary"] + verdict["next_step"]


@pytest.mark.parametrize("text", [
    "\ufeffRouter, May\r\n\r\nCores;Rate (Mpps);IPC\r\n1;1,5;2,1\r\n2;3;2\r\n;;\r\n4;4,5;1\r\n",
    'pps,"Queues"\n"1,500,000",1\n"3,000,000",2\n"4,500,000",4\n"9,000,000",Total\n',
    "| lcores | kpps |\n|---+---|\n| 4 | 4500 |\n| 1 | 1400 |\n| 1 | 1600 |\n| 2 | 3000 |\n",
])
def test_tables_as_people_save_them(text):
    (curve,) = read(text)["scaling"]
    assert [(point["cores"], point["rate"], point["efficiency_pct"])
            for point in curve["points"]] == [(1, 1.5e6, 100), (2, 3e6, 100), (4, 4.5e6, 75)]
    assert curve["linear_to_cores"] == 2


def test_the_text_has_a_bar_for_each_count():
    lines = whystall("report", "-", input=table(10, 20, 30, 30)).stdout.splitlines()
    assert [line.count("#") for line in lines if "#" in line] == [10, 20, 30, 30]


@pytest.mark.parametrize("text, cause", [
    ("Mpps,idle\n1,90\n2,80\n", "no column counts cores"),
    ("cores,Mpps\n1,3\n1,3.1\n", "two different numbers of cores"),
    ("cores,Mpps\n1,3\n2.5,4\n", "line 3: '2.5'"),
    ("cores,Mpps\n1,3\n#REF!,4\n3,5\n", "line 3: '#REF!'"),
    ("cores,Mpps\n1,3\n2,4x\n", "line 3: cannot read '4x'"),
    ("cores,pps\n1,3,000\n2,6,000\n", "more cells"),
    ("cores;kpps\n1;1.500\n2;3.000\n", "'1.500'"),
])
def test_bad_tables_are_refused(text, cause):
    assert cause in whystall("report", "-", input=text, status=1).stderr


@pytest.mark.parametrize("name, args, shape, limit", [
    ("iptables_cpu_limited", [], "linear", "cpu"),
    ("xdp_drop_cqe_compress_off", NIC, "plateau", "pcie"),
    ("xdp_drop_cqe_compress_on", [*NIC, "--nic-model", "mlx5-compressed"], "bending", "cpu"),
    ("dpdk_generator_limited", [*NIC, "--offered", "83M"], "plateau", "none"),
    ("xdp_tx_ring512", NIC, "plateau", "unknown"),
])
def test_published_curves(name, args, shape, limit):
    result = report(reference(f"pcie/scaling/{name}.csv"), *args)
    assert (result["scaling"][0]["shape"], result["verdict"]["limit"]) == (shape, limit)
    assert ("% cache-miss" in unavailable(result)) == ("tx_ring" in name)


@needs_dpdk
@pytest.mark.lengthy
def test_recordings_of_one_poller_and_of_two(tmp_path):
    """Both pollers share a CPU, so the second adds nothing."""
    one, two = tmp_path / "1.why", tmp_path / "2.why"
    for count, path in enumerate([one, two], 1):
        with rig.start("forward", "queues=2", f"threads={count}") as target:
            target.offer(rig.FLOOD_PPS, shares=(1, 1))
            whystall("record", "-d", 0.4, "-o", path, "-p", target.pid)
    result = report(two, one, one)
    first, second = result["scaling"][0]["points"]
    assert [(point["cores"], point["runs"]) for point in (first, second)] == [(1, 2), (2, 1)]
    queues = report(one)["dpdk"]["queues"]
    assert first["rate"] == pytest.approx(sum(queue["rx_pps"] for queue in queues), rel=0.05)
    assert second["limit"] == "stalls"
    assert [finding["id"] for finding in result["findings"]] == ["scaling"]
    assert "whystall diff" in whystall("report", one, one, status=2).stderr
