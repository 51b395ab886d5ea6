"""Keeps the results of two different solvers out of one study."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from aerogen.console import Reporter
from aerogen.errors import InputError
from aerogen.evaluators.evaluator import Evaluator
from aerogen.evaluators.external.job import FINISHED
from aerogen.evaluators.registry import evaluator_class
from aerogen.search.goals import Goals
from aerogen.study import layout, trial_state
from aerogen.study.manifest import Manifest, solver_refusal
from aerogen.study.resolved_settings import kind_of_study
from aerogen.study.screening import doubts
from aerogen.study.storage import Storage
from aerogen.study.trial import Trial


def accept_solver(folder: Path, wanted: Manifest, goals: Goals, *, same: bool) -> None:
    """Records a change to the user's own solver, or refuses it.

    A change is allowed until the solver has given a result or is about to, and at any time if it is the
    `same`.
    """
    began = Manifest.read(folder)
    if not all(
        table is None or evaluator_class(table).external for table in (began.evaluator, wanted.evaluator)
    ):
        began.confirm(folder, evaluator=wanted.evaluator)
        return
    if not same and (change := began.solver_change(wanted)):
        if trial_state.run_lease(folder).held:
            raise InputError(f"Another process is running {folder}, with another {change}. Stop it first.")
        failed = []
        for trial in _trials(folder, began, goals):
            unread = trial.status == "pending" and (trial.folder / FINISHED).exists()
            if (
                (trial.status == "done" and not trial.imported)
                or unread
                or trial_state.lease_on(trial.folder).held
            ):
                raise InputError(solver_refusal(folder, change))
            failed += [trial] * (trial.status == "failed" and not trial.imported)
        for trial in failed:  # which the change was probably meant to mend
            trial_state.requeue(trial.folder)
    now = replace(
        began,
        evaluator=wanted.evaluator,
        sources=wanted.sources,
        all_sources=True,
        units=wanted.units | began.units,
    )
    if now != began:
        now.write(folder)


def withdraw_outdated_results(storage: Storage, evaluator: Evaluator, reporter: Reporter) -> None:
    """Queues every trial again if a built-in solver's method has been revised since the results were made.

    The manifest is written last, and nothing is evaluated before that, so a kill mixes no results.
    """
    if storage.manifest.evaluator_revision == evaluator.revision:
        return
    with layout.lock(storage.folder, "setup"):
        if (manifest := storage.manifest).evaluator_revision == evaluator.revision:
            return
        ended = [trial for trial in storage.trials if trial.status != "pending"]
        for trial in ended:
            trial_state.requeue(trial.folder)
        units = manifest.units | evaluator.units
        replace(manifest, evaluator_revision=evaluator.revision, units=units).write(storage.folder)
    if ended:
        reporter.say(
            f"The solver's method has been revised, so the study's {len(ended)} trials are evaluated again "
            "before it goes on. Each one's earlier result stays in its folder."
        )


def _trials(folder: Path, manifest: Manifest, goals: Goals) -> list[Trial]:
    """Reads the trials without the study's own study.toml, which may already name the new solver."""
    kind = partial(kind_of_study, manifest, folder)
    trials = [Trial.read(layout.trial_folder(folder, n), goals, kind) for n in layout.trial_numbers(folder)]
    found = doubts(trials, goals, manifest.measures)
    return [replace(trial, doubt=found.get(trial.number)) for trial in trials]
