"""How the sliders change a design: along the data's principal directions, or by a study's own variables.

k is the sliders, l the latents and p the parameters of a shape's `Parametrisation`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.shapes.kind import Array, Parametrisation, Shape
from aerogen.space.anchor import Anchor
from aerogen.space.baseline_variables import BaselineVariables
from aerogen.space.design_space import DesignSpace
from aerogen.views.explorer.designs import FRAMES, Design
from aerogen.views.explorer.directions import Directions

_SAME_FAMILY = 0.01  # the most fit error between a change of the baseline and its nearest in the variables
_CHANGED = "changed from "

Frames = tuple[Sequence[Shape], Array]  # the shapes along a morph, and their (FRAMES, l) latents


class Sliders(ABC):
    titles: list[str]  # "" for a slider that is known only by what it does
    shares: list[float] | None = None  # of all the change of shape
    unit: str  # of a step

    def __init__(self, space: DesignSpace, vectors: Array, always_frozen: Sequence[str]) -> None:
        """`vectors` (k, l) are the change to the latents in one step of each slider."""
        self.space, self.vectors, self.always_frozen = space, vectors, always_frozen
        self._changes = lru_cache(8)(self._parametrisation)

    def moved(self, design: Design, steps: Array, frozen: tuple[str, ...]) -> Design:
        """A small step makes a small change, however poorly the model draws the design."""
        for part in frozen:
            if part not in self.space.kind.parts:
                raise unknown("part to freeze", part, self.space.kind.parts)
        if not steps.any():
            return design
        latent = design.latent + steps @ self.vectors
        shape = self._shape(design, latent, steps, frozen)
        title = _CHANGED + design.title.removeprefix(_CHANGED)
        return Design(shape, latent, title, misfit=design.misfit)

    def morph(self, start: Design, end: Design) -> Frames:
        """The frames of the geodesic."""
        [path] = self.space.morph_paths(
            [start.shape, end.shape], np.array([start.latent, end.latent]), "geodesic"
        )
        morph = path.morph(FRAMES)
        return morph.shapes, morph.latents

    @abstractmethod
    def _shape(self, design: Design, latent: Array, steps: Array, frozen: tuple[str, ...]) -> Shape: ...

    def _parametrisation(self, design: Design, frozen: tuple[str, ...]) -> Parametrisation | None:
        """None if the design is not valid, or if nothing in it is left to change."""
        try:
            kind = self.space.kind.configured(freeze=[*self.always_frozen, *frozen])
            return kind.parametrisation(design.valid().shape)
        except InputError:
            return None


class LatentSliders(Sliders):
    """A step is one standard deviation of the data along one of its principal directions."""

    unit = "\N{GREEK SMALL LETTER SIGMA}"

    def __init__(self, space: DesignSpace, directions: Directions) -> None:
        super().__init__(space, directions.vectors, ())
        self.directions = directions
        self.titles, self.shares = [""] * space.latent, directions.shares.tolist()
        self._anchor = lru_cache(8)(self._anchor_at)

    def _shape(self, design: Design, latent: Array, steps: Array, frozen: tuple[str, ...]) -> Shape:
        """A shape with a frozen part, or one that its array does not hold exactly, takes only the change."""
        anchor, reconstruction = self._anchor(design)
        is_exact = design.shape.record is not None and design.fault is None and self.space.kind.parts
        if not (frozen or is_exact):
            return self.space.kind.as_long_as(self.space.decode(latent, anchor=anchor)[0], design.shape)
        if (changes := self._changes(design, frozen)) is None:
            return design.shape
        return replace(anchor, changes=changes).changed(self.space.decode(latent), reconstruction)[0]

    def _anchor_at(self, design: Design) -> tuple[Anchor, Shape]:
        residual = np.asarray(design.shape) - self.space.decode_arrays(design.latent)[0]
        return Anchor(design.latent, residual), self.space.decode(design.latent)[0]


class VariableSliders(Sliders):
    """The variables that a study's search starts with. A step is a moderate change of one."""

    unit = ""

    def __init__(self, variables: BaselineVariables) -> None:
        space, learned, names = variables.space, variables.learned, variables.changes.names
        frozen = [part for part, is_frozen in space.kind.parts.items() if is_frozen]
        super().__init__(space, learned.to_latent[: variables.latent], frozen)
        self._variables, self._basis = variables, learned.basis[: variables.latent]
        self.titles = [name for name, direct in zip(names, variables.changes.direct, strict=True) if direct]
        self.titles += [f"learned mode {n + 1}" for n in range(variables.latent - len(self.titles))]

    def _shape(self, design: Design, latent: Array, steps: Array, frozen: tuple[str, ...]) -> Shape:
        if (changes := self._changes(design, frozen)) is None:
            return design.shape
        amounts = dict(zip(self._variables.changes.names, steps @ self._basis, strict=True))
        return changes.changed(np.array([amounts.get(name, 0.0) for name in changes.names]))

    def morph(self, start: Design, end: Design) -> Frames:
        """Two changes of the baseline are joined in the variables, so that frozen parts and its mesh stay."""
        variables, ends = self._variables, [start.shape, end.shape]
        if start.fault or end.fault:
            return super().morph(start, end)
        first, last = variables.placed(ends)
        shapes = variables.shapes(np.linspace(first, last, FRAMES))
        errors = self.space.kind.fit_error(np.array(ends), np.array([shapes[0], shapes[-1]]))
        if errors.max() > _SAME_FAMILY:
            return super().morph(start, end)
        return shapes, np.linspace(start.latent, end.latent, FRAMES)
