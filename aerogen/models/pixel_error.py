"""The reconstruction term for pictures in [0, 1]."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class PixelError(nn.Module):
    """`cross-entropy`, `squared`, or `gaussian`: squared error over twice the data's variance.

    Plain squared error is so small beside KL that latents die before alpha has risen, and never come back.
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
            errors = (torch.sigmoid(logits) - shapes).square()
        return self.scale * errors.flatten(1).sum(dim=1)
