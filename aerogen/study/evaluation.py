"""Evaluates one trial exactly once, in whichever process is given it, and publishes its outcome there.

It needs no NumPy, so that the supervisor of each run of a command starts quickly.
"""

import errno
import os
import tempfile
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aerogen.errors import AerogenError, SolverError
from aerogen.evaluators.evaluator import Evaluation, Evaluator
from aerogen.evaluators.external.job import LOG
from aerogen.files import last_lines, publishing
from aerogen.study import trial_state
from aerogen.study.gradient_files import write_gradients
from aerogen.study.layout import json_text, read_json
from aerogen.study.manifest import Manifest, Pressures, solver_refusal
from aerogen.study.outcome import (
    OUTCOME,
    Outcome,
    against_target,
    failure_of,
    outcome_of,
    with_errors_and_gradients,
)
from aerogen.study.trial import Trial

Function = Callable[[Trial], Mapping[str, Any] | Evaluation]
Work = Callable[[Trial, Path], Outcome]  # evaluates a trial, for as long as the file at the path exists
TRACEBACK = "error.log"
RESERVE = 2**14  # bytes set aside for an outcome, so that a disk that fills meanwhile cannot lose it
_DISK_FULL = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class StoppedError(AerogenError):
    """The run was stopped, so the trial stays pending."""


def evaluate(
    function: Function, trial: Trial, wanted: Path | None = None, *, target: Pressures | None = None
) -> Outcome:
    """Evaluates a trial and publishes its outcome. If another process is doing so, it waits for that one.

    `wanted` is a file that exists for as long as the run goes on. `target` is the study's, if it has one.
    """
    path = trial.folder / OUTCOME
    with trial_state.lease_on(trial.folder).taken():
        if path.exists():
            return read_json(path)
        require_wanted(wanted)
        outcome = None
        try:
            with publishing(path, replace=False) as draft, draft.open("wb") as file:
                file.write(b" " * RESERVE)
                file.flush()
                os.fsync(file.fileno())
                outcome = _outcome(function, trial, wanted, target)
                file.seek(0)
                file.write(json_text(outcome).encode())
                file.truncate()
        except OSError as error:
            if outcome is None:
                raise
            if not path.exists() or read_json(path).get("abandoned"):
                return _published_late(trial, outcome, error)
        return read_json(path)


def score(evaluator: Evaluator, trial: Trial) -> Evaluation:
    return Evaluation.of(evaluator.run_trial(trial))


def score_if_unchanged(evaluator: Evaluator, trial: Trial) -> Evaluation:
    """Runs the solver, unless one of its files has been edited since the study began."""
    folder = trial.folder.parents[1]
    began = Manifest.read(folder)
    if change := began.solver_change(replace(began, sources=evaluator.sources())):
        raise SolverError(solver_refusal(folder, change))
    return score(evaluator, trial)


def log_of(trial: Trial) -> Path | None:
    return next((path for name in (LOG, TRACEBACK) if (path := trial.folder / name).exists()), None)


def _outcome(function: Function, trial: Trial, wanted: Path | None, target: Pressures | None) -> Outcome:
    """Runs the solver. A failure is recorded only if the design caused it, and not a full disk or a stop."""
    try:
        evaluation = against_target(Evaluation.of(function(trial)), target, [trial.folder])
        outcome = outcome_of(evaluation.values, trial.needed)
    except SolverError:
        raise
    except Exception as error:
        require_wanted(wanted)
        own = isinstance(error, AerogenError)
        reason = str(error) if own else f"{type(error).__name__}: {error}"
        _require_disk_space(trial, reason)
        if not own:
            (trial.folder / TRACEBACK).write_text(traceback.format_exc(), encoding="utf-8")
        return failure_of(error, reason, trial.needed)
    outcome, files = with_errors_and_gradients(
        outcome, evaluation, lambda: (trial.shape, trial.kind()), [trial.folder]
    )
    try:
        write_gradients(trial.folder, files)
    except OSError as error:  # the values still fit in their reserve
        lost = [
            f"The gradient of {name} could not be written: {error.strerror}." for name in outcome["gradients"]
        ]
        del outcome["gradients"]
        outcome["unused"] = [*outcome.get("unused", []), *lost]
    return outcome


def _published_late(trial: Trial, outcome: Outcome, error: OSError) -> Outcome:
    """Publishes an outcome whose reserved file was lost, or whose trial was abandoned meanwhile."""
    try:
        return trial_state.conclude(trial.folder, outcome)
    except OSError:
        raise AerogenError(
            f"The result of trial {trial.number} could not be written ({error.strerror}). Mend that, and "
            f"give it to `aerogen tell`: {outcome}"
        ) from error


def require_wanted(wanted: Path | None) -> None:
    if wanted is not None and not wanted.exists():
        raise StoppedError("The run was stopped.")


def _require_disk_space(trial: Trial, reason: str) -> None:
    log = trial.folder / LOG
    said = "\n".join([reason, *(last_lines(log, 10) if log.exists() else [])])
    try:
        with tempfile.TemporaryFile(dir=trial.folder) as probe:
            probe.write(bytes(4 * RESERVE))
            probe.flush()
            os.fsync(probe.fileno())
    except OSError as error:
        said += str(error)
    for cause in filter(said.__contains__, _DISK_FULL):
        raise AerogenError(
            f"Trial {trial.number} ran out of room ({cause}), and is still pending. Make room, and run the "
            "same command again."
        )
