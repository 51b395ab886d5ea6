"""Moves the points of a mesh so that they follow its airframe through a change. v is the number of points.

Each part that changes has a smooth displacement at every point near it, from where that point lies on the
part. A point takes the displacement of the nearest part, blended with the next where the two are as near.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from aerogen.shapes.aircraft.airframe import Airframe, Body, Part, Surface
from aerogen.shapes.blending import smoothstep
from aerogen.shapes.kind import Array

_JUNCTION = 0.012  # of the aircraft's size: the width over which two parts that touch are blended
_FADING = (0.15, 1.0)  # of its size: the distances between which the change dies away, short of a far field
_ON_PLANE = 1e-7  # of its size
_OVERHANG = 0.1  # chords beyond an edge, past which a point moves as the edge does
_DEEPEST = 0.2  # chords from the chord line, past which a point moves as the skin does
_ROOTS = np.linspace(0, 1, 513)  # square roots of the shares of the chord at which sections are tabulated


class Deformation:
    """Displaces (v, 3) `points`, on either side of the centreline and in the axes and unit of `airframe`."""

    def __init__(self, airframe: Airframe, points: Array) -> None:
        size = airframe.size
        self._side = np.sign(points[:, 1]) * (np.abs(points[:, 1]) > _ON_PLANE * size)
        self._points = np.c_[points[:, 0], np.abs(points[:, 1]), points[:, 2]]
        self._parts = dict(airframe.parts())
        gaps = np.array([_placed(part, self._points).gap for part in self._parts.values()])
        nearest = gaps.min(axis=0)
        weights = smoothstep(1 - (gaps - nearest) / (_JUNCTION * size + 2 * nearest))
        weights *= smoothstep((_FADING[1] - nearest / size) / np.diff(_FADING)) / weights.sum(axis=0)
        self._weights = dict(zip(self._parts, weights, strict=True))
        self._places: dict[str, tuple[Array, _OnBody | _OnSurface]] = {}

    def __call__(self, airframe: Airframe) -> Array:
        """(v, 3) displacements. They are exactly zero on an unchanged part, clear of any junction."""
        moves = np.zeros_like(self._points)
        for name, part in airframe.parts():
            if not all(map(np.array_equal, _values(part), _values(self._parts[name]))):
                if name not in self._places:
                    rows = np.flatnonzero(self._weights[name])
                    self._places[name] = rows, _placed(self._parts[name], self._points[rows])
                rows, place = self._places[name]
                moves[rows] += self._weights[name][rows, None] * place.moves(part)
        moves[:, 1] *= self._side
        return moves


def _values(part: Part) -> list[Array]:
    return [getattr(part, name) for name in part.__match_args__]


def _placed(part: Part, points: Array) -> "_OnBody | _OnSurface":
    return _OnBody(part, points) if isinstance(part, Body) else _OnSurface(part, points)


@dataclass(frozen=True)
class _Between:
    """Where each point lies between two stations."""

    below: Array
    share: Array

    @classmethod
    def of(cls, stations: Array, values: Array) -> "_Between":
        place = np.interp(values, stations, np.arange(len(stations)))
        below = np.minimum(place.astype(int), len(stations) - 2)
        return cls(below, place - below)

    def __call__(self, values: Array) -> Array:
        return values[self.below] + self.share * np.diff(values)[self.below]


class _OnBody:
    """Points by their station on a body, and their offset from its axis."""

    def __init__(self, body: Body, points: Array) -> None:
        x, y, z = points.T
        self._body, self._at = body, _Between.of(body.x, x)
        offset = np.array([y - body.y, z - self._at(body.z)])
        sizes = np.array([self._at(body.half_width), self._at(body.half_height)]).clip(1e-6 * body.width)
        radius = (np.abs(offset / sizes) ** body.exponent).sum(axis=0) ** (1 / body.exponent)
        # A point that is well outside the skin moves as the skin does.
        self._offset = offset / np.maximum(radius / 1.2, 1)
        beyond = np.hypot(*offset) * (1 - 1 / np.maximum(radius, 1))
        self.gap = np.hypot(beyond, x - x.clip(body.x[0], body.x[-1]))

    def moves(self, new: Part) -> Array:
        assert isinstance(new, Body)
        old, at = self._body, self._at
        wider, taller = (
            at(_growth(*pair))
            for pair in ((new.half_width, old.half_width), (new.half_height, old.half_height))
        )
        out, up = new.y - old.y + wider * self._offset[0], at(new.z - old.z) + taller * self._offset[1]
        return np.c_[at(new.x - old.x), out, up]


def _growth(new: Array, old: Array) -> Array:
    """The share by which each size has grown. Where a part comes to a point, it is that of its neighbour."""
    known = np.flatnonzero(old > 1e-9 * old.max())
    return np.interp(np.arange(len(old)), known, new[known] / old[known] - 1)


class _OnSurface:
    """Points by their station on a surface, their place along its chord, and their offset from that."""

    def __init__(self, surface: Surface, points: Array) -> None:
        x, across, line = points[:, 0], points[:, 1:], np.c_[surface.y, surface.z]
        span = surface.spanwise
        self._surface, self._normal = surface, np.array([-span[1], span[0]])
        stations, along = np.maximum.accumulate(line @ span), across @ span
        self._at = at = _Between.of(stations, along)
        chord = at(surface.chord).clip(1e-9)
        aft = x - at(surface.leading_edge + surface.chord / 4)
        off = across @ self._normal - at(line @ self._normal) + at(_slope(surface)) * aft.clip(-chord, chord)
        outside = [
            np.abs(aft - chord / 4) - chord / 2,
            np.abs(off) - at(surface.thickness_ratio / 2 + np.abs(surface.camber)) * chord,
            np.maximum(stations[0] - along, along - stations[-1]),
        ]
        self.gap = np.linalg.norm(np.maximum(outside, 0), axis=0)
        # A tip's chord may be far too short a measure of what lies beside it, such as a tank or a winglet.
        reach = np.maximum(chord, surface.chord.mean() / 2)
        self._aft = aft.clip(-chord / 4 - _OVERHANG * reach, 3 * chord / 4 + _OVERHANG * reach)
        self._off, self._chord = off.clip(-_DEEPEST * reach, _DEEPEST * reach), chord
        self._table: csr_array | None = None

    def moves(self, new: Part) -> Array:
        assert isinstance(new, Surface)
        old, at = self._surface, self._at
        growth = _growth(new.chord, old.chord)
        grown = at(growth)
        aft = at(new.leading_edge - old.leading_edge + (new.chord - old.chord) / 4) + grown * self._aft
        off = grown * self._off - at(_slope(new) * (1 + growth) - _slope(old)) * self._aft
        if not np.array_equal(new.sections, old.sections):
            off += (1 + grown) * self._section_change(new)
        return np.c_[
            aft, at(new.y - old.y) + self._normal[0] * off, at(new.z - old.z) + self._normal[1] * off
        ]

    def _section_change(self, new: Surface) -> Array:
        """Scales the mesh's own thickness about the camber line, so that a misread nose adds no ripple."""
        x = np.clip(_ROOTS**2, 1e-6, 1 - 1e-4)
        (camber, half), (new_camber, new_half) = self._surface.profiles(x), new.profiles(x)
        thicker = (new_half - half) / np.maximum(half, 1e-7)
        lift, thicker = (
            self._lookup() @ np.c_[(new_camber - camber - thicker * camber).ravel(), thicker.ravel()]
        ).T
        return lift * self._chord + thicker * self._off

    def _lookup(self) -> csr_array:
        """Bilinear interpolation at the points, in a table by station and by `_ROOTS`."""
        if self._table is None:
            at, on = self._at, _Between.of(_ROOTS, np.sqrt((self._aft / self._chord + 0.25).clip(0, 1)))
            steps = np.array([0, 1, len(_ROOTS), len(_ROOTS) + 1])
            corners = (at.below * len(_ROOTS) + on.below)[:, None] + steps
            weights = np.c_[1 - at.share, at.share][:, :, None] * np.c_[1 - on.share, on.share][:, None]
            shape = len(corners), len(self._surface.y) * len(_ROOTS)
            self._table = csr_array((weights.ravel(), corners.ravel(), 4 * np.arange(shape[0] + 1)), shape)
        return self._table


def _slope(surface: Surface) -> Array:
    return np.tan(np.radians(surface.twist_deg))
