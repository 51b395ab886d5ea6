"""Estimates the true values of a noisy solver's designs, and plans the repeated runs that confirm a gain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aerogen.plotting.formatting import MINUS, number, per_cent, spoken, with_unit
from aerogen.search.goals import Constraint, Goals, Objective, violation
from aerogen.shapes.kind import Array
from aerogen.study.repeats import NoiseEvidence, independent
from aerogen.study.trial import Denoised, Trial, best_of
from aerogen.surrogates.noise import Posterior, posterior

FEWEST_TO_REPEAT = 12  # results, and trials of the study's own
REPEAT_SHARE = 1 / 6  # of the trials, once noise is established
_MOST_TRIES = 2  # attempts at the first repeat, which may fail
_MOST_RUNS = 200  # of the best, and as many of the latest, since the posterior's cost grows as their cube
# Until noise is established, scatter beyond these shares is taken for real differences between the designs.
_MOST_NOISE_OF_FEW, _MOST_NOISE = 0.03, 0.1
_SETTLED = 2 / 3  # a gain needs no repeat if it is surely at least this share of what it seems to be


@dataclass(frozen=True)
class Gain:
    """How much better one design is than another in an objective, with its 95 % interval."""

    goal: Objective
    mean: float
    low: float
    high: float
    relative: bool  # whether these are shares of the other's value, or in the objective's unit

    @property
    def is_clear(self) -> bool:
        return self.low > 0

    def interval(self, unit: str) -> str:
        return " to ".join(MINUS * (end < 0) + self._size(end, unit) for end in (self.low, self.high))

    def sentence(self, unit: str) -> str:
        name, interval = spoken(self.goal.name, unit), self.interval(unit)
        if self.low == self.high and self.is_clear:
            return f"The gain is {self.described(unit)}, which has no noise."
        if self.is_clear:
            return f"The estimated gain is {self.described(unit)}, with a 95 % interval of {interval}."
        return f"Any gain in {name} is within the noise: its 95 % interval is {interval}."

    def described(self, unit: str) -> str:
        """Describes a gain that is clear, as in "6.1 % lower cd"."""
        name, size = spoken(self.goal.name, unit), self._size(self.mean, unit)
        if self.goal.target is not None:
            return f"{name} {size} nearer to its target"
        return f"{size} {'higher' if self.goal.maximise else 'lower'} {name}"

    def _size(self, value: float, unit: str) -> str:
        return per_cent(value) if self.relative else with_unit(number(abs(value), digits=2), unit)


class NoiseModel:
    """The posterior of the true values of a study's designs. Each design is known by its first trial.

    Until noise is `established`, by standard errors or by repeats that differ, every output may have some.
    """

    def __init__(self, trials: Sequence[Trial], goals: Goals) -> None:
        self._trials = [trial for trial in trials if trial.status == "done" and goals.known(trial.values)]
        self._runs, self._goals = _most_informative(independent(self._trials, goals), goals), goals
        self._noisy = NoiseEvidence.of(trials, goals).noisy
        self.established = bool(self._noisy)
        self._designs = {trial.original: trial for trial in reversed(self._runs)}
        self._columns = {original: column for column, original in enumerate(self._designs)}
        self._baseline = next((trial for trial in self._runs if trial.origin == "baseline"), None)
        self._posteriors: dict[str, Posterior] = {}

    def gain(self, goal: Objective, trial: Trial, reference: Trial) -> Gain:
        new, old = (self._draws(goal.name, each) for each in (trial, reference))
        relative = goal.target is None and bool((np.r_[new, old] * old[0] > 0).all())

        def between(new: Array, old: Array) -> Array:
            return (goal.cost(old) - goal.cost(new)) / (np.abs(old) if relative else 1)

        low, high = map(float, np.quantile(between(new, old), [0.025, 0.975]))
        return Gain(goal, float(np.clip(between(new.mean(), old.mean()), low, high)), low, high, relative)

    @cached_property
    def goals(self) -> Goals:
        """The goals, with each limit at a noisy value of the baseline's moved to that value's estimate."""
        limits = [
            replace(one, limit=one.limit + np.mean(self._shift(one))) for one in self._goals.constraints
        ]
        return replace(self._goals, constraints=tuple(limits))

    @cached_property
    def estimates(self) -> dict[int, Denoised]:
        """The estimates for each trial that has every value that the goals need, by its number.

        The best design tends to lie on a limit, where it is as likely to break it as not. So a feasible one
        has a standard deviation to spare under each limit on a noisy output, if any design has.
        """
        if not self._runs:
            return {}
        feasible = self._feasible(spare=1) or self._feasible(spare=0)
        means = {name: self._posterior(name).draws.mean(axis=0) for name in self._noisy}
        found = {}
        for trial in self._trials:
            column = self._columns.get(trial.original)
            values = {} if column is None else {name: float(means[name][column]) for name in means}
            noise = {name: float(self._posterior(name).noise[column]) for name in values}
            # One that was left out lies far from the best, and is ranked by its own numbers.
            found[trial.number] = Denoised(
                values, noise, trial.original in feasible if values else self._goals.feasible(trial.values)
            )
        return found

    def _feasible(self, *, spare: float) -> set[int]:
        keeps = np.full(len(self._designs), not self._goals.awaited)
        is_baseline = np.array([trial is self._baseline for trial in self._designs.values()])
        for limit in self._goals.constraints:
            if limit.name not in self._noisy:
                keeps &= [limit.margin(trial.values[limit.name]) >= 0 for trial in self._designs.values()]
                continue
            margins = limit.margin(self._posterior(limit.name).draws - self._shift(limit))
            # Between two limits that are close together, only the middle half is asked for.
            others = [one for one in self._goals.constraints if one.name == limit.name and one != limit]
            most = min((abs(one.limit - limit.limit) / 4 for one in others), default=np.inf)
            kept = margins.mean(axis=0) >= spare * np.minimum(margins.std(axis=0), most) * ~is_baseline
            keeps &= kept | (is_baseline & limit.from_baseline)
        return {original for original, column in self._columns.items() if keeps[column]}

    def _shift(self, limit: Constraint) -> Array:
        """Returns (draws, 1) how far a limit that was taken from the baseline's one run is from the truth."""
        if not (limit.from_baseline and limit.name in self._noisy and self._baseline):
            return np.zeros((1, 1))
        return self._draws(limit.name, self._baseline)[:, None] - self._baseline.values[limit.name]

    def _draws(self, name: str, trial: Trial) -> Array:
        is_exact = name in trial.measures or (self.established and name not in self._noisy)
        if is_exact or trial.original not in self._columns:
            return np.array([trial.values[name]])
        return self._posterior(name).draws[:, self._columns[trial.original]]

    def _posterior(self, name: str) -> Posterior:
        if name not in self._posteriors:
            runs = self._runs
            suspected = _MOST_NOISE_OF_FEW if len(runs) < FEWEST_TO_REPEAT else _MOST_NOISE
            self._posteriors[name] = posterior(
                _features(list(self._designs.values())),
                np.array([self._columns[trial.original] for trial in runs]),
                np.array([trial.values[name] for trial in runs], dtype=float),
                np.array([trial.errors.get(name, 0.0) for trial in runs]),
                most_noise=1 if self.established else suspected,
            )
        return self._posteriors[name]


