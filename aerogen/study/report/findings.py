"""A study at one moment, and the few designs of it that the report features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from aerogen.plotting import formatting
from aerogen.plotting.charts import Range, objective_window, window
from aerogen.search.goals import Constraint, Goals, Objective, Obstacle, violation
from aerogen.shapes.kind import Array
from aerogen.study.noise import Gain, NoiseModel, all_round_gain
from aerogen.study.storage import Storage
from aerogen.study.trial import Trial, best_of, one_per_design

# Distinct to colour-blind readers too; each is also marked by its letter.
_COLOURS = ("#0b6bb8", "#0a8561", "#c25a00", "#8e4a9e", "#8a6d00", "#00808f")
_BASELINE_COLOUR = "#52606d"
# As a share of a measure's largest value among the designs shown. A binary STL has only single precision.
_ROUNDING = 1e-4

Roles = list[tuple[Trial, str]]


@dataclass(frozen=True)
class FeaturedDesign:
    trial: Trial
    label: str
    colour: str
    roles: tuple[str, ...]


def baseline_pick(trial: Trial, roles: Roles) -> FeaturedDesign:
    return FeaturedDesign(trial, "Baseline", _BASELINE_COLOUR, _roles_of(trial, roles))


def lettered(roles: Roles) -> list[FeaturedDesign]:
    """Gives each design a letter and a colour, in the order given, apart from the baseline."""
    trials = dict.fromkeys(trial for trial, _ in roles if trial.origin != "baseline")
    return [
        FeaturedDesign(trial, chr(ord("A") + index), _COLOURS[index % len(_COLOURS)], _roles_of(trial, roles))
        for index, trial in enumerate(trials)
    ]


def nearest(goals: Goals, trials: Sequence[Trial]) -> Roles:
    ranked = sorted(one_per_design(trials), key=lambda trial: violation(goals.constraints, trial.denoised))
    return list(zip(ranked, ("nearest to the limits", "second nearest", "third nearest"), strict=False))


def leading(goals: Goals, feasible: Sequence[Trial]) -> Roles:
    [goal] = goals.objectives
    ranked = sorted(one_per_design(feasible), key=lambda trial: goal.cost(trial.denoised[goal.name]))
    return list(zip(ranked, ("best", "second best", "third best"), strict=False))


def landmarks(goals: Goals, front: Sequence[Trial], all_round: Trial | None) -> Roles:
    """The ends and the knee of a front, and the best all-round gain, in the front's order."""
    costs = goals.costs([trial.denoised for trial in front])
    ends = costs.argmin(axis=0).tolist()
    roles = [(front[row], _end_of(goal)) for row, goal in zip(ends, goals.objectives, strict=True)]
    if all_round:
        roles.append((all_round, "best all-round gain"))
    ranges = np.ptp(costs, axis=0)
    from_ideal = np.linalg.norm((costs - costs.min(axis=0)) / np.where(ranges > 0, ranges, 1), axis=1)
    if between := [row for row in range(len(front)) if row not in ends]:
        roles.append((front[min(between, key=lambda row: from_ideal[row])], "knee of the front"))
    return sorted(roles, key=lambda role: front.index(role[0]))


def _end_of(goal: Objective) -> str:
    if goal.target is not None:
        return f"{formatting.spoken(goal.name)} nearest its target"
    return f"{'highest' if goal.maximise else 'lowest'} {formatting.spoken(goal.name)}"


def _roles_of(trial: Trial, roles: Roles) -> tuple[str, ...]:
    return tuple(role for holder, role in roles if holder is trial)


