"""Draws varied shapes that meet conditions, and explains any conditions that the data cannot meet.

Points near the data are moved onto the conditions by Gauss-Newton steps, along the directions in which their
neighbours vary. The steps are taken on an interpolant of what has been measured, so that a design costs only
a few measurements. Every point that is returned has itself been measured. n is points, l latents and c
conditions.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist

from aerogen.errors import NoCandidateError
from aerogen.shapes.kind import Array, Shape
from aerogen.space.conditions import Condition
from aerogen.space.density import Density

Model = Callable[[Array], Array]  # from (n, l) latents to the (n, c) values that the conditions name

_RAREST_PERCENTILE = 1  # of the data's log densities: sections 27 % thick are rarer than the fifth
_JITTER = 0.3  # of the neighbours' spread, by which a start differs from a shape of the data
_NEIGHBOURS = 8  # for each latent
_APART = 0.05  # r.m.s. deviations of the data, within which two designs count as one
_STEPS, _LONGEST_STEP, _NUDGE = 8, 1.5, 0.01  # the last two are in deviations of the neighbours
_INSIDE = 0.03  # deviations of the data: how far within an inequality a step aims
_CORRECTIONS = 4  # of one point, after which it is given up
_PATIENCE = 6  # rounds with no new design
# These bound the time of a round.
_STARTS, _FEWEST_MOVED, _MOST_MOVED, _MOST_INTERPOLATED, _MOST_DATA = 1000, 8, 100, 200, 2500


@dataclass(frozen=True, eq=False)
class Sample:
    latent: Array
    shape: Shape
    values: Mapping[str, float]  # its measures and any outputs; empty if it is not valid


class DataRegion:
    """The latents that count as like the data, and how the data spread about each."""

    def __init__(self, density: Density, latents: Array, rng: np.random.Generator) -> None:
        self.density, self._rng = density, rng
        self._data = rng.permutation(latents)[:_MOST_DATA].astype(float)
        self.scale = np.sqrt(np.diag(density.covariance))
        self.floor = min(density.floor, float(np.percentile(density.log(self._data), _RAREST_PERCENTILE)))
        count = min(_NEIGHBOURS * len(self.scale), len(self._data))
        self._neighbours = self.distances(self._data, self._data).argpartition(count - 1)[:, :count]

    def distances(self, points: Array, others: Array) -> Array:
        """(n, others) in r.m.s. deviations of the data."""
        return cdist(points / self.scale, others / self.scale) / np.sqrt(len(self.scale))

    def holds(self, points: Array) -> Array:
        return self.density.log(points) >= self.floor

    def draws(self, count: int) -> Array:
        """(count, l) of the density's draws and of points near real shapes, which include the rare sorts."""
        data, rng, kept = self._data, self._rng, self._data[:0]
        while len(kept) < count:
            rows = rng.integers(len(data), size=count)
            first, second = self._neighbours[rows, rng.integers(self._neighbours.shape[1], size=(2, count))]
            # A difference between two neighbours has twice their covariance.
            near = data[rows] + _JITTER / np.sqrt(2) * (data[first] - data[second])
            drawn = np.vstack([near[first != second], self.density.sample(count // 2 + 1, rng)])
            kept = np.vstack([kept, rng.permutation(drawn[self.holds(drawn)])])
        return kept[:count]

    def axes(self, points: Array) -> Array:
        """(n, l, l) columns that span the spread of the data near each point."""
        near = self._data[self._neighbours[self.distances(points, self._data).argmin(axis=1)]]
        offsets = near - near.mean(axis=1, keepdims=True)
        return np.linalg.cholesky(offsets.mT @ offsets / near.shape[1] + 0.05 * self.density.covariance)


@dataclass(frozen=True)
class _Goal:
    """Some of the conditions, with what the data show of the values that they name."""

    conditions: Sequence[Condition]
    columns: list[int]  # of those values, in a table of all the conditions' values
    deviations: Array
    counts: Array  # whether each is a count, which no small step changes

    def part(self, which: Sequence[int]) -> "_Goal":
        rows = list(which)
        return _Goal([self.conditions[row] for row in rows], rows, self.deviations[rows], self.counts[rows])

    def misses(self, values: Array) -> Array:
        """(n,) the deviations by which the conditions are missed in all: infinite for an invalid shape."""
        parts = zip(self.conditions, values[:, self.columns].T, self.deviations, strict=True)
        total = sum(each.misses(column, deviation) / deviation for each, column, deviation in parts)
        return np.nan_to_num(total, nan=np.inf, posinf=np.inf)

    def aims(self) -> Array:
        """(2, c) the range that steps aim for: the middle of an equality, and just within an inequality."""
        aims = []
        for each, deviation in zip(self.conditions, self.deviations, strict=True):
            ends = [other.bounds(deviation) for other in self.conditions if other.name == each.name]
            low, high = max(low for low, _ in ends), min(high for _, high in ends)
            inside = (high - low) / 2 if each.sign == "=" else min(_INSIDE * deviation, (high - low) / 2)
            aims.append([low + inside, high - inside])
        return np.transpose(aims)


class ConditionalSampler:
    """If `measure` is `quick`, it is called on thousands of points. `usable` is a last check on a design."""

    def __init__(
        self,
        region: DataRegion,
        conditions: Sequence[Condition],
        measure: Callable[[Array], Sequence[Sample]],
        *,
        usable: Callable[[Shape], bool],
        quick: bool,
        rng: np.random.Generator,
    ) -> None:
        self._region, self._conditions, self._measure = region, conditions, measure
        self._usable, self._quick, self._rng = usable, quick, rng
        size = len(region.scale)
        self._points, self._values = np.zeros((0, size)), np.zeros((0, len(conditions)))  # of valid shapes
        while len(self._points) < size + 4:  # so that every slope is known
            drawn = region.draws(_STARTS if quick else max(size + 8 - len(self._points), 16))
            if not np.isfinite(self._recorded(measure(drawn))).any():
                raise NoCandidateError("Few of this model's shapes are valid and can be scored.")
        spread, whole = self._values.std(axis=0), (self._values.round() == self._values).all(axis=0)
        self._goal = _Goal(conditions, list(range(len(conditions))), np.where(spread > 0, spread, 1.0), whole)

    def sample(self, count: int) -> list[Sample]:
        """`count` designs, or fewer if no more are found. Raises `NoCandidateError` if there is none."""
        if not (found := self._search(self._goal, count)):
            explanation = self._explanation()
            # The search for a cause may have come upon a way to meet them all.
            if self._goal.misses(self._values).all() or not (found := self._search(self._goal, count)):
                raise NoCandidateError(f"{explanation} Relax that, or train on other shapes.")
        return found

    def _search(self, goal: _Goal, count: int) -> list[Sample]:
        kept: list[Sample] = []
        found, moving, tries, idle = self._points[:0], self._points[:0], np.zeros(0), 0
        rounds = 0
        while len(found) < count and idle < _PATIENCE:
            model, before, least = self._interpolant(goal), len(found), goal.misses(self._values).min()
            # Until the interpolant has found its way, small rounds waste fewer measurements.
            most = _MOST_MOVED if self._quick else min(_FEWEST_MOVED + len(found), _MOST_MOVED)
            wanted = int(np.clip(count - len(found), _FEWEST_MOVED, most)) - len(moving)
            is_hard = rounds > _CORRECTIONS and len(found) < _FEWEST_MOVED * rounds / 4
            fresh = self._promising(model, goal, wanted, np.vstack([found, moving]), blending=is_hard)
            moving = np.vstack([self._projected(model, goal, moving), fresh])
            tries = np.r_[tries, np.zeros(len(fresh))] + 1
            misses = goal.misses(self._recorded(samples := self._measure(moving)))
            for one in compress(samples, misses == 0):
                is_new = self._gaps(one.latent[None], found) > _APART
                if len(found) < count and is_new and self._usable(one.shape):
                    found, kept = np.vstack([found, one.latent]), [*kept, one]
            going = (misses > 0) & np.isfinite(misses) & (tries <= _CORRECTIONS)
            moving, tries = moving[going], tries[going]
            idle = 0 if len(found) > before or goal.misses(self._values).min() < 0.8 * least else idle + 1
            rounds += 1
        return kept

    def _promising(self, model: Model, goal: _Goal, count: int, others: Array, *, blending: bool) -> Array:
        """Up to `count` points that should meet the conditions, are like the data and are unlike `others`.

        `blending` the best points so far finds what slopes cannot, such as a count or a camber of zero. It is
        kept for when few are being found, because blends are less varied.
        """
        if count < 1:
            return others[:0]
        starts, density = self._region.draws(_STARTS), self._region.density
        if blending:
            best = self._points[np.argsort(goal.misses(self._values), kind="stable")[: _FEWEST_MOVED * 4]]
            first, second = best[self._rng.integers(len(best), size=(2, _STARTS // 4))]
            blends = first + self._rng.uniform(-0.5, 0.5, (len(first), 1)) * (second - first)
            starts = np.vstack([blends := blends[self._region.holds(blends)], starts])
        starts = starts[np.argsort(goal.misses(model(starts)), kind="stable")[: 6 * count]]
        points = self._projected(model, goal, starts)
        if blending and self._quick:
            points = np.vstack([points, blends])
        points = points[self._gaps(points, others) > _APART]
        misses = goal.misses(self._recorded(self._measure(points)) if self._quick else model(points))
        # Of those that meet the conditions, any that is as usual as a plain sample is as good as another.
        order = np.lexsort((-density.log(points).clip(max=density.floor), misses))
        points = points[
            order[: np.clip(np.count_nonzero(misses == 0), (1 if blending else 2) * count, 3 * count)]
        ]
        gaps, chosen = self._gaps(points, others), []
        for _ in range(min(count, len(points))):
            chosen.append(row := gaps.argmax())
            gaps = np.minimum(gaps, self._gaps(points, points[[row]]))
        return points[chosen]

    def _projected(self, model: Model, goal: _Goal, starts: Array) -> Array:
        """(n, l) the nearest points that meet the conditions, or that come nearest to it within the data."""
        if not len(starts):
            return starts
        region, (count, size) = self._region, starts.shape
        points, axes = starts.copy(), region.axes(starts)
        # The log density is one more value with a limit. Its spread among the data grows with the latents.
        lows, highs = np.c_[goal.aims(), [region.floor + 0.1, np.inf]]
        scale, held = np.r_[goal.deviations, size], np.zeros((count, len(lows)), dtype=bool)
        for _ in range(_STEPS):
            stencil = np.hstack([points[:, None], points[:, None] + _NUDGE * axes.mT]).reshape(-1, size)
            table = np.c_[model(stencil)[:, goal.columns], region.density.log(stencil)]
            table = table.reshape(count, size + 1, -1)
            misses = (table[:, 0].clip(lows, highs) - table[:, 0]) / scale * np.r_[~goal.counts, True]
            if np.abs(misses).max() < 1e-3:
                break
            held |= misses != 0  # or the next step might break that condition again
            slopes = (table[:, 1:] - table[:, :1]) / (_NUDGE * scale) * held[:, None]
            steps = slopes @ np.linalg.solve(slopes.mT @ slopes + 1e-4 * np.eye(len(lows)), misses[..., None])
            steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True) / _LONGEST_STEP, 1)
            points += (axes @ steps)[..., 0]
        for share in np.linspace(0.1, 1, 10):
            rare = ~region.holds(points)
            points[rare] += share * (starts - points)[rare]
        return points

    def _interpolant(self, goal: _Goal) -> Model:
        """Through the points that are nearest to meeting the conditions, and the latest."""
        nearest = np.argsort(goal.misses(self._values), kind="stable")[:_MOST_INTERPOLATED]
        rows = np.union1d(nearest, np.arange(len(self._points))[-_MOST_MOVED:])
        values, logged = self._values[rows], (self._values > 0).all(axis=0)
        values[:, logged] = np.log(values[:, logged])
        # A little smoothing allows for repeated points, and for measures that are read from a picture.
        through = RBFInterpolator(self._points[rows] / self._region.scale, values, smoothing=0.01)

        def model(points: Array) -> Array:
            found = through(points / self._region.scale)
            found[:, logged] = np.exp(found[:, logged].clip(max=100))
            return np.where(self._goal.counts, found.round(), found)

        return model

    def _recorded(self, samples: Sequence[Sample]) -> Array:
        """(n, c) their values, which are remembered. All are NaN for a shape that lacks any."""
        points = np.reshape([one.latent for one in samples], (len(samples), self._points.shape[1]))
        rows = [[one.values.get(each.name, np.nan) for each in self._conditions] for one in samples]
        values = np.reshape(rows, (len(points), len(self._conditions))).astype(float)
        valid = np.isfinite(values).all(axis=1)
        self._points, self._values = np.r_[self._points, points[valid]], np.r_[self._values, values[valid]]
        return np.where(valid[:, None], values, np.nan)

    def _gaps(self, points: Array, others: Array) -> Array:
        return self._region.distances(points, others).min(axis=1, initial=10)

    def _explanation(self) -> str:
        """Names each condition that no shape meets or, failing those, a pair that conflict, or else all."""
        every = self._goal.columns
        singles = [self._goal.part([column]) for column in every]
        if unmet := [goal for goal in singles if len(every) == 1 or not self._can_meet(goal)]:
            return " ".join(
                f"No shape like the data has {goal.conditions[0]}: those that were found have from "
                f"{self._values[:, goal.columns].min():.4g} to {self._values[:, goal.columns].max():.4g}."
                for goal in unmet
            )
        pairs = map(self._goal.part, combinations(every, 2) if len(every) > 2 else ())
        goal = next((pair for pair in pairs if not self._can_meet(pair)), self._goal)
        nearest = self._values[goal.misses(self._values).argmin(), goal.columns]
        has = {
            each.name: f"{each.name} {value:.4g}"
            for each, value in zip(goal.conditions, nearest, strict=True)
        }
        return (
            f"No shape like the data was found that has {' and '.join(map(str, goal.conditions))} together, "
            f"although each can be met alone. The nearest has {', '.join(has.values())}."
        )

    def _can_meet(self, goal: _Goal) -> bool:
        return not goal.misses(self._values).all() or bool(self._search(goal, 1))
