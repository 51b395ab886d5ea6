"""The arrays that a study stores for its baseline aircraft, and the changes that its search may make."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self, cast

import numpy as np

from aerogen.errors import InputError, ShapeError
from aerogen.shapes.aircraft import wing_sections
from aerogen.shapes.aircraft.aircraft import Aircraft
from aerogen.shapes.aircraft.airframe import Airframe, Part, Surface
from aerogen.shapes.aircraft.changes import AirframeChanges, exposed_share, root_of
from aerogen.shapes.aircraft.measures import reversal_depths
from aerogen.shapes.aircraft.own_mesh import OwnMesh
from aerogen.shapes.aircraft.wing_sections import SectionChanges
from aerogen.shapes.blending import smoothstep
from aerogen.shapes.kind import Array, Shape, measures_of

USUAL_STATIONS = (0, 0.35, 0.7, 1)
_STEPS = 32  # along a surface's span, at least, so that a change can blend smoothly
_FILLET = 0.1  # of the exposed half-span, over which changes to twist and sections grow from a fuselage


@dataclass(frozen=True, eq=False)
class StudyArrays:
    """The arrays that a study has stored: its baseline's own mesh, and the modes of its sections."""

    path: Path

    @staticmethod
    def at(path: Path) -> "StudyArrays":
        """Returns a cached copy, since every trial needs it and a large mesh takes seconds to set up."""
        return _cached_arrays(path, path.stat().st_mtime_ns)

    @cached_property
    def mesh(self) -> OwnMesh:
        with np.load(self.path) as arrays:
            return OwnMesh.from_arrays(arrays)

    @cached_property
    def modes(self) -> Array:
        with np.load(self.path) as arrays:
            return arrays["modes"] if "modes" in arrays else np.zeros(0)


@lru_cache(maxsize=2)
def _cached_arrays(path: Path, modified_ns: int) -> StudyArrays:
    return StudyArrays(path)


def prepared(
    baseline: Aircraft, *, own_mesh: bool, sections: bool, aerofoils: Array | None
) -> tuple[Aircraft, dict[str, Array]]:
    """The baseline with the stations and the sections that its study needs, and the arrays to keep."""
    if not (own_mesh or sections):
        return baseline, {}
    airframe, arrays = baseline.unconfigured.with_each(_with_more_stations), {}
    if sections and not (wing := airframe.wing).sections.size:
        wing = wing_sections.with_coefficients(wing, wing_sections.coefficients_of(wing))
        airframe = replace(airframe, wing=wing)
    if own_mesh and baseline.source is not None and baseline.exact is not None:
        arrays = OwnMesh.of(baseline.source, airframe, airframe.length / baseline.exact.length).arrays()
    arrays |= {} if aerofoils is None else {"modes": wing_sections.learned_modes(aerofoils)}
    return baseline.with_airframe(airframe, values=np.asarray(baseline)), arrays


def with_real_sections(airframe: Airframe, triangles: Array) -> Airframe:
    """Gives the wing the sections of a whole aircraft's (n, 3, 3) triangles, in the airframe's frame."""
    wing, vertices = cast(Surface, _with_more_stations(airframe.wing)), triangles.reshape(-1, 3)
    faces, root = np.arange(len(vertices)).reshape(-1, 3), root_of(wing, airframe.fuselage)
    return replace(airframe, wing=wing_sections.with_sections_of_mesh(wing, vertices, faces, root))


def _with_more_stations(part: Part) -> Part:
    """Adds stations to a surface, but none so near an old one that rounding could tilt the panel."""
    if not isinstance(part, Surface):
        return part
    along, even = part.along, np.linspace(0, part.along[-1], _STEPS + 1)
    even = even[np.abs(even[:, None] - along).min(axis=1) > along[-1] / _STEPS / 4]
    return part.resampled(np.union1d(along, even), of=along)


@dataclass(frozen=True)
class AircraftChanges:
    """The `Parametrisation` of an aircraft: changes to its parts, followed by any to its wing's sections."""

    baseline: Aircraft
    parts: AirframeChanges
    sections: SectionChanges | None

    @classmethod
    def of(cls, baseline: Aircraft, freeze: Collection[str], stations: Sequence[float], modes: Array) -> Self:
        """With no `stations`, twist and sections stay. A baseline with its own mesh keeps its junctions."""
        airframe, rooted, sections = baseline.unconfigured, baseline.own_mesh is not None, None
        if stations:
            wing, fade = airframe.wing, np.ones(len(airframe.wing.y))
            if rooted and airframe.fuselage:
                fade = smoothstep(exposed_share(wing, airframe.fuselage) / _FILLET)
            sections = SectionChanges(wing, stations, modes, twist="twist" not in freeze, fade=fade)
        changes = cls(baseline, AirframeChanges(airframe, freeze, rooted=rooted), sections)
        if not changes.direct.any():
            raise InputError("Every part that this baseline has is frozen, so there is nothing to change.")
        return changes

    @cached_property
    def names(self) -> list[str]:
        of_parts = [name.replace(".", " ").replace("_", " ") for name in self.parts.names]
        return of_parts + (self.sections.names if self.sections else [])

    @cached_property
    def scale(self) -> Array:
        return np.r_[self.parts.scale, self.sections.scale if self.sections else []]

    @cached_property
    def direct(self) -> Array:
        return np.r_[self.parts.direct, self.sections.direct if self.sections else []] > 0

    def changed(self, amounts: Array) -> Aircraft:
        if not amounts.any():
            return self.baseline
        of_parts, of_sections = np.split(amounts, [len(self.parts.scale)])
        try:
            airframe = self.parts.changed(of_parts)
            if self.sections:
                airframe = replace(airframe, wing=self.sections.changed(airframe.wing, of_sections))
        except ShapeError as error:
            return replace(self.baseline, fault=str(error))
        return self.baseline.with_airframe(airframe)

    def search_measures(self, amounts: Array, most: Mapping[str, float]) -> dict[str, float]:
        found = measures_of(shape := self.changed(amounts))
        return found and found | reversal_depths(shape.airframe.wing, most)

    def amounts(self, shape: Shape, *, to_scale: bool = True) -> Array:
        assert isinstance(shape, Aircraft)
        airframe: Airframe = shape.unconfigured
        airframe = airframe if to_scale else airframe.scaled(self.parts.baseline.length / airframe.length)
        return np.r_[
            self.parts.amounts(airframe), self.sections.amounts(airframe.wing) if self.sections else []
        ]
