"""Regions that a program marks with include/whystall.h."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from guest import ARM64
from harness import (
    NOBODY,
    ROOT,
    needs_root,
    program,
    report,
    running,
    unavailable,
    wait_until,
    whystall,
)
from planted import assert_planted_calls_found, attached, counts

MARKED = program("regions/marked")
LIBRARY = program("regions/libmarked_part.so")
PLANTED = program("regions/planted")
SOURCES = ROOT / "tests" / "programs" / "regions"
ALL = ("--call", "*")
SHMAT = {"x86_64": 30, "aarch64": 196}[os.uname().machine]
STRICT = "-O2 -Wall -Wextra -Wshadow -Wundef -pedantic -Werror -D_GNU_SOURCE -pthread".split()


def counts_after(passes):
    return {"outer": passes, "both": 2 * passes, "recursion": 3 * passes, "library": passes}


class Marked:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def do(self, line):
        """Returns whether its last pass was timed."""
        print(line, file=self.process.stdin, flush=True)
        return {"timed\n": True, "untimed\n": False}[self.process.stdout.readline()]

    def segments(self):
        lines = Path(f"/proc/{self.pid}/maps").read_text().splitlines()
        return {line.split()[4] for line in lines if "/SYSV" in line}


@contextlib.contextmanager
def started(*command, **options):
    with running(*command, stdout=subprocess.PIPE, **options) as process:
        target = Marked(process)
        assert not target.do("p 7")
        yield target


@pytest.fixture
def marked():
    with started(MARKED) as target:
        yield target


def test_finds_planted_slow_calls_without_root(unprivileged):
    command = ["--call", "handling", "--", unprivileged.copy(PLANTED), 5000]
    summary = unprivileged.whystall("record", "-o", "run.why", *command).stderr
    (region,) = report(unprivileged.folder / "run.why")["calls"]
    assert region["method"] == "region"
    assert {call["caller"] for call in assert_planted_calls_found(region, 5000)} == {"handle"}
    assert "timing adds" in summary


def test_counts_exactly_when_nested_threaded_and_forked(record):
    result = record(*ALL, "--", "env", MARKED, input="f 9 p 1000 t 20000 f 500 p 1")
    assert counts(result) == {**counts_after(81001), "forking": 2}
    assert "exact region counts" not in unavailable(result)


def test_a_child_forked_before_the_first_region_counts_nothing(record):
    assert counts(record("--call", "outer", "--", MARKED, input="f 100 p 3")) == {"outer": 3}


@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -std=c99 -static -flto -ffunction-sections -fdata-sections -Wl,--gc-sections",
        "g++ -std=c++11 -x c++ -fPIC -no-pie",
        "clang -std=c99 -O0",
        "clang++ -std=c++17 -x c++ -Wl,--gc-sections",
    ],
    ids=lambda compiler: compiler.split()[0],
)
@pytest.mark.lengthy
def test_builds_cleanly_and_survives_stripping(compiler, record, tmp_path):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"needs {compiler.split()[0]}")
    sources = [SOURCES / "marked.c", SOURCES / "marked_part.c"]
    build = [*STRICT, "-s", "-I", ROOT / "include", *sources, "-o", tmp_path / "marked"]
    subprocess.run([compiler.split()[0], *compiler.split()[1:], *build], check=True)
    assert counts(record(*ALL, "--", tmp_path / "marked", input="p 5")) == counts_after(5)


def test_suits_a_strict_cxx_build():
    warnings = ["-Wold-style-cast", "-Wzero-as-null-pointer-constant", "-Wuseless-cast"]
    subprocess.run(["g++", *STRICT, *warnings, "-I", ROOT / "include", "-fsyntax-only",
                    "-xc++", "-"],
                   input=b"#include <whystall.h>\nvoid f() { WHYSTALL_SCOPE(f); }", check=True)


def test_compiles_to_nothing_on_request():
    flags = [*STRICT, "-DWHYSTALL_DISABLE", "-I", ROOT / "include", "-S", "-o", "-"]
    assembly = subprocess.check_output(["gcc", *flags, SOURCES / "marked_part.c"], text=True)
    assert "marked_part:" in assembly and "whystall" not in assembly


def test_attaches_again_and_again_without_root(unprivileged):
    unprivileged.copy(LIBRARY)
    with started(unprivileged.copy(MARKED), **unprivileged.options) as target:
        for passes in 100, 7:
            path = unprivileged.folder / f"{passes}.why"
            with attached(target, path, *ALL, binary=unprivileged.binary, **unprivileged.options):
                assert target.do(f"p {passes}")
            assert not target.do("p 2")
            assert counts(report(path)) == counts_after(passes)
            assert len(target.segments()) == 1


@needs_root
def test_root_reaches_another_user_in_a_container(recording):
    with started("unshare", "--ipc", MARKED) as target:
        target.do(f"u {NOBODY}")
        with attached(target, recording, *ALL):
            assert target.do("p 10")
    assert counts(report(recording)) == counts_after(10)


@pytest.fixture
def user():
    """One that has no processes."""
    return 1_000_000 + os.getpid()


@contextlib.contextmanager
def started_as(user, unprivileged, capability=None):
    grant = [f"--inh-caps=+{capability}", f"--ambient-caps=+{capability}"] if capability else []
    with started("setpriv", f"--reuid={user}", *grant, unprivileged.folder / MARKED.name) as target:
        yield target


@pytest.fixture
def start(user, unprivileged):
    unprivileged.folder.chmod(0o755)
    unprivileged.copy(LIBRARY)
    unprivileged.copy(MARKED)
    with contextlib.ExitStack() as stack:
        yield lambda *capability: stack.enter_context(started_as(user, unprivileged, *capability))


def segments_of(user):
    return [line for line in open("/proc/sysvipc/shm") if line.split()[7] == str(user)]


@needs_root
@pytest.mark.parametrize("capability, is_sudoer, is_refused", [
    ("chown", False, True), ("chown", True, False), ("ipc_lock", False, False),
])
def test_a_program_that_outranks_another_of_its_user(start, user, capability, is_sudoer,
                                                     is_refused):
    lesser = start()
    result = whystall("record", "-o", os.devnull, "-F", 0, "-d", 0.01, *ALL, "-p",
                      start(capability).pid, status=125 if is_refused else 0,
                      env={**os.environ, "SUDO_UID": str(user if is_sudoer else 0)})
    assert (f"process {lesser.pid} of that user could take" in result.stderr) == is_refused


@needs_root
def test_so_does_one_that_could_become_root_again(marked, start, user):
    start()
    marked.do(f"e {user}")
    result = whystall("record", "-o", os.devnull, "-d", 0.01, *ALL, "-p", marked.pid, status=125)
    assert "privileges that its user lacks" in result.stderr


@needs_root
def test_among_equals_it_is_timed_and_the_segment_taken_back(start, user, recording):
    start("chown")
    target = start("chown")
    with attached(target, recording, "--call", "outer"):
        assert segments_of(user)
        assert target.do("p 10")
        wait_until(lambda: not segments_of(user), "the segment to be taken back")
        assert target.do("p 5")
    assert counts(report(recording)) == {"outer": 15}


@pytest.mark.lengthy
def test_a_killed_whystall_leaves_nothing(marked, recording):
    with attached(marked, recording, *ALL) as recorder:
        assert marked.do("p 1")
        second = whystall("record", "-o", os.devnull, *ALL, "-p", marked.pid, status=125)
        assert "another whystall" in second.stderr
        recorder.kill()
    wait_until(lambda: not marked.do("p 2"), "the lease to run out")
    (segment,) = marked.segments()
    marked.process.stdin.close()
    assert marked.process.wait() == 0
    assert segment not in [line.split()[1] for line in open("/proc/sysvipc/shm")]


@needs_root
def test_regions_missed_are_owned_up_to(marked, recording):
    with attached(marked, recording, "--call", "outer") as recorder:
        recorder.send_signal(signal.SIGSTOP)
        marked.do(f"u {NOBODY}")
        assert not marked.do("p 1")
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: marked.do("p 1"), "the site to be armed again")
    result = report(recording)
    assert counts(result) == {"outer": 1}
    assert "could not attach" in unavailable(result)["exact region counts"]["why"]


@needs_root
def test_a_seccomp_filter_is_read_first(marked, recording):
    marked.do("s 999")
    with attached(marked, recording, *ALL):
        assert marked.do("p 1")
    marked.do(f"s {SHMAT}")
    refusal = whystall("record", "-o", os.devnull, *ALL, "-p", marked.pid, status=125)
    assert "may forbid shmat" in refusal.stderr
    assert not marked.do("p 2")


def test_waits_for_a_library_on_request(recording, tmp_path):
    plugin = tmp_path / "plugin.so"
    plugin.write_bytes(LIBRARY.read_bytes().replace(b"library\0", b"plugged\0"))
    with started(MARKED, plugin) as target:
        with attached(target, recording, "--call", "plugged", "--call-later"):
            wait_until(lambda: target.do("l 1") or target.segments(), "the library to be timed")
    result = report(recording)
    assert counts(result) == {"plugged": 1}
    assert "calls of plugged" not in unavailable(result)


def test_an_unknown_name_lists_the_regions():
    result = whystall("record", "-o", os.devnull, "--call", "handlin", "--", PLANTED, status=125)
    assert "marked regions are handling" in " ".join(result.stderr.split())


def test_plain_record_only_mentions_them(marked, record):
    result = record("-F", 0, "-d", 0.3, "-p", marked.pid)
    assert "outer" in unavailable(result)["marked regions"]["why"]
    assert not marked.do("p 1") and not marked.segments()


def test_an_exception_ends_a_scope(record):
    assert counts(record("--call", "throwing", "--", program("regions/throws"))) == {"throwing": 20}


@ARM64.runs("as_nobody whystall record -o run.why --call handling -- planted 3000")
def test_arm64_finds_planted_slow_calls(outcome):
    (region,) = report(outcome / "run.why")["calls"]
    assert {call["caller"] for call in assert_planted_calls_found(region, 3000)} == {"handle"}
    assert region["cost_ns"] > 0
