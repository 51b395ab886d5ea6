"""A folder of named designs, each stored exactly: those that the user keeps, or those that were uploaded."""

import hashlib
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.shapes.kind import Kind, Shape
from aerogen.study.layout import damaged, read_json, write_json
from aerogen.study.stored_shapes import read_shape, write_shape

_RECORD, _VERSION = "design.json", 1
_LABEL = re.compile(r"[0-9a-f]{12}")


def label_of(shape: Shape) -> str:
    return hashlib.sha256(np.asarray(shape).tobytes() + (shape.record or "").encode()).hexdigest()[:12]


@dataclass(frozen=True)
class SavedDesigns:
    """Each design has a folder whose name, its label, is a digest of its shape."""

    folder: Path
    kind: Kind

    def names(self) -> dict[str, str]:
        """Each design's name by its label, the newest first."""
        labels = [path.parent.name for path in self.folder.glob(f"*/{_RECORD}")]
        records = {label: self._record(label) for label in labels if _LABEL.fullmatch(label)}
        newest = sorted(records, key=lambda label: -records[label]["time"])
        return {label: records[label]["name"] for label in newest}

    def save(self, shape: Shape, name: str, file: Path | None = None, *, label: str | None = None) -> str:
        """Returns its label. A shape that is here already takes the new name. `file` is the user's own."""
        folder = self.folder / (label or label_of(shape))
        write_shape(folder, shape)
        if file is not None:
            with publishing(folder / f"original{file.suffix.lower()}") as copy:
                shutil.copyfile(file, copy)
        write_json(folder / _RECORD, {"version": _VERSION, "name": name, "time": time.time()})
        return folder.name

    def read(self, label: str) -> tuple[Shape, Path | None]:
        """The shape, and any file of the user's that it was read from."""
        folder = self.folder / label
        return read_shape(folder, self.kind), next(folder.glob("original.*"), None)

    def remove(self, label: str) -> None:
        (self.folder / label / _RECORD).unlink()  # first, so that a kill leaves no half design listed
        shutil.rmtree(self.folder / label)

    def _record(self, label: str) -> dict[str, Any]:
        record = read_json(path := self.folder / label / _RECORD)
        if not isinstance(record, dict) or not record.keys() >= {"version", "name", "time"}:
            raise damaged(path, "it is not the record of a kept design")
        if record["version"] != _VERSION:
            raise InputError(f"{path} was written by a later version of aerogen. Upgrade aerogen to open it.")
        return record
