"""The skin of each part of an airframe, as a (rings, points, 3) array of closed rings.

The STL and the STEP are both made from these. A surface's ring runs from the trailing edge forwards along its
lower side, and back along its upper side. A body's starts to starboard, and passes over the top.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.kind import Array

BLUNTEST = 0.02  # a pointed body ends in a ring of this share of its width
LEAST_CHORD = 0.005  # a pointed surface ends in a section of this share of its greatest chord
SHARP = 5e-5  # of the chord: a trailing edge of less than this half-thickness is sharp
INTAKE, INTAKE_DEPTH = 0.82, 0.35  # shares of the radius at the lip
STEEPEST = np.radians(70)  # between a section and the normal to the span, beyond which the surface thins
MIRROR = np.array([1, -1, 1])


@dataclass(frozen=True)
class Spacing:
    """How finely skins are divided."""

    chordwise: int = 18  # panels on each side of a section, closest at both edges
    longest: float = np.inf  # the greatest distance between rings

    @property
    def around(self) -> int:
        """The points round a body, which include its top, its bottom and its sides."""
        return 4 * math.ceil(self.chordwise * 4 / 9)

    def between(self, stations: Array) -> Array:
        """The stations, with each long step divided evenly."""
        steps = np.maximum(np.ceil(np.diff(stations) / self.longest), 1)
        ends = np.r_[0, np.cumsum(steps)]
        return np.interp(np.arange(ends[-1] + 1), ends, stations)


ROUGH = Spacing(9)  # which is enough at the size of a picture


class PartSkin(NamedTuple):
    name: str  # of the part
    rings: Array
    lifting: bool  # whether its rings are aerofoil sections
    twin: bool  # whether its mirror image is another piece of the aircraft
    creases: tuple[int, ...] = ()  # the rings at which it turns sharply

    def mirrored(self) -> "PartSkin":
        """Its twin to port, with the rings in reverse order so that it still faces outwards."""
        creases = tuple(len(self.rings) - 1 - ring for ring in reversed(self.creases))
        return self._replace(rings=self.rings[::-1] * MIRROR, creases=creases)


def skins(airframe: Airframe, spacing: Spacing) -> Iterator[PartSkin]:
    """Every part on the centreline, whole, and every part to starboard."""
    for name, part in airframe.parts():
        if isinstance(part, Body):
            duct = intake(part, spacing) if name.startswith("nacelle") else []
            rings = np.array([*duct, *tube(part, spacing)])
            yield PartSkin(name, rings, False, part.mirrored, (1, 2) if duct else ())
        elif part.crosses_centreline:
            rings = whole_surface(part, spacing)
            yield PartSkin(name, rings, True, False, (len(rings) // 2,))
        else:
            yield PartSkin(name, half_surface(part, spacing), True, part.mirrored)


@lru_cache(maxsize=1)
def rough_skins(airframe: Airframe) -> list[PartSkin]:
    """They are remembered, since an aircraft's three views and its 3D view are drawn from them in turn."""
    return list(skins(airframe, ROUGH))


def with_twins(parts: list[PartSkin]) -> list[PartSkin]:
    return parts + [skin.mirrored() for skin in parts if skin.twin]


def cosine_spaced(panels: int) -> Array:
    """Shares of the chord, closest at both edges."""
    return (1 - np.cos(np.linspace(0, np.pi, panels + 1))) / 2


def round_section(lower: Array, upper: Array) -> Array:
    """Joins values on the two sides, each from the leading edge, in the order of a ring."""
    return np.concatenate([lower[..., ::-1], upper[..., 1:]], axis=-1)


def sides(surface: Surface, x: Array) -> tuple[Array, Array]:
    """(sections, points) the twisted mean line and half the thickness, at shares `x` of the chord."""
    camber, half = surface.profiles(x)
    mean = camber - np.outer(np.tan(np.radians(surface.twist_deg)), x - 0.25)
    return surface.chord[:, None] * mean, surface.chord[:, None] * half


def upward(surface: Surface) -> Array:
    """(sections, 2) the step in y and z that moves a point one unit away from each chord, to its upper side.

    All the sections are cut parallel, so that none can cross its neighbour at a bend: upright for a wing, and
    across the mean direction for a fin. Each is stretched to keep the thickness at right angles to the span.
    """
    (out, up), lengths = surface.spanwise, np.diff(surface.along)
    leans = np.arccos(np.clip((out * np.diff(surface.y) + up * np.diff(surface.z)) / lengths, -1, 1))
    lean = np.convolve(leans * lengths, [1, 1]) / np.convolve(lengths, [1, 1])
    return np.outer(1 / np.cos(np.minimum(lean, STEEPEST)), [-up, out])


