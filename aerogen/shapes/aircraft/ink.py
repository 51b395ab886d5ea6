"""Separating what a picture shows from its plain background."""

import numpy as np
from PIL import Image
from scipy import ndimage

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.silhouette import PIXELS, box, thick
from aerogen.shapes.kind import Array

_LEAST_PIXELS = 32
_JPEG_BLOCK = 16
_FAINTEST, _STRONG = 0.04, 0.35  # shares of the contrast
_MARKING = 0.03  # share of the area: a smaller hole is a window, a marking or a highlight


def covered(channels: Array) -> Array:
    """The mask of what a picture shows, about `PIXELS` along its longer side.

    `channels` is (n, rows, columns): the brightness, and then any of colour and opacity.
    """
    ink, floor = _ink(channels)
    drawn = thick(ink > floor, 3) | (ink > max(floor, _STRONG))  # a JPEG's ripples are faint and thin
    if not drawn.any():
        raise ShapeError("nothing stands out from the background. Use a plain one, of another shade")
    where = box(drawn, margin=2)
    ink, drawn = ink[where], drawn[where]
    if max(ink.shape) < _LEAST_PIXELS:
        raise ShapeError(f"the aircraft is under {_LEAST_PIXELS} pixels across. Use a larger picture")
    size = [max(round(side * PIXELS / max(ink.shape)), 1) for side in ink.shape]
    fine = Image.fromarray(_coverage(ink, drawn)).resize((size[1], size[0]), Image.Resampling.BILINEAR)
    return _filled(np.pad(np.asarray(fine) > 0.5, 1))


def _ink(channels: Array) -> tuple[Array, float]:
    """Each pixel's difference from the background (0 to 1), and the least that is not noise.

    Even when it is cropped tight, an aircraft leaves most of the border clear.
    """
    border = np.hstack([channels[:, 0], channels[:, -1], channels[:, :, 0], channels[:, :, -1]])
    background = np.median(border, axis=1)
    difference = channels - background[:, None, None]
    colour = np.linalg.norm(difference[1:], axis=0)
    colour *= colour > 0.4 * ndimage.maximum_filter(colour, 2 * _JPEG_BLOCK + 1)  # it bleeds through a block
    ink = np.hypot(difference[0], colour)
    if not ink.max() > 0:
        raise ShapeError("the picture is blank")
    noise = np.quantile(np.linalg.norm(border.T - background, axis=1), 0.6)
    contrast = np.quantile(ink[ink > ink.max() / 4], 0.9)
    return (ink / contrast).astype(np.float32), max(_FAINTEST, float(4 * noise / contrast))


def _coverage(ink: Array, drawn: Array) -> Array:
    """An edge lies where the ink is half as strong as just inside it, however that part is shaded."""
    window = 2 * max(round(max(ink.shape) / 250), 2) + 1
    near = ndimage.maximum_filter(ink, window)
    rim = drawn & ~ndimage.minimum_filter(drawn, 3, mode="constant")
    gradual = ndimage.minimum_filter(ink, 3)[rim] > 0.2 * ndimage.maximum_filter(ink, 3)[rim]
    if np.mean(gradual & (near[rim] < _STRONG)) > 0.25:
        raise ShapeError("much of its edge fades out, as a shadow's does. Show it sharply, with no shadow")
    share = ink / np.maximum(near, _FAINTEST)
    inside = ndimage.minimum_filter(drawn, window, mode="constant")
    return np.where(inside, 1, share * ndimage.maximum_filter(drawn, 3)).astype(np.float32)


def _filled(mask: Array) -> Array:
    """A line drawing is filled whole. A solid one keeps its large holes, such as that between twin booms."""
    spaces, _ = ndimage.label(~mask)
    enclosed = spaces != spaces[0, 0]
    if thick(mask, 0.018 * PIXELS).sum() < 0.4 * min(enclosed.sum(), 1.5 * mask.sum()):
        return _within_lines(mask, enclosed)
    small = np.bincount(spaces.ravel()) < _MARKING * mask.sum()
    return mask | (enclosed & small[spaces])


def _within_lines(lines: Array, enclosed: Array) -> Array:
    """The edge is the middle of the outer line, not its outside."""
    edge_length = np.hypot(*np.gradient(ndimage.gaussian_filter(lines.astype(np.float32), 1))).sum()
    width = 2 * lines.sum() / edge_length
    if (lines & ~thick(enclosed, 1.5 * width + 2)).sum() > 0.05 * lines.sum():
        raise ShapeError("its lines do not enclose the aircraft. Close the outline's gaps, or fill it in")
    return ndimage.distance_transform_edt(enclosed) > width / 2 + 0.5
