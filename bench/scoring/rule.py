"""What was planted, and how a report is marked against it."""

import enum
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# Warnings about the recording or the machine's set-up, which blame nothing for the program's speed.
NOTES = {"partial-profile", "lost-samples", "poller-takes-irqs", "poller-sibling-busy",
         "pollers-share-core", "governor-saves-power"}


class Grade(enum.Enum):
    RIGHT = "Right"
    CANNOT_TELL = "Cannot tell"
    WRONG = "Wrong, inferred"
    CONFIDENTLY_WRONG = "Wrong, observed or confirmed"
    EXCUSED = "Excused"


@dataclass(frozen=True)
class Cause:
    limits: str  # those that the verdict may have, with spaces between; "any" if none describes it
    words: str = ""  # a regular expression for a finding's id, summary and advice, in that order

    def is_named_by(self, finding: Any) -> bool:
        text = f"{finding['id']} {finding['summary']} {finding['advice']}"
        return bool(re.search(self.words, text))

    def is_verdict(self, report: Any) -> bool:
        return (bool({"any", report["verdict"]["limit"]} & set(self.limits.split())) and
                self.is_named_by(report["findings"][0]))


@dataclass(frozen=True)
class Truth:
    causes: Sequence[Cause]
    blameless: bool = False  # no other finding may be a warning
    unknowable: bool = False  # from what whystall is given, so "cannot tell" is right too


HEALTHY = Truth([Cause("none")], blameless=True)


def planted(*causes: Cause) -> Truth:
    return Truth(causes)


def unknowable(*causes: Cause) -> Truth:
    return Truth(causes, unknowable=True)


def fault_in(report: Any, truth: Truth, accidents: Sequence[str]) -> str | None:
    first, *others = report["findings"]
    warnings = [finding for finding in others if finding["severity"] != "info"]
    if not any(cause.is_verdict(report) for cause in truth.causes):
        return "the verdict is not what was planted"
    for cause in truth.causes if len(truth.causes) > 1 else []:
        if not any(map(cause.is_named_by, [first, *warnings])):
            return f"no finding has '{cause.words}'"
    for finding in warnings if truth.blameless else []:
        if finding["id"] not in {*NOTES, *accidents}:
            return f"{finding['id']} is blamed too"
    return None


def grade(report: Any, truth: Truth, accidents: Sequence[str]) -> tuple[Grade, str]:
    """accidents are the ids of warnings that the rig's own measurements bear out."""
    verdict, fault = report["verdict"], fault_in(report, truth, accidents)
    if not fault:
        return Grade.RIGHT, ""
    if verdict["limit"] == "unknown":
        return Grade.RIGHT if truth.unknowable else Grade.CANNOT_TELL, fault
    return Grade.WRONG if verdict["confidence"] == "inferred" else Grade.CONFIDENTLY_WRONG, fault
