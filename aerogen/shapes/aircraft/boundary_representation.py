"""Joins the parts' smooth surfaces into one solid, as CAD describes it: trimmed faces that share edges.

Boolean operations on splines fail where surfaces nearly touch. So the union is taken of fine meshes, which
settles what borders what, and each border is then moved onto the surfaces that meet there.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline, make_interp_spline

from aerogen.shapes.aircraft.skins import PartSkin
from aerogen.shapes.aircraft.solid_mesh import SYMMETRY, union
from aerogen.shapes.aircraft.spline_skins import DEGREE, ExactSurface, Plane, SplineSurface, smooth
from aerogen.shapes.kind import Array
from aerogen.shapes.surface.mesh import connected, edges_of

_REFINEMENTS, _TARGET = 4, 1e-6  # rounds of adding points to the edges, until they stray by this of the size
_CLOSEST = 1e-7  # of the size: closer vertices are one
_SNAPS = 3  # steps that move a point onto its surfaces
_GRAZING = 0.02  # surfaces that meet at a smaller angle than about this, in radians, hold a point as one does
_FURTHEST = 3e-4  # of the size: the most that one such step may move a point

Loop = list[tuple[int, bool]]  # edges, each with whether it runs forwards. The face lies to their left


@dataclass(frozen=True, eq=False)
class Edge:
    ends: tuple[int, int]  # corners
    curve: BSpline


@dataclass(frozen=True, eq=False)
class Face:
    surface: ExactSurface
    loops: list[Loop]

    @property
    def edges(self) -> list[int]:
        return [edge for loop in self.loops for edge, _ in loop]


@dataclass(frozen=True, eq=False)
class BoundaryRepresentation:
    corners: dict[int, Array]
    edges: list[Edge]
    faces: list[Face]
    tolerance: float  # the furthest that an edge strays from one of its faces


def joined(skins: Sequence[PartSkin], size: float, *, half: bool) -> BoundaryRepresentation:
    """Raises `ShapeError` if the meshes' union is not one watertight solid."""
    surfaces: list[ExactSurface] = []
    skin_of: dict[ExactSurface, int] = {}
    meshes, labels = [], []
    for skin, (own, mesh, numbers) in enumerate(map(smooth, skins)):
        skin_of |= dict.fromkeys(own, skin)
        labels.append(numbers + len(surfaces))
        surfaces += own
        meshes.append(mesh)
    labels.append(np.array([len(surfaces)]))
    surfaces.append(Plane(SYMMETRY, np.zeros(3), np.array([0.0, -1, 0])))
    vertices, triangles, origins = union(meshes, _CLOSEST * size, half=half)
    borders = _Borders(triangles, np.concatenate(labels)[origins])

    chains, loops = borders.traced()
    faces = [Face(surfaces[borders.surface_of[face]], own) for face, own in loops.items()]
    snapped = _snapped(vertices, dict(enumerate(chains)), faces, size)
    moves = np.linalg.norm(snapped - vertices, axis=1)
    sides = defaultdict(list)
    for face in faces:
        for edge in face.edges:
            sides[edge].append(face.surface)
    # An edge within one skin is a border of its surfaces, and is known exactly. The others are intersections.
    curves = {}
    for edge, (a, b) in sides.items():
        if skin_of.get(a) == skin_of.get(b):
            curved = next(each for each in (a, b) if isinstance(each, SplineSurface))
            curves[edge] = curved.border(snapped[chains[edge]])
    lines = {i: _thinned(snapped[chain], moves[chain]) for i, chain in enumerate(chains) if i not in curves}
    curves |= _fitted(lines, faces, size)
    edges = [Edge((chain[0], chain[-1]), curves[edge]) for edge, chain in enumerate(chains)]
    corners = {end: snapped[end] for edge in edges for end in edge.ends}
    return BoundaryRepresentation(corners, edges, faces, max(_strays(face, edges) for face in faces))


