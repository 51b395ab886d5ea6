"""The mass of each part, where it lies, and the ballast that puts the centre of gravity where it must be."""

from dataclasses import dataclass

import numpy as np

from aerogen.evaluators.aircraft.bodies import skin_centre, volume_centre
from aerogen.evaluators.aircraft.flight import SEA_LEVEL_DENSITY
from aerogen.evaluators.aircraft.settings import Settings
from aerogen.evaluators.aircraft.structure import Beam, body_mass, tail_mass, wing_mass
from aerogen.shapes.aircraft.airframe import Airframe, Surface
from aerogen.shapes.kind import Array

GEAR_SHARE, SYSTEMS_SHARE = 0.04, 0.06  # of the take-off mass
DIVE_MARGIN = 1.45  # dive speed over the cruise's, as equivalent airspeeds
# Shares of the fuselage's length.
CABIN_OFFSET = 0.02  # behind the centre of the fuselage's volume, since the nose holds no payload
LAYOUT_FREEDOM = 0.025  # how far the placing of systems and cargo can move the centre of gravity
BALLAST_STATIONS = (0.05, 0.95)


@dataclass(frozen=True)
class Masses:
    """The aircraft without fuel."""

    wing: float
    tail: float  # with canard and fin
    fuselage: float  # with any pods
    engine: float
    equipment: float  # landing gear, systems, furnishings and crew
    ballast: float
    payload: float
    balance_margin: float  # the share of the length by which it could be further out of balance unballasted

    @property
    def empty(self) -> float:
        return self.wing + self.tail + self.fuselage + self.engine + self.equipment + self.ballast

    @property
    def zero_fuel(self) -> float:
        return self.empty + self.payload


class MassModel:
    def __init__(self, airframe: Airframe, beam: Beam, centre_of_gravity: float, settings: Settings) -> None:
        self._airframe, self._beam, self._centre, self._settings = airframe, beam, centre_of_gravity, settings
        flight, fuselage = settings.flight, airframe.fuselage
        dive_speed = DIVE_MARGIN * flight.speed * np.sqrt(flight.density / SEA_LEVEL_DENSITY)
        parts = ((airframe.tail, 2), (airframe.canard, 2), (airframe.fin, 1))
        self._tails = [
            (tail_mass(part, dive_speed, sides=sides), _centre_of(part))
            for part, sides in parts
            if part is not None
        ]
        self._bodies = [
            (count * body_mass(body, dive_speed), skin_centre(body))
            for count, body in [(1, fuselage), *((2, pod) for pod in airframe.pods)]
        ]
        self._wing_area, self._wing_x = airframe.wing.area, _centre_of(airframe.wing)
        self._cabin_x = volume_centre(fuselage) + CABIN_OFFSET * fuselage.length
        self._engine_x = _engine_centre(airframe, settings)

    @property
    def least(self) -> float:
        """What does not grow with the take-off mass, which the aircraft must therefore outweigh."""
        structure = sum(mass for mass, _ in (*self._tails, *self._bodies))
        return structure + (1 + self._settings.furnishing_ratio) * self._settings.payload

    def at(self, takeoff_mass: float, lift_to_drag: float) -> Masses:
        settings = self._settings
        engine = settings.engine.mass(takeoff_mass, lift_to_drag, settings.flight)
        cabin = settings.furnishing_ratio * settings.payload + SYSTEMS_SHARE * takeoff_mass
        gear = GEAR_SHARE * takeoff_mass
        parts = [
            *self._tails,
            *self._bodies,
            (engine, self._engine_x),
            (cabin + settings.payload, self._cabin_x),
            (gear, self._centre),
        ]
        carried = sum(mass for mass, _ in parts)
        wing = wing_mass(self._beam, self._wing_area, takeoff_mass=takeoff_mass, carried_mass=carried)
        wing *= settings.wing_mass_factor
        ballast, margin = self._balance(*np.transpose([*parts, (wing, self._wing_x)]))
        tail, fuselage = (sum(mass for mass, _ in group) for group in (self._tails, self._bodies))
        return Masses(wing, tail, fuselage, engine, cabin + gear, ballast, settings.payload, margin)

    def _balance(self, masses: Array, x: Array) -> tuple[float, float]:
        """Ballast in the nose or the tail for what the layout cannot make up, and the balance margin."""
        fuselage = self._airframe.fuselage
        aft = (masses @ x / masses.sum() - self._centre) / fuselage.length
        margin = float(LAYOUT_FREEDOM - abs(aft))
        arm = np.sign(aft) * (
            (self._centre - fuselage.x[0]) / fuselage.length - BALLAST_STATIONS[int(aft < 0)]
        )
        return float(max(-margin, 0) * masses.sum() / max(arm, 0.01)), margin


def _centre_of(surface: Surface) -> float:
    """At 40 % of the mean chord (Raymer, chapter 15)."""
    return surface.quarter_chord + 0.15 * surface.mean_chord


def _engine_centre(airframe: Airframe, settings: Settings) -> float:
    """An engine without a nacelle is in the nose if it turns a propeller, and otherwise in the rear."""
    fuselage = airframe.fuselage
    inside = fuselage.x[0] + (0.8 if settings.engine_type == "turbofan" else 0.1) * fuselage.length
    podded = [nacelle.x[0] + 0.45 * nacelle.length for nacelle in airframe.nacelles] * 2
    return float(np.mean(podded + [inside] * (settings.engines - len(podded))))
