"""Tests the GPUs' clock as a setting of the job scripts, and as the variable of a sweep.

This cluster's Slurm has no NVML, so it sets no clock. It prints a message for each request instead.
"""

import csv
import json
import shutil
import sys
from pathlib import Path

from cluster import BIN, site, stand_in_rubato, submit, write_script

REFUSAL = "GpuFreq=control_disabled"
SWEEP = ["scale-strong.sbatch", "--ranks=2", "--repeats=1", "--gpu-freq=900,1200", "-o", "study"]


def stand_in_study(**behaviour):
    """Returns the environment for a real rubato-study whose rubato reports made-up GPUs."""
    env = stand_in_rubato("")
    source = (Path(__file__).parents[1] / "study/stand_in.py").read_text()
    Path("stand-in/bin/rubato").write_text(f"#!{sys.executable} -S\n{source}")
    Path("script.json").write_text(json.dumps(behaviour))
    shutil.copy(BIN / "rubato-study", "stand-in/bin")
    Path("stand-in/share").symlink_to(BIN.parent / "share")
    return env


def test_the_clock_comes_from_the_site_file_or_the_job_and_reaches_the_step():
    env = site("gpu_freq=1305") | stand_in_rubato('echo "clock: $SLURM_GPU_FREQ."')
    jobs = {
        "1305,memory=high": submit("solve-gpu.sbatch", env=env),
        "1200,memory=high": submit("--gpu-freq=1200", "solve-long.sbatch", env=env),
        "900,memory=low": submit("--gpu-freq=900,memory=low", "solve-gpu.sbatch", env=env),
    }
    on_cpus = [
        submit("solve-cpu.sbatch", env=env),
        submit("--no-gpus", "solve-gpu.sbatch", env=env),
    ]
    for clock, job in jobs.items():
        assert f"clock: {clock}." in job.assert_ends().output
        assert REFUSAL in job.output
    for job in on_cpus:
        assert "clock: ." in job.assert_ends().output


def test_a_bad_clock_in_the_site_file_ends_the_job():
    job = submit("solve-gpu.sbatch", env=site("gpu_freq=1.3GHz"))
    assert "is '1.3GHz', and not a clock in MHz" in job.assert_ends(code=2).output


def test_a_sweep_notices_that_slurm_sets_no_clock():
    submit(*SWEEP, env=stand_in_study(clocks="set")).assert_ends(code=3)
    with Path("study/results.csv").open() as file:
        assert [REFUSAL in row["cause"] for row in csv.DictReader(file)] == [True, True]
    assert not Path("study/measured-machine.json").exists()


def test_a_sweep_writes_the_curve_where_clocks_are_set():
    env = stand_in_study(clocks="set")
    # This srun gives the clock to the stand-in, and the rest of the request to Slurm.
    write_script(
        "stand-in/bin/srun",
        f"""for word; do
          shift
          if [[ $word =~ ^--gpu-freq=([0-9]+),memory=high$ ]]; then
            export MEGAHERTZ=${{BASH_REMATCH[1]}}
          else
            set -- "$@" "$word"
          fi
        done
        exec {shutil.which("srun")} "$@"
        """,
    )
    submit(*SWEEP, env=env).assert_ends()
    states = json.loads(Path("study/measured-machine.json").read_text())["power"]["value"]["states"]
    assert [state["megahertz"] for state in states] == [1200, 900]
    assert [round(state["speed"], 6) for state in states] == [1, 0.75]
