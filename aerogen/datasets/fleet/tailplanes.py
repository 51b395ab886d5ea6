"""Tailplanes, sized from the wing that they balance."""

import math

from aerogen.datasets.fleet.factors import Factors
from aerogen.datasets.fleet.planforms import ending_at, tipped, trapezium
from aerogen.shapes.aircraft.airframe import Surface

Range = tuple[float, float]


def tailplane(
    draw: Factors,
    wing: Surface,
    *,
    area: Range,
    aspect_ratio: Range,
    taper: Range,
    sweep_deg: Range,
    end: Range,
    tip: Range = (0.03, 0.12),
    tip_towards: Range = (0.6, 1.0),
) -> Surface:
    """`area` is a share of the wing area, `end` the rearmost x, and `tip` the rounded share of the span."""
    slenderness = draw("tail_aspect_ratio", *aspect_ratio)
    tail = trapezium(
        span=math.sqrt(slenderness * wing.area * draw("tail_area", *area)),
        aspect_ratio=slenderness,
        taper=draw("tail_taper", *taper),
        sweep_deg=draw("tail_sweep_deg", *sweep_deg),
    )
    tail = tipped(tail, over=draw("tail_tip", *tip), towards=draw("tail_tip_towards", *tip_towards), end=0.3)
    return ending_at(tail, draw("tail_end", *end))
