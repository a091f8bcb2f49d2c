"""`record` as a command: its streams, exit statuses, signals and files."""

import os
import re
import shutil
import signal
import stat
import subprocess
import time

import pytest
from harness import (
    WHYSTALL, converse, needs_root, program, report, running, unavailable, wait_until, whystall,
)

pytestmark = pytest.mark.patient

PHASES = program("report/phases")


def one_line(result):
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def has_data(recording, seconds=0.3):
    result = whystall("report", "--json", recording, status=None)
    return result.returncode == 0 and report(recording)["run"]["duration_s"] >= seconds


def test_the_program_keeps_its_streams_and_status(recording):
    script = "cat; echo oops >&2; exit 7"
    result = whystall("record", "-o", recording, "--", "sh", "-c", script, input="in\n", status=7)
    assert result.stdout == "in\n"
    assert result.stderr.startswith("oops\n") and "Verdict" in result.stderr
    assert "\033" not in result.stderr
    run = report(recording)["run"]
    assert run["command"] == f"sh -c '{script}'" and run["complete"]
    assert run["exit_status"] == 7 and "ended with status 7" in result.stderr
    assert stat.S_IMODE(recording.stat().st_mode) == 0o600


def test_the_program_starts_as_it_would_without_whystall():
    script = "ls /proc/self/fd; grep -E 'Sig(Blk|Ign)|Cpus_allowed:' /proc/self/status; ulimit -a"
    alone = subprocess.check_output(["sh", "-c", script], text=True, stdin=subprocess.DEVNULL)
    assert whystall("record", "-o", "/dev/null", "sh", "-c", script).stdout == alone


