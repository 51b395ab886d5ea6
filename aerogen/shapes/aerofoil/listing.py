"""The points that a coordinate file lists, whatever surrounds them."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.shapes.kind import Array

SUFFIXES = (".dat", ".txt", ".csv", ".tsv", ".cor", ".xy")

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_ORDINATE = re.compile(r"[-+]?(?:\d*\.\d{3,}(?:e[-+]?\d+)?|[01](?:\.0*)?)")  # unlike a number in a note
_PRECISE = re.compile(r"(?<!\d)[01]?\.\d{4}")
_BRACKETED = re.compile(r"\(\s*[\d.]+\s*\)")
_PLAIN = str.maketrans({"(": " ", ")": " ", '"': " ", "d": "e", "\N{MINUS SIGN}": "-"})
_BLANK_ORDINATE = re.compile(r"\s*[\d.]+\s+\.{2,}\s*")  # as NACA's tables print one
_FEWEST = 5  # points in a run: fewer are numbers in a title or a note
_NEXT_ELEMENT = 999.0  # as both x and y, in the files of MSES
_OTHER_CURVES = ("camber line", "chord line")  # which airfoiltools.com lists after the surface

Run = list[tuple[int, list[float]]]  # the line number and the numbers of each row


def listed_points(path: Path) -> Array:
    """(n, 2) in the file's own order and units. Raises `ShapeError` with the cause."""
    lines = _text(path).splitlines()
    runs = _runs(lines)
    long = [index for index, run in enumerate(runs) if len(run) >= _FEWEST]
    if not long:
        raise ShapeError("it lists no coordinates. Each line should hold one point, as x and y.")
    rows = [row for run in runs[long[0] : long[-1] + 1] for row in run]
    _check_between(lines, [number for number, _ in rows])
    points = _without_counts(_plane(rows))
    if (points == _NEXT_ELEMENT).all(axis=1).any():
        raise ShapeError("it holds more than one element, parted by 999 999. List one element alone.")
    return points


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return data.decode("utf-16" if wide else "utf-8-sig", errors="replace")


def _runs(lines: list[str]) -> list[Run]:
    """Rows of numbers, parted wherever there are words."""
    runs: list[Run] = [[]]
    for number, line in enumerate(lines, start=1):
        fields = _fields(line)
        values = list(takewhile(_NUMBER.fullmatch, fields))
        if len(values) > 1 and (values == fields or all(map(_ORDINATE.fullmatch, values))):
            runs[-1].append((number, [float(value) for value in values]))
        elif line.strip(' ",;').lower() in _OTHER_CURVES and any(runs):
            break
        elif fields and not _BLANK_ORDINATE.fullmatch(line):
            runs.append([])
    return runs


def _check_between(lines: list[str], listed: list[int]) -> None:
    """A damaged point must not pass for a title or a note. `listed` numbers the lines that were read."""
    first, last = listed[0], listed[-1]
    for number in sorted(set(range(max(first - 1, 1), min(last + 1, len(lines)) + 1)) - set(listed)):
        line = lines[number - 1]
        fields = _fields(line)
        if first < number < last:
            damaged = any(map(_NUMBER.match, fields)) and len(fields) <= 3
        else:
            damaged = any(map(_PRECISE.search, fields)) and len(fields) <= 3
        if damaged and not _BLANK_ORDINATE.fullmatch(line):
            raise ShapeError(
                f"line {number}, {line.strip()[:40]!r}, is not a point. Correct it or remove it."
            )
    if sum(bool(_BRACKETED.search(line)) for line in lines[first - 1 : last]) >= _FEWEST:
        raise ShapeError("many of its numbers are in brackets. If they are negative, give them a minus sign.")


def _fields(line: str) -> list[str]:
    line = line.partition("# ")[0].lower().translate(_PLAIN)  # a comment, but not a spreadsheet's #N/A
    if "," not in line:
        return line.replace(";", " ").split()
    fields = [field.strip(",") for field in line.replace(";", " ").split() if field.strip(",")]
    if len(fields) > 1 and "." not in line:
        return [field.replace(",", ".") for field in fields]
    return line.replace(",", " ").replace(";", " ").split()


def _plane(rows: Run) -> Array:
    """The two columns that vary: CAD adds a constant third, and a spreadsheet may number the rows."""
    width = len(rows[len(rows) // 2][1])
    usual = [index for index, (_, values) in enumerate(rows) if len(values) == width]
    rows = rows[usual[0] : usual[-1] + 1]  # such as without MSES's four numbers for its domain
    for number, values in rows:
        if len(values) != width:
            raise ShapeError(f"line {number} has {len(values)} numbers, where the others have {width}.")
    table = np.array([values for _, values in rows])
    if not np.isfinite(table).all():
        raise ShapeError("it holds a number too large to be a coordinate.")
    if width > 2:
        steps = np.diff(table, axis=0)
        table = table[:, (steps != 0).any(axis=0) & (steps != 1).any(axis=0)]
    if table.shape[1] != 2:
        raise ShapeError(f"{table.shape[1]} of its columns vary. List one flat section, as x and y.")
    return table


def _without_counts(points: Array) -> Array:
    """Lednicer's form starts with the number of points on each surface."""
    counts = points[0]
    if counts.min() < 2 or (counts % 1).any():
        return points
    return points[1:] if counts.sum() == len(points) - 1 or counts.min() > points[1:, 1].max() * 4 else points
