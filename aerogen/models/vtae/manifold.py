"""The manifold term of Eq. 5, with distances along the data from landmark Isomap. b is the batch."""

import math

import numpy as np
import torch
from scipy.sparse import csgraph
from torch import Tensor, nn
from torch.nn import functional

from aerogen.models.convolution import channels_first

_LANDMARKS = 512
_NEIGHBOURS = 8
_CELLS = 256  # pictures are compared as about this many averages, which keeps the search cheap
_NEAREST = 1e-6  # a distance of zero has no gradient, and is no edge to SciPy


class Manifold(nn.Module):
    """Shortest paths between pictures through a fixed graph of landmarks, which is not among the weights."""

    landmarks: Tensor  # (m, features)
    paths: Tensor  # (m, m)

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("landmarks", None, persistent=False)
        self.register_buffer("paths", None, persistent=False)
        self.typical = 1.0  # the root-mean-square path between two landmarks

    def fit(self, pictures: Tensor) -> None:
        count = min(len(pictures), _LANDMARKS)
        self.landmarks = _features(pictures[torch.arange(count) * len(pictures) // count])
        straight = _distances(self.landmarks.double(), self.landmarks.double()).cpu().numpy()
        reach = np.sort(straight, axis=1)[:, min(_NEIGHBOURS, count - 1), None]
        # The spanning tree joins clusters that have no neighbours in common.
        edges = (straight <= reach) | (csgraph.minimum_spanning_tree(straight).toarray() > 0)
        paths = csgraph.shortest_path(straight * edges, method="D", directed=False)
        self.paths = torch.tensor(paths).to(self.landmarks)
        self.typical = max(math.sqrt(np.square(paths).sum() / max(count * (count - 1), 1)), _NEAREST)

    @torch.no_grad()
    def distances(self, pictures: Tensor) -> Tensor:
        """(b, b). A path joins and leaves the graph at near landmarks, unless its ends are neighbours."""
        points = _features(pictures)
        hops, near = _distances(points, self.landmarks).topk(min(_NEIGHBOURS, len(self.paths)), largest=False)
        onward = self.paths.index_select(0, near.flatten()).unflatten(0, near.shape)
        to_landmarks = (hops[:, :, None] + onward).amin(dim=1)
        arriving = to_landmarks.index_select(1, near.flatten()).unflatten(1, near.shape)
        straight, reach = _distances(points, points), hops[:, -1:]
        return torch.where(straight <= torch.maximum(reach, reach.T), straight, (arriving + hops).amin(dim=2))

    def forward(self, means: Tensor, pictures: Tensor) -> Tensor:
        """The mean squared gap between latent distances and paths, which are scaled to suit the prior."""
        wanted = self.distances(pictures) * (math.sqrt(2 * means.shape[1]) / self.typical)
        gaps = (_distances(means, means) - wanted).triu(1)
        return 2 * gaps.square().mean()


def _features(pictures: Tensor) -> Tensor:
    size = math.ceil(math.sqrt(pictures.shape[1] * pictures.shape[2] / _CELLS))
    planes = channels_first(pictures).flatten(0, 1).contiguous()  # pooling few channels last is slow
    return functional.avg_pool2d(planes, size, ceil_mode=True).view(len(pictures), -1)


def _distances(first: Tensor, second: Tensor) -> Tensor:
    squares = first.square().sum(dim=1, keepdim=True) + second.square().sum(dim=1) - 2 * first @ second.T
    return squares.clamp(min=_NEAREST**2).sqrt()
