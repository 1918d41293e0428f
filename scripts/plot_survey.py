#!/usr/bin/python3
"""Usage: scripts/plot_survey.py OUTPUT SURVEY.json...

Draws each case's speed over its peer's against the peer's time, from `rubato-bench survey --json`.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from matplotlib import rc_context  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]
from plot_speed import SVG_SETTINGS

MARKERS = {"library": "o", "drop-in": "s", "command": "^", "python": "D"}
COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#777777"]

Points = dict[tuple[str, str], list[tuple[float, float]]]


def read_points(files: list[str]) -> Points:
    """Returns the peer's seconds and the ratio of each case, keyed by machine and interface."""
    points: Points = defaultdict(list)
    for file in files:
        survey = json.loads(Path(file).read_text())
        machine = f"{survey['device']}, {survey['ranks']} rank{'s' * (survey['ranks'] > 1)}"
        for case in survey["cases"]:
            if case["ratio"] is None:
                print(
                    f"warning: a case of {case['routine']} in {file} has no ratio", file=sys.stderr
                )
                continue
            seconds = case["theirs"]["seconds"]["median"]
            points[machine, case["interface"]].append((seconds, case["ratio"]))
    return points


def draw(points: Points) -> Figure:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    machines = sorted({machine for machine, _ in points})
    for (machine, interface), pairs in sorted(points.items()):
        axes.scatter(
            *zip(*pairs, strict=True),
            label=f"{machine}: {interface}",
            color=COLORS[machines.index(machine) % len(COLORS)],
            marker=MARKERS[interface],
            s=20,
            alpha=0.8,
        )
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="The peer's seconds")
    axes.set(yscale="log", ylabel="The peer's time over Rubato's")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(color="#e5e5e5")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with rc_context(SVG_SETTINGS):
        draw(read_points(sys.argv[2:])).savefig(sys.argv[1], metadata={"Date": None})
