"""The papers' experiments, on reconstruction, generation, the latents and the decoder's geometry."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.stats import gaussian_kde
from torch import Tensor

from aerogen.errors import unknown
from aerogen.models.network import Network
from aerogen.shapes.kind import Array, measures_of
from aerogen.space.cubic import Cubic
from aerogen.space.design_space import DesignSpace
from aerogen.space.geodesic import NUDGE, LatentMetric, in_full_precision
from aerogen.training.corruption import corruption_named
from aerogen.validation.data import ValidationData, ValidationSets
from aerogen.validation.metrics import (
    active,
    as_latents,
    batch_size,
    bits_per_dimension,
    decoded,
    decoding,
    encoded,
    fitted_table,
    information_gap,
    information_shares,
    normal,
    paper_score,
    posterior_draws,
    rebuilt,
    sample_quality,
)
from aerogen.validation.storage import Score

_PAIRS = 8
_LEAST_STRETCH = 1e-10  # of the greatest: below this, differences in single precision are only noise
# The VTAE paper's ablation adds the losses in this order. The straight line comes first, as the unit.
PATH_VARIANTS: dict[str, str | Cubic] = {
    "linear": "linear",
    "insertion": Cubic(geodesic=0, length=0),
    "insertion_geodesic": Cubic(length=0),
    "insertion_length": Cubic(geodesic=0),
    "all_three": Cubic(),
    "solver": "geodesic",
}
_MOST_COMPARED = 5000
_FEWEST_SAMPLES = 1000  # several sets are drawn where the held-out shapes are fewer
_SHOWN = 30
_CHECKED = 100
_LATENT_PAIRS = 1000
_POINTS = 1000
_DENSITY_AXIS = np.linspace(-4, 4, 65)  # the first paper's range
_TRAVERSAL_AXIS = np.linspace(-3, 3, 13)
_DRAWS = 4000


def metric(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    latents = encoded(space.network, data.held_out.some(500, values=2**20))[0]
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


def paths(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    latents = encoded(space.network, data.held_out.some(2 * _PAIRS))[0].cpu().numpy()
    starts, ends = latents[:-1:2], latents[1::2]
    # Measured on the decoded arrays, where the cubic's losses are.
    geometry = LatentMetric(space.network, decoded=True)
    found = {
        name: geometry.speeds(space.paths(starts, ends, path=variant).points)
        for name, variant in PATH_VARIANTS.items()
    }
    numbers = {}
    for name, speeds in found.items():
        numbers[f"path_length_{name}"] = float(speeds.mean() / found["linear"].mean())
        numbers[f"path_unevenness_{name}"] = float(speeds.std(axis=1).mean() / speeds.mean())
    return Score(numbers)


def samples(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    """Scores the model's samples.

    Each set of samples is as large as the set of real shapes in `real_quality`, so that their biases agree.
    """
    assert data.classifier is not None
    network, reference = space.network, data.classifier.features(data.learned.some(_MOST_COMPARED))
    size = len(data.held_out.rows(_MOST_COMPARED))
    count = size * max(1, _FEWEST_SAMPLES // size)
    sources = {
        "density": as_latents(space.density.sample(count, rng), network),
        "prior": normal(network, count, rng=rng),
    }
    numbers: dict[str, float] = {}
    pictures = {}
    for source, latents in sources.items():
        features = torch.cat([data.classifier.features(shapes) for shapes in decoding(network, latents)])
        sets = [sample_quality(reference, each) for each in features.split(size)]
        numbers |= {f"{source}_{name}": float(np.mean([each[name] for each in sets])) for name in sets[0]}
        pictures[source] = data.tiles(decoded(network, latents[:_SHOWN]))
        if not data.recipe.pixels:
            numbers[f"{source}_valid"] = _valid_share(space, latents[:_CHECKED])
    return Score(numbers, pictures)


def real_quality(data: ValidationData) -> Score:
    """What held-out shapes score as if they were samples, and how well the classifier knows them."""
    assert data.classifier is not None
    splits = (data.learned, data.held_out)
    quality = sample_quality(*(data.classifier.features(split.some(_MOST_COMPARED)) for split in splits))
    numbers = {
        f"{source}_{name}": value for source in ("density", "prior") for name, value in quality.items()
    }
    if data.learned.labels is not None:
        guesses = np.unique(data.learned.labels)[data.classifier.classes(data.held_out.shapes).cpu().numpy()]
        numbers["classifier_accuracy"] = float(np.mean(guesses == data.held_out.labels))
    pictures = data.tiles(data.held_out.some(_SHOWN))
    return Score(numbers, {"density": pictures, "prior": pictures})


def likelihood(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    table = fitted_table(space.network, data.learned.some(5000, values=2**22), rng)
    pictures = data.held_out.some(1000, values=2**20)
    return Score({"bits_per_dimension": bits_per_dimension(space.network, table, pictures, rng)})


def _valid_share(space: DesignSpace, latents: Tensor) -> float:
    return sum(bool(measures_of(shape)) for shape in space.decode(latents)) / len(latents)


def disentanglement(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    return Score({"paper_disentanglement": paper_score(space.network, _LATENT_PAIRS, rng)})


def factors(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    """Scores how well the latents recover the generating factors, on training shapes too.

    Training never sees the factors. A change of view swamps them, so each view is scored on its own.
    """
    splits = (data.learned, data.held_out)
    latents = torch.cat([encoded(space.network, split.shapes)[0] for split in splits]).cpu().numpy()
    known = np.concatenate([split.factors for split in splits if split.factors is not None])
    views = np.concatenate([split.labels if data.views else np.zeros(len(split.shapes)) for split in splits])
    shares = np.concatenate(
        [information_shares(latents[views == view], known[views == view]) for view in np.unique(views)]
    )
    return Score({"mig": information_gap(shares), "best_latent_share": float(shares.max(axis=1).mean())})


def tsne(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    from sklearn.manifold import TSNE

    split = data.held_out
    rows = split.rows(_POINTS)
    latents = encoded(space.network, split.shapes[rows])[0].cpu().numpy()
    embedding = TSNE(perplexity=min(30, (len(rows) - 1) / 3), max_iter=500, init="random", random_state=0)
    classes = (
        np.zeros(len(rows)) if split.labels is None else np.unique(split.labels, return_inverse=True)[1][rows]
    )
    return Score(arrays={"points": embedding.fit_transform(latents), "classes": classes.astype(int)})


def plane(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    """Gives a two-latent model's density of encoder draws, and its decoded shapes over a grid."""
    network = space.network
    draws = posterior_draws(network, data.learned.some(2 * _POINTS), rng).cpu().numpy()
    density = gaussian_kde(draws.T)(np.reshape(np.meshgrid(_DENSITY_AXIS, _DENSITY_AXIS), (2, -1)))
    grid = np.reshape(np.meshgrid(_TRAVERSAL_AXIS, _TRAVERSAL_AXIS[::-1]), (2, -1)).T
    arrays = {
        "axis": _DENSITY_AXIS,
        "density": density.reshape(len(_DENSITY_AXIS), -1).astype(np.float32),
        "traversal": data.tiles(decoded(network, as_latents(grid, network))),
    }
    return Score(arrays=arrays)


