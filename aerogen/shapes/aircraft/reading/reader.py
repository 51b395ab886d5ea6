"""From a field to an airframe, or to the reason why it is not an aeroplane."""

from dataclasses import dataclass, replace

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.field import CELL, X
from aerogen.shapes.aircraft.fin import sized_fin
from aerogen.shapes.aircraft.reading.bodies import with_bodies
from aerogen.shapes.aircraft.reading.fuselage import narrowed_under, read_fuselage
from aerogen.shapes.aircraft.reading.stabilisers import read_canard, read_tail
from aerogen.shapes.aircraft.reading.surface import read_surface
from aerogen.shapes.aircraft.reading.view import View
from aerogen.shapes.kind import Array


@dataclass(frozen=True)
class Reading:
    """An airframe with a fuselage 1 long, and where that lies in the field's frame."""

    airframe: Airframe
    nose: float
    length: float


def read_airframe(field: Array) -> Reading:
    view = View.of(field)
    fuselage = read_fuselage(view)
    wing = read_surface(view, fuselage.width / 2, thickness_ratio=0.12)
    if wing is None:
        raise ShapeError("the outline has no wing")
    tail, canard = read_tail(view, fuselage, wing), read_canard(view, fuselage, wing)
    if tail is not None:
        fuselage = narrowed_under(fuselage, tail)
    airframe = with_bodies(view, Airframe(fuselage, wing, tail, canard))
    nose, length = float(fuselage.x[0]), fuselage.length
    airframe = airframe.shifted(-nose).scaled(1 / length)
    return Reading(replace(airframe, fin=sized_fin(airframe)), float(X[0] + nose * CELL), length * CELL)
