"""Removes the boundaries of a CFD domain or a wind tunnel from round an aircraft.

They are found from their shape, since few files name them, and they may share vertices with the aircraft.
"""

from itertools import product

import numpy as np
from scipy.spatial import KDTree

from aerogen.shapes.aircraft.meshes.discs_and_stings import connected_parts
from aerogen.shapes.aircraft.meshes.projection import bounds, facets, without_strays
from aerogen.shapes.kind import Array

_SAMPLES = 200  # triangles, spread evenly over the area
_BULGE = 0.1  # of the domain's width: how far a coarse, curved boundary may reach beyond a triangle's plane
_DENT = 0.3  # of its width: how far from the samples of a curved boundary a dent in it may lie
_ENCLOSURE = 2 / 3  # the least share of the area that a far field has
_SQUAT = 0.8  # the most of a far field that faces along one axis. A wing is convex too, but has more
_BULKY = 0.2  # area over length squared. A tunnel that is ten times as long as it is wide has 0.4
_CLEARANCE = 0.1  # of the aircraft's size
_SAME_PLANE = 1e-4  # of the aircraft's size
_SLAB = 0.05  # of the mesh's depth: how thick a wall may be
_FULL = 0.6  # of its bounds, which a rectangle or a disc fills, and a flat delta wing does not


def without_far_field(triangles: Array) -> Array:
    """Removes any convex boundary that encloses the rest, with its plane of symmetry.

    The plane of each of its triangles has the whole domain on one side. Those of an aircraft cut through it.
    """
    centres, normals, areas = facets(triangles)
    sample = np.searchsorted(areas.cumsum(), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas.sum())
    hull = triangles[sample].reshape(-1, 3)
    if areas.sum() < _BULKY * np.ptp(hull, axis=0).max() ** 2:  # as with an aircraft and a distant stray part
        return triangles
    outer = normals[sample][_bounding(centres[sample], normals[sample], hull)]
    if len(outer) < _ENCLOSURE * _SAMPLES or np.square(outer).mean(axis=0).max() > _SQUAT:
        return triangles
    batches = np.array_split(np.arange(len(areas)), len(areas) // 10_000 + 1)
    hull = hull[np.unique((hull @ np.r_[outer, -outer].T).argmax(axis=0))]
    bounding = np.concatenate([_bounding(centres[each], normals[each], hull) for each in batches])
    inner = without_strays(_without_dents(triangles[~bounding], triangles[sample]))
    if not len(inner):
        return triangles
    (low, high), domain = bounds(inner), np.array(bounds(triangles))
    size = (high - low).max()
    if np.count_nonzero(domain[1] - domain[0] > high - low + 2 * _CLEARANCE * size) < 2:
        return triangles
    keep = _within(triangles, low - _CLEARANCE * size, high + _CLEARANCE * size)
    for wall, axis in product(domain, range(3)):
        keep &= np.abs(triangles[:, :, axis] - wall[axis]).max(axis=1) > _SAME_PLANE * size
    return without_far_field(triangles[keep]) if 0 < keep.sum() < len(keep) else triangles  # boxes may nest


def _bounding(centres: Array, normals: Array, hull: Array) -> Array:
    """Whether each triangle's plane has the points of `hull` on one side."""
    heights = normals @ hull.T - np.einsum("ij,ij->i", normals, centres)[:, None]
    above, below = heights.max(axis=1), -heights.min(axis=1)
    return np.minimum(above, below) <= _BULGE * (above + below)


def _without_dents(triangles: Array, boundary: Array) -> Array:
    """Removes the parts that lie wholly near a curved `boundary`. A marched grid's is seldom quite convex."""
    centres, normals, _ = facets(boundary)
    curved = centres[np.abs(normals).max(axis=1) < 1 - _SAME_PLANE]
    if not (len(curved) and len(triangles)):
        return triangles
    parts, reach = connected_parts(triangles), _DENT * np.ptp(centres, axis=0).max()
    clear = KDTree(curved).query(triangles.mean(axis=1))[0] > reach
    # In a narrow tunnel no part is clear, and none is a dent.
    return triangles[np.isin(parts, parts[clear])] if clear.any() else triangles


def _within(triangles: Array, low: Array, high: Array) -> Array:
    return np.asarray(((triangles >= low) & (triangles <= high)).all(axis=(1, 2)))


def without_walls(triangles: Array) -> Array:
    """Removes a flat wall or floor that lies to one side of the rest, and reaches beyond it all round."""
    (low, high), (_, normals, areas) = bounds(triangles), facets(triangles)
    for axis in range(3):
        plane = [each for each in range(3) if each != axis]
        least = _FULL * np.prod((high - low)[plane])
        parallel = np.abs(normals[:, axis]) > 1 - _SAME_PLANE
        if areas[parallel].sum() < least:
            continue
        for side in (low, high):
            depth = np.abs(triangles[:, :, axis] - side[axis]).max(axis=1)
            near = depth < _SLAB * (high - low)[axis]
            if near.all() or areas[near & parallel].sum() < least:
                continue
            first, last = bounds(triangles[~near][:, :, plane])
            size = (last - first).max()
            beyond = near & parallel & ~_within(triangles[:, :, plane], first, last)
            if beyond.any() and (first > low[plane]).all() and (last < high[plane]).all():
                return without_walls(triangles[depth > depth[beyond].max() + _SAME_PLANE * size])
    return triangles
