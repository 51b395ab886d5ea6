"""Arrays that stay on disk, for sets larger than memory."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np

from aerogen.errors import InputError
from aerogen.shapes.kind import Array

MOST_BYTES = 2**30  # a larger set is not read into memory
_BLOCK_VALUES = 2**23


class Rows(Protocol):
    """Anything that gives a run of its rows for a slice, as an array does."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> Any: ...

    def __getitem__(self, run: slice, /) -> Array: ...


@dataclass(frozen=True)
class Hdf5Rows:
    """The file is opened for each read, so that this can be forked and pickled."""

    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: Any

    def __getitem__(self, run: slice) -> Array:
        return self.runs([run])[0]

    def runs(self, runs: list[slice]) -> list[Array]:
        try:
            with h5py.File(self.path, "r", locking=False) as file:
                stored = file[self.name]
                return [stored[run] for run in runs]
        except (OSError, KeyError) as error:
            raise InputError(f"{self.path} is damaged, or was moved while in use: {error}") from error


@dataclass(frozen=True)
class FlatRows:
    """Rows that lie one after another in a file, from `offset` bytes on."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: Any
    owner: object = None  # a temporary folder, which lasts as long as these rows do

    def __getitem__(self, run: slice) -> Array:
        start, stop, _ = run.indices(self.shape[0])
        values = math.prod(self.shape[1:])
        offset = self.offset + start * values * self.dtype.itemsize
        flat = np.fromfile(self.path, self.dtype, (stop - start) * values, offset=offset)
        return flat.reshape(-1, *self.shape[1:])


@dataclass(frozen=True, eq=False)
class LazyArrays:
    """Stands in for an (n, ...) array. Rows in any order are read as the fewest rising runs."""

    read: Callable[[list[slice]], list[Array]]
    rows: Array  # (n,) the stored row that each of ours is
    row_shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def over(cls, source: Rows) -> "LazyArrays":
        read = source.runs if isinstance(source, Hdf5Rows) else lambda runs: [source[run] for run in runs]
        return cls(read, np.arange(source.shape[0]), source.shape[1:], source.dtype)

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.row_shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int | slice | Array | list[int]) -> Array:
        rows = self.rows[index]
        wanted, order = np.unique(rows, return_inverse=True)
        if not len(wanted):
            return np.empty((0, *self.row_shape), self.dtype)
        breaks = np.flatnonzero(np.diff(wanted) > 1)
        starts, stops = wanted[np.r_[0, breaks + 1]].tolist(), (wanted[np.r_[breaks, -1]] + 1).tolist()
        found = np.concatenate(self.read(list(map(slice, starts, stops))))
        return found if np.array_equal(wanted, rows) else found[order.reshape(np.shape(rows))]

    def take(self, indices: Array | slice) -> "LazyArrays":
        return replace(self, rows=self.rows[indices])

    def loaded_if_small(self) -> "Array | LazyArrays":
        if self.nbytes > MOST_BYTES:
            return self
        arrays = np.empty(self.shape, self.dtype)
        for block in blocks(self.shape):
            arrays[block] = self[block]
        return arrays


def blocks(shape: tuple[int, ...]) -> Iterator[slice]:
    """Runs of rows that cover an array of this shape, each small enough to convert in memory."""
    step = max(_BLOCK_VALUES // math.prod(shape[1:]), 1)
    return (slice(start, min(start + step, shape[0])) for start in range(0, shape[0], step))
