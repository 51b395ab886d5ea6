"""Paths on a map of the latent space, with their speed and the data's density along them."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from aerogen.files import publishing
from aerogen.shapes.kind import Array
from aerogen.space.design_space import DesignSpace
from aerogen.space.morph import Morph
from aerogen.views.chart import ACCENT, INK

_COLOURS = {"geodesic": ACCENT, "cubic": "#1c7ed6", "linear": "#7b8794"}
_MOST_POINTS = 3000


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
    with publishing(path) as draft:
        figure.savefig(draft, dpi=130)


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
