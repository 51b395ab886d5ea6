"""How a design's measures follow the sliders: which each one moves most, and the steps to a typed value.

A `Measure` takes (k,) steps of the sliders, and gives nothing where the shape is not a valid design.
It is asked for the same steps more than once, so it should have a cache.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from scipy.optimize import lsq_linear

from aerogen.errors import InputError
from aerogen.shapes.kind import Array
from aerogen.views.explorer.designs import REACH

Measure = Callable[[Array], Mapping[str, float]]

_PROBE = 0.5  # steps to either side, over which a measure's slope is taken
_SIDES = np.array([[1], [-1]])
_MOST_EFFECTS = 3
_STILL = 0.005  # of a measure: one that all the sliders together move less than this is fixed
_TELLING = 0.05  # of a measure: one that they move less than this gives way to others in a label
_ALIKE = 0.97  # cosine between two measures' slopes, beyond which the second tells nothing new
_CLOSE = 1e-5  # steps from the wanted values, which is less than the page's last digit shows
_JACOBIANS, _STEPS = 4, 12  # the most of each: a Jacobian, and then Broyden's steps from it
_DAMPING = 1e-3  # makes the least move the best one, of all those that give the values


def leading_measures(
    measure: Measure, count: int, *, favoured: Collection[str] = ()
) -> list[dict[str, float]]:
    """For each of `count` sliders, the measures that it moves most, with their slopes at its zero."""
    here = measure(np.zeros(count))
    names = list(here)
    slopes = _slopes(measure, np.zeros(count), names)
    totals = np.linalg.norm(slopes, axis=0)
    moving = _moving(slopes, list(here.values()))
    patterns = slopes * moving / np.where(moving, totals, 1)
    alike = np.abs(patterns.T @ patterns) > _ALIKE
    # A kind lists its measures with the most telling first.
    weights = np.where([name in favoured for name in names], 1.05, np.linspace(1, 0.75, len(names)))
    weights *= np.sqrt(np.minimum(totals / (_TELLING * np.abs(list(here.values())) + 1e-12), 1))
    return [
        {names[column]: float(row[column]) for column in _leading(scores, alike)}
        for row, scores in zip(slopes, np.abs(patterns) * weights, strict=True)
    ]


def steps_towards(measure: Measure, steps: Array, wanted: Mapping[str, float]) -> Array:
    """The steps nearest to `steps` that give the `wanted` measures, or that come closest within the reach."""
    names, values = list(wanted), np.array(list(wanted.values()))
    slopes = _slopes(measure, steps, names)
    if not _moving(slopes, _row(measure(steps), names))[-1]:
        raise InputError(f"No slider changes {names[-1]} smoothly here, so it cannot be set.")
    scale = np.linalg.norm(slopes, axis=0) + 1e-9 * (1 + np.abs(values))

    def misses(at: Array) -> Array:
        return (_row(measure(at), names) - values) / scale

    for attempt in range(_JACOBIANS):
        # Once a first attempt has stalled, no slider goes further towards designs that are not valid.
        blocked = np.isnan(_secants(measure, steps, names)).any(axis=2) & (attempt > 0)
        high, low = np.where(blocked, steps + _SIDES * _CLOSE, _SIDES * REACH)
        steps = _broyden(misses, steps, (_slopes(measure, steps, names) / scale).T, low, high)
        if np.linalg.norm(misses(steps)) < _CLOSE:
            break
    return steps.clip(-REACH, REACH)


def _broyden(
    misses: Callable[[Array], Array], steps: Array, jacobian: Array, low: Array, high: Array
) -> Array:
    """Gauss-Newton steps with Broyden's update. A step that does no better, or is not valid, is halved."""
    now, share, damping = misses(steps), 1.0, _DAMPING * np.eye(len(steps))
    for _ in range(_STEPS):
        if np.linalg.norm(now) < _CLOSE:
            break
        bounds = low - steps, high - steps
        move = share * lsq_linear(np.r_[jacobian, damping], np.r_[-now, 0 * steps], bounds, method="bvls").x
        if np.linalg.norm(then := misses(steps + move)) < np.linalg.norm(now):
            jacobian = jacobian + np.outer(then - now - jacobian @ move, move) / (move @ move)
            steps, now, share = steps + move, then, 1.0
        else:
            share /= 2
    return steps


def _row(measures: Mapping[str, float], names: Sequence[str]) -> Array:
    return np.array([measures.get(name, np.nan) for name in names], dtype=float)


def _secants(measure: Measure, steps: Array, names: Sequence[str]) -> Array:
    """(2, k, names) the slopes ahead and behind, which are NaN where there is no valid design."""
    here, moves = _row(measure(steps), names), _PROBE * np.eye(len(steps))
    changes = [[_row(measure(steps + side * move), names) - here for move in moves] for side in _SIDES]
    return np.array(changes) / (_PROBE * _SIDES[..., None])


def _slopes(measure: Measure, steps: Array, names: Sequence[str]) -> Array:
    """(k, names) the lesser of the slopes to either side, or none if they disagree, as they do at a jump."""
    ahead, behind = _secants(measure, steps, names)
    ahead, behind = np.where(np.isnan(ahead), behind, ahead), np.where(np.isnan(behind), ahead, behind)
    return np.where(ahead * behind > 0, np.where(np.abs(ahead) < np.abs(behind), ahead, behind), 0)


def _moving(slopes: Array, values: Sequence[float] | Array) -> Array:
    return np.linalg.norm(slopes, axis=0) > _STILL * np.abs(values) + 1e-6


def _leading(scores: Array, alike: Array) -> list[int]:
    chosen: list[int] = []
    for column in np.argsort(-scores, kind="stable").tolist():
        if scores[column] > scores.max() / 2 and not alike[column, chosen].any():
            chosen.append(column)
    return chosen[:_MOST_EFFECTS]
