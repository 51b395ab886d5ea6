"""Designs that the search did not propose: those that the user queues, and imported results."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.files import digest
from aerogen.shapes.kind import Array, Kind, Shape
from aerogen.space.variables import DesignVariables
from aerogen.study import layout, trial_state
from aerogen.study.baseline import baseline_trial
from aerogen.study.gradient_files import GradientFiles, write_gradients
from aerogen.study.import_checks import agree, check_measures, check_study, study_of
from aerogen.study.index import ESTIMATED
from aerogen.study.known_designs import trial_with_file, trial_with_shape
from aerogen.study.layout import write_json
from aerogen.study.outcome import OUTCOME, Outcome, outcome_of, outputs_in, supplemented
from aerogen.study.results_table import ResultRow, read_results_table
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import array_and_record, stored_baseline
from aerogen.study.trial import NewTrial, Trial


@dataclass(frozen=True)
class ImportedResult:
    """A design that was evaluated elsewhere. `name` is for messages."""

    shape: Shape
    outcome: Outcome
    name: str
    file: Path | None = None
    study: Path | None = None  # the one that evaluated it, if that is known
    gradients: GradientFiles = field(default_factory=dict)  # those that `outcome` names

    @cached_property
    def source(self) -> str:
        return digest(self.file) if self.file else self.shape_digest

    @cached_property
    def shape_digest(self) -> str:
        return _shape_digest(self.shape, self.shape.record)


def queue(storage: Storage, variables: DesignVariables, shape: Shape, file: Path | None = None) -> Trial:
    """A design that is a trial already gives that trial, so that no evaluation is paid for twice."""
    measures = shape.measures()  # which refuses one that is not valid
    place = variables.parts(variables.placed([shape])[0])
    copies = [file] if file and storage.kind.copies_files else []
    draft = NewTrial(shape, place, "queued", mark=trial_state.QUEUED, copies=copies)
    with layout.lock(storage.folder, "ask"):
        baseline_trial(storage, variables, trial_state.QUEUED)
        trials = storage.trials
        known = (file and trial_with_file(trials, file)) or trial_with_shape(trials, shape, measures)
        trial = known or storage.trial(_published(storage, [draft])[0])
    storage.write_summaries()
    return trial


def repeat(storage: Storage, trial: Trial, mark: str | None) -> Trial:
    """Makes a pending trial of the same design. `mark` is as for `NewTrial`."""
    return storage.trial(_published(storage, [replace(_repeat_of(trial), mark=mark)])[0])


def _repeat_of(trial: Trial) -> NewTrial:
    place = {"latent": trial.latent, "modes": trial.modes, "repeats": trial.original}
    copies = [design for design in trial.designs if design.exists()] if trial.kind().copies_files else []
    return NewTrial(trial.shape, place, "repeat", copies=copies)


def import_results(
    storage: Storage,
    variables: DesignVariables,
    results: Sequence[ImportedResult],
    *,
    repeats: bool,
    same_solver: bool,
) -> list[Trial]:
    """Imports results, and returns the trial of each.

    With `repeats`, other numbers for a known design make a new trial.
    """
    further = _further_runs(storage, results) if repeats else set()
    for other in {results[row].study for row in further} - {None, storage.folder}:
        assert other is not None
        check_study(other, storage.manifest, storage.kind, same_solver=same_solver)
    layout.require_room(len(storage.entries) + len(results))
    first = [known for row, known in enumerate(results) if row not in further]
    imported = _import_designs(storage, variables, first, same_solver=same_solver)
    if not further:
        return imported
    with layout.lock(storage.folder, "ask"):
        held, others = _existing_trials(storage, {known.source: known for known in results}), iter(imported)
        numbers = [
            _import_repeat(storage, known, held[known.source]) if row in further else next(others).number
            for row, known in enumerate(results)
        ]
    storage.write_summaries()
    trials = {trial.number: trial for trial in storage.trials}
    return [trials[number] for number in numbers]


def without_withdrawn(storage: Storage, results: Sequence[ImportedResult]) -> list[ImportedResult]:
    """Leaves out results that the study has already withdrawn, by a requeue or for a revised solver."""
    held = _existing_trials(storage, {known.source: known for known in results})

    def is_withdrawn(known: ImportedResult) -> bool:
        aside = trial_state.outcomes_set_aside(held[known.source].folder) if known.source in held else []
        return any(
            ("outputs" in old) == ("outputs" in known.outcome) and not _conflict(old, known.outcome)
            for old in aside
        )

    return [known for known in results if not is_withdrawn(known)]


def _further_runs(storage: Storage, results: Sequence[ImportedResult]) -> set[int]:
    """Returns the rows whose design has other numbers already, in the study or in an earlier row."""
    held = _existing_trials(storage, {known.source: known for known in results})
    first, rows = (
        {source: trial.outcome for source, trial in held.items() if outputs_in(trial.outcome)},
        set(),
    )
    for row, known in enumerate(results):
        if outputs_in(known.outcome) and _conflict(
            known.outcome, first.setdefault(known.source, known.outcome)
        ):
            rows.add(row)
    return rows


def _import_repeat(storage: Storage, known: ImportedResult, original: Trial) -> int:
    """Imports a further run of a design unless the study has it already, and returns its trial's number."""
    for trial in storage.trials:
        is_run = trial.original == original.number and outputs_in(trial.outcome)
        if is_run and not _conflict(known.outcome, trial.outcome):
            return trial.number
    source = hashlib.sha256(f"{known.source}{known.outcome}".encode()).hexdigest()
    draft = replace(
        _repeat_of(original), outcome=known.outcome, source=source, file=known.file, gradients=known.gradients
    )
    return _published(storage, [draft])[0]


