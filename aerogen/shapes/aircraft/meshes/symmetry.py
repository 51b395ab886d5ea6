"""Finds a mesh's vertical and its plane of symmetry, and completes a half model.

The top view of a whole aircraft is its largest view that is its own mirror image. That of a half model has a
straight side, along which it was cut.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.meshes.projection import (
    HeightMaps,
    bounds,
    clipped,
    facets,
    facing,
    height_maps,
    is_flat,
    rasterise,
)
from aerogen.shapes.aircraft.topview.silhouette import grown, mirror_line
from aerogen.shapes.kind import Array

PIXEL = 1 / 256
_ON_PLANE = PIXEL / 10
_SYMMETRIC, _SYMMETRIC_IF_TOLD = 0.92, 0.85
_MOST_YAW_DEG, _MOST_PITCH_DEG, _MOST_ROLL_DEG = 10, 20, 6
_LEAST_ROLL_DEG = 0.2  # less is within the error of the estimate
# Of the mean width, from the centroid of the volume to that of the area. Along an aerofoil it is about 0.07.
_LOPSIDED = 0.03
_ROOT = 0.6  # of the longest chord: the least that a half model's cut can be
_STAND_OFF = 0.15  # of the half-span, at the most

Axes = tuple[int, ...]  # the file's axes along the length, the span and the height


@dataclass(frozen=True, eq=False)
class PlacedMesh:
    """A mesh's triangles, and the transform that has brought them from the file's axes."""

    triangles: Array
    transform: Array  # (4, 4) from the file's coordinates. It turns, scales and shifts, and never mirrors
    half: bool = False  # whether the file holds one side only
    stand_off: bool = False  # whether a wind tunnel's stand-off lies beyond a half model's plane of symmetry

    def moved(self, linear: Array, offset: ArrayLike = 0.0) -> Self:
        step = np.eye(4)
        step[:3, :3], step[:3, 3] = linear, offset
        points = self.triangles.reshape(-1, 3) @ linear.T + step[:3, 3]
        return replace(self, triangles=points.reshape(-1, 3, 3), transform=step @ self.transform)

    def normalised(self, centreline: float | None = None) -> Self:
        """Centred, with its longest side 1. `centreline` is the y that becomes 0, if not the middle."""
        low, high = bounds(self.triangles)
        centre, size = (low + high) / 2, (high - low).max()
        centre[1] = centre[1] if centreline is None else centreline
        return self.moved(np.eye(3) / size, -centre / size)


def symmetric(mesh: PlacedMesh, allowed: list[Axes]) -> tuple[PlacedMesh, HeightMaps]:
    """The whole aircraft, along x and symmetric about y = 0, and its top view.

    Either end may be its nose, and either side its top.
    """
    mesh = mesh.normalised()
    found = _whole(mesh, allowed) or _completed(mesh, allowed)
    if found:
        _check_level(found[0].triangles)
        return found
    if len(allowed) < 6:
        raise ShapeError("it is not a symmetric aircraft or half of one, as nose and up are set. Check them")
    raise ShapeError(
        "no view of it is the top view of a symmetric aircraft or of half of one. If it lies askew, turn it "
        "to the axes, and remove any other objects. If it is only a little lopsided, set nose and up"
    )


def _rotation(axes: Axes, side: int = 1) -> Array:
    """Takes the file's `axes` to x, y and z. With a `side` of -1, y is reversed."""
    y, z = side * np.eye(3)[axes[1]], np.eye(3)[axes[2]]
    return np.array([np.cross(y, z), y, z])


def _whole(mesh: PlacedMesh, allowed: list[Axes]) -> tuple[PlacedMesh, HeightMaps] | None:
    """Tries the largest view first, and then the longer span.

    A bulbous freighter's side view can rival its top view, but no aircraft's is much larger.
    """
    told, size = len(allowed) == 1, 2 * bounds(mesh.triangles)[1]
    views = [rasterise(np.delete(mesh.triangles, axis, axis=2), PIXEL).mask for axis in range(3)]
    areas = [int(view.sum()) for view in views]
    for axes in sorted(allowed, key=lambda axes: (-areas[axes[2]], -size[axes[1]])):
        if size[axes[1]] <= size[axes[2]] or areas[axes[2]] <= (0.5 if told else 0.75) * max(areas):
            continue
        rotation = _rotation(axes)
        view = views[axes[2]] if axes[0] < axes[1] else views[axes[2]].T
        line = mirror_line(view[:: int(rotation[0].sum())])
        if line.match > (_SYMMETRIC_IF_TOLD if told else _SYMMETRIC) and abs(line.angle_deg) < _MOST_YAW_DEG:
            whole, top = _straightened(mesh.moved(_turn("z", -line.angle_deg) @ rotation))
            if _is_whole(whole.triangles, top):
                return whole, top
    return None


