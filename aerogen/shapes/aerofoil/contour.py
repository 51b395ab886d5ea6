"""Turns the points of a file into one contour of unit chord, in Selig order."""

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aerofoil import flaps, splines
from aerogen.shapes.kind import Array

FEWEST = 4  # points on a surface
_AT_END = 1e-3  # chords from the very front or rear
_THINNER = 0.7  # as a share of another depth
_FLAT = 0.9
MOST_POINTS = 100_000
_MOST_OVERHANG = 0.01  # of one surface beyond the other's end, in chords
_ROUNDING = 2e-4  # in chords, of a table with four decimals
_MOST_CROSSING = 1e-3  # in chords: a sharp trailing edge crosses by this much in a table with three
_TAIL = 0.9  # chords
_THINNEST = 0.004  # chords: that of a thick section with x in per cent and y not
_BLUNTEST = 0.85  # the trailing edge, as a share of the greatest thickness
_NEARLY_LEVEL = 0.04  # radians
# A table that ends at exactly x = 1 often has a curved tail, or a datum off its chord line. To count as
# flapped, it needs a larger kink, or a chord line that slopes more than any in the UIUC database.
_TABLE_KINK, _TABLE_TILT = 0.06, 0.07
_NOSE = 0.003  # chords from the very front
_HOLE = (0.05, 6)  # a step longer than this in chords, and than this many of those beside it
_CLIFF = 0.01  # chords: a steep step this high is no part of a rear surface
_ZIGZAG = 4  # one surface rises and falls, in all, by less than this many times its height
_APART = 1e-9  # chords between different points


def contour(points: Array) -> Array:
    """Returns (n, 2) points in Selig order, with the middle of the trailing edge at (1, 0).

    Raises `ShapeError` with the cause if they are not one aerofoil.
    """
    if len(points) > MOST_POINTS:
        raise ShapeError(f"it has more than {MOST_POINTS:,} points, the limit. List fewer.")
    length, height = np.ptp(points, axis=0)
    if height > length:
        raise ShapeError(
            "it is taller than it is long. Give x, along the chord, first, in the same units as y."
        )
    listed, points = points, _distinct(in_one_loop(_distinct((points - points[0]) / (length or 1))))
    keep_axes = splines.is_at_own_stations(listed) or _is_flapped((points * length + listed[0]) @ [1, 1j])
    x, y = _on_chord(_without_base(points, flapped=keep_axes), keep_axes=keep_axes).T
    if np.dot(x, np.roll(y, -1)) < np.dot(y, np.roll(x, -1)):
        x, y = x[::-1], y[::-1]
    _check_ends(x)
    points = _on_chord(_with_even_ends(flaps.without_folds(np.column_stack([x, y]))), keep_axes=keep_axes)
    _check_thickness(points)
    _check_unbroken(points)
    return points


def in_one_loop(points: Array) -> Array:
    """Reorders the points into one loop from the trailing edge round the nose and back.

    In a file, the surfaces may be listed apart, a closed curve may start anywhere, and the nose may face +x.
    """
    points = _from_an_end(_joined(_unsorted(points)))
    _check_one_loop(points)
    x = points[:, 0]
    if max(x[0], x[-1]) > x.min() + 0.1 * np.ptp(x):
        mirrored = points * [-1, 1]
        return _from_trailing_edge(mirrored) if _starts_at_nose(mirrored) else points
    # Both ends are at the least x: the list starts at the nose, or the nose points along +x.
    return points * [-1, 1] if _depth(points, 0.1) < _depth(points, 0.9) else _from_trailing_edge(points)


def _unsorted(points: Array) -> Array:
    """Separates two surfaces that were sorted together by x, which is possible if they share stations."""
    steps = np.diff(points, axis=0)
    one_way = steps[:, 0].min() * steps[:, 0].max() >= 0
    if not one_way or np.abs(steps[:, 1]).sum() <= _ZIGZAG * np.ptp(points[:, 1]):
        return points
    x, counts = np.unique(points[:, 0], return_counts=True)
    if (counts[1:-1] != 2).any():
        raise ShapeError(
            "its two surfaces are sorted together by x, at different stations. List the points in order, "
            "from the trailing edge over the top to the nose and back."
        )
    y = points[np.argsort(points[:, 0], kind="stable"), 1]
    firsts = np.cumsum(counts) - counts
    upper, lower = np.maximum.reduceat(y, firsts), np.minimum.reduceat(y, firsts)
    return _distinct(np.column_stack([np.r_[x[::-1], x], np.r_[upper[::-1], lower]]))


