"""VTAE for half top views: a warped template is the appearance, and the pose keeps the plane of symmetry."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from aerogen.models.vtae.manifold import Manifold
from aerogen.models.vtae.pose import Pose, joined, pose_latents
from aerogen.models.warped_template import WarpedTemplate

_FREEDOMS = 4
_POOL = 8  # the pose and the manifold are found from averages of this many cells squared
# Of the likelihood. At 1, the KL term would leave most latents unused, and blur an airliner into any other.
_PRECISION = 100.0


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
    pose_modes: Tensor

    def __init__(self, *, latent: int, shape: Sequence[int], **settings: Any) -> None:
        posed = pose_latents(latent, _FREEDOMS)
        super().__init__(latent=latent - posed, shape=shape, **settings)
        self.settings["latent"] = latent
        self.pose = Pose([size // _POOL for size in shape], posed, _FREEDOMS)
        self.manifold = Manifold()
        # Each number alone moves the places along one direction, however large it is.
        modes = (symmetric_warp(torch.eye(_FREEDOMS), self.unbent) - self.unbent).flatten(1)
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

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        return _PRECISION * super().training_error(latents, shapes, generator)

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
