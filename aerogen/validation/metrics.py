"""Metrics of a generative model: disentanglement, sample quality and likelihood. n is shapes.

No training loss here is a likelihood of grey levels. So every decoder gets the same proper one:
a table of the probability of each level given the decoded value, counted on training pictures.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from scipy.stats import rankdata
from torch import Tensor

from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.training.diagnostics import ACTIVE_VARIANCE
from aerogen.training.losses import importance_weighted_loss

_BATCH_VALUES = 2**20
_MOST_BINS = 10
_NEIGHBOURS = 3
LEVELS = 256
DRAWS = 100
_BINS = 64
_REACH = 12.0  # of the bins, in logits


def batch_size(network: Network) -> int:
    return max(1, _BATCH_VALUES // math.prod(network.settings["shape"]))


def encoded(network: Network, shapes: Tensor) -> tuple[Tensor, Tensor]:
    """The (n, l) means and log variances."""
    means, log_variances = zip(*map(network.encode, shapes.split(batch_size(network))), strict=True)
    return torch.cat(means), torch.cat(log_variances)


def active(means: Tensor) -> Array:
    """(l,) true for the latents that tell these (n, l) encoded shapes apart."""
    return (means.var(dim=0) > ACTIVE_VARIANCE).cpu().numpy()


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


def posterior_draws(network: Network, shapes: Tensor, rng: np.random.Generator) -> Tensor:
    """(n, l) one draw from each shape's posterior."""
    mean, log_variance = encoded(network, shapes)
    return mean + normal(network, len(mean), rng=rng) * torch.exp(log_variance / 2)


def paper_score(network: Network, pairs: int, rng: np.random.Generator) -> float:
    """Emm and Zhang's section 3.3.4: 100 times the mean gap within re-encoded pairs sharing a latent."""
    first, second = normal(network, 2, pairs, rng=rng)
    shared = torch.tensor(np.arange(network.latent) == rng.integers(network.latent, size=(pairs, 1)))
    latents = torch.cat([first, torch.where(shared.to(first.device), first, second)])
    again = torch.cat([encoded(network, shapes)[0] for shapes in decoding(network, latents)])
    return 100 * float((again[:pairs] - again[pairs:]).abs().mean())


def information_shares(latents: Array, factors: Array) -> Array:
    """(f, l) the share of each (n, f) factor's entropy that each latent explains, in bins of equal count."""
    from sklearn.metrics import mutual_info_score

    bins = int(np.clip(np.sqrt(len(latents) / 10), 2, _MOST_BINS))
    codes, causes = (bins * (rankdata(x, "min", axis=0) - 1).T // len(x) for x in (latents, factors))
    shared = np.array([[mutual_info_score(cause, code) for code in codes] for cause in causes])
    return shared / np.array([[max(mutual_info_score(cause, cause), 1e-12)] for cause in causes])


def information_gap(shares: Array) -> float:
    """MIG (Chen et al. 2018): by how much each factor's best latent beats its second best, on average."""
    ordered = np.sort(np.pad(shares, ((0, 0), (1, 0))), axis=1)
    return float((ordered[:, -1] - ordered[:, -2]).mean())


def sample_quality(real: Tensor, samples: Tensor) -> dict[str, float]:
    """Returns the Fréchet distance, precision and recall.

    All three depend on how many samples there are, so compare equal counts.
    """
    return {
        "frechet": frechet_distance(real, samples),
        "precision": coverage(real, samples),
        "recall": coverage(samples, real),
    }


def frechet_distance(first: Tensor, second: Tensor) -> float:
    """The squared Wasserstein distance between Gaussians fitted to each (Heusel et al. 2017)."""
    first, second = first.cpu().double(), second.cpu().double()
    # With covariances AᵀA and BᵀB, the trace of the root of their product is the nuclear norm of ABᵀ.
    a, b = (torch.linalg.qr((x - x.mean(dim=0)) / (len(x) - 1) ** 0.5, mode="r").R for x in (first, second))
    spread = a.square().sum() + b.square().sum() - 2 * torch.linalg.svdvals(a @ b.T).sum()
    return float((first.mean(dim=0) - second.mean(dim=0)).square().sum() + spread)


def coverage(support: Tensor, points: Tensor) -> float:
    """The share of `points` within the third neighbour of any of `support` (Kynkäänniemi et al. 2019)."""
    nearest = min(_NEIGHBOURS + 1, len(support))
    radii = torch.cdist(support, support).topk(nearest, largest=False).values[:, -1]
    return float((torch.cdist(points, support) <= radii).any(dim=1).float().mean())


def level_table(outputs: Tensor, pictures: Tensor) -> Tensor:
    """(bins, levels) log probabilities. One count is spread over each bin, so that no level is impossible."""
    counts = torch.bincount(_cells(outputs, pictures).flatten(), minlength=_BINS * LEVELS)
    return (counts.view(_BINS, LEVELS) + 1 / LEVELS).log().log_softmax(dim=1)


def log_likelihood(table: Tensor, outputs: Tensor, pictures: Tensor) -> Tensor:
    """(n,) nats of each picture, given the decoder's output."""
    return table.flatten()[_cells(outputs, pictures)].flatten(1).sum(dim=1)


def fitted_table(network: Network, pictures: Tensor, rng: np.random.Generator) -> Tensor:
    return level_table(decoded(network, posterior_draws(network, pictures, rng)), pictures)


def bits_per_dimension(
    network: Network, table: Tensor, pictures: Tensor, rng: np.random.Generator, *, draws: int = DRAWS
) -> float:
    """Returns an upper bound on the bits per dimension, which tightens with more draws from the encoder."""
    mean, log_variance = encoded(network, pictures)
    latents = mean + normal(network, draws, len(mean), rng=rng) * torch.exp(log_variance / 2)
    errors = torch.stack([-log_likelihood(table, decoded(network, each), pictures) for each in latents])
    nats = importance_weighted_loss(errors, latents, mean, log_variance)
    return float(nats) / (pictures[0].numel() * math.log(2))


def _cells(outputs: Tensor, pictures: Tensor) -> Tensor:
    bins = ((outputs.logit(eps=1e-6) / _REACH + 1) * _BINS / 2).long().clamp(0, _BINS - 1)
    return bins * LEVELS + (pictures * (LEVELS - 1)).round().long()
