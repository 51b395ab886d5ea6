"""Where in the latent space the data lie: a mixture of Gaussians. n is points, k parts and l latents."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from aerogen.shapes.kind import Array

_MAX_PARTS = 24
_MAX_POINTS = 20_000
_FLOOR_PERCENTILE = 5


@dataclass(frozen=True, eq=False)
class Density:
    weights: Array  # (k,)
    means: Array  # (k, l)
    covariances: Array  # (k, l, l)
    floor: float  # the least log density that counts as within the data

    @classmethod
    def fit(cls, latents: Array, *, rng: np.random.Generator) -> "Density":
        from sklearn.mixture import GaussianMixture

        points = rng.permutation(latents.astype(float))[:_MAX_POINTS]
        parts = int(np.clip(len(points) // (4 * points.shape[1]), 1, _MAX_PARTS))
        mixture = GaussianMixture(
            parts, reg_covar=1e-4 * points.var() + 1e-9, tol=1e-2, random_state=int(rng.integers(2**31))
        ).fit(points)
        density = cls(mixture.weights_, mixture.means_, mixture.covariances_, -np.inf)
        return replace(density, floor=float(np.percentile(density.log(points), _FLOOR_PERCENTILE)))

    @property
    def mean(self) -> Array:
        return self.weights @ self.means

    @property
    def covariance(self) -> Array:
        offsets = self.means - self.mean
        return np.tensordot(self.weights, self.covariances + offsets[:, :, None] * offsets[:, None], axes=1)

    def log(self, latents: Array) -> Array:
        """(n,) log density."""
        return self.log_tensor(torch.tensor(np.atleast_2d(latents), dtype=torch.float64)).numpy()

    def log_tensor(self, latents: Tensor) -> Tensor:
        """(...) differentiable log density of (..., l) latents."""
        whitening, centres, constants = (part.to(latents) for part in self._factors)
        whitened = (latents @ whitening).unflatten(-1, centres.shape) - centres
        return torch.logsumexp(constants - whitened.square().sum(dim=-1) / 2, dim=-1)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """(count, l) draws from the part of the mixture that is within the data."""
        roots = np.linalg.cholesky(self.covariances)
        kept = self.means[:0]
        while len(kept) < count:
            parts = rng.choice(len(self.weights), size=256, p=self.weights)
            noise = rng.standard_normal((len(parts), self.means.shape[1], 1))
            draws = self.means[parts] + (roots[parts] @ noise)[..., 0]
            kept = np.concatenate([kept, draws[self.log(draws) >= self.floor]])
        return kept[:count]

    @cached_property
    def _factors(self) -> tuple[Tensor, Tensor, Tensor]:
        inverse_roots = np.linalg.inv(np.linalg.cholesky(self.covariances))
        latent = self.means.shape[1]
        constants = (
            np.log(self.weights) + np.linalg.slogdet(inverse_roots)[1] - latent / 2 * np.log(2 * np.pi)
        )
        centres = np.einsum("kij,kj->ki", inverse_roots, self.means)
        return (
            torch.tensor(inverse_roots.reshape(-1, latent).T),
            torch.tensor(centres),
            torch.tensor(constants),
        )
