"""What each strip's section gives: its profile drag, its wave drag and its greatest lift.

Turbulent sections follow handbook formulas. Laminar ones come from NeuralFoil, which is run once over the
NACA four-digit family and then interpolated.
"""

from functools import cache

import numpy as np
from scipy.ndimage import map_coordinates

from aerogen.evaluators.aircraft.strips import Strips
from aerogen.shapes.kind import Array

LIFT_DEPENDENCE = 0.38  # viscous drag grows by this share of itself, times lift coefficient squared (Shevell)
DIVERGENCE_RISE = (0.1 / 80) ** (1 / 3)  # from the critical Mach number to that of drag divergence, by Lock
STRAIGHT_RISE = 0.135  # past the critical Mach number, where the slope is 0.2 and wave drag becomes linear
KORN_SWEEP_DEG = 50  # beyond this, Korn's equation would have more sweep bring shocks sooner
MOMENT_PER_CAMBER = -2.66  # by thin-aerofoil theory, with the greatest camber at 40 % of the chord
# The greatest lift of a clean, unswept section at its best thickness, and how that falls with the square of
# the difference, and rises with camber. The trends are those of NACA sections (Abbott and von Doenhoff).
SECTION_LIFT, BEST_THICKNESS, THICKNESS_LOSS, CAMBER_GAIN = 1.75, 0.14, 30.0, 4.0
FULL_SCALE, REYNOLDS_EXPONENT = 9e6, 0.12  # that lift's Reynolds number, and its power below twice that
# At the root and at the tip: the power of the sweep's cosine by which that lift falls, which is simple sweep
# theory's at the tip and Raymer's 1 on average; and the share of their mean lift that slats give.
SWEEP_POWERS, SLAT_SHARES = (0.2, 2.0), (0.4, 1.6)
# Cross-flow ends laminar flow between these angles of sweep.
LAMINAR_SWEEP_DEG = (15, 25)

_THICKNESSES, _CAMBERS = np.linspace(0.03, 0.24, 8), np.linspace(-0.02, 0.08, 9)
_LOG_REYNOLDS, _LIFTS = np.linspace(4.25, 7.5, 14), np.linspace(-1.2, 2.2, 69)
_ANGLES_DEG = np.linspace(-14, 17, 32)
STALLED_SLOPE = 4.0  # of the logarithm of drag with lift beyond the stall, which only has to be steep


