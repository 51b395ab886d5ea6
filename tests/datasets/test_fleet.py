from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from aerogen.datasets.fleet.catalogue import TYPES, generate
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.topview import distance_field
from aerogen.shapes.aircraft.topview.picture import read_picture

EXAMPLES = Path(__file__).parents[2] / "data" / "aircraft"


@pytest.fixture(scope="module")
def fleet():
    return generate(300, rng=np.random.default_rng(0))


def test_every_type_appears_under_a_name_of_its_own(fleet):
    assert {aircraft.type for aircraft in fleet} == set(TYPES)
    assert len({aircraft.name for aircraft in fleet}) == len(fleet)


def test_every_aircraft_is_one_piece(fleet):
    pieces = {a.name: ndimage.label(distance_field.to_picture(a.field, 256) > 0.5)[1] for a in fleet}
    assert {name: count for name, count in pieces.items() if count != 1} == {}


def test_every_surface_has_rising_sections_with_chord(fleet):
    for aircraft in fleet:
        for surface in filter(
            None, (aircraft.airframe.wing, aircraft.airframe.tail, aircraft.airframe.canard)
        ):
            assert surface.y[0] == 0 and (np.diff(surface.y) > 0).all() and (surface.chord > 0).all()


def span_of(airframe):
    """With any winglets, which are the ends of the planform bent upwards."""
    return max(2 * each.y[-1] for each in (airframe.wing, *airframe.winglets))


def test_all_types_share_the_main_factors(fleet):
    for aircraft in fleet:
        assert {"span", "aspect_ratio", "sweep_deg", "taper", "fuselage_width"} <= set(aircraft.factors)
        assert span_of(aircraft.airframe) == pytest.approx(aircraft.factors["span"])


def test_airliners_span_the_range_that_a_study_searches(fleet):
    airliners = [
        aircraft for aircraft in fleet if aircraft.type == "airliner" and not aircraft.airframe.winglets
    ]
    wings = [aircraft.airframe.wing for aircraft in airliners]
    aspect_ratios = [wing.span**2 / wing.area for wing in wings]
    sweeps = [aircraft.factors["sweep_deg"] for aircraft in airliners]
    assert aspect_ratios == pytest.approx([aircraft.factors["aspect_ratio"] for aircraft in airliners])
    assert min(aspect_ratios) < 7.5 and max(aspect_ratios) > 12.5
    assert min(sweeps) < 21 and max(sweeps) > 35


def test_each_type_has_its_usual_heights(fleet):
    def usual(name, measure):
        return np.median([Aircraft.of(a.airframe).measures()[measure] for a in fleet if a.type == name])

    assert usual("airliner", "wing_height") < -0.4 < 0.7 < usual("turboprop", "wing_height")
    assert usual("freighter", "dihedral_deg") < 0 < 4 < usual("airliner", "dihedral_deg")
    assert usual("airliner", "tail_height") < 1 < 2 < usual("regional-jet", "tail_height")
    assert usual("fighter", "thickness_at_30") < 0.07 < usual("glider", "thickness_at_90")
    assert usual("airliner", "twist_at_90_deg") < usual("airliner", "twist_at_30_deg") - 1
    assert any(fin.mirrored for a in fleet for fin in a.airframe.fins)


def test_a_seed_gives_the_same_aircraft_however_many_follow(fleet):
    for again, first in zip(generate(3, rng=np.random.default_rng(0)), fleet, strict=False):
        assert again.factors == first.factors
        assert np.array_equal(again.field, first.field)


def test_types_can_be_chosen():
    assert {a.type for a in generate(4, rng=np.random.default_rng(0), types=["glider"])} == {"glider"}


def test_the_example_narrowbody_has_its_stated_span():
    (edge,) = distance_field.edges(read_picture(EXAMPLES / "narrowbody.png"))
    length, span = np.ptp(edge, axis=0)
    assert 37.6 * span / length == pytest.approx(34, rel=0.01)
