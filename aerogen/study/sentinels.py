"""Recognises the numbers that scripts and diverged solvers give in place of a result, such as cd = -1.

A value is suspected for its form: it is a usual placeholder, is absurdly large, or is a drag or a mass
below zero. It is cleared if it lies among the output's other values. A value of any other form is doubted
only if it lies far from all the rest.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Literal, TypeVar

Key = TypeVar("Key")
Role = Literal["minimised", "maximised", "limited", "other"]

OVERFLOW = 1e100  # a larger value cannot safely be squared, so even `accept` refuses it
_HUGE = 1e15
_LEAST_CD = -0.005  # an inviscid solver's drag may fall below zero, by a few counts
_INVISCID_CD = 0.001  # beside a drag this low, zero is only rounding
_FEW = 3  # values, which are enough to show an output's usual range
_LEAP = 20  # a gain by this factor, and by this many times the other values' range, needs confirming
# Placeholders, by size, with the factor by which each may lie beyond the other values.
_NINES = {float(f"{'9' * count}e{power}") for count in range(3, 16) for power in range(3 - count, 13)}
_REACH = (
    dict.fromkeys([*_NINES, 2.0**31 - 1, 2.0**31, 2.0**32 - 1], 1.25)
    | {10.0**power: 3.0 for power in range(3, 16)}
    | dict.fromkeys([1.0, 10.0, 99.0, 99.9, 99.99, 100.0], 10.0)
)
_ROUND = {digit * 10.0**power for digit in range(2, 10) for power in range(3, 16)}  # suspect only as a gain
_ZEROS = {0.0, *(float(f"1e-{power}") for power in range(9, 324))}

_TOTAL = "(?:_?(?:tot|total|mean|avg))?"
_CD = re.compile(rf"(?:c_?d|drag_?coeff\w*){_TOTAL}")
_NEVER_ZERO = re.compile(
    rf"(?:total_|trip_)?(?:drag(?:_force)?|fuel(?:_burn)?|(?:(?:fuel|wing|takeoff|empty)_)?(?:mass|weight))"
    rf"{_TOTAL}(?:_n|_kg)?"
)
_OFTEN_ZERO = re.compile(r"c_?[lmny][xyz]?|lift|.*(?:moment|wave|shock|separat|violation|ballast).*")
# The same quantities with any qualifier, as in cd_cruise, unless that makes them a difference or a slope.
_ANY_CD = re.compile(r"(?!.*count)(?:\w+_)?(?:c_?d|drag_?coeff[a-z]*)(?:_\w+)?")
_ANY_DRAG = re.compile(r"(?:\w+_)?(?:c_?d|drag)(?:_\w+)?")
_ANY_MASS = re.compile(r"(?:\w+_)?(?:fuel|mass|weight)(?:_\w+)?")
_SIGNED = re.compile(
    r"delta|diff|change|gain|sav|reduc|incre|excess|margin|err|resid|slope|grad|deriv|sens|alpha|beta|flow"
    r"|flux|balance|moment|log|neg|minus|net|interf|(?:^|_)(?:[adqxyz]|to|per|over|rel)(?:_|$)"
)


def sentinels(
    name: str,
    values: Mapping[Key, float],
    role: Role,
    vouched: Collection[Key] = (),
    baseline: float | None = None,
) -> dict[Key, str]:
    """Says why, for each of an output's values that is not a real result. Those `vouched` for are trusted.

    `values` are in the order of their trials, and `baseline` is the baseline's value.
    """
    plain = _plain(name)
    # A drag coefficient that is maximised may be a solver's with the opposite sign.
    is_cd = bool(_CD.fullmatch(plain)) and role != "maximised"
    trusted = {values[key] for key in vouched if abs(values[key]) < OVERFLOW}
    distinct = set(values.values())
    least = -math.inf if role == "maximised" else _least_possible(plain, distinct)
    suspects = {value for value in distinct - trusted if value < least or _has_suspect_form(value)}
    suspects |= (distinct & _ROUND) - trusted if role == "maximised" else set()
    start = baseline if role == "minimised" and baseline and baseline not in suspects else 0.0
    suspects |= _far_larger(distinct - suspects, start) - trusted
    if role == "minimised":
        costs = [value for value in dict.fromkeys(values.values()) if value not in suspects]
        suspects |= _penalties(costs, start) - trusted
    others = _OtherValues(plain, role, is_cd, sorted(distinct - suspects))
    reasons = {value: reason for value in suspects if (reason := others.objection(value))}
    reasons |= {value: "is negative" for value in reasons if value < least and abs(value) not in _REACH}
    return {key: f"{name} = {value:g} {reasons[value]}" for key, value in values.items() if value in reasons}


def unconfirmed_gains(
    name: str, values: Mapping[Key, float], role: Role, designs: Mapping[Key, Key]
) -> dict[Key, str]:
    """Says why, for the runs with an objective's best value, if that is a leap that no repeat confirms.

    `designs` gives each run's design. The very same number from another design is no confirmation, since
    that is what a placeholder looks like.
    """
    rest = sorted(set(values.values()), reverse=role == "maximised")
    if role not in ("minimised", "maximised") or len(rest) < 2:
        return {}
    best = rest.pop(0)
    runs = [key for key, value in values.items() if value == best]
    is_repeated = len({designs[key] for key in runs}) < len(runs)
    if is_repeated or not _is_leap(_plain(name), best, rest):
        return {}
    return dict.fromkeys(
        runs, f"{name} = {best:g} is far beyond every other result, and no repeat confirms it"
    )


def contradicted_runs(name: str, values: Mapping[Key, float], designs: Mapping[Key, Key]) -> dict[Key, str]:
    """Says why, for each run that is far both from the other runs of its design and from all the rest."""
    by_design, found = defaultdict(list), {}
    for key in values:
        by_design[designs[key]].append(key)
    for key, value in values.items():
        repeats = [values[other] for other in by_design[designs[key]] if other != key]
        if not repeats or any(math.isclose(value, repeat, rel_tol=1 / 3) for repeat in repeats):
            continue
        rest = [other for run, other in values.items() if run != key]
        if len(rest) >= _FEW and _is_outlier(value, rest):
            found[key] = f"{name} = {value:g} is far from the rest, and the same design gave {repeats[0]:g}"
    return found


def _plain(name: str) -> str:
    return name.partition("@")[0].lower()


def _have_one_sign(values: Collection[float]) -> bool:
    return min(values) > 0 or max(values) < 0


def _log_sizes(values: Iterable[float]) -> list[float]:
    return sorted(math.log(abs(value)) for value in values)


def _distance_beyond(value: float, rising: Sequence[float]) -> float:
    return max(rising[0] - value, value - rising[-1])


def _is_leap(name: str, best: float, rest: Sequence[float]) -> bool:
    """Returns whether the best value is implausibly far beyond the rest.

    Values with one sign are compared on a log scale, so that a steady fall to zero is not suspected.
    """
    size, rising = max(map(abs, rest)), sorted(rest)
    if abs(best) > 1e6 * max(size, 1):
        return True
    if len(rest) < _FEW:
        return False
    if abs(best) < size and (
        not best or _OFTEN_ZERO.fullmatch(name) or (best < 0 and _ANY_DRAG.fullmatch(name))
    ):
        return False  # as when a shock vanishes
    if _have_one_sign(rest) and best:
        logs = _log_sizes(rest)
        if _distance_beyond(math.log(abs(best)), logs) > max(_LEAP * (logs[-1] - logs[0]), math.log(_LEAP)):
            return True
    least_gap = max(_LEAP * (rising[-1] - rising[0]), 3 * size)
    may_change_sign = _OFTEN_ZERO.fullmatch(name) and abs(best) < _LEAP * size
    return (
        not (_have_one_sign([best, *rest]) or may_change_sign) and _distance_beyond(best, rising) > least_gap
    )


def _is_outlier(value: float, rest: Sequence[float]) -> bool:
    """Returns whether a value lies beyond the rest by twice the interquartile range of their logs.

    If the signs differ, it must lie beyond them by twice their whole range.
    """
    if not _have_one_sign([value, *rest]):
        return _distance_beyond(value, sorted(rest)) > 2 * (max(rest) - min(rest))
    logs, quarter = _log_sizes(rest), len(rest) // 4
    return _distance_beyond(math.log(abs(value)), logs) > 2 * (logs[-1 - quarter] - logs[quarter])


def _least_possible(name: str, values: Collection[float]) -> float:
    """Returns the least value that an output's name allows. For a drag, its other values set the scale."""
    if _SIGNED.search(name):
        return -math.inf
    if _ANY_CD.fullmatch(name):
        return _LEAST_CD
    if _ANY_DRAG.fullmatch(name) and (positive := [value for value in values if value > 0]):
        return -max(positive) / 4
    return 0.0 if _ANY_MASS.fullmatch(name) else -math.inf


