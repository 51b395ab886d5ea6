"""The shape class of one morphed mesh, and the reference mesh that all the shapes of its family share."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from aerogen.errors import ShapeError, unknown
from aerogen.files import PathLike, publishing
from aerogen.shapes.display import save_picture
from aerogen.shapes.kind import Array, Shape
from aerogen.shapes.rasteriser import camera
from aerogen.shapes.surface.drawing import MeshView
from aerogen.shapes.surface.files import WRITERS
from aerogen.shapes.surface.mesh import HEAVY, Mesh, coarsened, directions, lengths, segments, vector_areas
from aerogen.shapes.surface.validity import Skin, ValidityCheck

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FLAT = 0.2  # a shape this much thinner than it is long is a wing, whichever axis is up
FORMATS = (*WRITERS, "png")
# A mesh does not say what its unit is, and it is never changed.
UNITS = {"volume": "unit³", "area": "unit²", "extent_x": "unit", "extent_y": "unit", "extent_z": "unit"}
BOUNDS = tuple(f"{end}_{axis}" for end in ("min", "max") for axis in "xyz")
_PIXELS_TO_AN_INCH = 200


@dataclass(frozen=True, eq=False)
class ReferenceMesh:
    """The reference mesh of a family of surfaces, and what is worked out from it once."""

    mesh: Mesh

    @cached_property
    def skin(self) -> Skin:
        return Skin.of(self.mesh)

    @cached_property
    def validity_check(self) -> ValidityCheck:
        return ValidityCheck.of(self.skin, self.mesh.vertices, self.mesh.size)

    @cached_property
    def weights(self) -> Array:
        """(v,) each vertex's share of the area."""
        faces = self.mesh.faces
        areas = np.repeat(lengths(vector_areas(self.mesh.vertices, faces)), 3)
        return np.bincount(faces.ravel(), areas, len(self.mesh.vertices)) / (areas.sum() or 1)

    @cached_property
    def up(self) -> int:
        """The axis that pictures have upright: y for a wing that is flat in it, and otherwise z."""
        x, y, z = np.ptp(self.mesh.vertices, axis=0)
        return 1 if y < _FLAT * min(x, z) else 2

    @cached_property
    def view(self) -> Array:
        """The camera.

        It looks from ahead, above and to port, where a starboard half shows the section at which it was cut.
        """
        towards = np.array([-0.45, -0.6, 0.66] if self.up == 2 else [-0.45, 0.66, -0.6])
        return camera(towards, np.eye(3)[self.up])

    @cached_property
    def coarse(self) -> tuple[Array, Array]:
        return coarsened(self.mesh.vertices, self.skin.faces)


@dataclass(frozen=True, eq=False)
class SurfaceMesh(Shape):
    values: Array  # (v, 3) in single precision if decoded, and with all a file's digits if read
    frame: ReferenceMesh
    bounds: tuple[str, ...] = ()  # those of `BOUNDS` that are measured too

    has_flat_view = False
    has_solid = True

    @property
    def vertices(self) -> Array:
        """(v, 3) in the order, axes and units of the files that were learned from."""
        return self.values.astype(float)

    @property
    def faces(self) -> Array:
        """(f, 3) rows of `vertices`, ordered and wound as in those files."""
        return self.frame.mesh.faces

    def slice(self, axis: int, station: float) -> Array:
        """(n, 2, 3) segments, in no order, along which the plane at `station` on axis 0, 1 or 2 cuts it."""
        return segments(self.vertices, self.faces, axis, station)

    def measures(self) -> dict[str, float]:
        skin, vertices = self.frame.skin, self.vertices
        areas, volume = vector_areas(vertices, skin.faces), skin.volume(vertices)
        if skin.solid and volume < 0:
            raise ShapeError(
                "The surface is inside out, or is the mirror image of those that it belongs with."
            )
        self.frame.validity_check.check(vertices, directions(areas))
        columns = vertices.T[:, skin.used]
        low, high = columns.min(axis=1), columns.max(axis=1)
        bounds = dict(zip(BOUNDS, np.r_[low, high].tolist(), strict=True))
        values = np.r_[abs(volume), lengths(areas).sum(), high - low].tolist()
        return dict(zip(UNITS, values, strict=True)) | {name: bounds[name] for name in self.bounds}

    def save(self, path: PathLike) -> None:
        suffix = Path(path).suffix.lower().removeprefix(".")
        if suffix not in FORMATS:
            raise unknown("surface format", suffix, FORMATS)
        with publishing(Path(path)) as draft:
            if suffix == "png":
                save_picture(self, draft, inches=(4, 4), dpi=_PIXELS_TO_AN_INCH)
            else:
                WRITERS[suffix](replace(self.frame.mesh, vertices=self.vertices), draft)

    def draw(self, axes: "Axes", *, colour: str = "#1f2933", filled: bool = True) -> None:
        """Shaded, from ahead and above; or just its outline from there."""
        from matplotlib.colors import to_rgb

        pixels = int(np.clip(_PIXELS_TO_AN_INCH * max(axes.bbox.size) / axes.figure.dpi, 100, 800))
        picture = MeshView.of(self.vertices, self.frame.skin.faces, self.frame.view, pixels=pixels)
        if filled:
            tint = np.array(to_rgb(colour))
            tint += (1 - tint) * max(0.0, 0.8 - tint.mean())  # shading needs a light colour to show on
            axes.imshow(picture.coloured(tint), extent=picture.extent, origin="lower")
        else:
            for curve in picture.outline():
                axes.plot(*curve.T, color=colour, linewidth=0.8)
        axes.set_aspect("equal")
        axes.use_sticky_edges = False
        axes.autoscale()  # a picture would crop the axes to itself

    def solid(self, *, rough: bool = False) -> tuple[Array, Array]:
        rows, faces = self.frame.coarse if rough and self.heavy else (slice(None), self.frame.skin.faces)
        vertices = self.values[rows]
        return vertices if self.frame.up == 2 else vertices[:, [0, 2, 1]] * (1, -1, 1), faces

    @property
    def heavy(self) -> bool:
        return len(self.faces) > HEAVY
