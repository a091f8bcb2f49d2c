"""Installing from a fresh clone: three whole builds, so pytest runs this file only when named."""

import functools
import platform
import shutil
import subprocess

import pytest
from guest import ARM64
from guest.machines import Guest
from harness import ROOT, folded, needs_root, report, whystall
from test_guest import assert_nested_stacks_are_whole
from test_install import assert_is_a_page, assert_is_whole, assert_it_works, unpack

PACKAGES = ROOT / "build-packages"
VERSION = whystall("--version").stdout.split()[1]

pytestmark = [needs_root, pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")]


@functools.cache
def package(arch):
    """The script fails on any error or warning of lintian's."""
    subprocess.run([ROOT / "scripts" / "package", arch], check=True)
    return PACKAGES / f"whystall_{VERSION}_{arch}.deb"


class PackagedGuest(Guest):
    """Its whystall is the Debian package's."""

    def prepare(self):
        root = self.root.parent / "packaged"
        subprocess.run(["dpkg-deb", "--extract", package(self.arch), root], check=True)
        assert_is_whole(root / "usr")
        return root / "usr" / "bin" / "whystall"


def test_a_clone_installs(tmp_path):
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", ROOT.as_uri(), clone], check=True)
    for step in ["setup", "build", "--prefix", tmp_path / "prefix"], ["install", "-C", "build"]:
        subprocess.run(["meson", *step], cwd=clone, check=True)
    shutil.rmtree(clone)
    assert_is_whole(tmp_path / "prefix")
    assert_it_works(tmp_path / "prefix" / "bin" / "whystall", tmp_path)


def test_the_debian_package_installs_works_and_goes(tmp_path):
    root = tmp_path / "root"
    (root / "var" / "lib" / "dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--path-include=*", "--force-depends"]
    subprocess.run([*dpkg, "--install", package("amd64")], check=True)
    assert_is_whole(root / "usr")
    assert_it_works(root / "usr" / "bin" / "whystall", tmp_path)
    subprocess.run([*dpkg, "--purge", "whystall"], check=True)
    assert not (root / "usr").exists()


def test_the_packaged_tarball_works(tmp_path):
    package("amd64")
    top = unpack(PACKAGES / f"whystall-{VERSION}-x86_64.tar.gz", tmp_path)
    assert_it_works(top / "bin" / "whystall", tmp_path)


@PackagedGuest(**vars(ARM64)).runs("""
    whystall record -F 1000 -o package.why -- nested 500
    mkdir -p /bare/bin /bare/proc /bare/sys /bare/dev
    for folder in proc sys dev; do mount --bind /$folder /bare/$folder; done
    cp /bin/busybox /bare/bin/sh
    tar -xzf /whystall.tar.gz -C /bare --strip-components=1
    chroot /bare sh -c 'whystall record -d 1 -o run.why -- sh -c "while :; do :; done"
                        whystall report --html run.html run.why'
    cp /bare/run.* .
""", files={"/whystall.tar.gz": PACKAGES / f"whystall-{VERSION}-aarch64.tar.gz"})
def test_on_arm64_the_package_works_and_the_tarball_needs_no_library(outcome):
    assert_nested_stacks_are_whole(folded(outcome / "package.why"))
    result = report(outcome / "run.why")
    assert result["machine"]["architecture"] == "aarch64" and result["profile"]["samples"] > 0
    assert_is_a_page(outcome / "run.html")
