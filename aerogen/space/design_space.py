"""A learned design space: shapes to latents and back. n is shapes, and l latents."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from aerogen.datasets.collection import as_floats
from aerogen.errors import AerogenError, InputError
from aerogen.files import PathLike
from aerogen.models.network import Network
from aerogen.shapes.display import Shapes
from aerogen.shapes.kind import Array, Kind, Shape, as_array, measures_of
from aerogen.shapes.registry import kind_named
from aerogen.space import model_file
from aerogen.space.anchor import Anchor
from aerogen.space.decoder import Decoder
from aerogen.space.density import Density
from aerogen.space.geodesic import Geodesics, LatentMetric, in_full_precision
from aerogen.space.interpolation import Morph, MorphPath
from aerogen.space.lbfgs import refined
from aerogen.space.limits import check_samples, check_steps
from aerogen.space.paths import Paths, PathType, checked_path, find_paths
from aerogen.space.sources import Source, is_name, read_shape, read_shapes, row_named
from aerogen.training.device import choose_device, memory_advice

_BATCH, _GPU_BATCH = 64, 1024
_VALUES_AT_ONCE = 2**22  # of large shapes' arrays
_MAX_DRAWS = 20  # for each valid sample


@dataclass(frozen=True, eq=False, repr=False)
class DesignSpace:
    kind: Kind
    network: Network
    density: Density
    names: tuple[str, ...]  # of the shapes that it was learned from
    latents: Array  # (n, l) of those shapes
    arrays: Array | None = None  # (n, ...) those shapes themselves, unless they were too many to keep
    training: dict[str, Any] = field(default_factory=dict)  # the run's settings, held-out errors and log

    def __post_init__(self) -> None:
        self.network.eval().requires_grad_(False)

    def __repr__(self) -> str:
        return f"<DesignSpace of {len(self.names)} {self.kind.name} shapes in {self.latent} latents>"

    @property
    def latent(self) -> int:
        return self.network.latent

    def configured(self, **settings: Any) -> "DesignSpace":
        """The same space with other settings for its shapes, such as an aircraft's `length`."""
        return replace(self, kind=self.kind.configured(**settings))

    def save(self, path: PathLike) -> None:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        model_file.write(Path(path), **parts)

    def read(self, source: Source) -> Shape:
        """A file, an array or a shape, as a shape of this space. A picture's heights are inferred."""
        return self._completed(read_shape(source, self.kind, self._layout))

    def encode(self, sources: Source | Iterable[Source], *, refine: bool = True) -> Array:
        """Returns (n, l) latents. With `refine`, the encoder's output is optimised for a closer fit."""
        return encode_arrays(self.network, self._arrays(sources), refine=refine)

    def decode(self, latents: ArrayLike, *, anchor: Anchor | None = None) -> list[Shape]:
        """Returns the shapes at (n, l) latents. With an anchor, its own latent gives its shape exactly."""
        if anchor is not None and anchor.changes is not None:
            # A batch rounds differently, which would take the anchor's own shape past limits at its values.
            [own], is_own = self.decode(anchor.latent), (self._points(latents) == anchor.latent).all(axis=1)
            decoded = [
                own if same else shape for shape, same in zip(self.decode(latents), is_own, strict=True)
            ]
            return Shapes(anchor.changed(decoded, own))
        arrays = self.decode_arrays(latents)
        if anchor is not None:
            arrays = anchor.added_to(arrays, self.decode_arrays(anchor.latent))
        return Shapes(self._shape(array, None if anchor is None else anchor.residual) for array in arrays)

    def reconstructions(self, shapes: Sequence[Shape], latents: ArrayLike) -> list[Shape]:
        """The shapes at (n, l) latents, each at the size of the shape that it was encoded from."""
        return Shapes(map(self._shape, self.decode_arrays(latents), map(np.asarray, shapes)))

    def decode_arrays(self, latents: ArrayLike) -> Array:
        return decode_latents(self.network, self._points(latents))

    def decoder(self, *, anchor: Anchor | None = None) -> Decoder:
        """`decode` as a differentiable torch function, from latents to the geometry that a solver gets."""
        return Decoder(self.network, self.kind, anchor)

    def latent_gradient(
        self,
        latent: ArrayLike,
        gradient: ArrayLike,
        *,
        nodes: ArrayLike | None = None,
        anchor: Anchor | None = None,
    ) -> Array:
        """(l,) an output's gradient at one latent, from its gradient with respect to that shape's geometry.

        With `nodes`, the gradient is given at those points on the shape, such as the nodes of a CFD mesh.
        """
        points = self._points(latent)
        if len(points) != 1:
            raise InputError(f"A gradient belongs to one latent, not to {len(points)}.")
        return self.decoder(anchor=anchor).gradient(points[0], gradient, nodes)

    def anchored(self, source: Source) -> Anchor:
        """Returns the anchor with which `decode` gives this shape exactly at its own latent."""
        shape = self.read(source)
        latent = self.encode([array := np.asarray(shape)])[0]
        changes = self.kind.parametrisation(shape) if measures_of(shape) else None
        return Anchor(latent, array - self.decode_arrays(latent)[0], changes)

    def fit_error(self, sources: Source | Iterable[Source], latents: ArrayLike) -> Array:
        """(n,) how far each shape is from its decoded latent; for aircraft, 1 - IoU."""
        return self.kind.fit_error(self._arrays(sources), self.decode_arrays(latents))

    def sample(self, count: int, *, seed: int = 0) -> list[Shape]:
        """Draws `count` new designs that resemble the data."""
        return self.decode(self.sample_latents(count, seed=seed))

    def sample_latents(self, count: int, *, seed: int = 0) -> Array:
        """(count, l) draws from the density, less any whose shapes the kind finds unusable."""
        check_samples(count)
        rng = np.random.default_rng(seed)
        kept: list[Array] = []
        for _ in range(_MAX_DRAWS * count // _BATCH + _MAX_DRAWS):
            draws = self.density.sample(_BATCH, rng)
            for latent, shape in zip(draws, self.decode(draws), strict=True):
                if self.kind.is_usable(shape):
                    kept.append(latent)
                if len(kept) == count:
                    return np.array(kept)
        raise AerogenError(
            f"Few of this model's samples are valid {self.kind.name} designs. Train it for longer."
        )

    def interpolate(
        self, start: Source, end: Source, *, steps: int = 9, path: PathType = "geodesic"
    ) -> Morph:
        """`steps` frames from exactly one shape to exactly another. An end may be a name from `names`."""
        return self.interpolate_many([(start, end)], steps=steps, path=path)[0]

    def interpolate_many(
        self, pairs: Iterable[tuple[Source, Source]], *, steps: int = 9, path: PathType = "geodesic"
    ) -> list[Morph]:
        """What `interpolate` gives for each pair, found in one batch."""
        check_steps(steps)
        path, pairs = checked_path(path), list(pairs)
        if not pairs or any(isinstance(pair, str | Path) or len(pair) != 2 for pair in pairs):
            raise InputError("Give a list of one or more pairs, each of a start and an end.")
        ends = self.locate([end for pair in pairs for end in pair])
        return [each.morph(steps) for each in self.morph_paths(*ends, path)]

    def locate(self, sources: Sequence[Source]) -> tuple[list[Shape], Array]:
        """The shape and the latent of each source, or name from `names`. A repeated shape is encoded once."""
        rows = [row_named(str(source), self.names) if is_name(source) else None for source in sources]
        shapes = [
            self.read(source if row is None else self._training_array(row))
            for source, row in zip(sources, rows, strict=True)
        ]
        arrays = [np.asarray(shape) for shape in shapes]
        new = {array.tobytes(): array for array, row in zip(arrays, rows, strict=True) if row is None}
        encoded = dict(zip(new, self.encode(new.values()), strict=True)) if new else {}
        latents = [
            encoded[array.tobytes()] if row is None else self.latents[row]
            for array, row in zip(arrays, rows, strict=True)
        ]
        return shapes, np.array(latents)

    def morph_paths(self, shapes: Sequence[Shape], latents: Array, path: PathType) -> list[MorphPath]:
        """The paths, with their shapes, from each even one of `shapes` and `latents` to the next."""
        paths = self.paths(latents[::2], latents[1::2], path=path)
        return [
            MorphPath(paths[index], ends, self.kind, self.decode_arrays, even=path == "geodesic")
            for index, ends in enumerate(zip(shapes[::2], shapes[1::2], strict=True))
        ]

    def paths(self, starts: ArrayLike, ends: ArrayLike, *, path: PathType = "geodesic") -> Paths:
        """Paths between (n, l) latents, with no shape drawn. One start or one end serves for all."""
        with memory_advice(self.network.device, "Find fewer paths at a time."):
            return find_paths(self._points(starts), self._points(ends), path, self._geodesics)

    def distance(self, starts: ArrayLike, ends: ArrayLike) -> Array:
        """(n,) lengths of the geodesics between latents."""
        return self.paths(starts, ends).lengths

    def metric(self, latents: ArrayLike) -> Array:
        """(n, l, l) matrices M, such that a small step d from each latent has the length sqrt(d M d)."""
        with memory_advice(self.network.device, "It has no room for this model's metric."):
            metrics = [self._geodesics.geometry.metric(latent) for latent in self._points(latents)]
        return np.reshape(metrics, (-1, self.latent, self.latent))

    @cached_property
    def _geodesics(self) -> Geodesics:
        return Geodesics(LatentMetric(self.network), self.density)

    def _shape(self, decoded: Array, like: Array | None) -> Shape:
        array = self.kind.tidied(decoded)
        return self.kind.from_array(array if like is None else self.kind.sized_like(array, like))

    def _training_array(self, row: int) -> Array:
        """A model of a large data set does not keep its shapes, and has only their reconstructions."""
        if self.arrays is None:
            return np.asarray(self.decode(self.latents[row])[0])
        return as_floats(self.arrays[row])

    def _points(self, latents: ArrayLike) -> Array:
        points = np.atleast_2d(as_array(latents))
        if points.dtype.kind not in "fiu":
            raise InputError("Latents must be numbers. To find those of a shape or a file, use `encode`.")
        if points.ndim != 2 or points.shape[1] != self.latent:
            raise InputError(
                f"This model has {self.latent} latents, so it cannot use an array of {points.shape}."
            )
        if not np.isfinite(points).all():
            raise InputError("The latents hold NaN or infinity.")
        return points.astype(float)

    def _arrays(self, sources: Source | Iterable[Source]) -> Array:
        shapes = map(self._completed, read_shapes(sources, self.kind, self._layout))
        return np.array([np.asarray(shape) for shape in shapes])

    def _completed(self, shape: Shape) -> Shape:
        if self.kind.is_complete(shape):
            return shape
        arrays = _in_batches(self.network.completed, np.asarray(shape)[None], self.network)
        return self.kind.from_array(arrays[0])

    @property
    def _layout(self) -> tuple[int, ...]:
        return tuple(self.network.settings["shape"])


def encode_arrays(network: Network, arrays: Array, *, refine: bool) -> Array:
    def encode(shapes: Tensor) -> Tensor:
        guesses = network.encode(shapes)[0]
        return refined(network, network.completed(shapes), guesses) if refine else guesses

    return _in_batches(encode, arrays, network).astype(float)


def decode_latents(network: Network, latents: Array) -> Array:
    return _in_batches(network.decode, latents, network)


@torch.no_grad()
@in_full_precision
def _in_batches(function: Callable[[Tensor], Tensor], inputs: Array, network: Network) -> Array:
    device, size = network.device, batch_size(network)
    batches = (inputs[first : first + size] for first in range(0, max(len(inputs), 1), size))
    with memory_advice(device, "Give fewer shapes at a time."):
        tensors = (torch.from_numpy(batch.astype(np.float32)).to(device) for batch in batches)
        return np.concatenate([function(tensor).cpu().numpy() for tensor in tensors])


def batch_size(network: Network) -> int:
    """Returns how many shapes to process at once.

    A CPU is fastest on what its cache holds, and a GPU needs far more to keep busy.
    """
    most = _BATCH if network.device.type == "cpu" else _GPU_BATCH
    return int(np.clip(_VALUES_AT_ONCE // np.prod(network.settings["shape"]), 1, most))


def load(path: PathLike, *, device: str = "cpu") -> DesignSpace:
    """Open a model file."""
    parts = model_file.read(Path(path))
    with memory_advice(place := choose_device(device), "It has no room for the model."):
        network = parts["network"].to(place)
    kind = kind_named(parts.pop("kind")).with_shared(parts.pop("shared"))
    return DesignSpace(kind.for_arrays(tuple(network.settings["shape"])), **parts)
