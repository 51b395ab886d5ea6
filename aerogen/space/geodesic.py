"""Lengths in the latent space, and geodesics that stay near the data. b is paths, and n points.

Length counts for more where the density is low, which is again a Riemannian metric. A path is a straight line
plus sine waves, and minimises its energy in that metric.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.interpolate import make_interp_spline
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra
from torch import Tensor

from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.space.density import Density
from aerogen.space.lbfgs import minimise

NUDGE = 0.01  # of a latent, in central differences: in single precision a smaller one gives only noise
SHARES = np.linspace(0, 1, 129)  # at which a finished path is held
_MOST_PATHS, _MOST_COORDINATES = 64, 2**14
_GPU_ROOM = 8  # times as many of each: a GPU's time goes in launching kernels, not in their size
_SEGMENTS = 24
_WAVES = 12
_PROBES = 2  # of the density in each segment, so that a path cannot stride over a gap in the data
_PENALTY = 30.0
_MARGIN = 0.7  # height above the density's floor at which the penalty starts: it turns a path only gradually
_MOST_HEIGHT = 6.0  # past which density attracts no more, or a few duplicates would draw every path
_DAMPING = 0.1  # of the mean metric, so that a latent which changes nothing is not stepped without limit
_TOLERANCE = 1e-3
_EVALUATIONS = 400

# cuDNN otherwise convolves to three digits (TF32), which is too few for finite differences.
in_full_precision = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


class LatentMetric:
    """Measures lengths in the latent space.

    With `decoded`, they are measured on the decoded arrays, and not by the network's own `metric_map`.
    """

    def __init__(self, network: Network, decoded: bool = False) -> None:
        self.network, self.decoded = network, decoded
        self.metric_map = Network.metric_map(network) if decoded else network.metric_map()

    def __reduce__(self) -> tuple[type, tuple[Network, bool]]:
        """Pickles without the closure, since a design space is sent to other processes."""
        return LatentMetric, (self.network, self.decoded)

    def batches(self, paths: int) -> list[slice]:
        """Groups of paths that are small enough to differentiate together."""
        width = self.coordinates(self.tensor(np.zeros((1, self.network.latent)))).numel()
        room = 1 if self.network.device.type == "cpu" else _GPU_ROOM
        size = int(np.clip(room * _MOST_COORDINATES // width, 1, room * _MOST_PATHS))
        return [slice(first, first + size) for first in range(0, paths, size)]

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.network.device)

    def coordinates(self, latents: Tensor) -> Tensor:
        """(..., f) Euclidean coordinates of (..., l) latents."""
        return self.metric_map(latents.flatten(0, -2)).unflatten(0, latents.shape[:-1])

    def steps(self, points: Array) -> Array:
        """(n - 1,) lengths between (n, l) points."""
        return _array(self.coordinates(self.tensor(points)).diff(dim=0).norm(dim=1))

    @in_full_precision
    def speeds(self, paths: Array) -> Array:
        """(b, n - 1) length per unit of the parameter, along (b, n, l) points at `SHARES`."""
        return np.array([self.steps(points) for points in paths]) / np.diff(SHARES)

    @in_full_precision
    def metric(self, latent: Array) -> Array:
        """(l, l) JᵀJ at one latent. By differences, since resampling has no forward derivative in torch."""
        nudges = NUDGE * np.eye(len(latent))
        ahead, behind = self.coordinates(self.tensor(latent + np.array([nudges, -nudges])))
        jacobian = _array(ahead - behind) / (2 * NUDGE)
        return jacobian @ jacobian.T


def straight_lines(starts: Array, ends: Array, shares: Array = SHARES) -> Array:
    """Returns (b, n, l) points at `shares` of the way from each start to its end."""
    return starts[:, None] + shares[:, None] * (ends - starts)[:, None]


def _array(values: Tensor) -> Array:
    return values.detach().cpu().numpy().astype(float)


@dataclass(frozen=True, eq=False)
class Geodesics:
    geometry: LatentMetric
    density: Density

    def between(self, starts: Array, ends: Array) -> tuple[Array, Array]:
        """(b, n, l) points at `SHARES`, and whether each path converged."""
        lines = straight_lines(starts, ends)
        routes = np.array([self._route(start, end) for start, end in zip(starts, ends, strict=True)])
        guesses = np.linalg.pinv(_waves(SHARES)) @ (routes - lines)
        bends, converged = self._relax(starts, ends, guesses)
        return lines + _waves(SHARES) @ bends, converged

    def _relax(self, starts: Array, ends: Array, guesses: Array) -> tuple[Array, Array]:
        """The (b, waves, l) amplitudes of least energy near `guesses`, and whether each converged."""
        tensor = self.geometry.tensor
        nodes = np.linspace(0, 1, _SEGMENTS + 1)
        probes = (np.arange(_SEGMENTS * _PROBES) + 0.5) / (_SEGMENTS * _PROBES)
        shares = np.r_[nodes, probes]
        first = straight_lines(starts, ends, shares) + _waves(shares) @ guesses
        scales = np.array([self._scale(points[: len(nodes)]) for points in first])
        paths, waves, scaling = tensor(first), tensor(_waves(shares)), tensor(scales)

        def energy(unknowns: Tensor, which: Tensor) -> Tensor:
            points = paths[which] + waves @ (unknowns.unflatten(1, (_WAVES, -1)) @ scaling[which])
            steps = self.geometry.coordinates(points[:, : len(nodes)]).diff(dim=1).square().sum(dim=2)
            penalties = self.density_penalty(points[:, len(nodes) :]).unflatten(1, (_SEGMENTS, _PROBES))
            return (penalties.mean(dim=2) * steps).sum(dim=1)

        unknowns, converged = minimise(
            energy,
            np.zeros((len(starts), guesses[0].size)),
            self.geometry.network.device,
            tolerance=_TOLERANCE,
            evaluations=_EVALUATIONS,
            longest_step=0.3,
        )
        return guesses + unknowns.reshape(guesses.shape) @ scales, converged

    def density_penalty(self, latents: Tensor) -> Tensor:
        """Returns the density penalty, a factor on squared length.

        It grows with the distance outside the data, and is at most 1 within the data.
        """
        # In standard deviations of a Gaussian's log density, which mean the same for any number of latents.
        height = (self.density.log_tensor(latents) - self.density.floor) / (latents.shape[-1] / 2) ** 0.5
        shortfall = (_MARGIN - height).relu()
        # The square turns linear, so that a deep void does not swamp the length.
        penalty = 1 + _PENALTY * shortfall.square() / (_MARGIN + shortfall)
        attraction = self.geometry.network.attraction
        return penalty * torch.exp(-attraction * height.clamp(0, _MOST_HEIGHT)) if attraction else penalty

    def _scale(self, points: Array) -> Array:
        """(l, l) the preconditioner, under which a unit step in any direction is as long as the path."""
        metric = np.mean(
            [self.geometry.metric(point) for point in points[_SEGMENTS // 4 :: _SEGMENTS // 2]], 0
        )
        root = np.linalg.cholesky(self.density.covariance)
        stiffness, directions = np.linalg.eigh(root.T @ metric @ root)
        stiffness += _DAMPING * stiffness.mean() + 1e-30
        return self.geometry.steps(points).sum() * (root @ directions / np.sqrt(stiffness)).T

    def _route(self, start: Array, end: Array) -> Array:
        """(n, l) a first guess: the cheapest way by straight legs between the centres of the density's parts.

        Descent alone would leave a path that crosses the middle of a hole where it is.
        """
        stops = np.r_[[start, end], self.density.means]
        lengths = np.zeros((len(stops), len(stops)))
        lengths[:2] = self._legs(stops[:2], stops)
        lengths[2:, 2:] = self._inner_legs
        lengths[2:, :2] = lengths[:2, 2:].T
        travelled, before = dijkstra(
            csgraph_from_dense(lengths, null_value=np.inf), indices=0, return_predecessors=True
        )
        order = [1]
        while order[0] != 0:
            order.insert(0, before[order[0]])
        along = travelled[order] + 1e-9 * np.arange(len(order))
        return make_interp_spline(along / along[-1], stops[order], k=1)(SHARES)

    @cached_property
    def _inner_legs(self) -> Array:
        return self._legs(self.density.means, self.density.means)

    def _legs(self, starts: Array, ends: Array) -> Array:
        """(starts, ends) rough lengths, with penalties, of the straight legs from each start to each end."""
        first, last = self.geometry.tensor(starts), self.geometry.tensor(ends)
        shares = self.geometry.tensor((np.arange(8) + 0.5) / 8)[:, None, None, None]
        penalties = self.density_penalty(torch.lerp(first[:, None], last, shares)).sqrt().mean(dim=0)
        chords = torch.cdist(self.geometry.coordinates(first), self.geometry.coordinates(last))
        return (penalties * chords).cpu().numpy()


def _waves(shares: Array) -> Array:
    """(n, waves) sines of equal energy, which condition the problem far better than free points would."""
    rates = np.pi * np.arange(1, _WAVES + 1)
    return np.sin(shares[:, None] * rates) / rates * (shares < 1)[:, None]
