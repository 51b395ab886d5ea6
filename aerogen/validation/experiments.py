"""The experiments by name: the models that each needs, and the data and methods that it suits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from aerogen.datasets.collection import Collection
from aerogen.errors import unknown
from aerogen.space.design_space import DesignSpace
from aerogen.validation import curvature, generation, latents, reconstruction
from aerogen.validation.bench import Bench
from aerogen.validation.score import Score


@dataclass(frozen=True)
class Part:
    """One score of one model."""

    name: str
    score: Callable[[DesignSpace, Bench, np.random.Generator], Score]
    latent: int | None = None  # with `corruption`, how its model differs from the method's usual one
    corruption: str | None = None
    every_seed: bool = True
    suits_pca: bool = True  # which has no posterior and no training


def _restoring(*corruptions: str) -> tuple[Part, ...]:
    return tuple(
        Part(name, reconstruction.restoration, corruption=name, suits_pca=False) for name in corruptions
    )


EXPERIMENTS = {
    "reconstruction": (Part("reconstruction", reconstruction.reconstruction),),
    "samples": (Part("samples", generation.samples),),
    "disentanglement": (Part("disentanglement", latents.disentanglement),),
    "factors": (Part("factors", latents.factors),),
    "tsne": (Part("tsne", latents.tsne, every_seed=False),),
    "likelihood": (Part("likelihood", generation.likelihood, suits_pca=False),),
    "outliers": (Part("outliers", reconstruction.outliers),),
    "metric": (Part("metric", curvature.metric),),
    "two-latents": (Part("two-latents", latents.plane, latent=2, every_seed=False),),
    "denoising": _restoring("noise-10", "noise-25", "noise-40"),
    "hole": _restoring("hole"),
    "paths": (Part("paths", curvature.paths, every_seed=False, suits_pca=False),),
}
QUICK = tuple(name for name in EXPERIMENTS if name not in ("two-latents", "denoising", "hole", "paths"))
_SETS = {"quick": QUICK, "all": tuple(EXPERIMENTS)}


def named(names: Iterable[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        if name not in EXPERIMENTS and name not in _SETS:
            raise unknown("experiment", name, [*EXPERIMENTS, *_SETS])
        chosen += _SETS.get(name, [name])
    return list(dict.fromkeys(chosen))


def parts_of(names: Iterable[str], latent: int) -> list[Part]:
    parts = [part for name in names for part in EXPERIMENTS[name]]
    return [replace(part, latent=None) if part.latent == latent else part for part in parts]


def unsuited(shapes: Collection, latent: int, *, outliers: bool) -> dict[str, str]:
    """The experiments that cannot be run, each with the reason."""
    reasons: dict[str, str] = {}
    if shapes.kind != "image":
        reason = f"it is defined on the pixels of pictures, and these are {shapes.kind} shapes"
        reasons |= dict.fromkeys(("likelihood", "denoising", "hole"), reason)
    if not shapes.factors:
        reasons["factors"] = "the numbers that generated these shapes are not known, as the fleet's are"
    if not outliers:
        reasons["outliers"] = "no second set of shapes was given with --outliers"
    if latent <= 2:
        reasons["tsne"] = "it is for more than two latents"
    return reasons
