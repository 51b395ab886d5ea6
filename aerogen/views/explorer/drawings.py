"""Shapes in the forms that the page draws: flat, in three dimensions, or both."""

import base64
from typing import Any

import numpy as np
from pydantic_core import to_json

from aerogen.shapes.kind import Array, Shape


def sketch(shape: Shape) -> dict[str, Any] | None:
    """RGB `pixels`, or one or more `views`, each of closed curves. None if it has no flat view."""
    if (colours := shape.pixels()) is not None:
        height, width, _ = colours.shape
        return {"pixels": base64.b64encode(colours.tobytes()).decode(), "width": width, "height": height}
    if not shape.has_flat_view:
        return None
    views = shape.views(rough=True) or [shape.curves()]
    return {"views": [[curve.astype(float).round(6).tolist() for curve in view] for view in views]}


def packed(answer: dict[str, Any], mesh: tuple[Array, Array] | None) -> bytes:
    """JSON and any mesh in one response, so that one request draws a design.

    It holds the length of the JSON and the number of vertices, then the JSON, the coordinates and the faces.
    Every number takes four bytes, and the JSON is padded to a multiple of four.
    """
    text = to_json(answer, inf_nan_mode="null")
    text += b" " * (-len(text) % 4)
    vertices, faces = mesh or (np.zeros((0, 3)), np.zeros((0, 3)))
    counts = np.array([len(text), len(vertices)], "<u4").tobytes()
    return counts + text + vertices.astype("<f4").tobytes() + faces.astype("<u4").tobytes()
