"""Reads an aircraft's top view from a picture or an array, and refuses other views."""

import zlib
from typing import Any

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from aerogen.errors import InputError, ShapeError, unknown
from aerogen.files import PathLike
from aerogen.shapes.aircraft.topview import line_drawing, nose_direction, segmentation, silhouette
from aerogen.shapes.aircraft.topview.distance_field import COLUMNS, ROWS
from aerogen.shapes.aircraft.topview.silhouette import MirrorLine, cropped, grown, pieces
from aerogen.shapes.image.pixels import channel_axis
from aerogen.shapes.image_files import check_size, decoded, is_deep, opened
from aerogen.shapes.kind import Array, finite_numbers

_SYMMETRIC = 0.87
_LOPSIDED = 0.012  # share of the area, in one piece that the other side lacks
_SLENDEREST = 0.25  # span over length
# The outer wing's chord, and the length, over the span. A Global Hawk has 0.032 and 0.36.
_THINNEST, _THIN, _SHORTEST = 0.026, 0.07, 0.3
_VIEW_ADVICE = "Show one whole aircraft from straight above, on a plain background"
QUARTER_TURNS = {"up": 0, "right": 1, "down": 2, "left": 3}  # anticlockwise, to bring the nose up

_MOST_PIXELS = 2000  # along a side; larger pictures are cropped and reduced
_UPRIGHT_DEG = 10
_OURS = "aerogen nose up"  # with a checksum, since an editor that turns a picture may keep its notes
_ADVICE = "Set nose to the way that it points: up, down, left or right"
_LEAST_RANGE = 0.1  # a field with less shows nothing
_SHARP = 0.25  # a picture's step across an edge, over its range. A field's is 0.06


def check_symmetric(mask: Array, line: MirrorLine) -> None:
    """Raises `ShapeError` unless `mask`, in which `line` has been made vertical, could be a top view."""
    if line.match < _SYMMETRIC or _lopsidedness(mask) > _LOPSIDED:
        raise ShapeError(f"it is not symmetric about any line, whichever way it points. {_VIEW_ADVICE}")
    if mask.shape[1] < _SLENDEREST * len(mask):
        raise ShapeError(f"it has no wing, as if seen from the side. {_VIEW_ADVICE}")


def check_not_from_front(mask: Array, marks: Array) -> None:
    """Raises `ShapeError` if the picture looks like a front view.

    The slenderest sailplanes fail this too, so the message says how to overrule it. `marks` is all that was
    drawn: a wing that is edge on may have been removed from `mask` as a line.
    """
    labels, areas = pieces(marks)
    height, width = sorted(cropped(labels == areas.argmax()).shape)
    wing_lost = height < 0.65 * width and max(mask.shape) < 0.8 * width
    length, span = mask.shape
    outboard = np.abs(np.linspace(-1, 1, span))
    chord = np.quantile(mask.sum(axis=0)[(outboard > 0.4) & (outboard < 0.85)], 0.3)
    if wing_lost or chord < (_THIN if length < _SHORTEST * span else _THINNEST) * span:
        raise ShapeError(f"its wing looks edge on, as from the front. {_VIEW_ADVICE}. If it does, set nose")


def _lopsidedness(mask: Array) -> float:
    small = mask[::3, ::3]
    middle = np.average(np.arange(small.shape[1]), weights=small.sum(axis=0))
    opposite = np.rint(2 * middle - np.arange(small.shape[1])).astype(int)
    mirrored = np.pad(small, ((0, 0), (1, 1)))[:, np.clip(opposite + 1, 0, small.shape[1] + 1)]
    return float(pieces(small & ~grown(mirrored, 2))[1].max() / small.sum())


def read_picture(path: PathLike, *, nose: str | None = None) -> Array:
    """The field of one aircraft seen from above on a plain background.

    `nose` is where its nose points: "up", "down", "left" or "right". Without it the shape must show.
    """
    with opened(path) as file:
        picture = decoded(file)
        if nose is None and _OURS in file.info and file.info[_OURS] == _checksum(file):
            nose = "up"
    try:
        return top_view(picture, nose=nose)
    except ShapeError as error:
        raise ShapeError(f"{path}: {error}.") from None


def save_picture(grey: Array, path: PathLike) -> None:
    """Saves a nose-up top view, with PNG metadata that gives its orientation when it is read again."""
    picture, notes = Image.fromarray(grey.astype(np.uint8)), PngInfo()
    notes.add_text(_OURS, _checksum(picture))
    picture.save(path, pnginfo=notes)


def _checksum(picture: Image.Image) -> str:
    return f"{zlib.crc32(picture.tobytes()):08x}"


