"""Designs beside the baseline, in numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aerogen.search.trial import Trial
from aerogen.views.report.findings import Findings
from aerogen.views.wording import change, number

_MOST_LISTED = 12
_MOST_CHANGES = 6
_LEAST_CHANGE = 0.01
_FEWEST_TO_CORRELATE = 8


@dataclass(frozen=True)
class Cell:
    value: str = ""
    change: str = ""
    tone: str = ""  # better or worse, which only an objective can be


def cell(found: Findings, trial: Trial, name: str) -> Cell:
    if name not in trial.values:
        return Cell()
    value = trial.values[name]
    like = max((abs(pick.trial.values.get(name, 0)) for pick in found.shown), default=0)
    text = number(value, like=like if abs(value) > like / 100 else None)
    text = f"{value:,.0f}" if _is_count(found, name) else text
    if found.baseline is None or trial is found.baseline or name not in found.baseline.values:
        return Cell(text)
    old = found.baseline.values[name]
    rise = sum(goal.sign * (value - old) for goal in found.goals.objectives if goal.name == name)
    return Cell(
        text, change(value, old, found.unit(name)), "worse" if rise > 0 else "better" if rise < 0 else ""
    )


def groups(found: Findings) -> dict[str, list[str]]:
    """The table's names, each under one heading."""
    objectives = [goal.name for goal in found.goals.objectives]
    measures = dict.fromkeys(name for pick in found.shown for name in pick.trial.measures)
    outputs = [name for name in _outputs(found) if name not in measures]
    means = {name.partition("@")[0] for name in outputs if "@" in name}
    plain = [name for name in outputs if name not in objectives and "@" not in name]
    return {
        "Objectives": objectives,
        "Measures of the shape": [name for name in measures if name not in objectives],
        "Weighted means over the points": [name for name in plain if name in means],
        "Other outputs": [name for name in plain if name not in means],
    }


def by_point(found: Findings) -> dict[str, list[str]]:
    """Outputs named `name@point`, under a heading to each point."""
    names: dict[str, list[str]] = {}
    for name in _outputs(found):
        if "@" in name:
            names.setdefault(f"At {name.partition('@')[2]}", []).append(name)
    return names


def _outputs(found: Findings) -> list[str]:
    return list(dict.fromkeys(name for pick in found.shown for name in pick.trial.outputs))


def listed_front(found: Findings) -> list[Trial]:
    """All of a short front; of a long one, the picks and others at even steps."""
    rows = set(np.linspace(0, len(found.best) - 1, _MOST_LISTED).round())
    picked = {pick.trial for pick in found.shown}
    return [trial for row, trial in enumerate(found.best) if row in rows or trial in picked]


def largest_changes(found: Findings, trial: Trial) -> list[tuple[str, str]]:
    """Names and changes of the measures that moved most from the baseline, less any that repeat another."""
    if found.baseline is None:
        return []
    old, new = found.baseline.measures, trial.measures
    sizes = {
        name: abs(new[name] - old[name]) / (max(abs(new[name]), abs(old[name])) or 1)
        for name in new
        if name in old
    }
    named: list[str] = []
    # Of two that move alike, the one with a unit says more.
    for name in sorted(sizes, key=lambda name: (-round(sizes[name], 2), not found.unit(name))):
        wanted = len(named) < _MOST_CHANGES and sizes[name] >= _LEAST_CHANGE
        if wanted and not any(_move_as_one(found.trials, name, other) for other in named):
            named.append(name)
    return [(found.spoken(name), _from_to(found, name, old[name], new[name])) for name in named]


def _from_to(found: Findings, name: str, old: float, new: float) -> str:
    if _is_count(found, name):
        return f"{old:,.0f} → {new:,.0f}"
    return f"{number(old, digits=3)} → {found.quantity(name, new, digits=3)}"


def _is_count(found: Findings, name: str) -> bool:
    """Such as a number of bumps, which decimals would make look like a measurement."""
    values = [trial.measures[name] for trial in found.trials if name in trial.measures]
    return len(values) >= _FEWEST_TO_CORRELATE and not found.unit(name) and not any(v % 1 for v in values)


def _move_as_one(trials: Sequence[Trial], first: str, second: str) -> bool:
    """Whether two measures put the trials in the same order, or its reverse, as a span and its ratio do."""
    pairs = np.array(
        [(t.values[first], t.values[second]) for t in trials if {first, second} <= t.values.keys()]
    )
    if len(pairs) < _FEWEST_TO_CORRELATE:
        return False
    ranks = [np.unique(values, return_inverse=True)[1] for values in pairs.T]
    return bool(abs(np.asarray(np.corrcoef(ranks))[0, 1]) > 0.995)
