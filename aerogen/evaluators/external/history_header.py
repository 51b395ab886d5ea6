"""Finds the column names of a solver's history, and splits its rows to match them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Literal

from aerogen.numbers import is_non_finite, parse_number, split_touching
from aerogen.tables import delimiter_of

Counter = Literal["time", "step", "outer iteration", "iteration"]
# The usual headings of each counter, from the outermost loop to the innermost, without spaces or units.
COUNTERS: dict[Counter, str] = {
    "time": r"(flow|phys|physical|cur|current|sol|solution|sim|simulation|simulated)?time(s|sec|ms)?|zeit|t",
    "step": r"n?(time)?step(no|number)?|timeiter(ation)?|nt",
    "outer iteration": r"outeriter(ation)?",
    "iteration": r"(inner|sub|ext|solver|n)?(it|itr|iter|iteration|cycle|cyc)(no|num|number)?",
}
_LINES_TRIED = 20  # above a row, in looking for its header
_LONGEST = 100_000  # characters in a header's line
_COMMENT_MARK = re.compile(r"^\s*(?:[#%!]+|//) *")
_ROW_COUNT = re.compile(r"^\s*\d+ (?=it\s)")  # CFL3D starts its header with the number of rows
_VARIABLES = re.compile(r"\s*variables\s*=", re.IGNORECASE)  # Tecplot's list of names
TECPLOT_BLOCKS = re.compile(r"\b(f|datapacking)\s*=\s*block", re.IGNORECASE)  # one column after another
_RULE = re.compile(r"[\s#%!|+*=_-]*")
# OpenFOAM brackets its vectors, and Fluent its header; but Cd(f) is a name.
_WORD = re.compile(r'"([^"]*)"|((?:[^\s"()]|(?<=\w)\([^\s()]*\))+)')
_WORD_WITH_UNIT = re.compile(r"\S+(?: Monitor)?(?: [(\[][^\s)\]]*[)\]])?")
_VECTOR_GROUP = re.compile(r"(\w+)\((pressure[\w, ]*)\)")  # OpenFOAM.org's forces(pressure viscous)
_VECTOR_CELL = re.compile(r'[^\s(),;"]+')


@dataclass(frozen=True)
class Header:
    """The names of a table's columns."""

    names: list[str]
    delimiter: str
    derived: Mapping[str, list[int]] = field(default_factory=dict)  # further names, each a sum of columns
    may_wrap: bool = False  # a row may run over several lines, as in Tecplot's format

    @property
    def offered(self) -> list[str]:
        """Every name that can be asked for."""
        return [name for name in (*self.derived, *self.names) if name]

    def columns_of(self, name: str) -> list[int]:
        return [self.names.index(name)] if name in self.names else self.derived[name]

    def counters(self) -> dict[Counter, int]:
        """Returns the column of each kind of counter that the headings name."""
        keys = [re.sub(r":.*|[(\[].*|[^a-z]", "", name.lower()) for name in self.names]
        found: dict[Counter, int] = {}
        for at, key in enumerate(keys):
            is_wall_clock = self.names[at] == "Time(sec)" and any(key.endswith("iter") for key in keys)  # SU2
            if is_wall_clock or self.names[at] == "T" or (key == "t" and at > 1):  # T is a temperature
                continue
            for counter, pattern in COUNTERS.items():
                if re.fullmatch(pattern, key):
                    found.setdefault(counter, at)
        return found

    def starts_with_counter(self) -> bool:
        """Whether it heads a history. A table of final values may have a column of iterations further on."""
        return int(self.names[0].lower() in ("", "grid", "grid level")) in self.counters().values()

    def fits(self, cells: Sequence[str]) -> bool:
        return len(cells) >= len(self.names) and not any(cells[len(self.names) :])

    def split(self, row: str, above: str = "") -> list[str]:
        """Returns a row's cells. The whole row `above` it shows where columns of fixed width end."""
        if self.derived:
            return _VECTOR_CELL.findall(row)
        if self.delimiter != " " and self.delimiter in row:
            return _split(row, self.delimiter)
        if self.fits(cells := _split(row, " ")):
            return cells
        return next(filter(self.fits, _other_splits(row, above)), cells)


def is_numeric(cell: str) -> bool:
    """Whether it holds a number, or what a program writes for one that overflowed."""
    return parse_number(cell, decimal_comma=True) is not None or is_non_finite(cell)


def find_header(lines: Sequence[str], rows: Sequence[str], names: Sequence[str]) -> Header | None:
    """Returns the header in `lines` that has all of `names`, and best fits the `rows` that follow."""
    having = (header for header in possible_headers(lines) if set(names) <= set(header.offered))
    return best_header(having, rows)


