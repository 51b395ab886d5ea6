"""From the points of a file to one contour of unit chord, in Selig order. Each fault is a `ShapeError`."""

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.kind import Array

_FEWEST = 4  # points on a surface
_MOST_OVERHANG = 0.01  # of one surface beyond the other's end, in chords
_MOST_CROSSING = 2e-4  # in chords: a sharp trailing edge crosses by this much from rounding alone
_NEARLY_LEVEL = 0.04  # radians
_NOSE = 0.003  # chords from the very front


def contour(points: Array) -> Array:
    """(n, 2) with the trailing edge's middle at (1, 0)."""
    if np.ptp(points[:, 1]) > np.ptp(points[:, 0]):
        raise ShapeError(
            "it is taller than it is long. Give x, along the chord, first, in the same units as y."
        )
    points = _distinct(_in_one_loop(_distinct(points)))
    x, y = _without_base(_on_chord(points)).T
    if np.dot(x, np.roll(y, -1)) < np.dot(y, np.roll(x, -1)):
        x, y = x[::-1], y[::-1]
    _check_ends(x)
    points = _on_chord(np.column_stack([x, y]))
    _check_uncrossed(points)
    return points


def _distinct(points: Array) -> Array:
    return points[np.r_[True, np.diff(points, axis=0).any(axis=1)]]


def _in_one_loop(points: Array) -> Array:
    """From trailing edge to trailing edge, where the surfaces are listed apart or start at the nose."""
    x = points[:, 0]
    if len(points) < 2 * _FEWEST - 1:
        raise ShapeError(f"it has only {len(points)} different points, too few for an aerofoil.")
    steps = np.diff(x)
    jumps = np.flatnonzero(np.abs(steps) > 0.9 * np.ptp(x))
    if len(jumps) == 1 and _FEWEST <= (split := jumps[0] + 1) <= len(x) - _FEWEST:
        first, second = points[:split], points[split:]
        points = np.vstack([first[::-1], second] if steps[jumps[0]] < 0 else [first, second[::-1]])
    _check_one_loop(points)
    return _from_trailing_edge(points)


def _check_one_loop(points: Array) -> None:
    offsets = points - points[0]
    turn = int(np.linalg.norm(offsets, axis=1).argmax())
    along = offsets @ offsets[turn] / (offsets[turn] @ offsets[turn])
    if any((np.maximum.accumulate(leg) - leg).max() > 0.03 for leg in (along[: turn + 1], -along[turn:])):
        raise ShapeError(
            "its points turn back more than once, as for two elements such as a wing and its flap. List one "
            "element, in order from the trailing edge round to it again."
        )


def _from_trailing_edge(points: Array) -> Array:
    x = points[:, 0]
    if max(x[0], x[-1]) > x.min() + 0.1 * np.ptp(x):
        return points
    # Both ends are at the least x: the list starts at the nose, or the nose points along +x.
    if _depth(points, 0.1) < _depth(points, 0.9):
        return points * [-1, 1]
    rear = np.flatnonzero(x > x.max() - 0.02 * np.ptp(x))
    bend = np.abs(np.diff(np.unwrap(np.arctan2(*np.diff(points, axis=0).T))))
    first = int(rear[bend[rear - 1] > 0.6 * bend[rear - 1].max()][0])
    blunt = bend[first] > 0.6 * bend[first - 1]
    return np.vstack([points[first::-1], points[: first - 1 + blunt : -1]])


def _depth(points: Array, share: float) -> float:
    """The thickness at a share of the length, of a loop that turns at its greatest x."""
    x, y = points.T
    turn, station = int(x.argmax()), x.min() + share * np.ptp(x)
    there, back = np.interp(station, x[: turn + 1], y[: turn + 1]), np.interp(-station, -x[turn:], y[turn:])
    return float(abs(there - back))


def _on_chord(points: Array) -> Array:
    z = points @ [1, 1j]
    z = z - (z[0] + z[-1]) / 2
    chord = -z[np.abs(z).argmax()]
    z = z / (chord.real if _is_level(z, chord) else chord) + 1
    return np.column_stack([z.real, z.imag])


def _is_level(z: Array, chord: complex) -> bool:
    """Whether the x axis through the trailing edge meets the nose, and so is the designer's own datum."""
    before = np.flatnonzero(np.diff(z.imag > 0))
    steps = z[before + 1] - z[before]
    crossings = z[before].real - z[before].imag * steps.real / steps.imag
    return bool(abs(np.angle(chord)) < _NEARLY_LEVEL and (crossings < (1 - _NOSE) * z.real.min()).any())


def _without_base(points: Array) -> Array:
    """A blunt trailing edge is left open, without the points that close it."""
    across, up = np.abs(np.diff(points, axis=0)).T
    surface = np.flatnonzero((across > 0.1 * up) | (points[1:, 0] < 0.99))
    return points[surface[0] : surface[-1] + 2]


def _check_ends(x: Array) -> None:
    nose = int(x.argmin())
    if min(nose + 1, len(x) - nose) < _FEWEST:
        raise ShapeError("it lists only one surface. List both, from the trailing edge round to it again.")
    ends = (x[[0, -1]] - x.min()) / np.ptp(x)
    if ends.min() < 1 - _MOST_OVERHANG:
        raise ShapeError(
            f"its {('upper', 'lower')[ends.argmin()]} surface stops at {ends.min():.1%} of the chord, so "
            "the file seems truncated. Both surfaces must reach the trailing edge."
        )


def _check_uncrossed(points: Array) -> None:
    nose = int(points[:, 0].argmin())
    upper, lower = points[nose::-1].T, points[nose:].T
    x = points[points[:, 0] <= min(upper[0, -1], lower[0, -1]), 0]
    thickness = np.interp(x, *upper) - np.interp(x, *lower)
    if thickness.min() < -_MOST_CROSSING:
        raise ShapeError(
            f"its surfaces cross, by {-thickness.min():.2%} of the chord at x = {x[thickness.argmin()]:.2f}. "
            "Correct the points there."
        )
    if thickness.max() < _MOST_CROSSING:
        raise ShapeError("it has no thickness. List both surfaces of the section.")
