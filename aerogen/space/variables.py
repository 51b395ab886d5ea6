"""A study's design variables: the latents, and smooth modes that widen them. n is designs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from aerogen.shapes.kind import Array, Shape
from aerogen.space.anchor import Anchor
from aerogen.space.design_space import DesignSpace

_OWN_CLUSTER = 0.6  # the share of a point's own cluster in the covariance that shapes a trust region
_NUDGE = 0.01  # of finite differences, in deviations of the data: well above single precision's rounding
_OUTSIDE = 0.03  # a change with less of its length outside the space is one that the latents already make
_BATCH = 256
_STEPS = 4
_MISS = 0.03  # of the smallest mode: a miss this large costs as much as a move of one deviation


class DesignVariables:
    """The latents, followed by the amount of each of `modes` (k, ...), which are added to the decoded shape.

    `names` are the measures that a study keeps, and `derive` adds those that are worked out from the others.
    `widens` says whether a search may go beyond the data. `most` holds the limits that `Kind.search_measures`
    and `Kind.faired` allow for.
    """

    def __init__(
        self,
        space: DesignSpace,
        anchor: Anchor | None,
        names: Sequence[str],
        *,
        modes: Array,
        widens: bool,
        derive: Callable[[Mapping[str, float]], Mapping[str, float]] = dict,
        most: Mapping[str, float] | None = None,
    ) -> None:
        self._derive, self._most = derive, most or {}
        self.space, self.anchor, self.names = space, anchor, list(names)
        self.modes, self.widens = modes, widens
        self.quick = space.kind.quick  # whether thousands of shapes can be measured in one proposal
        self.smooth = space.kind.quick  # whether the measures can be differentiated by finite differences
        self.local = False  # whether the variables are small changes to the baseline
        self._covariance = space.density.covariance
        self.latent = len(self._covariance)
        self.scale = np.r_[np.sqrt(np.diag(self._covariance)), np.ones(len(modes))]
        self.baseline = None if anchor is None else self.padded(anchor.latent[None])[0]
        own = np.inf if anchor is None else space.density.log(anchor.latent[None])[0]
        self._floor = float(min(space.density.floor, own))

    def padded(self, latents: Array) -> Array:
        """(n, d) points with none of any mode."""
        return np.pad(latents, ((0, 0), (0, len(self.modes))))

    def samples(self, count: int, rng: np.random.Generator) -> Array:
        """Draws (count, d) points like the data. A quick kind draws real shapes, which are well designed."""
        drawn = self.space.density.sample(count, rng)
        if self.quick:
            real = rng.permutation(self.space.latents)[:count]
            real = real[self.space.density.log(real) >= self._floor]
            drawn[count - len(real) :] = real
        return self.padded(drawn)

    def axes(self, point: Array) -> Array:
        """(d, d) columns that span the data's spread near a point, each a step of one deviation on average.

        Part of the covariance is that of the point's own cluster, such as the airliners among all aircraft.
        """
        density = self.space.density.close or self.space.density
        offsets = point[: self.latent] - density.means
        squares = np.vecdot(offsets, (self._precisions @ offsets[..., None])[..., 0])
        shares = softmax(np.log(density.weights) + (self._log_determinants - squares) / 2)
        own = np.tensordot(shares, density.covariances, axes=1)
        covariance = _OWN_CLUSTER * own + (1 - _OWN_CLUSTER) * self._covariance
        return block_diag(np.linalg.cholesky(covariance), np.eye(len(self.modes))) * np.sqrt(self.latent)

    def parts(self, point: Array) -> dict[str, list[float]]:
        """A point as a trial records it."""
        return {"latent": point[: self.latent].tolist(), "modes": point[self.latent :].tolist()}

    def point(self, latent: Sequence[float], modes: Sequence[float]) -> list[float]:
        """The point that has these `parts`."""
        return [*latent, *modes]

    def placed(self, shapes: Sequence[Shape]) -> Array:
        """(n, d) points whose shapes are nearest to `shapes`. The baseline gets its own point."""
        points = [np.zeros((0, len(self.scale)))]
        for first in range(0, len(shapes), _BATCH):
            batch = shapes[first : first + _BATCH]
            encoded = self.padded(self.space.encode(batch))
            points.append(_with_modes(self, encoded, _flat(batch)) if len(self.modes) else encoded)
        return np.concatenate(points)

    def rarity(self, points: Array) -> Array:
        """(n,) how far the log density is below that of the rarest data, or of a rarer baseline."""
        latents, amounts = points[:, : self.latent], points[:, self.latent :]
        return self._floor - self.space.density.log(latents) + np.vecdot(amounts, amounts) / 8

    def shapes(self, points: Array) -> list[Shape]:
        if not len(points):
            return []
        kind = self.space.kind
        return [kind.from_array(kind.tidied(array)) for array in self._arrays(points)]

    def descriptors(self, points: Array) -> Array:
        """(n, q) the kind's descriptors, in deviations of the data. Most kinds have none."""
        if not len(self._descriptor_scale):
            return points[:, :0]
        return self.space.kind.descriptors(self._arrays(points)) / self._descriptor_scale

    def measure(self, points: Array) -> Array:
        """(n, m) measures, which are NaN for a shape that is not valid."""
        # A few at a time, since hundreds of large meshes would fill the memory.
        step = max(1, 2**23 // self._reconstruction.size)
        batches = (self._arrays(points[first : first + step]) for first in range(0, len(points), step))
        measures = self.space.kind.search_measures
        return self.table([measures(array, self._most) for arrays in batches for array in arrays])

    def table(self, measures: Sequence[Mapping[str, float]]) -> Array:
        rows = [[values.get(name, np.nan) for name in self.names] for values in map(self._derive, measures)]
        return np.reshape(rows, (len(rows), len(self.names)))

    def gradients(self, point: Array, by_geometry: Array) -> Array:
        """(k, d) gradients by the variables, from those (k, ...) by the geometry of the shape at `point`."""
        steps, kind = _NUDGE * np.diag(self.scale), self.space.kind
        found = np.empty((len(by_geometry), len(point)))
        for column, step in enumerate(steps):
            after, before = map(kind.geometry, self.shapes(np.array([point + step, point - step])))
            change = np.subtract(after, before, dtype=float).ravel() / (2 * step[column])
            found[:, column] = by_geometry.reshape(len(by_geometry), -1) @ change
        return found

    def _arrays(self, points: Array) -> Array:
        arrays, amounts = self.space.decode_arrays(points[:, : self.latent]), points[:, self.latent :]
        if self.anchor is not None:
            arrays = self.anchor.added_to(arrays, self._reconstruction)
        arrays = arrays + np.tensordot(amounts, self.modes, axes=1) if amounts.any() else arrays
        changes = arrays - self._origin
        faired = self.space.kind.faired(changes, self._most)
        return arrays if faired is changes else self._origin + faired

    @cached_property
    def _origin(self) -> Array:
        """The baseline's array, which fairing leaves as it is."""
        return np.zeros(1) if self.anchor is None else self.anchor.added_to(*[self._reconstruction] * 2)

    @cached_property
    def _reconstruction(self) -> Array:
        return self.space.decode_arrays(self.space.latents[0] if self.anchor is None else self.anchor.latent)

    @cached_property
    def _descriptor_scale(self) -> Array:
        if not self.space.kind.descriptors(self._reconstruction).size:
            return np.zeros(0)
        rng = np.random.default_rng(0)
        points = np.c_[self.space.density.sample(256, rng), rng.standard_normal((256, len(self.modes)))]
        return self.space.kind.descriptors(self._arrays(points)).std(axis=0) + 1e-12

    @cached_property
    def _precisions(self) -> Array:
        return np.linalg.inv((self.space.density.close or self.space.density).covariances)

    @cached_property
    def _log_determinants(self) -> Array:
        return np.linalg.slogdet(self._precisions)[1]


def modes_beyond(space: DesignSpace) -> Array:
    """(k, ...) arrays to add to a decoded one. With the latents they span all the kind's smooth changes.

    Each is as large as what the decoder misses of the data in its direction, and no smaller than the kind's.
    """
    offered = space.kind.smooth_changes
    if not len(offered):
        return offered
    changes, decoded = offered.reshape(len(offered), -1), space.decode_arrays(space.latents)
    size = np.linalg.norm(changes, axis=1).mean()

    centred = (decoded - decoded.mean(axis=0)).reshape(len(decoded), -1)
    _, spreads, axes = np.linalg.svd(centred / np.sqrt(len(centred)), full_matrices=False)
    # Where the data hardly vary, the latents hardly reach.
    expressed = axes[: min(space.latent, np.count_nonzero(spreads > size / 4))]
    _, outside, mixes = np.linalg.svd((changes - changes @ expressed.T @ expressed).T, full_matrices=False)
    directions = mixes[outside > _OUTSIDE * size] @ changes / size

    missed = np.zeros_like(centred) if space.arrays is None else space.arrays - decoded
    along = missed.reshape(len(decoded), -1) @ directions.T
    variances, turns = np.linalg.eigh(along.T @ along / len(along))
    modes = np.sqrt(variances + size**2)[:, None] * turns.T @ directions
    return modes[::-1].reshape(-1, *offered.shape[1:])


def _with_modes(variables: DesignVariables, points: Array, targets: Array) -> Array:
    """Damped Gauss-Newton steps on latents and modes together, since a mode lies partly along the latents."""
    count, size = points.shape
    misses = targets - _flat(variables.shapes(points))
    nudged = points[:, None] + _NUDGE * np.diag(variables.scale)
    moved = _flat(variables.shapes(nudged.reshape(-1, size))).reshape(count, size, -1)
    slopes = (moved - (targets - misses)[:, None]) / _NUDGE

    # What no step can fit is noise, and must not be chased far along a direction that hardly moves the shape.
    least = _MISS * np.linalg.norm(variables.modes.reshape(len(variables.modes), -1), axis=1).min()
    steps = np.linalg.solve(slopes @ slopes.mT + least**2 * np.eye(size), slopes)
    rest = misses - (slopes.mT @ (steps @ misses[..., None]))[..., 0]
    damping = least**2 + np.square(rest).sum(axis=1)
    steps = np.linalg.solve(slopes @ slopes.mT + damping[:, None, None] * np.eye(size), slopes)

    for _ in range(_STEPS):
        tried = points + (steps @ misses[..., None])[..., 0] * variables.scale
        left = targets - _flat(variables.shapes(tried))
        better = (np.square(left).sum(axis=1) < np.square(misses).sum(axis=1))[:, None]
        points, misses = np.where(better, tried, points), np.where(better, left, misses)
        steps = np.where(better[..., None], steps, steps / 2)
    return points


def _flat(shapes: Sequence[Shape]) -> Array:
    return np.array([np.asarray(shape, dtype=float).ravel() for shape in shapes])
