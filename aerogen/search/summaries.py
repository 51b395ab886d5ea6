"""results.csv and best/, which are made from the trials and can always be made again."""

import filecmp
import shutil
from collections.abc import Sequence
from pathlib import Path

from aerogen.files import publishing
from aerogen.search.folder import lock
from aerogen.search.results import Results
from aerogen.search.trial import Trial
from aerogen.tables import write_table


def summarise(results: Results) -> None:
    # Reading under the lock makes the last writer the one that has seen the most.
    with lock(results.folder, "summary"):
        trials = results.trials
        columns = ["trial", "status", "feasible", *results.goals.names]
        write_table(results.folder / "results.csv", [_row(trial) for trial in trials], columns)
        _copy_best(results.folder / "best", trials, results.best)


def _row(trial: Trial) -> dict[str, object]:
    own = {
        "trial": trial.number,
        "status": trial.status,
        "feasible": str(trial.feasible).lower(),
        "origin": trial.origin,
        "design": "/".join(trial.design.parts[-3:]),
        "reason": " ".join((trial.reason or "").split()),
    }
    return own | {f"output_{name}" if name in own else name: value for name, value in trial.values.items()}


def _copy_best(folder: Path, trials: Sequence[Trial], best: Sequence[Trial]) -> None:
    """A file is removed only if it is an unchanged copy of a trial's design, and none is overwritten."""
    folder.mkdir(exist_ok=True)
    present = {path.name for path in folder.iterdir()}
    stems, leading = {name.partition(".")[0] for name in present}, {trial.number for trial in best}
    for trial in trials:
        if trial.number not in leading and trial.folder.name not in stems:
            continue
        for design in filter(Path.exists, trial.designs):
            copy = folder / f"{trial.folder.name}{design.suffix}"
            if trial.number in leading and copy.name not in present:
                with publishing(copy) as draft:
                    shutil.copyfile(design, draft)
            elif (
                trial.number not in leading
                and copy.name in present
                and filecmp.cmp(design, copy, shallow=False)
            ):
                copy.unlink()
