"""Each format's dialects, against a shape whose area is known; and files that lie or are damaged."""

import json
import struct
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import trimesh

from aerogen.cli.main import main
from aerogen.errors import InputError
from aerogen.shapes.aircraft.meshes.projection import facets
from aerogen.shapes.mesh_readers import polygons, text
from aerogen.shapes.mesh_readers.loading import load_mesh

# A swept wing as one concave face, a dart, and a triangle. A fan from the first corner spills out of two.
FACES = [
    [(3, -4, 0), (4, -4, 0), (2, 0, 0), (4, 4, 0), (3, 4, 0), (0, 0, 0)],
    [(7, -2, 1), (6, 0, 1), (7, 2, 1), (5, 0, 1)],
    [(0, 0, 2), (1, 0, 2), (0, 1, 2)],
]
AREA = 12 + 2 + 0.5
POINTS = [point for face in FACES for point in face]
NUMBERS = [[POINTS.index(point) for point in face] for face in FACES]


def lines(rows, before="", after=""):
    return "".join(f"{before}{' '.join(map(str, row))}{after}\n" for row in rows)


def obj(corner="{}"):
    return lines(POINTS, "v ") + lines(([corner.format(n + 1) for n in face] for face in NUMBERS), "f ")


def off(start="OFF\n", after=""):
    return (
        f"{start}13 3 0\n" + lines(POINTS, after=after) + lines(([len(f), *f] for f in NUMBERS), after=after)
    )


