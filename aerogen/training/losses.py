"""The terms of the training loss. b is the batch, and l the latents."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from aerogen.models.network import Network
from aerogen.training.corruption import Corruption


def sample_with_kl(mean: Tensor, log_variance: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Latents drawn from (b, l) diagonal Gaussians by standard `noise`, and the Gaussians' KL to N(0, I).

    The KL divergence is summed over latents and averaged over the batch.
    """
    return _Reparameterisation.apply(mean, log_variance, noise)


class _Reparameterisation(torch.autograd.Function):
    """The gradient is written by hand, because a small network's step is bound by its count of operations."""

    @staticmethod
    def forward(context: Any, mean: Tensor, log_variance: Tensor, noise: Tensor) -> Any:
        offset, excess = log_variance.mul(0.5).exp_().mul_(noise), log_variance.expm1()
        context.save_for_backward(mean, offset, excess)
        return mean + offset, torch.addcmul(excess - log_variance, mean, mean).sum() / (2 * len(mean))

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> Any:
        mean, offset, excess = context.saved_tensors
        by_latents, by_kl = outer[0], outer[1] / len(mean)
        by_log_variance = torch.addcmul(by_latents * offset, excess, by_kl).mul_(0.5)
        return torch.addcmul(by_latents, mean, by_kl), by_log_variance, None


def maximum_mean_discrepancy(latents: Tensor, prior: Tensor) -> Tensor:
    """The unbiased squared MMD between two (b, l) samples, which can be negative. `prior` gets no gradient.

    The kernel is exp(-|a - b|² / 2l): as wide as the distance between two draws from the prior.
    """
    return _Mmd.apply(latents, prior) if len(latents) > 1 else latents.new_zeros(())


class _Mmd(torch.autograd.Function):
    """The gradient has a closed form, which takes far fewer operations than autograd does."""

    @staticmethod
    def forward(context: Any, latents: Tensor, prior: Tensor) -> Tensor:
        count, latent = latents.shape
        points = torch.cat([latents, prior])
        norms = points.square().sum(dim=1, keepdim=True)
        pairs = (norms + norms.T).addmm_(points, points.T, beta=-0.5 / latent, alpha=1 / latent).exp_()
        pairs.view(2, count, 2, count).mul_(_block_weights(count, latents.dtype, latents.device))
        sums = pairs.sum(dim=1, keepdim=True)
        # The kernel's gradient by a is k (b - a) / l, and each pair is counted twice.
        gradient = (sums[:count] * latents).addmm_(pairs[:count], points, beta=-2 / latent, alpha=2 / latent)
        context.save_for_backward(gradient)
        return sums.sum() - 2 / (count - 1)  # less each point's pair with itself

    @staticmethod
    def backward(context: Any, outer: Tensor) -> Any:
        return outer * context.saved_tensors[0], None


@cache
def _block_weights(count: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """(2, 1, 2, 1) weights that average the pairs within each sample, less those between the samples."""
    within, between = 1 / (count * (count - 1)), -1 / count**2
    return (between + (within - between) * torch.eye(2, dtype=dtype, device=device)).view(2, 1, 2, 1)


def gaussian_log_density(latents: Tensor, mean: Tensor | float, log_variance: Tensor) -> Tensor:
    """Returns the log density of each latent separately, with no sum over them."""
    return -0.5 * (
        (latents - mean).square() * torch.exp(-log_variance) + log_variance + math.log(2 * math.pi)
    )


def importance_weighted_loss(errors: Tensor, latents: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
    """Minus IWAE's bound (Burda et al. 2016), from (k, b) reconstruction errors at (k, b, l) latents."""
    prior = gaussian_log_density(latents, 0.0, torch.zeros_like(log_variance))
    log_weights = (prior - gaussian_log_density(latents, mean, log_variance)).sum(dim=2) - errors
    return math.log(len(errors)) - log_weights.logsumexp(dim=0).mean()


def total_correlation(latents: Tensor, mean: Tensor, log_variance: Tensor, population: int) -> Tensor:
    """KL from the encoded data to the product of its marginals (Chen et al. 2018).

    The batch stands for `population` shapes: a latent's own shape counts once, and the others share the rest.
    """
    count = len(latents)
    own = torch.eye(count, device=latents.device)
    log_shares = torch.log(own / population + (1 - own) * (population - 1) / (population * max(count - 1, 1)))
    pairs = gaussian_log_density(latents[:, None], mean, log_variance)  # (b latents, b shapes, l)
    joint = (pairs.sum(dim=2) + log_shares).logsumexp(dim=1)
    marginals = (pairs + log_shares[:, :, None]).logsumexp(dim=1).sum(dim=1)
    return (joint - marginals).mean()


@dataclass(frozen=True)
class Loss:
    terms: tuple[str, ...]
    population: int  # shapes in the training set
    draws: int = 1
    corruption: Corruption | None = None  # of what the encoder sees; the target stays clean

    def __call__(self, network: Network, shapes: Tensor, generator: torch.Generator) -> Tensor:
        """The value of each of `terms`."""
        inputs = shapes if self.corruption is None else self.corruption(shapes, generator)
        mean, log_variance, found = network.encode_with_terms(inputs, shapes)
        if self.draws > 1:
            mean, log_variance, shapes = (torch.cat([x] * self.draws) for x in (mean, log_variance, shapes))
        prior, noise = torch.randn(2, *mean.shape, generator=generator, device=mean.device)
        latents, kl = sample_with_kl(mean, log_variance, noise)
        errors = network.training_error(latents, shapes, generator)

        error = errors.mean()
        own = found.get("reconstruction")
        found |= {"reconstruction": error if own is None else error + own, "kl": kl}
        if "mmd" in self.terms:
            found["mmd"] = maximum_mean_discrepancy(latents, prior)
        if "total_correlation" in self.terms:
            found["total_correlation"] = total_correlation(latents, mean, log_variance, self.population)
        if "importance" in self.terms:
            # The term is IWAE's bound less the ELBO, so that the other terms are logged as for any method.
            by_draw = (x.unflatten(0, (self.draws, -1)) for x in (errors, latents, mean, log_variance))
            bound = importance_weighted_loss(*by_draw)
            found["importance"] = bound - error - kl
        return torch.stack([found[name] for name in self.terms])
