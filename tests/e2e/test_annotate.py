"""Which instruction: --annotate, and --sample for other events, on the real kernel."""

import os
import platform
import re
import shutil
import subprocess

import pytest
from harness import ROOT, folded, program, report, running, unavailable, wait_until, whystall

pytestmark = pytest.mark.patient

SPOTS = program("sampled/spots")
SOURCE = (ROOT / "tests" / "programs" / "sampled" / "spots.c").read_text().splitlines()

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86-64 instructions")


def line_of(text):
    return next(number for number, line in enumerate(SOURCE, 1) if text in line)


def annotation(path, function, *args):
    return report(path, "--annotate", function, *args)["annotation"]


def share_at_the_load(instructions):
    """With the instruction after it. The only other load comes before the loop."""
    _, load = [i for i, item in enumerate(instructions)
               if re.fullmatch(r"mov \w+, \[\w+\]", item["text"])]
    return sum(item["share_pct"] for item in instructions[load:load + 2])


@pytest.fixture(scope="module")
def chased(tmp_path_factory):
    """The program is deleted afterwards: the recording must do without it."""
    folder = tmp_path_factory.mktemp("chase")
    copy = shutil.copy(SPOTS, folder)
    whystall("record", "-o", folder / "run.why", "--", copy, "chase", 250)
    os.unlink(copy)
    return folder / "run.why"


@pytest.fixture(scope="module")
def faulted(tmp_path_factory):
    path = tmp_path_factory.mktemp("fault") / "run.why"
    whystall("record", "-o", path, "--sample", "page-faults", "--sample", "uncore_nothing/event=1/",
             "--", SPOTS, "fault", 400)
    return path


@on_x86
def test_cache_misses_land_on_the_load_or_the_next_instruction(chased):
    result = annotation(chased, "chase")
    assert result["samples"] >= 100 and not result["precise"]
    assert share_at_the_load(result["instructions"]) >= 80
    assert sum(item["samples"] for item in result["instructions"]) == result["samples"]


@on_x86
def test_instructions_are_at_objdumps_addresses(chased):
    listing = subprocess.check_output(["objdump", "--disassemble=chase", "--no-show-raw-insn",
                                       SPOTS], text=True)
    addresses = [int(at, 16) for at in re.findall(r"^ +([0-9a-f]+):\t", listing, re.MULTILINE)]
    instructions = annotation(chased, "spots:chase")["instructions"]
    assert [item["address"] for item in instructions] == addresses
    inlined = [item for item in instructions if item.get("inlined") == "follow"]
    assert {item["line"] for item in inlined} == {line_of("the load that misses")}


@on_x86
def test_text_marks_hot_lines_folds_cold_ones_and_explains_skid(chased, tmp_path):
    text = whystall("report", "--annotate", "chase", chased, cwd=tmp_path).stdout
    assert re.search(r"^> +\d+(\.\d)?% +[0-9a-f]+ +\w+", text, re.MULTILINE), text
    assert f"spots.c:{line_of('the load that misses')} (follow)  return node->next;" in text
    assert re.search(r"\d\d cold instructions", text)
    assert re.search(rf"Skid: .* above the hottest is 'mov .*:{line_of('load that misses')}\.",
                     " ".join(text.split()))


@on_x86
@pytest.mark.lengthy
def test_stripped_program_has_instructions_and_no_lines(record, recording, tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "bare", SPOTS], check=True)
    functions = record("--", tmp_path / "bare", "chase", 150)["profile"]["functions"]
    name = next(function["name"] for function in functions if function["module"] == "bare")
    result = annotation(recording, name)
    assert name.startswith("bare+0x") and result["lines"] == []
    assert share_at_the_load(result["instructions"]) >= 80
    assert "build with -g" in whystall("report", "--annotate", name, recording).stdout


@pytest.mark.lengthy
def test_source_that_changed_or_is_no_file_is_said_to_be(record, recording, tmp_path):
    source = tmp_path / "loop.c"
    source.write_text("int main(void) { for (volatile int i = 0; i < 1e8; i++) /* \033[2J */; }\n")
    subprocess.run(["gcc", "-g", "-O1", "loop.c", "-o", "loop"], cwd=tmp_path, check=True)
    record("-d", 0.15, "--", tmp_path / "loop")

    def text():
        return whystall("report", "--annotate", "main", recording, timeout=20).stdout

    assert "volatile int i" in text() and "\033" not in text() and "changed" not in text()
    os.utime(source, (2**32, 2**32))
    assert "changed after the recording" in " ".join(text().split())
    source.unlink()
    os.mkfifo(source)
    assert "No source text" in text() and "loop.c:1" in text()


@pytest.mark.parametrize("args, message", [
    (["--annotate", "chsae"], "near matches: chase"),
    (["--annotate", "spots:_start"], "all in the functions that it calls"),
    (["--event", "cache-misses"], "'cache-misses' was not sampled"),
])
def test_wrong_names_get_help(chased, args, message):
    assert message in whystall("report", *args, chased, status=1).stderr


@pytest.mark.lengthy
def test_page_faults_are_sampled_with_stacks_beside_the_main_event(faulted):
    result = report(faulted)
    [faults] = result["event_profiles"]
    shares = {function["name"]: function["total_pct"] for function in faults["functions"]}
    assert (faults["event"], faults["precise"]) == ("page-faults", True)
    assert shares["touch_many"] == pytest.approx(75, abs=12)
    assert shares["touch_few"] == pytest.approx(25, abs=12)
    assert result["profile"]["event"] in ("cpu-clock", "cycles")
    assert result["profile"]["samples"] == sum(folded(faulted).values()) < 600
    assert "no PMU called" in unavailable(result)["samples of uncore_nothing/event=1/"]["why"]
    assert "page-faults by function" in whystall("report", faulted).stdout


def test_inlined_function_is_annotated_in_each_copy_for_a_chosen_event(faulted):
    result = annotation(faulted, "touch", "--event", "page-faults")
    assert result["precise"] and result["event"] == "page-faults"
    assert result["lines"][0]["line"] == line_of("the store that faults")
    assert result["lines"][0]["share_pct"] > 99
    assert "the store that faults" in result["lines"][0]["source"]
    hit = [item["function"] for item in result["instructions"] if item["share_pct"] > 1]
    assert hit == ["touch_many", "touch_few"]


def test_exports_show_the_chosen_event(faulted):
    stacks = folded(faulted, "--event", "page-faults")
    assert sum(stacks.values()) == report(faulted)["event_profiles"][0]["events"]
    hottest = max(stacks, key=stacks.get)
    assert hottest[0] == "_start" and hottest[-2:] == ("touch_many", "touch")
    svg = whystall("export", "--format", "svg", "--event", "page-faults", faulted).stdout
    assert "samples of page-faults" in svg and "touch_many" in svg


@pytest.mark.lengthy
def test_sampling_a_running_program(record):
    with running(SPOTS, "fault", 20000) as process:
        wait_until(lambda: os.readlink(f"/proc/{process.pid}/exe") == str(SPOTS), "its start")
        result = record("-d", 0.2, "--sample", "page-faults", "-p", process.pid)
    assert result["event_profiles"][0]["functions"][0]["name"] == "touch"


@pytest.mark.parametrize("args, message", [
    (["--sample", "page-fualts"], "no event called 'page-fualts'"),
    (["--sample", "page-faults", "-F", 0], "--sample needs sampling"),
])
def test_impossible_request_ends_before_the_program_starts(args, message):
    result = whystall("record", "-o", "/dev/null", *args, "--", "echo", "ran", status=125)
    assert message in result.stderr and not result.stdout
