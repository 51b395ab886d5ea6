"""Learning a design space, and opening a stored one."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from aerogen.datasets.collection import Collection
from aerogen.errors import InputError
from aerogen.files import PathLike
from aerogen.models.checkpoint import Checkpoint
from aerogen.models.device import choose_device
from aerogen.models.methods import DEFAULT_METHOD, method_named
from aerogen.models.network import Network
from aerogen.models.pca import pca_reconstruction
from aerogen.models.training import Epoch, fit
from aerogen.shapes.kind import Array, Kind
from aerogen.space import model_file
from aerogen.space.density import Density
from aerogen.space.design_space import DesignSpace, encode_arrays
from aerogen.tables import write_table
from aerogen.workflows.console import Narrator
from aerogen.workflows.data import collect
from aerogen.workflows.kinds import kind_for, kind_named
from aerogen.workflows.outputs import new_file
from aerogen.workflows.recipes import RECIPES, Recipe

_FEWEST_SHAPES = 2
_MOST_REFINED = 300  # a larger collection keeps the encoder's latents
_SUBSET = 2000  # shapes from which a mean and principal components are taken


def load(path: PathLike, *, device: str = "cpu") -> DesignSpace:
    """Open a model file."""
    parts = model_file.read(Path(path))
    network = parts["network"].to(choose_device(device))
    kind = kind_named(parts["kind"]).for_arrays(tuple(network.settings["shape"]))
    return DesignSpace(**parts | {"kind": kind})


def train(
    data: PathLike,
    *,
    output: PathLike | None = None,
    kind: str | None = None,
    method: str | None = None,
    latent: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str | None = None,
    nose: str | None = None,
    up: str | None = None,
    progress: bool = True,
) -> DesignSpace:
    """Learn a design space from a folder, a prepared HDF5 set, or the built-in set `"aircraft"`.

    With `output`, the model is saved there with its log and a sheet of pictures beside it, and the same call
    resumes a run that was interrupted.
    """
    path = None if output is None else new_file(output)
    chosen, place = method_named(method or DEFAULT_METHOD), choose_device(device)
    for name, value, least in (("latent", latent, 1), ("epochs", epochs, 1), ("seed", seed, 0)):
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
    family, narrator = kind_for(data, kind), Narrator(shown=progress)
    recipe = RECIPES[family.name]
    schedule = replace(recipe.schedule, epochs=epochs or recipe.schedule.epochs)
    run = {"method": chosen.name, "latent": latent or recipe.latent, "seed": seed, **asdict(schedule)}

    shapes = collect(data, family.configured(nose=nose, up=up), narrator)
    rng = np.random.default_rng(seed)
    held_out = shapes.held_out(rng)
    if (~held_out).sum() < _FEWEST_SHAPES:
        raise InputError(
            f"Training needs at least {_FEWEST_SHAPES} shapes, and {data} has {(~held_out).sum()}."
        )
    arrays, filling = recipe.filled_out(shapes.arrays[~held_out], rng)
    subset = torch.from_numpy(arrays[rng.permutation(len(arrays))[:_SUBSET]]).float()
    narrator.say(f"Training {chosen.name} on {place}, on {(~held_out).sum()} of them. {filling}")

    network = _new_network(recipe, subset, latent or recipe.latent, seed).to(place)
    identity = run | {"data": hashlib.sha256(shapes.arrays.tobytes() + held_out.tobytes()).hexdigest()}
    checkpoint = path and Checkpoint(path.with_name(f"{path.name}.checkpoint"), identity)
    if checkpoint and checkpoint.path.exists():
        narrator.say(f"Resuming from {checkpoint.path}.")
    with _reporting(narrator, schedule.epochs) as report:
        tensor = torch.from_numpy(arrays).to(place)
        log = fit(network, tensor, chosen, schedule, seed=seed, checkpoint=checkpoint, on_epoch=report)

    space = _design_space(family, recipe, network.requires_grad_(False), shapes, rng)
    scored = held_out if held_out.any() else ~held_out
    space.training.update(run, held_out=int(held_out.sum()), log=log)
    space.training.update(_scores(space, shapes.arrays[scored], subset))
    if path and checkpoint:
        _publish(space, shapes.arrays[scored], path, narrator)
        checkpoint.path.unlink(missing_ok=True)
    narrator.say(_verdict(space))
    return space


def _verdict(space: DesignSpace) -> str:
    """The held-out error beside PCA's."""
    training = space.training
    count = training["held_out"]
    which = f"{count} held-out shapes" if count else "the training shapes (too few to hold any out)"
    return (
        f"Fit error (1 - IoU) on {which}: {training['fit_error']:.3f}; "
        f"encoder alone {training['encoder_fit_error']:.3f}; "
        f"PCA with {training['latent']} modes {training['pca_fit_error']:.3f}."
    )


def _new_network(recipe: Recipe, subset: torch.Tensor, latent: int, seed: int) -> Network:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = recipe.network(latent=latent, shape=list(subset.shape[1:]))
    network.start_from(subset)
    return network


def _design_space(
    kind: Kind, recipe: Recipe, network: Network, shapes: Collection, rng: np.random.Generator
) -> DesignSpace:
    """The density is fitted to the user's shapes, and never to the generated ones that filled them out."""
    latents = encode_arrays(network, shapes.arrays, refine=len(shapes.names) <= _MOST_REFINED)
    relatives = encode_arrays(network, recipe.relatives(shapes.arrays, rng), refine=False)
    return DesignSpace(
        kind, network.cpu(), Density.fit(np.r_[latents, relatives], rng=rng), shapes.names, latents
    )


def _scores(space: DesignSpace, arrays: Array, training: torch.Tensor) -> dict[str, float]:
    arrays = arrays.astype(np.float32)
    linear = pca_reconstruction(training, torch.from_numpy(arrays), space.latent).numpy()
    return {
        "fit_error": float(space.fit_error(arrays, space.encode(arrays)).mean()),
        "encoder_fit_error": float(space.fit_error(arrays, space.encode(arrays, refine=False)).mean()),
        "pca_fit_error": float(space.kind.fit_error(arrays, linear).mean()),
    }


def _publish(space: DesignSpace, scored: Array, path: Path, narrator: Narrator) -> None:
    from aerogen.views.sheet import write_training_sheet

    log, sheet = (path.with_name(f"{path.stem}-{ending}") for ending in ("log.csv", "sheet.png"))
    space.save(path)
    write_table(log, space.training["log"])
    write_training_sheet(space, scored, sheet)
    narrator.say(f"Wrote {path}, {log} and {sheet}.")


@contextmanager
def _reporting(narrator: Narrator, epochs: int) -> Iterator[Callable[[list[Epoch]], None]]:
    """A bar, and a line of the log every ten seconds, which is all that a batch job's output shows."""
    said = -np.inf

    def report(log: list[Epoch]) -> None:
        nonlocal said
        bar.update(task, completed=len(log))
        if time.monotonic() - said > 10 or len(log) == epochs:
            said = time.monotonic()
            terms = "  ".join(f"{name} {value:.3g}" for name, value in log[-1].items() if name != "epoch")
            narrator.say(f"epoch {len(log)}/{epochs}  {terms}")

    with narrator.bar() as bar:
        task = bar.add_task("Training", total=epochs)
        yield report
