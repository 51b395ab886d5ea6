"""The default networks and training schedule for each kind of shape.

`Kind.recipe` names one of the functions here. Each takes the shape of the whole collection's array and the
user's options, and returns a `Recipe`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch

from aerogen.datasets import augmentation
from aerogen.datasets.fleet.catalogue import generated_fleet
from aerogen.errors import InputError
from aerogen.models.aerofoil import CorrectedModes
from aerogen.models.aircraft import WarpedTemplate
from aerogen.models.convolution import channel_plan
from aerogen.models.heights import ModesWithHeights, TemplateWithHeights
from aerogen.models.image import PictureNetwork
from aerogen.models.network import Network
from aerogen.models.pca import PrincipalComponents
from aerogen.models.surface import SurfaceModes
from aerogen.models.vtae.networks import PosedPictures, PosedTemplate
from aerogen.models.vtae.spatial_transformer import DEFAULT_TRANSFORM
from aerogen.shapes.aircraft.heights import field_of, has_rows
from aerogen.shapes.aircraft.topview.distance_field import to_picture
from aerogen.shapes.kind import Array, Kind
from aerogen.training.device import gains_by_mixed_precision
from aerogen.training.methods import DEFAULT_METHOD, METHODS, Schedule
from aerogen.training.options import TrainingOptions

_VTAE_PAPER_LATENT = 50
_PAPER_DENSE_PIXELS = 32 * 32  # Emm and Zhang use a dense network on digits, and convolutions above this
_PIXELS_SEEN = 1.1e9  # in a default run on images: about 20 passes over MNIST
_SCHEDULE_OPTIONS = ("epochs", "batch", "learning_rate", "seconds")
_PICTURE_OPTIONS = ("network", "reconstruction", "corruption", "transform", "precision")


@dataclass(frozen=True)
class Recipe:
    network: Callable[..., Network]  # takes `latent` and `shape`
    latent: int
    schedule: Schedule
    # The network of a method that is not trained, and the baseline for every model's error.
    linear: Callable[..., Network] = PrincipalComponents
    posed: "Recipe | None" = None  # used instead by a method with a pose network, if the shapes have a pose
    # Data augmentation: the arrays to train on, and a sentence that says what was added.
    augmented: Callable[[Array, np.random.Generator], tuple[Array, str]] = lambda arrays, rng: (arrays, "")
    # Slightly changed copies of the user's arrays, to which the density is also fitted.
    near_copies: Callable[[Array, np.random.Generator], Array] = lambda arrays, rng: arrays[:0]
    # The part of an initialised network that is trained, and the arrays as that part sees them.
    trained_part: Callable[[Any, Array], tuple[Network, Array]] = lambda network, arrays: (network, arrays)
    precision: str | None = "single"  # None means mixed on the devices that gain by it
    pixels: bool = False  # its arrays are pixels from 0 to 1, so the options and experiments for those apply
    # Draws an array from 0 to 1, at about this many pixels to a side. `validate` needs it.
    picture: Callable[[Array, int], Array] | None = None

    def mixed_on(self, device: torch.device) -> bool:
        return self.precision == "mixed" if self.precision else gains_by_mixed_precision(device)


def recipe_for(kind: Kind, shape: tuple[int, ...], options: TrainingOptions) -> Recipe:
    """The kind's recipe, with the method and the options applied. `shape` is the whole collection's."""
    recipe, method = resolve_name(kind.recipe)(shape, options), METHODS[options.method]
    if method.posed and (recipe := recipe.posed) is None:
        raise InputError(
            f"{method.name} learns the pose of a picture, which {kind.name} shapes do not have. Use "
            f"{DEFAULT_METHOD} (the default), any other VAE, or pca."
        )
    for name in () if recipe.pixels else _PICTURE_OPTIONS:
        if getattr(options, name) is not None:
            raise InputError(
                f"{name} is an option for the image kind. The {kind.name} kind has a network of its own."
            )
    chosen = {name: value for name in _SCHEDULE_OPTIONS if (value := getattr(options, name)) is not None}
    return replace(
        recipe,
        network=recipe.network if method.trained else recipe.linear,
        latent=options.latent or recipe.latent,
        precision=options.precision or recipe.precision,
        schedule=replace(method.paper_schedule if options.preset else recipe.schedule, **chosen),
    )


def any_array(shape: tuple[int, ...], options: TrainingOptions) -> Recipe:
    """For a kind that names no recipe: the aerofoil's network, on arrays of any shape and in any unit."""
    count, size = shape[0], math.prod(shape[1:])
    network = partial(CorrectedModes, tolerance=None)
    schedule = _corrected_modes_schedule(count, epochs=int(np.clip(500_000 / count, 10, 250)))
    return Recipe(network, latent=max(1, min(count - 1, size, 8)), schedule=schedule, linear=network)


