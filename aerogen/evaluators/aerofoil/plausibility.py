"""Telling XFOIL's answers from the nonsense on which it sometimes converges."""

from collections.abc import Mapping

import numpy as np

from aerogen.evaluators.aerofoil.points import Point

LEAST_DRAG = 0.8  # share of a flat plate's with the same transition
LOST_ANGLE_DEG = 10.0  # beyond thin-aerofoil theory's, at which a fixed lift was found in deep stall
AGREEMENT = {"cl": 0.02, "alpha_deg": 0.2, "cm": 0.005}
DRAG_AGREEMENT = 0.02  # as a share


def objection(row: Mapping[str, float], point: Point, zero_lift_deg: float) -> str:
    """Why a converged result cannot be true, or ""."""
    asked = ("alpha_deg", point.alpha_deg) if point.cl is None else ("cl", point.cl)
    if abs(row[asked[0]] - (asked[1] or 0)) > 2e-3:
        return "answered for another point"
    if row["cd"] < least_drag(row["transition_top"], row["transition_bottom"], point.reynolds):
        return "converged on less drag than a flat plate's friction"
    potential = 2 * np.pi * np.radians(row["alpha_deg"] - zero_lift_deg) / np.sqrt(1 - point.mach**2)
    if abs(row["cl"]) > 1.5 * abs(potential) + 0.8:  # room for thickness, and for bubbles that add camber
        return "converged on more lift than inviscid flow gives"
    if point.cl is not None and np.degrees((abs(potential) - abs(point.cl)) / (2 * np.pi)) > LOST_ANGLE_DEG:
        return "found that lift only beyond the stall"
    return ""


def least_drag(top: float, bottom: float, reynolds: float) -> float:
    laminar = 2 * _plate(1.0, reynolds)
    return max(laminar, LEAST_DRAG * (_plate(top, reynolds) + _plate(bottom, reynolds)))


def agree(one: Mapping[str, float], other: Mapping[str, float]) -> bool:
    return abs(one["cd"] - other["cd"]) <= DRAG_AGREEMENT * min(one["cd"], other["cd"]) and all(
        abs(one[name] - other[name]) <= most for name, most in AGREEMENT.items()
    )


def _plate(transition: float, reynolds: float) -> float:
    """One side's drag: Blasius's layer, whose momentum thickness then grows by the one-seventh power law."""
    laminar_run = min(max(transition, 0.0), 1.0)
    momentum = 0.664 * (laminar_run / reynolds) ** 0.5
    return 2 * (momentum**1.25 + 0.036**1.25 * reynolds**-0.25 * (1 - laminar_run)) ** 0.8
