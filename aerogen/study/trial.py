"""Reads the folder of one of a study's trials, and writes a new one."""

import math
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from aerogen.evaluators.failure_marks import UnclearMarkError, declared_failure
from aerogen.files import draft_of, publishing
from aerogen.search.goals import Goals, front
from aerogen.study.gradient_files import GradientFiles, write_gradients
from aerogen.study.layout import STATE, damaged, read_arrays, read_json, write_arrays, write_json
from aerogen.study.manifest import Pressures
from aerogen.study.outcome import OUTCOME, Outcome, nulled, outputs_in, read_outcome, without_nulls
from aerogen.study.screening import SOLVER_PREFIX, AnyRun, clashes_in
from aerogen.study.stored_shapes import read_shape, write_shape

if TYPE_CHECKING:
    from aerogen.shapes.kind import Array, Kind, Shape

RECORD = "trial.json"
PROPOSED = ("start", "search")  # the origins of trials that the study chose itself
_RECORD_VERSION = 2  # a record with no version is from before outputs were checked against the measures


@dataclass(frozen=True)
class Prediction:
    """What the surrogate expected of an output before it was evaluated, in the output's unit."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Denoised:
    """What all of a noisy study's results together say of one design."""

    estimates: dict[str, float]  # of each noisy output's true value
    noise: dict[str, float]  # the standard error of one run
    feasible: bool


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A design and what was known of it when this was read. As a path, it is the design's file."""

    folder: Path
    record: dict[str, Any]
    outcome: Outcome | None
    goals: Goals
    kind: Callable[[], "Kind"]  # called only when the shape is wanted, since a kind is slow to import
    doubt: str | None = None  # why the study does not take its outputs as a result: see `screening`
    posterior: Denoised | None = None  # once the study's solver is known to be noisy

    @classmethod
    def read(cls, folder: Path, goals: Goals, kind: Callable[[], "Kind"]) -> Self:
        return cls(folder, read_record(folder), read_outcome(folder), goals, kind)

    def __fspath__(self) -> str:
        return str(self.design)

    def __repr__(self) -> str:
        return f"Trial({self.number}, {self.status}, {str(self.design)!r})"

    def _repr_png_(self) -> bytes:
        from aerogen.shapes.display import picture_of

        return picture_of(self.shape)

    @cached_property
    def number(self) -> int:
        return int(self.folder.name)

    @property
    def origin(self) -> str:
        """One of "baseline", "start" (before a surrogate), "search", "repeat", "queued", "imported"."""
        return self.record["origin"]

    @property
    def original(self) -> int:
        """The number of the first trial of its design, which is its own unless it is a repeat."""
        return self.record.get("repeats", self.number)

    @property
    def imported(self) -> bool:
        """Whether its result came with it, as a baseline's may."""
        return "source" in self.record

    @property
    def designs(self) -> list[Path]:
        """The design in each of the study's formats."""
        return [self.folder / name for name in self.record["designs"]]

    @property
    def design(self) -> Path:
        return self.designs[0]

    @cached_property
    def shape(self) -> "Shape":
        return read_shape(self.folder, self.kind())

    @property
    def latent(self) -> list[float]:
        return self.record["latent"]

    @property
    def modes(self) -> list[float]:
        """How much of each mode was added to the decoded shape or, for an aircraft, to the baseline."""
        return self.record["modes"]

    @cached_property
    def measures(self) -> dict[str, float]:
        """The shape's measures, with the expressions that depend on measures alone."""
        return self.goals.derive(without_nulls(self.record["measures"]))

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
            return self.doubt or self.goals.undefined(self._given)
        return (
            f"no finite value for {', '.join(lacking)} (it gave {', '.join(without_nulls(told)) or 'none'})"
        )

    @cached_property
    def status(self) -> Literal["pending", "done", "failed"]:
        return "pending" if self.outcome is None else "done" if self.reason is None else "failed"

    @property
    def outputs(self) -> dict[str, float]:
        """What the solver gave, and the expressions that rest on it. Empty unless the trial is done."""
        if self.status != "done":
            return {}
        told = outputs_in(self.outcome)
        if not (expressions := self.goals.derived):
            return told
        derived = {
            name: value for name, value in self.goals.derive(self._given).items() if name in expressions
        }
        return (
            {name: value for name, value in told.items() if name not in expressions}
            | {name: value for name, value in derived.items() if name not in self.measures}
            | {SOLVER_PREFIX + name: value for name, value in clashes_in(told, derived).items()}
        )

    @property
    def _result(self) -> Outcome:
        """Its outcome if it is done, and otherwise an empty one."""
        return self.outcome if self.outcome and self.reason is None else {}

    @property
    def _given(self) -> dict[str, float]:
        return outputs_in(self.outcome) | self.measures

    @property
    def errors(self) -> dict[str, float]:
        """The standard errors that came with its outputs, propagated to each expression too."""
        given = dict(self._result.get("errors", {}))
        for name, inputs in self.goals.derived.items():
            if given.keys() & inputs and name in self.values:
                slopes = self.goals.slopes(name, self.values)
                error = math.hypot(*(slopes[used] * given[used] for used in inputs if used in given))
                given |= {name: error} if math.isfinite(error) else {}
        return given

    @property
    def gradient_files(self) -> dict[str, Path]:
        """The file of each output's gradient. Empty unless the trial is done."""
        return {output: self.folder / name for output, name in self._result.get("gradients", {}).items()}

    @property
    def gradients(self) -> dict[str, "Array"]:
        """The gradients that came with its outputs, by the design's points."""
        return {output: read_arrays(path)[""] for output, path in self.gradient_files.items()}

    @property
    def pressure(self) -> Pressures:
        """Its Cp by operating point, at the stations where a study with a target compares it."""
        return self._result.get("pressure", {})

    @property
    def unused(self) -> list[str]:
        """Why any error or gradient that its solver gave could not be read."""
        reasons = self._result.get("unused", [])
        if self._result.get("adjoint_failed") and "gradients" not in self._result:
            return [*reasons, "Its adjoint failed, so it has no gradient."]
        return reasons

    @cached_property
    def values(self) -> dict[str, float]:
        """Outputs and measures together. An output that clashes with a measure is `solver_NAME` here."""
        renamed = {SOLVER_PREFIX + name: value for name, value in self.clashes.items()}
        return self.outputs | self.measures | {k: v for k, v in renamed.items() if k not in self.outputs}

    @property
    def estimates(self) -> dict[str, float]:
        """The estimated true value of each noisy output. Empty unless the study has established noise."""
        return self.posterior.estimates if self.posterior else {}

    @property
    def denoised(self) -> dict[str, float]:
        """The values by which it is ranked: the estimates where there are any, and otherwise `values`."""
        return self.values | self.estimates if self.posterior else self.values

    @property
    def noise(self) -> dict[str, float]:
        """The standard error of each noisy output: its own, or else that pooled from the whole study."""
        return (self.posterior.noise if self.posterior else {}) | {k: v for k, v in self.errors.items() if v}

    @cached_property
    def clashes(self) -> dict[str, float]:
        """The outputs that have a measure's name and another value."""
        return clashes_in(self.outputs, self.measures)

    @property
    def accepted(self) -> bool:
        """Whether the user has vouched for its outputs."""
        return bool(self.outcome and self.outcome.get("accepted"))

    @property
    def stored_mark(self) -> str | None:
        """The failure that its outputs declare. Older studies stored `converged: false` as the output 0."""
        try:
            return declared_failure(outputs_in(self.outcome), self.goals.inputs)
        except UnclearMarkError:
            return None

    @property
    def may_clash(self) -> bool:
        """Whether it is an old record, in which a measure silently replaced an output of the same name."""
        return "version" not in self.record

    @cached_property
    def feasible(self) -> bool:
        if self.posterior:
            return self.posterior.feasible
        return self.status == "done" and self.goals.feasible(self.values)

    @property
    def needed(self) -> list[str]:
        """The outputs that the study's own objectives and constraints need."""
        return [name for name in self.goals.stated_inputs if name not in self.record["measures"]]