def _joined(points: Array) -> Array:
    """Joins two surfaces that are listed one after the other in the same direction."""
    steps = np.diff(points[:, 0])
    jumps = np.flatnonzero(np.abs(steps) > 0.9 * np.ptp(points[:, 0]))
    if len(jumps) != 1 or not FEWEST <= (split := jumps[0] + 1) <= len(points) - FEWEST:
        return points
    first, second = points[:split], points[split:]
    return np.vstack([first[::-1], second] if steps[jumps[0]] < 0 else [first, second[::-1]])


def _from_an_end(points: Array) -> Array:
    """Restarts a closed curve at its least x, if it starts part of the way along a surface."""
    x, front = points[:, 0], int(points[:, 0].argmin())
    inside = np.minimum(x[[0, -1]] - x.min(), x.max() - x[[0, -1]]) > _AT_END * np.ptp(x)
    before, closing, after = np.diff(points[[-2, -1, 0, 1]] @ [1, 1j])
    closed = abs(closing) <= 2 * max(abs(before), abs(after)) and (before * after.conjugate()).real > 0
    if not (inside.any() and closed):
        return points
    return np.vstack([points[front:], points[int(closing == 0) : front + 1]])


def _check_one_loop(points: Array) -> None:
    offsets = points - points[0]
    turn = int(np.linalg.norm(offsets, axis=1).argmax())
    along = offsets @ offsets[turn] / (offsets[turn] @ offsets[turn])
    if any((np.maximum.accumulate(leg) - leg).max() > 0.03 for leg in (along[: turn + 1], -along[turn:])):
        raise ShapeError(
            "its points turn back more than once, as for two elements such as a wing and its flap. List one "
            "element, in order from the trailing edge round to it again."
        )


def _starts_at_nose(points: Array) -> bool:
    """Whether a loop's ends are at a round nose, and it turns at a thinner edge or a flat base."""
    x = points[:, 0]
    if max(x[0], x[-1]) > x.min() + 0.02 * np.ptp(x):
        return False
    tip, front, rear, end = (_depth(points, share) for share in (0.005, 0.03, 0.97, 0.995))
    return tip < _THINNER * front and (rear < _THINNER * front or end > _FLAT * rear)


def _from_trailing_edge(points: Array) -> Array:
    """Reorders a loop that starts at the nose. A blunt trailing edge has two corners, a sharp one has one."""
    x = points[:, 0]
    rear = np.flatnonzero(x[:-1] > x.max() - 0.05 * np.ptp(x))
    bend = np.r_[0, np.abs(np.diff(np.unwrap(np.arctan2(*np.diff(points, axis=0).T)))), 0]
    first = int(rear[bend[rear] >= 0.6 * bend[rear].max()][0])
    blunt = bend[first + 1] > 0.6 * bend[first]
    return np.vstack([points[first::-1], points[first + blunt :][::-1]])


def _depth(points: Array, share: float) -> float:
    """The thickness at a share of the length, of a loop that turns at its greatest x."""
    x, y = points.T
    turn, station = int(x.argmax()), x.min() + share * np.ptp(x)
    there, back = np.interp(station, x[: turn + 1], y[: turn + 1]), np.interp(-station, -x[turn:], y[turn:])
    return float(abs(there - back))


def _distinct(points: Array) -> Array:
    points = points[np.r_[True, (np.abs(np.diff(points, axis=0)) > _APART).any(axis=1)]]
    if len(points) < 2 * FEWEST - 1:
        raise ShapeError(f"it has only {len(points)} different points, too few for an aerofoil.")
    return points


def _on_chord(points: Array, *, keep_axes: bool = False) -> Array:
    """Scales to a unit chord, and rotates onto the chord line unless the file's axes are the designer's."""
    z = points @ [1, 1j]
    z = z - (z[0] + z[-1]) / 2
    chord = -z[np.abs(z).argmax()]
    z = z / (-z.real.min() if keep_axes else chord.real if _is_level(z, chord) else chord) + 1
    return np.column_stack([z.real, z.imag])


def _is_flapped(outline: Array) -> bool:
    """Whether the chord line is tilted by a deflected flap, and not by pitching the whole section.

    `outline` is x + iy in the file's own frame.
    """
    tail = (outline[0] + outline[-1]) / 2
    z = outline - tail
    chord = -z[np.abs(z).argmax()]
    if _is_level(z, chord) or not chord.real > abs(chord.imag) > 0:
        return False
    tilt, is_table = chord.imag / chord.real, abs(tail.real - 1) < _ROUNDING
    for deflection in flaps.deflection_tilts(outline, tilt, least_kink=_TABLE_KINK * is_table):
        undeflected, rest = z + 1j * deflection * chord.real, tilt - deflection
        if abs(rest) < abs(tilt) / 2 or _is_level(undeflected, complex(1, rest)):
            return True
    return abs(tilt) > _TABLE_TILT * is_table and flaps.is_bent_in_place(outline)


