"""Aerodynamic design optimisation in a learned design space."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aerogen.errors import (
    AerogenError,
    EvaluationError,
    InputError,
    NoCandidateError,
    ShapeError,
    SolverError,
)

if TYPE_CHECKING:
    from aerogen.evaluators.evaluator import Evaluation
    from aerogen.space.design_space import DesignSpace, load
    from aerogen.study.study import Study
    from aerogen.views.explorer.designs import Choice
    from aerogen.views.explorer.explorer import Explorer
    from aerogen.workflows.data import convert, prepare, render
    from aerogen.workflows.designs import analyse
    from aerogen.workflows.doctor import doctor
    from aerogen.workflows.models import train
    from aerogen.workflows.polars import polar
    from aerogen.workflows.sampling import sample
    from aerogen.workflows.studies import explore, init, optimise, problem, surrogate
    from aerogen.workflows.validation import report_validation, validate

__all__ = [
    "AerogenError",
    "Choice",
    "DesignSpace",
    "Evaluation",
    "EvaluationError",
    "Explorer",
    "InputError",
    "NoCandidateError",
    "ShapeError",
    "SolverError",
    "Study",
    "analyse",
    "convert",
    "doctor",
    "explore",
    "init",
    "load",
    "optimise",
    "polar",
    "prepare",
    "problem",
    "render",
    "report_validation",
    "sample",
    "surrogate",
    "train",
    "validate",
]

# Imported on first use: torch takes seconds to load, and telling a study a result does not need it.
_MODULES = {
    "evaluators.evaluator": ["Evaluation"],
    "space.design_space": ["DesignSpace", "load"],
    "study.study": ["Study"],
    "views.explorer.designs": ["Choice"],
    "views.explorer.explorer": ["Explorer"],
    "workflows.data": ["convert", "prepare", "render"],
    "workflows.designs": ["analyse"],
    "workflows.doctor": ["doctor"],
    "workflows.models": ["train"],
    "workflows.polars": ["polar"],
    "workflows.sampling": ["sample"],
    "workflows.studies": ["explore", "init", "optimise", "problem", "surrogate"],
    "workflows.validation": ["report_validation", "validate"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"aerogen.{module}"), name)
    raise AttributeError(f"module 'aerogen' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
