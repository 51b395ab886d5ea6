"""What a top view does not show, as a fixed vector of numbers that a network learns beside it.

An aircraft's array is its field with the vector in further rows. The array of a model or a data set of top
views alone is the bare field. `SLOTS` is part of the file format, so its order and meanings must not change.

Lengths are in lengths of the top view. x is from its nose, and z from the axis of the cabin.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.measures import cabin_axis_z
from aerogen.shapes.aircraft.topview.distance_field import COLUMNS, ROWS
from aerogen.shapes.aircraft.usual_heights import side_mount
from aerogen.shapes.kind import Array

Heights = dict[str, Array]  # each slot's (..., count) values


class Spline:
    """A B-spline over shares from 0 to 1. A `power` below 1 crowds its knots at 0, where a nose is round."""

    def __init__(self, knots: Array | tuple[float, ...], *, degree: int = 1, power: float = 1.0) -> None:
        self._knots, self._degree, self._power = np.r_[[0] * degree, knots, [1] * degree], degree, power
        self.count = len(self._knots) - degree - 1
        # Where each control value has most effect (its Greville abscissa).
        self.places = np.convolve(self._knots[1:-1], np.ones(degree) / degree, "valid") ** (1 / power)
        self._shares = ((np.arange(96) + 0.5) / 96) ** (1 / power)
        self._fitting = np.linalg.pinv(self.at(np.eye(self.count), self._shares))

    def at(self, controls: Array, shares: Array) -> Array:
        return BSpline(self._knots, controls, self._degree)(np.clip(shares, 0, 1) ** self._power)

    def fitted(self, stations: Array, values: Array) -> Array:
        """The controls that are nearest to values at rising stations, by least squares."""
        return self._fitting @ np.interp(stations[0] + np.ptp(stations) * self._shares, stations, values)


PROFILE = Spline(np.linspace(0, 1, 13), degree=2, power=0.7)  # along the fuselage
WIDTHS = Spline((0, 0.2, 0.32, 0.44, 0.58, 0.72, 0.86, 1))
FRONT_VIEW = Spline((0, 0.15, 0.35, 0.6, 0.8, 1))  # along the wing's half-span
SECTIONS = Spline((0, 0.15, 0.4, 1))
FIN_EDGE = Spline((0, 0.25, 0.4, 0.6, 1))  # up a fin, with room for a dorsal fillet
STRAIGHT = Spline((0, 1))
NACELLES = ("inner", "outer", "rear", "centre")  # two pairs on the wing, one beside the fuselage, one on it


class Slot(NamedTuple):
    size: int
    axis: str  # "x" for a place along the aircraft, "y" or "z" for a length that way, and otherwise ""
    tolerance: float  # an error that begins to show
    weight: float  # of all its values together: roughly the percentage of the skin that they move
    needs: str = ""  # the flag of the part that it describes, without which it means nothing


def _fin_slots(name: str, weight: float) -> dict[str, Slot]:
    return {
        name: Slot(1, "", 0.2, weight),
        f"{name}_z": Slot(2, "z", 0.01, weight / 2, name),
        f"{name}_front": Slot(FIN_EDGE.count, "x", 0.01, weight / 2, name),
        f"{name}_back": Slot(FIN_EDGE.count, "x", 0.01, weight / 2, name),
        f"{name}_thickness": Slot(1, "", 0.03, 0.5, name),
    }


def _nacelle_slots(name: str, weight: float) -> dict[str, Slot]:
    """On the wing, its x and z are from the leading edge, and its y is a share of the half-span."""
    on_wing = name in NACELLES[:2]
    return {
        name: Slot(1, "", 0.2, weight / 2),
        f"{name}_ends": Slot(2, "" if on_wing else "x", 0.015, weight / 3, name),
        f"{name}_y": Slot(1, "" if on_wing else "y", 0.02, weight / 8, name),
        f"{name}_width": Slot(1, "y", 0.01, weight / 8, name),
        f"{name}_z": Slot(1, "z", 0.01, weight, name),
        f"{name}_height": Slot(1, "z", 0.01, weight / 3, name),
    }


SLOTS = {
    "known": Slot(1, "", 1, 0),  # 0 for a picture, whose other slots are empty
    "size": Slot(1, "", 1, 0),  # the longer of length and span, in `_SIZE_UNIT`; 0 if it has none
    "fuselage": Slot(1, "", 0.2, 8),
    "fuselage_end": Slot(1, "x", 0.015, 2, "fuselage"),  # a T-tail or booms reach beyond it
    "top": Slot(PROFILE.count, "z", 0.01, 18),
    "bottom": Slot(PROFILE.count, "z", 0.01, 18),
    "half_width": Slot(WIDTHS.count, "y", 0.01, 4, "fuselage"),  # which the wing may hide
    "squareness": Slot(1, "", 0.2, 2, "fuselage"),  # the logarithm of half the sections' exponent
    "wing_z": Slot(FRONT_VIEW.count, "z", 0.01, 36),
    "thickness": Slot(SECTIONS.count, "", 0.025, 6),
    "twist_deg": Slot(SECTIONS.count, "", 2.0, 4),
    "camber": Slot(STRAIGHT.count, "", 0.015, 2),
    "winglet": Slot(1, "", 0.2, 2),
    "winglet_z": Slot(2, "z", 0.01, 1, "winglet"),  # how far it reaches up, and down
    "winglet_out": Slot(1, "y", 0.01, 0.5, "winglet"),
    "winglet_shape": Slot(2, "", 0.3, 0.5, "winglet"),  # its sweep (aft over along) and its taper
    "tail": Slot(1, "", 0.2, 0),
    "tail_z": Slot(2, "z", 0.01, 12, "tail"),
    "tail_thickness": Slot(1, "", 0.03, 0.5, "tail"),
    "canard": Slot(1, "", 0.2, 0),
    "canard_z": Slot(2, "z", 0.01, 4, "canard"),
    **_fin_slots("fin", 7),
    **_fin_slots("twin_fin", 7),
    "twin_fin_y": Slot(2, "y", 0.01, 5, "twin_fin"),
    **_nacelle_slots("inner", 7),
    **_nacelle_slots("outer", 4),
    **_nacelle_slots("rear", 7),
    **_nacelle_slots("centre", 3),
}
_ENDS = np.cumsum([slot.size for slot in SLOTS.values()]).tolist()
PLACES = {name: slice(end - SLOTS[name].size, end) for name, end in zip(SLOTS, _ENDS, strict=True)}
COUNT = _ENDS[-1]
LAYOUT = (ROWS + -(-COUNT // COLUMNS), COLUMNS)
# Metres. So large that a size adds nothing to the distance between two arrays, and yet float16 holds 0.05 m.
_SIZE_UNIT = 1024
_STORED_DEGREES = 64  # to one unit of the array, which keeps its values within about ±1
UNITS = np.concatenate([[_STORED_DEGREES if n == "twist_deg" else 1] * s.size for n, s in SLOTS.items()])


def field_of(array: Array) -> Array:
    """The top view in an array, or in each of many."""
    return array[..., :ROWS, :]


def has_rows(shape: tuple[int, ...]) -> bool:
    """Whether arrays of this shape have rows for the heights."""
    return tuple(shape[-2:]) == LAYOUT


def unpacked(array: Array) -> Heights:
    """The slots of an array, or of each of many. They are all 0 for a bare field."""
    rows = array[..., ROWS:, :] if has_rows(array.shape) else np.zeros((*array.shape[:-2], 1, COUNT))
    vector = rows.reshape(*rows.shape[:-2], -1)[..., :COUNT].astype(float) * UNITS
    return {name: vector[..., place] for name, place in PLACES.items()}


def packed(field: Array, heights: Heights) -> Array:
    """The array of a field and its heights, or of each of many. A slot that is left out is 0."""
    rows = np.zeros((*field.shape[:-2], (LAYOUT[0] - ROWS) * COLUMNS), dtype=field.dtype)
    for name, values in heights.items():
        rows[..., PLACES[name]] = values / UNITS[PLACES[name]]
    return np.concatenate([field, rows.reshape(*field.shape[:-2], -1, COLUMNS)], axis=-2)


def learned_array(field: Array, airframe: Airframe | None = None, *, in_metres: bool = False) -> Array:
    """The array that a design space learns. A picture has no `airframe`."""
    if airframe is None:
        return packed(field, {})
    array = packed(field, heights_of(airframe))
    return with_size(array, airframe.size if in_metres else None)


def is_known(array: Array) -> Array:
    """Whether an array, or each of many, holds heights."""
    return unpacked(array)["known"][..., 0] > 0.5


def size_of(array: Array) -> float | None:
    """The longer of length and span in metres, if the array holds it."""
    return max(float(unpacked(array)["size"][0]), 0) * _SIZE_UNIT or None


def with_size(array: Array, metres: float | None) -> Array:
    if not has_rows(array.shape):
        return array
    sized = array.copy()
    sized[ROWS, PLACES["size"]] = (metres or 0) / _SIZE_UNIT
    return sized


def movements(arrays: Array) -> Array:
    """(n - 1,) roughly how far the heights move the skin, on average, from each of n arrays to the next."""
    values = unpacked(arrays)
    slots = {name: slot for name, slot in SLOTS.items() if slot.axis == "z"}
    moves = [np.abs(np.diff(values[name], axis=0)).mean(axis=1) for name in slots]
    return np.average(moves, axis=0, weights=[slot.weight for slot in slots.values()])


def own_frame(airframe: Airframe) -> tuple[float, float, float]:
    """The x of the nose, the z of the cabin's axis or else of the wing's root, and the top view's length."""
    x = np.concatenate(airframe.polygons())[:, 0]
    level = airframe.wing.z[0] if airframe.fuselage is None else cabin_axis_z(airframe.fuselage)
    return float(x.min()), float(level), float(np.ptp(x))


