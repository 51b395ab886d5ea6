"""The VTAE networks for images and for top views: a spatial transformer poses a decoded appearance."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from aerogen.models.aircraft import WarpedTemplate
from aerogen.models.convolution import channels_first
from aerogen.models.image import PictureNetwork, PixelError
from aerogen.models.network import AutocastSequential, Network
from aerogen.models.vtae.manifold import Manifold
from aerogen.models.vtae.spatial_transformer import TRANSFORMS, Pose, inverse, joined, pose_latents, resample

_CHANNELS = (32, 64, 128, 256)
_CELL = 2 ** len(_CHANNELS)  # pixels to a side of the coarsest map's cell
_FREEDOMS = 6
_POSE_GAIN = 3.0  # at 1, the appearance often learns rotation before the pose does
_SYMMETRIC_FREEDOMS = 4
_POOL = 8  # the pose and the manifold are found from averages of this many cells squared


class PaperNetwork(Network):
    """The paper's network. Pictures are padded to 2 x 2 cells or more, so a batch of one has a variance."""

    def __init__(self, *, latent: int, shape: Sequence[int]) -> None:
        super().__init__(latent=latent, shape=shape)
        rows, columns = (max(math.ceil(size / _CELL), 2) for size in shape[:2])
        depth, coarsest = math.prod(shape[2:]), (_CHANNELS[-1], rows, columns)
        self.padding = (0, columns * _CELL - shape[1], 0, rows * _CELL - shape[0])
        self.encoder = AutocastSequential(
            *_normalised(nn.Conv2d, (depth, *_CHANNELS)),
            nn.Flatten(),
            nn.Linear(math.prod(coarsest), 2 * latent),
        )
        self.decoder = AutocastSequential(
            nn.Linear(latent, math.prod(coarsest)),
            nn.Unflatten(1, coarsest),
            *_normalised(nn.ConvTranspose2d, (_CHANNELS[-1], *reversed(_CHANNELS))),
            nn.Conv2d(_CHANNELS[0], depth, 4, padding=2),
        )

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        grey = channels_first(shapes).mean(dim=(0, 2, 3)).logit(eps=0.01)
        self.decoder[-1].get_parameter("bias").copy_(grey)

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        padded = functional.pad(channels_first(shapes), self.padding)
        mean, log_variance = self.encoder(padded).chunk(2, dim=1)
        return mean, log_variance

    def decode(self, latents: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(latents))

    def logits(self, latents: Tensor) -> Tensor:
        shape = self.settings["shape"]
        return self.decoder(latents)[:, :, : shape[0], : shape[1]].movedim(1, 3).reshape(-1, *shape)


