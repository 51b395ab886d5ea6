"""Puts a section's pressure distribution, however it was listed, on the stations where it is compared."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from aerogen.errors import InputError
from aerogen.evaluators.aerofoil.pressure_files import FEWEST, PressureTable, read_pressures
from aerogen.shapes.aerofoil.potential_flow import ROOTS, lift
from aerogen.shapes.kind import Array, as_array

_STAGNATION = 0.5, 1.5  # the greatest Cp round a nose lies between these, up to Mach 1.2
_EDGE = 0.02  # of the chord: a list that comes this near to an edge reaches it
_DOWNFORCE = -0.1  # lift coefficient


def on_stations(given: Any, *, lifting: bool = False) -> Array:
    """(s,) Cp at `ROOTS`, with NaN where none is given.

    `given` is a file, or an array of x and Cp or of x, y and Cp. Where neither labels nor heights tell the
    surfaces apart, the upper one comes first. If that order gives a `lifting` section downforce, the list is
    refused.
    """
    if not isinstance(given, str | os.PathLike):
        return _resampled(_from_array(given), lifting)
    table = read_pressures(Path(given))
    try:
        return _resampled(table, lifting)
    except InputError as error:
        raise InputError(f"{given}: {error}") from None


def _from_array(given: Any) -> PressureTable:
    columns = as_array(given)
    if columns.dtype.kind not in "fiuO" or columns.ndim != 2 or min(columns.shape) not in (2, 3):
        raise InputError("A pressure distribution is a file, or an (n, 2) array of x and Cp.")
    try:
        columns = (columns if len(columns) > columns.shape[1] else columns.T).astype(float)
    except (TypeError, ValueError):
        raise InputError("A pressure distribution must hold only numbers.") from None
    columns = columns[~np.isnan(columns).all(axis=1)]  # such a row parts the surfaces in a plot
    if len(columns) < FEWEST or not np.isfinite(columns).all():
        raise InputError(f"A pressure distribution needs at least {FEWEST} points, all of them finite.")
    return PressureTable.of(columns)


def _resampled(table: PressureTable, lifting: bool) -> Array:
    if not np.ptp(table.x) > 0:
        raise InputError("All its points have the same x.")
    surfaces = _surfaces(table)
    x, found = _in_chords(table, surfaces), np.full(len(ROOTS), np.nan)
    if table.cp.max() > _STAGNATION[1] or (
        len(surfaces) == 2 and x.min() < 2e-3 and table.cp.max() < _STAGNATION[0]
    ):
        raise InputError(
            f"Its greatest value is {table.cp.max():.4g}, where a pressure coefficient's is about 1. If it "
            "lists -Cp, head the column so. Convert a pressure to Cp, and give coordinates as a section."
        )
    for side, rows in surfaces.items():
        roots, groups = np.unique(np.sqrt(x[rows].clip(0)), return_inverse=True)
        if len(roots) > 1:
            means = np.bincount(groups, table.cp[rows]) / np.bincount(groups)
            own = side * ROOTS > 0
            found[own] = PchipInterpolator(roots, means, extrapolate=False)(np.abs(ROOTS[own]))
    if np.isfinite(found).sum() < FEWEST:
        raise InputError("Its points cover too little of the chord.")
    if lifting and table.sides is None and table.y is None and lift(found) < _DOWNFORCE:
        raise InputError(
            "If its first surface is the upper one, the lift is negative. Put a line that says upper or "
            "lower above each surface, or add a column of y."
        )
    return found


def _surfaces(table: PressureTable) -> dict[int, Array]:
    """The rows on the upper surface, under 1, and on the lower, under -1."""
    if table.sides is not None:
        return {side: np.flatnonzero(table.sides == side) for side in (1, -1) if side in table.sides}
    runs = list(_runs(table.x))
    if (
        len(runs) == 3
        and np.sign(np.diff(table.x[runs[0][[0, -1]]]) * np.diff(table.x[runs[2][[0, -1]]])) > 0
    ):
        runs = [np.r_[runs[2], runs[0]], runs[1]]  # a closed curve that starts in the middle of a surface
    is_pair = len(runs) == 2 and min(np.ptp(table.x[run]) for run in runs) > 0.3 * np.ptp(table.x)
    if table.y is None and not is_pair:
        raise InputError(
            "It is unclear which surface each point is on. List them in order round the section, add a "
            "column of y, or put a line that says upper or lower above each surface."
        )
    if table.y is not None:
        y = table.y
        runs = runs if is_pair else _tracked(table.x, y)
        runs.sort(key=lambda run: -np.trapezoid(y[run], table.x[run]) / np.diff(table.x[run[[0, -1]]]).item())
    return dict(zip((1, -1), runs, strict=True))


def _runs(x: Array) -> Iterator[Array]:
    """The stretches of rows along which x goes one way. A turn is in both, and a jump back in neither."""
    steps = np.diff(x)
    moving = np.flatnonzero(np.abs(steps) > 1e-9 * np.ptp(x))
    for stretch in np.split(moving, np.flatnonzero(np.diff(np.sign(steps[moving]))) + 1):
        if len(stretch) > 1 and np.ptp(x[stretch[0] : stretch[-1] + 2]) > _EDGE * np.ptp(x):
            yield np.arange(stretch[0], stretch[-1] + 2)


def _tracked(x: Array, y: Array) -> list[Array]:
    """Splits unordered points into two surfaces. Each joins the one whose extrapolation passes nearer."""
    front, *others = np.argsort(x, kind="stable")
    roots, tracks = np.sqrt(x - x[front]), ([front], [front])
    for row in others:
        if min(map(len, tracks)) < 2:
            side = int(y[row] < y[front])
        else:
            misses = []
            for track in tracks:
                before, last = track[-2:]
                slope = (y[last] - y[before]) / max(roots[last] - roots[before], 1e-6 * roots.max())
                misses.append(abs(y[row] - y[last] - slope * (roots[row] - roots[last])))
            side = int(np.argmin(misses))
        tracks[side].append(row)
    if min(np.ptp(x[track]) for track in tracks) < 0.5 * np.ptp(x):
        raise InputError(
            "Its points seem to be on one surface. Put a line that says upper or lower above them."
        )
    return list(map(np.array, tracks))


def _in_chords(table: PressureTable, surfaces: dict[int, Array]) -> Array:
    """x is in chords or per cent of one, unless the points go right round a section of another size."""
    x, cp = table.x, table.cp
    tails = np.array([rows[x[rows].argmax()] for rows in surfaces.values()])
    fronts = x < x.min() + _EDGE * np.ptp(x)
    meet = len(tails) == 2 and np.ptp(x[tails]) < 2e-3 * np.ptp(x) and np.ptp(cp[tails]) < 0.1
    is_whole = meet and cp[fronts].max() > 0.8 and not table.in_chords
    for chord in (1, 100):
        is_inside = x.min() > -1e-3 * chord and 0.02 * chord < x.max() < 1.01 * chord
        is_named = chord == 1 or table.in_chords or x.max() > 0.85 * chord
        if is_inside and is_named and (not is_whole or np.ptp(x) > 0.94 * chord):
            return x / chord
    if len(tails) < 2 or np.ptp(x[tails]) > _EDGE * np.ptp(x):
        raise InputError(f"Its x runs from {x.min():g} to {x.max():g}. Give x over the chord, from 0 to 1.")
    return (x - x.min()) / np.ptp(x)
