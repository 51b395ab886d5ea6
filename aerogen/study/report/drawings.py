"""Drawings of the featured designs beside the baseline, with the curves that the solver gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import CenteredNorm, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from aerogen.errors import InputError
from aerogen.evaluators.evaluator import Curve, Plot
from aerogen.plotting import charts
from aerogen.plotting.charts import INK, Chart, Range
from aerogen.plotting.formatting import number
from aerogen.shapes.aerofoil.potential_flow import ROOTS
from aerogen.shapes.aerofoil.section import Section
from aerogen.shapes.display import TALLNESS, ViewStack
from aerogen.shapes.kind import Array, Shape
from aerogen.shapes.rasteriser import camera
from aerogen.shapes.surface.drawing import MeshView
from aerogen.shapes.surface.mesh import directions, dots, vector_areas
from aerogen.study.manifest import Manifest
from aerogen.study.report.findings import FeaturedDesign, Findings
from aerogen.study.report.redaction import Redactor

_INCHES, _PAGE_INCHES = 3.0, 11.0  # the widths of a portrait, and of a picture across the page
_STATIONS = (0.1, 0.5, 0.9)  # shares of the width
_BEHIND_NOSE = 0.1  # chords
_PIXELS = 500
_COLOURED = 0.98  # the share of the area that the colours' range covers


@dataclass(frozen=True)
class DesignDrawer:
    """Draws designs at one scale, under the baseline's outline. `x` and `y` hold every one of them."""

    x: Range
    y: Range
    baseline: Shape | None
    stack: ViewStack

    @classmethod
    def around(cls, shapes: Sequence[Shape], baseline: Shape | None) -> Self:
        axes = Figure().add_subplot(xmargin=0.02, ymargin=0.02)
        stack = ViewStack.around([*shapes, baseline] if baseline else shapes)
        for shape in shapes:
            stack.draw(axes, shape)
        return cls(axes.get_xlim(), axes.get_ylim(), baseline, stack)

    @property
    def tallness(self) -> float:
        return float(np.clip(np.ptp(self.y) / np.ptp(self.x), *TALLNESS))

    @property
    def flat(self) -> bool:
        """Whether the shapes are long and thin, as aerofoils are."""
        return self.tallness < 0.5

    def draw(self, axes: Axes, shape: Shape, colour: str, *, line: float) -> None:
        self.stack.draw(axes, shape, colour=to_hex(1 - 0.45 * (1 - np.array(to_rgb(colour)))))
        if self.baseline is not None:
            filled = set(axes.get_children())
            self.stack.draw(axes, self.baseline, colour=INK, filled=False)
            for artist in {*axes.patches, *axes.lines, *axes.collections} - filled:
                artist.set(linewidth=line)
                if axes.images:  # which may be as dark as the line
                    artist.set_path_effects([withStroke(linewidth=3 * line, foreground="white")])
        axes.set(xlim=self.x, ylim=self.y, aspect="equal")
        axes.set_axis_off()

    def portrait(self, shape: Shape, colour: str) -> str:
        axes = Figure(figsize=(_INCHES, _INCHES * self.tallness), facecolor="white").add_axes((0, 0, 1, 1))
        self.draw(axes, shape, colour, line=0.7)
        return charts.image(axes)


@dataclass(frozen=True)
class Behaviour:
    picks: list[FeaturedDesign]
    overlay: str  # a data URL, or "" for shapes that are better seen side by side
    charts: list[Chart]
    left_out: str  # why there are no charts
    curvature: list[Chart]


def behaviour(
    found: Findings, drawer: DesignDrawer, manifest: Manifest, redactor: Redactor, *, slender: bool
) -> Behaviour | None:
    """The curves that the solver gives. `slender` shapes are drawn over one another even with none."""
    picks = found.overlaid
    if not picks:
        return None
    targets = [_target_chart(point, cp, picks, redactor) for point, cp in (manifest.target_cp or {}).items()]
    missing = "Pressure distributions and polars are left out"
    try:
        evaluator = manifest.current_evaluator()
        plots = evaluator.plots([pick.trial.shape for pick in picks]) if evaluator else []
    except InputError as error:
        plots, left_out = [], f"{missing}. {redactor.text(str(error))}"
    else:
        if not plots and not slender:
            return None
        left_out = "" if plots else f"{missing}, because the study has no [evaluator] that gives them."
    overlay = _overlay(drawer, picks) if drawer.flat else ""
    curvature = [chart_of(plot, picks, redactor) for plot in _curvature_plots([p.trial.shape for p in picks])]
    drawn = [*targets, *(chart_of(plot, picks, redactor) for plot in plots)]
    return Behaviour(picks, overlay, drawn, left_out, curvature)


