"""Sizes an aircraft for its missions, flies each of them, and finds its low-speed performance."""

import numpy as np
from scipy.interpolate import CubicSpline

from aerogen.errors import EvaluationError
from aerogen.evaluators.aircraft import airfield
from aerogen.evaluators.aircraft.aerodynamics import Aerodynamics, SteadyFlight
from aerogen.evaluators.aircraft.flight import GRAVITY, flight_at, speed_for
from aerogen.evaluators.aircraft.lift_limits import high_lift, tip_stall_margin
from aerogen.evaluators.aircraft.masses import Masses, MassModel
from aerogen.evaluators.aircraft.mission import Cruise, Mission
from aerogen.evaluators.aircraft.outputs import EMPTY_PARTS
from aerogen.evaluators.aircraft.trim import at_lift
from aerogen.shapes.kind import Array

APPROACH_MACH = 0.2
INCOMPRESSIBLE = 0.3  # below this Mach number, the cruise's lattice serves on the runway too
AFT_MARGIN = 1 / 3  # the share of the static margin that is left with the centre of gravity at its aft limit
POLAR_LIFTS = np.linspace(0.2, 0.92, 12)  # over the stall's


class SizedAircraft:
    """One aircraft, heavy enough for the most demanding of the missions, and its flight on each."""

    def __init__(self, aerodynamics: Aerodynamics) -> None:
        self.aerodynamics = aero = aerodynamics
        self.airframe, self.settings = airframe, settings = aero.airframe, aero.settings
        # The centre of gravity follows from the first point, and every point is trimmed about it.
        self.neutral_point = aero.trim(settings.points[0].mach).neutral_point
        self.centre = self.neutral_point - settings.static_margin * airframe.wing.mean_chord
        fastest = aero.trim(max(point.mach for point in settings.points))
        self._model = model = MassModel(airframe, fastest, self.centre, settings)
        self._cruises = [
            Cruise(point, aero.trim(point.mach).about(self.centre), aero.sections, aero.drag, model, settings)
            for point in settings.points
        ]
        alone = [self._flown(cruise, None) for cruise in self._cruises]
        self.masses = max((mission.masses for mission in alone), key=lambda masses: masses.empty)
        self.missions = [
            mission if mission.masses is self.masses else self._flown(cruise, self.masses)
            for cruise, mission in zip(self._cruises, alone, strict=True)
        ]

    def condition(self, number: int) -> SteadyFlight:
        mission = self.missions[number]
        loading = self._cruises[number].loading
        return SteadyFlight(loading, mission.lift, mission.flight.reynolds_per_metre, self.centre)

    def mission_outputs(self, number: int, tank_volume: float) -> dict[str, float]:
        cruise, mission, settings = self._cruises[number], self.missions[number], self.settings
        power = mission.drag.total * mission.flight.dynamic_pressure * mission.flight.speed
        outputs = {
            **self.aerodynamics.drag_outputs(mission.lift, mission.drag),
            "takeoff_mass": mission.takeoff_mass,
            "payload_mass": mission.point.payload,
            "trim_load": float(at_lift(cruise.loading.control_lift, mission.lift)) / mission.lift,
        }
        if settings.engine_type == "none":
            return outputs | {"sink_rate": power / (mission.takeoff_mass * GRAVITY)}
        if settings.engine_type == "electric":
            return outputs | {
                "battery_mass": mission.battery,
                "cruise_power": power / settings.drive_efficiency,
            }
        return outputs | {
            "fuel_mass": mission.fuel,
            "trip_fuel_mass": mission.trip_fuel,
            "fuel_volume_margin": tank_volume * settings.engine.fuel_density / mission.fuel - 1,
            "buffet_load_factor": cruise.buffet_load_factor(mission),
            "cruise_altitude": mission.flight.altitude,
        }

    def outputs(self) -> dict[str, float]:
        """Returns the outputs that belong to the aircraft, whichever mission it flies."""
        return {
            **{
                name: getattr(self.masses, name.removesuffix("_mass"))
                for name in ("empty_mass", *EMPTY_PARTS)
            },
            "gust_load_factor": self.masses.gust_load_factor,
            "neutral_point": self.neutral_point,
            "centre_of_gravity": self.centre,
            **self._model.balance(self.masses),
            **self.aerodynamics.derivatives(self.condition(0)),
            **self._low_speed(),
            **({} if self.settings.burns_fuel else self._best_glide()),
        }

    def speed_polar(self) -> tuple[Array, Array]:
        """Speeds and their rates of sink in a glide, at the first mission's mass and altitude."""
        aero, at, flight = self.aerodynamics, self.condition(0), self.missions[0].flight
        lifts = POLAR_LIFTS * aero.clean_stall_lift(at)
        speeds = flight.speed * np.sqrt(at.lift / lifts)
        drag = aero.drag.at(at.loading, lifts, at.reynolds_per_metre * speeds / flight.speed)
        return speeds[::-1], (speeds * drag.total / lifts)[::-1]

    def _best_glide(self) -> dict[str, float]:
        speeds, sinks = self.speed_polar()
        speed, slope = _least(speeds, sinks / speeds)
        return {
            "best_lift_to_drag": 1 / slope,
            "best_glide_speed": speed,
            "least_sink_rate": _least(speeds, sinks)[1],
        }

    def _low_speed(self) -> dict[str, float]:
        """Returns the stall and runway outputs, with a forward centre of gravity and the greatest masses."""
        aero, settings, forward = self.aerodynamics, self.settings, self._model.forward
        mach, wing = settings.points[0].mach, self.airframe.wing
        trim = aero.trim(mach if mach < INCOMPRESSIBLE else APPROACH_MACH)
        landing_mass = max(mission.takeoff_mass - mission.trip_fuel for mission in self.missions)
        air = flight_at(1, 0)  # the Reynolds number needs only a rough stall speed
        rough_lift = (1.3 + 0.6 * settings.flap_lift + settings.slat_lift) * wing.area
        reynolds_per_metre = air.reynolds_per_metre * speed_for(landing_mass, rough_lift) / air.speed
        limits = aero.sections.greatest_lift(reynolds_per_metre, settings.slat_lift)
        stall = high_lift(trim, limits, forward, settings.flap_lift)
        aft_limit = self.neutral_point - AFT_MARGIN * (self.neutral_point - self.centre)
        loading = trim.about(self.centre)
        outputs = {
            **airfield.landing(landing_mass, stall, settings),
            "cl_max": stall.lift / wing.area,
            "cg_range": aft_limit - stall.forward_limit,
            "tip_stall_margin": tip_stall_margin(aero.strips, loading, limits),
        }
        if settings.engine_type == "none":
            return outputs
        stall = high_lift(trim, limits, forward, airfield.TAKEOFF_FLAP * settings.flap_lift)
        clean_drag = aero.drag.at(loading, airfield.climb_lift(stall) - stall.flaps, reynolds_per_metre)
        induced = aero.drag.at(loading, airfield.climb_lift(stall), reynolds_per_metre).induced
        drag = float(clean_drag.friction + clean_drag.form + induced)
        return outputs | airfield.takeoff(
            self.airframe, aero.strips, self.masses, stall, drag, self.centre, settings
        )

    def _flown(self, cruise: Cruise, masses: Masses | None) -> Mission:
        try:
            return cruise.fly(masses)
        except EvaluationError as error:
            if len(self.settings.points) == 1:
                raise
            raise EvaluationError(f"at {cruise.point.name}, {error}") from None


def _least(x: Array, y: Array) -> tuple[float, float]:
    """Where a spline through the points is lowest, and its value there."""
    spline = CubicSpline(x, y)
    places = np.r_[x[0], spline.derivative().roots(extrapolate=False), x[-1]]
    return float(places[spline(places).argmin()]), float(spline(places).min())
