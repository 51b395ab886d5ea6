"""The `neuralfoil` solver of a study."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from aerogen.errors import EvaluationError, unknown
from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.compressibility import DIVERGENCE
from aerogen.evaluators.aerofoil.network import Cases
from aerogen.evaluators.aerofoil.solver import UNITS, SectionSolver
from aerogen.shapes.kind import Shape

MODEL_SIZES = ("xxsmall", "xsmall", "small", "medium", "large", "xlarge", "xxlarge", "xxxlarge")


class NeuralFoilEvaluator(SectionSolver):
    """Scores aerofoils with a network trained on XFOIL. Its keywords are in docs/aerofoil-solvers.md."""

    solver = "neuralfoil"
    point_units: ClassVar[dict[str, str]] = UNITS | {"confidence": "", "kulfan_error": ""}
    fast = True

    def __init__(self, /, *, model_size: str = "xlarge", **table: Any) -> None:
        super().__init__(table, others=["model_size"])
        if model_size not in MODEL_SIZES:
            raise unknown("model_size", str(model_size), MODEL_SIZES)
        self.model_size = model_size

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

    def _judged(self, rows: Sequence[dict[str, float]]) -> dict[str, float] | EvaluationError:
        for point, row in zip(self.conditions, rows, strict=True):
            if np.isnan(row["alpha_deg"]):
                return self._failure(point, "NeuralFoil finds that the section stalls short of that lift")
            if point.mach > row["critical_mach"] + DIVERGENCE:
                reason = "the flow is past drag divergence, and NeuralFoil knows nothing of strong shocks"
                return self._failure(point, reason)
        return self._outputs(rows)
