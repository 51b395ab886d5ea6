"""The points of an aircraft study: missions, or flight conditions at a given lift or angle of attack."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aerogen.errors import InputError, unknown
from aerogen.evaluators.aircraft.flight import flight_at
from aerogen.evaluators.evaluator import number_within
from aerogen.evaluators.named_points import check_weights, listed_points, with_shared

# Each setting's least and greatest value, and the hint for a value outside them.
LIMITS = {
    "mach": (0, 0.92, "the method is subsonic"),
    "speed": (3, 270, "true airspeed in m/s"),
    "altitude": (0, 20_000, 'metres, or "best"'),
    "payload": (0.001, 500_000, "kilograms"),
    "range_km": (0.1, 25_000, "kilometres"),
    "reynolds": (1e4, 1e9, "on the mean chord, such as 5e6"),
    "cl": (-2, 2, "a lift coefficient"),
    "alpha_deg": (-20, 20, "degrees"),
    "weight": (0, 1e9, "0 for a point that is only limited"),
}
SPEEDS, TARGETS = ("mach", "speed"), ("cl", "alpha_deg")
INVISCID_REYNOLDS = 1e7  # only for the stall margin of a flow that has no Reynolds number
SLOWEST = 0.008  # the least Mach number of a flight at an altitude


@dataclass(frozen=True, kw_only=True)
class FlightPoint:
    """A mission, or else a flow with either the lift or the angle of attack fixed."""

    name: str
    mach: float = 0.0
    altitude: float | None = None  # without it, a mission's is the best, and a flow has `reynolds`
    payload: float = 0.0
    range_km: float = 0.0
    reynolds: float | None = None
    cl: float | None = None
    alpha_deg: float | None = None
    weight: float = 1.0

    @property
    def is_mission(self) -> bool:
        return self.cl is None and self.alpha_deg is None


def points_from(table: Mapping[str, Any], *, powered: bool) -> tuple[FlightPoint, ...]:
    """Values at the table's top level apply to every point, or make the only one."""
    shared = _checked({name: table[name] for name in LIMITS if name in table}, "The aircraft evaluator")
    points = []
    for name, own in listed_points(table, example='{ name = "short", range_km = 900 }').items():
        where = f"Point {name!r}" if "points" in table else "The aircraft evaluator"
        given = with_shared(_checked(own, where), shared, alternatives=(SPEEDS, TARGETS))
        if table.get("boundary_layer") == "inviscid" and given.keys() & TARGETS:
            given.setdefault("reynolds", INVISCID_REYNOLDS)
        points.append(_point(name, given, where, powered))
    if len({point.is_mission for point in points}) > 1:
        raise InputError("Either every point is a mission, or every point has cl or alpha_deg.")
    check_weights(point.weight for point in points)
    return tuple(points)


def _checked(table: Mapping[str, Any], where: str) -> dict[str, Any]:
    for name in table.keys() - LIMITS.keys():
        raise InputError(f"{where}: {unknown('setting of a point', name, [*LIMITS, 'name'])}")
    for pair in (SPEEDS, TARGETS):
        if table.keys() >= set(pair):
            raise InputError(f"{where} has both {' and '.join(pair)}. Give one, and the other follows.")
    return {
        name: None
        if name == "altitude" and value == "best"
        else number_within(value, *LIMITS[name], what=f"{where}'s {name}")
        for name, value in table.items()
    }


def _point(name: str, given: dict[str, Any], where: str, powered: bool) -> FlightPoint:
    if targets := [key for key in TARGETS if key in given]:
        if mission := [key for key in ("payload", "range_km") if key in given]:
            raise InputError(
                f"{where} has both {targets[0]} and {mission[0]}, but a mission sets its own lift."
            )
        needed = [] if "reynolds" in given else ["mach", "altitude"]
        advice = ", or else reynolds"
    elif "reynolds" in given:
        raise InputError(f"{where} has reynolds, so it needs cl or alpha_deg. A mission takes an altitude.")
    else:
        needed = ["mach", "altitude", "payload", *["range_km"] * powered]
        advice = " for a mission, or else cl or alpha_deg for the aerodynamics alone"
    if given.get("altitude", 0) is None and (targets or "speed" in given):
        raise InputError(f'{where} can have altitude = "best" only for a mission with a Mach number.')
    if "speed" in given:
        given["mach"] = given.pop("speed") / flight_at(1, given.get("altitude", 0)).speed
    if missing := [key for key in needed if key not in given]:
        raise InputError(f"{where} needs {', '.join(missing)}{advice}.")
    if needed:
        number_within(given["mach"], SLOWEST, *LIMITS["mach"][1:], what=f"{where}'s mach")
    return FlightPoint(name=name, **given)
