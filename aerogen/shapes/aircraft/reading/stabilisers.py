"""The tailplane and canard, from what is left behind and ahead of the wing, and a fin to suit."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.aircraft.reading.surface import read_surface
from aerogen.shapes.aircraft.reading.view import View, X, Y, pieces
from aerogen.shapes.kind import Array

THICKNESS_RATIO = 0.10
GAP = 0.75  # cells left clear round the wing, so that slivers of it do not join other parts
TAIL_ZONE = 0.85  # a tailplane reaches further aft than this share of the length
STUBBIEST = 0.5  # exposed span over chord, below which a part is an engine or an intake
PROPELLER = 2.5  # cells: a blade has less chord than this


def read_tail(view: View, fuselage: Body, wing: Surface) -> Surface | None:
    behind = view.within(X - np.interp(Y, wing.y, wing.leading_edge + wing.chord) - GAP)
    zone = fuselage.x[0] + TAIL_ZONE * fuselage.length < X
    return _stabiliser(behind, fuselage, zone, least_chord=1.0)


def read_canard(view: View, fuselage: Body, wing: Surface) -> Surface | None:
    ahead = view.within(np.interp(Y, wing.y, wing.leading_edge) - X - GAP)
    canard = _stabiliser(ahead, fuselage, wing.leading_edge[1] > X, least_chord=PROPELLER)
    if canard is None:
        return None
    gap = np.interp(canard.y, wing.y, wing.leading_edge) - canard.leading_edge - canard.chord
    return canard if np.median(gap) > 2 * GAP else None  # what grows from the wing is a nacelle


def _stabiliser(view: View, fuselage: Body, zone: Array, *, least_chord: float) -> Surface | None:
    """The surface that stands furthest out from the fuselage, of those that touch it and reach into `zone`."""
    side = np.interp(X, fuselage.x, fuselage.half_width)
    beyond = Y - side
    labels, areas = pieces((view.depth > 0) & (beyond > 1))
    attached = np.bincount(labels[beyond <= 3], minlength=len(areas)) * areas > 0
    candidates = attached[labels] & zone
    if not candidates.any():
        return None
    part = labels == labels.flat[np.argmax(np.where(candidates, beyond, 0))]
    root_rows = (part & (beyond <= 3) & zone).any(axis=1)
    root = side[root_rows if root_rows.any() else part.any(axis=1)].max()
    surface = read_surface(view.only(part | (beyond <= 1)), float(root), thickness_ratio=THICKNESS_RATIO)
    if surface is None:
        return None
    span = surface.y[-1] - surface.y[1]
    chord = np.trapezoid(surface.chord[1:], surface.y[1:]) / span
    return surface if chord > least_chord and span + 1 > STUBBIEST * chord else None
