"""The named views, and the scale that they share."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.shapes.kind import Array

# From the aircraft towards the camera, with x from nose to tail, y to starboard and z up.
_AXES = {
    "top": (0, 0, 1),
    "bottom": (0, 0, -1),
    "front": (-1, 0, 0),
    "rear": (1, 0, 0),
    "port": (0, -1, 0),
    "starboard": (0, 1, 0),
}
_ISOMETRIC = {
    "-".join(sides): tuple(np.sum([_AXES[side] for side in sides], axis=0))
    for sides in product(("top", "bottom"), ("front", "rear"), ("port", "starboard"))
}
VIEWS = _AXES | _ISOMETRIC
_SETS = {"all": VIEWS, "axes": _AXES, "isometric": _ISOMETRIC}
_FILL = 0.96  # of the frame, so that no view touches its edge


def view_names(views: str | Iterable[str]) -> tuple[str, ...]:
    """Each of `views` is a view or a set of them, or several with commas between."""
    names: list[str] = []
    for name in (views if isinstance(views, str) else ",".join(views)).replace(",", " ").lower().split():
        if name not in VIEWS and name not in _SETS:
            raise unknown("view", name, [*_SETS, *VIEWS])
        names += _SETS.get(name, [name])
    if not names:
        raise InputError(f"Name at least one view, or one of the sets {', '.join(_SETS)}.")
    return tuple(dict.fromkeys(names))


def basis(view: str) -> Array:
    """(3, 3) rows that point down the picture, to its right, and at the camera."""
    towards = np.divide(VIEWS[view], np.linalg.norm(VIEWS[view]))
    upright = (0, 0, 1) if towards[:2].any() else (-1, 0, 0)  # from above or below, the nose is up
    right = np.cross(upright, towards)
    right = right / np.linalg.norm(right)
    return np.array([np.cross(right, towards), right, towards])


def framed(triangles: Array) -> Array:
    """Centred and scaled so that, from any direction, it lies within a frame of side 1."""
    points = triangles.reshape(-1, 3)
    centred = triangles - (points.min(axis=0) + points.max(axis=0)) / 2
    return centred * (_FILL / 2 / np.sqrt(np.einsum("ijk,ijk->ij", centred, centred).max()))
