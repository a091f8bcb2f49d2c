"""Debian's packages for any architecture, unpacked into a folder. The system is not changed."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT

CACHE = ROOT / ".cache" / "guest"

APT_CONFIGURATION = """
#clear APT::Architectures;
#clear APT::Update;
#clear DPkg;
APT::Architecture "{arch}";
APT::Architectures {{ "{arch}"; }};
APT::Install-Recommends "false";
APT::Sandbox::User "root";
Acquire::Languages "none";
Dir::Cache "{folder}";
Dir::State "{folder}";
Dir::State::status "/dev/null";
"""


def build_libraries():
    """The libraries in the project's package list that building whystall needs."""
    groups = (ROOT / "scripts" / "packages.txt").read_text()
    return re.findall(r"^\S+-dev$", groups.split("[build]")[1].split("\n[")[0], re.MULTILINE)


def download(arch, kernel, packages, folder):
    """Fetches the packages with what they depend on, and the kernel, if any, without."""
    archives = folder / "archives"
    (archives / "partial").mkdir(parents=True)
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "apt.conf").write_text(APT_CONFIGURATION.format(arch=arch, folder=folder))

    def apt(tool, *args):
        command = [tool, "-c", folder / "apt.conf", *args]
        return subprocess.check_output(command, cwd=archives, text=True)

    apt("apt-get", "update")
    apt("apt-get", "install", "--download-only", "--yes", *packages)
    if kernel:
        image = re.search(r"linux-image-\d\S+", apt("apt-cache", "show", kernel))[0]
        apt("apt-get", "download", image)
    return sorted(archives.glob("*.deb"))


def keep_links_inside(root):
    for link in filter(Path.is_symlink, list(root.rglob("*"))):
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


@contextlib.contextmanager
def locked(name):
    """Waits for whoever is filling this part of the cache."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def unpacked(arch, kernel, packages):
    """A root folder that holds the packages, and the kernel's still packed as kernel.deb.

    It is made again only when the list changes.
    """
    root = CACHE / arch / "root"
    contents = root / "contents.txt"
    wanted = "\n".join([kernel, *packages])
    if contents.exists() and contents.read_text() == wanted:
        return root
    shutil.rmtree(root.parent, ignore_errors=True)
    root.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        for archive in download(arch, kernel, packages, Path(scratch)):
            if archive.name.startswith("linux-image-"):
                archive.rename(root / "kernel.deb")
            else:
                subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
    keep_links_inside(root)
    contents.write_text(wanted)
    return root


def kernel_files(root, modules):
    """The kernel's image, and the files of these modules and of all that they depend on.

    Only they are unpacked, since the whole package takes 400 MB.
    """

    def find(pattern):
        return next(root.glob(pattern), None)

    def module(name):
        return f"{re.sub('[-_]', '[-_]', name)}.ko"

    patterns = {"boot/vmlinuz-*": "./boot/vmlinuz-*"}
    patterns |= {f"lib/modules/**/{module(name)}": f"*/{module(name)}" for name in modules}
    if missing := [in_tar for on_disk, in_tar in patterns.items() if not find(on_disk)]:
        command = ["dpkg-deb", "--fsys-tarfile", root / "kernel.deb"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as archive:
            subprocess.run(["tar", "-xC", root, "--wildcards", *missing], stdin=archive.stdout,
                           check=True)
    image, *files = map(find, patterns)
    lists = [re.search(rb"\0depends=(.*?)\0", file.read_bytes())[1].decode() for file in files]
    needed = {*modules, *filter(None, ",".join(lists).split(","))}
    return (image, files) if needed == set(modules) else kernel_files(root, needed)
