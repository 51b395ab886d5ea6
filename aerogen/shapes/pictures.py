"""Opening picture files, for every kind that reads them."""

from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from aerogen.errors import InputError
from aerogen.files import PathLike

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


@contextmanager
def opened(path: PathLike) -> Iterator[Image.Image]:
    """The file with only its header read. Whatever goes wrong in decoding it becomes an `InputError`."""
    try:
        with Image.open(path) as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path}: the picture is empty, damaged, cut short or too large ({error}). Save it again as PNG."
        ) from error


def is_deep(picture: Image.Image) -> bool:
    """Whether it is grey with more than 8 bits, which Pillow's other conversions would clip."""
    return picture.mode.startswith(("I", "F"))


def decoded(file: Image.Image) -> Image.Image:
    """The right way up, as a viewer shows it: in mode F if it is deep, and otherwise RGBA."""
    picture = ImageOps.exif_transpose(file)
    return picture.convert("F" if is_deep(picture) else "RGBA")
