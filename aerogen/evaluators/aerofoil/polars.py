"""The figures of a polar: maximum lift, the stall, and the best ratio of lift to drag."""

import numpy as np

from aerogen.evaluators.aerofoil.cases import Case, Polar, Sweep
from aerogen.shapes.kind import Array

UNITS = {"cl_max": "", "stall_deg": "deg", "stall_margin_deg": "deg", "best_lift_to_drag": ""}
STALL_LIFT_LOSS = 0.05  # lift lost on the way up that marks a stall; a bursting bubble's kink loses less
STALLED_DRAG = 0.15  # beyond which a section has stalled, even if its lift creeps on upwards
# From the angle of zero lift: where a sweep begins, where the best ratio lies below, and where it must end.
_FIRST_DEG, START_DEG, _FINE_DEG, LAST_DEG = 2.0, 4.0, 14.0, 26.0


def whole_sweep(case: Case, steps: tuple[float, float]) -> Sweep:
    """Returns a sweep from a low lift to beyond the stall."""
    start, *ends = case.zero_lift_deg + np.array([START_DEG, _FIRST_DEG, _FIRST_DEG, _FINE_DEG, LAST_DEG])
    return Sweep.of(case, start, ends, steps)


def figures(polar: Polar) -> dict[str, float]:
    """`cl_max`, `stall_deg` and `best_lift_to_drag`, or none if too few angles have an answer."""
    angles, lifts, drags = up_to_stall(polar, beyond=1)
    if len(angles) < 3:
        return {}
    stall, most = _peak(angles, lifts)
    return {"cl_max": most, "stall_deg": stall, "best_lift_to_drag": _peak(angles, lifts / drags)[1]}


def up_to_stall(polar: Polar, *, beyond: int = 0) -> tuple[Array, Array, Array]:
    """The angles, lifts and drags that have an answer, up to the first maximum of lift and a few `beyond`.

    Lift rises again in deep stall, which is not a maximum that a wing can use.
    """
    known = np.isfinite(polar["cd"])
    angles, lifts, drags = (polar[name][known] for name in ("alpha_deg", "cl", "cd"))
    if not len(angles):
        return angles, lifts, drags
    fallen = (lifts < np.maximum.accumulate(lifts) - STALL_LIFT_LOSS) | (drags > STALLED_DRAG)
    fallen[: drags.argmin() + 1] = False  # below the least drag, it is a stall at negative lift
    end = int(lifts[: fallen.argmax() if fallen.any() else None].argmax()) + 1
    end += beyond * bool((lifts[end : end + beyond] < lifts[end - 1]).all())
    return angles[:end], lifts[:end], drags[:end]


def _peak(x: Array, y: Array) -> tuple[float, float]:
    """The greatest y and its x, on a parabola through the nearest three unless that would overshoot."""
    top = int(y.argmax())
    if top in (0, len(y) - 1):
        return float(x[top]), float(y[top])
    left, _, right = (x[top - 1 : top + 2] - x[top]).tolist()
    first, _, second = (y[top] - y[top - 1 : top + 2]).tolist()
    # After a sudden drop, a parabola would rise far above the curve, so neither side falls much faster.
    steepest = 3 * min(-first / left, second / right)
    rising, falling = min(-first / left, steepest), min(second / right, steepest)
    if not rising + falling:
        return float(x[top]), float(y[top])
    bend = (rising + falling) / (right - left)
    shift = (rising + bend * left) / (2 * bend)
    return float(x[top] + shift), float(y[top] + bend * shift**2)
