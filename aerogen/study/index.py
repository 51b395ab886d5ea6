"""Summaries of a study's trials: a cached index, the lines of results.csv, and best/. Each can be remade."""

import filecmp
import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple, Self

from aerogen.files import publishing
from aerogen.study.layout import BEST, FEATURED, TRIALS, trial_folder, trial_numbers
from aerogen.study.outcome import OUTCOME
from aerogen.study.results_csv import WrittenTable, write_results
from aerogen.study.trial import RECORD, Trial
from aerogen.tables import table_line

FILE = ".ledger.json"
ESTIMATED = "estimated_"  # goes before an output's name, in the column of its estimated true value
_OWN = ("trial", "status", "feasible", "origin", "design", "reason")


class IndexEntry(NamedTuple):
    stamp: list[int]  # of the file that last changed the trial
    number: int
    status: str
    feasible: bool
    origin: str
    imported: bool
    reason: str | None
    designs: list[str]
    values: dict[str, float]  # those that the goals name or rest on
    clashes: dict[str, float]
    accepted: bool
    stored_mark: str | None
    may_clash: bool
    line: str  # of results.csv
    cells: int  # in that line: columns that came later are empty
    unused: str  # why any error or gradient that its solver gave could not be read
    searched_for: str | None  # the digest of the goals, if a surrogate chose it
    has_gradient: bool
    original: int  # the first trial of its design
    errors: dict[str, float]
    estimates: dict[str, float]

    @property
    def denoised(self) -> dict[str, float]:
        return self.values | self.estimates


@dataclass
class TrialIndex:
    """A line for each trial, kept in one file so that a command need not open thousands of folders.

    It is only a cache: each entry is checked against its trial, and a stale or damaged file is ignored.
    """

    key: str  # of all that the entries depend on besides their trials
    tables: dict[str, Any]  # the study file, once it has been checked
    guided: bool  # whether those tables give the search a guide
    written: WrittenTable = field(default_factory=WrittenTable)
    columns: list[str] = field(default_factory=list)
    entries: dict[int, IndexEntry] = field(default_factory=dict)
    goals: str = ""  # their digest, which changes when the baseline's result sets a limit

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            stored = json.loads((folder / FILE).read_bytes())
            entries = {entry.number: entry for entry in starmap(IndexEntry, stored["entries"])}
            stored |= {"entries": entries, "written": WrittenTable(**stored["written"])}
            return cls(*(stored[part.name] for part in fields(cls)))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self, folder: Path, entries: Iterable[IndexEntry]) -> None:
        """Writes results.csv, of `entries`, and then itself."""
        lines = {entry.number: entry.line + "," * (len(self.columns) - entry.cells) for entry in entries}
        self.written = write_results(folder, self.columns, lines, self.written)
        content = vars(self) | {"entries": list(self.entries.values()), "written": vars(self.written)}
        with publishing(folder / FILE, durable=False) as draft:
            draft.write_text(json.dumps(content), encoding="utf-8")

    def start_columns(self, goals: Iterable[str], others: Iterable[str]) -> None:
        self._add_columns([*_OWN[:3], *map(_column, goals), *_OWN[3:], *map(_column, others)])

    def current(self, folder: Path, read: Callable[[int], Trial]) -> list[IndexEntry]:
        entries, trials = {}, os.fspath(folder / TRIALS)
        for number in trial_numbers(folder):
            stamp, known = _stamp(f"{trials}/{number:04d}/"), self.entries.get(number)
            entries[number] = known if known and known.stamp == stamp else self.entry(stamp, read(number))
        self.entries = entries
        return list(entries.values())

    def entry(self, stamp: list[int], trial: Trial) -> IndexEntry:
        cells = {_column(name): value for name, value in trial.values.items()} | {
            "trial": trial.number,
            "status": trial.status,
            "feasible": str(trial.feasible).lower(),
            "origin": trial.origin,
            "design": "/".join(trial.design.parts[-3:]),
            "reason": " ".join((trial.reason or "").split()),
        }
        cells |= {ESTIMATED + name: value for name, value in trial.estimates.items()}
        self._add_columns(cells)
        return IndexEntry(
            stamp,
            trial.number,
            trial.status,
            trial.feasible,
            trial.origin,
            trial.imported,
            trial.reason,
            trial.record["designs"],
            {
                name: trial.values[name]
                for name in (*trial.goals.names, *trial.goals.inputs)
                if name in trial.values
            },
            trial.clashes,
            trial.accepted,
            trial.stored_mark,
            trial.may_clash,
            table_line([cells.get(name, "") for name in self.columns]),
            len(self.columns),
            " ".join(trial.unused),
            trial.record.get("goals") if trial.origin == "search" else None,
            bool(trial.gradient_files),
            trial.original,
            trial.errors,
            trial.estimates,
        )

    def _add_columns(self, names: Iterable[str]) -> None:
        self.columns = list(dict.fromkeys([*self.columns, *names]))


def _column(name: str) -> str:
    return f"output_{name}" if name in _OWN else name


def _stamp(trial: str) -> list[int]:
    """The time and size of a trial's latest file. Strings are several times quicker than paths here."""
    for name in (OUTCOME, RECORD):
        try:
            found = os.stat(trial + name)  # noqa: PTH116
        except FileNotFoundError:
            continue
        return [found.st_mtime_ns, found.st_size]
    return []


def copy_best(study: Path, entries: Sequence[IndexEntry], best: Sequence[IndexEntry]) -> None:
    """Updates best/. It removes only unchanged copies of trials' designs, and overwrites nothing."""
    folder = study / BEST
    folder.mkdir(exist_ok=True)
    present = {path.name for path in folder.iterdir()}
    stems, leading = {name.partition(".")[0] for name in present}, {entry.number for entry in best}
    for entry in entries:
        if entry.number not in leading and f"{entry.number:04d}" not in stems:
            continue
        source = trial_folder(study, entry.number)
        for design in filter(Path.exists, (source / name for name in entry.designs)):
            copy = folder / f"{source.name}{design.suffix}"
            if entry.number in leading and copy.name not in present:
                with publishing(copy) as draft:
                    shutil.copyfile(design, draft)
                (folder / FEATURED).unlink(missing_ok=True)  # which the next report writes anew
            elif (
                entry.number not in leading
                and copy.name in present
                and filecmp.cmp(design, copy, shallow=False)
            ):
                copy.unlink()
                (folder / FEATURED).unlink(missing_ok=True)
