"""Outputs that are the r.m.s. of a vector of residuals, and Levenberg-Marquardt steps on them.

A quick approximation of the residuals gives their Jacobian, so no solver run is spent on differences. The
solver's own residuals correct it. n is designs, d variables and q residuals.
"""

import numpy as np

from aerogen.search.problem import Observations, Problem
from aerogen.shapes.kind import Array
from aerogen.surrogates.output_model import Inputs
from aerogen.surrogates.residual_model import ResidualModel

_DIFFERENCE = 3e-3  # of the variables' axes: well above the rounding of single precision
# A step of the trust region's radius counts as this share of the error at its centre.
_DAMPING = 0.14
_LONGEST = 1.2  # the most that a step may change the residuals, as a multiple of their length at the centre
_MOST_TRIALS = 40  # nearest to the centre; each costs a call of the approximation
_LEAST_ERROR = 1e-4


class LeastSquares:
    """The residuals of the output `name`, linearised at `centre`. `trials` are sorted by distance from it."""

    def __init__(
        self, problem: Problem, name: str, trials: Observations, centre: Array, radius: float
    ) -> None:
        assert problem.residuals is not None
        self.centre, self._radius = centre, radius
        known = trials[self.rows_of(problem, name, trials)][:_MOST_TRIALS]
        weights = problem.residuals.parts[name]
        kept = (weights > 0) & np.isfinite(known.residuals).all(axis=0)
        approximation = problem.residuals.approximation(known.points, known.residuals)
        self._axes, scale = problem.variables.axes(centre), np.sqrt(weights[kept] / weights[kept].sum())
        self._whitening = np.linalg.inv(self._axes).T

        stencil = np.vstack([centre, centre + _DIFFERENCE * self._axes.T])
        table = scale * approximation(np.vstack([stencil, known.points]))[:, kept]
        self._at_centre, self._slopes = table[0], (table[1 : len(stencil)] - table[0]) / _DIFFERENCE
        approximate = np.pad(table[len(stencil) :], ((0, 0), (0, 1)))
        self.model = ResidualModel(
            Inputs(approximate, np.zeros(len(known))), scale * known.residuals[:, kept]
        )
        self._residuals = self.model.residuals(self._at_centre[None])[0]
        self._error = max(float(np.linalg.norm(self._residuals)), _LEAST_ERROR)
        self._damping = _DAMPING * self._error / radius  # which vanishes as the target is met

    @staticmethod
    def rows_of(problem: Problem, name: str, trials: Observations) -> Array:
        """Returns an (n,) mask of the trials that have an output's residuals. Imported ones may not."""
        if problem.residuals is None or name not in problem.residuals.parts:
            return np.zeros(len(trials), dtype=bool)
        return np.isfinite(trials.residuals) @ problem.residuals.parts[name] > 0

    def features(self, points: Array) -> Array:
        """Returns the (n, q + 1) inputs of `model`: the linearised residuals, and the damping term."""
        steps = (points - self.centre) @ self._whitening
        return np.c_[self._at_centre + steps @ self._slopes, self._damping * np.linalg.norm(steps, axis=1)]

    def region(self, free: int) -> tuple[Array, Array]:
        """Returns (d, free) trust-region axes in which the damped error is round, and the step to its least.

        Only the first `free` variables change.
        """
        slopes = self._slopes[:free]
        squares, turns = np.linalg.eigh(slopes @ slopes.T + self._damping**2 * np.eye(free))
        whitened, length = turns / np.sqrt(squares), self._error * min(2 * self._radius, _LONGEST)
        step = -whitened.T @ slopes @ self._residuals / length
        return self._axes[:, :free] @ whitened * length, step / max(float(np.linalg.norm(step)) / 0.99, 1)
