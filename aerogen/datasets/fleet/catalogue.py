"""The types in the built-in fleet, their shares of it, and the data set that is drawn from them."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from aerogen.datasets.collection import Collection
from aerogen.datasets.fleet import combat, layouts, light, tailless, transports
from aerogen.datasets.fleet.components import Factors
from aerogen.datasets.fleet.side_views import with_heights
from aerogen.shapes.aircraft.airframe import Airframe
from aerogen.shapes.aircraft.heights import learned_array
from aerogen.shapes.aircraft.topview.distance_field import from_polygons
from aerogen.shapes.kind import Array

# Each type's planform, its heights and its share.
_CATALOGUE: dict[str, tuple[Callable[[Factors], Airframe], layouts.LayoutOf, float]] = {
    "airliner": (transports.airliner, layouts.airliner, 0.30),
    "freighter": (transports.freighter, layouts.freighter, 0.025),
    "regional-jet": (transports.regional_jet, layouts.rear_engined, 0.06),
    "business-jet": (transports.business_jet, layouts.rear_engined, 0.06),
    "turboprop": (transports.turboprop, layouts.turboprop, 0.11),
    "light": (light.single, layouts.light, 0.13),
    "light-twin": (light.twin, layouts.light, 0.04),
    "glider": (light.glider, layouts.glider, 0.025),
    "trainer": (combat.trainer, layouts.trainer, 0.05),
    "fighter": (combat.fighter, layouts.fighter, 0.11),
    "delta": (tailless.delta, layouts.tailless, 0.035),
    "canard": (tailless.canard, layouts.tailless, 0.035),
    "flying-wing": (tailless.flying_wing, layouts.flying_wing, 0.02),
}
TYPES = tuple(_CATALOGUE)
_THREADS = 3


@dataclass(frozen=True, eq=False)
class FleetAircraft:
    """A generated aircraft. It is about 1 long, and `factors` holds every number drawn for its top view.

    All types have the factors `span`, `aspect_ratio`, `sweep_deg`, `taper` and `fuselage_width`.
    """

    name: str
    type: str
    airframe: Airframe
    factors: dict[str, float]
    field: Array

    @property
    def array(self) -> Array:
        return learned_array(self.field, self.airframe)


def generate(
    count: int, *, rng: np.random.Generator, types: Iterable[str] | None = None
) -> list[FleetAircraft]:
    """Draw `count` aircraft of the given `types` (all by default), each type in proportion to its share."""
    names = TYPES if types is None else tuple(types)
    shares = np.array([_CATALOGUE[name][2] for name in names])
    drawn, upright = [], Factors(rng.spawn(1)[0])
    for _ in range(count):
        name, factors = str(rng.choice(names, p=shares / shares.sum())), Factors(rng)
        planform, layout, _ = _CATALOGUE[name]
        flat = planform(factors)
        airframe = with_heights(flat, layout(upright, factors.values), upright)
        drawn.append((name, flat, airframe, factors.values))
    # Most of the time goes on distances to the edge, which SciPy finds without holding the GIL.
    with ThreadPoolExecutor(_THREADS) as pool:
        fields = pool.map(lambda each: from_polygons(each[1].polygons(), pixels=360), drawn)
        return [
            FleetAircraft(f"{name}-{number:04d}", name, airframe, values, field)
            for number, ((name, _, airframe, values), field) in enumerate(zip(drawn, fields, strict=True))
        ]


def fleet_of(count: int) -> list[FleetAircraft]:
    """Returns `count` aircraft that are the same on every run, whatever the run's seed."""
    return generate(count, rng=np.random.default_rng(0))


def generated_fleet(count: int) -> Collection:
    aircraft = fleet_of(count)
    return Collection(
        "aircraft",
        tuple(each.name for each in aircraft),
        np.array([each.array for each in aircraft], dtype=np.float16),
        np.zeros(count, dtype=bool),
        labels=np.array([each.type for each in aircraft]),
        factors=shared_factors(aircraft),
    )


def shared_factors(aircraft: Sequence[FleetAircraft]) -> dict[str, Array]:
    """Returns the generating factors that all of these aircraft have."""
    names = set.intersection(*(set(each.factors) for each in aircraft))
    return {name: np.array([each.factors[name] for each in aircraft]) for name in sorted(names)}
