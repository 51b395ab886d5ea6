"""Wings and tailplanes: a trapezium, and the changes that real ones make to it."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from aerogen.shapes.aircraft.airframe import Surface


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
    """With a Yehudi: inboard of `at` of the span, the trailing edge loses `fill` of its sweep."""
    y = at * surface.y[-1]
    surface = _with_sections(surface, [y])
    trailing_edge = surface.leading_edge + surface.chord
    extra = np.maximum(np.interp(y, surface.y, trailing_edge) - trailing_edge, 0) * (surface.y < y)
    return replace(surface, chord=surface.chord + fill * extra)


def gloved(surface: Surface, *, at: float, reach: float, curve: float = 1.0) -> Surface:
    """With a strake inboard of `at` of the span, `reach` ahead of the root, and hollow if `curve` > 1."""
    y = at * surface.y[-1]
    surface = _with_sections(surface, np.linspace(0, y, 7))
    extra = reach * np.maximum(1 - surface.y / y, 0) ** curve
    return replace(surface, leading_edge=surface.leading_edge - extra, chord=surface.chord + extra)


def extended(surface: Surface, *, at: ArrayLike, by: ArrayLike) -> Surface:
    """With the trailing edge moved aft `by` these lengths `at` these shares of the span."""
    y = np.asarray(at) * surface.y[-1]
    surface = _with_sections(surface, y)
    extra = np.interp(surface.y, y, np.asarray(by, dtype=float))
    return replace(surface, chord=np.maximum(surface.chord + extra, 0.3 * surface.chord))


def tipped(
    surface: Surface, *, over: float, towards: float, roundness: float = 2.0, end: float = 0.15
) -> Surface:
    """With the outer `over` of the span closing to `end` of its chord, `towards` that share of the chord.

    A `roundness` of 2 is an ellipse and 1 a straight cut. Closing towards more than 1 rakes the tip.
    """
    start = (1 - over) * surface.y[-1]
    surface = _with_sections(
        surface, start + over * surface.y[-1] * np.sin(np.linspace(0, np.pi / 2, 9)[:-1])
    )
    out = np.clip((surface.y - start) / (surface.y[-1] - start), 0, 1)
    lost = surface.chord * (1 - end) * (1 - (1 - out**roundness) ** (1 / roundness))
    return replace(surface, leading_edge=surface.leading_edge + towards * lost, chord=surface.chord - lost)


def with_aspect_ratio(surface: Surface, aspect_ratio: float) -> Surface:
    """With chords scaled about their quarter points, which keeps span and sweep."""
    chord = surface.chord * surface.span**2 / surface.area / aspect_ratio
    return replace(surface, leading_edge=surface.leading_edge + (surface.chord - chord) / 4, chord=chord)


def centred_at(surface: Surface, x: float) -> Surface:
    """With the mean chord's quarter point at `x`."""
    return surface.shifted(x - surface.quarter_chord)


def starting_at(surface: Surface, x: float) -> Surface:
    return surface.shifted(x - surface.leading_edge.min())


def ending_at(surface: Surface, x: float) -> Surface:
    """With its rearmost point at `x`, or as near as leaves the root well on a fuselage that ends at 1."""
    rearmost = (surface.leading_edge + surface.chord).max()
    return surface.shifted(min(x - rearmost, 0.985 - surface.leading_edge[0] - 0.2 * surface.chord[0]))


def _with_sections(surface: Surface, more: ArrayLike) -> Surface:
    y = np.unique(np.r_[surface.y, more].round(9))
    leading_edge, chord = (
        np.interp(y, surface.y, values) for values in (surface.leading_edge, surface.chord)
    )
    return replace(surface, y=y, leading_edge=leading_edge, chord=chord)
