"""What a folder says of its files, by its sub-folders and its `index.csv`: split, class and group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aerogen.errors import InputError
from aerogen.tables import read_table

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
_FILE_COLUMNS = ("name", "file", "filename", "path", "modelid")  # the last is ShapeNet's


@dataclass(frozen=True)
class Entry:
    path: Path
    name: str
    test: bool
    label: str
    group: str


def entries(folder: Path, paths: Sequence[Path]) -> tuple[list[Entry], tuple[str, ...]]:
    """An entry for each path, and a sentence for anything in the index that was not followed."""
    records = _records(folder / INDEX)
    stems = Counter(path.stem for path in paths)
    found, unmatched = [], dict(records)
    for path in paths:
        relative = path.relative_to(folder)
        keys = [key for key in map(_key, _aliases(relative)) if key in records]
        record = records[keys[0]] if keys else {}
        for key in keys:
            unmatched.pop(key, None)
        split = record.get("split") or next((p for p in relative.parts[:-1] if p.lower() in SPLITS), "")
        label = "/".join(part for part in relative.parts[:-1] if part.lower() not in SPLITS)
        name = path.stem if stems[path.stem] == 1 else relative.as_posix()
        found.append(
            Entry(path, name, _is_test(split), record.get("label") or label, record.get("group", ""))
        )
    lost = [key for key, record in unmatched.items() if _is_test(record.get("split", ""))]
    note = f"{folder / INDEX} marks as test {len(lost)} names that match no file, such as {lost[:1]}."
    return found, (note,) * bool(lost)


def _is_test(split: str) -> bool:
    return SPLITS.get(split.lower()) == "test"


def _aliases(relative: Path) -> list[str]:
    """What an index may call a file, the most particular first. ShapeNet names each model by its folder."""
    own = [relative.as_posix(), relative.with_suffix("").as_posix(), relative.name, relative.stem]
    return [*own, *reversed(relative.parts[:-1])]


def _key(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./").casefold()


def _records(path: Path) -> dict[str, dict[str, str]]:
    if not path.is_file():
        return {}
    rows = list(read_table(path).values())
    headers = [[cell.lower() for cell in row] for row in rows]
    start = next((n for n, row in enumerate(headers) if len(row) > 1 and set(row) & {*_FILE_COLUMNS}), None)
    if start is None:
        if any("split" in row for row in headers):
            raise InputError(
                f"{path} has a split column, but none that names the files. Call that one 'name'."
            )
        return {}
    columns = [name for name in _FILE_COLUMNS if name in headers[start]]
    records = [dict(zip(headers[start], row, strict=False)) for row in rows[start + 1 :]]
    return {_key(record[name]): record for name in columns for record in records if record.get(name)}
