"""Reads pixels, and brings them to one layout, scale and size. An image is (H, W) or (H, W, 3)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.shapes import image_files
from aerogen.shapes.kind import Array

LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)  # ITU-R BT.601
CHANNELS = (1, 3, 4)
_STRAY = 0.5  # how far past black or white a decoded value may lie
_NEARLY_WHITE = 0.9
LARGEST = 256  # pixels along the longer side, unless a size is asked for
_LIMITS = (8, 4096)
_SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_SPARE = 3  # a large picture is reduced by cheap means only to this many times the size wanted


def channel_axis(shape: tuple[int, ...]) -> int | None:
    """Which of one picture's axes, counted from the end, holds its channels."""
    if len(shape) == 2 and min(shape) > 0:
        return None
    for axis in (-1, -3):
        if len(shape) == 3 and min(shape) > 0 and shape[axis] in CHANNELS:
            return axis
    raise InputError(
        f"a picture's array is (height, width), or has 1, 3 or 4 channels first or last, unlike {shape}"
    )


def white_level(dtype: np.dtype[Any], low: float, high: float) -> int:
    """The value that means white, among values of this type and range."""
    if high <= (2 if dtype.kind == "f" else 1):
        white = 1
    else:
        white = 65535 if dtype.kind == "u" and dtype.itemsize == 2 and high > 255 else 255
    check_range(low, high, white)
    return white


def check_range(low: float, high: float, white: int) -> None:
    if not np.isfinite([low, high]).all():
        raise InputError("its pixels must be finite, but some are NaN or infinite")
    if low < -_STRAY or high > white + _STRAY:
        raise InputError(f"its pixels run from {low:.4g} to {high:.4g}. Scale them all to 0..1 or 0..255")


def standard(arrays: Array, white: float) -> Array:
    """Converts (n, ...) pictures in any layout to float32 from 0 to 1, as (n, H, W) or (n, H, W, 3)."""
    axis = channel_axis(arrays.shape[1:])
    values = np.clip(arrays.astype(np.float32) / np.float32(white), 0, 1)
    if axis is None:
        return values
    values = np.moveaxis(values, axis, -1)
    if values.shape[-1] == 4:
        return np.stack([opaque(picture) for picture in values])
    return values[..., 0] if values.shape[-1] == 1 else values


def opaque(rgba: Array) -> Array:
    """Composites the picture on white, or on black if it is so light that it would vanish on white."""
    colour, opacity = rgba[..., :3], rgba[..., 3:]
    if opacity.min() == 1:
        return colour
    vanishes = (opacity * (1 - colour)).max() < 1 - _NEARLY_WHITE
    return colour * opacity + (1 - opacity) * np.float32(not vanishes)


def grey(picture: Array) -> Array:
    return picture if picture.ndim == 2 else picture @ LUMA


def background(picture: Array) -> Array:
    """The median of the border: one number, or one for each channel."""
    return np.median(np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]]), axis=0)


def fitted(picture: Array, shape: tuple[int, ...]) -> Array:
    """Scales the picture to fit `shape` without distortion.

    It is centred on its own background colour, and given the channels of `shape`.
    """
    if len(shape) == 2:
        picture = grey(picture)
    if picture.shape[:2] != shape[:2]:
        scale = min(np.divide(shape[:2], picture.shape[:2]))
        rows, columns = (max(round(side * scale), 1) for side in picture.shape[:2])
        top, left = (shape[0] - rows) // 2, (shape[1] - columns) // 2
        frame = np.full((*shape[:2], *picture.shape[2:]), background(picture), dtype=np.float32)
        frame[top : top + rows, left : left + columns] = _resized(picture, rows, columns)
        picture = frame
    if picture.ndim < len(shape):
        picture = np.dstack([picture] * 3)
    return np.clip(picture, 0, 1)


def as_bytes(pictures: Array) -> Array:
    return np.rint(pictures * 255).astype(np.uint8)


