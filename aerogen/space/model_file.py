"""The HDF5 file of a design space. It holds arrays and JSON, so opening one never runs code."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from aerogen import hdf5
from aerogen.errors import InputError
from aerogen.models.aerofoil import CorrectedModes
from aerogen.models.aircraft import WarpedTemplate
from aerogen.models.heights import ModesWithHeights, TemplateWithHeights
from aerogen.models.image import PictureNetwork
from aerogen.models.network import Network
from aerogen.models.pca import PrincipalComponents
from aerogen.models.surface import SurfaceModes
from aerogen.models.vtae.networks import PosedPictures, PosedTemplate
from aerogen.shapes.kind import Array, Kind
from aerogen.space.density import Density

_MOST_SETTINGS = 200  # numbers, such as one width to a layer
_MOST_PIXELS = 2**26
_SLACK = 2**22  # values that a network works out for itself, and does not store
_DENSITY_PARTS = ("weights", "means", "covariances", "floor")
_NETWORKS: dict[str, type[Network]] = {
    "corrected-modes": CorrectedModes,
    "modes-with-heights": ModesWithHeights,
    "pca": PrincipalComponents,
    "picture": PictureNetwork,
    "posed-pictures": PosedPictures,
    "posed-template": PosedTemplate,
    "surface-modes": SurfaceModes,
    "template-with-heights": TemplateWithHeights,
    "warped-template": WarpedTemplate,
}


def rebuilt(
    build: Callable[..., Network], settings: dict[str, Any], weights: Mapping[str, Tensor]
) -> Network:
    """Rebuilds a network. Raises `ValueError`, or torch's error, if the settings and weights disagree."""
    allowed = 2 * sum(weight.numel() for weight in weights.values()) + _SLACK
    numbers = list(_numbers_in(settings))
    if len(numbers) > _MOST_SETTINGS or not all(abs(number) <= allowed for number in numbers):
        raise ValueError("its settings ask for a larger network than it holds")
    if not 0 < math.prod(map(int, settings["shape"])) <= _MOST_PIXELS:
        raise ValueError(f"its shapes are of size {settings['shape']}")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise ValueError("some of its weights are not numbers")
    with torch.random.fork_rng(devices=[]), _AllocationLimit(allowed):
        network = build(**settings)
    network.load_state_dict(weights)
    return network


class _AllocationLimit(TorchFunctionMode):
    """Counts tensors before they are made. The meta device would do as well, but takes a second to load."""

    def __init__(self, values: int) -> None:
        super().__init__()
        self.left = values

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if func in (torch.empty, torch.zeros, torch.ones, torch.randn) and args:
            self.left -= math.prod(args[0] if isinstance(args[0], Sequence) else args)
        if self.left < 0:
            raise ValueError("its settings ask for a larger network than it holds")
        return func(*args, **(kwargs or {}))


def _numbers_in(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers_in(part)
    elif isinstance(value, int | float):
        yield value


def write(
    path: Path,
    *,
    kind: Kind,
    network: Network,
    density: Density,
    names: Sequence[str],
    latents: Array,
    arrays: Array | None,
    training: dict[str, Any],
) -> None:
    with hdf5.writing(path, *hdf5.MODEL) as file:
        file.attrs["kind"] = kind.name
        file.attrs["network"] = next(name for name, cls in _NETWORKS.items() if type(network) is cls)
        file.attrs["network_settings"] = json.dumps(network.settings)
        weights = {f"weights/{name}": weight.cpu().numpy() for name, weight in network.state_dict().items()}
        shared = {f"shared/{name}": values for name, values in kind.shared.items()}
        hdf5.store(file, weights | shared | {"latents": latents})
        _write_density(file.create_group("density"), density)
        file.create_dataset("names", data=list(names), dtype=h5py.string_dtype())
        if arrays is not None:
            file.create_dataset("arrays", data=arrays, compression="gzip", shuffle=True, fletcher32=True)
        file["training"] = json.dumps(training)


def read(path: Path) -> dict[str, Any]:
    """Returns the arguments of `write`. The network is on the CPU, and `kind` is only a name."""
    with hdf5.reading(path, *hdf5.MODEL) as file:
        if (name := file.attrs["network"]) not in _NETWORKS:
            raise InputError(f"{path} holds a {name!r} network, from a newer aerogen. Upgrade to open it.")
        weights = {name: torch.as_tensor(weight[()]) for name, weight in file["weights"].items()}
        parts = {
            "kind": str(file.attrs["kind"]),
            "shared": hdf5.shared_in(file),
            "network": rebuilt(_NETWORKS[name], json.loads(file.attrs["network_settings"]), weights),
            "density": _read_density(file["density"]),
            "names": tuple(file["names"].asstr()[()]),
            "latents": file["latents"][()],
            "arrays": file["arrays"][()] if "arrays" in file else None,
            "training": dict(json.loads(file["training"][()])),
        }
        _check(**parts)
        return parts


@np.errstate(divide="raise", invalid="raise")
def _check(
    network: Network, density: Density, names: Sequence[str], latents: Array, arrays: Array | None, **_: Any
) -> None:
    if latents.shape != (len(names), network.latent) or not np.isfinite(latents).all():
        raise ValueError("its latents are not those of its shapes")
    if arrays is not None and arrays.shape != (len(names), *network.settings["shape"]):
        raise ValueError("its shapes are not those of its network")
    # Sampling goes on until it has enough draws above the floor.
    centres = (density.close or density).means
    if centres.shape[1] != network.latent or not density.log(centres).max() >= density.floor:
        raise ValueError("its density is not that of its latents")


def _write_density(group: h5py.Group, density: Density) -> None:
    hdf5.store(group, {name: getattr(density, name) for name in _DENSITY_PARTS})
    if density.close is not None:
        _write_density(group.create_group("close"), density.close)


def _read_density(group: h5py.Group) -> Density:
    close = _read_density(group["close"]) if "close" in group else None
    return Density(**{name: group[name][()] for name in _DENSITY_PARTS}, close=close)
