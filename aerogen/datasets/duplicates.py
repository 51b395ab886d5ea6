"""Finds duplicate shapes: the same shape in another format, at another size or with other rounding."""

import math

import numpy as np

from aerogen.datasets import lazy
from aerogen.shapes.kind import Array

ALIKE = 0.02  # as a share of the r.m.s. distance between two shapes of the collection
_SUMS = 17  # a prime, so that no column of a picture falls in one sum


def with_duplicates(arrays: lazy.Rows, chosen: Array) -> Array:
    """Returns an (n,) mask of the `chosen` shapes and their near duplicates.

    In a fine sweep of one or two parameters most shapes are near duplicates, so there only the nearer half
    count.
    """
    if chosen.all() or not chosen.any():
        return chosen
    distances, spread = _to_nearest(_sketched(arrays), chosen)
    return chosen | (distances < min(ALIKE * spread, max(np.median(distances[~chosen]) / 2, 1e-5 * spread)))


def _sketched(arrays: lazy.Rows) -> Array:
    """Returns a count sketch of each shape: (n, _SUMS) sums of its values with random signs.

    It preserves distances to within about a fifth (Charikar et al., 2002).
    """
    size = math.prod(arrays.shape[1:])
    whole = size - size % _SUMS
    signs = np.random.default_rng(0).integers(2, size=size, dtype=np.int8) * np.float32(2) - 1
    first, sums = arrays[:1].reshape(1, size).astype(np.float32), np.zeros((arrays.shape[0], _SUMS))
    for block in lazy.blocks(arrays.shape):
        signed = (arrays[block].reshape(-1, size) - first) * signs
        sums[block] = signed[:, :whole].reshape(len(signed), whole // _SUMS, _SUMS).sum(axis=1)
        sums[block, : size - whole] += signed[:, whole:]
    return sums


def _to_nearest(points: Array, chosen: Array) -> tuple[Array, float]:
    """Returns each point's distance to the nearest chosen one (infinite if far), and the typical distance."""
    from scipy.spatial import KDTree

    spread = math.sqrt(2 * points.var(axis=0).sum())
    tree = KDTree(np.unique(points[chosen], axis=0))
    return tree.query(points, distance_upper_bound=2 * ALIKE * spread)[0], spread
