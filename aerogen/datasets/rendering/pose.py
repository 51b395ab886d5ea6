"""Standing a mesh the right way up in our axes, so that a view shows the same side of every aircraft."""

import numpy as np

from aerogen.shapes.aircraft.orientation import Direction, oriented
from aerogen.shapes.aircraft.triangles import bounds, facets
from aerogen.shapes.kind import Array

_REAR = 0.25  # share of the length in which a fin stands
_CLEARLY = 2.0  # how much further below than above the rear must reach to overrule the file


def turned(triangles: Array, nose: Direction, up: Direction) -> Array:
    """Rotated with no test of its shape, so it need not be an aircraft."""
    aft, top = -nose.sign * np.eye(3)[nose.axis], up.sign * np.eye(3)[up.axis]
    return triangles @ np.array([aft, np.cross(top, aft), top]).T


def upright(triangles: Array, nose: Direction | None, up: Direction | None) -> Array:
    """What is not given is found from the shape. Raises `ShapeError` if it cannot be."""
    if nose and up:
        return turned(triangles, nose, up)
    triangles = oriented(triangles, nose=nose, up=up)
    inverted = up.sign < 0 if up else _is_inverted(triangles)
    return triangles * (1, -1, -1) if inverted else triangles


def _is_inverted(triangles: Array) -> bool:
    """A fin hangs below: the lowest point is at the rear, which reaches much further down than up."""
    centres, _, areas = facets(triangles)
    level = np.average(centres[:, 2], weights=areas)
    low, high = bounds(triangles)
    points = triangles.reshape(-1, 3)
    rear = points[points[:, 0] > high[0] - _REAR * (high[0] - low[0]), 2]
    return bool(rear.min() == low[2] and level - rear.min() > _CLEARLY * (rear.max() - level))
