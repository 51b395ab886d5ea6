"""The `xfoil` solver: operating points and polars, with checks against false convergence."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.aerofoil.cases import Case, Polar, Result, Solution, Solve, Sweep
from aerogen.evaluators.aerofoil.compressibility import critical_mach, incompressible
from aerogen.evaluators.aerofoil.points import LEAST_LIFT, Point
from aerogen.evaluators.aerofoil.polars import STALL_LIFT_LOSS
from aerogen.evaluators.aerofoil.solver import UNITS, SectionSolver
from aerogen.evaluators.aerofoil.xfoil_process import COLUMNS, TIMEOUT, XfoilRun, XfoilSession, find_program
from aerogen.evaluators.evaluator import number_within
from aerogen.shapes.kind import Array, Kind

LEAST_DRAG = 0.8  # share of a flat plate's with the same transition
DEEP_STALL_DEG = 10.0  # a fixed lift found this far above thin-aerofoil theory's angle is in deep stall
AGREEMENT = {"cl": 0.02, "alpha_deg": 0.2, "cm": 0.005}
DRAG_AGREEMENT = 0.02  # as a share
ITERATIONS = 30  # from the last angle's solution; more are mostly spent in the stall
MOST_RETRIED = 5  # gaps between converged angles that are tried again, alone and on other panels
WIDEST_GAP_DEG = 0.8  # a narrower one says too little to be worth that
SWEEP_TIMEOUT = 3.0  # CPU seconds for one run, after which the sweep is begun again further on
PANELLINGS = (0, 40, 80, 20, 60)  # nodes added to `panels`, in the order tried
MOST_FAILURES = 3  # panellings with no answer, or runs that hang or crash, before a point is given up
SHOCK_FREE = 0.03  # how far past the critical Mach number wave drag stays under one count


class XfoilEvaluator(SectionSolver):
    """Scores aerofoils with the XFOIL program. Its keywords are the settings in docs/aerofoil-solvers.md."""

    solver = "xfoil"
    default_guide = "neuralfoil"
    point_units = UNITS
    title = "XFOIL"
    sweep_note = "Gaps are angles that did not converge. Only the design points are confirmed."
    steps_deg = (0.25, 0.5)
    plotted_steps_deg = (0.5, 1.0)

    def __init__(
        self, /, *, program: str = "xfoil", panels: int = 160, timeout: float = TIMEOUT, **table: Any
    ) -> None:
        super().__init__(table, others=["program", "panels", "timeout"])
        # A relative path would change its meaning when the study is resumed from another folder.
        if not isinstance(program, str) or not (Path(program).name == program or _is_absolute(program)):
            raise InputError(f"XFOIL's program must be a name on PATH or a full path, not {program!r}.")
        self.program = program
        self.panels = round(number_within(panels, 80, 280, "nodes round the section", what="XFOIL's panels"))
        self.timeout = number_within(timeout, 0.1, 3600, "seconds for one run", what="XFOIL's timeout")

    def check(self, kind: Kind) -> None:
        super().check(kind)
        self.session()

    def session(self) -> XfoilSession:
        """Raises `SolverError` unless the program is there and gives a known answer."""
        program = find_program(self.program)
        return _probed_once(XfoilSession(program, self.timeout), program.stat().st_mtime_ns)

    def solve_all(self, cases: Sequence[Case]) -> list[Result]:
        found: list[Result] = []
        for case in cases:
            try:
                found.append(self._solution(*case))
            except EvaluationError as error:
                self.session().probe()  # a program that has stopped working is not the design's fault
                found.append(error)
        return found

    def solve_designs(self, solve: Solve, designs: Sequence[Sequence[Case]]) -> list[list[Result]]:
        """Stops at each design's first failed point, since a failure takes many runs of XFOIL."""
        found: list[list[Result]] = [[] for _ in designs]
        for cases, results in zip(designs, found, strict=True):
            for case in cases:
                results += solve([case])
                if isinstance(results[-1], EvaluationError):
                    break
        return found

    def sweep_all(self, sweeps: Sequence[Sweep]) -> list[Polar]:
        return [_sweep_polar(self.session(), sweep, self.panels) for sweep in sweeps]

    def _solution(self, coordinates: Array, point: Point) -> Solution:
        run = self._confirmed(coordinates, point)
        row, cp_min = run.rows[0], float(run.pressure[:, 1].min())
        critical = float(critical_mach(incompressible(np.array(cp_min), point.mach)))
        if point.mach > critical + SHOCK_FREE:
            raise self._failure(point, "the flow is supersonic enough for a shock, which XFOIL cannot model")
        derived = {"lift_to_drag": row["cl"] / row["cd"], "cp_min": cp_min, "critical_mach": critical}
        return Solution(row | derived, run.pressure, point)

    def _confirmed(self, coordinates: Array, point: Point) -> XfoilRun:
        """Returns the first answer that a second panelling confirms."""
        answers: list[XfoilRun] = []
        faults: Counter[str] = Counter()
        for run in self._answers(coordinates, point, faults):
            for earlier in answers:
                if agree(earlier.rows[0], run.rows[0]):
                    return earlier
            answers.append(run)
        if len(answers) > 1:
            raise self._failure(point, "XFOIL's answer changes with the panelling, so it cannot be trusted")
        if answers:
            raise self._failure(point, "XFOIL converged once, but no second panelling confirmed it")
        raise self._failure(point, f"XFOIL {faults.most_common(1)[0][0]}")

    def _answers(self, coordinates: Array, point: Point, faults: Counter[str]) -> Iterator[XfoilRun]:
        """Yields at most one answer for each panelling, and counts the reasons for failures in `faults`."""
        session, zero_lift = self.session(), Case(coordinates, point).zero_lift_deg
        answered, abnormal_ends = False, 0
        target = f"ALFA {point.alpha_deg:.5f}" if point.cl is None else f"CL {point.cl:.5f}"
        for tried, added in enumerate(PANELLINGS):
            if tried >= MOST_FAILURES and not answered:
                return
            for via in _approaches(point, zero_lift):
                run = session.solve(coordinates, point, [target], panels=self.panels + added, via=via)
                if not (fault := _fault(run, point, zero_lift)):
                    answered = True
                    yield run
                    break
                faults[fault] += 1
                abnormal_ends += bool(run.abnormal_end)
                if abnormal_ends == MOST_FAILURES:
                    return


