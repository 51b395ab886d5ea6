"""Gaussian-process regression with a Matérn 5/2 kernel (Rasmussen and Williams 2006, chapters 2 and 5).

scikit-learn and BoTorch predict no better, and fit 3 to 12 times more slowly, which would be most of the time
of a proposal: see benchmarks/gaussian_processes.py. n is observations, and d inputs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from aerogen.shapes.kind import Array

FULL_FIT = 20  # steps of L-BFGS from the prior
_SCALE_BOUNDS, _SIGNAL_BOUNDS, _NOISE_BOUNDS = (0.05, 1e3), (1e-2, 1e3), (1e-6, 2.0)  # for standardised data


@dataclass(frozen=True)
class Standardiser:
    """The shift and scale that give columns zero mean and unit deviation."""

    mean: Array
    scale: Array

    @classmethod
    def of(cls, columns: Array, least: Array | float = 0.0) -> Self:
        """`least` is the smallest scale, for columns that have had no chance to vary yet."""
        mean, deviation = columns.mean(axis=0), np.maximum(columns.std(axis=0), least)
        return cls(mean, np.where(deviation > 1e-9 * np.abs(mean), deviation, 1.0))

    def __call__(self, columns: Array) -> Array:
        return (columns - self.mean) / self.scale


class GaussianProcess:
    """Learns y (n,) from x (n, d), with a length scale for each input.

    `theta` holds the logs of the length scales and of the signal and noise variances. It is improved by
    `steps` of L-BFGS, from the prior if it is not given. `errors` (n,) are standard errors, to which the
    fitted noise is added. `trend` (n,) is a function of which y holds a multiple, with a standard normal
    prior. `least` (d,) and `least_output` are as for `Standardiser`. `breadth` is the deviation of the prior
    on the log of each length scale. `reach` multiplies the scales and the signal that the prior expects.
    """

    def __init__(
        self,
        x: Array,
        y: Array,
        *,
        theta: Array | None = None,
        steps: int = FULL_FIT,
        errors: Array | None = None,
        trend: Array | None = None,
        least: Array | float = 0.0,
        least_output: float = 0.0,
        breadth: float = np.sqrt(3),
        reach: float = 1.0,
    ) -> None:
        self._prior = _prior(x.shape[1], breadth, reach)
        self._inputs, self._output = Standardiser.of(x, least), Standardiser.of(y, least_output)
        self._x, self._y = self._inputs(x), self._output(y)
        self._variances = np.zeros(len(y)) if errors is None else (errors / self._output.scale) ** 2
        self._trend_mean = 0.0 if trend is None else trend.mean()
        self._trend = self._standard_trend(trend, len(y))
        if theta is None or len(theta) != x.shape[1] + 2:
            theta, steps = self._prior[0], FULL_FIT
        self.theta = self._tuned(theta, steps) if steps else theta
        self._factorise()

    def predict(self, x: Array, trend: Array | None = None) -> tuple[Array, Array]:
        """The mean and the deviation at each row of x, without the noise."""
        column = self._standard_trend(trend, len(x))
        covariance = self._signal * matern(cdist(self._inputs(x) / self._scales, self._scaled))
        covariance += np.outer(column, self._trend)
        explained = covariance @ self._whitening.T
        variance = np.maximum(self._signal + column**2 - np.vecdot(explained, explained), 1e-12)
        scale = self._output.scale
        return covariance @ self._weights * scale + self._output.mean, np.sqrt(variance) * scale

    def left_out(self) -> Array:
        """(n,) the mean at each observation, given all the others (leave-one-out, in closed form)."""
        precision = np.square(self._whitening).sum(axis=0)
        return (self._y - self._weights / precision) * self._output.scale + self._output.mean

    @property
    def noise(self) -> float:
        """The deviation of what neither the kernel nor the known errors explain."""
        return float(np.exp(self.theta[-1] / 2) * self._output.scale)

    def condition_on_pending(self, x: Array, trend: Array | None = None) -> None:
        """Takes the mean at x as observed, which spreads a batch (Ginsbourger et al.'s kriging believer)."""
        self._y = np.r_[self._y, self._output(self.predict(x, trend)[0])]
        self._x = np.vstack([self._x, self._inputs(x)])
        self._trend = np.r_[self._trend, self._standard_trend(trend, len(x))]
        self._variances = np.r_[self._variances, np.zeros(len(x))]
        self._factorise()

    def negative_log_posterior(self, theta: Array) -> tuple[float, Array]:
        """Returns the value and its gradient, which is summed without an (n, n, d) array."""
        scaled, (signal, noise) = self._x / np.exp(theta[:-2]), np.exp(theta[-2:])
        squares = np.vecdot(scaled, scaled)
        r = np.sqrt(5 * np.maximum(squares[:, None] + squares - 2 * scaled @ scaled.T, 0))
        decay = signal * np.exp(-r)
        kernel = (1 + r + r**2 / 3) * decay
        factor = self._cholesky(kernel, noise)
        weights = cho_solve((factor, True), self._y, check_finite=False)
        half = lapack.dpotri(factor, lower=True)[0]

        by_kernel = (half + np.tril(half, -1).T - np.outer(weights, weights)) / 2
        by_square = by_kernel * (1 + r) * decay * (5 / 3)
        by_scale = 2 * (by_square.sum(axis=0) @ scaled**2 - (scaled * (by_square @ scaled)).sum(axis=0))
        gradient = np.r_[by_scale, (by_kernel * kernel).sum(), noise * np.trace(by_kernel)]

        centre, deviation = self._prior
        offset = (theta - centre) / deviation
        value = self._y @ weights / 2 + np.log(np.diag(factor)).sum() + offset @ offset / 2
        return value, gradient + offset / deviation

    def _tuned(self, start: Array, steps: int) -> Array:
        bounds = np.log([_SCALE_BOUNDS] * self._x.shape[1] + [_SIGNAL_BOUNDS, _NOISE_BOUNDS])
        options = {"maxiter": steps, "ftol": 1e-4}
        return minimize(self.negative_log_posterior, start, jac=True, bounds=bounds, options=options).x

    def _factorise(self) -> None:
        self._scales, (self._signal, noise) = np.exp(self.theta[:-2]), np.exp(self.theta[-2:])
        self._scaled = self._x / self._scales
        factor = self._cholesky(self._signal * matern(cdist(self._scaled, self._scaled)), noise)
        self._whitening = lapack.dtrtri(factor, lower=True)[0]
        self._weights = cho_solve((factor, True), self._y, check_finite=False)

    def _cholesky(self, kernel: Array, noise: float) -> Array:
        covariance = kernel + np.outer(self._trend, self._trend)
        covariance[np.diag_indices_from(covariance)] += noise + self._variances
        return cholesky(covariance, lower=True, check_finite=False, overwrite_a=True)

    def _standard_trend(self, trend: Array | None, count: int) -> Array:
        return np.zeros(count) if trend is None else (trend - self._trend_mean) / self._output.scale


def matern(distances: Array) -> Array:
    """The correlation at distances that are measured in length scales."""
    r = np.sqrt(5) * distances
    return (1 + r + r**2 / 3) * np.exp(-r)


def _prior(dimensions: int, breadth: float, reach: float) -> tuple[Array, Array]:
    """The centre and the deviation of a normal prior on theta.

    Length scales follow Hvarfner et al. (2024): their mode of 0.2 sqrt(d) is for a unit cube, which is about
    five deviations wide. Their `breadth` is sqrt(3).
    """
    centre = np.log(np.r_[np.full(dimensions, reach * np.sqrt(dimensions)), reach**2, 1e-3])
    return centre, np.r_[np.full(dimensions, breadth), 2.0, 2.0]
