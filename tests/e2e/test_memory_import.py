"""Memory's figures and findings from the output of perf stat and pcm-memory."""

import re

import pytest
from harness import findings, reference, report, unavailable, whystall
from pytest import approx

pytestmark = pytest.mark.patient

MIB = 1 << 20


@pytest.fixture
def read(tmp_path):
    def run(text, *args):
        (tmp_path / "input.txt").write_text(text)
        return report(tmp_path / "input.txt", *args)

    return run


def near(value):
    return approx(value, rel=1e-4)


def stat(counts):
    """perf stat -x ';' -I 1000, from a list of (event, count)."""
    return "# started on Mon Jan  1 00:00:00 2024\n" + "".join(
        f"1.000000000;{count:.0f};;{event};1000000000;100.00;;\n" for event, count in counts)


@pytest.mark.parametrize("name, events", [
    ("intel-dram-cas-interval.txt", {"read": "unc_m_cas_count.rd", "write": "unc_m_cas_count.wr"}),
    ("zen4-umc-interval.txt", {"read": "umc_cas_cmd.rd", "write": "umc_cas_cmd.wr"}),
    ("skx-dram-cas-interval.txt", {"total": "unc_m_cas_count.all"})])
def test_real_intervals(name, events):
    path = reference(f"pmu/perf-stat/{name}")
    memory = report(path)["memory"]
    for key, event in events.items():
        rows = [(float(time), 64 * int(count.replace(",", "")))
                for time, count in re.findall(rf"([\d.]+) +([\d,]+) +{event}", path.read_text())]
        starts = [0, *(time for time, _ in rows)]
        assert memory[f"{key}_bytes_per_s"] == near(sum(n for _, n in rows) / starts[-1])
        assert [interval[f"{key}_bytes_per_s"] for interval in memory["intervals"]] == [
            near(count / (end - start)) for (end, count), start in zip(rows, starts)]
    assert ("read_bytes_per_s" in memory) == ("read" in events)


def test_real_mib_by_socket_and_json():
    memory = report(reference("pmu/perf-stat/skx-per-socket-interval-mib.txt"))["memory"]
    assert memory["sockets"][1]["read_bytes_per_s"] == near((32.74 + 290.99) * MIB / 2.003518)
    assert memory["intervals"][0]["write_bytes_per_s"] == near((27.01 + 20.10) * MIB / 1.001102)

    memory = report(reference("pmu/perf-stat/intel-dram-cas.jsonl"))["memory"]
    assert memory["read_bytes_per_s"] == near(1117309 * 64 / 1.00214037)


@pytest.mark.lengthy
def test_real_raw_events_by_cpu():
    path = reference("pmu/perf-stat/icx-percpu-interval-imc.tsv")
    assert "--cpu" in unavailable(report(path))["DRAM bandwidth"]["remedy"]
    for hint in (["--cpu", "GenuineIntel-6-6A"], [path.with_suffix(".lscpu.txt")]):
        sockets = report(path, *hint)["memory"]["sockets"]
        assert [(s["socket"], s["intervals"][0]["read_bytes_per_s"]) for s in sockets] == [
            (0, near(1338376 * 64 / 1.001047559)), (1, near(4006205 * 64 / 1.001047559))]


def test_the_same_traffic_is_counted_once(read):
    counts = [("unc_m_cas_count.all", 3e6), ("unc_m_cas_count.rd", 2e6),
              ("unc_m_cas_count.rd", 2e6), ("unc_m_cas_count.wr", 1e6),
              ("uncore_imc_0/cas_count_read/", 1e6), ("uncore_imc_free_running/read/", 2e6)]
    memory = read(stat(counts))["memory"]
    assert (memory["read_bytes_per_s"], memory["total_bytes_per_s"]) == (128e6, 192e6)


def test_raw_events_are_read_as_their_cpu_does(read):
    text = stat([(f"uncore_imc_{i}/event=0x4,umask=0xf/", 1e6) for i in range(3)])
    assert read(text, "--cpu", "GenuineIntel-6-6A")["memory"]["read_bytes_per_s"] == 192e6
    skylake = read(text, "--cpu", "GenuineIntel-6-55-4")["memory"]
    assert skylake["total_bytes_per_s"] == 192e6 and "read_bytes_per_s" not in skylake


@pytest.mark.parametrize("event, count, why", [("unc_m_cas_count_sch0.rd", 1e6, "only some"),
                                               ("unc_m_cas_count.rd", 1e13, "any machine")])
def test_partial_and_impossible_counts_are_refused(read, event, count, why):
    result = read(stat([(event, count)]))
    assert "memory" not in result and why in unavailable(result)["DRAM bandwidth"]["why"]


