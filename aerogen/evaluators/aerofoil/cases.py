"""The inputs and results of the aerofoil solvers, for one operating point or a sweep of angles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self, TypeVar

import numpy as np

from aerogen.errors import EvaluationError
from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.points import Point
from aerogen.shapes.kind import Array

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")
Polar = dict[str, Array]  # each output against rising angles, NaN where there is no answer


class Case(NamedTuple):
    coordinates: Array  # (n, 2) with the flap not deflected
    point: Point

    @property
    def zero_lift_deg(self) -> float:
        """The angle of zero lift, by thin-aerofoil theory."""
        flap = np.array([[self.point.flap_deg], [self.point.flap_hinge]])
        weights = kulfan.deflected(kulfan.fit(self.coordinates)[0][None], *flap)
        return float(kulfan.zero_lift_angle_deg(weights)[0])


@dataclass(frozen=True)
class Solution:
    """A section's outputs and surface pressure at one operating point."""

    outputs: dict[str, float]
    pressure: Array  # (n, 2) x and cp, in Selig order
    point: Point  # with the flap angle that was chosen


Result = Solution | EvaluationError
Solve = Callable[[list[Case]], list[Result]]


@dataclass(frozen=True)
class Sweep:
    """Angles of attack in the flow of a case, whose own lift or angle is ignored."""

    case: Case
    start: float  # one of the angles, at which the solver is likely to converge
    angles: Array  # rising, in degrees

    @classmethod
    def of(cls, case: Case, start: float, ends: Sequence[float], steps: tuple[float, float]) -> Self:
        """Of four rising `ends`, the inner two bound the fine step, and the outer two the coarse one.

        The angles are whole steps from `start`, so that they move smoothly with it.
        """
        fine, coarse = steps
        first, last = np.floor((ends[1] - start) / fine), np.ceil((ends[2] - start) / fine)
        inner = fine * np.arange(min(first, 0), max(last, 0) + 1)
        below = np.arange(inner[0] - coarse, ends[0] - start - 1e-9, -coarse)[::-1]
        above = np.arange(inner[-1] + coarse, ends[3] - start + 1e-9, coarse)
        return cls(case, start, start + np.concatenate([below, inner, above]))


def in_one_call(
    answer: Callable[[list[Asked]], list[Answer]], groups: Sequence[Sequence[Asked]]
) -> list[list[Answer]]:
    """Calls `answer` once on all the groups, since NeuralFoil is many times faster on a large batch."""
    answers = iter(answer([asked for group in groups for asked in group]))
    return [list(islice(answers, len(group))) for group in groups]
