"""Finds the fuselage in a mesh: the body on the centreline, without its fin, fairings and sponsons."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from aerogen.shapes.aircraft.airframe import Body
from aerogen.shapes.aircraft.meshes.bodies import fit_body
from aerogen.shapes.aircraft.meshes.slices import VOXEL, VoxelSolid, X, Y, Z, cut, within
from aerogen.shapes.aircraft.topview.fuselage import STATIONS
from aerogen.shapes.kind import Array

_ROUND = (0.3, 1.8)  # the width over the height of a body's section, as against a fin's or a wing's
_BLENDED = 0.35  # the share of its depth that a blended body keeps, one and a half radii out
_FIN = 10  # voxels: what stands this far above a tail cone is a fin
_UPSWEEP = 0.3  # the steepest slope of a tail cone's top
_LEAST_ROUND = 0.12  # the share of the centreline on which a fuselage shows such sections


def read_fuselage(solid: VoxelSolid) -> Body | None:
    """Returns the fuselage, or None for a bare wing, a flying wing or a blended body."""
    x, _, z = solid.centres
    widths = solid.filled.argmin(axis=Y).astype(np.float32)  # (x, z) voxels out from the centreline
    if not widths.any():
        return None
    spine = _spine(widths, _radii(widths))
    if not _is_fuselage(widths, spine):
        return None
    rows, low, high, radius = spine.T
    # An ellipse has half of its width over 87 % of its height, and the voxels add a little.
    axis, half_height = z[0] + VOXEL * (low + high) / 2, VOXEL * np.maximum(0.54 * (high - low), 0.5)
    seen = np.minimum(widths[rows.astype(int), ((low + high) / 2).astype(int)], radius.max())
    stoutest = int(radius.argmax())
    fore, aft = np.minimum.accumulate(seen[stoutest::-1]), np.minimum.accumulate(seen[stoutest:])
    half_width = VOXEL * np.maximum(np.maximum(np.r_[fore[:0:-1], aft], radius) - 1, 0.5)
    rough = Body(x[rows.astype(int)], half_width, 0.0, axis + half_height, axis - half_height)
    nose, end = _end(solid, rough, 0), _end(solid, rough, -1)
    guess = rough.resampled(nose + (end - nose) * STATIONS)
    return _without_fin(_without_bumps(fit_body(solid.triangles, guess, reach=2.2)), guess)


def _radii(widths: Array) -> Array:
    """Returns the radius of the largest circle inside the body about each point of the plane of symmetry."""
    radii, shift = widths.copy(), 1
    while shift < radii.max():
        further = np.hypot(widths, shift)
        np.minimum(radii[:, shift:], further[:, :-shift], out=radii[:, shift:])
        np.minimum(radii[:, :-shift], further[:, shift:], out=radii[:, :-shift])
        shift += 1
    return radii


def _is_fuselage(widths: Array, spine: Array) -> bool:
    """Whether enough of it is round, and it either has parallel sides or stands out from the wing."""
    rows, low, high, radius = spine.round().astype(int).T
    width = widths[rows, (low + high) // 2]
    shape = 2 * width / (high - low + 1)
    is_round = (shape > _ROUND[0]) & (shape < _ROUND[1]) & (radius > max(0.3 * radius.max(), 1))
    if np.count_nonzero(is_round) < _LEAST_ROUND * np.count_nonzero(widths.any(axis=1)):
        return False
    parallel = is_round & (ndimage.maximum_filter1d(width, 17) - ndimage.minimum_filter1d(width, 17) <= 2)
    if np.count_nonzero(parallel) > _LEAST_ROUND / 2 * len(rows):
        return True
    stout = radius > 0.7 * radius.max()
    depths = (widths[rows[stout]] > 1.5 * radius[stout, None]).sum(axis=1) / (2 * radius[stout])
    return bool(np.median(depths) < _BLENDED)


def _spine(widths: Array, radii: Array) -> Array:
    """(n, 4) the body's row, lowest and highest level, and radius, followed from its thickest section."""
    start = int(ndimage.uniform_filter1d(radii.max(axis=1), 9).argmax())
    stoutest, found = radii[start].max(), {start: (start, 0, 0, 0.0)}
    for onwards in (range(start, -1, -1), range(start, len(widths))):
        low, high, missing = 0, widths.shape[1] - 1, 0
        least, rise, ceiling = high, 0.0, np.inf
        for row in onwards:
            window = radii[row, low : high + 1]
            if not (radius := float(window.max())):
                if (missing := missing + 1) > 2:
                    break
                continue
            ties = np.flatnonzero(window == radius) + low
            centre = int(ties[np.abs(ties - (low + high) / 2).argmin()])
            narrow = np.flatnonzero(widths[row] <= radius / 2)
            above = int(np.searchsorted(narrow, centre))
            below, over = int(narrow[above - 1]) + 1, int(narrow[above]) - 1
            if radius < stoutest / 2:  # a slender end takes in no gear or blade
                below, over = max(below, low - 1), min(over, high + 1)
            least = min(least, over - below)
            ramp = radius < stoutest / 2 and over - below > least + _FIN / 3  # a dorsal fin starts gently
            if row > start and radius < 0.8 * stoutest and (ramp or widths[row, high : high + _FIN].all()):
                # Under a fin, the top of the tail cone climbs no faster than it did ahead of the fin.
                if ceiling == np.inf:
                    before, last = (found.get(row - back, found[start])[2] for back in (2 * _FIN, _FIN))
                    rise = min(max(last - before - 1, 0) / _FIN, _UPSWEEP)
                    ceiling = last + rise * _FIN
                ceiling = min(ceiling, high + 1) + rise
            over = max(int(min(over, ceiling)), low)
            low, high, missing = min(below, over), over, 0
            found[row] = (row, low, high, radius)
    return np.array([found[row] for row in sorted(found)])


