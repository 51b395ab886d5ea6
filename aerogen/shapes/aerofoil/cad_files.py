"""Writes a section for CAD, at a given chord: as splines in a DXF drawing, or as a plain list of points."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Self

import numpy as np
from scipy.interpolate import make_interp_spline

from aerogen.errors import InputError
from aerogen.numbers import parse_number
from aerogen.shapes.kind import Array

_DXF_UNITS = {"": 0, "in": 1, "ft": 2, "mm": 4, "cm": 5, "m": 6}  # the codes of the header's $INSUNITS
_WITH_UNIT = re.compile(rf"(.*?)\s*({'|'.join(_DXF_UNITS)})")
_SIZES = (1e-3, 1e6)  # nine decimals still resolve the nose of the smallest
_DEGREE = 3  # some programs read no higher


@dataclass(frozen=True)
class Chord:
    """The chord at which a section is written. Only a DXF drawing records the unit."""

    size: float = 1.0
    unit: str = ""

    @classmethod
    def of(cls, given: float | str | None) -> Self:
        """From a number, or from text such as "250mm"."""
        if given is None:
            return cls()
        size, unit = None, ""
        if isinstance(given, str) and (parts := _WITH_UNIT.fullmatch(given.strip().lower())):
            size, unit = parse_number(parts[1]), parts[2]
        elif isinstance(given, Real) and not isinstance(given, bool):
            size = float(given)
        if size is None or not _SIZES[0] <= size <= _SIZES[1]:
            raise InputError(
                f"chord must be a number from {_SIZES[0]:g} to {_SIZES[1]:,.0f}, which mm, cm, m, in or ft "
                f"may follow, as in 250mm. It is {given!r}."
            )
        return cls(size, unit)


def write_points(path: Path, points: Array, row: str, *, title: str = "") -> None:
    """Writes each of (n, 2) points in the format `row`. Adding zero leaves no minus zero."""
    np.savetxt(path, points.round(9) + 0.0, row, header=title, comments="", encoding="utf-8")


def write_dxf(path: Path, coordinates: Array, roots: Array, chord: Chord) -> None:
    """Writes a spline for each surface, and a line across a blunt trailing edge.

    `roots` (n,) is the signed square root of x, in which the outline is smooth round the nose. The splines
    are given by their control points, since each program would join fit points in its own way.
    """
    import ezdxf

    points, along = chord.size * coordinates, -roots
    outline, nose = make_interp_spline(along, points, k=_DEGREE), int(np.abs(roots).argmin())
    drawing = ezdxf.new("R2000", units=_DXF_UNITS[chord.unit])
    space = drawing.modelspace()
    for rows in (slice(nose + 1), slice(nose, None)):
        tangents = [[(1, slope)] for slope in outline(along[rows][[0, -1]], 1)]
        surface = make_interp_spline(along[rows], points[rows], k=_DEGREE, bc_type=tangents)
        space.add_open_spline(surface.c.tolist(), _DEGREE, (surface.t - surface.t[0]).tolist())
    if not np.allclose(coordinates[0], coordinates[-1], rtol=0, atol=1e-9):
        space.add_line(points[-1].tolist(), points[0].tolist())
    drawing.set_modelspace_vport(chord.size, center=(chord.size / 2, 0))
    drawing.saveas(path)
