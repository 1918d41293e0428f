"""Chooses the program that does a run, and builds its arguments."""

import os
import shutil
from pathlib import Path

from .errors import UsageError
from .plan import Plan, Point


def own_path() -> Path:
    return Path(os.environ["RUBATO_STUDY_PROGRAM"])


def locate(program: str) -> str:
    folder = own_path().parent
    path = shutil.which(program, path=folder) or shutil.which(program)
    if path is None:
        raise UsageError(f"{program} is neither in {folder} nor on PATH")
    return os.path.abspath(path)


def check_programs(plan: Plan) -> None:
    locate("rubato-sim" if plan.simulated else "rubato")
    if plan.peer:
        locate("rubato-bench")


def flags(options: dict[str, object]) -> list[str]:
    """Turns options into command-line words, and omits any option whose value is None."""
    given = ((flag, str(value)) for flag, value in options.items() if value is not None)
    return [word for pair in given for word in pair]


def info_command(plan: Plan) -> list[str]:
    return [locate("rubato"), "info", *_resources(plan)]


def run_command(plan: Plan, point: Point, json_file: Path) -> list[str]:
    program = _simulate if plan.simulated else _compare if plan.peer else _solve
    common = flags({"--pivoting": point.variant.pivoting, "--json": json_file})
    return [*program(plan, point), *common, *plan.rubato_args]


def _solve(plan: Plan, point: Point) -> list[str]:
    variant = point.variant
    if variant.routine == "eig":
        return [locate("rubato"), "eig", f"gen:spd:{point.n}", "--with-vectors", *_settings(plan)]
    definite = variant.routine == "cholesky" or variant.pivoting == "none"
    matrix = f"gen:{'spd' if definite else 'random'}:{point.n}"
    options = flags({"--method": variant.routine, "--power": variant.power})
    return [locate("rubato"), "solve", matrix, *options, *_settings(plan)]


def _compare(plan: Plan, point: Point) -> list[str]:
    options = flags({"-n": point.n, "--peer": point.peer, "--repeats": 1})
    return [locate("rubato-bench"), point.variant.routine, *options, *_settings(plan)]


def _simulate(plan: Plan, point: Point) -> list[str]:
    options = flags(
        {"-n": point.n, "--ranks": point.ranks, "--machine": plan.machine, "--blocks": plan.block}
    )
    options += flags({"--type": plan.simulated_type})
    return [locate("rubato-sim"), point.variant.routine, *options, "--no-baseline"]


def _settings(plan: Plan) -> list[str]:
    return [*flags({"--type": plan.type, "--block": plan.block}), *_resources(plan)]


def _resources(plan: Plan) -> list[str]:
    return flags({"--backend": plan.backend, "--threads": plan.threads})