def why_unphysical(row: Mapping[str, float], point: Point, zero_lift_deg: float) -> str:
    """Returns why a converged result cannot be true, or "" if it can."""
    asked = ("alpha_deg", point.alpha_deg) if point.cl is None else ("cl", point.cl)
    if abs(row[asked[0]] - (asked[1] or 0)) > 2e-3:
        return "answered for another point"
    if point.follows_lift and row["cl"] < LEAST_LIFT - 2e-3:
        return "found too little lift for a constant reynolds_sqrt_cl"
    if row["cd"] < least_drag(row["transition_top"], row["transition_bottom"], point.reynolds_at(row["cl"])):
        return "converged on less drag than a flat plate's friction"
    potential = 2 * np.pi * np.radians(row["alpha_deg"] - zero_lift_deg) / np.sqrt(1 - point.mach**2)
    if abs(row["cl"]) > 1.5 * abs(potential) + 0.8:  # room for thickness, and for bubbles that add camber
        return "converged on more lift than inviscid flow gives"
    if point.cl is not None and np.degrees((abs(potential) - abs(point.cl)) / (2 * np.pi)) > DEEP_STALL_DEG:
        return "found that lift only beyond the stall"
    return ""


def least_drag(top: float, bottom: float, reynolds: float) -> float:
    """Returns the least drag coefficient that is credible with transition at `top` and `bottom`."""
    laminar = 2 * _flat_plate_drag(1.0, reynolds)
    return max(laminar, LEAST_DRAG * (_flat_plate_drag(top, reynolds) + _flat_plate_drag(bottom, reynolds)))


def agree(one: Mapping[str, float], other: Mapping[str, float]) -> bool:
    return abs(one["cd"] - other["cd"]) <= DRAG_AGREEMENT * min(one["cd"], other["cd"]) and all(
        abs(one[name] - other[name]) <= most for name, most in AGREEMENT.items()
    )


def _flat_plate_drag(transition: float, reynolds: float) -> float:
    """One side's drag: Blasius's layer, whose momentum thickness then grows by the one-seventh power law."""
    laminar_run = min(max(transition, 0.0), 1.0)
    momentum = 0.664 * (laminar_run / reynolds) ** 0.5
    return 2 * (momentum**1.25 + 0.036**1.25 * reynolds**-0.25 * (1 - laminar_run)) ** 0.8


