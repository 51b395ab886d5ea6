"""An aircraft's wing beside the baseline's: its twist, sections and pressures, and how far its mesh moved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from scipy.spatial import KDTree

from aerogen.errors import InputError
from aerogen.evaluators.evaluator import Curve, Plot
from aerogen.evaluators.external.sensitivity_files import read_node_pressures
from aerogen.plotting import charts
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.aircraft.skins import cosine_spaced
from aerogen.shapes.aircraft.solid_mesh import solid
from aerogen.shapes.rasteriser import camera
from aerogen.shapes.surface.mesh import lengths, segments
from aerogen.study.report.drawings import coloured_views
from aerogen.study.report.findings import FeaturedDesign, Findings
from aerogen.study.trial import PROPOSED, Trial

PRESSURES = "pressures.csv"  # which a solver may leave in a trial's folder
_STATIONS = (0.2, 0.55, 0.9)  # of the half-span
_X = cosine_spaced(80)
_OFF_SKIN = 0.02  # of the size: nodes further than this from the design's surface are another shape's


@dataclass(frozen=True)
class Wings:
    picks: list[FeaturedDesign]
    plots: list[Plot]
    maps: dict[FeaturedDesign, str]  # data addresses


def wings(found: Findings) -> Wings | None:
    """Plots the featured designs' wings, with twist and sections only if the study gives them sections."""
    picks = [
        pick for pick in found.overlaid if isinstance(pick.trial.shape, Aircraft) and pick.trial.measures
    ]
    shapes = [shape for pick in picks if isinstance(shape := pick.trial.shape, Aircraft)]
    plots = _geometry([shape.airframe.wing for shape in shapes]) + _pressures([pick.trial for pick in picks])
    moved = [pair for pair in zip(picks, shapes, strict=True) if pair[0].trial.origin in PROPOSED]
    maps = {pick: _movement(shape) for pick, shape in moved if shape.own_mesh is not None}
    return Wings(picks, plots, maps) if plots or maps else None


def _geometry(surfaces: Sequence[Surface]) -> list[Plot]:
    if not any(wing.sections.size for wing in surfaces):
        return []
    along = "share of the half-span"
    twists = [Curve(wing.y / wing.y[-1], wing.twist_deg) for wing in surfaces]
    thicknesses = [Curve(wing.y / wing.y[-1], wing.thickness_ratio) for wing in surfaces]
    plots = [
        Plot(title="Twist", x_label=along, y_label="degrees, nose up", note="", curves=twists),
        Plot(title="Thickness", x_label=along, y_label="share of the chord", note="", curves=thicknesses),
    ]
    for share in _STATIONS:
        profiles = [
            np.ravel(wing.resampled(share * wing.y[-1:]).profiles(_X)).reshape(2, -1) for wing in surfaces
        ]
        curves = [
            Curve(np.r_[_X[::-1], _X], np.r_[(mean + half)[::-1], mean - half]) for mean, half in profiles
        ]
        note = "Without its twist, and drawn taller than it is."
        plots.append(
            Plot(
                title=f"Section at {share:.0%}",
                x_label="x / chord",
                y_label="z / chord",
                note=note,
                curves=curves,
            )
        )
    return plots


def _pressures(trials: Sequence[Trial]) -> list[Plot]:
    if not any((trial.folder / PRESSURES).exists() for trial in trials):
        return []
    cuts: list[Sequence[Curve | str]] = []
    for trial in trials:
        try:
            cuts.append(_pressure_cuts(trial))
        except InputError as error:
            cuts.append([str(error)] * len(_STATIONS))
    return [
        Plot(
            title=f"Pressure at {share:.0%}",
            x_label="x / chord",
            y_label="Cp",
            note="From the solver.",
            curves=curves,
            downwards=True,
        )
        for share, *curves in zip(_STATIONS, *cuts, strict=True)
    ]


def _pressure_cuts(trial: Trial) -> list[Curve]:
    """Cuts the wing at `_STATIONS`. Each vertex takes the pressure of the solver's nearest node."""
    shape = trial.shape
    assert isinstance(shape, Aircraft)
    (nodes, cp), airframe = read_node_pressures(trial.folder / PRESSURES), shape.airframe
    if shape.own_mesh is None:
        loft = solid(airframe, resolution=48)
        points, faces = loft.vertices, loft.faces
    else:
        own = shape.deformed_mesh()
        points, faces = own.points + own.deformation(airframe), own.mesh.faces
        nodes = nodes @ own.placement[:3, :3].T + own.placement[:3, 3]
    points, nodes = (np.c_[each[:, 0], np.abs(each[:, 1]), each[:, 2]] for each in (points, nodes))
    gaps, nearest = KDTree(nodes).query(points)
    if np.median(gaps) > _OFF_SKIN * airframe.size:
        raise InputError(f"The points in its {PRESSURES} are not on the design, in its file's axes and unit.")
    curves = []
    for share in _STATIONS:
        at = airframe.wing.resampled(share * airframe.wing.y[-1:])
        cut, values = (
            segments(each, faces, 1, at.y[0]) for each in (points, np.c_[points[:, :2], cp[nearest]])
        )
        x, z = (cut[..., 0] - at.leading_edge) / at.chord, (cut[..., 2] - at.z) / at.chord
        on_wing = ((np.abs(x - 0.5) < 0.53) & (np.abs(z) < at.thickness_ratio + 0.05)).all(axis=1)
        gap = np.full((np.count_nonzero(on_wing), 1), np.nan)
        curves.append(Curve(np.c_[x[on_wing], gap].ravel(), np.c_[values[on_wing, :, 2], gap].ravel()))
    return curves


def _movement(shape: Aircraft) -> str:
    own = shape.deformed_mesh()
    moves, faces = own.deformation(shape.airframe), own.mesh.faces
    low, high = shape.airframe.bounds()
    # Any far field is left out of the picture.
    is_near = np.abs(own.points - (low + high) / 2).max(axis=1) < 1.1 * max(high - low) + high[1]
    used, faces = np.unique(faces[is_near[faces].all(axis=1)], return_inverse=True)
    points, faces = (own.points + moves)[used], faces.reshape(-1, 3)
    distances = lengths(moves[used])[faces].mean(axis=1)
    colours = ScalarMappable(Normalize(0, distances.max() or 1), colormaps["YlOrRd"])
    views = {
        "From above": camera((0, 0, 1), (-1, 0, 0)),
        "From below": camera((0, 0, -1), (-1, 0, 0)),
        "From ahead": camera((-1, 0.7, 0.6), (0, 0, 1)),
    }
    label = "m" if shape.to_scale else "lengths"
    return charts.image(coloured_views(points, faces, distances, colours, views, shading=0.5, label=label)[0])
