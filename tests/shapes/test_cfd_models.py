"""Meshes as they are made for CFD and wind tunnels: halves, far fields, stings, discs and bare wings."""

from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.meshes.projection import clipped, height_maps
from aerogen.shapes.aircraft.meshes.reading import read_mesh
from aerogen.shapes.mesh_readers.loading import load_mesh

CASES = Path(__file__).parent / "cases"
TURNS = Rotation.create_group("O").as_matrix().round()
MIRROR = (1, -1, 1)


def triangles_of(name):
    vertices, faces = load_mesh(CASES / name)
    return vertices[faces]


def solid(triangles):
    """One watertight surface round overlapping parts."""
    parts = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles)).split()
    for part in parts:
        part.fix_normals()
    return trimesh.boolean.union(parts)


def box(low, high):
    return trimesh.creation.box(bounds=[low, high])


def rod(start, end, radius, sections=16):
    return trimesh.creation.cylinder(radius, segment=[start, end], sections=sections)


def ball(radius):
    return trimesh.creation.icosphere(2, radius).apply_translation((19, 0, 0))


def wing(span, tip, sweep_deg, *, camber=0.0, thickness=0.1, dihedral_deg=0.0, caps=(0, -1)):
    """The starboard half of a NACA four-digit wing with a root chord of 1."""
    x = (1 + np.cos(np.linspace(0, 2 * np.pi, 41))) / 2
    half = 5 * thickness * (0.2969 * np.sqrt(x) + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0], x))
    z = half * np.sign(20 - np.arange(41)) + 4 * camber * x * (1 - x)
    sweep, dihedral = np.tan(np.radians([sweep_deg, dihedral_deg]))
    stations = zip(np.linspace(0, span, 5), np.linspace(1, tip, 5), strict=True)
    rings = np.array([np.c_[c * x + y * sweep, 0 * x + y, c * z + y * dihedral] for y, c in stations])
    skin = [
        (rings[:-1, :-1], rings[1:, :-1], rings[1:, 1:]),
        (rings[:-1, :-1], rings[1:, 1:], rings[:-1, 1:]),
    ]
    ends = [(rings[end, :-1], rings[end, 1:], rings[end, :0:-1]) for end in caps]
    return np.concatenate([np.stack(each, axis=-2).reshape(-1, 3, 3) for each in skin + ends])


def both(half):
    return np.r_[half, half * MIRROR]


AIRLINER = triangles_of("airliner.tri")  # 38 long, 34 in span, and with a fuselage of radius 2
SOLID, STARBOARD = solid(AIRLINER), box((-999, 0, -999), (999, 999, 999))
HALF = SOLID.intersection(STARBOARD)


@pytest.fixture
def read(tmp_path):
    def read(*parts, **options):
        triangles = np.concatenate([getattr(part, "triangles", part) for part in parts])
        trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False).export(
            tmp_path / "model.stl"
        )
        return read_mesh(tmp_path / "model.stl", **options)

    return read


def assert_is(mesh, truth):
    """The same size, and the same surfaces from above and from below."""
    low, high = truth.min(axis=(0, 1)), truth.max(axis=(0, 1))
    found, size = mesh.triangles * mesh.metres, (high - low).max()
    np.testing.assert_allclose(np.ptp(found, axis=(0, 1)), high - low, atol=0.003 * size)
    frame = np.array([[low - high, high - low, low - high]])  # of no area: it puts both on one grid
    ours, theirs = (height_maps(np.r_[each, frame], size / 99) for each in (found, truth - (low + high) / 2))
    common = ours.mask & theirs.mask
    assert common.sum() > 0.95 * (ours.mask | theirs.mask).sum()
    for error in (ours.upper - theirs.upper, ours.lower - theirs.lower):
        assert np.abs(error[common]).mean() < 0.01 * (high - low)[2]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("airliner.tri", {}, {"span": 34, "length": 38}),
        ("far-field.stl", {}, {"span": 34, "length": 38}),
        ("stand-off.stl", {}, {"span": 34, "fuselage_width": 4}),
        ("one-wing.stl", {}, {"span": 34, "fuselage_width": 4}),
        ("sting.stl", {}, {"span": 34, "length": 38, "tail_area": 31.7}),
        ("wing-and-tail.stl", {}, {"span": 34, "tail_area": 31.7}),
        ("plank.stl", {}, {"span": 1.5, "wing_area": 0.375}),
        ("quadplane.stl", {}, {"span": 2, "wing_area": 0.4, "length": 1.2}),
        ("fighter.stl", {"length": 18.8}, {"span": 13.6}),
    ],
)
def test_each_case_has_its_true_measures(name, options, expected):
    measures = AircraftKind(**options).read(CASES / name).measures()
    assert {name: measures[name] for name in expected} == pytest.approx(expected, rel=0.025)
    assert measures["span"] == pytest.approx(expected["span"], rel=0.003)