def test_an_ignored_sigchld_is_passed_on_and_the_status_still_known():
    ignoring = {"preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)}
    command = ["grep", "-h", "SigIgn", "/proc/self/status", "missing"]
    result = whystall("record", "-o", "/dev/null", *command, status=2, **ignoring)
    assert int(result.stdout.split()[1], 16) >> (signal.SIGCHLD - 1) & 1


def test_getting_ready_is_not_counted_as_the_programs_time(record):
    result = record("true")
    assert result["threads"][0]["watched_s"] == result["run"]["duration_s"]


def test_a_daemon_that_is_left_running_is_named(recording):
    script = "sleep 30 >/dev/null 2>&1 & echo $!"
    pid = int(whystall("record", "-o", recording, "sh", "-c", script).stdout)
    os.kill(pid, signal.SIGKILL)
    assert f"-p {pid}" in unavailable(report(recording))["work in the background"]["remedy"]


def test_a_signalled_program_gives_the_shells_status():
    whystall("record", "-o", "/dev/null", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)


def test_programs_that_cannot_run_leave_an_earlier_recording_in_place(recording):
    recording.write_text("earlier")
    missing = whystall("record", "-o", recording, "--", "no-such-program", status=127)
    assert "no-such-program" in one_line(missing)
    assert "denied" in one_line(whystall("record", "-o", recording, "--", recording, status=126))
    assert recording.read_text() == "earlier"
    assert list(recording.parent.iterdir()) == [recording]


def test_a_missing_interpreter_is_told_from_a_missing_program(tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/no/such/shell\n")
    script.chmod(0o755)
    assert "interpreter" in one_line(whystall("record", "-o", "/dev/null", script, status=127))


def test_a_process_that_is_gone(recording):
    with running("true") as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        unreaped = whystall("record", "-o", recording, "-p", process.pid, status=125)
        assert f"{process.pid} has ended" in one_line(unreaped)
        process.wait()
    result = whystall("record", "-o", recording, "-p", process.pid, status=125)
    assert f"no process {process.pid}" in one_line(result)
    assert not recording.exists()


@pytest.mark.parametrize("args, cause", [
    ([], "say what to record"),
    (["-p", "99999999", "true"], "only one target"),
    (["-p", "12x"], "'12x'"),
    (["-d", "0,5", "true"], "'0,5'"),
    (["-d", "0", "true"], "more than 0"),
    (["-F", "-1", "true"], "'-1'"),
    (["-C", "3-1"], "'3-1'"),
    (["--frobnicate", "true"], "--frobnicate"),
    (["-d"], "needs a value"),
    (["-o", "missing/run.why", "true"], "missing/run.why"),
])
def test_mistakes_are_named(args, cause, tmp_path):
    assert cause in one_line(whystall("record", *args, status=125, cwd=tmp_path))
    assert not list(tmp_path.iterdir())


@pytest.mark.lengthy
def test_no_recording_is_ever_destroyed(tmp_path):
    for word in "abc":
        whystall("record", "-F", 0, "-o", "run.why", "echo", word, cwd=tmp_path)
    for word in "de":
        whystall("record", "-F", 0, "echo", word, cwd=tmp_path)
    commands = {path.name: report(path)["run"]["command"] for path in tmp_path.iterdir()}
    assert sorted(commands.values()) == [f"echo {word}" for word in "abcde"]
    assert commands["run.why"] == "echo c"


def test_a_link_is_not_followed(recording, tmp_path):
    recording.symlink_to(tmp_path / "elsewhere")
    assert "symbolic link" in one_line(whystall("record", "-o", recording, "true", status=125))
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.lengthy
def test_time_up_ends_a_launched_program_gently(recording):
    script = "trap 'echo farewell; exit 9' TERM; while :; do sleep 0.1; done"
    result = whystall("record", "-d", 0.5, "-o", recording, "sh", "-c", script)
    assert result.stdout == "farewell\n"
    assert 0.5 <= report(recording)["run"]["duration_s"] < 5


@pytest.mark.parametrize("ending", ["time", signal.SIGINT, signal.SIGTERM])
@pytest.mark.lengthy
def test_an_attached_program_is_left_running(ending, recording):
    limit = ["-d", 0.3] if ending == "time" else []
    with running("sleep", 100) as target:
        with running(WHYSTALL, "record", *limit, "-o", recording, "-p", target.pid) as recorder:
            if not limit:
                wait_until(lambda: has_data(recording), "the first flush")
                recorder.send_signal(ending)
            assert recorder.wait(20) == 0
        assert target.poll() is None
    run = report(recording)["run"]
    assert run["complete"] and run["command"] == "sleep 100"


def on_a_terminal(recording, script, press_ctrl_c, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    return converse({**inherited, "TERM": "xterm", **environment},
                    ["record", "-o", recording, "sh", "-c", script],
                    *[("ready", "\x03")] * press_ctrl_c)


@pytest.mark.lengthy
def test_ctrl_c_ends_the_program_once_and_the_summary_is_in_colour(recording):
    script = "trap 'echo T$0' TERM; trap 'exit 3' INT; echo ready; while :; do sleep 0.1; done"
    status, screen = on_a_terminal(recording, script, True)
    assert status == 0 and "Tsh" not in screen
    assert "\033[1mVerdict" in screen
    assert report(recording)["run"]["complete"]


def test_no_color_is_honoured(recording):
    _, screen = on_a_terminal(recording, "true", False, NO_COLOR="1")
    assert "Verdict" in screen and "\033" not in screen


@pytest.mark.lengthy
def test_a_killed_collector_loses_at_most_its_last_second(recording, record):
    with running(PHASES, 100) as target:
        with running(WHYSTALL, "record", "-o", recording, "-p", target.pid) as recorder:
            wait_until(lambda: has_data(recording, 1.5), "some data")
            recorder.kill()
            killed_s = time.time()
        result = report(recording)
        run = result["run"]
        assert not run["complete"] and "the end of the run" in unavailable(result)
        # The start is given to the second, and the kill follows a flush by a little.
        assert killed_s - (run["unix_time_s"] + 1) - run["duration_s"] < 1
        assert result["profile"]["functions"][0]["name"] == "crunch"
        assert "(incomplete)" in whystall("report", recording).stdout
        assert record("-d", 0.2, "-p", target.pid)["run"]["complete"]


@needs_root
@pytest.mark.lengthy
def test_a_full_disk_stops_the_recording_and_not_the_target(tmp_path, recording):
    if subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("cannot make a mount namespace")
    (tmp_path / "disk").mkdir()
    script = """mount -t tmpfs -o size=8k none disk
                "$0" record -F 4000 -o disk/run.why -p "$1"; status=$?
                cp disk/run.why .; exit $status"""
    with running(PHASES, 100) as target:
        result = whystall("-m", "sh", "-c", script, WHYSTALL, target.pid,
                          binary=shutil.which("unshare"), cwd=tmp_path, status=125)
        assert target.poll() is None
    assert "No space left on device; make room" in result.stderr
    saved = report(recording)
    assert not saved["run"]["complete"] and saved["run"]["damaged_chunks"] == 0
    assert saved["run"]["command"].endswith("phases 100")


@pytest.mark.lengthy
def test_a_launched_program_outlives_a_recording_that_cannot_grow(recording):
    script = 'ulimit -f 1; exec "$0" record -o "$1" sh -c "sleep 2; echo survived"'
    result = whystall("-c", script, WHYSTALL, recording, binary="sh", status=125)
    assert result.stdout == "survived\n" and "File too large" in result.stderr
    assert not report(recording)["run"]["complete"]


@pytest.mark.lengthy
def test_help_and_version():
    listed = re.findall(r"^  (\w+) ", whystall().stdout, re.M)
    assert {"record", "report", "export"} <= set(listed)
    for command in listed:
        assert f"Usage: whystall {command}" in whystall(command, "--help").stdout
    assert re.fullmatch(r"whystall \d+\.\d+\.\d+\n", whystall("--version").stdout)
    assert "'recrod'" in one_line(whystall("recrod", status=2))
