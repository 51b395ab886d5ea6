"""Designs drawn at one scale, each under the baseline's outline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from aerogen.shapes.kind import Shape
from aerogen.views.chart import INK, Range, image

_INCHES = 3.0


@dataclass(frozen=True)
class Easel:
    """Limits that hold every shape to be drawn."""

    x: Range
    y: Range
    baseline: Shape | None

    @classmethod
    def around(cls, shapes: Sequence[Shape], baseline: Shape | None) -> Self:
        axes = Figure().add_subplot(xmargin=0.02, ymargin=0.02)
        for shape in shapes:
            shape.draw(axes)
        return cls(axes.get_xlim(), axes.get_ylim(), baseline)

    @property
    def tallness(self) -> float:
        return float(np.clip(np.ptp(self.y) / np.ptp(self.x), 0.25, 1.3))

    @property
    def flat(self) -> bool:
        """Long and thin, as aerofoils are."""
        return self.tallness < 0.5

    def draw(self, axes: Axes, shape: Shape, colour: str, *, line: float) -> None:
        shape.draw(axes, colour=to_hex(1 - 0.45 * (1 - np.array(to_rgb(colour)))))
        if self.baseline is not None:
            filled = set(axes.get_children())
            self.baseline.draw(axes, colour=INK, filled=False)
            for artist in {*axes.patches, *axes.lines, *axes.collections} - filled:
                artist.set(linewidth=line)
                if axes.images:  # which may be as dark as the line
                    artist.set_path_effects([withStroke(linewidth=3 * line, foreground="white")])
        axes.set(xlim=self.x, ylim=self.y, aspect="equal")
        axes.set_axis_off()

    def portrait(self, shape: Shape, colour: str) -> str:
        axes = Figure(figsize=(_INCHES, _INCHES * self.tallness), facecolor="white").add_axes((0, 0, 1, 1))
        self.draw(axes, shape, colour, line=0.7)
        return image(axes)
