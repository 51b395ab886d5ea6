"""Bits per dimension of 8-bit pictures, by importance weighting. k is draws, n pictures and l latents.

No training loss here is a likelihood of grey levels. So every decoder gets the same proper one:
a table of the probability of each level given the decoded value, counted on training pictures.
"""

import math

import numpy as np
import torch
from torch import Tensor

from aerogen.models.losses import importance_weighted_loss
from aerogen.models.network import Network
from aerogen.validation.batches import decoded, encoded, normal

LEVELS = 256
DRAWS = 100
_BINS = 64
_REACH = 12.0  # of the bins, in logits


def level_table(outputs: Tensor, pictures: Tensor) -> Tensor:
    """(bins, levels) log probabilities. One count is spread over each bin, so that no level is impossible."""
    counts = torch.bincount(_cells(outputs, pictures).flatten(), minlength=_BINS * LEVELS)
    return (counts.view(_BINS, LEVELS) + 1 / LEVELS).log().log_softmax(dim=1)


def log_likelihood(table: Tensor, outputs: Tensor, pictures: Tensor) -> Tensor:
    """(n,) nats of each picture, given the decoder's output."""
    return table.flatten()[_cells(outputs, pictures)].flatten(1).sum(dim=1)


def fitted_table(network: Network, pictures: Tensor, rng: np.random.Generator) -> Tensor:
    mean, log_variance = encoded(network, pictures)
    latents = mean + normal(network, len(mean), rng=rng) * torch.exp(log_variance / 2)
    return level_table(decoded(network, latents), pictures)


def bits_per_dimension(
    network: Network, table: Tensor, pictures: Tensor, rng: np.random.Generator, *, draws: int = DRAWS
) -> float:
    """An upper bound, which tightens with more draws from the encoder."""
    mean, log_variance = encoded(network, pictures)
    latents = mean + normal(network, draws, len(mean), rng=rng) * torch.exp(log_variance / 2)
    errors = torch.stack([-log_likelihood(table, decoded(network, each), pictures) for each in latents])
    nats = importance_weighted_loss(errors, latents, mean, log_variance)
    return float(nats) / (pictures[0].numel() * math.log(2))


def _cells(outputs: Tensor, pictures: Tensor) -> Tensor:
    bins = ((outputs.logit(eps=1e-6) / _REACH + 1) * _BINS / 2).long().clamp(0, _BINS - 1)
    return bins * LEVELS + (pictures * (LEVELS - 1)).round().long()
