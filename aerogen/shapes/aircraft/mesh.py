"""Reading an aircraft's top view from a mesh."""

from aerogen.files import PathLike
from aerogen.shapes.aircraft.field import from_picture
from aerogen.shapes.aircraft.raster import bounds, rasterise
from aerogen.shapes.kind import Array

SUFFIXES = (".stl", ".obj", ".ply", ".glb", ".gltf", ".off")


def read_mesh(path: PathLike, *, nose: str | None = None, up: str | None = None) -> Array:
    import trimesh

    triangles = trimesh.load_mesh(path, process=False).triangles[:, :, :2]
    low, high = bounds(triangles)
    return from_picture(rasterise(triangles, (high - low).max() / 1000).mask)
