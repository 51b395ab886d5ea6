"""A baseline's own mesh, which a study deforms and writes in place of a loft. v is its vertices."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from aerogen.errors import ShapeError
from aerogen.files import publishing
from aerogen.shapes.aircraft.airframe import Airframe, Body
from aerogen.shapes.aircraft.deformation import Deformation
from aerogen.shapes.aircraft.document import from_json, to_json
from aerogen.shapes.aircraft.meshes.reading import read_surface
from aerogen.shapes.kind import Array
from aerogen.shapes.surface import files
from aerogen.shapes.surface.mesh import (
    Mesh,
    coarsened,
    dots,
    edge_keys,
    edges_of,
    has_three_vertices,
    lengths,
    places,
    size_of,
    vector_areas,
)
from aerogen.shapes.surface.validity import Skin, ValidityCheck

FORMATS = (*files.WRITERS, "dat")  # the last lists the wall's nodes, as SU2_DEF reads them
_ON_PLANE = 1e-5  # of the mesh's size, from the plane of symmetry
_SLIGHT = 0.03  # of a sliver's longest edge: how far its middle corner may be moved, to keep it facing out
_MENDING_ROUNDS = 30  # since mending one sliver may turn the next
_DEGENERATE = 1e-14  # of its size squared: a smaller triangle faces no way in particular


@dataclass(frozen=True, eq=False)
class MeshSource:
    """The file that an airframe was read from."""

    path: Path
    placement: Array  # (4, 4) from the file's coordinates to the airframe's
    half: bool

    @cached_property
    def mesh(self) -> Mesh:
        return files.with_parts(files.read_mesh(self.path), self.path).joined()

    @cached_property
    def wall(self) -> Mesh:
        """Its triangles without any far field, plane of symmetry or stray part."""
        mesh, kept = self.mesh, read_surface(self.path).triangles
        labels = places(np.r_[mesh.vertices[mesh.faces].sum(axis=1), kept.sum(axis=1)])
        rows = np.isin(labels[: len(mesh.faces)], labels[len(mesh.faces) :])
        return replace(mesh, faces=mesh.faces[rows], parts=mesh.parts[rows])

    @cached_property
    def is_closed(self) -> bool:
        """Whether each edge joins two triangles, but for those of a half model on its plane of symmetry."""
        mesh = self.wall
        corners = places(mesh.vertices)[mesh.faces]
        whole = has_three_vertices(corners)
        _, first, counts = np.unique(
            edge_keys(corners[whole], len(mesh.vertices)), return_index=True, return_counts=True
        )
        rim = mesh.vertices[edges_of(mesh.faces[whole])[first[counts == 1]].ravel()]
        if counts.max(initial=0) > 2 or not len(rim):
            return not len(rim) and counts.max(initial=0) == 2
        across = rim @ self.placement[1, :3] / np.linalg.norm(self.placement[1, :3])
        return bool(self.half and np.ptp(across) < _ON_PLANE * size_of(rim))


@dataclass(frozen=True, eq=False)
class OwnMesh:
    mesh: Mesh  # as its file holds it
    numbers: Array  # (v,) each vertex's number in the file, which may be a volume mesh
    placement: Array  # (4, 4) from the file's coordinates to the airframe's
    airframe: Airframe
    closed: bool

    @classmethod
    def of(cls, source: MeshSource, airframe: Airframe, factor: float) -> Self:
        """`airframe` is `factor` times as large as the one that was read from the source."""
        mesh, used = source.mesh, np.arange(len(source.mesh.vertices))
        if source.path.suffix.lower().removeprefix(".") not in files.WRITERS:
            mesh = source.wall  # of a solver's own mesh, which that solver deforms
            used, faces = np.unique(mesh.faces, return_inverse=True)
            mesh = replace(mesh, vertices=mesh.vertices[used], faces=faces.reshape(-1, 3))
        return cls(mesh, used, np.diag([factor] * 3 + [1]) @ source.placement, airframe, source.is_closed)

    def arrays(self) -> dict[str, Array]:
        airframe = np.array(to_json(self.airframe, to_scale=True, indent=None).encode())
        own = {"numbers": self.numbers, "placement": self.placement, "closed": np.array(self.closed)}
        return self.mesh.arrays() | own | {"airframe": airframe}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        airframe, _ = from_json(arrays["airframe"].item().decode())
        mesh = Mesh.from_arrays(arrays)
        return cls(mesh, arrays["numbers"], arrays["placement"], airframe, bool(arrays["closed"]))

    @cached_property
    def points(self) -> Array:
        """(v, 3) the vertices in the airframe's axes and unit."""
        return self.mesh.vertices @ self.placement[:3, :3].T + self.placement[:3, 3]

    @cached_property
    def deformation(self) -> Deformation:
        return Deformation(self.airframe, self.points)

    def vertices(self, airframe: Airframe) -> Array:
        """(v, 3) in the file's axes and unit, for a change of the baseline. What does not move is exact."""
        return self.mesh.vertices + self.deformation(airframe) @ np.linalg.inv(self.placement[:3, :3]).T

    def solid(self, airframe: Airframe, *, rough: bool) -> tuple[Array, Array]:
        """Its vertices in the airframe's axes for a change of the baseline, and its faces, for drawing."""
        if rough:
            points, faces, deformation = self._coarse
        else:
            points, faces, deformation = self.points, self.mesh.faces, self.deformation
        return points + deformation(airframe), faces if np.linalg.det(self.placement) > 0 else faces[:, ::-1]

    @cached_property
    def _coarse(self) -> tuple[Array, Array, Deformation]:
        rows, faces = coarsened(self.points, self.mesh.faces)
        return self.points[rows], faces, Deformation(self.airframe, self.points[rows])

    def suits(self, airframe: Airframe) -> bool:
        """Whether an airframe has the same parts and stations, as a change of the baseline has."""
        return _stations(airframe) == _stations(self.airframe)

    def moved(self, airframe: Airframe, points: Array) -> Array:
        """Applies the same change to any (n, 3) points in the file's axes, such as those of a finer mesh."""
        linear, shift = self.placement[:3, :3], self.placement[:3, 3]
        moves = Deformation(self.airframe, points @ linear.T + shift)(airframe)
        return points + moves @ np.linalg.inv(linear).T

    def checked_vertices(self, airframe: Airframe) -> Array:
        """Raises `ShapeError` if a triangle turns over, or a closed mesh folds or passes through itself."""
        vertices = self.vertices(airframe)
        for _ in range(_MENDING_ROUNDS):
            areas = vector_areas(vertices, self.mesh.faces)
            turned = self.mesh.faces[(dots(areas, self._areas) <= 0) & self._has_area]
            if not len(turned) or not self._mend_slivers(vertices, turned):
                break
        if len(turned):
            raise ShapeError(
                f"The change is too large: it turns {len(turned):,} of the mesh's triangles over."
            )
        if self.closed:
            check, signs = self._validity
            check.check(vertices, areas * (signs / np.maximum(lengths(areas), 1e-300))[:, None])
        return vertices

    def _mend_slivers(self, vertices: Array, faces: Array) -> bool:
        """Moves each sliver's middle corner with its longest edge. Returns False if it would move too far.

        The slightest bend turns a sliver over, and meshes from CAD have many where two parts meet.
        """
        old, moves = self.mesh.vertices, vertices - self.mesh.vertices
        longest = np.linalg.norm(old[np.roll(faces, -1, axis=1)] - old[faces], axis=2).argmax(axis=1)
        start, end, middle = np.take_along_axis(faces, (longest[:, None] + np.arange(3)) % 3, axis=1).T
        edge = old[end] - old[start]
        share = (dots(old[middle] - old[start], edge) / dots(edge, edge))[:, None]
        shifts = moves[start] + share * (moves[end] - moves[start]) - moves[middle]
        across = self.placement[1, :3] / np.linalg.norm(self.placement[1, :3])
        on_plane = np.abs(self.points[middle, 1]) < _ON_PLANE * self.airframe.span
        shifts -= np.outer(shifts @ across * on_plane, across)
        shifts *= moves[middle].any(axis=1, keepdims=True)  # a frozen part stays exact
        if not shifts.any() or (lengths(shifts) > _SLIGHT * lengths(edge)).any():
            return False
        by_place = np.zeros_like(vertices)
        by_place[self._places[middle]] = shifts
        vertices += by_place[self._places]
        return True

    @cached_property
    def _places(self) -> Array:
        return places(self.mesh.vertices)

    def save(self, airframe: Airframe, path: Path) -> None:
        mesh, suffix = replace(self.mesh, vertices=self.checked_vertices(airframe)), path.suffix.lower()[1:]
        with publishing(path) as draft:
            if suffix == "stl" and any(mesh.part_names):
                files.write_text_stl(mesh, draft)
            elif suffix in files.WRITERS:
                files.WRITERS[suffix](mesh, draft)
            else:
                np.savetxt(
                    draft, np.c_[self.numbers, mesh.vertices], fmt=["%d", *["%.17g"] * 3], delimiter="\t"
                )

    @cached_property
    def _areas(self) -> Array:
        return vector_areas(self.mesh.vertices, self.mesh.faces)

    @cached_property
    def _has_area(self) -> Array:
        return lengths(self._areas) > _DEGENERATE * self.mesh.size**2

    @cached_property
    def _validity(self) -> tuple[ValidityCheck, Array]:
        """The check, and whether each of its skin's faces is wound as the file's is (1) or not (-1)."""
        skin = Skin.of(self.mesh)
        signs = np.where((skin.faces == self.mesh.faces).all(axis=1), 1.0, -1.0)
        return ValidityCheck.of(skin, self.mesh.vertices, self.mesh.size), signs


def _stations(airframe: Airframe) -> dict[str, int]:
    return {name: len(part.x if isinstance(part, Body) else part.y) for name, part in airframe.parts()}
