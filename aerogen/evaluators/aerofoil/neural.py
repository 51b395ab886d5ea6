"""The `neuralfoil` solver of a study."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from aerogen.errors import EvaluationError, unknown
from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.compressibility import DIVERGENCE
from aerogen.evaluators.aerofoil.diagrams import Polar, Solution
from aerogen.evaluators.aerofoil.network import STATIONS, Cases
from aerogen.evaluators.aerofoil.points import Point
from aerogen.evaluators.aerofoil.solver import UNITS, SectionSolver
from aerogen.shapes.kind import Array, Shape

MODEL_SIZES = ("xxsmall", "xsmall", "small", "medium", "large", "xlarge", "xxlarge", "xxxlarge")
DOUBTFUL = 0.5  # confidence below which a polar is not drawn
SURE, SEEN = 0.85, 1e-3  # the confidence, and the miss of its fit in chords, within which it is a good guide


class NeuralFoilEvaluator(SectionSolver):
    """Scores aerofoils with a network trained on XFOIL. Its keywords are in docs/aerofoil-solvers.md."""

    solver = "neuralfoil"
    point_units: ClassVar[dict[str, str]] = UNITS | {"confidence": "", "kulfan_error": ""}
    sweep_note = f"Angles where its confidence is under {DOUBTFUL} are left out."

    def __init__(self, /, *, model_size: str = "xlarge", **table: Any) -> None:
        super().__init__(table, others=["model_size"])
        if model_size not in MODEL_SIZES:
            raise unknown("model_size", str(model_size), MODEL_SIZES)
        self.model_size, self.title = model_size, f"NeuralFoil ({model_size})"

    def __call__(self, shape: Shape) -> dict[str, float]:
        [result] = self.batch([shape])
        if isinstance(result, EvaluationError):
            raise result
        return result

    def batch(self, shapes: Sequence[Shape]) -> list[dict[str, float] | EvaluationError]:
        """Each shape's outputs, or the reason why it has none."""
        if not len(shapes):
            return []
        weights, misses = zip(*(kulfan.fit(self._coordinates(shape)) for shape in shapes), strict=True)
        count = len(self.conditions)
        columns = Cases.every(np.array(weights), self.conditions, self.model_size).solved()
        columns["kulfan_error"] = np.repeat(misses, count)
        table = np.column_stack([columns[name] for name in self.point_units])
        rows = [dict(zip(self.point_units, row, strict=True)) for row in table.tolist()]
        return [self._judged(rows[start : start + count]) for start in range(0, len(rows), count)]

    def doubt(self, outputs: Mapping[str, float]) -> float:
        confidence = min(outputs[name] for name in [f"confidence@{p}" for p in self.points] or ["confidence"])
        return max(SURE - confidence, 0.1 * (outputs["kulfan_error"] / SEEN - 1))

    def solve(self, coordinates: Array, point: Point) -> Solution:
        columns = self._columns(coordinates, [point])
        row = {name: float(columns[name][0]) for name in UNITS}
        if fault := _fault(row, point):
            raise self._failure(point, fault)
        pressure = np.column_stack([np.r_[STATIONS[::-1], STATIONS], columns["cp"][0]])
        return Solution(row, np.insert(pressure, len(STATIONS), np.nan, axis=0))  # it gives none at the nose

    def sweep(self, coordinates: Array, flow: Point, *, low: float, start: float, high: float) -> Polar:
        angles = np.union1d(np.arange(start, low, -0.125), np.arange(start, high, 0.125))
        columns = self._columns(coordinates, [replace(flow, cl=None, alpha_deg=angle) for angle in angles])
        trusted = (columns["confidence"] >= DOUBTFUL) & (flow.mach <= columns["critical_mach"] + DIVERGENCE)
        return {name: np.where(trusted, columns[name], np.nan) for name in UNITS}

    def _judged(self, rows: Sequence[dict[str, float]]) -> dict[str, float] | EvaluationError:
        for point, row in zip(self.conditions, rows, strict=True):
            if fault := _fault(row, point):
                return self._failure(point, fault)
        return self._outputs(rows)

    def _columns(self, coordinates: Array, points: Sequence[Point]) -> dict[str, Array]:
        return Cases.every(kulfan.fit(coordinates)[0][None], points, self.model_size).solved()


def _fault(row: dict[str, float], point: Point) -> str:
    if math.isnan(row["alpha_deg"]):
        return "NeuralFoil finds that the section stalls short of that lift"
    if point.mach > row["critical_mach"] + DIVERGENCE:
        return "the flow is past drag divergence, and NeuralFoil knows nothing of strong shocks"
    return ""
