"""Areas, bounds and projections of (n, 3, 3) triangles, which need not be joined or oriented."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from aerogen.shapes.kind import Array
from aerogen.shapes.rasteriser import spans, visible

_STRAY_AREA = 0.02  # share of the whole
_STRAY_GAP = 0.05  # share of the size
_FLAT = 0.85  # a wing 15 % thick has 0.9, and a sailplane with its fuselage 0.75


def bounds(triangles: Array) -> tuple[Array, Array]:
    """The least and greatest of each coordinate."""
    coordinates = np.moveaxis(triangles, -1, 0)
    return np.array([c.min() for c in coordinates]), np.array([c.max() for c in coordinates])


def extents(triangles: Array, axis: int) -> tuple[Array, Array]:
    """Each triangle's least and greatest coordinate along an axis."""
    a, b, c = triangles[:, :, axis].T
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def facets(triangles: Array) -> tuple[Array, Array, Array]:
    """Centres, unit normals and areas."""
    a, b, c = triangles.swapaxes(0, 1)
    normals = np.cross(b - a, c - a)
    doubled = np.sqrt(np.einsum("ij,ij->i", normals, normals))
    return (a + b + c) / 3, normals / np.where(doubled > 0, doubled, 1)[:, None], doubled / 2


def total_length(triangles: Array) -> float:
    """Returns roughly the sum of the triangles' lengths, over the size of the whole mesh."""
    low, high = bounds(triangles)
    sides = (triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return float(np.maximum(*(np.linalg.norm(side, axis=1) for side in sides)).sum() / (high - low).max())


def facing(triangles: Array) -> Array:
    """(3, 3) second moment of the normals over the area. A wing's is greatest straight up."""
    _, normals, areas = facets(triangles)
    return (normals.T * areas) @ normals


def is_flat(triangles: Array) -> bool:
    """Whether nearly all of the surface faces along z, as that of wings with no fuselage does."""
    moments = facing(triangles).diagonal()
    return bool(moments[2] > _FLAT * moments.sum())


def clipped(triangles: Array, axis: int, limit: float) -> Array:
    """The part of the surface that lies above `limit` along `axis`. Triangles keep their winding."""
    above = triangles[:, :, axis] > limit
    count = above.sum(axis=1)
    parts = [triangles[count == 3]]
    for kept in (1, 2):
        alone = (above[count == kept] == (kept == 1)).argmax(axis=1)  # the corner on its own side
        order = (alone[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[count == kept], order[:, :, None], axis=1).swapaxes(0, 1)
        ab, ac = (a + (end - a) * ((limit - a[:, axis]) / (end - a)[:, axis])[:, None] for end in (b, c))
        ab[:, axis] = ac[:, axis] = limit
        parts += [
            np.stack(each, axis=1) for each in ([(a, ab, ac)] if kept == 1 else [(ab, b, c), (ab, c, ac)])
        ]
    return np.concatenate(parts)


def without_strays(triangles: Array) -> Array:
    """Removes triangles of no area, and small parts that lie well clear of the rest along some axis."""
    centres, _, areas = facets(triangles)
    triangles, centres, areas = triangles[areas > 0], centres[areas > 0], areas[areas > 0]
    if not len(triangles):
        return triangles
    every = slice(None, None, len(areas) // 20_000 + 1)
    shares = [_STRAY_AREA, 1 - _STRAY_AREA]
    limits = np.quantile(centres[every], shares, axis=0, weights=areas[every], method="inverted_cdf")
    gap = _STRAY_GAP * np.ptp(limits, axis=0).max()
    keep = np.ones(len(areas), dtype=bool)
    for axis in range(3):
        low, high = extents(triangles, axis)
        order = low.argsort()
        group = np.r_[0, np.cumsum(low[order][1:] > np.maximum.accumulate(high[order])[:-1] + gap)]
        keep[order] &= (np.bincount(group, areas[order]) > _STRAY_AREA * areas.sum())[group]
    return triangles[keep]


@dataclass(frozen=True, eq=False)
class Raster:
    """The pixels whose centres a projection covers. Unlike drawing polygons, this does not fatten it."""

    mask: Array
    corner: Array
    pixel: float

    def covers(self, points: Array) -> Array:
        """Whether each of (n, 2) points falls on a covered pixel."""
        index = np.floor((points - self.corner) / self.pixel).astype(int) + 1
        return np.pad(self.mask, 1)[tuple(np.clip(index, 0, np.add(self.mask.shape, 1)).T)]


def rasterise(triangles: Array, pixel: float) -> Raster:
    """(n, 3, 2) triangles on square pixels, centred on their bounds. Rows follow the first coordinate."""
    (rows, columns), corner = _grid(triangles, pixel)

    # Each span of a row adds 1 where it starts and takes 1 where it stops, so a running sum fills it.
    steps = np.zeros(rows * (columns + 1), dtype=int)
    for _, row, start, stop in spans((triangles - corner) / pixel - 0.5):
        for column, step in ((start, 1), (stop, -1)):
            index = row * (columns + 1) + np.ceil(column).astype(int).clip(0, columns)
            steps += step * np.bincount(index, minlength=len(steps))
    return Raster(steps.reshape(rows, -1).cumsum(axis=1)[:, :-1] > 0, corner, pixel)


def _grid(triangles: Array, pixel: float) -> tuple[tuple[int, int], Array]:
    """The shape and the corner of the pixels that cover (n, 3, 2) triangles."""
    low, high = bounds(triangles)
    rows, columns = np.ceil((high - low) / pixel - 1e-6).astype(int).clip(1)
    return (rows, columns), (low + high - np.array([rows, columns]) * pixel) / 2


@dataclass(frozen=True, eq=False)
class HeightMaps(Raster):
    """A top view, with the z of the surface seen from above and from below. Both are 0 outside `mask`."""

    upper: Array
    lower: Array

    @property
    def thickness(self) -> Array:
        return self.upper - self.lower

    @property
    def middle(self) -> Array:
        return (self.upper + self.lower) / 2

    def turned_round(self) -> Self:
        """The maps of a centred mesh after half a turn about z."""
        mask, upper, lower = (each[::-1, ::-1] for each in (self.mask, self.upper, self.lower))
        return replace(self, mask=mask, upper=upper, lower=lower)

    def centres(self, axis: int) -> Array:
        """The x of each row, or the y of each column."""
        return self.corner[axis] + (np.arange(self.mask.shape[axis]) + 0.5) * self.pixel


def height_maps(triangles: Array, pixel: float) -> HeightMaps:
    shape, corner = _grid(triangles[:, :, :2], pixel)
    in_pixels, normals = (triangles - (*corner, 0)) / pixel, facets(triangles)[1]
    heights = np.zeros((2, *shape))
    for height, side in zip(heights, ((1, 1, 1), (1, 1, -1)), strict=True):
        seen = visible(in_pixels * side, normals * side, np.arange(len(triangles)), shape)
        mask = seen >= 0
        first, normal = in_pixels[seen[mask], 0], normals[seen[mask]]
        rise = np.einsum("ij,ij->i", normal[:, :2], first[:, :2] - np.argwhere(mask) - 0.5) / normal[:, 2]
        height[mask] = (first[:, 2] + rise) * pixel
    return HeightMaps(mask, corner, pixel, *heights)
