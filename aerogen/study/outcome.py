"""A trial's outcome: makes it from what a solver gave, merges it, and reads and writes its file."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aerogen.errors import EvaluationError, InputError, unknown
from aerogen.evaluators.evaluator import Evaluation, as_numbers, standard_error
from aerogen.evaluators.failure_marks import DeclaredFailureError, adjoint_failed
from aerogen.study.gradient_files import GradientFiles, file_name, gradient_on
from aerogen.study.layout import damaged, read_json, write_json
from aerogen.study.manifest import Pressures

if TYPE_CHECKING:
    from aerogen.shapes.kind import Kind, Shape

OUTCOME = "outcome.json"
# {"failed": reason} and perhaps "numbers" (the outputs that came with a failure mark),
# or {"outputs": {name: number or null}} and perhaps "accepted", "errors" (by name),
# "gradients" (name to file), "adjoint_failed",
# "pressure" (by point, at the stations of the study's target),
# and "unused" (why any error or gradient that the solver gave was left out).
Outcome = dict[str, Any]


def outcome_of(outputs: Mapping[str, Any], needed: Collection[str]) -> Outcome:
    """A solver's outputs as they are stored: null for one that is not finite, or needed and missing."""
    try:
        return {"outputs": dict.fromkeys(needed) | nulled(as_numbers(outputs, needed))}
    except EvaluationError as error:
        return failure_of(error, str(error), needed)


def failure_of(error: Exception, reason: str, needed: Collection[str]) -> Outcome:
    """Makes a failed outcome. Complete numbers that came with a failure mark are kept for `accept`."""
    numbers = error.numbers if isinstance(error, DeclaredFailureError) else {}
    is_whole = numbers and all(math.isfinite(numbers.get(name, math.nan)) for name in needed)
    return {"failed": reason or "no reason given"} | ({"numbers": nulled(numbers)} if is_whole else {})


def told_result(
    outputs: Mapping[str, Any] | Evaluation | None,
    failed: str | None,
    keywords: Mapping[str, Any],
    target: Pressures | None,
    needed: Sequence[str],
    design: Callable[[], tuple["Shape", "Kind"]],
    folders: Sequence[Path],
) -> tuple[Outcome, GradientFiles]:
    """The outcome to record and its gradients' files. All of it is refused if any part cannot be read."""
    evaluation = replace(Evaluation.of({} if outputs is None else outputs), **keywords)
    is_result = outputs is not None or "pressure" in keywords
    if "pressure" in keywords and target is None:
        raise InputError("This study has no [target] to compare pressures with. Nothing was recorded.")
    if is_result and failed is None:
        try:
            evaluation = against_target(evaluation, target, folders)
        except InputError as error:
            raise InputError(f"{error} Nothing was recorded.") from None
    outcome = _told_outcome(evaluation.values if is_result else None, failed, needed)
    outcome, files = with_errors_and_gradients(outcome, evaluation, design, folders)
    if "unused" in outcome:
        raise InputError(f"{' '.join(outcome['unused'])} Nothing was recorded.")
    return outcome, files


def _told_outcome(outputs: Mapping[str, Any] | None, failed: str | None, needed: Collection[str]) -> Outcome:
    """Refuses outputs that lack a needed one, since a slip in a name would fail a good evaluation."""
    if (outputs is None) == (failed is None):
        raise InputError("Tell either a trial's outputs, or failed= with the reason.")
    if outputs is None:
        return {"failed": str(failed) or "no reason given"}
    outcome, told = outcome_of(outputs, needed), [str(name) for name in outputs]
    for name in [name for name in needed if name not in told and "outputs" in outcome]:
        spare = {other.lower(): other for other in told if other not in needed}
        near = [spare[other] for other in get_close_matches(name.lower(), spare, n=1, cutoff=0.5)]
        raise InputError(
            f"The study needs {name!r}, and was told {', '.join(map(repr, near or told)) or 'nothing'}. "
            f"Nothing was recorded. Tell it again with {name!r}, or as failed."
        )
    return outcome


