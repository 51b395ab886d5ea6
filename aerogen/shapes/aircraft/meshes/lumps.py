"""Finds the thick pieces of a solid that an airframe's fuselage and surfaces leave over, as rough bodies."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from aerogen.shapes.aircraft.airframe import Airframe, Body, Surface
from aerogen.shapes.aircraft.meshes.slices import VOXEL, VoxelSolid, X, Y, Z
from aerogen.shapes.kind import Array

STATIONS = np.array([0, 0.03, 0.08, 0.15, 0.22, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1])
# Boxes in voxels along x, y and z. No pylon, strut, blade or flap-track fairing holds the first.
_CORE, _BLISTERS = (5, 4, 3), ((12, 2, 3), (12, 3, 2))
_CHORDWISE = np.linspace(0, 1, 65)
_FADE = 5 * VOXEL  # the length over which a fairing sinks into the fuselage
_WHEELS = 17  # voxels along x
_THROUGH = 8  # voxels: the deepest wing that a nacelle is followed through


@dataclass(frozen=True, eq=False)
class Lump:
    """A connected set of voxels."""

    voxels: Array  # (x, y, z) within its bounding box
    box: tuple[slice, ...]
    solid: VoxelSolid
    on_fuselage: float  # the share of its length that lies against the fuselage
    thick: bool  # whether it stands out far enough to be a body in its own right

    @property
    def centres(self) -> list[Array]:
        return [centres[part] for centres, part in zip(self.solid.centres, self.box, strict=True)]

    @property
    def axis(self) -> float:
        """Its y, which is 0 if it straddles the centreline."""
        heights = self.voxels.sum(axis=Z)
        areas = heights.sum(axis=X)
        if self.box[Y].start == 0 and areas[0] > 0.7 * areas.max():
            return 0.0
        return float((heights**2).sum(axis=X) @ self.centres[Y] / (heights**2).sum())

    @property
    def reaches_centreline(self) -> bool:
        """Whether the solid runs on from it to its mirror image, as it does not between two engine ducts."""
        middle = ndimage.maximum_filter1d(self.solid.filled[self.box[X], 0], 5, axis=1)[:, self.box[Z]]
        return bool(np.average(middle, weights=self.voxels.sum(axis=Y)) > 0.85)

    def lowest(self, roughly: float) -> float:
        """The exact height of its lowest skin, given `roughly` where that is."""
        points = self.solid.cuts[X].ends.reshape(-1, 3)
        own = np.zeros_like(self.solid.filled)
        own[self.box] = self.voxels
        heights = points[_grown(own)[self.solid.index(points)], Z]
        heights = heights[heights > roughly - VOXEL]
        return float(heights.min() if len(heights) else roughly)

    def as_body(self) -> Body:
        """Fits ellipses to its sections' second moments, and draws them out to any pointed ends."""
        (x, y, z), axis, areas = self.centres, self.axis, self.voxels.sum(axis=(Y, Z))
        heights, widths = self.voxels.sum(axis=Z), self.voxels.sum(axis=Y)
        middle = widths @ z / areas
        half_width, half_height = (
            np.maximum(2 * np.sqrt((weights * offsets**2).sum(axis=1) / areas) - VOXEL / 2, VOXEL)
            for weights, offsets in ((heights, y - axis), (widths, z - middle[:, None]))
        )
        table = np.c_[x, half_width, middle + half_height, middle - half_height]
        for end, way in ((0, -1), (-1, 1)):
            steps = x[end] + way * VOXEL * np.arange(1, 1.5 * half_width.max() / VOXEL + 2)
            line = np.c_[steps, np.full((len(steps), 2), (axis, middle[end]))]
            if (reach := self.solid.filled[self.solid.index(line)].argmin()) > 1:
                point = steps[reach - 1], VOXEL / 2, middle[end] + VOXEL / 2, middle[end] - VOXEL / 2
                table = np.r_[table, [point]] if end else np.r_[[point], table]
        body = Body(table[:, 0], table[:, 1], axis, table[:, 2], table[:, 3])
        return body.resampled(body.x[0] + body.length * STATIONS)

    def as_fairing(self, fuselage: Body) -> Body:
        """Returns one body through the fuselage, whose exposed parts are the lump and its mirror image."""
        x, y, z = self.centres
        across, up = self.voxels.any(axis=Z), self.voxels.any(axis=Y)
        half_width = np.where(across, y, 0).max(axis=1)
        top, bottom = np.where(up, z, -np.inf).max(axis=1), np.where(up, z, np.inf).min(axis=1)
        # Wheels and their legs are short, and are no part of it.
        half_width, bottom = ndimage.grey_opening(half_width, _WHEELS), ndimage.grey_closing(bottom, _WHEELS)
        canopy = self.axis == 0 and 2 * half_width.max() < 0.8 * fuselage.width
        if canopy:  # as much of it lies inside as shows
            above = top.mean() > np.interp(x.mean(), fuselage.x, fuselage.z)
            top, bottom = (top, 2 * bottom - top) if above else (2 * top - bottom, bottom)
        half_width, top, bottom = (
            ndimage.gaussian_filter1d(each, 2, mode="nearest") for each in (half_width, top, bottom)
        )
        shown = Body(x, half_width, 0.0, top, bottom, 2.0 if canopy else 4.0)
        first, last = max(x[0] - _FADE, fuselage.x[0] + VOXEL), min(x[-1] + _FADE, fuselage.x[-1] - VOXEL)
        shown = shown.resampled(
            np.linspace(max(x[0], first + VOXEL), min(x[-1], last - VOXEL), len(STATIONS) - 2)
        )
        if shown.bottom.min() < fuselage.bottom.min():  # it may set the aircraft's height
            bottom = shown.bottom + self.lowest(shown.bottom.min()) - shown.bottom.min()
            shown = replace(shown, bottom=np.minimum(bottom, shown.z))
        # It fades into the fuselage at both ends.
        ends = fuselage.resampled(np.r_[first, last])
        level = shown.z[[0, -1]].clip(ends.z - 0.6 * ends.half_height, ends.z + 0.6 * ends.half_height)
        half_height = np.minimum(shown.half_height[[0, -1]], 0.2 * ends.half_height)
        lists = {
            "x": ends.x,
            "half_width": np.minimum(shown.half_width[[0, -1]], 0.6 * ends.half_width),
            "top": level + half_height,
            "bottom": level - half_height,
        }
        return replace(shown, **{name: np.r_[a, getattr(shown, name), b] for name, (a, b) in lists.items()})


