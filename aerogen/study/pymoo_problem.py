"""A design space as a pymoo problem, for users who bring their own algorithm. n is designs, and l latents."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from aerogen.errors import EvaluationError, ShapeError, unknown
from aerogen.evaluators.evaluator import as_numbers
from aerogen.search.goals import Goals, violation
from aerogen.shapes.kind import Array, Shape, measures_of
from aerogen.space.variables import DesignVariables

if TYPE_CHECKING:
    from aerogen.space.anchor import Anchor
    from aerogen.space.design_space import DesignSpace

Function = Callable[[Shape], Mapping[str, SupportsFloat]]
WORST = 1e20  # the cost of a design with no result: pymoo's algorithms need finite numbers
_DEVIATIONS = 4  # the bounds lie this many deviations from the mean of each Gaussian in the density
_UNSOLVED = 100.0  # the violation of a design with no result, which ranks it below any that has one


class DesignProblem(Problem):
    """A pymoo problem in which X holds latents, and F the objectives, negated where they are maximised.

    G holds how far the log density is below the data's, then the share by which each constraint is broken,
    and last whether there is no result. `function` is spared designs that break a limit known beforehand.
    """

    def __init__(
        self,
        space: "DesignSpace",
        function: Function | None,
        goals: Goals,
        anchor: "Anchor | None",
        executor: Executor | None,
    ) -> None:
        self._variables = DesignVariables(
            space, anchor, list(space.kind.units), modes=np.zeros(0), widens=False
        )
        free = goals.available(space.kind.units)
        self._limits = [limit for limit in goals.constraints if limit.name in free]
        self._free = set(free)
        self._function, self._executor, self.goals = function, executor, goals
        self.evaluations = 0  # calls of the function
        self.failures: Counter[str] = Counter()  # by reason
        density = space.density
        reach = _DEVIATIONS * np.sqrt(density.covariances.diagonal(axis1=1, axis2=2))
        corners = np.vstack([density.means - reach, density.means + reach])
        if anchor is not None:
            corners = np.vstack(
                [corners, anchor.latent - reach.min(axis=0), anchor.latent + reach.min(axis=0)]
            )
        super().__init__(
            n_var=space.latent,
            n_obj=len(goals.objectives),
            n_ieq_constr=len(goals.constraints) + 2,
            xl=corners.min(axis=0),
            xu=corners.max(axis=0),
            vtype=float,
            exclude_from_serialization=["_executor"],
        )

    def sample(self, count: int, *, seed: int = 0) -> Array:
        """Returns (count, l) latents for a first population, with any baseline first.

        A uniform sample would not do, since nearly all of the box between the bounds is outside the data.
        """
        latents = self._variables.space.sample_latents(count, seed=seed).clip(self.xl, self.xu)
        if self._variables.anchor is not None:
            latents[0] = self._variables.anchor.latent
        return latents

    def shapes(self, latents: ArrayLike) -> list[Shape]:
        """The designs at X."""
        return self._variables.space.decode(latents, anchor=self._variables.anchor)

    def _evaluate(self, latents: Array, out: dict[str, Any], *_: Any, **__: Any) -> None:
        # Rounding must not put the baseline, which may be what sets the floor, below it.
        shapes, rarity = self.shapes(latents), self._variables.rarity(latents) - 1e-9
        values = [self.goals.derive(measures_of(shape)) for shape in shapes]
        allowed = [
            row
            for row, measures in enumerate(values)
            if measures
            and self._free <= measures.keys()
            and rarity[row] <= 0
            and not violation(self._limits, measures)
        ]
        solved = np.zeros(len(shapes), dtype=bool)
        for row, outputs in zip(allowed, self._solve([shapes[row] for row in allowed]), strict=True):
            if outputs is not None and (reason := self.goals.undefined(outputs | values[row])):
                self.failures[reason] += 1
            elif outputs is not None:
                values[row], solved[row] = self.goals.derive(outputs | values[row]), True
        out["F"] = np.full((len(shapes), self.n_obj), WORST)
        out["F"][solved] = self.goals.costs([values[row] for row in np.flatnonzero(solved)])
        out["G"] = np.c_[rarity, [self._excess(each) for each in values], np.where(solved, 0, _UNSOLVED)]

    def _excess(self, values: Mapping[str, float]) -> list[float]:
        """Returns the share by which each limit is broken, which is 1 if its value is not known."""
        return [
            -limit.relative_margin(values[limit.name]) if limit.name in values else 1.0
            for limit in self.goals.constraints
        ]

    def _solve(self, shapes: list[Shape]) -> list[dict[str, float] | None]:
        needed = [name for name in self.goals.inputs if name not in self._variables.names]
        if self._function is None or not needed:
            return [{} for _ in shapes]
        attempt = partial(_attempt, self._function, needed)
        outcomes = list((self._executor.map if self._executor else map)(attempt, shapes))
        self.evaluations += len(shapes)
        self.failures.update(outcome for outcome in outcomes if isinstance(outcome, str))
        return [None if isinstance(outcome, str) else outcome for outcome in outcomes]


def baseline_outputs(function: Function, needed: list[str], shape: Shape) -> dict[str, float]:
    if isinstance(outputs := _attempt(function, needed, shape), str):
        raise EvaluationError(f'The baseline failed, so no limit of "baseline" can be set: {outputs}')
    return outputs


def _attempt(function: Function, needed: list[str], shape: Shape) -> dict[str, float] | str:
    """The outputs, or why there are none."""
    try:
        outputs = as_numbers(function(shape), needed)
    except (EvaluationError, ShapeError) as error:
        return str(error)
    for name in needed:
        if name not in outputs:
            raise unknown("measure or output", name, [*outputs, *shape.measures()])
        if not math.isfinite(outputs[name]):
            return f"no finite value for {name}"
    return outputs
