"""The web page's Platform and Slow calls tabs, in a real browser."""

import json
import platform
import shutil

import pytest
import test_io_import
from harness import program, report, whystall
from pages import assert_row, figures, selected, shown, write_page
from pastes import imported, save
from pci import FAKE_NIC
from plants import PLANT
from pmu import Machine
from test_io import PPS, carry, plug, record_nic
from test_memory import IMC, UPI
from test_memory_import import pcm_screen
from test_topdown import CYCLES, sapphire_rapids

HOSTILE = "<img src=x onerror=alert(1)>"

pytestmark = [pytest.mark.lengthy, pytest.mark.patient]


def record_server(folder, seconds):
    """Two scripted sockets and a NIC. DRAM reads and DDIO misses rise a third of the way in."""
    machine, step = Machine("icx", folder, sockets=2), seconds / 3
    machine.set_dimms(*((f"DIMM_{letter}1", "0", 3200) for letter in "ABCD"))
    plug(machine)
    carry(machine, 3, 2, written=PPS * 400, read=PPS * 160)
    machine.rate(IMC, 0x0f04, 1e7)
    machine.rate(IMC, 0x0f04, 5e7, socket=1, after_s=step)
    machine.rate(IMC, 0x3004, 5e6)
    machine.rate(UPI, 0x0f02, 2e8)
    for umask, rate in {0xcc43fe04: 1e6, 0xcc43fd04: 1e7, 0xc8f3fe04: 1e5, 0xc8f3fd04: 9e5}.items():
        machine.rate("uncore_cha_*", f"event=0x35,umask={umask}", rate)
    machine.rate("uncore_cha_*", "event=0x35,umask=0xcc43fe04", 3e7, after_s=step)
    record_nic(machine, seconds=seconds)
    return machine.recording


def press(page, selector, *keys):
    page.do("focus", selector)
    for key in keys:
        page.do("keyboard.press", key)


def test_the_platform_follows_the_range(browse, tmp_path):
    path = record_server(tmp_path, 0.8)
    page, whole = browse(write_page(tmp_path, path), "tab=platform"), report(path)
    assert whole["memory"]["total_bytes_per_s"] == shown(figures(page, "#dram")["total"])
    assert "theoretical peak" in page.text("#dram .rule")
    assert "fake" in page.text(f"[data-socket='1'] li li [data-address='{FAKE_NIC}']")
    (term,) = json.loads(whystall("explain", "--json", "DDIO").stdout)["terms"]
    assert term["meaning"] in page.tooltip("#ddio-1 h2 .term")
    assert "inbound writes" in page.tooltip("#pcie .chart-area")

    page.do("mouse.move", 0, 0)
    press(page, "#dram .chart-area", "End", *["Shift+ArrowLeft"] * 3, "Enter")
    part = report(path, *selected(page))
    memory, (cache,) = part["memory"], part["io_sockets"]
    assert memory["read_bytes_per_s"] > 1.02 * whole["memory"]["read_bytes_per_s"]
    assert memory["read_bytes_per_s"] == shown(figures(page, "#dram")["read"])
    assert memory["dram_pct"] == shown(figures(page, "#dram")["of peak"])
    assert memory["upi_bytes_per_s"] == shown(figures(page, "#upi")["sent"])
    assert memory["sockets"][1]["ghz"] == shown(figures(page, "#frequency")["socket 1"][:-3])
    # The counters take turns, and a busy machine may leave one kind out of so short a range.
    misses = {way: shown(text) for way, text in figures(page, "#ddio-1").items() if "misses" in way}
    assert misses and misses == {f"{way} misses": cache[f"ddio_{way}_miss_pct"]
                                 for way in ("write", "read") if f"ddio_{way}_miss_pct" in cache}
    card = next(device for device in part["pcie"] if device.get("address") == FAKE_NIC)
    assert_row(page.table("devices")[0], card, "inbound_write_bytes_per_s")

    page.go_to("Slow calls")
    assert "--call" in page.text(".empty")


