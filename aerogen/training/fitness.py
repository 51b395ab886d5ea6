"""The two fitness functions by which evolution ranks the loss's hyperparameters."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.training.evolution import Fitness, Individual, bounded, steps
from aerogen.training.methods import Method

_PROBE = 4  # in steps of the gene: far enough for a short trial to show a difference


def paper_fitness(method: Method, terms: Mapping[str, float]) -> Fitness:
    """The loss that the last epoch's terms would give under a candidate's weights (Eq. 13).

    It is linear in the genes, so it always drives them to their bounds.
    """
    return lambda values: sum(weight * terms[name] for name, weight in method.weights(*values).items())


def trial_fitness(method: Method, parent: Individual, trial: Callable[[Array], float]) -> Fitness:
    """Fits a linear model to the scores of short trial runs: one at the parent, and one for each gene.

    A trial for each of twenty candidates would cost more than the training itself.
    """
    here = trial(parent.values)
    slopes = []
    for gene, move in enumerate(np.diag(_PROBE * steps(method.genes, parent.values))):
        options = (bounded(method.genes, parent.values + sign * move) for sign in (1, -1))
        probe = max(options, key=lambda values: round(np.abs(values - parent.values).sum(), 9))
        slopes.append((trial(probe) - here) / (probe - parent.values)[gene])
    return lambda values: here + float(np.dot(slopes, values - parent.values))


@torch.no_grad()
def held_out_score(network: Network, shapes: Tensor, noise: Tensor) -> float:
    """Adds the logarithms of the reconstruction error and the sample error, which no loss weight scales.

    Sample error is the squared distance from each sample to the nearest shape, and back. Samples are `noise`
    in the Gaussian of the encoded shapes, because a design space samples where its data are, not the prior.
    """
    latents = network.encode(shapes)[0]
    centre = latents.mean(dim=0)
    draws = centre + noise @ (latents - centre) / len(latents) ** 0.5
    rebuilt, samples = network.decode(torch.cat([latents, draws])).flatten(1).chunk(2)
    distances = torch.cdist(samples, shapes.flatten(1)).square()
    sample_error = distances.amin(dim=0).mean() + distances.amin(dim=1).mean()
    return float(torch.log((rebuilt - shapes.flatten(1)).square().mean()) + torch.log(sample_error))
