"""One airframe through every discipline, to the evaluator's outputs."""

import numpy as np

from aerogen.evaluators.aircraft.drag import Polar
from aerogen.evaluators.aircraft.flight import GRAVITY, SEA_LEVEL_DENSITY
from aerogen.evaluators.aircraft.lift_limits import buffet_lift, clean_lift, landing_lift
from aerogen.evaluators.aircraft.masses import MassModel
from aerogen.evaluators.aircraft.mission import Mission, close_mass_loop
from aerogen.evaluators.aircraft.settings import Settings
from aerogen.evaluators.aircraft.structure import Beam
from aerogen.evaluators.aircraft.trim import WING, Trim, strips_of
from aerogen.shapes.aircraft.airframe import Airframe, Surface
from aerogen.shapes.aircraft.measures import fuel_volume

APPROACH_MARGIN = 1.23  # over the stall speed (14 CFR 25.125)
APPROACH_MACH = 0.2
LOADING_TRAVEL = 0.025  # of the length: how far ahead of its cruise position the centre of gravity may be
PULL_UP_LIFT = 1.0  # the lift coefficient whose span loading sizes the wing


def analyse(airframe: Airframe, settings: Settings) -> dict[str, float]:
    """`airframe` is in metres, and carries the settings' outfit."""
    wing, strips = airframe.wing, strips_of(airframe)
    cruise = Trim(airframe, strips, settings, mach=settings.mach)
    centre = cruise.neutral_point - settings.static_margin * wing.mean_chord
    forward = centre - LOADING_TRAVEL * airframe.fuselage.length
    loading = cruise.about(centre)

    pull_up = PULL_UP_LIFT * wing.area
    beam = Beam(strips.part(WING), cruise.about(forward).at(pull_up)[strips.surface == WING] / pull_up)
    polar = Polar(airframe, cruise.lattice, loading, settings)
    model = MassModel(airframe, beam, centre, settings)
    mission = close_mass_loop(polar, model, clean_lift(strips, loading), settings)

    approach = Trim(airframe, strips, settings, mach=min(APPROACH_MACH, settings.mach))
    most_lift = landing_lift(strips, approach.about(forward), approach.control, forward, settings)
    landing_weight = (mission.takeoff_mass - mission.trip_fuel) * GRAVITY
    capacity = fuel_volume(airframe) * settings.engine.fuel_density
    return {
        **_drag_outputs(mission, wing),
        **_mass_outputs(mission),
        "approach_speed": APPROACH_MARGIN
        * float(np.sqrt(2 * landing_weight / (SEA_LEVEL_DENSITY * most_lift))),
        "cl_max": most_lift / wing.area,
        "buffet_load_factor": buffet_lift(strips, loading, settings) / mission.lift,
        "fuel_volume_margin": capacity / mission.fuel - 1,
        "trim_load": loading.control_at(mission.lift) / mission.lift,
        "neutral_point": cruise.neutral_point,
        "centre_of_gravity": centre,
    }


def _drag_outputs(mission: Mission, wing: Surface) -> dict[str, float]:
    lift, drag, area = mission.lift, mission.drag, wing.area
    return {
        "lift_to_drag": lift / drag.total,
        "cl": lift / area,
        "cd": drag.total / area,
        **{f"cd_{name}": part / area for name, part in vars(drag).items()},
        "span_efficiency": lift**2 / (np.pi * wing.span**2 * drag.induced),
    }


def _mass_outputs(mission: Mission) -> dict[str, float]:
    masses = mission.masses
    parts = ("wing", "tail", "fuselage", "engine", "equipment", "ballast", "empty")
    return {
        "fuel_mass": mission.fuel,
        "trip_fuel_mass": mission.trip_fuel,
        "takeoff_mass": mission.takeoff_mass,
        **{f"{name}_mass": getattr(masses, name) for name in parts},
        "balance_margin": masses.balance_margin,
    }
