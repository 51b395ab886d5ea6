"""Finding a collection of shapes: a built-in set, a prepared HDF5 file or a folder."""

from functools import partial
from pathlib import Path

import numpy as np

from aerogen.datasets import collection, fleet
from aerogen.datasets.collection import Collection
from aerogen.datasets.folder import read_folder
from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.shapes.kind import Kind
from aerogen.workflows.console import Narrator
from aerogen.workflows.kinds import is_built_in, kind_for
from aerogen.workflows.outputs import new_file

FLEET_SIZE = 2000


def prepare(
    data: PathLike,
    output: PathLike,
    *,
    kind: str | None = None,
    nose: str | None = None,
    up: str | None = None,
    progress: bool = True,
) -> Path:
    """Read shapes once into an HDF5 file, from which a machine with no mesh libraries can train."""
    path = new_file(output)
    if path.suffix.lower() not in collection.SUFFIXES:
        raise InputError(f"A data set's name ends in .h5, unlike {path}.")
    collect(data, kind_for(data, kind).configured(nose=nose, up=up), Narrator(shown=progress)).save(path)
    return path


def collect(data: PathLike, kind: Kind, narrator: Narrator) -> Collection:
    if is_built_in(data):
        if Path(data).is_dir():
            narrator.say(f"Using the built-in set {data!r}. For the folder of that name, write ./{data}")
        narrator.say(f"Generating a fleet of {FLEET_SIZE} aircraft.")
        return generated_fleet(FLEET_SIZE)
    if Path(data).suffix.lower() in collection.SUFFIXES:
        shapes = Collection.open(Path(data))
    else:
        shapes = read_folder(Path(data), kind, track=partial(narrator.track, description="Reading"))
    for reason in shapes.skipped:
        narrator.say(f"Left out: {reason}")
    left_out = f", and left out {len(shapes.skipped)}" * bool(shapes.skipped)
    narrator.say(f"Read {len(shapes.names)} {kind.name} shapes from {data}{left_out}.")
    return shapes


def generated_fleet(count: int) -> Collection:
    """The same aircraft on every run, whatever the run's seed."""
    aircraft = fleet.generate(count, rng=np.random.default_rng(0))
    fields = np.array([each.field for each in aircraft], dtype=np.float16)
    return Collection("aircraft", tuple(each.name for each in aircraft), fields, np.zeros(count, dtype=bool))
