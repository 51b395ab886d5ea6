"""A validation's stored scores, gathered over seeds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from aerogen.models.methods import METHODS
from aerogen.validation.folder import Folder, Manifest
from aerogen.validation.score import REAL, Entrant, Key, Score


@dataclass(frozen=True)
class Spread:
    """One number, over seeds."""

    mean: float
    low: float
    high: float
    seeds: int


@dataclass(frozen=True, eq=False)
class Results:
    folder: Path
    manifest: Manifest
    scores: dict[Key, Score]

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(path, Folder(path).manifest(), Folder(path).scores())

    @cached_property
    def entrants(self) -> list[Entrant]:
        found = {key.entrant for key in self.scores} - {REAL}
        return sorted(found, key=lambda entrant: (list(METHODS).index(entrant.method), entrant))

    @cached_property
    def numbers(self) -> dict[Entrant, dict[int, dict[str, float]]]:
        """By entrant, then seed, then name."""
        gathered: dict[Entrant, dict[int, dict[str, float]]] = {each: {} for each in (*self.entrants, REAL)}
        for key in sorted(self.scores, key=lambda key: key.seed):
            gathered[key.entrant].setdefault(key.seed, {}).update(self.scores[key].numbers)
        return gathered

    def spread(self, entrant: Entrant, name: str) -> Spread | None:
        values = [numbers[name] for numbers in self.numbers[entrant].values() if name in numbers]
        return Spread(float(np.mean(values)), min(values), max(values), len(values)) if values else None

    def spreads(self, name: str) -> dict[Entrant, Spread]:
        return {entrant: found for entrant in self.entrants if (found := self.spread(entrant, name))}

    def every(self, part: str) -> dict[Entrant, list[Score]]:
        """Each entrant's scores in that part, by seed."""
        keys = sorted((key for key in self.scores if key.part == part), key=lambda key: key.seed)
        found = {each: [self.scores[key] for key in keys if key.entrant == each] for each in self.numbers}
        return {entrant: scores for entrant, scores in found.items() if scores}

    def noted(self, name: str) -> dict[str, list[Entrant]]:
        """What the trainings say under that name, such as their devices, and which say it."""
        found: dict[str, list[Entrant]] = {}
        for entrant, scores in self.every("training").items():
            for note in sorted({score.notes[name] for score in scores} - {""}):
                found.setdefault(note, []).append(entrant)
        return found

    def first(self, part: str) -> dict[Entrant, Score]:
        return {entrant: scores[0] for entrant, scores in self.every(part).items()}
