"""An airframe's heights as a vector, and put back on to its top view."""

from dataclasses import replace

import numpy as np
import pytest

from aerogen.datasets import augmentation
from aerogen.datasets.fleet.catalogue import generate
from aerogen.shapes.aircraft import assembly, heights
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.mounting import mounts
from aerogen.shapes.aircraft.solid_mesh import solid


def surface(y, leading_edge, chord, z, **more):
    return Surface(*(np.array(each, dtype=float) for each in (y, leading_edge, chord, z)), **more)


def box(front, back, y, width, z):
    return Body(np.array([front, back], dtype=float), np.full(2, width / 2), y).rounded(z)


FUSELAGE = Body(np.array([0, 0.5, 2, 4, 6, 28, 38.0]), np.array([0, 0.7, 1.4, 1.85, 2, 2, 0.4]))
LOW = Airframe(
    FUSELAGE,
    surface([0, 18], [14, 23], [6.5, 1.5], [-1.2, 0.7], twist_deg=np.array([3.0, -1])),
    surface([0, 6], [34, 38], [4, 1.4], [0, 0.6]),
    nacelles=(box(13, 18, 6, 2.3, -2),),
    fins=(surface([0, 0], [30, 35], [6, 2.5], [0.2, 8]),),
)
HIGH = replace(
    LOW,
    wing=LOW.wing.with_values(z=[1.9, 1]),
    tail=LOW.tail.with_values(z=7.8).shifted(0.6),
    nacelles=(box(13, 18, 6, 2.3, 0),),
)
BARE_WING = Airframe(None, surface([0, 12], [0, 7], [4, 1.5], [0, 1], thickness_ratio=0.1))


def array_of(airframe):
    return np.asarray(Aircraft.of(airframe))


def rebuilt(airframe):
    return AircraftKind().from_array(array_of(airframe).astype(np.float16))


def loose(airframe):
    """The parts that only a pylon joins to the rest."""
    return {
        name.split("_")[0] for name, mount in mounts(airframe).items() if mount.gap > 0.002 * airframe.length
    }


@pytest.mark.parametrize("airframe", [LOW, HIGH], ids=["low", "high"])
def test_an_array_keeps_an_airframes_heights_and_size(airframe):
    true, found = Aircraft.of(airframe).measures(), rebuilt(airframe).measures()
    slack = {
        "wing_height": 0.05,
        "tail_height": 0.1,
        "dihedral_deg": 0.2,
        "twist_at_60_deg": 0.1,
        "engines": 0,
    }
    for name, tolerance in (slack | {"length": 0.05, "span": 0.4, "height": 0.2, "fin_area": 2}).items():
        assert found[name] == pytest.approx(true[name], abs=tolerance), name


def test_a_bare_wing_gets_no_fuselage_and_no_fin():
    airframe = rebuilt(BARE_WING).airframe
    assert [name for name, _ in airframe.parts()] == ["wing"]
    assert airframe.wing.area == pytest.approx(BARE_WING.wing.area, rel=0.03)
    assert airframe.wing.dihedral_deg == pytest.approx(BARE_WING.wing.dihedral_deg, abs=0.2)


def test_a_wing_and_tail_need_no_fuselage_between_them():
    airframe = rebuilt(replace(BARE_WING, tail=surface([0, 4], [14, 15], [2, 1], [2, 2]))).airframe
    assert airframe.fuselage is None
    assert (airframe.tail.area, airframe.tail.z[0]) == pytest.approx((12, 2), rel=0.06)


def test_a_winglet_that_leans_out_is_no_part_of_the_wing():
    airframe = rebuilt(replace(LOW, winglets=(surface([18, 19], [23, 24.5], [1.5, 0.6], [0.7, 3]),))).airframe
    (winglet,) = airframe.winglets
    assert (airframe.wing.y[-1], winglet.y[-1], np.ptp(winglet.z)) == pytest.approx((18, 19, 2.3), abs=0.25)


def test_a_nacelle_that_the_wing_hides_is_kept():
    delta = Airframe(
        FUSELAGE, surface([0, 11], [12, 33], [23, 2], [-1, -1]), nacelles=(box(25, 33, 5, 2, -2),)
    )
    (nacelle,) = rebuilt(delta).airframe.nacelles
    assert (nacelle.y, nacelle.z[0], nacelle.length) == pytest.approx((5, -2, 8), abs=0.3)


def test_twin_fins_stand_on_the_tailplane():
    airframe = rebuilt(replace(LOW, fins=(surface([5.5, 5.5], [37, 38], [2, 1.5], [1.5, 5]),))).airframe
    assert mounts(airframe)["fin_1"].carrier == "tail"
    assert loose(airframe) <= {"nacelle"}


def test_heights_that_are_blended_or_wrong_still_give_one_solid_with_every_surface_seated():
    rng, (low, high) = np.random.default_rng(0), map(array_of, (LOW, HIGH))
    for share in np.linspace(0, 1, 12):
        values = heights.unpacked(low + share * (high - low))
        for name, slot in heights.SLOTS.items():
            values[name] = values[name] + bool(slot.axis) * 0.012 * rng.standard_normal()
        airframe = assembly.airframe_of(heights.packed(heights.field_of(low), values))
        assert loose(airframe) <= {"nacelle"}
    assert solid(airframe).volume > 0


def test_a_bare_field_and_a_picture_have_the_usual_heights():
    field = Aircraft.of(HIGH).field
    shape = AircraftKind().from_array(field)
    assert np.asarray(shape).shape == heights.LAYOUT and not shape.to_scale
    assert shape.airframe.wing.dihedral_deg == pytest.approx(0)
    assert shape.measures()["wing_height"] < 0


def test_a_kind_for_bare_fields_drops_the_heights_but_keeps_an_exact_airframe():
    kind, shape = AircraftKind().for_arrays((128, 64)), Aircraft.of(HIGH)
    assert np.array_equal(kind.from_array(np.asarray(shape)), shape.field)
    assert kind.adopted(np.asarray(shape), shape.record).measures()["wing_height"] > 0.9


def test_warped_copies_carry_their_heights_and_a_picture_gains_none():
    arrays = np.array([array_of(HIGH), heights.learned_array(Aircraft.of(LOW).field)], dtype=np.float16)
    copies = augmentation.vary(arrays, 40, rng=np.random.default_rng(0))
    assert not copies[1::2, 128:].any()
    measures = [AircraftKind().from_array(copy).measures() for copy in copies[::2]]
    wings, tails = (np.array([each[name] for each in measures]) for name in ("wing_height", "tail_height"))
    assert wings.min() > 0.6 and wings.std() > 0.02 and tails.min() > 2.5
    # The fin moves with the tailplane that it carries.
    values = heights.unpacked(copies[::2])
    assert np.abs(values["fin_back"][:, -1] - heights.unpacked(arrays[0])["fin_back"][-1]).max() < 0.05


def test_the_fleet_is_assembled_and_reads_back_with_its_heights():
    for aircraft in generate(40, rng=np.random.default_rng(1)):
        true, found = Aircraft.of(aircraft.airframe), Aircraft(aircraft.array)
        assert loose(true.airframe) <= {"nacelle", "winglet"}, aircraft.name
        assert len(found.airframe.fins) == len(true.airframe.fins), aircraft.name
        assert (found.airframe.fuselage is None) == (aircraft.type == "flying-wing")
        assert found.measures()["wing_height"] == pytest.approx(true.measures()["wing_height"], abs=0.1)