def _sweep_polar(session: XfoilSession, sweep: Sweep, panels: int) -> Polar:
    """Sweeps outwards from the start, so that each angle begins from its neighbour's solution."""
    session = replace(
        session, timeout=min(session.timeout, SWEEP_TIMEOUT), iterations=ITERATIONS, cpu_time=True
    )
    (coordinates, flow), start, angles = sweep.case, sweep.start, sweep.angles
    up, down, zero_lift = angles[angles >= start], angles[angles <= start][::-1], sweep.case.zero_lift_deg
    polar = {name: np.full(len(angles), np.nan) for name in COLUMNS.values()}

    def keep(rows: Iterable[dict[str, float]]) -> None:
        for row in rows:
            nearest = np.abs(angles - row["alpha_deg"]).argmin()
            if not why_unphysical(row, replace(flow, cl=None, alpha_deg=angles[nearest]), zero_lift):
                for name, value in row.items():
                    polar[name][nearest] = value

    for leg in (down, up):
        keep(_sweep_rows(session, coordinates, flow, leg, panels))
    known = np.isfinite(polar["cd"])
    before = np.maximum.accumulate(np.where(known, angles, -np.inf))
    after = np.minimum.accumulate(np.where(known, angles, np.inf)[::-1])[::-1]
    gaps = angles[np.isfinite(after - before) & (after - before > WIDEST_GAP_DEG)]
    for angle in sorted(gaps, key=lambda angle: abs(angle - start))[:MOST_RETRIED]:
        keep(session.solve(coordinates, flow, [f"ALFA {angle:.3f}"], panels=panels + 40).rows)
    return polar | {"lift_to_drag": polar["cl"] / polar["cd"]}


def _sweep_rows(
    session: XfoilSession, coordinates: Array, flow: Point, leg: Array, panels: int
) -> Iterator[dict[str, float]]:
    """Yields the rows of a sweep in one direction.

    One failure often spoils the rest of a run, so a sweep that ends early is restarted further on.
    """
    for _ in range(3):
        if len(leg) < 2:
            return
        rows = session.solve(coordinates, flow, _sequences(leg), panels=panels).rows
        yield from rows
        lifts = np.sign(leg[-1] - leg[0]) * np.array([row["cl"] for row in rows])
        if rows and lifts[-1] < lifts.max() - STALL_LIFT_LOSS:  # it has stalled
            return
        leg = leg[np.abs(leg - rows[-1]["alpha_deg"]).argmin() + 2 :] if rows else leg[1:]


def _sequences(leg: Array) -> list[str]:
    """Returns ASEQ commands, which give up after a few failures in a row, unlike separate ALFA commands."""
    steps = groupby(pairwise(leg), key=lambda pair: round(pair[1] - pair[0], 3))
    parts = [(step, [end for _, end in pairs]) for step, pairs in steps]
    parts[0][1].insert(0, leg[0])
    return [f"ASEQ {part[0]:.3f} {part[-1]:.3f} {step:.3f}" for step, part in parts]


@cache
def _probed_once(session: XfoilSession, modified: int) -> XfoilSession:
    """`modified` is part of the cache's key, so that a program that is replaced is probed again."""
    session.probe()
    return session


def _is_absolute(path: str) -> bool:
    return path.startswith("~") or Path(path).is_absolute()


def _approaches(point: Point, zero_lift_deg: float) -> list[list[str]]:
    """Returns the commands that lead to a point: none, steps up from a low lift, and steps back down."""
    if point.cl is None:
        command, end, start, stride = "ALFA", point.alpha_deg or 0.0, zero_lift_deg + 4, 1.0
    else:
        command, end, start, stride = "CL", point.cl, 0.4, 0.1
    stride = np.copysign(stride, end - start)
    steps = int(np.clip(np.ceil((end - start) / stride), 2, 12))
    walks = [end - stride * np.array([*range(steps, 0, -1), 0.4]), end + stride * np.array([1.0, 0.4])]
    return [[], *([f"{command} {value:.5f}" for value in walk] for walk in walks)]


def _fault(run: XfoilRun, point: Point, zero_lift_deg: float) -> str:
    if run.rows and len(run.pressure):
        return why_unphysical(run.rows[0], point, zero_lift_deg)
    beyond = "" if point.cl is None else ": the lift may be beyond the stall"
    return run.abnormal_end or f"did not converge{beyond}"
