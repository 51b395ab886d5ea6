"""The static derivatives in sideslip: side force, yaw and roll, per radian and in stability axes.

An aircraft is stable when `cn_beta` is positive and `cl_beta` is negative. A fin starts on the fuselage's
axis, and its buried part stands for the side force that it carries over to the body.
"""

import numpy as np

from aerogen.evaluators.aircraft.bodies import diameter, exposure, munk_moment
from aerogen.evaluators.aircraft.lattice import Lattice
from aerogen.evaluators.aircraft.trim import Loading, at_lift
from aerogen.shapes.aircraft.airframe import Airframe

BODY_YAW = 0.65  # the share of Munk's moment that a real body has (Raymer, Aircraft Design, chapter 16)


def sideslip_derivatives(
    airframe: Airframe, lattice: Lattice, loading: Loading, lift: float, centre_of_gravity: float
) -> dict[str, float]:
    """The centre of gravity is taken to be at the height of the fuselage's axis, or of the wing's root."""
    strips, wing, fuselage = lattice.strips, airframe.wing, airframe.fuselage
    height = np.interp(centre_of_gravity, fuselage.x, fuselage.z) if fuselage else wing.z[0]
    angle = float(at_lift(loading.angle, lift))
    x = lattice.x - centre_of_gravity
    y, z = strips.at_middle(strips.y)[:, None], strips.at_middle(strips.z)[:, None] - height
    across, up = strips.normal[..., None]
    sweep = np.diff(lattice.bound)[..., 0] / strips.width[:, None]

    # By Kutta and Joukowski: the loads that sideslip adds, and the side wind on the vortices of level flight.
    added, level = lattice.sideslip(), at_lift(loading.panels, lift)
    cosine, sine = np.cos(angle), np.sin(angle)
    aft = -added * up * sine + level * across
    side = added * (across * cosine + sweep * sine)
    upward = added * up * cosine + level * sweep
    roll, yaw = float((z * side - y * upward).sum()), float((y * aft - x * side).sum())
    roll, yaw = roll * cosine + yaw * sine, yaw * cosine - roll * sine

    for body in (*airframe.nacelles, *airframe.pods):
        yaw -= BODY_YAW * exposure(body, fuselage) * munk_moment(body.x, body.half_height)
    if fuselage:
        yaw -= BODY_YAW * munk_moment(fuselage.x, fuselage.half_height)
        # Its cross-flow rolls a high wing back, and a low one further over (USAF DATCOM, 5.2.2.1).
        roll -= 2.4 * (wing.z[0] - height) * diameter(fuselage) * np.sqrt(wing.area)
    size = wing.area * wing.span
    return {"cy_beta": side.sum() / wing.area, "cn_beta": yaw / size, "cl_beta": roll / size}
