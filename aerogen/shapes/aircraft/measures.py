"""The geometric measures of an airframe, such as its span, sweep, cabin area and fuel volume."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from aerogen.shapes.aerofoil import curvature
from aerogen.shapes.aerofoil import measures as section_measures
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.skins import cosine_spaced
from aerogen.shapes.aircraft.wing_sections import coefficients_of
from aerogen.shapes.kind import Array

WALL = 0.065  # share of the fuselage's width taken by frames and trim: 3.70 m is left of 3.95 m
NARROWEST_CABIN = 0.55  # share of the full width at which seats end in the nose and the tail cone
SEAT = 0.5  # m, the least width that seats anyone
COCKPIT = 1.0  # fuselage widths from the nose to the cockpit's bulkhead
TAIL_CONE = 1.3  # fuselage widths from the pressure bulkhead to the end
FULL_ROWS = np.linspace(0.2, 0.6, 41)  # shares of the length between which a transport's cabin is parallel
GEAR_STATION = 0.22  # of the half-span
TANK_SPAN = 0.85  # share of the span that holds fuel
TANK_SECTION = 0.45 * 0.9  # spars at 15 and 60 % of the chord; mean depth between them over the thickness
TANK_ROOT = 1.1  # in a study of format 1 the wing has one thickness, but most fuel lies in a thicker root
SECTION_AREA = 0.685  # of a NACA four-digit section, over its chord and thickness
TANK_USABLE = 0.85  # what ribs, stringers, pumps and room for expansion leave
_CHORDWISE = cosine_spaced(40)
SPARS = np.array([0.15, 0.6])  # shares of the chord
# Measures at a percentage of the half-span. Those of the section are an aerofoil's, in chords.
_AT_STATION = re.compile(r"(\w+?)_at_(100|[1-9]?\d)(_deg)?")
_OF_SECTION = {"spar_depth": "", "twist_deg": "deg"} | section_measures.UNITS
_USUAL = tuple(name.format(n) for name in ("thickness_at_{}", "twist_at_{}_deg") for n in (30, 60, 90))


def _cabin(body: Body) -> tuple[Array, Array]:
    """The floor's width at even stations, and the length of cabin that each stands for."""
    x = np.linspace(body.x[0], body.x[-1], 400)
    width = 2 * np.interp(x, body.x, body.half_width)
    full = float(np.sort(width)[279:281] @ (0.7, 0.3))  # the most that holds over 30 % of the length
    floor = np.minimum(width, full) - WALL * full
    least = max(NARROWEST_CABIN * full, SEAT)
    # Each limit fades in, so that the area has no jump for an optimiser to find.
    seated = np.clip((floor - least) / (0.1 * least) + 0.5, 0, 1)
    step = x[1] - x[0]
    between = np.clip(np.minimum(x - x[0] - COCKPIT * full, x[-1] - x - TAIL_CONE * full) / step + 0.5, 0, 1)
    return floor, seated * between * step


def cabin_area(airframe: Airframe) -> float:
    """The floor inside the walls, between cockpit and tail cone, where it is wide enough for seats."""
    return 0.0 if airframe.fuselage is None else float(np.dot(*_cabin(airframe.fuselage)))


def cabin_width(airframe: Airframe) -> float:
    """The least width inside the walls, over the part of the length that has the full rows of seats."""
    if (body := airframe.fuselage) is None:
        return 0.0
    least = 2 * np.interp(body.x[0] + body.length * FULL_ROWS, body.x, body.half_width).min()
    return float(least * (1 - WALL))


def box_thickness(surface: Surface) -> Array:
    """At each station, the thickness of the four-digit section that is as deep between the spars."""
    if not surface.sections.size:
        return surface.thickness_ratio
    x, one = np.linspace(SPARS[0], SPARS[1], 10), np.ones(1)
    four_digit = Surface(one, one, one, thickness_ratio=one)
    return surface.profiles(x)[1].mean(axis=1) / four_digit.profiles(x)[1].mean()


def fuel_volume(airframe: Airframe, *, top_view_only: bool = False) -> float:
    """The wing's box between the spars, with the centre tank."""
    wing = airframe.wing
    y = np.linspace(0, TANK_SPAN * wing.y[-1], 100)
    thickness, chord = (np.interp(y, wing.y, values) for values in (box_thickness(wing), wing.chord))
    root = TANK_ROOT if top_view_only else 1
    return float(2 * TANK_USABLE * np.trapezoid(TANK_SECTION * root * thickness * chord**2, y))


def payload_volume(airframe: Airframe) -> float:
    """The volume of the fuselage or, in a flying wing, of the middle quarter of the span."""
    if (body := airframe.fuselage) is not None:
        fullness = 4 * math.gamma(1 + 1 / body.exponent) ** 2 / math.gamma(1 + 2 / body.exponent)
        return float(fullness * np.trapezoid(body.half_width * body.half_height, body.x))
    middle = airframe.wing.resampled(np.linspace(0, airframe.wing.y[-1] / 4, 25))
    return float(2 * SECTION_AREA * np.trapezoid(middle.thickness_ratio * middle.chord**2, middle.y))


