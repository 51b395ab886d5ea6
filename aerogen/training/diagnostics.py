"""Detects a training run that diverged, or whose posterior collapsed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from aerogen.errors import AerogenError
from aerogen.models.network import Network

_SHAPES, _AT_ONCE = 512, 16
ACTIVE_VARIANCE = 0.01  # the least variance of an active latent's means (Burda et al. 2016)
_COLLAPSED, _DIVERGED = 0.99, 2.0  # of `Diagnostics.relative_error`
_FEWEST_STEPS = 200  # a shorter run that has learned nothing may only have been too short


class TrainingFailed(AerogenError):
    """A run whose state is of no use, and that would end the same way if it were resumed."""


def require_finite(loss: float, state: Iterable[Tensor], epoch: int) -> None:
    """Checks the weights too, because an epoch's last step can spoil them after its loss was taken."""
    if not (math.isfinite(loss) and torch.stack([value.isfinite().all() for value in state]).all()):
        raise _diverged(f"in epoch {epoch}")


@dataclass(frozen=True)
class Diagnostics:
    relative_error: float  # the squared error of reconstructions, over that of the mean shape
    active: int  # latents that differ from shape to shape
    latent: int

    @classmethod
    @torch.no_grad()
    def of(cls, network: Network, shapes: Tensor) -> "Diagnostics":
        """Measures the fit to training shapes, since a sound model of few shapes may generalise poorly."""
        shapes = shapes[:: -(-len(shapes) // _SHAPES)]
        means, centre, error, spread = [], shapes.mean(dim=0), 0.0, 0.0
        for some in shapes.split(_AT_ONCE):
            means.append(network.encode(some.to(network.device))[0])
            error += float((network.decode(means[-1]).cpu() - some).square().sum())
            spread += float((centre - some).square().sum())
        active = int((torch.cat(means).var(dim=0, correction=0) > ACTIVE_VARIANCE).sum())
        return cls(error / max(spread, 1e-30), active, network.latent)

    def warning(self, steps: int) -> str | None:
        """A warning for the user, or None. Raises `TrainingFailed` if the model is not worth keeping."""
        if not math.isfinite(self.relative_error) or (
            self.relative_error > _DIVERGED and steps >= _FEWEST_STEPS
        ):
            raise _diverged("to a model that fits far worse than the mean shape does")
        useless = "the model fits its own training shapes no better than their mean does"
        if self.relative_error > _COLLAPSED and steps >= _FEWEST_STEPS:
            raise TrainingFailed(
                f"Training collapsed, and no model was saved: {useless}. Use the default learning rate, "
                "reconstruction term and method, or train for longer."
            )
        if self.relative_error > _COLLAPSED:
            return (
                f"Training diverged, collapsed or was too short ({steps} steps): {useless}. Train for "
                "longer, at the default learning rate."
            )
        if 2 * self.active < self.latent:
            return (
                f"Only {self.active} of the {self.latent} latents are in use. The others have collapsed, or "
                "the shapes vary in no more ways than that."
            )
        return None


def _diverged(how: str) -> TrainingFailed:
    return TrainingFailed(f"Training diverged {how}, and no model was saved. Lower the learning rate.")
