"""Follows aerofoil sections from each tip towards its root, to find the exposed panels of a mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aerogen.shapes.aircraft.airframe import Body
from aerogen.shapes.aircraft.meshes.curves import robust_line, without_steps
from aerogen.shapes.aircraft.meshes.sections import Sections, measured
from aerogen.shapes.aircraft.meshes.slices import (
    PORT,
    VOXEL,
    VoxelSolid,
    X,
    Y,
    Z,
    pieces_in_planes,
    vertices_within,
)
from aerogen.shapes.kind import Array

_SHORTEST = 2 * VOXEL  # the chord at which a panel starts
_FEWEST = 4  # sections in a panel
_LONGEST_GAP = 3  # stations that a panel may be missing from
# How fast the depth may grow towards the root: a wing's grows at about its thickness ratio times its taper.
_SWELLING, _BLENDED_SWELLING = 0.1, 1.0
_WIDEST_BOOM = 16  # voxels
_LEAST_SPAN = 3  # depths: a tank or a boom has about one


@dataclass(frozen=True, eq=False)
class Panel:
    """The exposed part of a surface: its sections from root to tip, and which of them cut nothing else."""

    sections: Sections
    bare: Array

    @cached_property
    def clean(self) -> Sections:
        return self.sections[self.bare]

    @cached_property
    def slope(self) -> float:
        """The slope of its offset along its stations, as it is seen from the front."""
        return robust_line(self.clean.station, self.clean.middle)[0]

    @property
    def area(self) -> float:
        return float(np.median(self.clean.chord) * len(self.clean) * VOXEL * np.hypot(1, self.slope))

    def up_to(self, station: float) -> "Panel":
        kept = self.sections.station <= station
        return Panel(self.sections[kept], self.bare[kept])


def exposed_panels(solid: VoxelSolid, axis: int, fuselage: Body | None) -> list[Panel]:
    """The panels that the cuts along y or z cross, the largest first."""
    swelling = _SWELLING if fuselage or axis == Z else _BLENDED_SWELLING
    found = (_panel(_outside(run, axis, fuselage), swelling) for run in _runs(solid, axis))
    return sorted((each for each in found if each), key=lambda each: -each.area)


def end_station(solid: VoxelSolid, panel: Panel, axis: int, *, outer: bool = True) -> float:
    """Exactly where a panel ends, or else the middle of the tank, boom or other surface that it ends in."""
    index, way = (-1, 1) if outer else (0, -1)
    last, end = panel.clean[np.array([index])], float(panel.sections.station[index])
    station = float(last.station[0])
    if outer:  # a boom is not part of the run if the boom's own flank was followed first
        beyond = np.zeros((_WIDEST_BOOM, 3))
        beyond[:, [X, Y + Z - axis]] = last.front[0] + 0.4 * last.chord[0], last.middle[0]
        beyond[:, axis] = station + VOXEL * np.arange(1, _WIDEST_BOOM + 1)
        if (filled := solid.filled[solid.index(beyond)].argmin()) > 3:
            end = max(end, station + filled * VOXEL)
    if way * (end - station) > 1.5 * VOXEL:
        return (station + end + way * VOXEL) / 2
    reach = VOXEL * (3 if last.chord[0] < 2 * _SHORTEST else 1.5)  # a pointed tip is not followed to its end
    box, order = np.zeros((2, 3)), [X, axis, Y + Z - axis]
    box[:, order] = (
        (last.front[0] - VOXEL, station, last.low[0] - reach),
        (last.back[0] + 2 * reach, end + way * reach, last.high[0] + reach),
    )
    reached = way * vertices_within(solid.triangles, box.min(axis=0), box.max(axis=0))[:, axis]
    return way * float(reached.max()) if len(reached) else station + way * VOXEL / 2


def _panel(run: Sections, swelling: float) -> Panel | None:
    """Returns the run as a panel, or None if it is not mostly a lifting surface."""
    thin = np.flatnonzero(run.thin)
    if len(thin) < _FEWEST:
        return None
    # A section of the outer half that is thinner than most cuts no pylon or fairing.
    outer = thin[len(thin) // 2 : int(0.9 * len(thin))]
    start = int(outer[(run.depth / run.chord)[outer].argsort()[len(outer) // 3]])
    bare = run.thin & without_steps(run.station, run.depth, start, 0.15 * VOXEL + 0.05 * run.depth, swelling)
    if (count := np.count_nonzero(bare)) < _FEWEST:
        return None
    least = max(_LEAST_SPAN * np.median(run.depth[bare]), 0.15 * np.median(run.chord[bare]))
    return Panel(run, bare) if count * VOXEL > least else None


def _outside(run: Sections, axis: int, fuselage: Body | None) -> Sections:
    """The run from its tip as far as the first section that cuts the fuselage."""
    if fuselage is None:
        return run
    beside = (fuselage.x > run.front[:, None]) & (fuselage.x < run.back[:, None])
    station, low, high = run.station[:, None], run.low[:, None], run.high[:, None]
    if axis == Y:
        inside = (station < fuselage.half_width) & (low < fuselage.z) & (high > fuselage.z)
    else:
        inside = (station < fuselage.top - 0.2 * fuselage.half_height) & (station > fuselage.bottom)
        inside &= (low < 0.5 * fuselage.half_width) & (np.median(run.middle[run.thin]) < fuselage.width)
    buried = np.flatnonzero((beside & inside).any(axis=1))
    return run[buried[-1] + 1 :] if len(buried) else run


def _runs(solid: VoxelSolid, axis: int) -> list[Sections]:
    """Each run of sections that starts thin at a tip, and goes on through whatever the surface meets."""
    cuts = solid.cuts[axis]
    cuts = cuts.only(cuts.ends[:, :, Y].max(axis=1) > -PORT)
    found = measured(cuts, axis, pieces_in_planes(solid.filled, axis)[solid.index(cuts.ends[:, 0])])
    found = found[found.chord > _SHORTEST / 2]
    plane = np.searchsorted(cuts.stations, found.station)
    in_plane = np.searchsorted(plane, np.arange(len(cuts.stations) + 1)).tolist()
    thin = found.thin & (found.chord > _SHORTEST)
    boxes = np.c_[found.front, found.back, found.low, found.high, thin].tolist()
    taken: set[int] = set()
    tips = (tip for tip in np.flatnonzero(thin)[::-1].tolist() if tip not in taken)
    runs = (_followed(tip, int(plane[tip]), boxes, in_plane, taken) for tip in tips)
    return [found[np.array(run[::-1])] for run in runs if len(run) >= _FEWEST]


def _followed(
    tip: int, plane: int, boxes: list[list[float]], in_plane: list[int], taken: set[int]
) -> list[int]:
    """The pieces that continue `tip`, until they end or are another run's. Adds its own to `taken`."""
    run, missing = [tip], 0
    front, back, low, high, _ = boxes[tip]
    trail, since = [(plane, (low + high) / 2)], 0
    taken.add(tip)
    for now in range(plane - 1, -1, -1):
        since += 1
        (then, before), (last, middle) = trail[max(len(trail) - 8, 0)], trail[-1]
        expected = middle + since * (middle - before) / max(then - last, 1)
        slack = VOXEL * (1.5 + 0.1 * since) + (high - low) / 2
        best, most = -1, 0.0
        for piece in range(in_plane[now], in_plane[now + 1]):
            x0, x1, v0, v1, _ = boxes[piece]
            apart = max(v0 - expected, expected - v1, 0)
            overlap = (min(x1, back + VOXEL) - max(x0, front - VOXEL)) * max(1 - apart / slack, 0)
            if overlap > most:
                best, most = piece, overlap
        if best in taken or (missing := (missing + 1) * (best < 0)) > _LONGEST_GAP:
            break
        if best < 0:
            continue
        run.append(best)
        x0, x1, v0, v1, thin = boxes[best]
        bare = v1 - v0 < 1.15 * (high - low) + VOXEL * (0.6 + 0.15 * since)
        if thin and bare and x1 - x0 > 0.3 * (back - front) * (len(trail) > 8):
            front, back, low, high, since = x0, x1, v0, v1, 0
            trail.append((now, (low + high) / 2))
            taken.add(best)
    return run
