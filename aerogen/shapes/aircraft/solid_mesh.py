"""Lofts an airframe into one watertight mesh, with a named patch for each part, and writes STL."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from manifold3d import Manifold, Mesh64, OpType

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.mounting import pylons
from aerogen.shapes.aircraft.skins import PartSkin, Spacing, rough_skins, skins, triangles, with_twins
from aerogen.shapes.kind import Array
from aerogen.shapes.surface.files import WRITERS
from aerogen.shapes.surface.mesh import Mesh, directions, edges_of, has_three_vertices, places, vector_areas

RESOLUTION = 19  # panels on each side of a section. This many put a point at its thickest, 30 % of the chord
SYMMETRY = "symmetry"  # the patch that closes a half model
CLOSEST = 1e-6  # of the size: closer vertices could fall together as the 32-bit floats of an STL file
# Skins that just touch leave an edge with four faces, or a loose part. Each further attempt moves the parts
# by a share of the size, and the last ones give every part a pylon.
_ATTEMPTS = ((0, False), (1e-5, False), (4e-5, False), (1e-4, False), (2e-5, True), (7e-5, True))

ClosedMesh = tuple[Array, Array]  # its vertices and its faces


@dataclass(frozen=True, eq=False)
class Solid:
    """One closed mesh whose faces point outwards. Its vertices stay distinct as 32-bit floats."""

    vertices: Array  # (v, 3)
    faces: Array  # (f, 3)
    patches: Array  # (f,) indices into `names`
    names: tuple[str, ...]  # a patch has both sides of its part, and any pylon that carries it

    @property
    def triangles(self) -> Array:
        """(f, 3, 3) the corners of each face."""
        return self.vertices[self.faces]

    @property
    def volume(self) -> float:
        return float(np.linalg.det(self.triangles).sum() / 6)

    def write_stl(self, path: Path, *, binary: bool) -> None:
        """A text file has a named solid for each patch. A binary file has no names, and so is one patch."""
        if binary:
            WRITERS["stl"](Mesh.whole(self.vertices, self.faces), path)
            return
        # Each vertex is spelt the same wherever it occurs, in the nine digits that fix a 32-bit float.
        vertices = [f"vertex {x:.9g} {y:.9g} {z:.9g}\n" for x, y, z in (self.vertices + 0.0).tolist()]
        normals = directions(vector_areas(self.vertices, self.faces)).round(4) + 0.0
        with path.open("w", encoding="ascii", newline="\n") as file:
            for number, name in enumerate(self.names):
                facets = (each[self.patches == number].tolist() for each in (normals, self.faces))
                file.write(f"solid {name}\n")
                file.writelines(
                    f"facet normal {x:g} {y:g} {z:g}\nouter loop\n{vertices[a]}{vertices[b]}{vertices[c]}"
                    "endloop\nendfacet\n"
                    for (x, y, z), (a, b, c) in zip(*facets, strict=True)
                )
                file.write(f"endsolid {name}\n")


def solid(airframe: Airframe, *, resolution: int | None = None, half: bool = False) -> Solid:
    """The union of the parts and their pylons, or its starboard half. Raises `ShapeError` if it is not sound.

    `resolution` is the number of panels on each side of a section. Other spacings follow it.
    """
    return lofted(airframe, spacing_at(resolution or RESOLUTION, airframe), half=half)


def spacing_at(resolution: int, airframe: Airframe) -> Spacing:
    return Spacing(resolution, airframe.size / (2 * resolution))


def lofted(
    airframe: Airframe,
    spacing: Spacing,
    *,
    half: bool,
    own_pylons: list[tuple[str, ClosedMesh]] | None = None,
) -> Solid:
    """As `solid`, at any spacing. `own_pylons`, each with its part's name, replace those of `mounting`."""
    for name, part in airframe.parts():
        if not all(np.isfinite(values).all() for values in astuple(part)):
            raise ShapeError(f"The {name} of this airframe has a size that is not a finite number.")
    names = (*(name for name, _ in airframe.parts()), SYMMETRY)
    closest = CLOSEST * airframe.size
    for attempt in attempts(airframe, spacing, with_pylons=own_pylons is None):
        named = [(skin.name, triangles(skin.rings)) for skin in attempt] + (own_pylons or [])
        try:
            vertices, faces, origins = union([mesh for _, mesh in named], closest, half=half)
            vertices = vertices.astype(np.float32)
            if places(vertices).max() + 1 < len(vertices):
                raise ShapeError("its skins touch without crossing")
        except ShapeError as error:
            fault = error
            continue
        patches = np.concatenate([np.full(len(mesh[1]), names.index(name)) for name, mesh in named])
        used, patches = np.unique(np.r_[patches, names.index(SYMMETRY)][origins], return_inverse=True)
        return Solid(vertices.astype(float), faces, patches, tuple(names[i] for i in used))
    raise ShapeError(f"This airframe cannot be lofted as one watertight solid: {fault}.")


