"""Reads named columns from one file that a solver wrote: a history, a screen log or final values."""

import math
import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import groupby, islice
from pathlib import Path

from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.external.history_header import (
    TECPLOT_BLOCKS,
    Counter,
    Header,
    best_header,
    find_header,
    is_numeric,
    possible_headers,
)
from aerogen.evaluators.external.job import UnreadableResultsError
from aerogen.evaluators.failure_marks import UnclearMarkError, declared_failure
from aerogen.files import read_text
from aerogen.numbers import Numbers, is_non_finite, parse_number, split_touching

MOST_BYTES = 256 << 20
_ROWS_TRIED = 10  # in choosing between the ways to read a header
_SURELY_A_TABLE = 20  # rows of numbers
_QUOTED_WORDS = re.compile(r'(?<![^\s,;|(])"[^"]*[a-cf-z_][^"]*"', re.IGNORECASE)
# A transient run's screen log gives the time on a line of its own. Fluent does so after each time step's
# iterations, and STAR-CCM+ before them.
_TIME_AFTER = re.compile(r"\s*Flow time = ([-+.\deE]+)")
_TIME_BEFORE = re.compile(r"\s*TimeStep +\d+: Time +([-+.\deE]+)")
_NOT_A_ROW = re.compile(r"\s*(?:[#%!]|//|\*{25}|\d+ more time steps?\b)|.*=")


@dataclass(frozen=True, slots=True)
class Row:
    path: Path
    line: int
    values: tuple[float, ...]  # NaN where a cell is no number
    counters: dict[Counter, float]
    fault: str = ""  # why a value is NaN


@dataclass(frozen=True)
class HistoryTable:
    path: Path
    sections: list[list[Row]]  # the rows under each header, since a restart may write the header again
    is_history: bool  # it counts iterations or breaks off, so even a single row is no final answer
    failure: str | None  # the reason, if its last row says that the run failed


@dataclass
class _Section:
    header: Header
    cells: dict[int, list[str]] = field(default_factory=dict)  # of each row, by its line
    messages: int = 0  # lines under the header that hold numbers, and are no rows


def read_columns(path: Path, names: Sequence[str]) -> HistoryTable:
    """Reads the rows under each header that holds all of `names`.

    Raises `UnreadableResultsError` if the file holds numbers in a layout that cannot be read.
    """
    try:
        lines = read_text(path, most_bytes=MOST_BYTES).split("\n")
    except InputError as error:
        raise (UnreadableResultsError if path.exists() else EvaluationError)(str(error)) from error
    sections = _sections(lines, names)
    if not sections:
        raise _missing_column(path, lines, names)
    if not any(section.cells for section in sections) and sections[-1].messages and _holds_a_table(lines):
        raise UnreadableResultsError(
            f"{path} has numbers under its header, but no rows that match its columns."
        )
    is_history = any(section.header.starts_with_counter() for section in sections)
    sections = [section for section in sections if section.cells]
    if sections and _ends_half_written(sections[-1], lines, names):
        sections[-1].cells.popitem()
        sections, is_history = [section for section in sections if section.cells], True
    if not sections:
        return HistoryTable(path, [], is_history, None)
    _check_layout(path, sections[-1], names)
    rows = _with_logged_times([list(_rows(path, section, names)) for section in sections], lines)
    return HistoryTable(path, rows, is_history, _declared_failure(path, sections[-1], names))


def _sections(lines: list[str], names: Sequence[str]) -> list[_Section]:
    """Finds each header that has `names`, and its rows. Messages and other tables may lie between them."""
    numeric = [_has_numbers(text) and not all(name in text for name in names) for text in lines]
    sections: list[_Section] = []
    header, words = None, [word for name in names for word in re.findall(r"[^\W_]{2,}", name)[:1]]
    for has_numbers, group in groupby(range(len(lines)), numeric.__getitem__):
        places = list(group)
        if has_numbers:
            if header is not None:
                _add_rows(sections[-1], {at + 1: lines[at] for at in places})
            continue
        block, end = lines[places[0] : places[-1] + 1], places[-1] + 1
        text = "\n".join(block)
        below = [lines[at] for at in range(end, min(end + _ROWS_TRIED, len(lines))) if numeric[at]]
        may_have_names = "(pressure" in text or all(word in text for word in words)
        found = find_header(block, below, names) if may_have_names else None
        if found and (header is None or found.counters() or not header.counters()):
            sections.append(_Section(header := found))
        elif header is not None and below and text.strip() and _heads_another_table(block, below):
            header = None
    return [_without_footers(section) for section in sections]


def _has_numbers(text: str) -> bool:
    if _NOT_A_ROW.match(text):
        return False
    words = re.findall(r'[^\s,;|()"]+', _QUOTED_WORDS.sub("", text) if '"' in text else text)
    return any(is_numeric(part) for word in words for part in split_touching(word)[:1])