def profile_extruded(depth):
    """A stand-off: the fuselage's section on the plane of symmetry, drawn out towards the tunnel's wall."""
    cap = HALF.triangles[np.abs(HALF.triangles[:, :, 1]).max(axis=1) < 1e-6]
    edges = np.concatenate([cap[:, [corner, corner - 1]] for corner in range(3)])
    a, b, step = edges[:, 0], edges[:, 1], (0, -depth, 0)
    return np.r_[np.stack([a, b, b + step], axis=1), np.stack([a, b + step, a + step], axis=1), cap + step]


def with_sting(*parts):
    return trimesh.boolean.union([SOLID, *parts])


STING = rod((36, 0, 0), (60, 0, 0), 0.25)
MODELS = {
    "capped half": lambda: [HALF],
    "open half": lambda: [clipped(AIRLINER, 1, 0.0)],
    "port half": lambda: [HALF.triangles * MIRROR],
    "half on a wall": lambda: [HALF, box((-20, -1e-9, -30), (70, 0, 30))],
    "half on a close, thick wall": lambda: [HALF, box((-2, -0.3, -4), (40, 0, 9))],
    "half on a turntable": lambda: [HALF, rod((19, -0.2, 0), (19, 0, 0), 25, sections=32)],
    "half clear of a wall": lambda: [HALF, box((-20, -0.6, -30), (70, -0.5, 30))],
    "half on a stand-off": lambda: [clipped(HALF.triangles, 1, 0.0), profile_extruded(1.0)],
    "half on a stand-off and a wall": lambda: [
        HALF,
        profile_extruded(0.5),
        box((-9, -0.6, -9), (50, -0.5, 12)),
    ],
    "half with a whole fin": lambda: [HALF, AIRLINER[-44:]],
    "half on a balance": lambda: [HALF, rod((16, -3, 0), (16, 0, 0), 1)],
    "whole body with the port wing": lambda: [triangles_of("one-wing.stl") * MIRROR],
    "whole tail with one wing": lambda: [SOLID.difference(box((5, -20, -5), (28, -2, 5)))],
    "in a sphere": lambda: [AIRLINER, ball(4000)],
    "in a cylinder": lambda: [AIRLINER, rod((-200, 0, 0), (400, 0, 0), 150)],
    "in a test section": lambda: [AIRLINER, box((-20, -22, -15), (80, 22, 15))],
    "in nested boxes": lambda: [AIRLINER, box((-9, -30, -20), (70, 30, 20)), box([-500] * 3, [500] * 3)],
    "joined to a half box": lambda: [box((-200, 0, -200), (300, 200, 200)).difference(SOLID)],
    "joined to a hemisphere": lambda: [ball(800).intersection(STARBOARD).difference(SOLID)],
    "above a floor": lambda: [AIRLINER, box((-15, -25, -4.01), (45, 25, -4))],
    "sting in one piece": lambda: [with_sting(STING)],
    "hair-thin sting": lambda: [AIRLINER, rod((36, 0, 0), (60, 0, 0), 0.04)],
    "stepped sting": lambda: [with_sting(STING, rod((50, 0, 0), (70, 0, 0), 0.6))],
    "sting and strut": lambda: [AIRLINER, STING, box((55, -0.3, -20), (61, 0.3, 1))],
    "sting to the outlet": lambda: [box((-90, -90, -90), (58, 90, 90)).difference(with_sting(STING))],
    "half with a sting": lambda: [with_sting(STING).intersection(STARBOARD)],
    "propeller discs": lambda: [AIRLINER, both(rod((11, 6, -1), (11.02, 6, -1), 2.5).triangles)],
    "tilted rotors": lambda: [AIRLINER, both(rod((20, 17, 2), (19.95, 17, 2.1), 7).triangles)],
    "half with half a disc": lambda: [HALF, clipped(rod((-0.3, 0, 0), (-0.28, 0, 0), 4).triangles, 1, 0.0)],
}


