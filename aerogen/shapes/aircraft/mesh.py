"""Reading an aircraft's top view from a mesh."""

import re
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike
from aerogen.shapes.aircraft import silhouette
from aerogen.shapes.aircraft.orientation import directions, oriented
from aerogen.shapes.aircraft.raster import rasterise
from aerogen.shapes.aircraft.triangles import without_strays
from aerogen.shapes.kind import Array

SUFFIXES = (".stl", ".obj", ".ply", ".glb", ".gltf", ".off")


def read_mesh(path: PathLike, *, nose: str | None = None, up: str | None = None) -> Array:
    """The field of a whole or half aircraft, in any unit and along any axes.

    `nose` and `up` are the directions in which its nose and top point in the file, such as "-x" and "+z".
    Those left out are found from the shape.
    """
    forward, top = directions(nose, up)
    triangles = read_triangles(Path(path))
    try:
        return top_view(oriented(triangles, nose=forward, up=top))
    except ShapeError as error:
        raise ShapeError(f"{path}: {error}.") from None


def top_view(triangles: Array) -> Array:
    """The field of (n, 3, 3) triangles in our axes and of size 1."""
    mask = silhouette.tidied(rasterise(triangles[:, :, :2], 1 / silhouette.PIXELS).mask)
    return silhouette.to_field(silhouette.upright(mask, silhouette.mirror_line(mask)))


def read_triangles(path: Path) -> Array:
    """(n, 3, 3) in the file's own axes and units, without stray parts."""
    import trimesh

    if path.suffix.lower() not in SUFFIXES:
        raise InputError(
            f"{path}: this kind of mesh cannot be read. Export it as one of {', '.join(SUFFIXES)}."
        )
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        has_faces = any(len(getattr(part, "faces", ())) for part in scene.geometry.values())
        triangles = np.asarray(scene.triangles) if has_faces else np.empty((0, 3, 3))
    except Exception as error:  # trimesh's parsers raise whatever a damaged file runs them into
        raise InputError(
            f"{path}: the mesh is damaged, cut short or of a version that cannot be read ({error}). "
            "Export it again, as STL or glTF 2."
        ) from error
    if _is_cut_short(path, len(triangles)):
        raise InputError(
            f"{path}: the mesh is cut short, and lacks some of its faces. Copy or export it again."
        )
    if not np.isfinite(triangles).all():
        raise InputError(f"{path}: some of its coordinates are not numbers. Repair it or export it again.")
    triangles = without_strays(triangles)
    if not len(triangles):
        raise InputError(
            f"{path}: it holds no surface. It is empty, cut short, compressed, or only points and lines. "
            "Export it again as plain triangles."
        )
    return triangles


def _is_cut_short(path: Path, triangles: int) -> bool:
    """trimesh reads as much of a text file as there is, and says nothing of the rest."""
    content = path.read_bytes()
    if path.suffix.lower() == ".obj":  # it has no counts: a cut leaves an open line and an unused last vertex
        last = content.count(b"\nv ") + content.startswith(b"v ")
        return not content.endswith(b"\n") and not re.search(rb"(?m)^f\b.*\s(%d|-1)\b" % last, content)
    declared = re.match(rb"(?s)(?:ply.*?element face|OFF\s*\d+)\s+(\d+)", content[:10_000])
    return declared is not None and triangles < int(declared[1])
