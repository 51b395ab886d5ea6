"""Outlines drawn from known parts must read back as those parts."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from aerogen.datasets.fleet.catalogue import generate
from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.top_view_studies import TopViewAircraft
from aerogen.shapes.aircraft.topview.distance_field import (
    BAND,
    CELL,
    COLUMNS,
    ROWS,
    X,
    Y,
    from_polygons,
    mirrored,
)


def trapezoid(apex, span, root, tip, sweep_deg):
    tip_edge = apex + (root - tip) / 4 + span / 2 * np.tan(np.radians(sweep_deg))
    return Surface(np.array([0, span / 2]), np.array([apex, tip_edge]), np.array([root, tip], dtype=float))


def box(front, back, y, width):
    return Body(np.array([front, back], dtype=float), np.full(2, width / 2), y)


def disc(x, y, length, width):
    angle = np.linspace(0, 2 * np.pi, 90)
    return np.c_[x + length / 2 * np.cos(angle), y + width / 2 * np.sin(angle)]


FUSELAGE = Body(np.array([0, 0.5, 2, 4, 6, 28, 40.0]), np.array([0, 0.7, 1.4, 1.85, 2, 2, 0.3]))
PLAIN = Airframe(FUSELAGE, trapezoid(14, 36, 6.5, 1.5, 25), trapezoid(34, 12, 4, 1.4, 30))
ENGINE = box(13, 18, 6, 2.3)


def sized(field):
    """With a fuselage 40 m long."""
    return TopViewAircraft(field, length=40)


def drawn(airframe, *extras):
    return sized(from_polygons([*airframe.polygons(), *extras], pixels=960))


@pytest.mark.parametrize("sweep_deg", [-20, 0, 25, 40])
def test_a_trapezoid_reads_back(sweep_deg):
    measures = drawn(replace(PLAIN, wing=trapezoid(14, 36, 6, 2, sweep_deg))).measures()
    assert measures["span"] == pytest.approx(36, rel=0.01)
    assert measures["wing_area"] == pytest.approx(144, rel=0.025)
    assert measures["sweep_deg"] == pytest.approx(sweep_deg, abs=0.3)
    assert measures["taper"] == pytest.approx(1 / 3, abs=0.03)
    assert measures["tail_area"] == pytest.approx(32.4, rel=0.04)
    assert measures["fuselage_width"] == pytest.approx(4, rel=0.02)


def test_a_kink_is_kept():
    wing = Surface(np.array([0, 7, 18.0]), np.array([13, 16.5, 22]), np.array([7.5, 4, 1.5]))
    read = drawn(replace(PLAIN, wing=wing, nacelles=(ENGINE,))).airframe.wing
    assert np.interp([3, 7, 12], read.y, read.chord) == pytest.approx([6, 4, 2.86], abs=0.12)


@pytest.mark.parametrize(
    ("bodies", "nacelles", "pods"),
    [
        ([ENGINE], 1, 0),
        ([ENGINE, box(16, 20.5, 11.5, 2)], 2, 0),
        ([box(13, 24, 6, 1.8)], 1, 0),
        ([box(12, 18, 3.1, 2.4)], 1, 0),
        ([box(19, 22.6, 7, 0.4), box(21, 23.9, 12, 0.4)], 0, 0),
        ([box(20.5, 27, 17.5, 1)], 0, 1),
        ([box(26, 31, 3, 2.2)], 1, 0),
        ([box(20, 27, 3, 2.2)], 1, 0),
    ],
    ids=["twin", "quad", "turboprop", "at the root", "fairings", "tip tank", "rear", "rear over the wing"],
)
def test_bodies_are_neither_wing_nor_tail_nor_cabin(bodies, nacelles, pods):
    plain, outline = drawn(PLAIN).measures(), drawn(replace(PLAIN, nacelles=tuple(bodies)))
    for name in ("wing_area", "tail_area", "cabin_area", "fuselage_width"):
        assert outline.measures()[name] == pytest.approx(plain[name], rel=0.025), name
    assert (len(outline.airframe.nacelles), len(outline.airframe.pods)) == (nacelles, pods)
    assert outline.airframe.canard is None


def test_a_nacelle_is_found_where_it_was_drawn():
    (nacelle,) = drawn(replace(PLAIN, nacelles=(ENGINE,))).airframe.nacelles
    assert (nacelle.x[0], nacelle.y, nacelle.width) == pytest.approx((13, 6, 2.3), abs=0.2)


@pytest.mark.parametrize("blur", [0, 1.2])
def test_a_melting_nacelle_never_becomes_wing(blur):
    plain, twin = drawn(PLAIN).field, drawn(replace(PLAIN, nacelles=(ENGINE,))).field
    fields = [plain + share * (twin - plain) for share in np.linspace(0, 1, 21)]
    areas = [sized(ndimage.gaussian_filter(f, blur, mode="mirror")).airframe.wing.area for f in fields]
    assert np.ptp(areas) < 0.015 * areas[0]


def test_measures_follow_a_change_smaller_than_a_cell():
    spans = np.linspace(35, 36, 11)
    read = [drawn(replace(PLAIN, wing=trapezoid(14, span, 6.5, 1.5, 25))).airframe.wing for span in spans]
    assert np.ptp([wing.span for wing in read] - spans) < 0.1
    assert np.ptp([wing.area for wing in read] - 4 * spans) < 1


@pytest.mark.parametrize("x", [9, 17, 25])
def test_a_bulge_is_not_cabin(x):
    bulged = drawn(PLAIN, disc(x, 0, 7, 5.2))
    assert bulged.measures()["cabin_area"] == pytest.approx(drawn(PLAIN).measures()["cabin_area"], rel=0.02)


def test_rear_engines_are_not_a_tail():
    outline = drawn(replace(PLAIN, tail=None, nacelles=(box(29, 35, 2.7, 2.2),)))
    assert outline.measures()["tail_volume"] == 0
    assert len(outline.airframe.nacelles) == 1


def test_a_canard_is_read_and_a_propeller_is_not():
    canard = trapezoid(4, 12, 3, 1.2, 15)
    airframe = drawn(Airframe(FUSELAGE, trapezoid(24, 36, 8, 3, 20), canard=canard)).airframe
    assert airframe.tail is None
    assert airframe.canard.area == pytest.approx(canard.area, rel=0.05)
    assert drawn(PLAIN, box(0.6, 1.1, 0, 9).polygon()).airframe.canard is None


def test_a_delta_and_a_flying_wing_have_no_tail():
    delta = drawn(Airframe(FUSELAGE, Surface(np.array([0, 11.0]), np.array([12, 34.0]), np.array([23, 1.0]))))
    assert delta.airframe.wing.area == pytest.approx(264, rel=0.03)
    saw_tooth = np.array([[0, 0], [17, 26], [19.5, 22], [14.5, 14], [19, 8], [17, 5], [21, 0]])
    flying_wing = Aircraft(from_polygons([saw_tooth]))
    for outline in (delta, flying_wing):
        assert outline.airframe.tail is None
        assert outline.airframe_overlap() > 0.97


def test_a_tail_that_overlaps_the_wing_lengthwise():
    fighter = Airframe(FUSELAGE, trapezoid(17, 26, 13, 2.5, 45), trapezoid(30, 15, 7, 2, 45))
    airframe = drawn(fighter).airframe
    assert airframe.wing.area == pytest.approx(fighter.wing.area, rel=0.03)
    assert airframe.tail.area == pytest.approx(fighter.tail.area, rel=0.08)


def test_twin_booms_carry_their_tail():
    pod = Body(np.array([0, 2, 16, 22.0]), np.array([0, 2.2, 2.2, 0]))
    wing, tail = trapezoid(9, 50, 7, 5, 0), trapezoid(36, 15, 4, 4, 0)
    twin = Airframe(pod, wing, tail, pods=(box(12, 40, 7, 1),))
    airframe = sized(from_polygons(twin.polygons())).airframe
    assert airframe.wing.area == pytest.approx(wing.area, rel=0.03)
    assert airframe.tail.area == pytest.approx(tail.area, rel=0.06)
    (boom,) = airframe.pods
    assert (boom.y, boom.x[-1]) == pytest.approx((7, 40), abs=0.5)


def test_specks_are_not_read():
    clean = drawn(PLAIN)
    field = clean.field
    for x, y in [(-0.3, 0.49), (0.515, 0)]:
        field = np.minimum(field, (np.hypot(X[:, None] - x, Y - y) - 0.8 * CELL) / BAND)
    specked = sized(field)
    assert [ndimage.label(mirrored(each.field) < 0)[1] for each in (clean, specked)] == [1, 4]
    assert specked.measures() == pytest.approx(clean.measures(), rel=0.005)


CABIN_AND_BOOM = [disc(10, 0, 16, 6), box(10, 40, 0, 1.2).polygon()]
BLADE = np.array([[-0.6, 0], [0.6, 0], [0.6, 19], [-0.6, 19]])
NOT_AEROPLANES = {
    "disc": ([disc(0, 0, 1, 1)], "blob"),
    "square": ([box(0, 1, 0, 1).polygon()], "blob"),
    "airship": ([disc(0, 0, 6, 1)], "no wing"),
    "missile": ([box(0, 40, 0, 3).polygon(), trapezoid(33, 8, 6, 3, 30).polygon()], "no wing"),
    "nought": ([disc(10 * np.cos(a), 6 * np.sin(a), 3, 3) for a in np.linspace(0, np.pi, 40)], "no fuselage"),
    "tee": ([box(0, 3, 0, 20).polygon(), box(0, 24, 0, 3).polygon()], "at one end"),
    "helicopter": ([*CABIN_AND_BOOM, BLADE + np.array([11, 0])], "rotor blade"),
    "rotor disc": ([*CABIN_AND_BOOM, disc(11, 0, 38, 38)], "blob"),
    "pieces": ([disc(0, 0, 4, 4), disc(8, 0, 4, 9)], "several large pieces"),
}


@pytest.mark.parametrize("name", NOT_AEROPLANES)
def test_other_shapes_are_refused_with_a_reason(name):
    polygons, reason = NOT_AEROPLANES[name]
    with pytest.raises(ShapeError, match=reason):
        Aircraft(from_polygons(polygons)).measures()


def test_any_field_gives_finite_measures_or_a_shape_error():
    rng, plain, refused = np.random.default_rng(0), drawn(PLAIN).field, 0
    for size in rng.uniform(1, 6, 150):
        noise = size * ndimage.gaussian_filter(rng.normal(size=(ROWS, COLUMNS)), size)
        try:
            measures = sized(plain + rng.uniform(0, 2) * noise).measures()
            assert np.isfinite(list(measures.values())).all()
        except ShapeError:
            refused += 1
    assert 0 < refused < 150


def test_the_fleet_reads_back():
    errors = []
    for aircraft in generate(100, rng=np.random.default_rng(0)):
        outline, true = Aircraft(aircraft.field), aircraft.airframe
        read = outline.airframe
        assert outline.airframe_overlap() > 0.85, aircraft.name
        assert read.wing.sweep_deg == pytest.approx(true.wing.sweep_deg, abs=3), aircraft.name
        assert (read.tail is None) == (true.tail is None), aircraft.name
        errors.append(
            abs(outline.measures()["aspect_ratio"] / Aircraft.of(true).measures()["aspect_ratio"] - 1)
        )
    assert np.quantile(errors, 0.9) < 0.05


@pytest.mark.parametrize(
    ("name", "aspect_ratio", "sweep_deg"),
    [
        ("airbus-a320", 9.5, 25),
        ("airbus-a330-300", 10.1, 30),
        ("boeing-767-300", 8.0, 31.5),
        ("boeing-777-300er", 9.6, 31.6),
        ("boeing-787-9", 9.6, 32.2),
        ("atr-72", 12.0, 3),
        ("cessna-182", 7.5, 0),
        ("britten-norman-islander", 7.4, 0),
    ],
)
def test_real_aircraft_have_their_quoted_wings(real_data, name, aspect_ratio, sweep_deg):
    measures = AircraftKind().read(real_data / "aircraft" / f"{name}.ply").measures()
    assert measures["aspect_ratio"] == pytest.approx(aspect_ratio, rel=0.1)
    assert measures["sweep_deg"] == pytest.approx(sweep_deg, abs=3)
    assert measures["canard_volume"] == 0
    assert 0.5 < measures["tail_volume"] < 1.3


def test_the_a320_has_its_quoted_sizes(real_data):
    measures = AircraftKind(length=37.57).read(real_data / "aircraft" / "airbus-a320.ply").measures()
    quoted = {"span": 34.1, "wing_area": 122.6, "tail_area": 31, "fuselage_width": 3.95, "cabin_area": 102}
    assert {name: measures[name] for name in quoted} == pytest.approx(quoted, rel=0.04)
