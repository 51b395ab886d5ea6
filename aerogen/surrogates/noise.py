"""The joint posterior of a noisy output's true values at the designs that were evaluated.

A search's best result is the luckiest of many, and one fit of a Gaussian process can take that luck for
signal. So the length scale, the signal and the noise are not fitted here: they are averaged over, on a grid,
each by its marginal likelihood (Rasmussen and Williams 2006, section 5.2). n is runs, and m designs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from aerogen.shapes.kind import Array
from aerogen.surrogates.gaussian_process import Standardiser, matern
from aerogen.surrogates.warping import Warp

_DRAWS = 2000
# Each kernel's length scale in units of sqrt(features), the share of its variance that is each design's own,
# as in a rough output, and the log of its prior weight. The last knows nothing of a design from the others.
_KERNELS = (
    (0.3, 0, -2),
    (0.7, 0, -0.5),
    (1.5, 0, 0),
    (3, 0, 0),
    (7, 0, -1),
    (1.5, 0.03, -1),
    (3, 0.001, -1),
    (1, 1, -2),
)
# Deviations of the warped output, which are close to shares of its size.
_SIGNALS = np.geomspace(1e-3, 30, 24)
_NOISES = np.geomspace(1e-5, 1, 60)
_USUAL_NOISE, _NOISE_SPREAD = 0.01, 1.5  # the median and the deviation of a lognormal prior
_FACTORS = np.geomspace(1, 1000, 40)  # by which stated errors may be too small, with a prior of factor ** -3


@dataclass(frozen=True)
class Posterior:
    draws: Array  # (draws, m) of the true values
    noise: Array  # (m,) the standard error of one more run, pooled over all of them


def posterior(features: Array, design: Array, y: Array, errors: Array, *, most_noise: float = 1) -> Posterior:
    """Samples the true values of designs with `features` (m, f), from noisy runs y (n,).

    `design` (n,) gives each run's row of `features`, and every row has a run. `errors` (n,) are standard
    errors, or zero. If there are none, the noise is at most the share `most_noise`.
    """
    size = np.abs(y)
    warp = Warp(np.array(np.median(size) / 2 or size.max() or 1.0))
    warped, stated = warp(y), errors * warp.slope(y)
    if stated.any():
        usual = max(np.median(stated[stated > 0]), _NOISES[0])
        unit = np.where(stated > 0, np.maximum(stated, _NOISES[0]), usual)
        noises, log_prior = _FACTORS, -3 * np.log(_FACTORS)
    else:
        usual, unit, noises = 1.0, np.ones(len(y)), _NOISES[most_noise >= _NOISES]
        log_prior = -((np.log(noises / _USUAL_NOISE) / _NOISE_SPREAD) ** 2) / 2

    # In the eigenvectors of a kernel, every pair of a signal and a noise costs only a sum.
    x, centre = Standardiser.of(features)(features), warped.mean()
    distances, bases, logs = cdist(x, x) / np.sqrt(x.shape[1]), [], []
    for length, own, log_weight in _KERNELS:
        kernel = 1 + (1 - own) * matern(distances / length) + own * np.eye(len(x))  # 1 is for the mean
        values, vectors = np.linalg.eigh(kernel[np.ix_(design, design)] / np.outer(unit, unit))
        values, parts = np.maximum(values, 0), ((warped - centre) / unit) @ vectors
        variances = _SIGNALS[:, None, None] ** 2 * values + noises[:, None] ** 2
        logs.append(log_weight + log_prior - (parts**2 / variances + np.log(variances)).sum(axis=2) / 2)
        bases.append((values, vectors, parts))

    rng, chances = np.random.default_rng(0), softmax(logs)
    cells = rng.choice(chances.size, _DRAWS // 2, p=chances.ravel())
    kernels, signal, noise = np.unravel_index(cells, chances.shape)
    first, draws = np.unique(design, return_index=True)[1], []
    for index, (values, vectors, parts) in enumerate(bases):
        variance = _SIGNALS[signal[kernels == index], None] ** 2 * values
        sd = noises[noise[kernels == index], None]
        kept = variance / (variance + sd**2)
        scatter = sd * np.sqrt(kept) * rng.standard_normal(kept.shape)
        draws += [(kept * parts + side * scatter) @ vectors[first].T for side in (1, -1)]
    true = warp.inverse(centre + np.vstack(draws) * unit[first])
    return Posterior(true, usual * np.median(noises[noise]) / warp.slope(true.mean(axis=0)))
