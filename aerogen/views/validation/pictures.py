"""Small pictures joined into one, inside the page."""

import base64
import io

import numpy as np
from PIL import Image

from aerogen.shapes.kind import Array

_LEAST_SIDE = 56  # smaller tiles are enlarged without smoothing, which a browser would add


def mosaic(tiles: Array, columns: int = 10) -> str:
    """A data address of (n, rows, columns, ...) bytes, set in rows."""
    spare = np.full((-len(tiles) % columns, *tiles.shape[1:]), 255, dtype=np.uint8)
    grid = np.concatenate([tiles, spare]).reshape(-1, columns, *tiles.shape[1:])
    picture = Image.fromarray(np.concatenate([np.concatenate(row, axis=1) for row in grid]))
    zoom = -(-_LEAST_SIDE // max(tiles.shape[1:3]))
    file = io.BytesIO()
    picture.resize((zoom * picture.width, zoom * picture.height), Image.Resampling.NEAREST).save(file, "png")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
