"""A collection of images from named arrays: which hold pictures, which labels, and which the test split."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.datasets import lazy
from aerogen.datasets.collection import Collection
from aerogen.datasets.frame import common_frame
from aerogen.datasets.index import SPLITS
from aerogen.errors import InputError
from aerogen.shapes.image import pixels
from aerogen.shapes.kind import Array

_PICTURE_WORDS = {"x", "image", "images", "img", "imgs", "pictures", "data"}
_LABEL_WORDS = {"y", "label", "labels", "class", "classes", "target", "targets"}
_NARROWEST = 5  # pixels; a shorter axis holds channels or coordinates
_SCANNED_BLOCKS = 16  # of a set too large to scan whole for its range


def read_stacks(source: Path, arrays: Mapping[str, lazy.Rows], *, size: int | None = None) -> Collection:
    chosen = _picture_stacks(source, arrays)
    stacks = {f"{source}, array {name!r}": arrays[name] for name in chosen.values()}
    counts = [stack.shape[0] for stack in stacks.values()]
    images, notes = as_images(stacks, size=size)
    labels = {split: _labels(arrays, split, count) for split, count in zip(chosen, counts, strict=True)}
    labelled = None not in labels.values()
    unused = sorted(set(arrays) - {*chosen.values(), *(labels.values() if labelled else ())})
    prefixes = [f"{split}-" if len(chosen) > 1 else "" for split in chosen]
    return Collection(
        "image",
        tuple(
            f"{prefix}{row:05d}"
            for prefix, count in zip(prefixes, counts, strict=True)
            for row in range(count)
        ),
        images,
        np.repeat([split == "test" and len(chosen) > 1 for split in chosen], counts),
        labels=np.concatenate([_classes(arrays[name]) for name in labels.values() if name])
        if labelled
        else None,
        notes=notes + (f"These arrays are not used: {', '.join(unused[:10])}.",) * bool(unused),
    )


def as_images(stacks: Mapping[str, lazy.Rows], *, size: int | None) -> tuple[Any, tuple[str, ...]]:
    """Stacks of pictures, by what to call each in an error, as one array in our layout; and what changed."""
    parts = [_Stack(name, rows, _white_level(name, rows)) for name, rows in stacks.items()]
    shape, notes = common_frame([part.floats(slice(0, 1)).shape[1:] for part in parts], size)
    dtype = np.dtype(np.uint8 if all(part.rows.dtype.itemsize == 1 for part in parts) else np.float16)
    starts = np.cumsum([0, *(part.rows.shape[0] for part in parts)]).tolist()

    def joined(run: slice) -> Array:
        pieces = []
        for part, start, stop in zip(parts, starts, starts[1:], strict=False):
            first, count = max(run.start, start) - start, min(run.stop, stop) - max(run.start, start)
            for block in lazy.blocks((count, *part.rows.shape[1:])):
                pieces.append(part.read(slice(first + block.start, first + block.stop), shape, dtype))
        return np.concatenate(pieces)

    images = lazy.LazyArrays(lambda runs: list(map(joined, runs)), np.arange(starts[-1]), shape, dtype)
    return images.loaded_if_small(), notes


@dataclass(frozen=True, eq=False)
class _Stack:
    name: str
    rows: lazy.Rows
    white: int

    def read(self, run: slice, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        if (self.rows.shape[1:], self.rows.dtype, self.white) == (shape, dtype, 255) and dtype == np.uint8:
            return self.rows[run]
        pictures = self.floats(run)
        if pictures.shape[1:] != shape:
            pictures = np.stack([pixels.fitted(picture, shape) for picture in pictures])
        return pixels.as_bytes(pictures) if dtype == np.uint8 else pictures.astype(dtype)

    def floats(self, run: slice) -> Array:
        values = self.rows[run]
        if _level_of(self.name, values.dtype, values.min(), values.max()) > self.white:
            raise InputError(
                f"{self.name}: some pictures run to {values.max():.4g} and others to {self.white}."
            )
        return pixels.standard(values, self.white)


def _white_level(name: str, rows: lazy.Rows) -> int:
    """One scale serves a whole stack, so that a dark picture stays dark."""
    runs = list(lazy.blocks(rows.shape))
    if math.prod(rows.shape) * rows.dtype.itemsize > lazy.MOST_BYTES:
        runs = runs[:: len(runs) // _SCANNED_BLOCKS + 1]
    ranges = np.array([(block.min(), block.max()) for block in (rows[run] for run in runs)], dtype=float)
    return _level_of(name, rows.dtype, ranges.min(), ranges.max())


def _level_of(name: str, dtype: np.dtype[Any], low: float, high: float) -> int:
    try:
        return pixels.white_level(dtype, float(low), float(high))
    except InputError as error:
        raise InputError(f"{name}: {error}.") from None


def _picture_stacks(source: Path, arrays: Mapping[str, lazy.Rows]) -> dict[str, str]:
    """The name of each split's array of pictures, with the training split first."""
    names = [name for name, rows in arrays.items() if _is_stack(rows)]
    if not names:
        held = ", ".join(f"{name} {rows.shape}" for name, rows in list(arrays.items())[:10]) or "no arrays"
        raise InputError(
            f"{source} holds no array of pictures: it has {held}. Save numbers of shape "
            "(count, height, width), with any channel axis second or last."
        )
    if len(set(map(_split, names))) < len(names):
        names = [name for name in names if _words(name) & _PICTURE_WORDS] or names
    if len(set(map(_split, names))) < len(names):
        raise InputError(
            f"{source} holds several arrays that could be the pictures: {', '.join(names[:10])}. "
            "Keep one in a file of its own, or name it 'images'."
        )
    return {_split(name): name for name in sorted(names, key=lambda name: (_split(name) != "train", name))}


def _is_stack(rows: lazy.Rows) -> bool:
    if rows.dtype.kind not in "buif" or len(rows.shape) not in (3, 4) or not rows.shape[0]:
        return False
    try:
        axis = pixels.channel_axis(rows.shape[1:])
    except InputError:
        return False
    return min(rows.shape[1:3] if axis == -1 else rows.shape[-2:]) >= _NARROWEST


def _labels(arrays: Mapping[str, lazy.Rows], split: str, count: int) -> str | None:
    fitting = (name for name, rows in arrays.items() if rows.shape in ((count,), (count, 1)))
    return next((name for name in fitting if _words(name) & _LABEL_WORDS and _split(name) == split), None)


def _classes(rows: lazy.Rows) -> Array:
    values = rows[:].ravel()
    if values.dtype.kind in "SO":
        return np.char.decode(values.astype(bytes), "utf-8", "replace")
    return values.astype(np.int64) if values.dtype.kind in "bui" else values


def _words(name: str) -> set[str]:
    return set(re.findall(r"t10k|[a-z]+", name.lower()))


def _split(name: str) -> str:
    return next((split for word, split in SPLITS.items() if word in _words(name)), "train")
