"""The model of one output, from every level of fidelity or from gradients. n is designs, and f features."""

from dataclasses import dataclass

import numpy as np

from aerogen.shapes.kind import Array
from aerogen.surrogates.gaussian_process import GaussianProcess
from aerogen.surrogates.gradient_enhanced import GradientEnhancedProcess
from aerogen.surrogates.warping import Warp

_GUIDE_FACTOR_SD = 0.4  # of the prior on the factor that multiplies the fast guide, whose mean is 1
_LEAST_SPREAD = 0.04  # of warped values, so 4 %: assumed of a guide's error, and of an output with few values
_BREADTH = 1.0  # a search's few, clustered results are fitted better with this narrower prior
_FEW = 6  # with fewer values than this, their own spread is a poor estimate


@dataclass(frozen=True)
class Inputs:
    """What is known of some designs before they are evaluated."""

    features: Array  # (n, f)
    low_fidelity: Array  # (n,) 1 for the slow guide or the earlier study, and 0 for the study's own solver
    guide: Array | None = None  # (n,) the fast guide's value of the output

    def __getitem__(self, rows: Array) -> "Inputs":
        guide = None if self.guide is None else self.guide[rows]
        return Inputs(self.features[rows], self.low_fidelity[rows], guide)

    @property
    def complete(self) -> Array:
        """An (n,) mask that is false where there is a fast guide and it has no answer."""
        return np.full(len(self.features), True) if self.guide is None else np.isfinite(self.guide)


class OutputModel:
    """A Gaussian process on a warped output."""

    warp: Warp
    process: GaussianProcess | GradientEnhancedProcess

    def predict(self, inputs: Inputs) -> tuple[Array, Array]:
        """The (n,) mean and deviation of the warped output."""
        x, mean, trend = self._arguments(inputs)
        rest, sd = self.process.predict(x, trend)
        return mean + rest, sd

    def moments(self, inputs: Inputs) -> tuple[float, float]:
        """The mean and deviation of what a solver would give for one design, with its noise."""
        mean, sd = self.predict(inputs)
        return self.warp.moments(mean.item(), np.hypot(sd, self.process.noise).item())

    def condition_on_pending(self, inputs: Inputs) -> None:
        x, _, trend = self._arguments(inputs)
        self.process.condition_on_pending(x, trend)

    def _arguments(self, inputs: Inputs) -> tuple[Array, Array | float, Array | None]:
        """The process's inputs, its prior mean and its trend."""
        return inputs.features, 0.0, None


class GradientModel(OutputModel):
    """Learns from values and from `gradients` (n, f) by the features, which are NaN where there are none."""

    def __init__(self, inputs: Inputs, y: Array, errors: Array, gradients: Array) -> None:
        self.warp = Warp.of(y)
        slope = self.warp.slope(y)
        self.process = GradientEnhancedProcess(
            inputs.features, self.warp(y), gradients * slope[:, None], errors * slope
        )


class MultiFidelityModel(OutputModel):
    """Learns from values at one or two levels of fidelity.

    A fast guide is the prior mean, times a factor that is learned (Kennedy and O'Hagan 2000). Results of low
    fidelity join the others, with their level as a further input and an offset of their own, so the fit also
    learns how far they can be trusted. `sign` is that of a lone objective, and otherwise 0. `theta`, `steps`,
    `least` and `reach` are as for `GaussianProcess`.
    """

    process: GaussianProcess

    def __init__(
        self,
        inputs: Inputs,
        y: Array,
        errors: Array,
        *,
        sign: int,
        theta: Array | None,
        steps: int,
        least: Array,
        reach: float = 1.0,
    ) -> None:
        self._two_levels, guided = bool(inputs.low_fidelity.any()), inputs.guide is not None
        self.warp = Warp.of(y if inputs.guide is None else np.r_[y, inputs.guide])
        if sign and not guided and len(y) >= _FEW:
            self.warp = self.warp.focused(y, sign)
        self._offset_sd = max(float(self.warp(y).std()), 0.1)
        x, mean, trend = self._arguments(inputs)
        self.process = GaussianProcess(
            x,
            self.warp(y) - mean,
            theta=theta,
            steps=steps,
            errors=errors * self.warp.slope(y),
            trend=trend,
            breadth=_BREADTH,
            reach=reach,
            least=np.r_[least, 0.5] if self._two_levels else least,  # as if half were at each level
            least_output=_LEAST_SPREAD * (guided or len(y) < _FEW),
        )

    def _arguments(self, inputs: Inputs) -> tuple[Array, Array | float, Array | None]:
        guide = None if inputs.guide is None else self.warp(inputs.guide)
        if self._two_levels:
            x, offset = np.c_[inputs.features, inputs.low_fidelity], inputs.low_fidelity * self._offset_sd
            return x, 0.0 if guide is None else guide, offset
        if guide is not None:
            return inputs.features, guide, _GUIDE_FACTOR_SD * guide
        return super()._arguments(inputs)
