"""What sets an aeroplane apart from other shapes that have a middle and two sides."""

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.reading.view import View, X

# Each limit is well outside what has flown; a comment gives the nearest that has.
LEAST_SPAN = 0.25  # over length: the X-3 has 0.34
LEAST_ASPECT_RATIO = 1.2  # Concorde has 1.7
LEAST_CHORD = 0.05  # mean, over length: a Dash 8-400 has 0.07, and a rotor blade 0.04
WING_POSITIONS = (0.14, 0.85)  # of the quarter chord along the length
FULLEST = 0.72  # share of its bounding box that a stubby shape fills: a delta fills half, and a disc 0.79


def check_wing(view: View, airframe: Airframe) -> None:
    """Raises `ShapeError` unless the airframe's wing is one that could carry it."""
    wing, fuselage = airframe.wing, airframe.fuselage
    aspect_ratio = wing.span**2 / wing.area
    if wing.span < LEAST_SPAN * fuselage.length:
        raise ShapeError("it is a body with no wing")
    full = 2 * view.coverage.sum() > FULLEST * wing.span * np.count_nonzero(view.depth.max(axis=1) > 0)
    if aspect_ratio < LEAST_ASPECT_RATIO or (full and aspect_ratio < 5):
        raise ShapeError("it is a blob, with no wing that stands out from a body")
    if wing.area / wing.span < LEAST_CHORD * fuselage.length:
        raise ShapeError("its widest part is as narrow as a rotor blade, and too small to be a wing")
    if np.interp(wing.leading_edge[1] + wing.chord[1] / 2, X[:, 0], view.depth[:, 0]) < 0:
        raise ShapeError("its two sides do not meet on the centreline")
    position = (wing.quarter_chord - fuselage.x[0]) / fuselage.length
    if not WING_POSITIONS[0] < position < WING_POSITIONS[1]:
        raise ShapeError("its widest part is at one end, where no wing could balance it")
