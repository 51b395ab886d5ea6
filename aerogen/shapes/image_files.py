"""Opens picture files, for every kind of shape that reads them."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps

from aerogen.errors import InputError
from aerogen.files import PathLike, check_ordinary

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
MOST_PIXELS = 150_000_000  # an A0 sheet at 300 dots to the inch has 139 million

# Whatever a file is called, no other decoder sees it: Pillow would hand PostScript to Ghostscript.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_TOO_LARGE = f"it has, or claims to have, more than {MOST_PIXELS:,} pixels. Save it smaller"


@contextmanager
def opened(path: PathLike) -> Iterator[Image.Image]:
    """Opens a picture and reads only its header. Any error in decoding it becomes an `InputError`."""
    check_ordinary(Path(path))
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_FORMATS) as file,
        ):
            if file.width * file.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield file
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: {_TOO_LARGE}.") from None
    except (OSError, ValueError, SyntaxError, TypeError, EOFError, struct.error) as error:
        raise InputError(
            f"{path}: the picture is empty, damaged or cut short ({error}). Save it again as PNG."
        ) from error


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_PIXELS:
        raise InputError(_TOO_LARGE)


def is_deep(picture: Image.Image) -> bool:
    """Whether it is grey with more than 8 bits, which Pillow's other conversions would clip."""
    return picture.mode.startswith(("I", "F"))


def decoded(file: Image.Image) -> Image.Image:
    """Decodes the picture upright, as a viewer shows it: in mode F if it is deep, and otherwise RGBA."""
    ImageOps.exif_transpose(file, in_place=True)
    return file.convert("F" if is_deep(file) else "RGBA")