def _end(solid: VoxelSolid, rough: Body, end: int) -> float:
    """The exact x of the nose (`end` 0) or the tail (-1)."""
    x, margin = rough.x[end], 1.5 * VOXEL
    low, high = (
        (x - margin, -margin, rough.bottom[end] - margin),
        (x + margin, margin, rough.top[end] + margin),
    )
    near = within(solid.triangles, low, high)
    points = np.r_[
        near.reshape(-1, 3),
        cut(near, Z, np.linspace(low[Z], high[Z], 9)).ends.reshape(-1, 3),
        cut(near, Y, np.array([1e-7])).ends.reshape(-1, 3),
    ]
    reached = points[((points > low) & (points < high)).all(axis=1), X]
    return float(x if not len(reached) else reached.max() if end else reached.min())


def _without_bumps(body: Body) -> Body:
    """Replaces the stations that gear, an aerial or a propeller has pulled away from their neighbours."""
    size = np.maximum(body.half_width, body.half_height)

    def cleaned(values: Array) -> Array:
        usual = ndimage.median_filter(values, 7, mode="nearest")
        return np.where(np.abs(values - usual) > 0.04 * size, usual, values)

    top, bottom = cleaned(body.top), cleaned(body.bottom)
    return replace(
        body, half_width=cleaned(body.half_width), top=np.maximum(top, bottom + 0.1 * VOXEL), bottom=bottom
    )


def _without_fin(body: Body, guess: Body) -> Body:
    """Keeps a slender tail cone from growing deeper or wider towards its end, where it has met the fin."""
    top, bottom, half_width = body.top.copy(), body.bottom.copy(), body.half_width.copy()
    aft = np.flatnonzero((STATIONS > 0.6) & (body.half_width < 0.3 * body.width))
    for here in range(aft[0] if len(aft) else len(top), len(top)):
        top[here] = min(top[here], guess.top[here] + VOXEL)
        bottom[here] = min(bottom[here], max(guess.z[here], bottom[here - 1]))
        raised, lowered = max(top[here] - top[here - 1], 0), max(bottom[here - 1] - bottom[here], 0)
        if (grown := top[here] - bottom[here] - top[here - 1] + bottom[here - 1]) > 1e-12:
            top[here] -= grown * raised / (raised + lowered)
            bottom[here] += grown * lowered / (raised + lowered)
        half_width[here] = min(half_width[here], half_width[aft[0]])
    return replace(body, half_width=half_width, top=np.maximum(top, bottom + 0.1 * VOXEL), bottom=bottom)
