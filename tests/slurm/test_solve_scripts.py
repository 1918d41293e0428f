"""Tests the job scripts for one solve, and how they find their settings and programs."""

import re
import shutil
from pathlib import Path

import pytest
from cluster import BIN, MPI, ON_CPUS, SCRIPTS, BatchJob, run, sbatch, site, stand_in_rubato, submit
from system import System

SITE = """
account=physics
gpu_partition=gpus gpus_per_node=2 cores_per_gpu=3
cpu_partition=cpus cpu_ranks_per_node=3 cores_per_cpu_rank=2
"""
SHOW_RANK = """
echo "rank: $SLURMD_NODENAME $SLURM_CPUS_ON_NODE $RUBATO_THREADS $RUBATO_BACKEND \
$(echo "$CUDA_VISIBLE_DEVICES" | grep -o '[0-9]' | wc -l)"
"""


def test_the_cpu_script_needs_no_arguments():
    job = sbatch(SCRIPTS / "solve-cpu.sbatch").assert_ends()
    assert "2 ranks, 2 CPU threads" in job.output
    assert float(re.search(r"backward error +(\S+)", job.output)[1]) < 1e-13


def test_the_gpu_script_solves_on_two_nodes():
    system = System(300)
    options = ["--nodes=2", "--gpus-per-node=2"]
    submit(*options, "solve-gpu.sbatch", *system.arguments, env=ON_CPUS).assert_ends()
    assert [rank["host"] for rank in system.assert_solved()["ranks"]] == ["n1", "n1", "n2", "n2"]


def test_the_gpu_scripts_never_fall_back_to_cpus():
    # The GPUs are hidden in case this machine has real ones.
    env = stand_in_rubato(f'CUDA_VISIBLE_DEVICES= exec "{BIN}/rubato" "$@"')
    for job in [sbatch(SCRIPTS / f"solve-{name}.sbatch", env=env) for name in ("gpu", "long")]:
        assert "error: the cuda back end was asked for" in job.assert_ends(code=2).output


def test_the_site_file_shapes_each_kind_of_job():
    env = site(SITE) | stand_in_rubato(SHOW_RANK)
    # A rank shows the cores of its step on its node, its threads, its back end and its GPUs.
    cases = [
        (["solve-gpu.sbatch"], "gpus", 2, "6 3 cuda 2"),
        (
            ["--gpus-per-node", 1, "-c", 4, "-p", "main", "solve-gpu.sbatch"],
            "main",
            1,
            "4 4 cuda 1",
        ),
        (["solve-cpu.sbatch"], "cpus", 3, "6 2 cpu 0"),
        (["--no-gpus", "solve-long.sbatch"], "cpus", 3, "6 2 cpu 0"),
    ]
    jobs = [submit("--nodes=2", *arguments, env=env) for arguments, *_ in cases]
    for job, (_, partition, per_node, rank) in zip(jobs, cases, strict=True):
        ranks = sorted(re.findall("rank: (.*)", job.assert_ends().output))
        assert ranks == [f"n1 {rank}"] * per_node + [f"n2 {rank}"] * per_node
        assert (job.field("Account"), job.field("Partition")) == ("physics", partition)


def test_modules_are_loaded_before_the_ranks_start():
    env = site("modules=(cuda mpi/5)") | stand_in_rubato('echo "rank after $ASKED"')
    env["BASH_FUNC_module%%"] = '() { export ASKED="$*"; }'
    job = sbatch(SCRIPTS / "solve-gpu.sbatch", env=env).assert_ends()
    assert "rank after load cuda mpi/5" in job.output


def test_the_scripts_find_their_files_from_the_spool_folder():
    jobs = []
    Path("elsewhere").mkdir()
    for scripts, programs in [
        ("an install/share/rubato/slurm", "an install/bin"),
        ("a checkout/scripts/slurm", "a checkout/build/bin"),
    ]:
        shutil.copytree(SCRIPTS, scripts)
        Path(scripts, "site.sh").write_text(f"mpi={MPI}; echo its own site file")
        Path(programs).parent.mkdir(exist_ok=True)
        Path(programs).symlink_to(BIN)
        script = f"./{scripts}/solve-gpu.sbatch"
        env = ON_CPUS | {"RUBATO_BUILD_DIR": ""}
        jobs.append(sbatch("--chdir=elsewhere", script, "gen:spd:50", env=env))
    shutil.copy(script, "copy.sbatch")
    jobs.append(BatchJob(f"{scripts}/submit", "copy.sbatch", "gen:spd:50", env=env))
    for job in jobs:
        assert "50 x 50" in job.assert_ends().output
        assert "its own site file" in job.output


def test_mistakes_end_the_job_with_their_cause():
    script = SCRIPTS / "solve-gpu.sbatch"
    Path("no-module.sh").write_text("module() { false; }; modules=(absent)")
    Path("no-program.sh").write_text("rubato_bin=/absent")
    jobs = {
        "cannot load the modules absent": sbatch(script, env={"RUBATO_SITE": "no-module.sh"}),
        "no rubato in /absent": sbatch(script, env={"RUBATO_SITE": "no-program.sh"}),
        "--gpus-per-node is 2 and --ntasks-per-node is 1": sbatch("--gpus-per-node=2", script),
    }
    for cause, job in jobs.items():
        assert cause in job.assert_ends(code=2).output


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--nodes=2"], {}, "name a script"),
        (["absent.sbatch"], {}, "there is no script"),
        (["solve-cpu.sbatch"], {"RUBATO_SITE": "absent.sh"}, "there is no site file absent.sh"),
    ],
)
def test_submit_refuses(arguments, env, cause):
    result = run(SCRIPTS / "submit", *arguments, env=env, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
