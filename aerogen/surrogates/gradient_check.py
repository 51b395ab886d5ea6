"""Checks a solver's gradients against its own values, at no cost in runs.

Between two designs, a smooth value changes by about the mean of what the gradients at the two ends predict
(the trapezium rule). The check asks how much likelier the changes would be if the gradients were multiplied
by some factor. benchmarks/gradient_check.py measures how often it errs.

n is designs, d variables and p pairs of designs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from aerogen.shapes.kind import Array

# Gradients within a factor of three still lead a search the right way, so only the others are suspected.
_SIZES = 10 ** (np.arange(-24, 25) / 4)
_FACTORS = np.r_[1.0, -_SIZES, _SIZES[np.abs(np.log(_SIZES)) > np.log(3)]]
# A wrong sign alone is taken to be as likely as all the other faults together.
_PRIOR = np.where(_FACTORS[1:] == -1, 0.5, 0.5 / (len(_FACTORS) - 2))
_NOISES = np.array([0, 0.01, 0.03, 0.1, 0.3, 1])  # that the values may have, as shares of a typical change
_NOISE_PRIOR = np.array([0.5, 0.15, 0.15, 0.1, 0.07, 0.03])
# The share of pairs with ripples between them, so that the value changes by far less than either slope says.
_RIPPLED = 0.3
_ODDS, _ODDS_ALONE = 20.0, 200.0  # at which all of an output's gradients are dropped, or a single one
_NEIGHBOURS = 4  # on which one gradient is judged


@dataclass(frozen=True)
class GradientCheck:
    fault: str | None  # why none of the gradients can be used
    wild: list[int]  # otherwise, the rows of outliers, which disagree with their neighbours


def check_gradients(x: Array, y: Array, gradients: Array, errors: Array) -> GradientCheck:
    """Finds wrong gradients. Rows are in run order, and `gradients` (n, d) are NaN where there are none."""
    distances = cdist(x, x)
    distances[(distances == 0) | ~np.isfinite(y + y[:, None])] = np.inf
    has_gradient = np.asarray(np.isfinite(gradients).all(axis=1))
    if not has_gradient.any():
        return GradientCheck(None, [])
    # An adjoint that has diverged is likelier to be wrong, and says nothing of the others.
    sizes = np.linalg.norm(gradients, axis=1)
    huge = sizes > 10 * np.median(sizes[has_gradient])

    def pairs_of(rows: list[tuple[int, int]]) -> _Pairs:
        return _Pairs.of(np.reshape(rows, (-1, 2)).astype(int), x, y, gradients, errors)

    def odds_against(row: int) -> float:
        others = _nearest(distances[row], has_gradient, _NEIGHBOURS)
        if len(others) < 2:
            return 0.0
        odds, _ = pairs_of([(row, other) for other in others]).odds_of_fault(first_only=True)
        return odds * (100 if huge[row] else 1)

    def fault_of_all() -> str | None:
        pairs = pairs_of(_chain(distances, has_gradient & ~huge, ~has_gradient))
        odds, factor = pairs.odds_of_fault(first_only=False) if len(pairs.changes) > 1 else (0.0, 1.0)
        return _reason(factor) if odds > _ODDS else None

    if fault := fault_of_all():
        return GradientCheck(fault, [])
    # A wild gradient makes its neighbours look wrong too, so the worst goes first and they are judged again.
    suspects, wild = np.flatnonzero(has_gradient).tolist(), []
    while odds := {row: found for row in suspects if (found := odds_against(row)) > _ODDS_ALONE}:
        wild.append(worst := max(odds, key=odds.__getitem__))
        has_gradient[worst], suspects = False, [row for row in odds if row != worst]
    return GradientCheck(None, sorted(wild))


@dataclass(frozen=True)
class _Pairs:
    changes: Array  # (p,) in the value, from the first design of each pair to the second
    predicted: Array  # (p, 2) by the gradient at each end. The second is NaN if it has none
    errors: Array  # (p,) the standard errors of the changes

    @classmethod
    def of(cls, rows: Array, x: Array, y: Array, gradients: Array, errors: Array) -> Self:
        first, second = rows.T
        predicted = np.vecdot(gradients[rows], (x[second] - x[first])[:, None])
        return cls(y[second] - y[first], predicted, np.hypot(errors[first], errors[second]))

    def odds_of_fault(self, *, first_only: bool) -> tuple[float, float]:
        """Returns the odds that the gradients are out by a factor, and the likeliest factor.

        With `first_only`, only the first gradient of each pair is in question.
        """
        first = _FACTORS[:, None] * self.predicted[:, 0]
        second = self.predicted[:, 1] * (1 if first_only else _FACTORS[:, None])
        both = np.isfinite(second)
        mean = np.where(both, (first + second) / 2, first)
        # The rule is out by a share of the change in slope, and an adjoint by a share of its own size.
        spread = np.where(both, np.hypot(0.2 * (second - first), 0.2 * mean), np.abs(first))
        noise = np.hypot(_NOISES[:, None] * np.median(np.abs(self.changes)), self.errors)
        noise = np.maximum(noise, 1e-9 * np.abs(self.changes).max() + 1e-100)
        smooth = _log_cauchy(self.changes - mean[:, None], np.hypot(spread[:, None], noise))
        steepest = np.fmax(np.abs(first), np.abs(second))
        rippled = _log_cauchy(self.changes, np.hypot(0.15 * steepest[:, None], noise))
        logs = np.logaddexp(np.log1p(-_RIPPLED) + smooth, np.log(_RIPPLED) + rippled)
        logs = logsumexp(logs.sum(axis=2), b=_NOISE_PRIOR, axis=1)
        odds = np.exp(min(logsumexp(logs[1:], b=_PRIOR) - logs[0], 700))
        return float(odds), float(_FACTORS[1 + np.argmax(logs[1:] + np.log(_PRIOR))])


def _log_cauchy(misses: Array, spreads: Array) -> Array:
    """Cauchy's log density, but for a constant. Its tails allow for a cliff or two between neighbours."""
    return np.log(spreads) - 2 * np.log(np.hypot(spreads, misses))


def _chain(distances: Array, has_gradient: Array, plain: Array) -> list[tuple[int, int]]:
    """Returns nearly independent pairs: each design with a gradient, and the nearest earlier one.

    If there are few, the designs nearest to them that are `plain`, with only values, are added.
    """
    rows, order = np.flatnonzero(has_gradient).tolist(), np.arange(len(has_gradient))
    pairs = [
        (row, other) for row in rows for other in _nearest(distances[row], has_gradient & (order < row), 1)
    ]
    if len(pairs) < _NEIGHBOURS:
        pairs += [(row, other) for row in rows for other in _nearest(distances[row], plain, _NEIGHBOURS)]
    return pairs


def _nearest(distances: Array, among: Array, count: int) -> list[int]:
    rows = np.flatnonzero(among & np.isfinite(distances))
    return list(rows[np.argsort(distances[rows], kind="stable")[:count]])


def _reason(factor: float) -> str:
    if -3 < factor < -1 / 3:
        return "the values change the opposite way, as if their sign were wrong"
    return (
        f"the values change by about {float(f'{abs(factor):.0e}'):g} times what they predict, as if they "
        "were per unit area or in another unit"
    )
