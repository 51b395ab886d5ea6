"""A design that the explorer shows, and the `Choice` that says how it was reached."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from aerogen.errors import ShapeError
from aerogen.shapes.kind import Array, Shape

FRAMES = 49  # along a morph, with both ends
REACH = 3.0  # steps of a slider to either side of zero


@dataclass(frozen=True)
class Choice:
    """A design: `start`, or a `frame` of the morph from there to `end`, moved by `steps` of the sliders.

    A start or an end is a key from `Explorer.find`, such as "trial/7", or another choice. A choice always
    gives the same shape, so a page that names one is given the file, or the trial, of the shape that it drew.
    """

    start: "str | Choice"
    end: "str | Choice | None" = None
    frame: int = 0
    steps: tuple[float, ...] = ()  # those that are left out are zero
    frozen: tuple[str, ...] = ()  # parts that the steps leave as they are, beside any that a study freezes


@dataclass(frozen=True, eq=False)
class Design:
    shape: Shape
    latent: Array
    title: str
    trial: int | None = None  # the trial that it was read from
    misfit: bool = False  # whether it stems from a user's shape that the model cannot draw
    file: Path | None = None  # the user's own file of exactly this shape

    @property
    def measures(self) -> dict[str, float]:
        """Its measures, or none if it is not a valid design."""
        return self._measured[0]

    @property
    def fault(self) -> str | None:
        """Why it is not a valid design, if it is not."""
        return self._measured[1]

    def valid(self) -> "Design":
        if self.fault is not None:
            raise ShapeError(f"This is not a valid design: {self.fault}")
        return self

    @cached_property
    def _measured(self) -> tuple[dict[str, float], str | None]:
        try:
            return self.shape.measures(), None
        except ShapeError as error:
            return {}, str(error)
