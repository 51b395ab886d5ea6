"""Fits a fair lifting surface to a run of sections, leaving out the nacelles and fairings that they cut."""

import numpy as np

from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.aircraft.meshes.curves import continued, corners, faired, robust_line, without_steps
from aerogen.shapes.aircraft.meshes.hidden_parts import with_centre_section
from aerogen.shapes.aircraft.meshes.panels import Panel
from aerogen.shapes.aircraft.meshes.sections import THIN, Sections
from aerogen.shapes.aircraft.meshes.slices import VOXEL
from aerogen.shapes.aircraft.usual_heights import ASPECT_RATIOS, THICKNESS_RATIOS
from aerogen.shapes.kind import Array

_FLAT_PLATE = 0.015  # a thickness ratio below which the mesh has not modelled any
LEAST_CHORD = 0.25 * VOXEL
_WIDEST_GAP, _WIDEST_FAIRING, _LEAST_BUMP = 2, 5, 0.2 * VOXEL  # the first two in stations
_FLANK = 6  # stations
_STRAIGHT = 0.015  # voxels by which an edge may stray from the line between two corners
# By whether it is a fin. A step is the most voxels that the leading and the trailing edge may gain from one
# station to the next: a wing keeps its strakes, and a fin is read without its dorsal fillet.
_STEPS, _INTERVALS = {False: (4.0, 1.5), True: (1.0, 1.0)}, {False: 16, True: 2}


def _edge(panel: Panel, values: Array, step: float) -> tuple[Array, Array]:
    """The stations and values of an edge without its bumps.

    `values` are signed so that larger ones lie further out from the surface.
    """
    at, bare = panel.sections.station, np.flatnonzero(panel.bare)
    outer = bare[int(0.35 * len(bare)) : int(0.85 * len(bare)) + 1]
    slope, offset = robust_line(at[outer], values[outer])
    excess = values - offset - slope * at
    start = int(np.searchsorted(bare, outer[np.abs(excess[outer]).argmin()]))
    good = bare[without_steps(at[bare], excess[bare], start, step, 0.4)]
    good = _without_flanks(good, excess)
    # What is left are narrow bumps, such as flap-track fairings, and the gaps between flaps.
    level = np.interp(at, at[good], excess[good])
    notch = _bumps(-level, _WIDEST_GAP)
    bump = _bumps(level, _WIDEST_FAIRING)
    nearby_bumps = np.convolve(bump, np.ones(2 * _WIDEST_GAP + 1))[_WIDEST_GAP:-_WIDEST_GAP]
    notch[nearby_bumps > notch] = 0  # the foot of a bump is no notch
    spoilt = notch + bump > 0
    spoilt[-4:] = False  # a shaped tip is no bump
    good = good[~spoilt[good]] if np.count_nonzero(~spoilt[good]) > 1 else good
    span = slice(good[0], good[-1] + 1)
    bridged = np.interp(at[span], at[good], values[good])
    # Other parts only push an edge outwards, so what is seen a little inside the bridge is a hollow kink.
    hollow = (values[span] < bridged) & (values[span] > bridged - 3 * VOXEL) & (notch[span] == 0)
    edge = np.where(hollow, values[span], bridged)
    # Inboard of its first good station, it runs on at the slope of its outer part.
    return np.r_[at[good[0]] - VOXEL, at[span]], np.r_[edge[0] - slope * VOXEL, edge]


def _without_flanks(good: Array, excess: Array) -> Array:
    """Drops the stations beside a gap that still stand out, since a nacelle's flank is as thin as a wing."""
    kept = np.ones(len(good), dtype=bool)
    for gap in np.flatnonzero(np.diff(good) > 2).tolist():
        for near in (np.arange(gap, max(gap - _FLANK, -1), -1), np.arange(gap + 1, len(good))[:_FLANK]):
            drops = np.flatnonzero(np.diff(excess[good[near]]) < -VOXEL)
            kept[near[: drops[-1] + 1 if len(drops) else 0]] = False
    return good[kept] if np.count_nonzero(kept) > 1 else good


