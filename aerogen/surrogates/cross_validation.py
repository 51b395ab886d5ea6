"""Regression of outputs on features of shapes, and its cross-validated errors. n is shapes.

The features come from the shape alone, with no network, so a design file gives the same as its trial.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtri, stdtrit

from aerogen.shapes.kind import Array
from aerogen.surrogates.gaussian_process import GaussianProcess, Standardiser
from aerogen.surrogates.warping import Warp

_WIDTH = 512  # the length to which a shape's array is reduced
_COMPONENTS = 20
_SLIGHT = 0.01  # a measure that varies by a smaller share is not scaled up, as that may be rounding
_MOST_FOR_COMPONENTS = 600  # shapes
LEVEL = 0.95  # of an interval
NORMAL_WIDTH = float(ndtri((1 + LEVEL) / 2))  # deviations to each side
_MOST_FITTED, _MOST_TUNED = 1500, 500  # shapes, since time grows as their cube
_ENOUGH_HELD_OUT = 400  # shapes, after which no more folds are fitted


@dataclass(frozen=True, eq=False)
class ShapeSummaries:
    sketches: Array  # (n, at most _WIDTH)
    measures: Array  # (n, m)

    @classmethod
    def of(cls, shapes: Iterable[tuple[Array, Mapping[str, float]]], names: Sequence[str]) -> Self:
        """Summarises each shape's array and measures, one at a time, since the arrays may be large."""
        rows = [(_count_sketch(array), [measures[name] for name in names]) for array, measures in shapes]
        return cls(*(np.array(part, dtype=float) for part in zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.sketches)

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.sketches[rows], self.measures[rows])


