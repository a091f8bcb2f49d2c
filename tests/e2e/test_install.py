"""The existing build, installed and packed. from_scratch.py has what needs a build of its own."""

import filecmp
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from dpdk import needs_dpdk, pmd_command, run_folder
from guest.debian import build_libraries
from harness import BUILD, ROOT, WHYSTALL, running, wait_until, whystall
from sshd import needs_ssh

needs_debian = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs Debian's tools")
pytestmark = [pytest.mark.lengthy, pytest.mark.patient]

INSTALLED = [
    "bin/whystall", "include/whystall.h", "share/bash-completion/completions/whystall",
    "share/doc/whystall/docs/commands.md", "share/man/man1/whystall.1*",
    "share/man/man1/whystall-record.1*", "share/zsh/*/_whystall",
    "share/doc/whystall/examples/alerts.yml",
]


def assert_is_whole(prefix):
    assert [pattern for pattern in INSTALLED if not any(prefix.glob(pattern))] == []


def assert_is_a_page(path):
    page = path.read_text()
    assert page.startswith("<!doctype html>") and "<script type=module" in page


def assert_it_works(binary, folder):
    """Records testpmd and writes the page, from a folder that has nothing of the checkout."""

    def run(*args, **options):
        return whystall(*args, binary=binary, cwd=folder, **options)

    def has_counted():
        result = run("report", "--json", "run.why", status=None)
        queues = json.loads(result.stdout or "{}").get("dpdk", {}).get("queues", [])
        return any(queue["rx_packets"] for queue in queues)

    command = [binary, "record", "-o", "run.why", "--", *pmd_command("net_null0")]
    with run_folder() as env, running(*command, cwd=folder, env=env) as recorder:
        try:
            wait_until(has_counted, "testpmd's packets")
        finally:
            recorder.terminate()
        assert recorder.wait(20) == 0
    assert "port 0 queue 0" in run("report", "run.why").stdout
    run("report", "--html", "run.html", "run.why")
    assert_is_a_page(folder / "run.html")


def unpack(archive, folder):
    """Into a path that a careless script would split, with a link to it as on someone's PATH."""
    subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
    top = (folder / archive.name.removesuffix(".tar.gz")).rename(folder / "moved [here]")
    (folder / "whystall").symlink_to(top / "bin" / "whystall")
    return top


def test_meson_install(tmp_path):
    command = ["meson", "install", "--no-rebuild", "--destdir", tmp_path / "root"]
    subprocess.run(command, cwd=BUILD, check=True, stdout=subprocess.DEVNULL)
    prefix = next(tmp_path.glob("root/**/bin")).parent
    assert_is_whole(prefix)
    assert (prefix / "lib/systemd/system/whystall-prometheus@.service").exists()
    assert "hot-function" in whystall("demo", binary=prefix / "bin" / "whystall", cwd="/").stdout


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    command = [sys.executable, "-B", ROOT / "packaging" / "tarball.py", BUILD, folder]
    return unpack(Path(subprocess.check_output(command, text=True).strip()), folder)


@needs_debian
@needs_dpdk
def test_the_tarball_works_wherever_it_is_put(tarball, tmp_path):
    assert_is_whole(tarball)
    assert_it_works(tarball.parent / "whystall", tmp_path)
    from_checkout = whystall("report", "--html", "-", "run.why", cwd=tmp_path).stdout
    assert (tmp_path / "run.html").read_text() == from_checkout


@needs_debian
def test_the_tarball_uses_none_of_the_machines_libraries_and_lends_none(tarball):
    script = "cat /proc/$PPID/maps; echo ----; env; cat /proc/$$/maps"
    result = whystall("record", "-o", os.devnull, "-F", 0, "--", "sh", "-c", script,
                      binary=tarball / "bin" / "whystall")
    own, launched = result.stdout.split("----\n")
    code = {Path(path) for path in re.findall(r" r-xp .*? (/.*)", own)}
    assert len(code) > 10 and {path.parent for path in code} == {tarball / "lib"}
    assert "moved" not in launched


@needs_debian
def test_the_tarball_runs_the_demos(tarball, recording):
    binary = tarball / "bin" / "whystall"
    whystall("demo", "-o", recording, "hot-function", binary=binary)
    result = json.loads(whystall("report", "--json", recording, binary=binary).stdout)
    assert result["profile"]["functions"][0]["name"].startswith("demo_")


@needs_debian
@needs_ssh
def test_the_tarball_is_a_collector_and_can_send_itself(tarball, hosts):
    for binary, args in (WHYSTALL, ["--collector", tarball]), (tarball / "bin" / "whystall", []):
        result = whystall("check", "--json", "--ssh", "bare", *args, binary=binary, env=hosts.env)
        sent = hosts.bare / re.search(r"copying itself .* to bare:/(\S+)", result.stderr)[1]
        assert filecmp.cmp(sent / "lib" / "whystall", tarball / "lib" / "whystall", shallow=False)
        assert json.loads(result.stdout)["machine"]


@needs_debian
def test_the_tarball_has_a_notice_for_each_library(tarball):
    notices = (tarball / "share/doc/whystall/THIRD-PARTY").read_text()
    titles = " ".join(re.findall(r"^={80}\n(.+)\n={80}$", notices, re.M))
    for library in tarball.glob("lib/*.so*"):
        assert re.match(r"[A-Za-z_-]+", library.name)[0] in titles
    assert "uthash.h from uthash=" in titles and "common-licenses/LGPL-2.1" in titles
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices


@needs_debian
def test_the_debian_package_keeps_up_with_the_build():
    command = ["dpkg-parsechangelog", "--show-field=Version"]
    version = subprocess.check_output(command, cwd=ROOT, text=True)
    assert whystall("--version").stdout == f"whystall {version}"
    declared = re.findall(r"^ (\S+-dev)\b", (ROOT / "debian" / "control").read_text(), re.M)
    assert {*declared, "libc6-dev"} == set(build_libraries())
