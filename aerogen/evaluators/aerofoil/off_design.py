"""How a section behaves between and just beyond its design points, which a search would otherwise sacrifice.

A section that is tuned to its points alone has a cliff in drag beside them (Drela, Pros and cons of airfoil
optimization, 1998). So each polar is swept about its points, and compared with the baseline's.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aerogen.default_limits import DefaultLimit
from aerogen.evaluators.aerofoil.cases import Case, Polar, Solution, Sweep
from aerogen.evaluators.aerofoil.points import LEAST_LIFT
from aerogen.evaluators.aerofoil.polars import LAST_DEG, figures, up_to_stall
from aerogen.shapes.kind import Array

UNITS = {"drag_ratio": "", "cl_max_loss": "", "drag_cliff": ""}
AGAINST_BASELINE = ("drag_ratio", "cl_max_loss")
# A third of the 3 % of drag and 0.03 of lift that a designer would not notice is left for the solver's
# scatter. Over 0.1 of lift, an ordinary section's drag rises by up to a quarter short of the stall.
DEFAULT_LIMITS = (
    DefaultLimit(name="drag_ratio", upper=True, tolerance=0.02, when="like_for_like"),
    DefaultLimit(name="cl_max_loss", upper=True, tolerance=0.02, when="like_for_like"),
    DefaultLimit(name="drag_cliff", upper=True, rule="looser", usual=1.25, share=0.02, when="otherwise"),
)
BEYOND = 0.1  # of lift, to each side of the design points
_BELOW_STALL = 0.03  # of lift: nearer to the baseline's maximum, drag is too steep to compare
_LEAST_SLOPE = 0.06  # of lift per degree, from which the range of a sweep is judged
_BASELINE_ROOM_DEG = 5.0  # a design at a fixed angle may have much more lift than the baseline, or much less
_LATER_STALL_DEG = 2.5
_EXTRAPOLATION = (1.0, 10.0)  # bounds on the rise in log drag, for each unit of lift that a sweep falls short


@dataclass(frozen=True)
class Band:
    """The design points on one polar, and the range of lift over which it is checked."""

    solutions: Sequence[Solution]  # by rising lift
    low: float
    high: float
    to_stall: bool

    def column(self, name: str) -> list[float]:
        return [solution.outputs[name] for solution in self.solutions]

    def sweep(
        self,
        coordinates: Array,
        steps: tuple[float, float],
        baseline: Polar | None,
        *,
        is_baseline: bool = False,
    ) -> Sweep:
        """Angles beyond the stall are slow, so a design's sweep ends soon after that of the `baseline`."""
        case = Case(coordinates, self.solutions[0].point)
        lifts, angles = self.column("cl"), self.column("alpha_deg")
        room = _BASELINE_ROOM_DEG * (is_baseline and any(one.point.cl is None for one in self.solutions))
        low = angles[0] - (lifts[0] - self.low) / _LEAST_SLOPE - room
        high = max(angles) + (self.high - lifts[-1]) / _LEAST_SLOPE + room
        last = case.zero_lift_deg + LAST_DEG if self.to_stall or is_baseline else high
        if self.to_stall and baseline and (stall := figures(baseline)):
            last = min(last, stall["stall_deg"] + _LATER_STALL_DEG)
        return Sweep.of(case, angles[0], (low, low, high, last), steps)


def bands_of(solutions: Sequence[Solution], *, to_stall: bool) -> list[Band]:
    """Returns a band for each polar, in the same order for every section.

    Polars with the same transition settings, which differ in speed or flap, share out the lifts between their
    points. The one with the greatest lift is swept `to_stall`.
    """
    polars: dict[object, list[Solution]] = {}
    for solution in solutions:
        point = replace(solution.point, flap_deg=0) if solution.point.flap_range else solution.point
        polars.setdefault(point.polar, []).append(solution)
    bands: list[Band] = []
    for own in polars.values():
        own.sort(key=lambda solution: solution.outputs["cl"])
        least, most = own[0].outputs["cl"], own[-1].outputs["cl"]
        transition = _transition(own[0])
        others = [one.outputs["cl"] for one in solutions if _transition(one) == transition]
        below = max((lift for lift in others if lift < least), default=least)
        above = min((lift for lift in others if lift > most), default=most)
        low, high = min(least - BEYOND, (least + below) / 2), max(most + BEYOND, (most + above) / 2)
        if own[0].point.follows_lift:
            low = max(low, min(least, 3 * LEAST_LIFT))
        has_stall = any(band.to_stall and _transition(band.solutions[0]) == transition for band in bands)
        bands.append(Band(own, low, high, to_stall and above == most and not has_stall))
    return bands


