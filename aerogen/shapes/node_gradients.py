"""Transfers a shape gradient from the wall nodes of a solver's mesh to the points of a shape."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from aerogen.errors import InputError
from aerogen.shapes.kind import Array, Kind, as_array, finite_numbers

_FURTHEST = 2e-3  # of the shape's size: a node that lies further off it is on another shape
_ON = 1e-6  # of that size: no other cell need be tried
_CANDIDATES = (8, 64, 512)  # nearest cells to try, in turn: a long thin cell's centre may be far from a node
_PAIRS_AT_ONCE = 2**18


def by_geometry(gradient: ArrayLike, nodes: ArrayLike | None, geometry: Array, kind: Kind) -> Array:
    """Returns a solver's gradient with respect to `geometry`, after checking it.

    `nodes` are the points at which the gradient is given, if they are not those of `geometry`.
    """
    given = finite_numbers(as_array(gradient), "The gradient").astype(float)
    if nodes is not None:
        if kind.cells is None:
            raise InputError(f"Only aerofoils and meshes have nodes, not {kind.name} shapes.")
        nodes = finite_numbers(as_array(nodes), "The array of nodes").astype(float)
        given = gathered(given, nodes, geometry.astype(float), kind.cells)
    if given.shape != geometry.shape:
        raise InputError(
            f"This shape's geometry is {geometry.shape}, and the gradient is {given.shape}. "
            "If it is at other points on the shape, give those as `nodes`."
        )
    return given


def gathered(gradient: Array, nodes: Array, points: Array, cells: Array) -> Array:
    """Converts a gradient with respect to (m, k) `nodes` into one with respect to `points`.

    Each node moves with the cell in which it lies.
    """
    if (
        nodes.ndim != 2
        or nodes.shape[1] != points.shape[1]
        or gradient.shape != nodes.shape
        or not len(nodes)
    ):
        raise InputError(
            f"The nodes and their gradient must both be (m, {points.shape[1]}), "
            f"not {nodes.shape} and {gradient.shape}."
        )
    size = float(np.linalg.norm(np.ptp(points, axis=0)))
    containing, weights, gaps = _nearest_cells(nodes, points[cells], _ON * size)
    if gaps.max() > _FURTHEST * size:
        raise InputError(
            f"Node {gaps.argmax()} lies {gaps.max():.3g} off the design's surface. Give only the nodes on "
            "the shape, in the axes and units of its file, and turn their gradient to those axes too."
        )
    total = np.zeros_like(points)
    np.add.at(total, cells[containing], weights[..., None] * gradient[:, None])
    return total


def _nearest_cells(nodes: Array, corners: Array, near_enough: float) -> tuple[Array, Array, Array]:
    """Each node's nearest cell, the weights of its corners at the nearest point, and the distance."""
    tree = cKDTree(corners.mean(axis=1))
    containing, gaps = np.zeros(len(nodes), dtype=int), np.full(len(nodes), np.inf)
    weights = np.zeros((len(nodes), corners.shape[1]))
    for count in np.minimum(_CANDIDATES, len(corners)):
        left = np.flatnonzero(gaps > near_enough)
        for first in range(0, len(left), _PAIRS_AT_ONCE // count):
            rows = left[first : first + _PAIRS_AT_ONCE // count]
            tried = tree.query(nodes[rows], count)[1].reshape(len(rows), count)
            shares, distances = _nearest(corners[tried] - nodes[rows, None, None])
            best = np.arange(len(rows)), distances.argmin(axis=1)
            containing[rows], weights[rows], gaps[rows] = tried[best], shares[best], distances[best]
    return containing, weights, gaps


def _nearest(corners: Array) -> tuple[Array, Array]:
    """The weights of the point nearest the origin in each (..., 2 or 3, k) cell, and its distance."""
    options = []
    for start, end in combinations(range(corners.shape[-2]), 2):
        edge, weights = corners[..., end, :] - corners[..., start, :], np.zeros(corners.shape[:-1])
        along = np.clip(-np.vecdot(corners[..., start, :], edge) / (np.vecdot(edge, edge) + 1e-300), 0, 1)
        weights[..., start], weights[..., end] = 1 - along, along
        options.append(weights)
    if corners.shape[-2] == 3:
        areas = np.cross(np.roll(corners, -1, axis=-2), np.roll(corners, 1, axis=-2))
        shares = np.vecdot(areas, areas.sum(axis=-2, keepdims=True))
        inside = (shares > 0).all(axis=-1, keepdims=True)
        options.append(np.divide(shares, shares.sum(axis=-1, keepdims=True), options[0].copy(), where=inside))
    distances = np.linalg.norm((np.array(options)[..., None] * corners).sum(axis=-2), axis=-1)
    best = np.take_along_axis(np.array(options), distances.argmin(axis=0)[None, ..., None], axis=0)[0]
    return best, distances.min(axis=0)
