"""How much room each design has to each limit."""

from dataclasses import dataclass

import numpy as np

from aerogen.search.goals import Constraint
from aerogen.search.trial import Trial
from aerogen.views.report.findings import Findings
from aerogen.views.report.wording import MINUS, number, per_cent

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


def _limit(found: Findings, constraint: Constraint) -> Limit:
    def room(trial: Trial) -> float:
        return constraint.margin(trial.values[constraint.name])

    # A limit of zero has no size of its own, so the trials' usual distance from it stands in.
    rooms = np.array([room(trial) for trial in found.scored])
    scale = abs(constraint.limit) or (float(np.median(np.abs(rooms))) if len(rooms) else 0) or 1.0

    def margin(trial: Trial) -> Margin | None:
        if constraint.name not in trial.values:
            return None
        share = room(trial) / scale
        size = per_cent(share) if constraint.limit else number(abs(room(trial)), digits=2)
        state = "broken" if share < 0 else "active" if share <= ACTIVE else "clear"
        value = number(trial.values[constraint.name])
        return Margin(value, (MINUS if share < 0 else "+") + size, state, min(1, abs(share) / FULL_BAR))

    active = sum(room(trial) / scale <= ACTIVE for trial in found.best)
    margins = [margin(pick.trial) for pick in found.shown]
    return Limit(found.limit(constraint), margins, active, int((rooms < 0).sum()))
