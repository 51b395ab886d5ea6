"""A wing's real sections: reads them from its mesh, and changes them and its twist smoothly along the span.

A section is held as an aerofoil's (2, SIZE) spline coefficients. s is the wing's stations.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from aerogen.errors import ShapeError
from aerogen.shapes.aerofoil import splines
from aerogen.shapes.aircraft.airframe import Surface
from aerogen.shapes.kind import Array
from aerogen.shapes.surface.mesh import segments

_ROOTS = splines.spaced(81)  # square roots of the shares of the chord at which a section is sampled
_FUNCTIONS = splines.functions(_ROOTS)
_CUTS = np.linspace(0.02, 0.96, 13)  # of the exposed half-span, short of a shaped tip
_REACH = 0.15  # chords beyond the airframe's section, within which the mesh still belongs to it
_THICKNESS_RATIOS = (0.7, 1.4)  # to the airframe's, outside which a cut has met a nacelle, or has no inside
_ROUGHEST = 0.004  # chords r.m.s. between a cut and its smooth section, beyond which it has met a fairing

TWIST_SCALE_DEG = 1.0
_MODE_SHARE = 0.3  # of the data's deviation: a wing's sections are refined, and not replaced
_LEAST_MODE = 2e-4  # r.m.s. chords
_DIRECT_MODES = 4  # at each station. The others open once gradients or enough results can guide them


def _as_coefficients(changes: Array) -> Array:
    """Changes to an aerofoil's (k, 2, SIZE) arrays, as changes to its spline coefficients."""
    to_array = splines.to_array(np.eye(splines.SIZE)[:, None].repeat(2, axis=1)).transpose(1, 2, 0)
    return np.linalg.solve(to_array.astype(float), changes[..., None])[..., 0]


@cache
def _smooth_basis() -> Array:
    """(k, 2, SIZE) coefficients of sections that are smooth even if the mesh is coarse, with any gap."""
    smooth = _as_coefficients(splines.smooth_directions())
    return np.concatenate([smooth, [_fit(np.zeros(len(_ROOTS)), _ROOTS**3)]])


def _fit(camber: Array, half: Array) -> Array:
    return np.array([np.linalg.lstsq(_FUNCTIONS[row], y)[0] for row, y in enumerate((camber, half))])


def coefficients_of(wing: Surface) -> Array:
    """(s, 2, SIZE) each section, whether it is the wing's own or of the four-digit family."""
    if wing.sections.size:
        return wing.sections * np.c_[np.ones(len(wing.y)), wing.thickness_ratio][..., None]
    return _fit(*(values.T for values in wing.profiles(_ROOTS**2))).transpose(2, 0, 1)


def with_coefficients(wing: Surface, coefficients: Array) -> Surface:
    """The wing with these sections, and with their thickness and camber."""
    camber, half = (coefficients[:, row] @ _FUNCTIONS[row].T for row in range(2))
    if half[:, 1:-1].min() <= 0:
        raise ShapeError("The change is too large: a section's two sides cross.")
    thickness = 2 * half.max(axis=1)
    sections = coefficients / np.c_[np.ones(len(wing.y)), thickness][..., None]
    greatest = np.take_along_axis(camber, np.abs(camber).argmax(axis=1)[:, None], axis=1)[:, 0]
    return replace(wing, sections=sections, thickness_ratio=thickness, camber=greatest)


def with_sections_of_mesh(wing: Surface, vertices: Array, faces: Array, root: float) -> Surface:
    """The wing with the shapes of the mesh's own sections, from outboard of `root`. Its thickness stays.

    Where a cut is not a clean section, the shape is blended from its neighbours. With no clean cut at all,
    the wing keeps its four-digit sections. The twist becomes that of the sections' own chord lines, which
    differ from those of the nearest four-digit sections.
    """
    near = faces[(vertices[faces, 1].max(axis=1) > root)]
    places = root + (wing.y[-1] - root) * _CUTS
    cuts = {y: _section(wing.resampled(np.array([y])), segments(vertices, near, 1, y)) for y in places}
    clean = {y: section for y, section in cuts.items() if section is not None}
    if not clean:
        return with_coefficients(wing, coefficients_of(wing))
    sections, turns = zip(*clean.values(), strict=True)
    wing = replace(wing, twist_deg=wing.twist_deg + np.interp(wing.y, list(clean), turns))
    rows = np.reshape(sections, (len(clean), -1))
    blended = np.transpose([np.interp(wing.y, list(clean), column) for column in rows.T])
    read = with_coefficients(wing, blended.reshape(-1, *splines.SHAPE))
    return with_coefficients(wing, coefficients_of(replace(read, thickness_ratio=wing.thickness_ratio)))


