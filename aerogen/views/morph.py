"""Pictures of a morph: its frames, its path through the latent space, and its performance."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from aerogen.files import publishing
from aerogen.plotting.charts import ACCENT, INK, save_figure
from aerogen.search.goals import Goals
from aerogen.shapes.display import TALLNESS, ViewStack
from aerogen.shapes.kind import Array, Shape
from aerogen.space.design_space import DesignSpace
from aerogen.space.interpolation import Morph, MorphPath
from aerogen.views.sheets import SLENDER

_MOST_COLUMNS = 17
_CELL_INCHES = 1.2
_HEADING = 0.25  # in cells
_FRAME_MS, _PAUSE_MS = 60, 700
_COLOURS = {"geodesic": ACCENT, "cubic": "#1c7ed6", "linear": "#7b8794"}
_MOST_POINTS = 3000
_COLUMNS = 3
_ANIMATED_STEPS = 33


def write_pictures(
    space: DesignSpace, morphs: dict[str, Morph], animated: MorphPath, ends: tuple[str, str], folder: Path
) -> None:
    """A strip and a map of `morphs`, which are keyed by the names of their paths, and an animation of one."""
    rows = {f"{name.capitalize()}, length {morph.length:.3g}": morph.shapes for name, morph in morphs.items()}
    write_strip(rows, folder / "strip.png", slender=space.kind.slender)
    write_animation(animated.morph(_ANIMATED_STEPS).shapes, folder / "morph.gif", slender=space.kind.slender)
    write_map(space, morphs, (Path(ends[0]).name, Path(ends[1]).name), folder / "map.png")


def write_strip(rows: Mapping[str, Sequence[Shape]], path: Path, *, slender: bool = False) -> None:
    """A titled row or column for each morph, with its ends in colour. A long one shows only some frames."""
    count = len(next(iter(rows.values())))
    shown = np.unique(np.linspace(0, count - 1, _MOST_COLUMNS).round().astype(int))
    stack = ViewStack.around([shapes[frame] for shapes in rows.values() for frame in shown])
    titles = list(rows)
    figure, cells = _in_columns(titles, len(shown)) if slender else _in_rows(titles, len(shown), _tall(stack))
    for shapes, line in zip(rows.values(), cells, strict=True):
        for frame, axes in zip(shown, line, strict=True):
            stack.draw(axes, shapes[frame], colour=INK if 0 < frame < count - 1 else ACCENT)
    _to_one_scale(figure.axes)
    save_figure(figure, path, dpi=150)


def write_animation(shapes: Sequence[Shape], path: Path, *, slender: bool) -> None:
    """A GIF that runs there and back, and rests at each end."""
    stack = ViewStack.around(shapes)
    figure = Figure(figsize=(7, 2.4) if slender else (4, 4 * _tall(stack)), dpi=100)
    canvas = FigureCanvasAgg(figure)
    for shape in shapes:
        stack.draw(figure.add_axes((0, 0, 1, 1), visible=False), shape, colour=INK)
    _to_one_scale(figure.axes)
    pictures = []
    for axes in figure.axes:
        axes.set_visible(True)
        canvas.draw()
        axes.set_visible(False)
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pictures.append(picture.quantize())
    first, *rest = pictures + pictures[-2:0:-1]
    durations = 2 * [_PAUSE_MS, *[_FRAME_MS] * (len(shapes) - 2)]
    with publishing(path) as draft:
        first.save(draft, save_all=True, append_images=rest, duration=durations, loop=0)


def _tall(stack: ViewStack) -> float:
    """A cell's height over its width."""
    return float(np.clip(stack.size[1] / stack.size[0], 1, TALLNESS[1]))


def _in_rows(titles: Sequence[str], count: int, tall: float) -> tuple[Figure, list[list[Axes]]]:
    width, height = max(count, 3), len(titles) * (tall + _HEADING)
    figure, cells = Figure(figsize=(width * _CELL_INCHES, height * _CELL_INCHES)), []
    for row, title in enumerate(titles):
        top = height - row * (tall + _HEADING)
        figure.text(0.08 / width, (top - 0.6 * _HEADING) / height, title, va="center", parse_math=False)
        bottom = (top - tall - _HEADING) / height
        cells.append(
            [figure.add_axes((left / width, bottom, 1 / width, tall / height)) for left in range(count)]
        )
    return figure, cells


def _in_columns(titles: Sequence[str], count: int) -> tuple[Figure, list[list[Axes]]]:
    size = 1.4 * _CELL_INCHES * np.multiply(SLENDER, (len(titles), 0.8 * count))
    figure = Figure(figsize=(size[0], size[1] + 0.4), layout="constrained")
    cells = figure.subplots(count, len(titles), squeeze=False).T
    for title, column in zip(titles, cells, strict=True):
        column[0].set_title(title, fontsize="medium", parse_math=False)
    return figure, cells.tolist()


def _to_one_scale(cells: Sequence[Axes]) -> None:
    """Gives all the cells one scale, with each shape in the middle of its cell."""
    half = 0.53 * np.abs([axes.dataLim.size for axes in cells]).max(axis=0)
    for axes in cells:
        low, high = _middle(axes) - half, _middle(axes) + half
        axes.set_xbound(low[0], high[0])
        axes.set_ybound(low[1], high[1])
        axes.set_axis_off()


