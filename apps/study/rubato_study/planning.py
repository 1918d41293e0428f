"""Turns the arguments of `run` into a plan, and refuses those that do not go together."""

import hashlib
from argparse import Namespace
from pathlib import Path

from .errors import UsageError
from .host import usable_cores
from .launchers import count_from_environment
from .plan import ONE_RANK_PEERS, Plan
from .study import stored_plan

REAL = ("mpirun", "srun", "sbatch")
LAUNCHERS_THAT_TAKE = {
    "gpu_freq": ("srun", "sbatch"),
    "no_wait": ("sbatch",),
    "gpus_per_rank": ("srun", "sbatch"),
    "launcher_args": REAL,
    "ranks_per_node": REAL,
    "backend": REAL,
    "threads": REAL,
    "power": REAL,
    "peer": REAL,
}
THREAD_VARIABLES = ("RUBATO_THREADS", "OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK")


def plan_from(arguments: Namespace) -> Plan:
    _check(arguments)
    simulated = arguments.launcher == "sim"
    return Plan(
        routines=arguments.routine,
        scaling="weak" if arguments.weak else "strong",
        n=arguments.n,
        ranks=arguments.ranks,
        repeats=1 if simulated else arguments.repeats,
        launcher=arguments.launcher,
        launcher_args=arguments.launcher_args or [],
        ranks_per_node=arguments.ranks_per_node,
        gpus_per_rank=arguments.gpus_per_rank,
        machine=arguments.machine,
        machine_checksum=_checksum(Path(arguments.machine)) if simulated else None,
        type=arguments.type or "d",
        block=arguments.block,
        backend=arguments.backend,
        threads=None if simulated else _threads(arguments),
        pivoting=arguments.pivoting or [],
        power=arguments.power or [],
        peer=arguments.peer,
        rubato_args=arguments.rubato_args or [],
        gpu_freq=sorted(arguments.gpu_freq or [], reverse=True),
        simulated_type=arguments.type if simulated else None,
    )


def _check(arguments: Namespace) -> None:
    for name, launchers in LAUNCHERS_THAT_TAKE.items():
        if getattr(arguments, name) and arguments.launcher not in launchers:
            flag = "--" + name.replace("_", "-")
            raise UsageError(f"{flag} needs --launcher {' or '.join(launchers)}")
    if arguments.launcher == "sim" and not arguments.machine:
        raise UsageError("--launcher sim needs --machine")
    if arguments.machine and not (arguments.launcher == "sim" or arguments.gpu_freq):
        raise UsageError("--machine needs --launcher sim or --gpu-freq")
    if arguments.gpu_freq and (arguments.peer or arguments.power):
        raise UsageError("--gpu-freq needs a study without --peer and --power")
    if arguments.gpu_freq and any("--gpu-freq" in word for word in arguments.launcher_args or []):
        raise UsageError("--gpu-freq cannot also be among the --launcher-args")
    if arguments.pivoting and "lu" not in arguments.routine:
        raise UsageError("--pivoting needs lu among the routines")
    if arguments.power and "eig" in arguments.routine:
        raise UsageError("--power is for the factorizations, not for eig")
    if arguments.peer and arguments.power:
        raise UsageError("--peer and --power need a study each")
    if arguments.peer in ONE_RANK_PEERS and 1 not in arguments.ranks:
        raise UsageError(f"{arguments.peer} runs on one rank only, so --ranks must include 1")


def _checksum(machine: Path) -> str | None:
    """Hashes the machine file, so that editing it changes the plan."""
    return hashlib.sha256(machine.read_bytes()).hexdigest()[:16] if machine.is_file() else None


def _threads(arguments: Namespace) -> int | None:
    """Chooses one thread count for all points. By default, a single rank would use every core."""
    if arguments.threads:
        return None if arguments.threads == "auto" else int(arguments.threads)
    stored = stored_plan(arguments.output)
    if stored and stored.threads:  # The study may resume on a node with other cores.
        return stored.threads
    for variable in THREAD_VARIABLES:
        if threads := count_from_environment(variable):
            return threads
    if arguments.launcher != "mpirun":
        return 1
    most_ranks: int = max(arguments.ranks)
    ranks_per_node: int = min(most_ranks, arguments.ranks_per_node or most_ranks)
    return max(1, usable_cores() // ranks_per_node)