class StripSections:
    """The sections of some strips. Lifts and drags are coefficients, (..., strips)."""

    def __init__(self, strips: Strips, *, boundary_layer: str, korn_factor: float) -> None:
        self.strips, self.cosine, self.boundary_layer = strips, np.cos(strips.sweep), boundary_layer
        unswept = np.interp(np.degrees(abs(strips.sweep)), LAMINAR_SWEEP_DEG, (1, 0))
        self.laminar = (boundary_layer == "laminar") * unswept  # how far each may keep laminar flow
        # Korn's equation with simple sweep theory (Mason, Configuration Aerodynamics), at no lift.
        cosine = np.maximum(self.cosine, np.cos(np.radians(KORN_SWEEP_DEG)))
        self._divergence = korn_factor / cosine - strips.thickness_ratio / cosine**2
        self._lift_per_mach = 10 * cosine**3

    def profile_drag(
        self, lift: Array, reynolds_per_metre: Array | float, mach: float
    ) -> tuple[Array, Array]:
        """The friction, and the friction with form drag."""
        reynolds = np.multiply.outer(reynolds_per_metre, self.strips.mean_chord)
        friction = 2 * (1 + 0.2 * self.strips.thickness_ratio) * skin_friction(reynolds, mach)
        total = friction * self.form_factor(mach) * (1 + LIFT_DEPENDENCE * lift**2)
        if self.boundary_layer != "laminar":
            return friction, total
        laminar = np.exp(self._tabulated(_polars()[0], reynolds, _index(lift, _LIFTS)))
        blended = total + self.laminar * (laminar * self.compressibility(mach) - total)
        return friction * blended / np.maximum(total, blended), blended

    def form_factor(self, mach: float) -> Array:
        """By Shevell, Fundamentals of Flight."""
        thickness, cosine = self.strips.thickness_ratio, self.cosine
        return 1 + (2 - mach**2) * cosine / np.sqrt(1 - (mach * cosine) ** 2) * thickness + 100 * thickness**4

    def compressibility(self, mach: float) -> Array:
        """The profile drag over that at low speed."""
        return self.form_factor(mach) / self.form_factor(0) * skin_friction(1e7, mach) / skin_friction(1e7, 0)

    def wave_drag(self, lift: Array, mach: float) -> Array:
        """Lock's fourth-power rise from the critical Mach number, and then a straight line."""
        beyond = np.maximum(mach - self.divergence_mach(lift, mach) + DIVERGENCE_RISE, 0)
        curved = np.minimum(beyond, STRAIGHT_RISE)
        return 20 * curved**3 * (4 * beyond - 3 * curved)

    def divergence_mach(self, lift: Array, mach: float) -> Array:
        return self._divergence - np.hypot(lift, 0.05) / self._lift_per_mach

    def divergence_lift(self, mach: float) -> Array:
        """The lift at which each reaches drag divergence."""
        return (self._divergence - mach) * self._lift_per_mach

    def greatest_lift(self, reynolds_per_metre: float, slat_lift: float = 0.0) -> Array:
        """On a swept wing, the boundary layer drifts from the root to the tip, which then stalls sooner."""
        station = self.strips.y.mean(axis=1) / self.strips.y.max()
        slats, power = (np.interp(station, (0, 1), ends) for ends in (SLAT_SHARES, SWEEP_POWERS))
        return (self.clean_lift(reynolds_per_metre) + slat_lift * slats) * self.cosine**power

    def clean_lift(self, reynolds_per_metre: float) -> Array:
        """The greatest lift of each section, unswept and with no slat."""
        strips, reynolds = self.strips, reynolds_per_metre * self.strips.mean_chord
        if self.boundary_layer == "laminar":
            return self._tabulated(_polars()[1], reynolds)
        shape = np.exp(-THICKNESS_LOSS * (strips.thickness_ratio - BEST_THICKNESS) ** 2)
        scale = (reynolds / np.hypot(reynolds, 2 * FULL_SCALE) * 5**0.5) ** REYNOLDS_EXPONENT
        return (SECTION_LIFT * shape + CAMBER_GAIN * strips.camber) * scale

    def _tabulated(self, table: Array, reynolds: Array, *more: Array) -> Array:
        """A cubic B-spline on the table's values, which smooths them and so leaves no ripples to exploit."""
        places = np.broadcast_arrays(
            _index(self.strips.thickness_ratio, _THICKNESSES),
            _index(self.strips.camber, _CAMBERS),
            _index(np.log10(reynolds), _LOG_REYNOLDS),
            *more,
        )
        return map_coordinates(table, places, order=3, mode="nearest", prefilter=False)


def skin_friction(reynolds: Array | float, mach: float) -> Array:
    """Prandtl and Schlichting's plate, turbulent from its leading edge, with Raymer's Mach correction."""
    return 0.455 / np.log10(np.maximum(reynolds, 1e3)) ** 2.58 / (1 + 0.144 * mach**2) ** 0.65


def attached(lift: Array) -> Array:
    """Lifts at rising angles on the last axis, held level beyond the stall at either end."""
    past_least = np.arange(lift.shape[-1]) >= lift.argmin(axis=-1, keepdims=True)
    return np.maximum.accumulate(np.where(past_least, lift, lift.min(axis=-1, keepdims=True)), axis=-1)


def _index(values: Array, grid: Array) -> Array:
    return (values - grid[0]) / (grid[1] - grid[0])


@cache
def _polars() -> tuple[Array, Array]:
    """The logarithm of drag by thickness, camber, Reynolds number and lift; and the greatest lift."""
    import neuralfoil  # takes a second
    from aerosandbox.geometry.airfoil.airfoil_families import get_NACA_coordinates

    reynolds, angles = np.meshgrid(10**_LOG_REYNOLDS, _ANGLES_DEG, indexing="ij")
    drag = np.zeros((len(_THICKNESSES), len(_CAMBERS), len(_LOG_REYNOLDS), len(_LIFTS)))
    greatest = np.zeros(drag.shape[:3])
    for section in np.ndindex(drag.shape[:2]):
        points = get_NACA_coordinates(
            n_points_per_side=60,
            max_camber=_CAMBERS[section[1]],
            camber_loc=0.4,
            thickness=_THICKNESSES[section[0]],
        )
        with np.errstate(over="ignore"):  # its activation overflows harmlessly far from its data
            found = neuralfoil.get_aero_from_coordinates(points, angles.ravel(), reynolds.ravel())
        for row, (cl, cd) in enumerate(np.stack([found[k].reshape(angles.shape) for k in ("CL", "CD")], 1)):
            cl = attached(cl)
            beyond = abs(_LIFTS - _LIFTS.clip(cl[0], cl[-1]))
            drag[(*section, row)] = np.interp(_LIFTS, cl, np.log(cd)) + STALLED_SLOPE * beyond
            greatest[(*section, row)] = cl[-1]
    return drag, greatest
