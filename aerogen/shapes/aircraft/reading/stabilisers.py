"""The tailplane and the canard, from what is left behind and ahead of the wing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.aircraft.pieces import pieces
from aerogen.shapes.aircraft.reading.surface import read_surface
from aerogen.shapes.aircraft.reading.view import View, X, Y
from aerogen.shapes.kind import Array

GAP = 0.75  # cells left clear round the wing, so that slivers of it do not join other parts
TAIL_ZONE = 0.75  # a tailplane reaches further aft than this share of the length
BOOM = 0.08  # share of the length by which a tailplane at the very end may stand off the fuselage
JOINED = 3.0  # cells by which any other root may
LEAST_REACH = 3.5  # cells beyond the fuselage
STUBBIEST = 0.55  # exposed span over chord, below which a part is an engine or an intake
PROPELLER = 2.5  # cells: a blade has less chord than this
SLIVER = 0.15  # of the wing's root chord: what touches the wing and has less chord is part of its edge


def read_tail(view: View, fuselage: Body, wing: Surface) -> Surface | None:
    trailing_edge = wing.leading_edge + wing.chord
    behind = view.within(X - np.interp(Y, wing.y, trailing_edge) - GAP)
    zone = np.greater(X, fuselage.x[0] + TAIL_ZONE * fuselage.length)
    for part in _parts(behind, fuselage, zone):
        # The tail leaves the fuselage at the waist ahead of it.
        first = X[(part & zone).any(axis=1), 0][0]
        waist = view.half_widths(np.linspace(min(trailing_edge[1], first), first + 1, 64)).min()
        tail = _surface(behind, part, fuselage, min(waist, fuselage.width / 2))
        if tail is not None:
            touching = _touching(tail.leading_edge - np.interp(tail.y, wing.y, trailing_edge))
            if not touching or _exposed_chord(tail) > SLIVER * wing.chord[1]:
                return _rooted(tail, fuselage)
    return None


def read_canard(view: View, fuselage: Body, wing: Surface) -> Surface | None:
    ahead = view.within(np.interp(Y, wing.y, wing.leading_edge) - X - GAP)
    for part in _parts(ahead, fuselage, np.less(X, wing.leading_edge[1])):
        side = np.interp(X[part.any(axis=1), 0].mean(), fuselage.x, fuselage.half_width)
        canard = _surface(ahead, part, fuselage, float(side))
        if canard is not None and _exposed_chord(canard) > PROPELLER:
            gap = np.interp(canard.y, wing.y, wing.leading_edge) - canard.leading_edge - canard.chord
            if not _touching(gap):  # what grows from the wing is a nacelle
                return canard
    return None


def _rooted(tail: Surface, fuselage: Body) -> Surface:
    """With its centre section brought forward into the fuselage, if it is carried on booms behind it."""
    overhang = max(tail.leading_edge[0] + tail.chord[0] - fuselage.x[-1], 0)
    forward, shorter = np.zeros((2, len(tail.y)))
    shorter[0] = min(overhang, tail.chord[0] / 2)
    forward[0] = overhang - shorter[0]
    return replace(tail, leading_edge=tail.leading_edge - forward, chord=tail.chord - shorter)


def _beyond(fuselage: Body) -> Array:
    return Y - np.interp(X, fuselage.x, fuselage.half_width)


def _parts(view: View, fuselage: Body, zone: Array) -> Iterator[Array]:
    """The cells of each piece that stands out from the fuselage within `zone`, furthest first."""
    beyond = _beyond(fuselage)
    labels, areas = pieces((view.depth > 0) & (beyond > 1))
    reaches = {}
    for label in range(1, len(areas)):
        part = labels == label
        at_end = part[int(fuselage.x[-1]) - 1 :].any()
        if beyond[part].min() < max(at_end * BOOM * fuselage.length, JOINED):
            reaches[label] = beyond[part & zone].max(initial=0)
    for label in sorted(reaches, key=reaches.__getitem__, reverse=True):
        if reaches[label] > LEAST_REACH:
            yield labels == label


def _surface(view: View, part: Array, fuselage: Body, side: float) -> Surface | None:
    surface = read_surface(view.only(part | (_beyond(fuselage) <= 1)), side, fuselage.length)
    return surface if surface and surface.y[-1] - side > STUBBIEST * _exposed_chord(surface) else None


def _exposed_chord(surface: Surface) -> float:
    return float(np.trapezoid(surface.chord[1:], surface.y[1:]) / (surface.y[-1] - surface.y[1]))


def _touching(gaps: Array) -> bool:
    return bool(np.median(gaps) < 2 * GAP)
