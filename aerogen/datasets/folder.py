"""Reading a folder of shapes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from aerogen.datasets.collection import Collection
from aerogen.errors import InputError
from aerogen.shapes.kind import Array, Kind
from aerogen.tables import read_table

INDEX = "index.csv"


def files_in(folder: Path) -> list[Path]:
    """Every file at any depth that is not hidden, in an order that is the same on every machine."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder." if folder.exists() else f"{folder}: no such folder.")
    paths = (path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir())
    shown = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return [folder / path for path in sorted(shown, key=lambda path: path.parts)]


def read_folder(
    folder: Path, kind: Kind, *, track: Callable[[Sequence[Path]], Iterable[Path]] = iter
) -> Collection:
    """Files that cannot be read, and repeats, are left out and named in `skipped`."""
    paths = [path for path in files_in(folder) if path.suffix.lower() in kind.suffixes]
    marked = _marked_test(folder, paths)
    shapes: dict[Path, Array] = {}
    first_with: dict[bytes, Path] = {}
    skipped = []
    # A shape in both splits stays in the test split, so that it is never scored after being learned.
    for path in track(sorted(paths, key=lambda path: path not in marked)):
        try:
            array = np.asarray(kind.read(path)).astype(np.float16)
        except InputError as error:
            skipped.append(str(error))
            continue
        if (first := first_with.setdefault(array.tobytes(), path)) == path:
            shapes[path] = array
        else:
            skipped.append(f"{path} is the same shape as {first}.")
    if not shapes:
        causes = skipped[:5] or [f"It has no file ending in {', '.join(kind.suffixes)}."]
        raise InputError("\n".join([f"{folder} holds no {kind.name} that can be read.", *causes]))
    kept = [path for path in paths if path in shapes]
    stems = Counter(path.stem for path in kept)
    names = tuple(
        path.stem if stems[path.stem] == 1 else path.relative_to(folder).as_posix() for path in kept
    )
    arrays, test = np.array([shapes[path] for path in kept]), np.array([path in marked for path in kept])
    return Collection(kind.name, names, arrays, test, tuple(skipped))


def _marked_test(folder: Path, paths: Sequence[Path]) -> set[Path]:
    """The files that the folder's index, if it has `name` and `split` columns, marks as `test`."""
    rows = list(read_table(folder / INDEX).values()) if (folder / INDEX).is_file() else []
    header = next((row for row in rows if {"name", "split"} <= set(map(str.lower, row))), [])
    records = (dict(zip(map(str.lower, header), row, strict=False)) for row in rows)
    names = {record.get("name") for record in records if record.get("split", "").lower() == "test"}
    return {path for path in paths if names & {path.stem, path.name, path.relative_to(folder).as_posix()}}
