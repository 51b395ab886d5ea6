"""Learns a design space from a collection: trains the network, fits the density and measures the error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aerogen.console import Reporter
from aerogen.datasets.collection import Collection, as_floats
from aerogen.errors import InputError
from aerogen.files import free_name
from aerogen.models.network import Network
from aerogen.shapes.kind import Array, Kind
from aerogen.shapes.registry import kind_named
from aerogen.space.density import Density
from aerogen.space.design_space import DesignSpace, decode_latents, encode_arrays
from aerogen.training.checkpoint import Checkpoint
from aerogen.training.corruption import corruption_named
from aerogen.training.diagnostics import Diagnostics, TrainingFailed
from aerogen.training.distributed import SINGLE_PROCESS, ProcessGroup
from aerogen.training.loop import Epoch, fit
from aerogen.training.methods import METHODS
from aerogen.training.options import TrainingOptions
from aerogen.training.recipes import Recipe, recipe_for

_MOST_REFINED = 300  # more shapes than this keep the encoder's latents
_MOST_KEPT = (5000, 2**26)  # shapes and bytes: a larger collection is not stored in its model
_SUBSET_VALUES = 2**24  # in the shapes that a network starts from, and in each block that is encoded


def learn(
    shapes: Collection,
    options: TrainingOptions,
    *,
    device: torch.device,
    checkpoint: Path | None,
    reporter: Reporter,
    on_epoch: Callable[[list[Epoch], int], None],
    group: ProcessGroup = SINGLE_PROCESS,
) -> tuple[DesignSpace, Collection]:
    """Returns the design space, on the CPU, and the shapes that it was scored on.

    `on_epoch` is called with the log so far and the planned number of epochs.
    """
    rng, method = np.random.default_rng(options.seed), METHODS[options.method]
    with group.failing_together():
        kind = kind_of(shapes)
        recipe = recipe_for(kind, shapes.arrays.shape, options)
        corruption = corruption_named(options.corruption) if options.corruption else None
        held_out = shapes.held_out(rng)
        learned = shapes.take(np.flatnonzero(~held_out))
        _require_different_shapes(learned.arrays)
    run = asdict(options) | asdict(recipe.schedule) | {"latent": recipe.latent}
    identity = run | {"data": shapes.digest() if checkpoint or group.size > 1 else None}
    group.require_same(identity)
    arrays, added = recipe.augmented(learned.arrays, rng)
    place = f"{device}" if group.size == 1 else f"{group.size} ranks ({device.type})"
    reporter.say(f"Training {options.method} on {len(learned.names)} shapes, on {place}. {added}")

    rows = rng.permutation(len(arrays))[: max(256, _SUBSET_VALUES // arrays[:1].size)]
    subset = torch.from_numpy(as_floats(arrays[np.sort(rows)]))
    network = _initialised(recipe.network, recipe.latent, subset, options.seed).to(device)
    log = []
    if method.trained:
        if checkpoint and checkpoint.exists():
            reporter.say(f"Resuming from {checkpoint}.")
        if recipe.mixed_on(device):
            network.use_mixed_precision()
        with _deleting_on_failure(checkpoint if group.leads else None):
            log = fit(
                *recipe.trained_part(network, arrays),
                method,
                recipe.schedule,
                seed=options.seed,
                fitness=options.fitness,
                corruption=corruption,
                checkpoint=Checkpoint(checkpoint, identity) if checkpoint else None,
                on_epoch=lambda log: on_epoch(log, recipe.schedule.epochs),
                group=group,
            )
            run["warning"] = _diagnosis(network.eval(), subset, log, group)

    scored = shapes.take(np.flatnonzero(held_out)) if held_out.any() else learned
    linear = _initialised(recipe.linear, recipe.latent, subset, 0) if method.trained else network
    errors = _errors(kind, network.eval().requires_grad_(False), linear, scored.arrays)
    training = run | {"held_out": int(held_out.sum()), **errors, "log": log}
    return _design_space(kind, recipe, network, shapes, training, rng), scored


def kind_of(shapes: Collection) -> Kind:
    """The kind that reads files into arrays like those of the collection."""
    return kind_named(shapes.kind).with_shared(shapes.shared).for_arrays(shapes.arrays.shape[1:])


def checkpoint_of(model: Path) -> Path:
    return model.with_name(f"{model.name}.checkpoint")


def save_learned(space: DesignSpace, path: Path) -> None:
    """Save the model and delete its checkpoint. A file that has taken its name meanwhile is kept."""
    space.save(saved := free_name(path))
    checkpoint_of(path).unlink(missing_ok=True)
    if saved != path:
        raise InputError(f"{path} was made by something else during training, so this model is {saved}.")


def error_summary(space: DesignSpace) -> str:
    """A sentence that gives the model's fit error beside that of PCA."""
    count, refined, plain, pca = (
        space.training[name] for name in ("held_out", "fit_error", "encoder_fit_error", "pca_fit_error")
    )
    which = f"{count} held-out shapes" if count else "the training shapes (too few to hold any out)"
    ours = f"{refined:.3g} refined, " * (refined != plain) + f"{plain:.3g} by the encoder alone"
    return (
        f"Fit error ({space.kind.error_name}) on {which}: {ours}; PCA with {space.latent} modes, {pca:.3g}."
    )


