"""Experiments on the decoder's geometry: how it stretches the latents, and the paths that cross them."""

import numpy as np
import torch
from torch import Tensor

from aerogen.models.network import Network
from aerogen.shapes.kind import Array
from aerogen.space.cubic import Cubic
from aerogen.space.design_space import DesignSpace
from aerogen.space.geometry import NUDGE, Geometry, in_full_precision
from aerogen.validation.batches import active, batch_size, decoded, encoded
from aerogen.validation.bench import Bench
from aerogen.validation.score import Score

_PAIRS = 8
_LEAST_STRETCH = 1e-10  # of the greatest: below this, differences in single precision are only noise
# The VTAE paper's ablation adds the losses in this order. The straight line comes first, as the unit.
WAYS: dict[str, str | Cubic] = {
    "linear": "linear",
    "insertion": Cubic(geodesic=0, length=0),
    "insertion_geodesic": Cubic(length=0),
    "insertion_length": Cubic(geodesic=0),
    "all_three": Cubic(),
    "solver": "geodesic",
}


def metric(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    latents = encoded(space.network, bench.held_out.some(500, values=2**20))[0]
    metrics, used = image_metrics(space.network, latents), active(latents)
    condition, magnification = distortions(metrics)
    low, high = np.percentile(magnification, [25, 75])
    numbers = {"condition_number": float(np.median(condition)), "magnification_spread": float(high / low)}
    if used.any():
        numbers["condition_number_active"] = float(np.median(distortions(metrics[:, used][:, :, used])[0]))
    return Score(numbers, {"condition": condition, "magnification": magnification})


@in_full_precision
def image_metrics(network: Network, latents: Tensor) -> Array:
    """(n, l, l) JᵀJ of the decoded arrays, which all methods have, not of a network's own `metric_map`."""
    nudges = NUDGE * torch.eye(network.latent, device=latents.device)
    metrics = []
    for some in latents.split(max(1, batch_size(network) // network.latent)):
        ahead, behind = (decoded(network, (some[:, None] + n).flatten(0, 1)) for n in (nudges, -nudges))
        jacobians = (ahead - behind).reshape(len(some), network.latent, -1).cpu().double() / (2 * NUDGE)
        metrics.append(jacobians @ jacobians.mT)
    return torch.cat(metrics).numpy()


def distortions(metrics: Array) -> tuple[Array, Array]:
    """(n,) condition numbers, and (n,) roots of the determinants over their mean."""
    stretches = np.linalg.eigvalsh(metrics)
    stretches = np.maximum(stretches, _LEAST_STRETCH * stretches[:, -1:] + 1e-30)
    log_volumes = np.log(stretches).sum(axis=1) / 2
    volumes = np.exp(np.maximum(log_volumes - log_volumes.max(), -300))
    return stretches[:, -1] / stretches[:, 0], volumes / volumes.mean()


def paths(space: DesignSpace, bench: Bench, rng: np.random.Generator) -> Score:
    latents = encoded(space.network, bench.held_out.some(2 * _PAIRS))[0].cpu().numpy()
    starts, ends = latents[:-1:2], latents[1::2]
    # Measured on the decoded arrays, where the cubic's losses are.
    geometry = Geometry(space.network, decoded=True)
    found = {name: geometry.speeds(space.paths(starts, ends, path=way).points) for name, way in WAYS.items()}
    numbers = {}
    for name, speeds in found.items():
        numbers[f"path_length_{name}"] = float(speeds.mean() / found["linear"].mean())
        numbers[f"path_unevenness_{name}"] = float(speeds.std(axis=1).mean() / speeds.mean())
    return Score(numbers)
