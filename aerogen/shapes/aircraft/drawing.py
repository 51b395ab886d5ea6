"""The outlines of an airframe, from above, from the side and from ahead."""

import numpy as np
from manifold3d import CrossSection, OpType

from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.measures import cabin_axis_z
from aerogen.shapes.aircraft.mounting import pylons
from aerogen.shapes.aircraft.skins import ROUGH, rough_skins
from aerogen.shapes.kind import Array


def airframe_edges(airframe: Airframe) -> list[Array]:
    """The closed (n, 2) curves in x and y round all of the airframe's parts together."""
    starboard = _from_above(airframe)
    return [np.r_[edge, edge[:1]] for edge in (starboard + starboard.mirror((0, 1))).to_polygons()]


def three_views(airframe: Airframe, *, with_pylons: bool) -> list[list[Array]]:
    """Closed curves to the right and upwards: from above with the nose up, from port, and from ahead.

    Heights are from the cabin's axis or else the wing's root, so that any two aircraft can be overlaid.
    """
    datum = cabin_axis_z(airframe.fuselage) if airframe.fuselage else airframe.wing.z[0]
    parts, joints = rough_skins(airframe), list(pylons(airframe, ROUGH)) if with_pylons else []
    top = [_from_above(airframe), *(_hull(skin.rings[..., :2]) for skin in joints)]
    side, front = [], []
    for skin in parts + joints:
        rings = skin.rings[skin.creases[-1] if skin.creases else 0 :]  # past an intake, or the port wing
        side += _swept(rings[..., ::2])
        front += _swept(rings[..., 1:]) if skin.lifting else [_hull(rings[..., 1:])]
    plan, profile, ahead = (CrossSection.batch_boolean(view, OpType.Add) for view in (top, side, front))
    profile, ahead = (view.translate((0, -datum)) for view in (profile, ahead))
    above = (plan + plan.mirror((0, 1))).rotate(-90).to_polygons()
    return [above, profile.to_polygons(), (ahead + ahead.mirror((1, 0))).to_polygons()]


def _from_above(airframe: Airframe) -> CrossSection:
    # Each part's polygon runs clockwise, and manifold fills those that run the other way.
    return CrossSection([polygon[::-1].copy() for polygon in airframe.polygons()])


def _hull(points: Array) -> CrossSection:
    return CrossSection.hull_points(points.reshape(-1, 2).copy())


def _swept(rings: Array) -> list[CrossSection]:
    """Returns the area that (rings, points, 2) cover, as the two end rings and the band between them."""
    right, up = rings[-1].mean(axis=0) - rings[0].mean(axis=0)
    across, each = rings @ (-up, right), np.arange(len(rings))
    band = np.r_[rings[each, across.argmin(axis=1)], rings[each, across.argmax(axis=1)][::-1]]
    return [CrossSection([band]), _hull(rings[0]), _hull(rings[-1])]
