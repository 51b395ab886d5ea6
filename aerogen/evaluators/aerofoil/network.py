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
        """(n,) for each output and (n, 64) `cp`, in Selig order. All are NaN for a lift beyond the stall."""
        angles, mach = self._angles(), self.flow["mach"]
        raw = self._network(np.arange(len(angles)), angles)
        speeds = [raw[f"upper_bl_ue/vinf_{i}"] for i in reversed(range(len(STATIONS)))]
        speeds += [raw[f"lower_bl_ue/vinf_{i}"] for i in range(len(STATIONS))]
        slow_cp = 1 - np.column_stack(speeds) ** 2
        critical = critical_mach(slow_cp.min(axis=1))
        cl, cd = raw["CL"] / glauert(mach), raw["CD"] + wave_drag(mach, critical)
        cp = compressible(slow_cp, mach[:, None])
        return {
            "cl": np.where(np.isnan(self.flow["cl"] + angles), cl, self.flow["cl"]),
            "cd": cd,
            "cm": raw["CM"] / glauert(mach),
            "lift_to_drag": cl / cd,
            "alpha_deg": angles,
            "transition_top": raw["Top_Xtr"],
            "transition_bottom": raw["Bot_Xtr"],
            "cp_min": cp.min(axis=1),
            "critical_mach": critical,
            "confidence": raw["analysis_confidence"],
            "cp": cp,
        }

    def _angles(self) -> Array:
        angles = self.flow["alpha_deg"].copy()
        free = np.flatnonzero(np.isnan(angles))
        if len(free):
            angles[free] = angle_for(
                lambda cases, tried: self._network(free[cases], tried)["CL"],
                (self.flow["cl"] * glauert(self.flow["mach"]))[free],
                kulfan.zero_lift_angle_deg(self.weights[free]),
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
