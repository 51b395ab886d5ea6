"""Reads and writes results.json, in which a solver gives its outputs by name."""

import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any

from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.evaluator import Evaluation
from aerogen.evaluators.external.job import UnreadableResultsError
from aerogen.evaluators.failure_marks import (
    DeclaredFailureError,
    UnclearMarkError,
    adjoint_failed,
    declared_failure,
    without_marks,
)
from aerogen.files import check_ordinary
from aerogen.numbers import is_non_finite, parse_number

RESULTS = "results.json"


def read_results(path: Path, needed: Collection[str]) -> Evaluation:
    """Reads a JSON object's numbers, errors and gradients. Raises `EvaluationError` if the run failed.

    Its other entries are ignored, unless the study needs them: `needed` are their keys.
    """
    return _evaluation(path, _content(path), needed)


def read_told(path: Path, needed: Collection[str]) -> Evaluation:
    """As `read_results`, for a file that the user names. The files that it names are beside it."""
    check_ordinary(path)
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        content = _content(path)
    except EvaluationError as error:
        raise InputError(f"{error}. Nothing was recorded.") from None
    try:
        found = _evaluation(path, content, needed)
    except UnreadableResultsError:
        raise
    except EvaluationError as error:
        numbers = error.numbers if isinstance(error, DeclaredFailureError) else {}
        return Evaluation({**numbers, "failed": True, "reason": str(error)})

    def beside(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: beside(each) for name, each in value.items()}
        return path.absolute().parent / value if isinstance(value, str) else value

    return replace(
        found, **{name: beside(getattr(found, name)) for name in ("gradients", "nodes", "pressure")}
    )


def _content(path: Path) -> Any:
    try:
        return _unwrapped(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise EvaluationError(f"the solver wrote no {path.name}") from None
    except (ValueError, RecursionError) as error:
        raise EvaluationError(f"{path.name} is not JSON ({error})") from None


def _evaluation(path: Path, content: Any, needed: Collection[str]) -> Evaluation:
    if not isinstance(content, dict):
        raise UnreadableResultsError(f'{path} must hold numbers by name, such as {{"cd": 0.012}}.')
    evaluation = Evaluation.of(content)
    try:
        reason = declared_failure(evaluation.values, needed)
    except UnclearMarkError as error:
        raise UnreadableResultsError(f"{path}: {error}") from None
    entries = {key: _unwrapped(value) for key, value in without_marks(evaluation.values, needed).items()}
    numbers = {key: number for key, value in entries.items() if (number := _number(value)) is not None}
    if reason:
        raise DeclaredFailureError(reason, numbers)
    if adjoint_failed(evaluation.values):
        numbers["adjoint_failed"] = 1.0  # so that the study leaves the gradients out, and says why
    for key in needed:
        if key not in numbers:
            _explain_lack(path, key, entries)
    return replace(evaluation, values=numbers)


def write_results(path: Path, outputs: Mapping[Any, Any]) -> None:
    """Writes all that a Python function returned, so that nothing is lost if it cannot be read back."""
    content = {str(key): value for key, value in outputs.items()}
    path.write_text(json.dumps(content, default=_as_json, skipkeys=True), encoding="utf-8")


def _unwrapped(value: Any) -> Any:
    """R and NumPy write a single value as a list of one."""
    while isinstance(value, list) and len(value) == 1:
        [value] = value
    return value


def _number(value: Any) -> float | None:
    if isinstance(value, str):
        return math.nan if is_non_finite(value) else parse_number(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.nan


def _explain_lack(path: Path, key: str, entries: Mapping[str, Any]) -> None:
    """Raises an error if a needed value is there in some other form. One that is absent fails the trial."""
    value = entries.get(key)
    shown = json.dumps(value)[:80]
    if isinstance(value, list | dict | str) and any(map(str.isdigit, shown)):
        raise UnreadableResultsError(f"{path}: {key!r} is {shown}, and the study needs one plain number.")
    if value is not None:
        raise EvaluationError(f"{key} is {shown}, which is not a number")
    for outer, inner in entries.items():
        if key not in entries and outer != "errors" and isinstance(inner, dict) and key in inner:
            raise UnreadableResultsError(
                f"{path}: {key!r} is inside {outer!r}, and must be at the top level."
            )


def _as_json(value: Any) -> Any:
    """Converts what the json module cannot write, such as an array, a tensor or a `Decimal`."""
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    with suppress(TypeError, ValueError):
        return float(value)
    return str(value)
