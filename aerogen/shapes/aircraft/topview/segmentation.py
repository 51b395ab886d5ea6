"""Separates the aircraft in a picture from its background and from any drop shadow."""

import numpy as np
from PIL import Image
from scipy import ndimage

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.topview.silhouette import PIXELS, box, enclosed_by, grown, pieces, thick
from aerogen.shapes.kind import Array

_PIXELS = 200  # along a side, in the search
_LEAST_AREA = 0.04  # of the aircraft's
_FURTHEST = 0.15  # that a shadow is moved, over the size
_LIKENESS, _ABRUPT = 0.85, 0.85
_LEAST_PIXELS = 32
_JPEG_BLOCK = 16
_FAINTEST, _STRONG = 0.04, 0.35  # shares of the contrast
_FRAME, _MOST_FRAMES = 0.004, 4  # the share of the size that is cut off at a time, and how often


def shadow_caster(brightness: Array, drawn: Array) -> Array | None:
    """Returns the part of `drawn` that casts the rest as a drop shadow, or None.

    It may be darker or lighter than its shadow.
    """
    step = -(-max(drawn.shape) // _PIXELS)
    small, whole = brightness[::step, ::step], drawn[::step, ::step]
    shades = small[thick(drawn, 3)[::step, ::step] & ~grown(~drawn, 1)[::step, ::step]]
    if not len(shades):
        return None
    low, high = np.quantile(shades, [0.02, 0.98])
    if high - low < 0.05 * np.ptp(small):
        return None
    tries = [(sign, low + share * (high - low)) for sign in (1, -1) for share in (0.25, 0.5, 0.75, 0.9)]
    likeness = [_likeness(_part(small, whole, sign, level), whole) for sign, level in tries]
    sign = tries[int(np.argmax(likeness))][0]
    levels = [
        level
        for (side, level), like in zip(tries, likeness, strict=True)
        if side == sign and like > _LIKENESS
    ]
    if not levels:
        return None
    # The middle one cuts into neither the aircraft's shading nor the shadow's core.
    caster = _part(brightness, drawn, sign, float(np.median(levels)))
    if sign < 0:  # the blended pixels along the shadow's own edge are light too
        caster &= grown(thick(caster, 3), 1)
    return caster if _lies_behind(drawn & ~enclosed_by(caster), caster, brightness, drawn) else None


def _lies_behind(rest: Array, caster: Array, brightness: Array, drawn: Array) -> bool:
    """Whether `rest` is a shadow: it lies to one side and starts abruptly, unlike a border or shading."""
    rest, unit = thick(rest, 3), max(max(drawn.shape) // 500, 1)
    if drawn.all():
        return False
    darkness = np.median(brightness[~drawn]) - brightness

    def ring(part: Array, other: Array, pixels: int) -> Array:
        values = darkness[part & grown(other, pixels * unit) & ~grown(other, (pixels - 1) * unit)]
        return values if len(values) else np.zeros(1)

    shadow, further = (np.median(ring(rest, caster, pixels)) for pixels in (2, 4))
    edge, inside, deep = (np.median(ring(caster, rest, pixels)) for pixels in (2, 4, 6))
    abrupt = abs(shadow - edge) > _ABRUPT * abs(further - inside)
    shaded_edge = further > 1.1 * shadow or 0 < 0.1 * (shadow - edge) < edge - deep
    one_sided = np.quantile(ring(~caster, caster, 2), 0.1) < 0.6 * shadow
    return bool(shadow > 0 and abrupt and one_sided and not shaded_edge)


def _part(brightness: Array, drawn: Array, sign: int, level: float) -> Array:
    return drawn & (sign * brightness < sign * level)


def _likeness(caster: Array, drawn: Array) -> float:
    """Scores, from 0 to 1, how well a shifted copy of `caster` explains the rest of what is drawn."""
    rest = thick(drawn & ~caster, 3) & ~enclosed_by(caster)
    in_one_piece = pieces(caster)[1].max() > 0.9 * enclosed_by(caster).sum()
    if not in_one_piece or rest.sum() < _LEAST_AREA * caster.sum():
        return 0.0
    reach = round(_FURTHEST * max(drawn.shape))
    caster, drawn, rest = (np.pad(mask, reach) for mask in (caster, drawn, rest))
    gain = np.fft.rfft2(np.where(drawn, rest, -1.0)) * np.fft.rfft2(caster).conj()
    near = np.roll(np.fft.irfft2(gain, caster.shape), (reach, reach), (0, 1))[: 2 * reach, : 2 * reach]
    shift = np.subtract(np.unravel_index(near.argmax(), near.shape), reach)
    moved = np.roll(caster, shift, (0, 1))
    distance = ndimage.distance_transform_edt(~moved)
    far_side = distance[grown(rest, 1) & ~drawn]
    blur = np.median(far_side) if len(far_side) else 0
    cast = (distance < max(blur - 2, 0.5)) & ~caster
    if np.hypot(*shift) < max(1.5, blur / 2) or not cast.any():
        return 0.0
    return float(min(np.mean(distance[rest] < 1.3 * blur + 1), drawn[cast].mean()))


def marks(channels: Array) -> Array:
    """The mask of all that a picture shows within any frame, about `PIXELS` along its longer side.

    `channels` is (n, rows, columns): the brightness, and then any of colour and opacity.
    """
    for _ in range(_MOST_FRAMES):
        ink, drawn = inked(channels)
        where = box(drawn)
        cut = round(_FRAME * max(drawn[where].shape)) + 2
        if _border(grown(drawn, 1)[where]).mean() < 0.95 or min(drawn[where].shape) < _LEAST_PIXELS + 2 * cut:
            break
        channels = channels[:, *where][:, cut:-cut, cut:-cut]
    else:
        raise ShapeError("it shows a box. Crop the picture to the inside of its frame")
    where = box(drawn, margin=2)
    ink, drawn = ink[where], drawn[where]
    if max(ink.shape) < _LEAST_PIXELS:
        raise ShapeError(f"the aircraft is under {_LEAST_PIXELS} pixels across. Use a larger picture")
    if (caster := shadow_caster(channels[0][where], drawn)) is not None:
        ink, drawn = np.where(caster, np.maximum(ink, _STRONG), 0), caster
    return np.pad(_resized(_coverage(ink, drawn)), 1)


def inked(channels: Array) -> tuple[Array, Array]:
    """Each pixel's difference from the background (0 to 1), and where that is more than noise."""
    difference = channels - _background(channels)
    colour = np.linalg.norm(difference[1:], axis=0)
    if colour.any():  # it bleeds through a JPEG's block
        colour *= colour > 0.4 * ndimage.maximum_filter(colour, 2 * _JPEG_BLOCK + 1)
    ink = np.hypot(difference[0], colour)
    if not ink.max() > 1e-5 * np.abs(channels).max():
        raise ShapeError("the picture is blank")
    noise = np.quantile(np.linalg.norm(_border(difference), axis=0), 0.6)
    contrast = np.quantile(ink[ink > ink.max() / 4], 0.9)
    ink, floor = (ink / contrast).astype(np.float32), max(_FAINTEST, float(4 * noise / contrast))
    drawn = thick(ink > floor, 3) | (ink > max(floor, _STRONG))  # a JPEG's ripples are faint and thin
    if not drawn.any():
        raise ShapeError("nothing stands out from the background. Use a plain one, of another shade")
    return ink, drawn


def _border(values: Array) -> Array:
    return np.concatenate([values[..., 0, :], values[..., -1, :], values[..., 0], values[..., -1]], axis=-1)


def _background(channels: Array) -> Array:
    """Estimates the background as one shade, or as the even gradient of a CAD window.

    It uses the border, most of which is clear even in a tightly cropped picture.
    """
    border = _border(channels).T
    shade = np.median(border, axis=0)
    if np.median(np.abs(border - shade).sum(axis=1)) == 0:
        return shade[:, None, None]
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) for side in channels.shape[1:])
    places = np.column_stack([_border(each) for each in np.broadcast_arrays(1, down[:, None], across)])
    clear = np.ones(len(border), dtype=bool)
    for _ in range(4):
        plane = np.linalg.lstsq(places[clear], border[clear])[0]
        misfit = np.abs(border - places @ plane).sum(axis=1)
        clear = misfit <= 2 * np.median(misfit)
    level, by_row, by_column = plane.astype(np.float32)[..., None, None]
    return level + by_row * down[:, None] + by_column * across


