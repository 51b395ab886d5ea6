"""Networks for an aircraft's whole array: its top view, and the vector of heights in the rows below it.

b is the batch, and h the heights. A picture's heights are unknown, so they are left out of every error, and
the encoder is given those that are inferred from its top view.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aerogen.models.aircraft import WarpedTemplate
from aerogen.models.network import Network, narrow_posterior, perceptron, scale_initial_weights
from aerogen.models.pca import PrincipalComponents
from aerogen.models.vtae.networks import PosedTemplate
from aerogen.shapes.aircraft.heights import COUNT, PLACES, SLOTS, UNITS
from aerogen.shapes.aircraft.topview.distance_field import ROWS

_SPREAD = 3.0  # tolerances to one unit of a network's input or output
_ROUNDING = 0.5  # tolerances, within which the error is squared
_WEIGHT = 0.5  # of a tolerance on 1 % of the skin, against the top view's error
_ABSENT = 0.02  # the share of its weight that a slot keeps when its part is absent
_LENGTH = 0.1  # of a path that moves the whole skin by a tolerance, in the top view's metric
_LINEAR_WEIGHT = 0.5  # makes a tolerance on the whole skin count as a cell does along the whole outline
_POOL = 8  # heights are regressed on averages of this many cells squared
_RIDGE = 1e-3  # of the features' total variance


class HeightRows(nn.Module):
    """Takes the heights out of arrays and puts them back. They are handled in tolerances from their mean."""

    mean: Tensor
    learned: Tensor
    tolerance: Tensor
    weight: Tensor
    needs: Tensor

    def __init__(self, shape: Sequence[int]) -> None:
        super().__init__()
        self.shape = (shape[0] - ROWS, shape[1])
        each = [slot for slot in SLOTS.values() for _ in range(slot.size)]
        tables = {
            "tolerance": torch.tensor(np.array([slot.tolerance for slot in each]) / UNITS).float(),
            "weight": torch.tensor([slot.weight / slot.size for slot in each]),
            "needs": torch.tensor([PLACES[slot.needs or "known"].start for slot in each]),
        }
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)
        self.register_buffer("mean", torch.zeros(COUNT))
        self.register_buffer("learned", torch.ones(COUNT))

    def start_from(self, shapes: Tensor) -> None:
        """If no shape's heights are known, the mean says so, and so does every decoded array."""
        vectors, known = self._vectors(shapes), self.known(shapes)
        self.mean.copy_((known * vectors).sum(dim=0) / known.sum().clamp(min=1))
        self.mean[PLACES["size"]] = 0
        self.learned.copy_((self.weight > 0) & known.any())

    def known(self, shapes: Tensor) -> Tensor:
        """(b, 1) whether each shape's heights are known."""
        return self._vectors(shapes)[:, PLACES["known"]] > 0.5

    def of(self, shapes: Tensor) -> Tensor:
        """(b, h) each shape's heights, in tolerances from the mean."""
        return (self._vectors(shapes) - self.mean) / self.tolerance * self.learned

    def under(self, fields: Tensor, heights: Tensor) -> Tensor:
        """Returns whole arrays, with the rows of `heights` below the top views' `fields`."""
        vectors = self.mean + heights * self.tolerance * self.learned
        rows = functional.pad(vectors, (0, self.shape[0] * self.shape[1] - COUNT))
        return torch.cat([fields, rows.unflatten(1, self.shape)], dim=1)

    def completed(self, shapes: Tensor, inferred: Tensor) -> Tensor:
        return shapes.where(self.known(shapes)[:, :, None], self.under(shapes[:, :ROWS], inferred))

    def error(self, heights: Tensor, shapes: Tensor) -> Tensor:
        """(b,) the pseudo-Huber error, which is least at the median: a wing is high or low, not between."""
        present = self._vectors(shapes).index_select(1, self.needs).clamp(_ABSENT, 1) * self.known(shapes)
        misses = ((heights - self.of(shapes)).square() + _ROUNDING**2).sqrt() - _ROUNDING
        return _WEIGHT * (misses * present) @ self.weight

    def _vectors(self, shapes: Tensor) -> Tensor:
        return shapes[:, ROWS:].flatten(1)[:, :COUNT]


