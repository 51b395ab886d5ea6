"""The objectives and constraints of a study, the Pareto front, and the constraints that no design meets."""

import hashlib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import le
from typing import TYPE_CHECKING, Any, Self, TypeVar

from aerogen.default_limits import DefaultLimit
from aerogen.errors import InputError
from aerogen.search.expressions import Expression, expressions_of

if TYPE_CHECKING:
    from aerogen.shapes.kind import Array

Values = Mapping[str, float]
Number = TypeVar("Number", float, "Array")
BASELINE = "baseline"  # as a limit, it stands for the baseline's own value
EQUAL_WITHIN = 1e-3  # the share by which a value may miss `equal`, unless a tolerance is stated
_LEAST_TOLERANCE = 1e-6  # for a baseline's value of next to zero
_NEARLY = 0.02  # the share by which a baseline may break a limit, as a "12 %" section does one of 0.12


@dataclass(frozen=True)
class Objective:
    name: str
    maximise: bool = False
    target: float | None = None  # a value to come as near to as possible

    @property
    def sign(self) -> int:
        """The factor that turns a value into a cost, for which less is better."""
        return -1 if self.maximise else 1

    def cost(self, value: Number) -> Number:
        return self.sign * value if self.target is None else abs(value - self.target)

    @property
    def aim(self) -> str:
        if self.target is not None:
            return f"target {self.target:g}"
        return "maximise" if self.maximise else "minimise"


@dataclass(frozen=True)
class Constraint:
    """One limit. A range or an `equal` in a study file is two of these."""

    name: str
    limit: float
    upper: bool
    from_baseline: bool = False
    default: bool = field(default=False, repr=False)  # whether the user did not state it

    def __str__(self) -> str:
        return f"{self.name} {'<=' if self.upper else '>='} {self.limit:g}"

    @property
    def sign(self) -> int:
        """The factor that makes a value beyond the limit the greater one."""
        return 1 if self.upper else -1

    def margin(self, value: Number) -> Number:
        """The room left, in the value's own unit: negative when the limit is broken."""
        return self.sign * (self.limit - value)

    def relative_margin(self, value: Number) -> Number:
        """The margin as a share of the limit, or the margin itself for a limit of zero."""
        return self.margin(value) / (abs(self.limit) or 1.0)


