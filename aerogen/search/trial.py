"""One design of a study, as its folder holds it."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, SupportsFloat

import numpy as np

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.search.goals import Goals, front
from aerogen.shapes.kind import Kind, Shape

RECORD, OUTCOME, SHAPE = "trial.json", "outcome.json", "shape.npy"
Outcome = dict[str, Any]  # {"outputs": {name: number or null}} or {"failed": reason}


@dataclass(frozen=True)
class Prediction:
    """What the surrogate expected of an output before it was evaluated, in the output's unit."""

    mean: float
    sd: float


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A design and what was known of it when this was read. As a path, it is the design's file."""

    folder: Path
    record: dict[str, Any]
    outcome: Outcome | None
    goals: Goals
    kind: Callable[[], Kind]  # called only when the shape is wanted, since a kind is slow to import

    @classmethod
    def read(cls, folder: Path, goals: Goals, kind: Callable[[], Kind]) -> Self:
        outcome = read_json(folder / OUTCOME) if (folder / OUTCOME).exists() else None
        return cls(folder, read_json(folder / RECORD), outcome, goals, kind)

    def __fspath__(self) -> str:
        return str(self.design)

    def __repr__(self) -> str:
        return f"Trial({self.number}, {self.status}, {str(self.design)!r})"

    @property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def origin(self) -> str:
        """Where it came from: "baseline", "start" (spread out, with no surrogate yet) or "search"."""
        return self.record["origin"]

    @property
    def designs(self) -> list[Path]:
        """The design in each of the study's formats."""
        return [self.folder / name for name in self.record["designs"]]

    @property
    def design(self) -> Path:
        return self.designs[0]

    @cached_property
    def shape(self) -> Shape:
        return self.kind().from_array(np.load(self.folder / SHAPE))

    @property
    def latent(self) -> list[float]:
        return self.record["latent"]

    @property
    def modes(self) -> list[float]:
        """How much of each smooth mode was added to the decoded shape: all zero inside the design space."""
        return self.record["modes"]

    @property
    def measures(self) -> dict[str, float]:
        return _finite(self.record["measures"])

    @property
    def predictions(self) -> dict[str, Prediction]:
        return {name: Prediction(**moments) for name, moments in self.record["predictions"].items()}

    @cached_property
    def reason(self) -> str | None:
        """Why it failed, if it did."""
        if self.outcome is None or "failed" in self.outcome:
            return (self.outcome or {}).get("failed")
        told = self.outcome["outputs"]
        lacking = [name for name in self.needed if name in told and told[name] is None]
        if not lacking:
            return None
        return f"no finite value for {', '.join(lacking)} (it gave {', '.join(_finite(told)) or 'none'})"

    @property
    def status(self) -> Literal["pending", "done", "failed"]:
        return "pending" if self.outcome is None else "done" if self.reason is None else "failed"

    @property
    def outputs(self) -> dict[str, float]:
        """What the solver gave. Empty unless the trial is done."""
        return _finite(self.outcome["outputs"]) if self.outcome and self.reason is None else {}

    @cached_property
    def values(self) -> dict[str, float]:
        """Outputs and measures together. A name that is both means the measure."""
        return self.outputs | self.measures

    @cached_property
    def feasible(self) -> bool:
        return self.status == "done" and self.goals.feasible(self.values)

    @property
    def needed(self) -> list[str]:
        """The outputs that the study's objectives and constraints need."""
        return [name for name in self.goals.names if name not in self.record["measures"]]


def best_of(trials: Iterable[Trial], goals: Goals) -> list[Trial]:
    """The Pareto set of those that are feasible."""
    feasible = [trial for trial in trials if trial.feasible]
    return [feasible[row] for row in front(goals.costs([trial.values for trial in feasible]))]


def outcome_of(outputs: Mapping[str, SupportsFloat], needed: Iterable[str]) -> Outcome:
    """A solver's outputs as they are stored: null for one that is not finite, or needed and missing."""
    if not isinstance(outputs, Mapping):
        raise InputError(f"Outputs must be a dictionary of numbers by name, not {type(outputs).__name__}.")
    numbers = {}
    for name, value in outputs.items():
        try:
            number = value.item() if isinstance(value, np.ndarray) else value  # an array of one will do
            numbers[str(name)] = math.nan if number is None else float(number)
        except (TypeError, ValueError):
            raise InputError(f"The output {name!r} must be a number, not {value!r}.") from None
    return {"outputs": dict.fromkeys(needed) | nulled(numbers)}


def settle(folder: Path, outcome: Outcome) -> Outcome:
    """Publish a trial's outcome unless it has one, and return the one that stands."""
    try:
        write_json(folder / OUTCOME, outcome, replace=False)
    except FileExistsError:
        return read_json(folder / OUTCOME)
    return outcome


def nulled(numbers: Mapping[str, float]) -> dict[str, float | None]:
    """JSON has no NaN or infinity."""
    return {name: float(value) if math.isfinite(value) else None for name, value in numbers.items()}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from None


def write_json(path: Path, content: Any, *, replace: bool = True) -> None:
    with publishing(path, replace=replace) as draft:
        draft.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def _finite(numbers: Mapping[str, float | None]) -> dict[str, float]:
    return {name: value for name, value in numbers.items() if value is not None}
