"""A machine: its topology, its tree of files, and runs on it."""

import itertools
import json
import os
import shutil
import struct
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness import program, report, whystall

from . import namespace
from .models import MODELS
from .unit import bits, cpu_list

PMUS = "sys/bus/event_source/devices"
REAL_PMUS = ["software", "tracepoint", "breakpoint", "kprobe", "uprobe"]
FIRST_TYPE = 100
CYCLES_PER_S = 3e9
TSC_PER_S = 2.5e9
# Of all slots. With the rates above and IPC 1.5, these hold until a test says otherwise.
TOPDOWN = {"retiring": 0.3, "bad-spec": 0.1, "fe-bound": 0.2, "be-bound": 0.4, "heavy-ops": 0.05,
           "br-mispredict": 0.08, "fetch-lat": 0.12, "mem-bound": 0.25}
CACHES = [(1, "Data", "48K", 12), (1, "Instruction", "32K", 8), (2, "Unified", "2048K", 16),
          (3, "Unified", "30720K", 12)]
CPUS_WITH_CACHES = 64  # the files of more take seconds to make


class Machine:
    """CPUs are numbered as Linux does: a thread of every core, socket by socket, then the siblings.

    `cores` is for each socket. Programs really run on those CPUs that this machine has too.
    A thread's events count only while it runs; with `threads_always_run` they follow the wall
    clock, so that `sleep` can be the workload. Without `privileged`, the kernel's side and whole
    CPUs are refused, as at perf_event_paranoid 2, and rings count against locked memory.
    """

    def __init__(self, model, folder, *, sockets=1, cores=None, smt=False, watchdog=False,
                 privileged=True, threads_always_run=False):
        self.model = MODELS[model]
        self.root = Path(folder) / f"machine-{model}"
        self.recording = Path(folder) / f"{model}.why"
        self.watchdog, self.privileged = watchdog, privileged
        self.threads_always_run = threads_always_run
        cores = cores or (2 if sockets == 1 else 1)
        self.places = [(socket, core) for _ in range(1 + smt) for socket in range(sockets)
                       for core in range(cores)]
        self.cpus = list(range(len(self.places)))
        self.sockets = [[cpu for cpu in self.cpus if self.places[cpu][0] == socket]
                        for socket in range(sockets)]
        self.pmus = {pmu.name: pmu for pmu in self.model.pmus(self.cpus, self.sockets, smt)}
        shutil.rmtree(self.root, ignore_errors=True)
        self.describe_cpus(smt)
        self.describe_nodes()
        self.set_usual_rates()

    def write(self, path, content):
        """Makes a file, such as /sys/firmware/dmi/tables/DMI. Text gets its newline."""
        file = self.root / str(path).lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())

    def write_all(self, folder, files):
        for name, content in files.items():
            self.write(f"{folder}/{name}", content)

    def link(self, path, target):
        """Makes a relative link as sysfs does; give both paths from the root."""
        path, target = (self.root / str(end).lstrip("/") for end in (path, target))
        path.parent.mkdir(parents=True, exist_ok=True)
        target.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(target, path.parent))

    def add_device(self, path, files, *, driver=None, interface=None):
        """A PCI function at a path such as 'pci0000:17/0000:17:00.0/0000:18:00.0'."""
        folder = f"sys/devices/{path}"
        self.write_all(folder, files)
        self.link(f"sys/bus/pci/devices/{Path(path).name}", folder)
        self.link(f"{folder}/subsystem", "sys/bus/pci")
        if driver:
            self.link(f"{folder}/driver", f"sys/bus/pci/drivers/{driver}")
        if interface:
            self.link(f"sys/class/net/{interface}", f"{folder}/net/{interface}")
            self.link(f"{folder}/net/{interface}/device", folder)

    def set_dimms(self, *slots):
        """Each is (locator, bank, MT/s), where a speed of 0 is an empty slot."""
        table = b"\x00\x04\x00\x00\x00\x00"
        for locator, bank, speed in slots:
            entry = bytearray(0x28)
            struct.pack_into("<BB6xHHH2xBB3xH", entry, 0, 17, len(entry), 72, 64,
                             16384 if speed else 0, 1, 2, 6400 if speed else 0)
            struct.pack_into("<H", entry, 0x20, speed)
            table += entry + f"{locator}\0{bank}\0\0".encode()
        self.write("/sys/firmware/dmi/tables/DMI", table)

    def describe_cpus(self, smt):
        everything = cpu_list(self.cpus)
        self.write_all("sys/devices/system/cpu", {
            "online": everything, "possible": everything, "present": everything, "isolated": "",
            "offline": "", "smt/active": int(smt), "smt/control": "on" if smt else "off"})
        entries = []
        for cpu, (socket, core) in enumerate(self.places):
            siblings = cpu_list([c for c in self.cpus if self.places[c] == (socket, core)])
            package = cpu_list(self.sockets[socket])
            folder = f"sys/devices/system/cpu/cpu{cpu}"
            self.write_all(folder, self.model.files())
            self.write_all(f"{folder}/topology", {
                "physical_package_id": socket, "die_id": 0, "core_id": core,
                "thread_siblings_list": siblings, "core_cpus_list": siblings,
                "core_siblings_list": package, "package_cpus_list": package})
            for index, (level, kind, size, ways) in enumerate(CACHES * (cpu < CPUS_WITH_CACHES)):
                self.write_all(f"{folder}/cache/index{index}", {
                    "level": level, "type": kind, "size": size, "ways_of_associativity": ways,
                    "coherency_line_size": 64,
                    "shared_cpu_list": package if level == 3 else siblings})
            fields = {"processor": cpu, **self.model.cpuinfo(socket, core)}
            entries.append("".join(f"{name}\t: {value}\n" for name, value in fields.items()))
        self.write("proc/cpuinfo", "\n".join(entries))

    def describe_nodes(self):
        nodes = range(len(self.sockets))
        self.write_all("sys/devices/system/node",
                       dict.fromkeys(["online", "possible", "has_cpu", "has_memory"],
                                     cpu_list(nodes)))
        for node, cpus in enumerate(self.sockets):
            folder = f"sys/devices/system/node/node{node}"
            self.write_all(folder, {
                "cpulist": cpu_list(cpus), "cpumap": f"{bits(cpus):x}",
                "distance": " ".join("10" if other == node else "21" for other in nodes),
                "meminfo": f"Node {node} MemTotal: 67108864 kB\nNode {node} MemFree: 33554432 kB"})
            for cpu in cpus:
                self.link(f"sys/devices/system/cpu/cpu{cpu}/node{node}", folder)
                self.link(f"{folder}/cpu{cpu}", f"sys/devices/system/cpu/cpu{cpu}")

    def set_usual_rates(self):
        slots = self.model.width * CYCLES_PER_S
        named = {"ref-cycles": TSC_PER_S, "tsc": TSC_PER_S, "mperf": TSC_PER_S,
                 "aperf": CYCLES_PER_S}
        sliced = {"slots": slots, **{f"topdown-{n}": s * slots for n, s in TOPDOWN.items()}}
        for name, pmu in self.pmus.items():
            if pmu.kind == "core":
                self.rate(name, pmu.generic[0, 0], CYCLES_PER_S)
                self.rate(name, pmu.generic[0, 1], 1.5 * CYCLES_PER_S)
            if pmu.kind == "sampler":
                self.rate(name, None, CYCLES_PER_S)
            for event, per_s in {**named, **(sliced if "slots" in pmu.events else {})}.items():
                if event in pmu.events:
                    self.rate(name, event, per_s)

    def matching(self, pattern):
        return [pmu for name, pmu in self.pmus.items() if fnmatchcase(name, pattern)]

    def rate(self, pmus, event, per_s, *, config1=None, cpu=None, socket=None, after_s=0):
        """Sets how fast an event counts on each PMU that matches the pattern. Later calls win.

        The event is a config, a name in events/, terms such as 'event=0x83,umask=1', or None for
        all; others count 0. `after_s` runs from when the event is first enabled.
        """
        assert self.matching(pmus), f"this machine has no PMU {pmus}"
        cpus = self.cpus if socket is None else self.sockets[socket]
        for pmu in self.matching(pmus):
            config = pmu.encode(event)["config"] if isinstance(event, str) else event
            pmu.rates.append(("*" if config is None else config,
                              "*" if config1 is None else config1,
                              cpu_list(cpus if cpu is None else [cpu]), after_s, per_s))

    def spot(self, pmu, config, code, per_s, *, address=0, source=0):
        """Makes an event happen at this rate in `code`, a (start, size), and only in its spots.

        This shows in samples with no stack, which also get the data's address and source (a union
        perf_mem_data_src). Spots in the same code take turns. Counts still follow `rate()`.
        """
        self.pmus[pmu].spots.append((config, *code, address, source, per_s))
        if not any(rate[0] in (config, "*") for rate in self.pmus[pmu].rates):
            self.rate(pmu, config, per_s)

    def describe_pmus(self):
        """Returns the types of the real PMUs that stay."""
        for old in (self.root / PMUS).glob("*"):
            shutil.rmtree(old.resolve())
            old.unlink()
        taken = {pmu.type for pmu in self.pmus.values()}
        free_types = (number for number in itertools.count(FIRST_TYPE) if number not in taken)
        files = {}
        for name, pmu in self.pmus.items():
            pmu.type = pmu.type or next(free_types)
            files[name] = pmu.sysfs()
            if pmu.kind == "core" and name != "cpu":
                files[name]["cpus"] = cpu_list(pmu.cpus)
        real = [path for name in REAL_PMUS if (path := Path("/", PMUS, name)).exists()]
        for path in real:
            files[path.name] = {file.relative_to(path): file.read_bytes()
                                for file in [path / "type", *path.glob("format/*")]}
        for name, content in files.items():
            self.write_all(f"sys/devices/{name}", content)
            self.link(f"{PMUS}/{name}", f"sys/devices/{name}")
        return [int(files[path.name][Path("type")]) for path in real]

    def options(self):
        """Starts a new log, and returns arguments for subprocess that run a program here."""
        if not namespace.is_possible():
            pytest.skip("needs a mount namespace")
        real_cpus = os.sched_getaffinity(0) & set(self.cpus)
        if not real_cpus:
            pytest.skip(f"needs to run on one of CPUs {cpu_list(self.cpus)}")
        lines = [("log", self.root / "log"),
                 ("machine", bits(self.describe_pmus()), cpu_list(real_cpus),
                  int(self.privileged), int(self.threads_always_run),
                  *(self.sockets[s][0] for s, _ in self.places))]
        for pmu in self.pmus.values():
            lines += pmu.script(self.watchdog)
        self.write("script", "\n".join(" ".join(map(str, line)) for line in lines))
        self.write("log", b"")
        self.write_all("proc/sys/kernel", {"nmi_watchdog": int(self.watchdog)})
        if not self.privileged:
            self.write("proc/sys/kernel/perf_event_paranoid", 2)

        def enter():
            os.sched_setaffinity(0, real_cpus)
            namespace.enter(self.root)

        # A shared sanitizer runtime wants to be loaded first, though it works as well second.
        asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        return {"preexec_fn": enter,
                "env": {**os.environ, "LD_PRELOAD": str(program("pmu/scripted.so")),
                        "SCRIPTED_PMU": str(self.root / "script"), "ASAN_OPTIONS": asan}}

    def whystall(self, *args, **options):
        here = namespace.alone(self.options()) if {"-a", "-C"} & set(args) else self.options()
        return whystall(*args, **here, **options)

    def record(self, *args, **options):
        """Records into `self.recording`, and returns the JSON report."""
        self.recording.unlink(missing_ok=True)
        self.summary = self.whystall("record", "-o", self.recording, *args, **options).stderr
        return report(self.recording)

    def attempts(self, pmus="*"):
        """Every perf_event_open of the last run, with the fields of log_open() in intercept.c.

        `code` is the config that the PMU sees, `errno` is 0 on success, `leader` is the entry of
        the group's leader, and `members` lists a leader's group. The kernel's own have `pmu` ''.
        """
        log = [SimpleNamespace(**json.loads(line)) for line in (self.root / "log").open()]
        by_fd = {}
        for event in log:
            event.leader, event.members = by_fd.get(event.group_fd, event), []
            if not event.errno:
                by_fd[event.fd] = event
                event.leader.members.append(event)
        return [event for event in log if fnmatchcase(event.pmu, pmus)]

    def opened(self, pmus="?*"):
        """The scripted events that were granted."""
        return [event for event in self.attempts(pmus) if not event.errno]
