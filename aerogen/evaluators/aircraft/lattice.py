"""A non-planar vortex lattice with a flat wake (Katz and Plotkin, Low-Speed Aerodynamics).

A load is the force along a strip's normal, for both sides, over the dynamic pressure, in m². Flow angles are
in radians. The port side is the starboard's mirror image, so symmetric flight and sideslip each need only a
half model.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aerogen.evaluators.aircraft.strips import Role, Strips
from aerogen.shapes.kind import Array

CHORDWISE = 4
PANELS = np.arange(CHORDWISE) / CHORDWISE  # where each begins, along the chord
# For a unit camber, the slopes at the collocation points that give thin-aerofoil theory's lift and moment for
# the four-digit line. Its own slopes at so few points would miss the moment by 8 %.
CAMBER_SLOPES = 3.598 - 7.214 * (PANELS + 0.75 / CHORDWISE)
# Radii in strips' widths, which keep a vortex finite where it crosses another surface's collocation point.
JUNCTION_CORE, LEAST_CORE = 0.25, 1e-4


class Lattice:
    """Horseshoe vortices on `CHORDWISE` equal panels of every strip. Panel arrays are (strips, CHORDWISE)."""

    def __init__(self, strips: Strips, *, mach: float) -> None:
        self.strips = strips
        self._stretch = 1 / np.sqrt(1 - mach**2)  # Prandtl-Glauert
        bound, tangent = PANELS + 0.25 / CHORDWISE, PANELS + 0.75 / CHORDWISE
        # (strips, CHORDWISE, 2) the x of both ends of each bound vortex.
        self.bound = strips.leading_edge[:, None] + bound[:, None] * strips.chord[:, None]
        leading_edge, chord = strips.x(0)[:, None], strips.at_middle(strips.chord)[:, None]
        self.x = leading_edge + bound * chord  # where each panel's load acts
        self._tangent_x = leading_edge + tangent * chord
        self._wakes = _wakes(strips)
        # The angle of each panel that the sections' twist and camber give.
        self.built_in = strips.twist[:, None] - strips.camber[:, None] * CAMBER_SLOPES

    def solve(self, incidence: Array) -> Array:
        """Each panel's load in symmetric flight, (cases, strips, CHORDWISE), from its angle to the flow."""
        own, image = self._influence
        loaded = self.strips.mirrored.repeat(CHORDWISE)
        angles = incidence.reshape(len(incidence), -1)
        loads = np.zeros(angles.shape)
        loads[:, loaded] = np.linalg.solve((own + image)[loaded][:, loaded], -angles[:, loaded].T).T
        return loads.reshape(incidence.shape)

    def sideslip(self) -> Array:
        """Each panel's load for a radian of wind from starboard. The port side's lift is the opposite."""
        own, image = self._influence
        angles = -self.strips.normal[0].repeat(CHORDWISE)
        return np.linalg.solve(own - image, -angles).reshape(-1, CHORDWISE)

    def upwash(self, x: Array, z: float) -> Array:
        """(points, strips, CHORDWISE) flow angle on the centreline for each panel's unit load."""
        offsets = _offsets(self.strips, np.zeros(1), np.array([z]), np.array([[0.0], [1.0]]))
        return 2 * self._normalwash(x[None], _Wake(*offsets, self.strips.width[:1], np.zeros(1)))[0]

    def drag_matrix(self) -> Array:
        """(strips, strips) D, with induced drag = loads @ D @ loads, from the wake in the Trefftz plane."""
        normalwash = sum(wake.swirl[1] - wake.swirl[0] for wake in self._wakes) / (2 * np.pi)
        return -normalwash / (8 * self.strips.width)

    @cached_property
    def _influence(self) -> list[Array]:
        """The flow angle at each panel from each starboard panel's unit load, and from its mirror image."""
        return [self._normalwash(self._tangent_x, wake).reshape(self.x.size, -1) for wake in self._wakes]

    def _normalwash(self, x: Array, wake: "_Wake") -> Array:
        """(m, k, strips, CHORDWISE) by Biot and Savart, at `x` (m, k) along the wake's m lines."""
        offset, squared, swirl, width = wake.offset, wake.squared, wake.swirl, self.strips.width
        inner_product = (squared[0] + squared[1] - width**2) / 2 + 2 * wake.bound_core**2

        def spread(values: Array) -> Array:
            return values.repeat(CHORDWISE, axis=-1)[:, None]

        x1, x2 = (self._stretch * (x[..., None] - self.bound[..., end].ravel()) for end in (0, 1))
        r1, r2 = np.sqrt(x1 * x1 + spread(squared[0])), np.sqrt(x2 * x2 + spread(squared[1]))
        product = r1 * r2
        total = (x1 * spread(offset[1]) - x2 * spread(offset[0])) * (r1 + r2)
        total /= product * (product + x1 * x2 + spread(inner_product))
        total += spread(swirl[1]) * (1 + x2 / r2)
        total -= spread(swirl[0]) * (1 + x1 / r1)
        return total.reshape(*x.shape, -1, CHORDWISE) / (16 * np.pi * width[:, None])


@dataclass(frozen=True)
class _Wake:
    """The trailing vortices at both edges of every strip, from m lines along x. Arrays are (2, m, strips)."""

    offset: Array  # along the span of the surface that the line is in
    squared: Array  # the distance
    core: Array  # its radius
    bound_core: Array  # (m, strips) that of the strip's bound vortices

    @cached_property
    def swirl(self) -> Array:
        """2π times the normalwash from an endless vortex with Vatistas's core."""
        return self.offset / np.hypot(self.squared, self.core**2)


def _offsets(strips: Strips, y: Array, z: Array, normal: Array) -> tuple[Array, Array]:
    dy, dz = y[:, None] - strips.y.T[:, None], z[:, None] - strips.z.T[:, None]
    return dy * normal[1, :, None] - dz * normal[0, :, None], dy**2 + dz**2


def _wakes(strips: Strips) -> list[_Wake]:
    """Returns the starboard wake and the port wake, as seen from the collocation points.

    One surface's wake must be a smooth sheet to another that lies in it, so the cores there are as wide as
    the vortices are apart. A surface, or a wing with its winglets, needs none of its own. Between a tail and
    a fin the core is small, and vanishes where they meet at an end, so each is an end plate to the other.
    """
    width, same = strips.width, strips.surface == strips.surface[:, None]
    span = same @ width
    from_root = (np.tril(same, -1) @ width + strips.middle * width)[:, None]
    wing, joined = strips.of(Role.WING, Role.WINGLET), np.outer(strips.of(Role.TAIL), strips.of(Role.FIN))
    apart = np.hypot(span / same.sum(axis=1), width[:, None] / 2) * ~(same | (wing & wing[:, None]))
    wakes = []
    for side in (1, -1):
        y, z, normal = side * strips.at_middle(strips.y), strips.at_middle(strips.z), strips.normal
        offset, squared = _offsets(strips, y, z, normal * [[side], [1]])
        station = from_root - side * offset
        junction = np.minimum(station, span[:, None] - station).clip(0, JUNCTION_CORE * width[:, None])
        core = np.where(joined | joined.T, junction, apart)
        bound_core = (apart > 0) * ~(joined | joined.T) * strips.mean_chord / CHORDWISE / 2
        wakes.append(
            _Wake(offset, squared, core + LEAST_CORE * width[:, None], bound_core + LEAST_CORE * width)
        )
    return wakes
