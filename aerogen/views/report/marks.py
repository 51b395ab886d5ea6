"""The designs that the report picks out, as marks on a plot."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from aerogen.shapes.kind import Array
from aerogen.views.chart import INK, on_scale
from aerogen.views.report.picks import Pick


def mark(axes: Axes, picks: Sequence[Pick], x: Array, y: Array) -> None:
    """The baseline as a diamond, and the others as their letters."""
    look: dict[str, Any] = {"markeredgecolor": "white", "clip_on": False, "zorder": 5}
    letter: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 8, "weight": "bold"}
    for pick, across, up in zip(picks, *on_scale(axes, x, y), strict=True):
        if pick.trial.origin == "baseline":
            axes.plot(across, up, marker="D", markersize=9, color=INK, **look)
        else:
            axes.plot(across, up, marker="o", markersize=13, color=pick.colour, **look)
            axes.text(across, up, pick.label, color="white", zorder=5, **letter)
