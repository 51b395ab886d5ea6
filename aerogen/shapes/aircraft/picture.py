"""Reading an aircraft's top view from a picture."""

import numpy as np
from PIL import Image

from aerogen.files import PathLike
from aerogen.shapes.aircraft.field import from_picture
from aerogen.shapes.kind import Array

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")


def read_picture(path: PathLike, *, nose: str | None = None) -> Array:
    grey = np.asarray(Image.open(path).convert("L")) / 255
    return from_picture(np.abs(grey - grey[0, 0]))
