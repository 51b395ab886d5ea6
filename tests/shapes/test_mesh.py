import numpy as np
import pytest
import trimesh
from scipy import ndimage
from scipy.spatial.transform import Rotation

from aerogen.datasets.fleet.catalogue import TYPES, generate
from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft.meshes.projection import facets, rasterise
from aerogen.shapes.aircraft.meshes.reading import read_mesh, top_view
from aerogen.shapes.aircraft.solid_mesh import solid
from aerogen.shapes.aircraft.topview import distance_field

TURNS = Rotation.create_group("O").as_matrix().round()


def lofted(kind):
    """The triangles of an aircraft that is 30 long."""
    airframe = generate(1, rng=np.random.default_rng(3), types=[kind])[0].airframe
    return solid(airframe.scaled(30 / airframe.length)).triangles


def likeness(mesh, truth):
    """The least overlap of two meshes' views from above and from the side."""
    frame = np.array([[(-0.6, -0.6), (0.6, 0.6), (0.6, 0.6)]])  # of no area: it puts both on one grid
    overlaps = []
    for axes in ([0, 1], [0, 2]):
        a, b = (rasterise(np.r_[each.triangles[:, :, axes], frame], 1 / 256).mask for each in (mesh, truth))
        overlaps.append((a & b).sum() / (a | b).sum())
    return min(overlaps)


def soup(*parts):
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.concatenate(parts)), process=False)


def block(size, centre):
    return trimesh.creation.box(size).triangles + centre


def plate(*corners):
    """A flat quadrilateral and its mirror image."""
    half = np.c_[corners, np.zeros(4)][[[0, 1, 2], [0, 2, 3]]]
    return np.concatenate([half, half * (1, -1, 1)])


@pytest.fixture(scope="module")
def airliner(tmp_path_factory):
    triangles, path = lofted("airliner"), tmp_path_factory.mktemp("airliner") / "lofted.stl"
    soup(triangles).export(path)
    return triangles, read_mesh(path)


@pytest.fixture
def read(tmp_path):
    def read(*parts, name="plane.stl", **options):
        soup(*parts).export(tmp_path / name)
        return read_mesh(tmp_path / name, **options)

    return read


def test_rasterising_neither_fattens_nor_thins():
    for triangle in np.random.default_rng(0).random((10, 1, 3, 2)):
        area = abs(np.linalg.det(triangle[0, 1:] - triangle[0, 0])) / 2
        assert rasterise(triangle, 0.002).mask.sum() * 0.002**2 == pytest.approx(area, abs=1e-4)


@pytest.mark.parametrize("kind", TYPES)
def test_our_own_meshes_are_read_as_they_lie(kind, read):
    triangles = lofted(kind)
    mesh = read(triangles)
    np.testing.assert_allclose(mesh.transform[:3, :3] * mesh.metres, np.eye(3), atol=1e-9)
    assert mesh.metres == pytest.approx(np.ptp(triangles, axis=(0, 1)).max())
    assert not mesh.half
    assert facets(mesh.triangles * mesh.metres)[2].sum() == pytest.approx(facets(triangles)[2].sum())


@pytest.mark.parametrize(
    ("across", "name", "units", "metres"),
    [
        (0.05, "a.stl", None, 0.05),
        (150, "a.stl", None, 150),
        (0.04, "a.stl", None, None),
        (200, "a.stl", None, None),
        (200, "a.glb", None, 200),
        (38_000, "a.glb", None, None),
        (38_000, "a.glb", "mm", 38),
        (100, "a.stl", "in", 2.54),
        (100, "a.stl", "ft", 30.48),
    ],
)
def test_a_mesh_keeps_its_size_if_its_unit_is_known(across, name, units, metres, airliner, read):
    triangles = airliner[0] * across / np.ptp(airliner[0], axis=(0, 1)).max()
    assert read(triangles + across, name=name, units=units).metres == pytest.approx(metres)


@pytest.mark.parametrize("suffix", [".stl", ".STL", ".obj", ".ply", ".glb", ".off"])
def test_format_unit_and_origin_make_no_difference(suffix, airliner, read):
    triangles, truth = airliner
    assert likeness(read(1000 * triangles + (5e4, -2e4, 7e3), name=f"plane{suffix}"), truth) > 0.995


