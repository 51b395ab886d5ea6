"""The geometry of a section, in chords. Thickness and camber are measured square to the x axis."""

import math
import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from aerogen.errors import InputError
from aerogen.shapes.aerofoil import curvature, splines
from aerogen.shapes.kind import Array

UNITS = {
    "thickness": "",
    "thickness_position": "",
    "camber": "",
    "camber_position": "",
    "area": "",
    "nose_radius": "",
    "trailing_edge_angle_deg": "deg",
    "trailing_edge_gap": "",
    "rear_wedge": "",
    "curvature_reversals": "",
    "reversals_top": "",
    "reversals_bottom": "",
    "te_curvature": "",
    "te_droop_deg": "deg",
}

_AT_STATIONS = ("thickness_at", "curvature_top_at", "curvature_bottom_at")
_STATION = re.compile(rf"(?:{'|'.join(_AT_STATIONS)})_(\d+(?:p\d+)?)")
_X = np.linspace(0, 1, 401)
_REAR = slice(40, -1)  # from x = 0.1
_EDGE = 4  # steps of x over which the trailing edge's angle is taken: files say little of the last few points
_DROOP = 40  # steps of x over which the mean line's droop is taken

_VALUES = splines.functions(np.sqrt(_X))
_NOSE_SLOPE = splines.functions(np.zeros(1), 1)[1, 0]
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)
_AREA = _WEIGHTS * (_NODES + 1) @ splines.functions((_NODES + 1) / 2)[1]


def stations_among(names: Iterable[str]) -> tuple[str, ...]:
    """Picks the names of measures at a station, such as `thickness_at_33` or `curvature_top_at_100`.

    The station is in per cent of the chord, with p for the point: `thickness_at_2p5`.
    """
    stations = [name for name in dict.fromkeys(names) if name.startswith(_AT_STATIONS)]
    return tuple(sorted(stations, key=_position))


def measures(
    coefficients: Array, stations: tuple[str, ...] = (), threshold: float | None = None
) -> dict[str, float]:
    """`threshold` is the curvature below which a surface counts as straight, if not the default."""
    camber, half = _VALUES[0] @ coefficients[0], _VALUES[1] @ coefficients[1]
    thickest, thickness_position = _peak(half)
    most_camber, camber_position = _peak(camber)
    found = {
        "thickness": 2 * thickest,
        "thickness_position": thickness_position,
        "camber": most_camber,
        "camber_position": camber_position,
        "area": float(_AREA @ coefficients[1]),
        "nose_radius": float(_NOSE_SLOPE @ coefficients[1]) ** 2 / 2,
        "trailing_edge_angle_deg": _edge_angle(camber, half),
        "trailing_edge_gap": 2 * float(coefficients[1, -1]),
        "rear_wedge": 2 * float((half[_REAR] / (1 - _X[_REAR])).min()),
        **curvature.measures(coefficients, threshold),
        "te_droop_deg": _droop(camber),
    }
    for name in stations:
        if name.startswith("thickness"):
            found[name] = float(_thickness_at(name) @ coefficients[1])
        else:
            found[name] = curvature.at(coefficients, _position(name), top="top" in name)
    return found


@cache
def _position(station: str) -> float:
    match = _STATION.fullmatch(station)
    per_cent = float(match[1].replace("p", ".")) if match else math.nan
    if not 0 < per_cent <= 100:
        raise InputError(
            f"{station!r} is not a station. Give it in per cent of the chord, with p for the point: "
            "thickness_at_33 is at x = 0.33, and thickness_at_2p5 at x = 0.025."
        )
    return per_cent / 100


@cache
def _thickness_at(station: str) -> Array:
    return 2 * splines.functions(np.sqrt([_position(station)]))[1, 0]


def _peak(values: Array) -> tuple[float, float]:
    """The value furthest from zero and its x, on a parabola through the nearest three."""
    index = int(np.abs(values).argmax())
    if abs(values[index]) < 1e-6:  # no camber, so nowhere to place it
        return 0.0, 0.0
    if index in (0, len(values) - 1):
        return float(values[index]), float(_X[index])
    before, top, after = values[index - 1 : index + 2].tolist()
    shift = (before - after) / (2 * ((before - top) + (after - top)))
    return top + shift * (after - before) / 4, (index + shift) / (len(values) - 1)


def _edge_angle(camber: Array, half: Array) -> float:
    fall, closing = camber[-1 - _EDGE] - camber[-1], half[-1 - _EDGE] - half[-1]
    return math.degrees(math.atan2(fall + closing, _X[_EDGE]) - math.atan2(fall - closing, _X[_EDGE]))


def _droop(camber: Array) -> float:
    """How far the mean line turns downwards over the last tenth of the chord, as it does in a hook."""
    start = len(camber) - 1 - _DROOP
    ahead, behind = camber[start - _EDGE // 2] - camber[start + _EDGE // 2], camber[-1 - _EDGE] - camber[-1]
    return math.degrees(math.atan2(behind, _X[_EDGE]) - math.atan2(ahead, _X[_EDGE]))
