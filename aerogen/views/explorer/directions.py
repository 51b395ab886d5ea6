"""The directions in which a design space's shapes change most. l is the latents."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal

from aerogen.shapes.kind import Array
from aerogen.space.density import Density
from aerogen.space.design_space import DesignSpace

_DRAWS = 32  # over which the metric is averaged


@dataclass(frozen=True, eq=False)
class Directions:
    """Principal components of the data, with change measured on the shape and not on the latents."""

    centre: Array  # (l,)
    vectors: Array  # (l, l) a row is one standard deviation of the data, and the first changes shape most
    shares: Array  # (l,) of all the change of shape

    @classmethod
    def of(cls, space: DesignSpace, *, near: Array | None = None) -> Self:
        """Finds the principal directions of all the data, or of the shapes `near` a latent."""
        centre, covariance = space.density.mean, space.density.covariance
        if near is not None:
            centre, covariance = near, _covariance_near(space.density, near)
        root = np.linalg.cholesky(covariance)
        draws = centre + np.random.default_rng(0).standard_normal((_DRAWS, space.latent)) @ root.T
        variances, axes = np.linalg.eigh(root.T @ space.metric(draws).mean(axis=0) @ root)
        vectors, variances = (root @ axes).T[::-1], variances[::-1].clip(0)
        # An eigenvector's sign is arbitrary, and would differ from one machine to the next.
        signs = np.sign(vectors[np.arange(len(vectors)), np.abs(vectors).argmax(axis=1)])
        return cls(centre, signs[:, None] * vectors, variances / (variances.sum() or 1))

    def coordinates(self, latents: Array) -> Array:
        """(n, l) deviations from the centre along each direction."""
        return np.linalg.solve(self.vectors.T, (latents - self.centre).T).T


def _covariance_near(density: Density, latent: Array) -> Array:
    parts = zip(density.means, density.covariances, strict=True)
    logs = np.log(density.weights) + [multivariate_normal.logpdf(latent, *part) for part in parts]
    return np.tensordot(softmax(logs), density.covariances, axes=1)
