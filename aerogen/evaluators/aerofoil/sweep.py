"""A polar by XFOIL, in about a second."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.diagrams import Polar
from aerogen.evaluators.aerofoil.plausibility import objection
from aerogen.evaluators.aerofoil.points import Point
from aerogen.evaluators.aerofoil.session import COLUMNS, Session
from aerogen.shapes.kind import Array

FINE = 4  # half-degree steps to each side of the start, where a narrow drag bucket would be
ITERATIONS = 30  # from the last angle's solution; more are mostly spent in the stall
MOST_RETRIED = 5  # gaps between converged angles that are tried again, alone and on other panels
LONGEST = 5.0  # seconds for one run


def swept(
    session: Session, coordinates: Array, flow: Point, *, panels: int, low: float, start: float, high: float
) -> Polar:
    """Outwards from `start`, in degrees, so that each angle begins from its neighbour's solution."""
    session = replace(session, timeout=min(session.timeout, LONGEST), iterations=ITERATIONS)
    up, down = _leg(start, high), _leg(start, low)
    angles, zero_lift = np.union1d(up, down), kulfan.zero_lift_of(coordinates)
    polar = {name: np.full(len(angles), np.nan) for name in COLUMNS.values()}

    def keep(rows: Iterable[dict[str, float]]) -> None:
        for row in rows:
            nearest = np.abs(angles - row["alpha_deg"]).argmin()
            if not objection(row, replace(flow, cl=None, alpha_deg=angles[nearest]), zero_lift):
                for name, value in row.items():
                    polar[name][nearest] = value

    for leg in (down, up):
        keep(_rows(session, coordinates, flow, leg, panels))
    known = np.isfinite(polar["cd"])
    gaps = angles[~known & (known.cumsum() > 0) & (known.cumsum() < known.sum())]
    for angle in sorted(gaps, key=lambda angle: abs(angle - start))[:MOST_RETRIED]:
        keep(session.solve(coordinates, flow, [f"ALFA {angle:.3f}"], panels=panels + 40).rows)
    return polar | {"lift_to_drag": polar["cl"] / polar["cd"]}


def _leg(start: float, end: float) -> Array:
    offsets = np.r_[np.arange(FINE) / 2, np.arange(FINE / 2, abs(end - start))]
    return round(start, 3) + np.copysign(offsets, end - start)


def _rows(
    session: Session, coordinates: Array, flow: Point, leg: Array, panels: int
) -> Iterator[dict[str, float]]:
    """One failure often spoils the rest of a run, so a leg that ends early is started afresh, further on."""
    for _ in range(3):
        if len(leg) < 3:
            return
        rows = session.solve(coordinates, flow, _sequences(leg), panels=panels).rows
        yield from rows
        lifts = np.sign(leg[-1] - leg[0]) * np.array([row["cl"] for row in rows])
        if rows and lifts[-1] < lifts.max() - 0.05:  # it has stalled
            return
        leg = leg[np.abs(leg - rows[-1]["alpha_deg"]).argmin() + 2 :] if rows else leg[1:]


def _sequences(leg: Array) -> list[str]:
    """ASEQ gives up after a few failures in a row, which separate ALFA commands would not."""
    steps = np.diff(leg).round(3)
    fine, coarse = leg[:-1][steps != steps[-1]], leg[np.r_[steps == steps[-1], True]]
    parts = ((fine, steps[0]), (coarse, steps[-1]))
    return [f"ASEQ {part[0]:.3f} {part[-1]:.3f} {step:.3f}" for part, step in parts if len(part)]
