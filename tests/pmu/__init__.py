"""Machines that we do not have: a made-up /sys, and PMUs that count at the rates a test gives.

    from pmu import Machine

    def test_ipc(tmp_path):
        machine = Machine("spr", tmp_path, sockets=2, smt=True)
        machine.rate("cpu", 0xc0, 6e9)                      # config, counts a second
        machine.rate("cpu", "cpu-cycles", 3e9)              # or a name in the PMU's events/
        machine.rate("uncore_imc_[0-9]*", 0xcf05, 1e7, socket=1, after_s=0.2)
        result = machine.record("-d", 0.3, "--", "sleep", 9)
        assert result["cpu"]["ipc"] == pytest.approx(2)
        assert {0x400, 0x8000} <= {event.code for event in machine.opened("cpu")}

Models are the keys of models.MODELS. `machine.whystall(...)` runs any command, and
`machine.options()` are the arguments for subprocess that put any dynamic program on the machine.
Before a run, a test may change `machine.pmus[name]` (see Pmu), delete PMUs, and add to /sys with
`machine.write()`, `machine.link()` and `machine.add_device()`.

The preloaded tests/programs/pmu enforces the kernel's rules for groups, counters and uncore PMUs,
and multiplexes. No hardware event and no event of a whole CPU reaches the real kernel, so -a and
-C are safe here, but see nothing. A hardware event samples as cpu-clock. Programs that whystall
launches see the made-up /sys, and not the library.
"""

from .machine import Machine
from .unit import Pmu

__all__ = ["Machine", "Pmu"]
