"""The aerofoil kind: the files that it reads, its settings, and its conversions to and from arrays."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike
from aerogen.shapes.aerofoil import coordinate_files, curvature, measures, splines
from aerogen.shapes.aerofoil.cad_files import Chord
from aerogen.shapes.aerofoil.contour import contour
from aerogen.shapes.aerofoil.point_tables import in_plane
from aerogen.shapes.aerofoil.section import FORMATS, SEGMENTS, Section, by_coefficients, evenly_gapped
from aerogen.shapes.kind import Array, FolderClaim, Kind, Shape, as_array, finite_numbers
from aerogen.shapes.mesh_readers.loading import SUFFIXES as MESH_SUFFIXES

_WIDEST_GAP = 0.25  # beyond that of any flatback section
_LEAST_CHORD = 0.9
_FILES_TRIED = 30
_SMALL_CHANGE = 3e-4  # r.m.s. chords
_CURVATURE_ROUNDING = 2e-3  # the most that storing a section in single precision changes its curvature

_DEFAULT_LIMITS = (
    # The section must not thin to a knife edge.
    *(
        DefaultLimit(name=name, upper=False, rule="looser", usual=least, share=1e-3, even_if_objective=True)
        for name, least in (("thickness", 0.04), ("rear_wedge", 0.03))
    ),
    # A sharp nose stalls early. The usual values are about those of the UIUC database.
    DefaultLimit(name="nose_radius", upper=False, share=0.05, when="like_for_like"),
    DefaultLimit(
        name="nose_radius",
        upper=False,
        rule="looser",
        usual=0.003,
        share=0.05,
        data_share=0.95,
        when="otherwise",
    ),
    # The trailing edge must not hook. Many files have a spike of curvature there, so droop is limited too.
    DefaultLimit(name="te_curvature", upper=True, rule="looser", usual=0.3, tolerance=0.05, data_share=0.5),
    DefaultLimit(name="te_droop_deg", upper=True, rule="looser", usual=1.0, tolerance=0.5, data_share=0.75),
    # The surfaces must not wave. A section that must differ from its baseline may gain reflex or aft loading.
    *(DefaultLimit(name=name, upper=True, when="like_for_like") for name in curvature.REVERSALS),
    *(
        DefaultLimit(name=name, upper=True, tolerance=1, data_share=0.75, when="otherwise")
        for name in curvature.REVERSALS
    ),
)


@dataclass(frozen=True)
class AerofoilKind(Kind):
    name = "aerofoil"
    suffixes = coordinate_files.SUFFIXES
    formats = FORMATS
    shape_class = Section
    recipe = "aerogen.training.recipes:aerofoil"
    format_settings = MappingProxyType({"chord": ("dxf", "xyz", "csv", "txt", "sldcrv")})
    settings = ("trailing_edge_gap", "chord", "reversal_threshold")
    slender = True
    quick = True
    error_name = "r.m.s. distance in chords"

    trailing_edge_gap: float | None = None  # in chords; by default each section keeps its own
    stations: tuple[str, ...] = ()  # names of further measures, such as `thickness_at_33`
    chord: float | str | None = None  # at which sections are written for CAD, such as "250mm"
    reversal_threshold: float | None = None  # the least curvature that counts in a reversal

    def __post_init__(self) -> None:
        gap = self.trailing_edge_gap
        if gap is not None and not (isinstance(gap, Real) and 0 <= gap <= _WIDEST_GAP):
            raise InputError(f"trailing_edge_gap is in chords, from 0 to {_WIDEST_GAP}, not {gap!r}.")
        threshold = self.reversal_threshold
        if threshold is not None and not (isinstance(threshold, Real) and 0 < threshold <= 1):
            raise InputError(
                f"reversal_threshold is a curvature per chord, above 0 and up to 1, not {threshold!r}."
            )
        Chord.of(self.chord)

    @property
    def units(self) -> dict[str, str]:
        return measures.UNITS | dict.fromkeys(self.stations, "")

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        return _DEFAULT_LIMITS

    @property
    def smooth_changes(self) -> Array:
        return _SMALL_CHANGE * splines.smooth_directions()

    def descriptors(self, arrays: Array) -> Array:
        """Each surface's slopes, on which the pressure depends linearly in thin-aerofoil theory."""
        return splines.rises(arrays, self.trailing_edge_gap)

    def search_measures(self, array: Array, most: Mapping[str, float]) -> dict[str, float]:
        """Works in double precision, since rounding to float32 would swamp the gradients of curvature."""
        coefficients = splines.gapped(splines.coefficients_of(array.astype(float)), self.trailing_edge_gap)
        coefficients[1] = np.maximum(coefficients[1], splines.LEAST)
        found = measures.measures(coefficients, self.stations, self.reversal_threshold)
        if "te_curvature" in most:
            found["te_curvature"] += _CURVATURE_ROUNDING
        if most.keys() & curvature.REVERSALS:
            for name, surface in zip(curvature.REVERSALS, curvature.curvatures(coefficients), strict=True):
                if 0 <= most.get(name, -1) < len(surface):
                    excess = curvature.reversal_excess(
                        surface, math.floor(most[name]), self.reversal_threshold
                    )
                    found[name] = most[name] + excess + _CURVATURE_ROUNDING
        return found

    def faired(self, changes: Array, limited: Collection[str]) -> Array:
        """Removes the rounding that latents learn from real files, which makes waves in the curvature."""
        return (
            changes if {"te_curvature", *curvature.REVERSALS}.isdisjoint(limited) else splines.faired(changes)
        )

    def evened(self, frames: Array) -> Array:
        return evenly_gapped(frames)

    def with_measures(self, names: Iterable[str]) -> Self:
        return replace(self, stations=measures.stations_among([*self.stations, *names]))

    def own_files(self, files: Sequence[Path]) -> list[Path]:
        """Coordinates are saved under many suffixes, so any other counts too if its files hold sections."""
        others = defaultdict(list)
        for file in files:
            if (suffix := file.suffix.lower()) not in (*self.suffixes, *MESH_SUFFIXES, ".json"):
                others[suffix].append(file)
        found = {*self.suffixes, *(suffix for suffix, group in others.items() if self._any_section(group, 3))}
        return [file for file in files if file.suffix.lower() in found]

    def claim(self, files: Sequence[Path]) -> FolderClaim:
        """Text files are often notes, labels or results, so they count only if one holds a section."""
        own = self.own_files(files)
        return FolderClaim(
            "coordinate files", len(own) if self._any_section(own, _FILES_TRIED) else 0, incidental=True
        )

    def _any_section(self, files: Sequence[Path], tries: int) -> bool:
        for file in files[:: len(files) // tries + 1]:
            with suppress(InputError):
                self.read(file)
                return True
        return False

    def recognises(self, item: Any) -> bool:
        """No picture is two pixels wide or high, so such an array holds coordinates."""
        shape = as_array(item).shape
        return len(shape) == 2 and 2 in shape

    def read(self, path: PathLike) -> Section:
        try:
            return self.from_array(_fitted(coordinate_files.listed_points(Path(path))))
        except ShapeError as error:
            raise ShapeError(f"Cannot read {path} as an aerofoil: {error}") from None

    def changes_on_reading(self, path: PathLike) -> list[str]:
        own, gap = AerofoilKind().read(path).measures()["trailing_edge_gap"], self.trailing_edge_gap
        if gap is None or math.isclose(own, gap, abs_tol=1e-6):
            return []
        return [f"The setting trailing_edge_gap changed its trailing edge from {own:.3g} to {gap:g} chords."]

    def from_array(self, array: Array) -> Section:
        """Makes a section from its own array, or from (n, 2) or (2, n) coordinates."""
        values = finite_numbers(array, "An aerofoil's array").astype(float)
        values = values.astype(np.float32) if _is_own(values) else _from_coordinates(values)
        if self.trailing_edge_gap is not None:
            values = splines.with_gap(values, self.trailing_edge_gap)
        values.flags.writeable = False  # its coefficients are cached
        return Section(values, self.stations, self.chord, self.reversal_threshold)

    def is_usable(self, shape: Shape) -> bool:
        """Every array is a valid section, but one with next to no thickness would be refused from a file."""
        try:
            contour(self.geometry(shape))
        except ShapeError:
            return False
        return True

    def geometry(self, shape: Shape) -> Array:
        return Section(np.asarray(shape)).coordinates

    @property
    def cells(self) -> Array:
        return SEGMENTS

    def pulled_back(self, array: Array, gradient: Array) -> Array:
        return splines.by_array(array, by_coefficients(gradient), self.trailing_edge_gap)

    def fit_error(self, shapes: Array, reconstructions: Array) -> Array:
        return np.linalg.norm(np.asarray(shapes, dtype=float) - reconstructions, axis=(1, 2))


def _fitted(points: Array) -> Array:
    """The array of the section with these (n, 2) points, in any order and frame."""
    own = splines.recovered(points)
    return splines.fitted(contour(points)) if own is None else own


def _is_own(values: Array) -> bool:
    """Whether this is a section's spline array, and not the x and y of 26 points.

    The two have the same shape, but the x of points runs from a whole chord to 0 and back.
    """
    if values.shape != splines.SHAPE:
        return False
    x, chord = values[0], values[0].max()
    run = [x[0], x.min(), x[-1], np.abs(np.diff(x)).sum()]
    return not (chord > _LEAST_CHORD and np.allclose(run, chord * np.array([1, 0, 1, 2]), atol=0.02 * chord))


def _from_coordinates(array: Array) -> Array:
    points = array.squeeze()
    if points.ndim != 2 or min(points.shape) not in (2, 3):
        raise InputError(
            f"An aerofoil's array is (n, 2) coordinates or a section's own {splines.SHAPE}, "
            f"not {array.shape}."
        )
    try:
        return _fitted(in_plane(points if len(points) > points.shape[1] else points.T))
    except ShapeError as error:
        raise ShapeError(f"This array is not an aerofoil: {error}") from None
