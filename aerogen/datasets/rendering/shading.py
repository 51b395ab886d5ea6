"""Drawing triangles with a depth buffer."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from aerogen.datasets.rendering import camera
from aerogen.shapes.aircraft.raster import spans
from aerogen.shapes.aircraft.triangles import facets
from aerogen.shapes.kind import Array

_SAMPLES = 4  # along each side of a pixel
_LIGHT = np.array([-0.3, -0.25, 0.92])  # down, right, towards the camera: it shines over the left shoulder
_AMBIENT = 0.25  # keeps unlit faces clear of the black background
_DEPTH_STEPS = 2**30
_FRAGMENTS_AT_ONCE = 1_000_000  # bounds the memory taken


def shaded_views(triangles: Array, views: Sequence[str], size: int) -> Array:
    """(views, size, size) uint8 orthographic pictures, at one scale, of (n, 3, 3) triangles in our axes."""
    triangles = camera.framed(triangles)
    normals = facets(triangles)[1]
    points = triangles.reshape(-1, 3)
    return np.stack(
        [
            _shaded((points @ axes.T).reshape(-1, 3, 3), normals @ axes.T, size)
            for axes in map(camera.basis, views)
        ]
    )


def _shaded(triangles: Array, normals: Array, size: int) -> Array:
    """Both sides of a face are lit alike, since meshes are seldom wound consistently."""
    seen = np.abs(normals[:, 2]) > 1e-9
    normals = normals[seen] * np.sign(normals[seen, 2:])
    shades = np.rint(255 * (_AMBIENT + (1 - _AMBIENT) * (normals @ _LIGHT).clip(0))).astype(np.int64)
    fine = _nearest(triangles[seen], normals, shades, size * _SAMPLES)
    return np.asarray(Image.fromarray(fine).reduce(_SAMPLES))


def _nearest(triangles: Array, normals: Array, shades: Array, side: int) -> Array:
    """(side, side) shade of the triangle nearest the camera at each pixel's centre, or 0.

    A fragment's depth and shade share one integer, so that a single maximum is the depth test.
    """
    corners = (triangles[:, :, :2] + 0.5) * side - 0.5
    slopes = -normals[:, :2] / normals[:, 2:] / side
    buffer = np.zeros(side * side, dtype=np.int64)
    for face, row, start, stop in spans(corners):
        first = np.ceil(start).astype(int)
        length = np.ceil(stop).astype(int) - first
        offsets = np.c_[row, first] - corners[face, 0]
        depth = 1 + triangles[face, 0, 2] + np.einsum("ij,ij->i", slopes[face], offsets)
        for part in np.array_split(np.flatnonzero(length), length.sum() // _FRAGMENTS_AT_ONCE + 1):
            count = length[part]
            along = np.arange(count.sum()) - np.repeat(count.cumsum() - count, count)
            nearness = np.repeat(depth[part], count) + np.repeat(slopes[face[part], 1], count) * along
            keys = (nearness * _DEPTH_STEPS).astype(np.int64) << 8 | np.repeat(shades[face[part]], count)
            np.maximum.at(buffer, np.repeat(row[part] * side + first[part], count) + along, keys)
    return (buffer & 255).astype(np.uint8).reshape(side, side)
