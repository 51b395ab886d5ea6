"""A linear model of the measures near one design. It only steers: every candidate is then measured exactly.

n is designs, d variables and m measures.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from aerogen.search.problem import Problem
from aerogen.shapes.kind import Array
from aerogen.surrogates.warping import Warp

# Finite-difference steps, in deviations of the data. Measures that are read from a picture are rough.
_SMOOTH_STEP, _ROUGH_STEP = 3e-3, 0.1
_LINEAR = 1e3  # a warp whose scale is this many times the values leaves them linear
_NEIGHBOURS = 4  # for each variable, within the width of a regression's weights


@dataclass(frozen=True)
class LinearMeasures:
    """The warped measures as linear functions of the variables."""

    point: Array
    measures: Array  # (m,) at that point
    slopes: Array  # (d, m)
    warp: Warp

    @classmethod
    def near(cls, problem: Problem, point: Array, points: Array, measures: Array) -> Self:
        """Fits by finite differences or, if measures are rough and enough are known, by local regression."""
        count = _NEIGHBOURS * len(point)
        if problem.variables.smooth or len(points) < count:
            return cls.by_differences(problem, point)
        distances = problem.distances(points, point[None])[:, 0]
        rows = np.argsort(distances, kind="stable")[: 2 * count]
        weights = np.exp(-((distances[rows, None] / (distances[rows[count - 1]] + 1e-300)) ** 2))
        warp, terms = Warp.of(measures[rows]), np.c_[np.ones(len(rows)), points[rows] - point]
        slopes = np.linalg.lstsq(terms * weights, warp(measures[rows]) * weights, rcond=None)[0][1:]
        return cls(points[rows[0]], measures[rows[0]], slopes * _continuous(measures[rows]), warp)

    @classmethod
    def by_differences(cls, problem: Problem, point: Array) -> Self:
        variables = problem.variables
        steps = variables.axes(point).T * (_SMOOTH_STEP if variables.smooth else _ROUGH_STEP)
        found = variables.measure(np.vstack([point, point + steps]))
        valid = found[np.isfinite(found).all(axis=1)]
        if not len(valid):
            valid = np.ones_like(found)
        # About a baseline, a measure such as twist may be zero, and a logarithm of it would have no scale.
        warp = Warp(_LINEAR * (1 + np.abs(valid[0]))) if variables.local else Warp.of(valid)
        changes = np.nan_to_num(warp(found[1:]) - warp(valid[0])) * _continuous(valid)
        return cls(point, valid[0], np.linalg.solve(steps, changes), warp)

    def corrected(self, problem: Problem, point: Array, measures: Array) -> Self:
        """Returns the model made exact at another point, with new slopes too if measuring is quick."""
        if problem.variables.quick:
            return self.by_differences(problem, point)
        return replace(self, point=point, measures=measures)

    def __call__(self, points: Array) -> Array:
        moved = self.warp.inverse(self.warp(self.measures) + (points - self.point) @ self.slopes)
        return np.where(self.slopes.any(axis=0), moved, self.measures)


def _continuous(measures: Array) -> Array:
    """Returns an (m,) mask that is false for a constant or a count, which has no slope."""
    return (np.ptp(measures, axis=0) > 0) & (measures != measures.round()).any(axis=0)
