"""How much of each cell an airframe's top view covers."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.reading.view import X, Y
from aerogen.shapes.kind import Array


def covered(airframe: Airframe) -> Array:
    surfaces = (airframe.wing, airframe.tail, airframe.canard)
    depths = [_under_surface(surface) for surface in surfaces if surface is not None]
    depths += [_under_body(body) for body in (airframe.fuselage, *airframe.nacelles, *airframe.pods)]
    return np.clip(np.max(depths, axis=0) + 0.5, 0, 1)


def _under_surface(surface: Surface) -> Array:
    front, chord = np.interp(Y, surface.y, surface.leading_edge), np.interp(Y, surface.y, surface.chord)
    return np.minimum(np.minimum(X - front, front + chord - X), surface.y[-1] - Y)


def _under_body(body: Body) -> Array:
    along = np.minimum(X - body.x[0], body.x[-1] - X)
    return np.minimum(np.interp(X, body.x, body.half_width) - np.abs(Y - body.y), along)
