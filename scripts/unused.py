"""Lists the functions that nothing in the product mentions. Usage: unused.py SRC

The compiler finds the static ones. This reads the text, so it holds for every processor and
choice of features at once.
"""

import re
import sys
from collections import Counter
from pathlib import Path

NOT_CODE = re.compile(r"""/\*.*?\*/|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\\n])*\"""", re.DOTALL)
# Only declarations and definitions start in the first column.
FUNCTION = re.compile(r"^(?!typedef)[a-z_][\w *]*?[ *](\w+)\(", re.MULTILINE)


def main() -> int:
    mentions: Counter[str] = Counter()
    homes: dict[str, Path] = {}
    for path in sorted(Path(sys.argv[1]).rglob("*.[chS]")):
        code = NOT_CODE.sub(" ", path.read_text("utf-8"))
        functions = FUNCTION.findall(code)
        mentions.update(re.findall(r"\w+", code))
        mentions.subtract(functions)
        if not path.name.endswith(".bpf.c"):  # the kernel calls those
            homes.update(dict.fromkeys(functions, path))
    unused = [name for name in homes if not mentions[name] and name != "main"]
    for name in unused:
        print(f"{homes[name]}: nothing uses {name}()")
    return 1 if unused else 0


if __name__ == "__main__":
    sys.exit(main())
