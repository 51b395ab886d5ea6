"""Plain curves, through which a solver shows a report how designs behave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from aerogen.shapes.kind import Array, Shape


@dataclass(frozen=True)
class Curve:
    """One design's line. NaN leaves a gap."""

    x: Array
    y: Array
    marks: Sequence[tuple[float, float]] = ()  # its design points


@dataclass(frozen=True, kw_only=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    note: str  # which solver made it, and in what conditions
    curves: Sequence[Curve | str]  # one to a design, or the reason why it has none
    x_most: float | None = None  # beyond which the curves are of no interest
    downwards: bool = False  # y grows down the page


@runtime_checkable
class Plotting(Protocol):
    """An `Evaluator` may be this too."""

    def plots(self, shapes: Sequence[Shape]) -> list[Plot]:
        """Raises `SolverError` if the solver cannot be run here."""
