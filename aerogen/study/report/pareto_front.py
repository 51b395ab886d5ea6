"""The Pareto front among all trials, two objectives at a time, with its shapes."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from aerogen.plotting import charts
from aerogen.plotting.charts import INK, Chart, on_scale
from aerogen.search.goals import Objective
from aerogen.shapes.kind import Array
from aerogen.study.report.drawings import DesignDrawer
from aerogen.study.report.findings import FeaturedDesign, Findings, axis_window, column
from aerogen.study.trial import Trial

_FRONT = "#16324f"
_SHAPES = 7
_MOST_FOR_ALL_PAIRS = 4  # with more objectives, each is set against the first
_WIDTH, _HEIGHT = 7.4, 5.2  # inches
_CAPTION, _TALLEST = 0.05, 0.33  # shares of the axes' height, for the name of a shape and for the shape


def _mark(axes: Axes, picks: Sequence[FeaturedDesign], x: Array, y: Array) -> None:
    """Marks the baseline with a diamond, and the other designs with their letters."""
    look: dict[str, Any] = {"markeredgecolor": "white", "clip_on": False, "zorder": 5}
    letter: dict[str, Any] = {"ha": "center", "va": "center_baseline", "size": 8, "weight": "bold"}
    for pick, across, up in zip(picks, *on_scale(axes, x, y), strict=True):
        if pick.trial.origin == "baseline":
            axes.plot(across, up, marker="D", markersize=9, color=INK, **look)
        else:
            axes.plot(across, up, marker="o", markersize=13, color=pick.colour, **look)
            axes.text(across, up, pick.label, color="white", zorder=5, **letter)


def gallery(found: Findings) -> list[Trial]:
    """Returns designs spread over the front: the featured ones, then each time the farthest from those."""
    if len(found.goals.objectives) < 2 or not found.best:
        return []
    costs = found.goals.costs([trial.denoised for trial in found.best])
    points = costs / np.where(np.ptp(costs, axis=0) > 0, np.ptp(costs, axis=0), 1)
    rows = [found.best.index(pick.trial) for pick in found.shown if pick.roles]
    while len(rows) < min(_SHAPES, len(points)):
        rows.append(int(np.linalg.norm(points[:, None] - points[rows], axis=2).min(axis=1).argmax()))
    return [found.best[row] for row in sorted(rows)]


def trade_offs(found: Findings, drawer: DesignDrawer) -> list[Chart]:
    """Plots each pair of objectives. The first chart is the large one, with the shapes."""
    objectives = found.goals.objectives
    if len(objectives) < 2 or len(found.scored) < 2:
        return []
    pairs = list(combinations(objectives, 2))
    first, *others = pairs if len(objectives) <= _MOST_FOR_ALL_PAIRS else pairs[: len(objectives) - 1]
    return [_pair(found, *first, drawer), *(_pair(found, *pair, None) for pair in others)]


def _pair(found: Findings, across: Objective, up: Objective, drawer: DesignDrawer | None) -> Chart:
    def xy(trials: Sequence[Trial]) -> tuple[Array, Array]:
        return column(trials, across.name), column(trials, up.name)

    axes = charts.new_axes(_WIDTH, _HEIGHT) if drawer else charts.new_axes()
    marked = [pick for pick in found.shown if pick.trial in found.scored]
    kept = [*found.best, *(pick.trial for pick in marked)]
    x, y = (
        axis_window(goal, column(found.scored, goal.name), column(kept, goal.name)) for goal in (across, up)
    )
    charts.frame(axes, x, y)
    hidden = charts.scatter(axes, *xy(found.infeasible), charts.INFEASIBLE)
    hidden += charts.scatter(axes, *xy(found.feasible), charts.FEASIBLE)
    one_way = across.target is None and up.target is None  # steps and corners need a better side
    if len(found.goals.objectives) == 2 and one_way:
        axes.plot(*xy(found.best), color=_FRONT, linewidth=1, drawstyle="steps-post")
    charts.scatter(axes, *xy(found.best), charts.FEASIBLE | {"color": _FRONT, "markersize": 5})
    _mark(axes, marked, *xy([pick.trial for pick in marked]))
    if found.reference and one_way:
        [old_x], [old_y] = xy([found.reference])
        corner = [old_x, old_x, x[across.maximise]], [y[up.maximise], old_y, old_y]
        axes.plot(*corner, color=charts.MUTED, linewidth=0.7, linestyle=charts.DASHED)
    if drawer and found.best:
        trials = sorted(gallery(found), key=lambda trial: trial.denoised[across.name])
        _shapes(
            axes, found, drawer, trials, np.transpose(charts.on_scale(axes, *xy(trials))), above=up.maximise
        )
    title, note = f"{up.name} against {across.name}", charts.off_scale(hidden)
    return Chart(charts.image(axes), title, _label(found, across), _label(found, up), note)


def _label(found: Findings, goal: Objective) -> str:
    name = "estimated " * any(goal.name in trial.estimates for trial in found.scored) + found.axis(goal.name)
    if goal.target is not None:
        return f"{name}, nearer {goal.target:g} is better"
    return f"{name}, {'higher' if goal.maximise else 'lower'} is better"


def _shapes(
    axes: Axes, found: Findings, drawer: DesignDrawer, trials: Sequence[Trial], points: Array, *, above: bool
) -> None:
    """Draws a row of shapes on the better side of the front, where it hides no trial.

    Sizes are shares of the axes.
    """
    picks = {pick.trial: pick for pick in found.shown}
    width = 0.97 / max(len(trials), _SHAPES - 2)
    height = min(0.92 * width * drawer.tallness * _WIDTH / _HEIGHT, _TALLEST)
    _make_room(axes, height + _CAPTION + 0.03, above=above)
    base, level = (1 - height - _CAPTION, 1 - _CAPTION / 2) if above else (_CAPTION, _CAPTION / 2)
    for index, (trial, point) in enumerate(zip(trials, points, strict=True)):
        centre, pick = 0.5 + width * (index - (len(trials) - 1) / 2), picks.get(trial)
        colour = pick.colour if pick else _FRONT
        cell = axes.inset_axes((centre - 0.46 * width, base, 0.92 * width, height))
        drawer.draw(cell, trial.shape, colour, line=0.35)
        name = f"{pick.label}, {trial.number}" if pick else f"trial {trial.number}"
        axes.text(centre, level, name, transform=axes.transAxes, ha="center", va="center", size=8.5, c=colour)
        leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.6, "alpha": 0.55}
        start = centre, base if above else base + height
        axes.annotate("", point, start, textcoords="axes fraction", arrowprops=leader)


def _make_room(axes: Axes, share: float, *, above: bool) -> None:
    """Extends the vertical scale by a band with no ticks or grid."""
    low, high = axes.get_ylim()
    room = (high - low) * share / (1 - share)
    band = (high, high + room) if above else (low - room, low)
    axes.set_yticks([tick for tick in axes.get_yticks() if low <= tick <= high])
    axes.set_ylim(min(low, *band), max(high, *band))
    axes.axhspan(*band, color="white", zorder=0.9)
