"""Reads the wing, the tailplane and the canard from a top view.

An edge is its x at each station, signed so that larger values lie further out from the surface. Nacelles,
fairings and tanks can only push it outwards, so each step here only ever brings it in.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.aircraft.topview.cuts import View, X, Y
from aerogen.shapes.aircraft.topview.silhouette import pieces
from aerogen.shapes.blending import ramp
from aerogen.shapes.kind import Array

STATIONS = np.linspace(0, 1, 49)  # shares of the exposed span
OUTER = slice(19, 41)  # the stations that set an edge's trend
TIP = OUTER.stop
BRIDGE = 15  # stations: the widest nacelle, with its blurred corners
STEP = 3  # stations over which the side of a body rises

# Every pair of stations, one on each side of a third and at most BRIDGE apart: (pairs, stations).
_IN, _OUT = np.array([(a, b) for a in range(1, BRIDGE) for b in range(1, BRIDGE + 1 - a)]).T[:, :, None]
_FROM, _TO = np.arange(len(STATIONS)) - _IN, np.arange(len(STATIONS)) + _OUT
_SPANNED = (_FROM >= 0) & (len(STATIONS) > _TO)
_FROM, _TO, _SHARE = _FROM * _SPANNED, _TO * _SPANNED, _IN / (_IN + _OUT)
GAP = 0.75  # cells left clear round the wing, so that slivers of it do not join other parts
TAIL_ZONE = 0.75  # a tailplane reaches further aft than this share of the length
BOOM = 0.08  # share of the length by which a tailplane at the very end may stand off the fuselage
JOINED = 3.0  # cells by which any other root may
LEAST_REACH = 3.5  # cells beyond the fuselage
STUBBIEST = 0.55  # exposed span over chord, below which a part is an engine or an intake
PROPELLER = 2.5  # cells: a blade has less chord than this
SLIVER = 0.15  # of the wing's root chord: what touches the wing and has less chord is part of its edge


def bare(edge: Array, y: Array, steepest: float) -> Array:
    """The edge without its bumps, and without any part near the root whose slope passes `steepest`."""
    trend = _trend(_bridged(edge), y)
    rise = _without_shoulder(edge - trend, y[1] - y[0], steepest)
    rise[TIP:] = 0  # so that no line is drawn across to a tip tank or a rounded tip
    return np.minimum(edge, trend + _bridged(rise))


def carried_through(edge: Array, y: Array) -> float:
    """Extrapolates the edge to the centreline, without letting a fillet or a strake steepen it."""
    inner = (edge[2] - edge[12]) / (y[12] - y[2])
    outer = (edge[OUTER.start] - edge[TIP - 1]) / (y[TIP - 1] - y[OUTER.start])
    return float(edge[0] + y[0] * min(inner, max(outer, 0)))


def _trend(edge: Array, y: Array) -> Array:
    """The outer panel's straight line, from medians so that a few stations cannot pull it away."""
    outer, gap = edge[OUTER], 7
    slope = _median(outer[gap:] - outer[:-gap]) / (y[gap] - y[0])
    return _median(outer - slope * y[OUTER]) + slope * y


