"""A global search by pymoo's NSGA-II, whose results are the starting points of a gradient-based search."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.problem import Problem

from aerogen.shapes.kind import Array

# From points (n, d) to finite costs (n, k) and violations (n,).
Fitness = Callable[[Array], tuple[Array, Array]]
_POPULATION, _OFFSPRING = 24, 64


def evolve(rank: Fitness, starts: Array, generations: int, rng: np.random.Generator) -> Array:
    """Returns the (n, d) final population that evolves from `starts`, best first."""
    mating = _DifferentialMutation(starts - starts.mean(axis=0))
    algorithm = NSGA2(_POPULATION, starts, mating=mating, n_offsprings=_OFFSPRING, eliminate_duplicates=False)
    problem = _RankedProblem(rank, starts)
    algorithm.setup(problem, termination=("n_gen", generations), seed=int(rng.integers(2**31)))
    return algorithm.run().pop.get("X")


class _RankedProblem(Problem):
    def __init__(self, rank: Fitness, starts: Array) -> None:
        super().__init__(n_var=starts.shape[1], n_obj=rank(starts[:1])[0].shape[1], n_ieq_constr=1)
        self._rank = rank

    def _evaluate(self, x: Array, out: dict[str, Array], *args: Any, **kwargs: Any) -> None:
        out["F"], out["G"] = self._rank(x)


class _DifferentialMutation(InfillCriterion):
    """Differential evolution's mutation, with a random multiple of one of `steps` added for diversity.

    It follows slanted ridges, which crossover along the axes cannot.
    """

    def __init__(self, steps: Array) -> None:
        super().__init__()
        self._steps = steps

    def do(
        self, problem: Problem, pop: Population, count: int, random_state: np.random.Generator, **_: Any
    ) -> Population:
        rng = random_state
        base, first, second = pop.get("X")[rng.integers(len(pop), size=(3, count))]
        difference, jitter = np.exp(rng.uniform(np.log(0.03), np.log(0.8), (2, count, 1)))
        return Population.new(
            X=base + difference * (first - second) + jitter * rng.choice(self._steps, count)
        )
