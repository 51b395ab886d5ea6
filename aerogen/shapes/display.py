"""Draws shapes as PNG pictures. A notebook finds the `_repr_png_` methods, so IPython is never imported."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_SHAPES = 36
_ROW_INCHES, _LONE_INCHES = 10.0, 3.2
_VIEW_GAP = 0.05  # of the largest view
TALLNESS = (0.25, 1.8)  # the least and the greatest height of a drawing, over its width


class Drawable(Protocol):
    def draw(self, axes: "Axes", *, colour: str = ..., filled: bool = ...) -> None: ...
    def views(self) -> list[list[NDArray[Any]]]: ...


@dataclass(frozen=True)
class ViewStack:
    """Lays out the `views` of several shapes one under another, on common axes.

    One shape can then be drawn over another. A shape that has no such views draws itself.
    """

    shifts: tuple[NDArray[Any], ...] = ()
    size: tuple[float, float] = (1.0, 1.0)  # the width and the height of the whole

    @classmethod
    def around(cls, shapes: Sequence[Drawable]) -> Self:
        views = zip_longest(*(shape.views() for shape in shapes), fillvalue=[])
        points = [np.concatenate(list(chain(*view))) for view in views]
        if not points:
            return cls()
        low, high = (np.array([end(each, axis=0) for each in points]) for end in (np.min, np.max))
        widths, heights = (high - low).T
        gap = _VIEW_GAP * max(*widths, *heights)
        tops = gap + heights - np.cumsum(heights + gap)
        shifts = np.c_[-(low + high)[:, 0] / 2, tops - high[:, 1]]
        return cls(tuple(shifts), (widths.max(), heights[-1] - tops[-1]))

    def draw(self, axes: "Axes", shape: Drawable, *, colour: str = "#1f2933", filled: bool = True) -> None:
        curves = [
            curve + shift for view, shift in zip(shape.views(), self.shifts, strict=False) for curve in view
        ]
        if curves:
            draw_curves(axes, curves, colour=colour, filled=filled)
        else:
            shape.draw(axes, colour=colour, filled=filled)


def draw_curves(axes: "Axes", curves: Sequence[NDArray[Any]], *, colour: str, filled: bool) -> None:
    """Draws closed curves. One that runs the opposite way to the curve round it is a hole."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as DrawnPath

    path = DrawnPath.make_compound_path(*(DrawnPath(np.r_[each, each[:1]], closed=True) for each in curves))
    # A filled shape has a fine edge too, or a thin wing would vanish from ahead.
    axes.add_artist(PathPatch(path, color=colour, fill=filled, linewidth=0.3 if filled else 0.8))
    axes.update_datalim(path.vertices)
    axes.set_aspect("equal")
    axes.autoscale_view()


Drawn = TypeVar("Drawn", bound=Drawable)


class Shapes(list[Drawn]):
    """A list that draws itself."""

    def _repr_png_(self) -> bytes | None:
        return picture_of_all(self) if self else None


def picture_of(shape: Drawable) -> bytes:
    """Returns a picture of the shape, as the bytes of a PNG file."""
    return picture_of_all([shape])


def picture_of_all(shapes: Sequence[Drawable]) -> bytes:
    """Draws shapes side by side at one scale, each under its index.

    If there are many, it shows an evenly spaced selection that includes the first and the last.
    """
    from matplotlib.figure import Figure

    shown = np.unique(np.linspace(0, len(shapes) - 1, _MOST_SHAPES).round().astype(int))
    stack = ViewStack.around([shapes[index] for index in shown])
    tallness = _tallness(stack, shapes[0])
    columns = min(len(shown), 3 if tallness < 0.5 else 9)
    rows = -(-len(shown) // columns)
    width = min(_ROW_INCHES / columns, _LONE_INCHES / np.sqrt(tallness))
    figure = Figure(figsize=(columns * width, rows * (width * tallness + 0.2)), layout="constrained")
    cells = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for index, axes in zip(shown, cells, strict=False):
        stack.draw(axes, shapes[index])
        axes.set_title(str(index) if len(shapes) > 1 else "", fontsize=8, color="grey", pad=2)
    for axes in cells:
        axes.set_axis_off()
    return _png(figure)


def save_picture(shape: Drawable, path: Path, *, inches: tuple[float, float], dpi: int) -> None:
    """Saves a picture of the shape alone, filling the page."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    shape.draw(axes)
    figure.savefig(path, dpi=dpi)


def _tallness(stack: ViewStack, shape: Drawable) -> float:
    from matplotlib.figure import Figure

    axes = Figure().add_subplot()
    stack.draw(axes, shape)
    return float(np.clip(np.ptp(axes.get_ylim()) / np.ptp(axes.get_xlim()), *TALLNESS))


def _png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100, facecolor="white")
    return file.getvalue()
