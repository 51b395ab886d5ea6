"""A wing with sections of its own: NeuralFoil gives their drag, greatest lift and drag divergence.

The network is run at a few stations, over a sweep of angles, and the strips between them are blended.
"""

from functools import cached_property

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import logsumexp

from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.compressibility import critical_mach, glauert
from aerogen.evaluators.aircraft.sections import STALLED_SLOPE, StripSections, attached
from aerogen.evaluators.aircraft.strips import Role, Strips
from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.kind import Array

STATIONS = np.linspace(0.1, 0.97, 7)  # of the span
ANGLES_DEG = np.linspace(-8, 22, 31)  # from that of zero lift
TRIP = 0.03  # of the chord, where a turbulent boundary layer begins
# Below this confidence of NeuralFoil's, the logarithm of drag rises by the penalty on the shortfall squared.
LOW_CONFIDENCE, CONFIDENCE_PENALTY = 0.8, 2.0
# Drag diverges soon after the flow is sonic behind the nose, whose own peak makes only a weak shock (after
# Shevell's crest-critical Mach number). The suction counts in full aft of the second share of the chord. The
# delay is set so that NACA, RAE and SC(2) sections are within 0.05 of their usual divergence Mach numbers.
BEHIND_NOSE, SUCTION_SOFTNESS, DIVERGENCE_DELAY = (0.03, 0.2), 0.1, 0.03
_PRESSURE_REYNOLDS = 2e7
_X = (1 - np.cos(np.linspace(0, np.pi, 61))) / 2


