"""The dense and convolutional networks for images in [0, 1], and their reconstruction loss."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from aerogen.models.convolution import ConvDecoder, ConvEncoder
from aerogen.models.network import (
    AutocastSequential,
    Network,
    narrow_posterior,
    perceptron,
    scale_initial_weights,
)


class PixelError(nn.Module):
    """`cross-entropy`, `squared`, or `gaussian`: squared error over twice the data's variance.

    Plain squared error is so small beside the KL term that the posterior collapses before alpha has risen.
    """

    scale: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.register_buffer("scale", torch.ones(()), persistent=False)

    def start_from(self, shapes: Tensor) -> None:
        if self.name == "gaussian":
            self.scale.copy_(0.5 / shapes.var(dim=0).mean().clamp(min=1e-6))

    def forward(self, logits: Tensor, shapes: Tensor) -> Tensor:
        """(b,) summed over pixels."""
        if self.name == "cross-entropy":
            errors = functional.binary_cross_entropy_with_logits(logits, shapes, reduction="none")
        else:
            errors = functional.mse_loss(torch.sigmoid(logits), shapes, reduction="none")
        summed = errors.sum(dim=tuple(range(1, errors.ndim)))
        return self.scale * summed if self.name == "gaussian" else summed


class PictureNetwork(Network):
    """`widths` are the dense layers next to the latents. A side with no channels has no convolutions."""

    attraction = 1.35  # a picture is sharp only where many like it were seen

    def __init__(
        self,
        *,
        latent: int,
        shape: Sequence[int],
        widths: Sequence[int],
        encoder_channels: Sequence[int] = (),
        decoder_channels: Sequence[int] = (),
        reconstruction: str = "cross-entropy",
    ) -> None:
        super().__init__(
            latent=latent,
            shape=shape,
            widths=widths,
            encoder_channels=encoder_channels,
            decoder_channels=decoder_channels,
            reconstruction=reconstruction,
        )
        pixels = math.prod(shape)
        front = ConvEncoder(shape, encoder_channels) if encoder_channels else None
        posterior = nn.Linear(widths[-1], 2 * latent)
        self.encoder = AutocastSequential(
            front or nn.Identity(),
            nn.Flatten(),
            perceptron(front.features if front else pixels, *widths),
            posterior,
        )
        if decoder_channels:
            back = ConvDecoder(shape, decoder_channels)
            self.decoder = AutocastSequential(perceptron(latent, *reversed(widths), back.features), back)
        else:
            last = nn.Linear(widths[0], pixels)
            self.decoder = AutocastSequential(
                perceptron(latent, *reversed(widths)), last, nn.Unflatten(1, tuple(shape))
            )
        self.background = nn.Parameter(torch.zeros(*shape))
        self.error = PixelError(reconstruction)
        scale_initial_weights(self)
        narrow_posterior(posterior)

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        self.background.copy_(shapes.mean(dim=0).logit(eps=0.01))
        self.error.start_from(shapes)

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.encoder(shapes).chunk(2, dim=1)
        return mean, log_variance

    def decode(self, latents: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(latents))

    def logits(self, latents: Tensor) -> Tensor:
        return self.decoder(latents) + self.background

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        """Length is measured on the dense layers' features: on pixels, it is cheaper to fade than to move."""
        return cast(nn.Sequential, self.decoder[0])[: 2 * len(self.settings["widths"])]

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        return self.error(self.logits(latents), shapes)