def lumps(solid: VoxelSolid, airframe: Airframe) -> list[Lump]:
    """Finds the thick pieces that the airframe leaves over, and then thinner ones along the fuselage."""
    surfaces, fuselage = np.zeros((2, *solid.filled.shape), dtype=bool)
    for _, part in airframe.parts():
        if isinstance(part, Surface):
            _draw_surface(surfaces, solid, part)
    if airframe.fuselage:
        _draw_fuselage(fuselage, solid, airframe.fuselage)
    outside = solid.filled & ~fuselage
    left = outside & ~surfaces
    # A nacelle on or in the wing is one piece with the wing inside it.
    whole, through = _opened(left, (3, 3, 2)), outside & surfaces
    for _ in range(_THROUGH):
        whole[:, :, 1:] |= whole[:, :, :-1] & through[:, :, 1:]
        whole[:, :, :-1] |= whole[:, :, 1:] & through[:, :, :-1]
    for _ in range(_CORE[Y]):  # and one in the fin with the fin
        whole[:, : _CORE[Y]] |= whole[:, 1 : _CORE[Y] + 1] & through[:, : _CORE[Y]]
    thick = _opened(whole, _CORE)
    near = fuselage.any(axis=(X, Z)).sum() + 2 * _CORE[Y]
    beside = _grown(fuselage[:, :near])
    along = left[:, :near] & ~_grown(thick[:, :near])
    thin = np.logical_or(*(_opened(along, box) for box in _BLISTERS))

    found = []
    for voxels in (thick, thin):
        labels, _ = ndimage.label(voxels)
        for label, box in enumerate(ndimage.find_objects(labels), start=1):
            piece, next_to = labels[box] == label, beside[box]
            share = float((piece[:, : next_to.shape[Y]] & next_to).any(axis=(Y, Z)).mean())
            found.append(Lump(piece, box, solid, share, voxels is thick))
    return found


def _draw_fuselage(voxels: Array, solid: VoxelSolid, fuselage: Body) -> None:
    """Marks its voxels, and those next to it."""
    x, y, z = solid.centres
    body, y = fuselage.resampled(x), y[: int(fuselage.width / 2 / VOXEL) + 3]
    across = (y / (body.half_width[:, None] + VOXEL)) ** body.exponent
    up = np.abs((z - body.z[:, None]) / (body.half_height[:, None] + VOXEL)) ** body.exponent
    up[(x < fuselage.x[0] - VOXEL) | (x > fuselage.x[-1] + VOXEL)] = np.inf
    voxels[:, : len(y)] = across[:, :, None] < 1 - up[:, None]


def _draw_surface(voxels: Array, solid: VoxelSolid, surface: Surface) -> None:
    """Marks its voxels, and those next to it."""
    x, stations, offsets = solid.centres
    if np.ptp(surface.z) > np.ptp(surface.y):
        surface, voxels = replace(surface, y=surface.z, z=surface.y), voxels.swapaxes(Y, Z)
        stations, offsets = offsets, stations
    if surface.y[-1] < surface.y[0]:
        surface, stations = replace(surface, y=-surface.y), -stations
    rows = np.flatnonzero((stations > surface.y[0] - VOXEL) & (stations < surface.y[-1] + VOXEL))
    at = surface.resampled(stations[rows])
    share = (x - at.leading_edge[:, None]) / at.chord[:, None]
    row, column = np.nonzero(np.abs(share - 0.5) < 0.5 + VOXEL / at.chord[:, None])
    place = (share[row, column].clip(0, 1) * (len(_CHORDWISE) - 1)).round().astype(int)
    camber, half = (at.chord[row] * each[row, place] for each in at.profiles(_CHORDWISE))
    rise = (at.chord * np.tan(np.radians(at.twist_deg)))[row] * (0.25 - _CHORDWISE[place])
    apart = np.abs(offsets - (at.z[row] + camber + rise)[:, None])
    voxels[column, rows[row]] |= apart < half[:, None] + 1.2 * VOXEL  # real sections are not quite these


def _opened(voxels: Array, box: tuple[int, ...]) -> Array:
    """Returns the morphological opening by a box of this size. SciPy's is ten times slower."""
    voxels = voxels.copy()
    steps = [np.moveaxis(voxels, axis, 0) for axis, size in enumerate(box) for _ in range(size - 1)]
    for view in steps:
        view[:-1] &= view[1:]
        view[-1] = False
    for view in steps:
        view[1:] |= view[:-1]
    return voxels


def _grown(voxels: Array) -> Array:
    """Dilates each cross-section by one voxel."""
    voxels = voxels.copy()
    for view in (np.moveaxis(voxels, axis, 0) for axis in (Y, Z)):
        view[1:] |= view[:-1]
        view[:-1] |= view[1:]
    return voxels
