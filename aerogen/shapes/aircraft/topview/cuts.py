"""Measures widths and chords along cuts through half a top view.

Lengths are in cells: x is the row, and y the column.
"""

from dataclasses import dataclass

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.topview.distance_field import BAND, CELL, COLUMNS, ROWS
from aerogen.shapes.aircraft.topview.silhouette import pieces
from aerogen.shapes.kind import Array

X = np.arange(ROWS, dtype=float)[:, None]
Y = np.arange(COLUMNS, dtype=float)
OUTSIDE = -1.0
SPECK = 0.01  # share of the area below which a loose piece is noise
MAIN_PIECE = 0.75  # least share in one piece: a tail whose boom is too thin to see leaves more than this


@dataclass(frozen=True, eq=False)
class View:
    depth: Array  # (ROWS, COLUMNS) distance inside the edge, negative outside

    @classmethod
    def of(cls, field: Array) -> "View":
        """The field without its specks. Raises `ShapeError` unless most of it is one piece."""
        depth = field.astype(float) * (-BAND / CELL)
        depth[[0, -1]] = np.minimum(depth[[0, -1]], -1e-6)  # so that every cut starts and ends outside
        depth[:, -1] = np.minimum(depth[:, -1], -1e-6)
        labels, areas = pieces(depth > 0)
        if not areas.sum():
            raise ShapeError("it is empty")
        depth = cls(depth).only((areas >= SPECK * areas.sum())[labels]).depth
        across = np.minimum(depth[:-2], depth[2:])
        depth[1:-1] = np.where((across > 0) & (depth[1:-1] <= 0), across, depth[1:-1])  # a hinge's gap
        if pieces(depth > 0)[1].max() < MAIN_PIECE * areas.sum():
            raise ShapeError("it is in several large pieces")
        return cls(depth)

    def only(self, keep: Array) -> "View":
        """Returns the view with only the cells that `keep` marks."""
        return View(np.where(keep | (self.depth <= 0), self.depth, OUTSIDE))

    def within(self, depth: Array) -> "View":
        """The intersection with another region."""
        return View(np.minimum(self.depth, depth))

    @property
    def coverage(self) -> Array:
        """The share of each cell that is inside."""
        return np.clip(self.depth + 0.5, 0, 1)

    def half_widths(self, x: Array) -> Array:
        """How far from the centreline the first edge lies at each `x`."""
        rows = _between(self.depth, x)
        first = np.maximum((rows <= 0).argmax(axis=1), 1)
        index = np.arange(len(x))
        return np.where(rows[:, 0] > 0, first - 1 + _zero(rows[index, first - 1], rows[index, first]), 0)

    def reach(self) -> float:
        """The largest y that is inside."""
        deepest = self.depth.max(axis=0)
        last = np.flatnonzero(deepest > 0)[-1]
        return float(last + _zero(self.depth[:, last], self.depth[:, last + 1]).max())

    def chords(self, y: Array) -> list[list[tuple[float, float]]]:
        """The front and back of every stretch that is inside, at each `y`."""
        columns = _between(self.depth.T, y)
        station, row = np.nonzero(np.diff(columns > 0, axis=1))
        before, after = columns[station, row], columns[station, row + 1]
        x = (row + before / (before - after)).tolist()
        chords: list[list[tuple[float, float]]] = [[] for _ in y]
        for index, front, back in zip(station[::2].tolist(), x[::2], x[1::2], strict=True):
            chords[index].append((front, back))
        return chords


def _between(lines: Array, positions: Array) -> Array:
    below = np.clip(positions.astype(int), 0, len(lines) - 2)
    share = (positions - below)[:, None]
    return lines[below] * (1 - share) + lines[below + 1] * share


def _zero(inner: Array, outer: Array) -> Array:
    """Where depth passes through zero between two neighbours, as a share of the step."""
    return np.maximum(inner, 0) / np.maximum(inner - outer, 1e-9)


def covered(airframe: Airframe) -> Array:
    """The share of each cell that a flat airframe covers."""
    surfaces = (airframe.wing, airframe.tail, airframe.canard)
    bodies = (airframe.fuselage, *airframe.nacelles, *airframe.pods)
    depths = [_under_surface(surface) for surface in surfaces if surface is not None]
    depths += [_under_body(body) for body in bodies if body is not None]
    return np.clip(np.max(depths, axis=0) + 0.5, 0, 1)


def _under_surface(surface: Surface) -> Array:
    front, chord = np.interp(Y, surface.y, surface.leading_edge), np.interp(Y, surface.y, surface.chord)
    return np.minimum(np.minimum(X - front, front + chord - X), surface.y[-1] - Y)


def _under_body(body: Body) -> Array:
    along = np.minimum(X - body.x[0], body.x[-1] - X)
    return np.minimum(np.interp(X, body.x, body.half_width) - np.abs(Y - body.y), along)
