"""Frames along a path in the latent space, from exactly one shape to exactly another."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from aerogen.shapes.kind import Array, Shape

PATHS = ("geodesic", "linear")
_FADE = 0.25  # share of the path over which an end's residual fades; a longer fade leaves ghosts
_EVENNESS = 0.01
_PASSES = 30


@dataclass(frozen=True, eq=False)
class Morph:
    shapes: list[Shape]
    latents: Array  # (frames, latents)
    length: float  # in the network's metric: comparable between paths of one model
    converged: bool


def frames(
    points: Array, residuals: Array, decode: Callable[[Array], Array], *, steps: int, even: bool
) -> tuple[Array, Array]:
    """The latents and arrays of `steps` frames along `points`, with the two ends' residuals faded in.

    With `even`, each frame differs from the one before by the same amount.
    """
    curve = make_interp_spline(np.linspace(0, 1, len(points)), points, k=1)

    def arrays_at(shares: Array) -> Array:
        nearness = np.clip(1 - np.c_[shares, 1 - shares] / _FADE, 0, 1)
        return decode(curve(shares)) + np.tensordot(nearness**2 * (3 - 2 * nearness), residuals, axes=1)

    shares = np.linspace(0, 1, steps)
    arrays = arrays_at(shares)
    for _ in range(_PASSES * even):
        gaps = np.linalg.norm(np.diff(arrays, axis=0).reshape(steps - 1, -1), axis=1)
        if np.abs(gaps - gaps.mean()).max() <= _EVENNESS * gaps.mean():
            break
        travelled = np.r_[0, np.cumsum(gaps)]
        shares = np.interp(np.linspace(0, travelled[-1], steps), travelled, shares)
        shares[[0, -1]] = 0, 1
        arrays = arrays_at(shares)
    return curve(shares), arrays