def _has_suspect_form(value: float) -> bool:
    size = abs(value)
    return size in _REACH or size in _ZEROS or size >= _HUGE


def _far_larger(values: Collection[float], baseline: float) -> set[float]:
    """Returns the values above a wide gap in size. Any output may be small, as it passes through zero.

    `baseline` is the baseline's cost, or 0. A successful search may leave it a thousand times above the rest.
    """
    sizes = sorted(map(abs, values))
    for below, (small, large) in enumerate(pairwise(sizes), start=1):
        if large <= min(10 * baseline, 1000 * small):
            continue
        outnumbered = below >= max(_FEW, len(sizes) - below)
        if large >= 1000 and (large > 100 * small if outnumbered else large > 1e6 * max(small, 1)):
            return {value for value in values if abs(value) >= large}
    return set()


def _penalties(costs: Sequence[float], baseline: float) -> set[float]:
    """Returns the costs far above the rest, unless the rest fall towards zero and so set no scale.

    The usual cost is that of the first trials, since a search that succeeds leaves them far above the median.
    """
    rising = sorted(costs)
    for below, (small, large) in enumerate(pairwise(rising), start=1):
        has_scale = below >= max(_FEW, len(rising) - below) and small < 100 * rising[0]
        if has_scale and large > max(10 * small, 10 * baseline, 100 * median(costs[:_FEW])):
            return set(rising[below:])
    return set()


