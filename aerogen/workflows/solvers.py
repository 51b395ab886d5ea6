"""Finding a study's evaluator by the name of its solver."""

from collections.abc import Callable, Mapping
from typing import Any

from aerogen.errors import InputError, unknown
from aerogen.evaluators.aerofoil.neural import NeuralFoilEvaluator
from aerogen.evaluators.aerofoil.xfoil import XfoilEvaluator
from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.evaluators.evaluator import Evaluator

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
