"""Writes the shapes that a study keeps, and reads them back exactly: each one's array and any record."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from aerogen.files import publishing
from aerogen.study.layout import ANCHOR, read_arrays

if TYPE_CHECKING:
    from aerogen.shapes.kind import Array, Kind, Shape

SHAPE, SHAPE_RECORD = "shape.npy", "shape.json"


def write_shape(folder: Path, shape: "Shape") -> None:
    import numpy as np

    with publishing(folder / SHAPE) as file:
        np.save(file, np.asarray(shape))
    if (record := shape.record) is not None:
        with publishing(folder / SHAPE_RECORD) as file:
            file.write_text(record, encoding="utf-8")


def read_shape(folder: Path, kind: "Kind") -> "Shape":
    """The shape in a trial's folder."""
    return kind.restored(*array_and_record(folder))


def array_and_record(folder: Path) -> tuple["Array", str | None]:
    path = folder / SHAPE_RECORD
    return read_arrays(folder / SHAPE)[""], path.read_text(encoding="utf-8") if path.exists() else None


def packed(shape: "Shape") -> dict[str, "Array"]:
    """Returns a shape as arrays for an .npz file."""
    import numpy as np

    record = shape.record
    return {"shape": np.asarray(shape)} | ({} if record is None else {"record": np.array(record.encode())})


def record_in(arrays: Mapping[str, "Array"]) -> str | None:
    return arrays["record"].item().decode() if "record" in arrays else None


def stored_baseline(folder: Path, kind: "Kind") -> "Shape":
    arrays = read_arrays(folder / ANCHOR)
    return kind.restored(arrays["shape"], record_in(arrays))