def test_top_down_ipc_and_counters_follow_the_range(browse, tmp_path):
    machine = Machine("spr", tmp_path, threads_always_run=True)
    for config, per_s in sapphire_rapids()[0].items():
        machine.rate("cpu", config, per_s)
    later = {"topdown-retiring": 0.48, "topdown-be-bound": 0.42, "topdown-fe-bound": 0.05,
             "topdown-bad-spec": 0.05, "topdown-fetch-lat": 0.03, "topdown-br-mispredict": 0.03,
             "instructions": 0.48, "branch-misses": 0.001}
    for event, share in later.items():
        machine.rate("cpu", event, share * 6 * CYCLES, after_s=0.3)
    whole = machine.record("-e", "branch-misses", "--", program("sampled/spots"), "chase", 800)
    page = browse(write_page(tmp_path, machine.recording), "to=0.5")
    part = report(machine.recording, *selected(page))
    assert part["cpu"]["ipc"] < whole["cpu"]["ipc"] - 0.1
    assert part["cpu"]["ipc"] == shown(figures(page, "#top-down")["IPC"])
    for node in "retiring", "frontend_bound", "memory_bound":
        assert part["cpu"]["topdown_pct"][node] == shown(page.text(f"[data-node={node}] .share"))
    assert part["cpu"]["topdown_pct"]["frontend_bound"] == shown(
        page.text("[data-row=top-down] [data-key=frontend_bound] b"))
    assert_row(page.table("counters")[0], part["counters"][0], "per_s")

    page.go_to("Bottom-up")
    page.do("click", "button:text-is('Thread')")
    assert_row(page.table("functions")[0], part["cpu"]["threads"][0], "ipc")


def test_the_platform_of_other_tools_files(browse, tmp_path):
    table = test_io_import.HEADING + test_io_import.ROWS + test_io_import.CARD
    files = save(tmp_path, table.replace("Acme Fast NIC", HOSTILE), pcm_screen(100))
    page, expected = browse(write_page(tmp_path, *files), "tab=platform"), imported(*files)
    card = next(device for device in expected["pcie"] if "utilisation_pct" in device)
    (row,) = (row for row in page.table("devices") if HOSTILE in row["label"])
    assert_row(row, card, "inbound_write_bytes_per_s", "upstream_utilisation_pct")
    assert expected["memory"]["total_bytes_per_s"] == shown(figures(page, "#dram")["total"])
    assert "DDIO" in page.texts("#not-measured dt")
    assert "--peak" in page.text("#dram") and not page.texts("img")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs patched calls")
def test_slow_calls_from_the_histogram_to_the_inside_of_one(browse, tmp_path, recording):
    plant = shutil.copy(PLANT, tmp_path / HOSTILE)
    whystall("record", "-o", recording, "--call", "work", "--", plant, 1_500_000, "callee,cold")
    page = browse(write_page(tmp_path, recording), "tab=slow-calls", colorScheme="dark")
    (call,) = report(recording)["calls"]
    assert call["count"] == shown(figures(page, "#call")["calls"])
    assert HOSTILE in page.text("#call") and not page.texts("img")
    longest = max(call["outliers"], key=lambda outlier: outlier["duration_ns"])
    assert_row(page.table("outliers")[0], longest, "duration_ns", "index")

    press(page, "#durations .chart-area", "Home")
    calls, _, longer = page.texts("#tooltip dd")
    assert call["count"] == int(calls.replace(",", "")) + int(longer.replace(",", ""))
    press(page, "#gaps .chart-area", "Home")
    assert call["gaps"][0]["mean_ns"] == shown(page.texts("#tooltip dd")[1])

    if page.texts("#causes .more"):
        page.do("click", "#causes .more button")
    press(page, "#causes tr[data-focus$=callee]", "Enter")
    assert {row["cause"].split()[0] for row in page.table("outliers")} == {"callee"}
    press(page, "#outliers tbody tr", "Enter")
    assert "rebuild_table" in page.text(".waterfall")
    page.do("click", "#outliers .chip")

    assert "median" in page.tooltip("#heat-map .chart-area")
    box = page.box("#heat-map .chart-area")
    for share, button in (0.7, "mouse.down"), (0.99, "mouse.up"):
        page.do("mouse.move", box["x"] + share * box["width"], box["y"] + box["height"] / 2)
        page.do(button)
    (part,) = report(recording, *selected(page))["calls"]
    assert 0 < part["count"] < call["count"]
    assert part["count"] == shown(figures(page, "#call")["calls"])
    assert part["p99_ns"] == shown(figures(page, "#call")["p99"])
    assert len(part["outliers"]) == shown(page.text("#outliers .card-head > .quiet").split()[0])
