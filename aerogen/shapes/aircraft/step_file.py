"""Writes an airframe as a STEP file (ISO 10303-21, AP214): one solid of B-spline faces, named by part.

gmsh's OpenCASCADE kernel reads the file back before it is accepted. That runs in a process of its own, since
a user's program may have a gmsh model open.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.boundary_representation import BoundaryRepresentation, Face, joined
from aerogen.shapes.aircraft.skins import Spacing
from aerogen.shapes.aircraft.solid_mesh import attempts, solid
from aerogen.shapes.aircraft.spline_skins import DEGREE, ExactSurface, Plane
from aerogen.shapes.kind import Array

MILLIMETRES = 1000  # to the metre. They are the file's unit, which every CAD program takes
AGREEMENT = 0.01  # between the volumes of the solid and of the triangle mesh
LOOSEST = 1e-4  # of the size: the furthest that an edge may stray from its faces
TIMEOUT_S = 300  # for reading the file back
_CHORDWISE = 14  # intervals of the spline on each side of a section
_SPANWISE = 60  # a kink is rounded over the size divided by this, at most
_FRAME = """ISO-10303-21;
HEADER;
FILE_DESCRIPTION(('aircraft'),'2;1');
FILE_NAME('aircraft','',(''),(''),'aerogen','aerogen','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN {{ 1 0 10303 214 1 1 1 1 }}'));
ENDSEC;
DATA;
{}
ENDSEC;
END-ISO-10303-21;
"""


def check_installed() -> None:
    if find_spec("gmsh") is None:
        raise InputError("A STEP file needs gmsh. Install it with: pip install gmsh")


def write_step(airframe: Airframe, path: Path, *, half: bool = False) -> None:
    """Raises `ShapeError` unless the file reads back as one closed solid with the mesh's volume."""
    check_installed()
    volume, size = solid(airframe, half=half).volume * MILLIMETRES**3, airframe.size
    for skins in attempts(airframe, Spacing(_CHORDWISE, size / _SPANWISE)):
        try:
            boundary = joined(skins, size, half=half)
            if not boundary.tolerance < LOOSEST * size:
                raise ShapeError(f"an edge strays {boundary.tolerance:.2g} m from its faces")
            path.write_text(_Entities().file_of(boundary), encoding="ascii", newline="\n")
            return _read_back(path, volume)
        except ShapeError as error:
            fault = error
    raise ShapeError(
        f"This airframe's parts could not be joined into one smooth solid for STEP: {fault}. "
        "Write it as .stl or .vspscript instead."
    )


