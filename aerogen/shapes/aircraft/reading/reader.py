"""From a field to an airframe, or to the reason why it is not an aeroplane."""

from dataclasses import dataclass, replace

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.field import CELL, X
from aerogen.shapes.aircraft.fin import sized_fin
from aerogen.shapes.aircraft.reading.bodies import with_bodies
from aerogen.shapes.aircraft.reading.checks import check_body, check_overlap, check_wing
from aerogen.shapes.aircraft.reading.fuselage import faired, read_fuselage
from aerogen.shapes.aircraft.reading.stabilisers import read_canard, read_tail
from aerogen.shapes.aircraft.reading.surface import read_surface
from aerogen.shapes.aircraft.reading.view import View
from aerogen.shapes.kind import Array

# A top view shows no thickness. Slender wings are thin: Concorde's is 3 % and a fighter's 4 to 6 %.
ASPECT_RATIOS, THICKNESS_RATIOS = (2.0, 4.0, 6.0), (0.04, 0.06, 0.12)
STABILISER_THICKNESS = 0.10 / 0.12  # over the wing's


@dataclass(frozen=True)
class Reading:
    """An airframe with a fuselage 1 long, and where that fuselage lies in the field's frame."""

    airframe: Airframe
    nose: float
    length: float


def read_airframe(field: Array) -> Reading:
    try:
        airframe = _parts(View.of(field))
    except ShapeError as error:
        raise ShapeError(f"The outline is not an aeroplane seen from above: {error}.") from None
    nose, length = float(airframe.fuselage.x[0]), airframe.fuselage.length
    airframe = _with_heights(airframe.shifted(-nose).scaled(1 / length))
    return Reading(airframe, float(X[0] + nose * CELL), length * CELL)


def _parts(view: View) -> Airframe:
    fuselage, side = read_fuselage(view)
    wing = read_surface(view, side, fuselage.length)
    if wing is None:
        raise ShapeError("it is a body with no wing")
    check_body(view, fuselage, wing)
    check_wing(view, fuselage, wing)
    tail, canard = read_tail(view, fuselage, wing), read_canard(view, fuselage, wing)
    airframe = with_bodies(view, Airframe(faired(fuselage, tail), wing, tail, canard))
    check_overlap(view, airframe)
    return airframe


def _with_heights(airframe: Airframe) -> Airframe:
    """With the usual thickness and fin for an aircraft of these proportions."""
    wing = airframe.wing
    thickness = float(np.interp(wing.aspect_ratio, ASPECT_RATIOS, THICKNESS_RATIOS))
    tail, canard, fin = (
        part and replace(part, thickness_ratio=STABILISER_THICKNESS * thickness)
        for part in (airframe.tail, airframe.canard, sized_fin(airframe))
    )
    return replace(airframe, wing=replace(wing, thickness_ratio=thickness), tail=tail, canard=canard, fin=fin)
