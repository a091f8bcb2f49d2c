#!/usr/bin/env python3
"""Whether `whystall top` stays the same size while threads and processes come and go.

Usage: bench/top.py [SECONDS]
"""

import os
import signal
import sys
import time

from support import BUILD, WHYSTALL, running, status_mb

READINGS = 10
CHURN = BUILD / "tests/programs/profile/churn"


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 100
    with running([CHURN], niceness=-20) as target, running(
            [WHYSTALL, "top", "-p", target.pid, "-i", 0.1], ending=signal.SIGTERM,
            stderr=None) as top:
        print("seconds  heap MiB  resident MiB  descriptors")
        for reading in range(1, READINGS + 1):
            time.sleep(seconds / READINGS)
            print(f"{reading * seconds / READINGS:7.0f}  {status_mb(top.pid, 'RssAnon'):8.1f}  "
                  f"{status_mb(top.pid, 'VmRSS'):12.1f}  "
                  f"{len(os.listdir(f'/proc/{top.pid}/fd')):11}", flush=True)


if __name__ == "__main__":
    main()
