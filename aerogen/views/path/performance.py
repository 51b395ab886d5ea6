"""A study's objectives and constraints along a morph."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aerogen.files import publishing
from aerogen.search.goals import Goals
from aerogen.views.chart import ACCENT, INK

_COLUMNS = 3


def write_performance(
    rows: Sequence[Mapping[str, Any]], goals: Goals, units: Mapping[str, str], path: Path
) -> None:
    """A panel for each name in `goals`. A row with a `fault` is shaded, and no line is drawn across it."""
    columns = min(len(goals.names), _COLUMNS)
    lines = -(-len(goals.names) // columns)
    figure = Figure(figsize=(max(3.6 * columns, 6.5), 2.3 * lines + 0.6), layout="constrained")
    for index, name in enumerate(goals.names, 1):
        axes = figure.add_subplot(lines, columns, index)
        _draw(axes, rows, name, goals)
        axes.set_title(f"{name}, {units[name]}" if units[name] else name, loc="left", parse_math=False)
    keys = {
        label: key
        for axes in figure.axes
        for key, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=len(keys), frameon=False)
    figure.supxlabel("frame", fontsize="medium")
    with publishing(path) as draft:
        figure.savefig(draft, dpi=130)


def _draw(axes: Axes, rows: Sequence[Mapping[str, Any]], name: str, goals: Goals) -> None:
    values = np.array([row.get(name, np.nan) for row in rows], dtype=float)
    feasible = np.array([row["feasible"] for row in rows])
    axes.plot(values, "o-", color=INK, markerfacecolor="white", label="infeasible")
    axes.plot(np.where(feasible, values, np.nan), "o", color=INK, label="feasible")
    for limit in goals.constraints:
        if limit.name == name:
            axes.axhline(limit.limit, color=ACCENT, linestyle="--", linewidth=1, label="limit")
            side = "at most" if limit.upper else "at least"
            axes.text(
                1,
                limit.limit,
                side,
                color=ACCENT,
                ha="right",
                va="bottom",
                transform=axes.get_yaxis_transform(),
            )
    for frame, row in enumerate(rows):
        if "fault" in row:
            axes.axvspan(frame - 0.5, frame + 0.5, color="#e4e7eb", linewidth=0, label="not evaluated")
    axes.set_xlim(-0.5, len(rows) - 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
