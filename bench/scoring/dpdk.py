"""DPDK pollers. The wire's own counts and the scheduler's say whether a plant took."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence

import rig
from scoring.rule import HEALTHY, Cause, planted, unknowable
from scoring.run import PROGRAMS, Run, off_the_poller_cpu, ready, scenario, started

SECONDS = 1
STEADY_SECONDS = 0.6
ROOMY_RING = 1 << 17
FLOOD_S = 0.03

# Shares of the time. From the first a warning of preemption is true; the second spoils any plant.
PREEMPTED, DISTURBED = 0.005, 0.15

CPU = Cause("cpu", "^poller-saturated")
SLOW_CODE = Cause("cpu", "^poller-saturated.*inspect_packets")
SLOW_LINK = Cause("tx-queue", "^tx-refused")
THIEF = Cause("stalls", "preempted.*thief")
PREEMPTION = Cause("stalls", "preempted")  # whose name takes root
SLOW_STAGE = Cause("cpu", "^stage-behind.*worker")
LEAK = Cause("buffers", "^mempool-leak")
ROUTE_LOCK = Cause("stalls", "control.*update_routes")


class Bed:
    """A poller behind a wire, and the rate that saturates it."""

    def __init__(self, run: Run, target: rig.Target, queues: int):
        self.run, self.target = run, target
        self.capacity_pps = max(target.saturate(FLOOD_S, [1] * queues).received_pps
                                for _ in range(2))

    def offer(self, least_pct: int, most_pct: int, ring: int = ROOMY_RING,
              shares: Sequence[float] = (1,)) -> float:
        rate_pps = self.capacity_pps * self.run.vary("load_pct", least_pct, most_pct) / 100
        self.target.ring_packets = ring
        self.target.offer(rate_pps, self.run.choose("pattern", rig.PATTERNS), shares)
        return rate_pps

    def overload(self, least_pct: int, most_pct: int, shares: Sequence[float] = (1,)) -> None:
        self.offer(least_pct, most_pct, rig.RING_PACKETS, shares)

    def offer_for_gap(self, gap_us: int) -> None:
        """A light load, and a ring that holds a quarter to a half of what such a gap brings."""
        rate_pps = self.capacity_pps * self.run.vary("load_pct", 15, 40) / 100
        self.target.ring_packets = 1 << int(rate_pps * gap_us / 2e6).bit_length() - 1
        self.target.offer(rate_pps, self.run.choose("pattern", rig.PATTERNS))

    def record(self, taken: float = 0, seconds: float = SECONDS,
               meanwhile: Callable[[], None] | None = None) -> rig.Window:
        """taken is the share of the poller's CPU that the plant takes."""
        before = self.target.read()
        self.run.record("-d", seconds, "-p", self.target.pid, meanwhile=meanwhile)
        window = self.target.read().since(before)
        note_waiting(self.run, window.waited_s / window.seconds, taken)
        return window

    def record_lossless(self) -> None:
        self.run.require(not self.record(seconds=STEADY_SECONDS).missed, "the wire missed packets")

    def record_overload(self, taken: float = 0) -> None:
        window = self.record(taken, STEADY_SECONDS)
        self.run.require(window.missed > 0.01 * window.offered, "the wire missed under 1%")

    def record_gaps(self, gap_us: int, period_ms: int, preempts: bool = False) -> None:
        share = gap_us / 1000 / period_ms
        self.offer_for_gap(gap_us)
        window = self.record(preempts * share)
        self.run.require(window.missed > 0, "the wire missed nothing")
        self.run.require(window.waited_s / window.seconds < (1 + preempts) * share,
                         "other work took the poller's CPU for longer than the plant did")


def note_waiting(run: Run, share: float, planted_share: float = 0) -> None:
    if share >= PREEMPTED:
        run.facts.accidents.append("poller-preempted")
    run.require(share - planted_share < DISTURBED, "other work took the poller's CPU")


@contextlib.contextmanager
def bed(run: Run, kind: str, *options: str, queues: int = 1) -> Iterator[Bed]:
    with off_the_poller_cpu(), rig.start(kind, *options, as_nobody=not run.is_root) as target:
        yield Bed(run, target, queues)


def forward(run: Run, *steps: str, queues: int = 1) -> contextlib.AbstractContextManager[Bed]:
    return bed(run, "forward", f"work-ns={run.vary('work_ns', 100, 600)}", f"queues={queues}",
               f"burst={run.choose('burst', [16, 32, 64])}", *steps, queues=queues)


def noisy_testpmd(run: Run) -> contextlib.AbstractContextManager[Bed]:
    return bed(run, "testpmd", "--forward-mode=noisy", "--noisy-lkup-memory=1",
               f"--noisy-lkup-num-reads={run.vary('reads', 16, 64)}")


def thief(take_us: int, period_ms: int) -> contextlib.AbstractContextManager[str]:
    return ready(PROGRAMS / "dpdk/thief", rig.POLLER_CPU, take_us, period_ms)


