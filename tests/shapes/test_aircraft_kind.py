"""The aircraft kind, and the files and drawings that an aircraft makes."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import trimesh
from matplotlib.figure import Figure
from PIL import Image

from aerogen.datasets.fleet.catalogue import generate
from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.configuration import Configuration
from aerogen.shapes.aircraft.document import load_airframe
from aerogen.shapes.aircraft.export import ExportOptions
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.measures import measure
from aerogen.shapes.aircraft.topview.distance_field import BAND, COLUMNS, ROWS, X, Y, from_polygons, overlap

KIND = AircraftKind(length=37.6)
DISC = np.clip((np.hypot(X[:, None], Y) - 0.5) / BAND, -1, 1)


@pytest.fixture(scope="module")
def airliner():
    return KIND.read(Path(__file__).parents[2] / "data" / "aircraft" / "narrowbody.png")


def assert_solid(outline, path):
    outline.save(path)
    mesh = trimesh.load_mesh(path)
    mesh.merge_vertices()
    assert mesh.is_volume
    assert mesh.body_count == 1
    upper = mesh.triangles[(mesh.face_normals[:, 2] > 0) & (mesh.triangles[:, :, 1].max(axis=1) > 0), :, :2]
    assert overlap(from_polygons(upper), from_polygons(outline.airframe.polygons())) > 0.96
    return mesh


@pytest.mark.parametrize("length", [None, 37.6])
def test_units_name_exactly_the_measures(airliner, length):
    kind = AircraftKind().configured(length=length)
    measures = kind.from_array(airliner).measures()
    assert list(measures) == list(kind.units)
    assert ("span" in measures) == (length is not None)
    assert all(type(value) is float for value in measures.values())


@pytest.mark.parametrize("length", [0, -3, np.nan, np.inf, "37", True])
def test_a_bad_length_is_refused(length):
    with pytest.raises(InputError, match="positive number of metres"):
        KIND.configured(length=length)


def test_an_unknown_setting_is_named():
    with pytest.raises(InputError, match=r"lenght.*Did you mean 'length'"):
        KIND.configured(lenght=3)


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.zeros((256, 256)), "signed-distance field.*blank"),
        (np.full((ROWS, COLUMNS), np.nan), "finite"),
        ([["wing"]], "numbers"),
    ],
)
def test_a_bad_array_is_refused(array, reason):
    with pytest.raises(InputError, match=reason):
        KIND.from_array(array)


def test_an_outline_keeps_its_field_from_change(airliner):
    array = np.array(airliner)
    outline = KIND.from_array(array)
    array[:] = 1
    assert pickle.loads(pickle.dumps(outline)).measures() == airliner.measures()
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(outline)[0] = 0


def test_fit_error_is_one_less_the_overlap():
    half = np.clip((np.hypot(X[:, None], Y) - 0.25) / BAND, -1, 1)
    assert KIND.fit_error(np.array([DISC, DISC]), np.array([DISC, half])) == pytest.approx(
        [0, 0.75], abs=0.005
    )


@pytest.mark.parametrize("suffix", ["stl", "png", "json"])
def test_every_saved_file_reads_back(airliner, tmp_path, suffix):
    airliner.save(tmp_path / f"design.{suffix}")
    read = KIND.read(tmp_path / f"design.{suffix}").measures()
    assert read == pytest.approx(airliner.measures(), rel=0.05, abs=0.002)  # some angles are zero


def test_the_picture_is_dark_on_white_with_soft_edges(airliner, tmp_path):
    airliner.save(tmp_path / "design.png")
    grey = np.asarray(Image.open(tmp_path / "design.png"))
    assert min(grey.shape) >= 512
    assert (grey[0, 0], grey[len(grey) // 2, len(grey) // 2]) == (255, 0)
    assert len(np.unique(grey)) > 50


def test_with_a_configuration_the_picture_shows_the_scored_engines(airliner, tmp_path):
    KIND.configured(configuration=Configuration(engines=4)).from_array(airliner).save(tmp_path / "design.png")
    assert len(KIND.read(tmp_path / "design.png").airframe.nacelles) == 2


def test_json_holds_the_scored_airframe_exactly(airliner, tmp_path):
    outline = KIND.configured(configuration=Configuration(wing_thickness=0.09)).from_array(airliner)
    outline.save(tmp_path / "design.json")
    assert measure(load_airframe(tmp_path / "design.json"), to_scale=True) == outline.measures()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": None}, "lacks"),
        ({"version": 3}, "version is 3"),
        ({"wing": None}, "wing needs the lists"),
        ({"rotor": {}}, "rotor"),
        ({"nacelles": 2}, "nacelles"),
        ({"wing": {"y": [0, 1], "leading_edge": [0], "chord": [1, 1]}}, "equally long"),
        ({"wing": {"y": [1, 0], "leading_edge": [0, 0], "chord": [1, 1]}}, "must rise"),
        ({"fuselage": {"x": [0, 1], "half_width": [1, 1], "top": [1, 1]}}, "both top and bottom"),
        ({"tail": {"y": [0, 1], "leading_edge": [0, 0], "chord": [1, 1], "thickness_ratio": 12}}, "shares"),
        ({"tail": {"y": [0, 1], "leading_edge": [0, 0], "chord": [1, 1], "sections": [1, 2]}}, "sections"),
        ({"fuselage": {"x": [0, None], "half_width": [1, 1]}}, "finite"),
    ],
)
def test_bad_json_is_refused_by_name(airliner, tmp_path, change, reason):
    path = tmp_path / "design.json"
    airliner.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=rf"design\.json.*{reason}"):
        KIND.read(path)


@pytest.mark.parametrize("name", ["missing.json", "wing.step"])
def test_an_unreadable_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=name):
        KIND.read(tmp_path / name)


def test_a_failed_save_loses_nothing(airliner, tmp_path):
    path = tmp_path / "design.stl"
    path.write_text("earlier")
    with pytest.raises(ShapeError):
        KIND.from_array(DISC).save(path)
    with pytest.raises(InputError, match="stl"):
        airliner.save(tmp_path / "design.iges")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("mount", ["wing", "fuselage", "buried"])
def test_the_stl_is_the_configured_airframe_in_metres(airliner, tmp_path, mount):
    outline = KIND.configured(configuration=Configuration(engine_mount=mount)).from_array(airliner)
    mesh, airframe = assert_solid(outline, tmp_path / "design.stl"), outline.airframe
    assert mesh.extents[:2] == pytest.approx([37.6, airframe.wing.span], rel=0.005)
    assert mesh.extents[2] == pytest.approx(outline.measures()["height"], rel=0.02)
    assert len(airframe.nacelles) == (mount != "buried")


def test_the_fleet_lofts_to_solids(tmp_path):
    for aircraft in generate(24, rng=np.random.default_rng(1)):
        assert_solid(Aircraft(aircraft.field, options=ExportOptions(binary=True)), tmp_path / "design.stl")


@pytest.mark.parametrize("name", ["cessna-337", "b-2-spirit", "f-22-raptor", "antonov-an-225", "concorde"])
def test_awkward_real_aircraft_loft_to_solids(real_data, tmp_path, name):
    outline = KIND.read(real_data / "aircraft" / f"{name}.ply")
    assert_solid(outline, tmp_path / "design.stl")


@pytest.mark.parametrize("configuration", [None, Configuration()])
def test_a_drawing_is_nose_up_in_metres_from_the_nose(airliner, configuration):
    axes = Figure().subplots()
    for _ in range(2):
        KIND.configured(configuration=configuration).from_array(airliner).draw(axes, filled=False)
    half_span = airliner.airframe.wing.y[-1]
    assert axes.dataLim.extents == pytest.approx([-half_span, 0, half_span, 37.6], abs=0.15)
    assert axes.yaxis_inverted()
    assert axes.get_aspect() == 1


def test_what_is_not_an_aeroplane_can_still_be_drawn():
    axes = Figure().subplots()
    KIND.from_array(DISC).draw(axes)
    assert axes.dataLim.height == pytest.approx(37.6, rel=0.01)


@pytest.mark.filterwarnings("error")
def test_a_damaged_airframe_gives_a_field_or_a_message(airliner, tmp_path):
    path, rng = tmp_path / "design.json", np.random.default_rng(0)
    airliner.save(path)
    original = path.read_text()
    junk = [None, True, "wing", [], {}, [[1, 2]], -1, 0, 1e-300, 1e9, 1e308, 10**400, float("nan"), [0, 1e-9]]
    for _ in range(150):
        node = document = json.loads(original)
        while True:
            key = rng.choice(list(node)) if isinstance(node, dict) else rng.integers(len(node))
            if not isinstance(node[key], dict | list) or not node[key] or rng.random() < 0.15:
                break
            node = node[key]
        node[key] = junk[rng.integers(len(junk))]
        path.write_text(json.dumps(document))
        try:
            assert np.isfinite(KIND.read(path)).all()
        except InputError as error:
            assert "design.json" in str(error)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda text: "[" * 100_000, "recursion"),
        (lambda text: text + " " * 11_000_000, "10 MiB"),
        (lambda text: text.replace("twist_deg", "twist"), "Did you mean 'twist_deg'"),
    ],
)
def test_an_airframe_that_is_too_deep_too_large_or_misspelt_is_refused(airliner, tmp_path, edit, reason):
    airliner.save(path := tmp_path / "design.json")
    path.write_text(edit(path.read_text()))
    with pytest.raises(InputError, match=rf"design\.json.*{reason}"):
        KIND.read(path)
