"""Shapes as small pictures, for the report to show without the models."""

import numpy as np
from PIL import Image
from torch import Tensor

from aerogen.shapes.aircraft.field import to_picture
from aerogen.shapes.kind import Array

_LONGEST_SIDE = 100


def tiles(kind: str, shapes: Tensor) -> Array:
    """(n, rows, columns) or (n, rows, columns, 3) bytes."""
    arrays = shapes.cpu().numpy()
    if kind == "aircraft":
        arrays = np.array([1 - to_picture(field, _LONGEST_SIDE) for field in arrays])
    pictures = [Image.fromarray(each) for each in np.round(255 * arrays.clip(0, 1)).astype(np.uint8)]
    for picture in pictures:
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.array([np.asarray(picture) for picture in pictures])
