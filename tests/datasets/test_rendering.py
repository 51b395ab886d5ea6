import json

import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

import aerogen
from aerogen import InputError
from aerogen.cli.main import app
from aerogen.datasets.collection import Collection
from aerogen.datasets.fleet.catalogue import generate, generated_fleet
from aerogen.datasets.rendering import VIEWS, basis, shaded_views, view_names
from aerogen.shapes.aircraft.solid_mesh import solid
from aerogen.shapes.aircraft.usual_heights import with_usual_heights

ALL = tuple(VIEWS)
# Each row is where the file puts our x, y or z.
SHAPENET_2 = [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
SHAPENET_1 = [[-1, 0, 0], [0, 0, 1], [0, 1, 0]]
INVERTED = [[0, 1, 0], [1, 0, 0], [0, 0, -1]]


@pytest.fixture(scope="module")
def airliner():
    airframe = generate(1, rng=np.random.default_rng(0), types=["airliner"])[0].airframe
    return solid(with_usual_heights(airframe)).triangles


def box(*sides, at=(0, 0, 0)):
    return np.asarray(trimesh.creation.box(sides).triangles) + at


def save(triangles, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles)).export(path)


def rendered(source, tmp_path, **options):
    return Collection.open(aerogen.render(source, tmp_path / "views.h5", **options))


def test_there_are_six_axis_views_and_eight_isometric_ones():
    assert (len(view_names("axes")), len(view_names("isometric")), len(view_names("all"))) == (6, 8, 14)
    assert view_names(["Top, port", "top"]) == ("top", "port")
    for view in view_names("isometric"):
        np.testing.assert_allclose(np.linalg.norm(basis(view)[:2], axis=0), np.sqrt(2 / 3))


def test_every_view_has_the_projected_area_at_one_scale():
    sides = np.array([6, 3, 2])
    pixels = 0.96 * 100 / 7  # to a unit: the diagonal fills the frame
    for view, picture in zip(ALL, shaded_views(box(*sides), ALL, 100), strict=True):
        area = np.abs(basis(view)[2]) @ (sides.prod() / sides) * pixels**2
        covered = picture.sum() / picture.max() if view in view_names("axes") else (picture > 32).sum()
        assert covered == pytest.approx(area, rel=0.05)
        assert not picture[[0, -1]].any()
        assert not picture[:, [0, -1]].any()


@pytest.mark.parametrize(
    ("view", "corner"),
    [("top", "11"), ("bottom", "10"), ("front", "00"), ("rear", "01"), ("port", "01"), ("starboard", "00")],
)
def test_no_view_is_a_mirror_image(view, corner):
    aft_starboard_and_high = np.r_[box(1, 1, 1, at=(2, 2, 2)), box(0.1, 0.1, 0.1, at=(-2, -2, -2))]
    quarters = shaded_views(aft_starboard_and_high, [view], 40).reshape(2, 20, 2, 20).sum(axis=(1, 3))
    assert f"{quarters.argmax():02b}" == corner


def test_crossing_sheets_each_hide_the_other_where_they_are_nearer():
    flat = np.array([[[-1, -1, 0], [1, -1, 0], [1, 1, 0]], [[-1, -1, 0], [1, 1, 0], [-1, 1, 0]]], dtype=float)
    tilted = flat + 0.5 * flat[:, :, 1:2] * (0, 0, 1)
    both = shaded_views(np.r_[flat, tilted], ["top"], 40)[0]
    alone = [shaded_views(sheet, ["top"], 40)[0, 20, 20] for sheet in (flat, tilted)]
    assert alone[0] != alone[1]
    assert (both[10:30, 10:20] == alone[0]).all()
    assert (both[10:30, 20:30] == alone[1]).all()


def test_winding_order_units_and_batching_make_no_difference(airliner, monkeypatch):
    expected = shaded_views(airliner, ALL, 50).astype(int)
    rough = np.random.default_rng(0).permutation(airliner) * 1000 + 77
    rough[::2] = rough[::2, ::-1]
    monkeypatch.setattr("aerogen.shapes.rasteriser._FRAGMENTS_AT_ONCE", 2000)
    monkeypatch.setattr("aerogen.shapes.rasteriser._SPANS_AT_ONCE", 2000)
    assert np.abs(shaded_views(rough, ALL, 50) - expected).mean() < 0.02


