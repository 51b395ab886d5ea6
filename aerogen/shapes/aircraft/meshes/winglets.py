"""Reads the winglets or fences that stand up or down from a wing's tip."""

from dataclasses import dataclass

import numpy as np

from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.aircraft.meshes.curves import continued, robust_line
from aerogen.shapes.aircraft.meshes.panels import Panel
from aerogen.shapes.aircraft.meshes.sections import Sections, measured
from aerogen.shapes.aircraft.meshes.slices import VOXEL, VoxelSolid, Y, Z, cut, vertices_within, within
from aerogen.shapes.aircraft.meshes.surfaces import LEAST_CHORD
from aerogen.shapes.kind import Array

_TURNED = 0.4  # the change of slope, seen from the front, at which a wing has become a winglet
_SHARES = np.array([0.4, 0.55, 0.7, 0.82, 0.94])  # of a winglet's span, clear of the wing
_LOWEST = 0.18  # of the chord: anything less is a drooped or upturned tip
_TALLEST = 0.25  # of the half-span
_CHORDS = (0.15, 1.6)  # of the tip's chord: an aerial has less, and a missile more
_TANK = 0.4  # the least that a tip tank's depth is of its reach from the tip


def without_turned_tip(panel: Panel) -> Panel:
    """The panel up to where it turns into a winglet."""
    clean = panel.clean
    slopes = np.diff(clean.middle) / np.diff(clean.station)
    straight = np.abs(slopes - panel.slope) < _TURNED
    straight[1:] &= straight[:-1]
    straight[: max(int(0.8 * len(slopes)), 3)] = True
    last = np.flatnonzero(straight)[-1] + 1
    return panel if last == len(slopes) else panel.up_to(clean.station[last])


@dataclass(frozen=True, eq=False)
class Winglet:
    """A winglet, which is taken to be straight as it is seen from the front."""

    root: Array  # (2,) the y and z at which its plane meets the wing's
    direction: Array  # (2,)
    span: float
    sections: Sections  # at distances from the root

    def on(self, wing: Surface) -> Surface:
        """As a surface that starts with the wing's last section."""
        seen = self.sections
        along = np.r_[0, seen.station[[0, 2]], self.span]
        front, back = (continued(seen.station, edge, along) for edge in (seen.front, seen.back))
        front[0], back[0] = wing.leading_edge[-1], wing.leading_edge[-1] + wing.chord[-1]
        y, z = np.c_[[wing.y[-1], wing.z[-1]]] + np.outer(self.direction, along)
        thickness = np.full(len(along), np.clip(np.median(seen.depth / seen.chord), 0.06, 0.15))
        return Surface(y, front, np.maximum(back - front, LEAST_CHORD), z, thickness)


def find_winglets(solid: VoxelSolid, wing: Surface) -> list[Winglet]:
    """Finds any winglet above the wing's tip and any below it, with the longer first."""
    y, z, front = wing.y[-1], wing.z[-1], wing.leading_edge[-1]
    chord = np.interp(0.93 * y, wing.y, wing.chord)
    low = (front - chord, y - 2 * VOXEL, z - _TALLEST * y)
    high = (front + 3.5 * chord, np.inf, z + _TALLEST * y)
    near = within(solid.triangles, low, high)
    points = vertices_within(near, low, high)[:, 1:]
    clear = max(VOXEL + 0.6 * chord * wing.thickness_ratio[-1], _LOWEST * chord)
    found = (_winglet(near, points[side * (points[:, 1] - z) > clear], wing) for side in (1, -1))
    return sorted((each for each in found if each), key=lambda each: -each.span)


def _winglet(triangles: Array, points: Array, wing: Surface) -> Winglet | None:
    if not len(points):
        return None
    tip = root = np.array([wing.y[-1], wing.z[-1]])
    furthest = points[np.hypot(*(points - root).T).argmax()] - root
    direction = furthest / np.hypot(*furthest)
    dihedral = np.diff(continued(wing.y, wing.z, tip[0] + np.r_[0, 1]))[0]
    found = None
    for _ in range(3):  # each round cuts it more nearly at right angles
        span, (out, up) = float(((points - root) @ direction).max()), direction
        turn = np.array([[1, 0, 0], [0, out, up], [0, -up, out]])
        cuts = cut((triangles - np.r_[0, root]) @ turn.T, Y, span * _SHARES)
        cuts = cuts.only(np.abs(cuts.ends[:, :, Z]).min(axis=1) < 0.6 * span + VOXEL)
        if len(np.unique(cuts.plane)) < len(_SHARES):
            break
        seen = measured(cuts, Y, cuts.plane)
        sized = _CHORDS[0] < seen.chord[1] / max(wing.tip_chord, wing.chord[-1]) < _CHORDS[1]
        if seen.depth[2] > _TANK * span + VOXEL or not sized:
            break
        found = Winglet(root, direction, span, seen)
        slope, offset = robust_line(seen.station[1:], seen.middle[1:])
        across = np.array([-up, out])
        through, direction = root + offset * across, (direction + slope * across) / np.hypot(1, slope)
        rising = direction[1] - dihedral * direction[0]
        if abs(rising) < _TURNED / 2:
            break
        root = through - direction * (through[1] - tip[1] - dihedral * (through[0] - tip[0])) / rising
        if abs(root[0] - tip[0]) > 0.5 * span + VOXEL:
            break
    return found
