"""Cleans a top view that is given as a mask of pixels, and finds its line of symmetry."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from aerogen.errors import ShapeError
from aerogen.shapes.aircraft.topview.distance_field import from_picture
from aerogen.shapes.kind import Array

NEIGHBOURS = np.ones((3, 3), dtype=bool)
PIXELS = 960  # along the longer side of a mask that is to become a field

# Shares of the longer side. The thinnest sailplane's boom is about 0.007.
_WIRE_WIDTH, _POINT, _WIRE_LENGTH, _GAP = 0.005, 0.018, 0.04, 0.025
_SPECK = 0.04  # share of the area
_BOX = 0.75  # share of its bounds that a disc fills, and no aircraft does
_ANGLES = 720


def pieces(mask: Array) -> tuple[Array, Array]:
    """Returns each cell's connected-component label, and each label's area.

    Label 0 is the outside, and has an area of 0.
    """
    labels, _ = ndimage.label(mask, NEIGHBOURS)
    return labels, np.bincount(labels[mask], minlength=1)


def enclosed_by(mask: Array) -> Array:
    """The mask with its holes filled."""
    spaces, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return (spaces != spaces[0, 0])[1:-1, 1:-1]


@dataclass(frozen=True)
class MirrorLine:
    """A line through a mask's centroid, `angle_deg` (-90 to 90) anticlockwise from the vertical."""

    angle_deg: float
    match: float  # the share of the area that its reflection covers


def mirror_line(mask: Array) -> MirrorLine:
    """Finds the line of symmetry. On rings about the centroid, all reflections are one convolution."""
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return MirrorLine(0.0, 0.0)
    centre = [np.average(np.arange(mask.shape[1 - axis]), weights=mask.sum(axis=axis)) for axis in (1, 0)]
    reach = np.hypot(np.abs(rows - centre[0]).max(), np.abs(columns - centre[1]).max()) + 1
    radius = (np.arange(80)[:, None] + 0.5) * reach / 80
    angle = np.arange(_ANGLES) * 2 * np.pi / _ANGLES
    points = centre[0] + radius * np.cos(angle), centre[1] + radius * np.sin(angle)
    rings = ndimage.map_coordinates(mask, points, order=0, mode="grid-constant")
    match = np.fft.irfft((radius * np.fft.rfft(rings) ** 2).sum(axis=0)) / max((radius * rings).sum(), 1e-9)
    best = 0 if match[0] > match.max() - 0.005 else int(match.argmax())
    return MirrorLine((best * 180 / _ANGLES + 90) % 180 - 90, float(match[best]))


def upright(mask: Array, line: MirrorLine) -> Array:
    """`mask` turned until `line` is vertical."""
    return cropped(np.asarray(Image.fromarray(mask).rotate(-line.angle_deg, expand=True)))


def tidied(mask: Array) -> Array:
    """Crops a picture's mask to the aircraft, and removes wires, hinge slits and specks."""
    mask, second = without_specks(without_wires_or_slits(mask))
    if second:
        raise ShapeError("the top view is in separate pieces. Give one aircraft, with its fuselage, alone")
    if np.count_nonzero(enclosed_by(mask)) > _BOX * mask.size:
        raise ShapeError("the top view is a box or a disc. Remove any frame, ground plane or far field")
    return mask


def without_wires_or_slits(mask: Array) -> Array:
    if not mask.any():
        raise ShapeError("the top view is empty")
    mask = cropped(mask)
    size = max(mask.shape)
    mask = np.pad(mask, round(2 * _WIRE_WIDTH * size) + 1)
    mask = ~thick(~mask, _WIRE_WIDTH * size)
    wires = long_thin_parts(mask, width=_WIRE_WIDTH * size, point=_POINT * size, length=_WIRE_LENGTH * size)
    return without_wires(mask, wires)


def to_field(mask: Array) -> Array:
    """The field of a tidy, nose-up mask."""
    picture = Image.fromarray(np.pad(mask, 2)).convert("L").reduce(2)
    return from_picture(np.asarray(picture) / np.float32(255))


def cropped(mask: Array) -> Array:
    return mask[box(mask)]


def box(mask: Array, margin: int = 0) -> tuple[slice, ...]:
    """The rows and columns that hold all of `mask`."""
    used = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return tuple(slice(max(index[0] - margin, 0), index[-1] + 1 + margin) for index in used)


def thick(mask: Array, width: float) -> Array:
    """The part of `mask` that is at least `width` pixels across."""
    side = 2 * round((width - 1) / 2) + 1
    return ndimage.maximum_filter(ndimage.minimum_filter(mask, side), side)


def grown(mask: Array, reach: float) -> Array:
    return ndimage.maximum_filter(mask, 2 * round(reach) + 1)


def long_thin_parts(mask: Array, *, width: float, point: float, length: float) -> Array:
    """Finds the parts that are thinner than `width`, such as wires and probes.

    Those up to `point` long are the tips of noses and wings, and are left out. Those over `length` are found
    whole. Between the two, a growing share is found, so that one more pixel never moves a nose far.
    """
    body = thick(mask, width)
    labels, _ = ndimage.label(mask & ~body, NEIGHBOURS)
    found = np.zeros_like(mask)
    for number, tight in enumerate(ndimage.find_objects(labels), start=1):
        extent = np.hypot(*labels[tight].shape)
        if extent > point:
            where = tuple(slice(max(side.start - 1, 0), side.stop + 1) for side in tight)
            part = labels[where] == number
            if extent < length and body[where].any():
                kept = point * (length - extent) / (length - point)
                part &= ndimage.distance_transform_edt(~body[where]) > kept
            found[where] |= part
    return found


def without_wires(mask: Array, wires: Array) -> Array:
    """Removes the thin lines in `wires`, unless they join large parts, as an ultralight's tail booms do."""
    if not wires.any():
        return mask
    parts, areas = pieces(mask & ~wires)
    large = areas > _SPECK * mask.sum()
    if not large.any():
        raise ShapeError("the top view is only thin lines")
    if large.sum() == 1:
        return mask & ~wires
    labels, _ = ndimage.label(wires, NEIGHBOURS)
    touched = [
        np.unique(labels[ndimage.maximum_filter(parts == number, 3)]) for number in np.flatnonzero(large)
    ]
    return mask & (~wires | (np.bincount(np.concatenate(touched), minlength=labels.max() + 1) > 1)[labels])


def without_specks(mask: Array) -> tuple[Array, float]:
    """Removes small loose pieces, and crops. Also returns the second largest piece's share of the area, or 0.

    Pieces that nearly touch count as one, as an engine with no pylon and its wing do.
    """
    parts, areas = pieces(mask)
    if len(areas) == 2:
        return cropped(mask), 0.0
    size = max(mask.shape) / (1 + 4 * _WIRE_WIDTH)  # without the margin
    groups, _ = ndimage.label(ndimage.maximum_filter(mask, round(_GAP * size) + 1), NEIGHBOURS)
    shares = np.bincount(groups[mask]) / areas.sum()
    kept = (shares > _SPECK)[groups] & (areas > _SPECK / 8 * areas.sum())[parts]
    if not kept.any():
        raise ShapeError("the top view is in separate pieces. Give one aircraft alone")
    second = float(np.sort(shares)[-2])
    return cropped(kept), second if second > _SPECK else 0.0
