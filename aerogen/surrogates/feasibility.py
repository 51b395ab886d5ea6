"""Where a solver works, learned from its failures. n is designs, and d their features.

A Gaussian process on success finds regions of any shape, but blurs a sharp threshold, such as a thickness
under which the mesher breaks, and the best design often lies against one. So thresholds on single features
are sought too, by their exact Bayesian evidence, and the search stays on the safe side of any that it finds.
"""

import numpy as np
from scipy.special import betaln, log_ndtr, logsumexp

from aerogen.shapes.kind import Array
from aerogen.surrogates.gaussian_process import GaussianProcess

_INSIDE, _BEYOND = (0.5, 2.0), (6.0, 0.4)  # beta priors on the share that fails on each side of a threshold
_MOST_THRESHOLDS = 3
_RISK = 0.08  # the chance of being past a threshold that a candidate may have
_CLEARANCE = 0.04  # deviations kept from a threshold, or a search would spend its runs on locating it exactly
_EXPLAINED = 0.2  # of the variance of success, below which failures are taken to strike at random


class FeasibilityModel:
    """Predicts whether the solver will work. `theta`, `steps` and `least` are as for `GaussianProcess`."""

    def __init__(self, x: Array, failed: Array, *, theta: Array | None, steps: int, least: Array) -> None:
        self._scale = np.maximum(x.std(axis=0) if len(x) else 0, least)
        self._thresholds = _thresholds(x, failed)
        self._process, self.theta = None, theta
        if 1 < failed.sum() < len(failed) - 1:
            success = 1.0 - failed
            process = GaussianProcess(x, success, theta=theta, steps=steps, least=least)
            expected, self.theta = process.left_out(), process.theta
            if np.mean((expected - success) ** 2) < (1 - _EXPLAINED) * success.var():
                self._process, self._level = process, 0.8 * min(np.median(expected[~failed]), 1)

    def log_chance(self, x: Array) -> Array:
        """Returns the (n,) log probability that success is nearly as likely as for those that succeeded."""
        if self._process is None:
            return np.zeros(len(x))
        mean, sd = self._process.predict(x)
        return log_ndtr((mean - self._level) / sd)

    def margins(self, x: Array) -> Array:
        """Returns the (n, thresholds) distance before each threshold, in units of `_CLEARANCE`, less one."""
        columns = [(level - sign * x[:, at]) / self._scale[at] for at, sign, level in self._thresholds]
        return np.reshape(columns, (len(columns), len(x))).T / _CLEARANCE - 1


def _thresholds(x: Array, failed: Array) -> list[tuple[int, int, float]]:
    """Returns the feature, sign and level of each threshold past which the solver fails.

    Each is sought among the designs on the safe side of those found before it.
    """
    found: list[tuple[int, int, float]] = []
    while len(found) < _MOST_THRESHOLDS and failed.any() and not failed.all():
        levels, chances = _threshold_posterior(x, failed)
        row = int(chances[:, -1].argmax())
        if chances[:, -1].sum() < 0.5:
            break
        chances /= chances[row, -1]  # features that go together share the evidence for one threshold
        at, sign = row % x.shape[1], 1 if row < x.shape[1] else -1
        found.append((at, sign, float(np.interp(_RISK, chances[row], levels[row]))))
        within = sign * x[:, at] < np.interp(0.5, chances[row], levels[row])
        x, failed = x[within], failed[within]
    return found


def _threshold_posterior(x: Array, failed: Array) -> tuple[Array, Array]:
    """Returns each feature sorted with each sign (2 d, n), and the chance of a threshold below each level."""
    signed = np.hstack([x, -x]).T
    order = np.argsort(signed, axis=1, kind="stable")
    levels, total = np.take_along_axis(signed, order, axis=1), int(failed.sum())
    below, inside = np.cumsum(failed[order], axis=1)[:, :-1], np.arange(1, len(x))
    prior = np.diff(levels) / np.maximum(np.ptp(levels, axis=1, keepdims=True), 1e-300) / len(levels)
    evidence = _evidence(below, inside, _INSIDE) + _evidence(total - below, len(x) - inside, _BEYOND)
    evidence += np.log(prior + 1e-300)
    chances = np.exp(evidence - np.logaddexp(logsumexp(evidence), _evidence(total, len(x), _INSIDE)))
    return levels, np.pad(np.cumsum(chances, axis=1), ((0, 0), (1, 0)))


def _evidence(failures: Array | int, count: Array | int, prior: tuple[float, float]) -> Array:
    return betaln(failures + prior[0], count - failures + prior[1]) - betaln(*prior)