def _import_designs(
    storage: Storage, variables: DesignVariables, results: Sequence[ImportedResult], *, same_solver: bool
) -> list[Trial]:
    """Imports each design, and returns its trial. A known design gains any results that it lacked."""
    designs = _merged(results)
    with layout.lock(storage.folder, "ask"):
        held = _existing_trials(storage, designs)
        outcomes = {
            source: _combined(known, trial.outcome, f"trial {trial.number}")
            for source, known in designs.items()
            if (trial := held.get(source))
        }
        changed = {source: new for source, new in outcomes.items() if new != held[source].outcome}
        fresh = [known for source, known in designs.items() if source not in held]
        for other in {known.study for known in (*fresh, *map(designs.__getitem__, changed))}:
            if other is not None and other != storage.folder:
                check_study(other, storage.manifest, storage.kind, same_solver=same_solver)
        for source, outcome in changed.items():
            write_gradients(held[source].folder, designs[source].gradients)
            write_json(held[source].folder / OUTCOME, outcome)
        numbers = {source: trial.number for source, trial in held.items()}
        if fresh:
            drafts = [
                NewTrial(
                    k.shape,
                    variables.parts(point),
                    "imported",
                    outcome=k.outcome,
                    source=k.source,
                    file=k.file,
                    gradients=k.gradients,
                )
                for k, point in zip(fresh, variables.placed([known.shape for known in fresh]), strict=True)
            ]
            drafts = _baseline_first(storage, variables, drafts)
            numbers |= zip((str(draft.source) for draft in drafts), _published(storage, drafts), strict=True)
    storage.write_summaries()
    trials = {trial.number: trial for trial in storage.trials}
    return [trials[numbers[known.source]] for known in results]


def _merged(results: Sequence[ImportedResult]) -> dict[str, ImportedResult]:
    """Merges the results that repeat a design, and returns them by the design's digest."""
    designs: dict[str, ImportedResult] = {}
    for known in results:
        first = designs.setdefault(known.source, known)
        designs[known.source] = replace(first, outcome=_combined(known, first.outcome, first.name))
    return designs