def _features(designs: Sequence[Trial]) -> Array:
    """Returns the design variables, and the measures that all of the designs have. It needs no model."""
    shared = [name for name in designs[0].measures if all(name in trial.measures for trial in designs)]
    variables = [trial.record.get("latent", [0]) + trial.record.get("modes", []) for trial in designs]
    return np.c_[variables, [[trial.measures[name] for name in shared] for trial in designs]]


def _most_informative(runs: list[Trial], goals: Goals) -> list[Trial]:
    """Returns all the runs or, if there are very many, those of the best, latest and repeated designs."""
    if len(runs) <= 2 * _MOST_RUNS:
        return runs
    ranks = goals.costs([trial.values for trial in runs]).argsort(axis=0).argsort(axis=0).min(axis=1)
    order = np.lexsort((ranks, [violation(goals.constraints, trial.values) > 0 for trial in runs]))
    repeated = [trial for trial in runs if trial.origin in ("baseline", "repeat")][-_MOST_RUNS // 2 :]
    chosen = [*runs[:1], *(runs[row] for row in order[:_MOST_RUNS]), *runs[-_MOST_RUNS:], *repeated]
    designs = {trial.original for trial in chosen}
    return [trial for trial in runs if trial.original in designs]


def planned_repeat(trials: Sequence[Trial], goals: Goals, budget: int) -> Trial | None:
    """The trial whose design should be evaluated again before a new one is proposed, if any.

    One repeat shows whether the solver is noisy. If it is, a share of the trials goes on the best design and
    the baseline for as long as the gain is in doubt. That share is of the trials so far, and not of the
    budget, because a user may stop at any time.
    """
    evidence, own = NoiseEvidence.of(trials, goals), [trial for trial in trials if not trial.imported]
    done = [trial for trial in trials if trial.status == "done" and goals.known(trial.values)]
    repeats, best = [trial for trial in own if trial.origin == "repeat"], best_of(done, goals)
    if evidence.reproduced or min(len(done), len(own)) < FEWEST_TO_REPEAT or not best:
        return None
    if evidence.noisy:
        is_due = len(repeats) + 1 <= REPEAT_SHARE * (len(own) + 1)
    else:
        # A solver that seems exact is checked ever less often, since each check takes as long as a proposal.
        is_turn = len(own) % (4 if len(own) < 40 else 20) == 0 or len(own) + 1 == budget
        is_due = is_turn and len(repeats) < _MOST_TRIES and all(t.status == "failed" for t in repeats)
    if not is_due:
        return None

    baseline = next((trial for trial in done if trial.origin == "baseline"), None)
    first = sorted(done[:FEWEST_TO_REPEAT], key=lambda trial: goals.cost(trial.denoised))
    reference = baseline or first[len(first) // 2]  # with no baseline, a typical early design
    leader = all_round_gain(goals, best, reference) or best[len(best) // 2]
    model = NoiseModel(trials, goals)
    if all(_is_settled(model.gain(goal, leader, reference), leader, reference) for goal in goals.objectives):
        return None
    if not evidence.noisy or baseline is None:
        return leader
    return min((baseline, leader), key=lambda one: sum(trial.original == one.original for trial in trials))


def _is_settled(gain: Gain, trial: Trial, reference: Trial) -> bool:
    if (name := gain.goal.name) in trial.measures:
        return True
    if reference.origin != "baseline":  # so no gain will be stated, and its size does not matter
        return gain.is_clear
    new, old = trial.denoised[name], reference.denoised[name]
    seeming = (gain.goal.cost(old) - gain.goal.cost(new)) / (abs(old) if gain.relative else 1)
    return gain.low > max(_SETTLED * seeming, 0)


def all_round_gain(goals: Goals, front: Sequence[Trial], baseline: Trial) -> Trial | None:
    """Returns the design that dominates the baseline and whose least relative gain is greatest, if any."""
    old = goals.costs([baseline.denoised])[0]
    gains = old - goals.costs([trial.denoised for trial in front])
    rows = np.flatnonzero((gains >= 0).all(axis=1) & (gains > 0).any(axis=1))
    if not len(rows):
        return None
    scale = np.where(old == 0, gains[rows].max(axis=0), np.abs(old))
    shares = gains / np.where(scale > 0, scale, 1)
    return front[int(max(rows, key=lambda row: sorted(shares[row])))]
