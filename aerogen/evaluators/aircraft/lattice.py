"""A vortex lattice over flat lifting surfaces in symmetric flight (Katz and Plotkin, Low-Speed Aerodynamics).

Lifts and drags are over the dynamic pressure, in m², for both sides. Flow angles are in radians.
"""

import numpy as np

from aerogen.evaluators.aircraft.strips import Strips
from aerogen.shapes.kind import Array

WING_STRIPS, OTHER_STRIPS, CHORDWISE = 20, 8, 4
# Surfaces lie this share of the span above or below each other. A top view gives no heights, and with a gap
# as wide as a strip, a tail in the wing's wake feels a smooth sheet, not single vortices.
GAP = 0.05


class Lattice:
    """Horseshoe vortices on `CHORDWISE` equal panels of every strip. Panel arrays are (strips, CHORDWISE)."""

    def __init__(self, strips: Strips, *, mach: float) -> None:
        self.strips = strips
        self.gap = GAP * 2 * strips.y.max()
        self._stretch = 1 / np.sqrt(1 - mach**2)  # Prandtl-Glauert
        panel = np.arange(CHORDWISE) / CHORDWISE
        self._bound = (
            strips.leading_edge[:, None] + (panel + 0.25 / CHORDWISE)[:, None] * strips.chord[:, None]
        )
        self.x = np.stack([strips.x(share) for share in panel + 0.25 / CHORDWISE], axis=1)  # where lift acts
        self._tangent_x = np.stack([strips.x(share) for share in panel + 0.75 / CHORDWISE], axis=1)
        self._tangent_y = strips.at_middle(strips.y)
        self._height = self.gap * (strips.surface[:, None] != strips.surface)

    def solve(self, incidence: Array) -> Array:
        """Each panel's lift, (cases, strips, CHORDWISE), from its angle to the flow in the same shape."""
        upwash = self.upwash(self._tangent_x, self._tangent_y, self._height)
        cases = incidence.reshape(len(incidence), -1).T
        return np.linalg.solve(upwash.reshape(len(cases), -1), -cases).T.reshape(incidence.shape)

    def upwash(self, x: Array, y: Array, height: Array) -> Array:
        """(m, k, strips, CHORDWISE) flow angle for each panel's unit lift.

        The points are `x` (m, k) along lines at `y` (m,), which lie `height` (m, strips) from each strip.
        """
        dx = (x[:, :, None, None, None] - self._bound) * self._stretch
        total = sum(
            _horseshoe(dx, (side[:, None, None] - self.strips.y)[:, None, :, None], height[:, None, :, None])
            for side in (y, -y)
        )
        return total / (4 * self.strips.width[:, None])

    def drag_matrix(self) -> Array:
        """(strips, strips) D, with induced drag = lift @ D @ lift, from the wake in the Trefftz plane."""
        upwash = 0.0
        for side in (self._tangent_y, -self._tangent_y):
            dy = side[:, None, None] - self.strips.y
            upwash += np.diff(dy / (dy**2 + self._height[..., None] ** 2))[..., 0] / (2 * np.pi)
        return -upwash / (8 * self.strips.width)


def _horseshoe(dx: Array, dy: Array, height: Array) -> Array:
    """Biot-Savart upwash of unit vortices. The last axis of `dx` and `dy` is the offset from each end."""
    x1, x2, y1, y2, z2 = dx[..., 0], dx[..., 1], dy[..., 0], dy[..., 1], height**2
    r1, r2 = np.sqrt(x1**2 + (y1**2 + z2)), np.sqrt(x2**2 + (y2**2 + z2))
    bound = (x1 * y2 - y1 * x2) * (r1 + r2) / (r1 * r2 * (r1 * r2 + x1 * x2 + (y1 * y2 + z2)))
    trailing = y2 / (y2**2 + z2) * (1 + x2 / r2) - y1 / (y1**2 + z2) * (1 + x1 / r1)
    return (bound + trailing) / (4 * np.pi)
