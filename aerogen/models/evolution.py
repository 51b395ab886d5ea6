"""The outer loop of SA-eInfoVAE (Emm and Zhang): one generation of the loss weights alpha and lambda.

Equation numbers are the paper's. docs/methods.md lists where we depart from it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aerogen.shapes.kind import Array

MAX_ALPHA = 0.99
MAX_ETA = 50.0

Fitness = Callable[[Array], float]  # of (alpha, lambda); lower is fitter


@dataclass(frozen=True)
class Genes:
    """InfoVAE's two weights, and the SBX distribution index that is inherited with each."""

    alpha: float
    lambda_: float
    eta_alpha: float = 8.0
    eta_lambda: float = 3.0


@dataclass(frozen=True)
class Evolution:
    population: int = 20
    crossover_rate: float = 0.3
    mutation_rate: float = 0.2
    gamma: float = 1.5  # how fast eta adapts; at 1 this is plain SBX
    alpha_step: float = 0.05
    lambda_step: float = 0.05  # as a share of lambda

    def generation(self, parent: Genes, fitness: Fitness, rng: np.random.Generator) -> Genes:
        """The fittest of a population bred from `parent`."""
        members = [self._member(parent, fitness, rng) for _ in range(self.population)]
        values, etas = min(members, key=lambda member: fitness(member[0]))
        return Genes(*values.tolist(), *etas.tolist())

    def _member(self, parent: Genes, fitness: Fitness, rng: np.random.Generator) -> tuple[Array, Array]:
        previous = np.array([parent.alpha, parent.lambda_])
        etas = np.array([parent.eta_alpha, parent.eta_lambda])
        steps = np.array([self.alpha_step, self.lambda_step * parent.lambda_])
        values = bounded(rng.normal(previous, steps))
        if rng.random() < self.crossover_rate:
            spread = spread_factor(rng.random(2), etas)
            pairs = zip(map(bounded, children(values, previous, spread)), (values, previous), strict=True)
            values, nearest = min(pairs, key=lambda pair: fitness(pair[0]))
            etas = adapted(etas, spread, improved=fitness(values) < fitness(nearest), gamma=self.gamma)
        if rng.random() < self.mutation_rate:
            values = bounded(values + np.clip(rng.standard_cauchy(2), -4, 4) * steps)
        return values, etas


def loss_weights(alpha: float, lambda_: float) -> tuple[float, float, float]:
    """InfoVAE's weights on the reconstruction, KL and MMD terms."""
    return 1.0, 1 - alpha, alpha + lambda_ - 1


def bounded(values: Array) -> Array:
    """(alpha, lambda) such that no term's weight is negative."""
    alpha = min(values[0], MAX_ALPHA)
    return np.array([alpha, max(values[1], 1 - alpha)])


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
