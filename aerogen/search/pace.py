"""How far a search reaches, and how often it thinks again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from aerogen.search.domain import Domain, Reach
from aerogen.search.goals import Goals
from aerogen.search.trial import Trial
from aerogen.shapes.kind import Array

SMALLEST, FIRST, LARGEST = 0.02, 0.4, 1.5  # radii, in deviations of the data
SMALLEST_CLOSE = 0.06  # where measures are exact, no small region is needed to settle on their limits
STALLED = 0.15  # a radius that takes three rounds without a gain to reach
ROUND = 4  # the most trials that are drawn from one search of the surrogate
SLIGHT = 1e-3  # a gain of a smaller share is no sign of progress
EDGE = 2.0  # a design this near the least log density is held back by it


@dataclass(frozen=True)
class Pace:
    """`close` steers each trial more closely, which pays where measures are free or there is a guide."""

    goals: Goals
    close: bool
    length: int  # of a round, in trials

    @classmethod
    def at(cls, number: int, goals: Goals, *, quick: bool, guided: bool) -> "Pace":
        length = 1 + number // 8 if guided else 1 + number // 60 if quick else ROUND
        return cls(goals, quick or guided, min(length, ROUND))

    def radius(self, last: float, trials: Sequence[Trial], leaders: Sequence[Trial]) -> float:
        """Wider after a round that gained, narrower after one that did not, and anew once it collapses."""
        ended = [trial for trial in trials if trial.origin == "search" and trial.status != "pending"][-ROUND:]
        if not ended:
            return last
        gains = sum(self._gained(trial, trials, leaders) for trial in ended)
        radius = last * (0.7 if gains == 0 else 1.0 if gains == 1 else 1.3) ** (self.length / ROUND)
        return FIRST if radius < (SMALLEST_CLOSE if self.close else SMALLEST) else min(radius, LARGEST)

    def _gained(self, trial: Trial, trials: Sequence[Trial], leaders: Sequence[Trial]) -> bool:
        if not (self.close and trial.feasible):
            return trial in leaders
        earlier = [other.values for other in trials if other.feasible and other.number < trial.number]
        own = self.goals.costs([trial.values])
        return bool((own + SLIGHT * abs(own) < self.goals.costs(earlier)).any(axis=1).all())


def widened(domain: Domain, centres: Array, *, stalled: bool) -> Reach:
    """Further past the density's floor while the leaders press on it, and along the modes after a stall."""
    if not domain.widens:
        return Reach()
    pressed = domain.rarity(centres).max() > -EDGE
    reach = replace(domain.reach, slack=domain.reach.slack + pressed * 2 * EDGE)
    return replace(reach, modes=reach.modes or stalled)
