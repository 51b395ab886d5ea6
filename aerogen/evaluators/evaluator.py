"""The interface of a solver, and the checks on its settings and its outputs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, runtime_checkable

from aerogen.default_limits import DefaultLimit
from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.failure_marks import DeclaredFailureError, declared_failure, without_marks
from aerogen.numbers import is_non_finite, parse_number

if TYPE_CHECKING:
    from aerogen.evaluators.external.job import Job, SolverContext
    from aerogen.shapes.kind import Array, Kind, Shape


@dataclass(frozen=True)
class Evaluation:
    """All that one run of a solver gave. `errors` and `gradients` may be for any of its outputs.

    An error is a standard error, in the output's unit. A gradient is by the design's points, or by the
    solver's own wall `nodes` if those are given. It is an array, or the name of a sensitivity file.
    `pressure` is for a study with a target: an array of x and Cp or a file of them, or one for each point.
    """

    values: Mapping[str, Any]
    errors: Mapping[str, Any] = field(default_factory=dict)
    gradients: Mapping[str, Any] = field(default_factory=dict)
    nodes: Any = None
    pressure: Any = None

    @classmethod
    def of(cls, result: Any) -> "Evaluation":
        """From an `Evaluation`, or from a dictionary that may also hold the other fields under their names.

        A plain number under one of those names is an output, and "errors" in words say that the run failed.
        """
        if isinstance(result, Evaluation):
            return result
        if not isinstance(result, Mapping):
            raise InputError(f"Outputs must be a dictionary of numbers by name, not {type(result).__name__}.")
        parts = {}
        if isinstance(errors := result.get("errors"), Mapping) and not any(map(_is_words, errors.values())):
            parts["errors"] = errors
        if "gradients" in result:
            parts |= {k: result[k] for k in ("gradients", "nodes") if not isinstance(result.get(k, 0), Real)}
        if _is_distribution(result.get("pressure")):
            parts["pressure"] = result["pressure"]
        values = {name: value for name, value in result.items() if name not in parts}
        return cls(values, **{name: part for name, part in parts.items() if part is not None})

    def updated(self, *, errors: Mapping[str, Any], gradients: Mapping[str, Any]) -> Self:
        """Returns it with these errors and gradients. It keeps its own for the other outputs."""
        return replace(self, errors=merged(self.errors, errors), gradients=merged(self.gradients, gradients))

    def as_dictionary(self) -> dict[str, Any]:
        """Returns it in the form of results.json."""
        parts = {"errors": self.errors or None, "gradients": self.gradients or None}
        parts |= {"nodes": self.nodes, "pressure": self.pressure}
        return {**self.values, **{name: part for name, part in parts.items() if part is not None}}


def merged(first: Any, second: Any) -> Any:
    """Joins two tables by output, and `second` wins. Anything else is passed on, for a study to report."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return {**first, **second}
    return first if isinstance(second, Mapping) and not second else second


def _is_distribution(value: Any) -> bool:
    """Whether it is a file, a table or several of them, and not a single number."""
    if isinstance(value, str):
        return _is_words(value) and bool(Path(value).suffix)
    is_table = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
    return isinstance(value, Mapping | Path) or (is_table and len(value) > 1)


def _is_words(value: Any) -> bool:
    if isinstance(value, str):
        return parse_number(value) is None and not is_non_finite(value)
    return isinstance(value, bool)


def standard_error(name: str, value: Any) -> float:
    with suppress(InputError):
        if 0 <= (error := _as_number(name, value)) < math.inf:
            return error
    raise InputError(f"It must be a finite number, and not negative. It is {value!r:.80}.")


def number_within(
    value: Any, least: float, most: float, meaning: str, *, what: str, whole: bool = False
) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= most or (whole and value % 1):
        raise InputError(
            f"{what} must be a {'whole ' * whole}number from {least:g} to {most:g} ({meaning}), "
            f"not {value!r}."
        )
    return int(value) if whole else float(value)


def as_numbers(outputs: Any, needed: Collection[str] = ()) -> dict[str, float]:
    """A solver's outputs as floats. Raises `EvaluationError` if they say that it failed.

    None, true and false count as NaN, and an array or tensor of one number as that number. `needed` are the
    outputs that the goals name.
    """
    outputs = Evaluation.of(outputs.values if isinstance(outputs, Evaluation) else outputs).values
    reason, numbers = declared_failure(outputs, needed), {}
    for name, value in without_marks(outputs, needed).items():
        try:
            numbers[str(name)] = _as_number(name, value)
        except InputError:
            if not reason:
                raise
    if reason:
        raise DeclaredFailureError(reason, numbers)
    return numbers