@dataclass(frozen=True)
class Goals:
    objectives: tuple[Objective, ...]
    constraints: tuple[Constraint, ...]
    expressions: tuple[Expression, ...] = ()  # each after those that it uses
    # Names whose limit is a value of the baseline's that is not known yet. Until it is, nothing is feasible.
    awaited: tuple[str, ...] = ()
    defaulted: tuple[str, ...] = ()  # names that have only a default limit

    @classmethod
    def of(
        cls,
        tables: Mapping[str, Any],
        given: Collection[str],
        default_limits: Iterable[DefaultLimit],
        baseline: Values,
    ) -> Self:
        """Makes the goals from the tables of a checked study file.

        A limit on an output that is `given` as `name@point` holds at each point. A default limit applies
        unless the study has its own on the same side, or one on the other side that leaves no room.
        `baseline` holds the baseline's measures and outputs, as far as they are known.
        """
        objectives = {name: _objective(name, aim) for name, aim in tables["objectives"].items()}
        expressions = tuple(
            _directed(expression, objectives, tables["constraints"])
            for expression in expressions_of(expression_texts(tables), given)
        )
        baseline = cls((), (), expressions).derive(baseline)
        known = [*given, *(expression.name for expression in expressions)]
        stated = [
            constraint
            for name, limits in tables["constraints"].items()
            for each in [output for output in known if output.startswith(f"{name}@")] or [name]
            for constraint in _constraints(each, limits, baseline.get(each, math.nan))
        ]
        baseline_complies = tables["space"].get("baseline") is not None and not any(
            limit.relative_margin(baseline.get(limit.name, math.nan)) < -_NEARLY for limit in stated
        )
        defaults = [
            limit
            for default in default_limits
            if default.applies(
                objectives, tables["search"].get("default_limits"), baseline_complies=baseline_complies
            )
            and _leaves_room_for(limit := _default_constraint(default, baseline), stated)
        ]
        limits, named = stated + defaults, {*objectives, *(limit.name for limit in stated)}
        return cls(
            tuple(objectives.values()),
            tuple(dict.fromkeys(limit for limit in limits if not math.isnan(limit.limit))),
            expressions,
            tuple(dict.fromkeys(limit.name for limit in limits if math.isnan(limit.limit))),
            tuple(dict.fromkeys(limit.name for limit in defaults if limit.name not in named)),
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every measure, output and expression that is named, once each, objectives first."""
        names = [objective.name for objective in self.objectives] + [limit.name for limit in self.constraints]
        return tuple(dict.fromkeys([*names, *self.awaited]))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The measures and outputs that `names` are, or are worked out from."""
        return tuple(dict.fromkeys(used for name in self.names for used in self.inputs_of(name)))

    @cached_property
    def stated_inputs(self) -> tuple[str, ...]:
        """The `inputs` of the user's own goals, without those that only a default limit needs."""
        stated = (name for name in self.names if name not in self.defaulted)
        return tuple(dict.fromkeys(used for name in stated for used in self.inputs_of(name)))

    @cached_property
    def sole_upper_limits(self) -> dict[str, float]:
        """The upper limit on each name that has no other goal, and that no expression uses."""
        others = {goal.name for goal in self.objectives}
        others.update((one.name for one in self.constraints if not one.upper), *self.derived.values())
        return {limit.name: limit.limit for limit in self.constraints if limit.name not in others}

    def inputs_of(self, name: str) -> tuple[str, ...]:
        return self.derived.get(name, (name,))

    @cached_property
    def derived(self) -> dict[str, tuple[str, ...]]:
        """The measures and outputs that each expression depends on."""
        found: dict[str, tuple[str, ...]] = {}
        for expression in self.expressions:
            used = (each for name in expression.inputs for each in found.get(name, (name,)))
            found[expression.name] = tuple(dict.fromkeys(used))
        return found

    def available(self, given: Collection[str]) -> list[str]:
        """Returns the `names` that are `given`, or can be worked out from those that are."""
        return [name for name in self.names if all(used in given for used in self.inputs_of(name))]

    def derive(self, values: Values) -> dict[str, float]:
        """Returns `values` with each expression added that has a finite value."""
        found = {name: value for name, value in values.items() if name not in self.derived}
        for expression in self.expressions:
            if all(name in found for name in expression.inputs) and not math.isnan(
                value := expression(found)
            ):
                found[expression.name] = value
        return found

    def undefined(self, values: Values) -> str | None:
        """Says why an expression in the goals has no value, although `values` hold all of its inputs."""
        found = self.derive(values)
        for name in [name for name in self.available(values) if name not in found]:
            text = next(expression.text for expression in self.expressions if expression.name == name)
            where = ", ".join(f"{used} = {values[used]:.5g}" for used in self.inputs_of(name))
            return f"{name} = {text} has no finite value{f' for {where}' * bool(where)}"
        return None

    def slopes(self, name: str, values: Values) -> dict[str, float]:
        """Returns the derivative of a value by each of its inputs, for propagating errors and gradients."""
        found = {}
        for used in self.inputs_of(name):
            step = 1e-6 * (abs(values[used]) or 1.0)
            ends = [self.derive({**values, used: values[used] + side * step}).get(name) for side in (1, -1)]
            found[used] = math.nan if ends[0] is None or ends[1] is None else (ends[0] - ends[1]) / (2 * step)
        return found

    @cached_property
    def digest(self) -> str:
        """A hash of the goals, which shows whether a trial was proposed before they were edited."""
        used = set(self.names)
        for expression in reversed(self.expressions):
            used.update(expression.inputs if expression.name in used else ())
        trees = [expression.tree for expression in self.expressions if expression.name in used]
        content = repr((self.objectives, self.constraints, trees, self.awaited))
        return hashlib.sha256(content.encode()).hexdigest()[:8]

    def among(self, names: Collection[str]) -> "Goals":
        """Returns the goals that use only `names`. If no objective is left, the margins become objectives."""
        limits = tuple(limit for limit in self.constraints if limit.name in names)
        objectives = tuple(goal for goal in self.objectives if goal.name in names)
        objectives = objectives or tuple(Objective(one.name, not one.upper) for one in limits[:2])
        awaited = tuple(name for name in self.awaited if name in names)
        return replace(self, objectives=objectives, constraints=limits, awaited=awaited)

    def known(self, values: Values) -> bool:
        return all(name in values for name in self.names)

    def feasible(self, values: Values) -> bool:
        return not self.awaited and self.known(values) and violation(self.constraints, values) == 0

    def cost(self, values: Values) -> list[float]:
        """Returns the cost of each objective, for which less is always better."""
        return [goal.cost(values[goal.name]) for goal in self.objectives]

    def costs(self, designs: Sequence[Values]) -> "Array":
        """Returns the costs as a (designs, objectives) array."""
        import numpy as np

        return np.reshape([self.cost(values) for values in designs], (len(designs), len(self.objectives)))


def expression_texts(tables: Mapping[str, Any]) -> dict[str, str]:
    """The [outputs] table, and any goal that is itself written as worst(...)."""
    inline = [name for name in (*tables["objectives"], *tables["constraints"]) if name.startswith("worst(")]
    return {name: name for name in inline} | (tables.get("outputs") or {})


def _objective(name: str, aim: str | Mapping[str, float]) -> Objective:
    return (
        Objective(name, aim == "maximise") if isinstance(aim, str) else Objective(name, target=aim["target"])
    )


def _constraints(name: str, limits: Mapping[str, Any], baseline: float) -> list[Constraint]:
    found = []
    for key, upper in (("min", False), ("max", True), ("equal", False), ("equal", True)):
        if (stated := limits.get(key)) is not None:
            limit = baseline if stated == BASELINE else stated
            if key == "equal":
                least = _LEAST_TOLERANCE * (stated == BASELINE)
                tolerance = limits.get("tolerance") or max(EQUAL_WITHIN * abs(limit), least)
                limit += tolerance if upper else -tolerance
            found.append(Constraint(name, limit, upper, stated == BASELINE))
    return found


def _default_constraint(default: DefaultLimit, baseline: Values) -> Constraint:
    """Converts a default limit to a constraint, whose limit is NaN while it awaits the baseline's value."""
    if default.name in baseline:
        default = default.settled(baseline[default.name])
    limit = math.nan if default.awaits_baseline or default.usual is None else default.usual
    return Constraint(default.name, limit, default.upper, default.from_baseline, default=True)


def _leaves_room_for(default: Constraint, stated: Iterable[Constraint]) -> bool:
    own = [limit for limit in stated if limit.name == default.name]
    return not any(limit.upper == default.upper or limit.margin(default.limit) <= 0 for limit in own)


def _directed(
    expression: Expression, objectives: Mapping[str, Objective], limits: Mapping[str, Mapping[str, Any]]
) -> Expression:
    """Tells an expression's worst() which way is worse, from the goals on it or else on its argument."""

    def sign_of(name: str) -> int:
        """Returns 1 if more is worse, -1 if less is, and 0 if there is no goal or the goals disagree."""
        pairs = (("min", -1), ("max", 1), ("equal", 0))
        signs = {sign for key, sign in pairs if limits.get(name, {}).get(key) is not None}
        if (goal := objectives.get(name)) is not None:
            signs.add(goal.sign * (goal.target is None))
        return signs.pop() if len(signs) == 1 else 0

    name = expression.name
    if not expression.has_worst or sign_of(name):
        return replace(expression, sign=sign_of(name) * expression.has_worst)
    if name in objectives and name not in limits:
        return replace(expression, target=objectives[name].target)
    if name not in limits and not (directed := expression.directed_by(sign_of)).has_worst:
        return directed
    raise InputError(
        f"It is unclear which way is worse for {name} = {expression.text}. Make {name} an objective or limit "
        "it on one side, or write max() or min() in place of worst()."
    )


def violation(constraints: Iterable[Constraint], values: Values) -> float:
    """The summed shares by which limits are broken: zero when all hold."""
    return sum(max(0.0, -limit.relative_margin(values[limit.name])) for limit in constraints)


def front(costs: "Array | Sequence[Sequence[float]]") -> list[int]:
    """Returns the non-dominated rows of (n, objectives), by rising first cost. Of equal rows it keeps one."""
    rows, kept = [tuple(map(float, row)) for row in costs], list[int]()
    for row in sorted(range(len(rows)), key=rows.__getitem__):
        # With one or two objectives, the last that was kept beats any row that the others do.
        compared = kept[-1:] if len(rows[row]) < 3 else reversed(kept)
        if not any(all(map(le, rows[other], rows[row])) for other in compared):
            kept.append(row)
    return kept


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


def obstacles(constraints: Sequence[Constraint], designs: Sequence[Values]) -> list[Obstacle]:
    """Returns the limits that no design meets or, if there are none, those that the nearest design breaks."""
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
