"""What the aerofoil solvers share: their points, and the names of their outputs."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.aerofoil.diagrams import Polar, Solution, diagrams
from aerogen.evaluators.aerofoil.points import Point, points_from
from aerogen.evaluators.plots import Plot
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aerofoil.section import Section
from aerogen.shapes.kind import Array, Kind, Shape

Aerofoil = TypeVar("Aerofoil", AerofoilKind, Section)

UNITS = {
    "cl": "",
    "cd": "",
    "cm": "",
    "lift_to_drag": "",
    "alpha_deg": "deg",
    "transition_top": "",
    "transition_bottom": "",
    "cp_min": "",
    "critical_mach": "",
}


class SectionSolver(ABC):
    """With several points, each output is given as `name@point`, and its weighted mean as `name`."""

    solver: ClassVar[str]
    point_units: ClassVar[dict[str, str]]
    sweep_note: ClassVar[str]  # how to read its polars
    title: str  # as a plot names it

    def __init__(self, table: Mapping[str, Any], *, others: Collection[str]) -> None:
        self.conditions = points_from(table, solver=self.solver, others=others)

    @property
    def points(self) -> tuple[str, ...]:
        return tuple(point.name for point in self.conditions) if len(self.conditions) > 1 else ()

    @property
    def units(self) -> dict[str, str]:
        each = {f"{name}@{point}": unit for point in self.points for name, unit in self.point_units.items()}
        return self.point_units | each

    @property
    def shape_settings(self) -> dict[str, Any]:
        return {}

    def check(self, kind: Kind) -> None:
        self._aerofoil(kind, AerofoilKind)

    def plots(self, shapes: Sequence[Shape]) -> list[Plot]:
        return diagrams(self, self.conditions, [self._coordinates(shape) for shape in shapes])

    @abstractmethod
    def solve(self, coordinates: Array, point: Point) -> Solution:
        """Raises `EvaluationError` if there is no answer that can be trusted."""

    @abstractmethod
    def sweep(self, coordinates: Array, flow: Point, *, low: float, start: float, high: float) -> Polar:
        """Through the angles from `low` to `high` degrees. The flow is known to behave at `start`."""

    def _coordinates(self, shape: Shape) -> Array:
        return self._aerofoil(shape, Section).coordinates

    def _aerofoil(self, given: object, expected: type[Aerofoil]) -> Aerofoil:
        if not isinstance(given, expected):
            raise InputError(
                f"The {self.solver} solver scores aerofoils only: use a design space of that kind."
            )
        return given

    def _outputs(self, rows: Sequence[Mapping[str, float]]) -> dict[str, float]:
        """From one row to a point."""
        total = sum(point.weight for point in self.conditions)
        shares = [(point.weight / total, row) for point, row in zip(self.conditions, rows, strict=True)]
        outputs = {name: sum(share * row[name] for share, row in shares) for name in self.point_units}
        for point, row in zip(self.points, rows, strict=False):
            outputs |= {f"{name}@{point}": row[name] for name in self.point_units}
        return outputs

    def _failure(self, point: Point, reason: str) -> EvaluationError:
        place = f"{point.name} ({point.target})" if self.points else point.target
        return EvaluationError(f"At {place}, {reason}.")