class RealSections(StripSections):
    """The wing's strips have its own sections. Without `own_divergence`, their drag rise is still Korn's."""

    def __init__(
        self, strips: Strips, wing: Surface, *, boundary_layer: str, korn_factor: float, own_divergence: bool
    ) -> None:
        super().__init__(strips, boundary_layer=boundary_layer, korn_factor=korn_factor)
        self._on_wing, self._own_divergence = strips.of(Role.WING), own_divergence
        cut = wing.resampled(STATIONS * wing.along[-1], of=wing.along)
        self._chords, y = cut.chord, strips.at_middle(strips.y)[self._on_wing]
        self._blend = np.array([np.interp(y, cut.y, unit) for unit in np.eye(len(STATIONS))])
        self._station_cosine, self._station_laminar = (
            np.interp(cut.y, y, values[self._on_wing]) for values in (self.cosine, self.laminar)
        )
        outlines = [
            np.c_[np.r_[_X[::-1], _X[1:]], np.r_[(mean + half)[::-1], (mean - half)[1:]]]
            for mean, half in zip(*cut.profiles(_X), strict=True)
        ]
        self._weights = np.array([kulfan.fit(outline)[0] for outline in outlines])
        self._polars: dict[float, tuple[Array, Array]] = {}

    def profile_drag(
        self, lift: Array, reynolds_per_metre: Array | float, mach: float
    ) -> tuple[Array, Array]:
        friction, total = super().profile_drag(lift, reynolds_per_metre, mach)
        if self.boundary_layer == "inviscid":
            return friction, total
        friction, total = np.array(np.broadcast_arrays(friction, total))
        flows, wing = np.broadcast_to(reynolds_per_metre, lift.shape[:-1]), self._on_wing
        for case in np.ndindex(flows.shape):
            cl, log_cd = self._polar(float(flows[case]))
            own = lift[case][wing]
            beyond = abs(own - own.clip(cl[:, :1], cl[:, -1:]))
            logs = _at_lift(cl, log_cd, np.broadcast_to(own, beyond.shape)) + STALLED_SLOPE * beyond
            total[case][wing] = np.exp((self._blend * logs).sum(axis=0)) * self.compressibility(mach)[wing]
        return np.minimum(friction, total / self.form_factor(mach)), total

    def clean_lift(self, reynolds_per_metre: float) -> Array:
        found = super().clean_lift(reynolds_per_metre)
        found[self._on_wing] = self._polar(reynolds_per_metre)[0][:, -1] @ self._blend
        return found

    def divergence_mach(self, lift: Array, mach: float) -> Array:
        found = super().divergence_mach(lift, mach)
        if self._own_divergence and mach > 0:
            cosine, (cl, top, bottom) = self.cosine[self._on_wing], self._suction
            # By simple sweep theory, and then by Prandtl and Glauert, to incompressible flow.
            normal = lift[..., self._on_wing] / cosine**2 * glauert(mach * cosine)
            wanted = np.broadcast_to(normal.ravel(), (len(cl), normal.size))
            suction = _at_lift(cl, SUCTION_SOFTNESS * np.logaddexp(top, bottom), wanted)
            suction = np.einsum("s...n,sn->...n", suction.reshape(-1, *normal.shape), self._blend)
            found[..., self._on_wing] = (critical_mach(-suction) + DIVERGENCE_DELAY) / cosine
        return found

    def divergence_lift(self, mach: float) -> Array:
        found = super().divergence_lift(mach)
        if self._own_divergence:
            cosine, (cl, top, _) = self.cosine[self._on_wing], self._suction
            divergence = np.minimum.accumulate(critical_mach(-SUCTION_SOFTNESS * top), axis=1)
            normal = [
                np.interp(DIVERGENCE_DELAY - mach * cosine, -machs, lifts)
                for machs, lifts in zip(divergence, cl, strict=True)
            ]
            found[self._on_wing] = (self._blend * normal).sum(axis=0) * cosine**2 / glauert(mach * cosine)
        return found

    def _polar(self, reynolds_per_metre: float) -> tuple[Array, Array]:
        """(stations, angles) the lift, which never falls, and the logarithm of the drag."""
        if reynolds_per_metre not in self._polars:
            transition = TRIP + (1 - TRIP) * self._station_laminar
            found = _swept(self._weights, reynolds_per_metre * self._chords, transition)
            penalty = CONFIDENCE_PENALTY * np.maximum(LOW_CONFIDENCE - found["analysis_confidence"], 0) ** 2
            self._polars[reynolds_per_metre] = attached(found["CL"]), np.log(found["CD"]) + penalty
        return self._polars[reynolds_per_metre]

    @cached_property
    def _suction(self) -> tuple[Array, ...]:
        """(stations, angles) the lift of the sections across the sweep, and each side's greatest suction.

        The suction is a smooth maximum of minus the pressure coefficient, over `SUCTION_SOFTNESS`.
        """
        each = np.ones(len(STATIONS))
        found = _swept(self._weights / self._station_cosine[:, None], _PRESSURE_REYNOLDS * each, TRIP * each)
        weights, speeds = np.interp(kulfan.SPEED_STATIONS, BEHIND_NOSE, (0, 1)), kulfan.surface_speeds(found)
        shares = (weights / weights.sum())[:, None, None]
        return attached(found["CL"]), *logsumexp((np.square(speeds) - 1) / SUCTION_SOFTNESS, 1, b=shares)


def _swept(weights: Array, reynolds: Array, transition: Array) -> dict[str, Array]:
    """(stations, angles) each of NeuralFoil's outputs."""
    start = kulfan.zero_lift_angle_deg(weights) + np.degrees(weights[:, kulfan.INCIDENCE])
    angles = np.add.outer(start, ANGLES_DEG)
    weights, reynolds, trip = (x.repeat(len(ANGLES_DEG), axis=0) for x in (weights, reynolds, transition))
    found = kulfan.run_neuralfoil(
        weights, alpha=angles.ravel(), Re=np.maximum(reynolds, 1e4), xtr_upper=trip, xtr_lower=trip
    )
    return {name: np.reshape(values, angles.shape) for name, values in found.items()}


def _at_lift(cl: Array, values: Array, wanted: Array) -> Array:
    """Each station's `values` at its (stations, n) `wanted` lifts, by a smoothing spline in the angle."""
    steps = np.arange(cl.shape[1])
    return np.array(
        [
            map_coordinates(row, [np.interp(own, lifts, steps)], order=3, mode="nearest", prefilter=False)
            for lifts, row, own in zip(cl, values, wanted, strict=True)
        ]
    )