def test_edges_are_smoothed():
    assert len(np.unique(shaded_views(box(6, 3, 0.01), ["top-front-port"], 50))) > 10


@pytest.mark.parametrize(
    ("name", "axes", "options", "group"),
    [
        ("02691156/1a04e3/models/model_normalized.obj", SHAPENET_2, {}, "1a04e3"),
        ("02691156/1a04e3/model.obj", SHAPENET_1, {}, "1a04e3"),
        ("jets/mine.stl", INVERTED, {}, "mine"),
        ("mine.ply", INVERTED, {"up": "-z"}, "mine"),
        ("mine.glb", INVERTED, {"nose": "-y", "up": "-z"}, "mine"),
    ],
)
def test_an_aircraft_looks_the_same_in_any_convention(name, axes, options, group, airliner, tmp_path):
    save(airliner @ axes, tmp_path / "meshes" / name)
    shapes = rendered(tmp_path / "meshes", tmp_path, size=50, **options)
    assert set(shapes.groups) == {group}
    assert np.abs(shapes.arrays - shaded_views(airliner, ALL, 50).astype(int)).mean() < 0.05


def test_a_folder_is_split_by_aircraft_and_its_faults_are_reported(airliner, capsys, tmp_path):
    folder = tmp_path / "meshes"
    save(airliner, folder / "a.stl")
    save(airliner * (1, 1.2, 1), folder / "b.stl")
    save(box(1, 1, 1), folder / "crate.stl")
    (folder / "broken.ply").write_text("ply")
    (folder / "cessna.ac").touch()
    (folder / "index.csv").write_text("name,split\nb,test\n")
    shapes = rendered(folder, tmp_path, views="top,port")
    assert (shapes.kind, shapes.arrays.shape, shapes.arrays.dtype) == ("image", (6, 100, 100), np.uint8)
    assert shapes.names[:3] == ("a-top", "a-port", "b-top")
    assert shapes.labels.tolist() == ["top", "port"] * 3
    assert shapes.groups[shapes.test].tolist() == ["b", "b"]
    np.testing.assert_array_equal(shapes.arrays[0] > 99, shaded_views(airliner, ["top"], 100)[0] > 99)
    said = capsys.readouterr().err
    assert "broken.ply" in said
    assert "not read as meshes: 1 .ac" in said
    assert "crate.stl. Give --nose and --up" in said


def test_the_command_draws_the_fleet_with_its_factors(tmp_path):
    arguments = ["render", "aircraft", "-n", "3", "--size", "32", "--views", "axes", "--json"]
    result = CliRunner().invoke(app, [*arguments, "-o", str(tmp_path / "views.h5")])
    assert json.loads(result.stdout) == {"data": str(tmp_path / "views.h5")}
    shapes, source = Collection.open(tmp_path / "views.h5"), generated_fleet(3)
    assert shapes.arrays.shape == (18, 32, 32)
    assert shapes.groups[::6].tolist() == list(source.names)
    np.testing.assert_array_equal(shapes.factors["span"][5::6], source.factors["span"])


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("aircraft", {"views": "tpo"}, "Did you mean 'top'"),
        ("aircraft", {"views": ""}, "at least one view"),
        ("aircraft", {"size": 0}, "size must be"),
        ("aircraft", {"count": 0}, "at least 1"),
        ("aircraft", {"nose": "+x"}, "need no --nose"),
        (None, {"count": 5}, "built-in"),
        (None, {"nose": "+x", "up": "-x"}, "right angles"),
        (None, {}, "holds no mesh"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(source, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        rendered(source or tmp_path, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_an_existing_set_is_not_overwritten(tmp_path):
    (tmp_path / "views.h5").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        rendered("aircraft", tmp_path, count=1)
