"""Running the patcher's driver, and looking at what it did to a process."""

import subprocess
from pathlib import Path

from harness import program

DRIVER = [program("hook/patch-driver"), program("hook/hook-stub.so")]
PYTHON = "/usr/bin/python3"
BUSY_HOOKS = ["+work", "slow_start", "case_early_loop", "+case_first_calls", "libc:nanosleep"]

# It maps all four modules whose exported functions are counted.
LOADS_LIBRARIES = [
    PYTHON, "-c",
    "import ctypes; [ctypes.CDLL(name) for name in ('libstdc++.so.6', 'libcrypto.so.3')];"
    "print(flush=True); input()",
]
COUNTED_MODULES = ["libc.so", "libstdc++.so", "libcrypto.so", "python3"]


def drive(*args):
    result = subprocess.run([*DRIVER, *map(str, args)], capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stderr
    return result


def lines_of(result, kind):
    """The driver's lines of one kind, as (name, value)."""
    fields = (line.split("\t") for line in result.stderr.splitlines())
    return [(each[1], each[2]) for each in fields if each[0] == kind]


def code_mappings(pid):
    """Yields (start, end, offset, path) for each executable mapping."""
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        span, mode, offset, _, _, *path = line.split(maxsplit=5)
        if "x" in mode:
            yield *(int(each, 16) for each in span.split("-")), int(offset, 16), "".join(path)


def changed_bytes(pid):
    """How many bytes of the process's code differ from its files."""
    changed = 0
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for start, end, offset, path in code_mappings(pid):
            if Path(path).is_file():
                memory.seek(start)
                now, was = memory.read(end - start), Path(path).read_bytes()[offset:][:end - start]
                changed += 0 if now.startswith(was) else sum(a != b for a, b in zip(now, was))
    return changed


def exported_functions(path):
    """Their distinct addresses, as nm prints them."""
    listing = subprocess.check_output(["nm", "-D", "--defined-only", path], text=True)
    return sorted({line.split()[0] for line in listing.splitlines() if line.split()[1] in "TW"})


def hookable_share(pid, module):
    """How many of the module's exported functions the patcher accepts, and out of how many."""
    path = next(path for *_, path in code_mappings(pid) if Path(path).name.startswith(module))
    addresses = exported_functions(path)
    result = drive("vet", pid, *(f"{path}:0x{address}" for address in addresses))
    return len(lines_of(result, "hooked")), len(addresses)


def rounds(busy):
    """Asks tests/programs/hook/busy how far it has got."""
    print(file=busy.stdin, flush=True)
    return int(busy.stdout.readline().split()[0])
