"""Axes, scales and styles for the reports' plots.

The HTML page sets the labels, so matplotlib never parses a user's text.
"""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from aerogen.files import publishing
from aerogen.plotting.formatting import counted, exact
from aerogen.shapes.kind import Array

INK, MUTED, RULE, BROKEN = "#1f2933", "#52606d", "#dfe4e9", "#c0392b"
ACCENT = "#d9480f"
FEASIBLE: dict[str, Any] = {"marker": "o", "markersize": 4, "color": "#6fa8d6", "markeredgewidth": 0}
INFEASIBLE: dict[str, Any] = {"marker": "x", "markersize": 4, "color": "#a3adb8", "markeredgewidth": 0.9}
DASHED = (0, (4, 3))
MOST_VECTOR_POINTS = 600  # more are stored as pixels, which keeps the page small
_DIGIT_INCHES = 0.085
_FARTHEST = 1e300  # some solvers give the largest float as a penalty, and a scale that long overflows
_JUMP = 8  # a value this many times as far from the best as the next better one is a penalty value

Range = tuple[float, float]


@dataclass(frozen=True)
class Chart:
    image: str  # a data URL
    title: str
    x_label: str
    y_label: str
    note: str = ""


def new_axes(width: float = 3.7, height: float = 2.7) -> Axes:
    figure = Figure(figsize=(width, height), facecolor="white")
    axes = figure.add_axes((0, 0.3 / height, 1, 1 - 0.42 / height), facecolor="white")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(MUTED)
    axes.tick_params(colors=MUTED, labelsize=9, length=3)
    axes.grid(color=RULE, linewidth=0.5)
    axes.set_axisbelow(True)
    for axis, ticks in ((axes.xaxis, 1.4 * width), (axes.yaxis, 2.2 * height)):
        axis.set_major_locator(MaxNLocator(int(ticks), steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: exact(value)))
    return axes


def frame(axes: Axes, x: Range, y: Range) -> None:
    """Fix the limits, and leave room for the numbers on the left. A layout engine would draw it all twice."""
    axes.set(xlim=x, ylim=y)
    width, box = axes.figure.bbox.width / axes.figure.dpi, axes.get_position()
    left = (0.12 + _DIGIT_INCHES * max(len(exact(tick)) for tick in axes.get_yticks())) / width
    axes.set_position((left, box.y0, 1 - left - 0.25 / width, box.height))


def window(values: Array, kept: Array) -> Range:
    """Returns an axis range that holds all of `kept`, and every one of `values` that is not an outlier."""
    values, kept = np.clip(values, -_FARTHEST, _FARTHEST), np.clip(kept, -_FARTHEST, _FARTHEST)
    low, high = kept.min(), kept.max()
    beyond = np.maximum(0, np.maximum(low - values, values - high))
    reach = max(4 * np.quantile(beyond, 0.5, method="lower"), 1.5 * (high - low))
    inside = np.r_[kept, values[beyond <= reach] if reach else values]
    pad = 0.06 * (np.ptp(inside) or abs(low) or 1)
    return inside.min() - pad, inside.max() + pad


def objective_window(values: Array, kept: Array, sign: int) -> Range:
    """Like `window`, but it drops even a kept value if that is far worse than all the rest."""
    return window(values, sign * np.minimum(sign * kept, worst_usual(sign * values)))


def worst_usual(costs: Array) -> float:
    """Returns the greatest cost before any jump in the worse half, as a solver's penalty value makes."""
    costs = np.sort(costs)
    behind, rows = costs - costs[0], np.arange(max(len(costs) // 2, 4), len(costs))
    jumps = rows[(behind[rows] / _JUMP > behind[rows - 1]) & (behind[rows - 1] > 0)]
    return costs[jumps[0] - 1 if len(jumps) else -1]


def on_scale(axes: Axes, x: Array, y: Array) -> tuple[Array, Array]:
    return np.clip(x, *axes.get_xlim()), np.clip(y, *axes.get_ylim())


def scatter(axes: Axes, x: Array, y: Array, style: dict[str, Any]) -> int:
    """Plots points, with those off the scale as arrowheads on the edge. Returns how many are off it."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    sides = np.select([y > top, y < bottom, x > right, x < left], ["^", "v", ">", "<"], "")
    x, y = on_scale(axes, x, y)
    for side in np.unique(sides):
        look = style | {"marker": side, "markersize": 4.5, "markeredgewidth": 0} if side else style
        here = sides == side
        axes.plot(
            x[here], y[here], linestyle="", clip_on=False, rasterized=len(x) > MOST_VECTOR_POINTS, **look
        )
    return int((sides != "").sum())


def off_scale(count: int) -> str:
    return f"Arrowheads on the edge stand for {counted(count, 'trial')} off the scale." if count else ""


def image(axes: Axes) -> str:
    """Returns the plot as an SVG data URL."""
    figure, file = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(file, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"


def save_figure(figure: Figure, path: Path, *, dpi: int) -> None:
    with publishing(path) as draft:
        figure.savefig(draft, dpi=dpi)
