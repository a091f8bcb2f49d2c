"""Stacks and names, through `whystall record` on programs whose calls are known."""

import contextlib
import http.server
import os
import re
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from harness import ROOT, WHYSTALL, folded, needs_root, program, report, running, whystall

pytestmark = pytest.mark.patient

SHAPES = program("symbols/shapes")
SOURCES = ROOT / "tests" / "programs" / "symbols"
RATE = ("-F", 2000)
BRIEF_MS = 150
CALLS = ("main", "middle", "leaf")
INLINED = (*CALLS, "mix_all", "mix")


@pytest.fixture(autouse=True)
def no_debuginfod(monkeypatch, tmp_path):
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.delenv("WHYSTALL_DEBUGINFOD", raising=False)
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def share(recording, *calls):
    """The share of samples in whose stack these functions call each other directly."""
    stacks = folded(recording)
    wanted = ";" + ";".join(calls) + ";"
    matching = sum(count for stack, count in stacks.items() if wanted in f";{';'.join(stack)};")
    return matching / sum(stacks.values())


def functions(result):
    return {function["name"]: function for function in result["profile"]["functions"]}


def hottest(result):
    return max(result["profile"]["functions"], key=lambda function: function["self_samples"])


def assert_whole_stacks(result):
    profile = result["profile"]
    assert profile["samples"] >= 30
    assert profile["truncated_stacks"] <= 2 + profile["samples"] / 100


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "--notes", path))[1]


@pytest.fixture
def stripped(tmp_path):
    """A stripped copy of the program. Its debug file lies where nothing would look."""
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", SHAPES, tmp_path / "hidden")
    run("strip", "-o", tmp_path / "shapes", SHAPES)
    return tmp_path / "shapes"


@pytest.fixture
def sample(record):
    def run_shape(shape, binary=SHAPES, **options):
        return record(*RATE, "--", binary, shape, BRIEF_MS, **options)

    return run_shape


@pytest.mark.lengthy
def test_stacks_are_whole_without_frame_pointers(sample, recording):
    result = sample("calls")
    assert_whole_stacks(result)
    assert share(recording, *INLINED) > 0.5
    assert all(stack[0] == "_start" for stack in folded(recording) if "main" in stack)


def test_inlined_calls_and_lines(sample):
    named = functions(sample("calls"))
    source = (SOURCES / "shapes.c").read_text().splitlines()
    line = max(named["mix"]["lines"], key=lambda entry: entry["samples"])
    assert Path(line["file"]).name == "shapes.c"
    assert "the hot line" in source[line["line"] - 1]
    assert named["mix"]["inlined"] and not named["leaf"].get("inlined")


def test_a_thread_unwinds_to_its_start(sample, recording):
    assert_whole_stacks(sample("thread"))
    assert share(recording, "thread_main", "leaf") > 0.8


def test_vdso(sample):
    result = sample("clock")
    assert_whole_stacks(result)
    assert any(function["module"] == "[vdso]" for function in result["profile"]["functions"])
    assert functions(result)["read_clock"]["total_samples"] > 0.8 * result["profile"]["samples"]


def test_plt(sample, recording):
    for _ in range(20):  # some CPUs seldom take an interrupt on a lone jump
        assert_whole_stacks(sample("library"))
        if share(recording, "main", "call_library", "sched_getcpu@plt") > 0:
            return
    pytest.fail("no sample was named after the PLT's entry")


@pytest.mark.lengthy
def test_signal_frames(sample, recording):
    assert_whole_stacks(sample("signal"))
    handled = [stack for stack in folded(recording) if "on_signal" in stack]
    assert share(recording, "on_signal", "leaf") > 0.8
    assert all("take_signal" in stack for stack in handled)


@pytest.mark.lengthy
def test_debug_frame_serves_when_there_is_no_eh_frame(sample, recording, tmp_path):
    binary = tmp_path / "shapes"
    run("gcc", "-O2", "-g", "-D_GNU_SOURCE", "-fno-asynchronous-unwind-tables",
        "-fno-optimize-sibling-calls", "-pthread", "-o", binary, SOURCES / "shapes.c")
    assert_whole_stacks(sample("calls", binary))
    assert share(recording, *CALLS) > 0.8


def test_nameless_code_is_grouped_by_function(sample, stripped):
    leaf = int(re.search(r"(\w+) t leaf$", run("nm", SHAPES), re.MULTILINE)[1], 16)
    result = sample("calls", stripped)
    assert_whole_stacks(result)
    assert hottest(result)["name"] == f"shapes+{leaf:#x}"
    assert hottest(result)["self_samples"] > 0.8 * result["profile"]["samples"]