def _heads_another_table(block: list[str], below: list[str]) -> bool:
    other = best_header(possible_headers(block), below[:1])
    if other is None or len(other.names) < 2 or not other.starts_with_counter():
        return False
    return other.fits(cells := other.split(below[0])) and is_numeric(cells[0])


def _add_rows(section: _Section, lines: dict[int, str]) -> None:
    """Adds a run of lines that hold numbers, without the solver's messages among them."""
    header, above = section.header, ""
    if header.may_wrap:
        lines = _unwrapped(lines, header)
    for line, text in lines.items():
        cells = header.split(text, above)
        if header.fits(cells):
            above = text if len(text.split()) == len(cells) else above
            is_row = any(parse_number(cell, decimal_comma=True) is not None for cell in cells)
            is_row = is_row or header.delimiter != " " or all(map(is_numeric, cells))
        else:
            is_row = bool(cells) and is_numeric(cells[0]) and 2 * sum(map(is_numeric, cells)) >= len(cells)
        if is_row:
            section.cells[line] = cells
        else:
            section.messages += 1


def _unwrapped(lines: dict[int, str], header: Header) -> dict[int, str]:
    """Joins the lines of each row, if the first row runs over several."""
    width, counts = len(header.names), [len(header.split(text)) for text in islice(lines.values(), 100)]
    per_row = next((n for n in range(1, len(counts) + 1) if sum(counts[:n]) >= width), 1)
    if per_row == 1 or sum(counts[:per_row]) != width:
        return lines
    numbers, texts = list(lines), [text.replace(",", " ") for text in lines.values()]
    return {
        numbers[at : at + per_row][-1]: " ".join(texts[at : at + per_row])
        for at in range(0, len(texts), per_row)
    }


def _without_footers(section: _Section) -> _Section:
    """Where rows start with a number, one that does not is a footer, such as a row of means."""
    blank_is_footer = 0 in section.header.counters().values()
    kept = {
        line: cells
        for line, cells in section.cells.items()
        if cells[0][:1].isdigit() or is_numeric(cells[0]) or not (cells[0] or blank_is_footer)
    }
    return replace(section, cells=kept or section.cells)


def _ends_half_written(section: _Section, lines: list[str], names: Sequence[str]) -> bool:
    """Whether the last row lacks cells, or stops inside a wanted number, as 1.29 of 1.29e-02 does."""
    header, (line, cells), *earlier = section.header, *islice(reversed(section.cells.items()), 3)
    is_unfinished = line == len(lines)
    if len(cells) < len(header.names):
        return is_unfinished or (bool(earlier) and header.fits(earlier[0][1]))
    is_wanted = any(len(header.names) - 1 in header.columns_of(name) for name in names)
    if not (is_unfinished and is_wanted and len(earlier) == 2) or is_non_finite(cells[-1]):
        return False
    last, whole = cells[-1].lstrip("+-").lower(), earlier[0][1][-1].lstrip("+-").lower()
    return len(last) < len(whole) or ("e" in whole and "e" not in last)


def _check_layout(path: Path, section: _Section, names: Sequence[str]) -> None:
    """A fault in one row is the run's, but the same fault in all of the last rows is in the layout."""
    header, last = section.header, list(islice(reversed(section.cells.items()), 3))
    for name in names:
        if header.names.count(name) > 1:
            raise UnreadableResultsError(f"{path} has more than one column {name!r}. Give each its own name.")
        at = header.columns_of(name)[0]
        if len(last) > 1 and all(header.fits(row) and not row[at] for row in section.cells.values()):
            raise UnreadableResultsError(f"{path} has nothing in its column {name!r}.")
    line, cells = last[0]
    if not any(header.fits(row) for _, row in last):
        raise UnreadableResultsError(
            f"{path}, line {line} has {len(cells)} cells under {len(header.names)} headings "
            f"({', '.join(header.names)[:300]}), so its columns cannot be told apart."
        )


