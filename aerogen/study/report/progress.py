"""The convergence plots, which show how the search went, trial by trial."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from aerogen.plotting import charts
from aerogen.plotting.charts import Chart, Range
from aerogen.plotting.formatting import SPACE, per_cent
from aerogen.search.goals import Constraint, Objective
from aerogen.shapes.kind import Array
from aerogen.study.report.findings import Findings, axis_window, column
from aerogen.study.trial import Trial

_RAYS = 4096
_NEARLY = 0.95


def convergence(found: Findings) -> list[Chart]:
    """Plots each objective's best value so far or, while nothing is feasible, the approach to the limits."""
    if len(found.scored) < 2:
        return []
    if not found.feasible:
        return [_approach(found, obstacle.constraint) for obstacle in found.obstacles]
    each = [_best_so_far(found, goal) for goal in found.goals.objectives]
    return each if len(each) == 1 else [_hypervolume(found), *each]


def hypervolume_shares(costs: Array, reference: Array) -> Array:
    """(n,) the volume that the first rows of (n, objectives) dominate, as a share of what all of them do.

    The volume is the mean of (distance to the front) ** objectives over rays from the reference point. That
    gives the whole history in one pass, where exact methods take exponential time in the objectives.
    """
    gaps = np.maximum(reference - costs, 0)
    gaps /= gaps.max(axis=0)
    rays = np.abs(np.random.default_rng(0).standard_normal((len(reference), _RAYS)))
    rays /= np.linalg.norm(rays, axis=0)
    reach, volumes = np.zeros(_RAYS), []
    for gap in gaps:
        reach = np.maximum(reach, (gap[:, None] / rays).min(axis=0) ** len(reference))
        volumes.append(reach.sum())
    return np.array(volumes) / volumes[-1]


def _hypervolume(found: Findings) -> Chart:
    costs = found.goals.costs([trial.denoised for trial in found.feasible])
    # One wild value would put the reference point so far off that every front looked alike.
    costs = np.minimum(costs, [charts.worst_usual(values) for values in costs.T])
    corners = costs[[0, *map(found.feasible.index, found.best)]]
    ranges = np.ptp(corners, axis=0)
    margin = 0.1 * np.where(ranges > 0, ranges, np.abs(corners[0]) + 1)
    shares = hypervolume_shares(costs, corners.max(axis=0) + margin)
    axes = _history(found, (0, 104))
    _steps(axes, found, found.feasible, 100 * shares)
    nearly = found.feasible[np.argmax(shares >= _NEARLY)].number
    note = (
        f"It passed {100 * _NEARLY:g}{SPACE}% at trial {nearly}. {_late_gain(found, shares, 'of it')} "
        "The reference point lies a little beyond the front and the first feasible trial."
    )
    return Chart(
        charts.image(axes), "Hypervolume of the front, estimated", "trial", "% of its final value", note
    )


def _best_so_far(found: Findings, goal: Objective) -> Chart:
    values = column(found.feasible, goal.name)
    costs = np.minimum.accumulate(goal.cost(values))
    leaders = values[np.searchsorted(-costs, -costs)]  # the first to reach each cost
    level = found.reference.denoised[goal.name] if found.reference else None
    marked = [*found.best, *filter(None, [found.reference])]
    kept = np.r_[
        column(marked, goal.name), [run.values[goal.name] for t in marked for run in found.runs_of(t)]
    ]
    limits = axis_window(goal, np.array([trial.values[goal.name] for trial in found.scored]), kept)
    axes, hidden = _values(found, goal.name, limits, level, charts.MUTED)
    _steps(axes, found, found.feasible, leaders)
    notes = [f"Last improved at trial {found.feasible[costs.argmin()].number}."]
    if any(goal.name in trial.estimates for trial in found.best):
        notes.append("The points are single runs, and the lines are estimates from all of them.")
    if goal.target is not None:
        axes.axhline(goal.target, color=charts.INK, linewidth=1, linestyle=":", zorder=3)
        notes.append("The dotted line is the target.")
    if len(found.goals.objectives) == 1 and costs[-1] < costs[0]:
        shares = (costs[0] - costs) / (costs[0] - costs[-1])
        notes.append(_late_gain(found, shares, "of the gain since the first feasible trial"))
    note = " ".join([*notes, charts.off_scale(hidden)])
    return Chart(
        charts.image(axes), f"Best feasible {goal.name} so far", "trial", found.axis(goal.name), note
    )


def _approach(found: Findings, limit: Constraint) -> Chart:
    nearest = limit.sign * np.minimum.accumulate(limit.sign * column(found.scored, limit.name))
    limits = charts.window(column(found.scored, limit.name), np.array([nearest[-1], limit.limit]))
    axes, hidden = _values(found, limit.name, limits, limit.limit, charts.BROKEN)
    _steps(axes, found, found.scored, nearest)
    note = f"The red line is the limit. {charts.off_scale(hidden)}"
    return Chart(charts.image(axes), f"Towards {found.limit(limit)}", "trial", found.axis(limit.name), note)


def _late_gain(found: Findings, shares: Array, whole: str) -> str:
    """Says how much the last quarter of the study's own trials gained, as a sign of whether more would."""
    own = [trial.number for trial in found.scored if not trial.imported]
    if len(own) < 8:
        return ""
    late = np.isin(_numbers(found.feasible), own[len(own) * 3 // 4 :])
    gain = np.diff(shares, prepend=0)[late].sum()
    return f"The last quarter of the {'new ' * bool(found.imported)}trials gave {per_cent(gain)} {whole}."


def _values(found: Findings, name: str, y: Range, level: float | None, colour: str) -> tuple[Axes, int]:
    """Every trial's value, with a level to compare them with, and how many are off the scale."""
    axes = _history(found, y)
    if level is not None:
        axes.axhline(level, color=colour, linewidth=1, linestyle=charts.DASHED, zorder=3)
    groups = ((found.infeasible, charts.INFEASIBLE), (found.feasible, charts.FEASIBLE))
    return axes, sum(
        charts.scatter(axes, _numbers(group), np.array([t.values[name] for t in group]), style)
        for group, style in groups
    )


def _history(found: Findings, y: Range) -> Axes:
    axes, last = charts.new_axes(), found.scored[-1].number
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    charts.frame(axes, (-0.02 * last, 1.02 * last), y)
    imported = _numbers(found.imported)
    for run in np.split(imported, np.flatnonzero(np.diff(imported) > 1) + 1) if found.imported else ():
        axes.axvspan(run[0] - 0.5, run[-1] + 0.5, color=charts.RULE, alpha=0.6, linewidth=0, zorder=0)
    return axes


def _steps(axes: Axes, found: Findings, trials: Sequence[Trial], values: Array) -> None:
    x, y = np.r_[_numbers(trials), found.scored[-1].number], np.r_[values, values[-1]]
    axes.plot(
        x,
        y,
        color=charts.INK,
        linewidth=1.6,
        drawstyle="steps-post",
        marker="o",
        markevery=[-1],
        markersize=3,
    )


def _numbers(trials: Sequence[Trial]) -> Array:
    return np.array([trial.number for trial in trials])
