"""Writes a study's results.csv, and keeps the columns that its user has added to it."""

import hashlib
import shutil
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count, zip_longest
from pathlib import Path

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.numbers import parse_number
from aerogen.tables import heading, read_table, table_line

RESULTS = "results.csv"
Notes = dict[str, dict[str, str]]  # the text under each of the user's headings, by trial number


@dataclass(frozen=True)
class WrittenTable:
    """What results.csv last held, so that it is read back only after somebody has saved it."""

    digest: str = ""
    columns: list[str] = field(default_factory=list)  # every one that the study has ever written
    notes: Notes = field(default_factory=dict)


def write_results(
    folder: Path, columns: Sequence[str], lines: Mapping[int, str], last: WrittenTable
) -> WrittenTable:
    """Writes results.csv. `lines` hold each trial's cells under `columns`, and the user's columns follow."""
    path, own = folder / RESULTS, list(dict.fromkeys([*last.columns, *columns]))
    if not path.exists():
        notes = {}
    elif _digest(path.read_bytes()) == last.digest:
        notes = last.notes
    else:
        notes = _read_notes(path, own, {str(number) for number in lines})
    # An output that arrives later may have the heading of a note.
    notes = {f"{name} (note)" if name in columns else name: cells for name, cells in notes.items()}
    rows = [table_line([*columns, *notes])]
    for number, line in lines.items():
        added = [_as_cell(cells.get(str(number), "")) for cells in notes.values()]
        rows.append(line + table_line(["", *added]) if added else line)
    content = "\r\n".join([*rows, ""]).encode(errors="replace")
    with publishing(path) as draft:
        draft.write_bytes(content)
    return WrittenTable(_digest(content), own, notes)


def _read_notes(path: Path, own: Collection[str], trials: Collection[str]) -> Notes:
    """Reads the user's columns. A file with more in it, such as rows of the user's own, is copied first."""
    try:
        table = list(read_table(path).values())
    except InputError:
        table = []
    start = next((at for at, row in enumerate(table) if "trial" in map(heading, row)), None)
    if start is None:
        if path.stat().st_size:
            _keep_copy(path)
        return {}
    header, rows, known = table[start], table[start + 1 :], set(map(heading, own))
    key = [heading(cell) for cell in header].index("trial")
    numbers = ["".join(row[key : key + 1]).removesuffix(".0") for row in rows]  # as pandas may save them
    if start or len(set(numbers).intersection(trials)) < len(rows):
        _keep_copy(path)
    notes: Notes = {}
    for at, (name, *cells) in enumerate(zip_longest(header, *rows, fillvalue="")):
        is_own = heading(name) in known
        known.discard(heading(name))
        if not is_own and (name or any(cells)):
            name = name if name and name not in notes else f"{name or 'column'} {at + 1}"
            notes[name] = {number: cell for number, cell in zip(numbers, cells, strict=True) if cell}
    return notes


def _keep_copy(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    shutil.copyfile(path, next(name for name in names if not name.exists()))


def _as_cell(text: str) -> object:
    """Keeps a negative number as a number, since text that starts with a minus is escaped as a formula."""
    is_negative = text.startswith("-") and text.isascii() and parse_number(text) is not None
    return Decimal(str(parse_number(text))).normalize() + 0 if is_negative else text


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
