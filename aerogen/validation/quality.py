"""How like real shapes a set of samples is, from (n, f) features of each."""

import torch
from torch import Tensor

_NEIGHBOURS = 3


def sample_quality(real: Tensor, samples: Tensor) -> dict[str, float]:
    """All three depend on how many samples there are, so compare equal counts."""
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
