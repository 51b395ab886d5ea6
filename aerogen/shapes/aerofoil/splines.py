"""The splines that an aerofoil is made of, the array that holds them, and their fit to a contour.

A surface is y = camber ± half the thickness, each a spline in u = √x. Camber is even in u and thickness
odd, so the surfaces meet in a round nose with continuous curvature. No basis function is negative between
the edges, so thickness is positive wherever its coefficients are.
"""

from functools import cache

import numpy as np
from scipy.interpolate import BSpline, CubicSpline
from scipy.optimize import nnls

from aerogen.errors import ShapeError
from aerogen.shapes.aerofoil.flaps import hinges
from aerogen.shapes.kind import Array

SIZE = 26
SHAPE = (2, SIZE)  # camber, then half the thickness

_DEGREE = 5
_BREAKS = np.sin(1.5 * np.linspace(0, 1, SIZE - 1) ** 1.2) / np.sin(1.5)  # closest at the two edges
_KNOTS = np.r_[[-1.0] * _DEGREE, -_BREAKS[:0:-1], _BREAKS, [1.0] * _DEGREE]
_SPLINES = BSpline(_KNOTS, np.eye(2 * SIZE + 1), _DEGREE)
_GAP_DECIMALS = 7  # beyond them is the rounding of float32
_MOST_MISS = 2e-3  # chords from any point to the section
_HINGE_MISS = 0.015  # further chords for each unit of a hinge's kink, since the splines round its corner
_HINGE_REACH = 0.15  # chords
_SMOOTHING = 3e-8  # evens out rounding, and moves a smooth section by under 1e-6
_FAIRED_WAVE = 0.16  # in u, so a third of the chord at the tail, and a tenth at x = 0.1
_STEPS = 16  # from each point to the next
_NOSE, _TAIL = 0.02, 0.94  # chords


def functions(roots: Array, derivative: int = 0) -> Array:
    """(2, n, SIZE) the functions of camber and of half thickness at u, negative on the lower surface."""
    values = _SPLINES(roots, derivative)
    upper, lower = values[:, SIZE:], values[:, SIZE::-1]
    return np.stack([(upper + lower)[:, :-1], (upper - lower)[:, 1:]])  # no camber at the trailing edge


def spaced(count: int) -> Array:
    """(count,) values of u from nose to tail, at which x has cosine spacing."""
    return np.sin(np.linspace(0, np.pi / 2, count))


def round_the_section(count: int) -> Array:
    """(2 count - 1,) those values of u on both surfaces, in Selig order."""
    roots = spaced(count)
    return np.r_[roots[:0:-1], -roots]


def heights(roots: Array, derivative: int = 0) -> Array:
    """(n, 2 SIZE) y at u, for each coefficient of camber and then of half thickness."""
    return np.hstack(list(functions(roots, derivative)))


def _orthonormalising() -> Array:
    values = functions(spaced(401))
    squares, axes = np.linalg.eigh(values.swapaxes(1, 2) @ values / values.shape[1])
    return axes * np.sqrt(squares)[:, None] @ axes.swapaxes(1, 2)


def _polynomial(row: int, *factors: float) -> Array:
    """The coefficients of camber or half thickness that give a polynomial in u, lowest power first."""
    roots = spaced(101)
    return np.linalg.lstsq(functions(roots)[row], np.polyval(factors[::-1], roots), rcond=None)[0]


_TO_ARRAY = _orthonormalising()
_FROM_ARRAY = np.linalg.inv(_TO_ARRAY)
_OPENING = _polynomial(1, 0, 0, 0, 0.5)  # x^1.5 thick: it opens the trailing edge, and leaves the nose alone
_RAMP = _polynomial(0, 1, 0, -1)  # 1 - x
_NOSE_HEIGHT = functions(np.zeros(1))[0, 0]
LEAST = np.r_[_polynomial(1, 0, 5e-4, 0, -5e-4)[:-1], 0]  # of half the thickness


def to_array(coefficients: Array) -> Array:
    """Converts spline coefficients to the array that is learned.

    The distance between two arrays is the r.m.s. difference in y, over cosine-spaced points.
    """
    return np.asarray((_TO_ARRAY @ coefficients[..., None])[..., 0], dtype=np.float32)


def coefficients_of(array: Array) -> Array:
    """Returns the (2, SIZE) spline coefficients of a valid section, from any finite array."""
    coefficients = (_FROM_ARRAY @ array[..., None])[..., 0]
    coefficients[1, -1] = round(2 * float(coefficients[1, -1]), _GAP_DECIMALS) / 2
    np.maximum(coefficients[1], LEAST, out=coefficients[1])
    return coefficients


