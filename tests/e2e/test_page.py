"""report --html: the file, the timeline and the Summary, in a real browser."""

import base64
import json
import re
import subprocess
import time
import zlib

import pytest
import test_io_import
import test_perf_stat
from dpdk import needs_dpdk
from harness import WHYSTALL, program, report, whystall
from pages import assert_row, figures, page_data, selected, shown, write_page
from pastes import imported, save
from test_io_verdict import M, mlx5, mpstat
from test_memory_import import pcm_screen
from test_pipelines import SLOW, pipeline

pytestmark = pytest.mark.patient

in_browser = pytest.mark.lengthy


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """A program that computes in timed calls and then sleeps: its recording and its page."""
    folder = tmp_path_factory.mktemp("steps")
    path = folder / "run.why"
    whystall("record", "-o", path, "--call", "crunch", "-F", 999, "--",
             program("report/phases"), 0.6)
    return path, write_page(folder, path)


@pytest.fixture(scope="module")
def dataplane(tmp_path_factory):
    """The same for a DPDK pipeline whose worker slows down on the way."""
    folder = tmp_path_factory.mktemp("dataplane")
    path = folder / "run.why"
    with pipeline("ring=1024") as target:
        command = [WHYSTALL, "record", "-o", path, "-d", "1.2", "-p", str(target.pid)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL):
            time.sleep(0.4)
            target.set(SLOW)
    return path, write_page(folder, path)


def test_the_page_holds_the_json_report_and_the_glossary(steps, tmp_path):
    path, html = steps
    data, expected = page_data(html), report(path)
    assert data["report"].keys() == expected.keys()
    for key in "run", "verdict", "findings", "unavailable":
        assert data["report"][key] == expected[key]
    assert json.loads(whystall("explain", "--json", "spin").stdout)["terms"][0] in data["glossary"]
    assert whystall("report", "--html", "-", path).stdout == html.read_text()

    part = page_data(write_page(tmp_path, "--from", 0.25, "--to", 0.5, path))
    assert [part["buckets"][key] for key in ("first_ns", "bucket_ns", "count")] == [2e8, 1e8, 3]


def test_mistakes_are_refused(steps, tmp_path):
    path, _ = steps
    before = path.read_bytes()
    assert "is a recording" in whystall("report", "--html", path, path, status=1).stderr
    assert path.read_bytes() == before
    assert "cannot create" in whystall("report", "--html", tmp_path, path, status=1).stderr
    assert "--json" in whystall("report", "--html", "-", "--json", path, status=2).stderr


@in_browser
def test_a_threads_id_is_no_quantity_and_a_wait_starts_in_the_program(browse, steps, tmp_path):
    text = steps[1].read_text()
    packed = re.search(r"id=data>([^<]*)<", text)[1]
    data = zlib.decompress(base64.b64decode(packed)).replace(
        b'"evidence":[{', b'"evidence":[{"name":"tid","value":20210,"unit":""},{')
    (tmp_path / "run.html").write_text(
        text.replace(packed, base64.b64encode(zlib.compress(data)).decode()))
    page = browse(tmp_path / "run.html")
    assert figures(page, "#verdict")["tid"] == "20210"
    call = report(steps[0])["waits"][0]["wait_call"]
    assert page.texts("#waits .code")[0].startswith(call)


@in_browser
def test_the_file_can_ask_for_nothing_and_says_when_it_is_cut(browse, steps, tmp_path):
    page = browse(steps[1])
    with pytest.raises(AssertionError, match="Content Security Policy"):
        page.run("() => fetch(location.href)")

    start, data = steps[1].read_text().split("id=data>")
    (tmp_path / "cut.html").write_text(f"{start}id=data>{data[:400]}{data[data.index('<'):]}")
    assert "cannot be read" in browse(tmp_path / "cut.html", ready=".empty").text("h2")


@in_browser
def test_dragging_filters_as_from_and_to_do_and_the_url_keeps_the_view(browse, steps):
    path, html = steps
    page, whole = browse(html), report(path)
    assert page.text(".headline") == whole["verdict"]["summary"]
    assert not page.texts(".whole-run")

    page.drag(0.2, 0.42)
    state, part = page.state(), report(path, *selected(page))
    assert float(state["from"]) * 10 == pytest.approx(round(float(state["from"]) * 10))
    assert 0 < part["profile"]["samples"] < whole["profile"]["samples"]
    assert_row(page.table("hottest")[0], part["profile"]["functions"][0], "self_pct")
    assert_row(page.table("threads")[0], part["threads"][0], "cpu_pct", "involuntary_switches")
    assert_row(page.table("timed")[0], part["calls"][0],
               "count", "p50_ns", "p99_ns", "max_ns", "slow_calls")
    assert page.text(".headline") == whole["verdict"]["summary"]
    assert f"--from {state['from']} --to {state['to']}" in page.tooltip("#verdict .whole-run")

    threads = page.table("threads")
    page.do("reload")
    page.do("waitForSelector", ".chip")
    assert page.table("threads") == threads
    page.do("goBack")
    page.do("waitForSelector", ".chip", {"state": "detached"})
    assert_row(page.table("timed")[0], whole["calls"][0], "count", "p50_ns")