def _rows(path: Path, section: _Section, names: Sequence[str]) -> Iterator[Row]:
    header, counters = section.header, section.header.counters()
    columns = [header.columns_of(name) for name in names]
    whole = {line: cells for line, cells in section.cells.items() if header.fits(cells)}
    used = [*(at for each in columns for at in each), *counters.values()]
    numbers = Numbers.of(path, (cells[at] for cells in whole.values() for at in used))

    def number(line: int, at: int) -> float:
        cell = whole[line][at]
        try:  # brackets are a vector's here, and never a spreadsheet's minus sign
            value = None if cell.startswith("(") else numbers.read(cell, line)
        except InputError as error:
            raise UnreadableResultsError(str(error)) from None
        return math.nan if value is None else value

    for name, (at, *_) in zip(names, columns, strict=True):
        last = {line: whole[line][at] for line in islice(reversed(whole), 3)}
        if last and all(_is_unknown_number(cell) and math.isnan(number(n, at)) for n, cell in last.items()):
            line = max(last)
            raise UnreadableResultsError(
                f"{path}, line {line}: {last[line][:40]!r} under {name!r} cannot be read as a number."
            )
    unsampled = _unsampled([(line, all(cells[each[0]] for each in columns)) for line, cells in whole.items()])
    for line, cells in section.cells.items():
        if line in unsampled:
            continue
        if line not in whole:
            fault = f"it has {len(cells)} cells, not {len(header.names)}"
            yield Row(path, line, (math.nan,) * len(names), {}, fault)
            continue
        values = tuple(sum(number(line, at) for at in each) for each in columns)
        faults = (
            f"{name} is {' + '.join(cells[at] for at in each)[:40]!r}"
            for name, each, value in zip(names, columns, values, strict=True)
            if not math.isfinite(value)
        )
        counts = {
            counter: value for counter, at in counters.items() if math.isfinite(value := number(line, at))
        }
        yield Row(path, line, values, counts, next(faults, ""))


def _unsampled(is_filled: list[tuple[int, bool]]) -> set[int]:
    """Returns the lines that a monitor left blank because it writes only every so many iterations."""
    runs = [(filled, [line for line, _ in run]) for filled, run in groupby(is_filled, lambda row: row[1])]
    gaps = [lines for filled, lines in runs if not filled]
    is_regular = len(gaps) > 3 and len(gaps[-1]) <= len(gaps[-2]) == len(gaps[-3])
    return {line for gap in gaps for line in gap} if is_regular else set()


def _is_unknown_number(cell: str) -> bool:
    return any(map(str.isdigit, cell)) and not is_non_finite(cell)


def _with_logged_times(sections: list[list[Row]], lines: list[str]) -> list[list[Row]]:
    """Gives each iteration in a transient run's screen log the time of its step."""
    for pattern, side in ((_TIME_AFTER, 0), (_TIME_BEFORE, -1)):
        found = ((line, pattern.match(text)) for line, text in enumerate(lines, 1))
        times = {
            line: time for line, match in found if match and (time := parse_number(match[1])) is not None
        }
        if places := list(times):
            steps = ((row, bisect(places, row.line) + side) for rows in sections for row in rows)
            return [
                [
                    replace(row, counters={"time": times[places[at]]})
                    for row, at in steps
                    if 0 <= at < len(places)
                ]
            ]
    return sections


def _declared_failure(path: Path, section: _Section, names: Sequence[str]) -> str | None:
    line, cells = next(reversed(section.cells.items()))
    try:
        reason = declared_failure(dict(zip(section.header.names, cells, strict=False)), names)
    except UnclearMarkError as error:
        raise UnreadableResultsError(f"{path}, line {line}: {error}") from None
    return reason and f"{path}, line {line}: {reason}"


def _holds_a_table(lines: list[str]) -> bool:
    """Whether many lines hold numbers, unlike those of a log that ends before the first iteration."""
    filled = [text for text in lines if text.strip() and not text.lstrip().startswith("#")]
    rows = sum(_has_numbers(text.replace("=", " ")) for text in filled)
    return rows >= _SURELY_A_TABLE or 0 < len(filled) <= 3 * rows


def _missing_column(path: Path, lines: list[str], names: Sequence[str]) -> EvaluationError:
    """A file with no table at all is the run's fault, since a solver may stop before it writes one."""

    def nearest(name: str, known: list[str]) -> list[str]:
        lower = {column.lower(): column for column in known}
        return [lower[near] for near in get_close_matches(name.lower(), lower, n=1, cutoff=0.5)]

    error = UnreadableResultsError if _holds_a_table(lines) else EvaluationError
    if any(map(TECPLOT_BLOCKS.search, lines)):
        return error(f"{path} is in Tecplot's BLOCK format, and only its POINT format can be read.")
    headers, block = [], list[str]()
    for has_numbers, group in islice(groupby(lines, _has_numbers), 400):
        texts = list(group)
        if has_numbers:
            headers.append(best_header(possible_headers(block), texts[:_ROWS_TRIED]))
        block = [] if has_numbers else texts
    headers.append(best_header(possible_headers(block), []))
    known = max(
        filter(None, headers),
        key=lambda header: (
            sum(len(nearest(name, header.offered)) for name in names),
            bool(header.counters()),
        ),
        default=None,
    )
    if known is None:
        return error(f"{path} has no line of column names above its numbers.")
    name = next((name for name in names if name not in known.offered), names[0])
    hint = "".join(f" Did you mean {near!r}?" for near in nearest(name, known.offered) if near != name)
    return error(f"{path} has no column {name!r}.{hint} It has: {', '.join(known.offered)[:600]}.")
