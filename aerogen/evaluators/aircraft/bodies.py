"""The areas, volumes and centroids of a fuselage, nacelle or pod."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from aerogen.shapes.aircraft.airframe import Body
from aerogen.shapes.kind import Array

# The closure angles at which an afterbody's flow starts to separate, and is separated.
SEPARATION_DEG = (20, 35)
SKIN_BLEND = 0.3  # a point passes gradually from inside a body to outside, so that no area jumps
_QUADRANT, _RING = np.linspace(0, np.pi / 2, 25), np.linspace(0, 2 * np.pi, 41)


def copies(body: Body) -> int:
    return 1 + body.mirrored


@lru_cache(maxsize=16)
def exposure(body: Body, fuselage: Body | None) -> float:
    """How many of a nacelle or pod there are, in effect: its copies, times the share of its skin that adds.

    A fairing that is mostly hidden adds what stands out of the fuselage, less the fuselage's skin under it.
    """
    if fuselage is None or body.y > (body.width + fuselage.width) / 2:
        return copies(body)
    x = np.linspace(body.x[0], body.x[-1], 25)
    own, host = body.resampled(x), fuselage.resampled(x)
    host = replace(host, half_width=host.half_width * np.interp(x, fuselage.x[[0, -1]], (1, 1), 0, 0))
    (girth, hidden), (_, covered) = _girth_within(own, host), _girth_within(host, own)
    return copies(body) * max(1 - (hidden + covered) / girth, 0.0)


def _girth_within(body: Body, other: Body) -> tuple[float, float]:
    """The sum of its stations' girths, and of the parts of them that are inside the other body."""
    across, up = (np.sign(wave) * abs(wave) ** (2 / body.exponent) for wave in (np.cos(_RING), np.sin(_RING)))
    y, z = body.y + np.outer(body.half_width, across), body.z[:, None] + np.outer(body.half_height, up)
    steps = np.hypot(np.diff(y), np.diff(z))
    offsets = (y - other.y, other.half_width), (z - other.z[:, None], other.half_height)
    radius = sum((abs(d) / np.maximum(size, 1e-9)[:, None]) ** other.exponent for d, size in offsets)
    inside = np.clip((1 - radius) / SKIN_BLEND + 0.5, 0, 1)
    return float(steps.sum()), float((steps * (inside[:, 1:] + inside[:, :-1])).sum() / 2)


def diameter(body: Body) -> float:
    """The diameter of a round body with about the same greatest cross-section."""
    return float(2 * _radius(body).max())


def wetted_area(body: Body) -> float:
    return float(_skin_areas(body).sum())


def skin_centre(body: Body) -> float:
    return float(np.average(_midpoints(body.x), weights=_skin_areas(body)))


def volume_centre(body: Body) -> float:
    return float(np.average(_midpoints(body.x), weights=_midpoints(_radius(body)) ** 2 * np.diff(body.x)))


def base_area(body: Body) -> float:
    """The area, from behind, of its blunt end and of whatever closes too steeply for the flow to follow."""
    x = np.linspace(body.x[0], body.x[-1], 25)  # a step shorter than this is lost in the boundary layer
    radius = np.interp(x, body.x, _radius(body))
    closure_deg = np.degrees(np.arctan2(-np.diff(radius), np.diff(x)))
    return float(
        np.pi * (radius[-1] ** 2 - np.interp(closure_deg, SEPARATION_DEG, (0, 1)) @ np.diff(radius**2))
    )


def munk_moment(x: Array, half_size: Array, angle: Array | float = 1.0) -> float:
    """The unstable moment over the dynamic pressure, by slender-body theory, with the flow at `angle`.

    `half_size` is across the flow: the half-width for pitch, and the half-height for yaw.
    """
    return float(2 * np.pi * np.trapezoid(half_size**2 * angle, x))


def _radius(body: Body) -> Array:
    return np.sqrt(np.maximum(body.half_width * body.half_height, 0))


def _skin_areas(body: Body) -> Array:
    """Returns the area between each pair of stations. A waist is bridged, and so saves no mass or drag."""
    across, up = (abs(wave(_QUADRANT)) ** (2 / body.exponent) for wave in (np.cos, np.sin))
    steps = np.hypot(np.outer(body.half_width, np.diff(across)), np.outer(body.half_height, np.diff(up)))
    girth = 4 * steps.sum(axis=1)
    girth = np.minimum(np.maximum.accumulate(girth), np.maximum.accumulate(girth[::-1])[::-1])
    return _midpoints(girth) * np.hypot(np.diff(body.x), np.diff(girth) / (2 * np.pi))


def _midpoints(values: Array) -> Array:
    return (values[:-1] + values[1:]) / 2