def _bumps(values: Array, reach: int) -> Array:
    """How far each value stands out from a straight line between others within `reach` on either side.

    A corner stands out twice as far at twice the reach, and is no bump.
    """
    padded = np.pad(values, 2 * reach, "reflect", reflect_type="odd")
    here = np.arange(len(values)) + 2 * reach
    before, after = np.indices((2 * reach, 2 * reach))[..., None] + 1
    heights = values - (after * padded[here - before] + before * padded[here + after]) / (before + after)
    narrow, wide = heights[:reach, :reach].max(axis=(0, 1)), heights.max(axis=(0, 1))
    return np.where((narrow > _LEAST_BUMP) & (narrow > 0.7 * wide), narrow, 0)


def fit_surface(panel: Panel, root: float, tip: float, *, is_fin: bool = False) -> Surface:
    """A surface from `root` to `tip`, whose y is the panel's station and whose z is its offset."""
    sections = panel.sections
    edges = [
        _edge(panel, values, VOXEL * step)
        for values, step in zip((-sections.front, sections.back), _STEPS[is_fin], strict=True)
    ]
    exposed = float(np.clip(max(at[1] for at, _ in edges), root, (root + tip) / 2))
    fine = np.unique(np.r_[root, sections.station, tip].clip(root, tip))
    front, back = -continued(*edges[0], fine), continued(*edges[1], fine)
    back = np.maximum(back, front + LEAST_CHORD)
    knots = fine[corners(fine, np.array([front, back]), _STRAIGHT * (VOXEL + 0.07 * (back - front)))]
    y = _with_even_stations(knots, exposed, _INTERVALS[is_fin])
    leading_edge, trailing_edge = (
        np.interp(y, knots, np.interp(knots, fine, edge)) for edge in (front, back)
    )
    flat = Surface(y, leading_edge, trailing_edge - leading_edge)
    surface = _with_sections(flat, panel.clean, symmetric=is_fin)
    return with_centre_section(surface, exposed, is_fin=is_fin) if exposed > root + VOXEL / 2 else surface


def _with_sections(flat: Surface, seen: Sections, *, symmetric: bool) -> Surface:
    """Adds the height, thickness, twist and camber of the sections whose chords are the planform's."""
    y, expected = flat.y, np.interp(seen.station, flat.y, flat.chord)
    whole = (np.abs(seen.chord / expected - 1) < 0.05) & (seen.chord > 0.3 * np.median(seen.chord))
    seen = seen[whole] if np.count_nonzero(whole) > 3 else seen
    at, held = seen.station, y.clip(*seen.station[[0, -1]])
    z = faired(at, seen.middle if symmetric else seen.offset, y, precision=0.002 * VOXEL, trusted=0.95)
    # A cut is oblique to a surface that slopes.
    chord = seen.chord * np.hypot(1, np.interp(at, y, np.gradient(z, y)))
    thickness = faired(at, seen.depth / chord, held, precision=3e-5)
    if np.median(thickness) < _FLAT_PLATE:
        usual = np.interp(flat.unrolled().aspect_ratio, ASPECT_RATIOS, THICKNESS_RATIOS)
        thickness = np.full(len(y), usual)
    surface = flat.with_values(z=z, thickness_ratio=thickness.clip(_FLAT_PLATE, THIN))
    if symmetric:
        return surface
    return surface.with_values(
        twist_deg=faired(at, np.degrees(np.arctan(seen.rise / chord)), held, precision=0.01),
        camber=faired(at, seen.camber / chord, held, precision=2e-4),
    )


def _with_even_stations(knots: Array, exposed: float, intervals: int) -> Array:
    """The planform's corners, and enough stations between them for the twist and thickness to vary."""
    even = np.linspace(exposed, knots[-1], intervals + 1)
    apart = np.abs(even[:, None] - knots).min(axis=1) > 0.3 * (even[1] - even[0])
    return np.sort(np.r_[knots, even[apart]])
