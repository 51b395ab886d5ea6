"""Calling NeuralFoil on many sections and points at once, with the Mach correction that it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.angle import angle_for
from aerogen.evaluators.aerofoil.compressibility import compressible, critical_mach, glauert, wave_drag
from aerogen.evaluators.aerofoil.points import LIMITS, Point
from aerogen.shapes.kind import Array

STATIONS = (np.arange(32) + 0.5) / 32  # where it gives the speed along each surface


@dataclass(frozen=True)
class Cases:
    """n pairs of a section and a point."""

    weights: Array  # (n, 19)
    flow: dict[str, Array]  # (n,) for each setting of a point, NaN where it is not given
    model_size: str

    @classmethod
    def every(cls, weights: Array, points: Sequence[Point], model_size: str) -> "Cases":
        """The first section at each point, then the second, and so on."""
        flow = {name: np.array([getattr(point, name) for point in points], dtype=float) for name in LIMITS}
        tiled = {name: np.tile(values, len(weights)) for name, values in flow.items()}
        return cls(np.repeat(weights, len(points), axis=0), tiled, model_size)

    def solved(self) -> dict[str, Array]:
        """(n,) for each output and (n, 64) `cp`, in Selig order. All are NaN for a lift beyond the stall.

        The boundary layer is that of slow flow at the same lift, and so at an angle that the Prandtl-Glauert
        rule makes larger. Scaling the lift instead would raise the stall with the Mach number.
        """
        every, mach = np.arange(len(self.weights)), self.flow["mach"]
        zero_lift = kulfan.zero_lift_angle_deg(self.weights)
        slow_angles = self._slow_angles(zero_lift)
        angles = zero_lift + (slow_angles - zero_lift) * glauert(mach)
        raw = self._network(every, slow_angles)
        slow_cp = _pressure(self._network(every, angles) if mach.any() else raw)
        critical, cp = critical_mach(slow_cp.min(axis=1)), compressible(slow_cp, mach[:, None])
        # What was asked for is given back exactly, so that it meets a limit of the same value.
        cl = np.where(np.isnan(self.flow["cl"] + angles), raw["CL"], self.flow["cl"])
        cd = raw["CD"] + wave_drag(mach, critical)
        return {
            "cl": cl,
            "cd": cd,
            "cm": raw["CM"] / glauert(mach),
            "lift_to_drag": cl / cd,
            "alpha_deg": np.where(np.isnan(self.flow["alpha_deg"]), angles, self.flow["alpha_deg"]),
            "transition_top": raw["Top_Xtr"],
            "transition_bottom": raw["Bot_Xtr"],
            "cp_min": cp.min(axis=1),
            "critical_mach": critical,
            "confidence": raw["analysis_confidence"],
            "cp": cp,
        }

    def _slow_angles(self, zero_lift: Array) -> Array:
        angles = zero_lift + (self.flow["alpha_deg"] - zero_lift) / glauert(self.flow["mach"])
        free = np.flatnonzero(np.isnan(angles))
        if len(free):
            angles[free] = angle_for(
                lambda cases, tried: self._network(free[cases], tried)["CL"],
                self.flow["cl"][free],
                zero_lift[free],
            )
        return angles

    def _network(self, cases: Array, angles: Array) -> dict[str, Array]:
        import neuralfoil  # takes a second

        weights = self.weights[cases].T  # it wants (8, n), whatever its docstring says
        section = {
            "upper_weights": weights[kulfan.UPPER],
            "lower_weights": weights[kulfan.LOWER],
            "leading_edge_weight": weights[kulfan.NOSE],
            "TE_thickness": weights[kulfan.GAP],
        }
        with np.errstate(over="ignore"):  # its activation overflows harmlessly far from its data
            return neuralfoil.get_aero_from_kulfan_parameters(
                section,
                alpha=angles + np.degrees(weights[kulfan.INCIDENCE]),
                Re=self.flow["reynolds"][cases],
                n_crit=self.flow["ncrit"][cases],
                xtr_upper=self.flow["trip_top"][cases],
                xtr_lower=self.flow["trip_bottom"][cases],
                model_size=self.model_size,
            )


def _pressure(raw: dict[str, Array]) -> Array:
    top, bottom = (
        [raw[f"{side}_bl_ue/vinf_{i}"] for i in range(len(STATIONS))] for side in ("upper", "lower")
    )
    return 1 - np.column_stack([*reversed(top), *bottom]) ** 2