def _normalised(layer: type[nn.Conv2d | nn.ConvTranspose2d], channels: Sequence[int]) -> list[nn.Module]:
    return [
        part
        for before, after in pairwise(channels)
        for part in (layer(before, after, 4, 2, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU())
    ]


class PosedPictures(Network):
    """`layers` are the settings of the appearance's `PictureNetwork`. With none, it is the paper's."""

    attraction = PictureNetwork.attraction

    def __init__(
        self,
        *,
        latent: int,
        shape: Sequence[int],
        transform: str,
        layers: Mapping[str, Any] | None,
        reconstruction: str = "cross-entropy",
    ) -> None:
        super().__init__(
            latent=latent, shape=shape, transform=transform, layers=layers, reconstruction=reconstruction
        )
        self.pose = Pose(shape, pose_latents(latent, _FREEDOMS), _FREEDOMS, gain=_POSE_GAIN)
        rest = latent - self.pose.latent
        self.appearance: PictureNetwork | PaperNetwork = (
            PictureNetwork(latent=rest, shape=shape, **layers)
            if layers
            else PaperNetwork(latent=rest, shape=shape)
        )
        self.manifold = Manifold()
        self.error = PixelError(reconstruction)

    def start_from(self, shapes: Tensor) -> None:
        self.appearance.start_from(shapes)
        self.manifold.fit(shapes)
        self.error.start_from(shapes)

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        return self._encode(shapes)[0]

    def encode_with_terms(self, inputs: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        (mean, log_variance), entropy = self._encode(inputs)
        return mean, log_variance, {"manifold": self.manifold(mean, shapes), "entropy": entropy}

    def decode(self, latents: Tensor) -> Tensor:
        return torch.sigmoid(self._logits(latents))

    def warps(self, latents: Tensor) -> Tensor:
        """(b, 2, 3), as spatial_transformer.py describes them."""
        return TRANSFORMS[self.settings["transform"]](self.pose.decode(latents))

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        return self.error(self._logits(latents), shapes)

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        """Length is measured on the appearance and on how far the warp moves it, so that paths move things.

        Moving every pixel by half the longer side is as long as turning every pixel from black to white.
        """
        shape = self.settings["shape"]
        # The root mean squares of x, y and 1 over the picture.
        spread = [shape[1] / max(shape[:2]) / 3**0.5, shape[0] / max(shape[:2]) / 3**0.5, 1.0]
        scale = torch.tensor(spread, device=self.device) * math.sqrt(math.prod(shape))

        def coordinates(latents: Tensor) -> Tensor:
            unposed = self.appearance.decode(latents[:, : -self.pose.latent])
            return torch.cat([unposed.flatten(1), (self.warps(latents) * scale).flatten(1)], dim=1)

        return coordinates

    def _encode(self, pictures: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
        pose, entropy = self.pose.encode(pictures)
        unposed = resample(pictures, inverse(self.warps(pose[0])))
        return joined(self.appearance.encode(unposed), pose), entropy

    def _logits(self, latents: Tensor) -> Tensor:
        """Resampling the logits keeps an edge sharp, where resampling the picture would blur it."""
        return resample(self.appearance.logits(latents[:, : -self.pose.latent]), self.warps(latents))


def symmetric_warp(numbers: Tensor, places: Tensor) -> Tensor:
    """Where (2, rows, columns) places, across and then along, are read from. Across, -1 is the centreline.

    The (b, 4) numbers are the log scales across and along, a shift along, and a shear along.
    """
    log_span, log_length, shift, shear = numbers.T[:, :, None, None]
    outboard, along = places[0] + 1, places[1]
    return torch.stack(
        [log_span.exp() * outboard - 1, log_length.exp() * along + shift + shear * outboard], dim=1
    )


class PosedTemplate(WarpedTemplate):
    precision = 100.0  # at 1, the KL term would leave most latents unused, and blur one airliner into another
    pose_modes: Tensor

    def __init__(self, *, latent: int, shape: Sequence[int], **settings: Any) -> None:
        posed = pose_latents(latent, _SYMMETRIC_FREEDOMS)
        super().__init__(latent=latent - posed, shape=shape, **settings)
        self.settings["latent"] = latent
        self.pose = Pose([size // _POOL for size in shape], posed, _SYMMETRIC_FREEDOMS)
        self.manifold = Manifold()
        # Each number alone moves the places along one direction, however large it is.
        modes = (symmetric_warp(torch.eye(_SYMMETRIC_FREEDOMS), self.unbent) - self.unbent).flatten(1)
        self.register_buffer("pose_modes", torch.linalg.qr(modes.T).Q, persistent=False)

    def start_from(self, shapes: Tensor) -> None:
        super().start_from(shapes)
        self.manifold.fit(_coarse(shapes))

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        return joined(super().encode(shapes), self.pose.encode(_coarse(shapes))[0])

    def encode_with_terms(self, inputs: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        pose, entropy = self.pose.encode(_coarse(inputs))
        mean, log_variance = joined(super().encode(inputs), pose)
        return mean, log_variance, {"manifold": self.manifold(mean, _coarse(shapes)), "entropy": entropy}

    def _parts(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        """The pose and the appearance's own bend make one warp, so the template is resampled once."""
        modes, bend = super()._parts(latents[:, : -self.pose.latent])
        # What the pose can do is taken from the bend, which would otherwise learn to do it too.
        bend = bend - (bend.flatten(1) @ self.pose_modes @ self.pose_modes.T).view_as(bend)
        posed = symmetric_warp(self.pose.decode(latents), self.unbent)
        carried = functional.grid_sample(
            bend, posed.movedim(1, 3), mode="bicubic", padding_mode="border", align_corners=True
        )
        return modes, posed - self.unbent + carried


def _coarse(fields: Tensor) -> Tensor:
    """1 inside and 0 far outside, which is what convolutions pad with."""
    return (1 - functional.avg_pool2d(fields[:, None], _POOL)[:, 0]) / 2
