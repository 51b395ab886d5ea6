"""The `Study` class. Each heavy import waits for its use, so that `tell` and `status` start quickly."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

from aerogen.console import Reporter
from aerogen.errors import InputError, NoCandidateError, SolverError
from aerogen.evaluators.evaluator import Evaluation
from aerogen.files import PathLike, digest
from aerogen.study import layout, trial_state
from aerogen.study.gradient_files import write_gradients
from aerogen.study.outcome import OUTCOME, Outcome, outputs_in, supplemented, told_result
from aerogen.study.screening import clash_reason, clashes_in
from aerogen.study.sentinels import OVERFLOW
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import stored_baseline
from aerogen.study.trial import Trial, vouched_for

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from aerogen.evaluators.evaluator import Evaluator
    from aerogen.search.goals import Constraint, Goals, Objective, Obstacle
    from aerogen.shapes.kind import Array, Kind, Shape
    from aerogen.space.design_space import DesignSpace
    from aerogen.space.sources import Source
    from aerogen.space.variables import DesignVariables
    from aerogen.study.earlier_study import EarlierStudy
    from aerogen.study.evaluation import Function
    from aerogen.study.imported_results import ImportedResult
    from aerogen.study.resolved_settings import ResolvedSettings
    from aerogen.study.settings import Settings
    from aerogen.study.setup import StudyRequest
    from aerogen.surrogates.prediction import Predictor

Built = TypeVar("Built")


class Study:
    """An optimisation, kept in a folder that holds all that is needed to go on with it.

    Any number of processes may use one folder at once, and each property sees the others' work.
    """

    def __init__(self, folder: PathLike) -> None:
        self.storage = Storage(Path(folder))
        self.folder = self.storage.folder
        self._asked_here: set[int] = set()
        self._built: dict[str, tuple[object, Any]] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    @classmethod
    def open(cls, folder: PathLike) -> Self:
        return cls(folder)

    @classmethod
    def create(
        cls,
        folder: PathLike,
        space: DesignSpace | PathLike | None,
        *,
        objectives: Mapping[str, str | Mapping[str, float]],
        constraints: Mapping[str, Mapping[str, float | str]] | None = None,
        outputs: Mapping[str, str] | None = None,
        baseline: PathLike | Shape | Array | None = None,
        earlier: PathLike | None = None,
        formats: Sequence[str] | None = None,
        evaluator: Mapping[str, Any] | None = None,
        guide: Mapping[str, Any] | Literal[False] | None = None,
        target: Mapping[str, Any] | None = None,
        budget: int | None = None,
        workers: int | None = None,
        seed: int | None = None,
        widen: bool | None = None,
        stop_when_converged: bool | None = None,
        default_limits: bool | Mapping[str, bool] | None = None,
        same_solver: bool = False,
        **kind_settings: Any,
    ) -> Self:
        """Makes a study in `space`, a design space or its file, or resumes the same one in the folder.

        The keywords are those of a study file, and `outputs`, `evaluator`, `guide` and `target` are its
        tables. `guide=False` turns off a solver's default guide.
        With no `space`, an aircraft baseline keeps its planform, and only its `sections` change.
        `kind_settings` are the kind's own keys of [space], such as `length` or `trailing_edge_gap`.
        """
        from aerogen.evaluators.registry import NO_GUIDE
        from aerogen.space.design_space import load
        from aerogen.study.baseline import baseline_as_file
        from aerogen.study.settings import Settings
        from aerogen.study.setup import StudyRequest

        space = load(space) if isinstance(space, str | os.PathLike) else space
        # A space's file settings are not inherited: they describe its data, and not the baseline's file.
        own = {name: space.kind.setting(name) for name in space.kind.settings} if space else {}
        # A switch that is off is left out, as it is from a study file, so that the two studies compare equal.
        inherited = _given(**{name: value for name, value in own.items() if value is not False})
        with baseline_as_file(baseline) as file:
            files = _given(
                model=space and layout.MODEL, baseline=file, earlier=earlier and os.fspath(earlier)
            )
            tables = _given(
                space=files | inherited | _given(formats=formats, **kind_settings),
                evaluator=evaluator,
                guide={"solver": NO_GUIDE} if guide is False else guide,
                target=target,
                outputs=outputs,
                objectives=objectives,
                constraints=constraints,
                search=_given(
                    budget=budget,
                    workers=workers,
                    seed=seed,
                    widen=widen,
                    stop_when_converged=stop_when_converged,
                    default_limits=default_limits,
                ),
            )
            settings = Settings.parse(tables, "Study.create")
            request = StudyRequest(settings, Path(), "Study.create", space, same_solver=same_solver)
            return cls.from_request(request, Path(folder), progress=False)

    @classmethod
    def from_request(cls, request: StudyRequest, folder: Path, *, progress: bool) -> Self:
        """Sets the folder up, and imports any earlier results."""
        from aerogen.study import imported_results
        from aerogen.study.setup import set_up

        set_up(request, folder, progress=progress)
        study = cls(folder)
        if (table := request.earlier()) is not None:
            results = imported_results.without_withdrawn(study.storage, study._results_in(table))
            imported_results.import_results(
                study.storage, study.variables, results, repeats=False, same_solver=request.same_solver
            )
        study.storage.write_summaries()
        return study

    # What the study is.

    @property
    def settings(self) -> Settings:
        return self.storage.settings

    @property
    def kind(self) -> Kind:
        return self.storage.kind

    @property
    def formats(self) -> Sequence[str]:
        return self.storage.formats

    @property
    def goals(self) -> Goals:
        return self.storage.goals

    @property
    def objectives(self) -> tuple[Objective, ...]:
        return self.goals.objectives

    @property
    def constraints(self) -> tuple[Constraint, ...]:
        return self.goals.constraints

    @property
    def budget(self) -> int:
        return self.storage.budget

    @property
    def units(self) -> dict[str, str]:
        """The units of the measures and of the evaluator's outputs. Outputs that are only told have none."""
        return self.storage.manifest.units

    @property
    def space(self) -> DesignSpace:
        """The folder's model, with the study's kind."""
        return self._cached("space", self.storage.manifest.measures, self._load_space)

    @property
    def variables(self) -> DesignVariables:
        """The variables that the search chooses."""
        from aerogen.study.proposals import variables_of

        return self._cached("variables", self.storage.version, lambda: variables_of(self.storage, self.space))

    @property
    def evaluator(self) -> Evaluator:
        self.settings.require_evaluator(str(self.folder))
        assert self._resolved.evaluator is not None
        return self._resolved.evaluator

    @property
    def guide(self) -> Evaluator | None:
        """The solver that guides the search: that of the [guide] table, or the evaluator's default."""
        return self._resolved.guide

    @property
    def _resolved(self) -> ResolvedSettings:
        return self._cached("resolved", self.storage.version, self._resolve)

    def _cached(self, name: str, key: object, build: Callable[[], Built]) -> Built:
        """Builds a part again only when `key` has changed, as it does when study.toml is edited."""
        if name not in self._built or self._built[name][0] != key:
            self._built[name] = key, build()
        return self._built[name][1]

    def _load_space(self) -> DesignSpace:
        from aerogen.space.design_space import load
        from aerogen.study.resolved_settings import kind_of_study

        path, manifest = self.folder / layout.MODEL, self.storage.manifest
        space = load(path)
        manifest.confirm(self.folder, model=digest(path))
        manifest.confirm_files(self.folder, self.settings.space.model_dump())
        return replace(space, kind=kind_of_study(manifest, self.folder, space.kind))

    def _resolve(self) -> ResolvedSettings:
        from aerogen.study.resolved_settings import ResolvedSettings

        manifest, source = self.storage.manifest, str(self.folder / layout.SETTINGS)
        baseline = None if manifest.baseline is None else partial(stored_baseline, self.folder, self.kind)
        home = manifest.home(self.folder)
        return ResolvedSettings(self.settings, self.kind, home, source, manifest.defaults, baseline)

    @property
    def _named_by_user(self) -> set[str]:
        return set(self.goals.stated_inputs)

    # Its trials.

    @property
    def trials(self) -> list[Trial]:
        return self.storage.trials

    @property
    def pending(self) -> list[Trial]:
        return self.storage.pending

    @property
    def baseline(self) -> Trial | None:
        return self.storage.baseline

    @property
    def best(self) -> list[Trial]:
        """The best feasible trial, or the Pareto set in order of the first objective. It may be empty."""
        return self.storage.best

    @property
    def spent(self) -> int:
        """The number of trials that count against the budget: all but the imported ones."""
        return self.storage.spent

    @property
    def converged(self) -> bool:
        """Whether the search has gone so long without a gain that `run` spends no more."""
        return self.storage.converged

    @property
    def obstacles(self) -> list[Obstacle]:
        """The constraints that no design meets, worst first. Empty once any trial is feasible."""
        return self.storage.obstacles

    def trial(self, number: int) -> Trial:
        return self.storage.trial(number)

    def current(self, trial: Trial | int) -> Trial:
        """A trial of this study, as it now stands."""
        if not isinstance(trial, Trial):
            return self.trial(operator.index(trial))
        if trial.record != (current := self.trial(trial.number)).record:
            raise InputError(f"{trial.folder} is a trial of another study, not of {self.folder}.")
        return current

    def status(self) -> dict[str, Any]:
        """Counts, the best trials' values and any obstacles, in types that JSON can hold."""
        return self.storage.status()

    # Asking and telling.

    @overload
    def ask(self) -> Trial: ...
    @overload
    def ask(self, n: int) -> list[Trial]: ...
    def ask(self, n: int | None = None) -> Trial | list[Trial]:
        """Returns a trial, or a list of `n`: first any that are queued, and then new ones.

        New ones are chosen in view of those that are pending. Raises `NoCandidateError` if no shape can be
        found that keeps the limits on its own measures. A list is cut short if that happens part way through.
        """
        count = 1 if n is None else operator.index(n)
        if count < 1:
            raise InputError(f"Ask for at least one trial, not {n}.")
        layout.require_room(len(self.storage.entries) + count)
        self._withdraw_outdated_results()
        trials: list[Trial] = []
        try:
            while len(trials) < count:
                trials.append(self._claim_queued(by_hand=True) or self._propose(trial_state.ASKED))
        except NoCandidateError:
            if not trials:
                raise
        except BaseException:
            for trial in trials:  # the caller never receives these
                trial_state.requeue(trial.folder)
            raise
        self._asked_here.update(trial.number for trial in trials)
        self.storage.write_summaries()
        return trials[0] if n is None else trials

    def tell(
        self,
        trial: Trial | int,
        outputs: Mapping[str, Any] | Evaluation | None = None,
        *,
        errors: Mapping[str, Any] | None = None,
        gradients: Mapping[str, Any] | None = None,
        nodes: Any = None,
        pressure: Any = None,
        failed: str | None = None,
    ) -> Trial:
        """Records a trial's outputs, or why it `failed`, and returns it as it now stands.

        A needed output that is not finite fails the trial, as does a mark such as `converged=False`. If one
        is missing, nothing is recorded. The other keywords are as in an `Evaluation`. Telling
        the same outputs again only adds any errors and gradients that the trial lacked.
        """
        current = self.current(trial)
        outcome, files = told_result(
            outputs,
            failed,
            _given(errors=errors, gradients=gradients, nodes=nodes, pressure=pressure),
            self.storage.manifest.target_cp,
            current.needed,
            lambda: (current.shape, self.kind),
            [Path(), current.folder],
        )
        self._refuse_clash(outcome, current.measures)
        if failed is not None and trial_state.lease_on(current.folder).held:
            outcome["abandoned"] = True  # its solver may yet finish
        write_gradients(current.folder, files)
        standing = trial_state.conclude(current.folder, outcome)
        whole = supplemented(standing, outcome)
        agrees = whole == whole | supplemented(outcome, standing)
        if agrees and whole != standing:
            layout.write_json(current.folder / OUTCOME, whole)
        self.storage.write_summaries()
        if not agrees:
            force = " --force" * (self.trial(current.number).status == "done")
            raise InputError(
                f"Trial {current.number} already has another result, which is kept: {standing}. To withdraw "
                f"that, run: aerogen requeue {self.folder} {current.number}{force}"
            )
        return self.trial(current.number)

    def requeue(
        self, *trials: Trial | int, older_than_hours: float | None = None, force: bool = False
    ) -> list[Trial]:
        """Queues pending or failed trials again for the next `ask` or `run`: those named, or all stale ones.

        `force` withdraws a result too. It stays in the trial's folder.
        """
        chosen = self._named_or_stale(trials, older_than_hours, even_done=force)
        for trial in chosen:
            trial_state.requeue(trial.folder)
        return self._after_change(chosen)

    def abandon(self, *trials: Trial | int, older_than_hours: float | None = None) -> list[Trial]:
        """Fails pending trials that no result is expected for. One that comes after all is still taken."""
        chosen = self._named_or_stale(trials, older_than_hours)
        outcome: Outcome = {"failed": "abandoned with no result", "abandoned": True}
        for trial in chosen:
            trial_state.conclude(trial.folder, outcome)
        return self._after_change(chosen)

    def accept(self, *trials: Trial | int) -> list[Trial]:
        """Vouches for results that the study has failed as doubtful, such as a drag of exactly zero."""
        chosen = [vouched_for(self.current(trial)) for trial in trials]
        for trial in chosen:
            if trial.status != "done":
                raise InputError(f"Trial {trial.number} has no complete result, so nothing was changed.")
            if any(abs(trial.outputs.get(name, 0)) >= OVERFLOW for name in trial.needed):
                raise InputError(f"Trial {trial.number} has an overflow, so nothing was changed.")
        for trial in chosen:
            layout.write_json(trial.folder / OUTCOME, trial.outcome)
        return self._after_change(chosen)

    def _after_change(self, trials: Sequence[Trial]) -> list[Trial]:
        self.storage.write_summaries()
        return [self.trial(trial.number) for trial in trials]

    def _claim_queued(self, *, by_hand: bool) -> Trial | None:
        claimed = (trial for trial in self.pending if trial_state.claim(trial.folder, by_hand=by_hand))
        return next(claimed, None)

    def _propose(self, mark: str | None) -> Trial:
        from aerogen.study.proposals import Proposer

        def build() -> Proposer:
            return Proposer(self.storage, self.variables, self.guide, self._earlier_study())

        self._require_baseline_limits()
        if (repeat := self._planned_repeat(mark)) is not None:
            return repeat
        try:
            return self._cached("proposer", self.storage.version, build).new_trial(mark)
        except NoCandidateError as error:
            layout.write_json(self.folder / layout.NEAREST, error.nearest)
            raise

    def _planned_repeat(self, mark: str | None) -> Trial | None:
        from aerogen.study import imported_results
        from aerogen.study.noise import planned_repeat

        if self.storage.is_deterministic:
            return None
        with layout.lock(self.folder, "ask"):
            original = planned_repeat(self.trials, self.goals, self.budget)
            with suppress(InputError):  # an imported design may not be writable in the study's formats
                return None if original is None else imported_results.repeat(self.storage, original, mark)
        return None

    def _earlier_study(self) -> EarlierStudy | None:
        """Returns the study that guides this one, and copies it if it was named only after set-up."""
        from aerogen.study.earlier_study import EarlierStudy

        resolved = self._resolved
        earlier = EarlierStudy.named_in(self.settings.guide, self.folder, resolved.home)
        if earlier is not None and not earlier.copy.exists():
            resolved.check_guide()
            with resolved.located("guide", "study"):
                earlier.keep(earlier.checked_trials(self.storage.manifest, self.goals), self.space)
        return earlier

    def _require_baseline_limits(self) -> None:
        """Refuses to go on if a limit needs a value that the baseline will never have."""
        if (awaited := self.goals.awaited) and (baseline := self.baseline) and baseline.status != "pending":
            cause = f"it failed ({baseline.reason})" if baseline.reason else "its result has no such value"
            force = " --force" * (baseline.status == "done")
            raise InputError(
                f"The limit on {', '.join(awaited)} is the baseline's value, but {cause}. Give the limit as "
                f"a number, or evaluate the baseline again after: aerogen requeue {self.folder} 0{force}"
            )

    def _refuse_clash(self, outcome: Outcome, measures: Mapping[str, float]) -> None:
        outputs = outputs_in(outcome)
        for name in self._named_by_user.intersection(clashes_in(outputs, measures)):
            raise InputError(f"Nothing was recorded: {clash_reason(name, outputs[name], measures[name])}.")

    def _named_or_stale(
        self, named: Iterable[Trial | int], hours: float | None, *, even_done: bool = False
    ) -> list[Trial]:
        trials = [self.current(trial) for trial in named]
        if bool(trials) == (hours is not None):
            raise InputError("Give either the trials' numbers, or the age in hours past which one is stale.")
        for trial in trials:
            if (trial.status == "done" and not even_done) or trial_state.lease_on(trial.folder).held:
                state = "done" if trial.status == "done" else "being evaluated"
                raise InputError(f"Trial {trial.number} is {state}, so nothing was changed.")
        return trials or [trial for trial in self.pending if trial_state.is_stale(trial.folder, hours or 0)]

    # Running.

    def run(
        self,
        function: Function | None = None,
        *,
        budget: int | None = None,
        executor: Executor | None = None,
        workers: int | None = None,
        scheduler: Any = None,
        keep_going: bool = False,
        progress: bool = True,
    ) -> Self:
        """Evaluates trials until `budget` are spent, starting with any that were left, and writes the report.

        `function(trial)` returns the outputs, and defaults to the study's evaluator. `workers` trials run at
        once: on `executor`, on a Dask `scheduler` (an address, cluster or client), or in local processes.
        Once the study has converged it proposes no more, unless told to `keep_going`.
        """
        from aerogen.study import runner

        solver = self.evaluator if function is None else function
        self._withdraw_outdated_results(progress=progress)
        if budget is not None and budget != self.budget:
            self.storage.set_budget(budget)
        runner.run(
            self.storage,
            solver,
            ask=partial(self._ask_for_run, self._clashing(), keep_going),
            asked_here=self._asked_here,
            executor=executor,
            workers=self.settings.search.workers if workers is None else workers,
            scheduler=scheduler,
            progress=progress,
        )
        self.report()
        return self

    def evaluate(self, trial: Trial | int) -> Trial:
        """Runs the study's evaluator on one pending trial, here and now, and records the outcome."""
        from aerogen.study import runner

        self._withdraw_outdated_results()
        runner.run_one(self.storage, self.evaluator, self.current(trial))
        return self.current(trial)

    def _withdraw_outdated_results(self, *, progress: bool = True) -> None:
        from aerogen.study.solver_changes import withdraw_outdated_results

        if self.storage.manifest.evaluator is not None:
            withdraw_outdated_results(self.storage, self.evaluator, Reporter(shown=progress))

    def _ask_for_run(
        self, known_clashes: Mapping[int, str], keep_going: bool, may_propose: bool
    ) -> Trial | None:
        """A queued trial or, within the budget, a new one. If the run dies, the next run resumes it."""
        for number, reason in self._clashing().items():
            if number not in known_clashes:  # every further trial would fail in the same way
                raise SolverError(f"Stopped at trial {number}, because {reason}. Its numbers are kept.")
        trial = self._claim_queued(by_hand=False)
        if trial is None and may_propose and self.spent < self.budget:
            stops = not keep_going and self.settings.search.stop_when_converged is not False
            trial = None if stops and self.converged else self._propose(None)
        if trial is not None:
            self.storage.write_summaries()
        return trial

    def _clashing(self) -> dict[int, str]:
        """Says why, for each trial that failed because an output has the name of a measure in the goals."""
        named, storage = self._named_by_user, self.storage
        return {
            t.number: str(t.doubt) for t in storage.doubtful if named & replace(t, doubt=None).clashes.keys()
        }

    # Designs and results from elsewhere.

    def queue(self, design: Source) -> Trial:
        """Makes a file or shape of your own a trial, which the next `ask` or `run` hands out first."""
        from aerogen.study import imported_results

        return imported_results.queue(self.storage, self.variables, self._read(design), _file_of(design))

    def _read(self, design: Source) -> Shape:
        from aerogen.study.known_designs import read_design

        return read_design(design, self.storage, self.space)

    def repeat(self, trial: Trial | int) -> Trial:
        """Queues another run of a trial's design, which shows the solver's noise or averages it out."""
        from aerogen.study import imported_results

        if (current := self.current(trial)).status != "done" and current.doubt is None:
            raise InputError(f"Trial {current.number} has no result to repeat: it is {current.status}.")
        layout.require_room(len(self.storage.entries) + 1)
        with layout.lock(self.folder, "ask"):
            queued = imported_results.repeat(self.storage, current, trial_state.QUEUED)
        self.storage.write_summaries()
        return queued

    def add(
        self,
        design: Source,
        outputs: Mapping[str, Any] | Evaluation | None = None,
        *,
        errors: Mapping[str, Any] | None = None,
        gradients: Mapping[str, Any] | None = None,
        nodes: Any = None,
        pressure: Any = None,
        failed: str | None = None,
        repeat: bool = False,
        same_solver: bool = False,
    ) -> Trial:
        """Imports a design that was evaluated elsewhere. It does not count against the budget.

        Other numbers for a known design are refused, unless they are a `repeat` or have `errors`.
        """
        from aerogen.study import import_checks, imported_results

        space, file = self.space, _file_of(design)
        shape, name = self._read(design), str(file or "This shape")
        outcome, files = told_result(
            outputs,
            failed,
            _given(errors=errors, gradients=gradients, nodes=nodes, pressure=pressure),
            self.storage.manifest.target_cp,
            self._resolved.context.needed,
            lambda: (shape, space.kind),
            [Path()],
        )
        told = outputs_in(outcome)
        import_checks.check_measures(name, told, shape, space.kind, self._named_by_user)
        for key in self._named_by_user & told.keys() & space.kind.units.keys():
            del outcome["outputs"][key]  # it agrees with the measure, which is the one that is kept
        result = imported_results.ImportedResult(
            shape, outcome, name, file, import_checks.study_of(file, outcome, None), files
        )
        return imported_results.import_results(
            self.storage,
            self.variables,
            [result],
            repeats=repeat or "errors" in outcome,
            same_solver=same_solver,
        )[0]

    def import_results(
        self, table: PathLike, *, repeats: bool = False, same_solver: bool = False
    ) -> list[Trial]:
        """Imports a table of design files and their outputs, as `add` does one. Doing so twice is harmless.

        With `repeats`, other numbers for the same design are further runs of a noisy solver.
        Another study's results must come from the same solver and conditions, or `same_solver` must vouch
        that the difference alters none.
        """
        from aerogen.study import imported_results

        return imported_results.import_results(
            self.storage, self.variables, self._results_in(table), repeats=repeats, same_solver=same_solver
        )

    def _results_in(self, table: PathLike) -> list[ImportedResult]:
        from aerogen.study.imported_results import checked_rows, result_of_row

        needed, kind, named = self._resolved.context.needed, self.space.kind, self._named_by_user
        rows = checked_rows(Path(table), self.units, needed)
        return [result_of_row(row, kind, self._read, needed, named, self.goals.derived) for row in rows]

    # What it has found.

    def surrogate(self, *, outputs: Sequence[str] | None = None) -> Predictor:
        """Predicts the outputs of any shape from the results so far."""
        from aerogen.study.prediction import predictor_of_study

        return predictor_of_study(self.storage, outputs, self._read)

    def report(self, path: PathLike | None = None) -> Path:
        """Writes the HTML report, by default as report.html in the folder."""
        from aerogen.study.report.page import write_report

        self.storage.write_summaries()
        path = self.folder / "report.html" if path is None else Path(path)
        write_report(self.storage, path)
        return path

    def _repr_html_(self) -> str:
        from aerogen.study.report.page import study_html

        return study_html(self.storage)


def _file_of(design: Source) -> Path | None:
    return Path(design) if isinstance(design, str | os.PathLike) else None


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
