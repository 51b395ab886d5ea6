"""A network for signed-distance images of half a symmetric shape: it decodes a template and a warp.

A dense decoder can only fade one wing into another. A warp moves the wing, so that shapes between the
training shapes stay whole.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from scipy.interpolate import BSpline
from torch import Tensor, nn
from torch.nn import functional

from aerogen.models.network import Network, perceptron

_POOL = 4  # the encoder sees averages of this many cells squared; distances keep the edge's place
_STRIDE = 2  # a training step scores one cell, drawn at random, in this many squared
_STEEPNESS = 14.0  # of the sigmoid that turns a distance into an edge
_BENDING = 10.0  # the weight of the warp's bending energy in the loss
_WARP_GAIN = 0.2  # how far a unit of the network's output moves a control point
# The length of a path that shifts the whole image by half its size. Changing the whole template by 1 is 1.
_WARP_LENGTH = 8.0


class WarpedTemplate(Network):
    """Images are (b, rows, columns) in [-1, 1], negative inside, with column 0 on the plane of symmetry."""

    precision = 1.0  # of the likelihood, which multiplies the training error
    centre: Tensor
    row_basis: Tensor
    column_basis: Tensor
    unbent: Tensor
    gain: Tensor

    def __init__(
        self,
        *,
        latent: int,
        shape: Sequence[int],
        template: Sequence[int] = (96, 48),
        controls: Sequence[int] = (16, 8),
        width: int = 256,
        modes: int = 48,
    ) -> None:
        super().__init__(
            latent=latent, shape=shape, template=template, controls=controls, width=width, modes=modes
        )
        rows, columns = shape
        coarse = (rows // _POOL) * (columns // _POOL)
        self.encoder = perceptron(coarse, width, width)
        self.posterior = nn.Linear(width, 2 * latent)
        self.trunk = perceptron(latent, width, width)
        self.modes = nn.Linear(width, modes)
        self.template = nn.Linear(modes, template[0] * template[1])
        self.warp = nn.Linear(width, 2 * controls[0] * controls[1])
        nn.init.zeros_(self.warp.weight)
        nn.init.zeros_(self.warp.bias)
        nn.init.normal_(self.template.weight, std=0.01)
        nn.init.constant_(self.posterior.bias[latent:], -5)

        (row_basis, along), (column_basis, across) = _spline(rows, controls[0]), _spline(columns, controls[1])
        unbent = torch.stack(torch.meshgrid(across, along, indexing="xy"))
        gain = torch.full_like(unbent, _WARP_GAIN)
        gain[0, :, 0] = 0  # the plane of symmetry stays where it is
        buffers = {"row_basis": row_basis, "column_basis": column_basis, "unbent": unbent, "gain": gain}
        for name, value in (buffers | {"centre": torch.zeros(coarse)}).items():
            self.register_buffer(name, value)

    @torch.no_grad()
    def start_from(self, shapes: Tensor) -> None:
        mean = shapes.mean(dim=0)[None, None]
        self.centre.copy_(functional.avg_pool2d(mean, _POOL).flatten())
        small = functional.interpolate(mean, self.settings["template"], mode="bilinear", align_corners=True)
        self.template.bias.copy_(small.flatten())

    def encode(self, shapes: Tensor) -> tuple[Tensor, Tensor]:
        coarse = self._pooled(shapes).flatten(1) - self.centre
        mean, log_variance = self.posterior(self.encoder(2 * coarse)).chunk(2, dim=1)
        return mean, log_variance

    def decode(self, latents: Tensor) -> Tensor:
        return self._draw(*self._parts(latents)).clamp(-1, 1)

    def training_error(self, latents: Tensor, shapes: Tensor, generator: torch.Generator) -> Tensor:
        """`shapes` may have further rows below the image, which saves copying it out of them."""
        rows, columns = (
            torch.arange(0, cells, _STRIDE, device=shapes.device)
            + torch.randint(_STRIDE, (cells // _STRIDE,), generator=generator, device=shapes.device)
            for cells in self.settings["shape"]
        )
        modes, warp = self._parts(latents)
        drawn = self._draw(modes, warp, rows, columns)
        target = shapes.flatten(1).index_select(1, (rows[:, None] * shapes.shape[2] + columns).flatten())
        error = _edge_error(drawn.flatten(1), target, steepness=_STEEPNESS, distance_weight=0.25)
        bending = sum(warp.diff(n=2, dim=axis).square().sum(dim=(1, 2, 3)) for axis in (2, 3))
        return self.precision * (_STRIDE**2 * error + _BENDING * bending)

    def fitting_error(self, latents: Tensor, shapes: Tensor, progress: float) -> Tensor:
        """A soft edge first, to pull distant parts into place, and at last only the overlap."""
        drawn = self._draw(*self._parts(latents)).flatten(1)
        steepness = _STEEPNESS * 4 ** (progress - 0.5)
        return _edge_error(drawn, shapes.flatten(1), steepness=steepness, distance_weight=(1 - progress) / 4)

    def metric_map(self) -> Callable[[Tensor], Tensor]:
        """Length is measured on the template and the warp.

        Measured on the image, the cheapest way to move a wing is to shrink it and grow it again.
        """
        weight = self.template.weight.detach()
        # The template is linear in its modes, so this small factor gives its root-mean-square change.
        factor = torch.linalg.qr(weight.cpu(), mode="r").R.T.to(weight) / len(weight) ** 0.5
        warp_scale = _WARP_LENGTH / self.unbent[0].numel() ** 0.5

        def coordinates(latents: Tensor) -> Tensor:
            modes, warp = self._parts(latents)
            return torch.cat([modes @ factor, warp.flatten(1) * warp_scale], dim=1)

        return coordinates

    def _pooled(self, shapes: Tensor) -> Tensor:
        if not (self.training and shapes.is_cpu):
            return functional.avg_pool2d(shapes[:, None], _POOL)
        # The same averages to within rounding, in under half the time that a CPU takes to pool one channel.
        averaging = torch.eye(shapes.shape[2] // _POOL).repeat_interleave(_POOL, dim=0) / _POOL**2
        return shapes.unflatten(1, (-1, _POOL)).sum(dim=2) @ averaging

    def _parts(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.trunk(latents)
        return self.modes(hidden), self.warp(hidden).unflatten(1, self.gain.shape) * self.gain

    def _draw(
        self,
        modes: Tensor,
        warp: Tensor,
        rows: Tensor | slice = slice(None),
        columns: Tensor | slice = slice(None),
    ) -> Tensor:
        template = self.template(modes).view(-1, 1, *self.settings["template"])
        grid = self.row_basis[rows] @ (self.unbent + warp) @ self.column_basis[columns].T
        return functional.grid_sample(
            template, grid.movedim(1, 3), padding_mode="border", align_corners=True
        )[:, 0]


def _edge_error(drawn: Tensor, target: Tensor, *, steepness: float, distance_weight: float) -> Tensor:
    """(b,) squared error on the distance, and on a sigmoid of it that sees only the edge."""
    distance = functional.mse_loss(drawn, target, reduction="none")
    edge = functional.mse_loss(
        torch.sigmoid(steepness * drawn), torch.sigmoid(steepness * target), reduction="none"
    )
    return distance_weight * distance.sum(dim=1) + 2 * edge.sum(dim=1)


def _spline(cells: int, controls: int) -> tuple[Tensor, Tensor]:
    """A (cells, controls) quadratic B-spline basis on [-1, 1], and the controls that make it the identity."""
    knots = np.r_[-1, -1, np.linspace(-1, 1, controls - 1), 1, 1]
    basis = BSpline.design_matrix(np.linspace(-1, 1, cells), knots, 2).toarray()
    return torch.tensor(basis).float(), torch.tensor((knots[1:-2] + knots[2:-1]) / 2).float()
