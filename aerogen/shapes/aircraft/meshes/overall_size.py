"""Gives an airframe its mesh's overall length and span, where something small sets them."""

from dataclasses import replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Body
from aerogen.shapes.aircraft.meshes.lumps import STATIONS
from aerogen.shapes.aircraft.meshes.slices import VOXEL, VoxelSolid, X, Y, Z
from aerogen.shapes.kind import Array

_SHORTFALL = 0.005  # of the length or the span, which is not worth a part
_NEAR = 6 * VOXEL
_PROFILE = np.minimum(0.3 + 7 * np.minimum(STATIONS, 1 - STATIONS), 1)  # a rod with pointed ends


def with_overall_size(solid: VoxelSolid, airframe: Airframe) -> Airframe:
    """Draws a boom or a tank out to each extreme, or else adds a slender pod: a probe, bullet or tip rail."""
    points, (low, high), pods = solid.triangles.reshape(-1, 3), airframe.bounds(), list(airframe.pods)
    length = high[X] - low[X]
    for axis, way, reached, size in (
        (X, -1, low[X], length),
        (X, 1, high[X], length),
        (Y, 1, high[Y], high[Y]),
    ):
        furthest = points[(way * points[:, axis]).argmax()]
        if (shortfall := way * (furthest[axis] - reached)) < _SHORTFALL * size:
            continue
        for index, pod in enumerate(pods):
            if drawn_out := _drawn_out(pod, furthest, axis, way):
                pods[index] = drawn_out
                break
        else:
            beyond = points[(points[:, Y] > reached) & (np.abs(points[:, Z] - furthest[Z]) < _NEAR)]
            pods.append(
                _probe(furthest, way * (shortfall + _NEAR)) if axis == X else _rail(beyond, shortfall)
            )
    return replace(airframe, pods=tuple(pods))


def _drawn_out(pod: Body, point: Array, axis: int, way: int) -> Body | None:
    """Extends a pod to the point, or returns None if it does not already end near it."""
    x, y, z = point
    if axis == Y:
        gap, level = y - pod.y - pod.width / 2, pod.z[pod.half_width.argmax()]
        return (
            pod.shifted(0, out=gap) if pod.mirrored and gap < _NEAR / 2 and abs(z - level) < _NEAR else None
        )
    fixed, end = (0, -1) if way > 0 else (-1, 0)
    in_line = max(abs(abs(y) - pod.y), abs(z - pod.z[end])) < _NEAR
    # The end of a boom is hidden in the tailplane and the fin.
    if not in_line or abs(x - pod.x[end]) > (max(pod.length / 4, _NEAR) if pod.mirrored else _NEAR):
        return None
    return replace(pod, x=pod.x[fixed] + (pod.x - pod.x[fixed]) * abs(x - pod.x[fixed]) / pod.length)


def _probe(tip: Array, reach: float) -> Body:
    """Returns a slender pod that reaches to `tip` along x."""
    x, y, z = tip
    axis = abs(y) if abs(y) > 2 * VOXEL else 0.0
    return Body(min(x, x - reach) + abs(reach) * STATIONS, VOXEL / 2 * _PROFILE, float(axis)).rounded(z)


def _rail(points: Array, width: float) -> Body:
    """Returns a slender pod along the (n, 3) points that lie outboard of the wing's tip."""
    (front, _, bottom), (back, y, top) = points.min(axis=0), points.max(axis=0)
    radius = np.clip(0.6 * width, VOXEL / 2, 2 * VOXEL)
    x = (front + back) / 2 + max(back - front, _NEAR) * (STATIONS - 0.5)
    return Body(x, radius * _PROFILE, float(y - radius)).rounded((bottom + top) / 2)
