"""Draws the figures as SVG. No other module needs matplotlib."""

import io
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

from matplotlib import figure, lines, rc_context, ticker  # type: ignore[import]

from ..results import Status
from ..series import Sample, Series, Spread

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333")
MARKERS = "osD^vP"
PHASE_COLOURS = {"update": "#0072b2", "panel": "#e69f00", "idle": "#cc79a7", "other": "#c4c9cf"}
GREY, RED, PURPLE = "#6b7280", "#b91c1c", "#6d28d9"
STYLE = {
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "rubato",  # The same study gives the same file.
}
WIDTH_INCHES = 10.5
MOST_TICKS = 11
LOG_AXIS_FROM_RATIO = 20

Quantity = Callable[[Series, Sample], Spread | None]


@dataclass(frozen=True)
class Figures:
    series: list[Series]
    simulated: bool

    def scaling(self) -> str:
        fastest = max(rate.high for _, rate in self._all(lambda _, sample: sample.rate()))
        unit, factor = ("TFLOP/s", 1e-3) if fastest >= 1e4 else ("GFLOP/s", 1.0)

        def rate(_: Series, sample: Sample) -> Spread | None:
            return (spread := sample.rate()) and spread.scaled(factor)

        with rc_context(STYLE):
            sheet = figure.Figure(figsize=(WIDTH_INCHES, 4.3))
            left, right = sheet.subplots(1, 2)
            self._draw_ideal_rate(left, factor)
            self._draw_curves(left, f"Rate in {unit}", rate)
            right.axhline(1, color=GREY, linestyle=":", linewidth=1)
            self._draw_curves(right, "Efficiency", Series.efficiency, is_share=True)
            self._add_legend(sheet, lines.Line2D([], [], color=GREY, linestyle=":", label="ideal"))
            return _svg(sheet)

    def energy(self) -> str:
        with rc_context(STYLE):
            sheet = figure.Figure(figsize=(WIDTH_INCHES, 4.3))
            left, right = sheet.subplots(1, 2)
            self._draw_curves(left, "Energy in joules", lambda _, sample: sample.joules())
            self._draw_curves(right, "GFLOP per joule", lambda _, sample: sample.gflop_per_joule())
            self._add_legend(sheet)
            return _svg(sheet)

    def time_shares(self) -> str:
        timed = [one for one in self.series if any(s.time_shares() for s in one.samples)]
        columns = 2 if len(timed) in (1, 2, 4) else 3
        rows = math.ceil(len(timed) / columns)
        with rc_context(STYLE):
            sheet = figure.Figure(figsize=(WIDTH_INCHES, 0.4 + 2.7 * rows))
            for place, one in enumerate(timed, start=1):
                axes = sheet.add_subplot(rows, columns, place)
                self._draw_shares(axes, one)
            _legend_below(sheet, axes.get_legend_handles_labels()[0])
            return _svg(sheet)

    def _all(self, quantity: Quantity) -> list[tuple[Sample, Spread]]:
        return [pair for one in self.series for pair in _curve(one, quantity)]

    def _rank_counts(self) -> list[int]:
        return sorted({sample.point.ranks for one in self.series for sample in one.samples})

    def _set_title(self, axes: figure.Axes, title: str) -> None:
        axes.set_title(title + (" (simulated)" if self.simulated else ""))
        axes.set_xlabel("ranks")

    def _styles(self) -> list[dict[str, str]]:
        looks = zip(self.series, itertools.cycle(COLOURS), itertools.cycle(MARKERS))
        return [
            {"color": colour, "marker": marker, "linestyle": "--" if one.is_peer else "-"}
            for one, colour, marker in looks
        ]

    def _draw_ideal_rate(self, axes: figure.Axes, factor: float) -> None:
        """Only the best series gets one; more would hide the curves."""
        counts = self._rank_counts()
        per_rank = factor * max(one.ideal_rate(1) or 0 for one in self.series)
        # Enough steps to look smooth where only one axis is logarithmic.
        ranks = [counts[0] * (counts[-1] / counts[0]) ** (step / 40) for step in range(41)]
        axes.plot(ranks, [per_rank * r for r in ranks], color=GREY, linestyle=":", linewidth=1)

    def _draw_curves(
        self, axes: figure.Axes, title: str, quantity: Quantity, is_share: bool = False
    ) -> None:
        for one, style in zip(self.series, self._styles(), strict=True):
            curve = _curve(one, quantity)
            medians = {sample.point.ranks: spread.median for sample, spread in curve}
            ranks = [sample.point.ranks for sample in one.samples]
            # NaN breaks the line at a point that has no result.
            axes.plot(ranks, [medians.get(r, math.nan) for r in ranks], **style | {"marker": ""})
            for sample, spread in curve:
                axes.errorbar(
                    sample.point.ranks,
                    spread.median,
                    [[spread.median - spread.low], [spread.high - spread.median]],
                    markerfacecolor="white" if sample.oversubscribed else style["color"],
                    markersize=5,
                    elinewidth=1,
                    capsize=2.5 if spread.high > spread.low else 0,
                    **style,
                )
        self._set_title(axes, title)
        self._lay_out_ranks(axes)
        _lay_out_values(axes, is_share)

    def _lay_out_ranks(self, axes: figure.Axes) -> None:
        counts = self._rank_counts()
        axes.set_xscale("log", base=2)
        axes.set_xlim(counts[0] / 1.2, counts[-1] * 1.2)
        room = (counts[-1] / counts[0]) ** (1 / (MOST_TICKS + 1))
        ticks = counts[:1]
        for count in counts[1:]:
            if count >= room * ticks[-1]:
                ticks.append(count)
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        if failed := self._failed_rank_counts():
            on_axis = {"transform": axes.get_xaxis_transform(), "clip_on": False, "zorder": 3}
            axes.plot(failed, [0] * len(failed), "X", color=RED, markersize=8, **on_axis)

    def _failed_rank_counts(self) -> list[int]:
        samples = (sample for one in self.series for sample in one.samples)
        return sorted({sample.point.ranks for sample in samples if sample.count(Status.FAILED)})

    def _add_legend(self, sheet: figure.Figure, *extras: lines.Line2D) -> None:
        def key(label: str, **style: str) -> lines.Line2D:
            return lines.Line2D([], [], label=label, **style)

        styles = zip(self.series, self._styles(), strict=True)
        keys = [*(key(one.label, **style) for one, style in styles), *extras]
        if any(sample.oversubscribed for one in self.series for sample in one.samples):
            keys.append(key("oversubscribed", color=GREY, marker="o", mfc="white", linestyle=""))
        if self._failed_rank_counts():
            keys.append(key("a run failed", color=RED, marker="X", linestyle=""))
        _legend_below(sheet, keys)

    def _draw_shares(self, axes: figure.Axes, series: Series) -> None:
        shares = [sample.time_shares() or {} for sample in series.samples]
        places = range(len(shares))
        tops = [0.0] * len(shares)
        for phase, colour in PHASE_COLOURS.items():
            heights = [share.get(phase, 0) for share in shares]
            axes.bar(places, heights, 0.75, tops, color=colour, label=phase)
            tops = [top + height for top, height in zip(tops, heights, strict=True)]
        for place, sample in enumerate(series.samples):
            if not sample.measurements:
                text, colour = ("failed", RED) if sample.count(Status.FAILED) else ("pending", GREY)
                axes.text(place, 0.5, text, color=colour, rotation=90, ha="center", va="center")
        labels = [str(sample.point.ranks) for sample in series.samples]
        axes.set_xticks(places, labels, rotation=60 if len("".join(labels)) > 16 else 0)
        axes.set_ylim(0, 1)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        self._set_title(axes, series.label)


def _curve(series: Series, quantity: Quantity) -> list[tuple[Sample, Spread]]:
    return [(sample, spread) for sample in series.samples if (spread := quantity(series, sample))]


def _lay_out_values(axes: figure.Axes, is_share: bool) -> None:
    low, high = axes.dataLim.intervaly
    axes.grid()
    if not is_share and high >= LOG_AXIS_FROM_RATIO * low:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(
            ticker.LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5))
        )
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        axes.set_ylim(0, 1.08 * high)
    formatter = (
        ticker.PercentFormatter(1, 0) if is_share else ticker.StrMethodFormatter("{x:,.12g}")
    )
    axes.yaxis.set_major_formatter(formatter)


def _legend_below(sheet: figure.Figure, keys: list[lines.Line2D]) -> None:
    columns = 3 if max(len(key.get_label()) for key in keys) > 28 else 4
    sheet.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=columns)


def _svg(sheet: figure.Figure) -> str:
    text = io.StringIO()
    sheet.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return text.getvalue()
