"""Reads the points in an aerofoil coordinate file, and skips its titles, counts and notes."""

import csv
import re
from itertools import islice, takewhile
from pathlib import Path
from unicodedata import normalize

import numpy as np

from aerogen.errors import ShapeError
from aerogen.files import read_text
from aerogen.numbers import cell_readings, is_non_finite, parse_number, split_touching
from aerogen.shapes.aerofoil.contour import MOST_POINTS
from aerogen.shapes.aerofoil.point_tables import Rows, points_in
from aerogen.shapes.kind import Array
from aerogen.tables import delimiter_of

SUFFIXES = (".dat", ".txt", ".csv", ".tsv", ".cor", ".xy", ".af", ".afl", ".sldcrv", ".xyz")
MOST_BYTES = 2**24

_STARTS_AS_NUMBER = re.compile(r"[-+]?\.?\d")
# Unlike a number in a note, it has three decimals, or is an end of the chord.
_ORDINATE = re.compile(r"[-+]?(?:\d*\.\d{3,}(?:(?:[ed][-+]?|[-+])\d+)?|[01](?:\.0*)?)")
_PRECISE = re.compile(r"(?<!\d)[01]?\.\d{4}")
_PLAIN_POINT = re.compile(r"\s*-?\d*\.\d+\s+-?\d*\.\d+\s*", re.ASCII)
_TWO_NUMBERS = re.compile(r"\d[^\d.]+\d")
_TRAILING_MINUS = re.compile(r"\d*[.,]\d+-")
_WHOLE = re.compile(r"\d+\.?0?")
_SPACE_BETWEEN_NUMBERS = re.compile(r"(?<=\d),? +(?=[-+]?\d)")
_AERODYN_COUNT = re.compile(r'(?i)\s*(?:(\d+)|@\s*"?([^"]*?)"?)\s+NumCoords\b')
_POLAR = re.compile(r"(?i)\b(?:alpha|alfa|aoa)\b.*\bc_?l\b.*\bc_?d\b")
_BRACKETED = re.compile(r"\(\s*[\d.]+\s*\)")
_COMMENT = re.compile(r"#(?=[\s\d.-])|\s!")  # but not a spreadsheet's #N/A
_UNIT = re.compile(r"(?<=\d)(?:mm|cm|m|in)\b")  # as SolidWorks writes them
_PLAIN = str.maketrans(dict.fromkeys("()[]{}\x1a", " ") | {"\N{MINUS SIGN}": "-"})
_SEPARATORS = str.maketrans(dict.fromkeys("\"';|", " "))
_BLANK_ORDINATE = re.compile(r"\s*\d+(?:\.\d*)?\s+\.{2,}\s*")  # as NACA's tables print one
_UPPER = re.compile(r"(?i)upper|\btop|\b[yz]_?up?\b|extrados")
_Y_FIRST = re.compile(r"(?i)\b[yz]\b.*\bx\b")
_FEWEST = 5  # points in a run: fewer are numbers in a title or a note
_LINES_TRIED = 40  # in finding the delimiter
_LONGEST = 400  # characters of a line that are looked at
_OTHER_CURVES = ("camber line", "chord line")  # which airfoiltools.com lists after the surface


def listed_points(path: Path) -> Array:
    """Returns (n, 2) points in the file's own units. Raises `ShapeError` with the cause."""
    text = normalize("NFKC", read_text(path, most_bytes=MOST_BYTES))
    if text.count("\n") > 3 * MOST_POINTS:
        raise ShapeError(f"it has more than {MOST_POINTS:,} points, the limit. List fewer.")
    lines = [line[:_LONGEST] for line in text.split("\n")]
    lines = _aerodyn_coordinates(lines)
    delimiter = _delimiter(lines)
    fields = [_fields(line, delimiter) for line in lines]
    _drop_block_counts(fields)
    rows = _rows(lines, fields) or _rows(lines, fields := [_unlabelled(row) for row in fields])
    if not rows:
        raise ShapeError("it lists no coordinates. Each line should hold one point, as x and y.")
    _check_between(lines, fields, rows)
    if len(lines) in rows and _is_cut(fields[-_FEWEST:]):
        del rows[len(lines)]
    headings = " ".join(lines[: min(rows) - 1][-3:])
    if _POLAR.search(headings):
        raise ShapeError(
            "it is a polar, of lift and drag by angle of attack. Give the section's coordinates."
        )
    points = points_in(rows, names_upper=bool(_UPPER.search(headings)))
    return points[:, ::-1] if _Y_FIRST.search(headings) and np.ptp(points, axis=0).argmax() else points


def _aerodyn_coordinates(lines: list[str]) -> list[str]:
    """Blanks all but the outline in a file of AeroDyn's, where a polar may follow. Others are left alone."""
    start, count = next(
        ((n, m) for n, line in enumerate(lines) if (m := _AERODYN_COUNT.match(line))), (0, None)
    )
    if count is None:
        return lines
    if not int(count[1] or 0):
        where = f"The coordinates are in {count[2]}: give that file" if count[2] else "Give the coordinates"
        raise ShapeError(f"it is an AeroDyn polar, with no outline of its own. {where}.")
    below = [n for n in range(start + 1, len(lines)) if lines[n].strip() and lines[n].lstrip()[0] != "!"]
    # The first of those is a reference point.
    outline = set(takewhile(lambda n: "numtabs" not in lines[n].lower(), below[1:]))
    return [line if n in outline else "" for n, line in enumerate(lines)]


