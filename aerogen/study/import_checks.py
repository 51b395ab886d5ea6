"""Refuses imported results that cannot be compared with a study's own."""

import math
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path

from aerogen.errors import InputError
from aerogen.shapes.kind import Kind, Shape, measures_of
from aerogen.study import layout
from aerogen.study.manifest import Manifest, difference
from aerogen.study.outcome import Outcome, outputs_in, read_outcome
from aerogen.study.results_csv import RESULTS

# The share by which a size from a data sheet or another program may differ from ours, by its unit.
_SIZE_TOLERANCE = {"m": 0.05, "m²": 0.15, "m³": 0.25}


def agree(first: float, second: float) -> bool:
    """Whether they are equal, or one is the other rounded to four digits or more, as by a spreadsheet."""
    return abs(first - second) <= 0.51 * max(_last_place(first), _last_place(second)) + 1e-13 * abs(first)


def _last_place(value: float, least_digits: int = 4) -> float:
    written = Decimal(repr(value)).normalize()
    digits = max(len(written.as_tuple().digits), least_digits)
    return 10.0 ** (written.adjusted() + 1 - digits) if value else 0.0


def check_measures(name: str, stated: Mapping[str, float], shape: Shape, kind: Kind, goals: set[str]) -> None:
    """Refuses a design whose stated sizes, or measures that the `goals` name, are not those that are read.

    Other measures are left alone, since programs define them in many ways.
    """
    wanted = [key for key, unit in kind.units.items() if unit in _SIZE_TOLERANCE or key in goals]
    if not (checked := [key for key in wanted if math.isfinite(stated.get(key, math.nan))]):
        return
    measures = measures_of(shape)
    for key in [key for key in checked if key in measures]:
        unit, value = kind.units[key], stated[key]
        slack = (1.0 if unit == "deg" else 1e-3) + _last_place(value, 2) / 2
        if not math.isclose(value, measures[key], rel_tol=_SIZE_TOLERANCE.get(unit, 0.05), abs_tol=slack):
            raise InputError(
                f"{name} has {key} = {value:.5g}, but this study reads the design with {key} = "
                f"{measures[key]:.4g}{f' {unit}' * bool(unit)}, so its results are not for this shape. If "
                f"{key!r} means something else there, give it another name. Nothing was imported."
            )


def study_of(design: Path | None, outcome: Outcome, table: Path | None) -> Path | None:
    """The study that a result came from, if its design or its table lies in one.

    A study's design that has been evaluated again elsewhere has other numbers, and is not that study's.
    """
    if table is not None and table.name == RESULTS and (table.parent / layout.MANIFEST).is_file():
        return table.resolve().parent
    if design is None or (place := layout.trial_of(design)) is None:
        return None
    stored = outputs_in(read_outcome(layout.trial_folder(*place)))
    same = [agree(value, stored[key]) for key, value in outputs_in(outcome).items() if key in stored]
    return place[0] if same and all(same) else None


def check_study(other: Path, own: Manifest, kind: Kind, *, same_solver: bool) -> None:
    """Refuses the results of a study with other shapes or, without `same_solver`, with another solver."""
    theirs, harmless = Manifest.read(other), (*kind.file_settings, *kind.search_settings)
    shapes = [
        {"kind": each.kind} | {key: value for key, value in each.shape.items() if key not in harmless}
        for each in (theirs, own)
    ]
    if shapes[0] != shapes[1]:
        raise InputError(_refusal(other, difference("[space]", *shapes)))
    if theirs.target and own.target and theirs.target_digest != own.target_digest:
        raise InputError(_refusal(other, "target"))
    # Nothing is known of the solver of a study whose results are only told.
    if theirs.evaluator and own.evaluator and not same_solver and (change := theirs.solver_change(own)):
        raise InputError(f"{_refusal(other, change)} If that alters no result, add --same-solver.")


def _refusal(other: Path, what: str) -> str:
    return (
        f"These results come from the study in {other}, and this one has another {what}, so they could not "
        "be compared. Nothing was imported."
    )