@contextmanager
def _deleting_on_failure(checkpoint: Path | None) -> Iterator[None]:
    """Deletes a failed run's checkpoint, which would stand in the way of a run with better settings."""
    try:
        yield
    except TrainingFailed:
        if checkpoint:
            checkpoint.unlink(missing_ok=True)
        raise


def _diagnosis(network: Network, subset: Tensor, log: list[Epoch], group: ProcessGroup) -> str | None:
    with group.failing_together():
        return Diagnostics.of(network, subset).warning(int(sum(row["steps"] for row in log)))


def _require_different_shapes(arrays: Array) -> None:
    if not any((block != as_floats(arrays[:1])).any() for block in _blocks(arrays)):
        raise InputError(f"Training needs at least 2 different shapes, not {min(len(arrays), 1)}.")


def _initialised(build: Callable[..., Network], latent: int, subset: Tensor, seed: int) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = build(latent=latent, shape=list(subset.shape[1:]))
        network.start_from(subset)
    return network


def _design_space(
    kind: Kind,
    recipe: Recipe,
    network: Network,
    shapes: Collection,
    training: dict[str, Any],
    rng: np.random.Generator,
) -> DesignSpace:
    """The density is fitted to the user's shapes, and never to the generated ones that augmented them."""
    arrays = shapes.arrays
    refine = len(arrays) <= _MOST_REFINED
    latents = np.concatenate([encode_arrays(network, block, refine=refine) for block in _blocks(arrays)])
    more = [encode_arrays(network, block, refine=False) for block in _blocks(recipe.near_copies(arrays, rng))]
    density = Density.fit(np.concatenate([latents, *more]), rng=rng)
    kept = arrays[:] if len(arrays) <= _MOST_KEPT[0] and arrays.nbytes <= _MOST_KEPT[1] else None
    return DesignSpace(kind, network.cpu(), density, shapes.names, latents, kept, training)


def _errors(kind: Kind, network: Network, linear: Network, arrays: Array) -> dict[str, float]:
    def mean_error(network: Network, *, refine: bool) -> float:
        errors = []
        for block in _blocks(arrays):
            latents = encode_arrays(network, block, refine=refine)
            errors.append(kind.fit_error(block, decode_latents(network, latents)))
        return float(np.concatenate(errors).mean())

    plain = mean_error(network, refine=False)
    return {
        "fit_error": mean_error(network, refine=True) if len(arrays) <= _MOST_REFINED else plain,
        "encoder_fit_error": plain,
        "pca_fit_error": mean_error(linear, refine=False),
    }


def _blocks(arrays: Array) -> Iterator[Array]:
    size = max(1, _SUBSET_VALUES // int(np.prod(arrays.shape[1:])))
    return (as_floats(arrays[first : first + size]) for first in range(0, len(arrays), size))
