"""The surface network: principal components as latents, with a learned nonlinear remainder.

A twist or a taper moves vertices along curves, so its smaller components follow from the larger ones. With
tens of shapes a free network learns only their noise, and fits unseen ones worse than PCA. This one starts
as PCA, and keeps a quadratic term only where cross-validation bears it out. n is shapes, l latents, k modes.

It trains on those coordinates, so a step costs the same for any number of vertices. b is the batch.
"""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from aerogen.models.network import Network, perceptron
from aerogen.shapes.kind import Array

_FINEST = 1e-4  # of the data's spread: the least miss that the likelihood allows for
_FITTING_WEIGHT = 1e3  # so that the prior does not draw a refined latent from the closest fit
_SPARE = 10  # shapes, beyond those that the linear terms use up, without which nothing can be validated
_GAIN = 0.5  # share of a mode's cross-validated squared error that a quadratic must get below
_POWERS, _RIDGES = (0.0, 0.5, 1.0), 10.0 ** np.arange(-8, 1)
_ROUNDING = 3e-5  # of the first mode: a smaller one holds only the files' last digits
_COLUMNS_AT_ONCE = 2**15


class CurvedModes(Network):
    """Its shapes are (k,) principal coordinates, largest first, whose variances add up to one."""

    deviations: Tensor
    present: Tensor
    curvature: Tensor
    noise: Tensor

    def __init__(self, *, latent: int, modes: int, width: int = 64) -> None:
        super().__init__(latent=latent, shape=[modes])
        self.register_buffer("deviations", torch.ones(modes))
        self.register_buffer("present", torch.zeros(modes))  # zero for a mode that the data do not have
        self.register_buffer("curvature", torch.zeros((latent + 1) ** 2, modes - latent))
        self.register_buffer("noise", torch.ones(()))
        self.spread = nn.Parameter(torch.zeros(latent))
        self.decoder = nn.Sequential(perceptron(latent, width, width), nn.Linear(width, modes - latent))
        for weights in self.decoder[-1].parameters():
            nn.init.zeros_(weights)

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        """The noise is that of probabilistic PCA (Tipping and Bishop, 1999)."""
        deviations = shapes.square().mean(dim=0).sqrt()
        self.present.copy_(deviations > 0)
        self.deviations.copy_(deviations.where(deviations > 0, _FINEST))
        self.noise.copy_(deviations[self.latent :].square().mean().sqrt().clamp(min=_FINEST))

    @torch.no_grad()
    def fit_curvature(self, shapes: Tensor) -> None:
        scores = (shapes / self.deviations).cpu().double().numpy()
        sizes = (self.deviations * self.present)[: self.latent].cpu().double().numpy()
        weights = _quadratics(scores[:, : self.latent], scores[:, self.latent :], sizes)
        self.curvature.copy_(torch.from_numpy(weights))

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        deviations = self.deviations[: self.latent]
        latents = shapes[:, : self.latent] / deviations
        return latents, (self.spread - torch.log1p((deviations / self.noise).square())).expand_as(latents)

    def decode(self, latents: Tensor) -> Tensor:
        padded = nn.functional.pad(latents, (1, 0), value=1.0)
        rest = (padded[:, :, None] * padded[:, None]).flatten(1) @ self.curvature + self.decoder(latents)
        return torch.cat([latents, rest], dim=1) * self.deviations * self.present

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        return ((self.decode(latents) - shapes) / self.noise).square().sum(dim=1) / 2

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        return _FITTING_WEIGHT * ((self.decode(latents) - shapes) / self.noise).square().sum(dim=1)


