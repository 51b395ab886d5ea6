"""The report's tables: a row for each method, with the mean and range over its seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from aerogen.validation.results import Results, Spread
from aerogen.validation.score import REAL, Entrant
from aerogen.views.wording import SPACE, number, per_cent


@dataclass(frozen=True)
class Column:
    name: str
    title: str
    note: str = ""
    better: Literal["lower", "higher", ""] = ""
    form: Literal["figures", "share", "count", "score"] = "figures"
    ranged: bool = True  # a wide table has no room for the range over seeds

    def text(self, value: float) -> str:
        if self.form == "count":
            return f"{value:,.0f}"
        if self.form == "score":
            return number(value, like=1)
        return per_cent(round(value, 3)) if self.form == "share" else number(value, digits=3)


@dataclass(frozen=True)
class Cell:
    text: str = ""
    seeds: str = ""
    best: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: dict[Entrant, list[Cell]]

    def __bool__(self) -> bool:
        return bool(self.columns)


def cell(column: Column, spread: Spread | None, *, best: bool = False) -> Cell:
    if spread is None:
        return Cell()
    low, high = column.text(spread.low), column.text(spread.high)
    return Cell(
        column.text(spread.mean),
        f"{low.removesuffix(SPACE + '%')} to {high}" * (column.ranged and low != high),
        best,
    )


def leader(results: Results, column: Column) -> Entrant | None:
    """None where there is nothing to choose between."""
    spreads = results.spreads(column.name)
    if not column.better or len({column.text(each.mean) for each in spreads.values()}) < 2:
        return None
    return (min if column.better == "lower" else max)(spreads, key=lambda entrant: spreads[entrant].mean)


def table(results: Results, columns: Sequence[Column], *, by: str = "") -> Table:
    """Without the columns and rows that hold nothing. `by` names a number to sort on, lowest first."""
    kept = [column for column in columns if results.spreads(column.name)]
    leaders, order = {column: leader(results, column) for column in kept}, results.spreads(by)
    entrants = sorted(results.entrants, key=lambda each: order[each].mean if each in order else float("inf"))
    rows = {
        each: [
            cell(column, results.spread(each, column.name), best=leaders[column] == each) for column in kept
        ]
        for each in (*entrants, REAL)
    }
    return Table(kept, {entrant: cells for entrant, cells in rows.items() if any(c.text for c in cells)})
