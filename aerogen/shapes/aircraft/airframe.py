"""An aircraft as parts: the one object that is measured, evaluated and lofted.

x runs from the nose (0) to the tail, y to starboard and z up. Parts off the centreline are given for the
starboard side, and mirrored.
"""

from dataclasses import dataclass

import numpy as np

from aerogen.shapes.kind import Array


@dataclass(frozen=True, eq=False)
class Body:
    """A fuselage, nacelle, boom or tank: stations of rising `x` along an axis at `y`."""

    x: Array
    half_width: Array
    y: float = 0.0

    def polygon(self) -> Array:
        return np.c_[np.r_[self.x, self.x[::-1]], self.y + np.r_[self.half_width, -self.half_width[::-1]]]


@dataclass(frozen=True, eq=False)
class Surface:
    """Half a lifting surface: sections of rising `y`, from the centreline (inside the fuselage) to the tip."""

    y: Array
    leading_edge: Array
    chord: Array
    thickness_ratio: float = 0.12

    @property
    def span(self) -> float:
        return float(2 * self.y[-1])

    @property
    def area(self) -> float:
        """Of both halves, with the part inside the fuselage."""
        return float(2 * np.trapezoid(self.chord, self.y))

    def polygon(self) -> Array:
        trailing_edge = self.leading_edge + self.chord
        return np.c_[np.r_[self.leading_edge, trailing_edge[::-1]], np.r_[self.y, self.y[::-1]]]


@dataclass(frozen=True, eq=False)
class Airframe:
    fuselage: Body
    wing: Surface
    tail: Surface | None = None
    canard: Surface | None = None
    nacelles: tuple[Body, ...] = ()

    def polygons(self) -> list[Array]:
        """The parts' top views, which `field.from_polygons` joins."""
        parts = (self.fuselage, self.wing, self.tail, self.canard, *self.nacelles)
        return [part.polygon() for part in parts if part is not None]
