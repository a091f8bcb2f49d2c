"""The rule by which bench/scoreboard.py marks a report."""

import pytest
from scoring.rule import HEALTHY, Cause, Grade, grade, planted, unknowable

CPU, LEAK = Cause("cpu", "^saturated .*parse"), Cause("buffers", "^leak")


def answer(limit, confidence, *findings):
    """Each finding is its severity, its id and its summary."""
    keys = ["severity", "id", "summary"]
    return {"verdict": {"limit": limit, "confidence": confidence},
            "findings": [dict(zip(keys, each.split()), advice="") for each in findings]}


@pytest.mark.parametrize("truth, report, expected", [
    (planted(CPU), answer("cpu", "observed", "critical saturated parse"), Grade.RIGHT),
    (planted(CPU), answer("cpu", "observed", "critical saturated send"), Grade.CONFIDENTLY_WRONG),
    (planted(CPU), answer("stalls", "inferred", "critical saturated parse"), Grade.WRONG),
    (planted(CPU), answer("unknown", "inferred", "info other x"), Grade.CANNOT_TELL),
    (unknowable(CPU), answer("unknown", "inferred", "info other x"), Grade.RIGHT),
    (unknowable(CPU), answer("none", "inferred", "info other x"), Grade.WRONG),
    (planted(CPU, LEAK), answer("buffers", "inferred", "critical leak x"), Grade.WRONG),
    (planted(CPU, LEAK), answer("buffers", "inferred", "critical leak x", "info saturated parse"),
     Grade.WRONG),
    (planted(CPU, LEAK),
     answer("buffers", "inferred", "critical leak x", "warning saturated parse"), Grade.RIGHT),
    (HEALTHY, answer("none", "confirmed", "info fine x", "warning leak x"),
     Grade.CONFIDENTLY_WRONG),
    (HEALTHY, answer("none", "observed", "info fine x", "warning measured x"), Grade.RIGHT),
])
def test_grades(truth, report, expected):
    assert grade(report, truth, ["measured"])[0] == expected
