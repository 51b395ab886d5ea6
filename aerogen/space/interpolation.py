"""Morphs between pairs of shapes: frames along a path in the latent space. l is the latents."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aerogen.shapes.blending import smoothstep
from aerogen.shapes.display import picture_of_all
from aerogen.shapes.kind import Array, Kind, Shape
from aerogen.space.paths import Paths

_FADE = 0.25  # share of a long path over which an end's residual fades; a slower fade leaves artefacts
_REACH = 2.0  # in sizes of the residual: the least that it is carried
_EVENNESS = 0.01
_PASSES = 20


@dataclass(frozen=True, eq=False)
class Morph:
    shapes: list[Shape]
    latents: Array  # (frames, l)
    distances: Array  # (frames,) from the start, in the network's metric
    changes: Array  # (frames - 1,) how much each frame differs from the one before, by `Kind.changes`
    converged: bool

    @property
    def length(self) -> float:
        """The path's length in the network's metric, which can be compared between paths of one model."""
        return float(self.distances[-1])

    def _repr_png_(self) -> bytes:
        return picture_of_all(self.shapes)


@dataclass(frozen=True, eq=False)
class MorphPath:
    """The shapes along one path. Each end's reconstruction residual is added near it, and faded out."""

    path: Paths  # just one
    ends: tuple[Shape, Shape]
    kind: Kind
    decode: Callable[[Array], Array]
    even: bool  # whether frames are at equal changes of shape, or else at equal steps of the path's parameter

    def morph(self, steps: int) -> Morph:
        shares = np.linspace(0, 1, steps)
        shares, arrays, changes = self._evened(shares) if self.even else self._frames(shares)
        shapes = [self.kind.from_array(array) for array in arrays]
        for index, end in zip((0, -1), self.ends, strict=True):
            if end.record is not None:  # its array does not hold it exactly
                shapes[index] = end
        return Morph(
            shapes,
            self.path.at(shares)[0],
            self.path.distances(shares)[0],
            changes,
            bool(self.path.converged[0]),
        )

    def _evened(self, shares: Array) -> tuple[Array, Array, Array]:
        """Moves the frames along the path until each differs from the last by the same amount."""
        best = latest = self._frames(shares)
        for _ in range(_PASSES):
            if _unevenness(best[2]) <= _EVENNESS:
                break
            travelled = np.r_[0, np.cumsum(latest[2] + 1e-6 * latest[2].mean())]
            latest = self._frames(np.interp(shares, travelled / travelled[-1], latest[0]))
            best = min(best, latest, key=lambda frames: _unevenness(frames[2]))
        return best

    def _frames(self, shares: Array) -> tuple[Array, Array, Array]:
        inner = shares[1:-1]
        residuals, fades = self._residuals
        weights = smoothstep(1 - np.c_[inner, 1 - inner] / fades)
        drawn = self.decode(self.path.at(inner)[0]) + np.tensordot(weights, residuals, axes=1)
        first, last = self._arrays
        arrays = self.kind.evened(np.array([first, *map(self.kind.tidied, drawn), last], dtype=np.float32))
        return shares, arrays, self.kind.changes(arrays)

    @cached_property
    def _arrays(self) -> Array:
        return np.array([np.asarray(end) for end in self.ends])

    @cached_property
    def _residuals(self) -> tuple[Array, Array]:
        """(2, ...) each end less its reconstruction, and (2,) the shares of the path over which they fade.

        Between shapes that are much alike each reaches the other end, and the two blend.
        """
        rebuilt = self.decode(self.path.at([0, 1])[0])
        residuals = self._arrays - rebuilt
        sizes = np.array(
            [self.kind.changes(np.array(pair))[0] for pair in zip(self._arrays, rebuilt, strict=True)]
        )
        return residuals, np.clip(_REACH * (sizes + 1e-9) / (self.kind.changes(rebuilt) + 1e-9), _FADE, 1)


def _unevenness(changes: Array) -> float:
    return float(np.abs(changes - changes.mean()).max() / (changes.mean() + 1e-9))
