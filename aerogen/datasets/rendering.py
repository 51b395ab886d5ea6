"""Renders meshes into data sets of shaded grey views, with no display or GPU."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from aerogen.console import Reporter
from aerogen.datasets.collection import MOST_SHAPES, Collection
from aerogen.datasets.fleet.catalogue import fleet_of, shared_factors
from aerogen.datasets.folder import Spool, Track, names_in, read_entries, unread
from aerogen.datasets.index import FileEntry, entries
from aerogen.datasets.loading import report_changes, say_if_hidden
from aerogen.errors import InputError, ShapeError, unknown
from aerogen.files import PathLike
from aerogen.shapes.aircraft.meshes import reading
from aerogen.shapes.aircraft.meshes.orientation import Direction, directions, oriented
from aerogen.shapes.aircraft.meshes.projection import bounds, facets
from aerogen.shapes.image.pixels import checked_size
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers.loading import SUFFIXES as MESH_SUFFIXES
from aerogen.shapes.rasteriser import brightness, camera, visible

SIZE = 100  # pixels
COUNT = 300  # of the built-in aircraft
# From the aircraft towards the camera, with x from nose to tail, y to starboard and z up.
_AXES = {
    "top": (0, 0, 1),
    "bottom": (0, 0, -1),
    "front": (-1, 0, 0),
    "rear": (1, 0, 0),
    "port": (0, -1, 0),
    "starboard": (0, 1, 0),
}
_ISOMETRIC = {
    "-".join(sides): tuple(np.sum([_AXES[side] for side in sides], axis=0))
    for sides in product(("top", "bottom"), ("front", "rear"), ("port", "starboard"))
}
VIEWS = _AXES | _ISOMETRIC
_SETS = {"all": VIEWS, "axes": _AXES, "isometric": _ISOMETRIC}
_FILL = 0.96  # of the frame, so that no view touches its edge
_SAMPLES = 4  # along each side of a pixel
# Nose and up, by the name that ShapeNetCore gives every mesh. Other programs also write `model.obj`.
_SHAPENET_2, _SHAPENET_1 = "model_normalized.obj", "model.obj"
_CONVENTIONS = {
    _SHAPENET_2: (Direction(2, -1), Direction(1, 1)),
    _SHAPENET_1: (Direction(0, 1), Direction(1, 1)),
}
_OUR_AXES = (Direction(0, -1), Direction(2, 1))


def rendered(
    meshes: PathLike,
    reporter: Reporter,
    *,
    views: str | Iterable[str],
    size: int | None,
    count: int | None,
    nose: str | None,
    up: str | None,
) -> Collection:
    """Views of a folder of meshes, of one mesh, or of `count` of the built-in `"aircraft"`."""
    names, side = view_names(views), checked_size(SIZE if size is None else size)
    track = partial(reporter.track, description="Rendering")
    if meshes == "aircraft":
        if nose or up:
            raise InputError("The built-in aircraft need no --nose or --up. Leave them out.")
        most = MOST_SHAPES // len(names)
        if count is not None and not 1 <= count <= most:
            raise InputError(f"count must be at least 1, and with these views at most {most:,}, not {count}.")
        say_if_hidden("aircraft", reporter)
        drawn = render_fleet(count or COUNT, names, size=side, track=track)
    elif count is not None:
        raise InputError(
            f"count is for the built-in aircraft. Every mesh in {meshes} is drawn: leave it out."
        )
    else:
        drawn = render_meshes(Path(meshes), names, size=side, nose=nose, up=up, track=track)
    report_changes(drawn, reporter)
    left_out = f", and left out {len(drawn.skipped)}" * bool(drawn.skipped)
    reporter.say(f"Drew {len(names)} views of each of {len(drawn.names) // len(names)} meshes{left_out}.")
    return drawn


def render_meshes(
    source: Path, views: Sequence[str], *, size: int, nose: str | None, up: str | None, track: Track = iter
) -> Collection:
    """Renders a folder of meshes, or one mesh.

    A mesh that is not a recognisable aircraft is drawn in its file's orientation.
    """
    forward, top = directions(nose, up)
    folder, files = (source.parent, [source]) if source.is_file() else (source, names_in(source))
    paths = [path for path in files if path.suffix.lower() in MESH_SUFFIXES]
    if not paths:
        raise InputError(f"{source} holds no mesh: no file ends in {', '.join(MESH_SUFFIXES)}.")
    listed, notes = entries(folder, paths)
    unturned = []

    def draw(path: Path) -> Array:
        mesh = reading.read_surface(path)
        ahead, above = (forward, top) if nose or up or path.name != _SHAPENET_2 else _CONVENTIONS[_SHAPENET_2]
        try:
            if ahead and above:
                triangles = turned(mesh.triangles, ahead, above)
            else:
                triangles = oriented(mesh, nose=ahead, up=above).triangles
        except ShapeError as error:
            if nose or up:
                raise ShapeError(f"{path}: {error}.") from None
            unturned.append(path)
            triangles = turned(mesh.triangles, *_CONVENTIONS.get(path.name, _OUR_AXES))
        return shaded_views(triangles, views, size)

    kept, arrays, skipped = read_entries(folder, listed, draw, track=track)
    if unturned:
        notes += (
            f"Drawn as they lie, since no nose and top could be found: {len(unturned)} meshes, such as "
            f"{unturned[0]}. Give --nose and --up to turn them.",
        )
    names = _names(kept)
    groups = [entry.group or name for entry, name in zip(kept, names, strict=True)]
    drawn = _collection(names, groups, np.array([entry.test for entry in kept]), arrays, views)
    return replace(drawn, skipped=skipped, notes=notes + unread(files, paths, "meshes"))


def render_fleet(count: int, views: Sequence[str], *, size: int, track: Track = iter) -> Collection:
    from aerogen.shapes.aircraft.solid_mesh import solid

    aircraft, spool = fleet_of(count), Spool()
    for each in track(aircraft):
        spool.extend(shaded_views(solid(each.airframe).triangles, views, size))
    names = [each.name for each in aircraft]
    factors = {name: np.repeat(values, len(views)) for name, values in shared_factors(aircraft).items()}
    return replace(
        _collection(names, names, np.zeros(count, dtype=bool), spool.arrays(), views), factors=factors
    )


def view_names(views: str | Iterable[str]) -> tuple[str, ...]:
    """Each of `views` is a view or a set of them, or several with commas between."""
    names: list[str] = []
    for name in (views if isinstance(views, str) else ",".join(views)).replace(",", " ").lower().split():
        if name not in VIEWS and name not in _SETS:
            raise unknown("view", name, [*_SETS, *VIEWS])
        names += _SETS.get(name, [name])
    if not names:
        raise InputError(f"Name at least one view, or one of the sets {', '.join(_SETS)}.")
    return tuple(dict.fromkeys(names))


def basis(view: str) -> Array:
    """(3, 3) rows that point down the picture, to its right, and at the camera."""
    towards = np.array(VIEWS[view])
    upright = (0, 0, 1) if towards[:2].any() else (-1, 0, 0)  # from above or below, the nose is up
    right, up, at_camera = camera(towards, upright)
    return np.array([-up, right, at_camera])


def framed(triangles: Array) -> Array:
    """Centres and scales the mesh so that, from any direction, it lies within a frame of side 1."""
    centred = triangles - np.add(*bounds(triangles)) / 2
    return centred * (_FILL / 2 / np.sqrt(np.einsum("ijk,ijk->ij", centred, centred).max()))


def turned(triangles: Array, nose: Direction, up: Direction) -> Array:
    """Rotates the mesh to our axes without looking at its shape, so it need not be an aircraft."""
    aft, top = -nose.sign * np.eye(3)[nose.axis], up.sign * np.eye(3)[up.axis]
    return triangles @ np.array([aft, np.cross(top, aft), top]).T


def shaded_views(triangles: Array, views: Sequence[str], size: int) -> Array:
    """(views, size, size) uint8 orthographic pictures, at one scale, of (n, 3, 3) triangles in our axes."""
    triangles = framed(triangles)
    normals = facets(triangles)[1]
    points = triangles.reshape(-1, 3)
    return np.stack(
        [_shaded((points @ axes.T).reshape(-1, 3, 3), normals @ axes.T, size) for axes in map(basis, views)]
    )


def _shaded(triangles: Array, normals: Array, size: int) -> Array:
    """One view of triangles in a frame of side 1, on black."""
    side = size * _SAMPLES
    shades = np.rint(255 * brightness(normals)).astype(np.int64)
    fine = visible(np.add(triangles, (0.5, 0.5, 0)) * side, normals, shades, (side, side))
    return np.asarray(Image.fromarray(fine.clip(0).astype(np.uint8)).reduce(_SAMPLES))


def _collection(
    names: Sequence[str], groups: Sequence[str], test: Array, arrays: Any, views: Sequence[str]
) -> Collection:
    return Collection(
        "image",
        tuple(f"{name}-{view}" for name in names for view in views),
        arrays,
        np.repeat(test, len(views)),
        labels=np.tile(views, len(names)),
        groups=np.repeat(groups, len(views)),
    )


def _names(listed: Sequence[FileEntry]) -> list[str]:
    """ShapeNet's meshes are named after their folders, unless one is filed under two categories."""
    names = []
    for entry in listed:
        folders = [part for part in entry.path.absolute().parts[:-1] if part != "models"]
        names.append(folders[-1] if entry.path.name in _CONVENTIONS else entry.name)
    counts = Counter(names)
    return [name if counts[name] == 1 else entry.name for name, entry in zip(names, listed, strict=True)]
