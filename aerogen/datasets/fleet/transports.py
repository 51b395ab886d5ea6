"""Airliners, regional and business jets, and turboprops. Lengths are in fuselage lengths."""

import math

from aerogen.datasets.fleet import components
from aerogen.datasets.fleet.components import Factors, Range, tailplane
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface


def airliner(draw: Factors) -> Airframe:
    """Narrow-body and wide-body airliners with underwing engines.

    In a stretched one, every other part is smaller relative to the length.
    """
    short = draw.trait("shortness")
    aspect_ratio = draw("aspect_ratio", 6.6, 13.6)
    area = draw("wing_area", 0.045, 0.14, at=short)
    sweep = draw("sweep_deg", 17, 39)
    span = draw.values["span"] = math.sqrt(aspect_ratio * area)
    wing = _jet_wing(draw, span, aspect_ratio, sweep, taper=(0.15, 0.38), place=(0.415, 0.52))
    body = _cabin(draw, draw("fuselage_width", 0.068, 0.135, at=short), nose=(1.4, 2.1), cone=(2.4, 3.4))
    if draw.chance("fairing", 0.4):
        root = wing.leading_edge[0], wing.leading_edge[0] + wing.chord[0]
        width = body.width * draw("fairing_width", 1.03, 1.16)
        body = components.widened(
            body, width, start=root[0] - 0.05, stop=root[1] + 0.12, rise=0.08, fall=0.12
        )
    tail = tailplane(
        draw,
        wing,
        area=(0.16, 0.36),
        aspect_ratio=(3.9, 6.2),
        taper=(0.25, 0.42),
        sweep_deg=(sweep, sweep + 8),
        end=(0.975, 1.035),
    )
    return Airframe(body, wing, tail, nacelles=_underwing_fans(draw, wing, body, 0.4 if sweep > 28 else 0.06))


def freighter(draw: Factors) -> Airframe:
    """High-winged jet transports and bombers: four engines, the wing well forward, and often a T-tail."""
    short = draw.trait("shortness")
    span, sweep = draw("span", 0.92, 1.2), draw("sweep_deg", 15, 37, at=1 - short)
    wing = _jet_wing(
        draw, span, draw("aspect_ratio", 6.8, 9.4), sweep, taper=(0.25, 0.42), place=(0.37, 0.48)
    )
    body = _cabin(draw, draw("fuselage_width", 0.065, 0.155, at=short), nose=(1.1, 1.8), cone=(2.2, 3.4))
    tail = _t_tail(draw, wing, sweep, end=(0.98, 1.12))
    return Airframe(
        _with_sponsons(draw, body, wing), wing, tail, nacelles=_underwing_fans(draw, wing, body, 0.85)
    )


def regional_jet(draw: Factors) -> Airframe:
    """Rear engines and a T-tail, which overhangs the fuselage."""
    short = draw.trait("shortness")
    span, sweep = draw("span", 0.62, 1.0, at=short), draw("sweep_deg", 21, 35)
    wing = _jet_wing(draw, span, draw("aspect_ratio", 6.6, 9.8), sweep, taper=(0.2, 0.35), place=(0.52, 0.6))
    body = _cabin(draw, draw("fuselage_width", 0.07, 0.115, at=short), nose=(1.5, 2.3), cone=(2.2, 3.2))
    engine = components.rear_fan(
        body,
        front=draw("engine_front", 0.68, 0.79, at=1 - short),
        width=body.width * draw("engine_width", 0.46, 0.62),
        length=body.width * draw("engine_length", 1.2, 1.9),
        gap=draw("engine_gap", -0.15, -0.04),
    )
    return Airframe(body, wing, _t_tail(draw, wing, sweep), nacelles=(engine,))


def business_jet(draw: Factors) -> Airframe:
    short = draw.trait("shortness")
    span, sweep = draw("span", 0.88, 1.16), draw("sweep_deg", 0, 38, at=1 - short**2)
    wing = _jet_wing(
        draw, span, draw("aspect_ratio", 6.2, 9.5), sweep, taper=(0.22, 0.45), place=(0.49, 0.57)
    )
    body = _cabin(draw, draw("fuselage_width", 0.09, 0.145, at=short), nose=(1.6, 2.3), cone=(2.6, 3.4))
    engine = components.rear_fan(
        body,
        front=draw("engine_front", 0.58, 0.7),
        width=body.width * draw("engine_width", 0.46, 0.64),
        length=draw("engine_length", 0.15, 0.21),
        gap=draw("engine_gap", -0.2, -0.05),
    )
    return Airframe(body, wing, _t_tail(draw, wing, sweep), nacelles=(engine,))


