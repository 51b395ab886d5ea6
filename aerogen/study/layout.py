"""The files of a study's folder: their names, and how they are read and written.

This is format 2. A reader ignores keys and files that it does not know, and refuses a higher version.

    study.toml              The study, with paths inside the folder. The user may edit it.
    manifest.json           `format`, `version` and the fields of `Manifest`, which cannot change.
    model.h5                The design space.
    baseline.*, anchor.npz  The user's file; its `shape` as read, any `record`, its `latent` and `residual`.
    changes.npz, kept.npz   An aircraft's design variables; its own mesh and the modes of its sections.
    modes.npz               The `modes` that widening may add.
    target/                 The run of a target section.
    guide/*/trials/         A slow guide's runs, laid out like trials, for each set of its settings.
    guide/earlier-*/trials/ A copy of an earlier study's trials, renewed whenever that study is found.
    gradient-check.json     The gradients that disagree with the values.
    nearest.json            The measures of the shapes tried, while none meets the limits on them.
    kept-designs/*/         A design that was named in the explorer: shape.*, design.json and any original.*.
    trials/0007/
        design.*            The design, in each format.
        shape.npy, .json    Its array and any exact airframe. These, and not the latent, define the trial.
        trial.json          `origin`, the trial that it `repeats`, `latent`, `modes`, `measures`,
                            `predictions`, `designs`, a digest of the `goals` that it was proposed for, how
                            many others were then `pending`, and an imported result's digest as `source`.
        outcome.json        Absent while pending. Either `outputs`, with null for one that was missing or not
                            finite, and any `errors`, `gradients`, `pressure` and `accepted`; or `failed`,
                            with the reason, and perhaps `abandoned`.
        gradient-*.npy      A gradient by the design's points.
        failure-1.json      An outcome that was set aside for a retry.
        solver.log          What the solver printed. error.log holds an exception's traceback.
        search.npz          The surrogate's last fit, which only saves work.
        .asked, .queued     Mark a pending trial that was handed out or queued.

results.csv, best/, report.html and the cache .ledger.json are made from those, and can be deleted.
.applied.json holds the settings that the user's study file last gave. The other hidden entries are leases,
drafts, and .wanted, whose removal stops a run's solvers.

A trial's folder appears whole, by one rename, and its outcome by one link. So the first writer wins, and a
kill leaves nothing half written but drafts. A study of aircraft in format 1 keeps its top views, the heights
that rules give them, and its `length` along the fuselage.
"""

import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.study.lease import Lease

if TYPE_CHECKING:
    from aerogen.shapes.kind import Array

MANIFEST, SETTINGS, MODEL, ANCHOR = "manifest.json", "study.toml", "model.h5", "anchor.npz"
TRIALS, STATE, NEAREST = "trials", "search.npz", "nearest.json"
MODES, GUIDE, BEST = "modes.npz", "guide", "best"
TARGET = "target"  # the folder in which a target section was evaluated
CHANGES = "changes.npz"  # the design variables of a study whose candidates are its baseline plus a change
KEPT = "kept.npz"  # arrays that the kind took from the baseline, such as its mesh
FEATURED = "featured.md"  # in BEST: which of a front's files are the designs that the report features
GRADIENT_CHECK = "gradient-check.json"  # sentences on the gradients that disagree with the values
APPLIED = ".applied.json"  # the settings that the original study file last gave
MOST_TRIALS = 100_000


def baseline_copy(file: str) -> str:
    """Returns the name under which a study keeps its copy of the baseline's file."""
    return f"baseline{Path(file).suffix.lower()}"


def trial_folder(folder: Path, number: int) -> Path:
    return folder / TRIALS / f"{number:04d}"


def trial_of(design: Path) -> tuple[Path, int] | None:
    """The study and the trial's number, for a file in a trial's folder or in best/."""
    file = design.resolve()
    folder, number = file.parent.parent, file.stem  # as in best/0007.dat
    if folder.name == TRIALS:
        folder, number = folder.parent, file.parent.name
    return (folder, int(number)) if number.isdecimal() and (folder / MANIFEST).is_file() else None


def trial_numbers(folder: Path) -> list[int]:
    try:
        names = os.listdir(folder / TRIALS)  # noqa: PTH208, as paths would take several times as long
    except FileNotFoundError:  # version control keeps no empty folder
        return []
    return sorted(int(name) for name in names if name.isdecimal() and name == f"{int(name):04d}")


def require_room(trials: int) -> None:
    if trials > MOST_TRIALS:
        raise InputError(f"A study holds at most {MOST_TRIALS:,} trials, and this would make {trials:,}.")


def lock(folder: Path, job: str) -> AbstractContextManager[None]:
    """Lets one process at a time do a job. It only saves work: no trial or outcome relies on it."""
    return Lease(folder / f".{job}", lapses=True).taken()


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: object) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Restore it from a copy.")


def write_json(path: Path, content: Any, *, replace: bool = True) -> None:
    with publishing(path, replace=replace) as draft:
        draft.write_text(json_text(content), encoding="utf-8")


def json_text(content: Any) -> str:
    return json.dumps(content, indent=1, allow_nan=False) + "\n"


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    import numpy as np

    with publishing(path) as draft:
        np.savez(draft, **arrays)


def read_arrays(path: Path) -> dict[str, "Array"]:
    """Reads the arrays of an .npz file, or the one of an .npy file under the name ""."""
    from zipfile import BadZipFile

    import numpy as np

    try:
        with path.open("rb") as file:
            content = np.load(file)
            return {"": content} if isinstance(content, np.ndarray) else dict(content)
    except (BadZipFile, EOFError, FileNotFoundError, ValueError) as error:
        raise damaged(path, error) from None
