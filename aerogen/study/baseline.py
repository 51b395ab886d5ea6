"""A study's baseline design: reads its file, makes it the first trial, and says what is wrong with it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, cast

import numpy as np

from aerogen.files import PathLike
from aerogen.plotting.formatting import listed, number, with_unit
from aerogen.shapes.kind import Array, Kind, Shape
from aerogen.study import layout
from aerogen.study.manifest import Manifest
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import packed, record_in, stored_baseline
from aerogen.study.trial import NewTrial, Trial

if TYPE_CHECKING:
    from aerogen.space.variables import DesignVariables


@contextmanager
def baseline_as_file(baseline: PathLike | Shape | Array | None) -> Iterator[str | None]:
    """Yields the baseline's own file, or a temporary one for a shape or an array."""
    if baseline is None or isinstance(baseline, str | os.PathLike):
        yield None if baseline is None else os.fspath(baseline)
        return
    with TemporaryDirectory() as scratch:
        if getattr(baseline, "record", None) is None:
            np.save(path := Path(scratch) / "baseline.npy", np.asarray(baseline))
        else:
            layout.write_arrays(path := Path(scratch) / "baseline.npz", packed(cast(Shape, baseline)))
        yield str(path)


def read_baseline(kind: Kind, path: Path) -> Shape:
    """Reads and checks a baseline. One that was given as a shape or an array is an .npy or .npz file."""
    if path.suffix in (".npy", ".npz"):
        arrays = layout.read_arrays(path)
        shape = kind.adopted(next(iter(arrays.values())), record_in(arrays))
    else:
        shape = kind.read(path)
    shape.measures()  # which refuses a shape that is not a valid design
    return shape


def baseline_draft(storage: Storage, variables: "DesignVariables", mark: str | None) -> NewTrial:
    assert variables.baseline is not None
    shape = stored_baseline(storage.folder, storage.kind)
    return NewTrial(shape, variables.parts(variables.baseline), "baseline", mark=mark)


def baseline_trial(storage: Storage, variables: "DesignVariables", mark: str | None) -> Trial | None:
    """Publishes the baseline as trial 0. Returns None if there is no baseline, or trial 0 exists already."""
    if variables.baseline is None or layout.trial_numbers(storage.folder):
        return None
    draft = baseline_draft(storage, variables, mark)
    return (
        storage.trial(0) if draft.publish(layout.trial_folder(storage.folder, 0), storage.formats) else None
    )


def baseline_faults(baseline: Trial | None, manifest: Manifest) -> list[str]:
    """Returns sentences on the limits that the baseline breaks, and on its solver's warnings about it."""
    if baseline is None or baseline.status != "done":
        return []
    values, evaluator = baseline.denoised, manifest.current_evaluator()

    def quantity(name: str, value: float) -> str:
        return with_unit(number(value), manifest.units.get(name, ""))

    broken = [
        f"{limit.name} is {quantity(limit.name, values[limit.name])} where the "
        f"{'most' if limit.upper else 'least'} allowed is {quantity(limit.name, limit.limit)}"
        for limit in baseline.goals.constraints
        if limit.name in values and limit.margin(values[limit.name]) < 0
    ]
    sentences = (
        [f"The baseline breaks {'limits' if broken[1:] else 'a limit'}: {listed(broken)}."] if broken else []
    )
    if evaluator and (warnings := evaluator.warnings(baseline.outputs)):
        sentences.append(f"Check the baseline and its settings. {' '.join(warnings)}")
    return sentences
