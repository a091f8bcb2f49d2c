"""`whystall top`, in a real terminal and through a pipe."""

import contextlib
import fcntl
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from dpdk import forward, needs_dpdk
from harness import WHYSTALL, needs_root, report, running, wait_until, whystall
from pci import isolated
from pmu import Machine
from pytest import approx
from test_io import carry, plug
from test_topdown import ice_lake

from bench import rig

pytestmark = pytest.mark.patient

FAST = ("-i", 0.1, "-w", 0.3)
SCALES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}
HOSTILE = "\033]2;owned\a\001\n\x9b"
NAMED = """
import sys
open("/proc/self/comm", "w").write(sys.argv[1])
print(flush=True)
sys.stdin.read()
"""

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


class Pane:
    """top in a tmux server of its own. The shell saves the terminal's modes around it."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.folder / "socket", *map(str, args)]
        return subprocess.check_output(command, text=True, cwd=self.folder)

    def start(self, *args):
        top = shlex.join(map(str, [WHYSTALL, "top", *args]))
        script = (f"trap : INT QUIT; echo earlier; stty -g >before; LC_ALL=C.UTF-8 {top}; "
                  "status=$?; stty -g >after; echo status $status; exec cat")
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "sh", "-c", script)

    def text(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, pattern):
        return wait_until(lambda: re.search(pattern, self.text(), re.MULTILINE), pattern)

    def quit(self, key):
        self.tmux("send-keys", key)
        self.shows("^status")
        assert re.fullmatch(r"earlier\s+(\^.)?status 0\s+", self.text())
        assert (self.folder / "before").read_text() == (self.folder / "after").read_text()
        assert self.tmux("display", "-p", "#{cursor_flag} #{alternate_on}") == "1 0\n"


@contextlib.contextmanager
def in_tmux(*args):
    with tempfile.TemporaryDirectory() as folder:
        pane = Pane(folder)
        pane.start(*args)
        try:
            yield pane
        finally:
            pane.tmux("kill-server")


@contextlib.contextmanager
def named(name, **options):
    command = [sys.executable, "-Sc", NAMED, name]
    with running(*command, stdout=subprocess.PIPE, **options) as process:
        process.stdout.readline()
        yield process


def rates_in_row(text, start):
    row = re.search(rf"^  {start}.*", text, re.MULTILINE)
    found = re.findall(r"([\d.]+) ([kMG]?)pps", row[0] if row else "")
    return [float(number) * SCALES[scale] for number, scale in found]


@needs_tmux
@needs_dpdk
@pytest.mark.lengthy
def test_it_follows_testpmds_load_and_the_terminals_size():
    def shows_rate(pps):
        text = pane.text()
        poller, port = rates_in_row(text, r"\S+-worker"), rates_in_row(text, "0 net_null0")
        return poller + port[:1] == 2 * [approx(pps, rel=0.2)] and text

    with rig.start("testpmd") as target, in_tmux("-p", target.pid, *FAST) as pane:
        target.ring_packets = 1 << 20
        target.offer(20e3)
        light = wait_until(lambda: shows_rate(20e3), "the first rate")
        assert "Verdict  cpu" not in light and re.search(r"kpps +>?9\d\.\d% +1\.\d+ ", light)
        assert "mb_pool_0" in light
        target.offer(100e3)
        wait_until(lambda: shows_rate(100e3), "the second rate")

        target.ring_packets = rig.RING_PACKETS
        target.offer(50e6)
        pane.shows(r"^Verdict  (cpu|stalls)(.*\n)+.*\] +100% .*pps +0% +32 ")
        assert rates_in_row(pane.text(), "0 net_null0")[2] > 1e6

        pane.tmux("resize-window", "-x", 150, "-y", 60)
        pane.shows(r"\A.{140,}\n(.*\n){50,} q quit")
        pane.shows(r"^Hottest functions.*\n.*\n +[\d.]+% ")
        pane.tmux("resize-window", "-x", 60, "-y", 8)
        pane.shows(r"\Awhystall.*\nVerdict(.*\n)+ q quit.* 1-\d of")
        pane.tmux("send-keys", "r", "Down")
        pane.shows(r"r overview.* 2-\d of \d\d+")
        pane.quit("q")


@needs_tmux
@pytest.mark.parametrize("key", ["C-c", "C-\\"])
def test_hostile_names_stay_text_on_the_screen_and_signals_restore_it(key):
    with named(HOSTILE) as target, in_tmux("-p", target.pid, *FAST) as pane:
        pane.shows(r"^  \ufffd\]2;owned\ufffd{4} +\d+")
        assert "owned" not in pane.tmux("display", "-p", "#{pane_title}")
        pane.quit(key)


@pytest.mark.lengthy
def test_a_pipe_gets_plain_lines_until_the_count_or_the_targets_end():
    with named(HOSTILE) as target:
        command = [WHYSTALL, "top", "-p", target.pid, *FAST]
        with running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as endless:
            text = whystall(*command[1:], "-n", 2).stdout
            assert endless.stdout.readline().startswith("whystall ")
            target.kill()
            assert "the program has ended" in endless.communicate(timeout=20)[1]
            assert endless.returncode == 0
    assert "]2;owned" in text and all(c == "\n" or c >= " " and c != "\x9b" for c in text)
    assert len(re.findall(r"^whystall \d\d:\d\d:\d\d .*\n\nVerdict ", text, re.MULTILINE)) == 2


@needs_dpdk
@pytest.mark.lengthy
def test_it_lists_programs_shares_one_with_record_and_disarms(recording):
    with forward("start poll") as target:
        assert f"whystall top -p {target.pid}\n" in whystall("top").stdout
        assert target.is_pristine()
        command = [WHYSTALL, "top", "-p", target.pid, *FAST]
        with running(*command, stdout=subprocess.PIPE) as top:
            def next_rate():
                return next(rates[0] for line in top.stdout
                            if (rates := rates_in_row(line, "poller-")))

            assert next_rate() > 0
            whystall("record", "-F", 0, "-d", 0.2, "-o", recording, "-p", target.pid)
            assert report(recording)["dpdk"]["queues"][0]["rx_pps"] > 0
            assert not target.is_pristine()
            top.stdout.close()
            assert top.wait(20) == 0
        assert target.is_pristine()


def busy_server(folder):
    """A made-up Ice Lake with a NIC called fake, and the options that run a process on it."""
    machine = Machine("icx", folder, sockets=2)
    machine.threads_always_run = True
    for config, per_s in ice_lake()[0].items():
        machine.rate("cpu", config, per_s)
    plug(machine)
    carry(machine, 3, 2, written=6e9, read=2e9)
    machine.rate("uncore_imc_[0-9]*", 0x0f04, 1e7)
    options = isolated(machine, FAKE_COUNTERS="rx_packets_phy/1e7\nrx_packets/1e7")
    machine.options = lambda: options
    return machine, options


@needs_root
@pytest.mark.lengthy
def test_counters_pcie_dram_and_a_nic(tmp_path):
    machine, options = busy_server(tmp_path)
    with named("idle", **options) as target:
        text = machine.whystall("top", "-p", target.pid, "--nic", "fake", "-F", 0, "-i", 0.3,
                                "-d", 0.6).stdout
    last = text.split("\nwhystall ")[-1]
    assert "IPC 1.50" in last and "retiring 30.0%" in last
    assert rates_in_row(last, r"fake \(mlx5")[0] == approx(1e7, rel=0.2)
    written, read = re.search(r"^  fake +(\S+) GB/s +(\S+) GB/s", last, re.MULTILINE).groups()
    dram = re.search(r"^  machine +(\S+) GB/s", last, re.MULTILINE)[1]
    assert list(map(float, [written, read, dram])) == approx([6, 2, 16 * 0.64], rel=0.2)


@pytest.mark.lengthy
def test_a_pipe_that_nobody_reads_does_not_keep_it_from_ending():
    def is_stuck():
        return any("pipe_w" in path.read_text() for path in Path(tasks).glob("*/wchan"))

    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with running("cat") as target, open(reader), open(writer, "w") as full:
        with running(WHYSTALL, "top", "-p", target.pid, *FAST, stdout=full) as top:
            tasks = f"/proc/{top.pid}/task"
            wait_until(is_stuck, "the write")
            top.send_signal(signal.SIGTERM)
            assert top.wait(20) == 0


@pytest.mark.parametrize("args, status, message", [
    ("-p 2147483647 -a -d 0.1", 2, "only one target"), ("1234", 2, "such as -p PID"),
    ("-i 0", 2, "from 0.1 to 60 seconds"), ("-n 0", 2, "-n takes a whole number"),
    ("-d 0", 2, "-d must be more than 0"), ("-p 2147483647", 1, "there is no process"),
    ("--nic nonesuch0", 1, "there is no interface")])
def test_mistakes_are_explained(args, status, message):
    assert message in whystall("top", *args.split(), status=status).stderr
