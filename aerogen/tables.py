"""CSV tables, as spreadsheets save and open them."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from aerogen.errors import InputError
from aerogen.files import publishing


def write_table(path: Path, rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> None:
    """`columns` come first, then the others as they are met. A spreadsheet runs no cell as a formula."""
    names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    with publishing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, names))
        writer.writerows([_inert(row.get(name, "")) for name in names] for row in rows)


def read_table(path: Path) -> dict[int, list[str]]:
    """The rows that are not empty, by line number. Cells are parted by commas, semicolons or tabs."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    # Commas come last: beside semicolons or tabs they are decimal marks.
    delimiter = next(
        (mark for mark in "\t;" if 2 * sum(mark in line for line in lines) > sum(map(bool, lines))), ","
    )
    reader = csv.reader(lines, delimiter=delimiter)
    return {
        line: [cell.strip() for cell in row] for line, row in enumerate(reader, 1) if "".join(row).strip()
    }


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
