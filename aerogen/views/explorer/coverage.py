"""Says whether a design lies among the data that a model learned from. n is designs."""

from functools import cached_property

import numpy as np

from aerogen.shapes.kind import Array, Shape
from aerogen.space.design_space import DesignSpace
from aerogen.views.explorer.directions import Directions

_LEEWAY = 0.25  # deviations that a design may go beyond the outermost shape, along a notable direction
_NOTABLE = 0.01  # the least share of the change of shape that makes a direction notable


class Coverage:
    def __init__(self, space: DesignSpace) -> None:
        self._space, self.directions = space, Directions.of(space)
        places = self.directions.coordinates(space.latents)
        leeway = np.where(self.directions.shares > _NOTABLE, _LEEWAY, np.inf)
        self._low, self._high = places.min(axis=0) - leeway, places.max(axis=0) + leeway

    def holds(self, latents: Array) -> Array:
        """(n,) whether each latent has a high enough density and is within the data's extent.

        In many dimensions the density alone would let a design go far beyond every shape.
        """
        density, places = self._space.density, self.directions.coordinates(latents)
        within = ((places >= self._low) & (places <= self._high)).all(axis=1)
        return within & (density.log(latents) >= density.floor)

    def misfits(self, shape: Shape, latent: Array) -> bool:
        """Whether the model fits a shape far worse than it usually does."""
        return bool(self._space.fit_error([shape], latent)[0] > self._worst_fit)

    @cached_property
    def _worst_fit(self) -> float:
        """Well beyond the model's usual error or, if that is almost zero, a part of its shapes' spread."""
        space = self._space
        draws = space.decode_arrays(space.density.sample(16, np.random.default_rng(0)))
        spread = np.median(space.kind.fit_error(draws[:-1], draws[1:]))
        return max(4 * space.training.get("fit_error", 0), 0.2 * spread)
