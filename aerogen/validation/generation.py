"""Experiments on a model as a generator: its samples, and the likelihood that it gives held-out shapes."""

import numpy as np
import torch
from torch import Tensor

from aerogen.shapes.kind import measures_of
from aerogen.space.design_space import DesignSpace
from aerogen.validation.batches import as_latents, decoded, decoding, normal
from aerogen.validation.bench import Bench
from aerogen.validation.likelihood import bits_per_dimension, fitted_table
from aerogen.validation.quality import sample_quality
from aerogen.validation.score import Score
from aerogen.validation.tiles import tiles

_MOST_COMPARED = 5000
_FEWEST_SAMPLES = 1000  # several sets are drawn where the held-out shapes are fewer
_SHOWN = 30
_CHECKED = 100


def samples(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    """Each set of samples is as large as the set of real shapes in `real_quality`, so their biases agree."""
    assert bench.classifier is not None
    network, reference = space.network, bench.classifier.features(bench.learned.some(_MOST_COMPARED))
    size = len(bench.held_out.rows(_MOST_COMPARED))
    count = size * max(1, _FEWEST_SAMPLES // size)
    sources = {
        "density": as_latents(space.density.sample(count, rng), network),
        "prior": normal(network, count, rng=rng),
    }
    numbers: dict[str, float] = {}
    pictures = {}
    for source, latents in sources.items():
        features = torch.cat([bench.classifier.features(shapes) for shapes in decoding(network, latents)])
        sets = [sample_quality(reference, each) for each in features.split(size)]
        numbers |= {f"{source}_{name}": float(np.mean([each[name] for each in sets])) for name in sets[0]}
        pictures[source] = tiles(bench.kind.name, decoded(network, latents[:_SHOWN]))
        if bench.kind.name != "image":
            numbers[f"{source}_valid"] = _valid_share(space, latents[:_CHECKED])
    return Score(numbers, pictures)


def real_quality(bench: Bench) -> Score:
    """What held-out shapes score as if they were samples, and how well the classifier knows them."""
    assert bench.classifier is not None
    sides = (bench.learned, bench.held_out)
    quality = sample_quality(*(bench.classifier.features(side.some(_MOST_COMPARED)) for side in sides))
    numbers = {
        f"{source}_{name}": value for source in ("density", "prior") for name, value in quality.items()
    }
    if bench.learned.labels is not None:
        guesses = np.unique(bench.learned.labels)[
            bench.classifier.classes(bench.held_out.shapes).cpu().numpy()
        ]
        numbers["classifier_accuracy"] = float(np.mean(guesses == bench.held_out.labels))
    pictures = tiles(bench.kind.name, bench.held_out.some(_SHOWN))
    return Score(numbers, {"density": pictures, "prior": pictures})


def likelihood(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    table = fitted_table(space.network, bench.learned.some(5000, values=2**22), rng)
    pictures = bench.held_out.some(1000, values=2**20)
    return Score({"bits_per_dimension": bits_per_dimension(space.network, table, pictures, rng)})


def _valid_share(space: DesignSpace, latents: Tensor) -> float:
    return sum(bool(measures_of(shape)) for shape in space.decode(latents)) / len(latents)
