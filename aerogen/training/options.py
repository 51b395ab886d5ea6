"""The options of training, which are checked before it starts."""

import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from aerogen.errors import InputError, unknown
from aerogen.training.methods import DEFAULT_METHOD, METHODS

CHOICES: dict[str, Collection[str]] = {
    "method": METHODS,
    "preset": ("paper",),
    "network": ("dense", "conv-dense", "conv"),
    "fitness": ("paper", "held-out"),
    "reconstruction": ("gaussian", "cross-entropy", "squared"),
    "transform": ("affine", "decomposed", "exponential"),
    "precision": ("single", "mixed"),
}
_LEAST = {"latent": 1, "epochs": 1, "batch": 1, "seed": 0}


@dataclass(frozen=True)
class TrainingOptions:
    """An option left as None is set by the kind, the method and the preset. See docs/training.md."""

    method: str = DEFAULT_METHOD
    preset: str | None = None
    latent: int | None = None
    epochs: int | None = None
    seconds: float | None = None
    batch: int | None = None
    learning_rate: float | None = None
    fitness: str = "paper"
    network: str | None = None
    reconstruction: str | None = None
    corruption: str | None = None
    transform: str | None = None
    seed: int = 0
    precision: str | None = None

    @classmethod
    def checked(cls, options: dict[str, Any]) -> "TrainingOptions":
        known = [option.name for option in fields(cls)]
        for name, value in options.items():
            if name not in known:
                raise unknown("training option", name, known)
            check_option(name, value)
        chosen = cls(**{name: value for name, value in options.items() if value is not None})
        method = METHODS[chosen.method]
        if chosen.transform and not method.posed:
            posed = " or ".join(name for name, each in METHODS.items() if each.posed)
            raise InputError(f"transform is an option of the {posed} method: {method.name} has no pose.")
        if method.posed and chosen.latent == 1:
            raise InputError(f"{method.name} needs at least 2 latents, one for appearance and one for pose.")
        return chosen


def check_option(name: str, value: Any) -> None:
    """None is always allowed, and stands for the default."""
    if value is None:
        return
    if name in CHOICES and str(value) not in CHOICES[name]:
        raise unknown(name, str(value), CHOICES[name])
    if name in _LEAST and not (isinstance(value, Integral) and int(value) >= _LEAST[name]):
        raise InputError(f"{name} must be a whole number of at least {_LEAST[name]}, not {value!r}.")
    if name in ("seconds", "learning_rate") and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"{name} must be a positive number, not {value!r}.")
