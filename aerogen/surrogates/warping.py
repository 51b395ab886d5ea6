"""The scale on which an output is modelled, and predictions brought back from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aerogen.shapes.kind import Array

_FOCUS = 0.7  # the width of a second asinh, as a share of the gap between the best and the median value
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Warp:
    """asinh(value / scale): a logarithm for values of one sign, and linear through zero for the others."""

    scale: Array
    focus: tuple[float, float] | None = None  # the centre and width of a second asinh

    @classmethod
    def of(cls, columns: Array) -> Self:
        size = np.abs(columns)
        one_sign = (columns > 0).all(axis=0) | (columns < 0).all(axis=0)
        scale = np.where(one_sign, size.min(axis=0) / 2, np.quantile(size, 0.75, axis=0))
        return cls(np.where(scale > 0, scale, 1.0))

    def focused(self, values: Array, sign: int) -> "Warp":
        """Adds a second asinh about the best of `values`, for which `sign` times a value is least.

        Poor results, such as a stalled section's, then cannot swamp the small differences between good ones.
        """
        costs = sign * self(values)
        width = _FOCUS * float(np.median(costs) - costs.min())
        return Warp(self.scale, (sign * float(costs.min()), width)) if width > 0 else self

    def __call__(self, values: Array | float) -> Array:
        warped = np.arcsinh(values / self.scale)
        if self.focus is None:
            return warped
        centre, width = self.focus
        return width * np.arcsinh((warped - centre) / width)

    def inverse(self, warped: Array) -> Array:
        if self.focus is not None:
            centre, width = self.focus
            warped = centre + width * np.sinh(np.clip(warped / width, -200, 200))
        return np.sinh(np.clip(warped, -200, 200)) * self.scale

    def slope(self, values: Array) -> Array:
        """The derivative of the warp, which carries errors and gradients over to it."""
        slope = 1 / np.hypot(values, self.scale)
        return slope if self.focus is None else slope / np.cosh(self(values) / self.focus[1])

    def moments(self, mean: float, sd: float) -> tuple[float, float]:
        """The mean and the deviation of a value whose warp is normal, by Gauss-Hermite quadrature."""
        values = self.inverse(mean + sd * _NODES)
        centre = np.average(values, weights=_WEIGHTS)
        return float(centre), float(np.sqrt(np.average((values - centre) ** 2, weights=_WEIGHTS)))
