"""A triangle mesh as a file holds it, and its edges, areas and plane sections."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from aerogen.shapes.kind import Array

HEAVY = 12_000  # triangles, beyond which a mesh is too slow to draw in full while it moves
_COARSE_CELLS = 2500  # over the whole area


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (v, 3) in the file's own axes and units
    faces: Array  # (f, 3)
    parts: Array  # (f,) each triangle's place in `part_names`
    part_names: tuple[str, ...]  # STL solids or OBJ groups, by which a mesher finds its patches
    numbered: bool = True  # false for STL, which lists every triangle's corners and no vertices

    @classmethod
    def whole(cls, vertices: Array, faces: Array, *, numbered: bool = True) -> Self:
        return cls(vertices, faces, np.zeros(len(faces), dtype=int), ("",), numbered)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        names = tuple(name.decode(errors="surrogateescape") for name in arrays["part_names"])
        return cls(arrays["vertices"], arrays["faces"].astype(int), arrays["parts"].astype(int), names)

    def arrays(self) -> dict[str, Array]:
        return {
            "vertices": self.vertices,
            "faces": self.faces.astype(np.int32),
            "parts": self.parts.astype(np.int32),
            "part_names": np.array([name.encode(errors="surrogateescape") for name in self.part_names]),
        }

    @cached_property
    def size(self) -> float:
        return size_of(self.vertices)

    def joined(self) -> Self:
        """Merges corners at the same place into one vertex, unless the file numbered its own vertices."""
        return self if self.numbered else self.regrouped(places(self.vertices)[self.faces])

    def regrouped(self, labels: Array) -> Self:
        """Merges the (f, 3) corners that share a label into one vertex, numbered as they first appear."""
        _, first, inverse = np.unique(labels.ravel(), return_index=True, return_inverse=True)
        order = first.argsort()
        vertices = self.vertices[self.faces.ravel()[first[order]]]
        return replace(self, vertices=vertices, faces=order.argsort()[inverse].reshape(-1, 3))


def size_of(vertices: Array) -> float:
    """The diagonal of the bounds."""
    return float(np.linalg.norm([np.ptp(column) for column in vertices.T]))


def places(points: Array) -> Array:
    """Returns (n,) labels, which are the same for points that coincide."""
    order = np.lexsort(points.T)
    labels = np.empty(len(points), dtype=int)
    labels[order] = np.r_[0, np.diff(points[order], axis=0).any(axis=1).cumsum()]
    return labels


def edges_of(faces: Array) -> Array:
    """Returns (3f, 2) directed edges, of which row 3i + j belongs to triangle i."""
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=2).reshape(-1, 2)


def edge_keys(faces: Array, count: int) -> Array:
    """(3f,) a number for each of `edges_of`, the same in either direction. There are `count` vertices."""
    start, end = edges_of(faces).T
    return np.minimum(start, end) * count + np.maximum(start, end)


def has_three_vertices(faces: Array) -> Array:
    """(f,) whether each triangle's corners are different vertices, so that it has not collapsed."""
    return (faces != np.roll(faces, 1, axis=1)).all(axis=1)


def connected(links: Array, count: int) -> Array:
    """(count,) the connected component of each node, in a graph whose edges are the (n, 2) `links`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), dtype=bool), tuple(links.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def vector_areas(vertices: Array, faces: Array) -> Array:
    """(f, 3) each triangle's normal, as long as its area."""
    a, b, c = (vertices.take(corner, axis=0) for corner in faces.T)
    return np.cross(b - a, c - a) / 2


def lengths(vectors: Array) -> Array:
    return np.sqrt(dots(vectors, vectors))


def dots(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i->...", first, second)


def directions(vectors: Array) -> Array:
    """Unit vectors, or zero for those of no length."""
    return vectors / np.maximum(lengths(vectors), np.finfo(float).tiny)[..., None]


def coarsened(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """Simplifies a mesh by vertex clustering. Returns the (k,) vertices kept, and their (f, 3) faces."""
    areas = vector_areas(vertices, faces)
    normals = np.transpose(
        [np.bincount(faces.ravel(), np.repeat(part, 3), len(vertices)) for part in areas.T]
    )
    # Vertices that face different ways stay apart, or a wing's two sides would fall together.
    facing = np.argmax(np.c_[normals, -normals], axis=1)
    cells = np.floor(vertices / np.sqrt(lengths(areas).sum() / _COARSE_CELLS)).astype(int)
    _, rows, clusters = np.unique(np.c_[cells, facing], axis=0, return_index=True, return_inverse=True)
    joined = clusters.ravel()[faces]
    return rows, joined[has_three_vertices(joined)]


def segments(vertices: Array, faces: Array, axis: int, station: float) -> Array:
    """(n, 2, 3) the ends of the line along which each triangle crosses the plane, in no order."""
    heights = vertices[:, axis] - station
    beyond = (heights > 0)[faces]
    rows, corners = np.nonzero(beyond != np.roll(beyond, -1, axis=1))
    start, end = faces[rows, corners], faces[rows, (corners + 1) % 3]
    shares = heights[start] / (heights[start] - heights[end])
    return (vertices[start] + shares[:, None] * (vertices[end] - vertices[start])).reshape(-1, 2, 3)
