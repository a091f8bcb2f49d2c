#!/usr/bin/env python3
"""The flight recorder: what a minute of testpmd takes, and its bound under a storm of drops.

Usage: bench/keep.py [SECONDS OF THE STORM]
"""

import contextlib
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rig
from support import WHYSTALL, report_of, status_mb

RATE_PPS = 1e6
CALM_S = 10
DISK_BYTES = 1000000
READINGS = 5


def weigh(folder: Path) -> int:
    with contextlib.suppress(FileNotFoundError):
        return sum(file.stat().st_blocks * 512 for file in folder.iterdir())
    return 0


def calm(target: rig.Target, path: Path, *options: str) -> None:
    subprocess.run([WHYSTALL, "record", "-o", str(path), "-d", str(CALM_S), *options,
                    "-p", str(target.pid)], stderr=subprocess.DEVNULL, check=True)
    result = report_of(path)
    print(f"{' '.join(options) or 'without --keep':45}"
          f"{path.stat().st_size * 60 / CALM_S / 1e3:6.0f} kB a minute, "
          f"{result['overhead']['collector_cpu_pct']:.1f}% of a CPU")


def storm(target: rig.Target, path: Path, seconds: float) -> None:
    command = [WHYSTALL, "record", "-o", str(path), "--keep", "1", "--save-on-drops", "1",
               "--keep-disk", f"{DISK_BYTES // 1000}k", "-F", "5000", "-p", str(target.pid)]
    most_bytes = rotations = 0
    with subprocess.Popen(command, stderr=subprocess.PIPE) as recorder:
        try:
            assert recorder.stderr and recorder.stderr.readline()
            inode = path.stat().st_ino
            print(f"\nseconds  rotations  saves  most of {DISK_BYTES // 1000} kB  heap MiB")
            for reading in range(1, READINGS + 1):
                end = time.monotonic() + seconds / READINGS
                while time.monotonic() < end:
                    recorder.send_signal(signal.SIGUSR1)
                    most_bytes = max(most_bytes, weigh(path.parent))
                    rotations += inode != (inode := path.stat().st_ino)
                    time.sleep(0.002)
                print(f"{reading * seconds / READINGS:7.0f}  {rotations:9}  "
                      f"{len(list(path.parent.glob('run-*'))):5}  {most_bytes / 1e3:15.0f}  "
                      f"{status_mb(recorder.pid, 'RssAnon'):8.1f}", flush=True)
        finally:
            recorder.terminate()
            recorder.communicate()


def main() -> None:
    rig.leave_poller_cpu()
    with rig.start("testpmd") as target, tempfile.TemporaryDirectory() as folder:
        target.offer(RATE_PPS)
        calm(target, Path(folder, "plain.why"))
        calm(target, Path(folder, "kept.why"), "--keep", "5m", "--save-on-drops", "1000000000")
        target.offer(rig.FLOOD_PPS)
        Path(folder, "storm").mkdir()
        storm(target, Path(folder, "storm/run.why"), float(sys.argv[1]) if sys.argv[1:] else 75)


if __name__ == "__main__":
    main()
