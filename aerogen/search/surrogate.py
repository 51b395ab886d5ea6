"""What the search expects of a design: its measures from its latent, and its outputs from both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import log_ndtr

from aerogen.search.domain import Domain, Probes
from aerogen.search.goals import Goals, front
from aerogen.search.improvement import expected_gain
from aerogen.search.process import Process
from aerogen.search.state import Thetas
from aerogen.search.trial import Prediction, Trial
from aerogen.shapes.kind import Array


@dataclass(frozen=True)
class Warp:
    """asinh(value / scale): a logarithm for values of one sign, and linear through zero for the others."""

    scale: Array

    @classmethod
    def of(cls, columns: Array) -> Self:
        size = np.abs(columns)
        one_sign = (columns > 0).all(axis=0) | (columns < 0).all(axis=0)
        scale = np.where(one_sign, size.min(axis=0) / 2, np.quantile(size, 0.75, axis=0))
        return cls(np.where(scale > 0, scale, 1.0))

    def __call__(self, values: Array | float) -> Array:
        return np.arcsinh(values / self.scale)

    def inverse(self, warped: Array) -> Array:
        return np.sinh(warped) * self.scale

    def moments(self, mean: float, sd: float) -> Prediction:
        """Of a value whose warp is normal, by Gauss-Hermite quadrature."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(15)
        values = self.inverse(np.clip(mean + sd * nodes, -200, 200))
        centre = np.average(values, weights=weights)
        return Prediction(float(centre), float(np.sqrt(np.average((values - centre) ** 2, weights=weights))))


class Fitter:
    """Fits processes, each from where its namesake last ended."""

    def __init__(self, thetas: Thetas, *, tune: bool) -> None:
        self.thetas, self.tune = thetas, tune

    def __call__(self, name: str, x: Array, y: Array) -> Process:
        process = Process(x, y.reshape(len(x), -1), self.thetas.get(name), tune=self.tune)
        self.thetas[name] = process.theta
        return process


class Hazard:
    """Where things go wrong, by regression on successes."""

    def __init__(self, name: str, x: Array, succeeded: Array, fit: Fitter) -> None:
        self._process, self._threshold = None, 0.0
        if succeeded.all():
            return
        process = fit(name, x, succeeded.astype(float))
        expected = process.left_out()[:, 0]
        # Failures that cannot be foretold from the others struck at random, and mark no place to avoid.
        if np.mean((expected - succeeded) ** 2) < 0.8 * succeeded.var():
            self._process, self._threshold = process, 0.8 * min(np.median(expected[succeeded]), 1)

    def excess(self, x: Array) -> Array:
        """(n,) positive where success is clearly less likely than it was for those that succeeded."""
        return self._threshold - (np.ones(len(x)) if self._process is None else self._process.mean(x)[:, 0])

    def log_safety(self, x: Array) -> Array:
        if self._process is None:
            return np.zeros(len(x))
        mean, sd = self._process.predict(x)
        return log_ndtr((mean - self._threshold) / sd)[:, 0]


class Geometry:
    """Measures and validity from the latent alone. It only steers: candidates are then measured exactly."""

    def __init__(self, probes: Probes, fit: Fitter) -> None:
        probes = probes[np.unique(probes.latents, axis=0, return_index=True)[1]]
        valid = probes[probes.valid]
        self.hazard = Hazard("valid", probes.latents, probes.valid, fit)
        self._warp = Warp.of(valid.measures)
        self._process = (
            fit("measures", valid.latents, self._warp(valid.measures)) if valid.measures.size else None
        )

    def __call__(self, latents: Array) -> Probes:
        if self._process is None:
            return Probes(latents, np.empty((len(latents), 0)))
        return Probes(latents, self._warp.inverse(self._process.mean(latents)))


class Surrogate:
    """The goals' warped values, for designs with known measures. Pending trials are believed as predicted."""

    def __init__(self, domain: Domain, goals: Goals, trials: Sequence[Trial], fit: Fitter) -> None:
        self._domain, self._goals = domain, goals
        self.limits = [limit for limit in goals.constraints if limit not in domain.limits]
        tried = domain.tabled(trials)
        done = np.array([trial.status == "done" and goals.known(trial.values) for trial in trials])
        status = np.array([trial.status for trial in trials])
        self._measure_warp = Warp.of(tried.measures)
        x, ended = self._features(tried), status != "pending"
        self.hazard = Hazard("solved", x[ended], status[ended] == "done", fit)

        self._warps, self._processes = {}, {}
        for name in goals.names:
            values = np.array(
                [trial.values[name] for trial, known in zip(trials, done, strict=True) if known]
            )
            warp = self._warps[name] = Warp.of(values)
            if name not in domain.names:
                process = self._processes[name] = fit(f"output {name}", x[done], warp(values))
                if not done.all():
                    process.believe(x[~done])

        hopeful = ~ended & (self.excess(tried) <= 0).all(axis=1)
        feasible = np.array([trial.feasible for trial in trials])
        costs = self.costs(tried)[0]
        self._costs = costs[feasible | hopeful]
        self._spread = costs[done].std(axis=0)

    def costs(self, designs: Probes) -> tuple[Array, Array]:
        """(n, objectives) mean and deviation, with less always better."""
        mean, sd = self._predict([goal.name for goal in self._goals.objectives], designs)
        return mean * [goal.sign for goal in self._goals.objectives], sd

    def excess(self, designs: Probes) -> Array:
        """(n, limits on outputs) how far each is expected to be broken: negative where it should hold."""
        return self._excess(designs)[0]

    def risk(self, designs: Probes) -> Array:
        return self.hazard.excess(self._features(designs))

    def worth(self, designs: Probes) -> Array:
        """(n,) log of the expected gain in hypervolume, times the chance of a feasible result."""
        excess, sd = self._excess(designs)
        chance = log_ndtr(-excess / sd).sum(axis=1) + self.hazard.log_safety(self._features(designs))
        if not len(self._costs):
            return chance
        best = self._costs[front(self._costs)]
        reference = best.max(axis=0) + np.maximum(0.3 * np.ptp(best, axis=0), self._spread)
        return chance + np.log(expected_gain(*self.costs(designs), best, reference) + 1e-300)

    def predictions(self, design: Probes) -> dict[str, Prediction]:
        """For one design, of what a solver would give: with the noise."""
        found = {}
        for name, process in self._processes.items():
            mean, sd = process.predict(self._features(design))
            found[name] = self._warps[name].moments(mean.item(), np.hypot(sd, process.noise).item())
        return found

    def _features(self, designs: Probes) -> Array:
        return np.hstack([designs.latents, self._measure_warp(designs.measures)])

    def _excess(self, designs: Probes) -> tuple[Array, Array]:
        mean, sd = self._predict([limit.name for limit in self.limits], designs)
        levels = [self._warps[limit.name](limit.limit) for limit in self.limits]
        return (mean - levels) * [limit.sign for limit in self.limits], sd

    def _predict(self, names: Sequence[str], designs: Probes) -> tuple[Array, Array]:
        x = self._features(designs)
        mean, sd = np.zeros((2, len(designs), len(names)))
        for column, name in enumerate(names):
            if name in self._processes:
                mean[:, [column]], sd[:, [column]] = self._processes[name].predict(x)
            else:
                mean[:, column] = self._warps[name](designs.measures[:, self._domain.names.index(name)])
        return mean, np.maximum(sd, 1e-9)
