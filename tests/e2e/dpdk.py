"""The DPDK workloads: Debian's testpmd, and tests/programs/dpdk/forward."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile

import pytest
from harness import findings, program, running

FORWARD = program("dpdk/forward")
FORWARD_STATIC = program("dpdk/forward-static")

needs_dpdk = pytest.mark.skipif(
    not FORWARD.exists() or not shutil.which("dpdk-testpmd"), reason="needs DPDK on x86-64"
)


@contextlib.contextmanager
def run_folder():
    """An environment that keeps DPDK's run files apart, on a path short enough for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield {**os.environ, "RUNTIME_DIRECTORY": folder}


def pmd_command(device):
    """Forwards on the last CPU until it is interrupted."""
    return [
        "dpdk-testpmd", "--no-pci", "--no-huge", "-m", "128", f"--vdev={device}",
        f"--lcores=0@0,1@{os.cpu_count() - 1}",
        "--", "--total-num-mbufs=4096", "--no-mlockall", "--stats-period=100",
    ]


class Forward:
    """A running forward that takes its steps from us."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self.status = json.loads(process.stdout.readline())

    def do(self, steps=""):
        """Runs the steps and returns {"pristine": ..., "queues": [...]}."""
        print(steps, file=self.process.stdin, flush=True)
        self.status = json.loads(self.process.stdout.readline())
        return self.status

    def is_pristine(self):
        """Whether DPDK's tables hold nothing but what the program put there."""
        return self.do()["pristine"]

    def polls(self):
        return sum(queue["polls"] for queue in self.do()["queues"])


@contextlib.contextmanager
def forward(steps, binary=FORWARD, wrapper=(), **options):
    """Starts forward and waits for these steps, such as "queues=2 start poll"."""
    with run_folder() as env:
        command = [*wrapper, binary, *steps.split(), "stdin"]
        with running(*command, stdout=subprocess.PIPE, env=env, **options) as process:
            yield Forward(process)


def skip_if_disturbed(result):
    for name in ("poller-preempted", "poller-stalls", "poller-overloaded-at-times"):
        if (finding := findings(result).get(name)) and finding["evidence"][0]["value"] >= 5:
            pytest.skip(f"the machine is too busy for a verdict: {finding['summary']}")
