"""The training methods. They share one loop, and differ in how the loss's weights start and evolve."""

from dataclasses import dataclass

from aerogen.errors import unknown
from aerogen.models.evolution import Evolution


@dataclass(frozen=True)
class Method:
    name: str
    alpha: tuple[float, float]  # the range that its first value is drawn from
    lambda_: tuple[float, float]
    evolution: Evolution


# The ranges are those of Emm and Zhang's Table 2.
METHODS = {method.name: method for method in [Method("sa-einfovae", (-0.4, 0.4), (25, 150), Evolution())]}
DEFAULT_METHOD = "sa-einfovae"


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]
