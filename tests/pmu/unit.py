"""One PMU: its files in sysfs, and its lines in the script."""

from dataclasses import dataclass, field

KINDS = ["core", "uncore", "msr", "sampler"]
HONESTY = ["honest", "zero", "equal", "never-runs"]
ALL = 2**64 - 1


def bits(numbers):
    return sum(1 << number for number in numbers)


def cpu_list(cpus):
    """As the kernel prints one: 0-3,8."""
    cpus = set(cpus)
    starts = sorted(cpu for cpu in cpus if cpu - 1 not in cpus)
    ends = sorted(cpu for cpu in cpus if cpu + 1 not in cpus)
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends))


def positions(spec):
    """'config:0-3,8' as ('config', [0, 1, 2, 3, 8])."""
    word, ranges = spec.split(":")
    spans = [[int(end) for end in span.split("-")] for span in ranges.split(",")]
    return word, [bit for span in spans for bit in range(span[0], span[-1] + 1)]


def codes(first, counters, last=None, mask=0xff):
    """A rule: the events whose config & mask is in [first, last] fit these counters."""
    return (mask, first, first if last is None else last, counters)


def any_event(counters):
    return codes(0, counters, mask=0)


@dataclass
class Pmu:
    name: str
    kind: str
    format: dict
    counters: list  # rules, of which the first match counts; an event with none is refused
    cpus: list  # the CPUs that it serves
    events: dict = field(default_factory=dict)  # with NAME.scale and NAME.unit
    files: dict = field(default_factory=dict)  # others: cpumask, caps/*, die0
    generic: dict = field(default_factory=dict)  # {(type, config): its own config}
    registers: list = field(default_factory=list)  # rules: how many different config1 at once
    type: int = 0  # 0: the next free one
    honesty: str = "honest"
    refusal: int = 0  # an errno for every open
    max_precise: int = 0
    loads_need_aux: bool = False
    task_share: float = 1  # on a hybrid, the part of a thread's time on these cores
    rates: list = field(default_factory=list)
    spots: list = field(default_factory=list)

    def encode(self, terms):
        """'event=0x3c,any=1', or a name in events/, as {'config': ..., 'config1': ...}."""
        words = {"config": 0, "config1": 0, "config2": 0}
        for term in self.events.get(terms, terms).split(","):
            name, _, value = term.partition("=")
            word, places = positions(self.format[name])
            value = int(value or "1", 0)
            assert value >> len(places) == 0, f"{term} does not fit {self.name}"
            words[word] |= bits(place for i, place in enumerate(places) if value >> i & 1)
        return words

    def format_bits(self, word):
        fields = map(positions, self.format.values())
        return bits({place for name, places in fields if name == word for place in places})

    def counters_of(self, config):
        return next(fit for mask, a, b, fit in self.counters if a <= config & mask <= b)

    def sysfs(self):
        files = {"type": self.type, "perf_event_mux_interval_ms": 1, **self.files}
        files.update({f"format/{name}": spec for name, spec in self.format.items()})
        files.update({f"events/{name}": terms for name, terms in self.events.items()})
        if self.kind == "core" and "caps/slots" not in files:
            files["caps/max_precise"] = self.max_precise
        return files

    def script(self, watchdog):
        watched = watchdog and self.kind == "core"
        yield ("pmu", self.type, KINDS.index(self.kind), HONESTY.index(self.honesty),
               cpu_list(self.cpus), self.format_bits("config"), self.format_bits("config1"),
               self.counters_of(self.generic[0, 0]) if watched else 0, self.max_precise,
               self.refusal, int("slots" in self.events), int(self.loads_need_aux),
               self.task_share, self.name)
        for (kind, config), own in self.generic.items():
            yield ("generic", *codes(kind << 32 | config, own, mask=ALL))
        yield from (("counters", *rule) for rule in self.counters)
        yield from (("registers", *rule) for rule in self.registers)
        yield from (("rate", *rate) for rate in self.rates)
        yield from (("spot", *spot) for spot in self.spots)
