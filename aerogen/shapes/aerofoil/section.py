"""`Section`, the shape class of one aerofoil: its coordinates, its measures and the files it writes."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from aerogen.errors import InputError
from aerogen.files import PathLike, publishing
from aerogen.shapes.aerofoil import curvature, measures, splines
from aerogen.shapes.aerofoil.cad_files import Chord, write_dxf, write_points
from aerogen.shapes.display import save_picture
from aerogen.shapes.kind import Array, Shape

FORMATS = ("dat", "csv", "png", "dxf", "xyz", "txt", "sldcrv")  # the last three are one format

_ROUND, _HEIGHTS = splines.WRITTEN_ROOTS, splines.WRITTEN_HEIGHTS
SEGMENTS = np.c_[np.arange(len(_ROUND)), np.roll(np.arange(len(_ROUND)), -1)]  # the last is a blunt base


@dataclass(frozen=True, eq=False)
class Section(Shape):
    values: Array  # float32 of `splines.SHAPE`
    stations: tuple[str, ...] = ()  # names of further measures, such as `thickness_at_33`
    chord: float | str | None = None  # at which it is saved, unless `save` is given another
    reversal_threshold: float | None = None  # the least curvature that counts in a reversal

    @property
    def coordinates(self) -> Array:
        """(201, 2) from the trailing edge over the top to the nose and back, with x from 0 to 1."""
        return np.column_stack([_ROUND**2, _HEIGHTS @ self._coefficients.ravel()])

    def surfaces(self, x: ArrayLike) -> Array:
        """(2, n) y of the upper and of the lower surface, at x from 0 to 1."""
        stations = np.atleast_1d(np.asarray(x, dtype=float))
        if not ((stations >= 0) & (stations <= 1)).all():
            raise InputError("Stations are in chords, from 0 to 1.")
        camber, half = (splines.functions(np.sqrt(stations)) @ self._coefficients[..., None])[..., 0]
        return np.array([camber + half, camber - half])

    def measures(self) -> dict[str, float]:
        return measures.measures(self._coefficients, self.stations, self.reversal_threshold)

    def curvatures(self) -> tuple[Array, Array]:
        """(n,) x, and the (2, n) curvature of the top and of the bottom there, positive where convex."""
        return curvature.X, curvature.curvatures(self._coefficients)

    def save(self, path: PathLike, *, chord: float | str | None = None) -> None:
        """`chord` is a number, or text such as "250mm". A .dat file always has a chord of 1."""
        suffix, size = Path(path).suffix.lower(), Chord.of(self.chord if chord is None else chord)
        if suffix[1:] not in FORMATS:
            raise InputError(f"Cannot write {path}: an aerofoil is saved as .{', .'.join(FORMATS)}.")
        if chord is not None and suffix in (".dat", ".png"):
            raise InputError(f"A {suffix} file has a chord of 1. For another, write .dxf, .xyz or .csv.")
        with publishing(Path(path)) as draft:
            if suffix == ".png":
                save_picture(self, draft, inches=(8, 3), dpi=120)
            elif suffix == ".dxf":
                write_dxf(draft, self.coordinates, _ROUND, size)
            elif suffix == ".csv":
                write_points(draft, size.size * self.coordinates, "%.9f,%.9f", title="x,y")
            elif suffix == ".dat":
                # The title starts with a word, or XFOIL would take that of 000.dat for a point.
                title = f"aerogen {' '.join(Path(path).stem.split())}"
                write_points(draft, self.coordinates, "%11.9f %12.9f", title=title)
            else:  # curve importers take x, y and z, parted by tabs and with no header
                write_points(draft, size.size * self.coordinates, "%.9f\t%.9f\t0.000000000")

    def curves(self) -> list[Array]:
        return [self.coordinates]

    @cached_property
    def _coefficients(self) -> Array:
        return splines.coefficients_of(self.values)


def raised_nose(height: float) -> Array:
    """(2, SIZE) the change in a section's array that shears its nose up, and so adds to its incidence."""
    coefficients = np.linalg.lstsq(_HEIGHTS, height * (1 - _ROUND**2), rcond=None)[0]
    return splines.to_array(coefficients.reshape(splines.SHAPE))


def evenly_gapped(frames: Array) -> Array:
    """A morph's (n, 2, SIZE) arrays, with a trailing-edge gap that changes in equal steps.

    Few real sections are blunt, so a path that keeps near the data would close the gap and open it again.
    """
    first, last = (2 * splines.coefficients_of(end)[1, -1] for end in frames[[0, -1]])
    return np.array(list(map(splines.with_gap, frames, np.linspace(first, last, len(frames)))))


def by_coefficients(gradient: Array) -> Array:
    """Converts a gradient with respect to a section's coordinates into one for its spline coefficients.

    The x of the coordinates is fixed.
    """
    return (gradient[:, 1] @ _HEIGHTS).reshape(splines.SHAPE)
