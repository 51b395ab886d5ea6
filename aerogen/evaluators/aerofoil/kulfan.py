"""Fits a section's 18 Kulfan (CST) weights (Journal of Aircraft 45, 2008), and runs NeuralFoil on them.

They are AeroSandbox's least-squares fit, factorised once for sections that share their stations. A 19th is
the height of the nose: the fit needs it on the axis, so it counts as incidence.
"""

from functools import cache, lru_cache
from math import comb
from typing import Any

import numpy as np

from aerogen.shapes.aerofoil.splines import round_the_section
from aerogen.shapes.kind import Array

SIDE = 8  # weights to a surface
UPPER, LOWER, NOSE, GAP, INCIDENCE = slice(0, SIDE), slice(SIDE, 2 * SIDE), 16, 17, 18
SPEED_STATIONS = (np.arange(32) + 0.5) / 32  # where NeuralFoil gives the speed along each surface


def fit(coordinates: Array) -> tuple[Array, float]:
    """Returns the (19,) weights, and the fit's largest error in chords."""
    x, y = np.asarray(coordinates, dtype=float).T
    nose = y[x.argmin()]
    y = y - nose * (1 - x)
    basis, blunt, sharp = _factorised(x.tobytes())
    weights = blunt @ y
    if weights[GAP] < 0:
        weights = np.append(sharp @ y, 0.0)
    return np.append(weights, nose), float(np.abs(basis @ weights - y).max())


def run_neuralfoil(weights: Array, **flow: Any) -> dict[str, Array]:
    """Returns NeuralFoil's (n,) outputs for (n, 19) weights. The caller adds the incidence to `alpha`."""
    import neuralfoil  # takes a second

    columns = weights.T  # NeuralFoil needs (8, n), despite its docstring
    section = {
        "upper_weights": columns[UPPER],
        "lower_weights": columns[LOWER],
        "leading_edge_weight": columns[NOSE],
        "TE_thickness": columns[GAP],
    }
    with np.errstate(over="ignore"):  # its activation overflows harmlessly far from its data
        return neuralfoil.get_aero_from_kulfan_parameters(section, **flow)


def surface_speeds(outputs: dict[str, Array]) -> list[list[Array]]:
    """Returns the edge speed over the free stream's at `SPEED_STATIONS`, on the upper and lower surfaces."""
    stations = range(len(SPEED_STATIONS))
    return [[outputs[f"{side}_bl_ue/vinf_{i}"] for i in stations] for side in ("upper", "lower")]


def deflected(weights: Array, flap_deg: Array, hinges: Array) -> Array:
    """Returns the (n, 19) weights with (n,) flaps deflected, as a shear behind each hinge."""
    if not flap_deg.any():
        return weights
    return weights + np.tan(np.radians(flap_deg))[:, None] * np.array([_flap(x) for x in hinges.tolist()])


@lru_cache(maxsize=16)
def _flap(hinge: float) -> Array:
    """The weights of a flap of unit slope. The trailing edge stays on the axis, so the nose rises."""
    x = round_the_section(101) ** 2
    return fit(np.column_stack([x, 1 - np.maximum(x, hinge)]))[0]


def zero_lift_angle_deg(weights: Array) -> Array:
    """Returns the (n,) angles of zero lift by thin-aerofoil theory, for (n, 19) weights."""
    return -np.degrees(weights[:, :INCIDENCE] @ _lift_of_weights() + weights[:, INCIDENCE])


@cache
def _lift_of_weights() -> Array:
    x = (1 - np.cos((np.arange(24) + 0.5) * np.pi / 24)) / 2
    mean_line = (_basis(x, np.full(len(x), True)) + _basis(x, np.full(len(x), False))) / 2
    return np.mean(mean_line / (1 - x[:, None]), axis=0)


@lru_cache(maxsize=16)
def _factorised(stations: bytes) -> tuple[Array, Array, Array]:
    x = np.frombuffer(stations)
    basis = _basis(np.clip(x, 0, 1), np.arange(len(x)) <= x.argmin())
    return basis, np.linalg.pinv(basis), np.linalg.pinv(basis[:, :-1])


def _basis(x: Array, upper: Array) -> Array:
    """Returns the (points, 18) height that each weight gives."""
    x, upper, order = x[:, None], upper[:, None], np.arange(SIDE)
    modes = np.array([comb(SIDE - 1, k) for k in order]) * x ** (order + 0.5) * (1 - x) ** (SIDE - order)
    return np.hstack([modes * upper, modes * ~upper, x * (1 - x) ** (SIDE + 0.5), x * (upper - 0.5)])
