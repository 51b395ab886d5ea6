"""Experiments on how a model lays shapes out in its latents."""

import numpy as np
import torch
from scipy.stats import gaussian_kde

from aerogen.space.design_space import DesignSpace
from aerogen.validation.batches import as_latents, decoded, encoded, normal
from aerogen.validation.bench import Bench
from aerogen.validation.disentanglement import information_gap, information_shares, paper_score
from aerogen.validation.score import Score
from aerogen.validation.tiles import tiles

_PAIRS = 1000
_POINTS = 1000
_DENSITY_AXIS = np.linspace(-4, 4, 65)  # the first paper's range
_TRAVERSAL_AXIS = np.linspace(-3, 3, 13)


def disentanglement(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    return Score({"paper_disentanglement": paper_score(space.network, _PAIRS, rng)})


def factors(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    """Training never sees the factors, so the training shapes count too.

    A change of view swamps every factor, so each view is scored on its own.
    """
    sides = (bench.learned, bench.held_out)
    latents = torch.cat([encoded(space.network, side.shapes)[0] for side in sides]).cpu().numpy()
    known = np.concatenate([side.factors for side in sides if side.factors is not None])
    views = np.concatenate([side.labels if bench.views else np.zeros(len(side.shapes)) for side in sides])
    shares = np.concatenate(
        [information_shares(latents[views == view], known[views == view]) for view in np.unique(views)]
    )
    return Score({"mig": information_gap(shares), "best_latent_share": float(shares.max(axis=1).mean())})


def tsne(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    from sklearn.manifold import TSNE

    side = bench.held_out
    rows = side.rows(_POINTS)
    latents = encoded(space.network, side.shapes[rows])[0].cpu().numpy()
    embedding = TSNE(perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, init="random", random_state=0)
    classes = (
        np.zeros(len(rows)) if side.labels is None else np.unique(side.labels, return_inverse=True)[1][rows]
    )
    return Score(arrays={"points": embedding.fit_transform(latents), "classes": classes.astype(int)})


def plane(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    """Of a model with two latents: the density of draws from its encoder, and the shapes over a grid."""
    network = space.network
    mean, log_variance = encoded(network, bench.learned.some(2 * _POINTS))
    draws = (mean + normal(network, len(mean), rng=rng) * torch.exp(log_variance / 2)).cpu().numpy()
    density = gaussian_kde(draws.T)(np.reshape(np.meshgrid(_DENSITY_AXIS, _DENSITY_AXIS), (2, -1)))
    grid = np.reshape(np.meshgrid(_TRAVERSAL_AXIS, _TRAVERSAL_AXIS[::-1]), (2, -1)).T
    arrays = {
        "axis": _DENSITY_AXIS,
        "density": density.reshape(len(_DENSITY_AXIS), -1).astype(np.float32),
        "traversal": tiles(bench.kind.name, decoded(network, as_latents(grid, network))),
    }
    return Score(arrays=arrays)
