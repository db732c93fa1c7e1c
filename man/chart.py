"""The form of the manual's charts: a row for each kind of work, with its rates on a log scale."""

import sys
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

Style = dict[str, Any]

HOLLOW: Style = {"marker": "o", "color": "#b3541e", "markerfacecolor": "white", "mew": 1.5}
SOLID: Style = {"marker": "o", "color": "#1f5fa8"}
CROSS: Style = {"marker": "x", "color": "#555555", "mew": 1.5}
LABEL_GAP = 1.2  # between a mark and its label: a factor, since the scale is logarithmic
WIDTH, MARGINS, ROW = 9.2, 1.1, 0.22  # inches

# The user's own settings are ignored, and the salt fixes the SVG's ids, so that the same rates give
# the same bytes.
SETTINGS = {
    "svg.hashsalt": "gpusign",
    "svg.fonttype": "none",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
}
matplotlib.style.use(["default", SETTINGS])


def make_panels(rows: list[str], decades: range, count: int) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels side by side, which share the rows' labels."""
    figure = Figure(figsize=(WIDTH, MARGINS + ROW * len(rows)), layout="constrained")
    figure.subplots(1, count, sharey=True)
    for panel in figure.axes:
        panel.set(xscale="log", xlim=(10 ** decades[0], 10 ** decades[-1]), frame_on=False)
        panel.set_xticks([10**decade for decade in decades])
        panel.xaxis.set_major_formatter(EngFormatter(sep=""))
        panel.set_yticks(range(len(rows)), rows)
        panel.set_ylim(len(rows) - 0.5, -0.5)
        panel.minorticks_off()
        panel.tick_params(length=0, pad=6)
        panel.grid(axis="x", color="#e2e2e2", clip_on=False)
    return figure, figure.axes


def mark(panel: Axes, row: int, marks: list[tuple[float, Style]]) -> None:
    """Marks each rate in its style, on a line that joins them."""
    panel.plot([rate for rate, _ in marks], [row] * len(marks), color="#999999", linewidth=0.8)
    for rate, style in marks:
        panel.plot(rate, row, clip_on=False, **style)


def add_heading(figure: Figure, title: str, legend: dict[str, Style]) -> None:
    figure.legend(
        [Line2D([], [], linestyle="none", **style) for style in legend.values()],
        list(legend),
        title=title,
        title_fontproperties={"weight": "bold"},
        loc="outside upper center",
        ncols=len(legend),
        frameon=False,
    )


def print_svg(figure: Figure) -> None:
    figure.savefig(sys.stdout.buffer, format="svg", metadata={"Date": None, "Creator": None})
