"""The generated fleet as a collection."""

from collections.abc import Sequence

import numpy as np

from aerogen.datasets import fleet
from aerogen.datasets.collection import Collection
from aerogen.shapes.kind import Array


def fleet_of(count: int) -> list[fleet.FleetAircraft]:
    """The same aircraft on every run, whatever the run's seed."""
    return fleet.generate(count, rng=np.random.default_rng(0))


def generated_fleet(count: int) -> Collection:
    aircraft = fleet_of(count)
    return Collection(
        "aircraft",
        tuple(each.name for each in aircraft),
        np.array([each.field for each in aircraft], dtype=np.float16),
        np.zeros(count, dtype=bool),
        labels=np.array([each.type for each in aircraft]),
        factors=shared_factors(aircraft),
    )


def shared_factors(aircraft: Sequence[fleet.FleetAircraft]) -> dict[str, Array]:
    """The generating factors that every one of them has."""
    names = set.intersection(*(set(each.factors) for each in aircraft))
    return {name: np.array([each.factors[name] for each in aircraft]) for name in sorted(names)}
