"""Conventions for what the parts of an aircraft hide of each other.

A surface's innermost exposed panel runs straight on to its root, without fillets, and keeps its section. A
transport's cabin runs on past the wing, without fairings. These rules need only what can be seen, so an
airframe that follows them reads back from its loft with the measures that it was made with.
"""

from dataclasses import replace

import numpy as np

from aerogen.shapes.aircraft.airframe import OUTER_PANEL, Airframe, Body, Surface
from aerogen.shapes.aircraft.meshes.curves import robust_line
from aerogen.shapes.kind import Array

# Shares of the exposed span: twice a fillet, and short of an airliner's kink.
_INNER_PANEL = np.linspace(0, 0.13, 12)
_ON_LINE = 8  # its last station on the straight line, from which it turns to meet the rest
_STRAKE = 0.6  # an edge whose slope passes the outer panel's by more than this is a strake
_FAIRING = (0.08, 0.12)  # shares of the length that a fairing reaches ahead of the wing's root and behind it
# A transport's fuselage is slender, and has its full width over a share of its length.
_LEAST_FINENESS, _PARALLEL, _FULL_WIDTH = 6, 0.2, 0.97
_CANOPY, _DENT = 0.45, 0.05  # radii: a higher bulge is a canopy, and a deeper dent is a waist


def with_hidden_parts(airframe: Airframe) -> Airframe:
    """Applies the conventions to an airframe from a top view, whose surfaces are exposed from station 1."""
    if airframe.fuselage is None:
        return airframe
    wing = with_centre_section(airframe.wing, airframe.wing.y[1])
    tail, canard = (
        part and with_centre_section(part, part.y[1]) for part in (airframe.tail, airframe.canard)
    )
    return replace(
        airframe, fuselage=without_fairings(airframe.fuselage, wing), wing=wing, tail=tail, canard=canard
    )


def without_fairings(body: Body, wing: Surface) -> Body:
    """A transport's fuselage, with neither a bulge nor a dent at the wing. Any other is left as it is."""
    root = wing.resampled(np.array([body.width / 2]))
    front = root.leading_edge[0] - _FAIRING[0] * body.length
    back = root.leading_edge[0] + root.chord[0] + _FAIRING[1] * body.length
    clear = (body.x < front) | (body.x > back)
    widest = body.half_width[clear].max(initial=0)
    steps = np.gradient(body.x)
    parallel = steps[np.abs(body.half_width - widest) < (1 - _FULL_WIDTH) * widest].sum()
    if (
        parallel < _PARALLEL * body.length
        or body.length < 2 * _LEAST_FINENESS * widest
        or widest < 0.4 * body.width
    ):
        return body
    cabin = clear & (body.half_width > 0.8 * widest)

    def levelled(values: Array, known: Array, most: float = np.inf) -> Array:
        level = values[known if known.any() else cabin].max()
        plateau = steps[cabin & (values > level - (1 - _FULL_WIDTH) * widest)].sum()
        if plateau < _PARALLEL / 4 * body.length or values[~clear].max(initial=level) > level + most:
            return values
        capped = np.minimum(values, level)
        filled = np.minimum(np.maximum.accumulate(capped), np.maximum.accumulate(capped[::-1])[::-1])
        return np.where(clear, values, np.minimum(filled, capped + _DENT * widest))

    half_width, top = levelled(body.half_width, cabin), levelled(body.top, cabin, _CANOPY * widest)
    # A belly fairing can run a long way aft, so only the cabin ahead shows the true keel.
    return replace(
        body, half_width=half_width, top=top, bottom=-levelled(-body.bottom, cabin & (body.x < front))
    )


def with_centre_section(surface: Surface, exposed: float, *, is_fin: bool = False) -> Surface:
    """`surface` with the convention applied inboard of the station `exposed`, where it leaves the body.

    A fin's fillet is far larger than a wing's, so its inner panel is taken to be three times as long.
    """
    root, tip = surface.y[[0, -1]]
    if not root < exposed < tip:
        return surface
    inner, outer = (
        exposed + (tip - exposed) * shares for shares in (_INNER_PANEL * (1 + 2 * is_fin), OUTER_PANEL)
    )
    outboard = surface.y[surface.y > inner[-1] + 1e-3 * (tip - root)]
    y = np.r_[root, inner[[0, _ON_LINE, -1]], outboard]
    new, held = surface.resampled(y), surface.resampled(y.clip(exposed))

    def straightened(values: Array, outwards: int) -> Array:
        kept = np.asarray(np.interp(y, surface.y, values))
        (slope, offset), (trend, origin) = (
            robust_line(at, np.interp(at, surface.y, values), gap=1) for at in (inner, outer)
        )
        if outwards * (trend - slope) < _STRAKE:
            return np.where(y <= inner[_ON_LINE], offset + slope * y, kept)
        kept[0] = outwards * max(outwards * kept[1], outwards * (origin + trend * root))
        return kept

    front = straightened(surface.leading_edge, -1)
    back = straightened(surface.leading_edge + surface.chord, 1)
    chord = np.maximum(back - front, np.where(y < exposed, new.chord[1] / 2, new.chord / 2))
    return held.with_values(y=y, leading_edge=front, chord=chord, z=straightened(surface.z, 0))
