"""The trust region: an ellipsoid about one of the best designs, its radius, and the best point inside it.

A step is a position in the region, in coordinates that make it the unit ball. n is designs, and d variables.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.optimize import minimize

from aerogen.search.measure_model import LinearMeasures
from aerogen.search.problem import Problem
from aerogen.shapes.kind import Array

# From points and their measures to (n,) costs, and (n, c) margins that must not be negative.
Score = Callable[[Array, Array], tuple[Array, Array]]

# Radii are in deviations of the data. These were chosen by factorial trials on aerofoils and on the airliner,
# in which slower shrinking and faster growth both did worse.
_FIRST_RADIUS, _LARGEST, _RESTART = 0.6, 1.2, 0.2
_GROWTH = 1.3
# The factor after a trial with no gain, and the radius that causes a restart, by whether slopes are known.
_SHRINKING = {False: (0.85, 0.04), True: (0.6, 0.01)}
_LATER_ITERATIONS = 6  # of SLSQP in each descent after the first, which starts near the answer
_DESCENTS = 3  # in a solve, after each of which the model of the measures is corrected
# Cutting planes approach a limit from outside, so each is moved in by a third of what was missed, up to this
# share of the limit. If even the last descent breaks one, shorter steps in its direction are tried.
_CUTS, _OVERSHOOT, _BACKTRACKS = 8, 0.03, (0.9, 0.75, 0.5, 0.25)
_PENALTY = 10.0  # of cost, for each unit of margin that is missed
# The share of room that a solve leaves to a limit on a measure, so that the exact measure keeps it too.
_SMOOTH_CLEARANCE, _ROUGH_CLEARANCE = 2e-4, 1e-3


def radius_after(gains: Sequence[bool], *, informed: bool) -> float:
    """Returns the radius after these trials, by the rule of TuRBO (Eriksson et al. 2019).

    It grows with each gain, shrinks without one, and restarts once it collapses. A search is `informed` if
    gradients or a fast guide give it slopes.
    """
    radius, (shrinking, smallest) = _FIRST_RADIUS, _SHRINKING[informed]
    for gained in gains:
        radius = min(radius * (_GROWTH if gained else shrinking), _LARGEST)
        radius = _RESTART if radius < smallest else radius
    return radius


@dataclass(frozen=True)
class Candidate:
    point: Array
    measures: Array  # exact
    cost: float
    violation: float  # of the limits on measures and on rarity: zero for a design that may be evaluated


@dataclass(frozen=True, eq=False)
class TrustRegion:
    problem: Problem
    centre: Array
    radius: float
    most_rarity: float
    modes: bool  # whether the modes may change, as well as the latents
    linear: LinearMeasures | None = None  # by default, from differences at the centre
    own_axes: Array | None = None  # in place of those of the data's spread

    @cached_property
    def axes(self) -> Array:
        """The (d, free variables) semi-axes of the ellipsoid."""
        if self.own_axes is not None:
            return self.own_axes
        variables = self.problem.variables
        return variables.axes(self.centre)[:, : None if self.modes else variables.latent] * self.radius

    def points(self, steps: Array) -> Array:
        return self.centre + steps @ self.axes.T

    def scatter(self, count: int, rng: np.random.Generator, *, least: float = 0.05) -> Array:
        """Random steps, of lengths from `least` to 1."""
        steps = rng.standard_normal((count, self.axes.shape[1]))
        return steps * rng.uniform(least, 1, (count, 1)) / np.linalg.norm(steps, axis=1, keepdims=True)

    def screen(self, score: Score, steps: Array) -> Array:
        """Returns the (n,) penalised costs of many steps, from the linear model if measuring is slow."""
        variables = self.problem.variables
        return _penalised(*self._scored(score, variables.measure if variables.quick else self._model, steps))

    def candidates(self, score: Score, points: Array, measures: Array) -> list[Candidate]:
        """Scores points that have been measured already, and that may lie outside the region."""
        violations = self.problem.violations(measures)
        violations += np.maximum(self.problem.variables.rarity(points) - self.most_rarity, 0)
        costs, valid = np.full(len(points), np.inf), np.isfinite(violations)
        if valid.any():
            costs[valid] = np.nan_to_num(_penalised(*score(points[valid], measures[valid])), nan=np.inf)
        return [Candidate(*row) for row in zip(points, measures, costs, violations, strict=True)]

    def check(self, score: Score, step: Array) -> Candidate:
        point = self.points(step[None])
        return self.candidates(score, point, self.problem.variables.measure(point))[0]

    def solve(self, score: Score, step: Array, *, iterations: int, exact: bool = False) -> list[Candidate]:
        """Descends from `step` by SLSQP, and returns the end of each descent with its exact measures.

        A descent uses the linear model of the measures, which is corrected after it. With `exact` it uses the
        true measures, which suits a score that decodes every shape anyway.
        """
        variables, linear, found = self.problem.variables, self._model, []
        if variables.local:
            return self._solve_with_cuts(score, step, iterations)
        # Shapes are decoded in single precision, which needs a longer step for its differences.
        difference = min(3e-4 / self.radius, 0.02) if exact else 1e-4
        difference = difference if self.own_axes is None else 0.01  # some of its axes are very short
        for _ in range(_DESCENTS):
            scored = partial(self._scored, score, variables.measure if exact else linear)
            step = _slsqp(scored, step, difference, iterations)
            found.append(last := self.check(score, step))
            # With rough measures each descent ends somewhere else, so a further one may do better.
            if last.violation == 0 and variables.smooth:
                break
            if np.isfinite(last.violation):
                linear = linear.corrected(self.problem, last.point, last.measures)
                iterations = _LATER_ITERATIONS
            else:
                step = step / 2
        return found

    def _solve_with_cuts(self, score: Score, step: Array, iterations: int) -> list[Candidate]:
        """Solves by cutting planes (Kelley 1960): each limit that a descent breaks is linearised at its end.

        A measure such as the greatest curvature has corners, which no one linear model can follow.
        """
        found = []
        for _ in range(_CUTS):
            step = _slsqp(partial(self._scored, score, self._model), step, 1e-4, iterations)
            found.append(last := self.check(score, step))
            if last.violation == 0:
                return found
            iterations = _LATER_ITERATIONS
            if not np.isfinite(last.violation):
                step = step / 2
            elif (missed := np.maximum(-self.problem.margins(last.measures[None])[0], 0)).any():
                self._cuts.append((LinearMeasures.by_differences(self.problem, last.point), missed))
        return found + [self.check(score, share * step) for share in _BACKTRACKS]

    @cached_property
    def _cuts(self) -> list[tuple[LinearMeasures, Array]]:
        """The linear model at each point that broke limits, and the share by which it missed each."""
        return []

    @cached_property
    def _model(self) -> LinearMeasures:
        return self.linear or LinearMeasures.by_differences(self.problem, self.centre)

    @cached_property
    def _clearances(self) -> Array:
        """The margin to leave to each limit, which is at most a third of the band between two limits."""
        limits = self.problem.measure_limits
        found = np.full(len(limits), _SMOOTH_CLEARANCE if self.problem.variables.smooth else _ROUGH_CLEARANCE)
        for index, limit in enumerate(limits):
            for other in limits:
                if other.name == limit.name and other.upper != limit.upper:
                    found[index] = min(found[index], limit.relative_margin(other.limit) / 3)
        return found

    def _scored(self, score: Score, measure: Callable[[Array], Array], steps: Array) -> tuple[Array, Array]:
        """Returns the score's costs and margins, with the region's own margins scaled to be of order one."""
        points = self.points(steps)
        measures = measure(points)
        invalid = ~np.isfinite(measures).all(axis=1)
        if invalid.any():
            measures[invalid] = self._model.measures
        costs, margins = score(points, measures)
        room = self.problem.margins(measures)
        room = np.where(room == 0, 0, room - self._clearances)  # a count may equal its limit
        for linear, missed in self._cuts:
            cut = self.problem.margins(linear(points)) - self._clearances - np.minimum(missed / 3, _OVERSHOOT)
            room = np.c_[room, cut[:, missed > 0]]
        rarity = self.most_rarity - self.problem.variables.rarity(points)
        margins = np.c_[10 * room, rarity / 5 - 1e-3, 1 - np.vecdot(steps, steps), margins]
        invalid |= ~np.isfinite(costs) | ~np.isfinite(margins).all(axis=1)
        return np.where(invalid, 1e3, costs), np.where(invalid[:, None], -1.0, margins)


def _penalised(costs: Array, margins: Array) -> Array:
    return costs + _PENALTY * np.maximum(-margins, 0).sum(axis=1)


def _slsqp(
    scored: Callable[[Array], tuple[Array, Array]], start: Array, difference: float, iterations: int
) -> Array:
    """The best step that SLSQP visits. One batch gives the values at a step and their forward differences."""
    stencil = np.vstack([np.zeros(len(start)), difference * np.eye(len(start))])
    visited: dict[bytes, tuple[Array, Array, Array]] = {}

    def at(step: Array) -> tuple[Array, Array, Array]:
        """The step, its cost and margins, and their Jacobian."""
        if step.tobytes() not in visited:
            if len(visited) > 1.5 * iterations or not np.isfinite(step).all():
                raise StopIteration
            table = np.column_stack(scored(step + stencil))
            visited[step.tobytes()] = step.copy(), table[0], (table[1:] - table[0]).T / difference
        return visited[step.tobytes()]

    # SLSQP's first step is the gradient itself, which this scale makes as long as the region's radius.
    scale = max(float(np.linalg.norm(at(start)[2][0])), 1.0)
    with suppress(StopIteration):
        minimize(
            lambda step: at(step)[1][0] / scale,
            start,
            jac=lambda step: at(step)[2][0] / scale,
            method="SLSQP",
            constraints={"type": "ineq", "fun": lambda s: at(s)[1][1:], "jac": lambda s: at(s)[2][1:]},
            options={"maxiter": iterations, "ftol": 1e-4 / scale},
        )
    # Its iterates approach a limit from outside, so a miss that the clearance covers is forgiven.
    return min(visited.values(), key=lambda one: one[1][0] + 1e4 * np.maximum(-one[1][1:] - 5e-4, 0).sum())[0]
