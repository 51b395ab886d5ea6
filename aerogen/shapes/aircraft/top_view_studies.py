"""The aircraft of a study in format 1, which held top views alone.

Fixed rules give its heights, engines, fin and pylons. Its stored trials rely on those never changing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Body
from aerogen.shapes.aircraft.skins import MIRROR, Spacing
from aerogen.shapes.aircraft.topview.to_airframe import AirframeFit, read_airframe
from aerogen.shapes.aircraft.usual_heights import PYLON_STATIONS, section_at, side_mount, with_usual_heights
from aerogen.shapes.kind import Array

THICKNESS = 0.14  # of a pylon, over the nacelle's width

_Pair = tuple[float, float]


@dataclass(frozen=True, eq=False)
class TopViewAircraft(Aircraft):
    """An aircraft whose airframe is always read from its top view. Its `length` is the fuselage's."""

    top_view_only = True

    @property
    def record(self) -> None:
        return None

    @property
    def to_scale(self) -> bool:
        return bool(self.length or self.span)

    @cached_property
    def unconfigured(self) -> Airframe:
        return with_usual_heights(self._top_view_fit.airframe).scaled(self.length or 1.0)

    @cached_property
    def _top_view_fit(self) -> AirframeFit:
        return read_airframe(self.field)

    def _write_stl(self, path: Path) -> None:
        from aerogen.shapes.aircraft.solid_mesh import lofted, spacing_at

        airframe, resolution = self.airframe, self.options.resolution
        spacing = spacing_at(resolution, airframe) if resolution else Spacing()
        mesh = lofted(airframe, spacing, half=self.options.half, own_pylons=list(_pylons(airframe)))
        mesh.write_stl(path, binary=True)


def _pylons(airframe: Airframe) -> Iterator[tuple[str, tuple[Array, Array]]]:
    """Yields the name of each nacelle and pod, with the mesh of the plate that holds it on, on each side."""
    from manifold3d import Manifold

    for name, part in airframe.parts():
        if isinstance(part, Body) and part is not airframe.fuselage:
            corners = (_pylon if name.startswith("nacelle") else _web)(part, airframe)
            for side in (corners, corners * MIRROR):
                hull = Manifold.hull_points(side).to_mesh64()
                yield name, (np.array(hull.vert_properties), np.array(hull.tri_verts))


def _pylon(nacelle: Body, airframe: Airframe) -> Array:
    """Returns the corners of a plate from a nacelle to the fuselage or the wing."""
    fuselage, radius = airframe.fuselage, nacelle.width / 2
    x, height = nacelle.x[0] + nacelle.length * PYLON_STATIONS, float(nacelle.z[0])
    if fuselage and (mount := side_mount(nacelle, fuselage, airframe.wing)):
        axis, side = mount
        inboard = np.minimum(x, fuselage.x[-1] - 0.02 * fuselage.length)
        return _plate(x, (nacelle.y, height), inboard, (0, axis + 0.2 * side), (0, THICKNESS * radius))
    leading_edge, chord, level = section_at(airframe.wing, nacelle.y)
    top = leading_edge + chord * np.array([0.03, 0.3, 0.6])
    return _plate(x, (nacelle.y, height + 0.6 * radius), top, (nacelle.y, level), (THICKNESS * radius, 0))


def _web(pod: Body, airframe: Airframe) -> Array:
    """Returns the corners of a plate from a pod into the wing, since the pod may only touch an edge."""
    y = min(pod.y, 0.97 * airframe.wing.y[-1])
    leading_edge, chord, level = section_at(airframe.wing, y)
    inside = leading_edge + chord * np.array([0.25, 0.4, 0.55])
    x = np.clip(inside, *(pod.x[0] + pod.length * np.array([0.2, 0.8])))
    thickness = THICKNESS * min(pod.width / 2, airframe.wing.thickness_ratio[0] * chord)
    height = float(np.interp(x[1], pod.x, pod.z))
    return _plate(x, (pod.y, height), inside, (y - thickness, level), (0, thickness))


def _plate(x: Array, at: _Pair, other_x: Array, other_at: _Pair, half_thickness: _Pair) -> Array:
    """The corners of two diamond sections, each with three stations in x and a place in y and z."""
    across = np.outer([0.15, 1, 0.15], half_thickness)
    ends = ((x, at), (other_x, other_at))
    return np.concatenate([np.c_[along, place + side * across] for along, place in ends for side in (1, -1)])
