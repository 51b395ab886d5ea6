"""The smooth section that passes through a contour's points."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import nnls

from aerogen.errors import ShapeError
from aerogen.shapes.aerofoil import basis
from aerogen.shapes.kind import Array

_MOST_MISS = 2e-3  # chords from any point to the section
_SMOOTHING = 1.5e-7  # settles what lies between sparse points, and moves dense ones by about 1e-6

_ROOTS = basis.spaced(121)
_ROUGHNESS = np.hstack(list(basis.functions(np.r_[_ROOTS, -_ROOTS], 3)))
_ROUGHNESS *= (np.r_[_ROOTS, _ROOTS] + 0.3)[:, None]  # a nose may bend faster than the rest
_PENALTY = np.asarray(np.linalg.qr(_ROUGHNESS, mode="r"))


def fitted(points: Array) -> Array:
    """The array of the section through an (n, 2) contour."""
    roots, y = _along_roots(points)
    design = np.hstack(list(basis.functions(roots)))
    weights = _normal_shares(roots, y)
    rows = np.vstack([design * weights[:, None], _SMOOTHING * _PENALTY])
    coefficients = _solved(rows, np.r_[y * weights, np.zeros(len(_PENALTY))])
    misses = np.abs(design @ coefficients - y) * weights
    if misses.max() > _MOST_MISS:
        raise ShapeError(
            f"its outline has a step, a corner or a stray point near x = {roots[misses.argmax()] ** 2:.3f}, "
            f"{misses.max():.1%} of the chord from any smooth section. Correct the points there."
        )
    return basis.to_array(coefficients.reshape(basis.SHAPE))


def _along_roots(points: Array) -> tuple[Array, Array]:
    """u and y of each point, with x = 0 at the very front, which may lie between two of them."""
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    nose = int(points[:, 0].argmin())
    curve = CubicSpline(along, points[:, 0])
    near = np.linspace(along[nose - 1], along[nose + 1], 401)
    front = near[curve(near).argmin()]
    x = (points[:, 0] - curve(front)) / (1 - curve(front))
    return np.sign(front - along) * np.sqrt(np.maximum(x, 0)), points[:, 1] / (1 - curve(front))


def _normal_shares(roots: Array, y: Array) -> Array:
    """How much of an error in y is square to the surface, at each point."""
    run = np.abs(np.gradient(roots * np.abs(roots)))
    return np.maximum(run / np.hypot(run, np.gradient(y)), 0.05)


def _solved(rows: Array, targets: Array) -> Array:
    """Least squares, with no thickness below the least."""
    size = basis.SIZE
    triangle = np.asarray(np.linalg.qr(np.column_stack([rows, targets]), mode="r"))
    matrix, right = triangle[:-1, :-1], triangle[:-1, -1]
    spare, _ = nnls(matrix[size:, size:], right[size:] - matrix[size:, size:] @ basis.LEAST)
    half = basis.LEAST + spare
    return np.r_[np.linalg.solve(matrix[:size, :size], right[:size] - matrix[:size, size:] @ half), half]
