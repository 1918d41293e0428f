"""Builds the table of points, with a group of rows for each series."""

from collections.abc import Callable

from ..results import Status
from ..series import Sample, Series, Spread
from .formatting import counted, listed, three_digits
from .markup import Html, tag

Column = Callable[[Series, Sample], str | None]


def points_table(series: list[Series]) -> Html:
    columns = {
        heading: column
        for heading, column in COLUMNS.items()
        if any(column(one, sample) for one in series for sample in one.samples)
    }
    head = tag("tr", *(tag("th", heading) for heading in columns), tag("th", class_="notes"))
    groups = (_group(one, list(columns.values())) for one in series)
    return tag("div", tag("table", tag("thead", head), *groups), class_="scrolls")


def _group(series: Series, columns: list[Column]) -> Html:
    title = series.label + (" (simulated)" if series.simulated else "")
    baseline = series.baseline
    basis = f"efficiency against {counted(baseline.point.ranks, 'rank')}" if baseline else ""
    heading = tag("th", title, " ", tag("small", basis), colspan=str(len(columns) + 1))
    return tag("tbody", tag("tr", heading), *(_row(series, s, columns) for s in series.samples))


def _row(series: Series, sample: Sample, columns: list[Column]) -> Html:
    cells = (tag("td", column(series, sample) or "–") for column in columns)
    look = {"class_": "failed"} if sample.count(Status.FAILED) else {}
    return tag("tr", *cells, tag("td", _notes(sample), class_="notes"), **look)


def _notes(sample: Sample) -> str:
    notes, runs = [], len(sample.results)
    for status in (Status.FAILED, Status.PENDING):
        if count := sample.count(status):
            notes.append(f"{status}" if count == runs else f"{count} of {runs} {status}")
    notes += dict.fromkeys(note for result in sample.results for note in result.notes)
    return "; ".join(notes)


def _median(spread: Spread | None) -> str | None:
    return three_digits(spread.median) if spread else None


def _time_spread(sample: Sample) -> str | None:
    seconds = sample.seconds()
    if seconds is None or len(sample.measurements) < 2:
        return None
    return f"{(seconds.high - seconds.low) / seconds.median:.0%}"


def _efficiency(series: Series, sample: Sample) -> str | None:
    return f"{spread.median:.0%}" if (spread := series.efficiency(sample)) else None


def _idle(sample: Sample) -> str | None:
    return f"{fractions['idle']:.1%}" if (fractions := sample.time_fractions()) else None


def _residual(sample: Sample) -> str | None:
    return f"{spread.high:.1e}" if (spread := sample.spread(lambda run: run.residual)) else None


COLUMNS: dict[str, Column] = {
    "ranks": lambda _, sample: str(sample.point.ranks),
    "n": lambda _, sample: str(sample.point.n),
    "grid": lambda _, sample: listed(run.grid for run in sample.measurements if run.grid),
    "block": lambda _, sample: listed(run.block for run in sample.measurements if run.block),
    "seconds": lambda _, sample: _median(sample.seconds()),
    "spread": lambda _, sample: _time_spread(sample),
    "GPU-hours": lambda _, sample: _median(sample.gpu_hours()),
    "GFLOP/s": lambda _, sample: _median(sample.rate()),
    "efficiency": _efficiency,
    "speed-up": lambda _, sample: _median(sample.spread(lambda run: run.speedup)),
    "idle": lambda _, sample: _idle(sample),
    "MHz": lambda _, sample: _median(sample.megahertz()),
    "joules": lambda _, sample: _median(sample.joules()),
    "residual": lambda _, sample: _residual(sample),
}
