"""serve, by its routes: what it answers, what it refuses, and the recordings that it makes."""

import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import zlib
from pathlib import Path

import pytest
from harness import ROOT, WHYSTALL, needs_root, program, report, running, wait_until, whystall
from pages import page_data, write_page
from serving import HOSTILE, serve

pytestmark = pytest.mark.patient


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Recordings of a program whose source is among them, and one recording outside."""
    folder = tmp_path_factory.mktemp("serve") / "served"
    (folder / "below").mkdir(parents=True)
    shutil.copy(ROOT / "tests/programs/report/phases.c", folder)
    subprocess.check_call("cc -g -D_GNU_SOURCE -pthread -o phases phases.c".split(), cwd=folder)
    whystall("record", "-o", "run.why", "--", "./phases", 0.2, "a b", cwd=folder)
    whole = (folder / "run.why").read_bytes()
    for name in HOSTILE, os.fsdecode(b"latin-\xe9"), "../outside.why", "below/deep.why":
        (folder / name).write_bytes(whole)
    (folder / "cut.why").write_bytes(whole[:-10])
    os.utime(folder / "cut.why", (0, 0))
    (folder / "text.why").write_text("not one")
    (folder / "link.why").symlink_to("../outside.why")
    (folder / "up").symlink_to("..")
    os.mkfifo(folder / "pipe.why")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    with serve(folder) as server:
        yield server


@pytest.fixture
def empty(tmp_path):
    with serve(cwd=tmp_path) as server:
        yield server


def unpacked(data):
    return json.loads(zlib.decompress(data).partition(b"\0")[0])


def has_open(pid, name):
    with contextlib.suppress(FileNotFoundError):
        return any(fd.readlink().name == name for fd in Path(f"/proc/{pid}/fd").iterdir())


def test_the_list_has_the_folders_own_recordings(server, folder):
    listed, run = server.recordings(), report(folder / "run.why")["run"]
    assert {name: entry["state"] for name, entry in listed.items()} == {
        "run.why": "complete", HOSTILE: "complete", "latin-\ufffd": "complete",
        "cut.why": "incomplete", "text.why": "unreadable"}
    assert "not a whystall recording" in listed["text.why"]["error"]
    for name in "run.why", HOSTILE, "latin-\ufffd":
        assert listed[name]["size_bytes"] == (folder / "run.why").stat().st_size
        for key in "command", "unix_time_s", "duration_s":
            assert listed[name][key] == run[key]
        assert server.ask(f"{listed[name]['path']}/report")["run"] == run

    shutil.copy(folder / "run.why", folder / "text.why")
    changed = server.recordings()
    assert changed.pop("text.why")["state"] == "complete"
    assert changed == {name: entry for name, entry in listed.items() if name != "text.why"}


@pytest.mark.parametrize("query, options", [
    ("", []),
    ("from=0.1&to=0.3", ["--from", 0.1, "--to", 0.3]),
    ("to=0.25&thread=phases&thread=a+b", ["--to", 0.25, "--thread", "phases", "--thread", "a b"]),
])
def test_a_selection_is_what_report_gives(server, folder, tmp_path, query, options):
    path = folder / "run.why"
    assert server.ask(f"recordings/run.why/report?{query}") == report(path, *options)
    data = unpacked(server.fetch(f"recordings/run.why/data?{query}"))
    assert data == page_data(write_page(tmp_path, *options, path))


def test_one_file_is_served_alone_and_source_only_from_its_folder(server, folder):
    assert unpacked(server.fetch("recordings/run.why/data"))["code"]["sources"]
    with serve(folder / "link.why") as alone:
        shutil.copy(folder / "run.why", folder.parent / "beside.why")
        assert list(alone.recordings()) == ["outside.why"]
        alone.refusal(404, "recordings/beside.why/report")
        assert "serve a folder" in alone.refusal(403, "jobs", {"command": ["true"]})
        assert "serve a folder" in alone.refusal(403, "processes")
    with serve(folder / "below") as below:
        code = unpacked(below.fetch("recordings/deep.why/data"))["code"]
        assert not code["sources"] and code["withheld_source"] == str(folder / "phases.c")
        assert below.prefix != server.prefix


def test_everything_needs_the_token_our_host_and_our_origin(server):
    host, port = server.address
    token, order = server.prefix.strip("/"), {"command": ["true"]}
    assert host == "127.0.0.1" and len(token) == 32
    for path, body in ("", None), ("recordings/run.why/report", None), ("jobs", order):
        for start in "/", f"/{token[:-1]}/", f"/{token[:-1]}x/", f"/{token}0/":
            assert "token" in server.refusal(403, start + path, body)
        for name in f"evil.example:{port}", "localhost.evil.example", "192.0.2.7", "[::1", "":
            assert "Host" in server.refusal(403, path, body, Host=name)
        for origin in "null", f"http://{host}:{port + 1}", f"https://{host}:{port}", "http://evil":
            assert "origin" in server.refusal(403, path, body, Origin=origin)
    assert server.ask("jobs", Origin=f"http://{host}:{port}")["jobs"] == []
    assert server.ask("jobs", Host="localhost:9", Origin="http://localhost:9")["jobs"] == []


@pytest.mark.parametrize("status, name", [
    (404, "../outside.why"), (403, "..%2Foutside.why"), (403, "%2e%2e%2foutside.why"), (403, ".."),
    (404, "..%252Foutside.why"), (404, "..%c0%afoutside.why"), (404, "..\\outside.why"),
    (404, "link.why"), (403, "up%2Foutside.why"), (404, "up/outside.why"), (404, "below"),
    (403, "below%2Fdeep.why"), (403, "%2Fetc%2Fpasswd"), (404, "pipe.why"), (404, ""), (404, "."),
    (400, "run.why%00.txt"), (400, "run.why%"), (400, "phases.c"),
])
def test_nothing_but_the_folders_recordings_is_served(server, status, name):
    assert server.refusal(status, f"recordings/{name}/report")
    assert server.refusal(status, f"recordings/{name}/data")


@pytest.mark.parametrize("status, path, body, phrase", [
    (400, "recordings/run.why/report?from=x", None, "seconds, not 'x'"),
    (400, "recordings/run.why/report?from=nan", None, "seconds"),
    (400, "recordings/run.why/report?from=2&to=1", None, "later"),
    (400, "recordings/run.why/report?from=900", None, "past the end"),
    (400, "recordings/run.why/report?form=1", None, "not 'form'"),
    (404, "recordings/run.why/report?thread=nobody", None, "no thread"),
    (405, "jobs/1/stop", None, "method"),
    (404, "jobs/1/stop", {}, "no job"),
    (400, "jobs", "", "JSON"),
    pytest.param(400, "jobs", "[" * 3000, "depth", id="nested"),
    (400, "jobs", {"command": "true"}, "list of words"),
    (400, "jobs", {"command": ["true"], "output": "../x.why"}, "not an option"),
    (400, "jobs", {"command": ["true"], "name": "../x"}, "no '/'"),
    (400, "jobs", {"all": 1}, "true or false"),
    (409, "jobs", {"command": ["true"], "name": "run"}, "there already"),
    (409, "jobs", {"command": ["true"], "name": "link.why"}, "there already"),
])
def test_mistakes_are_explained(server, status, path, body, phrase):
    assert phrase in server.refusal(status, path, body)
    assert server.ask("jobs")["jobs"] == []


def test_sizes_and_connections_are_limited(empty):
    assert "65536 bytes" in empty.refusal(413, "jobs", method="POST", Content_Length="65537")
    with pytest.raises(ConnectionError):
        empty.fetch("jobs", iter([b" " * 40000] * 2))
    with empty.connect() as long:
        long.sendall(f"GET {empty.prefix} HTTP/1.1\r\nHost: localhost\r\nX: {'x' * 40000}".encode())
        assert b" 431 " in long.recv(100)

    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(empty.connect()) for _ in range(100)]
        assert empty.ask("jobs")["jobs"] == []
        wait_until(lambda: len(select.select(crowd, [], [], 0)[0]) >= 100 - 64, "room", seconds=4)


def test_wrong_usage(server, folder):
    assert "one recording" in whystall("serve", folder, folder, status=2).stderr
    for address in "localhost:http", "70000", "::1", "[::1":
        assert "such as 8080" in whystall("serve", "--listen", address, status=2).stderr
    assert "in use" in whystall("serve", "--listen", server.address[1], status=1).stderr
    assert "cannot open" in whystall("serve", folder / "none", status=1).stderr
    assert "not a whystall recording" in whystall("serve", folder / "phases.c", status=1).stderr
    with serve("--listen", "127.0.0.2", folder) as other:
        assert other.address[0] == "127.0.0.2" and other.recordings()


@needs_root
def test_listening_beyond_loopback_is_warned_of():
    command = ["unshare", "--net", WHYSTALL, "serve", "--listen", "0.0.0.0:8080"]
    with running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        if "unshare" in (warning := process.stderr.readline()):
            pytest.skip(warning)
        assert "nothing is encrypted" in warning
        assert process.stdout.readline().startswith(f"http://{os.uname().nodename}:8080/")


@pytest.fixture
def slow(folder, tmp_path):
    """The search for a chunk in this much nothing takes minutes."""
    path = Path(shutil.copy(folder / "run.why", tmp_path / "slow.why"))
    os.truncate(path, 1 << 40)
    yield
    path.unlink()


def test_the_list_reads_past_a_little_damage_and_not_through_a_lot(empty, folder, tmp_path, slow):
    whole = (folder / "run.why").read_bytes()
    middle = len(whole) // 2
    (tmp_path / "torn.why").write_bytes(whole[:middle] + bytes(1 << 20) + whole[middle:])
    states = {name: entry["state"] for name, entry in empty.recordings().items()}
    assert states == {"slow.why": "complete", "torn.why": "complete"}


def test_analyses_keep_off_a_pollers_cpu(empty, slow):
    *others, polled = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("needs two CPUs")

    def has_left():
        """It stays if at that moment other programs were pinned to all the rest."""
        wait_until(lambda: not empty.children(), "the last worker to end")
        with contextlib.closing(empty.send("recordings/slow.why/data")):
            (worker,) = wait_until(empty.children, "a worker")
            wait_until(lambda: has_open(worker, "slow.why"), "its work to start")
            return polled not in os.sched_getaffinity(worker)

    with running("taskset", "-c", polled, "sh", "-c", "while :; do :; done"):
        wait_until(has_left, "a worker to leave that CPU")


def test_an_analysis_that_hangs_or_dies_harms_nothing_and_stale_ones_end(
        empty, folder, tmp_path, slow):
    shutil.copy(folder / "run.why", tmp_path)
    first = empty.send("recordings/slow.why/data")
    (worker,) = wait_until(empty.children, "a worker")
    assert empty.ask("recordings/run.why/report") == report(folder / "run.why")
    stale = [empty.send("recordings/slow.why/data") for _ in range(10)]
    assert empty.ask("processes")["processes"]
    wait_until(lambda: len(empty.children()) == 2, "two workers, and no more")

    os.kill(worker, signal.SIGKILL)
    response = first.getresponse()
    assert response.status == 500 and b"ended early" in response.read()
    for connection in first, *stale:
        connection.close()
    wait_until(lambda: not empty.children(), "the workers to end")
    assert empty.ask("recordings/run.why/report")["verdict"]


def test_a_program_gets_its_words_as_they_are(empty, tmp_path):
    words = ["$HOME", "*", "a b", "; touch made", "", "--duration=1", "ü\n"]
    job = empty.finished(empty.start(command=["printf", "[%s]", *words], name="-x y", frequency=0))
    assert (job["state"], job["exit_status"], job["name"]) == ("finished", 0, "-x y.why")
    assert job["output"] == "".join(f"[{word}]" for word in words)
    assert os.listdir(tmp_path) == ["-x y.why"]
    assert "profile" not in empty.ask(f"{job['path']}/report")


def test_the_recorders_errors_and_the_programs_are_told_apart(empty):
    orders = [{"command": ["no-such-program"]}, {"pid": "x"}, {},
              {"command": ["sh", "-c", "exit 127"]}]
    *failures, ran = map(empty.finished, [empty.start(**order) for order in orders])
    for job, phrase in zip(failures, ["not on PATH", "whole number", "say what to record"]):
        assert job["state"] == "failed" and phrase in job["messages"][0]
    assert (ran["state"], ran["exit_status"]) == ("finished", 127)
    assert list(empty.recordings()) == [ran["name"]]


@pytest.mark.lengthy
def test_a_process_is_listed_recorded_and_left_running(empty):
    with running(program("report/phases"), 100) as target:
        listed = {each["pid"]: each for each in empty.ask("processes")["processes"]}
        assert listed[target.pid]["command"].endswith("phases 100")
        assert not listed[target.pid]["is_dpdk"] and empty.process.pid not in listed
        job = empty.finished(empty.start(pid=target.pid, duration=0.2, call="crunch"))
        assert empty.ask(f"{job['path']}/report")["calls"][0]["count"] > 0
        assert target.poll() is None


def test_orphans_are_reaped(empty, tmp_path):
    os.mkfifo(tmp_path / "gate")
    job = empty.finished(empty.start(command=["sh", "-c", "cat gate & echo $!"], frequency=0))
    try:
        assert int(job["output"].split()[0]) in empty.children()
    finally:
        (tmp_path / "gate").write_text("")
    wait_until(lambda: not empty.children(), "the orphan to be reaped")


def test_a_job_that_is_stopped_before_it_has_begun_has_not_failed(tmp_path):
    """An ssh that never answers keeps the recorder from beginning."""
    (tmp_path / "ssh").write_text("#!/bin/sh\necho waiting >&2\nexec cat 3>&1 >/dev/null\n")
    (tmp_path / "ssh").chmod(0o700)
    with serve(tmp_path, env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}) as server:
        job = server.start(ssh="silent", command=["true"])
        server.until(job, lambda now: "waiting" in now["output"])
        server.ask(f"jobs/{job['id']}/stop", {})
        job = server.finished(job)
    assert job["state"] == "finished" and "stamp" not in job


def test_a_second_stop_kills_a_program_that_ignores_the_first(empty):
    job = empty.start(command=["sh", "-c", "trap 'echo asked' TERM; echo up; read x; read x"])
    for said in "up", "asked":
        empty.until(job, lambda now: said in now["output"].split())
        assert empty.ask(f"jobs/{job['id']}/stop", {})["state"] == "stopping"
    assert "was killed" in empty.finished(job)["messages"][0]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_recordings_end_gently_with_the_server(empty, tmp_path, ending):
    script = "trap '' PIPE; trap 'touch ended; exit' TERM; sleep 100 & echo $PPID; wait"
    job = empty.until(empty.start(command=["sh", "-c", script]), lambda now: now["output"])
    recorder = Path("/proc", job["output"].split()[0], "cwd")
    empty.process.send_signal(ending)
    status = empty.process.wait(30)
    if ending == signal.SIGINT:
        assert status == 0 and not recorder.exists()
        assert "ending 1 recording" in empty.process.stderr.read()
    wait_until(lambda: not recorder.exists(), "the recorder to end")
    assert (tmp_path / "ended").exists()
    assert report(tmp_path / job["name"])["run"]["complete"]
