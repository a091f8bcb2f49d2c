"""--ssh, against real sshds. sshd.py says what each host is like."""

import contextlib
import json
import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from dpdk import forward, needs_dpdk
from harness import (WHYSTALL, children, converse, folded, program, report, running, wait_until,
                     whystall)
from sshd import PASSWORD, PLAIN_UID, needs_ssh, write
from test_prometheus import FAST, assert_counters_are_exact, exporting

from bench import rig

pytestmark = [needs_ssh, pytest.mark.patient]

MEET = program("remote/meet")
SPIN = "while :; do :; done"

ASKING_HOST = r"""#!/bin/sh
printf '\033]0;title\007\n@whystall@ password\n' >&2
grep -qx secret && printf '@whystall@ starting sudo\n@whystall@ lacking nothing\n'
"""

# Amid endless errors it tells the time, and once told to run sends 64 MB without waiting for room.
FLOODING_HOST = r"""#!{python}
import struct, subprocess, sys
given, out = sys.stdin.buffer, open(1, "wb", buffering=0)
while given.readline() != b"main\n":
    pass
out.write(b"@whystall@ ready {version}\n")
subprocess.Popen(["yes"], stdout=2)
while struct.unpack("HHI", given.read(8))[0] == 3:
    out.write(struct.pack("HHIB", 3, 0, 1, 1))
open("begun", "w")
for _ in range(1024):
    out.write(struct.pack("HHI", 0, 1, 65536) + b"y" * 65536)
"""


@pytest.fixture
def remote(hosts, tmp_path):
    def run(*args, **options):
        result = whystall(*args, env=hosts.env, cwd=tmp_path, **options)
        assert "Sanitizer" not in result.stderr
        return result

    return run


@contextlib.contextmanager
def recorder(hosts, recording, *args):
    command = [WHYSTALL, "record", "-o", recording, *args]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(*command, env=hosts.env, **pipes) as process:
        yield process