def in_own_frame(airframe: Airframe) -> Airframe:
    nose, level, length = own_frame(airframe)
    return airframe.shifted(-nose, -level).scaled(1 / length)


def heights_of(airframe: Airframe) -> Heights:
    """Returns an airframe's slots. An absent part gets typical values, so that two vectors can be blended."""
    airframe = in_own_frame(airframe)
    wing, tail = airframe.wing, airframe.tail
    found = {"known": 1, "wing_z": FRONT_VIEW.fitted(wing.y, wing.z), **_fuselage(airframe)}
    found |= {
        "thickness": SECTIONS.fitted(wing.y, wing.thickness_ratio),
        "twist_deg": SECTIONS.fitted(wing.y, wing.twist_deg),
        "camber": STRAIGHT.fitted(wing.y, wing.camber),
        "tail_thickness": tail.area_mean(tail.thickness_ratio) if tail else 0.09,
    }
    for name, part in (("tail", tail), ("canard", airframe.canard)):
        found |= {name: bool(part), f"{name}_z": STRAIGHT.fitted(part.y, part.z) if part else wing.z[0]}
    found |= _winglets(airframe) | _fins(airframe) | _nacelles(airframe)
    return {name: np.zeros(SLOTS[name].size) + values for name, values in found.items() if name in SLOTS}


