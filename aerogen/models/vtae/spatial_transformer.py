"""VTAE's spatial transformer and the encoder of its pose. Equations are those of Shamsolmoali et al.

A warp is (b, 2, 3): it takes (x, y, 1) of each output pixel to the place that the pixel is read from. x runs
along the rows' length and y down the columns, from the picture's centre, in halves of its longer side.
Each form makes warps from (b, 6) numbers: shifts in x and y, a turn, a size, a shear and a stretch. Zeros
make the identity, and near it the forms agree.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from aerogen.models.convolution import ConvEncoder, channel_plan, channels_first
from aerogen.models.network import perceptron, scale_initial_weights

# The exponential is right to single precision for velocities up to a half turn.
_SQUARINGS, _TAYLOR_TERMS = 3, 6
_LEAST_DETERMINANT = 1e-2
_WIDTH = 64
_FIRST_LOG_VARIANCE = -5.0
_FIRST_GAIN = 0.3  # of a warp's number, for a unit of its latent


def velocity(numbers: Tensor) -> Tensor:
    """Returns the (b, 2, 3) velocity matrices, which are one to one with the numbers."""
    x, y, turn, size, shear, stretch = numbers.unbind(dim=1)
    return torch.stack((size + stretch, shear - turn, x, turn, size - stretch, y), dim=1).unflatten(1, (2, 3))


def affine(numbers: Tensor) -> Tensor:
    """Eq. 1: any matrix."""
    return velocity(numbers) + torch.eye(2, 3, device=numbers.device)


def decomposed(numbers: Tensor) -> Tensor:
    """Eq. 18: rotation · shear · scale · x + shift, with positive scales."""
    x, y, turn, size, shear, stretch = numbers.unbind(dim=1)
    cos, sin, width, height = turn.cos(), turn.sin(), (size + stretch).exp(), (size - stretch).exp()
    entries = (cos * width, (cos * shear - sin) * height, x, sin * width, (sin * shear + cos) * height, y)
    return torch.stack(entries, dim=1).unflatten(1, (2, 3))


def exponential(numbers: Tensor) -> Tensor:
    """Eq. 19, by scaling and squaring: a CUDA graph cannot capture `torch.matrix_exp`."""
    step = functional.pad(velocity(numbers), (0, 0, 0, 1)) / 2**_SQUARINGS
    power = identity = torch.eye(3, dtype=numbers.dtype, device=numbers.device).expand_as(step)
    for order in range(_TAYLOR_TERMS, 0, -1):
        power = torch.baddbmm(identity, step, power, alpha=1 / order)
    for _ in range(_SQUARINGS):
        power = power @ power
    return power[:, :2]


TRANSFORMS = {"affine": affine, "decomposed": decomposed, "exponential": exponential}
DEFAULT_TRANSFORM = "decomposed"


def inverse(warps: Tensor) -> Tensor:
    """Stays finite where the affine form flattens a picture."""
    a, b, x, c, d, y = warps.flatten(1).unbind(dim=1)
    determinant = a * d - b * c
    determinant = determinant.abs().clamp(min=_LEAST_DETERMINANT).copysign(determinant)
    entries = torch.stack((d, -b, b * y - d * x, -c, a, c * x - a * y), dim=1)
    return (entries / determinant[:, None]).unflatten(1, (2, 3))


def pixel_places(shape: Sequence[int], device: torch.device) -> Tensor:
    """(pixels, 3) the (x, y, 1) of each pixel's centre."""
    y, x = ((2 * torch.arange(size, device=device) + 1 - size) / max(shape[:2]) for size in shape[:2])
    grid = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=2)
    return functional.pad(grid, (0, 1), value=1).flatten(0, 1)


def resample(pictures: Tensor, warps: Tensor) -> Tensor:
    """Warp (b, rows, columns, ...) pictures bilinearly. What lies beyond a picture repeats its edge."""
    rows, columns = pictures.shape[1:3]
    longer = max(rows, columns)
    per_side = torch.stack([warps[:, 0] * (longer / columns), warps[:, 1] * (longer / rows)], dim=1)
    places = pixel_places((rows, columns), pictures.device).to(warps.dtype)
    grid = (per_side @ places.T).mT.unflatten(1, (rows, columns))
    warped = functional.grid_sample(
        channels_first(pictures), grid, padding_mode="border", align_corners=False
    )
    return warped.movedim(1, 3).reshape(pictures.shape)


class NonLocalBlock(nn.Module):
    """Residual self-attention over (b, cells, channels), which starts as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Linear(channels, 3 * (channels // 2), bias=False)
        self.restore = nn.Linear(channels // 2, channels, bias=False)
        nn.init.zeros_(self.restore.weight)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The filtered cells, and the mean nats by which attention's entropy falls short of the greatest."""
        queries, keys, values = self.project(cells).chunk(3, dim=2)
        log_attention = (queries / math.sqrt(keys.shape[2]) @ keys.mT).log_softmax(dim=2)
        attention = log_attention.exp()
        shortfall = math.log(cells.shape[1]) + (attention * log_attention).sum(dim=2).mean()
        return cells + self.restore(attention @ values), shortfall


def pose_latents(latent: int, freedoms: int) -> int:
    """A third of the latents, up to as many as the warp has degrees of freedom."""
    return min(max(latent // 3, 1), freedoms)


class Pose(nn.Module):
    """The localisation network of a spatial transformer, for pictures of `shape`, and a linear decoder.

    `gain` scales the means, and so how far each of Adam's steps moves them.
    """

    def __init__(self, shape: Sequence[int], latent: int, freedoms: int, *, gain: float = 1.0) -> None:
        super().__init__()
        self.latent, self.gain = latent, gain
        self.front = ConvEncoder(shape, channel_plan(shape, first=8, smallest=6))
        self.non_local = NonLocalBlock(self.front.cells[2])
        self.hidden = perceptron(self.front.features, _WIDTH)
        self.posterior = nn.Linear(_WIDTH, 2 * latent)
        self.decoder = nn.Linear(latent, freedoms, bias=False)
        self._initialise()

    def encode(self, pictures: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
        """The pose latents' mean and log variance, and the loss's entropy term."""
        cells, entropy = self.non_local(self.front(pictures).flatten(1, 2))
        mean, log_variance = self.posterior(self.hidden(cells.flatten(1))).chunk(2, dim=1)
        return (self.gain * mean, log_variance), entropy

    def decode(self, latents: Tensor) -> Tensor:
        """The warp's numbers, from the last of all the (b, l) latents."""
        return self.decoder(latents[:, -self.latent :])

    @torch.no_grad()
    def _initialise(self) -> None:
        """Whichever of pose and appearance first explains a movement keeps it, so the pose must learn faster.

        Its layers start with large weights, and each latent at zero, nearly noiseless, driving one number.
        """
        scale_initial_weights(self.front)
        scale_initial_weights(self.hidden)
        self.posterior.weight.zero_()
        self.posterior.bias.fill_(_FIRST_LOG_VARIANCE)[: self.latent] = 0
        nn.init.eye_(self.decoder.weight).mul_(_FIRST_GAIN)


def joined(appearance: tuple[Tensor, Tensor], pose: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """The mean and log variance of all the latents: appearance, then pose."""
    mean, log_variance = (torch.cat(pair, dim=1) for pair in zip(appearance, pose, strict=True))
    return mean, log_variance