def _coverage(ink: Array, drawn: Array) -> Array:
    """Returns each pixel's covered share. An edge lies where the ink is half as strong as just inside it."""
    window = 2 * max(round(max(ink.shape) / 250), 2) + 1
    near = ndimage.maximum_filter(ink, window)
    rim = drawn & ~ndimage.minimum_filter(drawn, 3, mode="constant")
    gradual = ndimage.minimum_filter(ink, 3)[rim] > 0.2 * ndimage.maximum_filter(ink, 3)[rim]
    if np.mean(gradual & (near[rim] < _STRONG)) > 0.25:
        raise ShapeError("much of its edge fades out, as a shadow's does. Show it sharply, with no shadow")
    share = ink / np.maximum(near, _FAINTEST)
    inside = ndimage.minimum_filter(drawn, window, mode="constant")
    share = np.where(inside, 1, share * grown(drawn, 1))
    # A pale skin is weak beside a dark edge line, but has cover on both sides.
    return np.where(drawn & ~rim, ndimage.grey_closing(share, window), share).astype(np.float32)


def _resized(coverage: Array) -> Array:
    """Resizes the coverage to a mask, keeping lines whole even if they are thinner than a new pixel."""
    scale = PIXELS / max(coverage.shape)
    size = max(round(coverage.shape[1] * scale), 1), max(round(coverage.shape[0] * scale), 1)

    def resized(values: Array) -> Array:
        return np.asarray(Image.fromarray(values.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))

    lines = (coverage > 0.5) & ~grown(thick(coverage > 0.5, 3), 1)
    return (resized(coverage) > 0.5) | (resized(lines) > 0.3 * min(scale, 1))
