import numpy as np
import pytest

from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface

MISSION = {"mach": 0.78, "altitude": 11000, "payload": 18000, "range_km": 4500}


@pytest.fixture
def mission():
    return dict(MISSION)


@pytest.fixture
def airliner():
    """Of an A320's size and proportions."""
    fuselage = Body(
        np.array([0, 0.5, 1.5, 3, 5.5, 25, 30, 34, 37.6]),
        np.array([0, 0.7, 1.25, 1.7, 1.98, 1.98, 1.6, 0.95, 0.25]),
    )
    wing = Surface(np.array([0, 6.4, 17.05]), np.array([11.6, 14.9, 20.4]), np.array([7.0, 3.75, 1.5]))
    tail = Surface(np.array([0, 6.2]), np.array([31.4, 35.4]), np.array([3.8, 1.2]))
    return Airframe(fuselage, wing, tail)


@pytest.fixture
def fly():
    """An airframe's outputs on the airliner's mission, with any settings changed."""
    return lambda airframe, **settings: AircraftEvaluator(**MISSION | settings).evaluate(airframe)