@dataclass(frozen=True)
class Findings:
    """A snapshot of a study. All follows from one list of trials, so the page is consistent during a run."""

    goals: Goals
    units: Mapping[str, str]
    trials: Sequence[Trial]
    obstacles: Sequence[Obstacle]
    converged: bool
    noise: NoiseModel | None  # unless the solver is known to have none

    @classmethod
    def of(cls, study: Storage) -> Self:
        trials, goals = study.trials, study.goals
        noise = None if study.is_deterministic else NoiseModel(trials, goals)
        goals = noise.goals if noise and noise.established else goals
        return cls(goals, study.manifest.units, trials, study.obstacles, study.converged, noise)

    def with_status(self, status: str) -> list[Trial]:
        return [trial for trial in self.trials if trial.status == status]

    @cached_property
    def imported(self) -> list[Trial]:
        """Earlier results, which the study neither proposed nor ran."""
        return [trial for trial in self.trials if trial.imported]

    @cached_property
    def own(self) -> list[Trial]:
        """The trials that count against the budget."""
        return [trial for trial in self.trials if not trial.imported]

    @cached_property
    def scored(self) -> list[Trial]:
        """The trials with a value for every goal. A goal added later may be missing from earlier trials."""
        return [trial for trial in self.with_status("done") if self.goals.known(trial.values)]

    @cached_property
    def feasible(self) -> list[Trial]:
        return [trial for trial in self.scored if trial.feasible]

    @cached_property
    def infeasible(self) -> list[Trial]:
        return [trial for trial in self.scored if not trial.feasible]

    @cached_property
    def best(self) -> list[Trial]:
        return best_of(self.feasible, self.goals)

    @cached_property
    def baseline(self) -> Trial | None:
        return next((trial for trial in self.trials if trial.origin == "baseline"), None)

    @cached_property
    def reference(self) -> Trial | None:
        """The baseline, if it has results to compare with."""
        return self.baseline if self.baseline in self.scored else None

    @cached_property
    def winner(self) -> Trial | None:
        """The feasible design that most improves on the baseline in every objective."""
        return self.reference and all_round_gain(self.goals, self.best, self.reference)

    @cached_property
    def picks(self) -> list[FeaturedDesign]:
        return lettered(self._roles)

    @cached_property
    def shown(self) -> list[FeaturedDesign]:
        """The baseline, and then the featured designs."""
        return [baseline_pick(self.baseline, self._roles), *self.picks] if self.baseline else self.picks

    @cached_property
    def overlaid(self) -> list[FeaturedDesign]:
        """The designs to draw over one another. Runners-up in one objective would only hide the best."""
        several = len(self.goals.objectives) > 1 and self.feasible
        return [pick for pick in self.shown if several or pick not in self.picks[1:]]

    @cached_property
    def lead(self) -> FeaturedDesign | None:
        """The one design that the headline is about, if there is one."""
        only = self.best[0] if len(self.best) == 1 else None
        return next((pick for pick in self.picks if pick.trial is (self.winner or only)), None)

    @cached_property
    def _roles(self) -> Roles:
        if not self.feasible:
            return nearest(self.goals, self.scored)
        if len(self.goals.objectives) == 1:
            return leading(self.goals, self.feasible)
        return landmarks(self.goals, self.best, self.winner)

    @property
    def noisy(self) -> bool:
        return self.noise is not None and self.noise.established

    def gains(self, trial: Trial) -> list[Gain]:
        """Estimates a trial's gain on the baseline in each objective. The list is empty without noise."""
        if self.noise is None or self.reference is None or trial not in self.scored:
            return []
        return [self.noise.gain(goal, trial, self.reference) for goal in self.goals.objectives]

    def runs_of(self, trial: Trial) -> list[Trial]:
        return [each for each in self.scored if each.original == trial.original]

    def source(self, trial: Trial) -> str:
        """Where a design came from, if not from the search or the study file."""
        return "an imported result" if trial.imported else "one that you chose" * (trial.origin == "queued")

    def unit(self, name: str) -> str:
        return self.units.get(name, "")

    def quantity(self, name: str, value: float, *, digits: int = 4) -> str:
        return formatting.with_unit(
            formatting.number(self.cleaned(name, value), digits=digits), self.unit(name)
        )

    def cleaned(self, name: str, value: float) -> float:
        """Returns 0 for a measure that is only rounding error, such as a symmetric section's camber."""
        largest = max((abs(pick.trial.measures.get(name, 0)) for pick in self.shown), default=0)
        return 0.0 if abs(value) < _ROUNDING * largest else value

    def spoken(self, name: str) -> str:
        return formatting.spoken(name, self.unit(name))

    def axis(self, name: str) -> str:
        return f"{name} ({self.unit(name)})" if self.unit(name) else name

    def limit(self, constraint: Constraint) -> str:
        text = formatting.with_unit(bound(constraint), self.unit(constraint.name))
        source = ", ".join(
            ["default"] * constraint.default + ["from the baseline"] * constraint.from_baseline
        )
        return f"{constraint.name}{formatting.SPACE}{text}" + f" ({source})" * bool(source)

    def distance(self, constraint: Constraint, value: float) -> str:
        """How far a value is from a limit, on either side, as text."""
        size = self.quantity(constraint.name, abs(constraint.margin(value)), digits=3)
        share = formatting.share_changed(value, constraint.limit)
        return size if share is None else f"{size} ({formatting.per_cent(share)})"


def bound(constraint: Constraint) -> str:
    """A limit without its name, such as ≤ 36."""
    write = partial(formatting.number, digits=5) if constraint.from_baseline else formatting.exact
    return f"{'≤' if constraint.upper else '≥'}{formatting.SPACE}{write(constraint.limit)}"


def axis_window(goal: Objective, values: Array, kept: Array) -> Range:
    """The range of an objective's axis, which holds `kept` and any target."""
    if goal.target is None:
        return objective_window(values, kept, goal.sign)
    return window(values, np.r_[kept, goal.target])


def column(trials: Sequence[Trial], name: str) -> Array:
    """The values that trials are ranked by, which are estimates for a noisy output."""
    return np.array([trial.denoised[name] for trial in trials], dtype=float)
