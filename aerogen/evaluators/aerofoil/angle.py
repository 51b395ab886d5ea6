"""Finding, for many cases at once, the angle of attack that gives a lift before the stall."""

from collections.abc import Callable

import numpy as np

from aerogen.shapes.kind import Array

THIN_SLOPE = 2 * np.pi * np.pi / 180  # lift per degree
TOLERANCE = 1e-5  # in lift
STRIDE_DEG = 2.0
WIDEST_DEG = 25.0
STALL = 0.05  # lift lost on the way up that marks a stall; a bursting bubble's kink loses less
STEPS = 40


def angle_for(lift_at: Callable[[Array, Array], Array], wanted: Array, zero_lift_deg: Array) -> Array:
    """(n,) degrees, or NaN where the section stalls first. `lift_at(cases, angles)` is called with indices.

    Secant steps climb from below, since the lift rises again in deep stall and would give a false answer.
    """
    side = np.where(wanted < 0, -1.0, 1.0)  # downforce is solved as its mirror image
    found = np.full(len(wanted), np.nan)
    cases = np.arange(len(wanted))
    angle = np.minimum(side * zero_lift_deg + 0.9 * np.abs(wanted) / THIN_SLOPE, 8.0)
    below, above, nearest = (np.full(len(wanted), bound) for bound in (-np.inf, np.inf, -np.inf))
    last_angle, last_miss = np.full((2, len(wanted)), np.nan)
    for _ in range(STEPS):
        miss = side[cases] * (lift_at(cases, side[cases] * angle) - wanted[cases])
        met = np.abs(miss) < TOLERANCE
        found[cases[met]] = (side[cases] * angle)[met]
        stalled = np.isinf(above) & (miss < nearest - STALL)
        below, above = np.where(miss < 0, angle, below), np.where(miss > 0, angle, above)
        slope = np.nan_to_num((miss - last_miss) / (angle - last_angle), nan=THIN_SLOPE)
        step = _next_angle(angle, miss, slope, below, above)
        going = ~met & ~stalled & (np.abs(step) <= WIDEST_DEG) & (step != angle)
        if not going.any():
            break
        cases, last_angle, last_miss, angle, below, above, nearest = (
            values[going] for values in (cases, angle, miss, step, below, above, np.maximum(nearest, miss))
        )
    return found


def _next_angle(angle: Array, miss: Array, slope: Array, below: Array, above: Array) -> Array:
    step = angle - np.clip(miss / np.maximum(slope, 0.02 * THIN_SLOPE), -STRIDE_DEG, STRIDE_DEG)
    outside = (step <= below) | (step >= above)
    step[outside] = (below[outside] + above[outside]) / 2
    return step