def processes_on_bare(hosts):
    """The command lines of whatever has that host's root."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "root").samefile(hosts.bare):
                found.append((process / "cmdline").read_text())
    return found


def has_samples(recording):
    result = whystall("report", "--json", recording, status=None)
    return result.returncode == 0 and json.loads(result.stdout).get("profile", {}).get("samples")


@pytest.mark.lengthy
def test_it_deploys_once_into_a_private_folder_and_again_if_damaged(hosts, remote, recording):
    """The first copy is overtaken by a second, and leaves that one in place."""
    place = hosts.bare / "home" / ".cache" / "whystall"
    shutil.rmtree(place, ignore_errors=True)
    assert not list(hosts.bare.rglob("*.so*"))

    with recorder(hosts, recording, "--ssh", "bare", "--", "meet") as first:
        assert "copying itself" in first.stderr.readline()
        first.send_signal(signal.SIGSTOP)
        assert "copying itself" in remote("check", "--ssh", "bare").stderr
        library = next(place.glob("[0-9]*/lib/libjansson*"))
        deployed = library.stat().st_mtime_ns
        first.send_signal(signal.SIGCONT)
        output, said = first.communicate()
    assert first.returncode == 0 and output.startswith("bare ") and "Verdict" in said
    assert any(stack[-2:] == ("meet", "churn") for stack in folded(recording))
    assert report(recording)["run"]["complete"]
    (folder,) = place.iterdir()
    assert folder.name.startswith(whystall("--version").stdout.split()[1])
    assert {stat.S_IMODE(path.stat().st_mode) for path in [place, *place.rglob("*")]} == {0o700}

    assert "copying" not in remote("check", "--ssh", "bare").stderr
    assert library.stat().st_mtime_ns == deployed

    whole = library.read_bytes()
    library.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    in_use = library.parent.stat().st_ino  # by any run that has repaired it first
    assert "copying itself" in remote("check", "--ssh", "bare").stderr
    assert library.read_bytes() == whole and list(place.iterdir()) == [folder]
    assert library.parent.stat().st_ino == in_use


@pytest.mark.lengthy
def test_folders_that_others_could_tamper_with_are_passed_over(hosts, remote):
    cache, var, tmp = (hosts.bare / name for name in ("home/.cache", "var/tmp", "tmp"))
    for folder, mode in (cache, 0o777), (var, 0o1777), (tmp, 0o1777), (tmp / "whystall-0", 0o700):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(mode)
    (var / "whystall-0").symlink_to("/bin")
    (tmp / "whystall-0" / "theirs").touch()
    os.chown(tmp / "whystall-0", PLAIN_UID, -1)
    try:
        said = remote("check", "--ssh", "bare", "--collector", "/bin/true", status=1).stderr
    finally:
        cache.chmod(0o700)
    assert "to bare:/run/user/0/whystall/" in said and "needs its libraries there" in said


@pytest.mark.lengthy
def test_arguments_streams_and_status_are_as_in_a_local_run(hosts, recording):
    words = ["two words", "it's", '"quoted"', "$HOME `id` *", "", "-x", "a\nb", "\\", "é\udcff"]
    script = 'printf "[%s]" "$@"; cat; echo complaint >&2; exit 7'
    sent = os.urandom(3 << 20)
    command = [WHYSTALL, "record", "--ssh", "bare", "-o", recording, "sh", "-c", script, "sh"]
    result = subprocess.run([*command, *words], env=hosts.env, input=sent, capture_output=True)
    assert result.returncode == 7, result.stderr
    assert result.stdout == b"".join(b"[%s]" % os.fsencode(word) for word in words) + sent
    assert b"complaint\n" in result.stderr and b"Sanitizer" not in result.stderr
    assert report(recording)["run"]["exit_status"] == 7


@pytest.mark.lengthy
def test_a_run_that_cannot_start_leaves_the_earlier_recording(hosts, remote, recording):
    recording.write_text("earlier")
    said = remote("record", "-o", recording, "--ssh", "bare", "absent", status=127).stderr
    assert "whystall: bare: cannot run absent" in said
    said = remote("record", "-o", recording, "--ssh", "late", "-p", 2**31 - 1, "--ssh", "bare",
                  "sleep", 1000, status=125).stderr
    assert "whystall: late: there is no process" in said
    assert recording.read_text() == "earlier" and len(list(recording.parent.iterdir())) == 1
    wait_until(lambda: not processes_on_bare(hosts), "the other host's program to end")


@pytest.mark.lengthy
def test_output_that_nobody_reads_holds_up_neither_the_records_nor_a_signal(hosts, recording):
    with recorder(hosts, recording, "--ssh", "bare", "sh", "-c", f"yes & {SPIN}") as run:
        wait_until(lambda: has_samples(recording), "records to stream back")
        run.terminate()
        assert run.wait(20) == 0 and run.stdout.read(4) == "y\ny\n"
    assert report(recording)["run"]["complete"]


@pytest.mark.lengthy
def test_ctrl_c_reaches_the_program_which_writes_to_a_terminal(hosts, recording):
    script = "trap 'echo caught; exit 3' INT; [ -t 1 ] && echo ready; while :; do sleep 0.1; done"
    args = ["record", "--ssh", "bare", "-o", recording, "sh", "-c", script]
    status, screen = converse(hosts.env, args, ("ready", "\x03"))
    assert status == 0 and "caught\r\n" in screen and report(recording)["run"]["complete"]


@needs_dpdk
@pytest.mark.lengthy
def test_a_cut_connection_leaves_a_recording_and_nothing_running_or_armed(hosts, recording):
    with forward("start poll") as target:
        args = ["--ssh", "late", "-p", target.pid, "--ssh", "bare", "sleep", 1000]
        with recorder(hosts, recording, *args) as run:
            wait_until(lambda: whystall("report", "--json", "--host", "late", recording,
                                        status=None).stdout.count("rx_pps"), "polls")
            assert not target.is_pristine() and "sleep\x001000\0" in processes_on_bare(hosts)
            for ssh in children(run.pid):
                os.kill(ssh, signal.SIGKILL)
            said = run.communicate()[1]
        assert run.returncode == 125 and "lost the connection to late" in said
        wait_until(lambda: not processes_on_bare(hosts), "the hosts to be left clean")
        assert target.is_pristine()
    result = report(recording, "--host", "late")
    assert not result["run"]["complete"] and result["dpdk"]["queues"][0]["polls"] > 0


@pytest.mark.lengthy
def test_the_flight_recorder_keeps_and_saves_all_hosts_here(hosts, recording):
    def spans(path):
        runs = [host["run"] for host in report(path)["hosts"]]
        assert all(run["complete"] for run in runs)
        assert abs(runs[0].get("skipped_s", 0) - runs[1].get("skipped_s", 0)) < 0.05
        assert all(host["profile"]["samples"] for host in report(path)["hosts"])
        return [run["duration_s"] for run in runs]

    with recorder(hosts, recording, "--keep", 1, "--ssh", "bare", "--ssh", "late",
                  "sh", "-c", SPIN) as run:
        next(line for line in run.stderr if f"kill -USR1 {run.pid}" in line)
        first = recording.stat().st_ino
        run.send_signal(signal.SIGUSR1)
        (save,) = wait_until(lambda: list(recording.parent.glob("run-signal-*.why")), "a save")
        wait_until(lambda: recording.stat().st_ino != first, "a rotation")
        run.terminate()
        assert f"saved {save}" in run.communicate()[1] and run.returncode == 0
    assert min(spans(save)) > 0
    assert 0.85 < max(spans(recording)) < 1.1


@pytest.mark.lengthy
def test_stripped_code_is_named_from_a_debug_file_here(remote, recording, tmp_path):
    (tmp_path / "debug" / "deep").mkdir(parents=True)
    subprocess.run(["objcopy", "--only-keep-debug", MEET, tmp_path / "debug/deep/x"], check=True)
    remote("record", "--ssh", "bare", "--symbols", "debug", "-o", recording, "stripped")
    assert any(stack[-3:] == ("main", "meet", "churn") for stack in folded(recording))
    listing = whystall("report", "--annotate", "meet", recording).stdout
    assert "sink += i;" in listing and re.search(r"\badd\b", listing)

    remote("record", "--ssh", "bare", "--symbols", "debug", "--call", "meet", "--uprobes",
           "-o", recording, "stripped")
    (timed,) = report(recording)["calls"]
    assert (timed["function"], timed["count"]) == ("meet", 1)
    # This is measured on whystall's own file, which is not the one that the kernel ran.
    assert timed["cost_ns"] > 0


@pytest.mark.lengthy
def test_metrics_files_are_read_here_and_removed_there(hosts, remote, recording, tmp_path):
    """Also: the host cannot name `stripped` by itself, and a closed output does no harm."""
    metric = [{"MetricName": "mine", "MetricExpr": "instructions / cycles"}]
    (tmp_path / "my own.json").write_text(json.dumps(metric))
    args = ["record", "-o", recording, "--metric", "mine"]
    assert "--metrics PATH" in remote(*args, "true", status=125).stderr
    remote(*args, "--ssh", "bare", "--metrics", "my own.json", "stripped",
           preexec_fn=lambda: os.close(1))
    assert folded(recording) and not any("meet" in stack for stack in folded(recording))
    wait_until(lambda: not list(hosts.bare.rglob("files-*")), "the files to be removed")


@pytest.mark.lengthy
def test_sudo_asks_for_its_password_and_a_noisy_or_noexec_host_works(hosts, remote, recording):
    args = ["record", "--ssh", "plain", "-o", recording]
    result = remote(*args, "id", "-u")
    assert result.stdout == f"{PLAIN_UID}\n" and "a warning at login" in result.stderr
    assert list(hosts.folder.glob(f"var/tmp/whystall-{PLAIN_UID}/*/lib/whystall"))

    said = remote(*args, "--sudo", "id", status=125).stderr
    assert "sudo on plain wants a password" in said and "NOPASSWD" in said
    prompt = "password for sudo on plain: "
    status, screen = converse(hosts.env, [*args, "--sudo", "id"], (prompt, "wrong\n"),
                              (prompt, PASSWORD + "\n"))
    assert status == 0 and "uid=0(root)" in screen and PASSWORD not in screen


@pytest.mark.lengthy
def test_a_refused_login_gives_ssh_copy_id_and_offers_to_run_it(hosts, remote, tmp_path):
    said = remote("check", "--ssh", "bare@stranger", status=1).stderr
    assert "check its host key" in said and "ssh-copy-id" not in said

    keys = hosts.folder / "etc" / "keys"
    write(tmp_path / "ssh-copy-id", f'#!/bin/sh\ncp {keys}/bare "{keys}/$1"\n', 0o755)
    path = f"{tmp_path}:{hosts.env['PATH']}"
    for answer, status in ("\n", 1), ("y\n", 0):
        asked = converse({**hosts.env, "PATH": path}, ["top", "--ssh", "shut"],
                         ("Run that now?", answer))
        assert asked[0] == status and (keys / "shut").exists() == (status == 0), asked[1]
        assert "run: ssh-copy-id shut\r\n" in asked[1]


def test_a_collector_for_another_machine_is_refused(remote, tmp_path):
    with open(shutil.copy("/bin/true", tmp_path), "r+b") as file:
        file.seek(18)  # e_machine
        file.write(b"\xb7" if os.uname().machine == "x86_64" else b"\x3e")
    said = remote("check", "--ssh", "bare", "--collector", "true", status=1).stderr
    assert f"but Linux {os.uname().machine}" in said and "--collector" in said


@needs_dpdk
@pytest.mark.lengthy
def test_top_check_and_squeeze_reach_a_program_there(hosts, remote, recording):
    with forward("work-ns=1000 rates=3e5 start poll") as target:
        there = ["--ssh", "bare", "-p", target.pid]
        shown = remote("top", *there, "-i", 0.1, "-w", 0.3, "-n", 2).stdout
        assert shown.count("Verdict") == 2 and "pps" in shown
        assert target.is_pristine()
        assert str(target.pid) in remote("top", "--ssh", "bare").stdout
        assert str(target.pid) in remote("check", "--json", *there).stdout

        args = ["squeeze", *there, "-o", recording, "-d", 0.2]
        assert "give --yes" in remote(*args, status=2).stderr
        assert converse(hosts.env, args, ("Go ahead?", "\n"))[0] == 1 and not recording.exists()
        assert converse(hosts.env, args, ("Go ahead?", "y\n"))[0] == 0
        assert report(recording)["squeeze"]["threads"] and target.is_pristine()


@needs_dpdk
@pytest.mark.lengthy
def test_prometheus_is_served_here_from_exact_counts_there(hosts):
    with rig.start("forward") as target:
        target.ring_packets = 1 << 20
        with exporting("--ssh", "bare", "-p", target.pid, *FAST, env=hosts.env) as exporter:
            assert_counters_are_exact(target, exporter)


def mock_ssh(folder, script):
    """Whatever the host's name, this script answers."""
    write(folder / "ssh", script, 0o755)
    return f"{folder}:{os.environ['PATH']}"


