"""A lifting surface: followed from tip to root, and carried through the fuselage to the centreline."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.aircraft.reading.edge import STATIONS, TIP, bare, carried_through
from aerogen.shapes.aircraft.reading.view import View, ramp
from aerogen.shapes.kind import Array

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
