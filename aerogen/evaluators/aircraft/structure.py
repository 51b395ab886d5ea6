"""The design loads, and the masses of wings, tails and bodies. Speeds are equivalent airspeeds."""

from dataclasses import dataclass

import numpy as np

from aerogen.evaluators.aircraft.bodies import wetted_area
from aerogen.evaluators.aircraft.flight import GRAVITY, SEA_LEVEL_DENSITY, Flight
from aerogen.evaluators.aircraft.propulsion import smooth_maximum
from aerogen.evaluators.aircraft.strips import Role, Strips
from aerogen.shapes.aircraft.airframe import Body
from aerogen.shapes.kind import Array

SAFETY_FACTOR = 1.5
SPECIFIC_STRENGTH = 350e6 / 2800  # aluminium's working stress at ultimate load over its density, in N m/kg
BOX_DEPTH = 0.8  # the distance between the covers, over the section's thickness
THINNEST = 0.03  # over the chord: a mesh's wing may have no thickness at all
SHEAR_STRENGTH = 0.5  # over the covers' strength
FORWARD_SWEEP_PENALTY = 3.0  # on the tangent squared: an allowance for stiffness against divergence
# Joints, cut-outs and minimum gauges add to a box's ideal mass, most of all in a small one. The exponent is
# fitted to the commonly quoted wing masses of aircraft from 1 to 320 tonnes, and the factor to CeRAS.
BOX_FACTOR, BOX_EXPONENT = 2.8, 0.9
SECONDARY_DENSITY, SECONDARY_MASS_SCALE = 46.0, 30_000.0  # kg/m² on the largest aircraft; kg
TAIL_LOAD = 0.35  # the lift coefficient at the dive speed for which a tail's box is built
TAIL_SECONDARY = 0.6  # the share of an ordinary tail's mass that is not its box
ADJUSTABLE_TAIL = 1.1  # Torenbeek's factor on a tailplane whose incidence can be changed
GUST, GUST_ALTITUDE = 15.24, 6096.0  # m/s at the design cruising speed, up to this altitude (14 CFR 23.333)
DESIGN_ALTITUDE = 7500.0  # m, near which an airliner's greatest airspeed meets its Mach number


@dataclass(frozen=True, kw_only=True)
class Category:
    """How one class of aircraft is built, in round figures for those in service."""

    transport: bool = False  # whether it has an adjustable tail, and an airline's margins on the runway
    rough_air_speed: float = 1.0  # at which it meets the gust, over the cruising speed
    dive_speed: float = 1.4  # over the cruising speed
    load_factor: float | None = None  # without it, that of 14 CFR 25.337
    skin: float = 0.75  # the least mass of a surface in kg/m², over the take-off mass in kg to the 1/4
    fuselage: float = 1.0  # on Torenbeek's mass. Pressure adds 8 %, and a jet's is set to CeRAS
    gear: float = 0.04  # of the take-off mass
    systems: float = 0.06
    economy: float = 0.0  # the power of the take-off mass by which the engines' and systems' shares fall


CATEGORIES = {
    "turbofan": Category(transport=True, dive_speed=1.2, fuselage=1.35, economy=0.15),
    "turboprop": Category(transport=True, dive_speed=1.2, fuselage=1.08),
    "piston": Category(),
    "electric": Category(gear=0.03),
    # The load factor is that of CS-22's utility category.
    "none": Category(rough_air_speed=1.8, dive_speed=2.8, load_factor=5.3, skin=1.5, gear=0.03, systems=0.04),
}


def manoeuvre_load_factor(category: Category, takeoff_mass: float) -> float:
    return category.load_factor or min(max(2.1 + 10_886 / (takeoff_mass + 4536), 2.5), 3.8)


