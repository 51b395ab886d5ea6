"""Projecting triangles onto pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aerogen.shapes.aircraft.triangles import bounds
from aerogen.shapes.kind import Array

_SPANS_AT_ONCE = 1_000_000  # bounds the memory taken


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
    low, high = bounds(triangles)
    rows, columns = np.ceil((high - low) / pixel - 1e-6).astype(int).clip(1)
    corner = (low + high - np.array([rows, columns]) * pixel) / 2

    # Each span of a row adds 1 where it starts and takes 1 where it stops, so a running sum fills it.
    steps = np.zeros(rows * (columns + 1), dtype=int)
    for _, row, start, stop in spans((triangles - corner) / pixel - 0.5):
        for column, step in ((start, 1), (stop, -1)):
            index = row * (columns + 1) + np.ceil(column).astype(int).clip(0, columns)
            steps += step * np.bincount(index, minlength=len(steps))
    return Raster(steps.reshape(rows, -1).cumsum(axis=1)[:, :-1] > 0, corner, pixel)


def spans(corners: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Batches of triangle, row, and entering and leaving column, for (n, 3, 2) corners in pixels."""
    a, b, c = corners[:, :, 0].T
    first = np.ceil(np.minimum(np.minimum(a, b), c)).astype(int)
    count = np.ceil(np.maximum(np.maximum(a, b), c)).astype(int) - first
    for batch in np.array_split(np.flatnonzero(count), count.sum() // _SPANS_AT_ONCE + 1):
        yield np.repeat(batch, count[batch]), *_spans(corners[batch], first[batch], count[batch])


def _spans(corners: Array, first: Array, count: Array) -> tuple[Array, Array, Array]:
    """Every row that each triangle crosses, with the columns at which it enters and leaves."""
    corners = np.take_along_axis(corners, corners[:, :, :1].argsort(axis=1), axis=1)
    row = np.arange(count.sum()) + np.repeat(first - (count.cumsum() - count), count)
    (r0, r1, r2), (c0, c1, c2) = np.repeat(corners.T, count, axis=2)
    long_side = c0 + (c2 - c0) * (row - r0) / (r2 - r0)
    end_row, end_column = np.where(row < r1, r0, r2), np.where(row < r1, c0, c2)
    short_side = c1 + (end_column - c1) * (row - r1) / (end_row - r1)
    return row, np.minimum(long_side, short_side), np.maximum(long_side, short_side)
