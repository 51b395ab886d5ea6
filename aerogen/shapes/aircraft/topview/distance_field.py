"""The signed-distance image of half a top view, and its conversion to and from pictures.

A field is (ROWS, COLUMNS): rows run from nose to tail, and columns from the centreline to starboard. Column 0
lies on the centreline, so that a tail boom thinner than a cell survives. The longer of length and span is 1,
and the length is centred on x = 0. Values are distances to the edge over `BAND`, negative inside and clamped
to [-1, 1].
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from contourpy import contour_generator
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import cKDTree

from aerogen.errors import ShapeError
from aerogen.shapes.kind import Array

ROWS, COLUMNS = 128, 64
CELL = 1 / 120
BAND = 8 * CELL
X = (np.arange(ROWS) - (ROWS - 1) / 2) * CELL
Y = np.arange(COLUMNS) * CELL
_THIN_LINE = 0.15 * CELL / BAND  # a line that is no deeper than this does not join two pieces
_BOOM = 0.5 * CELL  # half the width of the thinnest
_BOOM_GAP = 2 * CELL / BAND  # a gap that lies further outside than this was never a boom
_MOST_SPECKS = 0.03  # of the area: a shape with more in loose pieces is broken, and is left so


def from_picture(coverage: Array) -> Array:
    """The field of a whole top view, nose up, from each pixel's covered share. Its halves are averaged."""
    padded = np.pad(np.asarray(coverage, dtype=np.float32), 1)
    lines = contour_generator(z=padded, line_type="Separate").lines(0.5)
    if not lines:
        raise ShapeError("the top view is empty")
    starts = np.concatenate([np.asarray(line)[:-1, ::-1] for line in lines])
    steps = np.concatenate([np.diff(np.asarray(line)[:, ::-1], axis=0) for line in lines])
    low, high = starts.min(axis=0), starts.max(axis=0)
    scale = (high - low).max()
    sides = [Y] if np.array_equal(padded, padded[:, ::-1]) else [Y, -Y]
    grid = np.stack(np.meshgrid(X, np.concatenate(sides), indexing="ij"), axis=-1)
    # The centroid finds the fuselage even where one wing is drawn a little longer.
    centreline = np.average(np.arange(padded.shape[1]), weights=padded.sum(axis=0))
    nodes = grid.reshape(-1, 2) * scale + ((low[0] + high[0]) / 2, centreline)

    distance = _distance(nodes, starts, steps, limit=BAND * scale)
    inside = ndimage.map_coordinates(padded, nodes.T, order=1) > 0.5
    halves = np.where(inside, -distance, distance).reshape(ROWS, -1, COLUMNS) / (BAND * scale)
    return halves.mean(axis=1).astype(np.float32)


def from_polygons(polygons: Iterable[Array], *, pixels: int = 480) -> Array:
    """The field of the union of (n, 2) polygons in x and y, at any scale, and of their mirror images."""
    polygons = list(polygons)
    points = np.concatenate(polygons)
    front, back, half_span = points[:, 0].min(), points[:, 0].max(), np.abs(points[:, 1]).max()
    fine = 2 * pixels / max(back - front, 2 * half_span)
    picture = Image.new("L", (2 * int(half_span * fine / 2) + 4, 2 * int((back - front) * fine / 2) + 4))
    draw = ImageDraw.Draw(picture)
    for polygon in polygons:
        draw.polygon(((polygon[:, ::-1] - (0, front)) * fine).ravel().tolist(), fill=255)
    half = np.asarray(picture.reduce(2)) / np.float32(255)
    return from_picture(np.hstack([half[:, ::-1], half]))


def to_picture(field: Array, pixels: int = 512) -> Array:
    """(pixels, pixels) covered share of each pixel of the whole top view, nose up."""
    whole = np.pad(mirrored(field), ((0, 0), (1, 1)), mode="edge")
    box = (0.5, 0, ROWS + 0.5, ROWS)
    fine = Image.fromarray(whole.astype(np.float32)).resize((pixels, pixels), Image.Resampling.BILINEAR, box)
    return np.clip(0.5 - np.asarray(fine) * (BAND / CELL * pixels / ROWS), 0, 1)


def mirrored(field: Array) -> Array:
    """(ROWS, 2 COLUMNS - 1) both halves, port first."""
    return np.hstack([field[:, :0:-1], field])


def edges(field: Array) -> list[Array]:
    """The closed (n, 2) curves in x and y that bound the whole top view."""
    padded = np.pad(mirrored(field), 1, constant_values=1)
    lines = contour_generator(z=padded, line_type="Separate").lines(0.0)
    return [np.asarray(line)[:, ::-1] * CELL + (X[0] - CELL, -Y[-1] - CELL) for line in lines]


def rejoined(field: Array) -> Array:
    """The field with its tail boom restored, where that has thinned to nothing and cut the tail off."""
    labels = ndimage.label(field < -_THIN_LINE)[0][:, 0]
    rows = np.flatnonzero(labels)
    joined = field.copy()
    for before, after in pairwise(rows.tolist()):
        if labels[before] != labels[after] and field[before:after, 0].max() < _BOOM_GAP:
            boom = slice(max(before - 2, 0), after + 3)
            joined[boom] = np.minimum(field[boom], (Y - _BOOM) / BAND)
    return joined


def without_specks(field: Array) -> Array:
    """Removes small fragments, such as a propeller's tip, that are loose or joined only by a thin line."""
    labels, _ = ndimage.label(field < -_THIN_LINE)
    sizes = np.bincount(labels.ravel())[1:]
    if not len(sizes) or sizes.max() < (1 - _MOST_SPECKS) * sizes.sum():
        return field
    cells = ndimage.distance_transform_edt(labels != sizes.argmax() + 1)
    return np.where(cells <= 1, field, np.maximum(field, np.minimum((cells - 1.2) * CELL / BAND, 1)))


def overlap(first: Array, second: Array, *, pixels: int = 512) -> float:
    """Intersection over union of two fields' top views."""
    a, b = to_picture(first, pixels) > 0.5, to_picture(second, pixels) > 0.5
    return int(np.count_nonzero(a & b)) / max(int(np.count_nonzero(a | b)), 1)


def areas_swept(fields: Array) -> Array:
    """Returns the (n - 1,) areas of the symmetric differences between n successive top views."""
    pictures = (to_picture(field, 384) for field in fields)
    return np.array([np.abs(b - a).mean() for a, b in pairwise(pictures)]) * (ROWS * CELL) ** 2


def _distance(points: Array, starts: Array, steps: Array, *, limit: float) -> Array:
    """Distance from each point to the nearest of many short segments, up to `limit`."""
    tree = cKDTree(starts + steps / 2, leafsize=32, balanced_tree=False)
    _, nearest = tree.query(points, distance_upper_bound=limit + 1)
    near = nearest < len(starts)
    offset, step = points[near] - starts[nearest[near]], steps[nearest[near]]
    along = np.clip((offset * step).sum(axis=1) / ((step**2).sum(axis=1) + 1e-12), 0, 1)
    distance = np.full(len(points), limit)
    distance[near] = np.minimum(np.hypot(*(offset - along[:, None] * step).T), limit)
    return distance
