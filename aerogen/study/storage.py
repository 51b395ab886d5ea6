"""A study's folder as it stands: everything that can be read from it without a model or a solver."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError
from aerogen.search.convergence import has_converged, patience
from aerogen.search.goals import Goals, Obstacle, obstacles, violation
from aerogen.study import trial_state
from aerogen.study.index import IndexEntry, TrialIndex, copy_best
from aerogen.study.layout import (
    APPLIED,
    CHANGES,
    GRADIENT_CHECK,
    MANIFEST,
    NEAREST,
    SETTINGS,
    lock,
    read_json,
    trial_folder,
    trial_numbers,
    write_json,
)
from aerogen.study.manifest import Manifest
from aerogen.study.outcome import nulled, read_outcome
from aerogen.study.repeats import NoiseEvidence
from aerogen.study.results_csv import WrittenTable
from aerogen.study.screening import doubts
from aerogen.study.trial import Denoised, Trial, best_of, read_record

if TYPE_CHECKING:
    from aerogen.shapes.kind import Kind
    from aerogen.study.noise import NoiseModel
    from aerogen.study.settings import Settings


class Storage:
    """Reads a study's manifest, goals and trials, and writes their summaries.

    Each property looks at the folder again, so that it sees other processes' work and any edit to study.toml.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._key = folder.resolve(), ""
        self._refresh()

    @property
    def version(self) -> str:
        """A key that changes when the study's file or its manifest does, or the baseline sets a limit."""
        return self.goals.digest + self._key

    def _refresh(self) -> Self:
        """Reads the settings again if they have been edited, and any limits that the baseline sets."""
        folder = self.folder
        try:
            content = (folder / SETTINGS).read_bytes() + (folder / MANIFEST).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            Manifest.read(folder)
            raise InputError(f"{folder} was not fully set up. Run the command that began it again.") from None
        if (key := hashlib.sha256(content).hexdigest()) != self._key:
            self._load(key)
        if self._follows_baseline:
            self._take_limits_from_baseline()
        return self

    def _load(self, key: str) -> None:
        """Reads the manifest and settings. A file that the index has seen is not validated again."""
        folder, settings = self.folder, None
        manifest, index = Manifest.read(folder), TrialIndex.read(folder)
        if index is None or index.key != key:
            settings = _settings().read(folder / SETTINGS)
            manifest.confirm(folder, shape=settings.space.shape, evaluator=settings.evaluator)
            manifest.confirm(folder, target=settings.target and settings.target.model_dump(exclude_none=True))
            manifest.confirm_files(folder, settings.space.model_dump())
            written = index.written if index else WrittenTable()
            index = TrialIndex(key, settings.model_dump(), settings.is_guided, written)
        self._stated = Goals.of(index.tables, manifest.units, manifest.defaults, {})
        self._follows_baseline = bool(self._stated.awaited) or any(
            limit.when != "always" or limit.name not in manifest.measures for limit in manifest.defaults
        )
        index.start_columns(self._stated.names, manifest.units)
        self._manifest, self._settings, self._index = manifest, settings, index
        self.make_kind = partial(_kind, manifest, folder)  # which a trial carries to other processes
        self._doubts: dict[int, str] = {}
        self._limiting: object = None  # the default limits and baseline's values that the goals were given
        self._set_goals(self._stated)
        self._key = key

    def _set_goals(self, goals: Goals) -> None:
        self._goals = goals
        self._read: dict[int, Trial] = {}
        self._screened: list[IndexEntry] | None = None
        self._estimated: list[IndexEntry] = []  # the results that the estimates were made from
        self._estimates: dict[int, Denoised] = {}
        self._noise: NoiseModel | None = None

    def _take_limits_from_baseline(self) -> None:
        """Sets the limits that depend on the baseline, which is trial 0, unless its result is doubted."""
        manifest, values = self._manifest, dict(self._manifest.baseline_measures)
        defaults = manifest.defaults
        if trial_folder(self.folder, 0).exists():
            first = replace(self._read_again(0), doubt=self._doubts.get(0))
            values, defaults = values | first.values, _settled_by(first, defaults)
        if (defaults, values) != self._limiting:
            self._limiting = defaults, values
            self._set_goals(Goals.of(self._index.tables, manifest.units, defaults, values))

    @property
    def manifest(self) -> Manifest:
        return self._refresh()._manifest

    @property
    def changes_baseline(self) -> bool:
        """Whether its candidates are the baseline plus a change, and not decoded shapes."""
        return (self.folder / CHANGES).exists()

    @property
    def goals(self) -> Goals:
        if self._refresh()._follows_baseline and self._screened is None:
            _ = self.entries  # which finds out whether the baseline's numbers are doubtful
        return self._goals

    @property
    def denoised_goals(self) -> Goals:
        """The goals, in which a limit at a noisy value of the baseline's is the estimate of that value."""
        _ = self.entries
        return self._goals if self._noise is None else self._noise.goals

    @property
    def budget(self) -> int:
        return self._refresh()._index.tables["search"]["budget"]

    @property
    def settings(self) -> "Settings":
        if (settings := self._refresh()._settings) is None:
            settings = self._settings = _settings().parse(self._index.tables, str(self.folder / SETTINGS))
        return settings

    def set_budget(self, budget: int) -> None:
        """Changes the budget until the original study file is run again. It does not count as an edit."""
        tables = self.settings.model_dump()
        tables["search"]["budget"] = budget
        _settings().parse(tables, "Study.run").write(self.folder / SETTINGS)
        if (self.folder / APPLIED).exists():
            applied = read_json(self.folder / APPLIED)
            write_json(self.folder / APPLIED, applied | {"search": applied["search"] | {"budget": budget}})

    @property
    def kind(self) -> "Kind":
        return self._refresh().make_kind()

    @property
    def formats(self) -> Sequence[str]:
        return self._refresh()._index.tables["space"]["formats"] or self.kind.formats[:1]

    @property
    def entries(self) -> list[IndexEntry]:
        """Each trial's index entry. Those with doubtful numbers fail, and noisy ones have estimates."""
        index = self._refresh()._index
        if index.goals != self._goals.digest:
            index.goals, index.entries = self._goals.digest, {}
        entries = index.current(self.folder, self._read_again)
        if entries != self._screened:
            manifest, was_doubted = self._manifest, 0 in self._doubts
            # The roles of the outputs are the same whether or not the limits are known.
            self._doubts = doubts(entries, self._stated, manifest.computed)
            self._screened = entries
            if self._follows_baseline and was_doubted != (0 in self._doubts):
                return self.entries
            self._estimate([e for e in entries if e.status == "done" and e.number not in self._doubts])
        revised = self._doubts.keys() | self._estimates.keys()
        return [
            index.entry(entry.stamp, self._trial(entry.number)) if entry.number in revised else entry
            for entry in entries
        ]

    def _estimate(self, results: list[IndexEntry]) -> None:
        """Estimates each design's true values, if the results show noise. Only then is NumPy loaded."""
        if results == self._estimated:
            return
        self._estimates, self._noise = {}, None
        if NoiseEvidence.of(results, self._goals).noisy:
            from aerogen.study.noise import NoiseModel

            self._noise = NoiseModel([self._trial(entry.number) for entry in results], self._goals)
            self._estimates = self._noise.estimates
        self._estimated = results

    @property
    def is_deterministic(self) -> bool:
        """Whether the solver is known to have no noise: it is built in, or has repeated a result."""
        from aerogen.evaluators.registry import evaluator_class

        evidence, table = NoiseEvidence.of(self.entries, self._goals), self._manifest.evaluator
        return not evidence.noisy and (
            evidence.reproduced or bool(table and not evaluator_class(table).external)
        )

    @property
    def trials(self) -> list[Trial]:
        return [self._trial(entry.number) for entry in self.entries]

    @property
    def pending(self) -> list[Trial]:
        return [self._trial(entry.number) for entry in self.entries if entry.status == "pending"]

    @property
    def doubtful(self) -> list[Trial]:
        """The trials that have numbers, and have failed only because those are doubted."""
        return [self._trial(entry.number) for entry in self.entries if entry.number in self._doubts]

    @property
    def spent(self) -> int:
        """The trials that count against the budget: all but those that were evaluated elsewhere."""
        return sum(not entry.imported for entry in self.entries)

    def trial(self, number: int) -> Trial:
        if not trial_folder(self.folder, number).exists():
            count = len(trial_numbers(self.folder))
            raise InputError(f"{self.folder} has no trial {number}: it has {count}, numbered from 0.")
        if (trial := self._refresh()._read_again(number)).status != "done":
            return trial
        _ = self.entries  # whether its numbers are doubtful depends on the other trials
        return self._trial(number)

    def _trial(self, number: int) -> Trial:
        """Returns a trial as `entries` last saw it, failed if its numbers are doubtful."""
        trial = self._read.get(number) or self._read_again(number)
        if number in self._doubts:
            return replace(trial, doubt=self._doubts[number])
        return replace(trial, posterior=self._estimates[number]) if number in self._estimates else trial

    def _read_again(self, number: int) -> Trial:
        folder, known = trial_folder(self.folder, number), self._read.get(number)
        record = known.record if known else self._record(folder)
        trial = self._read[number] = Trial(folder, record, read_outcome(folder), self._goals, self.make_kind)
        return trial

    def _record(self, folder: Path) -> dict[str, Any]:
        """Reads a trial's record, and adds any measures that the study has gained since."""
        record = read_record(folder)
        if record["measures"] and not record["measures"].keys() >= set(self._manifest.measures):
            shape = Trial(folder, record, None, self._goals, self.make_kind).shape
            record["measures"] = nulled(shape.measures()) | record["measures"]
        return record

    @property
    def baseline(self) -> Trial | None:
        return next((self._trial(entry.number) for entry in self.entries if entry.origin == "baseline"), None)

    @property
    def best(self) -> list[Trial]:
        """The best feasible trial, or the Pareto set, best in the first objective first. Empty if none is."""
        return [self._trial(entry.number) for entry in best_of(self.entries, self._goals)]

    @property
    def converged(self) -> bool:
        """Whether the search has gone so long without a gain that more trials are unlikely to pay."""
        return self._converged(self.entries)

    def _converged(self, entries: Sequence[IndexEntry]) -> bool:
        goals, index = self._goals, self._index
        done = [entry for entry in entries if entry.status == "done" and goals.known(entry.values)]
        searched = [entry.searched_for == goals.digest for entry in done]
        if goals.awaited or not any(searched):
            return False
        trial = self._trial(done[searched.index(True)].number)
        variables = len(trial.latent) + len(trial.modes) * index.tables["search"]["widen"]
        if self.changes_baseline:  # its latents only say where it lies among the model's shapes
            variables = len(trial.modes)
        informed = index.guided or (any(entry.has_gradient for entry in done) and not self._gradient_faults)
        latest = [self._trial(entry.number) for entry in done[-5:]]
        batch = 1 + max(trial.record.get("pending", 0) for trial in latest)
        wait = patience(variables, informed=informed, batch=batch)
        costs = [goals.cost(entry.denoised) for entry in done]
        return has_converged(costs, [violation(goals.constraints, e.denoised) for e in done], searched, wait)

    @property
    def obstacles(self) -> list[Obstacle]:
        """The constraints in the way, worst first. Empty once any trial is feasible."""
        return self._obstacles(self.entries)

    def _obstacles(self, entries: Sequence[IndexEntry]) -> list[Obstacle]:
        if any(entry.feasible for entry in entries):
            return []
        measured = read_json(self.folder / NEAREST) if (self.folder / NEAREST).exists() else []
        measured += [entry.values for entry in entries if entry.values] if measured else []
        limits = [
            limit for limit in self._goals.constraints if all(limit.name in values for values in measured)
        ]
        evaluated = [e.denoised for e in entries if e.status == "done" and self._goals.known(e.values)]
        return obstacles(limits, measured) or obstacles(self._goals.constraints, evaluated)

    @property
    def unused(self) -> list[str]:
        """Sentences on the gradients and errors that the search does not use: wrong, or unreadable."""
        sentences = self._gradient_faults
        if unread := [entry for entry in self.entries if entry.unused]:
            others = f" (one of {len(unread)} with such a fault)" * (len(unread) > 1)
            sentences.append(f"Trial {unread[-1].number}{others} keeps its values. {unread[-1].unused}")
        return sentences

    @property
    def _gradient_faults(self) -> list[str]:
        path = self.folder / GRADIENT_CHECK
        return read_json(path) if path.exists() else []

    def _estimated_gains(self, entries: Sequence[IndexEntry]) -> list[dict[str, Any]]:
        """Returns the gain of a noisy study's leading design over its baseline, in each objective."""
        if self._noise is None or (baseline := self.baseline) is None or not baseline.posterior:
            return []
        from aerogen.study.noise import all_round_gain

        best = [self._trial(entry.number) for entry in best_of(entries, self._goals)]
        if (leader := all_round_gain(self._goals, best, baseline)) is None:
            return []
        gains = [self._noise.gain(goal, leader, baseline) for goal in self._goals.objectives]
        return [
            {"trial": leader.number, "objective": gain.goal.name, "gain": gain.mean, "low": gain.low}
            | {"high": gain.high, "relative": gain.relative, "clear": gain.is_clear}
            | {"text": gain.sentence(self._manifest.units.get(gain.goal.name, ""))}
            for gain in gains
        ]

    def status(self) -> dict[str, Any]:
        """Counts, the best trials' values and what is in the way, in types that JSON can hold."""
        entries = self.entries
        counts = Counter(entry.status for entry in entries)

        def row(entry: IndexEntry) -> dict[str, Any]:
            design = trial_folder(self.folder, entry.number) / entry.designs[0]
            estimates = {"estimates": entry.estimates} if entry.estimates else {}
            return {"trial": entry.number, "design": str(design), "values": entry.values, **estimates}

        def waiting(entry: IndexEntry) -> dict[str, Any]:
            folder = trial_folder(self.folder, entry.number)
            return {
                "trial": entry.number,
                "state": trial_state.state_of(folder),
                "hours": trial_state.hours_pending(folder),
            }

        return {
            "trials": len(entries),
            "budget": self.budget,
            **{status: counts[status] for status in ("done", "failed", "pending")},
            "feasible": sum(entry.feasible for entry in entries),
            "imported": sum(entry.imported for entry in entries),
            "baseline": next((row(entry) for entry in entries if entry.origin == "baseline"), None),
            "best": [row(entry) for entry in best_of(entries, self._goals)],
            "waiting": [waiting(entry) for entry in entries if entry.status == "pending"],
            "obstacles": [str(obstacle) for obstacle in self._obstacles(entries)],
            "awaiting_baseline": list(self._goals.awaited),
            "converged": self._converged(entries),
            "gains": self._estimated_gains(entries),
            "unused": self.unused,
            "failures": dict(Counter(entry.reason for entry in entries if entry.reason).most_common()),
        }

    def write_summaries(self) -> None:
        """Writes results.csv and best/.

        A full disk, or a spreadsheet that has the table open, stops nothing: the next call catches up.
        """
        try:
            # Reading under the lock makes the last writer the one that has seen the most.
            with lock(self.folder, "summary"):
                entries = self.entries
                copy_best(self.folder, entries, best_of(entries, self._goals))
                self._index.write(self.folder, entries)
        except OSError as error:
            message = f"results.csv and best/ in {self.folder} are out of date: {error.strerror}."
            warnings.warn(message, stacklevel=1)


def _settled_by(first: Trial, limits: Sequence[DefaultLimit]) -> Sequence[DefaultLimit]:
    """The default limits, once a study's first trial has ended. A baseline with no result sets none.

    If its result lacks an output, the results do not come from the evaluator that declared a limit on that,
    and the limit is dropped.
    """
    if first.status == "pending":
        return limits
    if first.status == "failed":
        limits = [replace(limit, when="always") for limit in limits if limit.when != "like_for_like"]
    elif not first.imported:
        limits = [limit for limit in limits if limit.name in first.values]
    return [limit.settled(first.values.get(limit.name)) for limit in limits]


def _kind(manifest: Manifest, folder: Path) -> "Kind":
    from aerogen.study.resolved_settings import kind_of_study

    return kind_of_study(manifest, folder)


def _settings() -> "type[Settings]":
    from aerogen.study.settings import Settings

    return Settings