def test_cache_misses_are_a_labelled_estimate(read):
    memory = read(stat([("cycles", 3e9), ("LLC-load-misses", 1e6)]))["memory"]
    assert memory["read_bytes_per_s"] == 64e6 and "misses" in memory["estimated_from"]


@pytest.mark.parametrize("late_ghz, drops", [(2.2, True), (2.9, False)])
def test_frequency_drop(read, late_ghz, drops):
    text = "".join(f"{i + 1}.000000000;1000.00;msec;task-clock;1000000000;100.00;;\n"
                   f"{i + 1}.000000000;{ghz * 1e9:.0f};;cycles;1000000000;100.00;;\n"
                   for i, ghz in enumerate([3] * 4 + [late_ghz] * 4))
    assert ("frequency-drop" in findings(read(text))) == drops


def pcm_screen(read_mb):
    return (f"|-- SKT  0 Mem Read (MB/s) :{read_mb:9.2f} --|"
            "|-- SKT  1 Mem Read (MB/s) :    10.00 --|\n"
            "|-- SKT  0 Mem Write(MB/s) :    20.00 --||-- SKT  1 Mem Write(MB/s) :    30.00 --|\n"
            "|-- SKT  0 PMM Read (MB/s):    500.00 --||-- SKT  1 PMM Read (MB/s):      0.00 --|\n"
            f"   \r|--  System DRAM Read Throughput(MB/s):  {read_mb + 10:.2f}   --|\n"
            "   \r|-- System DRAM Write Throughput(MB/s):  50.00   --|\n"
            f"   \r|--       System Read Throughput(MB/s):  {read_mb + 510:.2f}   --|\n")


def pcm_csv(separator):
    return """,,SKT0,SKT0,SKT0,SKT0,SKT1,SKT1,System,System,System
Date,Time,Ch0Read,Ch0Write,Mem Read (MB/s),Mem Write (MB/s),Mem Read (MB/s),Mem Write (MB/s),\
Read,Write,Memory
2024-01-31,23:59:59.000,   1.00,   2.00, 100.00,  20.00,  10.00,  30.00, 110.00,  50.00, 160.00
2024-02-01,00:00:01.000,   1.00,   2.00, 300.00,  20.00,  10.00,  30.00, 310.00,  50.00, 360.00
""".replace(",", separator)


@pytest.mark.parametrize("text", ["Update every 2 seconds\n" + pcm_screen(100) + pcm_screen(300),
                                  pcm_csv(","), pcm_csv(";")], ids=["boxes", "csv", "old-csv"])
def test_pcm_memory(read, text):
    result = read(text)
    memory = result["memory"]
    assert result["run"]["duration_s"] == 4
    assert [interval["read_bytes_per_s"] for interval in memory["intervals"]] == [110e6, 310e6]
    assert [(s["read_bytes_per_s"], s["write_bytes_per_s"]) for s in memory["sockets"]] == [
        (200e6, 20e6), (10e6, 30e6)]


def test_pcm_memory_with_its_start_or_end_cut_off(read):
    first, second = pcm_screen(100), pcm_screen(300)
    result = read(first[first.index("\r"):] + first + second[:second.index("\n") + 1])
    assert [interval["read_bytes_per_s"] for interval in result["memory"]["intervals"]] == [
        110e6, 110e6]
    assert "left out" in unavailable(result)["the end of pcm-memory's output"]["why"]

    result = read(second[:second.index("0.00 --|\n")] + "\n")
    assert [socket["read_bytes_per_s"] for socket in result["memory"]["sockets"]] == [300e6]
    assert "sockets may be missing" in unavailable(result)["the end of pcm-memory's output"]["why"]


def test_pcm_memory_of_the_first_versions(read):
    memory = read("-- ND0 Mem Read (MB/s):   12.50 --||-- ND1 Mem Read (MB/s):  2.00 --\n"
                  "--   System Read Throughput(MB/s):   14.50   --\n"
                  "--  System Write Throughput(MB/s):    3.00")["memory"]
    assert [socket["read_bytes_per_s"] for socket in memory["sockets"]] == [12.5e6, 2e6]
    assert memory["write_bytes_per_s"] == 3e6


def test_pcm_memory_refuses_what_is_no_rate(tmp_path):
    (tmp_path / "bad.txt").write_text(pcm_screen(-5))
    assert "line 1: '-5.00'" in whystall("report", tmp_path / "bad.txt", status=1).stderr


def test_real_pcm_memory():
    memory = report(reference("pcie/pcm/memory_skylake.txt"))["memory"]
    assert (memory["read_bytes_per_s"], memory["write_bytes_per_s"]) == (208.65e6, 251.77e6)
    assert memory["sockets"][1]["write_bytes_per_s"] == 113.46e6
