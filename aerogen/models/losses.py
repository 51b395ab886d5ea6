"""The terms that pull latents towards the prior. b is the batch, and l the latents."""

import torch
from torch import Tensor


def kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """KL from each (b, l) diagonal Gaussian to N(0, I), summed over latents and averaged over the batch."""
    return 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean()


def maximum_mean_discrepancy(first: Tensor, second: Tensor) -> Tensor:
    """The unbiased squared MMD between two (b, l) samples, which can be negative.

    The kernel is exp(-|a - b|² / 2l): as wide as the distance between two draws from the prior.
    """
    count, latent = first.shape
    if count < 2:
        return first.new_zeros(())
    points = torch.cat([first, second])
    norms = points.square().sum(dim=1)
    kernel = torch.exp((2 * points @ points.T - norms - norms[:, None]) / (2 * latent))
    within = kernel[:count, :count].sum() + kernel[count:, count:].sum() - 2 * count
    return within / (count * (count - 1)) - 2 * kernel[:count, count:].mean()
