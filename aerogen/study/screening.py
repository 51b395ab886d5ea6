"""Finds the trials whose numbers must not be taken as results, such as sentinels.

The numbers stay in the trial's folder, and the verdict is reached anew as other results arrive.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from aerogen.search.goals import Goals
from aerogen.study.sentinels import Role, contradicted_runs, sentinels, unconfirmed_gains

SOLVER_PREFIX = "solver_"  # goes before the name of an output that is also a measure's
_ADVICE = "If it is a real result, `aerogen accept` takes it"


class Run(Protocol):
    """A trial, or its entry in the index."""

    @property
    def number(self) -> int: ...
    @property
    def status(self) -> str: ...
    @property
    def values(self) -> dict[str, float]: ...
    @property
    def clashes(self) -> dict[str, float]: ...
    @property
    def accepted(self) -> bool: ...
    @property
    def origin(self) -> str: ...
    @property
    def original(self) -> int: ...
    @property
    def stored_mark(self) -> str | None: ...
    @property
    def may_clash(self) -> bool: ...
    @property
    def errors(self) -> dict[str, float]: ...
    @property
    def denoised(self) -> dict[str, float]: ...
    @property
    def feasible(self) -> bool: ...


AnyRun = TypeVar("AnyRun", bound=Run)


def doubts(trials: Iterable[Run], goals: Goals, measures: Iterable[str]) -> dict[int, str]:
    """Returns the reason for failing each doubtful trial, by its number."""
    done, found = [trial for trial in trials if trial.status == "done"], dict[int, str]()
    named, measured = set(goals.stated_inputs), set(measures)
    for trial in [trial for trial in done if not trial.accepted]:
        if trial.stored_mark:
            found[trial.number] = f"{trial.stored_mark}. {_ADVICE}"
        for name in [] if trial.may_clash else named.intersection(trial.clashes):
            reason = clash_reason(name, trial.clashes[name], trial.values[name])
            found[trial.number] = f"{reason}, or have the measure used with `aerogen accept`"
    unmarked = [trial for trial in done if trial.accepted or not trial.stored_mark]
    for name in [name for name in goals.stated_inputs if name not in measured]:
        found = _doubts_of(name, unmarked, goals) | found
    for name in [goal.name for goal in goals.objectives if goal.name in goals.derived]:
        if not measured.issuperset(goals.inputs_of(name)):
            found = _doubts_of(name, [trial for trial in done if trial.number not in found], goals) | found
    return found


def _doubts_of(name: str, trials: Sequence[Run], goals: Goals) -> dict[int, str]:
    """Applies each rule to the values that the earlier ones left. An expression is never a placeholder."""
    trials, role = [trial for trial in trials if name in trial.values], _role_of(name, goals)
    values = {trial.number: trial.values[name] for trial in trials}
    designs = {trial.number: trial.original for trial in trials}
    vouched = {trial.number for trial in trials if trial.accepted}
    baseline = next((trial.values[name] for trial in trials if trial.origin == "baseline"), None)
    found = {} if name in goals.derived else sentinels(name, values, role, vouched, baseline)

    def left() -> dict[int, float]:
        return {number: value for number, value in values.items() if number not in found}

    found |= {n: why for n, why in contradicted_runs(name, left(), designs).items() if n not in vouched}
    trusted = {baseline, *(values[number] for number in vouched)}
    found |= {
        n: why
        for n, why in unconfirmed_gains(name, left(), role, designs).items()
        if values[n] not in trusted
    }
    return {number: f"{reason}. {_ADVICE}" for number, reason in found.items()}


def _role_of(name: str, goals: Goals) -> Role:
    for objective in goals.objectives:
        if objective.name == name and objective.target is None:
            return "maximised" if objective.maximise else "minimised"
    return "limited" if name in goals.inputs else "other"


def clashes_in(outputs: Mapping[str, float], measures: Mapping[str, float]) -> dict[str, float]:
    """The outputs that have a measure's name and another value. A solver may repeat a measure, roughly."""
    return {
        name: value
        for name, value in outputs.items()
        if name in measures
        and math.isfinite(value)
        and not math.isclose(value, measures[name], rel_tol=0.01, abs_tol=1e-4)
    }


def clash_reason(name: str, output: float, measure: float) -> str:
    return (
        f"the solver gave {name} = {output:.5g}, but {name} in the objectives and constraints is the shape's "
        f"own measure, {measure:.5g}. Give the output another name, such as {SOLVER_PREFIX}{name}"
    )
