"""Assembles the airframe of an array from its top view and its heights, and joins each part to its carrier.

A network's heights are only approximate. So the wing is moved until it meets the fuselage, a fin until it
stands on the body and reaches the tailplane that it carries, and so on. Lengths are those of `heights`.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft import heights
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.heights import FIN_EDGE, FRONT_VIEW, PROFILE, SECTIONS, STRAIGHT, WIDTHS, Heights
from aerogen.shapes.aircraft.meshes.hidden_parts import with_hidden_parts
from aerogen.shapes.aircraft.mounting import mounts
from aerogen.shapes.aircraft.topview import nacelles
from aerogen.shapes.aircraft.topview.cuts import View
from aerogen.shapes.aircraft.topview.distance_field import CELL, X
from aerogen.shapes.aircraft.topview.fuselage import FAIRING
from aerogen.shapes.aircraft.topview.to_airframe import AirframeFit, read_airframe, read_flying_wing
from aerogen.shapes.aircraft.usual_heights import with_usual_heights
from aerogen.shapes.blending import ramp
from aerogen.shapes.kind import Array

THICKNESS_RATIOS = (0.025, 0.3)  # the least and the greatest
FLATTEST = 0.25  # a fuselage's height over its width
THINNEST = 0.003  # half the height of a tail boom
LEAST_CHORD = 0.008
LEAST_FIN = 0.02  # high
LEAST_WINGLET = 0.006  # high
BOOM = 0.012  # the half-width below which the centreline of a top view may hold no fuselage
PYLON = 0.3  # the most between a nacelle and its carrier, in heights of the nacelle
HIDDEN = 0.7  # the least share of a nacelle that lies under the top view, if that does not show it
WIDENING = (0.012, 0.022)  # the excess of a learned half-width over which it goes from ignored to used
# A part grows from nothing as its flag rises through this range, so that none appears at its full size.
GROWTH = (0.4, 0.7)


@dataclass(frozen=True)
class _Outline:
    """A top view, measured in its own length. `nose` and `length` are in the field's frame."""

    view: View
    nose: float
    length: float

    def half_widths(self, x: Array) -> Array:
        return self.view.half_widths(self._rows(x)) * CELL / self.length

    def share_under(self, body: Body) -> float:
        """The share of a body's axis that lies within the outline."""
        rows = self._rows(np.linspace(body.x[0], body.x[-1], 16))
        cells = [rows, np.full(len(rows), body.y * self.length / CELL)]
        return float((ndimage.map_coordinates(self.view.depth, cells, order=1, mode="nearest") > 0).mean())

    def _rows(self, x: Array) -> Array:
        return (self.nose + x * self.length - X[0]) / CELL


def airframe_of(array: Array) -> Airframe:
    """Returns an array's airframe, at no particular scale. Raises `ShapeError` if it is not an aeroplane."""
    field, values = heights.field_of(array), heights.unpacked(array)
    if not heights.is_known(array):
        usual = with_usual_heights(read_airframe(field).airframe)
        # A bare field is from a stored model of top views, which must decode as it always has.
        return with_hidden_parts(usual) if heights.has_rows(array.shape) else usual
    fit = top_view_of(array)
    flat, (nose, _, length) = heights.in_own_frame(fit.airframe), heights.own_frame(fit.airframe)
    outline = _Outline(View.of(field), fit.nose + nose * fit.length, length * fit.length)

    wing, winglets = _wing(flat.wing, values)
    tail, canard = (
        part and _stabiliser(part, values[f"{name}_z"], values["tail_thickness"])
        for name, part in (("tail", flat.tail), ("canard", flat.canard))
    )
    fins = tuple(fin for name in ("fin", "twin_fin") if (fin := _fin(values, name)))
    airframe = replace(flat, wing=wing, tail=tail, canard=canard, fins=fins, winglets=winglets)
    if flat.fuselage is not None:
        fuselage = _fuselage(airframe, flat.fuselage, values, outline)
        airframe = _on_fuselage(with_hidden_parts(replace(airframe, fuselage=fuselage)))
    airframe = replace(airframe, pods=tuple(_pod(pod, airframe) for pod in airframe.pods))
    return _with_fins_attached(replace(airframe, nacelles=_nacelles(airframe, values, outline)))