@pytest.mark.parametrize(("number", "name"), list(enumerate(MODELS)))
def test_each_model_gives_the_same_aircraft_in_any_axes(number, name, read):
    triangles = np.concatenate([getattr(part, "triangles", part) for part in MODELS[name]()])
    assert_is(read(triangles), AIRLINER)
    assert_is(read(1000 * (triangles @ TURNS[number % 23 + 1] + (3, -7, 11)), units="mm"), AIRLINER)


M6 = {"span": 1.484, "tip": 0.562, "sweep_deg": 30}
WINGS = {
    "ONERA M6": wing(**M6),
    "ONERA M6, open at the root": wing(**M6, caps=[-1]),
    "transport": wing(4.5, 0.25, 35, camber=0.02, dihedral_deg=5),
    "swept, with no taper": wing(2.5, 1, 45),
    "swept forwards": wing(3, 0.5, -20, camber=0.02),
    "tapered about mid-chord": wing(4, 0.5, np.degrees(np.arctan(0.25 / 4)), camber=0.04),
    "delta": wing(0.47, 0.001, 64.8, thickness=0.04),
    "rectangular, open at the root": wing(3, 1, 0, camber=0.02, caps=[-1]),
    "sailplane": wing(11, 0.4, 1, camber=0.04, thickness=0.14, dihedral_deg=3),
}


@pytest.mark.parametrize("name", WINGS)
def test_a_bare_wing_or_half_of_one_is_read_in_any_axes(name, read):
    half = WINGS[name]
    for turn in [np.eye(3), *TURNS[1 + list(WINGS).index(name) % 4 :: 4]]:
        for triangles in (half, both(half)):
            mesh = read(triangles @ turn)
            assert mesh.half == (triangles is half)
            assert_is(mesh, both(half))


@pytest.mark.parametrize("span", [0.3, 3])
def test_a_plank_with_like_ends_is_whole_unless_it_stands_on_a_wall(span, read):
    plank = wing(2 * span, 1, 0)
    assert_is(read(plank[:, :, [1, 2, 0]]), plank)
    assert_is(read(plank, box((-9, 0, -9), (9, 19, 9))), both(plank))


def test_a_flat_plate_fin_on_the_plane_of_symmetry_is_not_taken_for_a_cap(read):
    half, fin = WINGS["ONERA M6"], np.array([[(0.6, 0, 0), (1, 0, 0), (1.2, 0, 0.5)]])
    assert_is(read(half, fin), np.r_[both(half), fin])


@pytest.mark.parametrize("turn", TURNS[::7])
def test_the_transform_takes_the_file_s_points_to_ours_without_mirroring(turn, read):
    triangles = 25 * HALF.triangles @ turn + (40, 50, -60)
    mesh = read(triangles)
    points = trimesh.transform_points(triangles.reshape(-1, 3), mesh.transform) * 38
    assert np.linalg.det(mesh.transform) > 0
    np.testing.assert_allclose(np.add(points, (19, 0, 3)), HALF.triangles.reshape(-1, 3), atol=1e-3)


def test_a_far_field_that_is_not_quite_convex_is_removed(read):
    ball = trimesh.creation.icosphere(4, radius=30)
    ball.vertices *= 1 + 0.06 * np.sin(ball.vertices[:, :1] / 2)
    whole = both(WINGS["ONERA M6"])
    assert_is(read(whole, ball.triangles), whole)


def test_a_far_field_with_nothing_in_it_is_refused(read):
    with pytest.raises(ShapeError, match="symmetric aircraft"):
        read(box([-50] * 3, [50] * 3))


def test_a_sailplanes_narrow_tailplane_is_no_sting(tmp_path):
    pod = Body(np.array([0, 0.8, 2, 3.5, 6.2]), np.array([0.02, 0.3, 0.3, 0.1, 0.06]))
    wing = Surface(np.array([0, 9.0]), np.full(2, 1.8), np.array([1, 0.4]))
    tail = Surface(np.array([0, 1.2]), np.full(2, 5.9), np.full(2, 0.9))
    Aircraft.of(Airframe(pod, wing, tail)).save(tmp_path / "glider.stl")
    mesh = read_mesh(tmp_path / "glider.stl", nose="-x", up="+z")
    assert np.ptp(mesh.triangles[..., 0]) * mesh.metres == pytest.approx(6.8)
