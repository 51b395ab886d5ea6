"""Collections of views: of a folder of meshes, in ShapeNet's layout or any other, and of the fleet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.datasets.collection import Collection
from aerogen.datasets.folder import Spool, Track, files_in, read_entries, unread
from aerogen.datasets.generated import fleet_of, shared_factors
from aerogen.datasets.index import Entry, entries
from aerogen.datasets.rendering import pose
from aerogen.datasets.rendering.shading import shaded_views
from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft import mesh
from aerogen.shapes.aircraft.fin import sized_fin
from aerogen.shapes.aircraft.orientation import Direction, directions
from aerogen.shapes.kind import Array

# Nose and up, by the name that ShapeNetCore gives every mesh. Other programs also write `model.obj`.
_SHAPENET_2, _SHAPENET_1 = "model_normalized.obj", "model.obj"
_CONVENTIONS = {
    _SHAPENET_2: (Direction(2, -1), Direction(1, 1)),
    _SHAPENET_1: (Direction(0, 1), Direction(1, 1)),
}
_OUR_AXES = (Direction(0, -1), Direction(2, 1))


def render_meshes(
    source: Path, views: Sequence[str], *, size: int, nose: str | None, up: str | None, track: Track = iter
) -> Collection:
    """`source` is a folder or one mesh. A mesh that is not a recognisable aircraft is drawn as it lies."""
    forward, top = directions(nose, up)
    folder, files = (source.parent, [source]) if source.is_file() else (source, files_in(source))
    paths = [path for path in files if path.suffix.lower() in mesh.SUFFIXES]
    if not paths:
        raise InputError(f"{source} holds no mesh: no file ends in {', '.join(mesh.SUFFIXES)}.")
    listed, notes = entries(folder, paths)
    unturned = []

    def draw(path: Path) -> Array:
        triangles = mesh.read_triangles(path)
        told = (forward, top) if nose or up or path.name != _SHAPENET_2 else _CONVENTIONS[_SHAPENET_2]
        try:
            triangles = pose.upright(triangles, *told)
        except ShapeError as error:
            if nose or up:
                raise ShapeError(f"{path}: {error}.") from None
            unturned.append(path)
            triangles = pose.turned(triangles, *_CONVENTIONS.get(path.name, _OUR_AXES))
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
    from aerogen.shapes.aircraft.loft import loft

    aircraft, spool = fleet_of(count), Spool()
    for each in track(aircraft):
        fin = None if each.type == "flying-wing" else sized_fin(each.airframe)  # a top view gives none
        triangles = np.asarray(loft(replace(each.airframe, fin=fin)).triangles)
        spool.extend(shaded_views(triangles, views, size))
    names = [each.name for each in aircraft]
    factors = {name: np.repeat(values, len(views)) for name, values in shared_factors(aircraft).items()}
    return replace(
        _collection(names, names, np.zeros(count, dtype=bool), spool.arrays(), views), factors=factors
    )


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


def _names(listed: Sequence[Entry]) -> list[str]:
    """ShapeNet's meshes are named after their folders, unless one is filed under two categories."""
    names = []
    for entry in listed:
        folders = [part for part in entry.path.absolute().parts[:-1] if part != "models"]
        names.append(folders[-1] if entry.path.name in _CONVENTIONS else entry.name)
    counts = Counter(names)
    return [name if counts[name] == 1 else entry.name for name, entry in zip(names, listed, strict=True)]