def test_a_password_is_asked_for_only_with_sudo_whichever_stream_is_first(hosts, tmp_path):
    path = mock_ssh(tmp_path, ASKING_HOST)
    args = ["check", "--ssh", "mock", "--collector", "/bin/true"]
    status, screen = converse({**hosts.env, "PATH": path}, args)
    assert status == 1 and "though there is no --sudo" in screen
    assert "title" in screen and "\x1b]" not in screen
    _, screen = converse({**hosts.env, "PATH": path}, [*args, "--sudo"],
                         ("password for sudo", "secret\n"))
    assert "mock lacks the command nothing" in screen


def test_a_host_that_floods_its_output_is_dropped(recording, tmp_path):
    version = whystall("--version").stdout.split()[1]
    script = FLOODING_HOST.format(python=sys.executable, version=version)
    command = [WHYSTALL, "record", "-o", recording, "--ssh=mock", "--collector=/bin/true", "x"]
    with running(*command, env={**os.environ, "PATH": mock_ssh(tmp_path, script)}, cwd=tmp_path,
                 stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        wait_until(lambda: (tmp_path / "begun").exists() and not children(run.pid), "ssh to end")
        output = run.communicate()[0]
    assert run.returncode == 125 and 1 << 20 < len(output) < 5 << 20


@pytest.mark.parametrize("args, phrase", [
    (["record", "--ssh", "-oProxyCommand=x", "true"], "takes [USER@]HOST"),
    (["record", "--ssh", "bare", "--ssh", "bare", "true"], "given twice"),
    (["record", "--sudo", "true"], "--sudo needs --ssh"),
    (["record", "--ssh", "bare", "-F", "x", "true"], "-F takes"),
    (["record", "--ssh", "bare", "--symbols", __file__, "true"], "holds no symbols"),
    (["check", "--ssh", "bare", "--collector", __file__], "no program for x86-64 or arm64"),
    (["top", "--ssh", "bare", "--ssh", "late"], "only record takes several"),
    (["check", "--ssh", "bare"], "install OpenSSH's client"),
])
def test_mistakes_are_explained(args, phrase, tmp_path):
    (tmp_path / "sha256sum").symlink_to(shutil.which("sha256sum"))
    result = whystall(*args, env={**os.environ, "PATH": tmp_path}, cwd=tmp_path, status=None)
    assert result.returncode and phrase in result.stderr
