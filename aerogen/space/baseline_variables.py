"""A study's design variables where a candidate is its baseline plus a change. n is designs.

The kind gives a fixed set of p parameters. The model says how they vary together among shapes like the
baseline, and the variables are the direct parameters followed by the main modes of what those leave.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.special import chdtri

from aerogen.errors import ShapeError
from aerogen.models.pca import PrincipalComponents
from aerogen.shapes.kind import Array, Kind, Parametrisation, Shape
from aerogen.space.anchor import Anchor, amounts_of
from aerogen.space.density import Density
from aerogen.space.design_space import DesignSpace
from aerogen.space.variables import DesignVariables

_SAMPLES = 192  # shapes that are decoded about the baseline: about ten for each parameter
_SPREAD = 0.6  # of the data's deviation: further out, the shapes are of other types
_OUTLIER = 4.0  # in scales of a parameter: a larger change is another part, or a misread one
_MODES = 5  # at most, beyond the direct parameters
_LEARNED = 0.5  # the data's share of the covariance. The rest lets each direct parameter change alone
_WITHIN = 0.99  # of the distribution, which counts as within the data
_PLACING_STEPS = 4


@dataclass(frozen=True)
class LearnedChanges:
    """How the model's shapes vary about a study's baseline. The study stores it."""

    basis: Array  # (d, p) each variable's change to the parameters
    covariance: Array  # (d, d) of the variables
    first: Array  # how many variables are free from the start: the direct parameters and the learned modes
    to_latent: Array  # (d, l) each variable's change to the latents, by regression

    @classmethod
    def about(cls, space: DesignSpace, anchor: Anchor, changes: Parametrisation) -> "LearnedChanges":
        """Fits the parameters of many decoded shapes near the baseline, which averages out misreadings."""
        axes = DesignVariables(space, anchor, [], modes=np.zeros(0), widens=False).axes(anchor.latent)
        draws = np.random.default_rng(0).standard_normal((_SAMPLES, space.latent))
        offsets = _SPREAD * draws @ axes.T / np.sqrt(space.latent)
        read = np.array([amounts_of(changes, shape) for shape in space.decode(anchor.latent + offsets)])
        middle = np.ma.median(np.ma.masked_invalid(read), axis=0).filled(0)
        moved = np.nan_to_num((read - middle) / changes.scale)
        moved = np.where(np.abs(moved) < _OUTLIER, moved, 0)

        direct = np.eye(len(changes.scale))[changes.direct]
        rest = moved * ~changes.direct
        _, spreads, modes = np.linalg.svd(rest, full_matrices=False)
        modes = modes[: min(_MODES, np.count_nonzero(spreads > 0.1 * np.sqrt(_SAMPLES)))] * ~changes.direct
        # A parameter that the model's shapes lack, such as a section's, is a variable by itself.
        unlearned = ~changes.direct & (np.isnan(read).mean(axis=0) > 0.9)
        basis = np.vstack([direct, modes, np.eye(len(unlearned))[unlearned]])
        points = moved @ basis.T
        # Only the correlations are taken, since the scales are already those of a useful step.
        unit = points / (np.sqrt(np.square(points).mean(axis=0)) + 1e-9)
        correlation = unit.T @ unit / len(unit)
        np.fill_diagonal(correlation, 1)
        covariance = _LEARNED * correlation + (1 - _LEARNED) * np.eye(len(basis))
        to_latent = np.linalg.lstsq(points, offsets, rcond=1e-3)[0]
        return cls(basis * changes.scale, covariance, np.array(len(direct) + len(modes)), to_latent)


def space_of_one(shape: Shape, kind: Kind) -> DesignSpace:
    """A model that holds one shape and no variation, for a study that has no data."""
    arrays = np.asarray(shape, dtype=np.float32)[None]
    network = PrincipalComponents(latent=1, shape=list(arrays.shape[1:]))
    network.start_from(torch.from_numpy(arrays.copy()))
    density = Density(np.ones(1), np.zeros((1, 1)), np.ones((1, 1, 1)), floor=-3.0)
    return DesignSpace(
        kind.for_arrays(arrays.shape[1:]), network, density, ("baseline",), np.zeros((1, 1)), arrays
    )


class BaselineVariables(DesignVariables):
    """A point is in scales of the parameters, and is zero at the baseline."""

    def __init__(
        self,
        space: DesignSpace,
        anchor: Anchor,
        names: Sequence[str],
        *,
        changes: Parametrisation,
        learned: LearnedChanges,
        widens: bool,
        derive: Callable[[Mapping[str, float]], Mapping[str, float]] = dict,
        most: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(space, anchor, names, modes=np.zeros(0), widens=widens, derive=derive, most=most)
        self.changes, self.learned, self._baseline_latent = changes, learned, anchor.latent
        self.quick, self.smooth, self.local = False, True, True
        self.latent = int(learned.first)
        self.scale, self.baseline = np.ones(len(learned.basis)), np.zeros(len(learned.basis))

    def samples(self, count: int, rng: np.random.Generator) -> Array:
        points = rng.standard_normal((count, self.latent)) @ self._root[:, : self.latent].T
        return points * (np.arange(len(self.scale)) < self.latent)

    def axes(self, point: Array) -> Array:
        axes = self._root.copy()
        axes[self.latent :, : self.latent] = 0  # the later variables are fixed until the search frees them
        return axes * np.sqrt(self.latent)

    def parts(self, point: Array) -> dict[str, list[float]]:
        """The latent is that of the model's shape with the most similar change."""
        return {
            "latent": (self._baseline_latent + point @ self.learned.to_latent).tolist(),
            "modes": point.tolist(),
        }

    def point(self, latent: Sequence[float], modes: Sequence[float]) -> list[float]:
        return list(modes)

    def rarity(self, points: Array) -> Array:
        whitened = points @ self._whitening
        return (np.vecdot(whitened, whitened) - self._furthest) / 2

    def shapes(self, points: Array) -> list[Shape]:
        return [self.changes.changed(amounts) for amounts in points @ self.learned.basis]

    def descriptors(self, points: Array) -> Array:
        """The variables themselves, since every measure follows from them."""
        return points

    def measure(self, points: Array) -> Array:
        measures = self.changes.search_measures
        return self.table([measures(amounts, self._most) for amounts in points @ self.learned.basis])

    def placed(self, shapes: Sequence[Shape]) -> Array:
        return np.reshape([self._place(shape) for shape in shapes], (len(shapes), len(self.scale)))

    def _place(self, shape: Shape) -> Array:
        """By fixed-point iteration, since parameters that are read back are nearly the amounts given."""
        scale, point = self.changes.scale, np.zeros(len(self.scale))
        inverse = np.linalg.pinv(self.learned.basis / scale)
        with suppress(ShapeError):
            target, reached = self.changes.amounts(shape), np.zeros(len(scale))
            for _ in range(_PLACING_STEPS):
                point = point + np.nan_to_num((target - reached) / scale) @ inverse
                reached = self.changes.amounts(self.shapes(point[None])[0])
        return point

    @cached_property
    def _root(self) -> Array:
        return np.linalg.cholesky(self.learned.covariance)

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(self._root).T

    @cached_property
    def _furthest(self) -> float:
        return float(chdtri(len(self.scale), 1 - _WITHIN))
