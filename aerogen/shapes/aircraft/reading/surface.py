"""A lifting surface: its edges, followed from tip to root, without what is mounted on them."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.aircraft.reading.view import View, ramp
from aerogen.shapes.kind import Array

STATIONS = np.linspace(0, 1, 49)  # shares of the exposed span
OUTER = slice(19, 41)  # the panel that sets the trend of each edge
TIP = OUTER.stop
BRIDGE = 15  # stations: the widest nacelle, with its blurred corners
SECTIONS = np.r_[0:46:2, 46, 47, 48]  # the stations that are kept
CLEARANCE = 1.0  # cells from the fuselage's side to the first station, clear of the corner

_INNER, _OUTER = np.array([(a, b) for a in range(1, BRIDGE) for b in range(1, BRIDGE + 1 - a)]).T[:, :, None]
_FROM, _TO = np.arange(len(STATIONS)) - _INNER, np.arange(len(STATIONS)) + _OUTER
_SPANNED = (_FROM >= 0) & (len(STATIONS) > _TO)
_FROM, _TO, _SHARE = _FROM * _SPANNED, _TO * _SPANNED, _INNER / (_INNER + _OUTER)


def read_surface(view: View, side: float, *, thickness_ratio: float) -> Surface | None:
    """The surface that reaches furthest out, from a body `side` wide. Its section 1 is the exposed root."""
    root, tip = side + CLEARANCE, view.reach()
    if tip < root + 2:
        return None
    y = root + (tip - 0.3 - root) * STATIONS
    seen_front, seen_back = _follow(view.chords(y), y)
    front, back = -_bare(-seen_front, y), _bare(seen_back, y)
    # A raked tip or a winglet trails behind the edge's trend, but unlike a tank it adds no chord.
    back[TIP:] = np.maximum(back, np.minimum(seen_back, front + (back - front)[TIP - 1] * 0.6))[TIP:]
    back = np.maximum(back, front + 0.2)
    centre_front = -_carried_through(-front, y)
    centre_back = max(_carried_through(back, y), centre_front + 0.2)
    y[-1] = tip
    front, back = np.r_[centre_front, front[SECTIONS]], np.r_[centre_back, back[SECTIONS]]
    return Surface(np.r_[0, y[SECTIONS]], front, back - front, thickness_ratio)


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


def _bare(edge: Array, y: Array) -> Array:
    """An edge without its bumps. Larger values of `edge` lie further out from the surface."""
    slope, offset = _trend(_bridged(edge)[OUTER], y[OUTER])
    trend = offset + slope * y
    rise = _without_shoulder(edge - trend, y[1] - y[0])
    rise[TIP:] = 0  # neither a tip tank nor a rounded tip may carry a bridge
    return np.minimum(edge, trend + _bridged(rise))


def _trend(edge: Array, y: Array) -> tuple[float, float]:
    """A straight line that a few stations cannot pull away (Theil and Sen's, on pairs a fixed way apart)."""
    gap = len(y) // 3
    slope = _median((edge[gap:] - edge[:-gap]) / (y[gap] - y[0]))
    return slope, _median(edge - slope * y)


def _median(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])


def _bridged(edge: Array) -> Array:
    """Each station brought in to the innermost straight line between two others that are near it."""
    lines = np.where(_SPANNED, edge[_FROM] * (1 - _SHARE) + edge[_TO] * _SHARE, np.inf)
    return np.minimum(edge, lines.min(axis=0))


def _without_shoulder(rise: Array, spacing: float) -> Array:
    """Remove what stands out all the way to the root, such as a rear engine or a tailplane that touches.

    Towards the root such a part begins with a step and then levels off, whereas a strake keeps growing.
    """
    floor = np.minimum.accumulate(rise)
    width = 3
    steps = floor[:-width] - floor[width:]
    abrupt = steps - np.minimum.accumulate(steps) - width * spacing * 0.5
    hidden = np.maximum.accumulate(ramp(abrupt, 1.5, 4)[: TIP - width][::-1])[::-1]
    growth = (floor[:-1] - floor[1:])[:TIP]
    removed = np.cumsum((growth * np.r_[hidden[0], hidden[0], hidden, 0])[::-1])[::-1]
    share = np.r_[hidden[0], hidden[0], hidden, 0]
    bare = rise.copy()
    bare[:TIP] -= removed + share * (rise - floor)[:TIP]
    return bare


def _carried_through(edge: Array, y: Array) -> float:
    """The edge at the centreline. It goes on as it was, but a fillet or a strake does not."""
    inner = (edge[2] - edge[12]) / (y[12] - y[2])
    outer = (edge[OUTER.start] - edge[TIP - 1]) / (y[TIP - 1] - y[OUTER.start])
    return float(edge[0] + y[0] * min(inner, max(outer, 0)))
