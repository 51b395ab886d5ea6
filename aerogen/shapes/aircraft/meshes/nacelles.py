"""Tells the engines in a mesh from its tanks, booms, fairings and landing gear."""

from dataclasses import dataclass, replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Airframe, Body
from aerogen.shapes.aircraft.meshes.bodies import fit_body
from aerogen.shapes.aircraft.meshes.lumps import Lump, lumps
from aerogen.shapes.aircraft.meshes.slices import VOXEL, VoxelSolid, X, Z, within
from aerogen.shapes.aircraft.topview.nacelles import BURIED_ENGINES, TIP_ZONE

# Sizes are shares of the aircraft's length.
_LEAST_ENGINE = 0.018  # diameter: an A340's are 0.03
_SHORTEST = 0.03  # of anything but a wheel
_LEAST_BURIED = 0.14  # the length of an engine that does not show ahead of the wing; a radiator is shorter
_LEAST_POD, _LEAST_FLOAT = 0.1, 0.3  # lengths: wheels and their spats are shorter than any float
_WHEEL = 0.035  # what comes this near to the lowest point may stand on the ground
_ALIKE = 0.68  # the least that one engine's diameter is of the largest's
_TWIN = 1.65  # the width over the height of a nacelle that holds two engines


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A body, and how it lies in the airframe."""

    lump: Lump
    body: Body
    airframe: Airframe

    @property
    def diameter(self) -> float:
        return float(2 * np.sqrt((self.body.half_width * self.body.half_height).max()))

    @property
    def has_intake(self) -> bool:
        """Whether its front is blunt, as a turbofan's is."""
        return bool(self.body.half_width[2] > 0.74 * self.body.half_width.max())

    @property
    def overhangs(self) -> tuple[float, float]:
        """How far it reaches ahead of the wing, and behind it."""
        at = self.airframe.wing.resampled(np.array([self.body.y]))
        return at.leading_edge[0] - self.body.x[0], self.body.x[-1] - at.leading_edge[0] - at.chord[0]

    @property
    def gap(self) -> float:
        """The room between it and the wing, above or below."""
        body, at = self.body, self.airframe.wing.resampled(np.array([self.body.y]))
        widest, half_depth = body.half_width.argmax(), at.thickness_ratio[0] * at.chord[0] / 2
        return float(abs(body.z[widest] - at.z[0]) - body.half_height[widest] - half_depth)

    @property
    def could_be_engine(self) -> bool:
        across = min(self.body.width, self.body.height) if self.body.mirrored else self.body.width
        sized = across > _LEAST_ENGINE * self.airframe.length
        return sized and self.body.y < TIP_ZONE * self.airframe.wing.y[-1]

    @property
    def is_wing_engine(self) -> bool:
        """Whether it lies ahead of the wing, as a jet on its pylon or a built-in turboprop does."""
        ahead, _ = self.overhangs
        if self.lump.on_fuselage > 0.5 or not self.body.mirrored or self.body.length > 8 * self.diameter:
            return False
        stout = self.body.length < 3 * self.diameter  # as no tank is
        forward = ahead > (0.1 if stout else 0.3) * self.body.length
        slung = self.has_intake and forward and self.gap < self.diameter
        return slung or (self.gap < 0 and ahead > 0.85 * self.diameter)

    @property
    def is_rear_engine(self) -> bool:
        """Whether it lies beside the rear fuselage, or on top of it."""
        body, fuselage = self.body, self.airframe.fuselage
        if fuselage is None or not self.has_intake or not 1.2 < body.length / self.diameter < 6:
            return False
        if self.airframe.wing.aspect_ratio < BURIED_ENGINES:  # a fighter's are part of its fuselage
            return False
        at = fuselage.resampled(body.x[body.half_width.argmax(), None])
        level = float(np.median(body.z))
        clear = np.hypot(body.y / at.half_width[0], (level - at.z[0]) / at.half_height[0]) > 1.25
        beside = body.y < at.half_width[0] + 2 * body.width and level > at.z[0] - 0.3 * at.half_height[0]
        return bool(
            clear and beside and self.overhangs[1] > 0.4 * body.length and self.gap > -0.2 * self.diameter
        )

    @property
    def is_buried_engine(self) -> bool:
        """Whether it lies under or in the wing, as Concorde's engines and pushers do."""
        long = _LEAST_BURIED * self.airframe.length < self.body.length < 8 * self.diameter
        free = self.lump.on_fuselage < 0.5 and (self.body.mirrored or not self.airframe.fuselage)
        in_wing = self.gap < 0 and self.overhangs[1] < 0.6 * self.body.length
        return long and free and in_wing and (self.has_intake or self.overhangs[1] > self.diameter)