def top_view_of(array: Array) -> AirframeFit:
    """The flat airframe of an array, which has no fuselage if its heights and its outline both say so."""
    field = heights.field_of(array)
    if heights.is_known(array) and heights.unpacked(array)["fuselage"][0] < 0.5:
        try:
            return read_flying_wing(field)
        except ShapeError:
            pass
    return read_airframe(field)


def _growth(values: Heights, name: str) -> float:
    return float(ramp(values[name][0], *GROWTH))


def _wing(flat: Surface, values: Heights) -> tuple[Surface, tuple[Surface, ...]]:
    """The wing and its winglets. A winglet that leans out is the end of the wing in the top view."""
    growth = _growth(values, "winglet")
    rises = [rise for rise in growth * values["winglet_z"].clip(0) * (1, -1) if abs(rise) > LEAST_WINGLET]
    out = float(np.clip(growth * values["winglet_out"][0], 0, 0.12 * flat.y[-1])) if rises else 0.0
    end = flat.y[-1] - out
    wing = flat.resampled(np.r_[flat.y[flat.y < end - 1e-3], end]) if out else flat
    shares = wing.y / end
    wing = wing.with_values(
        z=FRONT_VIEW.at(values["wing_z"], shares),
        thickness_ratio=SECTIONS.at(values["thickness"], shares).clip(*THICKNESS_RATIOS),
        twist_deg=SECTIONS.at(values["twist_deg"], shares).clip(-10, 10),
        camber=STRAIGHT.at(values["camber"], shares).clip(-0.02, 0.08),
    )
    sweep, taper = values["winglet_shape"]
    winglets = (
        Surface(
            end + np.array([0, out * abs(rise) / np.abs(rises).max()]),
            wing.leading_edge[-1] + np.array([0, sweep * np.hypot(out, rise)]),
            wing.chord[-1] * np.array([1, np.clip(taper, 0.2, 1)]),
            wing.z[-1] + np.array([0, rise]),
            wing.thickness_ratio[-1],
        )
        for rise in rises
    )
    return wing, tuple(winglets)


def _stabiliser(flat: Surface, z: Array, thickness: Array) -> Surface:
    return flat.with_values(z=STRAIGHT.at(z, flat.y / flat.y[-1]), thickness_ratio=thickness.clip(0.03, 0.16))


def _fin(values: Heights, name: str) -> Surface | None:
    growth, up = _growth(values, name), FIN_EDGE.places
    root, tip = values[f"{name}_z"]
    if growth * (tip - root) < LEAST_FIN:
        return None
    front, back = values[f"{name}_front"], values[f"{name}_back"]
    y = np.maximum(values["twin_fin_y"], 0.015) if name == "twin_fin" else np.zeros(2)
    corner = back[0]  # towards which it shrinks
    return Surface(
        y[0] + growth * (y[1] - y[0]) * up,
        corner + growth * (front - corner),
        np.maximum(growth * (back - front), LEAST_CHORD),
        root + growth * (tip - root) * up,
        values[f"{name}_thickness"].clip(0.03, 0.16)[0],
    )


def _middle(surface: Surface) -> float:
    """The x at which a surface's root is thickest, where it is joined to its carrier."""
    return float(surface.leading_edge[0] + 0.4 * surface.chord[0])


def _booms(airframe: Airframe) -> list[Body]:
    tail = airframe.tail
    return [p for p in airframe.pods if tail and p.y < tail.y[-1] + p.width and p.x[-1] > tail.quarter_chord]


