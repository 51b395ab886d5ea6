"""Which constraints stand in the way when no design is feasible."""

from collections.abc import Sequence
from dataclasses import dataclass

from aerogen.errors import AerogenError
from aerogen.search.goals import Constraint, Values, violation


@dataclass(frozen=True)
class Obstacle:
    """A constraint that is broken, and the nearest that any design has come to it."""

    constraint: Constraint
    value: float
    alone: bool  # no design meets it; otherwise some do, and those break other limits

    @property
    def shortfall(self) -> float:
        return -self.constraint.margin(self.value)

    def __str__(self) -> str:
        share = f" ({self.shortfall / abs(self.constraint.limit):.1%})" if self.constraint.limit else ""
        cause = "is met by no design" if self.alone else "is met only by designs that break other limits"
        return (
            f"{self.constraint} {cause}: the nearest has {self.value:.5g}, "
            f"which misses by {self.shortfall:.3g}{share}"
        )


class NoCandidateError(AerogenError):
    """The design space gave no new shape that is valid and within the limits on its own measures."""

    def __init__(self, message: str, nearest: Sequence[Values] = ()) -> None:
        super().__init__(message)
        self.nearest = nearest


def obstacles(constraints: Sequence[Constraint], designs: Sequence[Values]) -> list[Obstacle]:
    """The limits that no design meets or, failing those, the ones that the nearest design breaks."""
    if not designs:
        return []
    closest = {
        limit: max((values[limit.name] for values in designs), key=limit.margin) for limit in constraints
    }
    unmet = [Obstacle(limit, value, True) for limit, value in closest.items() if limit.margin(value) < 0]
    nearest = min(designs, key=lambda values: violation(constraints, values))
    slight = 0.02 * violation(constraints, nearest)  # a limit that it merely touches is not the cause
    broken = [limit for limit in constraints if violation([limit], nearest) > slight]
    found = unmet or [Obstacle(limit, nearest[limit.name], False) for limit in broken]
    return sorted(found, key=lambda obstacle: obstacle.constraint.relative_margin(obstacle.value))
