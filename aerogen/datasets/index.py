"""Finds each file's split, class and group from a folder's sub-folders and its `index.csv`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from aerogen.errors import InputError
from aerogen.tables import heading, read_table

INDEX = "index.csv"
# The words that name a split. Only `test` is held out.
SPLITS = {
    "test": "test",
    "testing": "test",
    "t10k": "test",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "train": "train",
    "training": "train",
}
_COLUMNS = {"split", "label", "group"}


@dataclass(frozen=True, slots=True)
class FileEntry:
    path: Path
    name: str
    test: bool
    label: str
    group: str


def is_index(path: Path) -> bool:
    return path.name.lower() == INDEX


def entries(folder: Path, paths: Sequence[Path]) -> tuple[list[FileEntry], tuple[str, ...]]:
    """Returns an entry for each path, and a sentence for anything in the index that was ignored."""
    index = next(filter(is_index, sorted(folder.glob("[Ii]*"))), None)
    depth, stems = len(folder.parts), Counter(path.stem for path in paths)
    known = {alias for path in paths for alias in _aliases(path, depth)} if index else set()
    records = _records(index, known) if index else {}
    found = []
    for path in paths:
        aliases = _aliases(path, depth) if records else []
        record = next((records[alias] for alias in aliases if alias in records), {})
        *folders, file = map(_storable, path.parts[depth:])
        split = record.get("split") or next((part for part in folders if _key(part) in SPLITS), "")
        label = record.get("label") or "/".join(part for part in folders if _key(part) not in SPLITS)
        name = _storable(path.stem) if stems[path.stem] == 1 else "/".join([*folders, file])
        found.append(FileEntry(path, name, _is_test(split), label, _key(record.get("group", ""))))
    return found, _index_warnings(index, records, known) if index else ()


def _storable(name: str) -> str:
    """Makes a file's name valid UTF-8, which HDF5 requires."""
    return name.encode(errors="replace").decode()


def _is_test(split: str) -> bool:
    return SPLITS.get(_key(split).rstrip(".")) == "test"


def _aliases(path: Path, depth: int) -> list[str]:
    """Returns the names by which an index may refer to a file, with the most specific first.

    ShapeNet names each model by its folder.
    """
    folders = path.parts[depth:-1]
    own = ["/".join([*folders, path.name]), "/".join([*folders, path.stem]), path.name, path.stem]
    own += [path.stem.lstrip("0") or "0"] * path.stem.isdigit()  # as a spreadsheet saves 007
    return [_key(name) for name in (*own, *reversed(folders))]


def _key(name: str) -> str:
    """Normalises a name's case, spacing, slashes and Unicode form, so that names can be compared."""
    return " ".join(normalize("NFKC", name).replace("\\", "/").removeprefix("./").casefold().split())


def _records(path: Path, known: set[str]) -> dict[str, dict[str, str]]:
    """Returns the index's rows, keyed by the column that names most files.

    A title may stand above the header.
    """
    rows = list(read_table(path).values())
    headers = ([heading(cell) for cell in row] for row in rows)
    start, header = next(((n, row) for n, row in enumerate(headers) if _COLUMNS & set(row)), (0, []))
    if not header:
        return {}
    records = [dict(zip(header, row, strict=False)) for row in rows[start + 1 :]]
    counts = {name: len(known & {_key(record.get(name, "")) for record in records}) for name in header}
    column = max((name for name in header if name not in _COLUMNS), key=counts.__getitem__, default=None)
    if column is None or not counts[column]:
        raise InputError(f"No column of {path} names any of the files. Add one, headed 'name'.")
    found: dict[str, dict[str, str]] = {}
    for record in records:
        key = _key(record.get(column, ""))
        first = found.setdefault(key, record) if key else record
        if _is_test(first.get("split", "")) != _is_test(record.get("split", "")):
            raise InputError(
                f"{path} puts {record[column]!r} both in and out of the test split. Keep one row."
            )
    return found


def _index_warnings(path: Path, records: dict[str, dict[str, str]], known: set[str]) -> tuple[str, ...]:
    """Returns a sentence for each part of the index that could not be used."""
    notes = []
    if not records:
        notes.append(f"{path} is not used: it has no column headed split, label or group.")
    if lost := [key for key in records if key not in known]:
        notes.append(f"{path} has {len(lost)} names that match no file, such as {lost[0]!r}.")
    splits = {_key(record.get("split", "")).rstrip(".") for record in records.values()}
    if odd := sorted(splits - {"", *SPLITS}):
        notes.append(
            f"{path} has the splits {', '.join(odd[:5])}, which are trained on: only test is held out."
        )
    return tuple(notes)
