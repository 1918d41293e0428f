"""Tests the real programs together, from calibration to a study's report."""

import csv
import json
import os
from pathlib import Path

import pytest
from machines import predictions, run


def test_a_calibrated_machine_can_be_simulated(monkeypatch):
    # The machine is named after its host, which Slurm may call anything.
    host = '=a "b" \\ <b>\n'
    monkeypatch.setenv("SLURMD_NODENAME", host + os.fsdecode(b"\xff"))
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
    result = run("rubato-bench", "calibrate -n 600 --repeats 1 --backend cpu --json here.json", 2)
    assert result.returncode == 0, result.stderr
    file = json.loads(Path("here.json").read_text())
    assert file["name"] == host + "\N{REPLACEMENT CHARACTER}"
    assert file["ranks_per_node"]["value"] == 2
    assert file["kernels"]["source"] == file["within_node"]["source"] == "measured"
    assert file["between_nodes"]["source"] == "assumed"
    for routine in ("cholesky", "lu", "qr", "eig"):
        [prediction] = predictions("here.json", f"{routine} -n 800 --ranks 2")
        assert prediction["backend"] == "cpu"
        assert 0 < prediction["seconds"]["factor"] < 100


@pytest.mark.parametrize("launcher", ["--launcher sim --machine 4xh100", "--backend cpu"])
def test_the_eigensolver_can_be_studied(launcher):
    plan = f"--routine eig --strong -n 300 --ranks 1,2 --repeats 1 {launcher}"
    result = run("rubato-study", f"run {plan} -o study")
    assert result.returncode == 0, result.stderr
    rows = list(csv.DictReader(Path("study/results.csv").read_text().splitlines()))
    assert [(row["routine"], row["status"]) for row in rows] == [("eig", "ok")] * 2


def test_a_simulated_study_says_so():
    plan = "--routine lu --pivoting partial,none --strong -n 90000 --ranks 1,64"
    result = run("rubato-study", f"run {plan} --launcher sim --machine 4xh100 -o study")
    assert result.returncode == 0, result.stderr
    rows = list(csv.DictReader(Path("study/results.csv").read_text().splitlines()))
    assert [(row["source"], row["status"]) for row in rows] == [("simulated", "ok")] * 4
    assert len({row["seconds"] for row in rows if row["ranks"] == "64"}) == 2
    assert "Simulated" in Path("study/report.html").read_text()