class TemplateWithHeights(Network):
    """The first latents draw the top view, by a network with the settings `top_view`.

    The heights follow from all the latents, so the last third hold only what the top view does not imply.
    """

    def __init__(
        self,
        *,
        latent: int,
        shape: Sequence[int],
        posed: bool = False,
        top_view: Mapping[str, Any] | None = None,
        width: int = 128,
    ) -> None:
        super().__init__(latent=latent, shape=shape, posed=posed, top_view=top_view, width=width)
        own, flat = latent // 3, latent - latent // 3
        build = PosedTemplate if posed else WarpedTemplate
        self.top_view = build(**{**(top_view or {}), "latent": flat, "shape": [ROWS, shape[1]]})
        self.settings["top_view"] = self.top_view.settings
        self.rows = HeightRows(shape)
        self.inference = nn.Sequential(*perceptron(flat, width, width), nn.Linear(width, COUNT))
        self.encoder = perceptron(flat + COUNT, width)
        self.posterior = nn.Linear(width, 2 * max(own, 1))
        self.decoder = nn.Sequential(*perceptron(latent, width, width), nn.Linear(width, COUNT))
        for layers in (self.inference[:-1], self.encoder, self.decoder[:-1]):
            scale_initial_weights(layers)
        narrow_posterior(self.posterior)

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        self.top_view.start_from(shapes[:, :ROWS])
        self.rows.start_from(shapes)

    def completed(self, shapes: Tensor) -> Tensor:
        return self.rows.completed(shapes, self._inferred(self.top_view.encode(shapes[:, :ROWS])[0]))

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.top_view.encode(shapes[:, :ROWS])
        return self._with_heights(mean, log_variance, self._inferred(mean), shapes)

    def encode_with_terms(self, inputs: Tensor, shapes: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        mean, log_variance, terms = self.top_view.encode_with_terms(inputs[:, :ROWS], shapes[:, :ROWS])
        inferred = self._inferred(mean)
        terms["reconstruction"] = self.top_view.precision * self.rows.error(inferred, shapes).mean()
        return *self._with_heights(mean, log_variance, inferred, inputs), terms

    def decode(self, latents: Tensor) -> Tensor:
        return self.rows.under(self.top_view.decode(self._flat(latents)), self._heights(latents))

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        error = self.top_view.training_error(self._flat(latents), shapes, generator)
        return error + self.top_view.precision * self.rows.error(self._heights(latents), shapes)

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        error = self.top_view.fitting_error(self._flat(latents), shapes[:, :ROWS], progress)
        return error + self.rows.error(self._heights(latents), shapes)

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        flat, weight = self.top_view.metric_map(), self.rows.weight * self.rows.learned
        scale = _LENGTH * (weight / self.rows.weight.sum()).sqrt()
        return lambda latents: torch.cat([flat(self._flat(latents)), self._heights(latents) * scale], dim=1)

    def _flat(self, latents: Tensor) -> Tensor:
        return latents[:, : self.top_view.latent]

    def _heights(self, latents: Tensor) -> Tensor:
        return _SPREAD * self.decoder(latents)

    def _inferred(self, flat: Tensor) -> Tensor:
        return _SPREAD * self.inference(flat.detach())

    def _with_heights(
        self, mean: Tensor, log_variance: Tensor, inferred: Tensor, shapes: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The top view's posterior, followed by that of the heights' own latents."""
        heights = self.rows.of(shapes).where(self.rows.known(shapes), inferred.detach())
        own = self.posterior(self.encoder(torch.cat([mean, heights / _SPREAD], dim=1))).chunk(2, dim=1)
        return (
            torch.cat([mean, own[0]], dim=1)[:, : self.latent],
            torch.cat([log_variance, own[1]], dim=1)[:, : self.latent],
        )


class ModesWithHeights(Network):
    """Principal components of the top view and the heights together. Ridge regression infers heights."""

    regression: Tensor
    centre: Tensor

    def __init__(self, *, latent: int, shape: Sequence[int]) -> None:
        super().__init__(latent=latent, shape=shape)
        self.rows = HeightRows(shape)
        self.modes = PrincipalComponents(latent=latent, shape=[ROWS * shape[1] + COUNT])
        features = _pooled(torch.zeros(1, *shape)).shape[1]
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("regression", torch.zeros(features, COUNT))

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        self.rows.start_from(shapes)
        if len(known := shapes[self.rows.known(shapes)[:, 0]]):
            self.centre.copy_(_pooled(known).mean(dim=0))
            features = _pooled(known) - self.centre
            moments = features.T @ features
            moments.diagonal().add_(_RIDGE * moments.trace() + 1e-6)
            self.regression.copy_(torch.linalg.solve(moments, features.T @ self.rows.of(known)))
        self.modes.start_from(self._weighted(shapes))

    def completed(self, shapes: Tensor) -> Tensor:
        return self.rows.completed(shapes, (_pooled(shapes) - self.centre) @ self.regression)

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        return self.modes.encode(self._weighted(shapes))

    def decode(self, latents: Tensor) -> Tensor:
        flat = self.modes.decode(latents)
        fields = flat[:, :-COUNT].unflatten(1, (ROWS, self.rows.shape[1])).clamp(-1, 1)
        return self.rows.under(fields, flat[:, -COUNT:] / self._scale.clamp(min=1e-6))

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        return (self._weighted(self.decode(latents)) - self._weighted(shapes)).square().sum(dim=1)

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        return lambda latents: self._weighted(self.decode(latents))

    @property
    def _scale(self) -> Tensor:
        return (_LINEAR_WEIGHT * self.rows.weight).sqrt()

    def _weighted(self, shapes: Tensor) -> Tensor:
        heights = self.rows.of(self.completed(shapes)) * self._scale
        return torch.cat([shapes[:, :ROWS].flatten(1), heights], dim=1)


def _pooled(shapes: Tensor) -> Tensor:
    return functional.avg_pool2d(shapes[:, None, :ROWS], _POOL).flatten(1)
