"""Gives a top view the heights of a conventional aircraft: a round fuselage, a low flat wing and one fin.

These rules serve where nothing better is known: for a picture that is read without a model, and for models,
studies and airframe files that hold top views alone. Stored studies rely on their numbers never changing.
"""

from dataclasses import replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.kind import Array

CAMBER = 0.02
NOSE_DROOP, TAIL_UPSWEEP = 0.25, 0.6  # how far the axis moves, over the radius that the fuselage has lost
WING_DROP = 0.45  # below the axis, over the fuselage's radius
PYLON_STATIONS = np.array([0.3, 0.55, 0.85])  # along a nacelle
# Slender wings are thin: Concorde's is 3 % and a fighter's 4 to 6 %.
ASPECT_RATIOS, THICKNESS_RATIOS = (2.0, 4.0, 6.0), (0.04, 0.06, 0.12)
STABILISER_THICKNESS = 0.10 / 0.12  # over the wing's

# Usual volume coefficients (Raymer, Aircraft Design, section 6.5): a jet, a light single and a sailplane.
SPAN_OVER_LENGTH, VOLUME = (1.0, 1.35, 2.2), (0.075, 0.04, 0.02)
LARGEST = 0.03  # the usual fin's area over the length squared, where a short arm would ask for more
LARGEST_SHARE = 0.25  # any fin's area over the wing's
SHORTEST_ARM = 0.25  # of the length, which keeps a tailless aircraft's fin finite
TAIL_CONE = 0.04  # share of the length that is left behind the fin's root, at least
ASPECT_RATIO, TAPER = 1.6, 0.35


def with_usual_heights(top_view: Airframe) -> Airframe:
    """Adds the usual thickness and fin for an aircraft of these proportions, and places every part."""
    thickness = float(np.interp(top_view.wing.aspect_ratio, ASPECT_RATIOS, THICKNESS_RATIOS))
    tail, canard, fin = (
        part and part.with_values(thickness_ratio=STABILISER_THICKNESS * thickness)
        for part in (top_view.tail, top_view.canard, sized_fin(top_view))
    )
    assert fin is not None
    wing = top_view.wing.with_values(thickness_ratio=thickness)
    return stacked(replace(top_view, wing=wing, tail=tail, canard=canard, fins=(fin,)))


def sized_fin(airframe: Airframe, volume: float | None = None) -> Surface:
    """A fin on z = 0 whose area x arm is `volume` x wing area x span, or else the usual fin."""
    wing, fuselage = airframe.wing, airframe.fuselage
    end, length = (
        (fuselage.x[-1], fuselage.length) if fuselage else (airframe.bounds()[1][0], airframe.length)
    )
    largest = LARGEST_SHARE * wing.area
    if volume is None:
        volume = float(np.interp(wing.span / length, SPAN_OVER_LENGTH, VOLUME))
        largest = min(largest, LARGEST * length**2)
    slope = np.clip(np.tan(np.radians(wing.sweep_deg)) + 0.35, 0.4, 1.0)  # of the leading edge
    arm = length / 2
    for _ in range(6):  # a larger fin reaches further forward, which shortens its arm
        area = min(volume * wing.area * wing.span / arm, largest)
        height = np.array([0, np.sqrt(ASPECT_RATIO * area)])
        chord = 2 * area / height[1] / (1 + TAPER) * np.array([1, TAPER])
        apex = end - max(chord[0] + TAIL_CONE * length, slope * height[1] + chord[1])
        flat = Surface(height, apex + slope * height, chord)
        arm = max(flat.quarter_chord - wing.quarter_chord, SHORTEST_ARM * length)
    return flat.with_values(y=0, z=height)


