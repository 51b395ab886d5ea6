"""Makes a study's next trial: its baseline, or the design that the search proposes.

A slow guide's runs are made in the same way, in a folder that no result is read from.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.errors import InputError, NoCandidateError, ShapeError, SolverError
from aerogen.evaluators.evaluator import Evaluator, Fast
from aerogen.search.problem import Observations, Problem
from aerogen.search.strategy import Proposal, Strategy, WarmStart
from aerogen.shapes.kind import Array, measures_of
from aerogen.space.anchor import Anchor
from aerogen.space.baseline_variables import BaselineVariables, LearnedChanges
from aerogen.space.design_space import DesignSpace
from aerogen.space.variables import DesignVariables
from aerogen.study import layout
from aerogen.study.baseline import baseline_draft, baseline_trial
from aerogen.study.earlier_study import EarlierStudy
from aerogen.study.evaluation import evaluate, score
from aerogen.study.layout import read_arrays
from aerogen.study.observations import observations
from aerogen.study.screening import doubts
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import stored_baseline
from aerogen.study.trial import NewTrial, Prediction, Trial

GUIDE_RUNS = 4  # of a slow guide for each trial in the budget, unless it has a budget of its own
_MOST_SCREENED = 2  # new designs that a slow guide is run on for one trial, before the next goes unscreened
_FAILED_GUIDE = 10  # runs of a slow guide, none of which worked, that stop a study
_MOST_TRIED = 50  # proposals whose files cannot be written, before giving up


def variables_of(storage: Storage, space: DesignSpace) -> DesignVariables:
    folder, manifest, anchor = storage.folder, storage.manifest, None
    if manifest.baseline is not None:
        stored = read_arrays(folder / layout.ANCHOR)
        anchor = Anchor(stored["latent"], stored["residual"])
    named = storage.goals.inputs
    if new := (storage.kind.with_measures(named).units.keys() & named) - set(manifest.measures):
        raise InputError(
            f"{folder} has not measured {', '.join(sorted(new))} yet. To add that, run: "
            f"aerogen init {folder / layout.SETTINGS} -o {folder}"
        )
    names = list(dict.fromkeys([*manifest.measures, *storage.goals.available(manifest.measures)]))
    widen, derive, most = storage.settings.search.widen, storage.goals.derive, storage.goals.sole_upper_limits
    if anchor and (changes := space.kind.parametrisation(stored_baseline(folder, space.kind))):
        learned = LearnedChanges(**read_arrays(folder / layout.CHANGES))
        return BaselineVariables(
            space, anchor, names, changes=changes, learned=learned, widens=widen, derive=derive, most=most
        )
    path = folder / layout.MODES
    modes = read_arrays(path)["modes"] if path.exists() else np.zeros(0)
    widens = widen and len(storage.kind.smooth_changes) > 0
    return DesignVariables(space, anchor, names, modes=modes, widens=widens, derive=derive, most=most)


@dataclass(eq=False)
class Proposer:
    """Makes new trials under one set of settings. `guide` is the evaluator of its [guide] table, if any."""

    storage: Storage
    variables: DesignVariables
    guide: Evaluator | None
    earlier: EarlierStudy | None  # the study that the [guide] table names

    def new_trial(self, mark: str | None) -> Trial:
        """Makes the next trial. `mark` is the file that marks it as asked for: see `trial_state`."""
        # Matrices this small gain nothing from threads, which would make rounding depend on the machine.
        with layout.lock(self.storage.folder, "ask"), _libraries().limit(limits=1):
            while (
                trial := baseline_trial(self.storage, self.variables, mark) or self._proposed(mark)
            ) is None:
                pass  # another process took its number
        (self.storage.folder / layout.NEAREST).unlink(missing_ok=True)
        return trial

    @cached_property
    def problem(self) -> Problem:
        problem, guide = Problem(self.variables, self.storage.denoised_goals), self.guide
        if stored := self.storage.manifest.target_cp:
            from aerogen.study.pressure_residuals import PressureResiduals
            from aerogen.study.target import Target

            problem = replace(problem, residuals=PressureResiduals(Target.of(stored), self.variables.shapes))
        if not isinstance(guide, Fast) or not self._guided:
            return problem

        def outputs_at(points: Array) -> tuple[Array, Array]:
            shapes, goals = self.variables.shapes(points), problem.goals
            rows = [{} if isinstance(row, Exception) else row for row in guide.batch(shapes)]
            if goals.expressions:
                rows = [
                    row and goals.derive(row | measures_of(s)) for row, s in zip(rows, shapes, strict=True)
                ]
            values = [[row.get(name, np.nan) for name in problem.outputs] for row in rows]
            doubts = [guide.doubt(row) if row else 1.0 for row in rows]
            return np.reshape(values, (len(rows), len(problem.outputs))), np.array(doubts)

        return replace(problem, guide=outputs_at, guided=self._guided)

    @cached_property
    def _guided(self) -> list[str]:
        """The outputs that the study needs and the guide gives."""
        needed = Problem(self.variables, self.storage.goals).outputs
        if self.guide is None or not self.guide.units:
            return [] if self.guide is None else needed
        given = self.storage.goals.available({*self.guide.units, *self.variables.names})
        return [name for name in needed if name in given]

    def _proposed(self, mark: str | None) -> Trial | None:
        storage, trials = self.storage, self.storage.trials
        vars(self).pop("problem", None)  # limits at the baseline's values may have changed
        known, slow = observations(self.problem, trials), bool(self._guided) and self.problem.guide is None
        runs = self._guide_runs(known) if slow else []
        for tries in count():
            lower = self._without_sentinels(runs) if slow else self._earlier_results
            strategy = Strategy(
                self.problem, known, lower, _last_warm_start(trials), self._rng(trials), screened=slow
            )
            proposals = strategy.proposals()
            first = next(proposals)
            is_screened = (lower.points == first.point).all(axis=1).any()
            if not slow or is_screened or tries == _MOST_SCREENED or len(runs) >= self._guide_budget:
                break
            self._publish([first], WarmStart(), self._guide_run_folder(len(runs)), self._guide_formats)
            runs.append(self._guide_run(len(runs)))
        number = trials[-1].number + 1 if trials else 0
        made = self._publish(
            chain([first], proposals),
            strategy.warm_start,
            layout.trial_folder(storage.folder, number),
            storage.formats,
            mark=mark,
            pending=int(np.count_nonzero(known.status == "pending")),
        )
        return storage.trial(number) if made else None

    def _publish(
        self,
        proposals: Iterable[Proposal],
        warm_start: WarmStart,
        folder: Path,
        formats: Sequence[str],
        *,
        mark: str | None = None,
        pending: int = 0,
    ) -> bool:
        """Writes the first proposal that can be written. False if another process took its number."""
        fault = "its measures were beyond the limits"
        for proposal in islice(proposals, _MOST_TRIED):
            [shape] = self.variables.shapes(proposal.point[None])
            # Decoding alone can round differently from decoding in a batch.
            if self.problem.violations(self.variables.table([measures_of(shape)])) > 0:
                continue
            place = {
                **self.variables.parts(proposal.point),
                "goals": self.storage.goals.digest,
                "pending": pending,
            }
            predictions = {name: Prediction(*moments) for name, moments in proposal.predictions.items()}
            origin = "search" if proposal.searched else "start"
            try:
                return NewTrial(shape, place, origin, predictions, _stored(warm_start), mark).publish(
                    folder, formats
                )
            except ShapeError as error:
                fault = str(error)
        raise NoCandidateError(f"No candidate could be written as a design. For the last, {fault}.")

    def _rng(self, earlier: Sequence[Trial], level: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.storage.settings.search.seed, len(earlier), level])

    def _guide_runs(self, known: Observations) -> list[Trial]:
        """Runs the slow guide as often as is due: half its budget at first, and the rest with the trials."""
        storage = self.storage
        runs = list(map(self._guide_run, layout.trial_numbers(self._guide_folder)))
        due = round(self._guide_budget * (1 + min((storage.spent + 1) / storage.budget, 1)) / 2)
        while len(runs) < due:
            if len(runs) >= _FAILED_GUIDE and all(run.status == "failed" for run in runs):
                raise SolverError(
                    f"The guide's first {len(runs)} runs all failed. The last: {runs[-1].reason}. "
                    f"Mend the guide and delete {self._guide_folder}, or remove [guide]."
                )
            folder = self._guide_run_folder(len(runs))
            if not runs and self.variables.baseline is not None:
                baseline_draft(storage, self.variables, None).publish(folder, self._guide_formats)
            else:
                lower, warm_start = self._without_sentinels(runs), _last_warm_start(runs)
                strategy = Strategy(
                    self.problem, known, lower, warm_start, self._rng(runs, 1), for_guide=True
                )
                self._publish(strategy.proposals(), warm_start, folder, self._guide_formats)
            runs.append(self._guide_run(len(runs)))
        return runs

    def _guide_run(self, number: int) -> Trial:
        """Returns one of the slow guide's runs, which is evaluated here if it has no outcome yet."""
        assert self.guide is not None
        goals = self.problem.goals.among({*self._guided, *self.variables.names})
        run = Trial.read(self._guide_run_folder(number), goals, self.storage.make_kind)
        if run.outcome:
            return run
        target = self.storage.manifest.target_cp
        return replace(run, outcome=evaluate(partial(score, self.guide), run, target=target))

    def _guide_run_folder(self, number: int) -> Path:
        return layout.trial_folder(self._guide_folder, number)

    @cached_property
    def _guide_folder(self) -> Path:
        """The folder of the slow guide's runs, which is another one if the guide's settings change."""
        table = {key: value for key, value in (self.storage.settings.guide or {}).items() if key != "budget"}
        label = hashlib.sha256(json.dumps(table, sort_keys=True).encode()).hexdigest()[:8]
        return self.storage.folder / layout.GUIDE / label

    @property
    def _guide_budget(self) -> int:
        table: dict[str, Any] = self.storage.settings.guide or {}
        return table.get("budget", GUIDE_RUNS * self.storage.budget)

    @property
    def _guide_formats(self) -> Sequence[str]:
        return self.storage.formats if self.guide is not None and self.guide.external else ()

    def _without_sentinels(self, runs: Sequence[Trial]) -> Observations:
        """The guide's runs, with any sentinel as a failure."""
        found = observations(self.problem, runs)
        computed = [*self.variables.names, *self.storage.manifest.computed]
        doubtful = list(doubts(runs, runs[0].goals, computed)) if runs else []
        found.status[doubtful], found.outputs[doubtful] = "failed", np.nan
        return found

    @cached_property
    def _earlier_results(self) -> Observations:
        """The results of the study that guides this one, at the nearest designs that this one can make."""
        trials = [] if self.earlier is None else [t for t in self.earlier.trials if t.status != "pending"]
        points = self.variables.placed([trial.shape for trial in trials])
        found = observations(self.problem, trials, points)
        return replace(found, measures=self.variables.measure(points))


def _stored(warm_start: WarmStart) -> dict[str, Array]:
    """Returns the arrays for a trial's folder. They are numbered, as a name may not suit a file."""
    arrays = {f"theta{index}": theta for index, theta in enumerate(warm_start.thetas.values())}
    return arrays and arrays | {
        "processes": np.array(list(warm_start.thetas), dtype=str),
        "probes": warm_start.probes,
    }


def _last_warm_start(trials: Sequence[Trial]) -> WarmStart:
    for trial in reversed(trials):
        if (trial.folder / layout.STATE).exists():
            arrays = read_arrays(trial.folder / layout.STATE)
            thetas = {str(name): arrays[f"theta{index}"] for index, name in enumerate(arrays["processes"])}
            return WarmStart(thetas, arrays["probes"]) if "probes" in arrays else WarmStart()
    return WarmStart()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
