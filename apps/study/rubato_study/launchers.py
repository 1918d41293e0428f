"""Builds the mpirun and srun commands that start a program on a number of ranks."""

import functools
import math
import os
import shutil
import subprocess
from dataclasses import dataclass, field

from .errors import UsageError
from .plan import Plan

# By default, Open MPI refuses more ranks than cores, and binds one or two ranks more tightly than
# three, which would distort the curves. These settings cover versions 4 and 5. They are variables
# rather than flags, so the user's own choices override them and other MPI libraries ignore them.
OPEN_MPI_DEFAULTS = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}
TOOLS = {"mpirun": ["mpirun"], "srun": ["srun"], "sbatch": ["sbatch", "squeue"]}


@dataclass(frozen=True)
class Launch:
    words: list[str]
    time_limit: float | None  # It is also None when Slurm enforces the limit.
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))


def check_launcher(plan: Plan) -> None:
    for tool in TOOLS.get(plan.launcher, []):
        if not shutil.which(tool):
            raise UsageError(f"--launcher {plan.launcher} needs {tool}, which is not on PATH")
    inherits_shape = plan.launcher == "srun" and _allocated_ranks_per_node()
    if plan.gpus_per_rank and not (plan.ranks_per_node or inherits_shape):
        raise UsageError("--gpus-per-rank needs --ranks-per-node, to count each node's GPUs")


def launch_on(
    plan: Plan, ranks: int, time_limit: float | None, gpu_freq: int | None = None
) -> Launch:
    if plan.simulated:
        return Launch([], time_limit)
    if plan.launcher == "mpirun":
        return _mpirun(plan, ranks, time_limit)
    return _srun(plan, ranks, time_limit, gpu_freq)


def slurm_request(plan: Plan, ranks: int, ranks_per_node: int | None) -> list[str]:
    words = [f"--ntasks={ranks}"]
    if ranks_per_node:
        nodes = math.ceil(ranks / ranks_per_node)
        on_fullest_node = math.ceil(ranks / nodes)
        words += [f"--nodes={nodes}", f"--ntasks-per-node={on_fullest_node}"]
        if plan.gpus_per_rank:  # --gpus-per-task would hide a rank's peers' GPUs from NCCL.
            words.append(f"--gpus-per-node={on_fullest_node * plan.gpus_per_rank}")
    if plan.threads:
        words.append(f"--cpus-per-task={plan.threads}")
    return words


def slurm_time(seconds: float) -> str:
    return f"--time={math.ceil(seconds / 60)}"


def count_from_environment(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) or None if text.isdecimal() else None


def _allocated_ranks_per_node() -> int | None:
    return count_from_environment("SLURM_NTASKS_PER_NODE")


def _mpirun(plan: Plan, ranks: int, time_limit: float | None) -> Launch:
    words = ["mpirun", "-n", str(ranks)]
    if plan.ranks_per_node:
        words += ["-N" if _is_open_mpi() else "-ppn", str(plan.ranks_per_node)]
    return Launch(words + plan.launcher_args, time_limit, OPEN_MPI_DEFAULTS | dict(os.environ))


@functools.cache
def _is_open_mpi() -> bool:
    return b"open-mpi" in subprocess.run(["mpirun", "--version"], capture_output=True).stdout


def _srun(plan: Plan, ranks: int, time_limit: float | None, gpu_freq: int | None) -> Launch:
    mpi = os.environ.get("SLURM_MPI_TYPE") or "pmix"
    words = ["srun", f"--mpi={mpi}", "--kill-on-bad-exit=1"]
    ranks_per_node = plan.ranks_per_node or _allocated_ranks_per_node()
    words += slurm_request(plan, ranks, ranks_per_node)
    if gpu_freq:  # Without a memory clock, Slurm sets no clock unless its GpuFreqDef supplies one.
        words.append(f"--gpu-freq={gpu_freq},memory=high")
    allocated_nodes = count_from_environment("SLURM_JOB_NUM_NODES")
    if allocated_nodes and not ranks_per_node:  # By default, a step would take every node.
        words.append(f"--nodes={min(ranks, allocated_nodes)}")
    if time_limit and not allocated_nodes:  # Our own timer would count the wait in the queue.
        words.append(slurm_time(time_limit))
        time_limit = None
    # Under sbatch, the user's arguments have gone to the job.
    return Launch(words + (plan.launcher_args if plan.launcher == "srun" else []), time_limit)
