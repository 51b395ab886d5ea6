"""The greatest usable lift: before buffet in cruise, and before the stall, clean or with flaps down.

Each ends when the most heavily loaded part of the wing reaches its sections' limit, so a wing that stalls
at its tips, and pitches up, gets no credit for lift beyond that. Lifts are over the dynamic pressure, in m².
"""

from dataclasses import dataclass

import numpy as np

from aerogen.evaluators.aircraft.sections import StripSections
from aerogen.evaluators.aircraft.strips import Role, Strips
from aerogen.evaluators.aircraft.trim import Loading, Trim, at_lift
from aerogen.shapes.kind import Array

FLAP_SPAN = 0.75  # flaps reach from the fuselage to this share of the span, and ailerons lie beyond
AILERON_END = 0.92  # of the span. A raked or rounded tip beyond it may stall, with little loss
FLAP_CENTRE = 0.6  # of the chord, where their lift acts
BUFFET_DELAY = 0.025  # the Mach number by which buffet follows drag divergence
SOFTNESS = 0.04  # in lift coefficient, of the smooth maximum over the span
WINGS = (Role.WING, Role.OTHER_WING)


@dataclass(frozen=True)
class HighLift:
    """The stall with flaps down."""

    lift: float  # trimmed
    flaps: float  # their part of it
    forward_limit: float  # the foremost centre of gravity at which the control can trim it


def stall_lift(
    strips: Strips, loading: Loading, limits: Array, inner: float = 0, outer: float = AILERON_END
) -> float:
    """The lift at which the wing, between two shares of its span, reaches its sections' `limits`.

    Strips count by their width: a slender outer wing has little area, but takes the aileron with it.
    """
    wings = strips.of(*WINGS)
    share = strips.between(*strips.y[wings].max() * np.array([inner, outer]))
    return _limiting_lift(strips, loading, limits, wings * share * strips.width * strips.exposed)


def tip_stall_margin(strips: Strips, loading: Loading, limits: Array) -> float:
    """By how much the lift that stalls the ailerons exceeds that which stalls the wing inboard of them."""
    return (
        stall_lift(strips, loading, limits, inner=FLAP_SPAN)
        / stall_lift(strips, loading, limits, outer=FLAP_SPAN)
        - 1
    )


def buffet_lift(sections: StripSections, loading: Loading, reynolds_per_metre: float) -> float:
    """The lift at which sections are just past drag divergence, or stall if that comes first."""
    strips = sections.strips
    both = [sections.divergence_lift(loading.mach - BUFFET_DELAY), sections.greatest_lift(reynolds_per_metre)]
    limits = -SOFTNESS * np.logaddexp(*np.divide(both, -SOFTNESS))
    return _limiting_lift(strips, loading, limits, strips.of(*WINGS) * strips.area * strips.exposed)


def high_lift(trim: Trim, limits: Array, centre_of_gravity: float, flap_lift: float) -> HighLift:
    """Flaps add their lift to that of the clean stall, and the control balances their moment."""
    strips = trim.lattice.strips
    wing = strips.of(Role.WING)
    flapped = wing * np.maximum(strips.between(0, FLAP_SPAN * strips.y[wing].max()) + strips.exposed - 1, 0)
    flaps = 0.9 * flap_lift * flapped * strips.area * np.cos(strips.sweep)  # Raymer, equation 12.21
    added, moment = float(flaps.sum()), float(flaps @ (strips.x(FLAP_CENTRE) - centre_of_gravity))

    # To the rest of the aircraft, the flaps' moment is a centre of gravity that is further forward.
    clean = stall_lift(strips, trim.about(centre_of_gravity), limits)
    effective_centre = centre_of_gravity - moment / clean
    loading = trim.about(effective_centre)
    clean = stall_lift(strips, loading, limits)
    use, ahead = (
        float(at_lift(each.control_use, clean)) for each in (loading, trim.about(effective_centre - 1))
    )
    spare = (np.sign(ahead - use) - use) / (ahead - use)  # metres, since the control's use is linear in them
    return HighLift(clean + added, added, centre_of_gravity - spare * clean / (clean + added))


def _limiting_lift(strips: Strips, loading: Loading, limits: Array, weights: Array) -> float:
    """Newton's method on a smooth, weighted maximum of how far each strip is beyond its limit."""
    counted = weights > 0
    rest, rate = loading.strips[:, counted] / strips.area[counted]
    excess, weights = rest - limits[counted], weights[counted] / weights.sum()
    least = 0.05 * strips.area[strips.of(Role.WING)].sum()  # for a wing that is past its limit at any lift
    lift = max(-(weights @ excess) / max(weights @ rate, 1e-12), least)
    for _ in range(20):
        beyond = (excess + lift * rate) / SOFTNESS
        peak = beyond.max()
        shares = weights * np.exp(beyond - peak)
        step = SOFTNESS * (peak + np.log(shares.sum())) * shares.sum() / (shares @ rate)
        if step < 1e-10 * lift or lift == least:
            break
        lift = max(lift - step, least)
    return float(lift)
