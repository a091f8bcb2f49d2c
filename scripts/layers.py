"""Checks that no layer includes a header from one that it may not use. Usage: layers.py SRC"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ANALYSIS = {"base", "hardware", "recording", "analyze", "verdict"}
BELOW_COLLECT = {"base", "glossary", "hardware", "recording", "symbols", "stacks", "probe"}
BELOW_LIVE = BELOW_COLLECT | ANALYSIS | {"collect", "import", "remote"}

MAY_USE: dict[str, set[str]] = {
    "base": set(),
    "glossary": {"base", "hardware"},
    "hardware": {"base"},
    "recording": {"base"},
    "symbols": {"base"},
    "stacks": {"base", "recording", "symbols"},
    "probe": {"base", "symbols"},
    "collect": BELOW_COLLECT,
    "import": {"base", "hardware", "recording", "symbols", "stacks"},
    "analyze": {"base", "hardware", "recording"},
    "verdict": ANALYSIS,
    "present": ANALYSIS | {"glossary"},
    "remote": {"base", "recording", "symbols"},
    "live": BELOW_LIVE,
    "serve": BELOW_LIVE | {"live", "present"},
    "cli": BELOW_LIVE | {"live", "present", "serve"},
}

INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')


def included_layer(source: Path, header: str) -> str:
    """The first folder of the header's path from src/, where `source` is also from src/."""
    path = str(source.parent / header) if header.startswith(".") else header
    return os.path.normpath(path).split(os.sep)[0]


def violations(src: Path, source: Path) -> Iterator[str]:
    layer = source.parts[0]
    if layer not in MAY_USE:
        yield f"{src / source}: {layer} is not a layer; add it to the table in {__file__}"
        return
    forbidden = MAY_USE.keys() - MAY_USE[layer] - {layer}
    for number, line in enumerate((src / source).read_text("utf-8").splitlines(), 1):
        if (match := INCLUDE.match(line)) and included_layer(source, match[1]) in forbidden:
            yield f"{src / source}:{number}: {layer} may not use {match[1]}"


def main() -> int:
    src = Path(sys.argv[1])
    sources = (path.relative_to(src) for path in sorted(src.rglob("*.[chS]")))
    found = [violation for source in sources for violation in violations(src, source)]
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
