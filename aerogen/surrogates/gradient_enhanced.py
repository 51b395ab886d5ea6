"""A gradient-enhanced Gaussian process.

n is observations, m those that have a gradient, and d inputs.
"""

import numpy as np
from scipy.linalg import cholesky, lapack, solve_triangular
from scipy.spatial.distance import cdist

from aerogen.shapes.kind import Array
from aerogen.surrogates.gaussian_process import matern

_LENGTH_SCALES = (0.125, 0.25, 0.5, 1.0, 2.0)  # the likeliest is used; the inputs' data lie within about 1
_JITTER = 1e-8


class GradientEnhancedProcess:
    """Learns from values and gradients at once (Rasmussen and Williams 2006, section 9.4).

    A row of `gradients` (n, d) is NaN where there is none. The first row is the design of most interest, and
    its value is the prior mean. The kernel is shortest along the directions in which the gradient changes
    most, which are those of greatest curvature.
    """

    noise = 0.0  # none is fitted, beyond the stated errors

    def __init__(self, x: Array, y: Array, gradients: Array, errors: Array) -> None:
        self._has_gradient = np.isfinite(gradients).all(axis=1)
        slopes, self._mean, self._errors = gradients[self._has_gradient], y[0], errors
        metric = _curvature_metric(slopes)
        slopes = np.linalg.solve(metric, slopes.T).T
        fits = []
        for length in _LENGTH_SCALES if len(x) > 1 else (1.0,):
            targets = np.r_[y - self._mean, length * slopes.ravel()]
            factor = self._cholesky(x @ metric / length, np.mean(targets**2))
            signal = np.mean(solve_triangular(factor, targets, lower=True, check_finite=False) ** 2) + 1e-300
            cost = len(targets) / 2 * np.log(signal) + np.log(np.diag(factor)).sum()
            fits.append((cost - slopes.size * np.log(length), length, factor, targets, signal))
        _, length, factor, self._targets, self._signal = min(fits, key=lambda fit: fit[0])
        self._metric = metric / length
        self._x = x @ self._metric
        self._solve(factor)

    def predict(self, x: Array, trend: Array | None = None) -> tuple[Array, Array]:
        """Returns the mean and deviation at each row of x. `trend` only matches `GaussianProcess`."""
        covariance = self._with_values(x @ self._metric, self._x)
        explained = covariance @ self._whitening.T
        variance = np.maximum(1 - np.vecdot(explained, explained), 1e-12)
        return covariance @ self._weights + self._mean, np.sqrt(self._signal * variance)

    def condition_on_pending(self, x: Array, trend: Array | None = None) -> None:
        """Takes the mean at x as observed, as `GaussianProcess` does."""
        self._targets = np.r_[self.predict(x)[0] - self._mean, self._targets]
        self._x = np.vstack([x @ self._metric, self._x])
        self._has_gradient = np.r_[np.zeros(len(x), dtype=bool), self._has_gradient]
        self._errors = np.r_[np.zeros(len(x)), self._errors]
        self._solve(self._cholesky(self._x, self._signal))

    def _solve(self, factor: Array) -> None:
        self._whitening = lapack.dtrtri(factor, lower=True)[0]
        self._weights = self._whitening.T @ (self._whitening @ self._targets)

    def _with_values(self, points: Array, x: Array) -> Array:
        """The correlation of the values at `points` with the values at x, and then with its gradients."""
        distances = cdist(points, x)
        r = np.sqrt(5) * distances[:, self._has_gradient, None]
        by_slope = 5 / 3 * (1 + r) * np.exp(-r) * (points[:, None] - x[self._has_gradient])
        return np.c_[matern(distances), by_slope.reshape(len(points), -1)]

    def _cholesky(self, x: Array, signal: float) -> Array:
        with_gradient, (count, size) = x[self._has_gradient], x.shape
        offsets = with_gradient[:, None] - with_gradient
        r = np.sqrt(5) * np.linalg.norm(offsets, axis=2)
        between = (-25 / 3 * np.exp(-r)[..., None] * offsets).transpose(0, 2, 1)[..., None] * offsets[:, None]
        between[:, np.arange(size), :, np.arange(size)] += 5 / 3 * (1 + r) * np.exp(-r)
        values = self._with_values(x, x)
        covariance = np.vstack([values, np.c_[values[:, count:].T, between.reshape(with_gradient.size, -1)]])
        # An adjoint is seldom exact: one that ignores the mesh's movement, say, is out by a few per cent.
        noise = np.r_[_JITTER + self._errors**2 / (signal + 1e-300), np.full(with_gradient.size, 1e-4)]
        covariance[np.diag_indices_from(covariance)] += noise
        return cholesky(covariance, lower=True, check_finite=False, overwrite_a=True)


def _curvature_metric(gradients: Array) -> Array:
    """Returns a (d, d) map of the inputs that evens out the curvature.

    For a quadratic, the covariance of the gradients goes as the Hessian squared, and the metric should go as
    the Hessian's root. Steps are shortest where the curvature is greatest, which hides some of it, so the
    power is above a quarter. The floor is for directions along which no step has been taken yet.
    """
    if len(gradients) < 3:
        return np.eye(gradients.shape[1])
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(gradients.T)))
    stretch = (np.maximum(variances, 0) / (variances[-1] + 1e-300) + 0.01) ** 0.4
    return directions * stretch / np.sqrt(np.mean(stretch**2))
