"""Fits superelliptic sections to a body, leaving out the wings, fins and gear that stand out from it."""

from dataclasses import dataclass, field, replace

import numpy as np

from aerogen.shapes.aircraft.airframe import Body
from aerogen.shapes.aircraft.meshes.slices import VOXEL, Cuts, X, cut
from aerogen.shapes.kind import Array
from aerogen.shapes.mesh_readers.polygons import runs

_RAYS = 32
_ANGLES = np.arange(_RAYS) * 2 * np.pi / _RAYS  # from starboard, upwards
_EXPONENTS = (2.0, 1.5, 2.4, 3.0, 4.0)
# The misses, in radii, at which a point has lost most of its weight. Other parts only ever stand outside.
_OUTSIDE, _INSIDE = 0.2, 0.5
_AGREEING = 0.025  # radii between the fitted section and the skin
_LEAST_SEEN = 0.4  # the share of the rays that must meet skin
_THINNEST = 0.1 * VOXEL


@dataclass(frozen=True, eq=False)
class _Fit:
    """One superellipse at each station."""

    z: Array
    half_width: Array
    half_height: Array
    exponent: float
    loss: Array = field(default_factory=lambda: np.zeros(1))

    def where(self, kept: Array, other: "_Fit") -> "_Fit":
        """Its own sections where they are `kept`, and the other's elsewhere."""
        z, half_width, half_height, loss = (
            np.where(kept, getattr(self, name), getattr(other, name))
            for name in ("z", "half_width", "half_height", "loss")
        )
        return _Fit(z, half_width, half_height, self.exponent, loss)


