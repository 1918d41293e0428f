"""Defines a study's plan, and expands it into points and runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

ROUTINES = ("cholesky", "lu", "qr", "eig")
PIVOTINGS = ("partial", "tournament", "none")
POWER_MODES = ("off", "observe", "race", "reclaim")
TYPES = ("s", "d", "c", "z")
LAUNCHERS = ("mpirun", "srun", "sbatch", "sim")
ONE_RANK_PEERS = ("lapack", "cusolver")
PEERS = ("scalapack", *ONE_RANK_PEERS)

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Variant:
    """A variant is one way to factor. It is measured at every rank count."""

    routine: str
    pivoting: str | None = None
    power: str | None = None
    gpu_freq: int | None = None  # The clock in MHz that Slurm is asked for.


@dataclass(frozen=True)
class Point:
    """A point is one variant at one rank count."""

    variant: Variant
    ranks: int
    n: int
    peer: str | None

    @property
    def name(self) -> str:
        variant = self.variant
        clock = variant.gpu_freq and f"{variant.gpu_freq}mhz"
        words = (variant.routine, variant.pivoting, variant.power, clock, f"p{self.ranks}")
        return "-".join(word for word in words if word)


@dataclass(frozen=True)
class Run:
    """A run is one repeat of a point."""

    point: Point
    repeat: int

    @property
    def name(self) -> str:
        return f"{self.point.name}-r{self.repeat}"


@dataclass(frozen=True)
class Plan:
    """Everything that defines a study.

    It is stored field by field, so a new field needs a default that keeps the meaning of old
    studies.
    """

    routines: list[str]
    scaling: str
    n: int
    ranks: list[int]
    repeats: int
    launcher: str
    launcher_args: list[str]
    ranks_per_node: int | None
    gpus_per_rank: int | None
    machine: str | None
    machine_checksum: str | None
    type: str
    block: int | None
    backend: str | None
    threads: int | None  # With None, Rubato divides the cores among the ranks.
    pivoting: list[str]
    power: list[str]
    peer: str | None
    rubato_args: list[str]
    gpu_freq: list[int] = field(default_factory=list)  # They are in MHz, from the highest down.
    simulated_type: str | None = None  # With None, the simulator takes its machine's type.

    def is_valid(self) -> bool:
        """Checks the values, because a stored plan may have been edited."""
        counts = (self.n, self.repeats, *self.ranks, *self.gpu_freq)
        return (
            all(isinstance(count, int) and count > 0 for count in counts)
            and bool(self.ranks and self.routines)
            and set(self.routines) <= set(ROUTINES)
            and set(self.pivoting) <= set(PIVOTINGS)
            and set(self.power) <= set(POWER_MODES)
            and self.type in TYPES
            and self.simulated_type in (None, self.type)
            and self.peer in (None, *PEERS)
        )

    @property
    def simulated(self) -> bool:
        return self.launcher == "sim"

    def variants(self) -> list[Variant]:
        return [
            Variant(routine, pivoting, power, clock)
            for routine in self.routines
            for pivoting in _or_default(self.pivoting if routine == "lu" else [])
            for power in _or_default(self.power)
            for clock in _or_default(self.gpu_freq)
        ]

    def points(self) -> list[Point]:
        return [
            Point(variant, ranks, self._order_on(ranks), self._peer_on(ranks))
            for ranks in self.ranks
            for variant in self.variants()
        ]

    def runs(self) -> list[Run]:
        """Lists the runs round by round, so that a slow period affects all points alike."""
        points = self.points()
        return [Run(point, repeat) for repeat in range(1, self.repeats + 1) for point in points]

    def _order_on(self, ranks: int) -> int:
        return round(self.n * math.sqrt(ranks)) if self.scaling == "weak" else self.n

    def _peer_on(self, ranks: int) -> str | None:
        return None if ranks > 1 and self.peer in ONE_RANK_PEERS else self.peer


def _or_default(choices: list[Choice]) -> Sequence[Choice | None]:
    return [*choices] or [None]
