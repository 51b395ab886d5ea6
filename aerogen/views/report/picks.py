"""The few designs of a study that deserve a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aerogen.search.goals import Goals, violation
from aerogen.search.trial import Trial
from aerogen.views.wording import spoken

# Distinct to colour-blind readers too; each is also marked by its letter.
_COLOURS = ("#0b6bb8", "#0a8561", "#c25a00", "#8e4a9e", "#8a6d00", "#00808f")
_BASELINE_COLOUR = "#52606d"

Roles = list[tuple[Trial, str]]


@dataclass(frozen=True)
class Pick:
    trial: Trial
    label: str
    colour: str
    roles: tuple[str, ...]


def baseline_pick(trial: Trial, roles: Roles) -> Pick:
    return Pick(trial, "Baseline", _BASELINE_COLOUR, _roles_of(trial, roles))


def lettered(roles: Roles) -> list[Pick]:
    """Each design once, in the order given, apart from the baseline."""
    trials = dict.fromkeys(trial for trial, _ in roles if trial.origin != "baseline")
    return [
        Pick(trial, chr(ord("A") + index), _COLOURS[index % len(_COLOURS)], _roles_of(trial, roles))
        for index, trial in enumerate(trials)
    ]


def nearest(goals: Goals, trials: Sequence[Trial]) -> Roles:
    ranked = sorted(trials, key=lambda trial: violation(goals.constraints, trial.values))
    return list(zip(ranked, ("nearest to the limits", "second nearest", "third nearest"), strict=False))


def leading(goals: Goals, feasible: Sequence[Trial]) -> Roles:
    [goal] = goals.objectives
    ranked = sorted(feasible, key=lambda trial: goal.sign * trial.values[goal.name])
    return list(zip(ranked, ("best", "second best", "third best"), strict=False))


def landmarks(goals: Goals, front: Sequence[Trial], all_round: Trial | None) -> Roles:
    """The ends and the knee of a front, and the best all-round gain, in the front's order."""
    costs = goals.costs([trial.values for trial in front])
    ends = costs.argmin(axis=0).tolist()
    roles = [
        (front[row], f"{'highest' if goal.maximise else 'lowest'} {spoken(goal.name)}")
        for row, goal in zip(ends, goals.objectives, strict=True)
    ]
    if all_round:
        roles.append((all_round, "best all-round gain"))
    ranges = np.ptp(costs, axis=0)
    from_ideal = np.linalg.norm((costs - costs.min(axis=0)) / np.where(ranges > 0, ranges, 1), axis=1)
    if between := [row for row in range(len(front)) if row not in ends]:
        roles.append((front[min(between, key=lambda row: from_ideal[row])], "knee of the front"))
    return sorted(roles, key=lambda role: front.index(role[0]))


def all_round_gain(goals: Goals, front: Sequence[Trial], baseline: Trial) -> Trial | None:
    """Of the designs that dominate the baseline, the one whose least gain is greatest."""
    old = goals.costs([baseline.values])[0]
    gains = old - goals.costs([trial.values for trial in front])
    rows = np.flatnonzero((gains >= 0).all(axis=1) & (gains > 0).any(axis=1))
    if not len(rows):
        return None
    scale = np.where(old == 0, gains[rows].max(axis=0), np.abs(old))
    shares = gains / np.where(scale > 0, scale, 1)
    return front[int(max(rows, key=lambda row: sorted(shares[row])))]


def _roles_of(trial: Trial, roles: Roles) -> tuple[str, ...]:
    return tuple(role for holder, role in roles if holder is trial)
