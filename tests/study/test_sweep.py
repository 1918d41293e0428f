"""Tests a sweep of the GPUs' clock, and the machine file that it writes."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import FOLDER, Page, calls, column, script, study

pytestmark = pytest.mark.usefixtures("stand_ins")

SWEEP = "run -o study --routine lu --strong -n 100 --ranks 2 --repeats 1 --launcher srun"
SWEEP += " --gpu-freq 900,1200,1700,1980"
MACHINE = FOLDER / "measured-machine.json"
PROGRAMS = Path(os.environ["RUBATO_STUDY"]).parent


def test_a_sweep_recovers_the_curve_and_merges_the_clocks_above_a_power_cap(figures):
    script(clocks="set")
    Path("mine.json").write_text('{"name": "mine", "device": "A100", "kernels": 7, "power": null}')
    assert "are for A100" in study(f"{SWEEP} --machine mine.json")
    assert column("gpu_freq") == ["1980", "1700", "1200", "900"]
    assert "--gpu-freq=900,memory=high" in calls("srun")[-1]
    assert Page().column("MHz") == ["1,500", "1,500", "1,200", "900"]
    assert "1200" in (FOLDER / "figures/clocks.svg").read_text()

    Path("mine.json").unlink()
    MACHINE.unlink()
    study("report study")
    machine = json.loads(MACHINE.read_text())
    assert (machine["name"], machine["kernels"]) == ("mine", 7)
    assert machine["power"]["source"] == "measured"
    assert machine["power"]["value"]["states"] == [
        pytest.approx({"speed": speed, "watts": 125 + 575 * speed**2, "megahertz": 1500 * speed})
        for speed in (1, 0.8, 0.6)
    ]


@pytest.mark.skipif(not (PROGRAMS / "rubato-sim").exists(), reason="needs the simulator")
def test_the_simulator_and_the_coordinator_use_the_measured_curve():
    def report_of(program, arguments):
        command = [PROGRAMS / program, *arguments.split(), "--machine", MACHINE, "--json", "-"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    script(clocks="set")
    study(SWEEP)
    simulated = report_of("rubato-sim", "lu -n 8192 --ranks 1 --power-state 1")
    assert "power" in simulated["machine"]["measured"]
    [rank] = simulated["runs"][0]["ranks"]
    busy = rank["panel_seconds"] + rank["update_seconds"]
    assert rank["joules"] == pytest.approx(125 * rank["idle_seconds"] + (125 + 575 * 0.64) * busy)

    solved = report_of("rubato", "solve gen:spd:1000 --block 50 --backend cpu --threads 1")
    assert len(solved["power"]["estimates"]) == 5
    assert all(row["least_saved"] == row["most_saved"] for row in solved["power"]["estimates"])


@pytest.mark.parametrize(
    ("behaviour", "causes"),
    [
        ({"clocks": "ignored"}, ["", "", "=1200: a GPU ran at 1500 MHz", "=900: a GPU ran at"]),
        ({"clocks": "disabled"}, ["Slurm ignored --gpu-freq, and said: GpuFreq=control"] * 4),
        ({}, ["cannot be confirmed"] * 4),
    ],
)
def test_a_clock_that_was_not_set_fails_its_run_and_gives_no_curve(behaviour, causes):
    script(**behaviour)
    assert "there is no power curve" in study(SWEEP, code=3)
    assert column("status") == ["failed" if cause else "ok" for cause in causes]
    assert all(part in cause for part, cause in zip(causes, column("cause"), strict=True))
    assert not MACHINE.exists()
