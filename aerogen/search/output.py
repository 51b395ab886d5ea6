"""The model of one output: a multiple of its guide's value, if it has one, plus a Gaussian process."""

import numpy as np

from aerogen.search.fitting import Fitter
from aerogen.search.process import Process
from aerogen.shapes.kind import Array

ERROR = 0.05  # of a guide, until more is known, as a share of the output's spread over the data
LEAST_ERROR = 0.01  # in warped values, so as a share of the output itself
SLOPE_SD = 0.5  # of the prior, about 1, on how much of a change in the guide is real
SETTLED = 8  # results after which each fit of the slope goes on from the last


class Output:
    """The slope falls to 0 for a guide that explains nothing. Where the guide fails, a plain process serves.

    All values are warped. `guesses` are the guide's for the designs `about` the data, and then for `x`.
    They are empty with no guide. `least` is as for `Process`.
    """

    def __init__(
        self, name: str, x: Array, y: Array, guesses: Array, about: Array, fit: Fitter, least: Array
    ) -> None:
        self._slope, self.borne_out = 1.0, True
        self._difference: Process | None = None
        self._plain = fit(f"output {name}", *_some(x, y, about), least=least)
        usual, own = np.split(guesses, [len(about)])
        if np.isfinite(guesses).any():
            error = max(ERROR * np.nanstd(usual if np.isfinite(usual).sum() > 1 else guesses), LEAST_ERROR)
            known = np.isfinite(own)
            scales = np.maximum(np.r_[about.std(axis=0), error / np.sqrt(max(known.sum(), 1))], least)
            self._weigh(y[known], own[known], error)
            self._learn(name, *_some(x[known], np.c_[y, own][known], about), fit, scales)

    @property
    def guided(self) -> bool:
        return self._difference is not None

    @property
    def noise(self) -> Array:
        return (self._difference or self._plain).noise

    def believe(self, x: Array) -> None:
        for process in filter(None, (self._plain, self._difference)):
            process.believe(x)

    def predict(self, x: Array, guesses: Array) -> tuple[Array, Array]:
        """The (n,) mean and deviation."""
        found, known = np.zeros((2, len(x))), np.isfinite(guesses) & self.guided
        if not known.all():
            found[:, ~known] = np.hstack(self._plain.predict(x[~known])).T
        if self._difference is not None and known.any():
            found[:, known] = np.hstack(self._difference.predict(x[known])).T
            found[0, known] += self._slope * guesses[known]
        return found[0], found[1]

    def _weigh(self, y: Array, guesses: Array, error: float) -> None:
        """A first slope, by least squares, and whether the guide's error is small beside the changes."""
        if len(y) > 2:
            y, guesses = y - y.mean(), guesses - guesses.mean()
            misses = y - guesses
            # Once there are enough to tell, a few cliffs that it did not foresee are not held against it.
            miss = misses.std() if len(y) < 5 else 1.5 * np.median(np.abs(misses - np.median(misses)))
            self.borne_out = bool(miss < max(y.std() / 2, 3 * error))
            slope = guesses @ y / (guesses @ guesses + 1e-300)
            self._slope = _believed(slope, guesses @ guesses / (np.var(y - slope * guesses) + error**2))

    def _learn(self, name: str, x: Array, pairs: Array, fit: Fitter, scales: Array) -> None:
        """The process and the slope in turn, the slope by least squares under the process's covariance."""
        y, guesses = pairs.T
        if len(y) > SETTLED:
            self._slope = float(fit.thetas.get(f"slope {name}", self._slope))
        first = fit(f"difference {name}", x, y - self._slope * guesses, least=scales)
        rest, precision = first.slope_on(guesses - guesses.mean())
        self._slope = _believed(self._slope + rest, precision)
        fit.thetas[f"slope {name}"] = np.array(self._slope)
        self._difference = Process(
            x, (y - self._slope * guesses)[:, None], first.theta, tune=False, least=scales
        )


def _some(x: Array, y: Array, about: Array) -> tuple[Array, Array]:
    """With no results, a zero at an average design, which leaves a process at its prior."""
    return (x, y) if len(x) else (about.mean(axis=0, keepdims=True), np.zeros((1, *y.shape[1:])))


def _believed(slope: float, precision: float) -> float:
    return max(0.0, (slope * precision + SLOPE_SD**-2) / (precision + SLOPE_SD**-2))
