"""Joins the pieces of a restarted run into one history, with one row to a time step or iteration."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from glob import escape
from itertools import pairwise
from pathlib import Path

from aerogen.errors import EvaluationError
from aerogen.evaluators.external.history_header import COUNTERS, Counter
from aerogen.evaluators.external.history_table import HistoryTable, Row, read_columns
from aerogen.evaluators.external.job import UnreadableResultsError
from aerogen.numbers import parse_number

_MOST_STEPS_BACK = 0.25  # the share of a counter's changes that restarts may explain


@dataclass(frozen=True)
class History:
    """A whole run, in the order of simulated time."""

    rows: list[Row]
    times: list[float] | None  # of each row, if the run counts time
    has_inner_iterations: bool  # each row is the last iteration of a time step
    last_file: HistoryTable


def reruns_of(path: Path) -> list[Path]:
    """Run again from one time, OpenFOAM leaves 0/coefficient.dat alone and writes 0/coefficient_0.dat."""
    rerun = path.with_name(f"{path.stem}_{path.parent.name}{path.suffix}")
    return [rerun] if parse_number(path.parent.name) is not None and rerun.is_file() else []


def continuations_of(path: Path) -> list[Path]:
    """Returns the files in which a restarted solver goes on with this history.

    OpenFOAM begins a folder named for the time of the restart, and SU2 a file such as history_00100.csv.
    """
    found = list(path.parent.glob(f"{escape(path.stem)}_{'[0-9]' * 5}{escape(path.suffix)}"))
    if "postProcessing" in path.parts[-5:-2] and (start := parse_number(path.parent.name)) is not None:
        others = path.parent.parent.glob(f"*/{escape(path.name)}")
        found += [other for other in others if (parse_number(other.parent.name) or -math.inf) > start]
    return [*found, *(rerun for file in (path, *found) for rerun in reruns_of(file))]


def read_history(paths: Iterable[Path], names: Sequence[str]) -> History:
    """Reads the files of one run. Where a restart goes back in time, its rows replace the earlier ones."""
    tables = _read_all(
        sorted({file for path in paths for file in (path, *reruns_of(path))}, key=_by_name), names
    )
    tables = [table for table in tables if table.sections] or tables[:1]
    counter = _outermost_counter([section for table in tables for section in table.sections])
    if counter is None:  # tables of final values, which have no order but that of their writing
        last = max(reversed(tables), key=lambda table: table.path.stat().st_mtime_ns)
        rows = [row for section in last.sections for row in section]
        return History(rows[::-1] if _is_newest_first(rows) else rows, None, False, last)

    tables.sort(key=lambda table: min(_span(section, counter)[0] for section in table.sections))
    _refuse_separate_runs(tables, counter)
    rows, positions, repeats = [], list[float](), 0
    for row in (row for table in tables for section in _in_order(table.sections, counter) for row in section):
        previous = positions[-1] if positions else -math.inf
        position = row.counters.get(counter, math.nextafter(previous, math.inf))
        repeats += position == previous
        while positions and positions[-1] >= position:
            del rows[-1], positions[-1]
        rows.append(row)
        positions.append(position)
    is_timed = counter == "time" and counter in rows[0].counters
    return History(rows, positions if is_timed else None, repeats >= len(rows), tables[-1])


def _read_all(paths: Sequence[Path], names: Sequence[str]) -> list[HistoryTable]:
    """A pattern may also match files of another sort, and the empty file of a restart that had no work."""
    tables, errors = [], {}
    for path in paths:
        try:
            tables.append(read_columns(path, names))
        except EvaluationError as error:
            errors[path] = error
    series = {_series(table.path) for table in tables}
    for path, fault in errors.items():
        if not tables or (isinstance(fault, UnreadableResultsError) and _series(path) in series):
            raise fault
    return tables


def _outermost_counter(sections: list[list[Row]]) -> Counter | None:
    """Returns the outermost loop that advances. A steady run's time stands still, and a step size wanders."""
    for counter in COUNTERS:
        counts = [[row.counters[counter] for row in rows if counter in row.counters] for rows in sections]
        every = [count for section in counts for count in section]
        if len(set(every)) < 2 or 2 * len(every) <= sum(map(len, sections)):
            continue
        forwards = [b > a for section in counts for a, b in pairwise(section) if a != b]
        is_whole = counter == "time" or all(count.is_integer() for count in every)
        if is_whole and forwards.count(False) <= _MOST_STEPS_BACK * len(forwards):
            return counter
    return None


def _is_newest_first(rows: list[Row]) -> bool:
    return any(
        all(a.counters.get(counter, -math.inf) > b.counters.get(counter, math.inf) for a, b in pairwise(rows))
        for counter in COUNTERS
    )


def _span(rows: list[Row], counter: Counter) -> tuple[float, float]:
    counts = [row.counters[counter] for row in rows if counter in row.counters]
    return min(counts, default=math.inf), max(counts, default=math.inf)


def _in_order(sections: list[list[Row]], counter: Counter) -> list[list[Row]]:
    """Sorts pieces that were joined in the order of their names: 0, 1000, 200. A rerun keeps its place."""
    ordered = sorted(sections, key=lambda rows: _span(rows, counter))
    spans = [_span(rows, counter) for rows in ordered]
    is_chain = all(
        a[0] < b[0] and a[1] - b[0] < (a[1] - a[0]) / 2 and a[1] < b[1] for a, b in pairwise(spans)
    )
    return ordered if is_chain else sections


def _refuse_separate_runs(tables: list[HistoryTable], counter: Counter) -> None:
    for first, second in pairwise(tables):
        same_start = _span(first.sections[0], counter)[0] == _span(second.sections[0], counter)[0]
        if same_start and _series(first.path) != _series(second.path):
            raise UnreadableResultsError(
                f"{first.path} and {second.path} start at the same {counter}, so they are not pieces of one "
                "run. Name only the one that holds the results."
            )


def _series(path: Path) -> str:
    """The files of a restarted run differ only in the numbers in their paths."""
    return re.sub(r"[-_.]?\d[-_.\de]*(?<![.e])", "", str(path))


def _by_name(path: Path) -> list[str | int]:
    """Sorts history.csv before history_2.csv, and that before history_10.csv."""
    parts = re.split(r"(\d+)", str(path.with_suffix("")))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
