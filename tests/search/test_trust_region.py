import numpy as np
import pytest

from aerogen.search.goals import Constraint, Goals, Objective
from aerogen.search.problem import Problem
from aerogen.search.trust_region import TrustRegion


class Changes:
    """Six changes to a baseline. One measure has corners, and the other is zero at the baseline."""

    names = ("greatest", "sum")
    latent, scale, baseline = 6, np.ones(6), np.zeros(6)
    local, smooth, quick, widens = True, True, False, False

    def measure(self, points):
        return np.c_[np.abs(points + 0.01 * np.arange(6)).max(axis=1), points.sum(axis=1)]

    def rarity(self, points):
        return np.full(len(points), -1.0)

    def axes(self, point):
        return np.eye(6)


def test_a_descent_reaches_the_corner_of_limits_that_are_not_smooth():
    limits = (Constraint("greatest", 0.3, upper=True), Constraint("sum", 2.0, upper=True))
    problem = Problem(Changes(), Goals((Objective("cd"),), limits))
    region = TrustRegion(problem, np.zeros(6), radius=1.0, most_rarity=0.0, modes=False)
    *_, last = region.solve(lambda x, _: (-x.sum(axis=1), x[:, :0]), np.zeros(6), iterations=15)
    assert last.violation == 0
    assert last.point.sum() == pytest.approx(6 * 0.3 - 0.15, rel=0.05)