def turboprop(draw: Factors) -> Airframe:
    """Commuters, freighters and four-engined propeller aircraft."""
    short = draw.trait("shortness")
    wing = components.trapezium(
        span=draw("span", 0.82, 1.5, at=short),
        aspect_ratio=draw("aspect_ratio", 7, 14.2, at=1 - 0.7 * short),
        taper=draw("taper", 0.33, 0.65),
        sweep_deg=draw("sweep_deg", -1, 6),
        centre=draw("centre_section", 0.02, 0.38),
    )
    wing = components.tipped(
        wing, over=draw("tip", 0.01, 0.12), towards=draw("tip_towards", 0.4, 0.9), end=0.3
    )
    wing = components.centred_at(wing, draw("wing_position", 0.34, 0.49, at=1 - short))
    body = _cabin(draw, draw("fuselage_width", 0.075, 0.14, at=short), nose=(1.3, 2.3), cone=(2.6, 4.8))
    body = _with_sponsons(draw, body, wing)
    tail = tailplane(
        draw,
        wing,
        area=(0.17, 0.33),
        aspect_ratio=(3.9, 5.8),
        taper=(0.42, 0.8),
        sweep_deg=(2, 14),
        end=(0.94, 1.05),
        tip=(0.04, 0.3),
        tip_towards=(0.4, 0.9),
    )
    four = draw.chance("four_engines", 0.3)
    inner = body.width / 2 + draw("engine_clearance", 0.075, 0.125)
    size = {
        "width": draw("engine_width", 0.028, 0.075, at=short),
        "ahead": draw("engine_overhang", 0.06, 0.16),
        "behind": draw("engine_trail", -0.07, 0.1),
    }
    places = [inner, inner + draw("engine_spacing", 0.13, 0.17)] if four else [inner]
    return Airframe(body, wing, tail, nacelles=tuple(components.wing_pod(wing, y, **size) for y in places))


def _cabin(draw: Factors, width: float, *, nose: Range, cone: Range) -> Body:
    """A pressurised tube, with the nose's and the cone's lengths in widths."""
    return components.fuselage(
        width,
        nose=width * draw("nose_length", *nose),
        bluntness=draw("nose_bluntness", 1.1, 1.85),
        cone=width * draw("cone_length", *cone),
        fullness=draw("cone_fullness", 1.6, 2.4),
        end=draw("cone_end", 0.06, 0.22),
    )


def _with_sponsons(draw: Factors, body: Body, wing: Surface) -> Body:
    """Some high-winged aircraft keep their wheels in blisters."""
    if not draw.chance("sponsons", 0.25):
        return body
    x, width = wing.quarter_chord, body.width * draw("sponson_width", 1.1, 1.35)
    return components.widened(body, width, start=x - 0.14, stop=x + 0.2, rise=0.12, fall=0.14)


def _jet_wing(
    draw: Factors, span: float, aspect_ratio: float, sweep: float, *, taper: Range, place: Range
) -> Surface:
    wing = components.trapezium(
        span=span, aspect_ratio=aspect_ratio, taper=draw("taper", *taper), sweep_deg=sweep
    )
    kink = draw("kink", 0.29, 0.42)
    wing = components.kinked(wing, at=kink, fill=min(draw("yehudi", 0.4, 1.4), 1))
    wing = components.gloved(wing, at=kink, reach=max(draw("glove", -0.15, 0.18), 0) * wing.chord[0])
    if draw.chance("raked_tip", 0.45):
        over, towards = draw("tip", 0.04, 0.13), draw("tip_towards", 1.0, 1.8)
        end = min(max(0.3, 0.016 / wing.chord[-1]), 1)  # a narrower tip would break up on the field's cells
        wing = components.tipped(wing, over=over, towards=towards * (1 - end / 3), roundness=1.25, end=end)
    wing = components.with_aspect_ratio(wing, aspect_ratio)
    return components.centred_at(wing, draw("wing_position", *place))


def _t_tail(draw: Factors, wing: Surface, sweep: float, end: Range = (1.01, 1.14)) -> Surface:
    return tailplane(
        draw,
        wing,
        area=(0.19, 0.3),
        aspect_ratio=(3.8, 5.4),
        taper=(0.35, 0.55),
        sweep_deg=(sweep + 1, 0.8 * sweep + 13),
        end=end,
    )


def _underwing_fans(draw: Factors, wing: Surface, body: Body, chance_of_four: float) -> tuple[Body, ...]:
    """Returns the nacelles. Thrust, and so the fans' area, is in proportion to the wing's area."""
    four = draw.chance("four_engines", chance_of_four)
    width = math.sqrt(wing.area) * draw("engine_width", 0.165, 0.235) * (0.7 if four else 1)
    overhang = draw("engine_overhang", 1.15, 1.75) * (1.15 if four else 1)
    clearance = draw("engine_clearance", 0.27, 0.38) * math.sqrt(wing.area) * (1.1 if four else 1)
    inner = body.width / 2 + clearance
    places = [inner, inner + draw("engine_spacing", 0.25, 0.33) * wing.span / 2] if four else [inner]
    return tuple(components.underwing_fan(wing, y, width=width, overhang=overhang) for y in places)
