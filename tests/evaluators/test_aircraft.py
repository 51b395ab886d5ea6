"""The whole analysis: an airliner's known figures, what must add up, and what an optimiser must pay for."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from aerogen.datasets.fleet.catalogue import generate
from aerogen.errors import EvaluationError
from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.evaluators.evaluator import Curve, Fast
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.changes import AirframeChanges
from aerogen.shapes.aircraft.kind import AircraftKind

BASELINE = Path(__file__).parents[2] / "data" / "aircraft" / "narrowbody.png"


def with_wing(airframe, **changes):
    """With the wing changed, and moved so that its mean chord stays where it was."""
    wing = airframe.wing
    if "y" in changes:
        wing = wing.resampled(changes["y"] * wing.y[-1] / changes["y"][-1])
    wing = replace(wing, **changes)
    return replace(airframe, wing=wing.shifted(airframe.wing.quarter_chord - wing.quarter_chord))


def swept(airframe, sweep_deg):
    wing = airframe.wing
    return with_wing(airframe, leading_edge=wing.y * np.tan(np.radians(sweep_deg)) - wing.chord / 4)


def broken(mission, baseline, design):
    """The default limits that a design breaks, in a study of this baseline."""
    evaluator = AircraftEvaluator(**mission)
    before, after = (evaluator.evaluate(each) | Aircraft.of(each).measures() for each in (baseline, design))
    declared = (*AircraftKind(length=1).default_limits, *evaluator.default_limits)
    limits = {(limit.name, limit.upper): limit for limit in declared}.values()
    settled = [
        limit.settled(before[limit.name])
        for limit in limits
        if limit.applies([], None, baseline_complies=True)
    ]
    return {each.name for each in settled if (after[each.name] - each.usual) * (1 if each.upper else -1) > 0}


def test_an_a320_sized_airliner_is_near_the_quoted_figures(airliner, fly):
    result = fly(airliner)
    assert result["takeoff_mass"] == pytest.approx(77_000, rel=0.05)
    assert result["empty_mass"] == pytest.approx(42_400, rel=0.05)
    assert result["wing_mass"] == pytest.approx(8_800, rel=0.12)
    assert result["approach_speed"] == pytest.approx(69, rel=0.05)
    assert 16.5 < result["lift_to_drag"] < 19
    assert result["ballast_mass"] == 0


def test_masses_and_drags_add_up(airliner, fly):
    result = fly(airliner)
    parts = ("wing", "tail", "fuselage", "engine", "equipment")
    assert sum(result[f"{part}_mass"] for part in parts) == pytest.approx(result["empty_mass"])
    assert result["empty_mass"] + 18000 + result["fuel_mass"] == pytest.approx(result["takeoff_mass"])
    drags = ("friction", "form", "induced", "wave")
    assert sum(result[f"cd_{part}"] for part in drags) == pytest.approx(result["cd"])
    assert result["cl"] / result["cd"] == pytest.approx(result["lift_to_drag"])
    margin = (result["neutral_point"] - result["centre_of_gravity"]) / airliner.wing.mean_chord
    assert margin == pytest.approx(0.15)


def test_lift_equals_weight_and_fuel_follows_breguet(airliner, fly):
    result = fly(airliner, consumption_per_hour=0.6)
    start, end = result["takeoff_mass"], result["takeoff_mass"] - result["trip_fuel_mass"]
    dynamic_pressure, speed = 0.7 * 22632 * 0.78**2, 0.78 * 295.07  # the standard atmosphere at 11 km
    weight = 9.80665 * np.sqrt(start * end)
    assert result["cl"] * dynamic_pressure * airliner.wing.area == pytest.approx(weight, rel=1e-3)
    cruise = 4.5e6 * 0.6 / 3600 / speed / result["lift_to_drag"]
    assert 1.03 < np.log(start / end) / cruise < 1.12  # the rest is for the climb and the ground


def test_where_the_nose_is_does_not_matter(airliner, fly):
    here, there = fly(airliner), fly(airliner.shifted(5.0))
    for name in ("neutral_point", "centre_of_gravity"):
        there[name] -= 5
    assert there == pytest.approx(here, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("setting", "value", "rises", "falls"),
    [
        ("range_km", 6000, "takeoff_mass", "fuel_volume_margin"),
        ("payload", 22000, "approach_speed", "buffet_load_factor"),
        ("mach", 0.83, "cd_wave", "lift_to_drag"),
        ("static_margin", 0.4, "approach_speed", "trim_load"),
        ("wing_thickness", 0.14, "cd_wave", "wing_mass"),
        ("washout_deg", 6, "cd_induced", "wing_mass"),
        ("flap_lift", 1.0, "approach_speed", "cl_max"),
        ("fin_volume", 0.08, "minimum_control_speed", "cn_beta"),
        ("engines", 4, "climb_gradient", "takeoff_field_length"),
        ("slat_lift", 0.0, "landing_field_length", "cl_max"),
        ("altitude", 9000, "buffet_load_factor", "cl"),
        ("nacelle_diameter", 3.0, "cd_friction", "neutral_point"),
        ("reserve_minutes", 30, "fuel_volume_margin", "fuel_mass"),
    ],
)
def test_trends_with_settings(airliner, fly, setting, value, rises, falls):
    before, after = fly(airliner), fly(airliner, **{setting: value})
    assert after[rises] > before[rises]
    assert after[falls] < before[falls]


def test_span_buys_induced_drag_with_wing_mass(airliner, fly):
    wing = airliner.wing
    longer = with_wing(
        airliner, y=wing.y * 1.15, leading_edge=wing.leading_edge * 1.15, chord=wing.chord / 1.15
    )
    before, after = fly(airliner), fly(longer)
    assert after["cd_induced"] < 0.85 * before["cd_induced"]
    assert after["wing_mass"] > 1.15 * before["wing_mass"]


def test_sweep_buys_wave_drag_with_wing_mass_and_landing_lift(airliner, fly):
    straight, usual, steep = (fly(swept(airliner, sweep)) for sweep in (10, 25, 38))
    assert straight["cd_wave"] > 3 * usual["cd_wave"] > 9 * steep["cd_wave"]
    assert straight["buffet_load_factor"] < 1.3 < usual["buffet_load_factor"]
    assert steep["wing_mass"] > usual["wing_mass"]
    assert steep["cl_max"] < usual["cl_max"] < straight["cl_max"]


def test_a_zigzag_is_not_sweep(airliner, fly):
    straight = swept(airliner, 10).wing
    y = np.linspace(0, straight.y[-1], 35)
    edge = np.interp(y, straight.y, straight.leading_edge) + 0.3 * (np.arange(35) % 2)
    zigzag = with_wing(airliner, y=y, leading_edge=edge, chord=np.interp(y, straight.y, straight.chord))
    assert fly(zigzag)["cd_wave"] > 0.7 * fly(swept(airliner, 10))["cd_wave"]


def test_needle_tips_stall_and_buffet_early(airliner, fly):
    before, after = fly(airliner), fly(with_wing(airliner, chord=np.array([8.0, 4.1, 0.05])))
    assert after["cl_max"] < 0.9 * before["cl_max"]
    assert after["buffet_load_factor"] < 0.9 * before["buffet_load_factor"]


def test_a_waist_in_the_wing_is_heavy(airliner, fly):
    y = np.linspace(0, 17.05, 35)
    edge, chord = (
        np.interp(y, airliner.wing.y, v) for v in (airliner.wing.leading_edge, airliner.wing.chord)
    )
    waisted = with_wing(
        airliner, y=y, leading_edge=edge, chord=chord * (1 - 0.5 * np.exp(-((y - 4) ** 2) / 4))
    )
    result = fly(waisted)
    assert result["wing_mass"] / waisted.wing.area > 1.15 * fly(airliner)["wing_mass"] / airliner.wing.area


@pytest.mark.parametrize(("shift", "end"), [(-3.0, "nose"), (3.5, "tail")])
def test_ballast_is_reported_but_removing_it_is_no_gain(airliner, fly, mission, shift, end):
    result, balanced = fly(replace(airliner, wing=airliner.wing.shifted(shift))), fly(airliner)
    assert result["balance_margin"] < 0 < 1000 < result["ballast_mass"]
    assert result["empty_mass"] < 1.02 * balanced["empty_mass"]
    assert f"of ballast in the {end}" in AircraftEvaluator(**mission).warnings(result)[0]
    assert AircraftEvaluator(**mission).warnings(balanced) == []
    assert "balance_offset" in broken(
        mission, airliner, replace(airliner, wing=airliner.wing.shifted(shift / 5))
    )


def test_engines_at_the_rear_want_the_wing_further_aft(airliner, fly):
    aft = replace(airliner, wing=airliner.wing.shifted(3.0))
    assert fly(aft, engine_mount="fuselage")["balance_margin"] > 0 > fly(aft)["balance_margin"]


def test_a_smaller_tail_leaves_less_range_for_the_centre_of_gravity(airliner, fly):
    whole, half, tiny = (
        fly(replace(airliner, tail=airliner.tail.scaled(scale).shifted(35 * (1 - scale))))["cg_range"]
        for scale in (1, 0.8, 0.4)
    )
    assert whole > half > 0 > tiny
    assert 0.25 < whole / airliner.wing.mean_chord < 0.6


def test_a_slender_tail_is_heavy(airliner, fly):
    tail = airliner.tail
    slender = replace(tail, y=tail.y * 2, chord=tail.chord / 2)
    assert fly(replace(airliner, tail=slender))["tail_mass"] > 1.5 * fly(airliner)["tail_mass"]


@pytest.mark.parametrize("change", [-0.5, 0.5])
def test_neither_a_waist_nor_a_bulge_in_the_fuselage_pays(airliner, fly, change):
    x = np.linspace(0, 37.6, 95)
    radius = np.interp(x, airliner.fuselage.x, airliner.fuselage.half_width)
    plain, shaped = (
        fly(replace(airliner, fuselage=Body(x, radius + size * np.exp(-((x - 15) ** 2) / 4))))
        for size in (0, change)
    )
    assert shaped["fuselage_mass"] >= 0.999 * plain["fuselage_mass"]
    assert shaped["fuel_mass"] >= 0.999 * plain["fuel_mass"]


def test_a_canard_lifts(airliner, fly):
    canard = Surface(np.array([0, 5.0]), np.array([3.0, 5.5]), np.array([3.2, 1.3]))
    result = fly(replace(airliner, wing=airliner.wing.shifted(8.0), tail=None, canard=canard))
    assert 0.1 < result["trim_load"] < 0.35


def test_a_blunt_tail_and_pods_cost_fuel(airliner, fly):
    fuselage = airliner.fuselage
    blunt = Body(fuselage.x, np.maximum(fuselage.half_width, 1.2 * (fuselage.x > 20)))
    tank = Body(np.array([15.0, 16, 18, 19]), np.array([0, 0.5, 0.5, 0]), 9.0)
    before = fly(airliner)["fuel_mass"]
    assert fly(replace(airliner, fuselage=blunt))["fuel_mass"] > 1.1 * before
    assert fly(replace(airliner, pods=(tank,)))["fuel_mass"] > 1.01 * before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"range_km": 25000}, "fuel takes"),
        ({"mach": 0.3, "engine_type": "turbofan", "range_km": 500}, "stalls in cruise"),
    ],
)
def test_an_impossible_mission_fails_with_its_cause(airliner, fly, settings, cause):
    with pytest.raises(EvaluationError, match=f"mass loop does not close.*{cause}"):
        fly(airliner, **settings)


@pytest.mark.filterwarnings("error")
def test_every_layout_gives_finite_numbers_or_a_reason(fly):
    flown = 0
    for aircraft in generate(60, rng=np.random.default_rng(0)):
        try:
            result = fly(aircraft.airframe.scaled(37.6 / aircraft.airframe.length))
        except EvaluationError:
            continue
        flown += 1
        assert np.isfinite(list(result.values())).all()
        assert 0 < result["span_efficiency"] < (1.4 if aircraft.airframe.winglets else 1.05)
        assert result["lift_to_drag"] < 30
    assert flown > 40


def test_the_scored_aircraft_is_the_one_with_the_configuration(mission):
    evaluator = pickle.loads(pickle.dumps(AircraftEvaluator(**mission, engines=4)))
    kind = AircraftKind(length=37.6)
    fitted = kind.configured(**evaluator.shape_settings).read(BASELINE)
    assert len(fitted.airframe.nacelles) == 2
    assert evaluator(fitted) == pytest.approx(evaluator(kind.read(BASELINE)))
    assert evaluator(fitted).keys() == evaluator.units.keys()
    assert not evaluator.units.keys() & kind.units.keys()


def test_an_outline_that_is_no_aeroplane_is_a_failed_evaluation(mission):
    kind = AircraftKind(length=37.6)
    empty = kind.from_array(np.ones_like(np.asarray(kind.read(BASELINE))))
    with pytest.raises(EvaluationError):
        AircraftEvaluator(**mission)(empty)


@pytest.mark.parametrize(
    ("name", "mach", "payload", "range_km", "takeoff_mass"),
    [
        ("md-80", 0.76, 15000, 3000, 68_000),
        ("boeing-777-300er", 0.84, 40000, 12000, 351_500),
        ("atr-72", 0.44, 7000, 1400, 23_000),
    ],
)
def test_real_aircraft_keep_their_engines_and_need_no_ballast(
    real_data, name, mach, payload, range_km, takeoff_mass
):
    evaluator = AircraftEvaluator(mach=mach, altitude=13_000 * mach, payload=payload, range_km=range_km)
    shape = AircraftKind(**evaluator.shape_settings).read(real_data / "aircraft" / f"{name}.ply")
    result = evaluator(shape)
    assert shape.airframe is shape.unconfigured
    assert 14 < result["lift_to_drag"] < 21
    assert result["takeoff_mass"] == pytest.approx(takeoff_mass, rel=0.12)
    assert result["ballast_mass"] < 0.01 * result["takeoff_mass"]


def test_field_lengths_climb_and_stability_are_near_an_a320s(airliner, fly):
    result = fly(airliner)
    assert result["takeoff_field_length"] == pytest.approx(2150, rel=0.15)
    assert result["landing_field_length"] == pytest.approx(1500, rel=0.15)
    assert 0.024 < result["climb_gradient"] < 0.06
    assert 45 < result["minimum_control_speed"] < 62
    assert result["cl_beta"] < -0.08 < 0.08 < result["cn_beta"] < 0.25


def test_a_light_wing_loading_is_sized_by_gusts(airliner, fly):
    heavy, light = fly(airliner), fly(airliner, payload=3000)
    assert light["gust_load_factor"] > heavy["gust_load_factor"] + 0.5


def test_winglets_buy_induced_drag_with_wing_mass(airliner, fly):
    def with_winglet(height):
        winglet = Surface(
            np.array([17.05, 17.05 + 0.2 * height]),
            np.array([20.4, 20.4 + 0.7 * height]),
            np.array([1.5, 0.5]),
            airliner.wing.z[-1] + np.array([0, height]),
        )
        return fly(replace(airliner, winglets=(winglet,)))

    plain, tiny, single, double = fly(airliner), *map(with_winglet, (0.001, 1.2, 2.4))
    assert tiny["fuel_mass"] == pytest.approx(plain["fuel_mass"], rel=1e-3)
    assert plain["cd_induced"] > single["cd_induced"] > double["cd_induced"]
    assert plain["wing_mass"] < single["wing_mass"] < double["wing_mass"]
    assert 0.94 < double["fuel_mass"] / plain["fuel_mass"] < 0.99


def test_a_thick_root_gives_tanks_and_a_light_wing_with_little_loss_of_buffet(airliner, fly):
    tailored, thin, thick = (
        fly(with_wing(airliner, thickness_ratio=np.array(each)))
        for each in ([0.15, 0.11, 0.11], [0.11] * 3, [0.135] * 3)
    )
    assert tailored["fuel_volume_margin"] > thin["fuel_volume_margin"] + 0.1
    assert tailored["wing_mass"] < thin["wing_mass"]
    assert tailored["buffet_load_factor"] > thick["buffet_load_factor"] + 0.2


def test_washout_protects_the_tips_and_sweep_exposes_them(airliner, fly):
    usual = fly(airliner)["tip_stall_margin"]
    assert (
        fly(swept(airliner, 38))["tip_stall_margin"]
        < usual
        < fly(airliner, washout_deg=5)["tip_stall_margin"]
    )


@pytest.mark.parametrize(
    ("change", "limit"),
    [
        ({"wing.span": 0.05}, "span"),
        ({"wing.area": -0.05}, "approach_speed"),
        ({"wing.area": -0.05}, "fuel_volume_margin"),
        ({"wing.taper": -0.4}, "tip_chord"),
        ({"wing.dihedral": 0.03}, "cl_beta"),
        ({"wing.sweep": 0.06}, "gear_room"),
        ({"wing.crank": 0.1}, "inner_sweep_deg"),
        ({"tail.area": -0.1}, "cg_range"),
        ({"tail.area": 0.5}, "trim_load"),
        ({"tail.aspect_ratio": 0.3}, "tail_aspect_ratio"),
        ({"fin.area": -0.1}, "cn_beta"),
        ({"fuselage.width": -0.02}, "cabin_width"),
        ({"nacelle.station": -0.2}, "nacelle_clearance"),
    ],
)
def test_what_fuel_does_not_pay_for_breaks_a_default_limit(airliner, mission, change, limit):
    changes = AirframeChanges(airliner, freeze=())
    assert broken(mission, airliner, airliner) == set()
    assert limit in broken(
        mission, airliner, changes.changed(np.array([change.get(n, 0) for n in changes.names]))
    )


def test_every_output_is_smooth_along_a_large_change(airliner, fly):
    changes = AirframeChanges(airliner, freeze=())
    direction = np.random.default_rng(0).choice([-1, 1], len(changes.names)) * changes.scale
    results = [fly(changes.changed(step * direction)) for step in np.linspace(-0.5, 0.5, 40)]
    for name in results[0].keys() - {"ballast_mass", "balance_margin"}:
        values = np.array([result[name] for result in results])
        assert np.abs(np.diff(values, 2)).max() <= 0.006 * np.ptp(values) + 1e-4 * abs(values.mean()), name


def test_one_aircraft_flies_every_mission(airliner, fly):
    points = [{"name": "short", "range_km": 900, "weight": 3}, {"name": "long"}]
    both, alone = fly(airliner, points=points), fly(airliner)
    for name in ("empty_mass", "takeoff_field_length", "fuel_volume_margin"):
        assert both[name] == pytest.approx(alone[name])
    assert both["fuel_mass@long"] == pytest.approx(alone["fuel_mass"])
    assert both["fuel_mass@short"] > fly(airliner, range_km=900)["fuel_mass"]  # which is built lighter
    assert both["fuel_mass"] == pytest.approx(0.75 * both["fuel_mass@short"] + 0.25 * both["fuel_mass@long"])
    with pytest.raises(EvaluationError, match="at far, the mass loop"):
        fly(airliner, points=[{}, {"name": "far", "range_km": 25_000}])


def test_the_best_altitude_needs_least_fuel_and_keeps_the_buffet_margin(airliner, fly):
    best = fly(airliner, altitude="best")
    assert best["buffet_load_factor"] > 1.299
    assert best["fuel_mass"] == pytest.approx(fly(airliner, altitude=best["cruise_altitude"])["fuel_mass"])
    for step in (-300, 300):
        other = fly(airliner, altitude=best["cruise_altitude"] + step)
        assert other["fuel_mass"] > best["fuel_mass"] or other["buffet_load_factor"] < 1.3


def test_a_sailplane_has_no_engine_and_glides_like_one(sailplane):
    result = AircraftEvaluator(engine_type="none", speed=27, altitude=1000, payload=90).evaluate(sailplane)
    assert result["engine_mass"] == 0
    assert 200 < result["empty_mass"] < 280
    assert 33 < result["lift_to_drag"] <= result["best_lift_to_drag"] < 45
    assert 0.5 < result["least_sink_rate"] < result["sink_rate"] == pytest.approx(27 / result["lift_to_drag"])


def test_an_electric_aircrafts_battery_holds_the_missions_energy(sailplane):
    evaluator = AircraftEvaluator(
        engine_type="electric", speed=16, altitude=100, payload=0.8, range_km=100, reserve_minutes=0
    )
    result = evaluator.evaluate(sailplane.scaled(0.2))
    cruise_wh = result["cruise_power"] * 100_000 / 16 / 3600
    assert 1.05 < result["battery_mass"] * 160 / cruise_wh < 1.1
    assert 3 < result["takeoff_mass"] < 7
    assert 12 < result["lift_to_drag"] < 24
    for total, parts in evaluator.parts.items():
        assert sum(result[part] for part in parts) == pytest.approx(result[total])


def test_a_flying_wing_needs_no_fuselage_and_trims_with_elevons(fly):
    wing = Surface(
        np.array([0, 8, 25.0]),
        np.array([0, 7, 19.0]),
        np.array([20, 9, 2.5]),
        twist_deg=np.array([0, 0, -3.0]),
    )
    result = fly(Airframe(None, wing), mach=0.72)
    assert result["fuselage_mass"] == result["tail_mass"] == 0 < result["engine_mass"]
    assert 17 < result["lift_to_drag"] < 30
    assert result["cg_range"] > 0


def test_as_a_guide_it_gives_reasons_and_doubts(airliner, mission):
    evaluator = AircraftEvaluator(**mission | {"range_km": 9000})
    flown, failed = evaluator.batch([Aircraft.of(airliner), Aircraft.of(airliner.scaled(0.3))])
    assert isinstance(evaluator, Fast)
    assert isinstance(failed, EvaluationError)
    assert evaluator.doubt(AircraftEvaluator(**mission).evaluate(airliner)) < 0
    assert flown.keys() == evaluator.units.keys()
    for flow in ({"mach": 0.9, "cl": 0.5}, {"cl": 1.9}):
        guide = AircraftEvaluator(reynolds=1e7, **flow)
        assert guide.doubt(guide.evaluate(airliner)) > 0


def test_the_plots_pass_through_the_design_point(airliner, mission):
    evaluator, shape = AircraftEvaluator(**mission), Aircraft.of(airliner)
    plots = {plot.title: plot.curves for plot in evaluator.plots([shape, Aircraft.of(airliner.scaled(0.3))])}
    result = evaluator(shape)
    assert all(isinstance(flown, Curve) and "does not close" in failed for flown, failed in plots.values())
    polar, rise, loading = (plots[title][0] for title in ("Drag polar", "Drag rise", "Span loading"))
    assert np.interp(result["cl"], polar.y, polar.x) == pytest.approx(result["cd"], rel=0.002)
    assert np.interp(0.78, rise.x, rise.y) == pytest.approx(result["cd"])
    assert np.trapezoid(loading.y, loading.x) / 17.05 == pytest.approx(result["cl"], rel=0.07)


def test_one_stalled_point_among_several_is_warned_of(airliner):
    points = [{"name": "low", "cl": 0.3}, {"name": "high", "cl": 1.9}]
    evaluator = AircraftEvaluator(mach=0.2, reynolds=1e7, points=points)
    found = evaluator.evaluate(airliner)
    assert found["stall_margin@high"] < 0 < found["stall_margin"]
    assert any("stalled" in sentence for sentence in evaluator.warnings(found))


def test_strong_shocks_at_one_point_among_several_are_warned_of(airliner):
    points = [{"name": "slow", "mach": 0.5}, {"name": "fast", "mach": 0.9, "weight": 0.01}]
    evaluator = AircraftEvaluator(cl=0.5, reynolds=1e7, points=points)
    found = evaluator.evaluate(airliner)
    assert found["cd_wave"] < 0.001
    share = 100 * found["cd_wave@fast"] / found["cd@fast"]
    assert any(f"{share:.0f} % of its drag at fast" in sentence for sentence in evaluator.warnings(found))


def test_a_degenerate_design_leaves_the_plots_of_the_others(airliner, mission):
    evaluator, body = AircraftEvaluator(**mission), airliner.fuselage
    flat = replace(airliner, fuselage=replace(body, half_width=0 * body.half_width))
    with pytest.raises(EvaluationError, match="no size"):
        evaluator.evaluate(flat)
    for plot in evaluator.plots([Aircraft.of(airliner), Aircraft.of(flat)]):
        assert isinstance(plot.curves[0], Curve)
        assert "no size" in plot.curves[1]


@pytest.mark.parametrize("glider", [{"engines": 0}, {"engine_type": "none"}])
def test_a_glider_in_a_study_of_top_views_gets_no_nacelles(sailplane, glider):
    evaluator = AircraftEvaluator(speed=28, altitude=1000, payload=90, **glider)
    assert evaluator.settings.configuration.fit(sailplane, top_view_only=True).nacelles == ()