def _fuselage(airframe: Airframe, flat: Body, values: Heights, outline: _Outline) -> Body:
    """Gives the top view's fuselage its heights, its end and any width that the wing hides.

    It is shortened only where the top view shows a tailplane, or next to nothing, in its place. It is widened
    only if the learned width is clearly greater, and never beyond the outline.
    """
    tail, end = airframe.tail, flat.x[-1]
    if tail is not None:
        shown = flat.x[(flat.half_width > BOOM) & (flat.x < tail.leading_edge[0])]
        earliest = shown.max(initial=0.5) if _booms(airframe) else tail.leading_edge[0] - 0.03
        # A tailplane that is no higher than the tail cone needs the cone to reach it.
        low = 0 if _booms(airframe) else 1 - ramp(tail.z[0] - values["top"][-2], 0.01, 0.04)
        earliest += low * (_middle(tail) + 0.2 * tail.chord[0] - earliest)
        end = min(max(values["fuselage_end"][0], earliest), end)
    shares = (flat.x - flat.x[0]) / flat.length
    body = flat.resampled(flat.x[0] + shares * (end - flat.x[0]))
    wider = np.minimum(WIDTHS.at(values["half_width"], shares), outline.half_widths(body.x)) - body.half_width
    faired = ndimage.gaussian_filter1d(body.half_width + wider.clip(0), FAIRING, mode="nearest")
    widening = ramp(wider.max(), *WIDENING) * ramp(shares, 0.05, 0.15)
    body = replace(body, half_width=body.half_width + widening * (faired - body.half_width))
    top, bottom = PROFILE.at(values["top"], shares), PROFILE.at(values["bottom"], shares)
    half = np.maximum((top - bottom) / 2, np.maximum(FLATTEST * body.half_width, THINNEST))
    half[0] = 0
    exponent = float(np.clip(2 * np.exp(values["squareness"][0]), 1.3, 5))
    return replace(body, top=(top + bottom) / 2 + half, bottom=(top + bottom) / 2 - half, exponent=exponent)


def _on_fuselage(airframe: Airframe) -> Airframe:
    """Moves each surface up or down until it meets the fuselage, unless a fin or booms carry it."""
    body = airframe.fuselage
    assert body is not None

    def rise(surface: Surface) -> float:
        at = body.resampled(np.array([_middle(surface)]))
        z = surface.z[0] + surface.camber[0] * surface.chord[0]
        reach = 0.2 * surface.thickness_ratio[0] * surface.chord[0]
        return float(np.clip(z, at.bottom[0] - reach, at.top[0] + reach) - z)

    up, tail, canard = rise(airframe.wing), airframe.tail, airframe.canard
    on_fin = tail and rise(tail) < 0 and any(not fin.mirrored for fin in airframe.fins)
    return replace(
        airframe,
        nacelles=tuple(each for each in airframe.nacelles if not _is_inside(each, body)),
        pods=tuple(each for each in airframe.pods if not _is_inside(each, body)),
        wing=airframe.wing.shifted(0, up=up),
        winglets=tuple(each.shifted(0, up=up) for each in airframe.winglets),
        tail=tail.shifted(0, up=rise(tail)) if tail and not (on_fin or _booms(airframe)) else tail,
        canard=canard and canard.shifted(0, up=rise(canard)),
    )


def _is_inside(part: Body, fuselage: Body) -> bool:
    """Whether it was only an intake or a side of the fuselage, read as a body of its own."""
    return bool(np.median(np.interp(part.x, fuselage.x, fuselage.half_width)) > part.y)


def _pod(pod: Body, airframe: Airframe) -> Body:
    """Puts a pod in the wing's plane. A boom rises to the tailplane, or to the fin that carries that."""
    wing, tail = airframe.wing, airframe.tail
    level = np.interp(pod.y, wing.y, wing.z)
    if tail is None or pod not in _booms(airframe):
        return pod.rounded(level)
    end = min([np.interp(pod.y, tail.y, tail.z), *(f.z[0] + pod.width for f in airframe.fins if f.mirrored)])
    return pod.rounded(np.interp(pod.x, pod.x[0] + pod.length * np.array([0.15, 0.85]), [level, end]))


def _nacelles(airframe: Airframe, values: Heights, outline: _Outline) -> tuple[Body, ...]:
    """Returns the nacelles that the top view shows, at their heights, and those that it hides."""
    wing = airframe.wing
    placed: list[Body] = []
    for name, seen in heights.nacelle_groups(airframe).items():
        growth, on_wing = _growth(values, name), name in heights.NACELLES[:2]
        y = 0.0 if name == "centre" else float(values[f"{name}_y"][0] * (wing.y[-1] if on_wing else 1))
        width, height = (max(values[f"{name}_{size}"][0], 0.01) for size in ("width", "height"))
        front, back = values[f"{name}_ends"]
        if not seen and growth > 0.3 and back - front > width / 2 and (y > width / 2 or name == "centre"):
            x = front + (back - front) * nacelles.STATIONS + on_wing * np.interp(y, wing.y, wing.leading_edge)
            body = Body(x, growth * width / 2 * nacelles.NACELLE, y)
            taken = (*airframe.nacelles, *airframe.pods, *placed)
            if outline.share_under(body) > HIDDEN and not any(_overlap(body, other) for other in taken):
                seen = [body]
        for body in seen:
            if on_wing:
                body = _lengthened(body, wing, back, growth)
            half = body.half_width * (1 + growth * (np.clip(height / width, 0.7, 1.6) - 1))
            z = _nacelle_level(body, airframe, values[f"{name}_z"][0], 2 * half.max(), on_wing)
            placed.append(replace(body, top=z + half, bottom=z - half))
    return tuple(sorted(placed, key=lambda body: body.y))


