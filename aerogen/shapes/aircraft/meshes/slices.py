"""Cuts triangles with planes, and fills the cuts into a solid of voxels.

The voxels only tell which parts touch. Every length is measured on the cuts, which are exact.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from aerogen.shapes.aircraft.meshes.projection import bounds, extents
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers.polygons import runs

VOXEL = 1 / 256  # of the aircraft's longest side
X, Y, Z = range(3)
PORT = 8 * VOXEL  # what is kept of the port side, so that a fin on the centreline is whole
_OFF_PLANE = 1e-4 * VOXEL  # keeps a cut off the plane of symmetry, where many faces end
_OPEN_BAY = 10  # voxels: the greatest half-width of a fuselage that may be open below
_ROUND_HOLE = 2.0  # the most that a duct is wider than it is high, or higher than it is wide


@dataclass(frozen=True, eq=False)
class Cuts:
    """The line segments in which parallel planes cut a mesh."""

    stations: Array  # where each plane lies along its axis
    plane: Array  # (n,) the index of each segment's plane
    ends: Array  # (n, 2, 3)

    def only(self, kept: Array) -> "Cuts":
        return Cuts(self.stations, self.plane[kept], self.ends[kept])


def starboard(triangles: Array) -> Array:
    return triangles[extents(triangles, Y)[1] > -PORT]


def within(triangles: Array, low: ArrayLike, high: ArrayLike) -> Array:
    """The triangles whose bounds reach into a box."""
    for axis in (Y, X, Z):
        least, most = extents(triangles, axis)
        triangles = triangles[(most > np.take(low, axis)) & (least < np.take(high, axis))]
    return triangles


def vertices_within(triangles: Array, low: ArrayLike, high: ArrayLike) -> Array:
    """(n, 3) the corners that lie in a box."""
    points = within(triangles, low, high).reshape(-1, 3)
    return points[((points >= low) & (points <= high)).all(axis=1)]


def cut(triangles: Array, axis: int, stations: Array) -> Cuts:
    """Cuts (n, 3, 3) triangles at rising `stations` along an axis."""
    first, stop = (np.searchsorted(stations, side) for side in extents(triangles, axis))
    crossed = np.flatnonzero(stop > first)
    first, count, corners = first[crossed], (stop - first)[crossed], triangles[crossed]
    corners = np.take_along_axis(corners, corners[:, :, axis, None].argsort(axis=1), axis=1)
    plane = runs(first, count)
    low, middle, high = np.repeat(corners, count, axis=0).swapaxes(0, 1)
    level = stations[plane]

    def towards(start: Array, end: Array) -> Array:
        return start + (end - start) * ((level - start[:, axis]) / (end[:, axis] - start[:, axis]))[:, None]

    other = np.asarray(np.where((level < middle[:, axis])[:, None], low, high))
    return Cuts(stations, plane, np.stack([towards(low, high), towards(middle, other)], axis=1))


def pieces_in_planes(filled: Array, axis: int, *, diagonal: bool = True) -> Array:
    """Numbers the connected pieces of each slice across an axis. No two slices share a number."""
    neighbours = np.zeros((3, 3, 3), dtype=bool)
    np.moveaxis(neighbours, axis, 0)[1] = ndimage.generate_binary_structure(2, 1 + diagonal)
    return ndimage.label(filled, neighbours)[0]


@dataclass(frozen=True, eq=False)
class VoxelSolid:
    """The starboard half of an aircraft: its triangles, their cuts along each axis, and its voxels."""

    triangles: Array
    low: Array  # (3,) their bounds
    high: Array
    centres: tuple[Array, ...]  # of the voxels along x, y and z. The first in y is on the centreline
    cuts: tuple[Cuts, ...]
    filled: Array

    @classmethod
    def of(cls, triangles: Array) -> "VoxelSolid":
        """Voxelises a skin, which may be open and have inner parts."""
        triangles = starboard(triangles)
        low, high = bounds(triangles)
        first = low - 1.37 * VOXEL  # an empty border, and no cut exactly through an end
        first[Y] = _OFF_PLANE
        centres = tuple(np.arange(a, b + 2 * VOXEL, VOXEL) for a, b in zip(first, high, strict=True))
        cuts = tuple(cut(triangles, axis, stations) for axis, stations in enumerate(centres))
        solid = cls(
            triangles, low, high, centres, cuts, np.zeros([len(each) for each in centres], dtype=bool)
        )
        for each in cuts:
            solid.filled[solid.index(_along(each.ends))] = True
        solid.filled[:] = _with_ducts_filled(_enclosed(solid.filled))
        return solid

    def index(self, points: Array) -> tuple[Array, ...]:
        """The voxel of each of (n, 3) points. Those to port fall on the centreline."""
        return tuple(
            ((values - centres[0]) / VOXEL + 0.5).astype(int).clip(0, len(centres) - 1)
            for values, centres in zip(points.T, self.centres, strict=True)
        )


def _along(ends: Array) -> Array:
    """Points along each segment, less than a voxel apart."""
    start, step = ends[:, 0], ends[:, 1] - ends[:, 0]
    count = (np.sqrt(np.einsum("ij,ij->i", step, step)) / VOXEL).astype(int) + 2
    share = runs(np.zeros_like(count), count) / np.repeat(count - 1, count)
    return np.repeat(start, count, axis=0) + np.repeat(step, count, axis=0) * share[:, None]


def _enclosed(skin: Array) -> Array:
    """The voxels that have skin ahead, behind, above, below and outboard of them.

    In a narrow fuselage they need none below, since models often leave a bomb bay or a wheel well open.
    """

    def before_the_last(voxels: Array, axis: int) -> Array:
        places = np.arange(1, voxels.shape[axis] + 1, dtype=np.int16)
        places = np.expand_dims(places, [other for other in range(3) if other != axis])
        return places <= (voxels * places).max(axis=axis, keepdims=True)

    after_x, after_z = (np.flip(before_the_last(np.flip(skin, axis), axis), axis) for axis in (X, Z))
    covered = before_the_last(skin, X) & after_x & before_the_last(skin, Y) & before_the_last(skin, Z)
    after_z[:, :_OPEN_BAY] |= ~covered[:, : _OPEN_BAY + 1].all(axis=Y, keepdims=True)
    return covered & after_z


def _with_ducts_filled(filled: Array) -> Array:
    """Fills the round holes in each cross-section, which are intakes and the insides of open nacelles."""
    labels = pieces_in_planes(~filled, X, diagonal=False)
    for label, box in enumerate(ndimage.find_objects(labels), start=1):
        _, across, up = box
        width, height = (across.stop - across.start) * (1 + (across.start == 0)), up.stop - up.start
        if up.start > 0 and max(width, height) <= _ROUND_HOLE * min(width, height) + 2:
            filled[box] |= labels[box] == label
    return filled
