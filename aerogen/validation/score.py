"""What one experiment found for one model, and the small file that keeps it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from aerogen import hdf5
from aerogen.shapes.kind import Array

VERSION = 1


@dataclass(frozen=True, order=True)
class Entrant:
    """A row of the report. A method that evolves enters once for each fitness."""

    method: str
    fitness: str = ""

    def __str__(self) -> str:
        return f"{self.method} ({self.fitness} fitness)" if self.fitness else self.method

    @property
    def slug(self) -> str:
        return f"{self.method}.{self.fitness}" if self.fitness else self.method


REAL = Entrant("held-out shapes")  # stands in a model's place where the data give a level to compare with


@dataclass(frozen=True)
class Key:
    entrant: Entrant
    seed: int
    part: str


@dataclass(frozen=True, eq=False)
class Score:
    numbers: dict[str, float] = field(default_factory=dict)  # the columns of results.csv
    arrays: dict[str, Array] = field(default_factory=dict)  # for the report's figures
    notes: dict[str, str] = field(default_factory=dict)

    def write(self, key: Key, path: Path) -> None:
        with hdf5.writing(path, "score", VERSION) as file:
            file.attrs["score"] = json.dumps(
                {"key": asdict(key), "numbers": self.numbers, "notes": self.notes}
            )
            for name, values in self.arrays.items():
                file.create_dataset(name, data=values, compression="gzip")

    @classmethod
    def read(cls, path: Path) -> tuple[Key, Self]:
        with hdf5.reading(path, "score", VERSION) as file:
            fields = json.loads(file.attrs["score"])
            arrays = {name: values[()] for name, values in file.items()}
        key = fields.pop("key")
        return Key(Entrant(**key.pop("entrant")), **key), cls(arrays=arrays, **fields)
