"""Reads an aircraft's mesh into an airframe: finds its surfaces and bodies, and gives each its name.

The fuselage is read first. Then each thin panel that stands out from it becomes the wing, a tail, a canard, a
second wing or a fin, by its slope and its place. The thick pieces that are left become nacelles and pods.
"""

from dataclasses import replace

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe, Surface
from aerogen.shapes.aircraft.meshes.fuselage import read_fuselage
from aerogen.shapes.aircraft.meshes.hidden_parts import without_fairings
from aerogen.shapes.aircraft.meshes.nacelles import with_bodies
from aerogen.shapes.aircraft.meshes.overall_size import with_overall_size
from aerogen.shapes.aircraft.meshes.panels import Panel, end_station, exposed_panels
from aerogen.shapes.aircraft.meshes.slices import VOXEL, VoxelSolid, X, Y, Z
from aerogen.shapes.aircraft.meshes.surfaces import fit_surface
from aerogen.shapes.aircraft.meshes.winglets import find_winglets, without_turned_tip
from aerogen.shapes.kind import Array

_STEEPEST = 1.25  # seen from the front: a V-tail has up to 50 degrees of dihedral, and a fin has more
_WIDEST = 0.8  # the wing is the largest panel that has this share of the greatest span
_STRUT = 0.2  # of the wing's chord: a strut or a blade has less
_LEAST_AREA = 0.005  # of the wing's area, for one side of a tail or a canard, or for a fin
_LESSER_FIN = 0.2  # of the largest fin's area: anything smaller is a strake or an aerial
_LEAST_ASPECT_RATIO, _LEAST_SPAN = 0.8, 0.2  # Concorde has 1.7, and the X-3's span is 0.34 of its length


def fit_airframe(triangles: Array) -> Airframe:
    """The airframe of (n, 3, 3) triangles, in their own frame. Raises `ShapeError` if they have no wing.

    They must be in our axes, symmetric about y = 0, and scaled so that their longest side is 1.
    """
    solid = VoxelSolid.of(triangles)
    fuselage = read_fuselage(solid)
    level = [each for each in exposed_panels(solid, Y, fuselage) if abs(each.slope) < _STEEPEST]
    wide = [each for each in level if each.clean.station[-1] > _WIDEST * solid.high[Y]]
    if not wide:
        raise ShapeError("The mesh is not an aeroplane: its widest part is not a wing.")
    main = wide[0]
    wing = _level_surface(solid, main)
    if wing.aspect_ratio < _LEAST_ASPECT_RATIO or wing.span < _LEAST_SPAN:
        raise ShapeError("The mesh is not an aeroplane: it has only stubs or fins for a wing.")
    if winglets := find_winglets(solid, wing):
        wing = _level_surface(solid, main, tip=winglets[0].root[0])
    fuselage = fuselage and without_fairings(fuselage, wing)
    airframe = Airframe(fuselage, wing, winglets=tuple(each.on(wing) for each in winglets))
    for panel in level:
        if panel is not main and np.median(panel.clean.chord) > _STRUT * np.median(main.clean.chord):
            airframe = _with_level_surface(airframe, solid, panel)
    return with_overall_size(solid, with_bodies(solid, _with_fins(airframe, solid)))


def _level_surface(solid: VoxelSolid, panel: Panel, tip: float | None = None) -> Surface:
    panel = without_turned_tip(panel)
    return _trimmed(fit_surface(panel, 0.0, tip or end_station(solid, panel, Y)), solid)


def _trimmed(surface: Surface, solid: VoxelSolid) -> Surface:
    """Trims a surface whose hidden root would reach past either end of the aircraft."""
    front = surface.leading_edge.clip(solid.low[X], solid.high[X])
    back = np.minimum(surface.leading_edge + surface.chord, solid.high[X])
    return surface.with_values(leading_edge=front, chord=np.maximum(back - front, surface.chord / 4))


