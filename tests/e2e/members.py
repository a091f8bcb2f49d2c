"""A testpmd primary and secondary, on a machine without huge pages."""

import contextlib
import os
import re
import struct
import subprocess
from pathlib import Path

from harness import running


def member_command(number):
    """Of two testpmds that share a port, each forwards one queue. Number 0 is the primary."""
    role = ["--proc-type=secondary"] if number else ["-m", "64", "--vdev=net_null0"]
    return [
        "dpdk-testpmd", "--no-pci", "--no-huge", "--file-prefix=pair", *role,
        f"--lcores={2 * number}@0,{2 * number + 1}@{os.cpu_count() - 1}",
        "--", "--total-num-mbufs=4096", "--no-mlockall", "--rxq=2", "--txq=2", "--no-flush-rx",
        "--num-procs=2", f"--proc-id={number}", "--disable-link-check",
    ]


@contextlib.contextmanager
def forwarding(command, env, wrapper=()):
    with running(*wrapper, "stdbuf", "-oL", *command, env=env, stdout=subprocess.PIPE,
                 stderr=subprocess.STDOUT) as process:
        said = ""
        while "Press enter" not in said:
            assert (line := process.stdout.readline()), said
            said += line
        yield process


def share_memory(pid, folder, inner_pid=None):
    """A secondary maps the files that hugepage_data lists. Under --no-huge the primary writes no
    list, though its memory is a file too: a memfd. This writes DPDK's struct hugepage_file."""
    process = Path(f"/proc/{pid}")
    span = re.search(r"(\w+)-(\w+) .*memfd:nohuge", (process / "maps").read_text())
    start, end = (int(address, 16) for address in span.groups())
    (memory,) = (fd for fd in (process / "fd").iterdir() if "memfd:nohuge" in os.readlink(fd))
    path = f"/proc/{inner_pid or pid}/fd/{memory.name}".encode()
    entry = struct.pack("4Q2i4096s", 0, start, 0, end - start, 0, 0, path)
    (folder / "dpdk/pair/hugepage_data").write_bytes(entry)