def _middle(axes: Axes) -> Array:
    return axes.dataLim.get_points().mean(axis=0)


def write_map(space: DesignSpace, morphs: dict[str, Morph], ends: tuple[str, str], path: Path) -> None:
    """`morphs` join the same two shapes, and are keyed by their paths. The first is drawn on top."""
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplot_mosaic([["map", "speed"], ["map", "density"]])
    _draw_map(panels["map"], space, morphs, ends)
    for name, morph in reversed(morphs.items()):
        panels["speed"].stairs(morph.changes, baseline=None, color=_COLOURS[name], linewidth=1.5)
        panels["density"].plot(space.density.log(morph.latents), ".-", color=_COLOURS[name])
    panels["speed"].set(title="Speed", ylabel="change per frame", ylim=(0, None))
    panels["density"].axhline(space.density.floor, color=INK, linestyle=":", label="edge of the data")
    panels["density"].set(title="Density of the data", xlabel="frame", ylabel="log density")
    panels["density"].legend(frameon=False)
    panels["density"].sharex(panels["speed"])
    panels["density"].xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, path, dpi=130)


def _draw_map(axes: Axes, space: DesignSpace, morphs: dict[str, Morph], ends: tuple[str, str]) -> None:
    latents = next(iter(morphs.values())).latents
    plane = _plane(latents, space.density.covariance)
    data = space.latents[:: len(space.latents) // _MOST_POINTS + 1]
    axes.plot(
        *((data - latents[0]) @ plane).T, ".", color="#cbd2d9", markersize=4, label="the model's shapes"
    )
    for name, morph in reversed(morphs.items()):
        axes.plot(*((morph.latents - latents[0]) @ plane).T, ".-", color=_COLOURS[name], label=name)
    for end, place in zip(ends, (latents[[0, -1]] - latents[0]) @ plane, strict=True):
        axes.plot(*place, "o", color=INK)
        axes.annotate(end, place, (0, -14), textcoords="offset points", ha="center", parse_math=False)
    axes.set(title="Latent space", xlabel="from start to end", ylabel="the way that the path bends most")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(frameon=False, reverse=True)


def _plane(latents: Array, covariance: Array) -> Array:
    """(l, 2) unit vectors: along the chord, and towards the path's bend or else the data's spread."""
    offsets = latents - latents[0]
    chord = offsets[-1] / (np.linalg.norm(offsets[-1]) or 1)
    across = np.eye(len(chord)) - np.outer(chord, chord)
    bend = across @ np.linalg.eigh(across @ (offsets.T @ offsets + 1e-4 * covariance) @ across)[1][:, -1]
    return np.c_[chord, np.copysign(1, (offsets @ bend).sum()) * bend]


def write_performance(
    rows: Sequence[Mapping[str, Any]],
    scores: Sequence[Mapping[str, float]],
    goals: Goals,
    units: Mapping[str, str],
    path: Path,
) -> None:
    """A panel of the frames' `scores` for each name in `goals`. A frame whose row has a `fault` is shaded."""
    columns = min(len(goals.names), _COLUMNS)
    lines = -(-len(goals.names) // columns)
    figure = Figure(figsize=(max(3.6 * columns, 6.5), 2.3 * lines + 0.6), layout="constrained")
    for index, name in enumerate(goals.names, 1):
        axes = figure.add_subplot(lines, columns, index)
        _draw_performance(axes, rows, np.array([each.get(name, np.nan) for each in scores]), name, goals)
        axes.set_title(f"{name}, {units[name]}" if units[name] else name, loc="left", parse_math=False)
    keys = {
        label: key
        for axes in figure.axes
        for key, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(keys.values(), keys, loc="outside upper center", ncols=len(keys), frameon=False)
    figure.supxlabel("frame", fontsize="medium")
    save_figure(figure, path, dpi=130)


def _draw_performance(
    axes: Axes, rows: Sequence[Mapping[str, Any]], values: Array, name: str, goals: Goals
) -> None:
    feasible = np.array([row["feasible"] for row in rows])
    axes.plot(values, "o-", color=INK, markerfacecolor="white", label="infeasible")
    axes.plot(np.where(feasible, values, np.nan), "o", color=INK, label="feasible")
    for limit in goals.constraints:
        if limit.name == name:
            axes.axhline(limit.limit, color=ACCENT, linestyle="--", linewidth=1, label="limit")
            side, along = "at most" if limit.upper else "at least", axes.get_yaxis_transform()
            axes.text(1, limit.limit, side, color=ACCENT, ha="right", va="bottom", transform=along)
    for goal in goals.objectives:
        if goal.name == name and goal.target is not None:
            axes.axhline(goal.target, color=ACCENT, linestyle=":", linewidth=1, label="target")
    for frame, row in enumerate(rows):
        if "fault" in row:
            axes.axvspan(frame - 0.5, frame + 0.5, color="#e4e7eb", linewidth=0, label="not evaluated")
    axes.set_xlim(-0.5, len(rows) - 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
