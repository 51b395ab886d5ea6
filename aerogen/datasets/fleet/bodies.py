"""Fuselages, nacelles and stores. Lengths are in fuselage lengths."""

from dataclasses import replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.kind import Array

_STATIONS = (1 - np.cos(np.linspace(0, np.pi, 65))) / 2


def fuselage(
    width: float,
    *,
    nose: float,
    bluntness: float,
    cone: float,
    fullness: float,
    end: float,
    waist: float = 1.0,
) -> Body:
    """A nose, a parallel cabin and a tail cone, of lengths `nose` and `cone`.

    `bluntness` is 1 for an ogive and 2 for an ellipse. `fullness` is 1 for a straight cone and 2 for a
    parabola; `waist` above 1 hollows it into a boom. `end` is the last width as a share of the greatest.
    """
    fore = np.clip(1 - _STATIONS / nose, 0, 1)
    aft = np.clip(1 - (1 - _STATIONS) / cone, 0, 1)
    profile = (1 - fore**2) ** (1 / bluntness) * (end + (1 - end) * (1 - aft**fullness) ** waist)
    return Body(_STATIONS, profile * width / 2)


def widened(body: Body, width: float, *, start: float, stop: float, rise: float, fall: float) -> Body:
    """`body` swollen to `width` by intakes or a fairing, which blend in over `rise` and out over `fall`."""
    blend = _smoothstep((body.x - start) / rise) * _smoothstep((stop - body.x) / fall)
    return replace(body, half_width=body.half_width + blend * np.maximum(width / 2 - body.half_width, 0))


def with_spinner(body: Body, *, length: float, width: float) -> Body:
    """With its first `length` drawn in to a propeller's spinner."""
    spinner = np.minimum(width / 2 * np.sqrt(body.x / length), body.half_width)
    cowl = _smoothstep((body.x - length) / 0.03)
    return replace(body, half_width=spinner + cowl * (body.half_width - spinner))


def underwing_fan(wing: Surface, y: float, *, width: float, overhang: float) -> Body:
    """A turbofan whose intake is `overhang` widths ahead of the wing, and whose core runs in under it."""
    x = np.array([0, 0.1, 0.3, 0.6, 0.9, 1.1, 1.5]) * overhang * width
    profile = np.array([0.84, 0.95, 1, 0.97, 0.8, 0.55, 0.25])
    return Body(_leading_edge(wing, y) - overhang * width + x, profile * width / 2, y)


def rear_fan(body: Body, *, front: float, width: float, length: float, gap: float) -> Body:
    """A turbofan beside the tail cone. Its pylon is not drawn, so `gap` is negative: they overlap."""
    x = front + np.array([0, 0.1, 0.3, 0.55, 0.8, 1]) * length
    profile = np.array([0.8, 0.95, 1, 1, 0.85, 0.55])
    side = float(np.interp(front + 0.45 * length, body.x, body.half_width))
    return Body(x, profile * width / 2, side + (0.5 + gap) * width)


def wing_pod(wing: Surface, y: float, *, width: float, ahead: float, behind: float) -> Body:
    """A propeller's nacelle or a store, from `ahead` of the wing to `behind` its trailing edge."""
    front = _leading_edge(wing, y) - ahead
    length = ahead + float(np.interp(y, wing.y, wing.chord)) + behind
    x = front + np.array([0, 0.04, 0.1, 0.22, 0.4, 0.65, 0.85, 1]) * length
    profile = np.array([0.05, 0.4, 0.72, 0.95, 1, 0.92, 0.6, 0.12])
    return Body(x, profile * width / 2, y)


def _leading_edge(wing: Surface, y: float) -> float:
    return float(np.interp(y, wing.y, wing.leading_edge))


def _smoothstep(t: Array) -> Array:
    t = np.clip(t, 0, 1)
    return t * t * (3 - 2 * t)
