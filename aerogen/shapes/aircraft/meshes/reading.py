"""Reads a mesh file as a whole aircraft in our axes, with its true size."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike
from aerogen.shapes.aircraft.meshes.flow_domain import without_far_field, without_walls
from aerogen.shapes.aircraft.meshes.orientation import directions, oriented
from aerogen.shapes.aircraft.meshes.projection import is_flat, rasterise, total_length, without_strays
from aerogen.shapes.aircraft.meshes.symmetry import PlacedMesh
from aerogen.shapes.aircraft.topview import silhouette
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers.loading import NO_SURFACE, load_mesh

METRES = {"m": 1.0, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_IN_METRES = (0.05, 150.0)  # the sizes at which a file that names no unit is taken to be in metres
_GLTF_IN_METRES = (0.01, 300.0)  # its standard says metres, but some programs write millimetres unchanged
_LONGEST = 300_000  # drawing takes time in proportion. Ten million even triangles come to about 10,000


@dataclass(frozen=True, eq=False)
class AircraftMesh:
    """A whole aircraft's skin in our axes, centred, with its longest side 1."""

    triangles: Array  # (n, 3, 3)
    metres: float | None  # the true length of that side, if it is known
    # (4, 4) from the file's coordinates to those of `triangles`. It turns, scales and shifts. It never
    # mirrors, so the side that a half model holds may be either.
    transform: Array = field(default_factory=lambda: np.eye(4))
    half: bool = False  # whether the file holds only one wing


def read_mesh(
    path: PathLike, *, nose: str | None = None, up: str | None = None, units: str | None = None
) -> AircraftMesh:
    """Reads a whole or half aircraft, in any unit and along any axes.

    `nose` and `up` are the directions in which its nose and top point in the file, such as "-x" and "+z".
    Those left out are found from the shape. `units` is a key of `METRES`.
    """
    forward, top = directions(nose, up)
    try:
        mesh = oriented(read_surface(path := Path(path)), nose=forward, up=top)
    except ShapeError as error:
        raise ShapeError(f"{path}: {error}.") from None
    across = 1 / float(np.linalg.norm(mesh.transform[0, :3]))
    least, most = _GLTF_IN_METRES if path.suffix.lower() in (".glb", ".gltf") else _IN_METRES
    metres = across * METRES[units] if units else across if least <= round(across, 6) <= most else None
    return AircraftMesh(mesh.triangles, metres, mesh.transform, mesh.half)


def top_view(triangles: Array) -> Array:
    """The field of a whole aircraft's (n, 3, 3) triangles, in our axes and of size 1."""
    mask = rasterise(triangles[:, :, :2], 1 / silhouette.PIXELS).mask
    mask = silhouette.without_wires_or_slits(mask)
    # A tail needs no fuselage, and tandem wings none either. Any other large piece is another aircraft.
    mask, second = silhouette.without_specks(mask)
    if second > 0.3 and not is_flat(triangles):
        raise ShapeError("the top view is in separate pieces. Give one aircraft alone")
    return silhouette.to_field(mask)


def read_surface(path: Path) -> PlacedMesh:
    """The file's triangles in its own axes and units, without a far field, walls or stray parts."""
    vertices, faces = load_mesh(path)
    triangles = without_strays(without_walls(without_far_field(vertices[faces])))
    if not len(triangles):
        raise InputError(f"{path}: {NO_SURFACE}.")
    if total_length(triangles) > _LONGEST:
        raise InputError(f"{path}: it has too many long triangles to draw. Export it more coarsely.")
    return PlacedMesh(triangles, np.eye(4))
