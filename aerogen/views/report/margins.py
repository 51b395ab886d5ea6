"""How much room each design has to each limit."""

from dataclasses import dataclass

import numpy as np

from aerogen.search.goals import Constraint
from aerogen.search.trial import Trial
from aerogen.views.report.findings import Findings, column
from aerogen.views.wording import MINUS, number, per_cent

ACTIVE = 0.01  # a margin within this share of the limit's scale
FULL_BAR = 0.25


@dataclass(frozen=True)
class Margin:
    value: str
    room: str
    state: str  # broken, active or clear
    bar: float  # 0 to 1


@dataclass(frozen=True)
class Limit:
    text: str
    margins: list[Margin | None]  # for the designs shown
    active: int  # of the best designs
    broken: int  # of the scored trials


def limits(found: Findings) -> list[Limit]:
    return [_limit(found, constraint) for constraint in found.goals.constraints]


def active_at(found: Findings, trial: Trial) -> list[Constraint]:
    return [
        limit
        for limit in found.goals.constraints
        if 0 <= limit.margin(trial.values[limit.name]) <= ACTIVE * _scale(found, limit)
    ]


def _limit(found: Findings, constraint: Constraint) -> Limit:
    scale = _scale(found, constraint)
    margins = [_margin(constraint, pick.trial, scale) for pick in found.shown]
    active = constraint.margin(column(found.best, constraint.name)) <= ACTIVE * scale
    broken = constraint.margin(column(found.scored, constraint.name)) < 0
    return Limit(found.limit(constraint), margins, int(active.sum()), int(broken.sum()))


def _margin(constraint: Constraint, trial: Trial, scale: float) -> Margin | None:
    if constraint.name not in trial.values:
        return None
    value = trial.values[constraint.name]
    room = constraint.margin(value)
    size = per_cent(room / scale) if constraint.limit else number(abs(room), digits=2)
    state = "broken" if room < 0 else "active" if room <= ACTIVE * scale else "clear"
    return Margin(
        number(value), (MINUS if room < 0 else "+") + size, state, min(1, abs(room) / scale / FULL_BAR)
    )


def _scale(found: Findings, constraint: Constraint) -> float:
    """A limit of zero has no size of its own. A ratio's is one; for anything else the trials supply it."""
    if constraint.limit or found.units.get(constraint.name) == "" or not found.scored:
        return abs(constraint.limit) or 1.0
    return float(np.quantile(np.abs(column(found.scored, constraint.name)), 0.9, method="lower")) or 1.0
