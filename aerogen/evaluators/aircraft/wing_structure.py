"""The wing as a beam under its own span loading."""

import numpy as np

from aerogen.evaluators.aircraft.flight import GRAVITY
from aerogen.evaluators.aircraft.strips import Strips
from aerogen.shapes.kind import Array

SPECIFIC_STRENGTH = 350e6 / 2800  # aluminium's working stress at ultimate load over its density, in N m/kg
BOX_DEPTH = 0.8  # the distance between the covers, over the section's thickness
SHEAR_STRENGTH = 0.5  # over the covers' strength
FORWARD_SWEEP_PENALTY = 3.0  # on the tangent squared: our allowance for stiffness against divergence
# Fitted to the wings of aircraft in service: see docs/evaluator.md.
BOX_FACTOR, BOX_EXPONENT = 2.8, 0.9
SECONDARY_DENSITY, SECONDARY_MASS_SCALE = 46.0, 30_000.0  # kg/m² on the largest aircraft; kg


class WingStructure:
    def __init__(self, wing: Strips, loads: Array) -> None:
        """`loads` is each strip's lift in a pull-up, over the aircraft's."""
        y, secant = wing.y.mean(axis=1), 1 / np.cos(wing.sweep)
        outboard = np.triu(np.ones((len(y), len(y)))) - np.eye(len(y)) / 2
        along = np.cumsum(wing.width * secant) - wing.width * secant / 2  # the distance along the spar
        shear, moment = outboard @ loads, (outboard * (along - along[:, None])) @ loads
        depth = BOX_DEPTH * wing.thickness_ratio * wing.chord.mean(axis=1)
        material = (2 * abs(moment) / depth + abs(shear) / SHEAR_STRENGTH) * wing.width * secant
        material *= 1 + FORWARD_SWEEP_PENALTY * np.tan(np.minimum(wing.sweep, 0)) ** 2
        self._box_per_newton = float(material.sum()) / SPECIFIC_STRENGTH
        self._area = float(wing.area.sum())
        self.centre = float(np.average(wing.x(0.42), weights=wing.area * wing.chord.mean(axis=1) ** 0.5))

    def mass(self, *, takeoff_mass: float, carried_mass: float) -> float:
        """A fully stressed box, and ribs, edges and flaps by area, after Kroo and Torenbeek.

        Only `carried_mass` bends the wing: its own weight, and its fuel's, are spread much as its lift is.
        """
        limit_load = np.clip(2.1 + 10_886 / (takeoff_mass + 4536), 2.5, 3.8)  # 14 CFR 25.337, in kg
        box = self._box_per_newton * 1.5 * limit_load * GRAVITY * carried_mass
        density = SECONDARY_DENSITY * (takeoff_mass / (takeoff_mass + SECONDARY_MASS_SCALE)) ** 0.65
        return float(BOX_FACTOR * box**BOX_EXPONENT + density * self._area)
