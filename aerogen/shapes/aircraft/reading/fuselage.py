"""The fuselage: the body that widens from the nose to the wing and narrows from there to the tail."""

from dataclasses import replace

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.aircraft.reading.view import View, X, ramp
from aerogen.shapes.kind import Array

_EVEN = np.linspace(0, 1, 81)
STATIONS = (_EVEN + (1 - np.cos(np.pi * _EVEN)) / 2) / 2  # shares of the length, closer at the ends
NEEDLE = 0.5  # cells: a probe or fin thinner than twice this counts towards the length only in part
THINNEST = 0.3  # cells: half the width of a boom too thin to see
WIDEST = 0.11  # half-width over length
FLARE = 0.13  # a side that spreads faster than this, behind the nose, belongs to the wing
BOAT_TAIL = 0.25  # the steepest that a hidden side narrows


def read_fuselage(view: View) -> Body:
    nose, end = _ends(view)
    x = nose + (end - nose) * STATIONS
    seen = view.half_widths(x)
    wing = int(np.argmax(np.minimum(seen, 0.5 * seen.max()) * 1e3 + seen))
    # Canards, propellers, rear engines and the tailplane stand out from a side that falls away from the wing.
    fore = np.minimum.accumulate(seen[wing::-1])[::-1]
    aft = np.minimum.accumulate(np.maximum(seen[wing:], 0))
    half_width = np.minimum(np.r_[fore[:-1], aft], _width_at_wing(fore, end - nose))
    anchors = np.where(x < end - 2, half_width + BOAT_TAIL * x, np.inf)  # a blunt end anchors nothing
    half_width = np.minimum(half_width, np.minimum.accumulate(anchors[::-1])[::-1] - BOAT_TAIL * x)
    half_width = np.maximum(half_width, THINNEST)
    half_width[0], half_width[-1] = 0, min(half_width[-1], half_width[-2])
    return Body(x, half_width)


def narrowed_under(fuselage: Body, tail: Surface) -> Body:
    """The fuselage with a straight taper where the tailplane hides it."""
    x, half_width = fuselage.x, fuselage.half_width
    front, back = tail.leading_edge[1], min(tail.leading_edge[1] + tail.chord[1] + 1, x[-1])
    first, last = np.interp([front, back], x, half_width)
    taper = np.interp(x, [front, back], [first, last])
    return replace(
        fuselage, half_width=np.where((x > front) & (x < back), np.minimum(half_width, taper), half_width)
    )


def _ends(view: View) -> tuple[float, float]:
    step = 0.125
    x = np.arange(0, X[-1, 0], step)
    solid = ramp(np.interp(x, X[:, 0], view.depth[:, 0]), 0, NEEDLE)
    nose = x[-1] + step / 2 - step * np.maximum.accumulate(solid).sum() - NEEDLE / 2
    end = step * np.maximum.accumulate(solid[::-1]).sum() - step / 2 + NEEDLE / 2
    if end - nose < 8:
        raise ShapeError("the outline has no body along its centreline")
    return float(nose), float(end)


def _width_at_wing(fore: Array, length: float) -> float:
    """The half-width where the side, followed from the nose, turns outwards into the wing."""
    share = STATIONS[: len(fore)]
    slender = length * (FLARE * share + 0.1 * (1 - np.exp(-share / 0.07)))
    room = slender - fore
    weight = np.exp((room - room.max()) / 0.25)  # a soft maximum, so that two corners do not swap abruptly
    return float(np.clip(weight @ fore / weight.sum(), 0.02 * length, WIDEST * length))