@pytest.mark.parametrize("identity", ["build id", "checksum"])
def test_debug_link(sample, recording, stripped, identity):
    debug = stripped.parent / ".debug" / "shapes.debug"
    debug.parent.mkdir()
    (stripped.parent / "hidden").rename(debug)
    os.mkfifo(stripped.parent / debug.name)  # where the link leads first
    removals = ["--remove-section=.note.gnu.build-id"] if identity == "checksum" else []
    run("objcopy", *removals, f"--add-gnu-debuglink={debug}", stripped)
    sample("calls", stripped)
    assert share(recording, *INLINED) > 0.5


def test_another_build_s_debug_file_is_refused(sample, stripped):
    debug = stripped.parent / "hidden"
    run("objcopy", f"--add-gnu-debuglink={debug}", stripped)
    own = bytes.fromhex(build_id(SHAPES))
    debug.write_bytes(debug.read_bytes().replace(own, own[::-1]))
    assert hottest(sample("calls", stripped))["name"].startswith("shapes+0x")


@pytest.mark.lengthy
def test_debug_information_shared_by_dwz(sample, recording, tmp_path):
    copies = [shutil.copy(SHAPES, tmp_path / name) for name in ("one", "two")]
    run("dwz", "--multifile", "common", "--relative", *copies, cwd=tmp_path)
    sample("calls", copies[0])
    assert share(recording, *INLINED) > 0.5

    (tmp_path / "common").unlink()
    os.mkfifo(tmp_path / "common")
    sample("calls", copies[0])
    assert share(recording, *CALLS) > 0.8


def test_embedded_symbol_table(sample, recording, stripped):
    run("objcopy", "--strip-debug", "hidden", cwd=stripped.parent)
    run("xz", "hidden", cwd=stripped.parent)
    run("objcopy", "--add-section", ".gnu_debugdata=hidden.xz", stripped, cwd=stripped.parent)
    sample("calls", stripped)
    assert share(recording, *CALLS) > 0.8


