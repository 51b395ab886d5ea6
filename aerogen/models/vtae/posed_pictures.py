"""VTAE for pictures in [0, 1]: one network draws an appearance, and a spatial transformer poses it."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from aerogen.models.network import Network
from aerogen.models.pictures import PictureNetwork
from aerogen.models.pixel_error import PixelError
from aerogen.models.vtae.manifold import Manifold
from aerogen.models.vtae.paper_network import PaperNetwork
from aerogen.models.vtae.pose import Pose, joined, pose_latents
from aerogen.models.vtae.transforms import TRANSFORMS, inverse, resample

_FREEDOMS = 6
_HASTE = 3.0  # at 1, the appearance often learns rotation before the pose does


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
        self.pose = Pose(shape, pose_latents(latent, _FREEDOMS), _FREEDOMS, haste=_HASTE)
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
        """(b, 2, 3), as transforms.py describes them."""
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