@dataclass(frozen=True)
class _OtherValues:
    """An output's values that are above suspicion, in rising order."""

    name: str
    role: Role
    is_cd: bool
    values: Sequence[float]

    def objection(self, value: float) -> str | None:
        """Why a suspected value is no result, or None if it may well be one."""
        size = abs(value)
        if size >= OVERFLOW:
            return "is an overflow"
        if size in _ZEROS:
            doubted = self._doubts_zero()
        elif not self.values:
            doubted = self._doubts_alone(value)
        else:
            doubted = self._doubts_beside_others(value)
        if not doubted:
            return None
        if size in _REACH or size in _ZEROS:
            return "looks like a placeholder for a failed run"
        return "is out of all proportion"

    @property
    def _is_objective(self) -> bool:
        return self.role in ("minimised", "maximised")

    @cached_property
    def _is_positive(self) -> bool:
        return self.is_cd or bool(_NEVER_ZERO.fullmatch(self.name))

    def _doubts_zero(self) -> bool:
        if self.values and self.values[0] <= _INVISCID_CD * self.is_cd:
            return False
        if self._is_positive:
            return True
        if not self.values or not self._is_objective or _OFTEN_ZERO.fullmatch(self.name):
            return False
        least, middle = self.values[0], self.values[len(self.values) // 2]
        is_count = least < 20 and all(value.is_integer() for value in self.values)
        return not is_count and least > middle / 10

    def _doubts_alone(self, value: float) -> bool:
        if value < 0 and (self._is_positive or self._is_objective):
            return True
        size = abs(value)
        return size >= _HUGE or size in _NINES or (size >= 1e6 and self.role != "other")

    def _doubts_beside_others(self, value: float) -> bool:
        size = abs(value)
        if size <= 100 and len(self.values) < _FEW and not (self._is_objective or self._is_positive):
            return False
        sizes = [abs(other) for other in self.values if other * value > 0]
        if not sizes:  # the other values all have the other sign
            return value < 0 or size > 10 * max(-self.values[0], 1)
        reach = 2.0 if value == -1 else _REACH.get(size, 10.0)
        # Being smaller than the rest is what a real gain looks like, so a plain 1 or 10 is given more room.
        return size > reach * max(sizes) or size * (100 if size <= 100 else reach) < min(sizes)
