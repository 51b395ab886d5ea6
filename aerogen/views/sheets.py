"""Draws contact sheets of samples and reconstructions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aerogen.plotting.charts import ACCENT, INK, save_figure
from aerogen.shapes.display import TALLNESS, ViewStack
from aerogen.shapes.kind import Array, Shape
from aerogen.space.design_space import DesignSpace

MOST_SHAPES = 100
_COLUMNS = 10
_CELL_INCHES = 1.3
SLENDER = (2.0, 0.6)  # the width and height of a cell for an aerofoil, in those of a square one


def write_sample_sheet(samples: Mapping[str, Shape], path: Path, *, slender: bool) -> None:
    """Each sample is labelled with the name of its files."""
    figure, [cells] = _grids({"Samples": len(samples)}, _cell_of(list(samples.values()), slender))
    for (name, sample), axes in zip(samples.items(), cells, strict=True):
        corner = axes.get_position(original=True)
        figure.text(corner.x0, corner.y1, name, va="top", size="x-small", color=ACCENT)
        _draw(axes, sample)
    _save(figure, path)


def write_training_sheet(space: DesignSpace, arrays: Array, path: Path) -> None:
    """Reconstructions of `arrays`, and draws from the density with none picked or left out."""
    originals = [space.read(array) for array in arrays]
    samples = space.decode(space.density.sample(40, np.random.default_rng(0)))
    which = "Held-out" if space.training["held_out"] else "Training"
    counts = {
        f"{which} shapes (grey) and their reconstructions (line)": len(originals),
        "Samples": len(samples),
    }
    figure, (top, bottom) = _grids(counts, _cell_of(originals, space.kind.slender))
    reconstructions = space.reconstructions(originals, space.encode(originals))
    for original, rebuilt, axes in zip(originals, reconstructions, top, strict=True):
        stack = ViewStack.around([original, rebuilt])
        stack.draw(axes, original, colour="#c5ccd3")
        stack.draw(axes, rebuilt, colour=ACCENT, filled=False)
    for sample, axes in zip(samples, bottom, strict=True):
        _draw(axes, sample)
    _save(figure, path)


def _cell_of(shapes: Sequence[Shape], slender: bool) -> tuple[float, float]:
    """The width and height of a cell that suits most of the shapes, in those of a square one."""
    if slender or not shapes:
        return SLENDER if slender else (1.0, 1.0)
    widths, heights = np.transpose([ViewStack.around([shape]).size for shape in shapes])
    return 1.0, float(np.clip(np.median(heights / widths), 1, TALLNESS[1]))


def _draw(axes: Axes, shape: Shape) -> None:
    ViewStack.around([shape]).draw(axes, shape, colour=INK)


def _grids(counts: dict[str, int], cell: tuple[float, float]) -> tuple[Figure, list[list[Axes]]]:
    wide, tall = cell
    columns = min(max(1, int(_COLUMNS / wide)), max(counts.values()))
    heading = 0.3 / tall  # in cells
    rows = [-(-count // columns) for count in counts.values()]
    height = sum(rows) + heading * len(rows)
    figure = Figure(figsize=(columns * wide * _CELL_INCHES, height * tall * _CELL_INCHES))
    grids, top = [], height
    for (title, count), depth in zip(counts.items(), rows, strict=True):
        figure.text(0.1 / columns, (top - heading / 2) / height, title, va="center", parse_math=False)
        top -= heading
        corners = ((index % columns + 0.03, top - index // columns - 0.97) for index in range(count))
        grids.append(
            [figure.add_axes((x / columns, y / height, 0.94 / columns, 0.94 / height)) for x, y in corners]
        )
        top -= depth
    return figure, grids


def _save(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.set_axis_off()
    save_figure(figure, path, dpi=120)
