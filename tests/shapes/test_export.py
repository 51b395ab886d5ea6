"""An airframe's files, each checked by the program that reads it or by rebuilding the parts from the file."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import trimesh
from matplotlib.figure import Figure

import aerogen
from aerogen.errors import InputError, ShapeError
from aerogen.evaluators.aircraft.evaluator import AircraftEvaluator
from aerogen.shapes.aerofoil import splines
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aircraft import step_file
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.avl import to_avl
from aerogen.shapes.aircraft.export import ExportOptions
from aerogen.shapes.aircraft.kind import AircraftKind
from aerogen.shapes.aircraft.mounting import mounts
from aerogen.shapes.aircraft.openvsp import to_vspscript
from aerogen.shapes.aircraft.solid_mesh import attempts, solid
from aerogen.shapes.display import ViewStack
from aerogen.shapes.mesh_readers.stl import read_stl

DATA = Path(__file__).parents[2] / "data"
OPEN_STEP = """
import sys, gmsh
gmsh.initialize()
gmsh.option.setNumber("General.Terminal", 0)
gmsh.option.setString("Geometry.OCCTargetUnit", "M")
gmsh.open(sys.argv[1])
print([len(gmsh.model.getEntities(3)), len(gmsh.model.getEntities(2)), gmsh.model.occ.getMass(3, 1)])
"""
RUN_AVL = """
import json, optvl
solver = optvl.OVLSolver(geo_file="moved.avl")
solver.set_variable("alpha", 0)
solver.execute_run()
level = solver.get_total_forces() | solver.get_stab_derivs() | solver.get_control_stab_derivs()
solver.set_variable("alpha", 5)
solver.execute_run()
print(json.dumps(level | {"e": solver.get_total_forces()["e"]}))
"""


def surface(y, leading_edge, chord, z=0.0, **more):
    return Surface(*(np.array(each, dtype=float) for each in (y, leading_edge, chord, z)), **more)


def body(nose, length, radius, y=0.0, z=0.0, tallness=1.0, exponent=2.0):
    share = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2
    radii = radius * np.sqrt(1 - np.abs(2 * share - 1) ** 3)
    return Body(nose + length * share, radii, y, z + tallness * radii, z - tallness * radii, exponent)


def nacelle(nose, y, z):
    return Body(nose + np.array([0, 1, 3, 4.0]), np.array([0.7, 0.8, 0.8, 0.4]), y).rounded(z)


FUSELAGE = body(0, 30, 1.5)
WING = surface(
    [0, 4, 14], [11, 13, 18], [6, 4, 1.4], [-0.8, -0.4, 0.6], twist_deg=np.array([3, 1, -2.0]), camber=0.02
)
FIN = surface([0, 0], [23, 27], [4.5, 3], [0.3, 6])
LOW_TAIL = surface([0, 5], [25, 27.5], [3, 1.2], [0.3, 0.8])
WINGLET = surface([14, 14.4], [18, 19.3], [1.4, 0.5], [0.6, 2.4])
AIRFRAMES = {
    "bare wing": Airframe(None, WING),
    "pointed delta": Airframe(None, surface([0, 5], [0, 10], [10, 0], thickness_ratio=0.04)),
    "wing and tail": Airframe(None, WING, LOW_TAIL),
    "airliner": Airframe(
        FUSELAGE, WING, LOW_TAIL, None, (nacelle(10, 5, -1.9),), (FIN,), winglets=(WINGLET,)
    ),
    "T-tail": Airframe(
        FUSELAGE, WING, surface([0, 4], [27, 29], [2.8, 1.2], 6), None, (nacelle(20, 2.8, 0.8),), (FIN,)
    ),
    "V-tail and one engine": Airframe(
        FUSELAGE, WING, surface([0, 3], [25, 27.5], [3, 1.5], [0, 3]), nacelles=(nacelle(17, 0, 2.8),)
    ),
    "twin booms": Airframe(
        body(6, 12, 1.2, tallness=1.3, exponent=4),
        surface([0, 14], [11, 12], [4, 2], 1.2),
        surface([0, 4], [26, 26], [2, 2], 1.2),
        fins=(surface([4, 4.3], [25, 26.5], [2.5, 1.5], [1.2, 4]),),
        pods=(body(10, 19, 0.4, y=4, z=1.2),),
    ),
    "biplane with tip tanks": Airframe(
        FUSELAGE,
        WING,
        canard=surface([0, 3], [4, 5], [2, 1]),
        pods=(body(17, 4, 0.4, y=14.45, z=0.6),),
        other_wings=(surface([0, 12], [10, 11], [3, 3], 3),),
    ),
}
each_airframe = pytest.mark.parametrize("airframe", AIRFRAMES.values(), ids=AIRFRAMES)


def saved(airframe, path, **options):
    replace(Aircraft.of(airframe), options=ExportOptions(**options)).save(path)
    return path


def merged(path):
    """The mesh whose vertices are joined only where they are exactly equal as 32-bit floats."""
    vertices, faces = np.unique(read_stl(path)[0].astype(np.float32), axis=0, return_inverse=True)
    return trimesh.Trimesh(vertices, faces.reshape(-1, 3), process=False)


def patch_names(path):
    return re.findall(r"^solid (\w+)$", path.read_text(), re.MULTILINE)


def need(module):
    if find_spec(module) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{module} is not installed")


@each_airframe
def test_the_stl_is_one_watertight_solid_with_a_patch_for_each_part(tmp_path, airframe):
    path = saved(airframe, tmp_path / "design.stl")
    assert patch_names(path) == [name for name, _ in airframe.parts()]
    mesh = merged(path)
    assert mesh.is_volume
    assert mesh.body_count == 1
    assert mesh.extents[:2] == pytest.approx((airframe.length, airframe.span), rel=0.005)
    by_trimesh = trimesh.load_mesh(path)
    by_trimesh.merge_vertices()
    assert by_trimesh.is_volume


@each_airframe
def test_a_half_model_is_closed_by_its_symmetry_patch(tmp_path, airframe):
    path = saved(airframe, tmp_path / "half.stl", half=True)
    assert patch_names(path)[-1] == "symmetry"
    mesh, cap = merged(path), trimesh.load_scene(path).geometry["symmetry"]
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(solid(airframe).volume / 2, rel=1e-4)
    assert mesh.bounds[0, 1] == 0
    assert not cap.vertices[:, 1].any()


def test_a_binary_stl_holds_the_same_triangles(tmp_path):
    text, binary = (saved(AIRFRAMES["airliner"], tmp_path / f"{b}.stl", binary=b) for b in (False, True))
    assert (merged(text).vertices == merged(binary).vertices).all()
    assert binary.stat().st_size == 84 + 50 * len(merged(text).faces)


@pytest.mark.parametrize("dihedral_deg", [0, 40])
def test_a_finer_mesh_tends_to_the_true_volume_of_a_wing(dihedral_deg):
    rise = 5 * np.tan(np.radians(dihedral_deg))
    wing = Airframe(None, surface([0, 5], [0, 1], [1, 1], [0, rise], twist_deg=np.array([2, -2.0])))
    true = 0.685083 * 0.12 * 2 * np.hypot(5, rise)  # the integral of the NACA thickness polynomial
    coarse, fine = (solid(wing, resolution=panels) for panels in (16, 64))
    assert abs(fine.volume / true - 1) < abs(coarse.volume / true - 1) / 10 < 1e-3
    assert np.diff(np.unique(fine.vertices[:, 1])).max() < 10 / 100


@pytest.mark.parametrize("options", [{"resolution": 2}, {"resolution": 20.5}, {"half": "yes"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ExportOptions(**options)


def test_each_part_is_carried_by_its_neighbour():
    def carriers(name):
        return {part: mount.carrier for part, mount in mounts(AIRFRAMES[name]).items()}

    assert carriers("T-tail") == {
        "wing": "fuselage",
        "fin_1": "fuselage",
        "tail": "fin_1",
        "nacelle_1": "fuselage",
    }
    assert carriers("airliner")["nacelle_1"] == carriers("airliner")["winglet_1"] == "wing"
    assert carriers("twin booms")["tail"] == carriers("twin booms")["fin_1"] == "pod_1"


def test_parts_stay_attached_wherever_they_are_moved():
    random = np.random.default_rng(0)
    for airframe in 3 * list(AIRFRAMES.values())[2:]:
        moved = airframe.with_each(lambda part: part.shifted(random.normal(), up=random.normal()))
        mesh = solid(moved, resolution=8)
        assert trimesh.Trimesh(mesh.vertices, mesh.faces).body_count == 1
        assert mesh.volume < 1.3 * solid(airframe, resolution=8).volume


def test_a_part_straight_behind_another_is_held_by_a_rod_at_any_resolution():
    tandem = Airframe(None, surface([0, 2], [0, 0], [3, 3], thickness_ratio=0.2), pods=(body(4, 4, 1),))
    assert solid(tandem, resolution=48).names == ("wing", "pod_1")


def test_a_part_that_is_not_a_number_is_refused():
    with pytest.raises(ShapeError, match="finite"):
        solid(Airframe(replace(FUSELAGE, top=np.where(FUSELAGE.x > 20, np.nan, FUSELAGE.top)), WING))


def with_sharp_sections(wing):
    section = AerofoilKind(trailing_edge_gap=0).read(DATA / "aerofoils/naca2412.dat")
    camber, half = splines.coefficients_of(np.asarray(section))
    return replace(wing, sections=np.tile([camber, half / 0.12], (len(wing.y), 1, 1)))


def test_a_real_section_keeps_its_sharp_trailing_edge():
    wing = with_sharp_sections(surface([0, 5], [0, 0], [1, 1]))
    mesh = solid(Airframe(FUSELAGE.shifted(-3).scaled(0.2), wing))
    aft = mesh.vertices[(mesh.vertices[:, 1] == 5) & (mesh.vertices[:, 0] > 0.999)]
    assert len(aft) == 1


@pytest.mark.parametrize(
    ("airframe", "half"),
    [
        (AIRFRAMES["airliner"], False),
        (replace(AIRFRAMES["twin booms"], wing=with_sharp_sections(WING)), True),
    ],
)
def test_gmsh_opens_the_step_as_one_solid_of_a_few_smooth_faces(tmp_path, airframe, half):
    need("gmsh")
    path = saved(airframe, tmp_path / "design.step", half=half)
    solids, faces, volume = json.loads(subprocess.check_output([sys.executable, "-c", OPEN_STEP, path]))
    assert (solids, volume) == (1, pytest.approx(solid(airframe, half=half, resolution=64).volume, rel=0.005))
    assert faces < 100
    names = set(re.findall(r"ADVANCED_FACE\('(\w+)'", path.read_text()))
    assert names == {name for name, _ in airframe.parts()} | ({"symmetry"} if half else set())


def test_a_step_that_does_not_read_back_is_an_error_and_leaves_no_file(tmp_path, monkeypatch):
    need("gmsh")
    monkeypatch.setattr(step_file, "solid", lambda airframe, half: solid(airframe.scaled(1.01)))
    monkeypatch.setattr(step_file, "attempts", lambda *given: [next(attempts(*given))])
    with pytest.raises(ShapeError, match=r"volume differs from the mesh's by -2\.\d%"):
        saved(AIRFRAMES["bare wing"], tmp_path / "design.step")
    assert not list(tmp_path.iterdir())


def test_a_step_needs_a_size_and_the_extra(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no size"):
        Aircraft.of(AIRFRAMES["bare wing"], in_metres=False).save(tmp_path / "design.step")
    monkeypatch.setitem(sys.modules, "gmsh", None)
    with pytest.raises(InputError, match="pip install gmsh"):
        saved(AIRFRAMES["bare wing"], tmp_path / "design.step")


@pytest.fixture
def avl(tmp_path):
    """AVL runs in a process of its own, since a file that it dislikes ends Python with status 0."""
    need("optvl")

    def run(airframe):
        (tmp_path / "moved.avl").write_text(to_avl(airframe))
        output = subprocess.check_output([sys.executable, "-c", RUN_AVL], cwd=tmp_path, text=True)
        return json.loads(output.splitlines()[-1])

    return run


def test_avl_gives_the_known_answer_for_the_warren_12_wing(avl):
    y = np.array([0, np.sqrt(2)])
    result = avl(Airframe(None, surface(y, y * np.tan(np.radians(53.54)), [1.5, 0.5])))
    assert result["dCL/dalpha"] == pytest.approx(2.743, rel=0.01)
    assert result["neutral point"] == pytest.approx(3.10 / 2.743, rel=0.01)
    assert result["dCm/delevator"] < 0


def test_avl_sees_the_camber_the_twist_and_the_dihedral_of_many_close_sections(avl):
    y = 10 * np.sort(np.r_[0, np.random.default_rng(0).random(80), 1])
    plain = surface(y, 0 * y, 1 + 0 * y, camber=0.015)
    flat, raised = (avl(Airframe(None, wing)) for wing in (plain, plain.with_values(twist_deg=2, z=0.1 * y)))
    # By thin-aerofoil theory, the NACA 2412 has no lift at -2.08 degrees.
    assert np.degrees(flat["CL"] / flat["dCL/dalpha"]) == pytest.approx(0.75 * 2.08, abs=0.05)
    assert np.degrees((raised["CL"] - flat["CL"]) / flat["dCL/dalpha"]) == pytest.approx(2, abs=0.05)
    assert raised["dCl'/dbeta"] < flat["dCl'/dbeta"] - 0.1


def test_avl_sees_the_winglets_the_fin_and_the_elevator(avl):
    airliner = AIRFRAMES["airliner"]
    upright = replace(airliner, winglets=(WINGLET.with_values(y=14),))
    plain, with_winglets = avl(replace(airliner, winglets=())), avl(upright)
    assert 1.05 < with_winglets["e"] / plain["e"] < 1.2
    assert plain["dCn'/dbeta"] > 0.05
    assert plain["dCm/delevator"] < -0.01 < 0 < plain["dCL/delevator"]


@pytest.mark.parametrize("suffix", ["avl", "vspscript"])
def test_an_export_is_one_file_that_names_no_other(tmp_path, suffix):
    text = saved(AIRFRAMES["airliner"], tmp_path / f"design.{suffix}").read_text()
    assert len(list(tmp_path.iterdir())) == 1
    assert "winglet_1" in text
    assert not re.search(rf"\bAFIL|BFIL|\bnan\b|{re.escape(str(tmp_path))}", text)


@each_airframe
def test_the_openvsp_script_rebuilds_each_named_and_capped_part(airframe):
    blocks = to_vspscript(airframe).split("AddGeom")[1:]
    for block, (name, part) in zip(blocks, airframe.parts(), strict=True):

        def values(parameter, block=block):
            return np.array(re.findall(rf'"{parameter}", "\w+", ([^)]+)', block), dtype=float)

        assert f'SetGeomName(id, "{name}")' in block
        assert block.count("FLAT_END_CAP") == 2
        assert ("SYM_XZ" in block) == part.mirrored
        x, y, z = (values(f"{axis}_Rel_Location")[0] for axis in "XYZ")
        if isinstance(part, Body):
            assert x + values("Length") * values("XLocPercent") == pytest.approx(part.x)
            top = z + values("Length") * values("ZLocPercent") + values("Super_Height") / 2
            assert top == pytest.approx(part.top, abs=0.05)
        else:
            span, slope = values("Span"), np.radians(values("Dihedral") + values("X_Rel_Rotation"))
            aft = span @ np.tan(np.radians(values("Sweep")))
            tip = x + aft, y + span @ np.cos(slope), z + span @ np.sin(slope)
            assert tip == pytest.approx((part.leading_edge[-1], part.y[-1], part.z[-1]), abs=0.03)
            assert values("Twist") == pytest.approx(part.twist_deg)


def test_the_three_views_have_the_outlines_of_the_solid():
    airframe = AIRFRAMES["airliner"]
    length, span, height = np.ptp(solid(airframe).vertices, axis=0)
    sizes = [np.ptp(np.concatenate(view), axis=0) for view in Aircraft.of(airframe).views()]
    assert np.ravel(sizes) == pytest.approx([span, length, length, height, span, height], rel=0.005)


def test_the_views_of_two_aircraft_lie_over_one_another():
    plain = AIRFRAMES["T-tail"]
    shapes = [Aircraft.of(each) for each in (plain, replace(plain, wing=WING.with_values(y=1.3 * WING.y)))]
    stack, axes = ViewStack.around(shapes), Figure().add_subplot()
    for shape in shapes:
        stack.draw(axes, shape)
    narrow, wide = ({*map(tuple, patch.get_path().vertices.round(5))} for patch in axes.patches)
    assert len(narrow & wide) > 0.6 * len(narrow)  # all but the wing
    assert axes.dataLim.size == pytest.approx(stack.size)


def test_convert_prints_the_size_and_loads_no_network(tmp_path):
    source = saved(AIRFRAMES["T-tail"].scaled(1000), tmp_path / "mine.stl", binary=True)
    command = [sys.executable, "-X", "importtime", "-m", "aerogen", "convert", source, "--units", "mm"]
    run = subprocess.run([*command, "--half", "-o", tmp_path / "half.stl"], capture_output=True, text=True)
    length, span = map(float, re.search(r"(\S+) m long, with a span of (\S+) m", run.stdout).groups())
    assert (length, span) == pytest.approx((30.2, 28), rel=0.01)
    assert merged(tmp_path / "half.stl").extents[:2] == pytest.approx((length, span / 2), rel=0.002)
    assert not re.search(r"\| +(torch|aerosandbox)$", run.stderr, re.MULTILINE)


def test_convert_says_when_a_mesh_has_no_size(tmp_path):
    source = saved(AIRFRAMES["bare wing"].scaled(1000), tmp_path / "mine.stl", binary=True)
    assert "no known size" in aerogen.convert(source, tmp_path / "mine.json").size


def test_convert_writes_an_aerofoil_at_a_chord(tmp_path):
    made = aerogen.convert(DATA / "aerofoils/naca2412.dat", tmp_path / "rib.xyz", chord="250mm")
    assert np.ptp(np.loadtxt(made.path)[:, 0]) == pytest.approx(250)


@pytest.mark.parametrize(
    ("output", "settings", "message"),
    [
        ("mine.json", {}, "already exists"),
        ("mine.dxf", {}, "Unknown aircraft format"),
        ("mine.avl", {"half": True}, "half applies to"),
        ("mine.stl", {"chord": 1}, "not a setting of aircraft"),
    ],
)
def test_convert_refuses_what_it_cannot_do_and_changes_nothing(tmp_path, output, settings, message):
    before = (source := saved(AIRFRAMES["bare wing"], tmp_path / "mine.json")).read_bytes()
    with pytest.raises(InputError, match=message):
        aerogen.convert(source, tmp_path / output, **settings)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("name", ["narrowbody", "turboprop", "glider", "delta", "flying-wing"])
def test_avl_agrees_with_our_lattice(avl, name):
    whole = AircraftKind(length=30).read(DATA / "aircraft" / f"{name}.png").airframe
    airframe = replace(whole, fuselage=None, nacelles=(), pods=())  # for which we have handbook terms
    ours, result = AircraftEvaluator(mach=0, reynolds=1e7, cl=0.3).evaluate(airframe), avl(airframe)
    assert result["dCL/dalpha"] == pytest.approx(ours["cl_alpha"], rel=0.02)
    margin = result["dCm/dalpha"] / result["dCL/dalpha"]
    assert margin == pytest.approx(ours["cm_alpha"] / ours["cl_alpha"], abs=0.04)
    assert 0.85 < result["e"] < 1.03
    assert result["dCn'/dbeta"] > 0
