"""Reads a table of earlier results, with a row for each design file and a column for each output."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from aerogen.errors import InputError
from aerogen.evaluators.failure_marks import (
    UnclearMarkError,
    declared_failure,
    declared_state,
    is_status_word,
)
from aerogen.files import PathLike, read_text
from aerogen.numbers import Numbers
from aerogen.shapes.kind import Kind, Shape
from aerogen.study.stored_shapes import SHAPE, read_shape
from aerogen.study.trial import RECORD
from aerogen.tables import MOST_BYTES, Rows, delimiter_of, heading, read_table

_DESIGN_WORDS = "design|shape|geometry|aerofoil|airfoil|section|aircraft|mesh|model|stl|dat"
_DESIGN = re.compile(rf"(?=.)({_DESIGN_WORDS})?_?(file|path)?_?(name|path)?s?")
# Columns that say which run a row was, and not what came of it.
_LABEL = re.compile(
    r"(trial|run|case|job|row|design)?_?(id|no|number|index)?|unnamed_\d+"
    r"|status|feasible|origin|reason|name|label|notes?|comments?|remarks?|description|date|timestamp"
)
# What spreadsheets and scripts put where a run gave no number.
_NO_VALUE = re.compile(
    r"[-+]?(nan|inf|infinity)|n[/.]?a\.?|<na>|none|null|[-\u2013\u2014?*]+|#[a-z/0_]+[!?]?|err:\d+"
    r"|failed|diverged|crashed|error|time[ -]?out"
)
_NUMERIC = re.compile(r"\W*\d[\W\deEdD]*")
# Files that may share a design's name without being the design, and then those that may be only its picture.
_RECORDS = (".log", ".out", ".err", ".pol", ".bak", ".md", ".pdf", ".toml")
_PICTURES = (".png", ".jpg", ".jpeg", ".svg")


@dataclass(frozen=True)
class ResultRow:
    """One row. An output whose cell is blank is left out, and one marked as having no value is NaN."""

    design: Path
    outputs: dict[str, float]
    failed: str | None  # the reason
    line: int
    table: Path

    def shape(self, kind: Kind, read: Callable[[Path], Shape] | None = None) -> Shape:
        """Reads the design, by default as the kind does. A study's own trial gives its stored shape."""
        try:
            return shape_of_trial(self.design, kind) or (read or kind.read)(self.design)
        except InputError as error:
            raise type(error)(f"{self.table}, line {self.line}: {error}") from None


def shape_of_trial(design: Path, kind: Kind) -> Shape | None:
    """The shape that was evaluated, if the file is the design in a trial's folder."""
    folder = design.parent
    is_own = design.stem == "design" and (folder / SHAPE).exists() and (folder / RECORD).exists()
    # Another study may have numbered its vertices in another way.
    return read_shape(folder, kind) if is_own and not kind.shared else None


def read_results_table(table: PathLike, units: Mapping[str, str] | None = None) -> list[ResultRow]:
    """Returns the rows that have a result or a failure. Design files are found from the table's own folder.

    `units` holds the names that the caller knows, so that `CD` or `Fuel mass (kg)` can be given those names.
    """
    path, files = Path(table), _DesignFiles(Path(table))
    header, rows, design = _layout(path, read_table(path), files)
    keys = [_key(cell) for cell in header]
    marks = _mark_columns(header, rows, design, units or {})
    only_marks = {
        at for at, name in marks.items() if not any(_is_result(row[at], name) for row in rows.values())
    }
    columns = _output_columns(path, header, rows, {design, *only_marks}, units or {})
    numbers = Numbers.of(path, (row[at] for row in rows.values() for at in columns.values()))
    found = []
    for line, row in rows.items():
        declared = defaultdict(list)  # two columns may share a heading
        for at, name in marks.items():
            declared[name].append(row[at])
        state, has_values = declared_state(declared), any(row[at] for at in columns.values())
        if state == "pending" or not (has_values or (state and row[design])):
            continue
        try:
            failure = declared_failure(declared)
        except UnclearMarkError as error:
            raise InputError(f"{path}, line {line}: the column {error}") from None
        file, outputs = files.required(row[design], line), {}
        if failure is None:
            outputs = {name: _value(row[at], name, numbers, line) for name, at in columns.items() if row[at]}
        if not any(map(math.isfinite, outputs.values())):
            reason = row[keys.index("reason")] if "reason" in keys else ""
            failure, outputs = reason or f"{failure or 'no result'} in {path.name}, line {line}", {}
        found.append(ResultRow(file, outputs, failure, line, path))
    if not found:
        raise InputError(f"{path} holds no results: each row needs a design file and at least one number.")
    return found


@dataclass(frozen=True)
class _DesignFiles:
    """Finds the file that a cell names, with or without its suffix."""

    table: Path
    by_stem: dict[Path, dict[str, list[Path]]] = field(default_factory=dict)  # of each folder that was listed

    def exact(self, cell: str) -> Path | None:
        file = self.table.parent / cell.replace("\\", "/")
        return file if os.path.isfile(file) else None  # noqa: PTH113 (Path.is_file raises for a long cell)

    def matching(self, cell: str) -> list[Path]:
        if file := self.exact(cell):
            return [file]
        named = self.table.parent / cell.replace("\\", "/")
        if not cell or not os.path.isdir(named.parent):  # noqa: PTH112
            return []
        if named.parent not in self.by_stem:
            listed = self.by_stem[named.parent] = defaultdict(list)
            for file in sorted(named.parent.glob("*")):
                if file.suffix.lower() not in _RECORDS and file != self.table and file.is_file():
                    listed[file.stem].append(file)
        found = self.by_stem[named.parent].get(named.name, [])
        return [file for file in found if file.suffix.lower() not in _PICTURES] or found

    def required(self, cell: str, line: int) -> Path:
        found = self.matching(cell)
        if len(found) > 1:
            raise InputError(
                f"{self.table}, line {line}: {cell!r} may be {' or '.join(file.name for file in found)}. "
                "Give its suffix."
            )
        if not found:
            fault = f"there is no file {cell!r}" if cell else "the row has results and no design file"
            raise InputError(
                f"{self.table}, line {line}: {fault}. Give the file's path from the table's folder, "
                f"{self.table.parent.resolve()}, or remove the row."
            )
        return found[0]


