"""The aircraft kind: the files it reads, and the settings that give an aircraft its size."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError, ShapeError, unknown
from aerogen.files import PathLike
from aerogen.shapes import image_files
from aerogen.shapes.aerofoil.kind import AerofoilKind
from aerogen.shapes.aircraft import heights, measures, own_mesh
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.changes import FREEZABLE, FROZEN_BY_DEFAULT
from aerogen.shapes.aircraft.configuration import Configuration
from aerogen.shapes.aircraft.document import from_json, read_document, to_json
from aerogen.shapes.aircraft.export import FORMAT_SETTINGS, FORMATS, ExportOptions
from aerogen.shapes.aircraft.limits import DEFAULT_LIMITS
from aerogen.shapes.aircraft.meshes import reading
from aerogen.shapes.aircraft.meshes.to_airframe import fit_airframe
from aerogen.shapes.aircraft.own_mesh import MeshSource, OwnMesh
from aerogen.shapes.aircraft.parametrisation import (
    USUAL_STATIONS,
    AircraftChanges,
    StudyArrays,
    prepared,
    with_real_sections,
)
from aerogen.shapes.aircraft.top_view_studies import TopViewAircraft
from aerogen.shapes.aircraft.topview import picture
from aerogen.shapes.aircraft.topview.distance_field import (
    areas_swept,
    from_polygons,
    overlap,
    rejoined,
    without_specks,
)
from aerogen.shapes.aircraft.topview.picture import as_field
from aerogen.shapes.kind import Array, FolderClaim, Kind, Shape, finite_numbers, measures_of
from aerogen.shapes.mesh_readers.loading import SOLVER_SUFFIXES
from aerogen.shapes.mesh_readers.loading import SUFFIXES as MESH_SUFFIXES

# The fields that `AircraftKind.configured` sets itself. `units` and `geometry` are already names in `Kind`.
_FIELDS = {"units": "mesh_units", "geometry": "geometry_setting", "configuration": "configuration"}
_MOST_STATIONS = 12
_ALIKE = 1.5  # a file whose length is within this factor of a study's baseline is a variant of that
_SIDE_VIEW = 0.3  # the area of change that counts as much as moving the whole skin by its length


@dataclass(frozen=True)
class AircraftKind(Kind):
    """Aircraft, learned as top views with their heights.

    `length` (overall) or `span`, in metres, gives a picture its size and rescales a mesh. `mesh_units` is
    a mesh's unit. `nose` and `up` orient files, and are found when left out.
    """

    name = "aircraft"
    suffixes = (*MESH_SUFFIXES, *image_files.SUFFIXES, ".json")
    sample_formats = ("png",)
    frame_formats = ("png", "stl")
    shape_class = Aircraft
    recipe = "aerogen.training.recipes:aircraft"
    settings = (
        "length",
        "span",
        "freeze",
        "geometry",
        "sections",
        "stations",
        "half",
        "binary",
        "resolution",
    )
    format_settings = MappingProxyType(FORMAT_SETTINGS)
    search_settings = ("freeze", "stations")
    size_settings = ("length", "span")
    file_settings = ("nose", "up", "units")
    precision = np.float16
    error_name = "1 - IoU"

    length: float | None = None
    span: float | None = None
    configuration: Configuration | None = None
    nose: str | None = None
    up: str | None = None
    mesh_units: str | None = None
    requested: tuple[str, ...] = ()  # further measures, such as `twist_at_75_deg`
    half: bool = False  # these three are the `ExportOptions`
    binary: bool = False
    resolution: int | None = None
    # The settings from here on are a study's.
    geometry_setting: str | None = None  # the setting `geometry`: "mesh" or "loft"
    sections: str | None = None  # the aerofoils that changes to the wing's sections are learned from
    stations: Sequence[float] | None = None  # shares of the half-span at which twist and sections change
    freeze: Sequence[str] | None = None  # the parts of a baseline that a search leaves alone
    learns_heights: bool = True  # false for a stored model or data set whose arrays are bare fields
    top_view_only: bool = False  # true in a study of format 1, whose shapes are `TopViewAircraft`
    # In a study, the baseline's length in metres, and the factor by which `length` or `span` scaled its file.
    baseline_length: float | None = None
    baseline_factor: float | None = None
    mesh_format: str | None = None  # of the baseline's own mesh, if trials are that mesh, deformed
    has_planforms: bool = True  # whether it has data to learn changes of planform from
    arrays_file: Path | None = None  # holds the arrays that `prepared` returned

    @property
    def differentiable(self) -> bool:
        """A deformed mesh changes smoothly. A loft is meshed anew each time."""
        return self.mesh_format is not None

    @property
    def copies_files(self) -> bool:
        return self.mesh_format is not None

    @property
    def formats(self) -> tuple[str, ...]:
        own = (self.mesh_format, *own_mesh.FORMATS) if self.mesh_format else ()
        return tuple(dict.fromkeys((*own, *FORMATS)))

    @property
    def export_options(self) -> ExportOptions:
        return ExportOptions(self.half, self.binary, self.resolution)

    def __post_init__(self) -> None:
        _ = self.export_options  # which checks them
        for name, size in (("length", self.length), ("span", self.span)):
            number = isinstance(size, Real) and not isinstance(size, bool)
            if size is not None and not (number and 0 < size < math.inf):
                raise InputError(f"{name} must be a positive number of metres, not {size!r}.")
        if self.mesh_units not in (None, *reading.METRES):
            raise unknown("unit", str(self.mesh_units), reading.METRES)
        if self.freeze is not None and not isinstance(self.freeze, list | tuple):
            raise InputError(f'freeze is a list of parts, such as ["fuselage", "tail"], not {self.freeze!r}.')
        for part in self.freeze or ():
            if part not in FREEZABLE:
                raise unknown("part to freeze", str(part), FREEZABLE)
        if self.geometry_setting not in (None, "mesh", "loft"):
            raise unknown("geometry", str(self.geometry_setting), ("mesh", "loft"))
        if not isinstance(self.sections, str | None):
            raise InputError(
                f'sections is "aerofoils", or a folder or a model of them, not {self.sections!r}.'
            )
        if self.stations is not None:
            _check_stations(self.stations, self.sections)
        if self.length and self.span:
            raise InputError("Give length or span, not both: either one sets the size of the whole aircraft.")

    @property
    def to_scale(self) -> bool:
        """Whether all its shapes are in metres."""
        return bool(self.length or self.span or self.baseline_length)

    @property
    def units(self) -> dict[str, str]:
        return measures.units(to_scale=self.to_scale, requested=self.requested)

    def configured(self, **settings: Any) -> Self:
        """An evaluator may also give a `configuration`. A new `length` or `span` replaces the other."""
        own = {field: settings.pop(name) for name, field in _FIELDS.items() if name in settings}
        if settings.get("length") or settings.get("span"):
            settings = {"length": None, "span": None} | settings
        return replace(super().configured(**settings), **own)

    def scaled_like(self, shape: Shape) -> Self:
        if self.to_scale or not (isinstance(shape, Aircraft) and shape.to_scale and measures_of(shape)):
            return self
        return replace(self, baseline_length=shape.unconfigured.length)

    def setting(self, name: str) -> Any:
        return getattr(self, _FIELDS.get(name, name))

    def with_measures(self, names: Iterable[str]) -> Self:
        return replace(self, requested=measures.requested_among([*self.requested, *names]))

    def claim(self, files: Sequence[Path]) -> FolderClaim:
        """Only meshes count: pictures are plain images unless the user says that they are top views."""
        found = [suffix for file in files if (suffix := file.suffix.lower()) in MESH_SUFFIXES]
        if set(found) <= set(SOLVER_SUFFIXES):
            return FolderClaim("meshes", len(found), weight=0.1, incidental=True)
        return FolderClaim("meshes", len(found))

    def read(self, path: PathLike) -> Aircraft:
        suffix = Path(path).suffix.lower()
        if suffix == ".json":
            return self._aircraft(np.zeros(0), *read_document(path))
        if suffix in image_files.SUFFIXES:
            return self._aircraft(heights.learned_array(picture.read_picture(path, nose=self.nose)))
        if suffix in MESH_SUFFIXES:
            return self._read_mesh(path)
        raise InputError(
            f"Cannot read {path}: an aircraft is a mesh, a picture of its top view or a saved airframe. "
            f"Convert it to one of {', '.join(self.suffixes)}."
        )

    def _read_mesh(self, path: PathLike) -> Aircraft:
        """A mesh that is not an aeroplane keeps its top view, and says why when it is measured."""
        mesh = reading.read_mesh(path, nose=self.nose, up=self.up, units=self.mesh_units)
        try:
            field = reading.top_view(mesh.triangles)
        except ShapeError as error:
            raise ShapeError(f"{path}: {error}.") from None
        try:
            airframe = fit_airframe(mesh.triangles)
        except ShapeError:
            return self._aircraft(heights.learned_array(field))
        nose, scale = airframe.bounds()[0][0], mesh.metres or 1 / airframe.length
        airframe, placement = airframe.shifted(-nose).scaled(scale), np.diag([scale] * 3 + [1])
        placement[0, 3] = -nose * scale
        source = MeshSource(Path(path), placement @ mesh.transform, mesh.half)
        array = heights.learned_array(field, airframe, in_metres=mesh.metres is not None)
        if self.sections:
            airframe = with_real_sections(airframe, (mesh.triangles - [nose, 0, 0]) * scale)
        return replace(self._aircraft(array, airframe, mesh.metres is not None), source=source)

    def from_array(self, array: Array) -> Aircraft:
        """Makes an aircraft from a model's array, a signed-distance field, or a picture of a top view."""
        values = finite_numbers(array, "An aircraft's array").squeeze()
        if values.shape == heights.LAYOUT and values.dtype.kind == "f":
            return self._aircraft(values.astype(np.float32))
        return self._aircraft(heights.learned_array(as_field(array, nose=self.nose)))

    def for_arrays(self, shape: tuple[int, ...]) -> Self:
        return replace(self, learns_heights=heights.has_rows(shape))

    def is_complete(self, shape: Shape) -> bool:
        assert isinstance(shape, Aircraft)
        return shape.exact is not None or not self.learns_heights or bool(heights.is_known(shape.values))

    def restored(self, array: Array, record: str | None) -> Aircraft:
        if record is None:
            return self.from_array(array)
        shape = self.adopted(array, record)
        return shape if self.top_view_only or not shape.in_metres else replace(shape, length=None, span=None)

    def adopted(self, array: Array, record: str | None) -> Aircraft:
        plain = self.from_array(array)
        return plain if record is None else self._aircraft(plain.values, *from_json(record))

    def has_sized(self, shape: Shape) -> bool:
        assert isinstance(shape, Aircraft)
        return self.baseline_length is not None and shape.baseline_length == self.baseline_length

    def _aircraft(self, array: Array, exact: Airframe | None = None, in_metres: bool = False) -> Aircraft:
        if not self.learns_heights:
            array = from_polygons(exact.polygons()) if exact and not array.size else heights.field_of(array)
        array.flags.writeable = False  # the airframe read from it is cached
        length, span = self._size(exact.length if exact and in_metres else None)
        return (TopViewAircraft if self.top_view_only else Aircraft)(
            array,
            exact,
            in_metres,
            length,
            span,
            self.configuration,
            self.requested,
            self.export_options,
            own_mesh=partial(_mesh_in, self.arrays_file) if self.arrays_file and self.mesh_format else None,
            baseline_length=self.baseline_length,
        )

    def _size(self, own: float | None) -> tuple[float | None, float | None]:
        """The length or the span to give an aircraft whose file makes it `own` metres long.

        In a study they are the baseline's. A variant of that is either at the scale of the baseline's file,
        or else in metres as the study's own designs are, and keeps its size relative to the baseline.
        """
        if not (usual := self.baseline_length):
            return self.length, self.span
        if own is None:
            return usual, None
        in_metres = own / reading.METRES[self.mesh_units or "m"]
        length = min(
            own * (self.baseline_factor or 1), in_metres, key=lambda each: abs(math.log(each / usual))
        )
        if (self.length or self.span) and not 1 / _ALIKE < length / usual < _ALIKE:
            return usual, None
        return None if length == own else length, None

    def fixed_by(self, baseline: Shape | None, *, has_data: bool = True) -> dict[str, Any]:
        if not isinstance(baseline, Aircraft):
            if self.freeze or self.sections or self.geometry_setting == "mesh":
                raise InputError("freeze, sections and geometry say how a baseline may change. Give one.")
            return {}
        if not has_data and not self.sections:
            raise InputError("Give data or model to change the planform, or sections to change the wing's.")
        if baseline.source and not baseline.to_scale and has_data and "planform" not in self._frozen:
            raise InputError(
                "The baseline's mesh is not in metres, so no limit could hold its span and area. Give its "
                'unit, as in units = "mm", or its length.'
            )
        fixed: dict[str, Any] = {"mesh_format": self._mesh_format(baseline), "has_planforms": has_data}
        if baseline.to_scale:
            length, exact = baseline.unconfigured.length, baseline.exact
            factor = length / exact.length if exact and baseline.in_metres else None
            fixed |= {"baseline_length": length, "baseline_factor": factor}
        return fixed

    def _mesh_format(self, baseline: Aircraft) -> str | None:
        """Returns the format of the deformed mesh that trials are given, or None if they are given a loft."""
        scored, own = (to_json(each, to_scale=True) for each in (baseline.airframe, baseline.unconfigured))
        if (source := baseline.source) is None:
            obstacle = "the baseline is not a mesh file"
        elif scored != own:
            obstacle = "the evaluator's settings change the baseline's engines, fin or sections"
        elif baseline.options != ExportOptions():
            obstacle = "half, binary and resolution are settings of a loft"
        else:
            suffix = source.path.suffix.lower()[1:]
            is_wanted = self.geometry_setting == "mesh" or (
                self.geometry_setting is None and source.is_closed
            )
            return (suffix if suffix in own_mesh.FORMATS else "stl") if is_wanted else None
        if self.geometry_setting == "mesh":
            raise InputError(f'geometry = "mesh" hands out the baseline\'s own mesh, but {obstacle}.')
        return None

    def in_study(self, fixed: Mapping[str, Any] | None, arrays_file: Path | None = None) -> Self:
        return (
            replace(self, top_view_only=True)
            if fixed is None
            else replace(self, **fixed, arrays_file=arrays_file)
        )

    @property
    def partner(self) -> tuple[str, str] | None:
        return (
            (self.sections, AerofoilKind.name) if self.sections and "sections" not in self._frozen else None
        )

    def prepared(self, baseline: Shape, partners: Array | None) -> tuple[Shape, dict[str, Array]]:
        assert isinstance(baseline, Aircraft)
        has_mesh, has_sections = self.mesh_format is not None, self.sections is not None
        return prepared(baseline, own_mesh=has_mesh, sections=has_sections, aerofoils=partners)

    @property
    def parts(self) -> dict[str, bool]:
        absent = FREEZABLE if self.top_view_only else () if self.sections else ("twist", "sections")
        return {part: part in self._frozen for part in FREEZABLE if part not in absent}

    def parametrisation(self, baseline: Shape) -> AircraftChanges | None:
        assert isinstance(baseline, Aircraft)
        if self.top_view_only:
            return None
        modes = StudyArrays.at(self.arrays_file).modes if self.arrays_file and self.partner else np.zeros(0)
        return AircraftChanges.of(baseline, self._frozen, self._stations, modes)

    @property
    def _frozen(self) -> Sequence[str]:
        frozen = FROZEN_BY_DEFAULT if self.freeze is None else self.freeze
        return frozen if self.has_planforms else (*frozen, "planform", "fuselage", "tail", "fin", "nacelles")

    @property
    def _stations(self) -> Sequence[float]:
        return (self.stations or USUAL_STATIONS) if self.sections else ()

    @property
    def default_limits(self) -> Sequence[DefaultLimit]:
        """Where sections change, each station keeps its thickness and an aerofoil's own default limits."""
        limits = [limit for limit in AerofoilKind().default_limits if limit.name != "thickness"]
        limits.append(DefaultLimit(name="thickness", upper=False))
        stations = self._stations if self.partner else ()
        return [
            *(limit for limit in DEFAULT_LIMITS if limit.name in self.units),
            *(replace(each, name=measures.at_station(each.name, at)) for at in stations for each in limits),
        ]

    def geometry(self, shape: Shape) -> Array:
        if not isinstance(shape, Aircraft) or shape.own_mesh is None:
            return super().geometry(shape)
        return shape.deformed_mesh().vertices(shape.airframe)

    @property
    def cells(self) -> Array | None:
        return _mesh_in(self.arrays_file).mesh.faces if self.arrays_file and self.mesh_format else None

    def tidied(self, array: Array) -> Array:
        """Mends the top view, and clears the size, which a decoded array does not have."""
        tidied = heights.with_size(array, None).copy()
        heights.field_of(tidied)[:] = without_specks(rejoined(heights.field_of(array)))
        return tidied

    def sized_like(self, array: Array, other: Array) -> Array:
        return heights.with_size(array, heights.size_of(other))

    def as_long_as(self, shape: Shape, other: Shape) -> Shape:
        """An array's size is the longer of length and span, so a wing that grows would shrink the rest."""
        assert isinstance(shape, Aircraft) and isinstance(other, Aircraft)
        with suppress(ShapeError):
            factor = other.unconfigured.length / shape.unconfigured.length
            if not self.to_scale and not math.isclose(factor, 1):
                values = heights.with_size(shape.values, factor * (heights.size_of(shape.values) or 0))
                return shape.with_airframe(shape.unconfigured.scaled(factor), values=values)
        return shape

    def evened(self, frames: Array) -> Array:
        """Changes the size by equal factors from frame to frame. An end with no size takes the other's."""
        first, last = heights.size_of(frames[0]), heights.size_of(frames[-1])
        if not (either := first or last):
            return frames
        sizes = np.geomspace(first or either, last or either, len(frames))
        return np.array(list(map(heights.with_size, frames, sizes)))

    def changes(self, arrays: Array) -> Array:
        """The area that the top view gains and loses, with a little for heights that move by themselves."""
        return np.hypot(areas_swept(heights.field_of(arrays)), _SIDE_VIEW * heights.movements(arrays))

    def fit_error(self, shapes: Array, reconstructions: Array) -> Array:
        pairs = zip(heights.field_of(shapes), heights.field_of(reconstructions), strict=True)
        return np.array([1 - overlap(a, b) for a, b in pairs])


def _mesh_in(arrays_file: Path) -> OwnMesh:
    return StudyArrays.at(arrays_file).mesh


def _check_stations(stations: Any, sections: str | None) -> None:
    if not sections:
        raise InputError('stations are where twist and sections change. Add sections = "aerofoils".')
    numbers = isinstance(stations, list | tuple) and all(type(each) in (int, float) for each in stations)
    within = numbers and 0 < len(stations) <= _MOST_STATIONS and all(0 <= each <= 1 for each in stations)
    if not within or np.diff(stations).min(initial=1) < 0.05 - 1e-9:
        raise InputError(
            f"stations are up to {_MOST_STATIONS} rising shares of the half-span, from 0 to 1 and at least "
            f"0.05 apart, such as [0, 0.35, 1], not {stations!r}."
        )
