"""The curves beside a design: an aerofoil's pressures and polars, or a wing's span loading.

They come from a fast built-in solver, whatever the study's own is, and are never taken as results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from aerogen.errors import InputError
from aerogen.evaluators.evaluator import Plot
from aerogen.evaluators.registry import evaluator_class, evaluator_from, guide_table
from aerogen.study.study import Study
from aerogen.views.explorer.designs import Design

# By the kind of shape: the solver, and the flow that the page offers where no study gives one.
_SOLVERS: dict[str, tuple[str, dict[str, float]]] = {
    "aerofoil": ("neuralfoil", {"cl": 0.6, "reynolds": 1e6, "mach": 0.0}),
    "aircraft": ("aircraft", {"cl": 0.5, "reynolds": 1e7, "mach": 0.3}),
}
Flow = tuple[tuple[str, float], ...]


class Curves:
    def __init__(self, kind: str, study: Study | None) -> None:
        self.solver, flow = _SOLVERS.get(kind, ("", {}))
        self._table = _conditions(study, self.solver) if study and self.solver else None
        self.flow = {} if self._table else flow  # which the user may change
        self._plots = lru_cache(8)(self._plots_of)

    def plots(self, designs: Sequence[Design], flow: Mapping[str, float]) -> list[Plot]:
        """Each has a curve for each design. They are solved one by one, since only the first moves."""
        if not self.solver:
            raise InputError("Only aerofoils and aircraft have a solver that is fast enough to draw curves.")
        own = tuple((name, flow.get(name, usual)) for name, usual in self.flow.items())
        return [
            replace(
                same[0],
                curves=[plot.curves[0] for plot in same],
                x_most=max((plot.x_most for plot in same if plot.x_most), default=None),
            )
            for same in zip(*(self._plots(design, own) for design in designs), strict=True)
        ]

    def _plots_of(self, design: Design, flow: Flow) -> list[Plot]:
        return evaluator_from({"solver": self.solver, **(self._table or dict(flow))}).plots([design.shape])


def _conditions(study: Study, solver: str) -> dict[str, Any] | None:
    """The study's settings for `solver`, or else the operating conditions of another built-in solver."""
    main, keys = study.settings.evaluator or {}, evaluator_class({"solver": solver}).condition_keys
    guide = guide_table(study.settings.guide, study.settings.evaluator) or {}
    for table in (main, guide):
        if table and not evaluator_class(table).external:
            is_same = table["solver"] == solver
            return {key: value for key, value in table.items() if is_same or key in keys}
    return None
