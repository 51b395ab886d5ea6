"""The outer loop of SA-eInfoVAE (Emm and Zhang): one generation of the loss's hyperparameters.

Equation numbers are the paper's, and docs/methods.md lists the departures from it. g is the number of genes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from aerogen.shapes.kind import Array

MAX_ETA = 50.0

Fitness = Callable[[Array], float]  # of (g,) values; lower is fitter


@dataclass(frozen=True)
class Gene:
    """A hyperparameter of the loss."""

    name: str
    start: tuple[float, float]  # the range that its first value is drawn from
    bounds: tuple[float, float]
    step: float = 0.05
    relative: bool = False  # the step is a share of the value
    eta: float = 8.0  # SBX's first distribution index

    def fixed_at(self, value: float) -> "Gene":
        return Gene(self.name, (value, value), (value, value))


@dataclass(frozen=True, eq=False)
class Individual:
    values: Array  # (g,)
    etas: Array  # (g,) each value's distribution index, which is inherited with it


@dataclass(frozen=True)
class Evolution:
    population: int = 20
    crossover_rate: float = 0.3
    mutation_rate: float = 0.2
    gamma: float = 1.5  # how fast eta adapts; at 1 this is plain SBX

    def generation(
        self, genes: Sequence[Gene], parent: Individual, fitness: Fitness, rng: np.random.Generator
    ) -> Individual:
        """The fittest of a population bred from `parent`."""
        individuals = [self._bred(genes, parent, fitness, rng) for _ in range(self.population)]
        return min(individuals, key=lambda individual: fitness(individual.values))

    def _bred(
        self, genes: Sequence[Gene], parent: Individual, fitness: Fitness, rng: np.random.Generator
    ) -> Individual:
        step, etas = steps(genes, parent.values), parent.etas
        values = bounded(genes, rng.normal(parent.values, step))
        if rng.random() < self.crossover_rate:
            spread = spread_factor(rng.random(len(genes)), etas)
            offspring = (bounded(genes, child) for child in children(values, parent.values, spread))
            pairs = zip(offspring, (values, parent.values), strict=True)
            values, nearest = min(pairs, key=lambda pair: fitness(pair[0]))
            etas = adapted(etas, spread, improved=fitness(values) < fitness(nearest), gamma=self.gamma)
        if rng.random() < self.mutation_rate:
            values = bounded(genes, values + mutation(len(genes), rng) * step)
        return Individual(values, etas)


def first_individual(genes: Sequence[Gene], rng: np.random.Generator) -> Individual:
    return Individual(
        np.array([rng.uniform(*gene.start) for gene in genes]), np.array([gene.eta for gene in genes])
    )


def steps(genes: Sequence[Gene], values: Array) -> Array:
    return np.array(
        [gene.step * (value if gene.relative else 1) for gene, value in zip(genes, values, strict=True)]
    )


def bounded(genes: Sequence[Gene], values: Array) -> Array:
    return np.clip(values, *np.transpose([gene.bounds for gene in genes]))


def spread_factor(uniform: Array, eta: Array) -> Array:
    """Eq. 11. It is also the beta of Eq. 14, for either child."""
    return np.where(uniform <= 0.5, 2 * uniform, 0.5 / (1 - uniform)) ** (1 / (eta + 1))


def children(first: Array, second: Array, spread: Array) -> tuple[Array, Array]:
    """Eq. 12. The first child is the nearer to the first parent."""
    middle, half = (first + second) / 2, spread * (first - second) / 2
    return middle + half, middle - half


def adapted(eta: Array, spread: Array, *, improved: bool, gamma: float) -> Array:
    """Eqs. 15 to 18: breed more widely after a child that beat its nearest parent, else less widely."""
    reach = gamma if improved else 1 / gamma
    # Between the parents the rule is the limit of the rule outside them.
    beyond = np.maximum(spread - 1, 1e-12)
    return np.clip((eta + 1) * np.log1p(beyond) / np.log1p(reach * beyond) - 1, 0, MAX_ETA)


def mutation(count: int, rng: np.random.Generator) -> Array:
    """Eq. 19, in steps: Cauchy variates, limited to 4."""
    return np.clip(rng.standard_cauchy(count), -4, 4)
