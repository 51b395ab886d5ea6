"""Drawing an aircraft's generating factors, and remembering them by name."""

import numpy as np


class Factors:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.values: dict[str, float] = {}

    def __call__(self, name: str, low: float, high: float, *, at: float | None = None) -> float:
        """A value between the limits, somewhat likelier in the middle.

        `at` (0 to 1) draws it towards that part of the range, which is how factors are correlated.
        """
        share = self._rng.beta(1.5, 1.5)
        if at is not None:
            share = 0.65 * at + 0.35 * share
        self.values[name] = float(low + (high - low) * share)
        return self.values[name]

    def trait(self, name: str) -> float:
        """A value from 0 to 1 for several factors to share through `at`, likelier at its ends."""
        self.values[name] = float(self._rng.beta(0.9, 0.9))
        return self.values[name]

    def chance(self, name: str, probability: float) -> bool:
        self.values[name] = float(self._rng.random() < probability)
        return bool(self.values[name])
