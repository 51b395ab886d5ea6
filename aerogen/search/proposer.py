"""Choosing the next design, from the trials so far, the last stored state and the seed alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from aerogen.search.domain import Domain, Probes
from aerogen.search.goals import Goals, front, violation
from aerogen.search.obstacles import NoCandidateError, obstacles
from aerogen.search.region import Region
from aerogen.search.state import State
from aerogen.search.surrogate import Fitter, Geometry, Surrogate
from aerogen.search.trial import Prediction, Trial
from aerogen.shapes.kind import Array

START = 10  # trials that are spread out before a surrogate is trusted
ROUND = 4  # trials drawn from one search of the surrogate
STAGES = 2  # searches in a round: each knows the exact measures of what the one before found
FIRST_PROBES = 200
KEPT_PROBES, KEPT_TRIALS, CENTRES = 300, 300, 24  # these bound the time that a round takes
SMALLEST, FIRST, LARGEST = 0.02, 0.4, 1.5  # radii, in deviations of the data
RECENT = 6  # two failures among this many trials make the search wary
SAME = 1e-3  # designs nearer than this are one design
ATTEMPTS = 20  # searches on the measures alone before their limits are called out of reach


@dataclass(frozen=True)
class Proposal:
    latent: Array
    origin: str
    predictions: dict[str, Prediction]
    state: State | None  # given when this proposal began a round


class Proposer:
    """Proposes trial `number`. Every candidate is valid and keeps the limits on its measures."""

    def __init__(
        self, domain: Domain, goals: Goals, trials: Sequence[Trial], *, number: int, seed: int
    ) -> None:
        self.domain, self.goals, self.number = domain, goals, number
        self.rng = np.random.default_rng([seed, number])
        self.tried = domain.tabled(trials)
        self.trials = [trial for trial, valid in zip(trials, self.tried.valid, strict=True) if valid]
        self.status = np.array([trial.status for trial in trials], dtype=str)
        self.done = [trial for trial in self.trials if trial.status == "done" and goals.known(trial.values)]

    def proposals(self, state: State | None) -> Iterator[Proposal]:
        """Most promising first."""
        if len(self.done) < START // 2 or self.number < START:
            return self._spread(state)
        return self._guided(state or self._first_state())

    def _spread(self, state: State | None) -> Iterator[Proposal]:
        """Draw at random, in proportion to the distance from earlier trials, and seldom next to a failure."""
        stocked = self._stocked(state or self._first_state(), max(START - self.number, 1))
        pool = self._pool(stocked).latents
        weights = self.domain.distances(pool, self.tried.latents).min(axis=1, initial=LARGEST)
        weights[self._rashness(pool) > 0] *= 0.1
        for latent in self.rng.choice(pool, len(pool), replace=False, p=weights / weights.sum()):
            yield Proposal(latent, "start", {}, stocked if stocked.number == self.number else None)

    def _guided(self, state: State) -> Iterator[Proposal]:
        leaders = self._leaders()
        searched = any(trial.origin == "search" for trial in self.trials)
        due = not searched or self.number >= state.number + ROUND or not self._pool(state)
        fit = Fitter(dict(state.thetas), tune=due)
        surrogate = Surrogate(self.domain, self.goals, self._near(leaders), fit)
        if due:
            state = self._stocked(self._round(state, leaders, surrogate, fit), 1)
        pool = self._pool(state)
        rash = self._rashness(pool.latents) > 0
        for row in np.lexsort([-surrogate.worth(pool), surrogate.risk(pool) > 0, rash]):
            predictions = surrogate.predictions(pool[row : row + 1])
            yield Proposal(pool.latents[row], "search", predictions, state if due else None)

    def _rashness(self, latents: Array) -> Array:
        """(n,) while failures are frequent, positive unless a success is much nearer than any failure.

        The surrogate is smooth, so it blurs a sharp edge to the region where the solver works.
        """
        ended = self.status[self.status != "pending"]
        if np.count_nonzero(ended[-RECENT:] == "failed") < 2:
            return np.zeros(len(latents))
        distances = self.domain.distances(latents, self.tried.latents)
        success, failure = (
            distances[:, self.status == end].min(axis=1, initial=LARGEST) for end in ("done", "failed")
        )
        return success - 0.6 * failure

    def _leaders(self) -> list[Trial]:
        """The Pareto set, or the trial that is nearest to feasible."""
        feasible = [trial for trial in self.done if trial.feasible]
        if not feasible:
            return [min(self.done, key=lambda trial: violation(self.goals.constraints, trial.values))]
        return [feasible[row] for row in front(self.goals.costs([trial.values for trial in feasible]))]

    def _centres(self, leaders: Sequence[Trial]) -> Probes:
        rows = np.linspace(0, len(leaders) - 1, min(len(leaders), CENTRES)).round().astype(int)
        return self.domain.tabled([leaders[row] for row in rows])

    def _near(self, leaders: Sequence[Trial]) -> list[Trial]:
        """The trials nearest the leaders, and the latest, so that a mistake far away is not repeated."""
        distances = self.domain.distances(
            self.tried.latents[self.tried.valid], self._centres(leaders).latents
        )
        order = np.argsort(distances.min(axis=1), kind="stable")
        kept = {self.trials[row] for row in order[:KEPT_TRIALS]} | set(self.trials[-KEPT_TRIALS // 4 :])
        return [trial for trial in self.trials if trial in kept]

    def _radius(self, state: State, leaders: Sequence[Trial]) -> float:
        """Wider after a round that gained, narrower after one that did not, and anew once it collapses."""
        ended = [t for t in self.trials if t.origin == "search" and t.status != "pending"][-ROUND:]
        if not ended:
            return state.radius
        gains = sum(trial in leaders for trial in ended)
        radius = state.radius * (0.7 if gains == 0 else 1.0 if gains == 1 else 1.3)
        return FIRST if radius < SMALLEST else min(radius, LARGEST)

    def _round(self, state: State, leaders: Sequence[Trial], surrogate: Surrogate, fit: Fitter) -> State:
        """Search the surrogate, and measure what is found."""
        probes, centres = state.probes, self._centres(leaders)
        region = Region(self.domain, centres.latents, self._radius(state, leaders))
        for stage in range(STAGES):
            geometry = Geometry(probes + centres, Fitter(fit.thetas, tune=stage == 0))
            found = region.search(partial(self._scores, geometry, surrogate), self.rng)
            probes = (probes + self.domain.probe(found))[-KEPT_PROBES:]
        return State(self.number, probes, region.radius, fit.thetas)

    def _scores(self, geometry: Geometry, surrogate: Surrogate, latents: Array) -> tuple[Array, Array]:
        designs = geometry(latents)
        mean, sd = surrogate.costs(designs)
        # Hopeful costs. A lone objective is searched from safe to bold, to give a choice.
        costs = mean - 2 * sd if mean.shape[1] > 1 else np.c_[mean, mean - 3 * sd]
        limits = self.domain.excess(designs.measures), surrogate.excess(designs)
        hazards = geometry.hazard.excess(latents), surrogate.risk(designs), self._rashness(latents)
        return costs, np.c_[*limits, *hazards]

    def _first_state(self) -> State:
        """Samples of all the data and, with a baseline, as many about it."""
        density, anchor = self.domain.space.density, self.domain.anchor
        latents = density.sample(FIRST_PROBES, self.rng)
        if anchor is not None:
            about = Region(self.domain, anchor.latent[None], FIRST).scatter(FIRST_PROBES // 2, self.rng)
            latents[-len(about) :] = about
        return State(self.number, self.domain.probe(latents), FIRST, {})

    def _pool(self, state: State) -> Probes:
        passed = state.probes[self.domain.violation(state.probes) == 0]
        return passed[self.domain.distances(passed.latents, self.tried.latents).min(axis=1, initial=1) > SAME]

    def _stocked(self, state: State, count: int) -> State:
        """Search on the measures alone, which costs no evaluation, until `count` candidates pass."""
        for attempt in range(ATTEMPTS):
            if len(self._pool(state)) >= count:
                return state
            found = self._within_limits(state, LARGEST * 0.5 ** (attempt % 5))
            state = replace(state, number=self.number, probes=state.probes + found)
        if not self._pool(state):
            raise self._no_candidate(state.probes)
        return state

    def _within_limits(self, state: State, radius: float) -> Probes:
        known = state.probes + self.tried
        if not known.valid.any():
            return self.domain.probe(self.domain.space.density.sample(FIRST_PROBES // 4, self.rng))
        centres = known.latents[np.argsort(self.domain.violation(known), kind="stable")[:5]]
        near = np.argsort(self.domain.distances(known.latents, centres).min(axis=1), kind="stable")
        geometry = Geometry(known[near[:KEPT_PROBES]], Fitter(dict(state.thetas), tune=True))

        def scores(latents: Array) -> tuple[Array, Array]:
            excess = self.domain.excess(geometry(latents).measures)
            novelty = self.domain.distances(latents, known.latents[near[:KEPT_PROBES]]).min(axis=1)
            return np.c_[excess.max(axis=1, initial=-1), -novelty], np.c_[
                excess, geometry.hazard.excess(latents)
            ]

        return self.domain.probe(Region(self.domain, centres, radius).search(scores, self.rng))

    def _no_candidate(self, probes: Probes) -> NoCandidateError:
        rows = probes.measures[probes.valid].tolist()
        measured = [dict(zip(self.domain.names, row, strict=True)) for row in rows]
        found = obstacles(self.domain.limits, measured)
        if not found:
            return NoCandidateError(
                f"None of {len(probes)} shapes from the design space is both valid and new."
            )
        return NoCandidateError(
            f"None of {len(probes)} shapes from the design space keeps the limits on its measures, so none "
            f"is evaluated. {'. '.join(map(str, found))}. Relax that, or train on other shapes.",
            measured,
        )
