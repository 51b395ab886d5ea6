"""The curves that show a report how aircraft differ: span loading, drag polar, and drag rise or glide."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from aerogen.errors import EvaluationError
from aerogen.evaluators.aircraft.aerodynamics import Aerodynamics, SteadyFlight, failing_if_degenerate
from aerogen.evaluators.aircraft.limits import TRANSONIC
from aerogen.evaluators.aircraft.settings import AircraftSettings
from aerogen.evaluators.aircraft.sizing import SizedAircraft
from aerogen.evaluators.aircraft.strips import Role
from aerogen.evaluators.evaluator import Curve, Plot
from aerogen.shapes.kind import Array

Given = TypeVar("Given")
Found = TypeVar("Found")
MACH_STEPS = np.array([-0.25, -0.2, -0.15, -0.11, -0.08, -0.06, -0.04, -0.02, 0, 0.015, 0.03, 0.045, 0.06])


class PlottedAircraft:
    """One aircraft at the study's first point."""

    def __init__(self, aerodynamics: Aerodynamics) -> None:
        self.aero, settings = aerodynamics, aerodynamics.settings
        self.sized = SizedAircraft(aerodynamics) if settings.has_mission else None
        self.at: SteadyFlight = (
            self.sized.condition(0) if self.sized else self.aero.untrimmed(settings.points[0])
        )

    def span_loading(self) -> Curve:
        strips, wing = self.aero.strips, self.aero.airframe.wing
        return self._along_span(
            self.at.loading.at(self.at.lift) / strips.width / 2 * wing.span / self.aero.area
        )

    def section_lift(self) -> Curve:
        return self._along_span(self.at.loading.at(self.at.lift) / self.aero.strips.area)

    def drag_polar(self) -> Curve:
        aero, at = self.aero, self.at
        stall = aero.clean_stall_lift(at)
        lifts = np.linspace(0, 1.35 * abs(at.lift) if at.loading.mach > TRANSONIC and at.lift else stall, 30)
        cd, own = (aero.drag.at(at.loading, each, at.reynolds_per_metre).total for each in (lifts, at.lift))
        return Curve(cd / aero.area, lifts / aero.area, [(own / aero.area, at.lift / aero.area)])

    def drag_rise(self) -> Curve:
        aero, at = self.aero, self.at
        machs = np.unique(np.minimum(at.loading.mach + MACH_STEPS, 0.95))
        trims = [aero.trim(float(mach)) for mach in machs]
        loadings = [trim.about(at.centre) if self.sized else trim.untrimmed() for trim in trims]
        cd = np.array([aero.drag.at(each, at.lift, at.reynolds_per_metre).total for each in loadings])
        return Curve(
            machs, cd / aero.area, [(at.loading.mach, np.interp(at.loading.mach, machs, cd) / aero.area)]
        )

    def speed_polar(self) -> Curve:
        assert self.sized is not None
        mission = self.sized.missions[0]
        own = (mission.flight.speed, mission.flight.speed * mission.drag.total / mission.lift)
        return Curve(*self.sized.speed_polar(), [own])

    def _along_span(self, values: Array) -> Curve:
        """Over the wing, and on along its first winglet as if that lay flat."""
        strips = self.aero.strips
        shown = strips.of(Role.WING) | (strips.of(Role.WINGLET) & (strips.surface == 1))
        width = strips.width[shown]
        return Curve(np.cumsum(width) - (1 - strips.middle[shown]) * width, values[shown])


def or_reason(function: Callable[[Given], Found], design: Given) -> Found | str:
    """Returns `function(design)` or, if the design cannot be analysed, a sentence that says why."""
    try:
        with failing_if_degenerate():
            return function(design)
    except EvaluationError as error:
        return f"It failed: {error}."


def plots(
    designs: Sequence[PlottedAircraft | str], settings: AircraftSettings, *, to_scale: bool
) -> list[Plot]:
    """A design that could not be analysed is the sentence that says why."""
    first = settings.points[0]
    where = f" at {first.name}" if len(settings.points) > 1 else ""
    state = "trimmed in cruise" if settings.has_mission else "untrimmed"
    note = f"By the aircraft evaluator, {state}{where}, at Mach {first.mach:.2g}."
    span = f"distance along the wing and winglet ({'m' if to_scale else 'lengths'})"

    def plot(title: str, x: str, y: str, curve: Callable[[PlottedAircraft], Curve], more: str = "") -> Plot:
        curves = [design if isinstance(design, str) else or_reason(curve, design) for design in designs]
        sink = curve is PlottedAircraft.speed_polar
        return Plot(title=title, x_label=x, y_label=y, note=note + more, curves=curves, downwards=sink)

    own_area = " Each design's coefficients are on its own reference area."
    found = [
        plot("Span loading", span, "cl c / mean chord", PlottedAircraft.span_loading),
        plot("Section lift", span, "cl", PlottedAircraft.section_lift),
        plot("Drag polar", "CD", "CL", PlottedAircraft.drag_polar, own_area),
    ]
    if first.mach > TRANSONIC:
        more = " Lift coefficient and Reynolds number are held at the design point's."
        found.append(plot("Drag rise", "Mach number", "CD", PlottedAircraft.drag_rise, more))
    elif settings.has_mission and not settings.burns_fuel:
        found.append(plot("Speed polar", "speed (m/s)", "sink in a glide (m/s)", PlottedAircraft.speed_polar))
    return found
