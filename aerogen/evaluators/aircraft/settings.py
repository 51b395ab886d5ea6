"""The aircraft evaluator's settings: their limits, and the defaults that follow from the mission."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from aerogen.errors import InputError, unknown
from aerogen.evaluators.aircraft import points
from aerogen.evaluators.aircraft.points import FlightPoint, points_from
from aerogen.evaluators.aircraft.propulsion import ENGINE_TYPES, EngineType
from aerogen.evaluators.evaluator import number_within
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.configuration import OVERRIDES, Configuration

CHOICES = {
    "engine_type": tuple(ENGINE_TYPES),
    "engine_mount": ("wing", "fuselage", "buried"),
    "boundary_layer": ("turbulent", "laminar", "inviscid"),
}
# Each setting's least and greatest value, and the hint for a value outside them.
LIMITS = {
    "reserve_minutes": (0, 600, "of further cruise"),
    "static_margin": (-0.2, 0.5, "a share of the mean chord"),
    "engines": (0, 8, "how many"),
    "nacelle_diameter": (0.01, 6, "metres"),
    "nacelle_fineness": (1, 8, "length over diameter"),
    "consumption_per_hour": (0.01, 3, "weight of fuel an hour over thrust"),
    "battery_wh_per_kg": (20, 2000, "the pack's usable energy"),
    "drive_efficiency": (0.1, 1, "thrust power over battery power"),
    "wing_thickness": (0.03, 0.25, "a share of the chord"),
    "tail_thickness": (0.03, 0.25, "a share of the chord"),
    "washout_deg": (-5, 10, "degrees"),
    "section_moment": (-0.25, 0.1, "a pitching moment coefficient"),
    "korn_factor": (0.8, 1.0, "0.87 for NACA 6-series sections, 0.95 for supercritical ones"),
    "flap_lift": (0, 3, "the rise in section lift coefficient"),
    "slat_lift": (0, 1.2, "the rise in section lift coefficient"),
    "fin_volume": (0, 0.2, "a volume coefficient"),
    "excrescence": (0, 2, "a share of the friction and form drag"),
    "furnishing_ratio": (0, 5, "kilograms for each kilogram of payload"),
    "wing_mass_factor": (0.3, 3, "1 for aluminium"),
    "reference_area": (1e-6, 1e5, "m², of both halves"),
    "reference_chord": (1e-4, 1e3, "metres"),
    "moment_x": (-1e3, 1e3, "metres behind the nose"),
}
REFERENCES = ("reference_area", "reference_chord", "moment_x")
# Defaults for aircraft with a turbofan, a turboprop, a piston engine, an electric motor and no engine.
BY_ENGINE_TYPE = {
    "reserve_minutes": (75, 60, 45, 10, 0),
    "section_moment": (-0.10, None, None, None, None),  # a supercritical section's, or else the camber's
    "flap_lift": (1.75, 1.7, 0.6, 0.0, 0.0),
    "slat_lift": (0.5, 0.0, 0.0, 0.0, 0.0),
    "excrescence": (0.07, 0.2, 0.6, 0.25, 0.05),
    "furnishing_ratio": (0.52, 0.5, 0.25, 0.1, 0.1),
    "boundary_layer": ("turbulent", "turbulent", "turbulent", "laminar", "laminar"),
}
USUAL_FINENESS, USUAL_FIN_VOLUME = (1.9, 4.0, 2.5, 2.5, 2.5), (0.075, 0.075, 0.04, 0.04, 0.02)
# A wing that must trim itself gives up flaps, rear-loaded sections, and the Mach number that those buy. Its
# long chord makes a smaller static margin the same distance.
TAILLESS = {"section_moment": 0.0, "korn_factor": 0.90, "static_margin": 0.05, "flap_lift": 0.0}
# Without a mission, the airframe is taken as CFD would see it.
BARE = {"section_moment": None, "excrescence": 0.0, "boundary_layer": "turbulent"}


@dataclass(frozen=True, kw_only=True)
class AircraftSettings:
    """The settings with their defaults filled in by `settings_from`. docs/evaluator.md describes them."""

    points: tuple[FlightPoint, ...]
    configuration: Configuration
    engine_type: str
    reserve_minutes: float
    section_moment: float | None
    flap_lift: float
    slat_lift: float
    excrescence: float
    furnishing_ratio: float
    boundary_layer: str
    static_margin: float = 0.15
    korn_factor: float = 0.95
    own_divergence: bool = True  # whether a wing's real sections, and not `korn_factor`, set its drag rise
    wing_mass_factor: float = 1.0
    consumption_per_hour: float | None = None  # without it, the engine type's at this flight condition
    battery_wh_per_kg: float = 160.0
    drive_efficiency: float = 0.6
    reference_area: float | None = None
    reference_chord: float | None = None
    moment_x: float | None = None

    @property
    def has_mission(self) -> bool:
        return self.points[0].is_mission

    @property
    def engine(self) -> EngineType:
        return ENGINE_TYPES[self.engine_type]

    @property
    def burns_fuel(self) -> bool:
        return self.engine_type not in ("electric", "none")

    @property
    def payload(self) -> float:
        """The greatest of any mission, for which the aircraft is built."""
        return max(point.payload for point in self.points)

    def highest(self, point: FlightPoint) -> float:
        return self.engine.ceiling if point.altitude is None else point.altitude

    def engine_count(self, airframe: Airframe) -> int:
        """An airframe with no nacelles has one propeller, or two jets, inside its body."""
        own = sum(1 + nacelle.mirrored for nacelle in airframe.nacelles)
        if self.engine_type == "none":
            return 0
        return self.configuration.engines or own or (1 if self.engine.propeller else 2)


def settings_from(
    table: Mapping[str, Any], *, tailless: bool = False, real_sections: bool = False
) -> AircraftSettings:
    own = {name: value for name, value in table.items() if name not in (*points.LIMITS, "points")}
    given = {name: _checked(name, value) for name, value in own.items()}
    if given.get("engines") == 0:
        given.setdefault("engine_type", "none")
    powered = given.get("engine_type") != "none"
    if powered == (given.get("engines", int(powered)) == 0):
        raise InputError('engines = 0 and engine_type = "none" both mean a glider, so they must agree.')
    conditions = points_from(table, powered=powered)
    mach = conditions[0].mach
    usual_type = "piston" if mach < 0.3 else "turboprop" if mach < 0.6 else "turbofan"
    column = CHOICES["engine_type"].index(given.setdefault("engine_type", usual_type))
    configuration = Configuration(
        **{name: given.pop(name) for name in OVERRIDES if name in given},
        # Faster aircraft have thinner wings (Raymer, Aircraft Design, chapter 4).
        usual_thickness=float(np.interp(mach, [0.55, 0.78, 0.85], [0.15, 0.115, 0.10])),
        usual_fineness=USUAL_FINENESS[column],
        usual_fin_volume=USUAL_FIN_VOLUME[column],
        usual_engines=2 if powered else 0,
    )
    defaults: dict[str, Any] = {name: values[column] for name, values in BY_ENGINE_TYPE.items()}
    defaults |= BARE if not conditions[0].is_mission else TAILLESS if tailless else {}
    defaults["own_divergence"] = "korn_factor" not in given
    if real_sections:
        defaults["section_moment"] = None
    settings = AircraftSettings(points=conditions, configuration=configuration, **defaults | given)
    if settings.has_mission and not settings.burns_fuel and any(p.altitude is None for p in conditions):
        raise InputError('altitude = "best" is the one that needs least fuel, so it needs a fuel engine.')
    if settings.has_mission and settings.boundary_layer == "inviscid":
        raise InputError(
            'boundary_layer = "inviscid" is for a point with cl or alpha_deg, not for a mission.'
        )
    if settings.has_mission and (fixed := [name for name in REFERENCES if name in given]):
        raise InputError(f"{fixed[0]} is for a point with cl or alpha_deg. A mission's are the wing's own.")
    return settings


def _checked(name: str, value: Any) -> Any:
    if name in CHOICES:
        if value not in CHOICES[name]:
            raise unknown(name, str(value), CHOICES[name])
        return value
    if name not in LIMITS:
        raise unknown("aircraft evaluator setting", name, [*points.LIMITS, "points", *LIMITS, *CHOICES])
    what = f"The aircraft evaluator's {name}"
    return number_within(value, *LIMITS[name], what=what, whole=name == "engines")
