"""Packs a build with its loader and libraries, to run anywhere. Usage: tarball.py BUILD FOLDER"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from notices import notices

HERE = Path(__file__).parent


def introspect(build: Path, subject: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{subject}.json").read_text())


def add_libraries(file: Path, folders: list[Path], found: dict[str, Path]) -> None:
    """Adds what an ELF file needs, and what that does. Unlike ldd, it works on any machine's."""
    headers = subprocess.check_output(["readelf", "--wide", "--dynamic", file], text=True)
    for name in re.findall(r"\(NEEDED\).*\[(.+)\]", headers):
        if name in found:
            continue
        paths = [folder / name for folder in folders if (folder / name).exists()]
        if not paths:
            sys.exit(f"{file.name} needs {name}, which is not in {folders[0]}")
        found[name] = paths[0]
        add_libraries(paths[0], folders, found)


def make_relocatable(top: Path, cpu: str) -> None:
    """The program joins its libraries, and a script that names their loader takes its place."""
    (top / "lib").mkdir(exist_ok=True)
    program = (top / "bin" / "whystall").rename(top / "lib" / "whystall")
    shutil.copy(HERE / "launcher.sh", top / "bin" / "whystall")
    libraries: dict[str, Path] = {}
    add_libraries(program, [Path(lib, f"{cpu}-linux-gnu") for lib in ("/usr/lib", "/lib")],
                  libraries)
    for name, path in libraries.items():
        shutil.copy(path, top / "lib" / name)
    (top / "share/doc/whystall/THIRD-PARTY").write_text(notices([*libraries.values()]), "utf-8")


def main(build: Path, folder: Path) -> None:
    options = {option["name"]: option["value"] for option in introspect(build, "buildoptions")}
    with tempfile.TemporaryDirectory() as scratch:
        install = ["meson", "install", "--quiet", "--no-rebuild", "--strip", "--destdir", scratch]
        subprocess.run(install, cwd=build, check=True)
        top = Path(scratch + options["prefix"])
        header = subprocess.check_output(["readelf", "-h", top / "bin" / "whystall"], text=True)
        cpu = "aarch64" if "AArch64" in header else "x86_64"
        make_relocatable(top, cpu)
        name = f"whystall-{introspect(build, 'projectinfo')['version']}-{cpu}"
        archive = folder / f"{name}.tar.gz"
        subprocess.run(["tar", "--create", "--gzip", "--sort=name", "--owner=0", "--group=0",
                        "--mode=go=rX", f"--transform=s,^\\.,{name},", "--file", archive.resolve(),
                        "."], cwd=top, check=True)
    print(archive)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