def ply(form="ascii", *, faces=3):
    head = (
        f"ply\nformat {form} 1.0\ncomment Flügel\nelement vertex 13\nproperty uchar red\n"
        + "".join(f"property double {axis}\n" for axis in "xyz")
        + f"element face {faces}\nproperty short zone\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode("cp1252")
    if form == "ascii":
        return head + (lines(POINTS, "9 ") + lines(([len(f), *f] for f in NUMBERS), "7 ")).encode()
    order = ">" if "big" in form else "<"
    rows = [struct.pack(f"{order}B3d", 9, *point) for point in POINTS]
    return head + b"".join(rows + [struct.pack(f"{order}hB{len(f)}i", 7, len(f), *f) for f in NUMBERS])


TRIANGLES = np.array([[(0, 0, 0), (7, 0, 0), (0, 2, 0)], [(0, 0, 1), (5, 0, 1), (0, 3, 1)]])  # of AREA too


def text_stl(names=("wing", "tail")):
    facet = "facet normal 0 0 1\n outer loop\n{} endloop\nendfacet\n"
    solids = zip(names, TRIANGLES, strict=True)
    return "".join(f"solid {n}\n{facet.format(lines(t, '  vertex '))}endsolid {n}\n" for n, t in solids)


def binary_stl(count=2, start=b""):
    facets = (struct.pack("<12fH", 0, 0, 1, *triangle.ravel(), 0) for triangle in TRIANGLES)
    return start.ljust(80) + struct.pack("<I", count) + b"".join(facets)


def gltf(part=None, accessor=None, **changes):
    """Its numbers are in "the data.bin". A parent doubles what its child halves."""
    position = {"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "the%20data.bin", "byteLength": 72}],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "accessors": [position | (accessor or {})],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}} | (part or {})]}],
        "nodes": [{"children": [1], "scale": [2, -2, 2]}, {"mesh": 0, "scale": [0.5, 0.5, 0.5]}],
        "scenes": [{"nodes": [0]}],
    }
    return json.dumps(document | changes)


def cart3d(header="6 2"):
    return f"{header}\n" + lines(TRIANGLES.reshape(-1, 3) * 1.0) + "1 2 3\n4 5 6\n"


def unformatted(order, precision):
    arrays = np.array([6, 2]), TRIANGLES, np.arange(1, 7), np.ones(2)
    records = (
        a.astype(order + t).tobytes() for a, t in zip(arrays, ("i4", precision, "i4", "i4"), strict=True)
    )
    return b"".join((size := struct.pack(f"{order}I", len(each))) + each + size for each in records)


def su2(after=""):
    points = [(9, 9, 9), *TRIANGLES.reshape(-1, 3)]  # the first lies within the flow
    markers = (f"MARKER_TAG= part{n}\nMARKER_ELEMS= 1\n5 {n} {n + 1} {n + 2}{after}\n" for n in (1, 4))
    return (
        f"NDIME= 3\nNELEM= 1\n10 0 1 2 3\nNPOIN= 7\n{lines(points, after=after)}NMARK= 2\n{''.join(markers)}"
    )


def legacy_vtk():
    head = "# vtk DataFile Version 3.0\nwing\nASCII\nDATASET POLYDATA\nPOINTS 13 float\n"
    return head + lines(POINTS) + "POLYGONS 3 16\n" + lines([len(f), *f] for f in NUMBERS)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "the data.bin").write_bytes(TRIANGLES.astype("<f4").tobytes())

    def load(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_mesh(tmp_path / name)

    return load


GOOD = {
    "plain.obj": obj(),
    "textured.obj": "mtllib gone.mtl\nvt 0 0\nvn 0 0 1\n" + obj("{}/1/1"),
    "normals.obj": obj("{}//1"),
    "relative.obj": "".join(lines(face, "v ") + lines([range(-len(face), 0)], "f ") for face in FACES),
    "tabs.obj": obj().replace(" ", "\t").replace("\n", " # a note\n  "),
    "windows.obj": "\ufeff" + obj().replace("\n", "\r\n"),
    "continued.obj": obj().replace("f 1 2 ", "f 1 2 \\\n"),
    "with-lines.obj": obj() + "l 1 2\np 3\nf 1 2",
    "plain.off": off(),
    "run-together.off": off("OFF"),
    "one-line.off": off("OFF "),
    "coloured.off": off("# by hand\nCOFF\n\n", " 0.5 0.5 0.5 1"),
    "text.ply": ply(),
    "windows.ply": ply().replace(b"\n", b"\r\n"),
    "little.ply": ply("binary_little_endian"),
    "big.ply": ply("binary_big_endian"),
    "solids.stl": text_stl(),
    "awkward-names.stl": text_stl(("vertex 1 2 3", "solid endsolid")),
    "CAPITALS.STL": text_stl().upper().replace("\n", "\r"),
    "binary.stl": binary_stl(),
    "says-solid.stl": binary_stl(start=b"solid part"),
    "streamed.stl": binary_stl(count=0),
    "scene.gltf": gltf(),
    "plain.tri": cart3d(),
    "components.i.tri": cart3d() + "1\n2\n",
    "solution.triq": cart3d("6 2 1") + "1 2\n" + "0.5 " * 6,
    "free-format.tri": "6, 2\n3*0. 0.7D+01 2*0.\n0 2 0 0 0 1 5\n0 1 0 3 1 1 2 3 4\n5 6",
    "big-single.tri": unformatted(">", "f4"),
    "little-double.tri": unformatted("<", "f8"),
    "plain.su2": su2(),
    "numbered.su2": "% from a mesher\n" + su2(" 7").replace("NPOIN= 7", "NPOIN=7 7").replace(" ", "\t"),
    "with-boxes.su2": su2() + "FFD_NBOX= 1\nFFD_CORNER_POINTS= 1\n0 0 0\n",
}
BAD = {
    "second-solid-cut.stl": (text_stl()[:-40], "cut short"),
    "lost-vertex.stl": (text_stl().replace("loop\n  vertex", "loop vertex"), "three vertices"),
    "loop.gltf": (gltf(nodes=[{"children": [1]}, {"mesh": 0, "children": [0]}]), "node"),
    "commas.stl": (text_stl().replace("vertex 7", "vertex 7,5"), "7,5"),
    "more.stl": (binary_stl(count=9_000_000), "declares 9,000,000"),
    "fewer.stl": (binary_stl(count=1), "declares 1 "),
    "more.off": (off().replace("13 3", "13 9000000"), "less than its header"),
    "fewer.off": (off().replace("13 3", "13 2"), "more than its header"),
    "vast.off": (off().replace("13 3", "13 4000000000"), "limit is 10,000,000"),
    "more.ply": (ply("binary_little_endian", faces=9_000_000), "cut short"),
    "fewer.ply": (ply(faces=2), "more than its header"),
    "vast.ply": (ply(faces=4_000_000_000), "limit is 10,000,000"),
    "negative.ply": (ply(faces=-1), "-1 faces"),
    "zero.obj": (obj() + "f 0 1 2\n", "not there"),
    "beyond.obj": (obj() + "f 1 2 14\n", "not there"),
    "before.obj": (obj() + "f 1 2 -14\n", "not there"),
    "huge.obj": (obj() + "v 1e300 0 0\n", "not numbers"),
    "more.tri": (cart3d("6 9000000"), "less than its header"),
    "from-zero.tri": (cart3d().replace("1 2 3", "0 1 2"), "not there"),
    "cut.tri": (unformatted(">", "f4")[:60], "not as long"),
    "aerofoil.su2": (su2().replace("NDIME= 3", "NDIME= 2"), "two-dimensional"),
    "zones.su2": ("NZONE= 2\n" + su2(), "several zones"),
    "lost-marker.su2": (su2().partition("MARKER_TAG= part4")[0], "some of its markers"),
    "beyond.su2": (su2().replace("5 4 5 6", "5 4 5 7"), "not there"),
    "fan.gltf": (gltf({"mode": 6}), "fans"),
    "draco.gltf": (gltf(extensionsUsed=["KHR_draco_mesh_compression"]), "draco.*uncompressed"),
    "sparse.gltf": (gltf(accessor={"sparse": {}}), "sparse"),
    "vast.gltf": (gltf(accessor={"count": 90_000_000}), "limit is 10,000,000"),
    "copies.gltf": (gltf(accessor={"count": 300_000}, nodes=[{"mesh": 0}] * 200), "limit is 10,000,000"),
    "alone.gltf": (gltf().replace("the%20data", "gone"), "gone.bin"),
    "outside.gltf": (gltf().replace("the%20data", "../the%20data"), "not in its folder"),
}


@pytest.mark.parametrize("name", GOOD)
def test_each_dialect_gives_the_same_surface(name, load):
    vertices, faces = load(name, GOOD[name])
    assert facets(vertices[faces])[2].sum() == pytest.approx(AREA)


@pytest.mark.parametrize("name", [name for name in GOOD if name.endswith((".obj", ".stl"))])
def test_it_makes_no_difference_where_a_block_ends(name, load, monkeypatch):
    whole = load(name, GOOD[name])
    for size in range(45, 75):
        monkeypatch.setattr(text, "_BLOCK", size)
        assert all(map(np.array_equal, load(name, GOOD[name]), whole))


@pytest.mark.parametrize("name", BAD)
def test_a_file_that_lies_is_refused_before_it_takes_memory(name, load):
    content, cause = BAD[name]
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            load(name, content)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "name", ["plain.obj", "plain.off", "big.ply", "solids.stl", "binary.stl", "scene.gltf"]
)
def test_every_format_keeps_to_the_limit(name, load, monkeypatch):
    monkeypatch.setattr(polygons, "MOST_TRIANGLES", 1)
    with pytest.raises(InputError, match="limit is 1 triangles"):
        load(name, GOOD[name])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("form", ["stl", "stl_ascii", "obj", "off", "ply", "glb"])
