"""Take-off, the climb that follows it and landing, on a dry runway at sea level on a standard day.

Lifts and drags are over the dynamic pressure, in m².
"""

import math

import numpy as np

from aerogen.evaluators.aircraft.flight import GRAVITY, SEA_LEVEL_DENSITY, speed_for
from aerogen.evaluators.aircraft.lift_limits import HighLift
from aerogen.evaluators.aircraft.masses import Masses
from aerogen.evaluators.aircraft.propulsion import smooth_maximum
from aerogen.evaluators.aircraft.settings import AircraftSettings
from aerogen.evaluators.aircraft.strips import Role, Strips
from aerogen.evaluators.aircraft.structure import CATEGORIES
from aerogen.shapes.aircraft.airframe import Airframe

APPROACH_MARGIN, CLIMB_MARGIN = 1.23, 1.2  # over the stall speed (14 CFR 25.125; Torenbeek's V2)
TAKEOFF_FLAP = 0.4  # of the landing flaps' lift
FLAP_DRAG = 0.025  # at take-off, over the lift that they add
WINDMILL_DRAG = 0.15  # of a dead engine, on its nacelle's frontal area
RUDDER_LIFT = 0.9  # a fin's lift coefficient at full rudder
SCREEN, LANDING_SCREEN = 10.7, 15.2  # m, the heights at which take-off ends and landing begins
REQUIRED_CLIMB = {2: 0.024, 3: 0.027, 4: 0.03}  # in the second segment, by engines (14 CFR 25.121)
LEAST_SLOPE = 0.005  # keeps the distances finite for an aircraft that cannot climb or accelerate


def landing(mass: float, stall: HighLift, settings: AircraftSettings) -> dict[str, float]:
    """The distance is a glide from the screen height, two seconds to flare, and the braking run."""
    speed = APPROACH_MARGIN * speed_for(mass, stall.lift)
    transport = CATEGORIES[settings.engine_type].transport
    glide_deg, braking, usable = (3, 0.4, 0.6) if transport else (5, 0.3, 1.0)  # 14 CFR 121.195
    touchdown = 0.93 * speed
    distance = LANDING_SCREEN / math.tan(math.radians(glide_deg)) + 2 * touchdown
    distance += touchdown**2 / (2 * GRAVITY * braking)
    return {"approach_speed": speed, "landing_field_length": distance / usable}


def climb_lift(stall: HighLift) -> float:
    return stall.lift / CLIMB_MARGIN**2


def takeoff(
    airframe: Airframe,
    strips: Strips,
    masses: Masses,
    stall: HighLift,
    clean_drag: float,
    centre_of_gravity: float,
    settings: AircraftSettings,
) -> dict[str, float]:
    """Returns the take-off outputs. With more than one engine, the outermost fails.

    `stall` is with take-off flap, and `clean_drag` is at its `climb_lift`, without that of the flaps.
    """
    engines, lift = settings.engine_count(airframe), climb_lift(stall)
    speed, weight = speed_for(masses.takeoff_mass, lift), masses.takeoff_mass * GRAVITY
    thrust = masses.engine_size * settings.engine.thrust_to_weight(speed)  # over the weight, as forces below
    drag = (clean_drag + FLAP_DRAG * stall.flaps) / lift
    # Torenbeek's (Synthesis of Subsonic Airplane Design, chapter 5) mean acceleration on the runway, in g.
    mean_thrust = masses.engine_size * settings.engine.thrust_to_weight(0.8 * speed)
    acceleration = _positive(mean_thrust - 0.02 - 0.01 * stall.lift / airframe.wing.area)
    roll = speed**2 / (2 * GRAVITY * acceleration)
    if engines == 1:
        length = roll + speed * math.sqrt(2) + LANDING_SCREEN / _positive(thrust - drag)
        return {"takeoff_field_length": length, "climb_gradient": thrust - drag, "minimum_control_speed": 0}

    dead = max(airframe.nacelles, key=lambda nacelle: nacelle.y, default=None)
    windmill = WINDMILL_DRAG * np.pi * dead.width**2 / 4 / lift if dead else 0.0
    yaw = (thrust / engines + windmill) * (dead.y if dead else 0.0)
    rudder_moment, rudder_drag = _rudder(airframe, strips, centre_of_gravity)
    climb = thrust * (engines - 1) / engines - drag - windmill - rudder_drag * yaw**2 * lift
    spare = climb - REQUIRED_CLIMB[min(engines, 4)]
    # His balanced field length, with the allowance for the pilot's reaction in proportion to the speed.
    balanced = 0.863 / _positive(1 + 2.3 * spare) * (speed**2 / (2 * GRAVITY) + SCREEN)
    balanced = balanced * (1 / acceleration + 2.7) + 2.5 * speed
    return {
        "takeoff_field_length": smooth_maximum(balanced, 1.15 * roll),
        "climb_gradient": climb,
        "minimum_control_speed": math.sqrt(2 * yaw * weight / (SEA_LEVEL_DENSITY * rudder_moment)),
    }


def _rudder(airframe: Airframe, strips: Strips, centre_of_gravity: float) -> tuple[float, float]:
    """The yawing moment at full rudder (m³), and the induced drag over that moment squared.

    Fins, and a V-tail, push sideways. Without them, split ailerons make drag at one tip.
    """
    wing, upright = airframe.wing, strips.of(Role.FIN, Role.TAIL) * strips.normal[0] ** 2 * strips.exposed
    moment = RUDDER_LIFT * abs((upright * strips.area) @ (strips.x(0.4) - centre_of_gravity))
    side_force = RUDDER_LIFT * upright @ strips.area
    height = upright @ (strips.width * (1 + strips.mirrored))
    split = 0.01 * wing.area * 0.4 * wing.span  # a drag coefficient of 0.01, near one tip
    total = math.hypot(moment, split)
    return total, (side_force / total) ** 2 / (np.pi * 1.5 * max(height, 1e-6) ** 2)


def _positive(slope: float) -> float:
    """Returns a smooth maximum of the slope and zero."""
    return (slope + math.hypot(slope, 2 * LEAST_SLOPE)) / 2
