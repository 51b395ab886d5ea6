"""Chooses the next design: constrained Bayesian optimisation in a trust region, for every kind of shape.

A proposal depends only on the results so far, the `WarmStart` of the last one, and the random generator.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, takewhile

import numpy as np

from aerogen.search.acquisition import Acquisition
from aerogen.search.evolution import evolve
from aerogen.search.initial_design import SAME, guide_optimum, one_at_a_time, space_filling
from aerogen.search.least_squares import LeastSquares
from aerogen.search.measure_model import LinearMeasures
from aerogen.search.problem import Observations, Problem
from aerogen.search.ranking import Ranking
from aerogen.search.surrogate import Surrogate, Thetas
from aerogen.search.trust_region import Candidate, TrustRegion, radius_after
from aerogen.shapes.kind import Array

# The first three constants were chosen by factorial trials on aerofoils and on the airliner.
INITIAL_TRIALS = 12  # about one for each latent
_RESULTS_BEFORE_MODES = 5  # for each latent. Freed any sooner, the modes cost more runs than they repay
_WIDENING = 4.0  # of log density: how much rarer than the best design a candidate may be
_FIT_WIDENING = 20.0  # the same in a least-squares fit, whose target may be an unusual shape's
_GUIDE_PATIENCE = 4  # in a run of trials with no gain, one in this many is chosen without the fast guide
# These bound the time of a proposal, in which a call of a fast guide costs ten times anything else.
# The first two are by whether there is a fast guide.
_SCATTERED, _DESCENTS, _ITERATIONS = {False: 100, True: 24}, {False: 2, True: 1}, 15
_MOST_PROBES = 150
_SCREENED_BONUS = 3.0  # added to the log acquisition value of a design that the slow guide has solved


@dataclass
class WarmStart:
    """What one proposal leaves for the next: hyperparameters and measured candidates. It only saves work."""

    thetas: Thetas = field(default_factory=dict)
    # Candidates that were slow to measure, each as its point followed by its measures.
    probes: Array = field(default_factory=lambda: np.zeros((0, 0)))


@dataclass(frozen=True)
class Proposal:
    point: Array
    searched: bool  # by a surrogate, and not as part of the initial design
    predictions: dict[str, tuple[float, float]] = field(default_factory=dict)  # means and deviations


@dataclass
class Strategy:
    """Proposes the next of `trials` or, with `for_guide`, the next of the low-fidelity runs in `lower`.

    With `screened`, it prefers a design that the low-fidelity solver has already solved, if one is nearly as
    promising as a new design.
    """

    problem: Problem
    trials: Observations
    lower: Observations
    warm_start: WarmStart
    rng: np.random.Generator
    for_guide: bool = False
    screened: bool = False

    def proposals(self) -> Iterator[Proposal]:
        """Yields new, valid designs within the limits on their measures, the most promising first.

        Raises `NoCandidateError` once there are no more.
        """
        problem, whole = self.problem, len(self.problem.guided) == len(self.problem.outputs)
        if self._follows_guide and whole and not self.trials.searched.any():
            if (start := guide_optimum(problem, self.rng)) is not None:
                yield from self._search(problem, start)
        elif self._follows_guide and (whole or self._initial_design_is_over):
            yield from self._search(problem)
        if self._initial_design_is_over:
            yield from self._search(replace(problem, guide=None))
        tried = self._level.points
        near = one_at_a_time(problem, tried, self.rng) if problem.variables.local else ()
        for point in chain(near, space_filling(problem, tried, self.rng)):
            yield Proposal(point, searched=False)

    @property
    def _level(self) -> Observations:
        return self.lower if self.for_guide else self.trials

    @cached_property
    def _initial_design_is_over(self) -> bool:
        """Gradients or residuals of the objectives end it at once. Low-fidelity results can replace it."""
        problem, trials, variables = self.problem, self.trials, self.problem.variables
        planned = 1 + min(variables.latent, INITIAL_TRIALS) if variables.local else INITIAL_TRIALS
        enough = max(planned // 2, 2)
        covered = np.isfinite(self.lower.outputs).sum(axis=0) >= enough
        if self.for_guide:
            return bool(covered.any()) and len(self.lower) >= planned
        done = np.isfinite(problem.violations(trials.measures, trials.outputs)) & (trials.status == "done")
        if done.sum() >= enough and (len(trials) >= planned or (trials.searched & done).any()):
            return True
        aims = np.isin(problem.outputs, [goal.name for goal in problem.goals.objectives])
        fitted = [LeastSquares.rows_of(problem, name, trials[done]).any() for name in problem.outputs]
        has_slope = trials.has_gradient[done].any(axis=0) | np.array(fitted, dtype=bool)
        return bool(len(covered) and (covered.all() or (has_slope.any() and has_slope[aims].all())))

    @cached_property
    def _misses(self) -> int:
        """The number of trials since the last gain."""
        gains = Ranking.of(self.problem, self.trials).gains(searched_only=False)
        return len(list(takewhile(lambda gained: not gained, reversed(gains))))

    @property
    def _follows_guide(self) -> bool:
        """Whether to use the fast guide.

        Gradients replace it. A stalled search ignores it now and then, in case it is wrong about the optimum.
        """
        if self.problem.guide is None or self.trials.has_gradient.any():
            return False
        return self._misses == 0 or self._misses % _GUIDE_PATIENCE > 0

    def _search(self, problem: Problem, start: Array | None = None) -> Iterator[Proposal]:
        """Yields designs that maximise the acquisition function about the best trial, and about any `start`.

        `start` is the fast guide's optimum.
        """
        known = self.trials + self.lower
        own = np.arange(len(known)) < len(self.trials)
        leader = Ranking.of(problem, known).leader(self.rng)
        near = next(point for point in (leader, start, *known.points[::-1]) if point is not None)
        radius = radius_after(Ranking.of(problem, self._level).gains(), informed=True)
        surrogate = Surrogate(problem, self.trials, self.lower, near, self.warm_start.thetas, radius)
        if problem.outputs and not surrogate.models:
            return

        # Where a result is noisy, pending or of low fidelity, the surrogate's estimate stands for it.
        valid = np.isfinite(known.measures).all(axis=1) & (known.status != "failed")
        estimated = valid & (~own | (known.status == "pending") | known.errors.any(axis=1))
        known = replace(known, outputs=known.outputs.copy())
        if estimated.any():
            known.outputs[estimated] = surrogate.means(known.points[estimated], known.measures[estimated])
        # A pending trial may be the centre only until the search has a result of its own.
        eligible = (known.status != "pending") | (not (known.searched & own & (known.status == "done")).any())
        if (estimated & eligible).any():
            leader = Ranking.of(problem, known[eligible]).leader(self.rng)
        centre = near if leader is None else leader

        incumbents = known[valid & (own | self.for_guide)]
        incumbents = incumbents[
            np.isfinite(incumbents.outputs[:, np.isin(problem.outputs, list(surrogate.models))]).all(axis=1)
        ]
        if not len(incumbents):
            incumbents = Observations.unevaluated(problem, near[None])
            incumbents = replace(incumbents, outputs=surrogate.means(incumbents.points, incumbents.measures))
        doubt = 0.0
        if problem.guide is not None and start is None:
            outputs, doubts = problem.guide(centre[None])
            if np.isnan(outputs).all():
                return
            # Avoid designs where the guide is less sure than at the centre, except after every second miss.
            doubt = max(doubts.item(), 0) + self._misses % 2
        ranking = Ranking.of(problem, known[~own if self.for_guide else own])
        feasibility_power = 1 + ranking.infeasible_streak
        score = Acquisition(
            surrogate, incumbents, feasibility_power=feasibility_power, doubt=doubt, for_guide=self.for_guide
        )

        fit = surrogate.fits.get(problem.fitted_objective or "")
        region = self._region(problem, centre, ranking.gains(), is_fit=fit is not None)
        batches = chain(_fitted(region, score, fit), self._candidates(region, score, start))
        if (baseline := problem.variables.baseline) is not None and not np.array_equal(baseline, centre):
            # An imported design's point only approximates it, so every point near it may break a limit.
            about_baseline = replace(region, centre=baseline, linear=None)
            batches = chain(batches, self._candidates(about_baseline, score, None))
        for batch in batches:
            for candidate in sorted(batch, key=lambda candidate: candidate.cost):
                gap = problem.distances(candidate.point[None], self._level.points).min(initial=1)
                if candidate.violation == 0 and gap > SAME and np.isfinite(candidate.cost):
                    predictions = surrogate.predictions(candidate.point, candidate.measures)
                    yield Proposal(candidate.point, True, predictions)

    def _region(self, problem: Problem, centre: Array, gains: list[bool], *, is_fit: bool) -> TrustRegion:
        variables, known = problem.variables, self.trials + self.lower
        informed = is_fit or problem.guide is not None or bool(self.trials.has_gradient.any())
        results = int(np.count_nonzero(self.trials.status == "done"))
        modes = variables.widens and (informed or results >= _RESULTS_BEFORE_MODES * variables.latent)
        # A candidate may be as far from the data as the best design is and, if the space widens, further.
        widening = _FIT_WIDENING if is_fit else _WIDENING
        most_rarity = max(0, variables.rarity(centre[None]).item() + variables.widens * widening)
        measured = np.vstack([np.c_[known.points, known.measures], self._probes])
        measured = measured[np.isfinite(measured).all(axis=1)]
        linear = LinearMeasures.near(problem, centre, *np.hsplit(measured, [len(centre)]))
        return TrustRegion(
            problem, centre, radius_after(gains, informed=informed), most_rarity, modes, linear
        )

    def _candidates(
        self, region: TrustRegion, score: Acquisition, start: Array | None
    ) -> Iterator[list[Candidate]]:
        """Yields batches of candidates from ever smaller regions, for as long as none is accepted."""
        problem, guided = region.problem, region.problem.guide is not None
        runs = self.lower[(self.lower.status == "done") & (self.screened and not self.for_guide)]
        screened = replace(region, most_rarity=np.inf).candidates(score, runs.points, runs.measures)
        screened = [replace(candidate, cost=candidate.cost - _SCREENED_BONUS) for candidate in screened]
        if start is not None:
            # A solver run is wasted on a guide's optimum that was not reached, so these descents are long.
            most_rarity = max(problem.variables.rarity(start[None]).item() + _WIDENING, region.most_rarity)
            most_rarity = most_rarity if problem.variables.widens else region.most_rarity
            wide = (
                TrustRegion(problem, point, 1.0, most_rarity, region.modes)
                for point in np.unique([start, region.centre], axis=0)
            )
            yield [
                found
                for one in wide
                for found in one.solve(score, np.zeros(one.axes.shape[1]), iterations=25, exact=True)
            ]
        for _ in range(4):
            steps = region.scatter(_SCATTERED[guided], self.rng)
            if len(problem.goals.objectives) > 1:  # the gain in hypervolume has a peak in each gap of a front
                steps = evolve(lambda x: (region.screen(score, x)[:, None], 0 * x[:, 0]), steps, 3, self.rng)  # noqa: B023
            steps = steps[np.argsort(region.screen(score, steps), kind="stable")]
            found = [region.check(score, steps[0])]
            for step in steps[: _DESCENTS[guided]]:
                found += region.solve(score, step, iterations=_ITERATIONS, exact=guided)
            earlier = region.candidates(score, *np.hsplit(self._probes, [len(region.centre)]))
            if not problem.variables.smooth:
                measured = [np.r_[candidate.point, candidate.measures] for candidate in found]
                self.warm_start.probes = np.vstack([self._probes, *measured])[-_MOST_PROBES:]
            yield found + earlier + screened
            region = replace(region, radius=0.4 * region.radius)

    @property
    def _probes(self) -> Array:
        """The warm start's measured candidates, unless the study has gained other measures since."""
        width = len(self.problem.variables.scale) + len(self.problem.variables.names)
        return self.warm_start.probes if self.warm_start.probes.shape[1] == width else np.zeros((0, width))


def _fitted(region: TrustRegion, score: Acquisition, fit: LeastSquares | None) -> Iterator[list[Candidate]]:
    """Yields the Levenberg-Marquardt step of a least-squares fit, adjusted to keep the limits."""
    if fit is not None:
        axes, step = fit.region(region.axes.shape[1])
        region = replace(region, centre=fit.centre, own_axes=axes)
        yield region.solve(score, step, iterations=2 * _ITERATIONS)
