"""A target pressure distribution as the search sees it: residuals, and potential flow to approximate them.

n is designs, d variables and s stations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from aerogen.shapes.aerofoil import potential_flow
from aerogen.shapes.kind import Array, Shape
from aerogen.study.manifest import Pressures
from aerogen.study.target import Target

_SAME_LIFT = 0.03  # runs whose lifts agree this closely were made at a fixed lift
_ANGLES = np.radians(np.linspace(-25, 30, 221))


@dataclass(frozen=True)
class PressureResiduals:
    """The differences from a target's pressures. `shapes` gives the sections at (n, d) points."""

    target: Target
    shapes: Callable[[Array], Sequence[Shape]]

    @property
    def parts(self) -> dict[str, Array]:
        return self.target.parts

    def of(self, result: Pressures) -> Array:
        return self.target.residuals(result)

    def approximation(self, points: Array, residuals: Array) -> Callable[[Array], Array]:
        """Potential flow, at the angle and on the scale that best match the first of these runs.

        Nothing need be known of the solver's conditions, since the runs show whether it fixes the lift.
        """
        wanted = np.array(list(self.target.cp.values()))
        runs = residuals.reshape(len(points), *wanted.shape) + wanted
        speeds = self._speeds(points[:1])[0]
        flows = [_Flow.matching(speeds, runs[:, index], cp) for index, cp in enumerate(wanted)]

        def approximate(others: Array) -> Array:
            found = self._speeds(others)
            return np.hstack([flow.pressures(found) for flow in flows]) - wanted.ravel()

        return approximate

    def _speeds(self, points: Array) -> Array:
        return potential_flow.surface_speeds(np.array(self.shapes(points)))


@dataclass(frozen=True)
class _Flow:
    angle: float
    lift: float | None  # which each section is turned to give, if it is fixed
    scale: float  # stands for compressibility

    @classmethod
    def matching(cls, speeds: Array, runs: Array, wanted: Array) -> Self:
        """Fits the flow to the first of the (n, s) `runs`, whose section has these surface `speeds`."""
        known, swept = np.isfinite(runs[0]), potential_flow.pressures(speeds[None], _ANGLES)
        # Compressibility deepens suction, and viscosity only makes it shallower by turning the flow less.
        scales = (swept[:, known] @ runs[0, known] / np.square(swept[:, known]).sum(axis=1)).clip(1, 1.7)
        best = np.abs(scales[:, None] * swept - runs[0])[:, known].sum(axis=1).argmin()
        # A single run is compared with the target, over the stations that the run has.
        compared = runs if len(runs) > 1 else np.array([runs[0], np.where(known, wanted, np.nan)])
        lifts = potential_flow.lift(compared)
        is_fixed = lifts.any() and np.ptp(lifts) < _SAME_LIFT
        return cls(_ANGLES[best], float(potential_flow.lift(swept[best])) if is_fixed else None, scales[best])

    def pressures(self, speeds: Array) -> Array:
        angles = np.full(len(speeds), self.angle)
        for _ in range(0 if self.lift is None else 3):
            here, above = (
                potential_flow.lift(potential_flow.pressures(speeds, angles + a)) for a in (0, 0.01)
            )
            angles += 0.01 * (self.lift - here) / (above - here)
        return self.scale * potential_flow.pressures(speeds, angles)
