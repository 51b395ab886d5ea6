"""Measures the aerofoil sections in a mesh's cuts.

Here `station` is the coordinate that is cut (y for a wing, z for a fin), and `offset` the other one across x.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from aerogen.shapes.aircraft.airframe import naca_camber
from aerogen.shapes.aircraft.meshes.slices import Cuts, X, Y, Z
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers.polygons import runs

_SHARES = np.array([0.03, 0.1, 0.17, 0.25, 0.3, 0.35, 0.42, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97])  # of the chord
# A mean line's height at the quarter chord, its slope, and its NACA four-digit camber, by least squares.
_MEAN_LINE = np.linalg.pinv(np.c_[np.ones_like(_SHARES), 0.25 - _SHARES, naca_camber(_SHARES)])
THIN = 0.3  # the most that an aerofoil's depth is of its chord


@dataclass(frozen=True, eq=False)
class Sections:
    """Pieces of cuts, each measured as if it were an aerofoil. Every field has one value for each piece."""

    station: Array
    front: Array
    back: Array
    low: Array  # the least offset
    high: Array
    depth: Array  # the greatest thickness
    offset: Array  # of the chord line, at the quarter chord
    rise: Array  # of the leading edge over the trailing edge
    camber: Array  # the height of the mean line over the chord line, as a length

    def __len__(self) -> int:
        return len(self.station)

    def __getitem__(self, chosen: Array | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def chord(self) -> Array:
        return self.back - self.front

    @property
    def thin(self) -> Array:
        """Which could be aerofoils, even with a flap down."""
        return (self.depth < THIN * self.chord) & (self.high - self.low < 2 * THIN * self.chord)

    @property
    def middle(self) -> Array:
        """The offset of the middle of the section, which camber does not disturb."""
        return (self.low + self.high) / 2


def measured(cuts: Cuts, axis: int, pieces: Array) -> Sections:
    """The section of each piece, in the order of their stations. `pieces` numbers each segment's piece."""
    _, first, piece = np.unique(pieces, return_index=True, return_inverse=True)
    count = len(first)
    (x0, x1), (v0, v1) = cuts.ends[:, :, X].T, cuts.ends[:, :, Y + Z - axis].T
    front, back = _range(piece, np.minimum(x0, x1), np.maximum(x0, x1), count)
    low, high = _range(piece, np.minimum(v0, v1), np.maximum(v0, v1), count)

    chord = np.maximum(back - front, 1e-12)[piece]
    a, b = (x0 - front[piece]) / chord, (x1 - front[piece]) / chord
    start, stop = np.searchsorted(_SHARES, np.minimum(a, b)), np.searchsorted(_SHARES, np.maximum(a, b))
    share, segment = runs(start, stop - start), np.repeat(np.arange(len(a)), stop - start)
    v = v0[segment] + (v1 - v0)[segment] * (_SHARES[share] - a[segment]) / (b - a)[segment]
    lower, upper = (
        side.reshape(count, len(_SHARES))
        for side in _range(piece[segment] * len(_SHARES) + share, v, v, count * len(_SHARES))
    )
    missed = np.isinf(lower)  # in the gap of a control surface
    lower, upper = (np.where(missed, ((low + high) / 2)[:, None], side) for side in (lower, upper))
    offset, rise, camber = _MEAN_LINE @ ((upper + lower) / 2).T
    station, depth = cuts.stations[cuts.plane[first]], (upper - lower).max(axis=1)
    sections = Sections(station, front, back, low, high, depth, offset, rise, camber)
    return sections[station.argsort(kind="stable")]


def _range(group: Array, lows: Array, highs: Array, count: int) -> tuple[Array, Array]:
    least, most = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, group, lows)
    np.maximum.at(most, group, highs)
    return least, most
