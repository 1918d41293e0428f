"""Tests that bad arguments and bad machine files give an exit code and the cause."""

import json
from pathlib import Path

import pytest
from machines import machine, simulate

QUESTION = "lu -n 1000 --ranks 4"


def assert_refused(result, code, cause):
    assert (result.returncode, result.stdout) == (code, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("lu -n 1000 --ranks 4 --grids 3x2", 2, "is not for 4 ranks"),
        ("qr -n 1000 --ranks 4 --pivoting none", 2, "only lu"),
        ("lu -n 1000 --ranks 4 --power-state 9", 2, "power states go from 0 to 2"),
        ("lu -n 1000000 --ranks 1024 --blocks 8", 2, "too many steps"),
        ("lu -n 1000000 --ranks 4", 4, "--device-memory simulates a run out of core"),
        (f"{QUESTION} --straggler 4,15", 2, "rank"),
        (f"{QUESTION} --straggler 1,15,60,30", 2, "is not like"),
        (f"{QUESTION} --noise nan", 2, "is not from 0 to 30"),
        (f"{QUESTION} --exponents 2", 2, "requires --power"),
        (f"{QUESTION} --power observe", 2, "not in"),
    ],
)
def test_a_bad_question(arguments, code, cause):
    assert_refused(simulate("4xh100", arguments), code, cause)


def test_the_report_does_not_replace_the_machine_file():
    assert_refused(simulate(machine(), f"{QUESTION} --json machine.json"), 2, "is an input")
    assert json.loads(Path("machine.json").read_text()) == machine()


def with_gemm(**changes):
    file = machine(1e9)
    file["kernels"]["value"]["gemm"] |= changes
    return file


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("nowhere.json", "cannot read nowhere.json"),
        ("4xh10", "shipped machines, which are 4xh100, 8xh100"),
        (".", "is a folder"),
        (b"", "not a machine file"),
        (json.dumps(machine()).encode()[:-9], "not a machine file"),
        (b"[]", "the whole must be an object"),
        (machine() | {"format": 3}, "needs a later release"),
        (machine(speeds=[1, 0]), "speeds.value[1] must be a number"),
        (machine(ranks_per_node=1.5), "ranks_per_node.value must be a whole number"),
        (machine(within_node={"hop_seconds": 0}), "within_node.value.bytes_per_second is missing"),
        (machine() | {"speeds": {"source": "guessed", "value": [1]}}, "measured or assumed"),
        (with_gemm(rows=[4, 1]), "gemm: each list of sizes must be positive and rise"),
        (with_gemm(seconds=[1]), "call for 8 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_machine_file(file, cause):
    assert_refused(simulate(file, QUESTION), 2, cause)
