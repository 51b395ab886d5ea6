"""Telling an aircraft's nose from its tail.

Each cue votes from -1 to 1, and for the nose being at the low end of x (the first row) when it is positive.
Every cue has exceptions, such as a canard or a forward-swept wing, so none decides alone.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy import ndimage

from aerogen.shapes.aircraft.raster import Raster
from aerogen.shapes.aircraft.silhouette import cropped
from aerogen.shapes.aircraft.triangles import facets
from aerogen.shapes.kind import Array


@dataclass(frozen=True)
class Heading:
    layout: float  # which end looks like a tail. A canard with a straight wing gets this wrong
    sweep: float
    section: float = 0.0
    fin: float = 0.0

    @property
    def lean(self) -> float:
        return sum(astuple(self))

    @property
    def clear(self) -> bool:
        """Whether the votes agree by three to one, and would lean the same way without the layout's."""
        support = (self.lean - self.layout) * np.sign(self.lean)
        return bool(abs(self.lean) > max(0.8, sum(map(abs, astuple(self))) / 2) and support > 0.3)

    @property
    def allows_forwards(self) -> bool:
        """Whether the shape bears out a convention that puts the nose at the low end."""
        return self.lean > 0 and self.lean - self.layout > -0.4


def of_top_view(mask: Array) -> Heading:
    mask = cropped(mask)
    step = max(max(mask.shape) // 256, 1)
    mask = mask[::step, ::step]
    return Heading(layout=(_broad_end(mask) + _tailplane(mask)) / 2, sweep=_sweepback(mask))


def of_mesh(triangles: Array, top: Raster) -> Heading:
    """For (n, 3, 3) triangles along x with z up, centred, and their top view."""
    centres, normals, areas = facets(triangles)
    skin = centres, normals, areas / (top.mask.sum() * top.pixel**2)
    return replace(of_top_view(top.mask), section=_blunt_edge(*skin, top), fin=_fin(*skin, top))


def _sweepback(mask: Array) -> float:
    """Edges run aft as they run outboard. 45 degrees on every edge would make `slant` 1."""
    smooth = ndimage.gaussian_filter(np.pad(mask, 6).astype(np.float32), 1.5)
    along, across = np.gradient(smooth)
    edge = np.hypot(along, across) + 1e-9
    y = np.linspace(-1, 1, smooth.shape[1])
    slant = -(2 * along * across / edge * y).sum() / (edge * np.abs(y)).sum()
    return float(np.clip(slant / 0.4, -1, 1))


def _broad_end(mask: Array) -> float:
    """Stability needs area aft, so the last sixth spreads further from the centreline than the first."""
    spread = mask @ np.abs(np.linspace(-1, 1, mask.shape[1]))
    rows = max(len(mask) // 6, 1)
    return _contrast(spread[-rows:].sum(), spread[:rows].sum(), noise=0.002 * spread.sum())


def _tailplane(mask: Array) -> float:
    """A second surface, beyond a waist, is far more often a tailplane than a canard."""
    width = ndimage.grey_opening(mask.mean(axis=1), max(len(mask) // 30, 1))  # without propellers
    wing = int(width.argmax())
    fore, aft = ((side - np.minimum.accumulate(side)).max() for side in (width[wing::-1], width[wing:]))
    return _contrast(aft, fore, noise=0.06)


def _blunt_edge(centres: Array, normals: Array, areas: Array, top: Raster) -> float:
    """A wing's skin slopes steeply at its round leading edge, and gently at its sharp trailing edge."""
    length, span = np.multiply(top.mask.shape, top.pixel)
    sloping = areas * (normals[:, 0] * normals[:, 2]) ** 2 * (np.abs(centres[:, 1]) > 0.2 * span)
    step = np.array([0.012 * max(length, span), 0])
    fore, aft = (sloping @ ~top.covers(centres[:, :2] + side * step) for side in (-1, 1))
    return _contrast(fore, aft, noise=3e-4)


def _fin(centres: Array, normals: Array, areas: Array, top: Raster) -> float:
    """Upright plates far above or below the axis are fins, which stand at the tail."""
    length = len(top.mask) * top.pixel
    height = np.abs(centres[:, 2] - np.average(centres[:, 2], weights=areas)) / length
    moment = areas * normals[:, 1] ** 16 * height
    fore, aft = (moment @ (side * centres[:, 0] > 0.2 * length) for side in (-1, 1))
    return _contrast(aft, fore, noise=2e-3)


def _contrast(more: float, less: float, *, noise: float) -> float:
    return float((more - less) / (more + less + noise + 1e-12))