class DebugServer(http.server.ThreadingHTTPServer):
    def __init__(self, debug_file):
        super().__init__(("127.0.0.1", 0), DebugHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {f"/buildid/{build_id(SHAPES)}/debuginfo": debug_file.read_bytes()}
        self.requests = []
        self.answering = threading.Event()
        self.answering.set()


class DebugHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.answering.wait()
        body = self.server.files.get(self.path, b"")
        with contextlib.suppress(ConnectionError):
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


@pytest.fixture
def server(stripped, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with DebugServer(stripped.parent / "hidden") as started:
        threading.Thread(target=started.serve_forever, args=[0.01]).start()
        yield started
        started.answering.set()
        started.shutdown()


@pytest.mark.lengthy
def test_debuginfod_is_used_only_on_request(sample, recording, stripped, server, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    sample("calls", stripped)
    assert share(recording, *INLINED) > 0.5

    # Not even the cache is consulted without the variable.
    server.requests.clear()
    monkeypatch.delenv("DEBUGINFOD_URLS")
    assert "leaf" not in functions(sample("calls", stripped))
    assert not server.requests


@pytest.mark.lengthy
def test_a_silent_debuginfod_is_not_waited_for(sample, stripped, server, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", server.url)
    server.answering.clear()
    start = time.monotonic()
    result = sample("calls", stripped)
    assert time.monotonic() - start < 30  # left to itself, the library waits 90 s and more
    assert len(server.requests) == 1
    assert hottest(result)["name"].startswith("shapes+0x")


def isolated(script, *namespaces, **options):
    """A command that runs the script with mounts of its own."""
    command = ["unshare", "--mount", *namespaces, "sh", "-ec"]
    if subprocess.run([*command, "true"], capture_output=True, **options).returncode != 0:
        pytest.skip("cannot create namespaces")
    return [*command, script]


@needs_root
@pytest.mark.parametrize("consent", ["", "WHYSTALL_DEBUGINFOD=1"])
def test_the_distribution_s_debuginfod_needs_consent(recording, stripped, server, consent):
    run(*isolated(f"""
        mount -t tmpfs none /etc/debuginfod
        echo {server.url} > /etc/debuginfod/distribution.urls
        {consent} DEBUGINFOD_URLS='{server.url} ' {WHYSTALL} record -o {recording} -F 2000 \
            -- {stripped} calls {BRIEF_MS}"""))
    assert bool(server.requests) == bool(consent)
    assert ("leaf" in functions(report(recording))) == bool(consent)


@pytest.mark.lengthy
def test_perf_map(recording):
    pid = int(whystall("record", "-o", recording, *RATE, "--", SHAPES, "jit", 200).stdout)
    path = Path(f"/tmp/perf-{pid}.map")
    names = [line.split(" ", 2)[2] for line in path.read_text().splitlines()]
    path.unlink()
    assert_whole_stacks(report(recording))
    for name in names[0], names[1], names[-1]:
        assert share(recording, "main", "compile_and_run", name) > 0


@pytest.mark.lengthy
def test_cxx_names(record, recording, tmp_path):
    run("g++", "-O2", "-g", "-o", tmp_path / "templates", SOURCES / "templates.cc")
    run("objcopy", "--remove-section=.debug_aranges", tmp_path / "templates")  # as clang builds
    record(*RATE, "--", tmp_path / "templates")
    assert share(recording, "main", "net::poll", "net::Checksum<unsigned long>::add") > 0.5


def test_rust_names(sample, recording):
    sample("rust")
    assert share(recording, "main", "router::forward", "router::table::lookup", "leaf") > 0.8


@needs_root
@pytest.mark.lengthy
def test_container(record, recording, stripped):
    """The program, its debug file and its perf map exist only in the container."""
    name = build_id(SHAPES)
    debug = f"/usr/lib/debug/.build-id/{name[:2]}/{name[2:]}.debug"
    script = f"""
        cd {stripped.parent}
        mkdir upper
        mount -t tmpfs none upper
        mkdir upper/files upper/work
        mount -t overlay none -o lowerdir=/usr/lib,upperdir=upper/files,workdir=upper/work /usr/lib
        install -D hidden {debug}
        mount -t tmpfs none /tmp
        cp shapes /tmp/contained
        exec /tmp/contained jit 2000"""
    # Long enough that its /tmp is still there when a collector that is short of CPU gets to it.
    result = record(*RATE, "--", *isolated(script, "--pid", "--fork"))
    assert functions(result)["compile_and_run"]["module"] == "contained"
    assert share(recording, "main", "compile_and_run", "compiled 0") > 0


@pytest.mark.lengthy
def test_container_without_root(unprivileged):
    unprivileged.copy(SHAPES)
    command = isolated("mount -t tmpfs none /mnt; cp shapes /mnt; exec /mnt/shapes calls 500",
                       "--map-root-user", **unprivileged.options)
    unprivileged.whystall("record", "-o", "run.why", *RATE, "--", *command)
    assert share(unprivileged.folder / "run.why", *INLINED) > 0.5


@pytest.mark.lengthy
def test_a_replaced_binary_keeps_its_names_without_root(unprivileged):
    binary = unprivileged.copy(SHAPES)
    recording = unprivileged.folder / "run.why"
    with running(binary, "calls", 10000, stdout=subprocess.PIPE, **unprivileged.options) as process:
        process.stdout.readline()
        binary.unlink()
        shutil.copy("/bin/true", binary)
        unprivileged.whystall("record", "-o", recording, *RATE, "-d", 0.4, "-p", process.pid)
    assert share(recording, *INLINED) > 0.5
    assert functions(report(recording))["leaf"]["module"] == "shapes"


@needs_root
@pytest.mark.lengthy
def test_a_deleted_library_keeps_its_names(record, tmp_path):
    original = re.search(r"libc\.so\.6 => (\S+)", run("ldd", SHAPES))[1]
    library = Path(shutil.copy(original, tmp_path))
    environment = {"LD_LIBRARY_PATH": tmp_path}
    with running(SHAPES, "library", 10000, stdout=subprocess.PIPE, env=environment) as process:
        process.stdout.readline()
        library.unlink()
        result = record(*RATE, "-d", 0.4, "-p", process.pid)
    assert_whole_stacks(result)
    assert functions(result)["sched_getcpu"]["module"] == "libc.so.6"


SQL = """with recursive n(i) as (select 1 union all select i + 1 from n where i < 400000)
         select count(*) from (select distinct printf('%x', i * 7919) from n order by 1)"""
PYTHON = """
import json, re
for i in range(150):
    re.sub('[0-9]+', lambda m: str(int(m[0]) + 1), json.dumps(list(range(4000))))
"""


@pytest.mark.parametrize("command", [
    ["/usr/bin/sqlite3", ":memory:", SQL],
    ["/usr/bin/python3", "-c", PYTHON],
    ["/usr/bin/xz", "--keep", "input"],
], ids=lambda command: Path(command[0]).name)
@pytest.mark.lengthy
def test_stacks_of_the_distribution_s_programs_are_whole(record, command, tmp_path):
    if not Path(command[0]).exists():
        pytest.skip(f"needs {command[0]}")
    (tmp_path / "input").write_text("".join(f"{i * i:x}\n" for i in range(80000)))
    profile = record(*RATE, "--", *command, cwd=tmp_path)["profile"]
    assert profile["samples"] >= 300
    assert profile["truncated_stacks"] <= profile["samples"] / 100
