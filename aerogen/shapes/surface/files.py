"""Reads and writes meshes that share one connectivity, keeping their order, winding and parts."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers import stl, text
from aerogen.shapes.mesh_readers.loading import load_mesh
from aerogen.shapes.surface.mesh import Mesh, directions, edge_keys, places, size_of, vector_areas

MOST_TRIANGLES = 4_000_000
_SOLID = re.compile(r"\n[ \t]*solid\b(.*)", re.IGNORECASE)
_FACET = re.compile(r"\n[ \t]*facet\b", re.IGNORECASE)
_GROUP = re.compile(r"\n[ \t]*[go][ \t]+([^#\n]*)")
_POLYGON = re.compile(r"\n[ \t]*f[ \t]+([^#\n]*)")
_SAME_PLACE = 2e-6  # of the mesh's size: the rounding of a text file
# As they are, and then the three ways in which programs turn a triangle over.
_WINDINGS = ([0, 1, 2], [0, 2, 1], [2, 1, 0], [1, 0, 2])
_CANDIDATES = 7  # for the reference
_FACET_RECORD = (
    "facet normal %.6g %.6g %.6g\nouter loop\n" + "vertex %.9g %.9g %.9g\n" * 3 + "endloop\nendfacet\n"
)
_PLY_HEADER = """ply
format binary_little_endian 1.0
element vertex {}
property double x
property double y
property double z
element face {}
property list uchar int vertex_indices
end_header
"""


def read_mesh(path: Path) -> Mesh:
    vertices, faces = load_mesh(path)
    return checked(Mesh.whole(vertices, faces, numbered=path.suffix.lower() != ".stl"), str(path))


def checked(mesh: Mesh, name: str) -> Mesh:
    if not 0 < len(mesh.faces) <= MOST_TRIANGLES:
        raise InputError(f"{name} has {len(mesh.faces):,} triangles. A surface has 1 to {MOST_TRIANGLES:,}.")
    if mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices):
        raise InputError(f"{name} has triangles that use vertices other than 0 to {len(mesh.vertices) - 1}.")
    if not (np.abs(mesh.vertices) < 1e12).all():
        raise InputError(f"{name} has coordinates that are NaN or far too large. Repair or export it again.")
    if not size_of(mesh.vertices.take(mesh.faces.ravel(), axis=0)):
        raise InputError(f"{name} has all its corners at one point. Export it again with more digits.")
    return mesh


def with_parts(mesh: Mesh, path: Path) -> Mesh:
    """Adds the mesh's parts: the solids of its text STL file, or the groups of its OBJ file."""
    if path.suffix.lower() not in (".stl", ".obj"):
        return mesh
    heading, count = (_GROUP, _obj_triangles) if path.suffix.lower() == ".obj" else (_SOLID, _stl_triangles)
    names, counts = [""], [0]
    for block in text.blocks(path):
        continued, *rest = heading.split(block)
        counts[-1] += count(continued)
        names += [name.strip() for name in rest[::2]]
        counts += map(count, rest[1::2])
    if sum(counts) != len(mesh.faces):  # a binary file, which names nothing
        return mesh
    held = dict.fromkeys(name for name, triangles in zip(names, counts, strict=True) if triangles)
    numbers = {name: number for number, name in enumerate(held)}
    parts = np.repeat([numbers.get(name, 0) for name in names], counts)
    return replace(mesh, parts=parts, part_names=tuple(numbers))


def _stl_triangles(lines: str) -> int:
    return len(_FACET.findall(lines))


def _obj_triangles(lines: str) -> int:
    return sum(max(len(corners.split()) - 2, 0) for corners in _POLYGON.findall(lines))


def vertices_of(mesh: Mesh, reference: Mesh) -> Array:
    """Returns (v, 3) vertices in the reference's order. Raises `ShapeError` if their connectivity differs."""
    if len(mesh.faces) != len(reference.faces):
        raise ShapeError(f"it has {len(mesh.faces):,} triangles, not {len(reference.faces):,}")
    if mesh.numbered and mesh.vertices.shape == reference.vertices.shape and _same_triangles(mesh, reference):
        return mesh.vertices
    vertices = reference.vertices.copy()  # one that no triangle uses stays where it is
    for winding in _WINDINGS:
        corners = mesh.vertices[mesh.faces[:, winding]]
        vertices[reference.faces] = corners
        if np.abs(vertices[reference.faces] - corners).max() <= _SAME_PLACE * mesh.size:
            return vertices
    raise ShapeError(
        "it has as many triangles, but they are joined in another way or listed in another order"
    )


def _same_triangles(mesh: Mesh, reference: Mesh) -> bool:
    """Whether the triangles match, in any order or winding and with either diagonal of a quadrilateral."""
    if np.array_equal(mesh.faces, reference.faces):
        return True
    theirs, ours = (edge_keys(each.faces, len(mesh.vertices)) for each in (mesh, reference))
    return bool((np.isin(theirs, ours).reshape(-1, 3).sum(axis=1) >= 2).all())


