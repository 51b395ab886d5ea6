"""One run of XFOIL: the keys that are typed, and the files that come back."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aerogen.errors import SolverError
from aerogen.evaluators.aerofoil.points import Point
from aerogen.evaluators.aerofoil.program import INSTALL, run
from aerogen.shapes.kind import Array

# The columns of its polar file, and our names for them.
COLUMNS = {
    "alpha": "alpha_deg",
    "CL": "cl",
    "CD": "cd",
    "CM": "cm",
    "Top_Xtr": "transition_top",
    "Bot_Xtr": "transition_bottom",
}
TIMEOUT = 10.0  # seconds; a clean point takes 0.03
KNOWN = {"cl": 0.7146, "cd": 0.00693}  # XFOIL 6.99's NACA 2412 at 4 degrees, Re 1e6
KNOWN_TO = 0.02  # other versions and compilers differ a little


@dataclass(frozen=True)
class Reply:
    rows: list[dict[str, float]]  # one to each point that converged
    pressure: Array  # (nodes, 2) x and cp at the last point tried
    trouble: str  # how the program ended, if not normally


@dataclass(frozen=True)
class Session:
    program: Path
    timeout: float = TIMEOUT
    iterations: int = 100

    def solve(
        self, coordinates: Array, flow: Point, targets: Sequence[str], *, panels: int, via: Sequence[str] = ()
    ) -> Reply:
        """`targets` and `via` are commands such as "ALFA 4". Those of `via` only lead up to the others."""
        load = ["LOAD section.dat", "PANE", "PPAR", f"N {panels}", "", ""]
        return self._run([*load, *self._operate(flow, targets, via)], coordinates)

    def probe(self) -> dict[str, float]:
        """Its answer to a known case. Raises `SolverError` if that is missing or wrong."""
        reply = self._run(["NACA 2412", *self._operate(Point(reynolds=1e6), ["ALFA 4"], [])], None)
        if not reply.rows or not len(reply.pressure):
            fault = reply.trouble or "gave no answer"
        elif not all(abs(reply.rows[0][name] / known - 1) < KNOWN_TO for name, known in KNOWN.items()):
            fault = "gave CL {cl:g} and CD {cd:g}".format(**reply.rows[0])
        else:
            return reply.rows[0]
        raise SolverError(
            f"XFOIL ({self.program}) does not work: NACA 2412 at 4 degrees and Re 1e6 has CL {KNOWN['cl']} "
            f"and CD {KNOWN['cd']}, but it {fault}. {INSTALL}"
        )

    def _run(self, commands: Sequence[str], coordinates: Array | None) -> Reply:
        keys = "\n".join(["PLOP", "G F", "", *commands, "", "QUIT", ""])
        # Its file names are short and cannot hold spaces, so it works in a folder of its own.
        with tempfile.TemporaryDirectory(prefix="aerogen-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            if coordinates is not None:
                np.savetxt(folder / "section.dat", coordinates, fmt="%.8f", header="section", comments="")
            trouble = run(self.program, keys, folder, timeout=self.timeout)
            return Reply(_polar(folder / "polar.txt"), _pressure(folder / "cp.txt"), trouble)

    def _operate(self, flow: Point, targets: Sequence[str], via: Sequence[str]) -> list[str]:
        return [
            "OPER",
            f"VISC {flow.reynolds:.1f}",
            f"MACH {flow.mach:.5f}",
            f"ITER {self.iterations}",
            *["VPAR", f"N {flow.ncrit:.4f}", f"XTR {flow.trip_top:.5f} {flow.trip_bottom:.5f}", ""],
            *via,
            *["PACC", "polar.txt", ""],  # after XTR, which is otherwise ignored
            *targets,
            "CPWR cp.txt",
        ]


def _polar(path: Path) -> list[dict[str, float]]:
    lines = _lines(path)
    for number, line in enumerate(lines):
        if set(COLUMNS) <= set(header := line.split()):
            rows = [row for row in map(_numbers, lines[number + 1 :]) if len(row) == len(header)]
            return [{ours: row[header.index(its)] for its, ours in COLUMNS.items()} for row in rows]
    return []


def _pressure(path: Path) -> Array:
    """Some builds write y between x and cp."""
    rows = [_numbers(line) for line in _lines(path) if not re.search("[A-DF-Za-z#]", line)]
    return np.array([(row[0], row[-1]) for row in rows if len(row) > 1]).reshape(-1, 2)


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="ascii", errors="replace").splitlines() if path.exists() else []


def _numbers(line: str) -> list[float]:
    """Fortran's fixed columns can run together, and an overflow or NaN leaves the row short."""
    return [float(number) for number in re.findall(r"-?\d*\.\d+", line)]
