"""The curvature of a section's surfaces, per chord and positive where they are convex, and its reversals."""

from functools import cache

import numpy as np

from aerogen.shapes.aerofoil import splines
from aerogen.shapes.kind import Array

X = np.linspace(0, 1, 201)[4:]  # where curvature is taken: behind the nose, to the trailing edge
FLAT = 0.05  # less curvature than this has no sign: it is a wave of 0.00001 chords, a tenth of a chord long
REVERSALS = ("reversals_top", "reversals_bottom")

_TAIL = X > 0.9 - 1e-9
_BODY = X < 0.98 - 1e-9
_COUNTED = np.where(_BODY, 1, 0.1)  # behind that, a file's last decimals can decide the sign of a slight bend


def _derivatives(roots: Array) -> Array:
    """(2 n, 2 SIZE) the slope at each u, and then the second derivative by x with the sign of convexity."""
    first = splines.heights(roots, 1) / (2 * roots[:, None])
    second = (splines.heights(roots, 2) - 2 * first) / (4 * roots[:, None] ** 2)
    return np.vstack([first, -np.sign(roots)[:, None] * second])


_DERIVATIVES = _derivatives(np.r_[np.sqrt(X), -np.sqrt(X)])


def at(coefficients: Array, x: float, *, top: bool) -> float:
    """Returns the curvature of the top or the bottom at one x."""
    return _bending_and_curvature(coefficients, _derivatives_at(x))[1][0 if top else 1].item()


@cache
def _derivatives_at(x: float) -> Array:
    return _derivatives(np.sqrt(x) * np.array([1, -1]))


def curvatures(coefficients: Array) -> Array:
    """(2, len(X)) on the top and on the bottom."""
    return _bending_and_curvature(coefficients)[1]


def measures(coefficients: Array, threshold: float | None) -> dict[str, float]:
    """`threshold` is the least curvature that counts in a reversal, if not the default."""
    bending, curvature = _bending_and_curvature(coefficients)
    return {
        "curvature_reversals": sum(_reversals(surface[_BODY], FLAT) for surface in bending),
        **{
            name: _reversals(*_counted(surface, threshold))
            for name, surface in zip(REVERSALS, curvature, strict=True)
        },
        "te_curvature": float(np.abs(curvature[:, _TAIL]).max()),
    }


def reversal_excess(curvature: Array, allowed: int, threshold: float | None) -> float:
    """Returns how far the threshold would have to rise to leave no more than `allowed` reversals.

    It is found from the strongest sequence of alternating signs that has one reversal too many. It is
    continuous, and negative if the surface meets the limit.
    """
    curvature, least = _counted(curvature, threshold)
    signed = np.array([curvature, -curvature])
    depth = np.maximum.accumulate(signed, axis=1)
    for _ in range(allowed + 1):  # the deepest alternation so far that ends on each sign
        depth = np.maximum.accumulate(np.minimum(depth[::-1], signed), axis=1)
    return float(depth[:, -1].max()) - least


def _counted(curvature: Array, threshold: float | None) -> tuple[Array, float]:
    """The curvature as it counts towards reversals, and the threshold."""
    return (_COUNTED * curvature, FLAT) if threshold is None else (curvature, threshold)


def _bending_and_curvature(coefficients: Array, derivatives: Array = _DERIVATIVES) -> tuple[Array, Array]:
    slope, bending = (derivatives @ coefficients.ravel()).reshape(2, 2, -1)
    stretch = 1 + slope * slope
    return bending, bending / (stretch * np.sqrt(stretch))


def _reversals(curvature: Array, threshold: float) -> float:
    signs = curvature[np.abs(curvature) > threshold] > 0
    return float(np.count_nonzero(signs[1:] != signs[:-1]))
