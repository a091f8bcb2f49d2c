"""Runs programs/causes/plant.c under whystall, and marks its causes against what was planted."""

import collections
import dataclasses

from harness import program, report

PLANT = program("causes/plant")

# The causes that are right for each recipe, as root and without.
RIGHT = {
    "page-fault": ({"page-fault"}, {"page-fault"}),
    "syscall": ({"syscall"}, {"syscall"}),
    "preempted": ({"preempted"}, {"preempted"}),
    "callee": ({"callee"}, {"callee"}),
    "cold": ({"cold"}, {"cold"}),
    "timer": ({"timer"}, {"interrupt"}),
    "ipi": ({"ipi"}, {"interrupt"}),
    "signal": ({"signal"}, {"interrupt"}),
    "softirq": ({"softirq", "syscall"}, {"syscall"}),
    "blocked": ({"blocked"}, {"blocked"}),
    "spin-lock": ({"unexplained"}, {"unexplained"}),
    "hypervisor": ({"unexplained", "platform"}, {"unexplained", "platform"}),
}

# What can befall any call on a shared machine, and so be a true second cause.
ACCIDENTS = {"timer", "irq", "ipi", "softirq", "nmi", "interrupt", "preempted", "throttled"}

# What no call should get when nothing is planted.
FALSE_ALARMS = {"cold", "callee", "syscall", "page-fault"}


@dataclasses.dataclass
class Run:
    planted: dict  # index: recipe
    report: dict
    as_root: bool

    @property
    def outliers(self):
        (calls,) = self.report["calls"]
        return {outlier["index"]: outlier for outlier in calls["outliers"]}

    def grade(self, recipe, outlier):
        if outlier is None:
            return "missed"
        if outlier["cause"] in RIGHT[recipe][0 if self.as_root else 1]:
            return "right"
        if outlier["cause"] in ACCIDENTS and outlier["confidence"] == "observed":
            return "second"
        return "unexplained" if outlier["cause"] == "unexplained" else "wrong"

    def marked(self, recipe):
        """(grade, outlier) for each of the recipe's plants."""
        outliers = self.outliers
        found = [outliers.get(index) for index, name in self.planted.items() if name == recipe]
        return [(self.grade(recipe, outlier), outlier) for outlier in found]

    def grades(self, recipe):
        return collections.Counter(grade for grade, _ in self.marked(recipe))

    def details(self, recipe):
        return [outlier["detail"] for grade, outlier in self.marked(recipe) if grade == "right"]

    def false_alarms(self):
        return [
            outlier
            for index, outlier in self.outliers.items()
            if index not in self.planted and outlier["cause"] in FALSE_ALARMS
        ]


def parse_plants(output):
    return {int(index): recipe for index, recipe in map(str.split, output.splitlines())}


def record_plants(whystall, plant, recording, as_root, *arguments):
    """whystall is harness.whystall, or the same for another user. arguments are plant's."""
    output = whystall("record", "-o", recording, "--call", "work", "--", plant, *arguments).stdout
    return Run(parse_plants(output), report(recording), as_root)
