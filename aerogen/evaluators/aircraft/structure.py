"""The masses of the wing, the tail surfaces and the bodies. Speeds are equivalent airspeeds."""

import numpy as np

from aerogen.evaluators.aircraft.bodies import wetted_area
from aerogen.evaluators.aircraft.flight import GRAVITY, SEA_LEVEL_DENSITY
from aerogen.evaluators.aircraft.lattice import OTHER_STRIPS
from aerogen.evaluators.aircraft.strips import Strips, cut
from aerogen.shapes.aircraft.airframe import Body, Surface
from aerogen.shapes.kind import Array

SAFETY_FACTOR = 1.5
SPECIFIC_STRENGTH = 350e6 / 2800  # aluminium's working stress at ultimate load over its density, in N m/kg
BOX_DEPTH = 0.8  # the distance between the covers, over the section's thickness
SHEAR_STRENGTH = 0.5  # over the covers' strength
FORWARD_SWEEP_PENALTY = 3.0  # on the tangent squared: our allowance for stiffness against divergence
# Fitted to the commonly quoted wing masses of aircraft from 1 to 320 tonnes.
BOX_FACTOR, BOX_EXPONENT = 2.8, 0.9
SECONDARY_DENSITY, SECONDARY_MASS_SCALE = 46.0, 30_000.0  # kg/m² on the largest aircraft; kg
TAIL_LOAD = 0.35  # the lift coefficient at the dive speed for which a tail's box is built
TAIL_SECONDARY = 0.6  # the share of an ordinary tail's mass that is not its box
PRESSURISED = 1.08  # Torenbeek's factor on a fuselage's mass


class Beam:
    """A fully stressed box along the half-chord line (Torenbeek, Advanced Aircraft Design, chapter 11)."""

    def __init__(self, strips: Strips, shares: Array) -> None:
        """`shares` is each strip's part of the load."""
        length = strips.width / np.cos(strips.sweep)
        along = np.cumsum(length) - length / 2
        outboard = np.triu(np.ones((len(along), len(along)))) - np.eye(len(along)) / 2
        shear, moment = outboard @ shares, (outboard * (along - along[:, None])) @ shares
        depth = BOX_DEPTH * strips.thickness_ratio * strips.chord.mean(axis=1)
        material = (2 * abs(moment) / depth + abs(shear) / SHEAR_STRENGTH) * length
        material *= 1 + FORWARD_SWEEP_PENALTY * np.tan(np.minimum(strips.sweep, 0)) ** 2
        self._ideal_per_newton = float(material.sum()) / SPECIFIC_STRENGTH

    def mass(self, limit_load: float) -> float:
        """Joints, cut-outs and least gauges add to the ideal mass, and add most to a small one."""
        return BOX_FACTOR * (self._ideal_per_newton * SAFETY_FACTOR * limit_load) ** BOX_EXPONENT


def wing_mass(beam: Beam, area: float, *, takeoff_mass: float, carried_mass: float) -> float:
    """The box, and ribs, edges and flaps by area (the split in Kroo, Aircraft Design).

    Only `carried_mass` bends the wing: its own weight, and its fuel's, are spread much as its lift is.
    """
    load_factor = min(max(2.1 + 10_886 / (takeoff_mass + 4536), 2.5), 3.8)  # 14 CFR 25.337, in kg
    density = SECONDARY_DENSITY * (takeoff_mass / (takeoff_mass + SECONDARY_MASS_SCALE)) ** 0.65
    return beam.mass(load_factor * GRAVITY * carried_mass) + density * area


def tail_mass(surface: Surface, dive_speed: float, *, sides: int) -> float:
    """Torenbeek's formula (Synthesis of Subsonic Airplane Design, chapter 8) in SI, with a box of its own.

    The formula is blind to span, which would make a slender tail a weightless second wing.
    """
    strips, area = cut(surface, OTHER_STRIPS), surface.area * sides / 2
    sweep = np.average(strips.sweep, weights=strips.area)
    density = max(0.0582 * area**0.2 * dive_speed / np.sqrt(np.cos(sweep)) - 1.4, 3.0)
    load = TAIL_LOAD * SEA_LEVEL_DENSITY * dive_speed**2 / 2 * surface.area
    box = Beam(strips, strips.area / strips.area.sum()).mass(load) * sides / 2
    return float(TAIL_SECONDARY * density * area + box)


def body_mass(body: Body, dive_speed: float) -> float:
    """Torenbeek, chapter 8, with half the length for the tail's arm and the mean width for the greatest.

    With those as he has them, a short arm or a bulge would make the whole body lighter.
    """
    area = wetted_area(body)
    width = area / (0.85 * np.pi * body.length)  # an airliner's skin is 0.85 of its cylinder's
    return float(0.23 * PRESSURISED * np.sqrt(dive_speed * body.length / (4 * width)) * area**1.2)
