"""Reproduces a user's own shape exactly, by adding its reconstruction residual to decoded shapes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.kind import Array, Parametrisation, Shape

# A residual belongs to the edges where it was measured, and would leave artefacts once they move.
_REACH = 3.0  # in sizes of the residual


@dataclass(frozen=True, eq=False)
class Anchor:
    """A shape's latent, and the residual that turns its reconstruction back into the shape."""

    latent: Array
    residual: Array  # the shape, less its reconstruction
    changes: Parametrisation | None = None  # of the shape, if its kind has one. It then replaces the residual

    def changed(self, decoded: Sequence[Shape], reconstruction: Shape) -> list[Shape]:
        """Applies to the shape each decoded shape's change from `reconstruction`. An invalid one is kept."""
        changes = self.changes
        assert changes is not None
        start, shapes = amounts_of(changes, reconstruction), []
        for shape in decoded:
            amounts = amounts_of(changes, shape)
            is_invalid = np.isnan(amounts).all() and not np.isnan(start).all()
            shapes.append(shape if is_invalid else changes.changed(np.nan_to_num(amounts - start)))
        return shapes

    def added_to(self, decoded: Array, reconstruction: Array) -> Array:
        """(n, ...) decoded shapes with the residual, which fades as they depart from its reconstruction."""
        return faded(self.residual, decoded, reconstruction)


def amounts_of(changes: Parametrisation, decoded: Shape) -> Array:
    """Reads the parameters of a decoded shape, which has no size. All are NaN if it is not valid."""
    try:
        return changes.amounts(decoded, to_scale=False)
    except ShapeError:
        return np.full(len(changes.scale), np.nan)


def faded(residual: Any, decoded: Any, reconstruction: Any) -> Any:
    """Adds the residual, fading it as `decoded` departs from `reconstruction`. Takes arrays or tensors."""
    moved = ((decoded - reconstruction) ** 2).sum(axis=tuple(range(1, decoded.ndim)), keepdims=True)
    return decoded + math.e ** (-moved / (_REACH**2 * (residual**2).sum() + 1e-12)) * residual
