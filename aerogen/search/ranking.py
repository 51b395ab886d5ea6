"""Ranks the known designs: the best one to search about, and which trials improved. n is designs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from aerogen.search.convergence import TOLERANCE, improvements
from aerogen.search.goals import front
from aerogen.search.problem import Observations, Problem
from aerogen.shapes.kind import Array

_REMEMBERED = 300  # the latest trials, whose gains set the trust region's radius


@dataclass(frozen=True)
class Ranking:
    known: Observations
    costs: Array  # (n, objectives)
    violations: Array  # (n,) infinite for a design with no result

    @classmethod
    def of(cls, problem: Problem, known: Observations) -> Self:
        """Ranks `known`. An output that no design has, such as one that a guide lacks, is left out."""
        outputs = known.outputs
        if (missing := np.isnan(outputs).all(axis=0) & np.isfinite(outputs).any()).any():
            names = {*problem.variables.names, *np.array(problem.outputs)[~missing]}
            problem, outputs = replace(problem, goals=problem.goals.among(names)), outputs[:, ~missing]
        violations = np.where(known.status == "failed", np.inf, problem.violations(known.measures, outputs))
        return cls(known, np.nan_to_num(problem.costs(known.measures, outputs)), violations)

    def leader(self, rng: np.random.Generator) -> Array | None:
        """Returns the best point, or the nearest to feasible.

        From a Pareto set it draws one at random, and favours those with the greatest crowding distance.
        """
        if not np.isfinite(self.violations).any():
            return None
        leaders = self._leaders(np.arange(len(self.known)))
        if len(leaders) == 1:
            return self.known.points[leaders[0]]
        places = self.costs[leaders] / (np.ptp(self.costs[leaders], axis=0) + 1e-300)
        room = np.sort(cdist(places, places), axis=1)[:, 1:3].mean(axis=1)
        return self.known.points[rng.choice(leaders, p=room / room.sum())]

    def gains(self, *, searched_only: bool = True) -> list[bool]:
        """Whether each of the latest trials that ended was an improvement, however slight."""
        ended = np.flatnonzero(self.known.status != "pending")
        rows = np.r_[self._leaders(ended[:-_REMEMBERED]), ended[-_REMEMBERED:]]
        found = improvements(self.costs[rows].tolist(), self.violations[rows].tolist(), TOLERANCE / 10)
        counted = self.known.searched[rows] | (not searched_only)
        return [gained for gained, counts in zip(found, counted, strict=True) if counts]

    @property
    def infeasible_streak(self) -> int:
        """The number of searched trials with a result since the last one that was feasible."""
        rows = (self.known.status == "done") & self.known.searched & np.isfinite(self.violations)
        return int(np.cumprod(self.violations[rows][::-1] > 0).sum())

    def _leaders(self, rows: Array) -> Array:
        least = rows[self.violations[rows] == self.violations[rows].min(initial=np.inf)]
        return least[front(self.costs[least])]