def reconstruction(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    split, network = data.held_out, space.network
    latents = encoded(network, split.shapes)[0]
    errors = data.kind.fit_error(split.shapes.cpu().numpy(), decoded(network, latents).cpu().numpy())
    numbers = {"error": float(errors.mean()), "active_latents": int(active(latents).sum())}
    if split.labels is not None:
        numbers |= class_errors(errors, split.labels, rng)
    pictures = {"inputs": split.shown, "outputs": rebuilt(network, split.shown)}
    return Score(numbers, {name: data.tiles(shapes) for name, shapes in pictures.items()})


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


def restoration(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    """Scores a model that was trained to undo a corruption. A hole is scored on its own pixels alone."""
    name, split = space.training["corruption"], data.held_out

    def damaged(shapes: Tensor) -> Tensor:
        return corruption_named(name)(shapes.cpu(), torch.Generator().manual_seed(0)).to(shapes.device)

    everywhere = torch.ones_like(split.shapes[:1])
    scored = damaged(everywhere)[0] == 0 if name == "hole" else everywhere[0] == 1
    inputs, column = damaged(split.shapes), name.replace("-", "_")
    numbers = {
        f"psnr_{column}": psnr(split.shapes[:, scored], rebuilt(space.network, inputs)[:, scored]),
        f"psnr_{column}_input": psnr(split.shapes[:, scored], inputs[:, scored]),
    }
    pictures = {"inputs": damaged(split.shown), "outputs": rebuilt(space.network, damaged(split.shown))}
    return Score(numbers, {name: data.tiles(shapes) for name, shapes in pictures.items()})


def psnr(clean: Tensor, restored: Tensor) -> float:
    """Returns the peak signal-to-noise ratio in decibels, over all the pictures together. White is 1."""
    return -10 * math.log10(max(float((clean - restored).square().mean()), 1e-10))


def outliers(space: DesignSpace, data: ValidationData, rng: np.random.Generator) -> Score:
    assert data.outliers is not None
    usual, unusual = (
        (split.shapes - rebuilt(space.network, split.shapes)).square().flatten(1).mean(dim=1).cpu().numpy()
        for split in (data.held_out, data.outliers)
    )
    area, curve = roc(usual, unusual)
    return Score({"outlier_auc": area}, {"roc": curve})


def roc(usual: Array, unusual: Array) -> tuple[float, Array]:
    """The area, and (2, 201) false and true positive rates, of calling the larger errors outliers."""
    from sklearn.metrics import auc, roc_curve

    false, true, _ = roc_curve(np.r_[np.zeros(len(usual)), np.ones(len(unusual))], np.r_[usual, unusual])
    kept = np.searchsorted(false + true, np.linspace(0, 2, 201))
    return float(auc(false, true)), np.array([false[kept], true[kept]])


@dataclass(frozen=True)
class ExperimentPart:
    """The part of an experiment that gives one score of one model."""

    name: str
    score: Callable[[DesignSpace, ValidationData, np.random.Generator], Score]
    latent: int | None = None  # with `corruption`, how its model differs from the method's usual one
    corruption: str | None = None
    every_seed: bool = True
    suits_untrained: bool = True  # a method that is not trained has no posterior


def _restoring(*corruptions: str) -> tuple[ExperimentPart, ...]:
    return tuple(
        ExperimentPart(name, restoration, corruption=name, suits_untrained=False) for name in corruptions
    )


EXPERIMENTS = {
    "reconstruction": (ExperimentPart("reconstruction", reconstruction),),
    "samples": (ExperimentPart("samples", samples),),
    "disentanglement": (ExperimentPart("disentanglement", disentanglement),),
    "factors": (ExperimentPart("factors", factors),),
    "tsne": (ExperimentPart("tsne", tsne, every_seed=False),),
    "likelihood": (ExperimentPart("likelihood", likelihood, suits_untrained=False),),
    "outliers": (ExperimentPart("outliers", outliers),),
    "metric": (ExperimentPart("metric", metric),),
    "two-latents": (ExperimentPart("two-latents", plane, latent=2, every_seed=False),),
    "denoising": _restoring("noise-10", "noise-25", "noise-40"),
    "hole": _restoring("hole"),
    "paths": (ExperimentPart("paths", paths, every_seed=False, suits_untrained=False),),
}
QUICK = tuple(name for name in EXPERIMENTS if name not in ("two-latents", "denoising", "hole", "paths"))
_SETS = {"quick": QUICK, "all": tuple(EXPERIMENTS)}


def experiments_named(names: Iterable[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        if name not in EXPERIMENTS and name not in _SETS:
            raise unknown("experiment", name, [*EXPERIMENTS, *_SETS])
        chosen += _SETS.get(name, [name])
    return list(dict.fromkeys(chosen))


def parts_of(names: Iterable[str], latent: int) -> list[ExperimentPart]:
    parts = [part for name in names for part in EXPERIMENTS[name]]
    return [replace(part, latent=None) if part.latent == latent else part for part in parts]


def unsuited(sets: ValidationSets, latent: int) -> dict[str, str]:
    """The experiments that cannot be run, each with the reason."""
    reasons: dict[str, str] = {}
    shapes = sets.shapes
    if not sets.recipe.pixels:
        reason = f"it is defined on the pixels of pictures, and these are {shapes.kind} shapes"
        reasons |= dict.fromkeys(("likelihood", "denoising", "hole"), reason)
    if not shapes.factors:
        reasons["factors"] = "the factors that generated these shapes are not known"
    if sets.outliers is None:
        reasons["outliers"] = "no second set of shapes was given with --outliers"
    if latent <= 2:
        reasons["tsne"] = "it is for more than two latents"
    return reasons