def _with_level_surface(airframe: Airframe, solid: VoxelSolid, panel: Panel) -> Airframe:
    """Adds the panel as a tail, a canard or a second wing, if it is one and that place is still free."""
    wing, clean = airframe.wing, panel.clean
    side = airframe.fuselage.width / 2 if airframe.fuselage else 0
    rooted = clean.station[0] < max(0.6 * clean.station[-1], 1.5 * side) + 4 * VOXEL
    if not rooted or panel.area < _LEAST_AREA * wing.area:
        return airframe
    # Where its edges lie, in chords of the wing behind the wing's leading edge.
    beside = wing.resampled(clean.station)
    front, back = (
        np.median((edge - beside.leading_edge) / beside.chord) for edge in (clean.front, clean.back)
    )
    if front > 0.7 and back > 1.15 and not airframe.tail:
        return replace(airframe, tail=_level_surface(solid, panel))
    if front < -0.1 and back < 0.3 and not airframe.canard:
        return replace(airframe, canard=_level_surface(solid, panel))
    stacked = abs(np.median(clean.offset - beside.z)) > 0.3 * np.median(beside.chord)
    if stacked and clean.station[-1] > wing.y[-1] / 2 and panel.area > 0.1 * wing.area:
        return replace(airframe, other_wings=(*airframe.other_wings, _level_surface(solid, panel)))
    return airframe


def _with_fins(airframe: Airframe, solid: VoxelSolid) -> Airframe:
    found = [each for each in exposed_panels(solid, Z, airframe.fuselage) if _is_fin(each, airframe)]
    kept: list[Panel] = []
    for panel in found:
        # A fin that a tailplane crosses can be followed twice.
        if panel.area > _LESSER_FIN * found[0].area and not any(_in_line(panel, other) for other in kept):
            kept.append(panel)
    return replace(airframe, fins=tuple(_fin(solid, panel, airframe) for panel in kept))


def _in_line(one: Panel, other: Panel) -> bool:
    return bool(abs(np.median(one.clean.middle) - np.median(other.clean.middle)) < 2 * VOXEL)


def _is_fin(panel: Panel, airframe: Airframe) -> bool:
    """Whether it is upright and aft, and neither a winglet, a pylon, a gear door nor a ventral strake."""
    wing, fuselage, clean = airframe.wing, airframe.fuselage, panel.clean
    y, back, top = np.median(clean.middle), np.median(clean.back), clean.station[-1]
    at = wing.resampled(np.array([y]))
    aft = (back - at.leading_edge[0]) / at.chord[0]
    if fuselage and y < fuselage.width / 2:
        hanging = top < np.interp(back, fuselage.x, fuselage.z)
    else:
        hanging = top < at.z[0] and aft < 1.5
    placed = -2 * VOXEL < y < 0.9 * wing.y[-1] and aft > 0.8 and not hanging
    return bool(placed and abs(panel.slope) < 1 / _STEEPEST and panel.area > _LEAST_AREA * wing.area)


def _fin(solid: VoxelSolid, panel: Panel, airframe: Airframe) -> Surface:
    """Fits a fin. One on the fuselage is carried down to the axis, as a wing is to the centreline."""
    clean, fuselage, tail = panel.clean, airframe.fuselage, airframe.tail
    central = abs(np.median(clean.middle)) < 2 * VOXEL
    root, tip = (end_station(solid, panel, Z, outer=outer) for outer in (False, True))
    if tail and central and abs(tail.z[0] - tip) < 0.35 * (tip - root):
        tip = _top_of_t_tail(solid, tail)
    flat = fit_surface(panel, root, tip, is_fin=True)
    if fuselage and clean.middle[0] < fuselage.width / 2:
        for _ in range(2):  # a swept fin's root moves along the axis as it is lowered
            axis = np.interp(flat.leading_edge[0] + 0.6 * flat.chord[0], fuselage.x, fuselage.z)
            flat = fit_surface(panel, min(float(axis), root), tip, is_fin=True)
    return _trimmed(flat, solid).with_values(y=0 if central else np.maximum(flat.z, 0.1 * VOXEL), z=flat.y)


def _top_of_t_tail(solid: VoxelSolid, tail: Surface) -> float:
    """Returns the z of a T-tail's fin tip, which is inside the tailplane unless it shows above it."""
    front, chord, centreline = tail.leading_edge[0], tail.chord[0], solid.cuts[Y]
    x, _, z = centreline.ends[centreline.plane == 0].reshape(-1, 3).T
    top = z[(x > front - chord / 2) & (x < front + 1.5 * chord)].max(initial=tail.z[0])
    rise = abs(np.tan(np.radians(tail.twist_deg[0]))) / 2 + abs(tail.camber[0]) + tail.thickness_ratio[0] / 2
    return float(top if top > tail.z[0] + rise * chord + 0.3 * VOXEL else tail.z[0])
