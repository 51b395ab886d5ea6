"""Filling out a small collection of aircraft, so that a network learns aircraft and not just these few."""

from collections.abc import Callable

import numpy as np

from aerogen.datasets.variations import vary
from aerogen.shapes.kind import Array

_TRAINING_SHAPES = 10_000
_SMALL = 1000  # a collection of fewer is joined by as many generated aircraft
_RELATIVES = 2000


def filled_out(fields: Array, fleet: Callable[[int], Array], rng: np.random.Generator) -> tuple[Array, str]:
    """The fields to train on, and a sentence that says what was added."""
    if len(fields) >= _TRAINING_SHAPES:
        return fields, ""
    if len(fields) >= _SMALL:
        copies = vary(fields[:], _TRAINING_SHAPES - len(fields), rng=rng, strength=0.5)
        return np.concatenate([fields[:], copies]), f"Filled out with {len(copies)} smoothly warped copies."
    generated = fleet(_SMALL)
    parts = [fields[:], generated, vary(generated, 3 * _SMALL, rng=rng)]
    copies = vary(fields[:], _TRAINING_SHAPES - sum(map(len, parts)), rng=rng)
    return np.concatenate([*parts, copies]), (
        f"Filled out with {len(copies)} smoothly warped copies and {4 * _SMALL} generated aircraft. "
        "Samples and optima resemble your shapes alone."
    )


def relatives(fields: Array, rng: np.random.Generator) -> Array:
    """Copies close enough to count as the user's own, where those are too few to fit a density to."""
    return vary(fields[:], _RELATIVES, rng=rng, strength=0.6) if len(fields) < _SMALL else fields[:0]
