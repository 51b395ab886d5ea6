"""The parts of generated aircraft: bodies, wings and tailplanes. Lengths are in fuselage lengths."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.aircraft.skins import cosine_spaced
from aerogen.shapes.blending import smoothstep

_STATIONS = cosine_spaced(64)
Range = tuple[float, float]


class Factors:
    """Draws the random numbers that generate one aircraft, and records each under its name."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.values: dict[str, float] = {}

    def __call__(self, name: str, low: float, high: float, *, at: float | None = None) -> float:
        """A value between the limits, somewhat likelier in the middle.

        `at` (0 to 1) draws it towards that part of the range, which is how factors are correlated.
        """
        share = self._rng.beta(1.5, 1.5)
        if at is not None:
            share = 0.65 * at + 0.35 * share
        self.values[name] = float(low + (high - low) * share)
        return self.values[name]

    def trait(self, name: str) -> float:
        """Draws a value from 0 to 1, likelier at its ends, for several factors to share through `at`."""
        self.values[name] = float(self._rng.beta(0.9, 0.9))
        return self.values[name]

    def chance(self, name: str, probability: float) -> bool:
        self.values[name] = float(self._rng.random() < probability)
        return bool(self.values[name])


def fuselage(
    width: float,
    *,
    nose: float,
    bluntness: float,
    cone: float,
    fullness: float,
    end: float,
    waist: float = 1.0,
) -> Body:
    """A nose, a parallel cabin and a tail cone, of lengths `nose` and `cone`.

    `bluntness` is 1 for an ogive and 2 for an ellipse. `fullness` is 1 for a straight cone and 2 for a
    parabola; `waist` above 1 hollows it into a boom. `end` is the last width as a share of the greatest.
    """
    fore = np.clip(1 - _STATIONS / nose, 0, 1)
    aft = np.clip(1 - (1 - _STATIONS) / cone, 0, 1)
    profile = (1 - fore**2) ** (1 / bluntness) * (end + (1 - end) * (1 - aft**fullness) ** waist)
    return Body(_STATIONS, profile * width / 2)


def widened(body: Body, width: float, *, start: float, stop: float, rise: float, fall: float) -> Body:
    """`body` swollen to `width` by intakes or a fairing, which blend in over `rise` and out over `fall`."""
    blend = smoothstep((body.x - start) / rise) * smoothstep((stop - body.x) / fall)
    return replace(body, half_width=body.half_width + blend * np.maximum(width / 2 - body.half_width, 0))


def with_spinner(body: Body, *, length: float, width: float) -> Body:
    """Narrows the first `length` of the body to a propeller's spinner."""
    spinner = np.minimum(width / 2 * np.sqrt(body.x / length), body.half_width)
    cowl = smoothstep((body.x - length) / 0.03)
    return replace(body, half_width=spinner + cowl * (body.half_width - spinner))


def underwing_fan(wing: Surface, y: float, *, width: float, overhang: float) -> Body:
    """A turbofan whose intake is `overhang` widths ahead of the wing, and whose core runs in under it."""
    x = np.array([0, 0.1, 0.3, 0.6, 0.9, 1.1, 1.5]) * overhang * width
    profile = np.array([0.84, 0.95, 1, 0.97, 0.8, 0.55, 0.25])
    return Body(_leading_edge(wing, y) - overhang * width + x, profile * width / 2, y)


def rear_fan(body: Body, *, front: float, width: float, length: float, gap: float) -> Body:
    """A turbofan beside the tail cone. Its pylon is not drawn, so `gap` is negative: they overlap."""
    x = front + np.array([0, 0.1, 0.3, 0.55, 0.8, 1]) * length
    profile = np.array([0.8, 0.95, 1, 1, 0.85, 0.55])
    side = float(np.interp(front + 0.45 * length, body.x, body.half_width))
    return Body(x, profile * width / 2, side + (0.5 + gap) * width)


def wing_pod(wing: Surface, y: float, *, width: float, ahead: float, behind: float) -> Body:
    """A propeller's nacelle or a store, from `ahead` of the wing to `behind` its trailing edge."""
    front = _leading_edge(wing, y) - ahead
    length = ahead + float(np.interp(y, wing.y, wing.chord)) + behind
    x = front + np.array([0, 0.04, 0.1, 0.22, 0.4, 0.65, 0.85, 1]) * length
    profile = np.array([0.05, 0.4, 0.72, 0.95, 1, 0.92, 0.6, 0.12])
    return Body(x, profile * width / 2, y)


def _leading_edge(wing: Surface, y: float) -> float:
    return float(np.interp(y, wing.y, wing.leading_edge))


