"""How each kind of shape is learned: its network, its schedule, and how a small collection is filled out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aerogen.datasets.variations import vary
from aerogen.models.network import Network
from aerogen.models.step import Schedule
from aerogen.models.warped_template import WarpedTemplate
from aerogen.shapes.kind import Array
from aerogen.workflows.data import generated_fleet

_TRAINING_SHAPES = 10_000
_SMALL = 1000  # a collection of fewer aircraft is joined by as many generated ones
_DENSITY_SHAPES = 2000


@dataclass(frozen=True)
class Recipe:
    network: Callable[..., Network]
    latent: int
    schedule: Schedule
    filled_out: Callable[
        [Array, np.random.Generator], tuple[Array, str]
    ]  # and a sentence that says with what
    relatives: Callable[[Array, np.random.Generator], Array]  # close enough to count as the user's own


def _fill_out_aircraft(fields: Array, rng: np.random.Generator) -> tuple[Array, str]:
    if len(fields) >= _TRAINING_SHAPES:
        return fields, ""
    if len(fields) >= _SMALL:
        copies = vary(fields, _TRAINING_SHAPES - len(fields), rng=rng, strength=0.5)
        return np.concatenate([fields, copies]), f"Filled out with {len(copies)} smoothly warped copies."
    generated = generated_fleet(_SMALL).arrays
    parts = [fields, generated, vary(generated, 3 * _SMALL, rng=rng)]
    copies = vary(fields, _TRAINING_SHAPES - sum(map(len, parts)), rng=rng)
    return np.concatenate([*parts, copies]), (
        f"Filled out with {len(copies)} smoothly warped copies and {4 * _SMALL} generated aircraft. "
        "Samples and optima resemble your shapes alone."
    )


def _aircraft_relatives(fields: Array, rng: np.random.Generator) -> Array:
    return vary(fields, _DENSITY_SHAPES * (len(fields) < _SMALL), rng=rng, strength=0.6)


RECIPES = {
    "aircraft": Recipe(WarpedTemplate, 16, Schedule(40, 64, 3e-3), _fill_out_aircraft, _aircraft_relatives),
}
