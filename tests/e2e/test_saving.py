"""Every text importer gives the same report, however its input was saved or pasted."""

import csv
import io
import json
import re
import zipfile

import pytest
import test_ethtool as ethtool
import test_io_import as pcie
import test_memory_import as memory
import test_perf_stat as stat
import test_perf_text as profile
import test_xdp_import as xdp
from harness import ROOT, unavailable, whystall
from pastes import imported, refusal, save
from pci import Device

pytestmark = pytest.mark.patient

DUMPS = "".join(f"{1700000000.5 + at}\n{ethtool.dump(ethtool.MLX5, at)}" for at in (0, 2))
LSCPU = "Vendor ID:  AuthenticAMD\nCPU family: 26\nModel:      2\nStepping:   1\n"
METRICS = """[
  {"MetricName": "cpi", "MetricExpr": "cycles / instructions", "BriefDescription": "Café"}
]
"""

# By importer: the section that it fills, a sample, and its separator if it is a table.
SAMPLES = {
    "perf_script": ("profile", profile.SCRIPT, None),
    "folded": ("profile", profile.STACKS, None),
    "perf_stat": ("cpu", stat.plain(), None),
    "perf_stat -x": ("cpu", stat.rows(",", prefix=["1.000100000"]), ","),
    "perf_stat -j": ("cpu", stat.json_lines(), None),
    "perf_table": ("cpu", "#      time  %  tma_retiring %  tma_backend_bound\n"
                          " 1.000100000  25.5  61.5\n 2.000200000  27.5  60.5\n", None),
    "perf_table -x": ("cpu", "time,%  tma_retiring,%  tma_backend_bound,\n"
                             "1.000100000,25.5,61.5,\n2.000200000,27.5,60.5,\n", ","),
    "toplev": ("cpu", stat.TOPLEV, None),
    "toplev -x": ("cpu", stat.TOPLEV_CSV, ","),
    "lscpu": ("cpu", "  1000  ls_not_halted_cyc  (50.00%)\n  3000  ex_ret_ops\n" + LSCPU, None),
    "pcm_memory": ("memory", memory.pcm_screen(100).replace("   \r", ""), None),
    "pcm_memory -csv": ("memory", memory.pcm_csv(","), ","),
    "ethtool": ("nics", DUMPS, None),
    "ethtool periods": ("nics", ethtool.period(ethtool.MLX5), None),
    "mpstat": ("napi", xdp.mpstat(), None),
    "xdp_rxq_info": ("napi", xdp.RXQ_INFO, None),
    "napi_monitor": ("napi", xdp.NAPI_MONITOR, None),
    "lspci": ("pcie", Device("03:00.0").verbose(), None),
    "pcm_iio": ("pcie", "Socket1\n" + pcie.HEADING + pcie.ROWS + pcie.CARD, None),
    "pcm_iio -csv": ("pcie", pcie.CSV, ","),
    "pcm_pcie": ("pcie", "Update every 2 seconds\n" + pcie.PCM_PCIE, None),
    "pcm_pcie -csv": ("pcie", "Skt,PCIRdCur,ItoM\n0,10000000,20000000\n1,3000,4000\n", ","),
    "perf_iostat": ("pcie", pcie.IOSTAT, None),
    "scaling_table": ("scaling", "cores,Mpps,IPC\n1,1.5,2.1\n2,3,2\n4,4.5,1\n", ","),
}


def each_line(form):
    return lambda text: "".join(form.format(line) for line in text.splitlines())


def as_sheet(rows, **dialect):
    """As a spreadsheet saves them, each as long as the longest and then some."""
    out, width = io.StringIO(), max(map(len, rows)) + 2
    csv.writer(out, **dialect).writerows(row + [""] * (width - len(row)) for row in rows)
    return out.getvalue()


def with_commas(rows):
    return [[re.sub(r"^([\d: ]+)\.(\d+)$", r"\1,\2", cell) if cell.count(":") != 1 else cell
             for cell in row] for row in rows]


def interrupted(text):
    start = text.rstrip("\n").rfind("\n") + 1
    return f"{text[:start]}^C{text[start:]}"