def gust_load_factor(mass: float, speed: float, air: Flight, lift_slope: float, chord: float) -> float:
    """Pratt's formula. `lift_slope` is in m² for each radian. No gust turns the flow by more than a stall."""
    mass_ratio = 2 * mass / (air.density * chord * lift_slope)
    angle = 0.88 * mass_ratio / (5.3 + mass_ratio) * GUST / speed
    angle = 1 / smooth_maximum(1 / angle, 1 / np.radians(15))
    return 1 + SEA_LEVEL_DENSITY * speed**2 / 2 * lift_slope * angle / (mass * GRAVITY)


class Box:
    """A fully stressed box along the half-chord line (Torenbeek, Advanced Aircraft Design, chapter 11).

    The strips are those of one surface, or of a wing and its winglets, which bend the wing in turn.
    """

    def __init__(self, strips: Strips) -> None:
        order, same = np.arange(len(strips.y)), strips.surface == strips.surface[:, None]
        carried = (same & (order > order[:, None])) | (
            ~same & strips.of(Role.WINGLET) & strips.of(Role.WING)[:, None]
        )
        outboard = carried + np.eye(len(order)) / 2
        y, z, (across, up) = strips.y.mean(axis=1), strips.z.mean(axis=1), strips.normal
        arm = (y - y[:, None]) * up - (z - z[:, None]) * across
        length = strips.width / np.cos(strips.sweep)
        depth = BOX_DEPTH * np.maximum(strips.depth, THINNEST) * strips.mean_chord
        per_area = length * (1 + FORWARD_SWEEP_PENALTY * np.tan(np.minimum(strips.sweep, 0)) ** 2)
        per_area *= SAFETY_FACTOR / SPECIFIC_STRENGTH
        covers = outboard * arm * (2 / (depth * np.cos(strips.sweep)))[:, None]
        webs = outboard * (strips.normal.T @ strips.normal) / SHEAR_STRENGTH
        self._ideal = np.vstack([covers, webs]) * np.tile(per_area, 2)[:, None]

    def mass(self, loads: Array) -> float:
        """The mass of both sides, for each strip's limit load in newtons on both sides."""
        return BOX_FACTOR * float(abs(self._ideal @ loads).sum()) ** BOX_EXPONENT


def skin_density(category: Category, takeoff_mass: float) -> float:
    return category.skin * takeoff_mass**0.25


def secondary_density(category: Category, takeoff_mass: float) -> float:
    """A wing's ribs, edges and flaps in kg/m² (the split in Kroo, Aircraft Design)."""
    large = SECONDARY_DENSITY * (takeoff_mass / (takeoff_mass + SECONDARY_MASS_SCALE)) ** 0.65
    return smooth_maximum(large, skin_density(category, takeoff_mass))


def stabiliser_masses(
    strips: Strips, areas: Array, dive_speed: float, tip_load: float
) -> tuple[float, float]:
    """A tail's, canard's or fin's box, and the rest of it by Torenbeek's formula (Synthesis, chapter 8).

    The formula alone ignores span, which would make a slender tail a weightless second wing. `tip_load` is
    the area of any tailplane that it carries at its tip, as far as that adds to its own load.
    """
    area, sides = float(areas.sum()), 2 / (1 + strips.mirrored[0])
    sweep = np.average(strips.sweep, weights=areas)
    density = max(0.0582 * area**0.2 * dive_speed / np.sqrt(np.cos(sweep)) - 1.4, 0.1)
    loads = TAIL_LOAD * SEA_LEVEL_DENSITY * dive_speed**2 / 2 * areas * (1 + tip_load / area)
    return Box(strips).mass(loads * sides) / sides, float(TAIL_SECONDARY * density * area)


def body_mass(body: Body, dive_speed: float) -> float:
    """Torenbeek, chapter 8, with half the length for the tail's arm and the mean width for the greatest.

    With his own definitions, a short arm or a bulge would make the whole body lighter.
    """
    area = wetted_area(body)
    width = area / (0.85 * np.pi * body.length)  # an airliner's skin is 0.85 of its cylinder's
    return float(0.23 * np.sqrt(dive_speed * body.length / (4 * width)) * area**1.2)