def _drop_block_counts(fields: list[list[str]]) -> None:
    """Blanks each line of whole numbers that counts the points in the block below it, or names that block."""
    points, counts = 0, []
    for index in reversed(range(len(fields))):
        row = fields[index]
        numbers = list(filter(_STARTS_AS_NUMBER.match, row))
        whole = bool(numbers) and all(map(_WHOLE.fullmatch, numbers))
        if whole and points > 1 and float(numbers[0]) == points:
            counts.append(index)
            points = 0
        elif len(numbers) > 1:
            points += 1
        elif whole and row[0].rstrip(":=").isalpha() and not is_non_finite(row[0]):  # such as "Curve 2"
            fields[index], points = row[:1], 0
    for index in counts:
        # "100 0" above 100 more points is a trailing edge, unless other blocks are counted too.
        if len(counts) > 1 or sum(bool(_WHOLE.fullmatch(field)) for field in fields[index]) == 1:
            fields[index] = []


def _rows(lines: list[str], fields: list[list[str]]) -> Rows:
    """The rows of numbers from the first long run of them to the last. Words end a run."""
    runs: list[Rows] = [{}]
    for number, (line, row) in enumerate(zip(lines, fields, strict=True), start=1):
        values = _leading_numbers(row)
        if len(values) > 1 and (len(values) == len(row) or all(map(_ORDINATE.fullmatch, row[: len(values)]))):
            runs[-1][number] = values
        elif line.strip(' \t",;').lower() in _OTHER_CURVES and any(runs):
            break
        elif row and runs[-1] and not _BLANK_ORDINATE.fullmatch(line):
            runs.append({})
    long = [index for index, run in enumerate(runs) if len(run) >= _FEWEST]
    kept = runs[long[0] : long[-1] + 1] if long else []
    return {number: row for run in kept for number, row in run.items()}


def _unlabelled(row: list[str]) -> list[str]:
    """Removes a row's words, for files in which every point has a label before or after it."""
    numbers = [field for field in row if parse_number(field) is not None]
    return numbers if len(numbers) > 1 and len(row) <= len(numbers) + 2 else row


def _check_between(lines: list[str], fields: list[list[str]], rows: Rows) -> None:
    """Refuses a damaged point, which would otherwise be skipped as a title or a note."""
    first, last = min(rows), max(rows)
    width = max(3, len(fields[first - 1]))
    for number in sorted(set(range(max(first - 1, 1), min(last + 1, len(lines)) + 1)) - set(rows)):
        line, row = lines[number - 1], fields[number - 1]
        if first < number < last:
            damaged = any(map(_STARTS_AS_NUMBER.match, row))
        else:
            beside = rows[first if number < first else last]
            damaged = any(_PRECISE.search(field) or _is_near(field, beside) for field in row)
        if damaged and len(row) <= width and not _BLANK_ORDINATE.fullmatch(line):
            raise ShapeError(
                f"line {number}, {line.strip()[:40]!r}, is not a point. Correct it or remove it."
            )
    if sum(bool(_BRACKETED.search(line)) for line in lines[first - 1 : last]) >= _FEWEST:
        raise ShapeError("many of its numbers are in brackets. If they are negative, give them a minus sign.")


def _is_near(field: str, point: list[float]) -> bool:
    if not (_ORDINATE.fullmatch(field) and len(field.partition(".")[2]) > 2):
        return False
    return min(abs((parse_number(field) or 0) - value) for value in point) < 0.02 * max(map(abs, point))


def _is_cut(ending: list[list[str]]) -> bool:
    """Whether a last line with no line ending is half written: its last number alone lacks decimals."""
    *before, last = ([len(field.partition(".")[2]) for field in row] for row in ending)
    return all(row == before[0] for row in before) and last[:-1] == before[0][:-1] and last < before[0]


def _delimiter(lines: list[str]) -> str:
    """Returns the table's delimiter, or a space if commas are decimal marks in space-separated numbers."""
    numeric = list(islice((line.strip() for line in lines if _TWO_NUMBERS.search(line)), _LINES_TRIED))
    if set("".join(numeric)).isdisjoint("\t;|,"):
        return " "
    try:
        delimiter = delimiter_of(numeric)
        tabbed = [_SPACE_BETWEEN_NUMBERS.sub("\t", line) for line in numeric]
        return " " if delimiter == "," and delimiter_of(tabbed) == "\t" else delimiter
    except csv.Error:
        return " "


def _fields(line: str, delimiter: str) -> list[str]:
    """Splits a line into words and numbers, at the delimiter or any other usual separator.

    Decimal commas become points.
    """
    if _PLAIN_POINT.fullmatch(line):  # nearly every line of most files
        return line.split()
    line = _COMMENT.split(line, 1)[0].lower().translate(_PLAIN)
    line = _UNIT.sub("", line) if "m" in line or "n" in line else line
    if delimiter == " ":
        cells = line.split()
    else:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [field for cell in cells for field in _in_cell(cell.strip().strip(","))]


def _in_cell(cell: str) -> list[str]:
    if parse_number(cell, decimal_comma=True) is not None:
        return [cell.replace(",", ".")]
    if "%" not in cell and (readings := cell_readings(cell)):  # with marks between its thousands
        return [repr(readings.get(",", readings.get(".")))]
    if _TRAILING_MINUS.fullmatch(cell):
        return _in_cell(f"-{cell[:-1]}")
    words = split_touching(cell.translate(_SEPARATORS))
    parts = cell.split(",") if words == [cell] else words
    return parts if parts == [cell] else [field for part in parts if part for field in _in_cell(part)]


def _leading_numbers(row: list[str]) -> list[float]:
    numbers = []
    for field in row:
        if (value := parse_number(field)) is None:
            break
        numbers.append(value)
    return numbers
