"""Each limit of docs/limits.md that an input can pass.

The server's are in test_serve.py, and the largest in tests/unit/test_limits.c.
"""

import json
import os
import struct

import perf_files as files
import pytest
from harness import folded, report, running, unavailable, whystall
from pastes import refusal, save

pytestmark = pytest.mark.patient

COUNTS = "100,,cycles,9,100.00,,\n"
DEEPEST = 8192


def lines(form, count):
    return "".join(form.format(n) for n in range(count))


def rate(name):
    return f"Ethtool(eth0) stat: 1 (1) <= {name} /sec\n"


TEXTS = {
    "line 2: it is over 1 MB long; give": lambda: COUNTS + "x" * (2**20 + 1),
    "has over 10000000 lines; cut": lambda: "\n" * (10**7 + 1),
    "over 16384 distinct events; cut": lambda: lines("1,,ev_{},9,100.00\n", 16385),
    "only 65536 counters; leave": lambda: "NIC statistics:\n" + lines("c{}: 1\n", 65537),
    "make over 50000000 rates; cut": lambda: lines(rate("c{}"), 7100) + rate("c0") * 7100,
    "over 1024 interfaces; cut": lambda: lines("Settings for eth{}:\n", 1025),
    "over 512 nodes of top-down; cut": lambda: lines("Retiring.N{},1.0,% Slots\n", 513),
    "over 4096 ports, stacks and buses; cut": lambda: lines("{:04x}:00 1 1 1 1\n", 4097),
    "more than 4096 PCI devices; choose": lambda: lines("{:04x}:00:00.0 Bridge: A\n", 4097),
    "not a socket and the heading's 1 counts": lambda: "Skt,ItoM\n64,1\n",
    "no whole row": lambda: "Skt" + ",ItoM" * 32 + "\n0" + ",1" * 32 + "\n",
    "only 64 columns; keep": lambda: "cores" + ",Mpps" * 64 + "\n1" + ",1" * 64 + "\n",
    "only 10000 rows; average": lambda: "cores,Mpps\n" + "1,1\n" * 10001,
}


@pytest.mark.lengthy
@pytest.mark.parametrize("words", TEXTS)
def test_too_much_text(tmp_path, words):
    assert words in refusal(*save(tmp_path, TEXTS[words]()))


def test_a_table_may_start_with_49_other_lines(tmp_path):
    within, past = save(tmp_path, *("notes\n" * n + "cores,Mpps\n1,1\n2,2\n" for n in (49, 50)))
    assert report(within)["scaling"]
    assert "not a whystall recording" in refusal(past)


def test_curves_beyond_the_limit_are_left_out_in_words(tmp_path):
    table = "cores" + ",Mpps" * 32 + "\n1" + ",1" * 32 + "\n2" + ",2" * 32 + "\n"
    *fitting, last = save(tmp_path, *[table] * 8, "cores,Mpps\n1,1\n2,2\n")
    for paths, is_told in [(fitting, False), ([*fitting, last], True)]:
        result = report(*paths)
        assert len(result["scaling"]) == 256
        assert ("some curves" in unavailable(result)) == is_told


@pytest.mark.parametrize("sockets", [1024, 1025])
def test_sockets_beyond_the_limit_are_left_out_in_words(tmp_path, sockets):
    text = lines("1.000000000;S{};1;1000;;unc_m_cas_count.all;1000000000;100.00;;\n", sockets)
    result = report(*save(tmp_path, text), "--interval", 1)
    assert result["memory"]["total_bytes_per_s"] == 1024 * 64000
    assert ("some sockets" in unavailable(result)) == (sockets > 1024)


def test_a_large_file_is_refused_unread(tmp_path):
    counts, large = save(tmp_path, COUNTS, "")
    os.truncate(large, (256 << 20) + 1)
    assert "is over 256 MB; cut out" in refusal(large)
    assert "is over 64 MB; cut out" in refusal("--metrics", large, counts)


def test_a_device_that_never_ends(tmp_path):
    assert "not UTF-8 text" in refusal("/dev/zero")
    assert "not UTF-8 text" in refusal("--metrics", "/dev/zero", *save(tmp_path, COUNTS))


