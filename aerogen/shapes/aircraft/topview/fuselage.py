"""Reads the fuselage from a top view.

It is the body that widens from the nose to the wing and narrows from there to the tail.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.aircraft.topview.cuts import View, X
from aerogen.shapes.blending import ramp
from aerogen.shapes.kind import Array

_EVEN = np.linspace(0, 1, 81)
STATIONS = (_EVEN + (1 - np.cos(np.pi * _EVEN)) / 2) / 2  # shares of the length, closer at the ends
NEEDLE = 0.5  # cells: a probe or fin thinner than twice this counts towards the length only in part
SHORTEST = 8  # cells
THINNEST = 0.3  # cells: half the width of a boom too thin to see
NARROWEST, BURIED, WIDEST = 0.02, 0.07, 0.13  # half-widths over length; the second is a flying wing's
BOAT_TAIL = 0.22  # the steepest that a hidden side narrows
FILLET = 0.04  # share of the length, ahead of the wing and behind it, that its fairing may widen
PYLONS = 1.05  # width behind the wing over that ahead: any more may be the pylons of rear engines
FAIRING = 1.5  # stations over which the side is smoothed


def read_fuselage(view: View) -> tuple[Body, float]:
    """The fuselage, and the y at which the wing leaves it or its fairing."""
    nose, end = _ends(view)
    x = nose + (end - nose) * STATIONS
    seen = view.half_widths(x)
    # Canards, propellers, rear engines and the tailplane stand out from a side that falls away from the wing.
    wing = int(seen.argmax())
    fore, aft = np.minimum.accumulate(seen[wing::-1])[::-1], np.minimum.accumulate(seen[wing:])
    half_width = np.r_[fore[:-1], aft]
    widest, side = _width_at_wing(x, fore, aft, view.reach())
    half_width = np.minimum(half_width, widest)
    anchors = np.where(x < end - 2, half_width + BOAT_TAIL * x, np.inf)  # a blunt end anchors nothing
    half_width = np.minimum(half_width, np.minimum.accumulate(anchors[::-1])[::-1] - BOAT_TAIL * x)
    half_width = np.maximum(half_width, THINNEST)
    half_width[0] = 0
    return Body(x, half_width), side


def faired(fuselage: Body, tail: Surface | None) -> Body:
    """The fuselage tapered where the tailplane hides it, and without the corners that reading left."""
    x, half_width = fuselage.x, fuselage.half_width
    if tail is not None:
        front, back = tail.leading_edge[1], tail.leading_edge[1] + tail.chord[1] + 1
        first, last = np.interp([front, back], x, half_width)
        last -= ramp(back, x[-1] - 3, x[-1]) * max(last - 0.6 * first, 0)  # the end itself is hidden
        taper = np.interp(x, [front, min(back, x[-1])], [first, last])
        half_width = np.where(x > front, np.minimum(half_width, taper), half_width)
    smooth = ndimage.gaussian_filter1d(half_width, FAIRING, mode="nearest")
    return replace(fuselage, half_width=half_width + ramp(STATIONS, 0, 0.06) * (smooth - half_width))


def _ends(view: View) -> tuple[float, float]:
    step = 0.125
    x = np.arange(0, X[-1, 0], step)
    solid = ramp(np.interp(x, X[:, 0], view.depth[:, 0]), 0, NEEDLE)
    nose = x[-1] + step / 2 - step * np.maximum.accumulate(solid).sum() - NEEDLE / 2
    end = step * np.maximum.accumulate(solid[::-1]).sum() - step / 2 + NEEDLE / 2
    if end - nose < SHORTEST:
        raise ShapeError("it has no body along its centreline")
    return float(nose), float(end)


def _width_at_wing(x: Array, fore: Array, aft: Array, reach: float) -> tuple[float, float]:
    """Returns the half-width under the wing, and that of the corner where the side meets the wing.

    A lengthwise cut shortens quickly as it moves out through the fuselage, and slowly through the wing. The
    corner is where it has lost most length, less a penalty for each cell that it has moved out. The penalty
    is higher for slender aircraft, whose wings are more swept. Length lost aft counts half, since it may be a
    rear engine's.
    """
    length = x[-1] - x[0]
    y = np.linspace(0, WIDEST * length, 160)
    front = np.interp(y, fore, x[: len(fore)])
    back = np.interp(y, aft[::-1], x[::-1][: len(aft)])
    gain = front - back / 2 - (2.5 + 1.1 * length / reach) * y
    weight = np.exp(gain - gain.max())  # a soft maximum, so that two corners do not swap abruptly
    weight /= weight.sum()
    ahead, behind = np.interp([front - FILLET * length, back + FILLET * length], x, np.r_[fore[:-1], aft])
    clear = np.clip(behind, ahead, PYLONS * ahead)
    all_wing = ramp(weight @ (back - front) / length, 0.7, 0.9)
    least = length * (NARROWEST + all_wing * (BURIED - NARROWEST))
    return float(max(weight @ np.minimum(clear, y), least)), float(max(weight @ y, least))
