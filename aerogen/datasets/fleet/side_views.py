"""Gives a generated planform its heights, drawn from a layout's ranges. Lengths are in fuselage lengths."""

import math
from dataclasses import replace

import numpy as np

from aerogen.datasets.fleet.components import Factors
from aerogen.datasets.fleet.layouts import Layout
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.blending import ramp


def with_heights(flat: Airframe, layout: Layout, draw: Factors) -> Airframe:
    """The same top view in three dimensions."""
    body = None if layout.tail == "none" else _fuselage(flat, layout, draw)
    wing, winglets = _wing(flat.wing, body, layout, draw)
    airframe = Airframe(body, wing, winglets=winglets)
    if body is None:
        return airframe
    thickness = float(min(wing.thickness_ratio[-1], 0.11))
    tail, canard = (part and part.with_values(thickness_ratio=thickness) for part in (flat.tail, flat.canard))
    canard = canard and canard.with_values(z=_level(body, canard, draw("canard_height", 0, 0.6)))
    tail, fins = _empennage(replace(airframe, tail=tail), body, layout, draw)
    drop, depth = draw("nacelle_drop", *layout.nacelle_drop), draw("nacelle_depth", *layout.nacelle_depth)
    nacelles, pods = [], []
    for each in flat.nacelles:
        z, half = np.interp(each.y, wing.y, wing.z), each.half_width * depth
        if each.y > 0.9 * flat.wing.y[-1]:  # a tank or a missile
            pods.append(each.rounded(z))
            continue
        if each.x[0] > wing.quarter_chord:
            z = np.interp(each.x[2], body.x, body.z) + body.height / 2 * draw("engine_height", 0.15, 0.55)
        else:
            z -= drop * 2 * half.max()
        nacelles.append(replace(each, top=z + half, bottom=z - half))
    fins = tuple(fin.with_values(thickness_ratio=thickness) for fin in fins)
    return replace(airframe, tail=tail, canard=canard, fins=fins, nacelles=tuple(nacelles), pods=tuple(pods))


def _fuselage(flat: Airframe, layout: Layout, draw: Factors) -> Body:
    """Its side view follows its top view, but not the intakes and fairings that widen that."""
    body = flat.fuselage
    assert body is not None
    x, full = body.x, float(np.quantile(body.resampled(np.linspace(0, 1, 50)).half_width, 0.72))
    share = np.minimum(body.half_width / full, 1)
    fore, aft = np.maximum.accumulate(share), np.maximum.accumulate(share[::-1])[::-1]
    half = full * draw("depth", *layout.depth)
    canopy = draw("canopy", *layout.canopy)
    if canopy:  # such a body is deeper than it is wide at both ends
        fore, aft = np.maximum(fore, np.sqrt(ramp(x, 0, 0.3)) * ramp(x, 0, 0.08)), aft**0.65
    axis = half * (draw("upsweep", *layout.upsweep) * (1 - aft) - draw("droop", *layout.droop) * (1 - fore))
    behind = x - draw("canopy_at", *layout.canopy_at)
    bump = canopy * half * np.exp(-((behind / np.where(behind < 0, 0.07, 0.17)) ** 2))
    depth = half * fore * aft
    exponent = draw("squareness", *layout.squareness)
    return replace(body, top=axis + depth + bump * fore, bottom=axis - depth, exponent=exponent)


def _level(body: Body, surface: Surface, height: float) -> float:
    """The z that is `height` half-heights above the fuselage's axis, at the surface's root."""
    at = body.resampled(surface.leading_edge[:1] + 0.4 * surface.chord[0])
    return float(at.z[0] + height * at.half_height[0])


