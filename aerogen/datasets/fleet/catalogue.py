"""The types in the fleet, their shares of it, and drawing from them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from aerogen.datasets.fleet import combat, light, tailless, transports
from aerogen.datasets.fleet.factors import Factors
from aerogen.errors import InputError, unknown
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.field import from_polygons
from aerogen.shapes.kind import Array

_CATALOGUE: dict[str, tuple[Callable[[Factors], Airframe], float]] = {
    "airliner": (transports.airliner, 0.30),
    "freighter": (transports.freighter, 0.025),
    "regional-jet": (transports.regional_jet, 0.06),
    "business-jet": (transports.business_jet, 0.06),
    "turboprop": (transports.turboprop, 0.11),
    "light": (light.single, 0.13),
    "light-twin": (light.twin, 0.04),
    "glider": (light.glider, 0.025),
    "trainer": (combat.trainer, 0.05),
    "fighter": (combat.fighter, 0.11),
    "delta": (tailless.delta, 0.035),
    "canard": (tailless.canard, 0.035),
    "flying-wing": (tailless.flying_wing, 0.02),
}
TYPES = tuple(_CATALOGUE)
_THREADS = 3


@dataclass(frozen=True, eq=False)
class FleetAircraft:
    """A generated aircraft. Its fuselage is 1 long, and `factors` holds every number drawn to make it.

    All types have the factors `span`, `aspect_ratio`, `sweep_deg`, `taper` and `fuselage_width`.
    """

    name: str
    type: str
    airframe: Airframe
    factors: dict[str, float]
    field: Array


def generate(
    count: int, *, rng: np.random.Generator, types: Iterable[str] | None = None
) -> list[FleetAircraft]:
    """Draw `count` aircraft of the given `types` (all by default), each type in proportion to its share."""
    names = TYPES if types is None else tuple(types)
    if not names:
        raise InputError(f"The fleet needs at least one aircraft type. Choose from: {', '.join(TYPES)}.")
    for name in names:
        if name not in _CATALOGUE:
            raise unknown("aircraft type", name, TYPES)
    shares = np.array([_CATALOGUE[name][1] for name in names])
    drawn = []
    for _ in range(count):
        name, factors = str(rng.choice(names, p=shares / shares.sum())), Factors(rng)
        drawn.append((name, _CATALOGUE[name][0](factors), factors.values))
    # Most of the time goes on distances to the edge, which SciPy finds without holding the interpreter.
    with ThreadPoolExecutor(_THREADS) as pool:
        fields = pool.map(lambda each: from_polygons(each[1].polygons(), pixels=360), drawn)
        return [
            FleetAircraft(f"{name}-{number:04d}", name, airframe, values, field)
            for number, ((name, airframe, values), field) in enumerate(zip(drawn, fields, strict=True))
        ]
