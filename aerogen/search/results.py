"""A study as it stands: everything that can be read from its folder without a model or a solver."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aerogen.errors import InputError
from aerogen.search.folder import NEAREST, SETTINGS, Manifest, trial_folder, trial_numbers
from aerogen.search.goals import Constraint, Objective
from aerogen.search.obstacles import Obstacle, obstacles
from aerogen.search.settings import Settings
from aerogen.search.trial import OUTCOME, RECORD, Trial, best_of, nulled, read_json
from aerogen.shapes.kind import Kind


class Results:
    """The read side of a study. Each property looks at the folder again, so it sees other processes' work."""

    def __init__(self, folder: Path, kind: Callable[[], Kind]) -> None:
        self.folder = folder.resolve()
        self.manifest = Manifest.read(folder)
        if not (folder / SETTINGS).exists():
            raise InputError(f"{folder} was not fully set up. Run the command that began it again.")
        self.settings = Settings.read(folder / SETTINGS)
        space = self.settings.space
        self.manifest.confirm(folder, shape=space.shape, evaluator=self.settings.evaluator)
        self.goals = self.settings.goals(self.manifest.units, self.manifest.default_limits)
        self._kind = kind
        self._read: dict[int, Trial] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @property
    def kind(self) -> Kind:
        return self._kind()

    @property
    def objectives(self) -> tuple[Objective, ...]:
        return self.goals.objectives

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.goals.constraints

    @property
    def units(self) -> dict[str, str]:
        """Of the measures and the evaluator's outputs. Outputs that come only by `tell` have none."""
        return self.manifest.units

    @property
    def trials(self) -> list[Trial]:
        return [self.trial(number) for number in trial_numbers(self.folder)]

    def trial(self, number: int) -> Trial:
        known = self._read.get(number)
        if known and known.status == "done":
            return known
        folder = trial_folder(self.folder, number)
        if not (folder / RECORD).exists():
            count = len(trial_numbers(self.folder))
            raise InputError(f"{self.folder} has no trial {number}: it has {count}, numbered from 0.")
        record = known.record if known else self._record(folder)
        outcome = read_json(folder / OUTCOME) if (folder / OUTCOME).exists() else None
        trial = self._read[number] = Trial(folder, record, outcome, self.goals, self._kind)
        return trial

    def _record(self, folder: Path) -> dict[str, Any]:
        """With any measures that the study took up after the trial was made."""
        record = read_json(folder / RECORD)
        if not record["measures"].keys() >= set(self.manifest.measures):
            shape = Trial(folder, record, None, self.goals, self._kind).shape
            record["measures"] = nulled(shape.measures()) | record["measures"]
        return record

    @property
    def baseline(self) -> Trial | None:
        return next((trial for trial in self.trials if trial.origin == "baseline"), None)

    @property
    def best(self) -> list[Trial]:
        """The best feasible trial, or the Pareto set, best in the first objective first. Empty if none is."""
        return best_of(self.trials, self.goals)

    @property
    def obstacles(self) -> list[Obstacle]:
        """The constraints in the way, worst first. Empty once any trial is feasible."""
        trials = self.trials
        if any(trial.feasible for trial in trials):
            return []
        measured = read_json(self.folder / NEAREST) if (self.folder / NEAREST).exists() else []
        measured += [trial.measures for trial in trials] if measured else []
        limits = [limit for limit in self.constraints if all(limit.name in values for values in measured)]
        evaluated = [t.values for t in trials if t.status == "done" and self.goals.known(t.values)]
        return obstacles(limits, measured) or obstacles(self.constraints, evaluated)

    def status(self) -> dict[str, Any]:
        """Counts, the best trials' values and what is in the way, in types that JSON can hold."""
        trials = self.trials
        counts = Counter(trial.status for trial in trials)

        def row(trial: Trial) -> dict[str, Any]:
            values = {name: trial.values[name] for name in self.goals.names if name in trial.values}
            return {"trial": trial.number, "design": str(trial.design), "values": values}

        return {
            "trials": len(trials),
            "budget": self.settings.search.budget,
            **{status: counts[status] for status in ("done", "failed", "pending")},
            "feasible": sum(trial.feasible for trial in trials),
            "baseline": row(baseline) if (baseline := self.baseline) else None,
            "best": [row(trial) for trial in self.best],
            "obstacles": [str(obstacle) for obstacle in self.obstacles],
            "failures": dict(Counter(trial.reason for trial in trials if trial.reason).most_common()),
        }
