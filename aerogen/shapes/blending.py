"""Blending functions, which take the place of thresholds so that a small change of input makes no jump."""

import numpy as np

from aerogen.shapes.kind import Array


def ramp(value: Array | float, zero: float, one: float) -> Array:
    """Returns 0 up to `zero`, 1 from `one` on, and a straight line between them."""
    return np.minimum(np.maximum((value - zero) / (one - zero), 0), 1)


def smoothstep(t: Array) -> Array:
    """Returns 0 up to t = 0, 1 from t = 1 on, and between them the cubic that has no slope at either end."""
    t = np.clip(t, 0, 1)
    return t * t * (3 - 2 * t)
