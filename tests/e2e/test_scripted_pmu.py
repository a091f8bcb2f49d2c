"""The scripted PMU keeps the kernel's rules; were it lax, other tests would prove little."""

import errno
import json
import subprocess
import sys
from pathlib import Path

from pmu import Machine

OPENER = Path(__file__).with_name("event_opener.py")
EXCLUDE_KERNEL = 1 << 5


def run(machine, *groups):
    result = subprocess.run([sys.executable, "-SE", OPENER, json.dumps(groups)], check=True,
                            stdout=subprocess.PIPE, **machine.options())
    return json.loads(result.stdout)


def on(pmu, *configs, **options):
    return [{"pmu": pmu, "config": config, **options} for config in configs]


def test_core_groups_follow_the_kernels_rules(tmp_path):
    assert run(
        Machine("icx", tmp_path),
        on("cpu", 0x400, 0x8000, 0x3c),
        on("cpu", 0x3c, 0x8000, cpu=1),
        on("cpu", 0x400, 0x1008000, cpu=1),
        on("cpu", 0x400, cpu=1, period=10**6) + on("cpu", 0x8000, cpu=1),
        on("cpu", 0x1d1, 0x2d1, 0x4d1, 0x8d1, 0x10d1, cpu=1),
        on("cpu", 0x3c, cpu=1) + on("uncore_imc_0", 0xf04, cpu=1),
    ) == [[1, 15, 4.5, 3]] + 5 * [errno.EINVAL]


def test_the_watchdog_keeps_a_full_group_from_running(tmp_path):
    full = on("cpu", 0x76, 0xc0, 0xc1, 0xc2, 0xc3, 0xc4)

    assert run(Machine("zen4", tmp_path), full)[0][:3] == [1, 3, 4.5]
    assert run(Machine("zen4", tmp_path, watchdog=True), full) == [[0]]


def test_uncore_events_take_turns_and_need_a_cpu(tmp_path):
    machine = Machine("skx", tmp_path, sockets=2)
    machine.rate("uncore_cha_*", 0x2435, 2e9, config1=1 << 32, socket=1)

    assert run(
        machine,
        on("uncore_cha_0", 0x2435, config1=1 << 32, cpu=1),
        on("uncore_cha_0", 0x2435, config1=1 << 33, cpu=1),
        on("uncore_cha_0", 0x2435, config1=1 << 32),
        on("uncore_iio_0", 0x183, 0x483, 0x8083),
        on("uncore_iio_1", 0x183, pid=0),
        on("uncore_iio_1", 0x183, flags=EXCLUDE_KERNEL),
        on("uncore_iio_1", 0x183, period=1000),
        on("uncore_iio_1", 7 << 48 | 0x183),
    ) == [[0.5, 2], [0.5, 0], [1, 0]] + 5 * [errno.EINVAL]


def test_a_launched_program_does_not_inherit_the_library(tmp_path):
    machine = Machine("spr", tmp_path)
    result = machine.whystall("record", "-o", machine.recording, "--", "cat", "/proc/self/maps",
                              "/proc/cpuinfo")

    assert "8480+" in result.stdout
    assert "scripted.so" not in result.stdout
    assert any(event.sample_period for event in machine.opened("cpu"))