def top_view(picture: Image.Image, *, nose: str | None = None) -> Array:
    """The field of a picture in mode F or RGBA."""
    if nose is not None and nose not in QUARTER_TURNS:
        raise unknown("nose for a picture", nose, QUARTER_TURNS)
    marks = segmentation.marks(_channels(picture))
    return silhouette.to_field(_nose_up(silhouette.tidied(line_drawing.filled(marks)), marks, nose))


def _channels(picture: Image.Image) -> Array:
    """Returns the channels. A large page is cropped first, so that a small aircraft keeps its detail."""
    channels, step = _reduced(picture, (0, 0, *picture.size))
    if step == 1:
        return channels
    rows, columns = silhouette.box(segmentation.inked(channels)[1], margin=_MOST_PIXELS // 50)
    corners = step * np.array([[columns.start, rows.start], [columns.stop, rows.stop]])
    return _reduced(picture, tuple(np.minimum(corners, picture.size).ravel().tolist()))[0]


def _reduced(picture: Image.Image, box: tuple[int, int, int, int]) -> tuple[Array, int]:
    """(channels, rows, columns) of brightness, and any colour and opacity; and the factor of reduction."""
    step = -(-max(box[2] - box[0], box[3] - box[1]) // _MOST_PIXELS)
    picture = picture.reduce(step, box)
    if is_deep(picture):
        values = np.asarray(picture)[None]
        if not np.isfinite(values).all():
            raise ShapeError("some of its pixels are NaN or infinite. Give them the background's value")
        return values / (np.abs(values).max() or 1), step
    # RGBa is multiplied by opacity, so that hidden colours do not count.
    *colours, opacity = picture.convert("RGBa").split()
    bands = (*Image.merge("RGB", colours).convert("YCbCr").split(), opacity)
    return np.stack([np.asarray(band, dtype=np.float32) for band in bands]), step


def _nose_up(mask: Array, marks: Array, nose: str | None) -> Array:
    mask = np.rot90(mask, QUARTER_TURNS[nose or "up"])
    line = silhouette.mirror_line(mask)
    mask = silhouette.upright(mask, line)
    check_symmetric(mask, line)
    if nose is not None:
        if abs(line.angle_deg) > 45:
            raise ShapeError(f"it does not lie so that its nose could point {nose}. {_ADVICE}")
        return mask
    check_not_from_front(mask, marks)
    found, upright = nose_direction.cues(mask), abs(line.angle_deg) < _UPRIGHT_DEG
    if found.shows_nose(1, expected=upright):
        return mask
    if found.overrules_nose_up() if upright else found.shows_nose(-1, expected=False):
        return mask[::-1, ::-1]
    raise ShapeError(f"either end could be its nose. {_ADVICE}")


def as_field(array: Any, *, nose: str | None = None) -> Array:
    """Converts a signed-distance field or a picture to a field.

    Either may have batch and channel axes of length 1. A picture may be on any scale, and in colour.
    """
    values = finite_numbers(array, "An aircraft's array").squeeze()
    if _is_field(values):
        return values.astype(np.float32)
    try:
        return top_view(_picture(values), nose=nose)
    except InputError as error:
        raise ShapeError(
            f"An array of shape {values.shape} is not an aircraft's ({ROWS}, {COLUMNS}) signed-distance "
            f"field, and cannot be read as a picture of one: {error}."
        ) from None


def _is_field(values: Array) -> bool:
    """Whether the array is a field. A picture of the same size has sharp edges, or shows both halves."""
    if values.shape != (ROWS, COLUMNS) or values.dtype.kind != "f":
        return False
    if (spread := np.ptp(values)) < _LEAST_RANGE:
        return True
    whole = values.min() >= 0 and np.abs(values - values[:, ::-1]).mean() < 0.03 * spread
    return not (whole or _is_sharp(values))


def _is_sharp(values: Array) -> bool:
    """Whether it steps from a plain background to something else. Noise has no such background."""
    spread, above = np.ptp(values), values > (values.min() + values.max()) / 2
    steps = np.concatenate([np.diff(values, axis=axis)[np.diff(above, axis=axis)] for axis in (0, 1)])
    if not len(steps) or np.abs(steps).mean() < _SHARP * spread:
        return False
    return bool(np.mean(np.abs(values - np.median(values)) < 0.05 * spread) > 0.5)


def _picture(values: Array) -> Image.Image:
    axis = channel_axis(values.shape)
    values = values if axis is None else np.moveaxis(values, axis, -1)
    check_size(*values.shape[:2])
    values = values / (float(max(values.max(), -float(values.min()))) or 1)
    if axis is None:
        if values.min() < 0 < values.max() and not _is_sharp(values):
            raise InputError("it looks like a field of another size. Pass `array < 0` for the whole aircraft")
        return Image.fromarray(values.astype(np.float32))
    low = min(values.min(), 0)
    return Image.fromarray(np.rint(255 * (values - low) / (1 - low)).astype(np.uint8)).convert("RGBA")