def _turn(axis: str, degrees: float) -> Array:
    return Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def _straightened(mesh: PlacedMesh) -> tuple[PlacedMesh, HeightMaps]:
    """Centres a whole aircraft, and rolls it until its wings are level."""
    mesh = mesh.normalised()
    top = height_maps(mesh.triangles, PIXEL)
    y = np.broadcast_to(top.centres(1), top.mask.shape)
    pairs = top.mask & top.mask[:, ::-1] & (y > y.max() / 4)
    slopes = (top.middle - top.middle[:, ::-1])[pairs] / (2 * y[pairs])
    roll = float(np.degrees(np.arctan(np.median(slopes)))) if len(slopes) else 0.0
    if not _LEAST_ROLL_DEG < abs(roll) < _MOST_ROLL_DEG:
        return mesh, top
    mesh = mesh.moved(_turn("x", -roll)).normalised()
    return mesh, height_maps(mesh.triangles, PIXEL)


def _is_whole(triangles: Array, top: HeightMaps) -> bool:
    """Rules out the two halves of a bare wing whose top views are symmetric.

    One lies along x, and is thicker towards its leading edge. The other is rectangular, with unlike ends.
    """
    if not is_flat(triangles):
        return True
    y, chords, sections = top.centres(1), top.mask.sum(axis=0), top.thickness.sum(axis=0)
    if sections.sum() > _ON_PLANE * chords.sum():
        shift = np.average(y, weights=sections) - np.average(y, weights=chords)
        if abs(shift) > _LOPSIDED * PIXEL * chords.sum() / len(top.mask):
            return False
    blunt = min(chords[1:2].sum(), chords[-2:-1].sum()) > _ROOT * chords.max()
    return not blunt or _likeness_to_a_cut(triangles) == _likeness_to_a_cut(triangles * (1, -1, 1))


def _likeness_to_a_cut(triangles: Array) -> int:
    """Returns 2 if a wing's low end in y is open, 1 if it has a flat cap, and 0 if it is round or sharp."""
    low, high = bounds(triangles)
    on_plane = triangles[:, :, 1] < low[1] + _ON_PLANE / 10
    outboard = triangles[:, :, 2][triangles[:, :, 1] < low[1] + 0.1 * (high[1] - low[1])]
    if np.ptp(triangles[:, :, 2][on_plane]) <= np.ptp(outboard) / 2:
        return 0
    return 1 if on_plane.all(axis=1).any() else 2


def _completed(mesh: PlacedMesh, allowed: list[Axes]) -> tuple[PlacedMesh, HeightMaps] | None:
    """Joins a half model to its mirror image, at the side that is most nearly its largest section."""
    cuts = list(_cuts(mesh, allowed))
    if not cuts:
        return None
    _, mesh, plane = max(cuts, key=lambda cut: cut[0])
    mesh = mesh.moved(np.eye(3), (0, -plane, 0))
    half = clipped(mesh.triangles, 1, 0.0)
    half = half[half[:, :, 1].max(axis=1) > _ON_PLANE / 10]  # without any cap on the cut
    plates = half[:0] if mesh.stand_off else _plate_fins(mesh.triangles, half)
    whole = np.concatenate([half, half[:, ::-1] * (1, -1, 1), plates])
    mesh = replace(mesh, triangles=whole, half=True).normalised(0.0)
    return mesh, height_maps(mesh.triangles, PIXEL)


def _plate_fins(triangles: Array, half: Array) -> Array:
    """The triangles on y = 0 that are no cap, since the `half` does not lie beside them."""
    plates = triangles[np.abs(triangles[:, :, 1]).max(axis=1) <= _ON_PLANE / 10]
    if len(plates):
        side = rasterise(half[:, :, ::2], PIXEL)
        beside = replace(side, mask=grown(side.mask, 1)).covers(plates[:, :, ::2].mean(axis=1))
        if facets(plates[~beside])[2].sum() < facing(half)[2, 2] / 4:  # more is a wall
            return plates[~beside]
    return plates[:0]


def _cuts(mesh: PlacedMesh, allowed: list[Axes]) -> Iterator[tuple[float, PlacedMesh, float]]:
    """Yields each way to read a half model: a score, the mesh with its wing along +y, and its plane's y."""
    centres, normals, areas = facets(mesh.triangles)
    size = 2 * bounds(mesh.triangles)[1]

    def lies_flat(span: int, vertical: int, side: int) -> bool:
        cap = (np.abs(normals[:, span]) > 1 - 1e-6) & (
            side * centres[:, span] < (2 * _STAND_OFF - 0.5) * size[span]
        )
        moments = areas[~cap] @ normals[~cap] ** 2
        return bool(moments[vertical] > 1.02 * np.delete(moments, vertical).max())

    for axes in allowed:
        for side in (1, -1):
            if lies_flat(axes[1], axes[2], side):
                turned = mesh.moved(_rotation(axes, side))
                if found := _plane(turned):
                    yield found


