"""The VTAE paper's interpolation network: a cubic in the latent space, fitted under three losses.

Shamsolmoali et al., "VTAE: Variational Transformer Autoencoder with Manifolds Learning", section IV.
b is paths, n points, l latents and f the coordinates of the decoded curve G.
"""

import math
from dataclasses import astuple, dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from aerogen.errors import InputError
from aerogen.shapes.kind import Array
from aerogen.space.geodesic import NUDGE, SHARES, LatentMetric, straight_lines
from aerogen.space.lbfgs import minimise

_SEGMENTS = 16
_TOLERANCE = 1e-3
_EVALUATIONS = 200


@dataclass(frozen=True, kw_only=True)
class Cubic:
    """The weights of the losses, which are the paper's by default. A weight of zero leaves its loss out."""

    insertion: float = 1.0  # for even speed
    geodesic: float = 0.01  # against turning within the surface of decoded shapes
    length: float = 10.0

    def __post_init__(self) -> None:
        if not all(0 <= weight < math.inf for weight in astuple(self)) or not any(astuple(self)):
            raise InputError(f"The weights of {self} must be finite, none negative, and not all zero.")

    def between(self, starts: Array, ends: Array, geometry: LatentMetric) -> tuple[Array, Array]:
        """(b, n, l) points at `SHARES`, and whether each path converged."""
        nodes = np.linspace(0, 1, _SEGMENTS + 1)
        spans = np.linalg.norm(ends - starts, axis=1)[:, None, None]
        lines = geometry.tensor(straight_lines(starts, ends, nodes))
        bows = geometry.tensor(spans * _bows(nodes))

        def loss(unknowns: Tensor, which: Tensor) -> Tensor:
            return self._loss(lines[which] + bows[which] @ unknowns.unflatten(1, (2, -1)), geometry)

        unknowns, converged = minimise(
            loss,
            np.zeros((len(starts), 2 * starts.shape[1])),
            geometry.network.device,
            tolerance=_TOLERANCE,
            evaluations=_EVALUATIONS,
            longest_step=0.3,
        )
        bends = spans * _bows(SHARES) @ unknowns.reshape(len(starts), 2, -1)
        return straight_lines(starts, ends) + bends, converged

    def _loss(self, points: Tensor, geometry: LatentMetric) -> Tensor:
        curve = geometry.coordinates(points)
        # G' by central differences about the middle of each segment.
        speeds = _SEGMENTS * curve.diff(dim=1).norm(dim=2)
        length = speeds.mean(dim=1)
        insertion = (speeds / length[:, None].clamp(min=1e-12) - 1).square().mean(dim=1)
        loss = self.insertion * insertion + self.length * length
        return loss + self.geodesic * _turning(points, curve, geometry) if self.geodesic else loss


def _turning(points: Tensor, curve: Tensor, geometry: LatentMetric) -> Tensor:
    """(b,) the mean of |JᵀG″|.

    That is (Jv)·G″ for the unit vector v along JᵀG″, and holding v fixed leaves its gradient unchanged. So it
    needs no second derivative of the decoder, which torch lacks for resampling.
    """
    acceleration = _SEGMENTS**2 * curve.diff(n=2, dim=1)
    pulls = functional.pad(acceleration.detach(), (0, 0, 1, 1))
    tangential = torch.autograd.grad(curve, points, pulls, retain_graph=True)[0]
    nudges = NUDGE * functional.normalize(tangential[:, 1:-1], dim=2)
    ahead, behind = geometry.coordinates(points[:, 1:-1] + torch.stack([nudges, -nudges]))
    return ((ahead - behind) / (2 * NUDGE) * acceleration).sum(dim=2).mean(dim=1)


def _bows(shares: Array) -> Array:
    """(n, 2) the cubics that vanish at both ends: s(1 - s)(u + sv), in a basis of equal energy."""
    return (shares * (1 - shares))[:, None] * np.c_[np.full_like(shares, 3**0.5), 5**0.5 * (2 * shares - 1)]