def _overlap(one: Body, other: Body) -> bool:
    abreast = one.x[0] < other.x[-1] and other.x[0] < one.x[-1]
    return abreast and abs(one.y - other.y) < (one.width + other.width) / 3


def _lengthened(body: Body, wing: Surface, back: float, growth: float) -> Body:
    """A nacelle whose rear is under the wing, with the length that the top view cannot show."""
    at = wing.resampled(np.array([body.y]))
    front, chord = at.leading_edge[0], at.chord[0]
    if not body.x[0] < front < body.x[-1] < front + chord:
        return body
    end = body.x[-1] + growth * (front + np.clip(back, 0, chord) - body.x[-1])
    return replace(body, x=body.x[0] + (body.x - body.x[0]) * (end - body.x[0]) / body.length)


def _nacelle_level(body: Body, airframe: Airframe, z: float, height: float, on_wing: bool) -> float:
    wing, reach = airframe.wing, (0.5 + PYLON) * height
    if on_wing or airframe.fuselage is None:
        at = wing.resampled(np.array([body.y]))
        reach += at.thickness_ratio[0] * at.chord[0] / 2
        return float(at.z[0] + np.clip(z if on_wing else z - at.z[0], -reach, reach))
    beside = airframe.fuselage.resampled(body.x[[len(body.x) // 2]])
    return float(np.clip(z, beside.bottom[0] - reach, beside.top[0] + reach))


def _with_fins_attached(airframe: Airframe) -> Airframe:
    body = airframe.fuselage
    attached = (
        _on_nearest(fin, airframe) if fin.mirrored or body is None else _on_body(fin, body, airframe.tail)
        for fin in airframe.fins
    )
    return replace(airframe, fins=tuple(attached))


def _on_body(fin: Surface, body: Body, tail: Surface | None) -> Surface:
    """Sinks a fin's root into the fuselage, and leans it to meet a tailplane that is above that."""
    # A root that overhangs the end is brought forward, and the tip is left where it is.
    up, overhang = FIN_EDGE.places, max(_middle(fin) + 0.2 * fin.chord[0] - body.x[-1], 0)
    fin = replace(fin, leading_edge=fin.leading_edge - (1 - up) * overhang)
    under = body.resampled(fin.leading_edge[0] + fin.chord[0] * np.array([0.1, 0.4, 0.6]))
    root = float(np.clip(fin.z[0], under.z[1], (under.top - 0.15 * under.half_height).min()))
    tip = max(fin.z[-1], root + LEAST_FIN)
    if tail is not None and tail.z[0] > np.interp(_middle(tail), body.x, body.top):
        tip = max(tip, tail.z[0])
        share = max((tail.z[0] - root) / (tip - root), 0.2)
        front, chord = np.interp(share, up, fin.leading_edge), np.interp(share, up, fin.chord)
        slack = 0.3 * max(chord, tail.chord[0])
        miss = _middle(tail) - front - 0.4 * chord
        lean = (miss - np.clip(miss, -slack, slack)) * np.minimum(up / share, 1)
        fin = replace(fin, leading_edge=fin.leading_edge + lean)
    return replace(fin, z=root + (tip - root) * up)


def _on_nearest(fin: Surface, airframe: Airframe) -> Surface:
    """Moves a fin on to the nearest part, which may be the tailplane, a boom, the wing or the fuselage."""
    carriers = replace(airframe, fins=(fin,), nacelles=(), winglets=(), canard=None)
    mount = mounts(carriers)["fin_1"]
    if mount.gap <= 0:
        return fin
    aft, out, up = mount.on_carrier - mount.on_part
    return fin.shifted(aft, max(out, 0.01 - fin.y.min()) if fin.mirrored else 0, up)