def nacelle_groups(airframe: Airframe) -> dict[str, list[Body]]:
    """The nacelles under each of `NACELLES`, from the inside out."""
    groups: dict[str, list[Body]] = {name: [] for name in NACELLES}
    for body in sorted(airframe.nacelles, key=lambda body: body.y):
        if not body.mirrored:
            name = "centre"
        elif side_mount(body, airframe.fuselage, airframe.wing):
            name = "rear"
        else:
            name = "outer" if groups["inner"] else "inner"
        groups[name].append(body)
    return groups


_Values = dict[str, Array | float | tuple[float, ...]]


def _fuselage(airframe: Airframe) -> _Values:
    """Returns the fuselage's slots. With no fuselage, the wing's centre section gives the top and bottom."""
    body, wing = airframe.fuselage, airframe.wing
    if body is None:
        x = PROFILE.places
        half = 1.3 * wing.thickness_ratio[0] * wing.chord[0] * np.sqrt(x) * (1 - x)
        return {"fuselage_end": 1, "top": half, "bottom": -half}
    return {
        "fuselage": 1,
        "fuselage_end": body.x[-1],
        "top": PROFILE.fitted(body.x, body.top),
        "bottom": PROFILE.fitted(body.x, body.bottom),
        "half_width": WIDTHS.fitted(body.x, body.half_width),
        "squareness": np.log(body.exponent / 2),
    }


