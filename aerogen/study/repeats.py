"""What a study's standard errors and repeated runs show of its solver's noise. It needs no NumPy."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from aerogen.search.goals import Goals
from aerogen.study.screening import AnyRun, Run

_SAME = 1e-4  # a share by which a parallel solver's rounding may differ, and a tenth of the least gain


@dataclass(frozen=True)
class NoiseEvidence:
    noisy: tuple[str, ...]  # the goals' names that have standard errors, or differed in a repeat
    reproduced: bool  # whether a repeat has given the same numbers again

    @classmethod
    def of(cls, runs: Iterable[Run], goals: Goals) -> Self:
        noisy, reproduced = set[str](), False
        for run, earlier in _with_earlier_runs(runs):
            noisy.update(name for name, error in run.errors.items() if error > 0)
            for other in earlier:
                differing = _differing(run, other, goals)
                noisy.update(differing)
                reproduced |= not differing and goals.known(run.values) and goals.known(other.values)
        return cls(tuple(name for name in goals.names if name in noisy), reproduced)


def independent(runs: Iterable[AnyRun], goals: Goals) -> list[AnyRun]:
    """Returns the runs that are done, without any repeat that gave the same numbers and so adds nothing."""
    return [
        run
        for run, earlier in _with_earlier_runs(runs)
        if all(_differing(run, one, goals) for one in earlier)
    ]


def _with_earlier_runs(runs: Iterable[AnyRun]) -> Iterator[tuple[AnyRun, list[AnyRun]]]:
    by_design: dict[int, list[AnyRun]] = {}
    for run in runs:
        if run.status == "done":
            earlier = by_design.setdefault(run.original, [])
            yield run, earlier
            earlier.append(run)


def _differing(first: Run, second: Run, goals: Goals) -> list[str]:
    both = [name for name in goals.names if name in first.values and name in second.values]
    return [name for name in both if not math.isclose(first.values[name], second.values[name], rel_tol=_SAME)]
