"""The acquisition function: expected hypervolume improvement, times the probability of feasibility.

With one objective this is expected improvement. Its log keeps a slope where the improvement underflows (Ament
et al. 2023). n is designs, and k objectives.
"""

import numpy as np
from scipy.special import erfcx, log_ndtr

from aerogen.search.goals import front
from aerogen.search.problem import Observations
from aerogen.search.surrogate import Surrogate
from aerogen.shapes.kind import Array
from aerogen.surrogates.warping import Warp

# The factor on an objective's predicted deviation. The trust region explores too, and in factorial trials 0.5
# did better than 1 with gradients and on the airliner, and as well on aerofoils.
_EXPLORATION = 0.5
# While no design is feasible, each limit is smoothed by this share of itself. Otherwise the limits on the
# best known outputs outweigh all the others, and a search among several tight limits stalls short of them.
_SMOOTHING = 3e-3
_BOXES = 500  # the front is thinned to about this many boxes, which bounds the time of a proposal


class Acquisition:
    """A `Score` that is minus the log of the acquisition function, for an improvement on the `incumbents`.

    The probability of feasibility is raised to `feasibility_power`, which turns a search that keeps landing
    just outside the limits back inside. The fast guide's doubt may be at most `doubt`. `for_guide` scores a
    low-fidelity run, which can remove only the uncertainty at its own fidelity.
    """

    def __init__(
        self,
        surrogate: Surrogate,
        incumbents: Observations,
        *,
        feasibility_power: float,
        doubt: float,
        for_guide: bool,
    ) -> None:
        self._surrogate, self._doubt, self._for_guide = surrogate, doubt, for_guide
        self._feasibility_power = feasibility_power
        problem, models = surrogate.problem, surrogate.models
        self._limits = [limit for limit in problem.goals.constraints if limit.name in models]
        self._objectives = [
            goal
            for goal in problem.goals.objectives
            if goal.name in models or goal.name not in problem.outputs
        ]
        feasible = problem.violations(incumbents.measures, incumbents.outputs) == 0
        self._smoothings = {
            limit: float(np.ptp(models[limit.name].warp(limit.limit * np.array([1, 1 + _SMOOTHING]))))
            * (not feasible.any())
            for limit in self._limits
        }
        self._improvement = None
        if not self._objectives:  # a guide may give only limited outputs
            return
        values = {
            goal.name: problem.column(goal.name, incumbents.measures, incumbents.outputs)
            for goal in self._objectives
        }
        self._warps = {
            name: models[name].warp if name in models else Warp.of(v) for name, v in values.items()
        }
        folded = np.array([goal.target is not None for goal in self._objectives])
        costs = self._offsets(np.column_stack([self._warps[name](v) for name, v in values.items()]))
        costs = np.where(folded, np.abs(costs), costs)
        spread = np.maximum(costs.std(axis=0), 1e-3)
        self._least_sd = 1e-3 * spread  # for an objective that is a measure, and so is known exactly
        # With nothing feasible yet, every design is a gain, and a better one is a greater gain.
        best = costs[feasible][front(costs[feasible])] if feasible.any() else costs.max(axis=0)[None] + 0.1
        reference = best.max(axis=0) + np.maximum(0.5 * np.ptp(best, axis=0), spread)
        self._improvement = ExpectedImprovement(best, reference, folded)

    @np.errstate(invalid="ignore")  # where the fast guide has no answer, the score is NaN
    def __call__(self, points: Array, measures: Array) -> tuple[Array, Array]:
        surrogate, designs = self._surrogate, self._surrogate.describe(points, measures)
        predicted = {name: surrogate.predict(name, designs) for name in surrogate.models}
        if self._for_guide:
            predicted = {
                name: (mean, surrogate.predict(name, designs, low=True)[1])
                for name, (mean, _) in predicted.items()
            }
        value, margins = surrogate.feasibility(designs)
        for limit in self._limits:
            (mean, sd), level = predicted[limit.name], surrogate.models[limit.name].warp(limit.limit)
            value = value + self._feasibility_power * log_ndtr(
                limit.sign * (level - mean) / np.hypot(sd, self._smoothings[limit])
            )
        if self._improvement is not None:
            for name in self._warps.keys() - predicted.keys():
                exact = surrogate.problem.column(name, measures, measures)
                predicted[name] = self._warps[name](exact), 0 * points[:, 0]
            mean, sd = np.transpose([predicted[name] for name in self._warps], (1, 2, 0))
            value = value + self._improvement.log(
                self._offsets(mean), np.maximum(_EXPLORATION * sd, self._least_sd)
            )
        if designs.guide is not None:
            margins = np.c_[margins, 3 * (self._doubt - designs.doubt)]
        # Far below the best, the log falls quadratically. It is compressed there, or SLSQP would overshoot.
        return np.where(value < -30, 30 + 30 * np.log(np.maximum(-value, 30) / 30), -value), margins

    def _offsets(self, warped: Array) -> Array:
        """Converts warped values to costs, or to signed distances from their targets."""
        targets = [
            0.0 if goal.target is None else self._warps[goal.name](goal.target) for goal in self._objectives
        ]
        return (warped - targets) * [goal.sign for goal in self._objectives]


