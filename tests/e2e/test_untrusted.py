"""Nothing that a target writes, names or answers harms whystall or reaches beyond the target."""

import json
import os
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from dpdk import Forward
from harness import NOBODY, needs_root, program, report, running, wait_until, whystall
from planted import attached

SCRIBBLER = program("untrusted/scribbler")
SHAPES = program("symbols/shapes")
MOCK = program("dpdk/mock-23.11")
ESCAPES = "\033[2J\033]0;x\a\x9b"
LEASE_OFFSET = 0x10000
# Set it to try others.
SEED = int(os.environ.get("WHYSTALL_SEED", 1))

pytestmark = pytest.mark.patient
needs_probes = pytest.mark.skipif(not SCRIBBLER.exists(), reason="needs x86-64 and Zydis")


def assert_reported_as_text(recorded, recording):
    text = recorded.stderr + whystall("report", recording).stdout
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f]", text)
    whystall("report", "--html", os.devnull, recording)
    result = report(recording)
    assert result["run"]["complete"]
    return result


@needs_probes
def test_garbage_in_every_shared_area(recording):
    recorded = whystall("record", "-o", recording, "--call", "marked", "--call", "hooked", "--",
                        SCRIBBLER, ESCAPES, SEED)
    result = assert_reported_as_text(recorded, recording)
    # So it got past the first checks.
    assert all(timed["count"] for timed in result["calls"]) and len(result["calls"]) == 2
    assert all(result["dpdk"][key] for key in ("queues", "tx_queues", "rings", "mempools"))


@pytest.mark.lengthy
def test_nonsense_from_telemetry(recording):
    with tempfile.TemporaryDirectory() as folder:
        with running(sys.executable, Path(__file__).with_name("babbler.py"), folder, SEED,
                     stdout=subprocess.PIPE) as target:
            target.stdout.readline()
            recorded = whystall("record", "-o", recording, "-F", 0, "-d", 0.8, "-p", target.pid)
    assert assert_reported_as_text(recorded, recording)["dpdk"]["ports"]


def lease_address(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    return int(re.search(r"(\w+)-\w+ r-xs .*whystall-dpdk", maps)[1], 16) + LEASE_OFFSET


@needs_probes
@needs_root
@pytest.mark.lengthy
def test_a_target_cannot_pass_another_s_probe_off_as_its_own(recording, tmp_path):
    with running(MOCK, stdout=subprocess.PIPE) as one, running(MOCK, stdout=subprocess.PIPE) as two:
        liar, neighbour = Forward(one), Forward(two)
        whystall("record", "-o", os.devnull, "-F", 0, "-d", 0.01, "-p", liar.pid)
        with attached(neighbour, tmp_path / "neighbour.why", "-F", 0):
            with open(f"/proc/{neighbour.pid}/mem", "rb") as memory:
                lease = os.pread(memory.fileno(), 24, lease_address(neighbour.pid))
            with open(f"/proc/{liar.pid}/mem", "wb") as memory:
                os.pwrite(memory.fileno(), lease, lease_address(liar.pid))
            with attached(liar, recording, "-F", 0):
                neighbour.do("p")
        assert neighbour.is_pristine()
    assert not report(recording)["dpdk"]["queues"]
    assert report(tmp_path / "neighbour.why")["dpdk"]["queues"]


def damage_unloaded_sections(path, rng):
    data = bytearray(path.read_bytes())
    (table,), (count,) = struct.unpack_from("Q", data, 0x28), struct.unpack_from("H", data, 0x3c)
    for header in range(table + 64, table + 64 * (count - 1), 64):
        address, offset, size = struct.unpack_from("QQQ", data, header + 16)
        for _ in range(0 if address else size // 50):
            data[offset + rng.randrange(size)] = rng.choice([0, 0x1b, 0x7f, *rng.randbytes(2)])
    path.write_bytes(data)


def test_damaged_symbol_tables(recording, tmp_path):
    damaged = Path(shutil.copy(SHAPES, tmp_path / f"shapes{ESCAPES}"))
    damage_unloaded_sections(damaged, random.Random(SEED))
    with running(damaged, "calls", 60000) as target:
        recorded = whystall("record", "-o", recording, "-d", 0.2, "-p", target.pid)
    assert assert_reported_as_text(recorded, recording)["profile"]["samples"]


@pytest.mark.lengthy
def test_a_damaged_perf_map(recording):
    rng = random.Random(SEED)
    lines = [rng.choice([rng.randbytes(40), b"%x %x x" % (rng.getrandbits(70), -1)])
             for _ in range(5000)]
    with running(SHAPES, "jit", 60000) as target:
        path = Path(f"/tmp/perf-{target.pid}.map")
        wait_until(path.exists, "the map")
        try:
            path.write_bytes(b"\n".join([*lines, f"1 {1 << 60:x} a{ESCAPES}\n".encode()]))
            os.truncate(path, 1 << 40)
            recorded = whystall("record", "-o", recording, "-d", 0.2, "-p", target.pid)
        finally:
            target.kill()
            target.wait()
            path.unlink()
    names = [each["name"] for each in
             assert_reported_as_text(recorded, recording)["profile"]["functions"]]
    assert f"a{ESCAPES}" in names


def build(folder, source_name):
    """A program of nobody's, whose debug information names that source."""
    (folder / "x.c").write_text(
        f'#line 1 "{source_name}"\nint main(void) {{ for (volatile int i = 0;; i++); }}\n')
    subprocess.run(["gcc", "-g", "-O1", "x.c", "-o", "x"], cwd=folder, check=True)
    os.chown(folder / "x", NOBODY, NOBODY)
    return folder / "x"


@needs_root
@pytest.mark.lengthy
def test_root_quotes_only_source_that_the_program_s_owner_can_read(record, recording, unprivileged):
    source, other = unprivileged.folder / "named.c", unprivileged.folder / "other"
    source.write_text("the text\n")
    record("-d", 0.2, "--", build(unprivileged.folder, source))

    def is_quoted():
        return "the text" in json.dumps(report(recording, "--annotate", "main"))

    assert is_quoted()
    source.chmod(0o640)
    assert not is_quoted()
    os.chown(source, NOBODY, NOBODY)
    assert is_quoted()
    source.rename(other)
    source.symlink_to(other)
    assert not is_quoted()


@needs_root
@pytest.mark.lengthy
def test_root_follows_a_debug_link_only_as_far_as_the_owner_could(record, unprivileged):
    binary, debug = build(unprivileged.folder, "x.c"), unprivileged.folder / "x.debug"
    subprocess.run(["objcopy", "--only-keep-debug", binary, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", binary], check=True)
    os.chown(binary, NOBODY, NOBODY)
    for mode, is_named in (0o644, True), (0o640, False):
        os.chown(debug, 0, 0)
        debug.chmod(mode)
        functions = record("-d", 0.15, "--", binary)["profile"]["functions"]
        assert (functions[0]["name"] == "main") == is_named
