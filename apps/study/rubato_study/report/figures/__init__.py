"""Draws the figures as SVG. Nothing outside this package needs matplotlib."""

from dataclasses import replace

from matplotlib import figure  # type: ignore[import]

from ...series import Series
from .bars import draw_time_fractions
from .curves import draw_clocks, draw_energy, draw_scaling, draw_time
from .style import as_svg


def draw_figures(series: list[Series], sweeps: list[Series]) -> dict[str, str]:
    """Returns each figure that has data, by name."""
    simulated = all(one.simulated for one in series)
    series, sweeps = ([_labelled(one, simulated) for one in group] for group in (series, sweeps))
    samples = [sample for one in series for sample in one.samples]
    figures: dict[str, figure.Figure] = {}
    if any(sample.measurements for sample in samples):
        figures |= {"scaling": draw_scaling(series), "time": draw_time(series)}
    if any(sample.time_fractions() for sample in samples):
        figures["breakdown"] = draw_time_fractions(series)
    if any(sample.joules() for sample in samples):
        figures["energy"] = draw_energy(series)
    if any(sample.joules() for one in sweeps for sample in one.samples):
        figures["clocks"] = draw_clocks(sweeps)
    return {name: as_svg(fig, simulated) for name, fig in figures.items()}


def _labelled(series: Series, all_simulated: bool) -> Series:
    """Marks a simulated series among measured ones, and keeps a $ from starting a formula."""
    mark = " (simulated)" if series.simulated and not all_simulated else ""
    return replace(series, label=series.label.replace("$", r"\$") + mark)
