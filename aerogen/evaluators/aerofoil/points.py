"""The operating points of an aerofoil study, read from its [evaluator] table."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from aerogen.errors import InputError, unknown
from aerogen.evaluators.evaluator import number_within
from aerogen.evaluators.named_points import check_weights, listed_points, with_shared

# Each setting's least and greatest value, and the hint for a value outside them.
LIMITS = {
    "cl": (-4, 4, "a lift coefficient"),
    "alpha_deg": (-25, 25, "degrees"),
    "reynolds": (1e3, 1e9, "on the chord, such as 1e6"),
    "reynolds_sqrt_cl": (1e3, 1e9, "the Reynolds number at a lift coefficient of 1"),
    "mach": (0, 0.8, "the method is subsonic"),
    "ncrit": (0.1, 18, "9 for an average wind tunnel, 12 for a sailplane"),
    "trip_top": (0, 1, "a share of the chord; 1 leaves transition free"),
    "trip_bottom": (0, 1, "a share of the chord; 1 leaves transition free"),
    "flap_deg": (-30, 30, "degrees, with the trailing edge down"),
    "flap_hinge": (0.4, 0.97, "x over the chord"),
    "flap_hinge_height": (0, 1, "a share of the thickness there, from the lower surface"),
    "surface_error": (0, 0.005, "the height of waves in the surface, in chords"),
    "weight": (0, 1e9, "0 for a point that is only limited"),
}
KEYS = (*LIMITS, "robust")
TARGETS = ("cl", "alpha_deg")
REYNOLDS = ("reynolds", "reynolds_sqrt_cl")
UNCERTAIN = (*TARGETS, *REYNOLDS, "mach", "ncrit", "trip_top", "trip_bottom")  # which may be given as ranges
LEAST_LIFT = 0.02  # at constant Re √CL, towards which the speed grows without bound

Range = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Point:
    """An operating point: a flow, with either the lift or the angle of attack fixed.

    A setting that is given as a range has the middle of it here.
    """

    reynolds: float  # at a lift coefficient of 1, if `follows_lift`
    follows_lift: bool = False  # whether Re √CL is constant, as in level flight
    cl: float | None = None
    alpha_deg: float | None = None
    mach: float = 0.0
    ncrit: float = 9.0
    trip_top: float = 1.0
    trip_bottom: float = 1.0
    flap_deg: float = 0.0
    flap_range: Range | None = None  # within which the best angle is found
    flap_hinge: float = 0.75
    flap_hinge_height: float = 0.5
    ranges: tuple[tuple[str, Range], ...] = ()  # of the settings that are uncertain
    surface_error: float = 0.0
    waves: Range = (0.0, 0.0)  # heights of the sine and cosine waves in one sample of that error
    robust: str = "mean"  # or "worst": how outputs are combined over the ranges and the error
    weight: float = 1.0
    name: str = ""

    @property
    def target(self) -> str:
        return f"{self.alpha_deg:g}°" if self.cl is None else f"CL {self.cl:g}"

    @property
    def flow(self) -> str:
        """The Reynolds number, and whatever else is not at its default."""
        parts = [f"Re{' √CL' * self.follows_lift} {self.reynolds:,.0f}"]
        for name in ("mach", "ncrit", "trip_top", "trip_bottom"):
            if getattr(self, name) != getattr(Point, name):
                label = name.replace("_", " at ") if "_" in name else name.title()
                parts.append(f"{label} {getattr(self, name):g}")
        if self.flap_range:
            parts.append("each section's best flap angle")
        elif self.flap_deg:
            parts.append(f"flap {self.flap_deg:g}°")
        return ", ".join(parts)

    @property
    def polar(self) -> Self:
        """What the points of one polar share. A point whose flap angle is chosen has a polar to itself."""
        name = self.name if self.flap_range else ""
        return replace(self, name=name, weight=1, cl=None, alpha_deg=None, ranges=(), robust="mean")

    def reynolds_at(self, cl: float) -> float:
        return self.reynolds / math.sqrt(max(cl, LEAST_LIFT)) if self.follows_lift else self.reynolds


def points_from(table: Mapping[str, Any], *, solver: str, others: Collection[str]) -> tuple[Point, ...]:
    """Reads the operating points. Values at the table's top level apply to all, or make the only one.

    `others` are the solver's own settings, which are offered for a misspelt name.
    """
    shared = {name: value for name, value in table.items() if name != "points"}
    for name in shared:
        if name not in KEYS:
            raise unknown(f"{solver} setting", name, [*KEYS, "points", *others])
    listed = listed_points(table, example='{ name = "cruise", cl = 0.5, reynolds = 3e6 }')
    shared = _settings(shared, f"The {solver} solver")
    points = tuple(
        _point(name, own, shared, f"Point {name!r}" if "points" in table else f"The {solver} solver")
        for name, own in listed.items()
    )
    check_weights(point.weight for point in points)
    return points


def _point(name: str, own: Mapping[str, Any], shared: dict[str, Any], where: str) -> Point:
    given = with_shared(_settings(own, where), shared, alternatives=(TARGETS, REYNOLDS))
    if not given.keys() & TARGETS:
        raise InputError(f"{where} needs either cl or alpha_deg.")
    if not given.keys() & REYNOLDS:
        raise InputError(f"{where} needs reynolds, the Reynolds number on the chord, or reynolds_sqrt_cl.")
    if follows_lift := "reynolds_sqrt_cl" in given:
        given["reynolds"] = given.pop("reynolds_sqrt_cl")
        _check_level_flight(given, where)
    ranges = {key: value for key, value in given.items() if isinstance(value, tuple)}
    given |= {key: _middle(key, ends) for key, ends in ranges.items()}
    flap_range = ranges.pop("flap_deg", None)
    return Point(
        name=name,
        follows_lift=follows_lift,
        flap_range=flap_range,
        ranges=tuple(sorted(ranges.items())),
        **given,
    )


def _middle(name: str, ends: Range) -> float:
    """Returns the middle of a setting's range, which for the Reynolds number is the geometric mean."""
    return math.sqrt(math.prod(ends)) if name == "reynolds" else sum(ends) / 2


