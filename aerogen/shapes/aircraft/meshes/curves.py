"""Fits fair curves to values along a span or a body, of which some are spoiled by other parts."""

from collections.abc import Iterator

import numpy as np

from aerogen.shapes.kind import Array

_KINKS = np.linspace(0.1, 0.9, 17)  # where a curve of two straight pieces may turn
_KNOTS, _DENSE = np.linspace(0, 1, 13), np.linspace(0, 1, 121)
_SHARPNESS = 10  # a curve whose residuals are a tenth larger has a third of the weight
_PER_TERM = 0.35  # each further term must shrink the residuals by this much, as a natural logarithm


def robust_line(at: Array, values: Array, *, gap: int | None = None) -> tuple[float, float]:
    """The slope and offset of Theil and Sen's line, on pairs that are `gap` or else half the values apart."""
    gap = gap or max(len(at) // 2, 1)
    slope = np.median((values[gap:] - values[:-gap]) / (at[gap:] - at[:-gap])) if len(at) > 1 else 0.0
    return float(slope), float(np.median(values - slope * at))


def without_steps(at: Array, excess: Array, start: int, step: Array | float, slope: float) -> Array:
    """Which values are reached from `start` without climbing a step, such as the side of a nacelle.

    A value may exceed the last good one by `step`, and by `slope` over the distance between them.
    """
    good = np.ones(len(at), dtype=bool)
    places, values, steps = at.tolist(), excess.tolist(), np.broadcast_to(step, len(at)).tolist()
    for onwards in (range(start, -1, -1), range(start, len(at))):
        last = start
        for index in onwards:
            if values[index] - values[last] > steps[last] + slope * abs(places[index] - places[last]):
                good[index] = False
            else:
                last = index
    return good


def corners(at: Array, curves: Array, tolerance: Array) -> Array:
    """The indices that keep (k, n) curves within `tolerance` of their polylines (Douglas and Peucker)."""
    kept = [0, len(at) - 1]
    while True:
        errors = np.max([np.abs(np.interp(at, at[kept], each[kept]) - each) for each in curves], axis=0)
        worst = int((errors / tolerance).argmax())
        if errors[worst] <= tolerance[worst]:
            return np.array(kept)
        kept = sorted([*kept, worst])


def continued(at: Array, values: Array, wanted: Array) -> Array:
    """Interpolates, and runs straight on beyond the ends."""
    first, last = ((values[b] - values[a]) / (at[b] - at[a]) for a, b in ((0, 1), (-2, -1)))
    beyond = first * np.minimum(wanted - at[0], 0) + last * np.maximum(wanted - at[-1], 0)
    return np.interp(wanted, at, values) + beyond


def faired(at: Array, values: Array, wanted: Array, *, precision: float, trusted: float = 0.8) -> Array:
    """Fits the simplest curve that explains the `trusted` share of the values, and gives it at `wanted`.

    Noisy values get a straight line, and cleaner ones a curve with more terms. No term is added for residuals
    below `precision`. Curves that do about as well are averaged, so that a small change of the values never
    makes the answer jump.
    """
    if len(at) < 4:
        return np.polyval(robust_line(at, values), wanted)
    share = (at - at[0]) / (at[-1] - at[0])
    curves, costs = [], []
    for terms, bases, stiffness in _families(np.r_[share, _DENSE]):
        if terms > 2 and len(at) < 4 * terms:
            break
        known = bases[:, : len(at)]
        weights = np.ones(known.shape[:2])
        for _ in range(5):
            weighted = known.swapaxes(1, 2) * weights[:, None]
            factors = np.linalg.solve(weighted @ known + stiffness, weighted @ values[:, None])
            errors = np.abs((known @ factors)[:, :, 0] - values)
            spread = np.sort(errors, axis=1)[:, int(trusted * len(at)), None] + precision
            weights = 1 / (1 + (errors / spread) ** 2) ** 2
        curves.append((bases[:, len(at) :] @ factors)[:, :, 0])
        costs.append(np.log(spread[:, 0]) + _PER_TERM * terms)
    cost = np.concatenate(costs)
    curve = np.average(np.concatenate(curves), axis=0, weights=np.exp(_SHARPNESS * (cost.min() - cost)))
    return continued(at[0] + _DENSE * (at[-1] - at[0]), curve, wanted)


def _families(share: Array) -> Iterator[tuple[int, Array, Array]]:
    """From the simplest up: a count of terms, (members, values, functions) bases, and a penalty matrix."""
    for terms in (2, 3, 4):
        yield terms, share[None, :, None] ** np.arange(terms), 1e-10 * np.eye(terms)
    kinked = np.stack(np.broadcast_arrays(1, share, np.maximum(share - _KINKS[:, None], 0)), axis=-1)
    yield 4, kinked, 1e-8 * np.eye(3)
    # The penalty on bends carries the polyline straight across a nacelle, where there are no values.
    bends = np.diff(np.eye(len(_KNOTS)), 2, axis=0)
    yield 8, np.maximum(1 - np.abs(share[None, :, None] - _KNOTS) / _KNOTS[1], 0), 0.03 * bends.T @ bends
