"""Finds the best flap angle of many cases together: on a grid, and then by parabolas."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aerogen.evaluators.aerofoil.cases import Case, Result, Solution, Solve, in_one_call

_GRID_DEG = 3.0  # the widest step: a wider one can miss a narrow drag bucket
_REFINEMENTS = 3
_RESOLUTION_DEG = 0.1

Tried = dict[float, Result]  # by flap angle


def at_best_flaps(solve_all: Solve, cases: Sequence[Case]) -> list[Result]:
    """Solves each case, at its best flap angle if it has a range of them.

    That is the one of least drag at a fixed lift, or of the greatest ratio of lift to drag at a fixed angle.
    """
    if not any(case.point.flap_range for case in cases):
        return solve_all(list(cases))
    tried: list[Tried] = [{} for _ in cases]
    angles = [_grid(case) for case in cases]
    for _ in range(_REFINEMENTS + 1):
        groups = [
            [Case(coordinates, replace(point, flap_deg=angle)) for angle in own]
            for (coordinates, point), own in zip(cases, angles, strict=True)
        ]
        for known, own, results in zip(tried, angles, in_one_call(solve_all, groups), strict=True):
            known.update(zip(own, results, strict=True))
        angles = [_next_angles(known) for known in tried]
    return [min(known.values(), key=_cost) for known in tried]


def _grid(case: Case) -> list[float]:
    if case.point.flap_range is None:
        return [case.point.flap_deg]
    low, high = case.point.flap_range
    count = max(3, math.ceil((high - low) / _GRID_DEG) + 1)
    grid = np.linspace(low, high, count)
    if low < 0 < high:  # a flap that is not deflected leaves no corner, and may be better than any near it
        grid[1 + np.abs(grid[1:-1]).argmin()] = 0
    return grid.tolist()


def _cost(result: Result) -> float:
    if not isinstance(result, Solution):
        return math.inf
    return -result.outputs["lift_to_drag"] if result.point.cl is None else result.outputs["cd"]


def _next_angles(tried: Tried) -> list[float]:
    """One angle beside the best so far, or none if there is nothing left to gain."""
    angles = sorted(tried)
    costs = [_cost(tried[angle]) for angle in angles]
    best = costs.index(min(costs))
    if len(angles) < 3 or math.isinf(costs[best]):
        return []
    sides = [side for side in (best - 1, best + 1) if 0 <= side < len(angles)]
    steps = [angles[side] - angles[best] for side in sides]
    rises = [costs[side] - costs[best] for side in sides]
    step = max(steps, key=abs) / 2
    if len(sides) == 2 and 0 < sum(rises) < math.inf:
        (left, right), (first, second) = steps, rises
        vertex = (first * right**2 - second * left**2) / (2 * (first * right - second * left))
        # Drag has corners, on which parabolas creep. Halving the wider side then does better.
        step = vertex if abs(vertex) > abs(step) / 4 else step
    return [angles[best] + step] if abs(step) > _RESOLUTION_DEG else []