@dataclass(frozen=True, eq=False)
class Features:
    """Principal components of the evaluated shapes, the size of what those miss of a shape, and measures."""

    centre: Array
    axes: Array
    warp: Warp
    standard: Standardiser

    @classmethod
    def of(cls, designs: ShapeSummaries) -> Self:
        centre = designs.sketches.mean(axis=0)
        some = designs.sketches[:: -(-len(designs) // _MOST_FOR_COMPONENTS)] - centre
        _, spreads, axes = np.linalg.svd(some / np.sqrt(len(some)), full_matrices=False)
        count = min(_COMPONENTS, max(np.count_nonzero(spreads > 1e-5 * spreads[0]), 1))
        axes, spreads, warp = axes[:count], spreads[:count], Warp.of(designs.measures)
        # Scaled to the same spread as the first, the last components would be mostly noise.
        scales = np.sqrt(spreads * spreads[0])
        least = np.r_[scales, scales[-1], np.full(designs.measures.shape[1], _SLIGHT)]
        return cls(centre, axes, warp, Standardiser.of(_columns(designs, centre, axes, warp), least))

    def __call__(self, designs: ShapeSummaries) -> Array:
        """Returns (n, f) features, whose deviations over the evaluated shapes are at most 1."""
        return self.standard(_columns(designs, self.centre, self.axes, self.warp))


def _count_sketch(array: Array) -> Array:
    """Shortens an array by summing its entries into bins with random signs, which preserves distances."""
    if array.size <= _WIDTH:
        return array.ravel()
    bins, signs = _hashing(array.size)
    return np.bincount(bins, array.ravel() * signs)


def _farthest_points(points: Array, count: int) -> Array:
    """Returns the rows of up to `count` points, each as far as can be from those chosen before it."""
    if len(points) <= count:
        return np.arange(len(points))
    rows, gaps = [0], np.full(len(points), np.inf)
    while len(rows) < count:
        gaps = np.minimum(gaps, cdist(points[rows[-1:]], points)[0])
        gaps[rows[-1]] = -1
        rows.append(int(gaps.argmax()))
    return np.sort(rows)


def _columns(designs: ShapeSummaries, centre: Array, axes: Array, warp: Warp) -> Array:
    offsets = designs.sketches - centre
    scores = offsets @ axes.T
    return np.c_[scores, np.linalg.norm(offsets - scores @ axes, axis=1), warp(designs.measures)]


@cache
def _hashing(size: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    return rng.permutation(size) % _WIDTH, rng.choice([-1.0, 1.0], size)


@dataclass(frozen=True)
class CrossValidation:
    """How one output was predicted for shapes that were held out."""

    rmse: float  # in the output's unit
    r2: float | None  # 1 is perfect, and 0 no better than the mean. None for an output that never varied
    coverage: float  # the share of them that lay within their 95 % intervals
    held_out: int


@dataclass(frozen=True, eq=False)
class WarpedNormal:
    """(n,) normal distributions of warped values."""

    warp: Warp
    mean: Array
    sd: Array

    def at(self, deviations: Array | float) -> Array:
        return self.warp.inverse(self.mean + deviations * self.sd)


class Regression:
    """A Gaussian process for each output. Features, warps and length scales all come from `designs` alone."""

    def __init__(self, designs: ShapeSummaries, outputs: Mapping[str, Array]) -> None:
        self._features = Features.of(designs)
        self._points = self._features(designs)
        rows = _farthest_points(self._points, _MOST_FITTED)
        self._points = self._points[rows]
        self._fitted = {name: _fit(self._points, values[rows]) for name, values in outputs.items()}

    def __call__(self, designs: ShapeSummaries) -> tuple[dict[str, WarpedNormal], Array]:
        """Returns each output's predictive distribution, with the solver's noise included.

        The second result is each shape's (n,) distance to the nearest fitted shape.
        """
        points, posteriors = self._features(designs), {}
        for name, (warp, process) in self._fitted.items():
            mean, sd = process.predict(points)
            posteriors[name] = WarpedNormal(warp, mean, np.hypot(sd, process.noise))
        return posteriors, cdist(points, self._points).min(axis=1)


@dataclass(frozen=True)
class Calibration:
    errors: dict[str, CrossValidation]
    widths: dict[str, float]  # deviations to each side that make an interval
    usual_gap: float  # from the nearest fitted shape, within which 95 % of the held-out ones lay


def calibrated(designs: ShapeSummaries, outputs: Mapping[str, Array]) -> Calibration:
    """Calibrates the intervals by cross-validation.

    Without this, a Gaussian process's intervals hold only about 85 % of unseen shapes.
    """
    held: dict[str, list[Array]] = {name: [] for name in outputs}
    gaps = []
    for fold in _folds(designs):
        fitted = Regression(designs[~fold], {name: values[~fold] for name, values in outputs.items()})
        posteriors, gap = fitted(designs[fold])
        gaps.append(gap)
        for name, posterior in posteriors.items():
            truth = outputs[name][fold]
            misses = np.abs(posterior.warp(truth) - posterior.mean) / posterior.sd
            held[name].append(np.array([truth, posterior.at(0), misses]))
    return Calibration(
        {name: _errors(folds) for name, folds in held.items()},
        {name: _width(np.hstack(folds)[2]) for name, folds in held.items()},
        float(np.quantile(np.concatenate(gaps), LEVEL)),
    )


def _fit(points: Array, values: Array) -> tuple[Warp, GaussianProcess]:
    # Linear below the median, since the logarithm of a value near zero would swamp the others.
    warp = Warp(np.array(np.median(np.abs(values)) or np.abs(values).max() or 1.0))
    warped = warp(values)
    least = np.maximum(points.std(axis=0), 1)
    some = np.random.default_rng(0).permutation(len(points))[:_MOST_TUNED]
    process = GaussianProcess(points[some], warped[some], least=least, least_output=warped.std())
    if len(some) < len(points):
        process = GaussianProcess(points, warped, theta=process.theta, steps=0, least=least)
    return warp, process


def _folds(designs: ShapeSummaries) -> Iterator[Array]:
    """Yields an (n,) mask for each fold. Repeats of a shape share a fold, so none leaks into training."""
    distinct, which = np.unique(designs.sketches, axis=0, return_inverse=True)
    count = min(len(distinct), 10 if len(distinct) <= 60 else 5)
    folds = np.random.default_rng(0).permutation(len(distinct))[which] % count
    for fold in range(count):
        if fold < 2 or np.count_nonzero(folds < fold) < _ENOUGH_HELD_OUT:
            yield folds == fold


def _width(misses: Array) -> float:
    """Returns an interval's half-width, from held-out errors in standard deviations.

    It is their conformal quantile, or Student's if there are too few for that.
    """
    rank = int(np.ceil(LEVEL * (len(misses) + 1)))
    if rank <= len(misses):
        return float(np.sort(misses)[rank - 1])
    student = stdtrit(len(misses), (1 + LEVEL) / 2) * np.sqrt(np.mean(misses**2))
    return float(max(student, misses.max()))


def _errors(folds: list[Array]) -> CrossValidation:
    """Summarises the held-out errors. Each fold's intervals have the width that the other folds give."""
    truth, predicted, _ = np.hstack(folds)
    inside = [
        fold[2] <= _width(np.hstack([other[2] for other in folds if other is not fold])) for fold in folds
    ]
    error = float(np.mean((predicted - truth) ** 2))
    varies = truth.std() > 1e-9 * np.abs(truth).max()
    r2 = 1 - error / float(truth.var()) if varies else None
    return CrossValidation(error**0.5, r2, float(np.concatenate(inside).mean()), len(truth))
