"""The `xfoil` solver of a study."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.aerofoil import kulfan
from aerogen.evaluators.aerofoil.compressibility import critical_mach, incompressible
from aerogen.evaluators.aerofoil.diagrams import Polar, Solution
from aerogen.evaluators.aerofoil.plausibility import agree, objection
from aerogen.evaluators.aerofoil.points import Point
from aerogen.evaluators.aerofoil.program import located
from aerogen.evaluators.aerofoil.session import TIMEOUT, Reply, Session
from aerogen.evaluators.aerofoil.solver import UNITS, SectionSolver
from aerogen.evaluators.aerofoil.sweep import swept
from aerogen.evaluators.limits import number_within
from aerogen.shapes.kind import Array, Kind, Shape

PANELLINGS = (0, 40, 80, 20, 60)  # nodes added to `panels`, in the order tried
PATIENCE = 3  # panellings with no answer, or runs that hang or crash, before a point is given up
SHOCK_FREE = 0.03  # how far past the critical Mach number wave drag stays under one count


class XfoilEvaluator(SectionSolver):
    """Scores aerofoils with the XFOIL program. Its keywords are the settings in docs/aerofoil-solvers.md."""

    solver = "xfoil"
    point_units = UNITS
    title = "XFOIL"
    sweep_note = "Gaps are angles that did not converge. Only the design points are confirmed."

    def __init__(
        self, /, *, program: str = "xfoil", panels: int = 160, timeout: float = TIMEOUT, **table: Any
    ) -> None:
        super().__init__(table, others=["program", "panels", "timeout"])
        # A relative path would change its meaning when the study is resumed from another folder.
        if not isinstance(program, str) or not (Path(program).name == program or _is_full(program)):
            raise InputError(f"XFOIL's program must be a name on PATH or a full path, not {program!r}.")
        self.program = program
        self.panels = round(number_within(panels, 80, 280, "nodes round the section", what="XFOIL's panels"))
        self.timeout = number_within(timeout, 0.1, 3600, "seconds for one run", what="XFOIL's timeout")

    def check(self, kind: Kind) -> None:
        super().check(kind)
        self.session()

    def session(self) -> Session:
        """Raises `SolverError` unless the program is there and gives a known answer."""
        program = located(self.program)
        return _proved(Session(program, self.timeout), program.stat().st_mtime_ns)

    def __call__(self, shape: Shape) -> dict[str, float]:
        coordinates = self._coordinates(shape)
        try:
            return self._outputs([self.solve(coordinates, point).outputs for point in self.conditions])
        except EvaluationError:
            self.session().probe()  # a program that has stopped working is not the design's fault
            raise

    def sweep(self, coordinates: Array, flow: Point, *, low: float, start: float, high: float) -> Polar:
        return swept(self.session(), coordinates, flow, panels=self.panels, low=low, start=start, high=high)

    def solve(self, coordinates: Array, point: Point) -> Solution:
        reply = self._confirmed(coordinates, point)
        row, cp_min = reply.rows[0], float(reply.pressure[:, 1].min())
        critical = float(critical_mach(incompressible(np.array(cp_min), point.mach)))
        if point.mach > critical + SHOCK_FREE:
            raise self._failure(point, "the flow is supersonic enough for a shock, which XFOIL cannot model")
        derived = {"lift_to_drag": row["cl"] / row["cd"], "cp_min": cp_min, "critical_mach": critical}
        return Solution(row | derived, reply.pressure)

    def _confirmed(self, coordinates: Array, point: Point) -> Reply:
        """The first answer with which that of another panelling agrees."""
        answers: list[Reply] = []
        faults: Counter[str] = Counter()
        for reply in self._answers(coordinates, point, faults):
            for earlier in answers:
                if agree(earlier.rows[0], reply.rows[0]):
                    return earlier
            answers.append(reply)
        if len(answers) > 1:
            raise self._failure(point, "XFOIL's answer changes with the panelling, so it cannot be trusted")
        if answers:
            raise self._failure(point, "XFOIL converged once, but no second panelling confirmed it")
        raise self._failure(point, f"XFOIL {faults.most_common(1)[0][0]}")

    def _answers(self, coordinates: Array, point: Point, faults: Counter[str]) -> Iterator[Reply]:
        """At most one to a panelling. The reason for each attempt that gave none is counted in `faults`."""
        session, zero_lift = self.session(), kulfan.zero_lift_of(coordinates)
        answered, troubles = False, 0
        target = f"ALFA {point.alpha_deg:.5f}" if point.cl is None else f"CL {point.cl:.5f}"
        for tried, added in enumerate(PANELLINGS):
            if tried >= PATIENCE and not answered:
                return
            for via in _routes(point, zero_lift):
                reply = session.solve(coordinates, point, [target], panels=self.panels + added, via=via)
                if not (fault := _fault(reply, point, zero_lift)):
                    answered = True
                    yield reply
                    break
                faults[fault] += 1
                troubles += bool(reply.trouble)
                if troubles == PATIENCE:
                    return


@cache
def _proved(session: Session, modified: int) -> Session:
    session.probe()
    return session


def _is_full(path: str) -> bool:
    return path.startswith("~") or Path(path).is_absolute()


def _routes(point: Point, zero_lift_deg: float) -> list[list[str]]:
    """Straight to the point; then walking to it from gentle lift; then back to it from beyond."""
    if point.cl is None:
        command, end, start, stride = "ALFA", point.alpha_deg or 0.0, zero_lift_deg + 4, 1.0
    else:
        command, end, start, stride = "CL", point.cl, 0.4, 0.1
    stride = np.copysign(stride, end - start)
    steps = int(np.clip(np.ceil((end - start) / stride), 2, 12))
    walks = [end - stride * np.array([*range(steps, 0, -1), 0.4]), end + stride * np.array([1.0, 0.4])]
    return [[], *([f"{command} {value:.5f}" for value in walk] for walk in walks)]


def _fault(reply: Reply, point: Point, zero_lift_deg: float) -> str:
    if reply.rows and len(reply.pressure):
        return objection(reply.rows[0], point, zero_lift_deg)
    beyond = "" if point.cl is None else ": the lift may be beyond the stall"
    return reply.trouble or f"did not converge{beyond}"
