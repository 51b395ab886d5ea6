"""A leading or trailing edge without what is mounted on it.

An edge is its x at each station, signed so that larger values lie further out from the surface. Nacelles,
fairings and tanks can only push it outwards, so each step here only ever brings it in.
"""

import numpy as np

from aerogen.shapes.aircraft.reading.view import ramp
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


def bare(edge: Array, y: Array, steepest: float) -> Array:
    """The edge without its bumps, and without any part near the root whose slope passes `steepest`."""
    trend = _trend(_bridged(edge), y)
    rise = _without_shoulder(edge - trend, y[1] - y[0], steepest)
    rise[TIP:] = 0  # neither a tip tank nor a rounded tip may carry a bridge
    return np.minimum(edge, trend + _bridged(rise))


def carried_through(edge: Array, y: Array) -> float:
    """The edge at the centreline. It goes on as it was, but no fillet or strake steepens it."""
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
    """Remove what stands out all the way to the root, where no bridge can land.

    Followed inwards, a rear engine or a tailplane that touches begins with a step and then levels off,
    whereas a strake keeps growing. Inboard of such a step the edge keeps to its trend.
    """
    floor = np.minimum.accumulate(rise)  # what the root does not share is left to the bridges
    growth = -np.diff(floor[: TIP + 1])
    steps = floor[: TIP - STEP] - floor[STEP:TIP]
    levelling = steps - np.minimum.accumulate(steps) - 0.5 * STEP * spacing
    abrupt = ramp(growth - steepest * spacing, 0.2, 0.2 + 0.5 * steepest * spacing)
    abrupt[STEP - 1 : -1] = np.maximum(abrupt[STEP - 1 : -1], ramp(levelling, 1.5, 4))
    hidden = np.maximum.accumulate(abrupt[::-1])[::-1]
    removed = np.cumsum((growth * hidden)[::-1])[::-1] + hidden * (rise - floor)[:TIP]
    return np.r_[rise[:TIP] - removed, rise[TIP:]]
