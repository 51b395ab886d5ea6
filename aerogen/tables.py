"""Reads and writes CSV tables, as spreadsheets save and open them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from aerogen.errors import InputError
from aerogen.files import publishing, read_text
from aerogen.numbers import cell_readings

MOST_BYTES = 2**27
_FORMULA_STARTS = tuple("=+-@\t\r")
_ROWS_TRIED = 200  # in finding the delimiter
_NOT_ROWS = ("# ", "sep=", "```", "\x1a")  # lines that start like this are remarks
_TOTALS = ("total", "totals", "grand total", "sum")
_END = "end of table"

Rows = dict[int, list[str]]  # the cells of each row that is not empty, by the line on which it starts


def write_table(path: Path, rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> None:
    """Writes a CSV file. `columns` come first, and then the others in the order that the rows give them."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    with publishing(path) as draft, draft.open("w", newline="", encoding="utf-8", errors="replace") as file:
        file.write(f"{table_line(names)}\r\n")
        file.writelines(f"{table_line(row.get(name, '') for name in names)}\r\n" for row in rows)


def table_line(cells: Iterable[object]) -> str:
    """One row without its line ending. A spreadsheet runs no cell of it as a formula."""
    csv.writer(line := io.StringIO()).writerow(map(_escape_formula, cells))
    return line.getvalue().removesuffix("\r\n")


def read_table(path: Path) -> Rows:
    """Cells are separated by tabs, semicolons, bars, commas or else spaces. A row of totals is left out."""
    lines = read_text(path, most_bytes=MOST_BYTES).split("\n")
    try:
        delimiter = lines[0][4] if re.fullmatch(r"sep=[\t;|,]", lines[0]) else delimiter_of(lines)
        if delimiter == " ":
            lines = [_uncommented(line.strip()) for line in lines]
        *rows, (line, last) = _split_rows([*lines, f'"{_END}"'], delimiter)
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}). Look for a quote that is not closed.") from error
    if last != [_END]:
        raise InputError(f"{path}, line {line}: a quote opens and is never closed. Close it or remove it.")
    rows = [(line, row) for line, row in rows if not _is_remark(row)]
    if len(rows) > 2 and heading(rows[-1][1][0]).rstrip(":") in _TOTALS:
        rows.pop()
    return dict(rows)


def heading(cell: str) -> str:
    """A header's cell, without the case, the spacing and the comment mark that people vary."""
    return " ".join(cell.lstrip("#").casefold().split())


def delimiter_of(lines: list[str]) -> str:
    """Returns what separates the cells of these lines: a tab, semicolon, bar or comma, or else a space.

    Beside another delimiter, commas are decimal marks, unless they alone make a regular table.
    """
    tried = list(islice((line for line in lines if line.strip() and line[:2] != "# "), _ROWS_TRIED))
    widths = {
        delimiter: [len(row) for _, row in _split_rows(tried, delimiter) if len(row) > 1]
        for delimiter in "\t;|,"
    }
    most = max(map(len, widths.values()))
    plain = (line.split() for line in tried if not set(line) & set(widths))
    if not most or most < sum(len(words) > 1 and bool(cell_readings(words[-1])) for words in plain):
        return " "
    best = next(delimiter for delimiter in widths if 2 * len(widths[delimiter]) > most or delimiter == ",")
    return "," if len(set(widths[","])) == 1 and len(widths[","]) > len(widths[best]) else best


def _uncommented(line: str) -> str:
    """Uncomments a header, as NumPy writes one.

    A comment that holds a number is a note or a disabled row, and is dropped.
    """
    if line[:2].rstrip() != "#":
        return line
    return "" if any(map(cell_readings, line.split())) else line[1:].lstrip()


def _is_remark(row: list[str]) -> bool:
    """Whether a row is a comment. One with several cells and no number may be the header, so it stays."""
    struck_out = row[0].startswith("# ") and any(map(cell_readings, row[1:]))
    return struck_out or (row[0].startswith(_NOT_ROWS) and not any(row[1:]))


def _split_rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader, start = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True), 1
    for row in reader:
        cells = [_unescape_formula(cell.strip()) for cell in row]
        if any(cells):
            yield start, cells
        start = reader.line_num + 1


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip("'").startswith(_FORMULA_STARTS) else cell


def _unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA_STARTS) else cell
