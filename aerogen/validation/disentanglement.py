"""The first paper's score, and a score against known factors. n is shapes, l latents and f factors."""

import numpy as np
import torch
from scipy.stats import rankdata

from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.validation.batches import decoding, encoded, normal

_MOST_BINS = 10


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
