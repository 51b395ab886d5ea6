import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from aerogen.errors import InputError
from aerogen.evaluators.aircraft import points
from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.evaluators.aircraft.settings import CHOICES, LIMITS, settings_from
from aerogen.evaluators.registry import evaluator_from, guide_from
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.limits import DEFAULT_LIMITS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"solver": "aircarft"}, "Did you mean 'aircraft'"),
        ({"range": 4500}, "Did you mean 'range_km'"),
        ({"self": 1}, "Unknown aircraft evaluator setting 'self'"),
        ({"engine_mount": "wings"}, "Did you mean 'wing'"),
        ({"engine_type": ["piston"]}, "Unknown engine_type"),
        ({"mach": 2.0}, "mach .* subsonic"),
        ({"mach": float("nan")}, "mach must be a number"),
        ({"payload": float("inf")}, "payload must be a number"),
        ({"payload": "18000"}, "payload must be a number"),
        ({"altitude": 35000}, "metres"),
        ({"range_km": 4.5e6}, "kilometres"),
        ({"wing_thickness": 12}, "share of the chord"),
        ({"engines": 2.5}, "whole number"),
        ({"engines": True}, "whole number"),
        ({"engines": 0, "engine_type": "piston"}, "must agree"),
        ({"mach": 0}, "mach must be a number"),
        ({"speed": 230}, "both mach and speed"),
        ({"cl": 0.5}, "a mission sets its own lift"),
        ({"reynolds": 1e7}, "needs cl or alpha_deg"),
        ({"reference_area": 100}, "for a point with cl"),
        ({"boundary_layer": "inviscid"}, "not for a mission"),
        ({"boundary_layer": "inviscid", "points": [{}, {"range_km": 900}]}, "not for a mission"),
        ({"altitude": "best", "engine_type": "electric"}, "needs a fuel engine"),
        ({"points": {"mach": 0.8}}, "list of tables"),
        ({"points": [{"name": "a"}, {"name": "a"}]}, "Two points are named"),
        ({"points": [{"name": "a", "rang_km": 5}]}, "Point 'a'.*Did you mean 'range_km'"),
        ({"points": [{"weight": 0}]}, "weight of 0"),
    ],
)
def test_a_bad_setting_is_named(mission, change, message):
    with pytest.raises(InputError, match=message):
        evaluator_from({"solver": "aircraft"} | mission | change)


def test_missing_settings_are_named(mission):
    with pytest.raises(InputError, match="needs payload, range_km"):
        evaluator_from({"solver": "aircraft", "mach": 0.5, "altitude": 0})
    with pytest.raises(InputError, match="names no solver"):
        evaluator_from(mission)


def test_it_wants_an_aircraft_with_a_length(mission):
    evaluator = evaluator_from({"solver": "aircraft"} | mission)
    evaluator.check(AircraftKind(length=30))
    with pytest.raises(InputError, match="set length"):
        evaluator.check(AircraftKind())
    with pytest.raises(InputError, match="set length"):
        evaluator(AircraftKind().read(ROOT / "data" / "aircraft" / "narrowbody.png"))
    with pytest.raises(InputError, match="aircraft only"):
        evaluator(np.zeros((28, 28)))


def test_defaults_follow_the_mission_and_give_way_to_settings(mission):
    slow = mission | {"mach": np.float32(0.2)}
    assert settings_from(slow).engine_type == "piston"
    assert (
        settings_from({"speed": 30, "altitude": 0, "payload": 90, "engines": 0}).boundary_layer == "laminar"
    )
    assert settings_from(slow | {"engine_type": "turbofan"}).slat_lift == settings_from(mission).slat_lift
    assert settings_from(mission, tailless=True).section_moment == 0
    assert settings_from(mission | {"static_margin": 0.2}, tailless=True).static_margin == 0.2


def test_everything_is_documented(mission):
    evaluators = [AircraftEvaluator(**mission, engine_type=each) for each in CHOICES["engine_type"]]
    evaluators.append(AircraftEvaluator(cl=0.5, reynolds=1e6))
    names = {*LIMITS, *CHOICES, *points.LIMITS, *(limit.name for limit in DEFAULT_LIMITS)}
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "evaluator.md").read_text(encoding="utf-8")))
    assert names.union(*(evaluator.units for evaluator in evaluators)) <= documented


def test_as_a_guide_it_takes_the_flow_of_the_users_solver():
    own = {"solver": "command", "command": "./run", "mach": 0.84, "cl": 0.29, "reynolds": 1.2e7, "cores": 8}
    [point] = guide_from({"solver": "aircraft"}, own).settings.points
    assert (point.mach, point.cl, point.reynolds) == (0.84, 0.29, 1.2e7)
    [point] = guide_from({"solver": "aircraft", "alpha_deg": 3}, own).settings.points
    assert (point.cl, point.alpha_deg) == (None, 3)


def test_reading_a_study_does_not_import_aerosandbox(mission):
    script = (
        "import sys; from aerogen.evaluators.registry import evaluator_from;"
        f"evaluator_from({mission | {'solver': 'aircraft'}}).shape_settings;"
        "sys.exit('aerosandbox' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
