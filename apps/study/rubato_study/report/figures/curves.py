"""Draws rate, efficiency, time and energy against the rank count, and energy against time."""

import itertools
import math
from collections.abc import Callable, Iterator

from matplotlib import figure, lines, ticker  # type: ignore[import]

from ...results import Status
from ...series import Sample, Series, Spread
from .style import GREY, RED, add_legend, new_figure

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333")
MARKERS = "osD^vP"
IDEAL = {"color": GREY, "linestyle": ":", "linewidth": 1}
FAILED = {"color": RED, "alpha": 0.15, "linewidth": 9}
OVERSUBSCRIBED = {"color": GREY, "marker": "o", "markerfacecolor": "white", "linestyle": ""}
HEIGHT_INCHES = 4.0
LOG_AXIS_FROM_RATIO = 16
MOST_TICKS = 16
TERAFLOPS_FROM_GFLOPS = 1e4

Quantity = Callable[[Series, Sample], Spread | None]


def draw_scaling(series: list[Series]) -> figure.Figure:
    fastest = max(run.gflops for sample in _samples(series) for run in sample.measurements)
    unit, factor = ("TFLOP/s", 1e-3) if fastest >= TERAFLOPS_FROM_GFLOPS else ("GFLOP/s", 1.0)

    def rate(_: Series, sample: Sample) -> Spread | None:
        return (spread := sample.rate()) and spread.scaled(factor)

    fig = new_figure(HEIGHT_INCHES)
    left, right = fig.subplots(1, 2)
    # Only the best series gets an ideal line; more would hide the curves.
    per_rank = factor * max(one.ideal_rate(1) or 0 for one in series)
    counts = _rank_counts(series)
    left.plot(counts, [per_rank * ranks for ranks in counts], **IDEAL)
    _draw_curves(left, f"Rate in {unit}", series, rate)
    _set_y_axis(left)

    right.axhline(1, **IDEAL)
    _draw_curves(right, "Efficiency", series, Series.efficiency)
    _start_at_zero(right)
    right.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))

    add_legend(fig, [*_keys(series), lines.Line2D([], [], label="ideal", **IDEAL)])
    return fig


def draw_time(series: list[Series]) -> figure.Figure:
    quantities: dict[str, Quantity] = {"Time in seconds": lambda _, sample: sample.seconds()}
    if any(sample.gpu_hours() for sample in _samples(series)):
        quantities["GPU-hours"] = lambda _, sample: sample.gpu_hours()
    return _side_by_side(series, quantities)


def draw_energy(series: list[Series]) -> figure.Figure:
    quantities: dict[str, Quantity] = {
        "Energy in joules": lambda _, sample: sample.joules(),
        "GFLOP per joule": lambda _, sample: sample.gflop_per_joule(),
    }
    return _side_by_side(series, quantities)


def draw_clocks(sweeps: list[Series]) -> figure.Figure:
    fig = new_figure(HEIGHT_INCHES, width_fraction=0.7)
    axes = fig.subplots()
    for sweep, style in _styled(sweeps):
        places = {
            sample.point.variant.gpu_freq: (seconds.median, joules.median)
            for sample in sweep.samples
            if (seconds := sample.seconds()) and (joules := sample.joules())
        }
        axes.plot([x for x, _ in places.values()], [y for _, y in places.values()], **style)
        for clock, place in places.items():
            axes.annotate(str(clock), place, xytext=(5, 5), textcoords="offset points")
    axes.set(title="Energy in joules", xlabel="seconds")
    axes.margins(0.1)
    axes.grid()
    add_legend(fig, _keys(sweeps))
    return fig


def _side_by_side(series: list[Series], quantities: dict[str, Quantity]) -> figure.Figure:
    fig = new_figure(HEIGHT_INCHES, width_fraction=1 if len(quantities) > 1 else 0.55)
    for place, (title, quantity) in enumerate(quantities.items(), start=1):
        axes = fig.add_subplot(1, len(quantities), place)
        _draw_curves(axes, title, series, quantity)
        _set_y_axis(axes)
    add_legend(fig, _keys(series))
    return fig


def _samples(series: list[Series]) -> list[Sample]:
    return [sample for one in series for sample in one.samples]


def _rank_counts(series: list[Series]) -> list[int]:
    return sorted({sample.point.ranks for sample in _samples(series)})


def _failed_rank_counts(series: list[Series]) -> set[int]:
    return {sample.point.ranks for sample in _samples(series) if sample.count(Status.FAILED)}


def _styled(series: list[Series]) -> Iterator[tuple[Series, dict[str, str]]]:
    for one, colour, marker in zip(series, itertools.cycle(COLOURS), itertools.cycle(MARKERS)):
        yield one, {"color": colour, "marker": marker, "linestyle": "--" if one.is_peer else "-"}


def _keys(series: list[Series]) -> list[lines.Line2D]:
    keys = [lines.Line2D([], [], label=one.label, **style) for one, style in _styled(series)]
    if any(sample.oversubscribed for sample in _samples(series)):
        keys.append(lines.Line2D([], [], label="oversubscribed", **OVERSUBSCRIBED))
    if _failed_rank_counts(series):
        keys.append(lines.Line2D([], [], label="a run failed", **FAILED))
    return keys


def _draw_curves(axes: figure.Axes, title: str, series: list[Series], quantity: Quantity) -> None:
    for one, style in _styled(series):
        spreads = [quantity(one, sample) for sample in one.samples]
        medians = [spread.median if spread else math.nan for spread in spreads]  # NaN is a gap.
        axes.plot([sample.point.ranks for sample in one.samples], medians, **style | {"marker": ""})
        for sample, spread in zip(one.samples, spreads, strict=True):
            if spread:
                _draw_point(axes, sample, spread, style)
    for ranks in _failed_rank_counts(series):
        axes.axvline(ranks, zorder=0, **FAILED)
    axes.set(title=title, xlabel="ranks")
    axes.grid()
    _set_x_axis(axes, _rank_counts(series))


def _draw_point(axes: figure.Axes, sample: Sample, spread: Spread, style: dict[str, str]) -> None:
    ranks = sample.point.ranks
    if spread.high > spread.low:
        axes.plot([ranks] * 2, [spread.low, spread.high], "_-", color=style["color"], linewidth=1)
    face = "white" if sample.oversubscribed else style["color"]
    axes.plot(ranks, spread.median, markersize=5, markerfacecolor=face, **style)


def _set_x_axis(axes: figure.Axes, counts: list[int]) -> None:
    logarithmic = counts[-1] >= LOG_AXIS_FROM_RATIO * counts[0]
    axes.set_xscale("log" if logarithmic else "linear")
    position = {count: math.log(count) if logarithmic else count for count in counts}
    min_gap = (position[counts[-1]] - position[counts[0]]) / MOST_TICKS
    ticks = counts[:1]
    for count in counts[1:]:
        if position[count] - position[ticks[-1]] >= min_gap:
            ticks.append(count)
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.update_datalim([(counts[0], 1), (counts[-1], 1)], updatey=False)
    axes.autoscale(axis="x")


def _set_y_axis(axes: figure.Axes) -> None:
    """Sets the y axis. It is logarithmic only if the x axis is, so the ideal line is straight."""
    low, high = axes.dataLim.intervaly
    if axes.get_xscale() == "log" and high >= LOG_AXIS_FROM_RATIO * low:
        axes.set_yscale("log")
        multiples = (1,) if high > 300 * low else (1, 2, 5)
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=multiples))
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        _start_at_zero(axes)
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))


def _start_at_zero(axes: figure.Axes) -> None:
    axes.set_ylim(0, 1.08 * axes.dataLim.ymax)