def stacked(airframe: Airframe) -> Airframe:
    """Sets each part's height from the top view and the thicknesses. The airframe needs a fuselage."""
    assert airframe.fuselage is not None
    fuselage = airframe.fuselage.rounded(_axis(airframe.fuselage))

    def root(surface: Surface) -> float:
        return float(np.interp(surface.leading_edge[0] + 0.6 * surface.chord[0], fuselage.x, fuselage.z))

    wing = airframe.wing.with_values(z=_wing_height(fuselage, airframe.wing), camber=CAMBER)
    tail, canard = (part and part.with_values(z=root(part)) for part in (airframe.tail, airframe.canard))
    return Airframe(
        fuselage,
        wing,
        tail,
        canard,
        nacelles=tuple(body.rounded(nacelle_height(body, fuselage, wing)) for body in airframe.nacelles),
        fins=tuple(fin.shifted(0, up=root(fin) - fin.z[0]) for fin in airframe.fins),
        pods=tuple(body.rounded(_pod_heights(body, wing, tail)) for body in airframe.pods),
    )


def _axis(fuselage: Body) -> Array:
    """Returns the z of the fuselage's axis, which droops at the nose and rises in the tail cone."""
    radius = fuselage.half_width
    fore, aft = np.maximum.accumulate(radius), np.maximum.accumulate(radius[::-1])[::-1]
    return TAIL_UPSWEEP * (radius.max() - aft) - NOSE_DROOP * (radius.max() - fore)


def _wing_height(fuselage: Body, wing: Surface) -> float:
    """Puts the wing low on the fuselage, or on its axis if the wing is as thick as the body."""
    middle = wing.leading_edge[0] + wing.chord[0] / 2
    room = np.interp(middle, fuselage.x, fuselage.half_width) - wing.thickness_ratio[0] * wing.chord[0] / 2
    return float(
        np.interp(middle, fuselage.x, fuselage.z) - WING_DROP * max(room, 0) - CAMBER * wing.chord[0]
    )


def section_at(wing: Surface, y: float) -> tuple[float, float, float]:
    """The leading edge, the chord, and the height of the middle of the section."""
    at = wing.resampled(np.array([y]))
    return float(at.leading_edge[0]), float(at.chord[0]), float((at.z + 0.8 * at.camber * at.chord)[0])


def side_mount(nacelle: Body, fuselage: Body | None, wing: Surface) -> tuple[float, float] | None:
    """The fuselage's height and half-width where it carries the nacelle; None if the wing does."""
    x = nacelle.x[0] + nacelle.length * PYLON_STATIONS
    leading_edge, chord, _ = section_at(wing, nacelle.y)
    if fuselage is None or x[1] <= leading_edge + 0.75 * chord:
        return None
    side = float(np.interp(x, fuselage.x, fuselage.half_width).max())
    beside = nacelle.y - side < 1.75 * nacelle.width
    return (float(np.interp(x[1], fuselage.x, fuselage.z)), side) if beside else None


def nacelle_height(nacelle: Body, fuselage: Body | None, wing: Surface) -> float:
    """Returns the z of a nacelle: beside the rear fuselage, under the wing, or through the wing."""
    if mount := side_mount(nacelle, fuselage, wing):
        return mount[0] + 0.4 * mount[1]
    leading_edge, chord, level = section_at(wing, nacelle.y)
    slung = nacelle.x[-1] < leading_edge + 0.7 * chord
    return level - (1.25 if slung else 0.3) * nacelle.width / 2


def _pod_heights(pod: Body, wing: Surface, tail: Surface | None) -> Array:
    """Puts a pod in the wing's plane, or makes it rise to the tail if it is a boom."""
    level = section_at(wing, min(pod.y, 0.97 * wing.y[-1]))[2]
    if tail is not None and pod.y < tail.y[-1] + pod.width and pod.x[-1] > tail.quarter_chord:
        rise = [pod.x[0] + 0.15 * pod.length, pod.x[0] + 0.85 * pod.length]
        return np.interp(pod.x, rise, [level, tail.z[0]])
    return np.full(len(pod.x), level)