def wing_volume(wing: Surface) -> float:
    """Of both halves, including the part inside the fuselage."""
    areas = np.trapezoid(2 * wing.profiles(_CHORDWISE)[1], _CHORDWISE)
    return wing.area_mean(areas * wing.chord) * wing.area


def fin_area(airframe: Airframe) -> float:
    return sum(fin.panel_area * (1 + fin.mirrored) for fin in airframe.fins)


def volume_coefficient(surface: Surface | None, wing: Surface) -> float:
    """The volume coefficient of a tail or a canard: area x arm / (wing area x mean chord)."""
    if surface is None:
        return 0.0
    return surface.area * abs(surface.quarter_chord - wing.quarter_chord) / (wing.area * wing.mean_chord)


def cabin_axis_z(fuselage: Body) -> float:
    """The mean height of the fuselage's axis along the parallel part of the cabin."""
    return float(np.interp(fuselage.x[0] + fuselage.length * FULL_ROWS, fuselage.x, fuselage.z).mean())


def _root_height(surface: Surface | None, fuselage: Body | None) -> float:
    """Above the axis of the fuselage's cabin, in half-heights of the fuselage."""
    if surface is None or fuselage is None:
        return 0.0
    return float((surface.z[0] - cabin_axis_z(fuselage)) / (fuselage.height / 2))


def _winglet_height(airframe: Airframe) -> float:
    heights = [airframe.wing.z[-1], *(each.z[-1] for each in airframe.winglets)]
    return float(max(heights) - min(heights))


def _stabiliser(airframe: Airframe) -> Surface | None:
    return airframe.tail or airframe.canard


def _flat_fin(airframe: Airframe) -> Surface | None:
    return airframe.fins[0].unrolled() if airframe.fins else None


def _nacelle_clearance(airframe: Airframe) -> float:
    """From the side of the fuselage, or else the centreline, to the axis of the innermost pair."""
    side = airframe.fuselage.width / 2 if airframe.fuselage else 0.0
    return min((nacelle.y - side for nacelle in airframe.nacelles if nacelle.mirrored), default=0.0)


def _inner_sweep_deg(wing: Surface) -> float:
    """Of the quarter-chord line, over the inner third of the half-span."""
    third = wing.y[-1] / 3
    root, kink = np.interp([0, third], wing.y, wing.leading_edge + wing.chord / 4)
    return math.degrees(math.atan2(kink - root, third))


def _gear_room(wing: Surface) -> float:
    """From the mean chord's quarter point back to the trailing edge, where a main gear would be."""
    return float(
        np.interp(GEAR_STATION * wing.y[-1], wing.y, wing.leading_edge + wing.chord) - wing.quarter_chord
    )


def _engines(airframe: Airframe) -> int:
    return sum(1 + nacelle.mirrored for nacelle in airframe.nacelles)


def _height(airframe: Airframe, lowest: float, highest: float) -> float:
    """Returns the overall height. It adds the wing's thickness, which the parts' bounds leave out."""
    wing = airframe.wing
    middle, half = wing.z + wing.camber * wing.chord, wing.thickness_ratio * wing.chord / 2
    return float(max(highest, (middle + half).max()) - min(lowest, (middle - half).min()))


class _Extent(NamedTuple):
    nose: float
    length: float
    span: float
    height: float
    top_view_only: bool = False


