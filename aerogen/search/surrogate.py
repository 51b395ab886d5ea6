"""The search's surrogate: a model of each output near one design, and of where the solver fails.

n is designs, and k outputs.
"""

from dataclasses import dataclass

import numpy as np

from aerogen.search.least_squares import LeastSquares
from aerogen.search.problem import Observations, Problem
from aerogen.shapes.kind import Array
from aerogen.surrogates.feasibility import FeasibilityModel
from aerogen.surrogates.output_model import GradientModel, Inputs, MultiFidelityModel, OutputModel
from aerogen.surrogates.warping import Warp

Thetas = dict[str, Array]  # each Gaussian process's last hyperparameters, where its next fit starts

# These bound the time of a proposal. One gradient costs as much to fit as a trial for every variable.
_MOST_TRIALS, _MOST_GRADIENTS, _FIT_STEPS = 150, 16, 6
# The least scales of inputs that the trials have hardly varied: in deviations of the data, and for a measure
# as a share of itself.
_LEAST_SCALE, _LEAST_MEASURE_SCALE = 0.7, 0.014
LOCAL_REACH = 3.0  # the factor on prior length scales about a baseline, where outputs are nearly linear


@dataclass(frozen=True)
class DescribedPoints:
    """Points with all that is known of them before a solver runs."""

    points: Array
    measures: Array
    descriptors: Array
    guide: Array | None  # (n, k) the fast guide's outputs
    doubt: Array  # (n,) positive where the fast guide fails or is unsure