def _section(at: Surface, cut: Array) -> tuple[Array, float] | None:
    """The section in a cut's (n, 2, 3) segments about its chord line, and that line's twist over `at`'s."""
    points = (cut[..., ::2] - np.r_[at.leading_edge, at.z]) / at.chord
    height = at.thickness_ratio[0] + _REACH
    points = points[
        ((np.abs(points[..., 0] - 0.5) < 0.5 + _REACH) & (np.abs(points[..., 1]) < height)).all(1)
    ]
    if len(points) < 4 or (chord := np.ptp(points[..., 0])) < 1 - _REACH:
        return None
    points = (points - [points[..., 0].min(), 0]) / chord
    (x0, z0), (x1, z1) = points.transpose(1, 2, 0)[..., None]
    share = (np.clip(_ROOTS**2, 1e-9, 1 - 1e-9) - x0) / np.where(x1 == x0, np.nan, x1 - x0)
    z = np.ma.masked_array(z0 + share * (z1 - z0), ~((share >= 0) & (share <= 1)))
    upper, lower = z.max(axis=0).filled(np.nan), z.min(axis=0).filled(np.nan)
    if np.isnan(upper).any():
        return None
    middle, half = (upper + lower) / 2, (upper - lower) / 2
    seen = np.r_[middle - np.interp(_ROOTS**2, [0, 1], middle[[0, -1]]), half]
    basis = _smooth_basis()
    curves = np.hstack([basis[:, row] @ _FUNCTIONS[row].T for row in range(2)])
    amounts = np.linalg.lstsq(curves.T, seen)[0]
    amounts[-1] = max(amounts[-1], 0)
    smooth = amounts @ curves
    thinnest, thickest = np.multiply(_THICKNESS_RATIOS, at.thickness_ratio[0])
    is_clean = np.sqrt(np.mean((smooth - seen) ** 2)) < _ROUGHEST and thinnest < 2 * half.max() < thickest
    if not is_clean or smooth[len(half) + 1 : -1].min() <= 0:
        return None
    return np.tensordot(amounts, basis, 1), np.degrees(np.arctan(middle[0] - middle[-1])) - at.twist_deg[0]


def learned_modes(sections: Array) -> Array:
    """(k, 2, SIZE) the principal changes among aerofoils' (n, 2, SIZE) arrays, each of a moderate size.

    They move neither edge, so the planform, the twist and the trailing edge's gap stay as they are.
    """
    smooth = splines.smooth_directions()
    amounts = sections.reshape(len(sections), -1) @ smooth.reshape(len(smooth), -1).T
    variances, axes = np.linalg.eigh(np.cov(amounts.T))
    sizes = np.hypot(_MODE_SHARE * np.sqrt(variances.clip(0)), _LEAST_MODE)
    return _as_coefficients(np.tensordot((axes * sizes).T[::-1], smooth, 1))


def _blending(stations: Sequence[float], share: Array) -> Array:
    """(s, stations) the weight of each station's change. Beyond the first and the last, it is theirs."""
    if len(stations) == 1:
        return np.ones((len(share), 1))
    spline = CubicSpline(stations, np.eye(len(stations)), bc_type="natural")
    return spline(share.clip(stations[0], stations[-1]))


class SectionChanges:
    """Changes to a wing's twist and sections at `stations`, which are shares of its half-span.

    `modes` are from `learned_modes`, and may be none. The changes are multiplied by `fade` (s,), which keeps
    them clear of a fuselage. Twist at the centreline stays, since it would only set the wing at an angle.
    """

    def __init__(
        self, wing: Surface, stations: Sequence[float], modes: Array, *, twist: bool, fade: Array
    ) -> None:
        share, twisted = wing.y / wing.y[-1], [each for each in stations if twist and each > 0]
        self._weights = _blending(stations, share) * fade[:, None]
        self._twisting = _blending([0, *twisted], share)[:, 1:] * fade[:, None]
        self._wing, self._modes, self._own = wing, modes, coefficients_of(wing)
        twists = self._twisting.shape[1]
        self.names = [f"twist at {100 * at:g} %" for at in twisted] + [
            f"section mode {mode + 1} at {100 * at:g} %" for mode in range(len(modes)) for at in stations
        ]
        self.scale = np.r_[np.full(twists, TWIST_SCALE_DEG), np.ones(len(modes) * len(stations))]
        self.direct = (
            np.r_[[True] * twists, np.repeat(np.arange(len(modes)) < _DIRECT_MODES, len(stations))] > 0
        )

    def changed(self, wing: Surface, amounts: Array) -> Surface:
        """Applies the changes to `wing`, which is the baseline's, perhaps with another planform."""
        twists, shapes = np.split(amounts, [self._twisting.shape[1]])
        wing = replace(wing, twist_deg=wing.twist_deg + self._twisting @ twists)
        if not shapes.any():
            return wing
        along = self._weights @ shapes.reshape(len(self._modes), -1).T
        return with_coefficients(wing, self._own + np.tensordot(along, self._modes, 1))

    def amounts(self, wing: Surface) -> Array:
        """Fits the changes by least squares. Those of sections are NaN if the wing has four-digit ones."""
        wing = wing.resampled(self._wing.y / self._wing.y[-1] * wing.y[-1])
        twists = np.linalg.lstsq(self._twisting, wing.twist_deg - self._wing.twist_deg)[0]
        if not (wing.sections.size and len(self._modes)):
            return np.r_[twists, np.full(len(self.scale) - len(twists), np.nan)]
        change = (coefficients_of(wing) - self._own).reshape(len(wing.y), -1)
        along = np.linalg.lstsq(self._modes.reshape(len(self._modes), -1).T, change.T)[0]
        return np.r_[twists, np.linalg.lstsq(self._weights, along.T)[0].T.ravel()]