def test_all_24_orientations_read_alike(airliner, read):
    triangles, truth = airliner
    assert min(likeness(read(triangles @ turn), truth) for turn in TURNS) > 0.99


def test_a_scene_s_transforms_are_applied(airliner, tmp_path):
    triangles, truth = airliner
    scene = trimesh.Scene()
    for number, part in enumerate(np.array_split(triangles, 3)):
        transform = trimesh.transformations.compose_matrix(angles=(number, 1, 0), translate=(9, number, 0))
        scene.add_geometry(soup(part).apply_transform(np.linalg.inv(transform)), transform=transform)
    scene.export(tmp_path / "scene.glb")
    assert likeness(read_mesh(tmp_path / "scene.glb"), truth) > 0.99


@pytest.mark.parametrize("turn", TURNS[::5])
def test_a_half_model_is_completed(turn, airliner, read):
    triangles, truth = airliner
    half = np.maximum(triangles, (-np.inf, 0, -np.inf))  # the port side folds flat, and caps the cut
    assert likeness(read(half @ turn), truth) > 0.98


@pytest.mark.parametrize(
    "extra",
    [
        block((0.5, 0.5, 0.5), (4000, 900, 0)),
        block((0.5, 0.5, 0.5), (3, 9, 0)),
        block((12, 0.04, 0.04), (35, 0, 0)),
        block((0.01, 5, 5), (0.5, 0, 0)),
    ],
    ids=["far stray", "near stray", "trailing wire", "propeller disc"],
)
def test_clutter_is_left_out_of_the_top_view(extra, airliner, read):
    triangles, truth = airliner
    assert (
        distance_field.overlap(top_view(read(triangles, extra).triangles), top_view(truth.triangles)) > 0.98
    )


def test_a_hair_thin_boom_that_holds_the_tail_is_kept(read):
    wing, tail = plate((1, 0), (1, 10), (2, 10), (2.5, 0)), plate((7, 0), (7, 2), (8, 2), (8, 0))
    pod, boom = block((3, 0.7, 0.7), (1.5, 0, 0)), block((5, 0.06, 0.06), (5, 0, 0))
    length, span = np.ptp(
        np.concatenate(distance_field.edges(top_view(read(wing, tail, pod, boom, nose="-x").triangles))),
        axis=0,
    )
    assert length / span == pytest.approx(8 / 20, rel=0.02)


@pytest.mark.parametrize(("axis", "angle"), [("z", 4), ("z", -8), ("x", 3), ("x", -5)])
def test_a_slight_yaw_or_roll_is_straightened(axis, angle, airliner, read):
    triangles, truth = airliner
    turned = triangles @ Rotation.from_euler(axis, angle, degrees=True).as_matrix()
    assert likeness(read(turned), truth) > 0.97


def test_pitch_is_left_as_the_file_has_it(airliner, read):
    mesh = read(airliner[0] @ Rotation.from_euler("y", 10, degrees=True).as_matrix())
    np.testing.assert_allclose(mesh.transform[:3, :3] * mesh.metres, np.eye(3), atol=1e-9)


def test_an_inverted_v_tail_does_not_turn_an_aircraft_over(read):
    wing, body = plate((3, 0), (3, 7), (3.7, 7), (4, 0)), block((8, 0.5, 0.5), (4, 0, 0))
    tail = plate((7.2, 0), (7.4, 1.5), (8, 1.5), (8, 0))
    tail[:, :, 2] = -0.8 * np.abs(tail[:, :, 1])
    assert read(wing, body, tail).transform[2, 2] > 0
    ventral_fin = block((0.8, 0.02, 1.5), (7.5, 0, -0.75))
    with pytest.raises(ShapeError, match=r"either way up.*Set nose and up"):
        read(wing, body, tail, ventral_fin)
    assert read(wing, body, tail, ventral_fin, up="+z").transform[2, 2] > 0
    assert read(wing, body, tail, ventral_fin, up="-z").transform[2, 2] < 0


