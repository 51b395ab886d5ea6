"""Explains the leading design's gain: which parts of a total changed, and how much came from slack."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from aerogen.plotting.formatting import MINUS, change, listed, number, per_cent
from aerogen.search.goals import Constraint, Objective
from aerogen.search.surrogate import LOCAL_REACH
from aerogen.shapes.kind import Array
from aerogen.study.report.findings import Findings, column
from aerogen.study.trial import Trial
from aerogen.surrogates.gaussian_process import GaussianProcess

_MOST_TRIALS = 150  # nearest to the baseline and the design, which bounds the time of the fits
_USED = 1e-3  # of a value's spread: a smaller move towards a limit uses no slack
_LEAST_SHARE = 0.01  # of the gain, below which a limit is not listed
_TOLERANCES = "the default limits"
_STEP = 1e-4


@dataclass(frozen=True)
class Source:
    """One part of the gain."""

    cause: str
    detail: str
    share: float  # of the baseline's objective


@dataclass(frozen=True)
class Attribution:
    objective: str
    gain: float  # evaluated, as a share of the baseline's objective
    shape: Source
    slack: list[Source]
    evidence: str  # what the evaluated designs alone show

    @property
    def sentence(self) -> str:
        if not self.slack:
            return "Next to none of the gain comes from slack that the baseline had in the limits."
        return (
            f"By estimate, {per_cent(self.shape.share)} of the {per_cent(self.gain)} comes from shape alone, "
            f"and the rest from using up slack in {listed(each.cause for each in self.slack)}."
        )


def attribution(found: Findings) -> Attribution | None:
    """Splits the gain in the first objective. The trials' `modes` must be all their design variables.

    The shape's part is the gain that a surrogate of the trials finds with every limit at the baseline's own
    value. The rest is shared among the limits by what each one adds when it alone is eased again.
    There is no split until the trials outnumber the variables, since fewer do not even give the slopes.
    """
    best, baseline, goal = found.winner, found.reference, found.goals.objectives[0]
    if best is None or baseline is None or not (own := abs(baseline.denoised[goal.name])):
        return None
    trials = [trial for trial in found.scored if trial.origin not in ("queued", "imported")]
    gain = float(goal.cost(baseline.denoised[goal.name]) - goal.cost(best.denoised[goal.name])) / own
    if best not in trials or len(trials) < 3 or gain <= 0:
        return None
    # Any further objective must stay as good as the leading design has made it.
    others = [
        Constraint(each.name, best.denoised[each.name], not each.maximise)
        for each in found.goals.objectives[1:]
        if each.target is None
    ]
    limits = found.goals.constraints
    # A default limit on a measure only keeps the shape sensible, and none of its slack is performance.
    is_band = [limit.default and limit.name in baseline.measures for limit in limits]
    strict = [
        limit if band else _at_baseline(limit, baseline) for limit, band in zip(limits, is_band, strict=True)
    ]
    groups: dict[str, list[int]] = defaultdict(list)
    for index, limit in enumerate(strict):
        if limit.margin(best.denoised[limit.name]) < -_USED * np.std(column(trials, limit.name)):
            is_tolerance = limit.default and limit.from_baseline
            groups[_TOLERANCES if is_tolerance else found.spoken(limit.name)].append(index)
    kept = [
        t for t in trials if all(limit.margin(t.denoised[limit.name]) >= 0 for limit in (*strict, *others))
    ]
    costs = [goal.cost(trial.denoised[goal.name]) for trial in (baseline, *kept)]
    proven = float(costs[0] - min(costs)) / own
    shape, extras = gain, np.zeros(0)
    if groups:
        if len(trials) <= np.count_nonzero(np.ptp([trial.modes for trial in trials], axis=0)):
            return None
        with threadpool_limits(1, "blas"):
            model = _Model(trials, baseline, best, goal, [*limits, *others])
            shape = float(np.clip(model.gain([*strict, *others]), proven, gain))
            eased = [
                [(limits if row in rows else strict)[row] for row in range(len(limits))]
                for rows in groups.values()
            ]
            extras = np.array([max(model.gain([*each, *others]) - shape, 0) + 1e-9 * gain for each in eased])
        extras *= (gain - shape) / extras.sum()
    slack = [
        Source(cause, "; ".join(_moved(found, limits[row], baseline, best) for row in groups[cause]), extra)
        for extra, cause in sorted(zip(extras.tolist(), groups, strict=True), reverse=True)
        if extra > _LEAST_SHARE * gain
    ]
    evidence = (
        f"The best evaluated design that is no worse than the baseline in any limit gains {per_cent(proven)}."
        if proven
        else "No evaluated design gains while it is no worse than the baseline in every limit."
    )
    source = Source("shape alone", "with no limited value worse than the baseline's", shape)
    return Attribution(found.spoken(goal.name), gain, source, slack, evidence)


def _at_baseline(limit: Constraint, baseline: Trial) -> Constraint:
    """Tightens a limit to the baseline's value. One that the baseline breaks stays as it is."""
    value = baseline.denoised[limit.name]
    return replace(limit, limit=value) if limit.margin(value) > 0 else limit


