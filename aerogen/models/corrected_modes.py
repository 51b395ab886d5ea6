"""The aerofoil network: principal components, and a learned correction to each of encoder and decoder.

The corrections start at zero, so that untrained it is PCA. b is the batch, and l the latents.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from aerogen.models.network import Network, perceptron


class CorrectedModes(Network):
    """Shapes are made of the data's first `modes` components: later ones hold mostly its files' rounding."""

    mean: Tensor
    components: Tensor
    deviations: Tensor

    def __init__(
        self,
        *,
        latent: int,
        shape: Sequence[int],
        modes: int = 28,
        width: int = 128,
        depth: int = 2,
        precision: float = 3e-4,
        weight: float = 10.0,
        detail: float = 0.0,
    ) -> None:
        super().__init__(
            latent=latent,
            shape=shape,
            modes=modes,
            width=width,
            depth=depth,
            precision=precision,
            weight=weight,
            detail=detail,
        )
        size, modes = int(np.prod(shape)), max(modes, latent)
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("components", torch.zeros(modes, size))
        self.register_buffer("deviations", torch.ones(modes))
        self.encoder = nn.Sequential(perceptron(modes, *[width] * depth), nn.Linear(width, 2 * latent))
        self.decoder = nn.Sequential(perceptron(latent, *[width] * depth), nn.Linear(width, modes))
        for last in (self.encoder[-1], self.decoder[-1]):
            for weights in last.parameters():
                nn.init.zeros_(weights)

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        flat = shapes.flatten(1).double()
        self.mean.copy_(flat.mean(dim=0))
        _, values, vectors = torch.linalg.svd(flat - flat.mean(dim=0), full_matrices=False)
        found = min(len(self.deviations), int((values > 1e-5 * values[0]).sum()))
        self.components[:found] = vectors[:found]
        self.deviations[:found] = values[:found] / len(shapes) ** 0.5

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        scores = (shapes.flatten(1) - self.mean) @ self.components.T
        typical = self.deviations[self.latent - 1]
        correction, log_variance = self.encoder(scores / self.deviations.clamp(min=typical)).chunk(2, dim=1)
        return (scores / self.deviations)[:, : self.latent] + correction, log_variance - 5

    def decode(self, latents: Tensor) -> Tensor:
        linear = nn.functional.pad(latents, (0, len(self.deviations) - self.latent))
        scores = (linear + self.decoder(latents)) * self.deviations
        return (self.mean + scores @ self.components).unflatten(1, self.settings["shape"])

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        """In proportion to distance, not to its square, so that a few odd shapes do not take the latents."""
        miss = (self.decode(latents) - shapes).flatten(1) / self.settings["precision"]
        return self.settings["weight"] * (1 + miss.square().sum(dim=1)).sqrt()
