"""Faces of any number of corners, their triangulation, and the limits on the size of a mesh."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from aerogen.errors import InputError
from aerogen.shapes.kind import Array

MOST_TRIANGLES = 10_000_000
MOST_BYTES = 2**31


def check_count(count: int, what: str = "faces") -> None:
    """Refuses too many faces or vertices. Unjoined triangles have three vertices each."""
    if count < 0:
        raise ValueError(f"it claims to have {count} {what}")
    if count > MOST_TRIANGLES * (1 if what == "faces" else 3):
        raise InputError(
            f"it has, or claims to have, {count:,} {what}, and the limit is {MOST_TRIANGLES:,} triangles. "
            "Export it more coarsely"
        )


def check_bytes(count: int) -> None:
    if count > MOST_BYTES:
        raise InputError(
            f"it takes {count / 2**30:.1f} GiB, and the limit is {MOST_BYTES / 2**30:.0f}. "
            "Export it more coarsely, or in a binary format"
        )


@dataclass(frozen=True, eq=False)
class Polygons:
    corners: Array  # the vertex numbers of every face, end to end
    sizes: Array  # how many belong to each face

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        parts = [cls(np.zeros(0, int), np.zeros(0, int)), *parts]
        return cls(np.concatenate([p.corners for p in parts]), np.concatenate([p.sizes for p in parts]))

    @classmethod
    def uniform(cls, faces: Array) -> Self:
        return cls(faces.astype(int).ravel(), np.full(len(faces), faces.shape[1]))


def runs(starts: Array, lengths: Array) -> Array:
    """Concatenates the ranges that begin at `starts` and have these `lengths`."""
    return np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)


def triangulated(vertices: Array, polygons: Polygons) -> Array:
    """(n, 3) vertex numbers, in the order of the faces. Points and lines give none."""
    corners, sizes = polygons.corners, polygons.sizes
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        raise ValueError("a face names a vertex that is not there")
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    starts, counts = (sizes.cumsum() - sizes)[sizes > 2], sizes[sizes > 2] - 2
    check_count(int(counts.sum()))
    second = runs(starts + 1, counts)
    fans = corners[np.c_[np.repeat(starts, counts), second, second + 1]]
    return _unfolded(vertices, fans, counts) if len(fans) else fans


def _unfolded(vertices: Array, fans: Array, counts: Array) -> Array:
    """Triangulates concave faces again, such as a swept wing.

    A fan spills out of them, and some of its triangles then face backwards.
    """
    firsts, hub = counts.cumsum() - counts, vertices[fans[:, 0]]
    normals = np.cross(vertices[fans[:, 1]] - hub, vertices[fans[:, 2]] - hub)
    whole = np.add.reduceat(normals, firsts)
    backwards = np.einsum("ij,ij->i", normals, np.repeat(whole, counts, axis=0)) < 0
    folded = np.logical_or.reduceat(backwards, firsts)

    quads = firsts[folded & (counts == 2)]  # these need only their other diagonal
    fans[quads, 2], fans[quads + 1, 0] = fans[quads + 1, 2], fans[quads, 1]
    for face in np.flatnonzero(folded & (counts > 2)):
        fan = fans[firsts[face] : firsts[face] + counts[face]]
        ring = np.r_[fan[0, :2], fan[:, 2]]
        fan[:] = ring[_covering(vertices[ring], whole[face])]
    return fans


def _covering(ring: Array, normal: Array) -> Array:
    """(n - 2, 3) triangles within a ring of n points that turns anticlockwise about `normal`."""
    from manifold3d import triangulate

    axis = int(np.abs(normal).argmax())
    plane = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normal[axis] > 0 else -1]
    return np.asarray(triangulate([np.ascontiguousarray(ring[:, plane] - ring[0, plane])]))
