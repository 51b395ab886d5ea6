"""Samples the ranges and the surface error of an operating point, and combines the outputs over them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from aerogen.evaluators.aerofoil.cases import Case
from aerogen.evaluators.aerofoil.points import Point
from aerogen.shapes.kind import Array

# With these weights on the middle and on all the corners of a box, the mean of any cubic over it is exact.
# For one range, that is Simpson's rule.
_MIDDLE, _CORNERS = 2 / 3, 1 / 3
WAVELENGTH = 0.4  # chords: about the shortest that NeuralFoil's fit of a section can follow

_WORST: dict[str, Callable[[list[float]], float]] = {
    **dict.fromkeys(("cd", "alpha_deg", "kulfan_error"), max),
    "cm": lambda values: max(values, key=abs),
}  # for any other output, less is worse


def corners(point: Point) -> list[Point]:
    """Every combination of the ends of its ranges, from all at their least to all at their greatest.

    Trips on the two surfaces move together. A surface error is a wave, in each of four phases.
    """
    factors: dict[str, list[dict[str, Any]]] = {}
    for name, ends in point.ranges:
        for settings, end in zip(factors.setdefault(name.partition("_")[0], [{}, {}]), ends, strict=True):
            settings[name] = end
    if point.surface_error:
        height = point.surface_error / math.sqrt(2)
        factors["waves"] = [{"waves": waves} for waves in product((-height, height), repeat=2)]
    return [
        replace(point, **{name: value for settings in chosen for name, value in settings.items()})
        for chosen in product(*factors.values())
        if chosen
    ]


def as_built(coordinates: Array, point: Point) -> Case:
    """The case of a section with the point's waves in it, which are out of step on the two surfaces."""
    if not any(point.waves):
        return Case(coordinates, point)
    x, y = coordinates.T
    side = np.where(np.arange(len(x)) <= x.argmin(), 1, -1)
    phase = 2 * np.pi * x / WAVELENGTH + side * np.pi / 4
    waves = point.waves[0] * np.sin(phase) + point.waves[1] * np.cos(phase)
    fading = 1 - (2 * x - 1) ** 4  # the chord line does not move, and a thin tail stays whole
    return Case(np.column_stack([x, y + fading * waves]), point)


def combined(rows: Sequence[Mapping[str, float]], how: str) -> Mapping[str, float]:
    """Returns each output's mean or worst value. `rows` are those at the middle, and then at the corners."""
    middle, *others = rows
    if not others:
        return middle
    found = {}
    for name in middle:
        values = [row[name] for row in rows]
        if how == "worst" or name in ("confidence", "kulfan_error") or len(set(values)) == 1:
            found[name] = _WORST.get(name, min)(values)
        else:
            found[name] = _MIDDLE * values[0] + _CORNERS * sum(values[1:]) / len(others)
    return found