class _Entities:
    """The numbered lines of a file's data section."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, kind: str, *values: object) -> str:
        """Returns the reference to the new entity. With no `kind`, the one value is a complex entity."""
        self.lines.append(f"#{len(self.lines) + 1}={kind}{_list(values)};")
        return f"#{len(self.lines)}"

    def file_of(self, boundary: BoundaryRepresentation) -> str:
        add = self.add
        corners = {key: add("VERTEX_POINT", "''", self.point(at)) for key, at in boundary.corners.items()}
        edges = []
        for edge in boundary.edges:
            knots, repeats = np.unique(MILLIMETRES * edge.curve.t, return_counts=True)
            shape = edge.curve.k, _list(map(self.point, edge.curve.c)), ".UNSPECIFIED.,.F.,.F."
            curve = add(
                "B_SPLINE_CURVE_WITH_KNOTS", "''", *shape, _list(repeats), _reals(knots), ".UNSPECIFIED."
            )
            edges.append(add("EDGE_CURVE", "''", *(corners[end] for end in edge.ends), curve, ".T."))
        shell = add("CLOSED_SHELL", "''", _list(self.face(face, edges) for face in boundary.faces))
        self.product(add("MANIFOLD_SOLID_BREP", "'aircraft'", shell), boundary.tolerance)
        return _FRAME.format("\n".join(self.lines))

    def point(self, point: Array) -> str:
        return self.add("CARTESIAN_POINT", "''", _reals(MILLIMETRES * point))

    def face(self, face: Face, edges: list[str]) -> str:
        bounds = []
        for loop in face.loops:
            run = [self.add("ORIENTED_EDGE", "'',*,*", edges[i], ".T." if on else ".F.") for i, on in loop]
            bounds.append(self.add("FACE_BOUND", "''", self.add("EDGE_LOOP", "''", _list(run)), ".T."))
        return self.add(
            "ADVANCED_FACE", f"'{face.surface.name}'", _list(bounds), self.surface(face.surface), ".T."
        )

    def surface(self, surface: ExactSurface) -> str:
        if isinstance(surface, Plane):
            across = np.cross(surface.normal, np.eye(3)[np.abs(surface.normal).argmin()])
            axes = [self.add("DIRECTION", "''", _reals(each)) for each in (surface.normal, across)]
            return self.add(
                "PLANE", "''", self.add("AXIS2_PLACEMENT_3D", "''", self.point(surface.origin), *axes)
            )
        control = _list(_list(map(self.point, row)) for row in surface.control)
        repeats = (_list([DEGREE + 1, *[1] * (len(each) - 2), DEGREE + 1]) for each in surface.knots)
        # With parameters in millimetres, a reader's tolerance means the same in both directions.
        knots = (_reals(MILLIMETRES * a * b) for a, b in zip(surface.lengths, surface.knots, strict=True))
        shape = DEGREE, DEGREE, control, ".UNSPECIFIED.,.F.,.F.,.F.", *repeats, *knots
        return self.add("B_SPLINE_SURFACE_WITH_KNOTS", "''", *shape, ".UNSPECIFIED.")

    def product(self, brep: str, tolerance: float) -> None:
        """Declares the units and the accuracy, and that the solid is the shape of a part."""
        add = self.add
        units = [
            add("", "LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.)"),
            add("", "NAMED_UNIT(*) PLANE_ANGLE_UNIT() SI_UNIT($,.RADIAN.)"),
            add("", "NAMED_UNIT(*) SI_UNIT($,.STERADIAN.) SOLID_ANGLE_UNIT()"),
        ]
        length = f"LENGTH_MEASURE{_reals([MILLIMETRES * tolerance + 1e-6])}"
        accuracy = add("UNCERTAINTY_MEASURE_WITH_UNIT", length, units[0], "'distance_accuracy_value',''")
        space = add(
            "",
            f"GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT(({accuracy})) "
            f"GLOBAL_UNIT_ASSIGNED_CONTEXT({_list(units)}) REPRESENTATION_CONTEXT('','')",
        )
        shape = add("ADVANCED_BREP_SHAPE_REPRESENTATION", "'aircraft'", _list([brep]), space)
        use = add("APPLICATION_CONTEXT", "'core data for automotive mechanical design processes'")
        add("APPLICATION_PROTOCOL_DEFINITION", "'international standard','automotive_design',2000", use)
        part = add(
            "PRODUCT", "'aircraft','aircraft',''", _list([add("PRODUCT_CONTEXT", "''", use, "'mechanical'")])
        )
        version = add("PRODUCT_DEFINITION_FORMATION", "'',''", part)
        stage = add("PRODUCT_DEFINITION_CONTEXT", "'part definition'", use, "'design'")
        design = add("PRODUCT_DEFINITION", "'design',''", version, stage)
        add("SHAPE_DEFINITION_REPRESENTATION", add("PRODUCT_DEFINITION_SHAPE", "'',''", design), shape)


def _list(values: Iterable[object]) -> str:
    return f"({','.join(map(str, values))})"


def _reals(values: Iterable[float]) -> str:
    """The format wants a decimal point in each, and a capital for any exponent."""
    return _list(re.sub(r"^(-?\d+)(?=E|$)", r"\1.", f"{value:.12G}") for value in values)


def _read_back(path: Path, volume: float) -> None:
    command = [sys.executable, "-m", __name__, str(path), repr(volume)]
    try:
        run = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S, check=False)
    except subprocess.TimeoutExpired:
        raise ShapeError(f"gmsh took over {TIMEOUT_S} s to read it") from None
    if run.returncode:
        raise ShapeError((run.stderr.strip().splitlines() or ["gmsh crashed as it read it"])[-1])


def _fault_in(path: str, volume: float) -> str | None:
    """Why gmsh does not find one closed solid of this volume in the file."""
    import gmsh

    gmsh.initialize(readConfigFiles=False)
    gmsh.option.setNumber("General.Terminal", 0)
    model = gmsh.model
    model.occ.importShapes(path, highestDimOnly=False, format="step")
    model.occ.synchronize()
    solids, faces = model.getEntities(3), model.getEntities(2)
    if len(solids) != 1:
        return f"gmsh finds {len(solids)} solids in it"
    uses = Counter(abs(tag) for _, tag in model.getBoundary(faces, combined=False))
    if set(uses.values()) != {2} or len(model.getBoundary(solids)) != len(faces):
        return "gmsh finds that it is not closed"
    if not abs(error := model.occ.getMass(*solids[0]) / volume - 1) < AGREEMENT:
        return f"its volume differs from the mesh's by {error:+.1%}"
    return None


if __name__ == "__main__":
    sys.exit(_fault_in(sys.argv[1], float(sys.argv[2])))
