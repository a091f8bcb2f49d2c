"""Opens the groups of perf events that its argument lists in JSON, and prints what they count."""

import ctypes
import json
import os
import platform
import struct
import sys
import time

SYS_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
GROUP_WITH_TIMES = 0xb


def open_event(leader, pmu, config, cpu=0, pid=-1, period=0, flags=0, config1=0):
    with open(f"/sys/bus/event_source/devices/{pmu}/type") as file:
        attr = struct.pack("IIQQQQQQQ", int(file.read()), 64, config, period, 0, GROUP_WITH_TIMES,
                           flags, 0, config1)
    fd = ctypes.CDLL(None, use_errno=True).syscall(SYS_PERF_EVENT_OPEN, attr, pid, cpu, leader, 0)
    return fd if fd >= 0 else -ctypes.get_errno()


def count(groups):
    """For each group the first errno, or its share of the time and its counts a second."""
    leaders = []
    for group in groups:
        fds = [open_event(-1, **group[0])]
        fds += [open_event(fds[0], **event) for event in group[1:]]
        leaders.append(min(fds) if min(fds) < 0 else fds[0])

    def read():
        return [fd if fd < 0 else list(memoryview(os.read(fd, 512)).cast("Q")) for fd in leaders]

    def figures(before, after):
        _, enabled, running, *counts = (b - a for a, b in zip(before, after))
        return [round(running / enabled, 2), *(round(c / running, 2) for c in counts if running)]

    first = read()
    time.sleep(0.002)
    return [-a if isinstance(a, int) else figures(a, b) for a, b in zip(first, read())]


if __name__ == "__main__":
    print(json.dumps(count(json.loads(sys.argv[1]))))