def _existing_trials(storage: Storage, designs: Mapping[str, ImportedResult]) -> dict[str, Trial]:
    """Returns the trial of each known design: one imported from the same file, or one with the same shape."""
    trials = storage.trials
    held = {trial.record["source"]: trial for trial in trials if trial.imported}
    if new := {known.shape_digest: source for source, known in designs.items() if source not in held}:
        own = (
            (trial, _shape_digest(*array_and_record(trial.folder)))
            for trial in trials
            if not trial.imported and trial.origin != "repeat"
        )
        held |= {new[shape]: trial for trial, shape in own if shape in new}
    return held


def _combined(known: ImportedResult, old: Outcome | None, name: str) -> Outcome:
    """Merges a result into an outcome. Its numbers may replace a failure or a gap, but not other numbers."""
    if old is None or "outputs" not in known.outcome:
        return old or known.outcome
    if _conflict(known.outcome, old):
        raise InputError(
            f"{known.name} is the same design as {name}, with other results. Keep one of them or, if both "
            "are runs of a noisy solver, add --repeats (repeats=True, or repeat=True for add). Nothing was "
            "imported."
        )
    if "outputs" not in old:
        return known.outcome
    return supplemented(old, known.outcome) | {
        "outputs": old["outputs"] | known.outcome["outputs"] | outputs_in(old)
    }


def _conflict(first: Outcome | None, second: Outcome | None) -> bool:
    one, other = outputs_in(first), outputs_in(second)
    return not all(agree(one[key], other[key]) for key in one.keys() & other.keys())


def _baseline_first(storage: Storage, variables: DesignVariables, drafts: list[NewTrial]) -> list[NewTrial]:
    """Makes the baseline trial 0, by putting its draft first if it has one, and otherwise by queueing it."""
    if variables.baseline is None or storage.entries:
        return drafts
    shape, place = stored_baseline(storage.folder, storage.kind), variables.parts(variables.baseline)
    wanted = _shape_digest(shape, shape.record)
    for own in drafts:
        if "outputs" in (own.outcome or {}) and _shape_digest(own.shape, own.shape.record) == wanted:
            others = (draft for draft in drafts if draft is not own)
            return [replace(own, origin="baseline", place=place), *others]
    baseline_trial(storage, variables, trial_state.QUEUED)
    return drafts


def _shape_digest(array: Shape | Array, record: str | None) -> str:
    return hashlib.sha256(np.asarray(array).tobytes() + (record or "").encode()).hexdigest()


def _published(storage: Storage, drafts: Sequence[NewTrial]) -> list[int]:
    """Publishes the drafts as the next trials, and returns their numbers."""
    numbers, number, formats = [], max(layout.trial_numbers(storage.folder), default=-1), storage.formats
    for draft in drafts:
        while not draft.publish(layout.trial_folder(storage.folder, number := number + 1), formats):
            pass  # another process took that number
        numbers.append(number)
    return numbers


def checked_rows(table: Path, units: Mapping[str, str], needed: Sequence[str]) -> list[ResultRow]:
    """Reads a table of results, and refuses one that lacks an output that the search needs."""
    rows = read_results_table(table, dict.fromkeys(needed, "") | dict(units))
    given = {name for row in rows for name in row.outputs}
    for name in needed if given else ():
        if name not in given:
            raise InputError(f"{table} has no value that the study needs: {unknown('column', name, given)}")
    return rows


def result_of_row(
    row: ResultRow,
    kind: Kind,
    read: Callable[[Path], Shape],
    needed: Sequence[str],
    named: set[str],
    expressions: Collection[str],
) -> ImportedResult:
    """Converts a row to a result. Its measures are checked, and left out.

    `named` are the names in the user's own goals. The study's `expressions` and another study's estimates are
    left out too, and worked out anew.
    """
    shape, name = row.shape(kind, read), f"{row.table}, line {row.line}"
    check_measures(name, row.outputs, shape, kind, named)
    left_out = {*kind.units, *expressions, *(ESTIMATED + key for key in row.outputs)}
    outputs = {key: value for key, value in row.outputs.items() if key not in left_out}
    outcome = {"failed": row.failed} if row.failed else outcome_of(outputs, needed)
    return ImportedResult(shape, outcome, name, row.design, study_of(row.design, outcome, row.table))