# name: (unit, measure). Those with a unit in metres need a size.
_MEASURES: dict[str, tuple[str, Callable[[Airframe, _Extent], float]]] = {
    "aspect_ratio": ("", lambda a, e: e.span**2 / a.wing.area),
    "sweep_deg": ("deg", lambda a, _: a.wing.sweep_deg),
    "inner_sweep_deg": ("deg", lambda a, _: _inner_sweep_deg(a.wing)),
    "taper": ("", lambda a, _: a.wing.taper),
    "dihedral_deg": ("deg", lambda a, _: a.wing.dihedral_deg),
    "tail_volume": ("", lambda a, _: volume_coefficient(a.tail, a.wing)),
    "canard_volume": ("", lambda a, _: volume_coefficient(a.canard, a.wing)),
    "tail_aspect_ratio": ("", lambda a, _: tail.aspect_ratio if (tail := _stabiliser(a)) else 0),
    "tail_taper": ("", lambda a, _: tail.taper if (tail := _stabiliser(a)) else 0),
    "tail_sweep_deg": ("deg", lambda a, _: tail.sweep_deg if (tail := _stabiliser(a)) else 0),
    "fin_aspect_ratio": ("", lambda a, _: fin.aspect_ratio / 2 if (fin := _flat_fin(a)) else 0),
    "fin_sweep_deg": ("deg", lambda a, _: fin.sweep_deg if (fin := _flat_fin(a)) else 0),
    "span_to_length": ("", lambda _, e: e.span / e.length),
    "fineness": ("", lambda a, _: a.fuselage.length / a.fuselage.width if a.fuselage else 0),
    "wing_position": ("", lambda a, e: (a.wing.quarter_chord - e.nose) / e.length),
    "wing_height": ("", lambda a, _: _root_height(a.wing, a.fuselage)),
    "tail_height": ("", lambda a, _: _root_height(a.tail, a.fuselage)),
    "engines": ("", lambda a, _: _engines(a)),
    "length": ("m", lambda _, e: e.length),
    "span": ("m", lambda _, e: e.span),
    "height": ("m", lambda _, e: e.height),
    "wing_area": ("m²", lambda a, _: a.wing.area),
    "mean_chord": ("m", lambda a, _: a.wing.mean_chord),
    "tip_chord": ("m", lambda a, _: a.wing.tip_chord),
    "gear_room": ("m", lambda a, _: _gear_room(a.wing)),
    "winglet_height": ("m", lambda a, _: _winglet_height(a)),
    "tail_area": ("m²", lambda a, _: a.tail.area if a.tail else 0),
    "fin_area": ("m²", lambda a, _: fin_area(a)),
    "nacelle_clearance": ("m", lambda a, _: _nacelle_clearance(a)),
    "fuselage_width": ("m", lambda a, _: a.fuselage.width if a.fuselage else 0),
    "fuselage_height": ("m", lambda a, _: a.fuselage.height if a.fuselage else 0),
    "cabin_width": ("m", lambda a, _: cabin_width(a)),
    "cabin_area": ("m²", lambda a, _: cabin_area(a)),
    "wing_volume": ("m³", lambda a, _: wing_volume(a.wing)),
    "payload_volume": ("m³", lambda a, _: payload_volume(a)),
    "fuel_volume": ("m³", lambda a, e: fuel_volume(a, top_view_only=e.top_view_only)),
}


@cache
def _parsed(name: str) -> tuple[str, float] | None:
    """The section's measure and the share of the half-span that a name such as `twist_at_75_deg` asks for."""
    found = _AT_STATION.fullmatch(name)
    if found is None or (quantity := found[1] + (found[3] or "")) not in _OF_SECTION:
        return None
    return quantity, int(found[2]) / 100


def at_station(measure: str, share: float) -> str:
    """The name of a section's measure at a share of the half-span."""
    stem = measure.removesuffix("_deg")
    return f"{stem}_at_{round(100 * share)}{measure[len(stem) :]}"


def requested_among(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if _parsed(name) and name not in _USUAL)


def units(*, to_scale: bool, requested: Iterable[str] = ()) -> dict[str, str]:
    """Every measure with its unit. Sizes are left out unless the airframe is in metres."""
    named = {name: unit for name, (unit, _) in _MEASURES.items() if to_scale or not unit.startswith("m")}
    return named | {name: _OF_SECTION[what[0]] for name in (*_USUAL, *requested) if (what := _parsed(name))}


def measure(
    airframe: Airframe, *, to_scale: bool, requested: Iterable[str] = (), top_view_only: bool = False
) -> dict[str, float]:
    """Returns every measure. If `top_view_only`, the length is the fuselage's and the span is the wing's."""
    (low, high), wing = airframe.bounds(), airframe.wing
    extent = _Extent(low[0], high[0] - low[0], 2 * high[1], _height(airframe, low[2], high[2]))
    if top_view_only and airframe.fuselage:
        extent = _Extent(0, airframe.fuselage.length, wing.span, extent.height, top_view_only)
    values, section_at = {}, cache(partial(_section_at, wing))
    spanwise = {"thickness": wing.thickness_ratio, "twist_deg": wing.twist_deg}
    for name in units(to_scale=to_scale, requested=requested):
        if (asked := _parsed(name)) is None:
            values[name] = _MEASURES[name][1](airframe, extent)
            continue
        quantity, share = asked
        if quantity in spanwise:
            values[name] = np.interp(share * wing.y[-1], wing.y, spanwise[quantity])
        else:
            values[name] = section_at(share)[quantity]
    # A measure that a change leaves alone must keep exactly the baseline's value, which may be a limit.
    return {name: round(float(value), 11) + 0.0 for name, value in values.items()}


def reversal_depths(wing: Surface, most: Mapping[str, float]) -> dict[str, float]:
    """For `Kind.search_measures`: a continuous number in place of each limited count of reversals."""

    @cache
    def curvatures_at(share: float) -> Array:
        return curvature.curvatures(coefficients_of(wing.resampled(share * wing.y[-1:]))[0])

    found = {}
    for name, limit in most.items():
        if (asked := _parsed(name)) and asked[0] in curvature.REVERSALS and 0 <= limit < len(curvature.X):
            surface = curvatures_at(asked[1])[curvature.REVERSALS.index(asked[0])]
            found[name] = limit + curvature.reversal_excess(surface, math.floor(limit), None)
    return found


def _section_at(wing: Surface, share: float) -> dict[str, float]:
    at = wing.resampled(share * wing.y[-1:])
    return section_measures.measures(coefficients_of(at)[0]) | {"spar_depth": 2 * at.profiles(SPARS)[1].min()}
