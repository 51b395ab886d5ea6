"""Improving the encoder's guess by gradient steps on the latents. b is the batch, and l the latents."""

import torch
from torch import Tensor

from aerogen.models.network import Network

_STEPS = 100
_RATE = 0.15
_PRIOR = 0.05  # keeps a direction that the shape hardly settles from drifting out of the data


def refined(network: Network, shapes: Tensor, guesses: Tensor) -> Tensor:
    """(b, l) latents that fit `shapes` better. Each is independent of the others in its batch."""
    latents = guesses.detach().clone().requires_grad_()
    optimiser = torch.optim.Adam([latents], betas=(0.8, 0.95), fused=True)
    with torch.enable_grad():
        for step in range(_STEPS):
            progress = step / _STEPS
            optimiser.param_groups[0]["lr"] = _RATE * (1 - progress)
            error = (
                network.fitting_error(latents, shapes, progress).sum() + _PRIOR * latents.square().sum() / 2
            )
            optimiser.zero_grad()
            error.backward()
            optimiser.step()
    return latents.detach()
