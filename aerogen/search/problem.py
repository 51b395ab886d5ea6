"""What the search is given: design variables, goals, any fast guide, and the results so far.

n is designs, d variables, m measures and k outputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from scipy.spatial.distance import cdist

from aerogen.search.goals import Constraint, Goals
from aerogen.shapes.kind import Array

# From points (n, d) to outputs (n, k), NaN where it fails, and (n,) doubts, positive where it is unsure.
FastGuide = Callable[[Array], tuple[Array, Array]]


class Variables(Protocol):
    """The design variables. A point holds `latent` learned ones, and then any modes that widen the space."""

    names: list[str]  # of the measures
    latent: int
    scale: Array  # (d,) the data's deviation in each variable
    baseline: Array | None
    widens: bool  # whether the search may go beyond the data
    local: bool  # whether they are modest changes to the baseline, over which outputs are nearly linear
    smooth: bool  # whether measures are smooth functions of the variables
    quick: bool  # whether they also take only microseconds

    def point(self, latent: Sequence[float], modes: Sequence[float]) -> list[float]:
        """The point of a trial, from what it has recorded."""

    def measure(self, points: Array) -> Array:
        """(n, m) exact measures, which are NaN for a shape that is not valid."""

    def descriptors(self, points: Array) -> Array:
        """Returns (n, q) features that suit a surrogate better than the variables do. q may be 0.

        They are in deviations of the data.
        """

    def rarity(self, points: Array) -> Array:
        """Returns (n,) how far the log density is below the least that counts as within the data."""

    def samples(self, count: int, rng: np.random.Generator) -> Array:
        """(count, d) points like the data."""

    def axes(self, point: Array) -> Array:
        """Returns (d, d) columns that span the data's spread near a point.

        Those of the latents come first, and change no mode.
        """


class Residuals(Protocol):
    """A vector of q differences from a target, such as a pressure distribution, that each run gives."""

    @property
    def parts(self) -> dict[str, Array]:
        """For each output that is a weighted r.m.s. of them, the (q,) weights."""

    def of(self, result: Any) -> Array:
        """Returns the (q,) residuals of a trial's stored result, with NaN for any that it lacks."""

    def approximation(self, points: Array, residuals: Array) -> Callable[[Array], Array]:
        """Returns a quick, smooth map from points to (n, q) residuals, tuned to the first of these runs."""


@dataclass(frozen=True)
class Observations:
    """The trials at one level of fidelity, in the order in which they were made."""

    points: Array  # (n, d)
    measures: Array  # (n, m)
    outputs: Array  # (n, k) NaN where there is none
    errors: Array  # (n, k) standard errors, or zero
    gradients: Array  # (n, k, d) by the variables, or NaN
    status: Array  # (n,) "done", "failed" or "pending"
    searched: Array  # (n,) whether a surrogate chose it
    residuals: Array  # (n, q) NaN where there are none

    @classmethod
    def unevaluated(cls, problem: "Problem", points: Array) -> Self:
        """Makes observations of designs that have measures and no outputs, and are not pending."""
        count, shape = len(points), (len(points), len(problem.outputs))
        return cls(
            points,
            problem.variables.measure(points),
            np.full(shape, np.nan),
            np.zeros(shape),
            np.full((*shape, points.shape[1]), np.nan),
            np.full(count, "done"),
            np.zeros(count, dtype=bool),
            problem.no_residuals(count),
        )

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, part.name)[rows] for part in fields(self)))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            *(np.concatenate([getattr(self, part.name), getattr(other, part.name)]) for part in fields(self))
        )

    @property
    def has_gradient(self) -> Array:
        """An (n, k) mask of the outputs that have a gradient."""
        return np.isfinite(self.gradients[:, :, 0])


@dataclass(frozen=True)
class Problem:
    variables: Variables
    goals: Goals
    guide: FastGuide | None = None
    guided: Sequence[str] = ()  # the outputs that it gives
    residuals: Residuals | None = None

    @cached_property
    def outputs(self) -> list[str]:
        """The names of what the goals need from a solver."""
        return [name for name in self.goals.names if name not in self.variables.names]

    @cached_property
    def measure_limits(self) -> list[Constraint]:
        return [limit for limit in self.goals.constraints if limit.name not in self.outputs]

    @cached_property
    def fitted_objective(self) -> str | None:
        """The name of the only objective, if that is the r.m.s. of residuals and is minimised."""
        first, *others = self.goals.objectives
        is_fit = self.residuals is not None and first.name in self.residuals.parts and first.aim == "minimise"
        return first.name if is_fit and not others else None

    def no_residuals(self, count: int) -> Array:
        size = 0 if self.residuals is None else len(next(iter(self.residuals.parts.values())))
        return np.full((count, size), np.nan)

    def column(self, name: str, measures: Array, outputs: Array) -> Array:
        if name in self.outputs:
            return outputs[:, self.outputs.index(name)]
        return measures[:, self.variables.names.index(name)]

    def costs(self, measures: Array, outputs: Array) -> Array:
        """Returns the (n, objectives) costs, for which less is always better."""
        columns = [goal.cost(self.column(goal.name, measures, outputs)) for goal in self.goals.objectives]
        return np.column_stack(columns or [np.zeros(len(measures))])  # a guide may give no objective

    def margins(self, measures: Array) -> Array:
        """Returns the (n, limits) relative margin to each limit on a measure, negative where it is broken."""
        return self._margins(self.measure_limits, measures, measures)

    def violations(self, measures: Array, outputs: Array | None = None) -> Array:
        """Returns (n,) the summed shares by which limits are broken. Without `outputs`, only measures count.

        It is infinite where a measure or an output is unknown.
        """
        limits = self.measure_limits if outputs is None else self.goals.constraints
        outputs = measures if outputs is None else outputs
        total = np.maximum(-self._margins(limits, measures, outputs), 0).sum(axis=1)
        return np.where(np.isfinite(measures).all(axis=1) & np.isfinite(outputs).all(axis=1), total, np.inf)

    def distances(self, points: Array, others: Array) -> Array:
        """Returns the (n, others) root-mean-square differences, in deviations of the data."""
        scale = self.variables.scale * np.sqrt(self.variables.latent)
        return cdist(points / scale, others / scale)

    def _margins(self, limits: Sequence[Constraint], measures: Array, outputs: Array) -> Array:
        shares = [limit.relative_margin(self.column(limit.name, measures, outputs)) for limit in limits]
        return np.reshape(shares, (len(limits), len(measures))).T
