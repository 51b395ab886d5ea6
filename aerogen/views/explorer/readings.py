"""A design's measures and outputs as the page shows them: formatted, compared and held to their limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from aerogen.plotting import formatting
from aerogen.search.goals import Constraint, Goals
from aerogen.study.report.findings import bound
from aerogen.surrogates.prediction import Estimate

Verdict = Literal["kept", "broken", "unsure", ""]
Tone = Literal["better", "worse", ""]
Values = Mapping[str, float | Estimate]


@dataclass(frozen=True)
class Reading:
    """One measure or output of a design, formatted for the page."""

    name: str
    label: str
    value: float
    low: float  # the ends of a prediction's interval, and otherwise the value
    high: float
    text: str
    interval: str
    unit: str
    change: str
    tone: Tone  # which only an objective can be
    goal: str  # "minimise", "≤ 36", both, or nothing
    verdict: Verdict  # on its limits
    by_default: bool  # whether its only goals are default limits


@dataclass(frozen=True)
class Reader:
    """Formats a design's numbers, and compares them with the study's goals."""

    goals: Goals
    units: Mapping[str, str]

    def label(self, name: str) -> str:
        return formatting.spoken(name, self.units.get(name, ""))

    def effect(self, name: str, change: float) -> dict[str, str]:
        size = "+" * (change > 0) + formatting.number(change, digits=2)
        size = "" if math.isnan(change) else formatting.with_unit(size, self.units.get(name, ""))
        return {"label": self.label(name), "size": size}

    def readings(self, values: Values, old: Values) -> list[Reading]:
        """Describes each value, starting with those that the user's own goals name."""
        stated = (name for name in self.goals.names if name in values and name not in self.goals.defaulted)
        names = dict.fromkeys([*stated, *values])
        return [self._reading(name, values[name], old.get(name)) for name in names]

    def _tone(self, name: str, given: float | Estimate, old: float | Estimate) -> Tone:
        """An objective is better or worse only if that holds throughout both intervals."""
        aims = [goal for goal in self.goals.objectives if goal.name == name]

        def costs(value: float | Estimate) -> list[float]:
            _, low, high = _interval(value)
            # An interval that holds a target is at its best there, and not at an end.
            targets = [aim.target for aim in aims if aim.target is not None and low < aim.target < high]
            return [sum(aim.cost(at) for aim in aims) for at in (low, high, *targets)]

        new, before = costs(given), costs(old)
        return "worse" if min(new) > max(before) else "better" if max(new) < min(before) else ""

    def _reading(self, name: str, given: float | Estimate, old: float | Estimate | None) -> Reading:
        (value, low, high), unit = _interval(given), self.units.get(name, "")
        limits = [limit for limit in self.goals.constraints if limit.name == name]
        ends = (formatting.number(end, like=max(abs(low), abs(high))) for end in (low, high))
        wants = [goal.aim for goal in self.goals.objectives if goal.name == name]
        wants += [bound(limit) for limit in limits]
        return Reading(
            name=name,
            label=self.label(name),
            value=value,
            low=low,
            high=high,
            text=formatting.number(value),
            interval=" to ".join(ends) if isinstance(given, Estimate) else "",
            unit=unit,
            change="" if old is None else formatting.change(value, _interval(old)[0], unit),
            tone="" if old is None else self._tone(name, given, old),
            goal=", ".join(wants),
            verdict=_verdict(limits, low, high),
            by_default=name in self.goals.defaulted,
        )


def _verdict(limits: list[Constraint], low: float, high: float) -> Verdict:
    margins = [(limit.margin(low), limit.margin(high)) for limit in limits]
    if any(max(pair) < 0 for pair in margins):
        return "broken"
    return "unsure" if any(min(pair) < 0 for pair in margins) else "kept" if limits else ""


def _interval(given: float | Estimate) -> tuple[float, float, float]:
    return (given.mean, given.low, given.high) if isinstance(given, Estimate) else (given, given, given)