def fit_body(triangles: Array, guess: Body, *, reach: float) -> Body:
    """The body with the stations of `guess` that best fits the skin within `reach` of its radii."""
    stations = guess.x.clip(guess.x[0] + 1e-3 * VOXEL, guess.x[-1] - 1e-3 * VOXEL)
    cuts = cut(triangles, X, stations)
    start = _Fit(guess.z, guess.half_width.clip(_THINNEST), guess.half_height.clip(_THINNEST), 2.0)
    y, z = _skin(cuts, guess.y, start, reach)
    if guess.mirrored and np.isfinite(offsets := (y[:, 0] + y[:, _RAYS // 2]) / 2).any():
        guess = guess.shifted(0, out=float(np.nanmedian(offsets).clip(-VOXEL, VOXEL)))
        y, z = _skin(cuts, guess.y, start, reach)
    # A wing or a tailplane can pass for a wide section, so one of those must fit clearly better.
    round_fit = _refined(y, z, replace(start, half_width=np.minimum(start.half_width, start.half_height)), 5)
    for times in (1, 1.6):
        wide = _refined(y, z, replace(start, half_width=times * start.half_width), 5)
        round_fit = wide.where(wide.loss < 0.8 * round_fit.loss, round_fit)
    fit = min(
        (_refined(y, z, replace(round_fit, exponent=each), 3) for each in _EXPONENTS),
        key=lambda each: each.loss @ (each.half_width * each.half_height),
    )

    fit = _refined(y, z, fit, 4, strict=True)
    fit = _with_fallback(fit, start, np.isfinite(y).mean(axis=1) > _LEAST_SEEN, reach)

    # Where the skin at the top, bottom or side agrees with the fit, it is the better measure.
    y, z = _skin(cuts, guess.y, fit, reach)
    side, top, bottom = (
        fitted + radius * _small_residuals(guess.x, (seen - fitted) / radius)
        for seen, fitted, radius in (
            (y[:, 0], fit.half_width, fit.half_width),
            (z[:, _RAYS // 4], fit.z + fit.half_height, fit.half_height),
            (z[:, 3 * _RAYS // 4], fit.z - fit.half_height, fit.half_height),
        )
    )
    return Body(guess.x, side, guess.y, top, bottom, fit.exponent)


def _with_fallback(fit: _Fit, guess: _Fit, seen: Array, reach: float) -> _Fit:
    """Replaces the fit with the guess wherever too little skin was seen to determine it."""
    seen = seen & (fit.half_width < reach * guess.half_width)
    seen &= np.abs(fit.z - guess.z) + fit.half_height < reach * guess.half_height
    return fit.where(seen, guess)


def _small_residuals(x: Array, misses: Array) -> Array:
    """The misses that are small, and values interpolated between those in place of the rest."""
    small = np.abs(misses) < _AGREEING
    return np.interp(x, x[small], misses[small]) if small.any() else np.zeros_like(x)


def _skin(cuts: Cuts, axis: float, about: _Fit, reach: float) -> tuple[Array, Array]:
    """(stations, rays) y from the axis, and z, of the outermost skin on each ray, or NaN if there is none."""
    plane = cuts.plane
    across = (cuts.ends[:, :, 1] - axis) / about.half_width[plane, None]
    up = (cuts.ends[:, :, 2] - about.z[plane, None]) / about.half_height[plane, None]
    a, b = np.arctan2(up, across).T / _ANGLES[1]
    turn = (b - a + _RAYS / 2) % _RAYS - _RAYS / 2
    first = np.ceil(np.minimum(a, a + turn) - 1e-9).astype(int)
    count = np.floor(np.maximum(a, a + turn) + 1e-9).astype(int) + 1 - first
    ray, segment = runs(first, count) % _RAYS, np.repeat(np.arange(len(a)), count)
    (y0, y1), (z0, z1) = across[segment].T, up[segment].T
    cos, sin = np.cos(_ANGLES), np.sin(_ANGLES)
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = (y0 * z1 - z0 * y1) / (cos[ray] * (z1 - z0) - sin[ray] * (y1 - y0))
    near = (distance > 0) & (distance < reach)
    radius = np.zeros((len(about.z), _RAYS))
    np.maximum.at(radius, (plane[segment][near], ray[near]), distance[near])
    if not axis:  # only the starboard half was kept
        port = np.flatnonzero(cos < -1e-9)
        radius[:, port] = radius[:, (_RAYS // 2 - port) % _RAYS]
    radius[radius == 0] = np.nan
    y = radius * cos * about.half_width[:, None]
    z = about.z[:, None] + radius * sin * about.half_height[:, None]
    return y, z


def _refined(y: Array, z: Array, fit: _Fit, steps: int, *, strict: bool = False) -> _Fit:
    """Fits the sections by Gauss-Newton steps on their radial errors, with Geman and McClure's loss.

    If `strict`, the loss's scale shrinks with the errors, so that a well-fitted section ignores small bulges.
    """
    seen = np.isfinite(y)
    y, z, power = np.where(seen, y, 1), np.where(seen, z, 1), fit.exponent
    centre, width, height = fit.z, fit.half_width, fit.half_height
    for done in range(steps + 1):
        across, up = np.abs(y) / width[:, None], (z - centre[:, None]) / height[:, None]
        wide, tall = across**power, np.abs(up) ** power
        total = wide + tall + 1e-12
        radius = total ** (1 / power)
        miss = radius - 1
        if done == steps:
            break
        scale = _OUTSIDE
        if strict:
            usual = np.sort(np.where(seen, np.abs(miss), 1), axis=1)[:, _RAYS // 2, None]
            scale = np.clip(5 * usual, _AGREEING, _OUTSIDE)
        trust = 1 / (1 + (miss / np.where(miss > 0, scale, _INSIDE / _OUTSIDE * scale)) ** 2)
        slopes = np.stack([tall / np.where(up == 0, 1, up), wide, tall], axis=1) * (radius / total)[:, None]
        weighted = slopes * (seen * trust**2)[:, None]
        step = np.linalg.solve(
            weighted @ slopes.swapaxes(1, 2) + 0.1 * np.eye(3), weighted @ miss[:, :, None]
        )
        move, wider, taller = step[:, :, 0].clip(-0.4, 0.4).T
        centre, width, height = centre + move * height, width * (1 + wider), height * (1 + taller)
    return _Fit(centre, width, height, power, (seen * np.minimum(np.abs(miss), _OUTSIDE / 2)).sum(axis=1))