def _resized(picture: Array, rows: int, columns: int) -> Array:
    if picture.ndim == 3:
        return np.dstack([_resized(picture[..., channel], rows, columns) for channel in range(3)])
    return np.asarray(Image.fromarray(picture).resize((columns, rows), Image.Resampling.BICUBIC))


def checked_size(size: int) -> int:
    if not (isinstance(size, int | np.integer) and _LIMITS[0] <= size <= _LIMITS[1]):
        raise InputError(
            f"size must be a whole number of pixels from {_LIMITS[0]} to {_LIMITS[1]}, not {size!r}."
        )
    return int(size)


def common_frame(
    shapes: Sequence[tuple[int, ...]], size: int | None
) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """The array shape for pictures of these shapes, and a sentence for each change that it makes to them.

    It is the size that most of them have, or else their median, scaled so that its longer side is `size`.
    """
    sizes = Counter(shape[:2] for shape in shapes)
    commonest, count = sizes.most_common(1)[0]
    typical = np.array(commonest) if 2 * count > len(shapes) else np.median([s[:2] for s in shapes], axis=0)
    scale = (size or min(typical.max(), LARGEST)) / typical.max()
    rows, columns = (max(round(side * scale), 1) for side in typical)
    frame, notes = f"{columns} x {rows} pixels", []
    if len(sizes) > 1:
        notes.append(f"The pictures have {len(sizes)} sizes. Each is scaled to fit {frame}, and padded.")
    elif (rows, columns) != commonest:
        notes.append(f"The pictures are scaled from {commonest[1]} x {commonest[0]} to {frame}.")
    if size is None and scale < 1:
        notes.append(f"For a longer side other than {LARGEST}, use aerogen prepare --size.")
    greys = sum(len(shape) == 2 for shape in shapes)
    if 0 < greys < len(shapes):
        notes.append(f"Of {len(shapes)} pictures {greys} are grey. All are read in colour.")
    return ((rows, columns) if greys == len(shapes) else (rows, columns, 3)), tuple(notes)


@dataclass(frozen=True)
class PictureHeader:
    shape: tuple[int, ...]
    deep: bool  # more than 8 bits


def read_header(path: PathLike) -> PictureHeader:
    with image_files.opened(path) as file:
        return _header(file, Image.Image.getexif(file))  # PNG's own method decodes every pixel to find tags


def read_pixels(path: PathLike, shape: tuple[int, ...] | None = None) -> Array:
    """Reads the picture as a viewer shows it, and fits it to `shape` if there is one."""
    with image_files.opened(path) as file:
        header, whole_numbers = _header(file, file.getexif()), file.mode != "F"
        shape = shape or header.shape
        if _is_plain(file) and header.shape == shape:
            return np.asarray(file) / np.float32(255)
        least = _SPARE * max(shape[:2])
        file.draft(None, (least, least))
        picture = image_files.decoded(file)
    values = np.asarray(picture.reduce(max(max(picture.size) // least, 1)))
    try:
        if not header.deep:
            white = 255
        elif whole_numbers and values.min() >= 0 and values.max() <= 65535:
            white = 65535
        else:
            white = white_level(values.dtype, values.min(), values.max())
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    return fitted(standard(values[None], white)[0], shape)


def _is_plain(file: Image.Image) -> bool:
    """Whether its stored bytes are what a viewer shows."""
    upright = file.getexif().get(ExifTags.Base.Orientation, 1) == 1
    return upright and file.mode in ("L", "RGB") and "transparency" not in file.info


def _header(file: Image.Image, tags: Image.Exif) -> PictureHeader:
    width, height = file.size
    if file.format == "TIFF":  # some versions of Pillow have turned its size already
        width, height = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
    size = (width, height) if tags.get(ExifTags.Base.Orientation) in _SIDEWAYS else (height, width)
    return PictureHeader(size if _is_grey(file) else (*size, 3), image_files.is_deep(file))


def _is_grey(file: Image.Image) -> bool:
    if file.mode in ("P", "PA"):
        return not np.ptp(np.asarray(file.convert("RGBA"))[..., :3], axis=-1).any()
    return Image.getmodebase(file.mode) == "L"
