"""Known answers, at the resolution that the evaluator uses."""

from dataclasses import replace

import numpy as np
import pytest

from aerogen.evaluators.aircraft.lattice import CHORDWISE, WING_STRIPS, Lattice
from aerogen.evaluators.aircraft.settings import settings_from
from aerogen.evaluators.aircraft.strips import cut
from aerogen.evaluators.aircraft.trim import TAIL, WING, Trim, strips_of
from aerogen.shapes.aircraft.airframe import Body, Surface

WARREN_12 = Surface(
    np.array([0, np.sqrt(2)]), np.array([0, np.sqrt(2) * np.tan(np.radians(53.54))]), np.array([1.5, 0.5])
)


def elliptic(aspect_ratio):
    angle = np.linspace(0, np.pi / 2, 201)
    return Surface(np.sin(angle) * np.pi * aspect_ratio / 8, -np.cos(angle) / 4, np.cos(angle))


def one_radian(surface, *, mach=0.0, strips=WING_STRIPS):
    lattice = Lattice(cut(surface, strips), mach=mach)
    return lattice, lattice.solve(np.ones((1, strips, CHORDWISE)))[0]


def span_efficiency(surface, **options):
    lattice, panels = one_radian(surface, **options)
    loads = panels.sum(axis=1)
    return loads.sum() ** 2 / (np.pi * surface.span**2 * (loads @ lattice.drag_matrix() @ loads))


def trim_of(airframe, mission, **changes):
    settings = settings_from(mission | changes)
    return Trim(airframe, strips_of(airframe), settings, mach=settings.mach)


def test_warren_12_lift_and_moment_slopes():
    lattice, panels = one_radian(WARREN_12)
    assert panels.sum() / WARREN_12.area == pytest.approx(2.743, rel=0.01)
    assert -(panels * lattice.x).sum() / WARREN_12.area == pytest.approx(-3.10, rel=0.01)


@pytest.mark.parametrize("aspect_ratio", [4, 10, 25])
def test_an_elliptic_wing_has_unit_span_efficiency(aspect_ratio):
    assert span_efficiency(elliptic(aspect_ratio)) == pytest.approx(1, abs=0.005)


def test_a_swept_wings_drag_does_not_move_with_refinement():
    assert span_efficiency(WARREN_12) == pytest.approx(span_efficiency(WARREN_12, strips=80), rel=0.002)


@pytest.mark.parametrize("mach", [0, 0.5, 0.8])
def test_a_long_wing_has_the_lifting_line_slope_with_prandtl_glauert(mach):
    wing = elliptic(40)
    expected = 2 * np.pi / (np.sqrt(1 - mach**2) + 2 / 40)
    assert one_radian(wing, mach=mach)[1].sum() / wing.area == pytest.approx(expected, rel=0.015)


def test_no_loading_of_a_planar_wing_beats_the_elliptic_one():
    lattice = Lattice(cut(WARREN_12, WING_STRIPS), mach=0)
    drag = lattice.drag_matrix()
    best = np.linalg.solve(drag + drag.T, np.ones(WING_STRIPS))
    assert best.sum() ** 2 / (np.pi * WARREN_12.span**2 * (best @ drag @ best)) == pytest.approx(1, abs=0.002)


def test_the_tail_is_in_the_wings_downwash(airliner):
    strips = strips_of(airliner)
    panels = Lattice(strips, mach=0).solve(np.ones((1, len(strips.y), CHORDWISE)))[0]
    downwash = 1 - panels[strips.surface == TAIL].sum() / one_radian(airliner.tail)[1].sum()
    lifting_line = 2 * panels[strips.surface == WING].sum() / (np.pi * airliner.wing.span**2)
    assert downwash == pytest.approx(lifting_line, rel=0.25)


def test_trim_without_other_moments_follows_the_lever_rule(airliner, mission):
    bare = replace(airliner, fuselage=Body(np.array([0, 37.6]), np.array([1e-3, 1e-3])))
    trim = trim_of(bare, mission, section_moment=0, washout_deg=0)
    alone = trim_of(replace(bare, tail=None), mission).neutral_point
    loading = trim.about(alone - 1)
    assert loading.at(70).sum() == pytest.approx(70)
    assert loading.control_at(70) == pytest.approx(-70 / (airliner.tail.quarter_chord - alone), rel=0.05)


def test_the_fuselage_moves_the_neutral_point_forward_and_the_tail_moves_it_aft(airliner, mission):
    thin = replace(airliner.fuselage, half_width=airliner.fuselage.half_width / 100)
    whole, bodiless, tailless = (
        trim_of(airframe, mission).neutral_point / airliner.wing.mean_chord
        for airframe in (airliner, replace(airliner, fuselage=thin), replace(airliner, tail=None))
    )
    assert 0.05 < bodiless - whole < 0.2
    assert 0.25 < whole - tailless < 0.55


def test_nothing_jumps_as_the_tails_tip_crosses_the_wings_trailing_vortices(airliner, fly):
    tails = [replace(airliner.tail, y=np.array([0, tip])) for tip in np.linspace(5.5, 7.5, 21)]
    results = [fly(replace(airliner, tail=tail), static_margin=0.3) for tail in tails]
    for name in ("span_efficiency", "neutral_point"):
        values = np.array([result[name] for result in results])
        assert np.abs(np.diff(values, 2)).max() < 2e-4 * values.mean()
