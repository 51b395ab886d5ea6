"""The files of a study's folder: their names, and how they are read and written. See docs/studies.md."""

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
