"""Shapes of one kind as arrays, and the HDF5 file that holds them ready for training."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from aerogen import hdf5
from aerogen.shapes.kind import Array

VERSION = 1
SUFFIXES = (".h5", ".hdf5")


@dataclass(frozen=True, eq=False)
class Collection:
    kind: str
    names: tuple[str, ...]
    arrays: Array  # (n, ...)
    test: Array  # (n,) true for those that the user set aside
    skipped: tuple[str, ...] = ()  # a sentence for each file that was left out

    def held_out(self, rng: np.random.Generator) -> Array:
        """(n,) true for those to keep from training: the user's choice, or else a tenth, up to 100."""
        if self.test.any():
            return self.test
        count = len(self.names)
        return rng.permutation(count) < min(round(count / 10), 100)

    def save(self, path: Path) -> None:
        with hdf5.writing(path, "data set", VERSION) as file:
            file.attrs["kind"] = self.kind
            file.create_dataset("names", data=list(self.names), dtype=h5py.string_dtype())
            chunks = (1, *self.arrays.shape[1:])
            file.create_dataset("arrays", data=self.arrays, chunks=chunks, compression="gzip", shuffle=True)
            file["test"] = self.test

    @classmethod
    def open(cls, path: Path) -> "Collection":
        with hdf5.reading(path, "data set", VERSION) as file:
            return cls(
                file.attrs["kind"], tuple(file["names"].asstr()[()]), file["arrays"][()], file["test"][()]
            )


def kind_in(path: Path) -> str:
    """The kind of a stored collection, without reading its shapes."""
    with hdf5.reading(path, "data set", VERSION) as file:
        return str(file.attrs["kind"])
