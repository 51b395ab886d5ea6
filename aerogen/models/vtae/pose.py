"""The pose latents: how many there are, the network that finds them, and the numbers that they decode to."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aerogen.models.convolution import Contraction, channel_plan
from aerogen.models.network import perceptron
from aerogen.models.vtae.non_local import NonLocalBlock

_WIDTH = 64
# A warp learns nothing from latents that start as noise, and they would stay unused.
_FIRST_LOG_VARIANCE = -5.0


def pose_latents(latent: int, freedoms: int) -> int:
    """A third of the latents, up to as many as the warp has degrees of freedom."""
    return min(max(latent // 3, 1), freedoms)


class Pose(nn.Module):
    """The localisation network of a spatial transformer, for pictures of `shape`, and a linear decoder."""

    def __init__(self, shape: Sequence[int], latent: int, freedoms: int) -> None:
        super().__init__()
        self.latent = latent
        self.front = Contraction(shape, channel_plan(shape, first=8, smallest=6))
        self.non_local = NonLocalBlock(self.front.cells[2])
        self.hidden = perceptron(self.front.features, _WIDTH)
        self.posterior = nn.Linear(_WIDTH, 2 * latent)
        self.decoder = nn.Linear(latent, freedoms, bias=False)
        nn.init.constant_(self.posterior.bias[latent:], _FIRST_LOG_VARIANCE)
        nn.init.zeros_(self.decoder.weight)

    def encode(self, pictures: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
        """The pose latents' mean and log variance, and the loss's entropy term."""
        cells, entropy = self.non_local(self.front(pictures).flatten(1, 2))
        mean, log_variance = self.posterior(self.hidden(cells.flatten(1))).chunk(2, dim=1)
        return (mean, log_variance), entropy

    def decode(self, latents: Tensor) -> Tensor:
        """The warp's numbers, from the last of all the (b, l) latents."""
        return self.decoder(latents[:, -self.latent :])


def joined(appearance: tuple[Tensor, Tensor], pose: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """The mean and log variance of all the latents: appearance, then pose."""
    mean, log_variance = (torch.cat(pair, dim=1) for pair in zip(appearance, pose, strict=True))
    return mean, log_variance
