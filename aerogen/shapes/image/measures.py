"""What can be measured of any picture. Each measure is finite, and varies smoothly with the pixels."""

import numpy as np

from aerogen.shapes.image import pixels
from aerogen.shapes.kind import Array

UNITS = {
    "brightness": "",
    "contrast": "",
    "coverage": "",
    "centre_x": "",
    "centre_y": "",
    "width": "",
    "height": "",
    "slant_deg": "deg",
    "symmetry": "",
}
# Differences from the background at which a pixel starts to count, and counts fully.
_FAINT, _SOLID = 0.05, 0.25


def measures(picture: Array) -> dict[str, float]:
    """Positions and sizes are the subject's, as shares of the frame from its top left corner.

    The subject is whatever differs from the border. Its width and height are those of the box with the same
    second moments.
    """
    grey = pixels.grey(picture)
    difference = np.atleast_3d(np.abs(picture - pixels.background(picture))).max(axis=-1).astype(float)
    subject = np.clip((difference - _FAINT) / (_SOLID - _FAINT), 0, 1)
    rows, columns = subject.shape
    (y, x), spread = _moments(subject)
    found = {
        "brightness": grey.mean(),
        "contrast": grey.std(),
        "coverage": subject.mean(),
        "centre_x": x / columns,
        "centre_y": y / rows,
        "width": np.sqrt(12 * spread[1, 1]) / columns,
        "height": np.sqrt(12 * spread[0, 0]) / rows,
        "slant_deg": np.degrees(np.arctan2(-spread[0, 1], spread[0, 0])),
        "symmetry": 1 - np.abs(subject - subject[:, ::-1]).sum() / max(2 * subject.sum(), 1e-9),
    }
    return {name: float(value) + 0.0 for name, value in found.items()}


def _moments(subject: Array) -> tuple[Array, Array]:
    """Centroid and covariance in pixels, with rows first. Each pixel is a square, not a point."""
    if not subject.any():
        return np.divide(subject.shape, 2), np.zeros((2, 2))
    places, weights = np.indices(subject.shape).reshape(2, -1) + 0.5, subject.ravel() / subject.sum()
    centre = places @ weights
    offsets = places - centre[:, None]
    return centre, (offsets * weights) @ offsets.T + np.eye(2) / 12
