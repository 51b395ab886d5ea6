"""Pressure distributions and polars of several sections, by either solver."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from aerogen.errors import EvaluationError
from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.points import Point
from aerogen.evaluators.plots import Curve, Plot
from aerogen.shapes.kind import Array

if TYPE_CHECKING:
    from aerogen.evaluators.aerofoil.solver import SectionSolver

MOST_FLOWS = 3  # each costs a sweep of every section
SWEEP_DEG = (-2.0, 20.0)  # from the angle of zero lift
MARGIN_DEG = 3.0  # swept to each side of a design point
LABELS = {
    "cl": "CL",
    "cd": "CD",
    "cm": "CM about the quarter chord",
    "lift_to_drag": "CL / CD",
    "alpha_deg": "angle of attack (deg)",
    "transition_top": "transition on the top (x / chord)",
}
# Title, x and y. The first two are drawn for every flow that is swept.
POLARS = [
    ("Drag polar", "cd", "cl"),
    ("Lift to drag", "cl", "lift_to_drag"),
    ("Lift curve", "alpha_deg", "cl"),
    ("Moment", "cl", "cm"),
    ("Transition", "transition_top", "cl"),
]

Polar = dict[str, Array]  # each output against rising angles, NaN where there is no answer


@dataclass(frozen=True)
class Solution:
    outputs: dict[str, float]
    pressure: Array  # (n, 2) x and cp, in Selig order


@dataclass(frozen=True)
class Trace:
    """One section at every point, and swept through some of their flows."""

    solutions: dict[Point, Solution | str]
    polars: list[Polar]

    def solved(self, points: Sequence[Point]) -> list[dict[str, float]]:
        return [one.outputs for point in points if isinstance(one := self.solutions[point], Solution)]


def diagrams(solver: "SectionSolver", points: Sequence[Point], sections: Sequence[Array]) -> list[Plot]:
    flows = _flows(points)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        traces = list(pool.map(partial(_trace, solver, points, flows), sections))
    plots = [_pressure(solver, point, traces, named=len(points) > 1) for point in points]
    for index, flow in enumerate(flows):
        place = f" at {', '.join(point.name for point in flow)}" if len(flow) < len(points) else ""
        for title, x, y in POLARS[:2] if index else POLARS:
            plots.append(_polar(solver, flow, index, traces, title + place, x, y))
    return plots


def _flows(points: Sequence[Point]) -> list[list[Point]]:
    """Points that lie on one polar. Of many such sets, the first, the last and some between."""
    sets: dict[Point, list[Point]] = {}
    for point in points:
        sets.setdefault(replace(point, name="", weight=1, cl=None, alpha_deg=None), []).append(point)
    kept = np.linspace(0, len(sets) - 1, MOST_FLOWS).round()
    return [flow for index, flow in enumerate(sets.values()) if index in kept]


def _trace(
    solver: "SectionSolver", points: Sequence[Point], flows: list[list[Point]], coordinates: Array
) -> Trace:
    trace = Trace({point: _solution(solver, coordinates, point) for point in points}, [])
    ends = kulfan.zero_lift_of(coordinates) + np.array(SWEEP_DEG)
    for flow in flows:
        angles = [row["alpha_deg"] for row in trace.solved(flow)] or [ends @ (0.75, 0.25)]
        low, high = min(ends[0], min(angles) - MARGIN_DEG), max(ends[1], max(angles) + MARGIN_DEG)
        trace.polars.append(solver.sweep(coordinates, flow[0], low=low, start=min(angles), high=high))
    return trace


def _solution(solver: "SectionSolver", coordinates: Array, point: Point) -> Solution | str:
    try:
        return solver.solve(coordinates, point)
    except EvaluationError as error:
        return str(error)


def _pressure(solver: "SectionSolver", point: Point, traces: Sequence[Trace], *, named: bool) -> Plot:
    solutions = [trace.solutions[point] for trace in traces]
    return Plot(
        title=f"Pressure at {point.name} ({point.target})" if named else f"Pressure at {point.target}",
        x_label="x / chord",
        y_label="pressure coefficient",
        note=f"{solver.title}, {point.flow}.",
        curves=[one if isinstance(one, str) else Curve(*one.pressure.T) for one in solutions],
        downwards=True,
    )


def _polar(
    solver: "SectionSolver",
    flow: Sequence[Point],
    index: int,
    traces: Sequence[Trace],
    title: str,
    x: str,
    y: str,
) -> Plot:
    curves: list[Curve | str] = []
    drags = []  # the drag polar shows twice these, and so the bucket and not the stall
    for trace in traces:
        polar, rows = trace.polars[index], trace.solved(flow)
        if np.isnan(polar["cd"]).all():
            curves.append("It has no answer at any angle.")
            continue
        curves.append(Curve(polar[x], polar[y], [(row[x], row[y]) for row in rows]))
        drags += [1.5 * np.nanmin(polar["cd"]), *(row["cd"] for row in rows)]
    return Plot(
        title=title,
        x_label=LABELS[x],
        y_label=LABELS[y],
        note=f"{solver.title}, {flow[0].flow}." + (f" {solver.sweep_note}" if x == "cd" else ""),
        curves=curves,
        x_most=2 * max(drags) if x == "cd" and drags else None,
    )