def _moved(found: Findings, limit: Constraint, baseline: Trial, best: Trial) -> str:
    old, new = (found.quantity(limit.name, trial.denoised[limit.name]) for trial in (baseline, best))
    return f"{found.spoken(limit.name)} from {old} to {new}"


class _Model:
    """Gaussian processes of the objective and of each limited value, over the trials' variables."""

    def __init__(
        self,
        trials: Sequence[Trial],
        baseline: Trial,
        best: Trial,
        goal: Objective,
        limits: Sequence[Constraint],
    ) -> None:
        points, self._ends = np.array([t.modes for t in trials]), np.array([baseline.modes, best.modes])
        gaps = np.linalg.norm(points[:, None] - self._ends, axis=2).min(axis=1)
        rows = np.argsort(gaps, kind="stable")[:_MOST_TRIALS]
        points, self._goal, self._own = points[rows], goal, baseline.denoised
        self._free = np.ptp(points, axis=0) > 0
        points, self._ends = points[:, self._free], self._ends[:, self._free]
        values = {name: column(trials, name)[rows] for name in {goal.name, *(each.name for each in limits)}}
        self._spreads = {name: each.std() for name, each in values.items() if np.ptp(each)}
        self._processes = {
            name: GaussianProcess(points, values[name], least=1.0, reach=LOCAL_REACH, breadth=1)
            for name in self._spreads
        }
        self._bounds = np.c_[points.min(axis=0), points.max(axis=0)]
        self._offsets = {
            name: self._own[name] - each.predict(self._ends[:1])[0] for name, each in self._processes.items()
        }

    def gain(self, limits: Sequence[Constraint]) -> float:
        """Returns the greatest predicted gain, less one deviation, within the limits and trials' range."""
        goal, limits = self._goal, [limit for limit in limits if limit.name in self._processes]
        stencil = np.vstack([np.zeros(self._ends.shape[1]), _STEP * np.eye(self._ends.shape[1])])

        @lru_cache(maxsize=4)
        def table(point: tuple[float, ...]) -> tuple[Array, Array]:
            """The cost and the margins in their own spreads, and their Jacobian."""
            found = {name: each.predict(point + stencil) for name, each in self._processes.items()}
            means = {name: mean + self._offsets[name] for name, (mean, _) in found.items()}
            cost = goal.cost(means[goal.name]) + found[goal.name][1] - goal.cost(self._own[goal.name])
            margins = [limit.margin(means[limit.name]) / self._spreads[limit.name] for limit in limits]
            rows = np.array([cost / self._spreads[goal.name], *margins])
            return rows[:, 0], (rows[:, 1:] - rows[:, :1]) / _STEP

        gains = [0.0]
        for start in self._ends:
            end = minimize(
                lambda x: table(tuple(x))[0][0],
                start,
                jac=lambda x: table(tuple(x))[1][0],
                method="SLSQP",
                bounds=self._bounds,
                constraints={
                    "type": "ineq",
                    "fun": lambda x: table(tuple(x))[0][1:],
                    "jac": lambda x: table(tuple(x))[1][1:],
                },
                options={"maxiter": 30, "ftol": 1e-4},
            ).x
            cost, *margins = table(tuple(end))[0]
            if min(margins, default=0) > -0.01:
                gains.append(-cost * self._spreads[goal.name] / abs(self._own[goal.name]))
        return float(max(gains))


@dataclass(frozen=True)
class PartRow:
    name: str
    old: str
    new: str
    difference: str
    change: str
    bar: float  # the difference, over the largest in its table


def breakdowns(found: Findings, parts: Mapping[str, Sequence[str]]) -> dict[str, list[PartRow]]:
    """Each total's parts and then itself, for the baseline and the leading design."""
    if found.lead is None or found.reference is None:
        return {}
    old, new, tables = found.reference.values, found.lead.trial.values, {}
    for total, names in parts.items():
        is_within_another = any(set(names) < set(others) for others in parts.values())
        if is_within_another or not {total, *names} <= old.keys() & new.keys():
            continue
        differences = {name: new[name] - old[name] for name in (*names, total)}
        largest, size = max(map(abs, differences.values())) or 1, old[total]
        tables[found.axis(total)] = [
            PartRow(
                name,
                number(old[name], like=size),
                number(new[name], like=size),
                ("+" if difference >= 0 else MINUS) + number(abs(difference), like=size),
                change(new[name], old[name], found.unit(name)),
                difference / largest,
            )
            for name, difference in differences.items()
        ]
    return tables
