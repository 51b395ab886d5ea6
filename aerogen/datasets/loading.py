"""Loads a built-in set, a file of arrays or a folder as a data set, and detects its kind of shape."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from aerogen.console import Reporter
from aerogen.datasets import array_files, collection, lazy
from aerogen.datasets.aerofoils import built_in_aerofoils
from aerogen.datasets.collection import Collection
from aerogen.datasets.downloads import DOWNLOADS, downloaded
from aerogen.datasets.folder import files_in, files_of, names_in, read_folder, unread
from aerogen.datasets.from_arrays import collection_of, conformed, rows_as
from aerogen.datasets.image_arrays import read_stacks
from aerogen.datasets.index import is_index
from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.shapes.kind import Kind
from aerogen.shapes.registry import PLAIN_ARRAYS, all_kinds, kind_named, kind_of_folder, known_suffixes

# The built-in sets, with their kinds.
BUILT_IN = {"aerofoils": "aerofoil", "airfoils": "aerofoil", "aircraft": "aircraft"}
BUILT_IN |= dict.fromkeys(DOWNLOADS, "image")
FLEET_SIZE = 2000
_MOST_NAMED = 20  # of the files left out


def training_set(data: Any, kind: str | None, reporter: Reporter, **settings: Any) -> Collection:
    """Loads the data given to `train`. If their kind was guessed, it reports any other kind that fits."""
    if not isinstance(data, str | os.PathLike):
        return data if isinstance(data, Collection) else collection_of(data, kind)
    family = kind_for(data, kind).configured(**settings)
    guessed = kind is None and not is_built_in(data) and Path(data).is_dir()
    if guessed:
        used = files_of(family, files_in(Path(data)))
        for other in all_kinds():
            if other.name != family.name and (advice := other.suggestion(used)):
                reporter.say(advice)
    shapes = collect(data, family, reporter)
    if guessed and family.pictorial and shapes.labels is None:
        reporter.say("They are learned as plain images. For top views, add --kind aircraft.")
    return shapes


def collect(data: PathLike, kind: Kind, reporter: Reporter, *, size: int | None = None) -> Collection:
    """Read a built-in set, a file or a folder. `size` is the longer side to which pictures are scaled."""
    path, kind = Path(data), kind if size is None else kind.resized(size)
    if is_built_in(data):
        shapes = _built_in(str(data), reporter, size)
    elif path.is_dir():
        shapes = _from_folder(path, kind, reporter, size)
    elif array_files.is_aerogens(path):
        shapes = conformed(Collection.open(path), path, size=size)
    else:
        shapes = read_stacks(path, array_files.arrays_of([path, *array_files.labels_beside(path)]), size=size)
        if kind.name != shapes.kind:
            arrays = rows_as(kind, lazy.each_row(shapes.arrays), path)
            shapes = replace(shapes, kind=kind.name, arrays=arrays)
    report_changes(shapes, reporter)
    left_out = f", and left out {len(shapes.skipped)}" * bool(shapes.skipped)
    reporter.say(f"Read {len(shapes.names)} {kind.name} shapes from {data}{left_out}.")
    if isinstance(shapes.arrays, lazy.LazyArrays):
        reporter.say(f"They take {shapes.arrays.nbytes / 2**30:.1f} GiB, and are streamed from disk.")
    return shapes


def kind_for(data: PathLike, kind: str | None = None) -> Kind:
    """Returns the kind of a built-in set, a file of arrays or a folder. A prepared set's kind is fixed."""
    path, asked = Path(data), None if kind is None else kind_named(kind)
    if is_built_in(data):
        found = kind_named(BUILT_IN[str(data)])
    elif path.is_dir():
        found = asked or _kind_in_folder(path)
    elif array_files.is_aerogens(path):
        found = kind_named(collection.kind_in(path))
    elif array_files.holds_arrays(path):  # a stack of pictures, for any kind that reads pictures
        found = asked if asked and ".png" in asked.suffixes else kind_named(PLAIN_ARRAYS)
    elif path.exists():
        raise InputError(f"{data} is one file. Give a folder of shapes, or an IDX, NPY, NPZ or HDF5 file.")
    else:
        raise InputError(f"{data}: no such folder or file. The built-in sets are {', '.join(BUILT_IN)}.")
    if asked and asked.name != found.name:
        raise InputError(f"{data} holds {found.name} shapes, not {kind}.")
    return found


def _kind_in_folder(folder: Path) -> Kind:
    files = [file for file in files_in(folder) if not is_index(file)]
    if claimed := kind_of_folder(folder, files):
        return claimed
    if any(map(array_files.holds_arrays, files)):
        return kind_named(PLAIN_ARRAYS)
    # No kind claims these files. The kind that would read most of them can at least report their faults.
    likeliest = max(all_kinds(), key=lambda kind: (len(kind.own_files(files)), not kind.claim([]).incidental))
    if likeliest.own_files(files):
        return likeliest
    raise InputError(f"{folder} holds no shapes: no file ends in {', '.join(known_suffixes())}, .npy, .h5.")


def _from_folder(folder: Path, kind: Kind, reporter: Reporter, size: int | None) -> Collection:
    files = names_in(folder)
    used = files_of(kind, files)
    stacks = list(filter(array_files.holds_arrays, files)) if kind.pictorial else []
    if stacks and (not used or any(map(array_files.is_idx, stacks))):
        used = [file for file in stacks if not array_files.is_aerogens(file)]
        shapes = read_stacks(folder, array_files.arrays_of(used, within=folder), size=size)
    else:
        shapes = read_folder(folder, kind, files=files, track=partial(reporter.track, description="Reading"))
    return replace(shapes, notes=shapes.notes + unread(files, used, f"{kind.name} shapes"))


def report_changes(shapes: Collection, reporter: Reporter) -> None:
    """Say what was left out of a collection, and what was changed."""
    for reason in shapes.skipped[:_MOST_NAMED]:
        reporter.say(f"Left out: {reason}")
    if len(shapes.skipped) > _MOST_NAMED:
        reporter.say(f"Left out: {len(shapes.skipped) - _MOST_NAMED} more.")
    for note in shapes.notes:
        reporter.say(note)


def is_built_in(data: PathLike) -> bool:
    """A bare name means the built-in set, even beside a folder of that name."""
    return isinstance(data, str) and data in BUILT_IN


def _built_in(name: str, reporter: Reporter, size: int | None) -> Collection:
    say_if_hidden(name, reporter)
    if name in DOWNLOADS:
        return read_stacks(Path(name), array_files.arrays_of(downloaded(name, say=reporter.say)), size=size)
    if BUILT_IN[name] == "aerofoil":
        return built_in_aerofoils()
    from aerogen.datasets.fleet.catalogue import generated_fleet

    reporter.say(f"Generating a fleet of {FLEET_SIZE} aircraft.")
    return generated_fleet(FLEET_SIZE)


def say_if_hidden(name: str, reporter: Reporter) -> None:
    """Tell the user if a built-in set is being used in place of their folder of the same name."""
    if Path(name).is_dir():
        reporter.say(f"Using the built-in set {name!r}. For the folder of that name, write ./{name}")