def test_any_mesh_that_trimesh_writes_comes_back(form, seed, load):
    rng = np.random.default_rng(seed)
    points = (rng.normal(size=(rng.integers(3, 99), 3)) + rng.normal(size=3)) * 10 ** rng.uniform(-1, 4)
    mesh = trimesh.Trimesh(points, rng.integers(len(points), size=(rng.integers(1, 99), 3)), process=False)
    vertices, faces = load(f"soup.{form[:3]}", mesh.export(file_type=form))
    np.testing.assert_allclose(vertices[faces], mesh.triangles, rtol=1e-6, atol=1e-7)


def written_by_vtk(path, data, mode):
    from vtkmodules.vtkIOLegacy import vtkDataSetWriter
    from vtkmodules.vtkIOXML import vtkXMLDataSetWriter

    if path.suffix == ".vtk":
        (writer := vtkDataSetWriter()).SetFileType(min(mode + 1, 2))
    else:
        (writer := vtkXMLDataSetWriter()).SetDataMode(mode)
    writer.SetInputData(data)
    writer.SetFileName(str(path))
    writer.Write()
    return path


@pytest.mark.parametrize("mode", range(3), ids=["text", "binary", "appended"])
@pytest.mark.parametrize("name", ["faces.vtk", "faces.vtp", "strips.vtp", "cells.vtk", "cells.vtu"])
def test_vtk_files_give_their_surface_unless_they_are_cut_short(name, mode, tmp_path, capfd):
    pytest.importorskip("vtkmodules")
    from vtkmodules.vtkFiltersCore import vtkStripper, vtkTriangleFilter
    from vtkmodules.vtkFiltersSources import vtkCellTypeSource, vtkCubeSource

    source = vtkCellTypeSource() if name.startswith("cells") else vtkCubeSource()  # each is a unit cube
    if name.startswith("cells"):
        source.SetCellType(10)
    steps = [source, *((vtkTriangleFilter(), vtkStripper()) if name.startswith("strips") else ())]
    for before, step in pairwise(steps):
        step.SetInputConnection(before.GetOutputPort())
    steps[-1].Update()
    (data := steps[-1].GetOutput()).GetPointData().Initialize()
    vertices, faces = load_mesh(path := written_by_vtk(tmp_path / name, data, mode))
    assert facets(vertices[faces])[2].sum() == pytest.approx(6)
    content = path.read_bytes()
    for kept in (0.1, 0.5, 0.8):
        path.write_bytes(content[: int(kept * len(content))])
        with pytest.raises(InputError, match=f"{name}: .*cut short"):
            load_mesh(path)
    assert not capfd.readouterr().err


