"""Recognises a study's design files and its baseline's, whose exact shapes it has stored.

Reading such a file again would give its shape only nearly, and a loft is not in the baseline's axes or unit.
"""

import filecmp
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aerogen.files import digest
from aerogen.shapes.kind import Kind, Shape
from aerogen.study import layout
from aerogen.study.manifest import Manifest
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import SHAPE_RECORD, read_shape, stored_baseline
from aerogen.study.trial import Trial

if TYPE_CHECKING:
    from aerogen.space.design_space import DesignSpace
    from aerogen.space.sources import Source


def read_design(design: "Source", storage: Storage, space: "DesignSpace") -> Shape:
    """Reads a file, an array or a shape as a design of the study."""
    if isinstance(design, str | os.PathLike):
        return known_design(Path(design), storage) or space.read(design)
    shape = space.read(design)
    if storage.manifest.baseline is None:
        return shape
    baseline = stored_baseline(storage.folder, space.kind)
    return baseline if np.array_equal(shape, baseline) else shape


def known_design(file: Path, storage: Storage) -> Shape | None:
    """The shape of the study's baseline file, of a copy of one of its designs, or of another's design."""
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises for a long name)
        return None
    if storage.manifest.baseline == digest(file):
        return stored_baseline(storage.folder, storage.kind)
    for number in layout.trial_numbers(storage.folder) if storage.changes_baseline else ():
        if _is_exact_design(file, folder := layout.trial_folder(storage.folder, number)):
            return read_shape(folder, storage.kind)
    return design_in_study(file, storage.kind)


def design_in_study(file: Path, kind: Kind) -> Shape | None:
    """The shape of a design that lies in a study's folder, at the kind's size if that is another."""
    if (place := layout.trial_of(file)) is None or not _is_exact_design(file, layout.trial_folder(*place)):
        return None
    manifest = Manifest.read(place[0])
    if manifest.kind != kind.name:
        return None
    shape = read_shape(layout.trial_folder(*place), kind)
    if all(manifest.shape.get(name) == kind.setting(name) for name in kind.size_settings):
        return shape
    return kind.adopted(np.asarray(shape), shape.record)


def trial_with_file(trials: Iterable[Trial], file: Path) -> Trial | None:
    """The first trial that has a design file with the same bytes."""
    for trial in trials:
        copies = (design for design in trial.designs if design.suffix == file.suffix.lower())
        if any(copy.exists() and filecmp.cmp(file, copy, shallow=False) for copy in copies):
            return trial
    return None


def trial_with_shape(trials: Iterable[Trial], shape: Shape, measures: Mapping[str, float]) -> Trial | None:
    """The first trial of that shape. Its `measures` rule most trials out before their shapes are read."""
    for trial in trials:
        near = (
            math.isclose(trial.measures.get(name, value), value, abs_tol=1e-6, rel_tol=1e-3)
            for name, value in measures.items()
        )
        if (
            all(near)
            and trial.shape.record == shape.record
            and np.allclose(trial.shape, shape, rtol=1e-6, atol=1e-6)
        ):
            return trial
    return None


def _is_exact_design(file: Path, folder: Path) -> bool:
    """Whether the file has the bytes of that trial's design, and the trial has a `Shape.record`."""
    design = folder / f"design{file.suffix.lower()}"
    return (folder / SHAPE_RECORD).exists() and design.exists() and filecmp.cmp(file, design, shallow=False)