def _curvature_plots(shapes: Sequence[Shape]) -> list[Plot]:
    """Plots each surface's curvature, without the nose, which would dwarf the rest."""
    found = [shape.curvatures() for shape in shapes if isinstance(shape, Section)]
    return [
        Plot(
            title=f"Curvature of the {surface}",
            x_label="x / chord",
            y_label="curvature (per chord)",
            note="",
            curves=[
                Curve(x[x >= _BEHIND_NOSE], curvatures[row, x >= _BEHIND_NOSE]) for x, curvatures in found
            ],
        )
        for row, surface in enumerate(("top", "bottom") if found else ())
    ]


def _overlay(drawer: DesignDrawer, picks: Sequence[FeaturedDesign]) -> str:
    height = _PAGE_INCHES * (np.ptp(drawer.y) / np.ptp(drawer.x) + 0.01)
    axes = Figure(figsize=(_PAGE_INCHES, height), facecolor="white").add_axes((0, 0, 1, 1))
    for pick in picks:
        earlier = set(axes.get_children())
        drawer.stack.draw(axes, pick.trial.shape, colour=pick.colour, filled=False)
        for artist in {*axes.patches, *axes.lines} - earlier:
            artist.set(linewidth=1.4, linestyle=_style(pick))
    axes.set(xlim=drawer.x, ylim=drawer.y, aspect="equal")
    axes.set_axis_off()
    return charts.image(axes)


def _target_chart(
    point: str, target: Sequence[float | None], picks: Sequence[FeaturedDesign], redactor: Redactor
) -> Chart:
    def curve(cp: Sequence[float | None]) -> Curve:
        return Curve(ROOTS**2, np.array(cp, dtype=float))

    given = [pick.trial.pressure.get(point) for pick in picks]
    plot = Plot(
        title=f"Pressure against the target{f' at {point}' * bool(point)}",
        x_label="x / chord",
        y_label="pressure coefficient",
        note="The circles are the target, at the stations where it is compared.",
        curves=[curve(cp) if cp else "Its pressures were not recorded." for cp in given],
        downwards=True,
    )
    return chart_of(plot, picks, redactor, curve(target))


def chart_of(
    plot: Plot, picks: Sequence[FeaturedDesign], redactor: Redactor, target: Curve | None = None
) -> Chart:
    axes, note = charts.new_axes(), plot.note
    curves = [curve for curve in (*plot.curves, target) if isinstance(curve, Curve)]
    if target is not None:
        axes.plot(
            target.x, target.y, "o", color=INK, markersize=3.5, markerfacecolor="none", markeredgewidth=0.7
        )
    points = np.array([xy for curve in curves for xy in (*zip(curve.x, curve.y, strict=True), *curve.marks)])
    points = points.reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1) & (points[:, 0] <= (plot.x_most or np.inf))]
    low, high = _span(points[:, 1])
    charts.frame(axes, _span(points[:, 0]), (high, low) if plot.downwards else (low, high))
    for pick, curve in zip(picks, plot.curves, strict=True):
        if isinstance(curve, Curve):
            _draw(axes, curve, pick)
        else:
            note += f" {pick.label} is left out. {redactor.text(curve)}"
    return Chart(charts.image(axes), plot.title, plot.x_label, plot.y_label, note)


def _draw(axes: Axes, curve: Curve, pick: FeaturedDesign) -> None:
    axes.plot(curve.x, curve.y, color=pick.colour, linewidth=1.3, linestyle=_style(pick))
    known = np.pad(np.isfinite(curve.x + curve.y), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]  # which a line cannot show
    axes.plot(curve.x[alone], curve.y[alone], ".", color=pick.colour, markersize=3)
    for x, y in curve.marks:
        axes.plot(x, y, "o", color=pick.colour, markersize=7, markeredgecolor="white", zorder=5)


def _style(pick: FeaturedDesign) -> str | tuple[float, tuple[float, float]]:
    return (0, (4, 1.5)) if pick.trial.origin == "baseline" else "-"


def _span(values: Array) -> Range:
    return charts.window(values, values) if len(values) else (0, 1)


@runtime_checkable
class MorphedMesh(Protocol):
    """A shape whose vertices match the baseline's one to one, so that its movement can be mapped."""

    @property
    def vertices(self) -> Array: ...
    @property
    def frame(self) -> Any: ...
    def slice(self, axis: int, station: float, /) -> Array: ...


@dataclass(frozen=True)
class Morphs:
    picks: list[FeaturedDesign]
    maps: dict[FeaturedDesign, str]  # data URLes
    sections: dict[str, str]  # data URLes, by the plane that each is cut on


