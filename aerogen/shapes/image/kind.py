"""The image kind: any grey or colour pictures."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.shapes import pictures
from aerogen.shapes.image import measures, pixels
from aerogen.shapes.image.picture import Picture
from aerogen.shapes.image.reading import read_pixels
from aerogen.shapes.kind import Array, Kind


@dataclass(frozen=True)
class ImageKind(Kind):
    """`shape` is a model's, (H, W) or (H, W, 3). Without one, each picture keeps its own."""

    shape: tuple[int, ...] | None = None

    @property
    def name(self) -> str:
        return "image"

    @property
    def suffixes(self) -> tuple[str, ...]:
        return pictures.SUFFIXES

    @property
    def formats(self) -> tuple[str, ...]:
        return ("png",)

    @property
    def units(self) -> dict[str, str]:
        return dict(measures.UNITS)

    @property
    def error_name(self) -> str:
        return "squared error per pixel"

    def for_arrays(self, shape: tuple[int, ...]) -> Self:
        return replace(self, shape=tuple(map(int, shape)))

    def configured(self, **settings: Any) -> Self:
        for name, value in settings.items():
            if value is not None:
                raise InputError(
                    f"Images have no setting {name!r}. Leave it out; or, to read pictures as top views of "
                    "aircraft, train with --kind aircraft."
                )
        return self

    def read(self, path: PathLike) -> Picture:
        if Path(path).suffix.lower() not in self.suffixes:
            raise InputError(
                f"Cannot read {path} as an image. Convert it to one of {', '.join(self.suffixes)}."
            )
        return Picture(read_pixels(path, self.shape))

    def from_array(self, array: Array) -> Picture:
        """Values run from 0 to 1 or to 255 (always, in uint8). Any channel axis is first or last."""
        try:
            values = np.asarray(array)
            if values.dtype.kind not in "buif":
                raise InputError(f"it holds {values.dtype.name}, not numbers")
            pixels.channel_axis(values.shape)
            low, high = float(values.min()), float(values.max())
            white = 255 if values.dtype == np.uint8 else pixels.white_level(values.dtype, low, high)
        except ValueError as error:
            raise InputError(f"This array is not an image: {error}.") from None
        picture = pixels.standard(values[None], white)[0]
        if self.shape not in (None, picture.shape):
            raise InputError(
                f"This model's images are of shape {self.shape}, not {values.shape}. Resize the array, or "
                "save it as a picture and pass its path: files are fitted to the model."
            )
        return Picture(picture)

    def tidied(self, array: Array) -> Array:
        return np.clip(array, 0, 1)

    def changes(self, arrays: Array) -> Array:
        return np.linalg.norm(np.diff(arrays.reshape(len(arrays), -1), axis=0), axis=1)

    def fit_error(self, shapes: Array, reconstructions: Array) -> Array:
        squares = np.square(np.subtract(shapes, reconstructions, dtype=np.float32))
        return squares.mean(axis=tuple(range(1, squares.ndim)), dtype=float)