def blunted(surface: Surface) -> Surface:
    """The surface with no section of zero chord."""
    chord = np.maximum(surface.chord, LEAST_CHORD * surface.chord.max())
    return replace(surface, chord=chord, leading_edge=surface.leading_edge - (chord - surface.chord) / 2)


def blunted_body(body: Body) -> Body:
    """The body with no section of zero width or height."""
    least = BLUNTEST * (min(body.width, body.height) or body.width) / 2
    up = np.maximum(body.half_height, least)
    return replace(body, half_width=np.maximum(body.half_width, least), top=body.z + up, bottom=body.z - up)


def half_surface(surface: Surface, spacing: Spacing) -> Array:
    """Rings from root to tip."""
    along = surface.along
    surface = blunted(surface.resampled(spacing.between(np.unique(along)), of=along))
    x = cosine_spaced(spacing.chordwise)
    mean, half = sides(surface, x)
    # The trailing edge is sharp all along or else nowhere, and the two sides never cross ahead of it.
    least = SHARP * surface.chord[:, None]
    is_sharp = (half[:, -1:] < least).all()
    half = np.maximum(half, least * x)
    half[:, -1] *= not is_sharp
    x, off = round_section(x, x), round_section(mean - half, mean + half)
    out, up = upward(surface).T[..., None]
    x = surface.leading_edge[:, None] + surface.chord[:, None] * x
    return np.stack([x, surface.y[:, None] + off * out, surface.z[:, None] + off * up], axis=-1)


def whole_surface(surface: Surface, spacing: Spacing) -> Array:
    """Rings from the port tip to the starboard one."""
    starboard = half_surface(surface, spacing)
    return np.concatenate([starboard[:0:-1] * MIRROR, starboard])


def tube(body: Body, spacing: Spacing) -> Array:
    """Rings from nose to tail."""
    body = blunted_body(body).resampled(spacing.between(body.x))
    angle = np.linspace(0, 2 * np.pi, spacing.around, endpoint=False)
    waves = np.array([np.cos(angle), np.sin(angle)]).round(15)
    across, up = waves / (np.abs(waves) ** body.exponent).sum(axis=0) ** (1 / body.exponent)
    y = body.y + body.half_width[:, None] * across
    z = body.z[:, None] + body.half_height[:, None] * up
    return np.stack(np.broadcast_arrays(body.x[:, None], y, z), axis=-1)


def intake(nacelle: Body, spacing: Spacing) -> list[Array]:
    """The two rings that turn a nacelle's front inwards, or none if it bends too sharply to have room."""
    nacelle = blunted_body(nacelle)
    lip, front = min(nacelle.half_width[0], nacelle.half_height[0]), nacelle.x[0]
    floor = front + min(INTAKE_DEPTH * lip, nacelle.length / 4)
    cowl = nacelle.resampled(np.r_[floor, nacelle.x[nacelle.x < floor]])
    top, bottom = cowl.top.min(), cowl.bottom.max()
    if top - bottom < INTAKE * 2 * nacelle.half_height[0]:
        return []
    out, up = np.full(2, INTAKE * cowl.half_width.min()), np.full(2, INTAKE * (top - bottom) / 2)
    middle = (top + bottom) / 2
    duct = Body(np.array([front, floor]), out, nacelle.y, middle + up, middle - up, nacelle.exponent)
    return list(tube(duct, Spacing(spacing.chordwise))[::-1])


def triangles(rings: Array) -> tuple[Array, Array]:
    """Vertices and outward faces of the closed skin through `rings`.

    The two sides of a ring are divided alike, so that a thin twisted section's cannot cross, and so are
    the two halves of a part on the centreline.
    """
    count, points, _ = rings.shape
    here = np.arange(count * points).reshape(count, points)
    beside = np.roll(here, -1, axis=1)
    quads = np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1)
    vertices = rings.reshape(-1, 3)
    if points % 2:
        turned = (np.arange(points) < points // 2) ^ (rings[:-1, points // 2, 1:2] < -1e-12)
    else:
        turned = vertices[quads, 1].sum(axis=-1) < 0
    quads = np.where(turned[..., None], np.roll(quads, 1, axis=-1), quads).reshape(-1, 4)
    # Each end is closed by a ladder across the ring, since a fan would leave a cambered section.
    low = np.arange((points - 1) // 2)
    high = points - 1 - low
    ladder = np.r_[np.c_[low, low + 1, high], np.c_[low + 1, high - 1, high][low + 1 < high - 1]]
    return vertices, np.r_[quads[:, :3], quads[:, [0, 2, 3]], ladder[:, ::-1], ladder + here[-1, 0]]