def smooth_directions() -> Array:
    """(16, 2, SIZE) orthonormal arrays that span the usual CST variables: eight to a surface, and the nose's.

    They move neither edge. The one term that would put a kink in the camber line at the nose is left out.
    """
    roots = spaced(101)
    x = roots**2
    terms = [x ** (k + 0.5) * (1 - x) ** (8 - k) for k in range(8)]
    coefficients = np.zeros((2, 8, *SHAPE))
    for row, curves in enumerate([[x * (1 - x) ** 8.5, *terms[1:]], terms]):
        fit = np.linalg.lstsq(functions(roots)[row], np.transpose(curves), rcond=None)[0]
        coefficients[row, :, row] = fit.T
    arrays = (_TO_ARRAY @ coefficients[..., None]).reshape(16, -1)
    return np.linalg.qr(arrays.T)[0].T.reshape(16, *SHAPE)


def faired(arrays: Array) -> Array:
    """The (n, 2, SIZE) arrays without their short waves, and with the same trailing edge. It is linear."""
    return (_fairing() @ arrays[..., None])[..., 0]


@cache
def _fairing() -> Array:
    """(2, SIZE, SIZE) a smoothing spline, which halves a wave of `_FAIRED_WAVE` and leaves a longer one."""
    roots = np.linspace(0, 1, 401)
    values, fourths = functions(roots), functions(roots, 4) * (_FAIRED_WAVE / (2 * np.pi)) ** 4
    squares = values.swapaxes(1, 2) @ values
    stiff = squares + fourths.swapaxes(1, 2) @ fourths
    stiff[1, -1] = squares[1, -1] = np.eye(SIZE)[-1]  # the gap
    return _TO_ARRAY @ np.linalg.solve(stiff, squares) @ _FROM_ARRAY


def with_gap(array: Array, gap: float) -> Array:
    """The same section with another thickness at its trailing edge."""
    coefficients = coefficients_of(array)
    return array if (opened := gapped(coefficients, gap)) is coefficients else to_array(opened)


def gapped(coefficients: Array, gap: float | None) -> Array:
    """As `with_gap`, for spline coefficients. With no `gap` they stay as they are."""
    if gap is None or abs(change := gap - 2 * coefficients[1, -1]) < 10**-_GAP_DECIMALS:
        return coefficients
    return np.array([coefficients[0], coefficients[1] + change * _OPENING])


def by_array(array: Array, gradient: Array, gap: float | None) -> Array:
    """Converts a gradient with respect to spline coefficients into one with respect to `array`.

    The coefficients are those of `with_gap(array, gap)`, or of `array` itself if `gap` is None.
    """
    gradient = gradient.copy()
    if gap is not None:
        gradient[1] *= coefficients_of(with_gap(array, gap))[1] > LEAST
        gradient[1, -1] -= 2 * gradient[1] @ _OPENING
    gradient[1] *= coefficients_of(array)[1] > LEAST
    return (gradient[:, None] @ _FROM_ARRAY)[:, 0]


_RISES = np.diff(heights(round_the_section(11)), axis=0)  # over ten segments of each surface


def rises(arrays: Array, gap: float | None) -> Array:
    """(n, 20) the change in y over each segment, for (n, 2, SIZE) arrays that are to be given a `gap`."""
    coefficients = (_FROM_ARRAY @ arrays[..., None])[..., 0]
    if gap is not None:
        coefficients[:, 1] += (gap - 2 * coefficients[:, 1, -1:]) * _OPENING
    return coefficients.reshape(len(arrays), 2 * SIZE) @ _RISES.T


def levelled(array: Array) -> Array:
    """The same section, sheared so that its nose is at y = 0."""
    coefficients = coefficients_of(array)
    coefficients[0] -= _NOSE_HEIGHT @ coefficients[0] * _RAMP
    return to_array(coefficients)


_ROOTS = spaced(121)
_ROUND = round_the_section(len(_ROOTS))
_HEIGHTS = heights(_ROUND)
_ROUGHNESS = heights(np.r_[_ROOTS, -_ROOTS], 3)
_ROUGHNESS *= (np.r_[_ROOTS, _ROOTS] + 0.3)[:, None]  # a nose may bend faster than the rest
_PENALTY = np.asarray(np.linalg.qr(_ROUGHNESS, mode="r"))


