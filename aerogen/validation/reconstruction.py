"""Experiments on how well held-out shapes come back: whole, damaged, and among outliers."""

import math

import numpy as np
import torch
from torch import Tensor

from aerogen.models.corruption import corruption_named
from aerogen.shapes.kind import Array
from aerogen.space.design_space import DesignSpace
from aerogen.validation.batches import active, decoded, encoded, rebuilt
from aerogen.validation.bench import Bench
from aerogen.validation.score import Score
from aerogen.validation.tiles import tiles

_DRAWS = 4000


def reconstruction(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    side, network = bench.held_out, space.network
    latents = encoded(network, side.shapes)[0]
    errors = bench.kind.fit_error(side.shapes.cpu().numpy(), decoded(network, latents).cpu().numpy())
    numbers = {"error": float(errors.mean()), "active_latents": int(active(latents).sum())}
    if side.labels is not None:
        numbers |= class_errors(errors, side.labels, rng)
    pictures = {"inputs": side.shown, "outputs": rebuilt(network, side.shown)}
    return Score(numbers, {name: tiles(bench.kind.name, shapes) for name, shapes in pictures.items()})


def class_errors(errors: Array, labels: Array, rng: np.random.Generator) -> dict[str, float]:
    """Each class's mean, and what the average would be if only one shape of each class were scored."""
    classes = {label: errors[labels == label] for label in np.unique(labels)}
    draws = np.mean([rng.choice(each, _DRAWS) for each in classes.values()], axis=0)
    low, high = np.percentile(draws, [5, 95]).tolist()
    return {
        "one_each_first": float(np.mean([each[0] for each in classes.values()])),
        "one_each_p5": low,
        "one_each_p95": high,
    } | {f"error_class_{label}": float(each.mean()) for label, each in classes.items()}


def restoration(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    """Of a model that was trained to undo a corruption. A hole is scored on its own pixels alone."""
    name, side = space.training["corruption"], bench.held_out

    def damaged(shapes: Tensor) -> Tensor:
        return corruption_named(name)(shapes.cpu(), torch.Generator().manual_seed(0)).to(shapes.device)

    everywhere = torch.ones_like(side.shapes[:1])
    scored = damaged(everywhere)[0] == 0 if name == "hole" else everywhere[0] == 1
    inputs, column = damaged(side.shapes), name.replace("-", "_")
    numbers = {
        f"psnr_{column}": psnr(side.shapes[:, scored], rebuilt(space.network, inputs)[:, scored]),
        f"psnr_{column}_input": psnr(side.shapes[:, scored], inputs[:, scored]),
    }
    pictures = {"inputs": damaged(side.shown), "outputs": rebuilt(space.network, damaged(side.shown))}
    return Score(numbers, {name: tiles(bench.kind.name, shapes) for name, shapes in pictures.items()})


def psnr(clean: Tensor, restored: Tensor) -> float:
    """Decibels, of the squared error over all the pictures together. White is 1."""
    return -10 * math.log10(max(float((clean - restored).square().mean()), 1e-10))


def outliers(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    assert bench.outliers is not None
    usual, unusual = (
        (side.shapes - rebuilt(space.network, side.shapes)).square().flatten(1).mean(dim=1).cpu().numpy()
        for side in (bench.held_out, bench.outliers)
    )
    area, curve = roc(usual, unusual)
    return Score({"outlier_auc": area}, {"roc": curve})


def roc(usual: Array, unusual: Array) -> tuple[float, Array]:
    """The area, and (2, 201) false and true positive rates, of calling the larger errors outliers."""
    from sklearn.metrics import auc, roc_curve

    false, true, _ = roc_curve(np.r_[np.zeros(len(usual)), np.ones(len(unusual))], np.r_[usual, unusual])
    kept = np.searchsorted(false + true, np.linspace(0, 2, 201))
    return float(auc(false, true)), np.array([false[kept], true[kept]])