def best_header(headers: Iterator[Header], rows: Sequence[str]) -> Header | None:
    def merit(header: Header) -> tuple[bool, bool]:
        fits = header.may_wrap or any(header.fits(header.split(row)) for row in rows)
        return fits, header.starts_with_counter()

    return max(headers, key=merit, default=None)


def possible_headers(lines: Sequence[str]) -> Iterator[Header]:
    """Yields each way to read a header from these lines, the likeliest first."""
    if any(map(TECPLOT_BLOCKS.search, lines)):
        return iter(())
    texts = [_COMMENT_MARK.sub("", line[:_LONGEST]) for line in lines if not _RULE.fullmatch(line)]
    texts = [_ROW_COUNT.sub("", text).rstrip(" \t;,\\") for text in texts]
    readings = [_readings(text) for text in texts[-_LINES_TRIED:] if not _VARIABLES.match(text)]
    headers = [*_tecplot_headers(texts), *(header for line in reversed(readings) for header in line)]
    for upper, lower in reversed(list(pairwise(readings))):
        headers += [_stacked(a, b) for a in upper for b in lower if len(a.names) == len(b.names)]
    for first in reversed(range(len(readings) - 1)):  # one list of names, wrapped over several lines
        names = [name for line in readings[first:] for name in line[0].names]
        headers.append(Header(names, readings[first][0].delimiter))
    return (header for header in headers if any(header.names) and not any(map(is_numeric, header.names)))


def _readings(text: str) -> list[Header]:
    """Returns the ways to split one line into names."""
    if _VECTOR_GROUP.search(text):
        return [_vector_header(text)]
    delimiter = delimiter_of([text])
    headers = [Header(_split(text, delimiter), delimiter)] if delimiter != " " else []
    for names in (_split(text, " "), re.split(r"\s{2,}", text.strip()), _WORD_WITH_UNIT.findall(text)):
        # Fluent prints two values under this heading: the time left and the iterations left.
        headers.append(Header([*names, ""] if names[-1:] == ["time/iter"] else names, " "))
    return headers


def _stacked(upper: Header, lower: Header) -> Header:
    """Each name runs over two lines, such as Drag above coefficient."""
    names = [f"{top} {bottom}".strip() for top, bottom in zip(upper.names, lower.names, strict=True)]
    return Header(names, upper.delimiter)


def _tecplot_headers(texts: Sequence[str]) -> Iterator[Header]:
    """Tecplot's names run from VARIABLES= to the next record, on any number of lines."""
    for at, text in reversed(list(enumerate(texts))):
        if start := _VARIABLES.match(text):
            more = takewhile(lambda line: not re.match(r"(?i)\s*(zone\b|\w[\w ]*=)", line), texts[at + 1 :])
            listed = " ".join([text[start.end() :], *more])
            names = [quoted.strip() or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,"]+)', listed)]
            yield Header(names, ",", may_wrap=True)
            return


def _vector_header(text: str) -> Header:
    """OpenFOAM.org heads several vectors with one name, and leaves their sum to the reader."""
    names: list[str] = []
    sums: dict[str, list[int]] = {}
    for group, listed, plain in re.findall(f"{_VECTOR_GROUP.pattern}|({_VECTOR_CELL.pattern})", text):
        if plain:
            names.append(plain)
            continue
        parts, first = re.findall(r"\w+", listed), len(names)
        names += [f"{group}_{part}_{axis}" for part in parts for axis in "xyz"]
        for offset, axis in enumerate("xyz"):
            sums[f"{group}_{axis}"] = list(range(first + offset, len(names), 3))
            if group == "forces":  # OpenFOAM.com's name for it
                sums[f"total_{axis}"] = sums[f"{group}_{axis}"]
    return Header(names, " ", sums)


def _split(text: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        is_plain = "(" not in text and '"' not in text
        return text.split() if is_plain else [quoted or bare for quoted, bare in _WORD.findall(text)]
    if delimiter == "|":  # a table that is drawn on the screen has a bar at each side
        text = text.strip().removeprefix("|").removesuffix("|")
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a cell too long to belong to a table
        return []
    return [cell.strip().strip('"') for cell in cells]  # a spreadsheet keeps SU2's padded quotes as text


def _other_splits(row: str, above: str) -> Iterator[list[str]]:
    """Yields the cells of a row whose columns touch, or whose delimiter is not its header's."""
    yield split_touching(row)
    if len(row.rstrip()) == len(above.rstrip()):
        ends = [0, *(word.end() for word in re.finditer(r"\S+", above))]
        if all(map(is_numeric, cells := [row[start:end].strip() for start, end in pairwise(ends)])):
            yield cells
    if all(map(is_numeric, cells := _split(row, delimiter_of([row[:_LONGEST]])))):
        yield cells