def _check_level_flight(given: Mapping[str, Any], where: str) -> None:
    lift = given.get("cl", 1)
    if (lift[0] if isinstance(lift, tuple) else lift) < LEAST_LIFT:
        raise InputError(f"{where}: reynolds_sqrt_cl needs a cl of {LEAST_LIFT} or more. Give it reynolds.")
    if given.get("mach"):
        raise InputError(f"{where}: reynolds_sqrt_cl is for slow flight. With mach, give it reynolds.")


def _settings(table: Mapping[str, Any], where: str) -> dict[str, Any]:
    for name in table:
        if name not in KEYS:
            raise InputError(f"{where}: {unknown('setting of a point', name, [*KEYS, 'name'])}")
    if all(target in table for target in TARGETS):
        raise InputError(f"{where} has both cl and alpha_deg. Fix one, and the solver finds the other.")
    if all(name in table for name in REYNOLDS):
        raise InputError(f"{where} has both reynolds and reynolds_sqrt_cl. Keep one.")
    return {name: _setting(name, value, f"{where}: {name}") for name, value in table.items()}


def _setting(name: str, value: Any, what: str) -> float | Range | str:
    if name == "robust":
        if value not in ("mean", "worst"):
            raise InputError(f'{what} is "mean" or "worst", not {value!r}.')
        return str(value)
    if name not in (*UNCERTAIN, "flap_deg") or not isinstance(value, Mapping | list | tuple):
        return number_within(value, *LIMITS[name], what=what)
    if not isinstance(value, Mapping) or value.keys() != {"min", "max"}:
        raise InputError(f"{what} is a number, or a range written {{ min = …, max = … }}, not {value!r}.")
    low, high = (number_within(value[end], *LIMITS[name], what=f"{what}.{end}") for end in ("min", "max"))
    if low > high:
        raise InputError(f"{what} has a min ({low:g}) above its max ({high:g}).")
    return low if low == high else (low, high)