@scenario(HEALTHY)
def healthy(run: Run) -> None:
    with forward(run) as poller:
        poller.offer(5, 60)
        poller.record_lossless()


@scenario(HEALTHY)
def healthy_testpmd(run: Run) -> None:
    with noisy_testpmd(run) as poller:
        poller.offer(5, 45)
        poller.record_lossless()


@scenario(HEALTHY)
def healthy_with_harmless_gaps(run: Run) -> None:
    take_us, period_ms = run.vary("take_us", 300, 2000), run.vary("period_ms", 100, 300)
    with forward(run) as poller, thief(take_us, period_ms):
        poller.offer(10, 40)
        poller.record_lossless()


@scenario(HEALTHY)
def healthy_with_naps(run: Run) -> None:
    """It sleeps when it finds nothing, to save power."""
    with forward(run, f"idle-nap-us={run.vary('nap_us', 10, 300)}") as poller:
        poller.offer(5, 50)
        poller.record_lossless()


@scenario(HEALTHY)
def healthy_but_nearly_full(run: Run) -> None:
    run.facts.accidents.append("little-headroom")
    with forward(run) as poller:
        poller.offer(70, 85)
        poller.record_lossless()


@scenario(planted(SLOW_CODE))
def saturated(run: Run) -> None:
    with forward(run) as poller:
        poller.overload(120, 400)
        poller.record_overload()


@scenario(planted(SLOW_CODE))
def barely_saturated(run: Run) -> None:
    with forward(run) as poller:
        poller.overload(102, 108)
        poller.record_overload()


@scenario(planted(CPU))
def saturated_testpmd(run: Run) -> None:
    with noisy_testpmd(run) as poller:
        poller.overload(140, 400)
        poller.record_overload()


@scenario(planted(Cause("blocked", "sleep")))
def sleep_in_the_loop(run: Run) -> None:
    with forward(run, f"nap-us={run.vary('nap_us', 20, 500)}") as poller:
        poller.overload(150, 400)
        poller.record_overload()


@scenario(planted(THIEF), as_user=planted(PREEMPTION))
def drops_from_a_thief(run: Run) -> None:
    take_us, period_ms = run.vary("take_us", 5000, 12000), run.vary("period_ms", 100, 250)
    with forward(run) as poller, thief(take_us, period_ms):
        poller.record_gaps(take_us, period_ms, preempts=True)


@scenario(planted(PREEMPTION))
def shared_cpu(run: Run) -> None:
    """It would keep up with the CPU to itself."""
    with forward(run) as poller, started("taskset", "-c", rig.POLLER_CPU, "nice", "-n", -40,
                                         PROGRAMS / "profile/busy", "split", 60000):
        poller.overload(60, 85)
        poller.record_overload(taken=0.5)


@scenario(planted(Cause("stalls", "inspect_packets")))
def periodic_work_in_the_loop(run: Run) -> None:
    stall_us = run.vary("stall_us", 5000, 12000)
    with forward(run, f"stall-us={stall_us}") as poller:
        poller.record_gaps(stall_us, 100)


def record_route_updates(run: Run, sleeps: bool) -> None:
    hold_us = run.vary("hold_us", 4000, 9000)
    with forward(run, f"routes-mutex={sleeps:d}", f"routes={hold_us}") as poller:
        poller.record_gaps(hold_us, 50)


@scenario(planted(ROUTE_LOCK))
def spin_lock(run: Run) -> None:
    record_route_updates(run, sleeps=False)


@scenario(planted(ROUTE_LOCK))
def mutex(run: Run) -> None:
    record_route_updates(run, sleeps=True)


@scenario(planted(Cause("stalls", "faster than|[Bb]urst")))
def bursts_from_the_sender(run: Run) -> None:
    """On average the load is under 70%."""
    burst_ms, lull_ms = run.vary("burst_ms", 10, 30), run.vary("lull_ms", 120, 250)
    with forward(run) as poller:
        def burst() -> None:
            for load, milliseconds in (2, burst_ms), (0.3, lull_ms):
                poller.target.offer(load * poller.capacity_pps, "poisson")
                time.sleep(milliseconds / 1000)

        run.require(poller.record(meanwhile=burst).missed > 0, "the wire missed nothing")


@scenario(planted(Cause("stalls", "[Bb]urst")))
def ring_too_small_for_microbursts(run: Run) -> None:
    with forward(run, "burst=16") as poller:
        poller.target.ring_packets = run.choose("ring", [24, 32])
        poller.target.offer(poller.capacity_pps * run.vary("load_pct", 40, 65) / 100, "bursty")
        poller.record_overload()


@scenario(unknowable(Cause("io-path")))
def loss_before_the_ring(run: Run) -> None:
    """The port is virtual, and has one counter for all its drops."""
    with off_the_poller_cpu(), ready(
            *run.user, "env", f"RUNTIME_DIRECTORY={run.folder}", run.program("dpdk/forward"),
            f"rates={run.vary('pps', 100_000, 2_000_000)}",
            f"lost-pct={run.vary('lost_pct', 5, 40)}", "start", "poll", "stdin") as pid:
        run.record("-d", STEADY_SECONDS, "-p", pid)


