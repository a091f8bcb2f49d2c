#!/usr/bin/env python3
"""Whether `whystall top` stays the same size while threads and processes come and go.

Usage: bench/top.py [SECONDS]
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import rig
from support import BUILD, WHYSTALL

READINGS = 10
CHURN = BUILD / "tests/programs/profile/churn"


def status(pid: int, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 100
    with rig.running([str(CHURN)], dict(os.environ)) as target:
        command = [WHYSTALL, "top", "-p", str(target), "-i", "0.1"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as top:
            try:
                print("seconds  heap KiB  resident KiB  descriptors")
                for reading in range(1, READINGS + 1):
                    time.sleep(seconds / READINGS)
                    print(f"{reading * seconds / READINGS:7.0f}  {status(top.pid, 'RssAnon'):8}  "
                          f"{status(top.pid, 'VmRSS'):12}  "
                          f"{len(os.listdir(f'/proc/{top.pid}/fd')):11}", flush=True)
            finally:
                top.terminate()


if __name__ == "__main__":
    main()
