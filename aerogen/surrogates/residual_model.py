"""The model of an output that is the length of a vector of residuals, such as a pressure error.

The vector is modelled and not its length, which keeps the direction in which each run missed (Astudillo and
Frazier 2019). n is designs, and q residuals.
"""

import numpy as np
from scipy.spatial.distance import cdist

from aerogen.shapes.kind import Array
from aerogen.surrogates.output_model import Inputs, OutputModel
from aerogen.surrogates.warping import Warp

# At 2 the correction would be linear, as in a multi-secant method. Below it, far runs count for less.
_POWER = 1.8
_NUGGET = 1e-8
_UNEXPLAINED = 0.3  # of a change in the approximation: assumed until there are runs enough to estimate it


class KrigedDiscrepancy:
    """What an approximation (n, q) misses of the solver's vectors, by kriging with a power variogram.

    The inputs are the approximation's own vectors. The variogram has no length scale, so it serves as well
    for the last, tiny steps of a search as for the first.
    """

    def __init__(self, approximate: Array, discrepancies: Array) -> None:
        self._fit(approximate, discrepancies)
        count = len(approximate)
        if count > 2:
            self._variance = float(np.vdot(discrepancies, self._weights[:count])) / (count - 1)
        else:
            longest = float(np.linalg.norm(approximate + discrepancies, axis=1).max())
            self._variance = _UNEXPLAINED**2 * longest ** (2 - _POWER) / 2

    def predict(self, approximate: Array) -> tuple[Array, Array]:
        """The (n, q) discrepancies, and the (n,) expected length of their errors."""
        terms = self._terms(approximate)
        variances = -self._variance * np.vecdot(terms @ self._inverse, terms)
        return terms @ self._weights, np.sqrt(np.maximum(variances, 0))

    def condition_on_pending(self, approximate: Array) -> None:
        self._fit(np.r_[self._inputs, approximate], np.r_[self._discrepancies, self.predict(approximate)[0]])

    def _fit(self, inputs: Array, discrepancies: Array) -> None:
        self._inputs, self._discrepancies = inputs, discrepancies
        matrix = np.r_[self._terms(inputs), [[1.0] * len(inputs) + [0]]]
        matrix[:-1, :-1] += _NUGGET * np.eye(len(inputs))
        self._inverse = np.linalg.inv(matrix)
        self._weights = self._inverse[:, :-1] @ discrepancies

    def _terms(self, inputs: Array) -> Array:
        return np.c_[-(cdist(inputs, self._inputs) ** _POWER), np.ones(len(inputs))]


class ResidualModel(OutputModel):
    """Models the length of the solver's (n, q) `residuals`.

    An input's features are the approximate residuals, followed by a damping term that adds to the length.
    """

    def __init__(self, inputs: Inputs, residuals: Array) -> None:
        approximate = inputs.features[:, :-1]
        self.warp = Warp(np.array(1e-9))  # which is a logarithm
        self._discrepancy = KrigedDiscrepancy(approximate, residuals - approximate)

    def residuals(self, approximate: Array) -> Array:
        return approximate + self._discrepancy.predict(approximate)[0]

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        approximate, damping = inputs.features[:, :-1], inputs.features[:, -1]
        discrepancies, errors = self._discrepancy.predict(approximate)
        lengths = np.hypot(np.linalg.norm(approximate + discrepancies, axis=1), damping) + 1e-12
        # Of an error in a random direction, little lies along the residuals.
        return self.warp(lengths), 0.02 + 0.3 * errors / np.hypot(lengths, errors)

    def moments(self, inputs: Inputs) -> tuple[float, float]:
        approximate = inputs.features[:, :-1]
        discrepancies, errors = self._discrepancy.predict(approximate)
        length = np.hypot(np.linalg.norm(approximate + discrepancies), errors.item())
        return float(length), float(errors.item() / 2)

    def condition_on_pending(self, inputs: Inputs) -> None:
        self._discrepancy.condition_on_pending(inputs.features[:, :-1])