OF_TEXT = {
    "by Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with bare returns": lambda text: text.replace("\n", "\r"),
    "in a terminal's log": lambda text: each_line("\x1b[1;32m{}\x1b[0m \r\r\n")(interrupted(text)),
    "quoted twice": each_line("> > {}\n"),
    "in a mail": lambda text: (
        "Hi,\n\n4 queues are enough, I think. Here is\n2 runs-worth of output:\n\n"
        f"[root@dut ~]# ./measure.sh\n{text}[root@dut ~]# \n\nThanks\n"),
    "from a web page": lambda text: "```\n" + text.replace("  ", "\u00a0 ") + "```\n",
    "indented and double-spaced": each_line("    {}\n\n"),
    "in one column of a sheet": lambda text: as_sheet([[line] for line in text.splitlines()],
                                                      quoting=csv.QUOTE_ALL),
}
OF_TABLES = {
    "in German": lambda rows: "sep=;\n" + as_sheet(with_commas(rows), delimiter=";"),
    "with decimal commas in quotes": lambda rows: as_sheet(with_commas(rows)),
    "all in quotes": lambda rows: as_sheet(rows, quoting=csv.QUOTE_ALL),
    "with tabs": lambda rows: as_sheet(rows, delimiter="\t"),
    "with titles and blank rows": lambda rows: as_sheet(
        [["Router, May 2024"], ["Run", "second"], *(each for row in rows for each in ([], row))]),
}


def read(text):
    result = whystall("report", "--json", "-", input=text, status=None)
    return json.loads(result.stdout) if result.stdout else result.stderr


def test_every_importer_has_a_sample():
    listed = re.findall(r"&(\w+)_importer,", (ROOT / "src/import/importers.c").read_text())
    assert {name.split()[0] for name in SAMPLES} == set(listed) - {"perf_data"}


@pytest.mark.parametrize("name", SAMPLES)
def test_saving_changes_nothing(name):
    section, text, separator = SAMPLES[name]
    clean = read(text)
    assert clean[section]
    saved = {how: change(text) for how, change in OF_TEXT.items()}
    if separator:
        rows = list(csv.reader(text.splitlines(), delimiter=separator))
        saved.update({how: change(rows) for how, change in OF_TABLES.items()})
    assert [how for how in saved if read(saved[how]) != clean] == []

    # Without its line end, the last figure may have lost digits.
    cut = read(text.rstrip("\n"))
    assert cut == clean or "cut short" in str(cut["unavailable"])


@pytest.mark.parametrize("name, cell, spoiled, line", [
    ("perf_stat -x", "1.000100000,3600", "#REF!,3600", 3),
    ("perf_table -x", "25.5", "#DIV/0!", 2),
    ("perf_table -x", "2.000200000", "n/a", 3),
    ("toplev -x", "41.5", "NaN", 5),
    ("toplev", "Backend_Bound.Memory_Bound.CXL", "...CXL", 4),
    ("pcm_iio -csv", ",1000000000,", ",,", 2),
    ("pcm_memory -csv", "2024-01-31", "#VALUE!", 3),
    ("mpstat", "00:00:02    1", "00:00:02 1024", 11),
    ("scaling_table", "4.5", "#N/A", 4),
])
def test_a_line_that_is_left_out_is_named(name, cell, spoiled, line):
    result = read(SAMPLES[name][1].replace(cell, spoiled))
    assert unavailable(result)["part of standard input"]["why"].startswith(f"line {line} ")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "latin-1"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    counts, metrics = save(tmp_path, stat.plain(), "")
    metrics.write_bytes(METRICS.encode(encoding))
    assert "not UTF-8 text; save it as UTF-8" in refusal("--metrics", metrics, counts)
    counts.write_bytes(stat.plain(title="café").encode(encoding))
    assert "not UTF-8 text; if it is a tool's output, save it as UTF-8" in refusal(counts)


def test_a_workbook_is_refused_with_the_remedy(tmp_path):
    with zipfile.ZipFile(tmp_path / "rates.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "")
    assert "save it as CSV" in refusal(tmp_path / "rates.xlsx")


def test_a_file_of_metrics_may_come_from_windows_or_a_pipe(tmp_path):
    counts, metrics = save(tmp_path, stat.plain(), OF_TEXT["by Windows"](METRICS))
    piped = whystall("report", "--json", "--metrics", "/dev/stdin", counts, input=METRICS)
    for result in imported("--metrics", metrics, counts), json.loads(piped.stdout):
        assert result["metrics"][0]["value"] == pytest.approx(1 / 1.8)