def morphs(found: Findings) -> Morphs | None:
    picks = found.overlaid
    shapes = [shape for pick in picks if isinstance(shape := pick.trial.shape, MorphedMesh)]
    if not shapes:
        return None
    pairs = list(zip(picks, shapes, strict=True))
    maps = {pick: _map(shape, shapes[0]) for pick, shape in pairs[1:]} if found.baseline else {}
    return Morphs(picks, maps, _sections(picks, shapes))


def _outward_movement(shape: MorphedMesh, baseline: MorphedMesh) -> Array:
    """Returns (f,) how far each triangle has moved along its normal, which is taken half way."""
    faces, old, new = shape.frame.skin.faces, baseline.vertices, shape.vertices
    return dots((new - old)[faces].mean(axis=1), directions(vector_areas((old + new) / 2, faces)))


def _map(shape: MorphedMesh, baseline: MorphedMesh) -> str:
    frame, moved = shape.frame, _outward_movement(shape, baseline)
    areas = frame.weights[frame.skin.faces].sum(axis=1)
    most = np.quantile(np.abs(moved), _COLOURED, weights=areas, method="inverted_cdf")
    colours = ScalarMappable(CenteredNorm(halfrange=most or 1.0), colormaps["RdBu_r"])
    up, across = np.eye(3)[[frame.up, 3 - frame.up]]
    views = {"From above": camera(up, across), "From below": camera(-up, -across), "From ahead": frame.view}
    panels = coloured_views(
        shape.vertices, frame.skin.faces, moved, colours, views, shading=0.35, extend="both"
    )
    for axes, view in zip(panels, views.values(), strict=True):
        axes.use_sticky_edges = False
        for curve in MeshView.of(baseline.vertices, frame.skin.faces, view, pixels=_PIXELS).outline():
            axes.plot(*curve.T, color=INK, linewidth=0.8, linestyle=charts.DASHED)
        axes.autoscale()
    return charts.image(axes)


def coloured_views(
    points: Array,
    faces: Array,
    values: Array,
    colours: ScalarMappable,
    views: Mapping[str, Array],
    *,
    shading: float,
    **bar: Any,
) -> list[Axes]:
    """Draws a mesh from each titled view, coloured by each face's value. `bar` goes to the colour bar."""
    figure = Figure(figsize=(_PAGE_INCHES, 3.8), facecolor="white", layout="constrained")
    panels = list(figure.subplots(1, len(views)))
    for axes, (title, view) in zip(panels, views.items(), strict=True):
        seen = MeshView.of(points, faces, view, pixels=_PIXELS)
        tints = colours.to_rgba(values[seen.faces])[..., :3]
        axes.imshow(seen.coloured(tints, shading=shading), extent=seen.extent, origin="lower")
        axes.set_title(title, size=10, color=charts.MUTED)
        axes.set_axis_off()
    figure.colorbar(colours, ax=panels, shrink=0.8, **bar).ax.tick_params(labelsize=9)
    return panels


def _sections(picks: Sequence[FeaturedDesign], shapes: Sequence[MorphedMesh]) -> dict[str, str]:
    """Draws streamwise sections of the shapes, all at one scale."""
    up = shapes[0].frame.up
    across = 3 - up
    ends = shapes[0].vertices[:, across].min(), shapes[0].vertices[:, across].max()
    cuts = {
        f"{'xyz'[across]} = {number(station, digits=3)}": [
            s.slice(across, station)[..., [0, up]] for s in shapes
        ]
        for station in np.interp(_STATIONS, (0, 1), ends)
    }
    points = {name: np.concatenate(lines).reshape(-1, 2) for name, lines in cuts.items()}
    points = {name: each for name, each in points.items() if len(each) and np.ptp(each[:, 0])}
    width = 1.02 * max((np.ptp(each[:, 0]) for each in points.values()), default=0)
    return {name: charts.image(_section(picks, cuts[name], each, width)) for name, each in points.items()}


def _section(picks: Sequence[FeaturedDesign], cuts: Sequence[Array], points: Array, width: float) -> Axes:
    middle, height = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points[:, 1]) + 0.02 * width
    size = _PAGE_INCHES, _PAGE_INCHES * min(height / width, 0.4)
    axes = Figure(figsize=size, facecolor="white").add_axes((0, 0, 1, 1))
    for pick, cut in zip(picks, cuts, strict=True):
        gaps = np.pad(cut, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
        axes.plot(*gaps.T, color=pick.colour, linewidth=0.8 if pick.trial.origin == "baseline" else 1.6)
    x, y = middle[:, None] + np.outer([width, height], [-0.5, 0.5])
    axes.set(xlim=x, ylim=y, aspect="equal")
    axes.set_axis_off()
    return axes
