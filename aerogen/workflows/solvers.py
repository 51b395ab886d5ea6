"""Finding a study's evaluator by the name of its solver."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from aerogen.errors import InputError, SolverError, unknown
from aerogen.evaluators.aerofoil.neural import NeuralFoilEvaluator
from aerogen.evaluators.aerofoil.points import LIMITS, TARGETS
from aerogen.evaluators.aerofoil.xfoil import XfoilEvaluator
from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.evaluators.evaluator import Evaluator, Fast
from aerogen.evaluators.plots import Plot, Plotting
from aerogen.shapes.aerofoil.section import Section
from aerogen.shapes.kind import Shape

SOLVERS: dict[str, Callable[..., Evaluator]] = {
    "aircraft": AircraftEvaluator,
    "neuralfoil": NeuralFoilEvaluator,
    "xfoil": XfoilEvaluator,
}


def evaluator_from(table: Mapping[str, Any]) -> Evaluator:
    """The evaluator that an [evaluator] table describes: `solver` names it, and the rest are its settings."""
    settings = dict(table)
    if "solver" not in settings:
        raise InputError(f"[evaluator] names no solver. Set solver to one of: {', '.join(SOLVERS)}.")
    solver = str(settings.pop("solver"))
    if solver not in SOLVERS:
        raise unknown("solver", solver, SOLVERS)
    return SOLVERS[solver](**settings)


def guide_from(table: Mapping[str, Any], evaluator: Mapping[str, Any] | None) -> Evaluator:
    """The evaluator that a [guide] table describes.

    It takes from the [evaluator] table the points that it does not set, or all if the solver is the same.
    """
    own, real = {key: value for key, value in table.items() if key != "budget"}, evaluator or {}
    if "solver" not in own:
        raise InputError(f"Set solver to one of: {', '.join(SOLVERS)}.")
    shared = set(real) if own["solver"] == real.get("solver") else {*LIMITS, "points"}
    if own.keys() & {"points", *TARGETS}:
        shared -= {"points", *TARGETS}
    guide = evaluator_from({key: value for key, value in real.items() if key in shared} | own)
    if "budget" in table and isinstance(guide, Fast):
        raise InputError(f"{own['solver']} is fast enough to be called freely, so it takes no budget.")
    return guide


def plots_by(table: Mapping[str, Any] | None, shapes: Sequence[Shape]) -> list[Plot]:
    """The curves that a study's own solver gives. Raises `InputError`, saying what is left out and why."""
    evaluator = None if table is None else evaluator_from(table)
    left_out = "Pressure distributions and polars are left out"
    if isinstance(evaluator, Plotting):
        try:
            return evaluator.plots(shapes)
        except SolverError as error:
            raise InputError(f"{left_out}. {error}") from error
    if isinstance(shapes[0], Section):
        raise InputError(f"{left_out}, because the study has no [evaluator] that gives them.")
    return []