def aerofoil(shape: tuple[int, ...], options: TrainingOptions) -> Recipe:
    schedule = _corrected_modes_schedule(shape[0], epochs=250)
    return Recipe(CorrectedModes, latent=12, schedule=schedule, linear=CorrectedModes)


def _corrected_modes_schedule(count: int, *, epochs: int) -> Schedule:
    """A small data set gets more weight decay, which keeps the network near PCA and stops it overfitting."""
    decay = float(np.clip(0.1 * (2000 / count) ** 1.3, 0.1, 20))
    return Schedule(epochs, batch=128, learning_rate=1e-2, weight_decay=decay)


def surface(shape: tuple[int, ...], options: TrainingOptions) -> Recipe:
    """The fewer the shapes, the more weight decay holds the network to its start."""
    decay = float(np.clip(50 * (20 / shape[0]) ** 2, 4, 50))
    return Recipe(
        SurfaceModes,
        latent=int(np.clip(2 * shape[0] // 3, 1, 16)),  # n meshes span only n - 1 directions
        schedule=Schedule(epochs=100, batch=128, learning_rate=1e-2, weight_decay=decay),
        linear=SurfaceModes,
        trained_part=SurfaceModes.trained_part,
    )


def aircraft(shape: tuple[int, ...], options: TrainingOptions) -> Recipe:
    """A small collection takes longer, since it is learned together with a generated fleet."""
    recipe = Recipe(
        TemplateWithHeights,
        latent=24,
        schedule=Schedule(epochs=50 if shape[0] < augmentation.SMALL else 30, batch=64, learning_rate=3e-3),
        linear=ModesWithHeights,
        augmented=lambda arrays, rng: augmentation.augmented(
            arrays, lambda n: generated_fleet(n).arrays, rng
        ),
        near_copies=augmentation.near_copies,
        picture=lambda array, side: 1 - to_picture(field_of(array), side),
    )
    posed: Callable[..., Network] = partial(TemplateWithHeights, posed=True)
    if not has_rows(shape):  # a stored set of top views alone
        recipe = replace(recipe, network=WarpedTemplate, latent=16, linear=PrincipalComponents)
        posed = PosedTemplate
    return replace(recipe, posed=replace(recipe, network=posed))


def image(shape: tuple[int, ...], options: TrainingOptions) -> Recipe:
    count, *picture = shape
    paper = "dense" if math.prod(picture[:2]) <= _PAPER_DENSE_PIXELS else "conv-dense"
    layout = options.network or (paper if options.preset else "conv")
    channels = channel_plan(picture, first=16, smallest=4) if layout == "conv" else channel_plan(picture)
    network = partial(
        PictureNetwork,
        widths=[512, 256] if layout != "conv" else [256, 256],
        encoder_channels=channels if layout != "dense" else [],
        decoder_channels=channels if layout == "conv" else [],
        reconstruction=options.reconstruction or ("cross-entropy" if options.preset else "gaussian"),
    )
    epochs = int(np.clip(_PIXELS_SEEN / (count * math.prod(picture[:2])), 10, 200))
    batch = int(np.clip(count // 64, 16, 128))
    rate = (4e-3 if layout == "conv" else 2e-3) * (batch / 128) ** 0.5
    # In a small step, casting the weights takes longer than bfloat16 saves.
    large = layout == "conv" and not options.preset and (options.batch or batch) >= 64
    schedule = Schedule(epochs, batch, rate, weight_decay=0.1)
    precision = None if large else "single"
    recipe = Recipe(network, 10, schedule, precision=precision, pixels=True, picture=lambda array, _: array)
    return replace(recipe, posed=_posed_image(recipe, network.keywords, options))


def _posed_image(recipe: Recipe, layers: dict[str, Any], options: TrainingOptions) -> Recipe:
    """VTAE's appearance has the network of the other methods, or with the preset that of its own paper."""
    network = partial(
        PosedPictures,
        transform=options.transform or DEFAULT_TRANSFORM,
        layers=None if options.preset and not options.network else layers,
        reconstruction=layers["reconstruction"],
    )
    latent = _VTAE_PAPER_LATENT if options.preset else recipe.latent
    return replace(recipe, network=network, latent=latent, precision="single")
