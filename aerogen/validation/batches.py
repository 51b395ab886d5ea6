"""Running a network over many shapes or latents, in batches that suit the size of a shape."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from aerogen.models.network import Network
from aerogen.shapes.kind import Array

_BATCH_VALUES = 2**20
_ACTIVE = 0.01  # variance of a latent's mean over the data (Burda et al. 2016)


def batch_size(network: Network) -> int:
    return max(1, _BATCH_VALUES // math.prod(network.settings["shape"]))


def encoded(network: Network, shapes: Tensor) -> tuple[Tensor, Tensor]:
    """The (n, l) means and log variances."""
    means, log_variances = zip(*map(network.encode, shapes.split(batch_size(network))), strict=True)
    return torch.cat(means), torch.cat(log_variances)


def active(means: Tensor) -> Array:
    """(l,) true for the latents that tell these (n, l) encoded shapes apart."""
    return (means.var(dim=0) > _ACTIVE).cpu().numpy()


def decoding(network: Network, latents: Tensor) -> Iterator[Tensor]:
    return map(network.decode, latents.split(batch_size(network)))


def decoded(network: Network, latents: Tensor) -> Tensor:
    return torch.cat(list(decoding(network, latents)))


def rebuilt(network: Network, shapes: Tensor) -> Tensor:
    """A plain encode and decode, with no refining."""
    return decoded(network, encoded(network, shapes)[0])


def as_latents(values: Array, network: Network) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=network.device)


def normal(network: Network, *counts: int, rng: np.random.Generator) -> Tensor:
    """(*counts, l) draws from the prior, which are the same on every device."""
    return as_latents(rng.standard_normal((*counts, network.latent)), network)