@pytest.mark.parametrize(("axis", "angle"), [("z", 30), ("y", 35), ("x", 20), ("x", 45)])
def test_a_mesh_that_lies_askew_is_refused(axis, angle, airliner, read):
    with pytest.raises(ShapeError, match=r"plane\.stl: .*nose and up"):
        read(airliner[0] @ Rotation.from_euler(axis, angle, degrees=True).as_matrix())


def test_a_second_aircraft_is_refused(airliner, read):
    with pytest.raises(ShapeError, match="one aircraft alone"):
        top_view(read(airliner[0], airliner[0] + (40, 0, 0)).triangles)


def test_a_straight_winged_canard_is_not_taken_for_a_tailplane(read):
    wing, canard = plate((6, 0), (6, 6), (7.2, 6), (7.2, 0)), plate((0.3, 0), (0.3, 2), (1, 2), (1, 0))
    triangles = np.concatenate([wing, canard, block((10, 0.9, 0.9), (5, 0, 0))])[:, :, [1, 2, 0]]
    with pytest.raises(ShapeError, match=r"either end.*Set nose and up"):
        read(triangles)
    inside = top_view(read(triangles, nose="-z", up="+y").triangles) < 0
    assert ndimage.center_of_mass(inside[:, 30:])[0] > distance_field.ROWS / 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"nose": "left"}, "Choose from"),
        ({"nose": "+x", "up": "-x"}, "right angles"),
        ({"nose": "+y", "up": "+z"}, "Check them"),
        ({"up": "+y"}, "Check them"),
    ],
)
def test_directions_that_cannot_be_right_are_refused(options, cause, airliner, read):
    with pytest.raises(InputError, match=cause):
        read(airliner[0], **options)


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".stl", {}),
        (".stl", {"file_type": "stl_ascii"}),
        (".ply", {}),
        (".ply", {"encoding": "ascii"}),
        (".glb", {}),
        (".off", {}),
        (".obj", {}),
    ],
)
@pytest.mark.parametrize("kept", [0, 0.3, 0.9])
def test_a_file_cut_short_is_refused(suffix, options, kept, airliner, tmp_path):
    path = tmp_path / f"cut{suffix}"
    soup(airliner[0]).export(path, **options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\{suffix}: .*cut short"):
        read_mesh(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no surface"),
        ("v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n", "not numbers"),
    ],
)
def test_a_file_without_a_usable_surface_is_refused(text, cause, tmp_path):
    (tmp_path / "bad.obj").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.obj: .*{cause}"):
        read_mesh(tmp_path / "bad.obj")


def test_a_comment_in_a_windows_encoding_does_no_harm(airliner, tmp_path):
    path = tmp_path / "plane.obj"
    path.write_bytes(("# Flügel, 25°\n" + soup(airliner[0]).export(file_type="obj")).encode("cp1252"))
    assert likeness(read_mesh(path), airliner[1]) > 0.995


@pytest.mark.parametrize(
    ("name", "nose", "up"),
    [
        ("mesh-formats/plane.obj", "+x", "+z"),
        ("mesh-formats/CRJ2.glb", "+z", "+y"),
        ("mesh-formats/PA32.glb", "+z", "+y"),
        ("mesh-formats/bwb.stl", "-x", "+y"),
        ("mesh-formats/supersonic_wing_body_low_res.stl", "+x", "+z"),
        ("mesh-formats/airplane.ply", "-y", "+z"),
        *[(f"aircraft/{name}.ply", "-x", "+z") for name in ("arup-s2", "airbus-beluga", "moyes-dragonfly")],
    ],
)
def test_real_files_are_read_in_their_own_conventions(name, nose, up, real_data):
    found, told = read_mesh(real_data / name), read_mesh(real_data / name, nose=nose, up=up)
    assert np.array_equal(found.triangles, told.triangles)


@pytest.mark.parametrize(("name", "remedy"), [("ask21.glb", "glTF 2"), ("c172p.ac", "Export it as")])
def test_real_files_that_cannot_be_read_get_a_remedy(name, remedy, real_data):
    with pytest.raises(InputError, match=f"{name}: .*{remedy}"):
        read_mesh(real_data / "mesh-formats" / name)