class Surrogate:
    """The models, fitted to the trials nearest `centre` and those of `lower` fidelity. It updates `thetas`.

    `radius` is the trust region's, which sets the damping of a least-squares fit.
    """

    def __init__(
        self,
        problem: Problem,
        trials: Observations,
        lower: Observations,
        centre: Array,
        thetas: Thetas,
        radius: float,
    ) -> None:
        self.problem, self._centre, self._thetas = problem, centre, thetas
        self._axes = problem.variables.axes(centre)
        self._whitening = np.linalg.inv(self._axes).T
        trials, lower = self._nearest(trials), self._nearest(lower)
        if not len(trials + lower):  # there is only a fast guide to go on
            trials = Observations.unevaluated(problem, centre[None])
        data, low = trials + lower, np.r_[np.zeros(len(trials)), np.ones(len(lower))]
        known = self.describe(data.points, data.measures)
        self._measure_warp = Warp.of(data.measures)
        self._least = np.r_[
            _LEAST_SCALE * problem.variables.scale, np.full(data.measures.shape[1], _LEAST_MEASURE_SCALE)
        ]
        self._with_gradients = [name for name in problem.outputs if self._uses_gradients(name, trials)]
        self.fits = {
            name: LeastSquares(problem, name, level, centre, radius)
            for name in problem.outputs
            for level in (lower, trials)  # of which the last that has residuals is used
            if LeastSquares.rows_of(problem, name, level).any()
        }
        fitted = {name: self._fitted(name, data, known, low) for name in problem.outputs}
        self.models = {name: model for name, model in fitted.items() if model is not None}

        ended = data.status != "pending"
        self._feasibility = FeasibilityModel(
            self._features(known)[ended],
            data.status[ended] == "failed",
            theta=thetas.get("feasibility"),
            steps=_FIT_STEPS,
            least=self._least / 5,  # a threshold is sharp
        )
        if self._feasibility.theta is not None:
            thetas["feasibility"] = self._feasibility.theta

    def describe(self, points: Array, measures: Array) -> DescribedPoints:
        guide, doubt = (
            (None, np.zeros(len(points))) if self.problem.guide is None else self.problem.guide(points)
        )
        return DescribedPoints(points, measures, self.problem.variables.descriptors(points), guide, doubt)

    def predict(self, name: str, designs: DescribedPoints, *, low: bool = False) -> tuple[Array, Array]:
        """The (n,) mean and deviation of a warped output, at the study's own fidelity or the `low` one."""
        return self.models[name].predict(self._inputs(name, designs, np.full(len(designs.points), 1.0 * low)))

    def means(self, points: Array, measures: Array) -> Array:
        """(n, k) the most likely outputs, or NaN for one that has no model."""
        designs = self.describe(points, measures)
        found = np.full((len(points), len(self.problem.outputs)), np.nan)
        for name, model in self.models.items():
            found[:, self.problem.outputs.index(name)] = model.warp.inverse(self.predict(name, designs)[0])
        return found

    def predictions(self, point: Array, measures: Array) -> dict[str, tuple[float, float]]:
        """The mean and deviation of each output that the solver will give for one design."""
        design, level = self.describe(point[None], measures[None]), np.zeros(1)
        found = {
            name: model.moments(self._inputs(name, design, level)) for name, model in self.models.items()
        }
        return {name: moments for name, moments in found.items() if np.isfinite(moments).all()}

    def feasibility(self, designs: DescribedPoints) -> tuple[Array, Array]:
        """The (n,) log chance that the solver works, and the (n, c) margins to thresholds where it stops."""
        features = self._features(designs)
        return self._feasibility.log_chance(features), self._feasibility.margins(features)

    def _nearest(self, level: Observations) -> Observations:
        """Returns the nearest trials in order, and then the latest, so that a far failure is not repeated."""
        level = level[np.isfinite(level.measures).all(axis=1)]
        order = np.argsort(self.problem.distances(level.points, self._centre[None])[:, 0], kind="stable")
        near, far = np.split(order, [_MOST_TRIALS])
        return level[np.r_[near, far[far >= len(level) - _MOST_TRIALS // 8]]]

    def _uses_gradients(self, name: str, trials: Observations) -> bool:
        """Returns whether there are enough gradients to make up for losing a length scale for each input."""
        column = self.problem.outputs.index(name)
        known = np.isfinite(trials.outputs[:, column])
        count = int(np.count_nonzero(known & trials.has_gradient[:, column]))
        return count > 0 and count * len(self._centre) >= int(known.sum())

    def _fitted(
        self, name: str, data: Observations, known: DescribedPoints, low: Array
    ) -> OutputModel | None:
        column, inputs = self.problem.outputs.index(name), self._inputs(name, known, low)
        y, errors = data.outputs[:, column], data.errors[:, column]
        model: OutputModel
        if name in self.fits:
            model = self.fits[name].model
        elif name in self._with_gradients:
            own, has_gradient = np.isfinite(y) & (low == 0), data.has_gradient[:, column]
            rows = own & ~(has_gradient & (np.cumsum(own & has_gradient) > _MOST_GRADIENTS))
            model = GradientModel(
                inputs[rows], y[rows], errors[rows], data.gradients[rows, column] @ self._axes
            )
        else:
            if inputs.guide is not None and not (np.isfinite(y) & inputs.complete).any():
                # With no result yet, the guide is taken to be right about one design.
                y = np.where(np.cumsum(inputs.complete) == 1, inputs.guide, np.nan)
            if not (rows := np.isfinite(y) & inputs.complete).any():
                return None
            key = f"output {name}" if inputs.guide is None else f"guided {name}"
            goal, *others = self.problem.goals.objectives
            model = MultiFidelityModel(
                inputs[rows],
                y[rows],
                errors[rows],
                sign=goal.sign * (goal.name == name and goal.target is None and not others),
                theta=self._thetas.get(key),
                steps=_FIT_STEPS,
                reach=LOCAL_REACH if self.problem.variables.local else 1.0,
                least=np.full(inputs.features.shape[1], _LEAST_SCALE)
                if known.descriptors.size
                else self._least,
            )
            self._thetas[key] = model.process.theta
        # A design that failed is also taken as known, or its uncertainty would draw the search back to it.
        if (unknown := (data.status != "done") & inputs.complete).any():
            model.condition_on_pending(inputs[unknown])
        return model

    def _features(self, designs: DescribedPoints) -> Array:
        return np.hstack([designs.points, self._measure_warp(designs.measures)])

    def _inputs(self, name: str, designs: DescribedPoints, low: Array) -> Inputs:
        """Returns the inputs of an output's model: usually descriptors, or else variables and measures."""
        if name in self.fits:
            return Inputs(self.fits[name].features(designs.points), low)
        if name in self._with_gradients:
            return Inputs((designs.points - self._centre) @ self._whitening, low)
        features = designs.descriptors if designs.descriptors.size else self._features(designs)
        if designs.guide is None or name not in self.problem.guided:
            return Inputs(features, low)
        return Inputs(features, low, designs.guide[:, self.problem.outputs.index(name)])