def _key(cell: str) -> str:
    return re.sub(r"[\W_]+", "_", heading(cell)).strip("_")


def _layout(path: Path, rows: Rows, files: _DesignFiles) -> tuple[list[str], Rows, int]:
    """Returns the header with any row of units, the rows under it at its width, and the column of designs."""

    def files_under(place: tuple[int, int]) -> tuple[int, int, int]:
        cells = [row[place[1]] for line, row in rows.items() if line > place[0] and len(row) > place[1]]
        exact = sum(files.exact(cell) is not None for cell in cells)
        return (
            exact,
            0 if exact else sum(bool(files.matching(cell)) for cell in cells),
            sum(map(bool, rows[place[0]])),
        )

    places = [
        (line, at)
        for line, row in rows.items()
        for at, cell in enumerate(row)
        if _DESIGN.fullmatch(_key(cell))
    ]
    if not places:
        raise InputError(f"{path} has no column of design files. Head that column 'design'.")
    first, design = max(places[:20], key=files_under)
    header, body, spaced = rows[first], {}, _is_spaced(path)
    for line, row in rows.items():
        if line > first and row != header:
            if any(row[len(header) :]):
                raise InputError(
                    f"{path}, line {line} has {len(row)} cells under {len(header)} headings. Give each "
                    "column a heading, and put quotes round any cell that holds a comma."
                )
            if spaced and len(row) < len(header) and files.matching(row[min(design, len(row) - 1)]):
                raise InputError(
                    f"{path}, line {line} has {len(row)} cells under {len(header)} headings, and spaces do "
                    "not show which is missing. Write NaN in its place."
                )
            body[line] = (row + [""] * len(header))[: len(header)]
    second = next(iter(body), None)
    if second and not _key(body[second][design]) and not any(map(_NUMERIC.fullmatch, body[second])):
        header = [
            f"{name} {unit}" if unit.strip("[(-)]") else name
            for name, unit in zip(header, body.pop(second), strict=True)
        ]
    return header, body, design


def _is_spaced(path: Path) -> bool:
    return delimiter_of(read_text(path, most_bytes=MOST_BYTES).split("\n")) == " "


def _mark_columns(header: list[str], rows: Rows, design: int, units: Mapping[str, str]) -> dict[int, str]:
    """Returns the columns that say whether each run succeeded, with the name under which each is read.

    A column that holds only words such as `converged` and `failed` is a status, whatever its heading.
    """
    marks = {}
    for at, cell in enumerate(header):
        name, cells = _known_name(cell.lstrip("# "), header, units), {row[at] for row in rows.values()} - {""}
        if at == design or (name in units and any(map(_NUMERIC.fullmatch, cells))):
            continue
        if declared_state({name: list(cells)}):
            marks[at] = name
        elif cells and name not in units and all(map(is_status_word, cells)):
            marks[at] = f"status ({name})"
    return marks


def _is_result(cell: str, name: str) -> bool:
    """A column such as `error` may hold a number for each run that worked, and a reason for the others."""
    return bool(_NUMERIC.fullmatch(cell)) and declared_state({name: cell}) is None


def _output_columns(
    path: Path, header: list[str], rows: Rows, others: set[int], units: Mapping[str, str]
) -> dict[str, int]:
    """Returns the columns that the caller names, and any more that hold as many numbers as words."""
    columns: dict[str, int] = {}
    for at, cell in enumerate(header):
        name = _known_name(cell.lstrip("# "), header, units)
        cells = [row[at] for row in rows.values() if row[at] and not _NO_VALUE.fullmatch(row[at].lower())]
        numeric = 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells) >= len(cells)
        if at in others or not (name in units or (numeric and not _LABEL.fullmatch(_key(cell)))):
            continue
        if name in columns:
            raise InputError(f"{path} has two columns for {name!r}. Rename or remove one.")
        columns[name] = at
    return columns


def _known_name(cell: str, header: list[str], units: Mapping[str, str]) -> str:
    """Returns the name in `units` that a heading stands for, or else the heading itself.

    A heading with another unit keeps its own name, so that drag counts are never taken for `cd`.
    """
    key = _key(cell)
    alike = [name for name, unit in units.items() if key in (_key(name), _key(f"{name} {unit}"))]
    return alike[0] if len(alike) == 1 and alike[0] not in header and "%" not in cell else cell


def _value(cell: str, name: str, numbers: Numbers, line: int) -> float:
    value = numbers.read(cell, line)
    if value is None and not _NO_VALUE.fullmatch(cell.lower()):
        raise InputError(
            f"{numbers.path}, line {line}: {cell!r} under {name!r} is not a number. Correct it, or write NaN "
            "if the run gave none."
        )
    return math.nan if value is None else value
