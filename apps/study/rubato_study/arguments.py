"""Parses the command line of rubato-study."""

import math
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from .errors import UsageError
from .plan import LAUNCHERS, PEERS, PIVOTINGS, POWER_MODES, ROUTINES, TYPES

PASS_THROUGH_FLAGS = ("--launcher-args", "--rubato-args")
LARGEST_COUNT = 2**31 - 1


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def parse_arguments(words: list[str]) -> Namespace:
    parser = _Parser(prog="rubato-study", description="Measures or simulates how Rubato scales.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="run|report")

    run = commands.add_parser("run", help="start or resume a study, and write its report")
    _add_problem(run)
    _add_launch(run)
    _add_settings(run)

    report = commands.add_parser("report", help="write a report again, or compare studies")
    report.add_argument("folders", type=Path, nargs="+", metavar="DIR", help="a study's folder")
    report.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="write one report of all the studies here"
    )

    job = commands.add_parser("job", description="Runs one point, inside a job from sbatch.")
    job.add_argument("folder", type=Path, metavar="DIR")
    job.add_argument("point")
    job.add_argument("--time-limit", type=_seconds)

    return parser.parse_args(_with_values_attached(words))


def _add_problem(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("what to measure")
    add = group.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the study's folder")
    add("--routine", type=_any_of(ROUTINES), required=True, help="any of cholesky,lu,qr,eig")
    scale = group.add_mutually_exclusive_group(required=True).add_argument
    scale("--strong", action="store_true", help="keep the order n")
    scale("--weak", action="store_true", help="keep the memory per rank: order n * sqrt(ranks)")
    add("-n", type=_count, required=True, help="the order; under --weak, that on one rank")
    add("--ranks", type=_counts, required=True, metavar="R,...", help="the rank counts")
    add("--repeats", type=_count, default=3, metavar="K", help="runs of each point; default 3")
    add("--pivoting", type=_any_of(PIVOTINGS), help=f"a series each, of {','.join(PIVOTINGS)}")
    add("--power", type=_any_of(POWER_MODES), help=f"a series each, of {','.join(POWER_MODES)}")
    add("--gpu-freq", type=_counts, metavar="MHZ,...", help="a series for each clock, under Slurm")
    add("--peer", choices=PEERS, help="time this library beside Rubato")


def _add_launch(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how to launch").add_argument
    add("--launcher", choices=LAUNCHERS, default="mpirun", help="default mpirun; sim simulates")
    add("--launcher-args", type=_words, action="extend", metavar="ARGS", help="passed on to it")
    add("--ranks-per-node", type=_count, metavar="R", help="fill each node with up to this many")
    add("--gpus-per-rank", type=_count, metavar="G", help="ask Slurm for these, node by node")
    add("--machine", metavar="FILE", help="a file or 4xh100, to simulate or to add a curve to")
    add("--time-limit", type=_seconds, metavar="SECONDS", help="a longer run has failed")
    add("--retry-failed", action="store_true", help="do the failed runs again")
    add("--no-wait", action="store_true", help="return once sbatch has the jobs")


def _add_settings(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("passed on to Rubato").add_argument
    add("--type", choices=TYPES, help="default d")
    add("--block", type=_count, metavar="NB", help="default: Rubato's choice at each point")
    add("--backend", choices=("auto", "cpu", "cuda"))
    add(
        "--threads",
        type=lambda text: text if text == "auto" else _count(text),
        metavar="N|auto",
        help="of each rank; the same at every point, unless auto",
    )
    add("--rubato-args", type=_words, action="extend", metavar="ARGS", help="any other settings")


def _with_values_attached(words: list[str]) -> list[str]:
    """Joins pass-through flags to their values with "=".

    Otherwise argparse would take the value in `--launcher-args --exclusive` for a flag.
    """
    rest = iter(words)
    return [f"{word}={next(rest, '')}" if word in PASS_THROUGH_FLAGS else word for word in rest]


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= LARGEST_COUNT:
        raise ArgumentTypeError(f"'{text}' is not a whole number from 1 to {LARGEST_COUNT}")
    return int(text)


def _counts(text: str) -> list[int]:
    return sorted({_count(item) for item in text.split(",")})


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"'{text}' is not a positive number of seconds")


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ArgumentTypeError(f"cannot split {text}: {error}") from error


def _any_of(choices: tuple[str, ...]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        items = text.split(",")
        for item in items:
            if item not in choices:
                raise ArgumentTypeError(f"'{item}' is not one of {', '.join(choices)}")
        return [choice for choice in choices if choice in items]

    return parse
