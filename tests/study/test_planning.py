"""Tests which commands a study runs for given arguments."""

import os
from pathlib import Path

import pytest
from harness import FOLDER, calls, column, runs_started, study

pytestmark = pytest.mark.usefixtures("stand_ins")

RUN = "run -o study --routine lu --strong -n 100"


def test_repeats_are_interleaved_at_one_thread_count():
    study(f"{RUN} --ranks 2,1 --repeats 2")
    assert runs_started() == ["lu-p1-r1", "lu-p2-r1", "lu-p1-r2", "lu-p2-r2"]
    assert all("--threads" in call for call in calls("rubato solve"))
    assert len(set(column("threads"))) == 1


def test_weak_scaling_keeps_the_memory_per_rank():
    study("run -o study --routine qr --weak -n 1000 --ranks 2,4 --repeats 1 --threads auto")
    assert column("n") == ["1414", "2000"]
    assert [call.split()[2] for call in calls("rubato solve")] == [
        "gen:random:1414",
        "gen:random:2000",
    ]
    assert not any("--threads" in call for call in calls("rubato"))


def test_settings_reach_rubato_and_pivoting_only_lu():
    study(
        "run -o study --routine cholesky,lu --strong -n 100 --ranks 1 --repeats 1 --type z "
        "--block 32 --backend cuda --threads 3 --pivoting tournament,none "
        "--rubato-args --panel=host"
    )
    settings = "--type z --block 32 --backend cuda --threads 3"
    assert [call.split(" --json")[0] for call in calls("rubato solve")] == [
        f"rubato solve gen:spd:100 --method cholesky {settings}",
        f"rubato solve gen:random:100 --method lu {settings} --pivoting tournament",
        f"rubato solve gen:spd:100 --method lu {settings} --pivoting none",
    ]
    assert all(call.endswith("--panel=host") for call in calls("rubato solve"))


def test_the_rubato_beside_the_program_beats_the_one_on_the_path(stand_ins, monkeypatch):
    Path("elsewhere").mkdir()
    Path("elsewhere/rubato").symlink_to("/bin/false")
    Path("elsewhere/rubato-study").symlink_to(stand_ins / "rubato-study")
    monkeypatch.setenv("PATH", os.path.abspath("elsewhere"), prepend=":")
    study(f"{RUN} --ranks 1 --repeats 1")
    assert f"{stand_ins}/rubato solve" in calls("mpirun")[-1]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--ranks 1,,2", "not a whole number"),
        ("--ranks 0", "not a whole number"),
        ("--ranks 1 --weak", "not allowed with"),
        ("--ranks 1 --routine svd", "'svd' is not one of"),
        ("--ranks 1 --time-limit nan", "positive number of seconds"),
        ("--ranks 1 --launcher-args '", "cannot split"),
        ("--ranks 1 --launcher sim", "needs --machine"),
        ("--ranks 1 --gpus-per-rank 1", "needs --launcher srun or sbatch"),
        ("--ranks 1 --gpus-per-rank 1 --launcher srun", "needs --ranks-per-node"),
        ("--ranks 1 --gpus-per-rank 1 --launcher sbatch", "needs --ranks-per-node"),
        ("--ranks 1 --gpu-freq 1200", "needs --launcher srun or sbatch"),
        ("--ranks 1 --launcher srun --gpu-freq high", "not a whole number"),
        ("--ranks 1 --launcher srun --gpu-freq 1200 --power reclaim", "without --peer and --power"),
        ("--ranks 1 --launcher srun --gpu-freq 1200 --launcher-args --gpu-freq=9", "cannot also"),
        ("--ranks 1 --launcher srun --gpu-freq 1200 --machine absent", "cannot read absent"),
        ("--ranks 1 --launcher srun --gpu-freq 1200 --machine /dev/null", "not a machine file"),
        ("--ranks 1 --machine 4xh100", "needs --launcher sim or --gpu-freq"),
        ("--ranks 2,4 --peer cusolver", "one rank only"),
        ("--ranks 1 -o script.json", "cannot keep a study"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(arguments, cause):
    error = study(f"{RUN} {arguments}", code=2)
    assert error.startswith("error: ")
    assert cause in error
    assert not FOLDER.exists()


def test_an_unusable_python_is_named(monkeypatch):
    monkeypatch.setenv("RUBATO_PYTHON", "/no/python")
    assert "/no/python" in study("report study", code=2)