def _median(values: Array) -> float:
    """The upper median, at a tenth of the cost of numpy's."""
    return float(np.sort(values)[len(values) // 2])


def _bridged(edge: Array) -> Array:
    """Each station brought in to the innermost straight line between two others that are near it.

    Straight edges and the usual kinks, which are hollow, come through unchanged.
    """
    lines = np.where(_SPANNED, edge[_FROM] * (1 - _SHARE) + edge[_TO] * _SHARE, np.inf)
    return np.minimum(edge, lines.min(axis=0))


def _without_shoulder(rise: Array, spacing: float, steepest: float) -> Array:
    """Removes a bulge that reaches all the way to the root, which `_bridged` cannot span.

    Followed inwards, a rear engine or a tailplane that touches begins with a step and then levels off,
    whereas a strake keeps growing. Inboard of such a step the edge keeps to its trend.
    """
    floor = np.minimum.accumulate(rise)  # bumps that stop short of the root are left to `_bridged`
    growth = -np.diff(floor[: TIP + 1])
    steps = floor[: TIP - STEP] - floor[STEP:TIP]
    levelling = steps - np.minimum.accumulate(steps) - 0.5 * STEP * spacing
    abrupt = ramp(growth - steepest * spacing, 0.2, 0.2 + 0.5 * steepest * spacing)
    abrupt[STEP - 1 : -1] = np.maximum(abrupt[STEP - 1 : -1], ramp(levelling, 1.5, 4))
    hidden = np.maximum.accumulate(abrupt[::-1])[::-1]
    removed = np.cumsum((growth * hidden)[::-1])[::-1] + hidden * (rise - floor)[:TIP]
    return np.r_[rise[:TIP] - removed, rise[TIP:]]


SECTIONS = STATIONS[np.r_[0:46:2, 46, 47, 48]]  # the stations that are kept
CLEARANCE = 1.0  # cells from the fuselage's side to the first station, clear of the corner
LEAST_SPAN, LEAST_CHORD = 2.0, 0.2  # cells
STEEPEST_FRONT, STEEPEST_BACK = 6.0, 2.0  # slopes of an edge, beyond which it is the side of a body


def read_surface(view: View, side: float, length: float) -> Surface | None:
    """The surface that reaches furthest out from a fuselage of half-width `side`.

    Its section 0 is on the centreline and section 1 is the exposed root.
    """
    root, tip = side + CLEARANCE, view.reach()
    y = root + (tip - 0.3 - root) * STATIONS
    if tip < root + LEAST_SPAN or not any(chords := view.chords(y)):
        return None
    seen_front, seen_back = _follow(chords, y)
    front, back = -bare(-seen_front, y, STEEPEST_FRONT), bare(seen_back, y, STEEPEST_BACK)
    # A flying wing has no tail to confuse with its trailing edge, which may be a saw-tooth.
    back += ramp((back[0] - front[0]) / length, 0.65, 0.75) * (seen_back - back)
    # A raked tip or a winglet trails behind the edge's trend, but unlike a tank it adds no chord.
    back[TIP:] = np.maximum(back, np.minimum(seen_back, front + 0.7 * (back - front)[TIP - 1]))[TIP:]

    tip -= _tank_radius(seen_back - seen_front - (back - front), y)
    kept = root + (tip - root) * SECTIONS
    front, back = (
        np.r_[sign * carried_through(sign * edge, y), np.interp(kept, y, edge)]
        for sign, edge in ((-1, front), (1, back))
    )
    return Surface(np.r_[0, kept], front, np.maximum(back - front, LEAST_CHORD))


def read_whole(view: View) -> Surface:
    """The surface that fills a view from the centreline to its tip, with every bump of its edges."""
    y = view.reach() * STATIONS
    if not (chords := view.chords(np.minimum(y, y[-1] - 0.3)))[0] or y[-1] < LEAST_SPAN:
        raise ShapeError("a part of it does not reach its centreline")
    front, back = _follow(chords, y)
    return Surface(y, front, np.maximum(back - front, LEAST_CHORD))


def _follow(chords: list[list[tuple[float, float]]], y: Array) -> tuple[Array, Array]:
    """Front and back of the one stretch at each station that continues the longest near the tip."""
    found = [index for index, options in enumerate(chords) if options]
    start = min(range(len(found)), key=lambda at: abs(found[at] - TIP))
    chosen = {found[start]: max(chords[found[start]], key=lambda chord: chord[1] - chord[0])}
    slack = 2 * float(y[1] - y[0])
    for onwards in (found[start::-1], found[start:]):
        low, high = chosen[found[start]]
        for index in onwards:
            front, back = chosen[index] = max(chords[index], key=lambda c: min(c[1], high) - max(c[0], low))
            # The track widens slowly, so that it does not leave along a nacelle or a boom.
            low, high = sorted((max(front, low - slack), min(back, high + slack)))
    fronts, backs = np.array([chosen[index] for index in found]).T
    return np.interp(y, y[found], fronts), np.interp(y, y[found], backs)


def _tank_radius(excess: Array, y: Array) -> float:
    """How far the axis of a tank or missile on the tip lies inside the outline, given the chord it adds."""
    weight = np.maximum(excess[TIP:], 0) ** 2 + 1e-9
    inside = y[-1] - weight @ y[TIP:] / weight.sum()
    return float(ramp(excess[-4:].max(), 3, 7) * inside)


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
    """Moves a tail's centre section forward into the fuselage, if it is carried on booms behind it."""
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