def _plane(mesh: PlacedMesh) -> tuple[float, PlacedMesh, float] | None:
    """The plane of symmetry of a mesh that has its one wing towards +y, as `_cuts` yields it."""
    triangles, top = mesh.triangles, height_maps(mesh.triangles, PIXEL)
    if not top.mask.any():
        return None
    chords, y = top.mask.sum(axis=0), top.centres(1)
    plane, likelihood = _middle_of_body(triangles, top), 1.0
    if plane is None:
        if (side := _straight_side(triangles, top)) is None:
            return None
        triangles = clipped(triangles, 1, side - _ON_PLANE / 100)
        plane, origin = _beyond_stand_off(triangles), mesh.transform[1, 3]
        if plane < side + _ON_PLANE or (is_flat(triangles) and abs(plane - origin) > _ON_PLANE):
            plane = side  # a bare wing's straight centre section is no stand-off
        else:
            mesh = replace(mesh, stand_off=True)
        # These decide between the ends of a wing that does not taper.
        likelihood += 0.3 * _likeness_to_a_cut(triangles) + 0.15 * (abs(plane - origin) < _ON_PLANE)
    if 2 * (y[-1] - plane) <= np.ptp(triangles[:, :, 2]):  # a fin, taken for the wing
        return None
    column = min(int(np.searchsorted(y, plane + PIXEL / 2)), len(y) - 1)
    sections = top.thickness.sum(axis=0) + _ON_PLANE * chords  # a flat plate's are its chords
    return float(likelihood * sections[column] / sections.max()), mesh, plane


def _straight_side(triangles: Array, top: HeightMaps) -> float | None:
    """The y of the top view's long, straight side towards -y, if it has one.

    A little may stand out beyond it, such as a whole fin or the mounting of a balance.
    """
    chords, firsts = top.mask.sum(axis=0), top.mask.argmax(axis=1)[top.mask.any(axis=1)]
    if (firsts < 2).sum() > max(_ROOT * chords.max(), 0.15 * len(top.mask)):
        return float(triangles[:, :, 1].min())
    column = int(np.bincount(firsts).argmax())
    if (firsts == column).sum() < _ROOT * len(top.mask) or column > 2 * _STAND_OFF * len(chords):
        return None
    y = triangles[:, :, 1].ravel()
    near = y[np.abs(y - top.corner[1] - column * PIXEL) < PIXEL]
    steps = np.rint(near / (_ON_PLANE / 10))
    values, counts = np.unique(steps, return_counts=True)
    return float(near[steps == values[counts.argmax()]].mean()) if len(near) else None


def _beyond_stand_off(triangles: Array) -> float:
    """The y at which a half model's sides begin to curve. A stand-off is its profile, extruded along y."""
    _, normals, areas = facets(triangles)
    (low, high), across = bounds(triangles), np.abs(normals[:, 1])
    curved = (across > 2e-3) & (across < 1 - 1e-6) & (areas > _ON_PLANE**2 / 100)
    start = triangles[curved, :, 1].min(initial=high[1])
    return float(start if start - low[1] < _STAND_OFF * (high[1] - start) else low[1])


def _middle_of_body(triangles: Array, top: HeightMaps) -> float | None:
    """The y of a whole fuselage that has only one wing, or None.

    Its nose and tail taper on both sides of one line, and all that lies on the short side of that line has
    its mirror image on the long side.
    """
    rows = np.flatnonzero(top.mask.any(axis=1))
    first, last = top.mask[rows].argmax(axis=1), top.mask.shape[1] - 1 - top.mask[rows, ::-1].argmax(axis=1)
    tapering = first > np.bincount(first).argmax()
    if not tapering.any():
        return None
    doubled = int(np.bincount((first + last)[tapering]).argmax())
    centred = np.abs(first + last - doubled) <= 1
    if (centred & tapering).mean() < 0.05 or centred.mean() < 0.25 or doubled > 0.9 * top.mask.shape[1]:
        return None
    short, long = top.mask[:, : doubled // 2], top.mask[:, doubled::-1][:, : doubled // 2]
    if (short & long).sum() <= 0.85 * short.sum():
        return None
    # The tip of the nose or the tail gives it exactly, unless it carries a probe that is off the centreline.
    rough = top.corner[1] + ((first + last)[centred].mean() + 1) / 2 * PIXEL
    x, y = triangles[:, :, 0], triangles[:, :, 1]
    tips = (y[np.abs(x - end) < _ON_PLANE / 10] for end in (x.min(), x.max()))
    exact = min(((tip.min() + tip.max()) / 2 for tip in tips), key=lambda middle: abs(middle - rough))
    return float(exact if abs(exact - rough) < PIXEL / 2 else rough)


def _check_level(triangles: Array) -> None:
    """Refuses a tilted mesh, whose top view would be too short. A parked tail-wheel aircraft passes."""
    principal = np.abs(np.linalg.eigh(facing(triangles))[1])
    pitch, roll = np.degrees(np.arcsin(principal[:2, principal[2].argmax()]))
    if pitch > _MOST_PITCH_DEG or roll > _MOST_ROLL_DEG:
        raise ShapeError(
            f"it is pitched by about {pitch:.0f} degrees and rolled by {roll:.0f}. Level it, since the "
            "settings nose and up can only name an axis"
        )