@dataclass
class _Family:
    """Files whose meshes share one connectivity."""

    mesh: Mesh
    paths: list[Path]

    def takes(self, mesh: Mesh) -> bool:
        """Whether the mesh has this family's connectivity.

        An STL file may show that corners which met in all earlier files are separate vertices, and the
        family's mesh is then split there.
        """
        with suppress(ShapeError):
            vertices_of(mesh, self.mesh)
            return True
        if self.mesh.numbered or len(mesh.faces) != len(self.mesh.faces):
            return False
        ours, theirs = self.mesh.faces.ravel(), places(mesh.vertices)[mesh.faces.ravel()]
        _, both = np.unique(ours * len(theirs) + theirs, return_inverse=True)
        # Where an edge has only closed up in one of them, each vertex is still whole in the other.
        counts = np.bincount(both)[both]
        if not ((counts == np.bincount(ours)[ours]) | (counts == np.bincount(theirs)[theirs])).all():
            return False
        self.mesh = self.mesh.regrouped(both)
        return True


def common_mesh(paths: Sequence[Path]) -> Mesh | None:
    """A typical mesh, with the connectivity that most of the files have. None if none can be read."""
    families: list[_Family] = []
    # Files that number their vertices go first, so that theirs is the numbering kept.
    for path in sorted(paths, key=lambda path: path.suffix.lower() == ".stl"):
        try:
            mesh = read_mesh(path)
        except InputError:  # reported when its vertices are read
            continue
        family = next((family for family in families if family.takes(mesh)), None)
        if family is None:
            families.append(family := _Family(mesh.joined(), []))
        family.paths.append(path)
        if family.mesh.numbered and len(family.paths) > max(len(paths) / 2, _CANDIDATES):
            break
    if not families:
        return None
    largest = max(families, key=lambda family: len(family.paths))
    if len(families) > 1 and len(largest.paths) == 1:
        first, second = (family.paths[0] for family in families[:2])
        raise InputError(
            f"No two of the meshes, such as {first} and {second}, share a connectivity. Surfaces must be one "
            "mesh with its vertices moved, so morph one and do not mesh each anew."
        )
    shapes = [vertices_of(read_mesh(path), largest.mesh) for path in largest.paths[:_CANDIDATES]]
    return with_parts(replace(largest.mesh, vertices=typical(np.array(shapes))), largest.paths[0])


def are_morphs(paths: Sequence[Path]) -> bool:
    """Whether the first, middle and last of at least three meshes share a connectivity."""
    if len(paths) < 3:
        return False
    try:
        first = read_mesh(paths[0]).joined()
        for path in (paths[len(paths) // 2], paths[-1]):
            vertices_of(read_mesh(path), first)
    except InputError:
        return False
    return True


def typical(shapes: Array) -> Array:
    """Returns the one of (n, v, 3) meshes nearest their median, which is not damaged or in other units."""
    some = shapes[:_CANDIDATES]
    return some[np.square(some - np.median(some, axis=0)).sum(axis=(1, 2)).argmin()].astype(float)


def write_text_stl(mesh: Mesh, path: Path) -> None:
    rows = np.c_[
        directions(vector_areas(mesh.vertices, mesh.faces)), mesh.vertices[mesh.faces].reshape(-1, 9)
    ]
    with path.open("w", encoding="utf-8", errors="surrogateescape") as file:
        for name, run in _runs(mesh):
            file.writelines([f"solid {name}\n", *_lines(_FACET_RECORD, rows[run]), f"endsolid {name}\n"])


def _stl(mesh: Mesh, path: Path) -> None:
    """Binary, unless there are several parts: only the text form can name them."""
    if len(mesh.part_names) > 1:
        write_text_stl(mesh, path)
        return
    normals, corners = directions(vector_areas(mesh.vertices, mesh.faces)), mesh.vertices[mesh.faces]
    facets = np.zeros(len(corners), stl.FACET)
    facets["normal"], facets["corners"] = normals, corners
    path.write_bytes(b"aerogen".ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes())


def _obj(mesh: Mesh, path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="surrogateescape") as file:
        file.writelines(_lines("v %r %r %r\n", mesh.vertices))
        for name, run in _runs(mesh):
            file.write(f"g {name}\n" if any(mesh.part_names) else "")
            file.writelines(_lines("f %d %d %d\n", mesh.faces[run] + 1))


def _ply(mesh: Mesh, path: Path) -> None:
    faces = np.zeros(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    header = _PLY_HEADER.format(len(mesh.vertices), len(faces)).encode()
    path.write_bytes(header + mesh.vertices.astype("<f8").tobytes() + faces.tobytes())


def _runs(mesh: Mesh) -> Iterator[tuple[str, Array]]:
    """Each unbroken run of triangles in one part."""
    for run in np.split(np.arange(len(mesh.parts)), np.flatnonzero(np.diff(mesh.parts)) + 1):
        yield mesh.part_names[mesh.parts[run[0]]], run


def _lines(pattern: str, rows: Array) -> Iterator[str]:
    return (pattern % tuple(row) for row in rows.tolist())


WRITERS: dict[str, Callable[[Mesh, Path], None]] = {"stl": _stl, "obj": _obj, "ply": _ply}
