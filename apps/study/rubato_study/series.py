"""Gathers runs into the curves of a report: medians, spreads and efficiencies."""

import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from .measurement import Measurement
from .plan import Point
from .results import Result, Status

NAMES = {
    "cholesky": "Cholesky",
    "lu": "LU",
    "qr": "QR",
    "eig": "Eigenvectors",
    "scalapack": "ScaLAPACK",
    "lapack": "LAPACK",
    "cusolver": "cuSOLVER",
    "partial": "partial pivoting",
    "tournament": "tournament pivoting",
    "none": "no pivoting",
}


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float

    def scaled(self, factor: float) -> "Spread":
        return Spread(self.median * factor, self.low * factor, self.high * factor)


@dataclass(frozen=True)
class Sample:
    """The repeats of one point. Only those that succeeded count in its figures."""

    results: list[Result]

    @property
    def point(self) -> Point:
        return self.results[0].run.point

    @property
    def measurements(self) -> list[Measurement]:
        return [result.measurement for result in self.results if result.measurement]

    @property
    def oversubscribed(self) -> bool:
        return any(result.oversubscribed for result in self.results)

    def count(self, status: Status) -> int:
        return sum(result.status == status for result in self.results)

    def spread(self, quantity: Callable[[Measurement], float | None]) -> Spread | None:
        values = [value for value in map(quantity, self.measurements) if value is not None]
        return Spread(statistics.median(values), min(values), max(values)) if values else None

    def rate(self) -> Spread | None:
        return self.spread(lambda run: run.gflops)

    def seconds(self) -> Spread | None:
        return self.spread(lambda run: run.seconds)

    def gpu_hours(self) -> Spread | None:
        return self.spread(lambda run: run.gpu_hours)

    def megahertz(self) -> Spread | None:
        return self.spread(lambda run: statistics.median(run.megahertz) if run.megahertz else None)

    def joules(self) -> Spread | None:
        return self.spread(lambda run: run.joules)

    def gflop_per_joule(self) -> Spread | None:
        return self.spread(
            lambda run: run.gflops * run.seconds / run.joules if run.joules else None
        )

    def time_fractions(self) -> dict[str, float] | None:
        """Returns each phase's fraction of the time, in the run with the median time.

        The medians of the separate fractions need not add up to one.
        """
        timed = sorted((run for run in self.measurements if run.phases), key=lambda r: r.seconds)
        typical = timed[(len(timed) - 1) // 2] if timed else None
        if typical is None or typical.phases is None:
            return None
        fractions = {phase: seconds / typical.seconds for phase, seconds in typical.phases.items()}
        return fractions | {"other": max(0.0, 1 - sum(fractions.values()))}


@dataclass(frozen=True)
class Series:
    """A series is one curve: a variant, or its peer, at every rank count."""

    label: str
    is_peer: bool
    simulated: bool
    samples: list[Sample]  # They are sorted by rank count, or in a sweep by falling clock.

    @property
    def baseline(self) -> Sample | None:
        return next((sample for sample in self.samples if sample.measurements), None)

    def ideal_rate(self, ranks: int) -> float | None:
        if (baseline := self.baseline) and (rate := baseline.rate()):
            return rate.median * ranks / baseline.point.ranks
        return None

    def efficiency(self, sample: Sample) -> Spread | None:
        rate, ideal = sample.rate(), self.ideal_rate(sample.point.ranks)
        return rate.scaled(1 / ideal) if rate and ideal else None


def gather(results: list[Result], simulated: bool = False, study: str = "") -> list[Series]:
    """Returns a series for each variant and peer. Each label ends with the name `study`."""
    groups: dict[str, dict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        point = result.run.point
        clock = f"{point.variant.gpu_freq} MHz" if point.variant.gpu_freq else ""
        groups[_joined(_label(result), clock, study)][point.ranks].append(result)
    series = []
    for label, by_ranks in groups.items():
        samples = [Sample(by_ranks[ranks]) for ranks in sorted(by_ranks)]
        series.append(Series(label, samples[0].results[0].library != "rubato", simulated, samples))
    return series


def gather_sweeps(results: list[Result], study: str = "") -> list[Series]:
    """Returns a series over the clocks for each problem and rank count, the fewest ranks first."""
    groups: dict[str, dict[int, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        point = result.run.point
        if point.variant.gpu_freq and result.measurement:
            label = _joined(_label(result), f"ranks = {point.ranks}", study)
            groups[label][point.variant.gpu_freq].append(result)
    sweeps = [
        Series(label, False, False, [Sample(runs[clock]) for clock in sorted(runs, reverse=True)])
        for label, runs in groups.items()
    ]
    return sorted(sweeps, key=lambda sweep: sweep.samples[0].point.ranks)


def _joined(*parts: str | None) -> str:
    return ", ".join(part for part in parts if part)


def _label(result: Result) -> str:
    """Names the series of a result.

    Rubato's pivoting does not apply to the peer, so the peer's runs form one series for all kinds
    of pivoting.
    """
    variant = result.run.point.variant
    if result.library != "rubato":
        return f"{NAMES[variant.routine]}, {NAMES[result.library]}"
    pivoting = variant.pivoting and NAMES[variant.pivoting]
    power = variant.power and f"power {variant.power}"
    return _joined(NAMES[variant.routine], pivoting, power)
