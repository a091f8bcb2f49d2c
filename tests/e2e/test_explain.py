"""`explain` knows whatever whystall shows or reads, under its vendor's name too."""

import functools
import json
import re

import pytest
import test_io_import
import test_perf_stat
import test_xdp_import
from harness import ROOT, needs_btf, reference, whystall
from pastes import imported, save
from test_ethtool import DRIVERS, period
from test_memory_import import pcm_screen

pytestmark = pytest.mark.patient

# Objects whose keys are data: the machine's settings, and events and nodes that the user chose.
FREE_FORM = {"settings", "counters", "topdown_pct"}


def explained(*words):
    return json.loads(whystall("explain", "--json", *words).stdout)["terms"]


@functools.cache
def listed():
    return {name for term in explained() for name in (term["name"], *term["aliases"])}


def unexplained(names, at_least):
    """Names that the list has as they are need no look-up of their own."""
    assert len(set(names)) >= at_least
    return sorted(name for name in set(names) - listed()
                  if whystall("explain", name, status=None).returncode)


def in_source(pattern, *files):
    return [name for file in files
            for name in re.findall(pattern, (ROOT / "src" / file).read_text())]


def figure_keys(value):
    if isinstance(value, list):
        for item in value:
            yield from figure_keys(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if type(item) in (int, float):
                yield key
            elif key not in FREE_FORM or isinstance(item, list):
                yield from figure_keys(item)


@pytest.mark.parametrize("typed, name, phrase", [
    (["IB write"], "inbound write", "packets it received"),
    (["ib", "READ", "(bytes)"], "inbound read", "packets it sends"),
    (["rx_discards_phy"], "port drops", "proves none of them"),
    (["[12]: rx_discards"], "ring drops", "no free descriptor"),
    (["tma_dram_bound"], "dram_bound", "part of memory_bound"),
    (["UOPS_ISSUED.ANY:u"], "uops_issued.any", "threw away"),
    (["spin_pct"], "spin", "not load"),
    (["irq_pct"], "interrupt time", "interrupt handlers"),
])
def test_a_term_is_found_as_people_type_it(typed, name, phrase):
    assert [term["name"] for term in explained(*typed)] == [name]
    assert phrase in " ".join(whystall("explain", *typed).stdout.split())


def test_a_node_comes_with_each_cpus_formula_and_its_helpers():
    (term,) = explained("fetch_latency")
    (zen4,) = [formula["lines"] for formula in term["formulas"] if "zen4" in formula["cpus"]]
    assert zen4[0] == "fetch_latency = 100 * (#slots * empty_fetches) / (#slots * cycles)"
    assert zen4[1].startswith("empty_fetches = ") and zen4[1].endswith("=6")
    assert f"On zen4:\n    {zen4[0]}\n" in whystall("explain", "fetch_latency").stdout


def test_a_slip_gets_a_suggestion_and_no_term_gets_the_list():
    assert "port drops" in whystall("explain", "port drpos", status=1).stderr
    index = " ".join(whystall("explain").stdout.split())
    assert all(term["name"] in index and term["meaning"].endswith(".") for term in explained())


def test_every_counter_of_every_driver():
    rows = in_source(r'\{ (LINK )?"([^"]+)", NIC_', "hardware/nic_drivers.c")
    assert not unexplained([("link." if link else "") + name for link, name in rows], 150)


@pytest.mark.lengthy
def test_every_top_down_node_and_built_in_event():
    nodes = in_source(r'NODE\(\d, "(\w+)"', "hardware/metrics/meanings.c")
    tables = (f"hardware/metrics/{vendor}.c" for vendor in ("intel", "amd", "arm"))
    assert not unexplained(nodes, 20)
    assert not unexplained(in_source(r'\{ "([^"]+)",\s+"\w+=', *tables), 80)


@pytest.mark.lengthy
def test_every_column_of_other_tools():
    pcm = in_source(r'\{ "([^"]+)", (?:\{ )?IO_', "import/io/iio_columns.c", "import/io/pcm_pcie.c")
    assert not unexplained(pcm, 35)
    assert not unexplained(in_source(r'"(%[a-z]{3,}|\w+/s)"', "import/napi/mpstat.c"), 12)
    assert not unexplained(re.findall(r"[A-Z][\w ]*\(MB/s\)", pcm_screen(100)), 3)


def test_every_column_of_real_machines():
    text = "\n".join(path.read_text() for path in reference("pcie/pcm").iterdir())
    headings = re.findall(r"(?m)(?:IB write|^Skt).*$", text)
    columns = [name.strip() for line in headings for name in re.findall(r"[^|,]+", line)]
    columns += re.findall(r"[A-Z][\w. ]*\([MT]B?/s\)", text)
    assert not unexplained(filter(None, columns), 30)


@needs_btf
@pytest.mark.lengthy
def test_every_figure_of_a_report(record, tmp_path):
    samples = [
        *([period(rates)] for rates in DRIVERS.values()),
        [test_xdp_import.RXQ_INFO, test_xdp_import.NAPI_MONITOR,
         test_xdp_import.mpstat()],
        [test_io_import.HEADING + test_io_import.ROWS + test_io_import.CARD],
        [test_io_import.CSV], [test_io_import.PCM_PCIE], [test_io_import.IOSTAT],
        [pcm_screen(100)], [test_perf_stat.plain()], [test_perf_stat.TOPLEV],
    ]
    reports = [imported("--link", "gen3x16", *save(tmp_path, *texts)) for texts in samples]
    reports.append(record("-d", 0.3, "--call", "libc:clock_nanosleep", "-F", 999, "--nic", "lo",
                          "--", "sleep", 0.2))
    reports.append(json.loads(whystall("pcie", "--link", "gen3x16", "--json").stdout))
    assert not unexplained(list(figure_keys(reports)), 150)
