"""VTAE for aerofoils. The pose is a scale in y, which is the only affine warp that keeps the chord."""

from collections.abc import Sequence

import torch
from torch import Tensor

from aerogen.models.corrected_modes import CorrectedModes, miss_error
from aerogen.models.network import Network
from aerogen.models.vtae.manifold import Manifold
from aerogen.models.vtae.pose import joined

_PRECISION = 100.0  # of the likelihood: the balance with KL that SA-eInfoVAE reaches
_POSE_LOG_VARIANCE = -12.0  # the scale is measured, so it is all but certain
_LEAST_SPREAD = 0.01  # of its logarithm, among sections of one thickness


class PosedSection(Network):
    """The appearance is the section at the data's typical thickness, and the last latent scales it."""

    typical: Tensor
    spread: Tensor

    def __init__(self, *, latent: int, shape: Sequence[int]) -> None:
        super().__init__(latent=latent, shape=shape)
        self.appearance = CorrectedModes(latent=latent - 1, shape=shape)
        self.manifold = Manifold()
        self.register_buffer("typical", torch.zeros(()))
        self.register_buffer("spread", torch.ones(()))

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        sizes = _log_thickness(shapes)
        self.typical.copy_(sizes.mean())
        self.spread.copy_(sizes.std().clamp(min=_LEAST_SPREAD))
        self.appearance.start_from(shapes / self._scale(self._pose(shapes)))
        self.manifold.fit(shapes)

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        pose = self._pose(shapes)
        appearance = self.appearance.encode(shapes / self._scale(pose))
        return joined(appearance, (pose, torch.full_like(pose, _POSE_LOG_VARIANCE)))

    def encode_with_terms(self, inputs: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """With no attention, there is no entropy."""
        mean, log_variance = self.encode(inputs)
        return mean, log_variance, {"manifold": self.manifold(mean, shapes), "entropy": mean.new_zeros(())}

    def decode(self, latents: Tensor) -> Tensor:
        return self.appearance.decode(latents[:, :-1]) * self._scale(latents[:, -1:])

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        return _PRECISION * super().training_error(latents, shapes, generator)

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        return miss_error(self.decode(latents), shapes)

    def _pose(self, shapes: Tensor) -> Tensor:
        return ((_log_thickness(shapes) - self.typical) / self.spread)[:, None]

    def _scale(self, pose: Tensor) -> Tensor:
        return (pose * self.spread).exp()[:, None]


def _log_thickness(shapes: Tensor) -> Tensor:
    """(b,) of the r.m.s. half thickness, which is the norm of a section's second row."""
    return shapes[:, 1].norm(dim=1).clamp(min=1e-4).log()
