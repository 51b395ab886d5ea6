"""The `neuralfoil` solver: many sections and operating points at once, with a Mach correction."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from aerogen.default_limits import DefaultLimit
from aerogen.errors import EvaluationError, unknown
from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.cases import Case, Polar, Result, Solution, Sweep
from aerogen.evaluators.aerofoil.compressibility import (
    DIVERGENCE,
    compressible,
    critical_mach,
    glauert,
    wave_drag,
)
from aerogen.evaluators.aerofoil.points import LEAST_LIFT, Point
from aerogen.evaluators.aerofoil.polars import STALL_LIFT_LOSS
from aerogen.evaluators.aerofoil.solver import UNITS, SectionSolver
from aerogen.shapes.kind import Array, Shape

THIN_SLOPE = 2 * np.pi * np.pi / 180  # lift per degree
TOLERANCE = 1e-5  # in lift
STRIDE_DEG = 2.0
WIDEST_DEG = 25.0
STEPS = 40
MODEL_SIZES = ("xxsmall", "xsmall", "small", "medium", "large", "xlarge", "xxlarge", "xxxlarge")
LEAST_PLOTTED = 0.5  # confidence below which a polar is not drawn
# Its results are trusted above this confidence, and below this error of the Kulfan fit, in chords.
TRUSTED_CONFIDENCE, TRUSTED_FIT = 0.85, 1e-3
LEAST_CONFIDENCE = 0.9  # by default: below it, a search finds the network's errors and not better sections
REYNOLDS_PASSES = 2  # that correct a Reynolds number which follows an unknown lift. Each gains about tenfold.
FLOW = ("cl", "alpha_deg", "reynolds", "follows_lift", "mach", "ncrit", "trip_top", "trip_bottom")


class NeuralFoilEvaluator(SectionSolver):
    """Scores aerofoils with a network trained on XFOIL. Its keywords are in docs/aerofoil-solvers.md."""

    solver = "neuralfoil"
    point_units: ClassVar[dict[str, str]] = UNITS | {"confidence": "", "kulfan_error": ""}
    sweep_note = f"Angles where its confidence is under {LEAST_PLOTTED} are left out."
    steps_deg = (0.5, 1.0)
    plotted_steps_deg = (0.125, 0.125)

    def __init__(self, /, *, model_size: str = "xlarge", **table: Any) -> None:
        super().__init__(table, others=["model_size"])
        if model_size not in MODEL_SIZES:
            raise unknown("model_size", str(model_size), MODEL_SIZES)
        self.model_size, self.title = model_size, f"NeuralFoil ({model_size})"

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        confidences = (
            DefaultLimit(name=name, upper=False, rule="looser", usual=LEAST_CONFIDENCE, tolerance=0.02)
            for name in self._at_each_point("confidence")
        )
        return *confidences, *super().default_limits

    def batch(self, shapes: Sequence[Shape]) -> list[dict[str, float] | EvaluationError]:
        """Returns each shape's outputs, or the reason why it has none."""
        return [one if isinstance(one, EvaluationError) else one.outputs for one in self.analysed(shapes)]

    def doubt(self, outputs: Mapping[str, float]) -> float:
        confidence = min(outputs[name] for name in self._at_each_point("confidence"))
        return max(TRUSTED_CONFIDENCE - confidence, 0.1 * (outputs["kulfan_error"] / TRUSTED_FIT - 1))

    def solve_all(self, cases: Sequence[Case]) -> list[Result]:
        if not cases:
            return []
        batch = _Batch.of(cases, self.model_size)
        columns = batch.solved() | {"kulfan_error": batch.misses}
        rows = np.column_stack([columns[name] for name in self.point_units]).tolist()
        x = kulfan.SPEED_STATIONS
        pressures = np.stack(np.broadcast_arrays(np.r_[x[::-1], x], columns["cp"]), axis=-1)
        pressures = np.insert(pressures, len(x), np.nan, axis=1)  # it gives none at the nose
        found: list[Result] = []
        for (_, point), row, pressure in zip(cases, rows, pressures, strict=True):
            outputs = dict(zip(self.point_units, row, strict=True))
            fault = _fault(outputs, point)
            found.append(self._failure(point, fault) if fault else Solution(outputs, pressure, point))
        return found

    def sweep_all(self, sweeps: Sequence[Sweep]) -> list[Polar]:
        if not sweeps:
            return []
        counts = [len(sweep.angles) for sweep in sweeps]
        batch = _Batch.of([sweep.case for sweep in sweeps], self.model_size).at_angles(
            np.repeat(np.arange(len(sweeps)), counts), np.concatenate([sweep.angles for sweep in sweeps])
        )
        columns = batch.solved()
        return [
            {name: columns[name][first:end] for name in (*UNITS, "confidence")}
            for first, end in pairwise(np.r_[0, np.cumsum(counts)])
        ]

    def trusted_polar(self, sweep: Sweep) -> Polar:
        [polar] = self.sweep_all([sweep])
        is_subsonic = sweep.case.point.mach <= polar["critical_mach"] + DIVERGENCE
        trusted = (polar["confidence"] >= LEAST_PLOTTED) & is_subsonic
        return {name: np.where(trusted, values, np.nan) for name, values in polar.items()}