def overlapping_parts(airframe: Airframe, *, rough: bool = False) -> tuple[Array, Array]:
    """Vertices and faces of the parts and pylons, left to overlap: the look of the solid, made sooner."""
    parts = with_twins(rough_skins(airframe)) if rough else next(attempts(airframe, Spacing()))
    meshes = [triangles(skin.rings) for skin in parts]
    vertices, faces = zip(*meshes, strict=True)
    firsts = np.cumsum([0, *map(len, vertices[:-1])])
    return np.concatenate(vertices), np.concatenate([a + b for a, b in zip(faces, firsts, strict=True)])


def attempts(airframe: Airframe, spacing: Spacing, *, with_pylons: bool = True) -> Iterator[list[PartSkin]]:
    """The skins to join, on both sides: first as they are, and then with changes that may mend a fault."""
    own, size = list(skins(airframe, spacing)), airframe.size
    for nudge, everywhere in _ATTEMPTS:
        joints = pylons(airframe, spacing, everywhere=everywhere) if with_pylons or everywhere else ()
        moved = []
        for number, skin in enumerate([*own, *joints]):
            shift = nudge * size * np.array([np.sin(2 * number), 0, np.sin(3 * number)])
            moved.append(skin._replace(rings=skin.rings + shift))
        yield with_twins(moved)


def union(meshes: Sequence[ClosedMesh], closest: float, *, half: bool) -> tuple[Array, Array, Array]:
    """Vertices, faces, and the number among all the meshes' faces of the one that each is cut from.

    A half model's cap has the number -1. No edge is left shorter than `closest`. Raises `ShapeError` unless
    the union is one watertight solid.
    """
    solids, count = [], 0
    for vertices, faces in meshes:
        # With a number to each face, flat panels are left divided.
        numbers, count = count + np.arange(len(faces), dtype=np.uint64), count + len(faces)
        solids.append(Manifold(Mesh64(vertices.copy(), faces.astype(np.uint64, order="C"), face_id=numbers)))
    # Parts that cross can seal a pocket of air, which is a shell of negative volume, and is filled.
    shells = Manifold.batch_boolean(solids, OpType.Add).decompose()
    shells = [shell for shell in shells if shell.volume() > (100 * closest) ** 3]
    if len(shells) != 1:
        raise ShapeError(f"it falls into {len(shells)} pieces")
    mesh = (shells[0].trim_by_plane((0, 1, 0), 0) if half else shells[0]).to_mesh64()
    vertices, faces, kept = _welded(np.array(mesh.vert_properties), np.array(mesh.tri_verts, int), closest)
    if not _is_watertight(faces):
        raise ShapeError("its skins touch without crossing")
    is_cap = half & (vertices[faces, 1] == 0).all(axis=1)
    return vertices, faces, np.where(is_cap, -1, np.array(mesh.face_id, int)[kept])


def _welded(vertices: Array, faces: Array, closest: float) -> tuple[Array, Array, Array]:
    """Collapses the shortest edges. Returns the vertices, the faces, and which of the old faces those are."""
    vertices[np.abs(vertices[:, 1]) < closest / 4, 1] = 0
    edges = edges_of(faces)
    short = edges[np.linalg.norm(vertices[edges[:, 0]] - vertices[edges[:, 1]], axis=1) < closest]
    # Each cluster falls on its vertex nearest the plane of symmetry, which keeps a half model's cap flat.
    order = np.argsort(np.abs(vertices[:, 1]), kind="stable")
    rank = np.argsort(order)
    while (rank[short[:, 0]] != rank[short[:, 1]]).any():
        np.minimum.at(rank, short.ravel(), rank[short[:, ::-1]].ravel())
    faces = order[rank][faces]
    kept = np.flatnonzero(has_three_vertices(faces))
    # A collapse can fold two faces back to back, and they then enclose nothing.
    corners = np.ravel_multi_index(tuple(np.sort(faces[kept], axis=1).T), (len(vertices),) * 3)
    _, which, copies = np.unique(corners, return_inverse=True, return_counts=True)
    kept = kept[copies[which] == 1]
    used, faces = np.unique(faces[kept], return_inverse=True)
    return vertices[used], faces.reshape(-1, 3), kept


def _is_watertight(faces: Array) -> bool:
    """Whether each edge is run once in each direction."""
    ends = edges_of(faces).T
    there, back = (np.sort(a * faces.size + b) for a, b in (ends, ends[::-1]))
    return bool((there == back).all() and np.diff(there).all())
