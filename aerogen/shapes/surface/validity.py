"""Checks that a morphed mesh is still a surface that could be meshed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.kind import Array
from aerogen.shapes.surface.mesh import (
    Mesh,
    connected,
    directions,
    dots,
    edge_keys,
    edges_of,
    has_three_vertices,
    lengths,
    places,
    vector_areas,
)

_FLAT = 1e-4  # an opening is flat if it lies this near a plane, as a share of its width
_SHEET = 0.75  # a surface whose openings have this share of its own area encloses nothing
_FOLD = np.radians(120)  # a hinge that has turned further than this has folded over
_KNIFE = np.radians(179.9)  # at a sharper edge, rounding decides which way the hinge is turned
_SLIVER = 0.1  # sine of a triangle's largest angle, below which the least morph may turn its normal round
_WALL_PAIRS = 20_000  # places at which the thickness is checked
_FACING = 0.1  # of the mesh's size: what a normal counts for, beside distance, in finding the opposite wall
_CONFIRMED = 8  # suspect places that are tested exactly


@dataclass(frozen=True, eq=False)
class Skin:
    """A mesh's topology: its consistently wound triangles, its inner edges (hinges) and its openings."""

    faces: Array  # (f, 3) wound alike and outwards
    hinges: Array  # (h, 2) the two triangles at each inner edge
    hinge_ends: Array  # (h, 2) its vertices, as the first of them runs along it
    rim: Array  # (r, 2) the edges round flat openings, as a lid's triangles run along them
    openings: Array  # (r,) which opening each belongs to
    axis: int  # the volume is summed along this, which the other openings are most nearly parallel to
    solid: bool  # whether it has an inside

    @classmethod
    def of(cls, mesh: Mesh) -> Self:
        """Patches that meet without sharing vertices, or are wound against each other, are one surface."""
        vertices, place = mesh.vertices, places(mesh.vertices)
        faces = _wound_alike(vertices, mesh.faces, place)
        pairs, free = _paired(place[faces])
        edges = edges_of(faces)
        rim, openings, gaps = _flat_openings(vertices, edges[free, ::-1], place)
        areas = vector_areas(vertices, faces)
        seen = np.abs(areas).sum(axis=0)
        lids = vector_areas(*_with_lids(vertices, faces[:0], rim, openings))
        open_area = lengths(lids).sum() + lengths(gaps).sum()
        axis = int(np.argmax(seen / (np.abs(gaps).sum(axis=0) + 1e-3 * seen.sum() + np.finfo(float).tiny)))
        solid = bool(open_area < _SHEET * lengths(areas).sum())
        skin = cls(faces, pairs // 3, edges[pairs[:, 0]], rim, openings, axis, solid)
        if skin.volume(vertices) >= 0:
            return skin
        return cls(faces[:, ::-1], skin.hinges, skin.hinge_ends[:, ::-1], rim[:, ::-1], openings, axis, solid)

    @cached_property
    def used(self) -> Array:
        """The vertices that belong to a triangle."""
        return np.flatnonzero(np.bincount(self.faces.ravel()))

    def closed(self, vertices: Array) -> tuple[Array, Array]:
        """Vertices and faces, followed by those of a lid on each flat opening."""
        return _with_lids(vertices, self.faces, self.rim, self.openings)

    def volume(self, vertices: Array) -> float:
        """Returns the volume by the divergence theorem. It is negative if the surface is inside out."""
        points, faces = self.closed(vertices)
        along, first, second = (points[:, (self.axis + turn) % 3][faces.T] for turn in range(3))
        first, second = first[1:] - first[0], second[1:] - second[0]
        heights = along.mean(axis=0)
        return float((heights - heights.mean()) @ (first[0] * second[1] - first[1] * second[0]) / 2)


def _paired(faces: Array) -> tuple[Array, Array]:
    """Returns rows of `edges_of`: (h, 2) for edges between two triangles, and (r,) for boundary edges."""
    rows = np.flatnonzero(np.repeat(has_three_vertices(faces), 3))
    keys = edge_keys(faces, faces.max() + 1)[rows]
    order = keys.argsort()
    _, first, counts = np.unique(keys[order], return_index=True, return_counts=True)
    rows = rows[order]
    return rows[first[counts == 2, None] + np.arange(2)], rows[first[counts == 1]]


def _wound_alike(vertices: Array, faces: Array, place: Array) -> Array:
    """Winds the faces consistently.

    A closed piece faces outwards, and an open one faces the way that most of it does in the file.
    """
    pairs, free = _paired(place[faces])
    starts, count = edges_of(place[faces])[pairs, 0], len(faces)
    (first, second), against = pairs.T // 3, starts[:, 0] == starts[:, 1]
    # Each triangle has a node for each side, and a hinge joins the sides that are on one side of the piece.
    links = np.r_[np.c_[first, second + count * against], np.c_[first + count, second + count * ~against]]
    front, back = connected(links, 2 * count).reshape(2, -1)
    piece, signs = np.minimum(front, back), np.where(front <= back, 1, -1)
    areas = vector_areas(vertices, faces)
    volumes = dots(vertices[faces[:, 0]] - vertices.mean(axis=0), areas)
    is_open = np.isin(piece, piece[free // 3])
    outwards = -1 if volumes[is_open].sum() < 0 else 1
    votes = np.bincount(piece, signs * np.where(is_open, outwards * lengths(areas), volumes))
    return np.where((signs * votes[piece] < 0)[:, None], faces[:, ::-1], faces)


def _flat_openings(vertices: Array, rim: Array, place: Array) -> tuple[Array, Array, Array]:
    """Returns the edges round flat openings, the opening of each, and the others' (k, 3) vector areas."""
    if not len(rim):
        return rim, np.zeros(0, dtype=int), np.zeros((0, 3))
    _, opening = np.unique(connected(place[rim], len(place))[place[rim[:, 0]]], return_inverse=True)
    offsets = vertices[rim] - _middles(vertices, rim, opening)[opening, None]
    spreads, areas = np.zeros((opening.max() + 1, 3, 3)), np.zeros((opening.max() + 1, 3))
    np.add.at(spreads, opening, offsets[:, 0, :, None] * offsets[:, 0, None])
    np.add.at(areas, opening, np.cross(offsets[:, 0], offsets[:, 1]) / 2)
    least, _, most = np.linalg.eigvalsh(spreads).T
    flat = least <= _FLAT**2 * most
    return rim[flat[opening]], (flat.cumsum() - 1)[opening[flat[opening]]], areas[~flat]


def _with_lids(vertices: Array, faces: Array, rim: Array, openings: Array) -> tuple[Array, Array]:
    lids = np.c_[rim, len(vertices) + openings]
    return np.r_[vertices, _middles(vertices, rim, openings)], np.r_[faces, lids]


def _middles(vertices: Array, rim: Array, openings: Array) -> Array:
    sums = [np.bincount(openings, column) for column in vertices[rim[:, 0]].T]
    return np.transpose(sums) / np.bincount(openings)[:, None]


@dataclass(frozen=True, eq=False)
class ValidityCheck:
    """Checks a morphed mesh against its reference for folds and self-intersection."""

    skin: Skin
    reference: Array  # (v, 3)
    angles: Array  # (h,) of the reference's hinges; NaN where the angle is unreliable
    wall_pairs: Array  # (g, 2) a triangle, and the one that it faces across the inside

    @classmethod
    def of(cls, skin: Skin, reference: Array, size: float) -> Self:
        from scipy.spatial import KDTree

        normals = directions(vector_areas(reference, skin.faces))
        reliable = _has_normal(reference, skin.faces)
        angles = _hinge_angles(skin, reference, normals, slice(None))
        angles[~reliable[skin.hinges].all(axis=1) | (np.abs(angles) > _KNIFE)] = np.nan
        some = np.random.default_rng(0).permutation(np.flatnonzero(reliable & skin.solid))[:_WALL_PAIRS]
        centres, facing = reference[skin.faces[some]].mean(axis=1), _FACING * size * normals[some]
        _, opposite = KDTree(np.c_[centres, facing]).query(np.c_[centres, -facing], eps=0.5)
        wall_pairs = np.c_[some, some[opposite]]
        return cls(
            skin, reference, angles, wall_pairs[_depths(reference, skin.faces, normals, wall_pairs) > 0]
        )

    def check(self, vertices: Array, normals: Array) -> None:
        """`normals` (f, 3) are those of the skin's faces, and zero for one of no area."""
        skin = self.skin
        cosines = dots(*(normals.take(side, axis=0) for side in skin.hinges.T))
        # One that is bent by under half a fold, both before and after, cannot have folded.
        bent = np.flatnonzero((cosines < np.cos(_FOLD / 2)) | (np.abs(self.angles) > _FOLD / 2))
        turned = bent[np.abs(_hinge_angles(skin, vertices, normals, bent) - self.angles[bent]) > _FOLD]
        pairs = skin.faces[skin.hinges[turned]]
        folded = turned[_has_normal(vertices, pairs[:, 0]) & _has_normal(vertices, pairs[:, 1])]
        if len(folded):
            where = _as_text(vertices[skin.hinge_ends[folded[0], 0]])
            raise ShapeError(f"The surface folds over at {len(folded):,} of its edges, such as at {where}.")
        depths = _depths(vertices, skin.faces, normals, self.wall_pairs)
        suspects = self.wall_pairs[depths < 0, 0][depths[depths < 0].argsort()]
        # A wall may only have slid along its opposite, so the deepest and a few others are tested exactly.
        for face in suspects[:: len(suspects) // _CONFIRMED + 1]:
            if self._winding(vertices, face) < -0.25 and self._winding(self.reference, face) > 0.25:
                where = _as_text(vertices[skin.faces[face]].mean(axis=0))
                raise ShapeError(f"The surface passes through itself, and is inside out at {where}.")

    def _winding(self, vertices: Array, face: int) -> float:
        """Returns the winding number at a triangle's centre: 1/2 if its inner side is inside, or else -1/2.

        The solid angles are Van Oosterom and Strackee's (IEEE Trans. Biomedical Engineering 30, 1983).
        """
        points, faces = self.skin.closed(vertices)
        rays = directions(points - points[faces[face]].mean(axis=0))
        a, b, c = rays[np.delete(faces, face, axis=0).T]
        angles = 2 * np.arctan2(dots(a, np.cross(b, c)), 1 + dots(a, b) + dots(b, c) + dots(c, a))
        return float(angles.sum() / (4 * np.pi))


def _hinge_angles(skin: Skin, vertices: Array, normals: Array, rows: Array | slice) -> Array:
    """Returns signed dihedral angles: 0 where flat, near π at a sharp edge, and near -π if it has crossed."""
    (first, second), (start, end) = normals[skin.hinges[rows].T], vertices[skin.hinge_ends[rows].T]
    return np.arctan2(dots(np.cross(first, second), directions(end - start)), dots(first, second))


def _has_normal(vertices: Array, faces: Array) -> Array:
    """(n,) whether each triangle's normal is reliable, as those of a CFD mesh's long, thin ones are."""
    corners = vertices[faces]
    shortest, middle, _ = np.sort(lengths(corners - np.roll(corners, 1, axis=1)), axis=1).T
    rounding = 4 * np.finfo(np.float32).eps * lengths(corners[:, 0])
    return (2 * lengths(vector_areas(vertices, faces)) > _SLIVER * shortest * middle) & (shortest > rounding)


def _depths(vertices: Array, faces: Array, normals: Array, wall_pairs: Array) -> Array:
    """(g,) how far each pair's first triangle lies on the inner side of its opposite."""
    own, opposite = vertices[faces[wall_pairs.T]].mean(axis=2)
    return dots(opposite - own, normals[wall_pairs[:, 1]])


def _as_text(point: Array) -> str:
    return "({:z.4g}, {:z.4g}, {:z.4g})".format(*point)
