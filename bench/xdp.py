#!/usr/bin/env python3
"""What watching costs a real XDP program on veth, beside perf. Run it as root.

Each round measures the packet rate with nothing watching, and then with each tool in turn, always
between two such controls. Rates are per second of the CPU time that the generator got, since the
polls run in its thread (Linux 6.5 or later) and other programs may share the CPU.
"""

import argparse
import contextlib
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from support import BUILD, WHYSTALL, report_of, running

HEADER_BYTES = 500
SETTLE_S = 0.15
LONGEST_S = 70  # no round starts after this
PROBE_FRAME = re.compile("__traceiter_|bpf_trace_")


@contextlib.contextmanager
def traffic(scenario: str, cpu: int) -> Iterator[int]:
    """Ahead of ksoftirqd, so that nearly all polls run in the thread whose id this gives."""
    with running(["nice", "-n", "-20", BUILD / "tests/programs/xdp/traffic", scenario, cpu],
                 stdout=subprocess.PIPE) as generator:
        assert generator.stdout and generator.stdout.readline() == "ready\n"
        yield generator.pid


def packets_and_seconds(pid: int, softirq_thread: int) -> tuple[int, float]:
    lines = Path(f"/proc/{pid}/net/dev").read_text().splitlines()
    packets = next(int(line.split()[2]) for line in lines if line.split()[0] == "veth1:")
    stats = [Path(f"/proc/{each}/schedstat").read_text() for each in (pid, softirq_thread)]
    return packets, sum(int(stat.split()[0]) for stat in stats) / 1e9


def rate(pid: int, softirq_thread: int, seconds: float) -> float:
    packets, used_s = packets_and_seconds(pid, softirq_thread)
    time.sleep(seconds)
    later_packets, later_used_s = packets_and_seconds(pid, softirq_thread)
    return (later_packets - packets) / (later_used_s - used_s)


def find_softirq_thread(cpu: int) -> int:
    for name in Path("/proc").glob("[0-9]*/comm"):
        with contextlib.suppress(OSError):
            if name.read_text() == f"ksoftirqd/{cpu}\n":
                return int(name.parent.name)
    raise SystemExit(f"cannot find ksoftirqd/{cpu}")


def wait_for_growth(path: Path, tool: "subprocess.Popen[str]") -> None:
    """Both tools write their file's header early; growth after it shows that they record."""
    while not path.exists() or path.stat().st_size < HEADER_BYTES:
        if tool.poll() is not None:
            raise SystemExit(f"this failed: {tool.args!r}")
        time.sleep(0.02)
    time.sleep(SETTLE_S)


def profile_probes(pid: int, output: Path) -> None:
    """The share of samples in the tracepoints: blind to their effect on caches, but steady."""
    subprocess.run([WHYSTALL, "record", "-o", output, "-F", "4000", "-d", "2", "--nic", "veth1",
                    "-p", str(pid)], check=True, capture_output=True)
    lines = subprocess.check_output([WHYSTALL, "export", "--format", "folded", output], text=True)
    stacks = [line.rsplit(" ", 1) for line in lines.splitlines()]
    total = sum(int(count) for _, count in stacks)
    probes = sum(int(count) for stack, count in stacks if PROBE_FRAME.search(stack))
    result = report_of(output)
    print(f"In batches of {result['napi']['mean_batch']:.1f}, "
          f"{100 * probes / total:.1f}% of {total} samples were in the probes; "
          f"whystall's own estimate is {result['overhead']['probes_pct']:.1f}%")
    output.unlink()


def compare(options: argparse.Namespace, pid: int, folder: Path) -> None:
    output = folder / "output"
    record = [WHYSTALL, "record", "-o", str(output), "--nic", "veth1", "-p", str(pid)]
    tools: dict[str, list[str]] = {
        "nothing (control)": [],
        "whystall record --nic": record,
        "the same with -F 0": [*record, "-F", "0"],
        "perf record -g": ["perf", "record", "-g", "-BN", "-o", str(output), "-p", str(pid)],
    }
    thread = find_softirq_thread(options.cpu)
    losses: dict[str, list[float]] = {name: [] for name in tools}
    estimates: dict[str, list[float]] = {name: [] for name in tools}
    controls = [rate(pid, thread, options.seconds)]
    deadline = time.monotonic() + LONGEST_S
    for done in range(options.rounds):
        if done >= 2 and time.monotonic() > deadline:
            break
        for name, command in tools.items():
            with contextlib.ExitStack() as stack:
                if command:
                    tool = stack.enter_context(running(command, ending=signal.SIGINT))
                    wait_for_growth(output, tool)
                watched = rate(pid, thread, options.seconds)
            controls.append(rate(pid, thread, options.seconds))
            losses[name].append(100 - 100 * watched / statistics.mean(controls[-2:]))
            if WHYSTALL in command:
                result = report_of(output)
                estimates[name].append(result["overhead"]["estimated_pct"])
            output.unlink(missing_ok=True)

    print(f"{statistics.median(controls) / 1e6:.2f} Mpps unwatched, "
          f"in {len(controls) // len(tools)} rounds")
    print(f"{'rate lost to, %':24} {'median':>7} {'quartiles':>15} {'own estimate':>13}")
    for name, values in losses.items():
        low, median, high = statistics.quantiles(values)
        estimate = f"{statistics.median(estimates[name]):.1f}" if estimates[name] else ""
        print(f"{name:24} {median:7.1f} {low:7.1f} {high:7.1f} {estimate:>13}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenario", choices=["saturated", "flood"], default="saturated",
                        help="batches of 64, or of 1")
    parser.add_argument("--cpu", type=int, default=max(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.3)
    options = parser.parse_args()

    with traffic(options.scenario, options.cpu) as pid, tempfile.TemporaryDirectory() as folder:
        profile_probes(pid, Path(folder) / "output")
        if options.rounds:
            compare(options, pid, Path(folder))


if __name__ == "__main__":
    main()
