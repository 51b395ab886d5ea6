"""Finds which part of an airframe carries another, and where: a nacelle on the wing, or a T-tail on a fin.

Where the two do not overlap, a pylon joins them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates

from aerogen.shapes.aircraft.airframe import Airframe, Body, Part, Surface
from aerogen.shapes.aircraft.skins import (
    PartSkin,
    Spacing,
    blunted,
    blunted_body,
    cosine_spaced,
    round_section,
    sides,
    tube,
    upward,
)
from aerogen.shapes.kind import Array

PYLON = 0.14  # its greatest thickness, over a body's width or its own chord
_STATIONS = np.linspace(0.02, 0.98, 33)
_CHORDWISE = np.linspace(0.08, 0.72, 9)  # where a section is thick enough to hold a pylon
_LENGTHWISE = np.array([0.26, 0.85])  # where a nacelle is, behind its intake
_PYLON_SECTION = Surface(np.zeros(1), np.zeros(1), np.ones(1), thickness_ratio=np.ones(1))
_CORE, _FIRM = 0.6, 0.9  # of the way to the skin: where a pylon ends, and what counts in an overlap


@dataclass(frozen=True)
class Mount:
    """Where a part is carried. Both points lie inside their parts, so a strut between them joins the two."""

    carrier: str  # a name from `Airframe.parts`
    station: float  # the share of the carrier's span, or of its length
    on_carrier: Array  # (3,)
    on_part: Array  # (3,)
    gap: float  # between their skins, roughly; negative where they overlap


class _Inside(NamedTuple):
    """Points inside a part."""

    points: Array  # (n, 3)
    depth: Array  # below the skin, across the stream
    station: Array


def mounts(airframe: Airframe) -> dict[str, Mount]:
    """The mount of every part but the first, which is the fuselage or else the wing. Carriers come first.

    The parts are joined by the shortest gaps (Prim's algorithm), so each has a path to the first. Of several
    parts that one overlaps, the first to be joined carries it.
    """
    cores = {name: _core(part) for name, part in airframe.parts()}
    boxes = {name: _box(part) for name, part in airframe.parts()}
    joined, *loose = cores
    found: dict[str, Mount] = {}
    best: dict[str, Mount] = {}
    while loose:
        for name in loose:
            if name not in best or best[name].gap > _apart(boxes[joined], boxes[name]):
                mount = _mount(joined, cores[joined], cores[name])
                best[name] = min(best.get(name, mount), mount, key=lambda each: each.gap)
        joined = min(loose, key=lambda name: max(best[name].gap, 0))
        loose.remove(joined)
        found[joined] = best[joined]
    return found


def pylons(airframe: Airframe, spacing: Spacing, *, everywhere: bool = False) -> Iterator[PartSkin]:
    """A pylon for each part that does not overlap its carrier, or for every part. It has that part's name."""
    parts = dict(airframe.parts())
    for name, mount in mounts(airframe).items():
        if mount.gap > 0 or everywhere:
            ends = (_core(parts[mount.carrier]), mount.on_carrier), (_core(parts[name]), mount.on_part)
            yield _pylon(name, ends, spacing)


class _BodyCore:
    """The inside of a body, well clear of its skin, where a pylon may end."""

    def __init__(self, body: Body) -> None:
        self.body = blunted_body(body)
        self.ends = body.x[0] + body.length * _STATIONS[[0, -1]]
        cut = body.resampled(body.x[0] + body.length * _STATIONS)
        self.samples = np.c_[cut.x, np.full(len(cut.x), body.y), cut.z]

    def nearest(self, points: Array) -> _Inside:
        """The points of its core on the way from its axis to `points`."""
        cut = self.body.resampled(np.clip(points[:, 0], *self.ends))
        axis, radii = np.c_[np.full(len(cut.x), cut.y), cut.z], np.c_[cut.half_width, cut.half_height]
        away = points[:, 1:] - axis + 1e-14
        # How many times further out than the skin each point is.
        reach = np.linalg.norm(away / radii, ord=cut.exponent, axis=1)
        inside = np.minimum(reach, _CORE)
        depth = np.where(reach > _CORE, np.hypot(*away.T) / reach, radii.min(axis=1)) * (_FIRM - inside)
        core = np.c_[cut.x, axis + away * (inside / reach)[:, None]]
        return _Inside(core, depth, (cut.x - self.body.x[0]) / self.body.length)

    def seat(self, point: Array) -> tuple[Array, float]:
        """The range of x that a pylon may take about a point of the core, and its greatest thickness."""
        usual = self.body.x[0] + self.body.length * _LENGTHWISE
        return np.array([min(usual[0], point[0]), max(usual[1], point[0])]), PYLON * self.body.width


class _SurfaceCore:
    """The thick part of a lifting surface's mean surface, where a pylon may end."""

    def __init__(self, surface: Surface) -> None:
        self.surface = blunted(surface.resampled(np.unique(surface.along), of=surface.along))
        self.along, self.upward = self.surface.along, upward(self.surface)
        self.spine = np.c_[self.surface.y, self.surface.z]
        self.mean, self.half = sides(self.surface, _CHORDWISE)
        self.surface = replace(self.surface, sections=np.zeros(0))  # which are slow to interpolate
        stations, x = np.meshgrid(_STATIONS * self.along[-1], _CHORDWISE[::2])
        cut = self.surface.resampled(stations.ravel(), of=self.along)
        self.samples = np.c_[cut.leading_edge + cut.chord * x.ravel(), cut.y, cut.z]

    def nearest(self, points: Array) -> _Inside:
        """The points of its mean surface that are nearest to `points`, and clear of its edges."""
        station = self._station(points)
        cut = self.surface.resampled(station, of=self.along)
        x = np.clip((points[:, 0] - cut.leading_edge) / cut.chord, *_CHORDWISE[[0, -1]])
        up = np.column_stack([np.interp(station, self.along, each) for each in self.upward.T])
        place = (
            np.interp(station, self.along, range(len(self.along))),
            np.interp(x, _CHORDWISE, range(len(_CHORDWISE))),
        )
        mean, half = (
            map_coordinates(each, place, order=1, mode="nearest") for each in (self.mean, self.half)
        )
        core = np.c_[cut.leading_edge + cut.chord * x, np.c_[cut.y, cut.z] + mean[:, None] * up]
        to_ends = np.minimum(station, self.along[-1] - station)
        return _Inside(core, np.minimum(_FIRM * half, to_ends), station / self.along[-1])

    def seat(self, point: Array) -> tuple[Array, float]:
        cut = self.surface.resampled(self._station(point[None]), of=self.along)
        thickness = float((cut.thickness_ratio * cut.chord)[0])
        return cut.leading_edge + cut.chord * _CHORDWISE[[0, -1]], _CORE * thickness

    def _station(self, points: Array) -> Array:
        steps, lengths = np.diff(self.spine, axis=0), np.diff(self.along)
        away = points[:, None, 1:] - self.spine[:-1]
        shares = np.clip(np.einsum("psk,sk->ps", away, steps) / lengths**2, 0, 1)
        panel = np.square(away - shares[..., None] * steps).sum(axis=-1).argmin(axis=1)
        station = self.along[panel] + shares[np.arange(len(points)), panel] * lengths[panel]
        return np.clip(station, *(self.along[-1] * _STATIONS[[0, -1]]))


_Core = _BodyCore | _SurfaceCore


def _core(part: Part) -> _Core:
    return _BodyCore(part) if isinstance(part, Body) else _SurfaceCore(part)


def _box(part: Part) -> Array:
    """(2, 3) the least and the greatest x, y and z of a part, with room for a surface's thickness."""
    corners = part.corners()
    room = 0 if isinstance(part, Body) else (part.thickness_ratio * part.chord).max()
    return np.array([corners.min(axis=0) - room, corners.max(axis=0) + room])


def _apart(box: Array, other: Array) -> float:
    return float(np.linalg.norm(np.maximum(box[0] - other[1], other[0] - box[1]).clip(0)))


def _mount(name: str, carrier: _Core, part: _Core) -> Mount:
    """Finds the closest points of two parts' cores by alternating projections, from many starts."""
    held = part.nearest(np.r_[carrier.nearest(part.samples).points, carrier.samples])
    holding = carrier.nearest(held.points)
    apart = held.points - holding.points
    across, along = np.hypot(*apart[:, 1:].T) - held.depth - holding.depth, np.abs(apart[:, 0])
    level = along < 0.1 * (held.depth + holding.depth)
    gaps = np.where(level, across, np.hypot(np.maximum(across, 0), along))
    best = gaps.argmin()
    return Mount(
        name, float(holding.station[best]), holding.points[best], held.points[best], float(gaps[best])
    )


def _pylon(name: str, ends: tuple[tuple[_Core, Array], ...], spacing: Spacing) -> PartSkin:
    """A streamlined plate between a point in each of two cores, or a rod if one is behind the other."""
    (_, start), (_, end) = ends
    seats, thicknesses = zip(*(core.seat(point) for core, point in ends), strict=True)
    chord = min(np.ptp(seat) for seat in seats)
    thickness, twin = min(*thicknesses, PYLON * chord), bool(max(start[1], end[1]) > 1e-9 * chord)
    apart = end - start
    if np.hypot(*apart[1:]) < max(0.2 * abs(apart[0]), thickness / 2):
        fore, aft = sorted((start, end), key=lambda point: point[0])
        rod = tube(
            Body(np.array([-thickness, thickness]), np.full(2, thickness / 2)), Spacing(spacing.chordwise)
        )
        return PartSkin(name, rod + np.array([fore, aft])[:, None], False, twin)
    x = cosine_spaced(spacing.chordwise)
    [half] = _PYLON_SECTION.profiles(x)[1]
    x, across = round_section(x, x), round_section(-half, half)
    normal = np.r_[0, -apart[2], apart[1]] / np.hypot(*apart[1:])
    # Both ends lie as near as they can to the middle of the shorter seat, and take in their own point.
    middle = min(seats, key=np.ptp).mean()
    rings = []
    for (core, point), seat in zip(ends, seats, strict=True):
        front = np.clip(middle - chord / 2, seat[0], seat[1] - chord)
        front = np.clip(front, point[0] - 0.9 * chord, point[0] - 0.05 * chord)
        fore, aft = edges = np.c_[[front, front + chord], np.tile(point[1:], (2, 1))]
        # Each end tilts to stay inside a twisted section or a narrowing body, in the pylon's own plane.
        drift = np.diff(core.nearest(edges).points, axis=0)[0]
        drift[0] = 0
        drift -= (drift @ normal) * normal
        line = fore + np.outer(x, aft - fore) + np.outer(x - (point[0] - front) / chord, drift)
        rings.append(line + np.outer(thickness * across, normal))
    shares = spacing.between(np.array([0, np.linalg.norm(apart)])) / np.linalg.norm(apart)
    return PartSkin(name, rings[0] + shares[:, None, None] * (rings[1] - rings[0]), True, twin)