def with_bodies(solid: VoxelSolid, airframe: Airframe) -> Airframe:
    """`airframe` with the nacelles and pods that explain the rest of the solid."""
    shortest = _SHORTEST * airframe.length
    found = [lump for lump in lumps(solid, airframe) if np.ptp(lump.centres[X]) > shortest]
    bodies = [_Candidate(lump, _fitted(solid, lump.as_body()), airframe) for lump in found if lump.thick]
    possible = [each for each in bodies if each.could_be_engine]
    engines = [each for each in possible if each.is_wing_engine or each.is_rear_engine]
    engines = engines or [each for each in possible if each.is_buried_engine]
    largest = max((each.diameter for each in engines if each.body.mirrored), default=0)
    # An engine in the fin is half buried, so it looks smaller and may show in several pieces.
    central = sorted((each for each in engines if not each.body.mirrored), key=lambda each: each.body.x[0])
    central = [each for each in central if largest or each.lump.on_fuselage < 0.5]  # or it is a spine
    engines = central[:1] + [
        each for each in engines if each.body.mirrored and each.diameter > _ALIKE * largest
    ]

    others = {each.lump: each for each in bodies if each not in engines}
    pods = [_pod(lump, others.get(lump), airframe) for lump in found if lump in others or not lump.thick]
    nacelles = sorted((body for each in engines for body in _nacelles(each)), key=lambda body: body.y)
    return replace(airframe, nacelles=tuple(nacelles), pods=_outermost([pod for pod in pods if pod]))


def _fitted(solid: VoxelSolid, rough: Body) -> Body:
    corners = rough.corners()
    near = within(
        solid.triangles, corners.min(axis=0) - rough.width / 2, corners.max(axis=0) + rough.width / 2
    )
    return fit_body(near, rough, reach=1.35)


def _nacelles(engine: _Candidate) -> list[Body]:
    body = engine.body
    if (
        body.width < _TWIN * body.height
        or not body.mirrored
        or not engine.has_intake
        or (engine.gap < 0 and engine.is_wing_engine)
    ):
        return [body]
    half = replace(body, half_width=0.53 * body.half_width)  # they overlap, so that they join
    return [half.shifted(0, out=side * 0.235 * body.width) for side in (-1, 1)]


def _pod(lump: Lump, found: _Candidate | None, airframe: Airframe) -> Body | None:
    """Returns the pod that a lump is, or None for landing gear and anything too small to matter."""
    x, _, z = lump.centres
    length, fuselage = (x[-1] - x[0]) / airframe.length, airframe.fuselage
    if length < _LEAST_POD:
        return None
    if fuselage and lump.on_fuselage > 0.6:
        # A duct as stout as a twin-engined fighter's is a body in its own right.
        duct = found and found.body.mirrored and found.diameter > 0.55 * fuselage.height
        if found is None or (lump.reaches_centreline and not duct):
            return lump.as_fairing(fuselage)
    if found is None or (found.body.mirrored and found.body.length < 1.5 * found.body.width):
        return None
    on_ground = z[0] < lump.solid.low[Z] + _WHEEL * airframe.length
    hanging = lump.on_fuselage < 0.6 and found.gap > 0.3 * found.body.height
    return None if on_ground and hanging and length < _LEAST_FLOAT else found.body


def _outermost(pods: list[Body]) -> tuple[Body, ...]:
    """Drops the pods that lie within another, as a second reading of one fairing does."""
    boxes = [(corners.min(axis=0), corners.max(axis=0)) for corners in map(Body.corners, pods)]
    kept: list[int] = []
    for index in sorted(range(len(pods)), key=lambda each: -np.prod(np.subtract(*boxes[each][::-1]))):
        low, high = boxes[index]
        if not any(
            (low > boxes[k][0] - 2 * VOXEL).all() and (high < boxes[k][1] + 2 * VOXEL).all() for k in kept
        ):
            kept.append(index)
    return tuple(pods[index] for index in kept)
