"""A fin for an airframe whose top view cannot show one."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Surface

# Usual volume coefficients (Raymer, Aircraft Design, section 6.5): a jet, a light single and a sailplane.
SPAN_OVER_LENGTH, VOLUME = (1.0, 1.35, 2.2), (0.075, 0.04, 0.02)
LARGEST = 0.03  # the usual fin's area over the length squared, where a short arm would ask for more
LARGEST_SHARE = 0.25  # any fin's area over the wing's
SHORTEST_ARM = 0.25  # of the length, which keeps a tailless aircraft's fin finite
TAIL_CONE = 0.04  # share of the length that is left behind the fin's root, at least
ASPECT_RATIO, TAPER = 1.6, 0.35


def sized_fin(airframe: Airframe, volume: float | None = None) -> Surface:
    """A fin whose area x arm is `volume` x wing area x span. Without one, the usual fin for the airframe."""
    wing, length = airframe.wing, airframe.fuselage.length
    largest = LARGEST_SHARE * wing.area
    if volume is None:
        volume = float(np.interp(wing.span / length, SPAN_OVER_LENGTH, VOLUME))
        largest = min(largest, LARGEST * length**2)
    slope = np.clip(np.tan(np.radians(wing.sweep_deg)) + 0.35, 0.4, 1.0)  # of the leading edge
    end, arm = airframe.fuselage.x[-1], length / 2
    for _ in range(6):  # a larger fin reaches further forward, which shortens its arm
        area = min(volume * wing.area * wing.span / arm, largest)
        height = np.array([0, np.sqrt(ASPECT_RATIO * area)])
        chord = 2 * area / height[1] / (1 + TAPER) * np.array([1, TAPER])
        apex = end - max(chord[0] + TAIL_CONE * length, slope * height[1] + chord[1])
        fin = Surface(height, apex + slope * height, chord)
        arm = max(fin.quarter_chord - wing.quarter_chord, SHORTEST_ARM * length)
    return fin