@in_browser
def test_the_timeline_by_pointer_and_by_keyboard_and_terms_in_both_themes(browse, steps):
    path, html = steps
    page = browse(html, colorScheme="dark")
    main = report(path)["threads"][0]
    lane = f"[data-track='threads/{main['tid']}']"
    assert main["cpu_pct"] == shown(page.text(f"{lane} [data-key=cpu_pct] b"))
    assert "CPU" in page.tooltip(f"{lane} canvas")

    page.do("mouse.move", 0, 0)
    page.do("focus", ".timeline-area")
    for key in "ArrowRight", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight":
        page.do("keyboard.press", key)
    part = report(path, "--from", 0.1, "--to", 0.4)
    assert "0.1 – 0.4 s" in page.tooltip()
    assert part["threads"][0]["cpu_pct"] == shown(page.text(f"{lane} [data-key=cpu_pct] b"))
    ranges = []
    for key in "Enter", "]", "Escape":
        page.do("keyboard.press", key)
        ranges.append(page.state())
    assert ranges[0] == {"from": "0.1", "to": "0.4"} and ranges[2] == {}
    assert float(ranges[1]["from"]) > 0.1

    (term,) = json.loads(whystall("explain", "--json", "self").stdout)["terms"]
    assert term["meaning"] in page.tooltip("#functions th .term")
    background = "() => getComputedStyle(document.body).backgroundColor"
    dark = page.run(background)
    page.do("click", "[aria-label='Use the light theme']")
    assert page.run(background) != dark


@needs_dpdk
@in_browser
def test_a_dataplane_from_its_verdict_to_its_rings(browse, dataplane):
    path, html = dataplane
    page, whole = browse(html), report(path)
    assert page.texts(".stage h3") == [
        "Wire ", "NIC ", "PCIe ", "Memory ", "Cores rx", "Ring work", "Cores worker", "Tx "]
    assert "not measured" in page.text("[data-stage=pcie]")
    assert page.texts("#not-measured dt") == [entry["what"] for entry in whole["unavailable"]]
    if whole["findings"][0]["id"] == "stage-behind":
        assert page.texts(".limiting h3") == ["Cores worker"]
        page.do("click", "#verdict .evidence")
        page.do("waitForSelector", "#rings.reached")
        assert 0 < page.box("#rings")["y"] < page.box("#timeline")["y"]

    page.drag(0.3, 0.8)
    part = report(path, *selected(page))["dpdk"]
    (queue,), (poller,), (port,) = part["queues"], part["threads"], part["ports"]
    assert queue["polls"] < whole["dpdk"]["queues"][0]["polls"]
    assert_row(page.table("queues")[0], queue, "polls", "rx_pps", "spin_pct", "mean_batch")
    assert_row(page.table("pollers")[0], poller, "rx_pps", "spin_pct", "stalls")
    assert_row(page.table("ports")[0], port, "rx_pps", "tx_pps", "missed_packets")
    assert_row(page.table("tx")[0], part["tx_queues"][0], "tx_pps")
    assert_row(page.table("rings")[0], part["rings"][0], "mean_used_pct", "dequeued_per_s")
    assert_row(page.table("pools")[0], part["mempools"][0], "free_mean", "free_min")
    assert port["rx_pps"] == shown(page.text("[data-row=packets] [data-key=rx_pps] b"))
    assert part["rings"][0]["mean_used_pct"] == shown(page.text("[data-stage=ring] p"))
    assert "whole run" in page.text("#pollers th:has-text('load')")

    size = max(range(1, len(queue["batches"])), key=queue["batches"].__getitem__)
    tooltip = page.tooltip(f"#queues .histogram > :nth-child({size})")
    assert f"{queue['batches'][size]:,}" in tooltip.split()


@in_browser
def test_other_tools_counters_give_the_hardware_views(browse, tmp_path):
    table = test_io_import.HEADING + test_io_import.ROWS + test_io_import.CARD
    nic = mlx5(80 * M, port=20 * M, outbound_pci_stalled_wr_events=1)
    files = save(tmp_path, nic, mpstat(40, 45), table, pcm_screen(100), test_perf_stat.TOPLEV)
    expected = imported("--link", "gen3x16", *files)
    page = browse(write_page(tmp_path, "--link", "gen3x16", *files))
    assert expected["verdict"]["limit"] == "pcie"
    assert page.texts(".limiting h3") == ["PCIe "]
    assert_row(page.table("nics")[0], expected["nics"][0], "offered_pps", "port_drop_pps")
    card = next(device for device in expected["pcie"] if "utilisation_pct" in device)
    assert_row(page.table("pcie")[0], card, "inbound_write_bytes_per_s", "utilisation_pct",
               "outbound_read_bytes_per_s")
    assert "used" in page.tooltip("#pcie .histogram > div")
    assert expected["memory"]["total_bytes_per_s"] == shown(page.text("#dram dd"))
    node = expected["cpu"]["bottleneck"]
    assert "bottleneck" in page.text(f"[data-node={node}]")
    assert expected["cpu"]["topdown_pct"][node] == shown(page.text(f"[data-node={node}] .share"))

    for tab in page.texts("nav a"):
        page.go_to(tab)
    page.go_to("Bottom-up")
    assert "whystall record" in page.text(".empty")
