"""What the surrogate expected before each evaluation, against what was then measured."""

from dataclasses import dataclass

import numpy as np

from aerogen.plotting import charts
from aerogen.plotting.charts import Chart
from aerogen.shapes.kind import Array
from aerogen.study.report.findings import Findings

_INTERVAL, _DEVIATIONS = 0.95, 1.96
_COLOUR = "#7a4fb0"
_FEWEST_TO_JUDGE = 10


@dataclass(frozen=True)
class Forecasts:
    """The predictions of one output and its results, each as (n,) in the order of the trials."""

    name: str
    mean: Array
    sd: Array
    measured: Array

    @property
    def errors(self) -> Array:
        return np.abs(self.mean - self.measured)

    @property
    def median_error(self) -> float:
        return float(np.median(self.errors))

    @property
    def rms_error(self) -> float:
        return float(np.hypot.reduce(self.errors) / np.sqrt(len(self.errors)))

    @property
    def spread(self) -> float:
        """The median error of guessing one value for all, even with hindsight."""
        return float(np.median(np.abs(self.measured - np.median(self.measured))))

    @property
    def covered(self) -> Array:
        return self.errors <= _DEVIATIONS * self.sd

    @property
    def verdict(self) -> str:
        """Whether the intervals hold. They are too narrow if coverage is two binomial deviations short."""
        count = len(self.measured)
        if count < _FEWEST_TO_JUDGE:
            return "too few to judge"
        short = _INTERVAL - self.covered.mean() > 2 * np.sqrt(_INTERVAL * (1 - _INTERVAL) / count)
        return "too narrow" if short else "hold"


def forecasts(found: Findings) -> list[Forecasts]:
    rows: dict[str, list[tuple[float, float, float]]] = {}
    for trial in found.with_status("done"):
        for name, prediction in trial.predictions.items():
            if name in trial.values:
                rows.setdefault(name, []).append((prediction.mean, prediction.sd, trial.values[name]))
    return [Forecasts(name, *np.transpose(triples)) for name, triples in rows.items()]


def parity(found: Findings, output: Forecasts) -> Chart:
    axes = charts.new_axes(height=3.1)
    middle = np.quantile(output.measured, [0.1, 0.9], method="nearest")
    limits = charts.window(np.r_[output.measured, output.mean], middle)
    charts.frame(axes, limits, limits)
    axes.plot(limits, limits, color=charts.INK, linewidth=0.8)
    low, high = (np.clip(output.mean + side * _DEVIATIONS * output.sd, *limits) for side in (-1, 1))
    many = len(low) > charts.MOST_VECTOR_POINTS
    axes.vlines(output.measured, low, high, color=_COLOUR, alpha=0.3, linewidth=0.7, rasterized=many)
    hidden = 0
    for rows, colour in ((output.covered, _COLOUR), (~output.covered, "#e07b00")):
        style = {"marker": "o", "markersize": 3.2, "markeredgewidth": 0, "color": colour}
        hidden += charts.scatter(axes, output.measured[rows], output.mean[rows], style)
    unit = f" ({found.unit(output.name)})" if found.unit(output.name) else ""
    return Chart(
        charts.image(axes), output.name, f"measured{unit}", f"predicted{unit}", charts.off_scale(hidden)
    )