def against_target(evaluation: Evaluation, target: Pressures | None, folders: Sequence[Path]) -> Evaluation:
    """Adds the pressure errors to an evaluation's values, and puts its pressures in their stored form.

    Files are looked for in `folders`. With no target, or if the run declares a failure, pressures are
    dropped.
    """
    if target is None or "failed" in outcome_of(evaluation.values, ()):
        return replace(evaluation, pressure=None)
    from aerogen.study.target import Target

    return Target.of(target).scored(evaluation, folders)


def with_errors_and_gradients(
    outcome: Outcome,
    evaluation: Evaluation,
    design: Callable[[], tuple["Shape", "Kind"]],
    folders: Sequence[Path],
) -> tuple[Outcome, GradientFiles]:
    """Adds an evaluation's errors, gradients and pressures to its outcome. Returns that and its files.

    What cannot be read is left out, with the reason under "unused". Files are looked for in `folders`.
    """
    if "outputs" not in outcome:
        return outcome, {}
    files, unused = {}, []

    def gradient(_: str, given: Any) -> str:
        placed = gradient_on(*design(), given, evaluation.nodes, folders)
        files[name := file_name(placed)] = placed
        return name

    def each(what: str, given: Any, read: Callable[[str, Any], Any]) -> dict[str, Any]:
        if not isinstance(given, Mapping):
            unused.append(f'Each {what} must be under the name of its output, as in {{"cd": ...}}.')
            return {}
        found = {}
        for name, value in given.items():
            try:
                if name not in outcome["outputs"]:
                    raise unknown("output", str(name), outcome["outputs"])
                if value is not None and outcome["outputs"][name] is not None:
                    found[name] = read(name, value)
            except InputError as error:
                unused.append(f"The {what} of {name} cannot be used. {error}")
            except Exception as error:  # whatever it is, it must not cost the run its values
                unused.append(f"The {what} of {name} cannot be used ({type(error).__name__}: {error}).")
        return found

    has_no_adjoint = bool(evaluation.gradients) and adjoint_failed(evaluation.values)
    parts = {
        "adjoint_failed": has_no_adjoint,
        "errors": each("standard error", evaluation.errors, standard_error),
        "gradients": each("gradient", {} if has_no_adjoint else evaluation.gradients, gradient),
        "pressure": evaluation.pressure,
        "unused": unused,
    }
    return outcome | {key: part for key, part in parts.items() if part}, files


def supplemented(old: Outcome, new: Outcome) -> Outcome:
    """Returns `old` with the errors and gradients that only `new` has, as when an adjoint is run later."""
    parts = {key: new[key] | old.get(key, {}) for key in ("errors", "gradients") if key in new}
    mended: Outcome = {"unused": []} if "unused" in old and old | parts != old else {}
    return old | parts | mended | {key: True for key in new if key == "adjoint_failed"}


def settle(folder: Path, outcome: Outcome) -> Outcome:
    """Publishes a trial's outcome unless it has one, and returns the one that stands."""
    if not (folder / OUTCOME).exists():
        with suppress(FileExistsError):
            write_json(folder / OUTCOME, outcome, replace=False)
    return read_json(folder / OUTCOME)


def nulled(numbers: Mapping[str, float]) -> dict[str, float | None]:
    """Replaces NaN and infinity, which JSON lacks, by None."""
    return {name: float(value) if math.isfinite(value) else None for name, value in numbers.items()}


def without_nulls(numbers: Mapping[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in numbers.items() if value is not None}


def outputs_in(outcome: Outcome | None) -> dict[str, float]:
    """Returns an outcome's finite outputs. A failure, or no outcome, has none."""
    return without_nulls((outcome or {}).get("outputs", {}))


def read_outcome(folder: Path) -> Outcome | None:
    try:
        outcome = read_json(folder / OUTCOME)
    except FileNotFoundError:
        return None
    match outcome:
        case {"failed": str()}:
            return outcome
        case {"outputs": dict(outputs)} if all(isinstance(v, float | int | None) for v in outputs.values()):
            numbers = nulled({name: math.nan if v is None else v for name, v in outputs.items()})
            return outcome | {"outputs": numbers}
    raise damaged(folder / OUTCOME, "it holds neither outputs nor a failure")