WRITTEN_ROOTS = round_the_section(101)  # u at the points of the files that aerogen writes
WRITTEN_HEIGHTS = heights(WRITTEN_ROOTS)


def is_at_own_stations(points: Array) -> bool:
    """Whether these (n, 2) points are laid out as aerogen writes a section, perhaps to fewer decimals."""
    if len(points) != len(WRITTEN_ROOTS):
        return False
    return bool(np.abs([*(points[:, 0] - WRITTEN_ROOTS**2), points[0, 1] + points[-1, 1]]).max() < 2e-5)


def recovered(points: Array) -> Array | None:
    """Recovers the exact array of a section that aerogen wrote. Returns None for any other points."""
    if not is_at_own_stations(points):
        return None
    coefficients = np.linalg.lstsq(WRITTEN_HEIGHTS, points[:, 1], rcond=None)[0]
    exact = np.abs(WRITTEN_HEIGHTS @ coefficients - points[:, 1]).max() < 1e-8
    valid = (coefficients[SIZE:] > LEAST - 1e-7).all()
    return to_array(coefficients.reshape(SHAPE)) if exact and valid else None


def fitted(points: Array) -> Array:
    """The array of the section through an (n, 2) contour, with the corners at any flaps' hinges rounded."""
    roots, y = _along_roots(points)
    # Between sparse points the section follows the spline. Left free, it would wave.
    between = np.interp(-_ROUND, -roots, y)
    roots, y = roots[::_STEPS], y[::_STEPS]
    design, weights = heights(roots), _normal_shares(roots, y)
    shares = _normal_shares(_ROUND, between)
    coefficients = _solved(
        np.vstack([design * weights[:, None], _HEIGHTS * shares[:, None], _SMOOTHING * _PENALTY]),
        np.r_[y * weights, between * shares, np.zeros(len(_PENALTY))],
    )
    misses = np.abs(design @ coefficients - y) * weights
    allowed = np.full(len(roots), _MOST_MISS)
    for hinge in hinges(points @ [1, 1j]) if misses.max() > _MOST_MISS else ():
        near = np.abs(roots**2 - hinge.x) < _HINGE_REACH
        allowed = np.maximum(allowed, _MOST_MISS + near * _HINGE_MISS * abs(hinge.kink))
    if (misses > allowed).any():
        worst = (misses / allowed).argmax()
        x = roots[worst] ** 2
        tail = "is too round at its tail, or " * bool(x > _TAIL)
        raise ShapeError(
            f"its outline {tail}has a step, a corner or a stray point near x = {x:.3f}, "
            f"{misses[worst]:.1%} of the chord from any smooth section. Correct the points there."
        )
    return to_array(coefficients.reshape(SHAPE))


def _along_roots(points: Array) -> tuple[Array, Array]:
    """u and y in steps along a spline through the points, with x = 0 at its very front."""
    arc, nose = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))], points[:, 0].argmin()
    # Behind the nose this grows as u does, in which even a sparse table of a round-nosed section is smooth.
    along = (arc - arc[nose]) / np.sqrt(np.hypot(arc - arc[nose], _NOSE))
    curve = CubicSpline(along, points)
    near = np.linspace(along[nose - 1], along[nose + 1], 401)
    front = near[curve(near)[:, 0].argmin()]
    steps = np.interp(np.arange(_STEPS * (len(along) - 1) + 1) / _STEPS, np.arange(len(along)), along)
    x, y = (curve(steps) - [curve(front)[0], 0]).T / (1 - curve(front)[0])
    return np.sign(front - steps) * np.sqrt(np.maximum(x, 0)), y


def _normal_shares(roots: Array, y: Array) -> Array:
    """How much of an error in y is square to the surface, at each point."""
    run = np.abs(np.gradient(roots * np.abs(roots)))
    return np.maximum(run / np.hypot(run, np.gradient(y)), 0.05)


def _solved(rows: Array, targets: Array) -> Array:
    """Solves for the coefficients by least squares, with those of thickness no less than `LEAST`."""
    triangle = np.asarray(np.linalg.qr(np.column_stack([rows, targets]), mode="r"))
    matrix, right = triangle[:-1, :-1], triangle[:-1, -1]
    spare, _ = nnls(matrix[SIZE:, SIZE:], right[SIZE:] - matrix[SIZE:, SIZE:] @ LEAST)
    half = LEAST + spare
    return np.r_[np.linalg.solve(matrix[:SIZE, :SIZE], right[:SIZE] - matrix[:SIZE, SIZE:] @ half), half]
