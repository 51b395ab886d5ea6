"""Breguet's fuel for the mission, and the take-off mass at which the aircraft carries just that."""

from dataclasses import dataclass

import numpy as np

from aerogen.errors import EvaluationError
from aerogen.evaluators.aircraft.drag import Drag, Polar
from aerogen.evaluators.aircraft.flight import GRAVITY
from aerogen.evaluators.aircraft.masses import Masses, MassModel
from aerogen.evaluators.aircraft.settings import Settings

GROUND_FUEL = 0.005  # of the take-off mass, for taxiing, take-off and landing
CONTINGENCY = 0.05  # of the trip's fuel
TOLERANCE, MOST_STEPS = 1e-8, 30


@dataclass(frozen=True)
class Mission:
    """The aircraft at one guess of its mass half way through the cruise, where its drag is taken."""

    lift: float  # over the dynamic pressure, as is the drag
    drag: Drag
    masses: Masses
    takeoff_mass: float
    trip_fuel: float
    reserve_fuel: float

    @property
    def fuel(self) -> float:
        return self.trip_fuel + self.reserve_fuel

    @property
    def overweight(self) -> float:
        """What the parts and the fuel weigh beyond the take-off mass, as a share of it."""
        return (self.masses.zero_fuel + self.fuel) / self.takeoff_mass - 1


def close_mass_loop(polar: Polar, model: MassModel, settings: Settings) -> Mission:
    """The lightest aircraft that carries its own parts and fuel.

    The excess is convex in the reciprocal of the mass, so secant steps from too light an aircraft approach
    the first root from one side, and an excess that stops falling shows that there is none.
    """
    masses = [settings.payload, 1.1 * settings.payload]
    before = _fly(masses[0], polar, model, settings)
    for _ in range(MOST_STEPS):
        mission = _fly(masses[-1], polar, model, settings)
        if abs(mission.overweight) < TOLERANCE:
            return mission
        slope = (mission.overweight - before.overweight) / np.log(masses[-1] / masses[-2])
        if not slope < 0:
            break
        masses.append(masses[-1] * np.exp(min(-mission.overweight / slope, 0.7)))
        before = mission
    best = min(before, mission, key=lambda guess: guess.overweight)
    raise EvaluationError(
        f"the mass loop does not close: at its best, with L/D {best.lift / best.drag.total:.1f} "
        f"({best.drag.wave / best.drag.total:.0%} of the drag is wave drag), fuel is "
        f"{best.fuel / best.takeoff_mass:.0%} of the take-off mass and the empty aircraft "
        f"{best.masses.empty / best.takeoff_mass:.0%}, which leaves too little for the payload"
    )


def _fly(cruise_mass: float, polar: Polar, model: MassModel, settings: Settings) -> Mission:
    flight = settings.flight
    lift = cruise_mass * GRAVITY / flight.dynamic_pressure
    drag = polar.at(lift)
    lift_to_drag = lift / drag.total
    burn = (settings.consumption_per_hour or settings.engine.consumption_per_hour(flight)) / 3600  # 1/s
    # The climb costs the work of reaching the cruise's energy height (Torenbeek, Advanced Aircraft Design).
    height = settings.altitude + flight.speed**2 / (2 * GRAVITY)
    trip = GROUND_FUEL + burn / flight.speed * (1000 * settings.range_km / lift_to_drag + height)
    reserve = burn * 60 * settings.reserve_minutes / lift_to_drag
    takeoff_mass, landing_mass = cruise_mass * np.exp([trip / 2, -trip / 2])
    trip_fuel = float(takeoff_mass - landing_mass)
    reserve_fuel = float(CONTINGENCY * trip_fuel - landing_mass * np.expm1(-reserve))
    masses = model.at(takeoff_mass, lift_to_drag)
    return Mission(lift, drag, masses, float(takeoff_mass), trip_fuel, reserve_fuel)