def outputs(
    bands: Sequence[Band], polars: Sequence[Polar], baseline: Sequence[Polar] | None
) -> Mapping[str, float]:
    """Returns the off-design outputs, each the worst over the bands. Two need the `baseline`'s polars."""
    curves = [_DragCurve.of(polar, band) for band, polar in zip(bands, polars, strict=True)]
    found = {"drag_cliff": max(map(_cliff, bands, curves))}
    if baseline is None:
        return found
    found["drag_ratio"] = max(map(_ratio, bands, curves, baseline))
    losses = [
        _cl_max(old, band) - _cl_max(new, band)
        for band, new, old in zip(bands, polars, baseline, strict=True)
        if band.to_stall
    ]
    return found | ({"cl_max_loss": max(losses)} if losses else {})


@dataclass(frozen=True)
class _DragCurve:
    """The log of drag against rising lift, between the stalls."""

    lifts: Array
    logs: Array

    @classmethod
    def of(cls, polar: Polar, band: Band) -> "_DragCurve":
        """The design points stand in for a sweep that has no answer."""
        _, lifts, drags = up_to_stall(polar)
        if not len(lifts):
            lifts, drags = np.array(band.column("cl")), np.array(band.column("cd"))
        lifts, drags = lifts[lifts.argmin() :], drags[lifts.argmin() :]
        rising = np.r_[True, lifts[1:] > np.maximum.accumulate(lifts)[:-1]]
        return cls(lifts[rising], np.log(drags[rising]))

    def __call__(self, lifts: Array) -> Array:
        logs = np.interp(lifts, self.lifts, self.logs)
        for end, inner, side in ((0, 1, -1), (-1, -2, 1)):
            short = np.maximum(side * (lifts - self.lifts[end]), 0)
            if short.any():
                slope = math.inf
                if len(self.lifts) > 1:
                    slope = (self.logs[end] - self.logs[inner]) / abs(self.lifts[end] - self.lifts[inner])
                logs += np.minimum(short * np.clip(slope, *_EXTRAPOLATION), 1 + short)
        return logs


def _stations(low: float, high: float, *curves: _DragCurve) -> Array:
    """The lifts at which a difference of straight segments can be greatest."""
    return np.concatenate([[low, high], *(curve.lifts for curve in curves)]).clip(low, high)


def _cliff(band: Band, curve: _DragCurve) -> float:
    """The greatest ratio of drag to a line through the weighted points that is level beyond them."""
    own = [one.outputs for one in band.solutions if one.point.weight]
    if not own:
        return 1.0
    lifts, logs = [row["cl"] for row in own], np.log([row["cd"] for row in own])
    stations = _stations(max(band.low, lifts[0] - BEYOND), lifts[-1] + BEYOND, curve)
    return math.exp((curve(stations) - np.interp(stations, lifts, logs)).max())


def _ratio(band: Band, curve: _DragCurve, baseline: Polar) -> float:
    """The greatest ratio of drag to the baseline's, over the lifts in the band that the baseline reaches."""
    old = _DragCurve.of(baseline, band)
    low, high = max(band.low, old.lifts[0]), min(band.high, old.lifts[-1] - _BELOW_STALL)
    if low > high:
        return 1.0
    stations = _stations(low, high, curve, old)
    return math.exp((curve(stations) - old(stations)).max())


def _cl_max(polar: Polar, band: Band) -> float:
    return figures(polar).get("cl_max", band.column("cl")[-1])


def _transition(solution: Solution) -> tuple[float, float, float]:
    """The settings of its point that decide where the boundary layer becomes turbulent."""
    return solution.point.ncrit, solution.point.trip_top, solution.point.trip_bottom
