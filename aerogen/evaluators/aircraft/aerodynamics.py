"""An airframe's aerodynamics at a given lift or angle of attack, with no mission and no trim."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from aerogen.errors import EvaluationError
from aerogen.evaluators.aircraft.drag import Drag, DragModel
from aerogen.evaluators.aircraft.flight import flight_at
from aerogen.evaluators.aircraft.lateral import sideslip_derivatives
from aerogen.evaluators.aircraft.lift_limits import stall_lift
from aerogen.evaluators.aircraft.points import FlightPoint
from aerogen.evaluators.aircraft.real_sections import RealSections
from aerogen.evaluators.aircraft.sections import StripSections
from aerogen.evaluators.aircraft.settings import AircraftSettings
from aerogen.evaluators.aircraft.strips import Role, strips_of
from aerogen.evaluators.aircraft.trim import Loading, Trim, at_lift
from aerogen.shapes.aircraft.airframe import Airframe


@contextmanager
def failing_if_degenerate() -> Iterator[None]:
    """Turns the numerical errors that a degenerate airframe causes into an `EvaluationError`."""
    try:
        with np.errstate(divide="raise", invalid="raise"):
            yield
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        raise EvaluationError(f"its lifting surfaces overlap or have no size ({error})") from error


@dataclass(frozen=True)
class SteadyFlight:
    """An airframe at one point, and the centre about which it is trimmed or its moments are taken."""

    loading: Loading
    lift: float  # over the dynamic pressure, in m²
    reynolds_per_metre: float
    centre: float


class Aerodynamics:
    """An airframe's strips and drag, and its lattice at each Mach number that is asked for."""

    def __init__(self, airframe: Airframe, settings: AircraftSettings) -> None:
        self.airframe, self.settings, self.strips = airframe, settings, strips_of(airframe)
        self.area = settings.reference_area or airframe.wing.area
        self.chord = settings.reference_chord or airframe.wing.mean_chord
        flow: dict[str, Any] = {
            "boundary_layer": settings.boundary_layer,
            "korn_factor": settings.korn_factor,
        }
        self.sections = (
            RealSections(self.strips, airframe.wing, **flow, own_divergence=settings.own_divergence)
            if airframe.wing.sections.size
            else StripSections(self.strips, **flow)
        )
        self._trims: dict[float, Trim] = {}
        vortex = self.trim(settings.points[0].mach).lattice.drag_matrix()
        self.drag = DragModel(airframe, self.sections, vortex, excrescence=settings.excrescence)

    def trim(self, mach: float) -> Trim:
        if mach not in self._trims:
            moment = self.settings.section_moment
            self._trims[mach] = Trim(self.airframe, self.strips, mach=mach, section_moment=moment)
        return self._trims[mach]

    def untrimmed(self, point: FlightPoint) -> SteadyFlight:
        loading, centre = self.trim(point.mach).untrimmed(), self.settings.moment_x
        if point.alpha_deg is None:
            lift = self.area * (point.cl or 0.0)
        else:
            lift = float((np.radians(point.alpha_deg) - loading.angle[0]) / loading.angle[1])
        if point.reynolds:
            reynolds_per_metre = point.reynolds / self.chord
        else:
            reynolds_per_metre = flight_at(point.mach, point.altitude or 0).reynolds_per_metre
        centre = self.airframe.wing.quarter_chord if centre is None else centre
        return SteadyFlight(loading, lift, reynolds_per_metre, centre)

    def outputs_at(self, point: FlightPoint) -> dict[str, float]:
        at, strips = self.untrimmed(point), self.strips
        wing_loads = at.loading.at(at.lift) * strips.of(Role.WING, Role.WINGLET)
        height = strips.at_middle(strips.z) - self.airframe.wing.z[0]
        arm = strips.at_middle(strips.y) * strips.normal[1] - height * strips.normal[0]
        return {
            **self.drag_outputs(at.lift, self.drag.at(at.loading, at.lift, at.reynolds_per_metre)),
            "cm": (float(at_lift(at.loading.moment, at.lift)) + at.centre * at.lift)
            / (self.area * self.chord),
            "alpha_deg": np.degrees(at_lift(at.loading.angle, at.lift)),
            "root_bending": wing_loads @ arm / 2 / (self.area * self.chord),
            "stall_margin": 1 - abs(at.lift) / self.clean_stall_lift(at),
            **self.derivatives(at),
        }

    def clean_stall_lift(self, at: SteadyFlight) -> float:
        """The lift over the dynamic pressure, in m², at which the wing stalls with no flaps or slats."""
        return stall_lift(self.strips, at.loading, self.sections.greatest_lift(at.reynolds_per_metre))

    def drag_outputs(self, lift: float, drag: Drag) -> dict[str, float]:
        ideal = lift**2 / (np.pi * (2 * self.strips.y.max()) ** 2)
        return {
            "lift_to_drag": lift / drag.total,
            "cl": lift / self.area,
            "cd": drag.total / self.area,
            **{f"cd_{name}": part / self.area for name, part in vars(drag).items()},
            "span_efficiency": ideal / max(drag.induced, 1e-300),
        }

    def derivatives(self, at: SteadyFlight) -> dict[str, float]:
        trim = self.trim(at.loading.mach)
        lateral = sideslip_derivatives(self.airframe, trim.lattice, at.loading, at.lift, at.centre)
        return {
            "cl_alpha": trim.lift_slope / self.area,
            "cm_alpha": trim.lift_slope / self.area * (at.centre - trim.neutral_point) / self.chord,
            **{name: value * self.airframe.wing.area / self.area for name, value in lateral.items()},
        }
