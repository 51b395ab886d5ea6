"""`Aircraft`, the shape class of an aircraft: an airframe, and the array that a design space learns of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from aerogen.errors import InputError, ShapeError
from aerogen.files import PathLike, publishing
from aerogen.shapes.aircraft import assembly, export, heights
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.configuration import Configuration
from aerogen.shapes.aircraft.document import to_json
from aerogen.shapes.aircraft.measures import measure
from aerogen.shapes.aircraft.own_mesh import FORMATS as MESH_FORMATS
from aerogen.shapes.aircraft.own_mesh import MeshSource, OwnMesh
from aerogen.shapes.aircraft.topview import distance_field as fields
from aerogen.shapes.aircraft.topview.to_airframe import AirframeFit
from aerogen.shapes.display import draw_curves
from aerogen.shapes.kind import Array, Shape
from aerogen.shapes.surface.mesh import HEAVY

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Aircraft(Shape):
    """An aircraft, whose airframe is either `exact` or read from its array.

    An airframe is exact if it came from a mesh or an airframe file, or is a study's baseline with a change.
    Its `values` may then be empty, and its array is drawn when it is first needed.
    """

    exact: Airframe | None = None
    in_metres: bool = False  # whether `exact` is in metres
    length: float | None = None  # overall, in metres. This or `span` rescales it
    span: float | None = None
    configuration: Configuration | None = None  # a study's changes to its engines, fin and sections
    requested: tuple[str, ...] = ()  # further measures, such as `twist_at_75_deg`
    options: export.ExportOptions = dataclass_field(default_factory=export.ExportOptions)
    fault: str | None = None  # why it is no valid design, if a change to a baseline was too large
    source: MeshSource | None = None  # the mesh file that it was read from
    # Loads the baseline's own mesh, in a study whose designs are that mesh, deformed.
    own_mesh: Callable[[], OwnMesh] | None = None
    baseline_length: float | None = None  # m, of the baseline of the study that gave it its size

    has_solid = True
    top_view_only: ClassVar[bool] = False  # true only for a `TopViewAircraft`

    @classmethod
    def of(cls, airframe: Airframe, *, in_metres: bool = True) -> Self:
        return cls(np.zeros(0), airframe, in_metres)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        return np.array(self._array, dtype=dtype or np.float32, copy=copy)

    @cached_property
    def _array(self) -> Array:
        if self.values.size or self.exact is None:
            return self.values
        field = fields.from_polygons(self.exact.polygons())
        return heights.learned_array(field, self.exact, in_metres=self.in_metres)

    @property
    def field(self) -> Array:
        """The signed-distance field of half of its top view."""
        return heights.field_of(self._array)

    @property
    def to_scale(self) -> bool:
        """Whether its airframe is in metres."""
        if self.length or self.span:
            return True
        return self.in_metres if self.exact is not None else bool(heights.size_of(self._array))

    @cached_property
    def airframe(self) -> Airframe:
        """What is measured, evaluated and lofted. Raises `ShapeError` if this is not an aeroplane."""
        airframe = self.unconfigured
        if self.configuration is None:
            return airframe
        return self.configuration.fit(airframe, top_view_only=self.top_view_only)

    @property
    def record(self) -> str | None:
        if self.exact is None:
            return None
        return to_json(self.unconfigured, to_scale=self.to_scale, indent=None)

    @property
    def size_as_read(self) -> str | None:
        if not self.to_scale:
            return "of no known size, so it is measured as 1 long. Give its length, its span or its units"
        with suppress(ShapeError):
            return f"{self.airframe.length:.4g} m long, with a span of {self.airframe.span:.4g} m"
        return None

    @cached_property
    def unconfigured(self) -> Airframe:
        """Its airframe, at its size, before a study's `configuration` has changed any part."""
        if self.fault is not None:
            raise ShapeError(self.fault)
        return self._sized(self.exact or assembly.airframe_of(self._array))

    def _sized(self, airframe: Airframe) -> Airframe:
        if self.span:
            return airframe.scaled(self.span / airframe.span)
        if airframe is self.exact and not self.length:
            return airframe
        if not self.length and (size := heights.size_of(self._array)):
            return airframe.scaled(size / airframe.size)
        return airframe.scaled((self.length or 1.0) / airframe.length)

    @cached_property
    def _top_view_fit(self) -> AirframeFit:
        return assembly.top_view_of(self._array)

    def measures(self) -> dict[str, float]:
        return measure(
            self.airframe, to_scale=self.to_scale, requested=self.requested, top_view_only=self.top_view_only
        )

    def airframe_overlap(self) -> float:
        """Intersection over union of its top view and the parts that are read from that."""
        fit, pixels = self._top_view_fit, 1024
        scale = pixels / (fields.ROWS * fields.CELL)
        picture = Image.new("1", (pixels, pixels))
        for polygon in fit.airframe.polygons():
            points = (polygon * fit.length + (fit.nose, 0))[:, ::-1] * scale + pixels / 2
            ImageDraw.Draw(picture).polygon(points.ravel().tolist(), fill=1)
        half = np.asarray(picture)[:, pixels // 2 :]
        inside = fields.to_picture(self.field, pixels)[:, pixels // 2 :] > 0.5
        return float((half & inside).sum() / (half | inside).sum())

    def save(self, path: PathLike) -> None:
        """Writes the airframe in one of `export.FORMATS` or, in a study of its own mesh, that mesh."""
        path = Path(path)
        if self.own_mesh is not None and path.suffix.lower()[1:] in MESH_FORMATS:
            self.deformed_mesh().save(self.airframe, path)
            return
        suffix = export.checked_format(path, to_scale=self.to_scale)
        with publishing(path) as draft:
            if suffix == "png":
                export.write_top_view(self.top_view(), draft)
            elif suffix == "stl":
                self._write_stl(draft)
            else:
                export.write_airframe(
                    self.airframe, draft, suffix, to_scale=self.to_scale, half=self.options.half
                )

    def _write_stl(self, path: Path) -> None:
        from aerogen.shapes.aircraft.solid_mesh import solid

        mesh = solid(self.airframe, resolution=self.options.resolution, half=self.options.half)
        mesh.write_stl(path, binary=self.options.binary)

    def deformed_mesh(self) -> OwnMesh:
        """The study's mesh, if this design is a change of it."""
        if (mesh := self._mesh) is None:
            raise InputError(
                "This study hands out its baseline's own mesh, and this design is not a change of that. Give "
                "it as a mesh file in the study's format."
            )
        return mesh

    @property
    def _mesh(self) -> OwnMesh | None:
        """The study's own mesh, if this design is a change of it."""
        mesh = self.own_mesh() if self.own_mesh and not self.source else None
        return mesh if mesh and mesh.suits(self.airframe) else None

    def with_airframe(self, airframe: Airframe, *, values: Array | None = None) -> Self:
        """Another design with the same settings. `airframe` is at this one's scale, and is not rescaled."""
        array, sized = np.zeros(0) if values is None else values, self.to_scale
        return replace(
            self, values=array, exact=airframe, in_metres=sized, length=None, span=None, source=None
        )

    def top_view(self) -> Array:
        """The field of what is scored and exported, which a configuration may change."""
        return self.field if self.configuration is None else fields.from_polygons(self.airframe.polygons())

    def draw(self, axes: "Axes", *, colour: str = "#1f2933", filled: bool = True) -> None:
        """Its top view, nose up, with x rising down the page."""
        draw_curves(axes, [edge[:, ::-1] for edge in self.edges()], colour=colour, filled=filled)
        axes.yaxis.set_inverted(True)

    def curves(self) -> list[Array]:
        return [_nose_up(edge) for edge in self.edges()]

    def views(self, *, rough: bool = False) -> list[list[Array]]:
        """From above, from port and from ahead. Rough views have no pylons."""
        return self._outlines(with_pylons=False) if rough else self._views

    @cached_property
    def _views(self) -> list[list[Array]]:
        return self._outlines(with_pylons=True)

    def _outlines(self, *, with_pylons: bool) -> list[list[Array]]:
        """Falls back on the top view, if it is not an aeroplane or the mesh libraries are not installed."""
        try:
            from aerogen.shapes.aircraft.drawing import three_views

            return three_views(self.airframe, with_pylons=with_pylons)
        except (ShapeError, ImportError):
            return [list(map(_nose_up, self._sized_field_edges()))]

    def solid(self, *, rough: bool = False) -> tuple[Array, Array]:
        """Returns the study's deformed mesh, or else overlapping parts, which are quicker than a union."""
        from aerogen.shapes.aircraft.solid_mesh import overlapping_parts

        if (mesh := self._mesh) is None:
            return overlapping_parts(self.airframe, rough=rough)
        return mesh.solid(self.airframe, rough=rough and self.heavy)

    @property
    def heavy(self) -> bool:
        return self.own_mesh is not None and len(self.own_mesh().mesh.faces) > HEAVY

    def edges(self) -> list[Array]:
        """Returns the closed curves round its top view, in metres from the nose if it has a size."""
        try:
            if self.to_scale:
                from aerogen.shapes.aircraft.drawing import airframe_edges

                return airframe_edges(self.airframe)
        except ShapeError:  # an invalid top view has no airframe, but is still drawn
            return self._sized_field_edges()
        return fields.edges(self.field)

    def _sized_field_edges(self) -> list[Array]:
        size = self.length or self.span or heights.size_of(self._array) or 1
        return [(edge + np.array([0.5, 0])) * size for edge in fields.edges(self.field)]


def _nose_up(edge: Array) -> Array:
    """Turns points in x and y into points to the right and upwards."""
    return edge[:, ::-1] * (1, -1)