def test_a_vtk_file_may_have_concave_faces_but_not_missing_vertices(load):
    pytest.importorskip("vtkmodules")
    vertices, faces = load("wing.vtk", legacy_vtk())
    assert facets(vertices[faces])[2].sum() == pytest.approx(AREA)
    with pytest.raises(InputError, match="not there"):
        load("wing.vtk", legacy_vtk().replace("11 12", "11 1300"))


def test_without_vtk_the_message_says_how_to_install_it(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "vtkmodules.util.numpy_support", None)
    with pytest.raises(InputError, match="pip install vtk"):
        load("wing.vtk", legacy_vtk())


@pytest.mark.parametrize("seed", range(10))
def test_any_flat_polygon_is_covered_exactly(seed, load):
    rng = np.random.default_rng(seed)
    count = rng.integers(4, 40)
    ring = rng.uniform(0.1, 1, count) * np.exp(2j * np.pi * np.arange(count) / count)
    points = np.c_[ring.real, ring.imag] @ np.linalg.qr(rng.normal(size=(3, 3)))[0][:2]
    vertices, faces = load("star.obj", lines(points, "v ") + lines([range(1, count + 1)], "f "))
    assert facets(vertices[faces])[2].sum() == pytest.approx((ring.conj() * np.roll(ring, -1)).imag.sum() / 2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GOOD)
def test_a_damaged_file_gives_a_sound_mesh_or_a_message(name, load):
    rng, original = np.random.default_rng(list(name.encode())), GOOD[name]
    original = original if isinstance(original, bytes) else original.encode()
    junk = [b"", b"\n", b" ", b"-", b"9" * 12, b"nan", b"1e999", b"\0", b"\xff\xff\xff\x7f", b"/", b"0", b"."]
    for _ in range(60):
        at = rng.integers(len(original))
        try:
            vertices, faces = load(
                name, original[:at] + rng.choice(np.array(junk, object)) + original[at + rng.integers(6) :]
            )
        except InputError as error:
            assert name in str(error)
        else:
            assert np.isfinite(vertices).all()
            assert 0 <= faces.min() <= faces.max() < len(vertices)


@pytest.mark.parametrize("name", ["plane.stl", "plane.glb", "plane.png", "plane.json"])
def test_the_command_names_a_bad_file_and_exits_with_status_2(name, tmp_path, monkeypatch, capsys):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(500))
    monkeypatch.setattr("sys.argv", ["aerogen", "analyse", str(tmp_path / name)])
    with pytest.raises(SystemExit) as end:
        main()
    assert end.value.code == 2
    assert name in capsys.readouterr().err
