#!/usr/bin/env python3
"""Measures how much of four large modules can be hooked, and whether a busy program minds being
attached to again and again."""

import argparse
import statistics
import subprocess
import sys
from pathlib import Path

from support import BUILD

MIN_HOOKABLE_PCT = 95
MODULES = ["libc.so", "libstdc++.so", "libcrypto.so", "python3"]
LOADS_MODULES = ("import ctypes; [ctypes.CDLL(n) for n in ('libstdc++.so.6', 'libcrypto.so.3')];"
                 "print(flush=True); input()")
BUSY_HOOKS = ["+work", "slow_start", "case_early_loop", "+case_first_calls", "libc:nanosleep"]

Command = list[str | Path]


def run(command: Command) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, check=True, capture_output=True, text=True)


def start(command: Command) -> "subprocess.Popen[str]":
    """Starts a program that prints a line when it is ready, and ends when its input does."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    process.stdout.readline()
    return process


def code_mappings(pid: int) -> list[str]:
    return [line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if " r-x" in line]


def measure_shares(driver: Command) -> bool:
    shares = []
    with start(["/usr/bin/python3", "-c", LOADS_MODULES]) as python:
        paths = [line.split()[-1] for line in code_mappings(python.pid)]
        for module in MODULES:
            path = next(path for path in paths if Path(path).name.startswith(module))
            symbols = map(str.split, run(["nm", "-D", "--defined-only", path]).stdout.splitlines())
            queries = {f"{path}:0x{symbol[0]}" for symbol in symbols if symbol[1] in "TW"}
            accepted = run([*driver, "vet", str(python.pid), *queries]).stderr.count("hooked\t")
            shares.append(100 * accepted / len(queries))
            print(f"{module}: {accepted} of {len(queries)} can be hooked ({shares[-1]:.1f}%)")
        python.communicate("\n")
    return min(shares) >= MIN_HOOKABLE_PCT


def measure_cycles(driver: Command, cycles: int) -> bool:
    with start([BUILD / "tests/programs/hook/busy"]) as busy:
        run([*driver, "cycle", str(busy.pid), "1", *BUSY_HOOKS])
        mapped = code_mappings(busy.pid)
        lines = run([*driver, "cycle", str(busy.pid), str(cycles), *BUSY_HOOKS]).stdout.splitlines()
        grew = code_mappings(busy.pid) != mapped
        busy.communicate()
    pauses_us = [int(line.split()[0]) / 1000 for line in lines]
    print(f"{len(lines)} cycles: exit status {busy.returncode}, "
          f"{'more' if grew else 'no more'} code mapped, threads stopped for a median of "
          f"{statistics.median(pauses_us):.0f} us and at most {max(pauses_us):.0f} us")
    return busy.returncode == 0 and not grew


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=int, default=1000, help="0 skips them")
    parser.add_argument("--no-shares", action="store_true")
    args = parser.parse_args()
    programs = BUILD / "tests/programs/hook"
    driver: Command = [programs / "patch-driver", programs / "hook-stub.so"]
    met = [
        args.no_shares or measure_shares(driver),
        not args.cycles or measure_cycles(driver, args.cycles),
    ]
    print("every target is met" if all(met) else "a target is missed")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
