"""The set-up scripts and the layer check. Package tools are stand-ins that log their arguments."""

import os
import subprocess
import sys

import pytest
from harness import ROOT

pytestmark = pytest.mark.patient

DEBIAN_12 = 'ID=debian\nVERSION_ID="12"\n'


def set_up(folder, groups, *, missing=(), uid=0, release=DEBIAN_12, commands=()):
    """Runs the scripts' first step, and returns what it said and ran, in order."""
    stand_ins = {
        "dpkg-query": f'[[ " {" ".join(missing)} " == *" ${{*: -1}} "* ]] || echo installed',
        "apt-get": 'echo "ran apt-get $*"',
        "sudo": 'echo "ran sudo"; "$@"',
        "id": f"echo {uid}",
        **dict.fromkeys(commands, ""),
    }
    for name, body in stand_ins.items():
        (folder / name).write_text(f"#!/bin/bash\n{body}\n")
        (folder / name).chmod(0o755)
    (folder / "os-release").write_text(release)
    environment = {"PATH": f"{folder}:{os.environ['PATH']}", "OS_RELEASE": folder / "os-release"}
    command = ["bash", "-c", f"source scripts/common.sh; need_packages {groups} 2>&1"]
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True).splitlines()


def test_nothing_is_run_when_nothing_is_missing(tmp_path):
    assert set_up(tmp_path, "build demo test lint") == []


def test_missing_packages_are_announced_and_then_installed(tmp_path):
    said, update, install = set_up(tmp_path, "build", missing=["meson", "libdw-dev", "dpdk-dev"])
    assert said.endswith("Installing with apt-get: meson libdw-dev")
    assert update.endswith(" update")
    assert install.endswith(" install --yes --no-install-recommends meson libdw-dev")


def test_other_users_install_through_sudo(tmp_path):
    lines = set_up(tmp_path, "demo", missing=["dpdk-dev"], uid=1000)
    assert lines[-2] == "ran sudo" and lines[-1].endswith(" dpdk-dev")


def test_node_on_the_path_is_kept(tmp_path):
    assert set_up(tmp_path, "test", missing=["nodejs", "npm"], commands=["node", "npm"]) == []


def test_other_distributions_are_told_what_is_needed(tmp_path):
    output = "\n".join(set_up(tmp_path, "build demo", missing=["meson"], release="ID=fedora\n"))
    assert "meson" in output and "dpdk-dev" in output
    assert "ran " not in output


@pytest.mark.parametrize(
    "source, header, complaint",
    [
        ("present/a.c", "analyze/b.h", None),
        ("base/a.c", "sys/types.h", None),
        ("analyze/a.c", "collect/b.h", "a.c:1: analyze may not use collect/b.h"),
        ("probe/dpdk/a.h", "../../recording/b.h", "probe may not use ../../recording/b.h"),
        ("live/a.c", "present/b.h", "live may not use present/b.h"),
        ("misc/a.c", "base/b.h", "misc is not a layer"),
    ],
)
def test_layer_check(tmp_path, source, header, complaint):
    (tmp_path / source).parent.mkdir(parents=True)
    (tmp_path / source).write_text(f'#include "{header}"\n')
    command = [sys.executable, ROOT / "scripts/layers.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == (1 if complaint else 0)
    assert complaint in result.stdout if complaint else result.stdout == ""


def test_unused_check(tmp_path):
    (tmp_path / "a.h").write_text("int used(void);\nchar *idle(void); /* idle() */\n")
    (tmp_path / "a.c").write_text('char *idle(void)\n{\n\treturn "idle" + used();\n}\n')
    command = [sys.executable, ROOT / "scripts/unused.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, f"{tmp_path}/a.h: nothing uses idle()\n")
