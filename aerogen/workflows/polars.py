"""The verb `polar`, which sweeps an aerofoil's angle of attack into a table and a plot."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.errors import EvaluationError, InputError, unknown
from aerogen.evaluators.aerofoil import polars
from aerogen.evaluators.aerofoil.cases import Case, Sweep
from aerogen.evaluators.aerofoil.plots import LABELS, POLARS
from aerogen.evaluators.aerofoil.solver import SectionSolver
from aerogen.evaluators.evaluator import number_within
from aerogen.evaluators.registry import evaluator_from
from aerogen.files import PathLike, new_file
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.kind import Shape
from aerogen.tables import write_table

SOLVERS = ("neuralfoil", "xfoil")
_COLUMNS = (
    "alpha_deg",
    "cl",
    "cd",
    "cm",
    "lift_to_drag",
    "transition_top",
    "transition_bottom",
    "confidence",
)
_FIRST_DEG = -4.0  # from the angle of zero lift


@dataclass(frozen=True)
class SectionPolar:
    title: str  # the section, the solver and the flow
    rows: list[dict[str, float]]  # by rising angle, for those that have an answer
    figures: dict[str, float]  # `best_lift_to_drag` and, if the sweep passes it, `cl_max` and `stall_deg`
    left_out_deg: list[float]  # the angles at which the solver has no reliable answer

    def save(self, path: PathLike) -> tuple[Path, Path]:
        """Writes the table to a .csv file, and the plot beside it as a .png."""
        table = _table_file(path)
        write_table(table, self.rows)
        self._plot(table.with_suffix(".png"))
        return table, table.with_suffix(".png")

    def _plot(self, path: Path) -> None:
        from matplotlib.figure import Figure

        from aerogen.plotting.charts import RULE, save_figure

        figure = Figure(figsize=(11, 7), layout="constrained")
        figure.suptitle(self.title, parse_math=False)
        for axes, (title, x, y) in zip(figure.subplots(2, 2).flat, POLARS, strict=False):
            axes.plot(*([row[name] for row in self.rows] for name in (x, y)), ".-")
            axes.set(title=title, xlabel=LABELS[x], ylabel=LABELS[y])
            axes.grid(color=RULE)
            if x == "cd":  # so that it shows the drag bucket, and not the stall
                axes.set_xlim(0, min(axes.get_xlim()[1], 5 * min(row[x] for row in self.rows)))
        save_figure(figure, path, dpi=110)


def polar(
    section: PathLike | Shape,
    *,
    reynolds: float | None = None,
    solver: str = "neuralfoil",
    output: PathLike | None = None,
    first_deg: float | None = None,
    last_deg: float | None = None,
    step_deg: float = 0.5,
    **settings: Any,
) -> SectionPolar:
    """Sweeps the angle of attack, by default from below zero lift to beyond the stall.

    `settings` are those of the solver's [evaluator] table, such as `ncrit`, `flap_deg` or `reynolds_sqrt_cl`.
    """
    if solver not in SOLVERS:
        raise unknown("aerofoil solver", solver, SOLVERS)
    table = {key: value for key, value in {"reynolds": reynolds, **settings}.items() if value is not None}
    for key in [key for key in ("cl", "alpha_deg", "points", "surface_error") if key in table]:
        raise InputError(f"A polar sweeps the angle of attack of one section, so it takes no {key}.")
    evaluator = evaluator_from({"solver": solver, "alpha_deg": 0, **table})
    assert isinstance(evaluator, SectionSolver)
    [flow], file = evaluator.conditions, _table_file(output) if output else None
    if flow.ranges or flow.flap_range:
        raise InputError("A polar is for one flow and one flap angle. Give numbers, and not ranges.")
    if file:
        new_file(file)
        new_file(file.with_suffix(".png"))
    name, shape = (
        ("", section) if isinstance(section, Shape) else (Path(section).stem, AerofoilKind().read(section))
    )
    sweep = _sweep(Case(evaluator.coordinates_of(shape), flow), first_deg, last_deg, step_deg)
    found = evaluator.trusted_polar(sweep) | {"alpha_deg": sweep.angles}
    if not (known := np.isfinite(found["cd"])).any():
        raise EvaluationError(f"{evaluator.title} has no answer at any angle, at {flow.flow}.")
    figures = polars.figures(found)
    if figures.get("stall_deg", np.inf) >= sweep.angles[-1]:
        figures = {key: value for key, value in figures.items() if key == "best_lift_to_drag"}
    result = SectionPolar(
        f"{name}: " * bool(name) + f"{evaluator.title}, {flow.flow}",
        [{key: float(found[key][row]) for key in _COLUMNS if key in found} for row in np.flatnonzero(known)],
        figures,
        sweep.angles[~known].tolist(),
    )
    if file:
        result.save(file)
    return result


def _sweep(case: Case, first: float | None, last: float | None, step: float) -> Sweep:
    """It starts at a low lift, where XFOIL converges most readily."""
    step, zero_lift = number_within(step, 0.05, 5, "degrees", what="step_deg"), case.zero_lift_deg
    if first is None:
        first = step * round((zero_lift + _FIRST_DEG) / step)
    first = number_within(first, -45, 45, "degrees", what="first_deg")
    last = (
        zero_lift + polars.LAST_DEG
        if last is None
        else number_within(last, -45, 45, "degrees", what="last_deg")
    )
    if last < first + step:
        raise InputError(f"The sweep ends at {last:.3g}°, which is not a step above its start, {first:.3g}°.")
    angles = np.arange(first, last + 1e-9, step).round(6)
    return Sweep(case, angles[np.abs(angles - zero_lift - polars.START_DEG).argmin()], angles)


def _table_file(path: PathLike) -> Path:
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"Cannot write {path}: a polar's table is a .csv file, and its plot goes beside it.")
    return Path(path)
