"""Which trials improved on those before them, and whether a search has converged. It needs no NumPy."""

import math
from collections.abc import Sequence
from itertools import compress

Costs = Sequence[Sequence[float]]
TOLERANCE = 1e-3  # a gain of a smaller share is below what a flow solver resolves


def has_converged(costs: Costs, violations: Sequence[float], searched: Sequence[bool], wait: int) -> bool:
    """Returns whether a trial is feasible, and none of the last `wait` that were `searched` for improved."""
    if sum(searched) < wait or all(violations):
        return False
    gains = improvements(costs, violations, TOLERANCE)
    return not any(list(compress(gains, searched))[-wait:])


def improvements(costs: Costs, violations: Sequence[float], tolerance: float) -> list[bool]:
    """Returns whether each trial in turn came nearer to feasible, or improved on the best by `tolerance`.

    The tolerance is a share of the cost or, if that is less, of its range, since a cost may have a large
    fixed part. Slight gains add up, because a trial is compared only with those that counted as improvements.
    """
    known = [row for row, violation in zip(costs, violations, strict=True) if violation < math.inf]
    ranges = [max(column) - min(column) for column in zip(*known, strict=True)]
    found, leaders, least = [], list[Sequence[float]](), math.inf
    for row, violation in zip(costs, violations, strict=True):
        if violation > 0:
            found.append(violation < least * (1 - tolerance))
        else:
            bar = [cost + tolerance * min(abs(cost), size) for cost, size in zip(row, ranges, strict=True)]
            found.append(not any(_no_worse(leader, bar) for leader in leaders))
            if found[-1]:
                leaders = [row, *(leader for leader in leaders if not _no_worse(row, leader))]
        least = min(least, violation)
    return found


def patience(variables: int, *, informed: bool, batch: int = 1) -> int:
    """Returns the number of results with no improvement after which a search has converged.

    A search on values alone needs a run for each variable to find a slope, and is given three times that. One
    that is `informed` by gradients or a guide learns the slope from each run. Trials that are pending
    together, in a `batch`, learn nothing from one another, so it also waits for several batches.
    """
    return max(max(variables, 20) if informed else max(3 * variables, 30), 5 * batch)


def _no_worse(first: Sequence[float], second: Sequence[float]) -> bool:
    return all(a <= b for a, b in zip(first, second, strict=True))
