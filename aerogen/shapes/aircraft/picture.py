"""Reading an aircraft's top view from a picture."""

import numpy as np
from PIL import Image

from aerogen.errors import ShapeError, unknown
from aerogen.files import PathLike
from aerogen.shapes.aircraft import heading, silhouette
from aerogen.shapes.aircraft.ink import covered
from aerogen.shapes.kind import Array
from aerogen.shapes.pictures import decoded, is_deep, opened

QUARTER_TURNS = {"up": 0, "right": 1, "down": 2, "left": 3}  # anticlockwise, to bring the nose up

_MOST_PIXELS = 2400  # along a side; larger pictures are reduced
_SYMMETRIC = 0.87
_UPRIGHT_DEG = 10
_NOSE_DOWN = -0.25  # the votes against the convention that overrule it
_ADVICE = "Say where its nose points with --nose up, down, left or right"


def read_picture(path: PathLike, *, nose: str | None = None) -> Array:
    """The field of one aircraft seen from above on a plain background.

    `nose` is where its nose points: "up", "down", "left" or "right". Without it the nose is taken to be up,
    unless the shape says otherwise.
    """
    if nose is not None and nose not in QUARTER_TURNS:
        raise unknown("--nose for a picture", nose, QUARTER_TURNS)
    channels = _channels(path)
    try:
        return silhouette.to_field(_nose_up(silhouette.tidied(covered(channels)), nose))
    except ShapeError as error:
        raise ShapeError(f"{path}: {error}.") from None


def _channels(path: PathLike) -> Array:
    """(channels, rows, columns), as a viewer shows it: brightness, and any colour and opacity."""
    with opened(path) as file:
        picture = decoded(file)
    deep = is_deep(picture)
    picture = picture if deep else picture.convert("RGBa")
    picture = picture.reduce(-(-max(picture.size) // _MOST_PIXELS))
    bands = picture.split()
    if not deep:  # RGBa is multiplied by opacity, so that hidden colours do not count
        bands = (*Image.merge("RGB", bands[:3]).convert("YCbCr").split(), bands[3])
    return np.stack([np.asarray(band, dtype=np.float32) for band in bands])


def _nose_up(mask: Array, nose: str | None) -> Array:
    """A picture that looks nose-down is refused, not turned: it could be a canard with its nose up."""
    mask = np.rot90(mask, QUARTER_TURNS[nose or "up"])
    line = silhouette.mirror_line(mask)
    if line.match < _SYMMETRIC:
        raise ShapeError(
            "it is not symmetric about any line, whatever --nose says. Show one whole aircraft from straight "
            "above, on a plain background and with no shadow"
        )
    mask = silhouette.upright(mask, line)
    if nose is not None:
        if abs(line.angle_deg) > 45:
            raise ShapeError(f"it does not lie along the direction of --nose {nose}. {_ADVICE}")
        return mask
    found = heading.of_top_view(mask)
    if abs(line.angle_deg) < _UPRIGHT_DEG:
        if found.lean < _NOSE_DOWN:
            raise ShapeError(f"it seems to be nose down. {_ADVICE}")
        return mask
    if not found.clear:
        raise ShapeError(f"it is not nose up, and either end could be its nose. {_ADVICE}")
    return mask if found.lean > 0 else mask[::-1, ::-1]
