"""The skins of an airframe's parts, as (rings, points, 3) closed rings that all turn the same way."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.kind import Array

CHORD_POINTS = 19  # to each side of a section
RING_POINTS = 32
BLUNTEST = 0.02  # a pointed body ends in a ring of this share of its width
INTAKE, INTAKE_DEPTH = 0.82, 0.35  # shares of the radius at the lip


def section(thickness_ratio: float, camber: float) -> Array:
    """(points, 2) a NACA four-digit section of unit chord, with its camber at 40 % and a blunt trailing edge.

    Thickness is laid off vertically, so that the section covers exactly its chord from above.
    """
    x = (1 - np.cos(np.linspace(0, np.pi, CHORD_POINTS))) / 2
    half = (
        5
        * thickness_ratio
        * (0.2969 * np.sqrt(x) - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1015 * x**4)
    )
    mean = camber * (1 - ((x - 0.4) / np.where(x < 0.4, 0.4, 0.6)) ** 2)
    return np.r_[np.c_[x, mean - half][::-1], np.c_[x, mean + half][1:]]


def half_surface(surface: Surface, *, camber: float = 0.0) -> Array:
    """Rings from root to tip. Twist shears each about its quarter chord, which leaves the top view alone."""
    along, up = section(surface.thickness_ratio, camber).T
    twist = np.tan(np.radians(surface.washout_deg) * surface.y / surface.y[-1])[:, None]
    chord = surface.chord[:, None]
    x, z = surface.leading_edge[:, None] + chord * along, chord * (up + twist * (along - 0.25))
    return np.stack(np.broadcast_arrays(x, surface.y[:, None], z), axis=-1)


def whole_surface(surface: Surface, height: float, *, camber: float = 0.0) -> Array:
    """Rings from the port tip to the starboard one."""
    starboard = half_surface(surface, camber=camber) + np.array([0, 0, height])
    return np.concatenate([starboard[:0:-1] * (1, -1, 1), starboard])


def upright(fin: Surface, height: float) -> Array:
    x, span, thickness = np.moveaxis(half_surface(fin), -1, 0)
    return np.stack([x, -thickness, span + height], axis=-1)


def tube(body: Body, height: Array | float) -> Array:
    """Round rings about an axis at `height`, which may vary from station to station."""
    return _rings(body.x, np.maximum(body.half_width, BLUNTEST * body.width / 2), body.y, height)


def cowl(nacelle: Body, height: float) -> Array:
    """A tube whose front turns inwards as an intake."""
    lip, front = max(nacelle.half_width[0], BLUNTEST * nacelle.width / 2), nacelle.x[0]
    depth = min(INTAKE_DEPTH * lip, nacelle.length / 4)
    intake = _rings(np.array([front + depth, front]), np.full(2, INTAKE * lip), nacelle.y, height)
    return np.concatenate([intake, tube(nacelle, height)])


def triangles(rings: Array) -> tuple[Array, Array]:
    """Vertices and outward faces of the closed skin through `rings`."""
    count, points, _ = rings.shape
    here = np.arange(count * points).reshape(count, points)
    beside = np.roll(here, -1, axis=1)
    sides = [(here[:-1], beside[:-1], beside[1:]), (here[:-1], beside[1:], here[1:])]
    # Each end is closed by a ladder across the ring, since a fan would leave a cambered section.
    low = np.arange((points - 1) // 2)
    high = points - 1 - low
    ladder = np.r_[np.c_[low, low + 1, high], np.c_[low + 1, high - 1, high][low + 1 < high - 1]]
    faces = [np.stack(side, axis=-1).reshape(-1, 3) for side in sides]
    return rings.reshape(-1, 3), np.concatenate([*faces, ladder[:, ::-1], ladder + here[-1, 0]])


def _rings(x: Array, radius: Array, y: float, height: Array | float) -> Array:
    angle = np.linspace(0, 2 * np.pi, RING_POINTS, endpoint=False)
    radius = radius[:, None]
    around = y + radius * np.cos(angle), np.reshape(height, (-1, 1)) + radius * np.sin(angle)
    return np.stack(np.broadcast_arrays(x[:, None], *around), axis=-1)
