"""What one round of the search leaves for the next, so that any process can take it up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from aerogen.search.domain import Probes
from aerogen.shapes.kind import Array

Thetas = dict[str, Array]  # each Gaussian process's last fit, by name


@dataclass(frozen=True)
class State:
    number: int  # of the trial that began the round
    probes: Probes
    radius: float
    thetas: Thetas

    def arrays(self) -> dict[str, Array]:
        return {
            "latents": self.probes.latents,
            "measures": self.probes.measures,
            "radius": np.array(self.radius),
            "processes": np.array(list(self.thetas), dtype=str),
            **{f"theta{index}": theta for index, theta in enumerate(self.thetas.values())},
        }

    @classmethod
    def from_arrays(cls, number: int, arrays: Mapping[str, Array]) -> Self:
        thetas = {str(name): arrays[f"theta{index}"] for index, name in enumerate(arrays["processes"])}
        return cls(number, Probes(arrays["latents"], arrays["measures"]), float(arrays["radius"]), thetas)
