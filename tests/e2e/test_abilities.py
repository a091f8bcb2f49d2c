"""What `check` says can be measured, and whether its self-test catches counters that lie."""

import json

import pytest
from guest import ARM64
from harness import whystall
from pmu import Machine

pytestmark = pytest.mark.patient

HARDWARE = {"core counters", "top-down", "precise sampling", "own DRAM traffic", "DRAM bandwidth",
            "UPI traffic", "socket frequency", "PCIe traffic", "DDIO", "IOMMU counters"}


def check(machine, *args, status=0):
    return json.loads(machine.whystall("check", "--json", *args, status=status).stdout)


def abilities(result):
    return {ability["what"]: ability for ability in result["abilities"]}


def available(result):
    return {what for what, ability in abilities(result).items() if ability["available"]}


def outcomes(result):
    return {test["name"]: test["outcome"] for test in result["self_test"]["tests"]}


def counting_machine(model, folder, **options):
    """Every event counts, and no two of those that level 1 needs alike."""
    machine = Machine(model, folder, **options)
    machine.rate("cpu", None, 1e6)
    machine.set_usual_rates()
    return machine


def test_this_machine_gets_a_reason_for_all_that_it_lacks():
    result = json.loads(whystall("check", "--json").stdout)
    assert "self_test" not in result
    assert HARDWARE | {"sampling", "kernel stacks", "tracepoints", "probes", "uprobes",
                       "BPF"} < set(abilities(result))
    assert all(ability.get("detail" if ability["available"] else "why")
               for ability in result["abilities"])


def test_a_server_can_measure_down_to_its_sockets(tmp_path):
    machine = counting_machine("spr", tmp_path, sockets=2)
    result = check(machine)
    assert available(result) & HARDWARE == HARDWARE - {"PCIe traffic", "DDIO", "IOMMU counters"}
    assert "level 4, by the formulas for Sapphire Rapids" in abilities(result)["top-down"]["detail"]
    assert "no NIC" in abilities(result)["PCIe traffic"]["why"]


@pytest.mark.lengthy
def test_a_user_is_told_which_setting_unlocks_the_rest(tmp_path):
    machine = counting_machine("icx", tmp_path, sockets=2, privileged=False)
    found = abilities(check(machine))
    assert found["core counters"]["available"]
    assert "perf_event_paranoid=1" in found["core counters"]["remedy"]
    for what in "DRAM bandwidth", "UPI traffic":
        assert not found[what]["available"] and "perf_event_paranoid" in found[what]["remedy"]
    assert "unlock: " in machine.whystall("check").stdout


def test_without_pmus_nothing_is_opened_on_a_whole_cpu_and_nothing_is_concluded(tmp_path):
    machine = Machine("icx", tmp_path)
    machine.pmus = {"msr": machine.pmus["msr"]}
    result = check(machine, "--self-test")
    assert machine.attempts() and all(event.pid != -1 for event in machine.attempts())
    assert available(result) & HARDWARE == {"socket frequency"}
    assert "expose the PMU" in abilities(result)["core counters"]["remedy"]
    assert set(outcomes(result).values()) == {"skipped"}
    assert "believable" not in result["self_test"]


@pytest.mark.parametrize("lie", ["zero", "equal"])
def test_lying_counters_fail_the_self_test(tmp_path, lie):
    machine = Machine("icx", tmp_path)
    machine.pmus["cpu"].honesty = lie
    result = check(machine, "--self-test", status=1)
    assert "core counters" not in available(result)
    assert result["self_test"]["believable"] is False
    assert "failed" in {outcomes(result)[name] for name in ("instruction count", "mispredicts")}


@pytest.mark.lengthy
def test_memory_controllers_that_miss_our_reads_fail_the_self_test(tmp_path):
    machine = Machine("spr", tmp_path)
    del machine.pmus["cpu"]
    text = machine.whystall("check", "--self-test", status=1).stdout
    assert "Do not believe the counters here: 1 of the 1 tests" in text
    machine.rate("uncore_imc_[0-9]*", 0xcf05, 1e10)
    assert outcomes(check(machine, "--self-test"))["bytes moved"] == "skipped"


@ARM64.runs("whystall check --json --self-test >check.json")
def test_arm64_counters_pass_the_self_test(outcome):
    result = json.loads((outcome / "check.json").read_text())
    measured = {test["name"]: test.get("measured") for test in result["self_test"]["tests"]}
    assert {"sampling", "core counters", "tracepoints", "probes"} <= available(result)
    assert result["self_test"]["believable"]
    assert measured["instruction count"] == pytest.approx(8, rel=0.01)
    assert measured["cycles"] == pytest.approx(16, rel=0.01)  # the emulator's IPC is 0.5
