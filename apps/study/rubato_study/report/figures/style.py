"""The style, legend and SVG output that all figures have in common."""

import io

import matplotlib  # type: ignore[import]
from matplotlib import artist, figure

GREY, RED = "#6b7280", "#b91c1c"
WIDTH_INCHES = 10.5
LEGEND_CHARACTERS = 130

matplotlib.rcdefaults()
matplotlib.rcParams.update(
    {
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
        "figure.constrained_layout.hspace": 0.08,
        "figure.constrained_layout.wspace": 0.05,
        "svg.hashsalt": "rubato",  # The same study gives the same file.
    }
)


def new_figure(height_inches: float, width_fraction: float = 1) -> figure.Figure:
    return figure.Figure(figsize=(width_fraction * WIDTH_INCHES, height_inches))


def add_legend(fig: figure.Figure, keys: list[artist.Artist]) -> None:
    widest = max(len(key.get_label()) for key in keys) + len("--o--  ")
    columns = max(1, LEGEND_CHARACTERS // widest)
    fig.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=columns)


def as_svg(fig: figure.Figure, simulated: bool) -> str:
    """Renders a figure. Each title is marked if simulated, so that a copy keeps the mark."""
    if simulated:
        for axes in fig.axes:
            axes.set_title(f"{axes.get_title('left')} (simulated)")
    text = io.StringIO()
    fig.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return text.getvalue()