def _wing(
    flat: Surface, body: Body | None, layout: Layout, draw: Factors
) -> tuple[Surface, tuple[Surface, ...]]:
    """The wing, and any winglet, which is the end of the planform bent upwards."""
    has_winglet = draw.chance("winglets", layout.winglets)
    end = flat.y[-1] * (1 - has_winglet * draw("winglet_out", 0.01, 0.045))
    wing = flat.resampled(np.unique(np.r_[flat.y[flat.y < end], np.linspace(0, end, 6)].round(9)))
    out = wing.y / end
    root = _level(body, wing, draw("wing_height", *layout.wing_height)) if body else 0
    thickness = draw("root_thickness", *layout.root_thickness), draw("tip_thickness", *layout.tip_thickness)
    wing = wing.with_values(
        z=root + wing.y * math.tan(math.radians(draw("dihedral_deg", *layout.dihedral_deg))),
        thickness_ratio=np.interp(
            out, [0, 0.4, 1], [thickness[0], np.dot(thickness, (0.3, 0.7)), thickness[1]]
        ),
        twist_deg=draw("incidence_deg", *layout.incidence_deg)
        - out * draw("washout_deg", *layout.washout_deg),
        camber=draw("camber", *layout.camber),
    )
    if not has_winglet:
        return wing, ()
    height = min(flat.y[-1], 0.7) * draw("winglet_height", 0.05, 0.13)
    winglet = Surface(
        np.array([end, flat.y[-1]]),
        wing.leading_edge[-1] + np.array([0, height * draw("winglet_sweep", 0.6, 1.1)]),
        wing.chord[-1] * np.array([1, draw("winglet_taper", 0.3, 0.5)]),
        wing.z[-1] + np.array([0, height]),
        wing.thickness_ratio[-1],
    )
    return wing, (winglet,)


def _empennage(
    airframe: Airframe, body: Body, layout: Layout, draw: Factors
) -> tuple[Surface | None, tuple[Surface, ...]]:
    """The tailplane at its height, and the fins."""
    wing, tail, style = airframe.wing, airframe.tail, layout.tail
    dihedral = draw("tail_dihedral_deg", *((30, 40) if style == "V" else layout.tail_dihedral_deg))
    if tail is not None:
        root = _level(body, tail, draw("tail_height", -0.1, 0.6))
        tail = tail.with_values(z=root + tail.y * math.tan(math.radians(dihedral)))
    if style == "V":
        return tail, ()

    height = draw("fin_height", *layout.fin_height) * (0.85 if style in ("H", "twin", "tips") else 1)
    taper = draw("fin_taper", *layout.fin_taper)
    root_chord = 2 * height / draw("fin_aspect_ratio", *layout.fin_aspect_ratio) / (1 + taper)
    sweep = height * math.tan(math.radians(draw("fin_sweep_deg", *layout.fin_sweep_deg)))
    up = np.array([0, 0.25, 1])
    fin = Surface(0 * up, sweep * up, root_chord * (1 - (1 - taper) * up), height * up)
    if style in ("H", "tips"):
        carrier = wing if tail is None else tail
        at = carrier.resampled(0.97 * carrier.y[-1:])
        fin = fin.scaled(0.75)
        below = 0.25 * fin.z[-1] * (style == "H")
        return tail, (fin.shifted(_middle(at) - _middle(fin, below), at.y[0], at.z[0] - below),)

    fin = fin.shifted(min(draw("fin_end", 0.93, 0.99) - root_chord, 1.02 - sweep - taper * root_chord))
    under = body.resampled(np.array([_middle(fin, 0)]))
    if style == "twin":
        lean = math.tan(math.radians(max(draw("fin_cant_deg", -8, 27), 0)))
        return tail, (fin.with_values(y=0.7 * under.half_width + lean * fin.z, z=fin.z + under.z),)
    base = float(under.z[0])
    fin = fin.with_values(z=base + np.r_[0, fin.z[1:] + under.top[0] - base])
    if tail is not None and style in ("T", "cruciform"):
        level = fin.z[-1] - height * draw("tail_drop", *((0.01, 0.12) if style == "T" else (0.45, 0.65)))
        tail = tail.shifted(0, up=level - tail.z[0])
        lean = (_middle(tail) - _middle(fin, level)) * np.minimum((fin.z - base) / (level - base), 1)
        fin = replace(fin, leading_edge=fin.leading_edge + lean)
    fillet = np.array([draw("dorsal", *layout.dorsal) * root_chord, 0, 0])
    return tail, (replace(fin, leading_edge=fin.leading_edge - fillet, chord=fin.chord + fillet),)


def _middle(surface: Surface, z: float | None = None) -> float:
    """The x of the middle of its root's chord, or of a fin's chord at the height `z`."""
    middles = surface.leading_edge + surface.chord / 2
    return float(middles[0] if z is None else np.interp(z, surface.z, middles))
