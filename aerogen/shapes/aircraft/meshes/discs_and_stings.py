"""Removes what a simulation or a tunnel test adds to an airframe: rotor and propeller discs, and stings."""

import numpy as np

from aerogen.shapes.aircraft.meshes.projection import HeightMaps, bounds, clipped, facets, rasterise
from aerogen.shapes.kind import Array
from aerogen.shapes.surface.mesh import connected, edge_keys

_SMALLEST_DISC, _LARGEST_DISC = 0.05, 0.9  # diameter, over the size of the mesh
_THICKEST_DISC = 0.06  # of its diameter. A wheel or a radome is thicker
_ROUND = 0.9  # of its radius: how far the rim of an octagon reaches in every direction

_SHORTEST_STING = 0.08  # of the aircraft's length
_WIDEST_STING = 0.2  # of the span
_THICKEST_STING = 0.75  # of the fuselage's depth
_FULLNESS = 0.3  # the least area of a sting's section, over its width squared. A circle has 0.79
_FLARE = 4  # how many times wider a sting may grow towards its support


def without_discs(triangles: Array) -> Array:
    """Removes the separate parts that are flat and round, but for those that close an engine or a body."""
    size = float(np.ptp(bounds(triangles), axis=0).max())
    parts, areas = connected_parts(triangles), facets(triangles)[2]
    members = np.split(parts.argsort(), np.bincount(parts).cumsum()[:-1])
    large = np.flatnonzero(np.bincount(parts, areas) > np.pi / 8 * (_SMALLEST_DISC * size) ** 2)
    discs = {part: rim for part in large if (rim := _rim(triangles[members[part]], size)) is not None}
    rest = triangles[~np.isin(parts, list(discs))]
    if not discs or not len(rest):
        return triangles
    rotors = [part for part, rim in discs.items() if not _is_hidden(rim, rest, size)]
    return triangles[~np.isin(parts, rotors)]


def connected_parts(triangles: Array) -> Array:
    """(n,) a number for each triangle, which those that are joined along edges share."""
    # One irrational mixture of the coordinates tells points apart, and sorts far faster than three.
    keys = triangles[:, :, 0] + np.e * triangles[:, :, 1] + np.pi * triangles[:, :, 2]
    corners = np.unique(keys.ravel(), return_inverse=True)[1].reshape(-1, 3)
    edges = edge_keys(corners, corners.size)
    order = edges.argsort()
    shared = np.flatnonzero(np.diff(edges[order]) == 0)
    return connected(np.c_[order[shared], order[shared + 1]] // 3, len(triangles))


def _rim(triangles: Array, size: float) -> Array | None:
    """(24, 3) points just inside the edge of a disc or an annulus, and None for any other shape."""
    centres, normals, areas = facets(triangles)
    moments, axes = np.linalg.eigh((normals.T * areas) @ normals)
    if moments[2] < moments.sum() / 2:
        return None
    centre = areas @ centres / areas.sum()
    points = (triangles.reshape(-1, 3) - centre) @ axes
    radius = np.hypot(points[:, 0], points[:, 1]).max()
    thin = np.ptp(points[:, 2]) < 2 * _THICKEST_DISC * radius
    if not (
        thin and areas.sum() > np.pi * radius**2 / 2 and _SMALLEST_DISC < 2 * radius / size < _LARGEST_DISC
    ):
        return None
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    spokes = np.c_[np.cos(angles), np.sin(angles)]
    if min((points[:, :2] @ spoke).max() for spoke in spokes) < _ROUND * radius:
        return None
    return centre + _ROUND * radius * spokes @ axes[:, :2].T


def _is_hidden(rim: Array, rest: Array, size: float) -> bool:
    """Whether the rest covers a disc's rim in all three views, as a nacelle covers its fan."""
    return all(
        rasterise(np.delete(rest, axis, axis=2), size / 256).covers(np.delete(rim, axis, axis=1)).mean() > 0.6
        for axis in range(3)
    )


def without_sting(triangles: Array, top: HeightMaps) -> Array:
    """Removes a sting from the high end of x. `top` is the view of the whole aircraft, sting and all.

    A sting that is a separate part goes whole, so that the tail cone round it is left as it was made.
    """
    start, x = sting_start(top), top.centres(0)
    if start is None:
        return triangles
    # A rudder may overhang it, and be too thin to show in pixels, so it begins where its section is round.
    for row in range(start, (start + len(x)) // 2, 4):
        points = clipped(triangles, 0, station := x[row] + 4 * top.pixel).reshape(-1, 3)
        section = points[points[:, 0] == station]
        if len(section) and np.ptp(section[:, 2]) < 2 * np.ptp(section[:, 1]):
            break
    else:
        return triangles
    parts = connected_parts(triangles)
    behind = np.isin(parts, parts[triangles[:, :, 0].max(axis=1) > (x[row] + x[-1]) / 2])
    rest = triangles[~behind]
    ends_at = rest[:, :, 0].max(initial=-np.inf)
    if (
        ends_at > x[row] - 2 * _SHORTEST_STING * (x[row] - x[0])
        and triangles[behind, :, 0].min() > x[row // 3]
    ):
        return rest
    return -clipped(-triangles, 0, -_base(triangles, section, x[row], top.pixel))


def _base(triangles: Array, section: Array, near: float, pixel: float) -> float:
    """Returns the x at which an aircraft meets its sting, to the nearest vertex.

    `near` is that x as found from pixels. `section` holds the points of a cut through the sting, a little
    behind it.
    """
    behind, section = section[0, 0], section[:, 1:]
    centre, reach = (section.min(axis=0) + section.max(axis=0)) / 2, np.ptp(section, axis=0) / 2
    points = triangles[triangles[:, :, 0] < behind]
    last = points[(np.abs(points[:, 1:] - centre) > 1.02 * reach).any(axis=1), 0].max()
    if last > near - pixel:  # a blunt base
        return float(last)
    junction = points[points[:, 0] > near - pixel, 0]  # a long facet of the tail cone runs into the sting
    return float(junction.min() if len(junction) else near)


def sting_start(top: HeightMaps) -> int | None:
    """The row at which a sting leaves an aircraft, if one runs to the last row of its top view.

    A sting is a slender rod behind everything else. Unlike a tail cone, it never narrows.
    """
    tip = 3  # rows, in which its own end may be rounded
    y = np.abs(top.centres(1))
    width = (top.mask * (2 * y + top.pixel)).max(axis=1)[:-tip]
    depth = top.thickness[:-tip, y < y.min() + top.pixel / 2].max(axis=1)
    narrowest, widest = (each.accumulate(width[::-1])[::-1] for each in (np.minimum, np.maximum))
    even = width < narrowest + top.pixel / 2
    slender = widest < np.minimum(_FLARE * (width + top.pixel), _WIDEST_STING * 2 * y.max())
    # A sailplane's tailplane is as narrow and as even as a sting, but it is flat.
    area = (top.thickness * top.mask).sum(axis=1)[:-tip] * top.pixel
    full = area >= _FULLNESS * (width - 2 * top.pixel).clip(0) ** 2
    row = int((even & slender & full & (depth < 2 * (width + top.pixel))).argmax())
    if not row or even[row:].mean() < 0.7 or len(top.mask) - row < _SHORTEST_STING * row:
        return None
    return row if depth[row] < _THICKEST_STING * np.quantile(depth[:row], 0.75) else None