@dataclass(frozen=True)
class NewTrial:
    """A trial that has no number yet."""

    shape: "Shape"
    place: Mapping[str, Any]  # its latent and modes, and its goals' digest or the trial that it repeats
    origin: str
    predictions: Mapping[str, Prediction] = field(default_factory=dict)
    state: Mapping[str, "Array"] = field(default_factory=dict)
    mark: str | None = None  # the file that marks it as asked for or queued: see `trial_state`
    outcome: Outcome | None = None  # of one that was evaluated elsewhere
    source: str | None = None  # the digest by which an imported design is recognised again
    file: Path | None = None  # an imported design's own file, which is copied as its design
    gradients: GradientFiles = field(default_factory=dict)  # those that `outcome` names
    copies: Sequence[Path] = ()  # files of this design, which are copied in place of writing their formats

    def publish(self, target: Path, formats: Sequence[str]) -> bool:
        """Writes its folder atomically, by one rename. Returns False if another process took its number."""
        draft = draft_of(target)
        try:
            self._write(draft, formats)
            draft.rename(target)
        except OSError:
            if not (target / RECORD).exists():
                raise
            return False
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return True

    def _write(self, folder: Path, formats: Sequence[str]) -> None:
        from aerogen.shapes.kind import measures_of

        designs = [f"design{self.file.suffix.lower()}"] if self.file else [f"design.{end}" for end in formats]
        folder.mkdir(parents=True)
        files = [self.file] if self.file else self.copies
        copies = {f"design{file.suffix.lower()}": file for file in files}
        for name in designs:
            if name in copies:
                with publishing(folder / name) as file:
                    shutil.copyfile(copies[name], file)
            else:
                self.shape.save(folder / name)
        write_shape(folder, self.shape)
        if self.state:
            write_arrays(folder / STATE, self.state)
        if self.mark:
            (folder / self.mark).touch()
        write_gradients(folder, self.gradients)
        if self.outcome:
            write_json(folder / OUTCOME, self.outcome)
        record = {
            "version": _RECORD_VERSION,
            "origin": self.origin,
            **self.place,
            "measures": nulled(measures_of(self.shape)),
            "predictions": {name: asdict(prediction) for name, prediction in self.predictions.items()},
            "designs": designs,
        }
        write_json(folder / RECORD, record | ({"source": self.source} if self.source else {}))


def best_of(trials: Iterable[AnyRun], goals: Goals) -> list[AnyRun]:
    """Returns the Pareto set of the feasible trials, with one trial for each design."""
    feasible = one_per_design(trial for trial in trials if trial.feasible)
    return [feasible[row] for row in front([goals.cost(trial.denoised) for trial in feasible])]


def one_per_design(trials: Iterable[AnyRun]) -> list[AnyRun]:
    first: dict[int, AnyRun] = {}
    for trial in trials:
        first.setdefault(trial.original, trial)
    return list(first.values())


def vouched_for(trial: Trial) -> Trial:
    """Returns the trial as it would stand if the user accepted its numbers."""
    if (outcome := trial.outcome) is None:
        return trial
    outcome = {"outputs": outcome["numbers"]} if "numbers" in outcome else outcome
    return replace(trial, outcome=outcome | {"accepted": True}, doubt=None)


def read_record(folder: Path) -> dict[str, Any]:
    record = read_json(folder / RECORD) if (folder / RECORD).exists() else None
    if not isinstance(record, dict) or not record.keys() >= {"origin", "measures", "designs"}:
        raise damaged(folder / RECORD, "it is missing, or is not a trial's record")
    return record
