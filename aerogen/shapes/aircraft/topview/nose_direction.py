"""Tells an aircraft's nose from its tail by its top view alone.

Each cue votes from -1 to 1, and a positive vote puts the nose in the first row.
Every cue has exceptions, such as a canard or a forward-swept wing, so none decides alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from aerogen.shapes.aircraft.topview.silhouette import cropped
from aerogen.shapes.kind import Array

_SHORTEST_NOSE = 0.25  # to the middle of the wing, over length: a Spitfire has 0.3, and a canard's tail less
_SWEPT = 0.25  # the sweep cue of a canard with a straight wing stays below this when it is seen tail first
_SWEPT_BACK = 0.55  # and that of a strongly tapered wing below this: a P-40 seen tail first has 0.45


@dataclass(frozen=True)
class Planform:
    broad_end: float
    tailplane: float
    sweep: float
    cone: float
    engines: float
    wing_position: float  # not a vote: the share of the length ahead of the widest part

    @property
    def layout(self) -> float:
        """Which end looks like a tail. A canard with a straight wing gets this wrong."""
        return (self.broad_end + self.tailplane) / 2

    def shows_nose(self, sign: int, *, expected: bool) -> bool:
        """Whether the nose is in the first row (1) or the last (-1). If `expected`, weaker votes will do.

        The cues that hold for a canard too must bear the layout out, or at the least not oppose it.
        """
        unswept = (1 - max(sign * self.sweep, 0)) ** 2  # a swept jet has a sharp nose, or engines at the rear
        others = sign * (self.sweep + unswept * (0.7 * self.cone + 0.4 * self.engines))
        nose = self.wing_position if sign > 0 else 1 - self.wing_position
        could_be_tail = sign * self.broad_end < -0.2 * abs(self.sweep) or nose < _SHORTEST_NOSE
        if expected and sign * self.sweep > _SWEPT_BACK and sign * self.tailplane < -0.3:
            return True  # a swept canard
        least_others, least_all = (-0.15, 0.3) if expected else (0.2, 0.6)
        return not could_be_tail and others > least_others and others + sign * self.layout > least_all

    def overrules_nose_up(self) -> bool:
        """Whether the nose is in the last row, although pictures are expected to have it in the first.

        With a straight wing and no nacelles, a canard that is nose up looks just the same.
        """
        return self.shows_nose(-1, expected=False) and (self.sweep < -_SWEPT or self.engines < -0.5)


def cues(mask: Array) -> Planform:
    """Returns the cues' votes for a top view whose line of symmetry is vertical."""
    mask = cropped(mask)
    step = max(max(mask.shape) // 256, 1)
    mask = mask[::step, ::step]
    width = ndimage.grey_opening(mask.mean(axis=1), max(len(mask) // 30, 1))  # without propellers
    wing = int(np.median(np.flatnonzero(width >= 0.8 * width.max())))
    half = (mask | mask[:, ::-1])[:, mask.shape[1] // 2 :]
    ends = half[wing::-1], half[wing:]
    return Planform(
        _broad_end(mask), _tailplane(width), _sweepback(mask), _cone(*ends), _engines(*ends), wing / len(mask)
    )


def contrast(more: float, less: float, *, noise: float) -> float:
    return float((more - less) / (more + less + noise + 1e-12))


def _sweepback(mask: Array) -> float:
    """Votes by sweep, since edges run aft as they run outboard. 45 degrees everywhere gives a slant of 1."""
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
    return contrast(spread[-rows:].sum(), spread[:rows].sum(), noise=0.002 * spread.sum())


def _tailplane(width: Array) -> float:
    """A second surface, beyond a waist, is far more often a tailplane than a canard."""
    wing = int(width.argmax())
    fore, aft = ((side - np.minimum.accumulate(side)).max() for side in (width[wing::-1], width[wing:]))
    return contrast(aft, fore, noise=0.06)


def _cone(fore: Array, aft: Array) -> float:
    """A fuselage is full ahead of the wing and drawn out behind it. Both halves run away from the wing."""
    widths = []
    for end in (fore, aft):
        body = np.minimum.accumulate(_reach(end, axis=1))
        body = body[body < 0.2 * end.shape[1] + 1]
        if len(body) < 3:
            return 0.0
        widths.append(np.quantile(body, 0.35))
    return float(np.clip(contrast(*widths, noise=1) / 0.25, -1, 1))


def _engines(fore: Array, aft: Array) -> float:
    """Nacelles stand out ahead of a wing. What stands out much further is a tail boom."""
    length, half_span = len(fore) + len(aft), fore.shape[1]
    bumps = []
    for end in (fore, aft):
        edge = _reach(end, axis=0)[int(0.15 * half_span) : int(0.75 * half_span) + 1]
        bumps.append((edge - ndimage.grey_opening(edge, half_span // 4 + 1, mode="nearest")).max() / length)
    return float(np.clip((bumps[0] - bumps[1]) / 0.08, -1, 1)) if max(bumps) < 0.25 else 0.0


def _reach(mask: Array, *, axis: int) -> Array:
    """How far the mask runs unbroken from its first row or column."""
    return np.logical_and.accumulate(mask, axis=axis).sum(axis=axis)