def _winglets(airframe: Airframe) -> _Values:
    if not airframe.winglets:
        return {"winglet_z": (0.025, 0), "winglet_out": 0.008, "winglet_shape": (0.9, 0.35)}
    rises = [each.z[-1] - each.z[0] for each in airframe.winglets]
    main = max(airframe.winglets, key=lambda each: each.panel_area)
    front, chord = (STRAIGHT.fitted(main.along, values) for values in (main.leading_edge, main.chord))
    return {
        "winglet": 1,
        "winglet_z": (max(*rises, 0), max(-min(rises), 0)),
        "winglet_out": main.y[-1] - main.y[0],
        "winglet_shape": (np.clip(np.diff(front)[0] / main.along[-1], -1, 2), min(chord[1] / chord[0], 1)),
    }


# A fin at the tail, which stands for one that is absent.
_USUAL_FIN = Surface(np.full(2, 0.08), np.array([0.8, 0.92]), np.array([0.16, 0.06]), np.array([0.02, 0.18]))


def _fins(airframe: Airframe) -> _Values:
    """Returns the slots of the largest upward fin on the centreline, and of the largest upward pair."""
    found: _Values = {}
    for name in ("fin", "twin_fin"):
        alike = [
            fin for fin in airframe.fins if fin.mirrored == (name == "twin_fin") and fin.z[-1] > fin.z[0]
        ]
        fin = max(alike, key=lambda fin: fin.panel_area, default=_USUAL_FIN)
        found |= {
            name: bool(alike),
            f"{name}_y": fin.y[[0, -1]],
            f"{name}_z": fin.z[[0, -1]],
            f"{name}_front": FIN_EDGE.fitted(fin.along, fin.leading_edge),
            f"{name}_back": FIN_EDGE.fitted(fin.along, fin.leading_edge + fin.chord),
            f"{name}_thickness": np.median(fin.thickness_ratio),
        }
    return found


# The ends, y, width, z and height that stand for a nacelle that is absent.
_USUAL_NACELLES = {
    "inner": ((-0.08, 0.04), 0.33, 0.05, -0.02, 0.05),
    "outer": ((-0.06, 0.03), 0.6, 0.04, -0.02, 0.04),
    "rear": ((0.7, 0.83), 0.08, 0.05, 0.025, 0.05),
    "centre": ((0.78, 0.95), 0, 0.05, 0.08, 0.05),
}


def _nacelles(airframe: Airframe) -> _Values:
    wing = airframe.wing
    found: _Values = {}
    for name, bodies in nacelle_groups(airframe).items():
        values: tuple[Array | float | tuple[float, ...], ...] = _USUAL_NACELLES[name]
        if bodies:
            body = bodies[-1] if name == "outer" else bodies[0]
            ends, y, z = body.x[[0, -1]], body.y, np.average(body.z, weights=body.half_height + 1e-9)
            if name in NACELLES[:2]:
                at = wing.resampled(np.array([y]))
                ends, y, z = ends - at.leading_edge, y / wing.y[-1], z - at.z
            values = (ends, y, body.width, z, body.height)
        parts = (f"{name}_{part}" for part in ("ends", "y", "width", "z", "height"))
        found |= {name: float(bool(bodies)), **dict(zip(parts, values, strict=True))}
    return found
