"""The study folder: what it holds, and how a file joins it. docs/studies.md describes the format."""

import hashlib
import shutil
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import BaseFileLock, FileLock

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.search.trial import RECORD, SHAPE, read_json, write_json
from aerogen.shapes.kind import Array, Shape

FORMAT, VERSION = "aerogen-study", 1
MANIFEST, SETTINGS, MODEL, ANCHOR = "manifest.json", "study.toml", "model.h5", "anchor.npz"
TRIALS, STATE, NEAREST = "trials", "search.npz", "nearest.json"
MODES, GUIDE = "modes.npz", "guide"


@dataclass(frozen=True)
class Manifest:
    """What cannot change once a study has begun, since its results would no longer be comparable."""

    kind: str
    shape: dict[str, Any]  # the kind's settings, such as a length
    evaluator: dict[str, Any] | None
    baseline: str | None  # SHA-256 of the file
    training: dict[str, Any] | None  # what the study trained its model from
    model: str | None  # SHA-256 of the file; None until it is complete
    units: dict[str, str]
    measures: Sequence[str] = ()  # that every trial has, in the order of a stored search state's columns
    default_limits: dict[str, float] = field(default_factory=dict)  # the kind's, or the baseline's own values

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        content = read_json(path) if path.is_file() else None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{folder} is not a study folder. `aerogen init STUDY.toml -o DIR` makes one.")
        if content["version"] > VERSION:
            raise InputError(
                f"{folder} has study format {content['version']}, and this aerogen reads up to {VERSION}. "
                "Upgrade aerogen."
            )
        return cls(**{part.name: content[part.name] for part in fields(cls) if part.name in content})

    def confirm(self, folder: Path, **wanted: Any) -> None:
        """Refuse fields other than those that the study began with."""
        for name, value in wanted.items():
            began = getattr(self, name)
            if value != began:
                raise changed(folder, _difference(name, began, value))

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format": FORMAT, "version": VERSION, **asdict(self)})


def changed(folder: Path, what: str) -> InputError:
    return InputError(
        f"{folder} holds a study with another {what}, and results from the two could not be compared. "
        f"Undo the change, or use a new folder, which can take {folder / MODEL} as its model."
    )


def _difference(name: str, began: Any, wanted: Any) -> str:
    if not isinstance(began or wanted, dict):
        return name
    old, new = began or {}, wanted or {}
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    details = "; ".join(
        f"{key} was {old.get(key, 'not set')}, and is now {new.get(key, 'not set')}" for key in keys
    )
    return f"{'model' if name == 'training' else name} ({details})"


def trial_folder(folder: Path, number: int) -> Path:
    return folder / TRIALS / f"{number:04d}"


def trial_numbers(folder: Path) -> list[int]:
    names = [path.name for path in (folder / TRIALS).iterdir() if path.name.isdecimal()]
    return sorted(int(name) for name in names if name == f"{int(name):04d}")


def publish_trial(
    target: Path, shape: Shape, formats: Sequence[str], record: Mapping[str, Any], state: Mapping[str, Array]
) -> bool:
    """Make a trial's folder appear whole, by one rename. False if another process took its number first."""
    draft = target.with_name(f".{uuid.uuid4().hex}")
    designs = [f"design.{suffix}" for suffix in formats]
    try:
        for name in designs:
            with publishing(draft / name) as file:
                shape.save(file)
        with publishing(draft / SHAPE) as file:
            np.save(file, np.asarray(shape))
        if state:
            write_arrays(draft / STATE, state)
        write_json(draft / RECORD, {**record, "designs": designs})
        draft.rename(target)
    except OSError:
        if not (target / RECORD).exists():
            raise
        return False
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return True


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with publishing(path) as draft:
        np.savez(draft, **arrays)


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as file:
        return dict(file)


def lock(folder: Path, job: str, *, timeout: float = -1) -> BaseFileLock:
    """A turn at one job, which ends with its process. It saves work; no trial or outcome relies on it."""
    return FileLock(folder / f".{job}.lock", timeout=timeout)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