class ExpectedImprovement:
    """The expected hypervolume improvement on the known (n, k) `costs`, up to a worse `reference` point.

    An objective that is `folded` is a distance from a target: its cost is the size of a normal variable.
    """

    def __init__(self, costs: Array, reference: Array, folded: Array) -> None:
        costs = costs[(costs < reference).all(axis=1)]
        costs = costs[front(costs)]
        most = int(_BOXES ** (1 / max(len(reference) - 1, 1)))
        kept = np.linspace(0, len(costs) - 1, min(len(costs), most)).round().astype(int)
        self._corners = np.array(_free_boxes(costs[kept], reference)).transpose(1, 0, 2)[:, None]
        self._folded = folded

    def log(self, mean: Array, sd: Array) -> Array:
        """Returns its (n,) log for costs that are independent normal variables, each given as (n, k)."""
        mean, sd = mean[:, None], sd[:, None]
        below = _log_expected_below(self._corners, mean, sd)
        if self._folded.any():
            below = np.where(self._folded, _log_expected_within(self._corners, mean, sd), below)
        sides = _log_difference(below[1], below[0]).sum(axis=2)
        return np.logaddexp.reduce(sides, axis=1)


def _log_expected_below(level: Array | float, mean: Array, sd: Array) -> Array:
    """The log of the expectation of max(level - cost, 0)."""
    t = np.maximum((level - mean) / sd, -1e4)
    size = np.abs(t)
    tail = -(t**2) / 2 + np.log(
        np.maximum(1 / np.sqrt(2 * np.pi) - size / 2 * erfcx(size / np.sqrt(2)), 1e-300)
    )
    return np.log(sd) + np.where(t > 0, np.logaddexp(np.log(size + 1e-300), tail), tail)


def _log_expected_within(level: Array, mean: Array, sd: Array) -> Array:
    """The log of the expectation of max(level - |cost|, 0), which is a second difference of the above."""
    level, mean = np.maximum(level, 0), np.abs(mean)
    upper, middle, lower = (_log_expected_below(sign * level, mean, sd) for sign in (1, 0, -1))
    return _log_difference(np.logaddexp(upper, lower), middle + np.log(2))


def _log_difference(greater: Array, lesser: Array) -> Array:
    return greater + np.log(-np.expm1(np.minimum(lesser - greater, -1e-14)))


def _free_boxes(costs: Array, reference: Array) -> list[tuple[list[float], list[float]]]:
    """Returns the corners of boxes that tile the non-dominated region, in slices along the first cost."""
    if len(reference) == 1:
        return [([-np.inf], [costs.min(initial=reference[0])])]
    costs = costs[np.argsort(costs[:, 0])]
    cuts = [-np.inf, *costs[:, 0], reference[0]]
    return [
        ([cuts[count], *low], [cuts[count + 1], *high])
        for count in range(len(costs) + 1)
        for low, high in _free_boxes(costs[:count, 1:], reference[1:])
    ]
