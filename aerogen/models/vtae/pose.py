"""The pose latents: how many there are, the network that finds them, and the numbers that they decode to."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from aerogen.models.convolution import Contraction, channel_plan
from aerogen.models.network import keep_signal, perceptron
from aerogen.models.vtae.non_local import NonLocalBlock

_WIDTH = 64
_FIRST_LOG_VARIANCE = -5.0
_FIRST_GAIN = 0.3  # of a warp's number, for a unit of its latent


def pose_latents(latent: int, freedoms: int) -> int:
    """A third of the latents, up to as many as the warp has degrees of freedom."""
    return min(max(latent // 3, 1), freedoms)


class Pose(nn.Module):
    """The localisation network of a spatial transformer, for pictures of `shape`, and a linear decoder.

    `haste` scales the means, and so how far each of Adam's steps moves them.
    """

    def __init__(self, shape: Sequence[int], latent: int, freedoms: int, *, haste: float = 1.0) -> None:
        super().__init__()
        self.latent, self.haste = latent, haste
        self.front = Contraction(shape, channel_plan(shape, first=8, smallest=6))
        self.non_local = NonLocalBlock(self.front.cells[2])
        self.hidden = perceptron(self.front.features, _WIDTH)
        self.posterior = nn.Linear(_WIDTH, 2 * latent)
        self.decoder = nn.Linear(latent, freedoms, bias=False)
        self._give_a_head_start()

    def encode(self, pictures: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
        """The pose latents' mean and log variance, and the loss's entropy term."""
        cells, entropy = self.non_local(self.front(pictures).flatten(1, 2))
        mean, log_variance = self.posterior(self.hidden(cells.flatten(1))).chunk(2, dim=1)
        return (self.haste * mean, log_variance), entropy

    def decode(self, latents: Tensor) -> Tensor:
        """The warp's numbers, from the last of all the (b, l) latents."""
        return self.decoder(latents[:, -self.latent :])

    @torch.no_grad()
    def _give_a_head_start(self) -> None:
        """Whichever of pose and appearance first explains a movement keeps it, so the pose must learn faster.

        Its features start strong, and its latents at zero, sharp, and each tied to one number.
        """
        keep_signal(self.front)
        keep_signal(self.hidden)
        self.posterior.weight.zero_()
        self.posterior.bias.fill_(_FIRST_LOG_VARIANCE)[: self.latent] = 0
        nn.init.eye_(self.decoder.weight).mul_(_FIRST_GAIN)


def joined(appearance: tuple[Tensor, Tensor], pose: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """The mean and log variance of all the latents: appearance, then pose."""
    mean, log_variance = (torch.cat(pair, dim=1) for pair in zip(appearance, pose, strict=True))
    return mean, log_variance
