"""A fin for an airframe whose top view cannot show one."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Surface

# Raymer, Aircraft Design, table 6.4: 0.02 for a sailplane, 0.04 for a light single, 0.09 for a jet transport.
SPAN_OVER_LENGTH, VOLUME = (1.0, 1.35, 2.2), (0.08, 0.04, 0.02)
LARGEST = 0.25  # of the wing's area, which a short arm would otherwise exceed
ASPECT_RATIO, TAPER = 1.5, 0.4


def sized_fin(airframe: Airframe) -> Surface:
    """A fin that ends with the fuselage, with the volume coefficient usual for the airframe's proportions."""
    wing, end = airframe.wing, float(airframe.fuselage.x[-1])
    length = airframe.fuselage.length
    volume = np.interp(wing.span / length, SPAN_OVER_LENGTH, VOLUME)
    arm = max(end - 0.1 * length - wing.quarter_chord, 0.1 * length)
    area = min(volume * wing.area * wing.span / arm, LARGEST * wing.area, 0.045 * length**2)
    height = np.sqrt(ASPECT_RATIO * area)
    chord = 2 * area / height / (1 + TAPER) * np.array([1, TAPER])
    sweep = np.radians(np.clip(wing.sweep_deg + 10, 20, 45))
    quarter_chord = np.array([0, height * np.tan(sweep)])
    leading_edge = quarter_chord - chord / 4
    return Surface(np.array([0, height]), leading_edge + end - (leading_edge + chord).max(), chord, 0.10)