def _quadratics(latents: Array, targets: Array, sizes: Array) -> Array:
    """((l + 1)², t) weights on the products of (1, latents), by ridge regression with leave-one-out errors.

    Each target takes the best ridge, and the best power of the modes' `sizes` to scale the products by.
    """
    count, latent = latents.shape
    best = np.zeros((latent + 1, latent + 1, targets.shape[1]))
    linear = np.c_[np.ones(count), latents]
    inverse = np.linalg.pinv(linear)
    free = np.eye(count) - linear @ inverse  # the linear terms are not penalised
    if np.trace(free) < _SPARE:
        return best.reshape(-1, targets.shape[1])
    leverages = np.diag(free)[:, None].clip(1e-9)
    least = _GAIN * np.square(free @ targets / leverages).mean(axis=0)
    products = (latents[:, :, None] * latents[:, None]).reshape(count, -1)
    scalings = [np.outer(sizes**power, sizes**power).ravel() for power in _POWERS]
    factored = [(each, *np.linalg.svd(free @ products * each, full_matrices=False)) for each in scalings]
    for (scaling, left, values, right), ridge in product(factored, _RIDGES):
        gains, along = values / (values**2 + ridge * values[0] ** 2), left.T @ targets
        misses = free @ targets - left * gains * values @ along
        left_out = misses / (leverages - (left**2 @ (gains * values))[:, None]).clip(1e-12)
        errors = np.square(left_out).mean(axis=0)
        better, least = errors < least, np.minimum(errors, least)
        weights = scaling[:, None] * right.T * gains @ along[:, better]
        best[1:, 1:, better] = weights.reshape(latent, latent, better.sum())
        best[:, 0, better] = -inverse @ products @ weights
    return best.reshape(-1, targets.shape[1])


class SurfaceModes(Network):
    """Every mode is a mix of the data, so a coordinate that they never move, it never moves either."""

    mean: Tensor
    basis: Tensor
    scale: Tensor

    def __init__(self, *, latent: int, shape: Sequence[int], modes: int = 32) -> None:
        super().__init__(latent=latent, shape=shape, modes=modes)
        size, modes = int(np.prod(shape)), max(modes, latent + 1)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("basis", torch.zeros(modes, size))
        self.register_buffer("scale", torch.ones(()))
        self.core = CurvedModes(latent=latent, modes=modes)

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        """By the method of snapshots (Sirovich, 1987), a block of columns at a time."""
        blocks = shapes.flatten(1).split(_COLUMNS_AT_ONCE, dim=1)
        self.mean.copy_(torch.cat([block.double().mean(dim=0) for block in blocks]))
        products = torch.stack([centred @ centred.T for centred in map(_centred, blocks)]).sum(dim=0)
        mixes, squares, _ = torch.linalg.svd(products)
        found = min(len(self.basis), int((squares > _ROUNDING**2 * squares[0]).sum()))
        mixes = (mixes[:, :found] / squares[:found].sqrt()).T
        for block, columns in zip(blocks, self.basis.split(_COLUMNS_AT_ONCE, dim=1), strict=True):
            columns[:found] = mixes @ _centred(block)
        self.scale.copy_((squares.sum() / len(shapes)).sqrt())
        self.core.start_from(self.coordinates(shapes))

    def coordinates(self, shapes: Tensor) -> Tensor:
        """(b, modes) what the core learns."""
        return (shapes.flatten(1) - self.mean) @ self.basis.T / self.scale

    def trained_part(self, arrays: Array) -> tuple[Network, Array]:
        """The core, ready to train, and the coordinates of (n, v, 3) arrays, which may be on disk."""
        blocks = (torch.tensor(arrays[first : first + 16]) for first in range(0, len(arrays), 16))
        coordinates = torch.cat([self.coordinates(block.to(self.mean)) for block in blocks])
        self.core.fit_curvature(coordinates)
        return self.core, coordinates.cpu().numpy()

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        return self.core.encode(self.coordinates(shapes))

    def decode(self, latents: Tensor) -> Tensor:
        flat = self.mean + (self.scale * self.core.decode(latents)) @ self.basis
        return flat.unflatten(1, self.settings["shape"])

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        return self.core.fitting_error(latents, self.coordinates(shapes), progress)

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        """Length is the root mean square of the vertices' movement."""
        return lambda latents: self.core.decode(latents) * self.scale / self.settings["shape"][0] ** 0.5


def _centred(block: Tensor) -> Tensor:
    return block.double() - block.double().mean(dim=0)
