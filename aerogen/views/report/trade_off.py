"""The Pareto front among all trials, two objectives at a time, with its shapes."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from aerogen.search.goals import Objective
from aerogen.search.trial import Trial
from aerogen.views.report import chart
from aerogen.views.report.chart import Chart
from aerogen.views.report.findings import Findings, column
from aerogen.views.report.portraits import Easel

FRONT = "#16324f"
_SHAPES = 7
_MOST_FOR_ALL_PAIRS = 4  # with more objectives, each is set against the first
_WIDTH, _HEIGHT = 7.4, 5.2


def gallery(found: Findings) -> list[Trial]:
    """Designs spread over the front: the picks, and then each time the farthest from those taken."""
    if len(found.goals.objectives) < 2 or not found.best:
        return []
    costs = found.goals.costs([trial.values for trial in found.best])
    points = costs / np.where(np.ptp(costs, axis=0) > 0, np.ptp(costs, axis=0), 1)
    rows = [found.best.index(pick.trial) for pick in found.shown if pick.roles]
    while len(rows) < min(_SHAPES, len(points)):
        rows.append(int(np.linalg.norm(points[:, None] - points[rows], axis=2).min(axis=1).argmax()))
    return [found.best[row] for row in sorted(rows)]


def trade_offs(found: Findings, easel: Easel) -> list[Chart]:
    """The first is the large one, with the shapes."""
    objectives = found.goals.objectives
    if len(objectives) < 2 or not found.scored:
        return []
    pairs = list(combinations(objectives, 2))
    first, *others = pairs if len(objectives) <= _MOST_FOR_ALL_PAIRS else pairs[: len(objectives) - 1]
    return [_pair(found, *first, easel), *(_pair(found, *pair, None) for pair in others)]


def _pair(found: Findings, across: Objective, up: Objective, easel: Easel | None) -> Chart:
    def xy(trials: Sequence[Trial]) -> tuple[np.ndarray, np.ndarray]:
        return column(trials, across.name), column(trials, up.name)

    axes = chart.new_axes(_WIDTH, _HEIGHT) if easel else chart.new_axes()
    marked = [pick for pick in found.shown if pick.trial in found.scored]
    kept = [*found.best, *(pick.trial for pick in marked)]
    x, y = (chart.window(*both) for both in zip(xy(found.scored), xy(kept), strict=True))
    chart.frame(axes, x, y)
    if easel and found.best:
        _shapes(axes, found, easel, across, up)
    hidden = chart.scatter(
        axes, *xy([trial for trial in found.scored if not trial.feasible]), chart.INFEASIBLE
    )
    hidden += chart.scatter(axes, *xy(found.feasible), chart.FEASIBLE)
    if len(found.goals.objectives) == 2:
        axes.plot(*xy(found.best), color=FRONT, linewidth=1, drawstyle="steps-post")
    chart.scatter(axes, *xy(found.best), chart.FEASIBLE | {"color": FRONT, "markersize": 5.5})
    chart.mark(axes, marked, *xy([pick.trial for pick in marked]))
    if found.reference:
        guide: dict[str, Any] = {
            "color": chart.MUTED,
            "linewidth": 0.7,
            "linestyle": (0, (4, 3)),
            "zorder": 1,
        }
        old = found.reference.values
        axes.plot([old[across.name]] * 2, [old[up.name], y[up.maximise]], **guide)
        axes.plot([old[across.name], x[across.maximise]], [old[up.name]] * 2, **guide)
    labels = [
        f"{found.axis(goal.name)}: {'higher' if goal.maximise else 'lower'} is better"
        for goal in (across, up)
    ]
    return Chart(
        chart.image(axes), f"{up.name} against {across.name}", labels[0], labels[1], chart.off_scale(hidden)
    )


def _shapes(axes: Axes, found: Findings, easel: Easel, across: Objective, up: Objective) -> None:
    """A row on the side where no design lies, so that no shape or leader hides a trial."""
    trials = sorted(gallery(found), key=lambda trial: trial.values[across.name])
    picks = {pick.trial: pick for pick in found.shown}
    width = 0.97 / max(len(trials), _SHAPES - 2)
    height, caption = 0.92 * width * easel.tallness * _WIDTH / _HEIGHT, 0.05
    low, high = axes.get_ylim()
    room = (high - low) * (1 / (1 - height - caption - 0.03) - 1)
    ticks = [tick for tick in axes.get_yticks() if low <= tick <= high]
    axes.set(yticks=ticks, ylim=(low, high + room) if up.maximise else (low - room, high))
    base = 1 - height - caption if up.maximise else caption
    axes.axhspan(*((high, high + room) if up.maximise else (low - room, low)), color="white", zorder=0.9)
    for index, trial in enumerate(trials):
        centre, pick = 0.5 + width * (index - (len(trials) - 1) / 2), picks.get(trial)
        colour = pick.colour if pick else FRONT
        cell = axes.inset_axes((centre - 0.46 * width, base, 0.92 * width, height))
        easel.draw(cell, trial.shape, colour, line=0.35)
        name = f"{pick.label}: {trial.number}" if pick else f"trial {trial.number}"
        level = 1 - caption / 2 if up.maximise else caption / 2
        axes.text(
            centre, level, name, transform=axes.transAxes, ha="center", va="center", size=8.5, color=colour
        )
        axes.annotate(
            "",
            (trial.values[across.name], trial.values[up.name]),
            (centre, base if up.maximise else base + height),
            textcoords="axes fraction",
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.6, "alpha": 0.55},
            zorder=1,
        )
