"""perf.data, held against what perf itself reads in the same file."""

import collections
import functools
import json
import os
import random
import re
import shutil
import struct
import subprocess

import perf_files as files
import pytest
from harness import WHYSTALL, folded, needs_root, program, reference, report, unavailable, whystall
from pages import write_page
from pastes import refusal
from perf_files import BUSY, MadeUp, own_samples, perf, perf_record, perf_samples

pytestmark = pytest.mark.patient

PLANTED = "sixty", "thirty", "ten"
DWARF = "-e", "cpu-clock", "--call-graph", "dwarf"
FORMS = {
    "flat.data": ("-e", "cpu-clock"),
    "dwarf.data": DWARF,
    "compressed.data": (*DWARF, "-z"),
    "dwarf.pipe": (*DWARF, "--buildid-mmap"),
    "compressed.pipe": (*DWARF, "-z"),
    "events.data": ("-g", "-e", "page-faults/period=1/,task-clock"),
    "leader.data": ("-g", "-e", "{cpu-clock,page-faults}:S"),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def own_cache(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)


@pytest.fixture(scope="module")
def recorded(home):
    """The file of one of FORMS."""
    return lambda name: (home / name if (home / name).exists()
                         else perf_record(home / name, "-F", 2000, *FORMS[name]))


@functools.cache
def whole_report(path):
    return report(path)


def names(result):
    return {function["name"] for function in result["profile"]["functions"]}


def samples_by_event(result):
    profiles = result["profile"], *result.get("event_profiles", [])
    return {each["event"]: each["samples"] for each in profiles}


def missing(result):
    return [what for what in unavailable(result) if what.startswith("names in")]


@pytest.mark.parametrize("form", FORMS)
def test_samples_are_those_that_perf_finds(recorded, form):
    path = recorded(form)
    result, expected = whole_report(path), perf_samples(path)
    profile = result["profile"]
    assert samples_by_event(result) == collections.Counter(event for event, _, _ in expected)
    assert profile["event"].endswith("-clock") and result["run"]["complete"]

    own = own_samples(result)
    for name in PLANTED:
        assert own[name] == sum((event, symbol) == (profile["event"], name)
                                for event, _, symbol in expected) > 0
    if form in ("events.data", "dwarf.data", "compressed.pipe"):
        stack = max(stacks := folded(path), key=stacks.get)
        assert stack[-4:] == ("main", "split", "sixty", "burn")
        assert (stack[0] == "_start") == ("dwarf" in FORMS[form])
    for other in result.get("event_profiles", []):
        assert other["events"] == sum(period for event, period, _ in expected
                                      if event == other["event"])


def test_shares_are_those_of_perf_report(tmp_path):
    """Without inlined functions, and with periods that differ."""
    binary = tmp_path / "app"
    subprocess.run(["objcopy", "--strip-debug", BUSY, binary], check=True)
    path = perf_record(tmp_path / "run.data", *FORMS["leader.data"], command=(binary, "split", 50))
    text = perf("report", "--stdio", "--no-children", "--no-group", "-g", "none", "-s", "sym",
                "-i", path, home=tmp_path).decode()
    shares = dict(map(reversed, reversed(re.findall(r"([\d.]+)% +\[\.\] (\w+)", text))))
    ours = {each["name"]: each["self_pct"] for each in report(path)["profile"]["functions"]}
    for name in PLANTED:
        assert ours[name] == pytest.approx(float(shares[name]), abs=0.01)


@pytest.mark.parametrize("form", ["dwarf.data", "compressed.pipe"])
def test_standard_input(recorded, form):
    piped = subprocess.run([WHYSTALL, "report", "--json", "-"], input=recorded(form).read_bytes(),
                           capture_output=True, check=True)
    assert json.loads(piped.stdout)["profile"] == whole_report(recorded(form))["profile"]


@pytest.mark.lengthy
def test_every_view_of_a_report(recorded, tmp_path, browse):
    path = recorded("dwarf.data")
    whole = whole_report(path)
    assert whole["machine"]["kernel"] == os.uname().release
    assert whole["threads"][0]["name"] == BUSY.name[:15]
    assert re.search(r"cpu-clock samples at 2000 Hz", whystall("report", path).stdout)
    middle = whole["run"]["duration_s"] / 2
    halves = [report(path, side, middle)["profile"]["samples"] for side in ("--from", "--to")]
    assert sum(halves) == whole["profile"]["samples"] and min(halves) > 0
    listing = whystall("report", "--annotate", "sixty", path).stdout
    assert "burn.h" in listing
    assert re.search(r"% +[0-9a-f]+ +(mov|add|cmp|ldr|str|j)", listing)
    page = browse(write_page(tmp_path, path), "tab=bottom-up&group=cpu")
    assert "CPU not recorded" in page.table("functions")[0]["name"]


def test_an_export_never_replaces_a_perf_data(recorded, tmp_path):
    path = shutil.copy(recorded("flat.data"), tmp_path)
    assert "would destroy" in refusal("--html", path, path)


def test_forks_and_execs_are_followed(tmp_path):
    command = BUSY, "exec", 20, program("profile/busy"), "fork", 20
    stacks = folded(perf_record(tmp_path / "run.data", *DWARF, command=command))
    assert {stack[-4:-1] for stack in stacks if stack[0] == "_start"} >= {
        ("main", "execs", "before_exec"), ("main", "forks", "in_child")}


@needs_root
@pytest.mark.lengthy
@pytest.mark.parametrize("name, stacks", [("run.data", "fp"), ("run.pipe", "dwarf")])
def test_the_running_kernel_is_named(tmp_path, name, stacks):
    path = perf_record(tmp_path / name, "-N", "-e", "cpu-clock", "--call-graph", stacks,
                       command=(BUSY, "read", 30), with_kernel=True)
    script = tmp_path / "script.txt"
    script.write_bytes(perf("script", "--no-inline", "-i", path, home=tmp_path))
    ours, perfs = ({stack: count for stack, count in folded(each).items() if "vfs_read" in stack}
                   for each in (path, script))
    assert sum(ours.values()) == sum(perfs.values()) > 0
    assert any("main" in stack for stack in ours)


@pytest.mark.lengthy
def test_a_rebuilt_program_lends_no_names(tmp_path, monkeypatch):
    binary = shutil.copy(BUSY, tmp_path / "app")
    command = binary, "split", 30
    with_ids, without = (perf_record(tmp_path / name, "-e", "cpu-clock:u", command=command)
                         for name in ("run.data", "run.pipe"))
    assert "sixty" in names(report(without))
    binary.unlink()
    shutil.copy(program("profile/busy"), binary)
    monkeypatch.setenv("HOME", "/nonexistent")
    for path in with_ids, without:
        result = report(path)
        assert "sixty" not in names(result) and "app" in missing(result)[0]
        assert result["profile"]["functions"][0]["name"].startswith("app+0x")

    monkeypatch.setenv("HOME", str(tmp_path))
    assert "Instructions" in whystall("report", "--annotate", "sixty", with_ids).stdout

    # Only a debug file is left.
    (cached,) = (tmp_path / ".debug").glob(f"**/app/{files.build_id(BUSY)}")
    (cached / "elf").unlink()
    subprocess.run(["objcopy", "--only-keep-debug", BUSY, cached / "debug"], check=True)
    assert own_samples(report(with_ids))["sixty"] > 0


def test_another_kernel_is_named_only_from_its_own_symbols(tmp_path, monkeypatch):
    start, module, identity = 0xffffffff_81000000, 0xffffffff_c0000000, "ab" * 20
    monkeypatch.setenv("PERF_BUILDID_DIR", str(tmp_path))

    def functions(moved):
        data = MadeUp(files.CYCLES)
        data.head += files.record(files.BUILD_ID, struct.pack("<i24s", -1, bytes.fromhex(identity))
                                  + b"[kernel.kallsyms]\0", files.KERNEL)
        for at, name in (start + moved, b"[kernel.kallsyms]_text"), (module, b"/lib/ice-x.ko.xz"):
            place = files.words(2**32 - 1, at, 1 << 20, at)
            data.note(files.MMAP, place + name + b"\0", files.KERNEL)
        data.sample(files.CYCLES, 1, module + 8, start + moved + 0x1008, mode=files.KERNEL)
        return set(folded(data.save(tmp_path / "run.data")))

    assert functions(0) == {("[kernel]", "[ice_x]")}
    assert missing(report(tmp_path / "run.data")) == ["names in the kernel"]
    folder = tmp_path / ".build-id" / identity[:2] / identity[2:]
    folder.mkdir(parents=True)
    (folder / "kallsyms").write_text(
        f"{start:x} T _text\n{start + 0x1000:x} T net_rx\n{module:x} t ice_poll\t[ice_x]\n")
    assert functions(0) == {("net_rx", "ice_poll")}
    assert functions(0x200000) == {("net_rx", "[ice_x]")}


def planted_cpi(path, event, left, right):
    at = files.addresses()
    data = MadeUp(files.CYCLES, event)
    data.map()
    for _ in range(150):
        for name, period in ("forks", left), ("execs", right):
            data.sample(files.CYCLES, 1000, at[name], at["main"] + 1)
            data.sample(event, period, at[name], at["main"] + 1)
    return data.save(path)


@pytest.mark.lengthy
@pytest.mark.parametrize("event, periods, key, figures, legend", [
    (files.INSTRUCTIONS, (300, 3000), "ipc", (0.3, 3), "IPC under 0.4"),
    (files.BACKEND_STALLS, (900, 100), "stalled_cycles_pct", (90, 10), "over 80% of cycles"),
])
def test_the_cpi_flame_graph(tmp_path, browse, event, periods, key, figures, legend):
    path = planted_cpi(tmp_path / "run.data", event, *periods)
    functions = {each["name"]: each for each in report(path)["profile"]["functions"]}
    assert (functions["forks"][key], functions["execs"][key]) == pytest.approx(figures)
    svg = whystall("export", "--format", "svg", "--color", "cpi", path).stdout
    colours = dict(reversed(pair) for pair in re.findall(r"class='frame (\S+)'.*<title>(\w+)", svg))
    assert (colours["forks"], colours["execs"], colours["main"]) == ("ipc0", "ipc4", colours["all"])
    assert legend in svg
    if key == "ipc":  # test_drill.py has that page
        return
    page = browse(write_page(tmp_path, path), "tab=bottom-up")
    page.do("click", "button:text-is('Flame graph')")
    page.do("click", "button:text-is('CPI')")
    assert legend in page.text(".flame-legend")


def test_records_are_put_in_order_and_branches_give_callers(tmp_path):
    at = files.addresses()
    data = MadeUp(files.CYCLES, lbr=True)
    data.sample(files.CYCLES, 1, at["loads"],
                branches=[(at["split"], at["loads"]), (at["main"], at["split"])])
    data.body += files.record(files.ROUND_END)
    data.map(time=data.time - 1)
    data.note(files.LOST, files.words(100, 42))
    path = data.save(tmp_path / "run.data")
    assert folded(path) == {("main", "split", "loads"): 1}
    assert report(path)["profile"]["lost_samples"] == 42


def test_deferred_callers_are_missed_and_not_taken_for_none(tmp_path):
    data = MadeUp(files.CYCLES)
    data.map()
    data.sample(files.CYCLES, 1, files.addresses()["loads"], 2**64 - 640, 1)
    result = report(data.save(tmp_path / "run.data"))
    assert result["profile"]["truncated_stacks"] == 1
    assert "perf script" in unavailable(result)["callers"]["remedy"]


def test_padded_compression_may_cut_records_anywhere(tmp_path):
    plain = planted_cpi(tmp_path / "plain.data", files.INSTRUCTIONS, 1, 1)
    head = MadeUp(files.CYCLES, files.INSTRUCTIONS).head
    body = plain.read_bytes()[len(head):]
    # A zstd frame that is never ended, as perf leaves it, with one block that is stored as it is.
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + (len(body) << 3).to_bytes(3, "little") + body
    pieces = (frame[at:at + 1001] for at in range(0, len(frame), 1001))
    packed = tmp_path / "packed.data"
    packed.write_bytes(head + b"".join(files.record(83, files.words(len(p)) + p) for p in pieces))
    assert report(packed)["profile"] == report(plain)["profile"]


def test_diff_finds_the_function_that_grew(tmp_path):
    at = files.addresses()
    for name, weights in ("before", (6, 3, 1)), ("after", (6, 3, 6)):
        data = MadeUp(files.CYCLES)
        data.map()
        for function in random.Random(1).choices(["forks", "execs", "loads"], weights, k=1500):
            data.sample(files.CYCLES, 1000, at[function])
        data.save(tmp_path / name)
    text = whystall("diff", tmp_path / "before", tmp_path / "after").stdout
    assert "loads grew from" in text
    assert "both profiles" in refusal(tmp_path / "before", tmp_path / "after")


@pytest.mark.parametrize("form", ["dwarf.data", "compressed.data", "dwarf.pipe"])
def test_a_cut_file_gives_what_it_holds(recorded, tmp_path, form):
    whole, cut = recorded(form).read_bytes(), tmp_path / "cut"
    # Compressed samples come in a few large blocks, so that cut is in the last record.
    end = sum(struct.unpack_from("<QQ", whole, 40)) - 9 if "compr" in form else len(whole) * 2 // 3
    cut.write_bytes(whole[:end | 1])
    result = report(cut)
    assert 0 < result["profile"]["samples"] <= whole_report(recorded(form))["profile"]["samples"]
    assert result["profile"]["event"] == "cpu-clock" and "sixty" in names(result)
    assert not result["run"]["complete"]
    assert "cut short" in unavailable(result)["part of the samples"]["why"]


@pytest.mark.parametrize("form", ["dwarf.data", "dwarf.pipe"])
def test_a_file_cut_before_its_samples_is_refused(recorded, tmp_path, form):
    for size in 8, 50, 120:
        (tmp_path / "cut").write_bytes(recorded(form).read_bytes()[:size])
        assert "cut short" in refusal(tmp_path / "cut")


def test_an_unfinished_file_is_read_to_its_end(recorded, tmp_path):
    finished, path = recorded("dwarf.data"), tmp_path / "killed"
    whole = finished.read_bytes()
    offset, size = struct.unpack_from("<QQ", whole, 40)
    path.write_bytes(whole[:48] + bytes(8) + whole[56:offset + size])
    result = report(path)
    assert own_samples(result)["sixty"] == own_samples(whole_report(finished))["sixty"]
    assert "not finished" in unavailable(result)["part of the samples"]["why"]


def test_damage_never_crashes(recorded, tmp_path):
    chooser, path = random.Random(1), tmp_path / "damaged"
    for form in ["leader.data", "events.data", "compressed.pipe"] * 2:
        data = bytearray(recorded(form).read_bytes())
        for _ in range(20):
            end = chooser.choice([2000, len(data)])
            data[chooser.randrange(8, min(end, len(data)))] = chooser.choice([0, 1, 128, 255])
        path.write_bytes(data)
        assert whystall("report", path, status=None).returncode in (0, 1)


@pytest.mark.lengthy
def test_what_is_not_read_is_refused(tmp_path):
    (tmp_path / "swapped").write_bytes(b"2ELIFREP" + bytes(96))
    assert "big-endian" in refusal(tmp_path / "swapped")
    folder = perf_record(tmp_path / "threads", "--threads", "-e", "cpu-clock", command=["true"])
    assert "--threads" in refusal(folder)
    assert "--threads" in whystall("diff", folder, folder, status=1).stderr
    perf("stat", "record", "-e", "task-clock", "-o", "counts", "true", home=tmp_path)
    assert "perf stat report" in refusal(tmp_path / "counts")


@pytest.mark.parametrize("name", [
    "branch-4.14", "callgraph-3.8", "group_desc-4.14", "hw_and_sw-3.4", "hybrid_topology",
    "i686-3.4", "lost_samples-4.4", "singleprocess-3.8"])
def test_other_machines_files_give_perfs_counts(name, home):
    path = reference(f"pmu/perf-data/{name}.perf.data")
    stats = perf("report", "--stats", "-f", "-i", path, home=home).decode()
    expected = re.findall(r"^(?:cpu_core/)?([\w-]+)\S* stats:\n +SAMPLE events: +(\d+)",
                          stats, re.MULTILINE)
    result = report(path)
    assert samples_by_event(result) == {event: int(count) for event, count in expected}
    assert result["run"]["complete"] and "names in the kernel" in missing(result)
    assert all(name.startswith("[") or "+0x" in name for name in names(result))