@pytest.mark.lengthy
def test_a_pipe_that_never_ends(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with running("sh", "-c", 'exec yes > "$0"', tmp_path / "fifo"):
        assert "is over 256 MB" in refusal(tmp_path / "fifo")


def test_what_cannot_be_piped(tmp_path):
    header = b"PERFILE2" + struct.pack("<8Q32x", 104, 0, 0, 0, 104, 17 << 30, 0, 0)
    for start, words in [(header, "a perf.data of over 16 GB; name the file"),
                         (b"\x89WHY\r\n\x1a\n", "cannot be read as a stream; name its file")]:
        reading, writing = os.pipe()
        with open(reading, "rb") as stdin, open(writing, "wb", 0) as never_closed:
            never_closed.write(start)
            assert words in whystall("report", "-", stdin=stdin, status=1).stderr


def metrics(**formulas):
    return json.dumps([{"MetricName": name, "MetricExpr": text} for name, text in formulas.items()])


def doubling(times):
    return {f"m{n}": f"m{n + 1} + m{n + 1}" for n in range(times)}


METRICS = {
    "JSON is nested more than 2048 deep; give": lambda: "[" * 3000,
    "nested more than 400 deep; simplify": lambda: metrics(a="(" * 401 + "1" + ")" * 401),
    "'a' is defined through itself; break": lambda: metrics(a="b + 1", b="a"),
    "more than 32 deep; write": lambda: metrics(**{f"m{n}": f"m{n + 1}" for n in range(50)}),
    "longer than 261120 bytes; simplify": lambda: metrics(**doubling(30)),
    "come to over 32 MB; give": lambda: metrics(**doubling(10), m10="1" + " " * 100000),
    "more than 4096 metrics; give": lambda: metrics(**{f"m{n}": "1" for n in range(4097)}),
    "a name has 1 to 128 bytes": lambda: metrics(**{"m" * 129: "1"}),
    "over 512 events; split": lambda: metrics(a=lines("(a{0} + b{0}) * ", 257) + "1"),
    "over 512 aliases; split": lambda: json.dumps(
        {"Metrics": [{"MetricName": "a", "Formula": "1", "Events": [{}] * 513}]}),
}


@pytest.mark.parametrize("words", METRICS)
def test_too_much_in_a_file_of_metrics(tmp_path, words):
    assert words in refusal("--metrics", *save(tmp_path, METRICS[words](), COUNTS))


def test_a_pattern_of_cpus_that_would_explode_matches_none(tmp_path):
    text = metrics(a="cycles * strcmp_cpuid_str(.{0,999}{999}{999})")
    own, counts = save(tmp_path, text, COUNTS)
    assert report(counts, "--cpu", "icx", "--metrics", own)["metrics"][0]["value"] == 0


def test_a_profile_is_read_up_to_its_limit_and_says_so(tmp_path):
    script = lines("a 1 1.000000: event{}: 401a00 poll+0x1 (/bin/a)\n", 1025)
    data = files.MadeUp(*range(4097))
    data.sample(0, 1, files.BASE)
    for path, words in [(*save(tmp_path, script), "over 1024 events"),
                        (data.save(tmp_path / "run.data"), "more events")]:
        result = report(path)
        assert words in unavailable(result)["part of the samples"]["why"]
        assert result["profile"]["samples"] == 1 and not result["run"]["complete"]


def test_a_perf_data_has_1024_calls_in_a_stack(tmp_path):
    data = files.MadeUp(files.CYCLES)
    data.map()
    data.sample(files.CYCLES, 1, *[files.addresses()["main"]] * 1030)
    path = data.save(tmp_path / "run.data")
    assert [stack.count("main") for stack in folded(path)] == [1024]
    assert report(path)["profile"]["truncated_stacks"] == 1


@pytest.mark.parametrize("size, is_whole", [(8, True), (64 << 20, False)])
def test_a_perf_data_describes_itself_in_64_mb(tmp_path, size, is_whole):
    """A header, one event, its samples, and a section with the host's name, which is a hole."""
    data, path = files.MadeUp(files.CYCLES), tmp_path / "run.data"
    data.sample(files.CYCLES, 1, files.BASE)
    event = data.head[24:104] + files.words(200, 8, 100 + files.CYCLES)
    header = b"PERFILE2" + files.words(104, 96, 104, 96, 208, len(data.body), 0, 0, 1 << 3, 0, 0, 0)
    path.write_bytes(header + event + data.body + files.words(4096, size))
    os.truncate(path, 4096 + size)
    result = report(path)
    assert result["profile"]["samples"] == 1 and result["run"]["complete"] == is_whole


def test_a_name_is_cut_at_256_kib(tmp_path):
    assert folded(*save(tmp_path, "main;" + "f" * 300_000 + " 1\n")) == {("main", "f" * 2**18): 1}


@pytest.mark.lengthy
def test_too_deep_a_stack_loses_its_outer_calls_and_is_counted(tmp_path):
    names = [f"f{n}" for n in range(DEEPEST + 5)]
    script = "a 1 1.000000: cycles:\n" + "".join(f"\t1a {name} (/a)\n" for name in names[::-1])
    for path in save(tmp_path, ";".join(names) + " 1\n", script):
        assert folded(path) == {tuple(names[5:]): 1}
        assert report(path)["profile"]["truncated_stacks"] == 1


@pytest.mark.lengthy
def test_every_view_walks_the_deepest_stack(tmp_path):
    names = ";".join(f"f{n % 7}" for n in range(DEEPEST - 1))
    one, other = save(tmp_path, f"{names};a 900\n{names};b 100\n", f"{names};b 1000\n")
    assert report(one)["profile"]["samples"] == 1000
    assert "b grew from 10.0% to 100%" in whystall("diff", one, other).stdout
    for command in (["report", one],
                    ["report", "--html", "/dev/stdout", one],
                    ["diff", "--svg", "/dev/stdout", one, other],
                    *(["export", "--format", form, one] for form in ("svg", "speedscope"))):
        assert "f6" in whystall(*command).stdout
    whystall("export", "--format", "pprof", "-o", tmp_path / "out.gz", one)
    assert (tmp_path / "out.gz").stat().st_size
