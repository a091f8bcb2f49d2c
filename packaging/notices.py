"""Prints the licences of others' code in whystall, from the Debian packages that it came from.

Usage: notices.py [LIBRARY...], for the libraries that are shipped beside the program.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

# These are compiled into the program, and so are in every form of it.
BUILT_IN = ["/usr/include/libiberty/demangle.h", "/usr/include/uthash.h", "/usr/include/xxhash.h"]
COMMON_LICENCES = Path("/usr/share/common-licenses")
PREFACE = """\
whystall is under the Apache License 2.0. It comes with the code of others that is listed here.
Each part is unchanged from the named Debian source package, and 'apt-get source NAME=VERSION' or
snapshot.debian.org gives its source. A notice covers its whole source package, of which only the
named files are used.
"""


def query(*arguments: str) -> list[str]:
    command = ["dpkg-query", *arguments]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


def owners(files: list[str]) -> dict[str, list[str]]:
    """The files' names by package. dpkg may know one by its path from before /usr was merged."""
    paths = {re.sub("^/usr(?=/lib)", "", file) for file in files}
    found: dict[str, list[str]] = {}
    for line in query("--search", *paths, *(f"/usr{path}" for path in paths)):
        packages, path = line.split(": ")
        found.setdefault(packages.split(", ")[0], []).append(Path(path).name)
    if unknown := {Path(file).name for file in files}.difference(*found.values()):
        sys.exit(f"no Debian package holds {', '.join(unknown)}, so its licence is not known")
    return found


def part(title: str, text: str) -> str:
    return f"\n{'=' * 80}\n{title}\n{'=' * 80}\n\n{text}"


def notices(libraries: list[Path]) -> str:
    packages = owners([*BUILT_IN, *(str(library.resolve()) for library in libraries)])
    form = "${Package} ${source:Package}=${source:Version} ${binary:Package}\n"
    text = PREFACE
    for line in query("--show", f"--showformat={form}", *packages):
        name, source, full_name = line.split()
        notice = Path("/usr/share/doc", name, "copyright").read_text("utf-8", "replace")
        text += part(f"{', '.join(sorted(packages[full_name]))} from {source}", notice)
    cited = sorted(set(re.findall(r"common-licenses/([\w.-]*\w)", text)))
    licences = filter(Path.exists, (COMMON_LICENCES / name for name in cited))
    return text + "".join(part(str(licence), licence.read_text()) for licence in licences)


if __name__ == "__main__":
    sys.stdout.write(notices([Path(library) for library in sys.argv[1:]]))