@scenario(planted(Cause("cpu stalls", "faster than|saturated")))
def overloaded_for_a_while(run: Run) -> None:
    from_ms, for_ms = run.vary("from_ms", 400, 900), run.vary("for_ms", 300, 600)
    with forward(run) as poller:
        start_s = time.monotonic()

        def steer() -> None:
            overloaded = 0 <= 1000 * (time.monotonic() - start_s) - from_ms < for_ms
            poller.target.offer((1.5 if overloaded else 0.1) * poller.capacity_pps, "poisson")
            time.sleep(0.02)

        run.require(poller.record(seconds=1.6, meanwhile=steer).missed > 0,
                    "the wire missed nothing")


@scenario(planted(SLOW_LINK))
def slow_link(run: Run) -> None:
    with forward(run) as poller:
        poller.target.limit_link(poller.offer(20, 60) * run.vary("link_pct", 30, 95) / 100)
        poller.record_lossless()


@scenario(planted(SLOW_LINK, CPU))
def slow_link_and_saturated(run: Run) -> None:
    with forward(run) as poller:
        poller.target.limit_link(poller.capacity_pps * run.vary("link_pct", 40, 85) / 100)
        poller.overload(130, 250)
        poller.record_overload()


@scenario(planted(SLOW_LINK, THIEF), as_user=planted(SLOW_LINK, PREEMPTION))
def slow_link_and_a_thief(run: Run) -> None:
    take_us, period_ms = run.vary("take_us", 5000, 12000), run.vary("period_ms", 100, 250)
    with forward(run) as poller, thief(take_us, period_ms):
        poller.target.limit_link(poller.capacity_pps * run.vary("link_pct", 5, 12) / 100)
        poller.record_gaps(take_us, period_ms, preempts=True)


@scenario(planted(SLOW_CODE, PREEMPTION))
def saturated_and_preempted(run: Run) -> None:
    taken_pct = run.vary("taken_pct", 15, 40)
    with forward(run) as poller, thief(200 * taken_pct, 20):
        poller.overload(130, 250)
        poller.record_overload(taken_pct / 100)


@scenario(planted(CPU, Cause("any", "^queue-imbalance")))
def saturated_and_unbalanced(run: Run) -> None:
    shares = [run.vary("hot_share", 10, 40)] + [1] * run.vary("quiet_queues", 1, 3)
    run.random.shuffle(shares)
    with forward(run, queues=len(shares)) as poller:
        poller.overload(125, 170, shares)
        poller.record_overload()


def record_pipeline(run: Run, worker_pct: int, *settings: str) -> None:
    """Its first stage shares a CPU with whystall."""
    pps = run.vary("pps", 50_000, 200_000)
    command = rig.pipeline_command([f"pps={pps}", f"work_ns={worker_pct * 10**7 // pps}",
                                    *settings], run.program("dpdk/pipeline").parent)
    with off_the_poller_cpu(), ready(*run.user, "env", f"RUNTIME_DIRECTORY={run.folder}",
                                     *command) as pid:
        tids = [int(tid) for tid in os.listdir(f"/proc/{pid}/task")]
        time.sleep(0.2)
        before_s = rig.waited_s(int(pid), tids)
        run.record("-d", SECONDS, "-p", pid)
        if rig.waited_s(int(pid), tids) - before_s >= PREEMPTED * SECONDS:
            run.facts.accidents.append("poller-preempted")


@scenario(HEALTHY)
def healthy_pipeline(run: Run) -> None:
    record_pipeline(run, run.vary("worker_pct", 5, 60))


@scenario(planted(SLOW_STAGE))
def slow_stage(run: Run) -> None:
    record_pipeline(run, run.vary("worker_pct", 115, 300))


@scenario(planted(Cause("stalls", "worker.*kept off")))
def preempted_stage(run: Run) -> None:
    with thief(200 * run.vary("taken_pct", 45, 60), 20):
        record_pipeline(run, run.vary("worker_pct", 70, 85))


@scenario(planted(Cause("any", "^ring-not-drained")))
def stopped_stage(run: Run) -> None:
    record_pipeline(run, 10, "stop=1", f"ring={run.choose('ring', [1024, 4096, 8192])}")


@scenario(planted(LEAK))
def leak(run: Run) -> None:
    record_pipeline(run, run.vary("worker_pct", 5, 40), f"leak_every={run.vary('one_in', 20, 200)}")


@scenario(planted(Cause("buffers", "^mempool-exhausted|^mbuf-failures")))
def empty_pool(run: Run) -> None:
    record_pipeline(run, 10, f"leak_every={run.vary('one_in', 2, 4)}",
                    f"mbufs={run.choose('mbufs', [1023, 2047])}")


@scenario(planted(SLOW_STAGE, LEAK))
def slow_stage_and_leak(run: Run) -> None:
    record_pipeline(run, run.vary("worker_pct", 150, 300),
                    f"leak_every={run.vary('one_in', 10, 50)}")