def _as_number(name: str, value: Any) -> float:
    with suppress(TypeError, ValueError, RuntimeError):
        number = value.item() if hasattr(value, "item") else value
        if not isinstance(number, str):
            try:
                return math.nan if number is None or isinstance(number, bool) else float(number)
            except OverflowError:
                return math.inf
        if is_non_finite(number) or number.strip().lower() in ("true", "false"):
            return math.nan
        if (parsed := parse_number(number)) is not None:
            return parsed
    raise InputError(f"The output {name!r} must be a number, such as 0.0123 or 1.23e-2, not {value!r}.")


@dataclass(frozen=True)
class Curve:
    """One design's line. NaN leaves a gap."""

    x: "Array"
    y: "Array"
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


class Evaluator(ABC):
    """A solver, which turns a shape into named numbers. It can be pickled, to run in another process.

    A new one needs only `__call__`, and takes the keys of its [evaluator] table as keyword arguments.
    """

    # Whether it is the user's own program. Such a solver works on a trial's files, runs in a process of its
    # own, and may be edited between runs.
    external: ClassVar[bool] = False
    # The keys that set its operating conditions. As a guide, it inherits them from the [evaluator] table.
    condition_keys: ClassVar[tuple[str, ...]] = ()
    # Keys that stand in for one another, so that a guide that sets one of them inherits none.
    alternative_keys: ClassVar[tuple[str, ...]] = ()
    # The solver that guides it in a study whose [guide] table names none.
    default_guide: ClassVar[str | None] = None
    # Rises whenever a built-in method's numbers change, so that a stored study is evaluated again.
    revision: ClassVar[int] = 1

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], context: "SolverContext") -> Self:
        """Builds it from the keys of its [evaluator] table."""
        return cls(**settings)

    @abstractmethod
    def __call__(self, shape: "Shape") -> dict[str, float] | Evaluation:
        """Raises `EvaluationError`, with the reason, for a design that has no answer."""

    def run_trial(self, job: "Job") -> dict[str, float] | Evaluation:
        """Evaluates a trial of a study, whose folder it may work in."""
        return self(job.shape)

    @property
    def units(self) -> dict[str, str]:
        """Every output, with its unit ("" for a ratio). Empty if they are not known before it runs."""
        return {}

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        """Each output that is a total, with the outputs that add up to it."""
        return {}

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        """Limits on outputs or measures, for a study that sets none of its own on them.

        One on a measure takes the place of the kind's own on that side of it.
        """
        return ()

    def warnings(self, outputs: Mapping[str, float]) -> list[str]:
        """Returns sentences, with "it" as their subject, on the faults of a design that has these outputs."""
        return []

    def with_outputs(self, names: Collection[str]) -> Self:
        """Returns an evaluator that also gives any of `names` that are worked out only on request."""
        return self

    def with_baseline(self, read: Callable[[], "Shape"]) -> Self:
        """Returns an evaluator that can compare a design with the study's baseline, which `read` gives."""
        return self

    @property
    def shape_settings(self) -> dict[str, Any]:
        """Settings for `Kind.configured` that make the exported shape the one that is scored."""
        return {}

    def check(self, kind: "Kind") -> None:  # noqa: B027
        """Raises `InputError` if it could score no shape of this kind, before any time is spent on them."""

    def check_folder(self, folder: Path) -> None:  # noqa: B027
        """Raises `InputError` if it could not work on a study that is kept in this folder."""

    def check_installed(self) -> None:  # noqa: B027
        """Raises `SolverError` if this machine cannot run it."""

    def scripts(self) -> list[Path]:
        """The files of the user's own code that it is known to run."""
        return []

    def sources(self) -> dict[str, str]:
        """A digest of each of the user's files that its results depend on, by which an edit is noticed."""
        return {}

    def plots(self, shapes: Sequence["Shape"]) -> list[Plot]:
        """Curves that show a study's report how these designs behave."""
        return []


@runtime_checkable
class Fast(Protocol):
    """An evaluator that is fast enough, as a low-fidelity guide, for every shape that a search considers."""

    def batch(self, shapes: Sequence["Shape"]) -> list[dict[str, float] | EvaluationError]:
        """Each shape's outputs, or the reason why it has none."""

    def doubt(self, outputs: Mapping[str, float]) -> float:
        """Returns how unreliable these outputs are: up to about 1, and zero or less if they are trusted."""