class _Borders:
    """Where a closed mesh passes between surfaces. Side 3 t + k starts at corner k of triangle t."""

    def __init__(self, triangles: Array, surfaces: Array) -> None:
        self.start, self.end = edges_of(triangles).T
        there, back = (a * len(self.start) + b for a, b in ((self.start, self.end), (self.end, self.start)))
        self.opposite = np.empty(len(there), int)
        self.opposite[np.argsort(there)] = np.argsort(back)
        own, beyond = np.arange(len(there)) // 3, self.opposite // 3
        self.is_border = surfaces[own] != surfaces[beyond]
        # A face is a connected piece of a surface.
        self.face_of = connected(np.c_[own, beyond][~self.is_border], len(triangles))
        self.surface_of = surfaces[np.unique(self.face_of, return_index=True)[1]]

    def traced(self) -> tuple[list[list[int]], dict[int, list[Loop]]]:
        """The vertices along each edge, and the loops of each face."""
        is_corner = np.bincount(self.start[self.is_border]) > 2
        chains: list[list[int]] = []
        edge_ending: dict[int, int] = {}  # by the side that begins it, when it is run backwards
        loops = defaultdict(list)
        for sides in self._loops():
            if np.count_nonzero(is_corner[self.start[sides]]) < 2:  # no edge may be a closed curve
                first = int(is_corner[self.start[sides]].argmax())
                is_corner[self.start[[sides[first], sides[first - len(sides) // 2]]]] = True
        for sides in self._loops():
            cuts = np.flatnonzero(is_corner[self.start[sides]])
            loop = []
            for first, last in pairwise([*cuts, cuts[0] + len(sides)]):
                run = np.take(sides, range(first, last), mode="wrap")
                if run[0] in edge_ending:
                    loop.append((edge_ending[run[0]], False))
                else:
                    edge_ending[self.opposite[run[-1]]] = len(chains)
                    loop.append((len(chains), True))
                    chains.append([*self.start[run], self.end[run[-1]]])
            loops[self.face_of[sides[0] // 3]].append(loop)
        return chains, loops

    def _loops(self) -> Iterator[list[int]]:
        left = set(np.flatnonzero(self.is_border).tolist())
        while left:
            side, sides = min(left), []
            while side in left:
                left.remove(side)
                sides.append(side)
                # Turn about the side's end, within the face, as far as the next border.
                while not self.is_border[side := side - side % 3 + (side + 1) % 3]:
                    side = int(self.opposite[side])
            yield sides


def _snapped(vertices: Array, chains: Mapping[int, ArrayLike], faces: list[Face], size: float) -> Array:
    """Moves the vertices along each edge onto all the surfaces that meet there, by Gauss-Newton steps."""
    points = vertices.copy()
    on = [(face.surface, [chains[edge] for edge in face.edges if edge in chains]) for face in faces]
    touching = [(surface, np.unique(np.concatenate(own))) for surface, own in on if own]
    used = np.unique(np.concatenate([own for _, own in touching]))
    for _ in range(_SNAPS):
        stiffness, pull = np.zeros((len(points), 3, 3)), np.zeros((len(points), 3, 1))
        for surface, own in touching:
            nearest, held = surface.nearest(points[own])
            stiffness[own] += (projection := held.swapaxes(1, 2) @ held)
            pull[own] += projection @ (nearest - points[own])[..., None]
        step = np.linalg.solve(stiffness[used] + _GRAZING**2 * np.eye(3), pull[used])[..., 0]
        points[used] += step / np.maximum(np.linalg.norm(step, axis=1, keepdims=True) / (_FURTHEST * size), 1)
    return points


def _thinned(points: Array, moves: Array) -> Array:
    """An edge's points, but for those so close that moving them may have swapped them."""
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    usual = np.maximum(np.r_[steps, 0], np.r_[0, steps])

    def are_apart(a: int, b: int) -> bool:
        least = max(2 * (moves[a] + moves[b]), 0.05 * min(usual[a], usual[b]))
        return bool(np.linalg.norm(points[a] - points[b]) > least)

    kept, last = [0], len(points) - 1
    for number in range(1, last):
        if are_apart(kept[-1], number) and are_apart(number, last):
            kept.append(number)
    return points[[*kept, last]]


def _fitted(lines: dict[int, Array], faces: list[Face], size: float) -> dict[int, BSpline]:
    """A spline through each edge's points, with more points put in wherever it strays between them."""
    lines, loose = dict(lines), list(lines)
    for _ in range(_REFINEMENTS):
        if not loose:
            break
        middles = [_spline(lines[i])(np.convolve(_along(lines[i]), [0.5, 0.5], "valid")) for i in loose]
        points, ends = np.concatenate(middles), np.cumsum([len(each) for each in middles])
        chains = dict(zip(loose, np.split(np.arange(len(points)), ends[:-1]), strict=True))
        snapped, loose = _snapped(points, chains, faces, size), []
        for edge, own in chains.items():
            # A point that moves far, beside its neighbours' spacing, may no longer lie between them.
            moves = np.linalg.norm(snapped[own] - points[own], axis=1)
            if (added := (moves > _TARGET * size) & (moves < np.diff(_along(lines[edge])) / 3)).any():
                lines[edge] = np.insert(lines[edge], 1 + np.flatnonzero(added), snapped[own][added], axis=0)
                loose.append(edge)
    return {edge: _spline(line) for edge, line in lines.items()}


def _along(line: Array) -> Array:
    return np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]


def _spline(line: Array) -> BSpline:
    return make_interp_spline(_along(line), line, k=min(DEGREE, len(line) - 1))


def _strays(face: Face, edges: list[Edge]) -> float:
    """The furthest that a face's edges lie from its surface, measured between knots, where it is worst."""
    curves = [edges[edge].curve for edge in face.edges]
    points = np.concatenate([curve((curve.t[1:] + curve.t[:-1]) / 2) for curve in curves])
    return float(np.linalg.norm(face.surface.nearest(points)[0] - points, axis=1).max())