def trapezium(
    *, span: float, aspect_ratio: float, taper: float, sweep_deg: float, centre: float = 0.0
) -> Surface:
    """A straight-tapered surface, after a parallel centre section over `centre` of the span."""
    y = np.unique([0, centre, 1]) * span / 2
    chord = np.interp(y, [centre * span / 2, span / 2], [1, taper])
    chord *= span / 2 * span / aspect_ratio / np.trapezoid(chord, y)
    quarter = np.maximum(y - centre * span / 2, 0) * np.tan(np.radians(sweep_deg))
    return Surface(y, quarter - chord / 4, chord)


def kinked(surface: Surface, *, at: float, fill: float) -> Surface:
    """Adds a Yehudi: inboard of the share `at` of the span, the trailing edge loses `fill` of its sweep."""
    y = at * surface.y[-1]
    surface = _with_sections(surface, [y])
    trailing_edge = surface.leading_edge + surface.chord
    extra = np.maximum(np.interp(y, surface.y, trailing_edge) - trailing_edge, 0) * (surface.y < y)
    return replace(surface, chord=surface.chord + fill * extra)


def gloved(surface: Surface, *, at: float, reach: float, curve: float = 1.0) -> Surface:
    """Adds a strake inboard of the share `at` of the span.

    It starts `reach` ahead of the root, and is concave if `curve` > 1.
    """
    y = at * surface.y[-1]
    surface = _with_sections(surface, np.linspace(0, y, 7))
    extra = reach * np.maximum(1 - surface.y / y, 0) ** curve
    return replace(surface, leading_edge=surface.leading_edge - extra, chord=surface.chord + extra)


def extended(surface: Surface, *, at: ArrayLike, by: ArrayLike) -> Surface:
    """Moves the trailing edge aft by the lengths `by`, at the shares `at` of the span."""
    y = np.asarray(at) * surface.y[-1]
    surface = _with_sections(surface, y)
    extra = np.interp(surface.y, y, np.asarray(by, dtype=float))
    return replace(surface, chord=np.maximum(surface.chord + extra, 0.3 * surface.chord))


def tipped(
    surface: Surface, *, over: float, towards: float, roundness: float = 2.0, end: float = 0.15
) -> Surface:
    """Shapes the tip, which is the outer share `over` of the span.

    The chord shrinks to the share `end` of itself, towards the chordwise position `towards`. A `roundness` of
    2 is an ellipse and 1 a straight cut. A `towards` above 1 rakes the tip.
    """
    start = (1 - over) * surface.y[-1]
    surface = _with_sections(
        surface, start + over * surface.y[-1] * np.sin(np.linspace(0, np.pi / 2, 9)[:-1])
    )
    out = np.clip((surface.y - start) / (surface.y[-1] - start), 0, 1)
    lost = surface.chord * (1 - end) * (1 - (1 - out**roundness) ** (1 / roundness))
    return replace(surface, leading_edge=surface.leading_edge + towards * lost, chord=surface.chord - lost)


def with_aspect_ratio(surface: Surface, aspect_ratio: float) -> Surface:
    """Scales the chords about their quarter points, which keeps the span and the sweep."""
    chord = surface.chord * surface.span**2 / surface.area / aspect_ratio
    return replace(surface, leading_edge=surface.leading_edge + (surface.chord - chord) / 4, chord=chord)


def centred_at(surface: Surface, x: float) -> Surface:
    """Moves the surface so that the quarter point of its mean chord is at `x`."""
    return surface.shifted(x - surface.quarter_chord)


def starting_at(surface: Surface, x: float) -> Surface:
    return surface.shifted(x - surface.leading_edge.min())


def ending_at(surface: Surface, x: float) -> Surface:
    """Moves the surface so that its rearmost point is at `x`.

    It stops short if its root would otherwise leave a fuselage that ends at 1.
    """
    rearmost = (surface.leading_edge + surface.chord).max()
    return surface.shifted(min(x - rearmost, 0.985 - surface.leading_edge[0] - 0.2 * surface.chord[0]))


def _with_sections(surface: Surface, more: ArrayLike) -> Surface:
    return surface.resampled(np.unique(np.r_[surface.y, more].round(9)))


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
    """Draws a tailplane from these ranges.

    `area` is a share of the wing area, `end` the rearmost x, and `tip` the rounded share of the span.
    """
    slenderness = draw("tail_aspect_ratio", *aspect_ratio)
    tail = trapezium(
        span=math.sqrt(slenderness * wing.area * draw("tail_area", *area)),
        aspect_ratio=slenderness,
        taper=draw("tail_taper", *taper),
        sweep_deg=draw("tail_sweep_deg", *sweep_deg),
    )
    tail = tipped(tail, over=draw("tail_tip", *tip), towards=draw("tail_tip_towards", *tip_towards), end=0.3)
    return ending_at(tail, draw("tail_end", *end))