@dataclass(frozen=True)
class _Batch:
    """n pairs of a section and an operating point, which the network solves together."""

    weights: Array  # (n, 19) with any flap deflected
    misses: Array  # (n,) of the fit, with no flap
    flow: dict[str, Array]  # (n,) for each setting of a point, NaN where it is not given
    model_size: str

    @classmethod
    def of(cls, cases: Sequence[Case], model_size: str) -> "_Batch":
        sections = {id(case.coordinates): case.coordinates for case in cases}
        fits = {key: kulfan.fit(coordinates) for key, coordinates in sections.items()}
        weights, misses = map(np.array, zip(*(fits[id(case.coordinates)] for case in cases), strict=True))
        flow = {
            name: np.array([getattr(case.point, name) for case in cases], dtype=float)
            for name in (*FLOW, "flap_deg", "flap_hinge")
        }
        return cls(kulfan.deflected(weights, flow["flap_deg"], flow["flap_hinge"]), misses, flow, model_size)

    def at_angles(self, rows: Array, angles: Array) -> "_Batch":
        flow = {name: values[rows] for name, values in self.flow.items()}
        flow |= {"alpha_deg": angles, "cl": np.full(len(rows), np.nan)}
        return replace(self, weights=self.weights[rows], misses=self.misses[rows], flow=flow)

    def solved(self) -> dict[str, Array]:
        """Returns (n,) for each output, and (n, 64) `cp` in Selig order. All are NaN beyond the stall.

        The boundary layer is that of incompressible flow at the same lift, which by the Prandtl-Glauert rule
        needs a larger angle. Scaling the lift instead would raise the stall with the Mach number.
        """
        every, mach = np.arange(len(self.weights)), self.flow["mach"]
        zero_lift = kulfan.zero_lift_angle_deg(self.weights)
        incompressible_angles = self._incompressible_angles(zero_lift)
        angles = zero_lift + (incompressible_angles - zero_lift) * glauert(mach)
        unknown_lift = np.isnan(self.flow["cl"])
        lift = np.where(unknown_lift, THIN_SLOPE * (angles - zero_lift), self.flow["cl"])
        for _ in range(1 + REYNOLDS_PASSES * bool(self.flow["follows_lift"][unknown_lift].any())):
            raw = self._network(every, incompressible_angles, lift)
            lift = np.where(unknown_lift, raw["CL"], lift)
        incompressible_cp = _pressure(self._network(every, angles, lift) if mach.any() else raw)
        critical = critical_mach(incompressible_cp.min(axis=1))
        cp = compressible(incompressible_cp, mach[:, None])
        # The requested lift is returned exactly, so that it meets a limit of the same value.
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

    def _incompressible_angles(self, zero_lift: Array) -> Array:
        angles = zero_lift + (self.flow["alpha_deg"] - zero_lift) / glauert(self.flow["mach"])
        free = np.flatnonzero(np.isnan(angles))
        if len(free):
            angles[free] = angle_for(
                lambda cases, tried: self._network(free[cases], tried, self.flow["cl"][free[cases]])["CL"],
                self.flow["cl"][free],
                zero_lift[free],
            )
        return angles

    def _network(self, cases: Array, angles: Array, lift: Array) -> dict[str, Array]:
        """`lift` sets the Reynolds number of those cases in which that follows it."""
        weights = self.weights[cases]
        follows = self.flow["follows_lift"][cases] > 0
        return kulfan.run_neuralfoil(
            weights,
            alpha=angles + np.degrees(weights[:, kulfan.INCIDENCE]),
            Re=self.flow["reynolds"][cases] / np.sqrt(np.where(follows, np.maximum(lift, LEAST_LIFT), 1)),
            n_crit=self.flow["ncrit"][cases],
            xtr_upper=self.flow["trip_top"][cases],
            xtr_lower=self.flow["trip_bottom"][cases],
            model_size=self.model_size,
        )


def angle_for(lift_at: Callable[[Array, Array], Array], wanted: Array, zero_lift_deg: Array) -> Array:
    """Returns the (n,) angles in degrees that give the `wanted` lifts, or NaN where a section stalls first.

    `lift_at(cases, angles)` is called with the indices of the cases. Secant steps climb from below, since the
    lift rises again in deep stall and would give a false answer.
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
        stalled = np.isinf(above) & (miss < nearest - STALL_LIFT_LOSS)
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


def _pressure(raw: dict[str, Array]) -> Array:
    top, bottom = kulfan.surface_speeds(raw)
    return 1 - np.column_stack([*reversed(top), *bottom]) ** 2


def _fault(row: dict[str, float], point: Point) -> str:
    if math.isnan(row["alpha_deg"]):
        return "NeuralFoil finds that the section stalls short of that lift"
    if point.mach > row["critical_mach"] + DIVERGENCE:
        return "the flow is past drag divergence, and NeuralFoil cannot model strong shocks"
    return ""