def _is_level(z: Array, chord: complex) -> bool:
    """Whether the x axis through the trailing edge meets the nose, and so is the designer's own datum."""
    before = np.flatnonzero(np.diff(z.imag > 0))
    steps = z[before + 1] - z[before]
    crossings = z[before].real - z[before].imag * steps.real / steps.imag
    return bool(abs(np.angle(chord)) < _NEARLY_LEVEL and (crossings < (1 - _NOSE) * z.real.min()).any())


def _without_base(points: Array, *, flapped: bool) -> Array:
    """Removes the points that close a blunt trailing edge, and so leaves it open."""
    level = _on_chord(points)
    steps = np.diff(level @ [1, 1j])
    if flapped:  # the base is square to the flap, and not to the chord line
        inner = level[np.flatnonzero(level[:, 0] < 0.97)[[0, -1]]] @ [1, 1j]
        steps = steps * np.exp(-1j * np.angle(1 - inner).mean())
    across, up = np.abs(steps.real), np.abs(steps.imag)
    surface = np.flatnonzero((across > 0.1 * up) | (level[1:, 0] < 0.99))
    return points[surface[0] : surface[-1] + 2]


def _check_ends(x: Array) -> None:
    nose = int(x.argmin())
    if min(nose + 1, len(x) - nose) < FEWEST:
        raise ShapeError("it lists only one surface. List both, from the trailing edge round to it again.")
    ends = (x[[0, -1]] - x.min()) / np.ptp(x)
    if ends.min() < 1 - _MOST_OVERHANG:
        raise ShapeError(
            f"its {('upper', 'lower')[ends.argmin()]} surface stops at {ends.min():.1%} of the chord, so "
            "the file seems truncated. Both surfaces must reach the trailing edge."
        )


def _with_even_ends(points: Array) -> Array:
    """Extends a surface that stops just short of the other.

    A base that slants by under 15 degrees is left as it is.
    """
    across, up = points[0] - points[-1]
    if abs(across) <= max(abs(up) / 4, _ROUNDING):
        return points
    way = 1 if across > 0 else -1
    points = points[::way]
    inner = points[np.flatnonzero(points[:, 0] < points[-1, 0] - abs(across))[-1]]
    end = points[-1] + (points[-1] - inner) * abs(across) / (points[-1, 0] - inner[0])
    end[1] = min(way * end[1], way * points[0, 1]) * way
    return np.vstack([points, end])[::way]


def _check_unbroken(points: Array) -> None:
    across, up = np.abs(np.diff(points, axis=0)).T
    if (up > np.maximum(_CLIFF, 4 * across))[points[1:, 0] > 0.5].any():
        raise ShapeError(
            "its outline is too round at its tail, or has a step or a stray point there. "
            "Correct the points there."
        )
    (least, times), steps = _HOLE, np.pad(np.hypot(across, up), 1)
    holes = steps[1:-1] > np.maximum(least, times * np.maximum(steps[2:], steps[:-2]))
    if holes.any():
        start, end = points[holes.argmax() :, 0][:2]
        raise ShapeError(
            f"it has no points between x = {start:.2f} and {end:.2f}, as if lines were lost. List some "
            "there, even along a straight part."
        )


def _check_thickness(points: Array) -> None:
    nose = int(points[:, 0].argmin())
    upper, lower = points[nose::-1].T, points[nose:].T
    x = points[points[:, 0] <= min(upper[0, -1], lower[0, -1]), 0]
    thickness = np.interp(x, *upper) - np.interp(x, *lower)
    if (thickness < -np.where(x > _TAIL, _MOST_CROSSING, _ROUNDING)).any():
        raise ShapeError(
            f"its surfaces cross, by {-thickness.min():.2%} of the chord at x = {x[thickness.argmin()]:.2f}. "
            "Correct the points there."
        )
    if thickness.max() < _ROUNDING:
        raise ShapeError("it has no thickness. List both surfaces of the section.")
    if thickness.max() < _THINNEST:
        raise ShapeError(f"it is only {thickness.max():.2%} thick. Give x and y in the same units.")
    if points[0, 1] - points[-1, 1] > _BLUNTEST * thickness.max():
        raise ShapeError("it is open at its thickest, so the file seems truncated. List the whole section.")
