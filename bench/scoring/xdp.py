"""A real XDP program on veth, in a network namespace of its own.

It sets itself up as root and then becomes the run's user. Without root there are no tracepoints,
which alone tell an aborted packet from a dropped one.
"""

from pathlib import Path

import rig
from scoring.rule import HEALTHY, Cause, planted, unknowable
from scoring.run import PROGRAMS, Run, off_the_poller_cpu, ready, scenario

SECONDS = 0.6
ABORTS = Cause("any", "^xdp-failures.*abort")
NO_BUFFERS = Cause("buffers", "^fill-ring-empty")


def received(pid: str) -> int:
    rows = map(str.split, Path(f"/proc/{pid}/net/dev").read_text().splitlines())
    return next(int(row[2]) for row in rows if row[0] == "veth1:")


def record(run: Run, traffic: str) -> None:
    with off_the_poller_cpu(), ready(PROGRAMS / "xdp/traffic", traffic, rig.POLLER_CPU, 0,
                                     run.vary("packets_a_round", 16, 40),
                                     0 if run.is_root else rig.NOBODY) as pid:
        before = received(pid)
        run.record("-d", SECONDS, "--nic", "veth1", "-p", pid, within=["nsenter", "-t", pid, "-n"])
        run.require(received(pid) - before > 1000, "hardly any packets arrived")


@scenario(HEALTHY)
def healthy(run: Run) -> None:
    record(run, run.choose("traffic", ["paced", "filter", "threaded"]))


@scenario(HEALTHY)
def healthy_socket(run: Run) -> None:
    record(run, "socket")


@scenario(planted(Cause("cpu", f"CPU {rig.POLLER_CPU}")))
def saturated(run: Run) -> None:
    record(run, "saturated")


@scenario(planted(ABORTS), as_user=unknowable(ABORTS))
def aborts(run: Run) -> None:
    record(run, "aborting")


@scenario(planted(NO_BUFFERS))
def empty_fill_ring(run: Run) -> None:
    record(run, "socket-starved")


@scenario(planted(Cause("stalls blocked", "^rx-ring-full")))
def socket_not_read(run: Run) -> None:
    record(run, "socket-late")


@scenario(planted(NO_BUFFERS, ABORTS), as_user=planted(NO_BUFFERS))
def empty_fill_ring_and_aborts(run: Run) -> None:
    record(run, "socket-starved-aborting")
