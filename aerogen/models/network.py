"""The base class of the networks, and layers that they share. b is the batch, and l the latents."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn


class Network(nn.Module, ABC):
    """An encoder and a decoder. `type(network)(**network.settings)` builds another like it."""

    # How strongly a geodesic seeks the densest of the data. At 0 it only keeps within them.
    attraction = 0.0

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = settings

    @property
    def latent(self) -> int:
        return int(self.settings["latent"])

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def use_mixed_precision(self) -> None:
        """Train in bfloat16 in the layers that allow it."""
        for module in self.modules():
            if isinstance(module, AutocastSequential):
                module.mixed = True

    @abstractmethod
    def start_from(self, shapes: Tensor) -> None:
        """Initialise from a sample of the data, as with its mean or its principal components."""

    @abstractmethod
    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        """The (b, l) mean and log variance of each shape's latents."""

    @abstractmethod
    def decode(self, latents: Tensor) -> Tensor:
        """(b, ...) shapes."""

    def completed(self, shapes: Tensor) -> Tensor:
        """The shapes with what they lack inferred, such as the heights of an aircraft in a picture."""
        return shapes

    def encode_with_terms(self, inputs: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """`encode(inputs)`, and the loss's terms that only this network has. `shapes` are uncorrupted.

        A term named "reconstruction" is added to the usual one.
        """
        return *self.encode(inputs), {}

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        """(b,) the loss's reconstruction term. It reads no value, so that a CUDA graph can capture it."""
        return self.fitting_error(latents, shapes, 0.0)

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        """(b,) what refining a latent minimises, as `progress` goes from 0 to 1."""
        return (self.decode(latents) - shapes).square().flatten(1).sum(dim=1)

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        """A map from (b, l) latents to (b, f) coordinates in which paths have Euclidean length."""
        return lambda latents: self.decode(latents).flatten(1)


class AutocastSequential(nn.Sequential):
    """Layers that may train in bfloat16. Their weights, and all use after training, stay in float32."""

    mixed = False

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.mixed and self.training):
            return super().forward(inputs)
        # Cached casts of the weights would be stale when a CUDA graph is replayed.
        with torch.autocast(inputs.device.type, torch.bfloat16, cache_enabled=False):
            return super().forward(inputs).float()


@torch.no_grad()
def scale_initial_weights(module: nn.Module) -> None:
    """Scales up PyTorch's initial weights, under which activations vanish through SiLU layers."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            layer.weight *= 2.2
            if layer.bias is not None:
                layer.bias.zero_()


@torch.no_grad()
def narrow_posterior(layer: nn.Linear) -> None:
    """Start the layer that gives means and log variances with little noise, so that every latent is used."""
    layer.weight[layer.out_features // 2 :] *= 0.1
    layer.bias[layer.out_features // 2 :] = -5


def perceptron(*widths: int) -> nn.Sequential:
    """Dense layers, each followed by a smooth activation so that geodesics are smooth."""
    return nn.Sequential(*(part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.SiLU())))
