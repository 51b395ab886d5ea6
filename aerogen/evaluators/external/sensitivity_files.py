"""Reads a gradient or pressures at surface points: from SU2's files, a plain table, or a NumPy array."""

import re
from pathlib import Path

import numpy as np

from aerogen.errors import InputError
from aerogen.files import check_ordinary
from aerogen.numbers import Numbers, cell_readings, is_non_finite
from aerogen.shapes.kind import Array
from aerogen.tables import Rows, heading, read_table

# Each is matched against a column's name with nothing but its letters and digits. ParaView numbers the axes.
_AXIS = r"([xyz012])"
_POSITION = re.compile(rf"([xyz])(?:coord(?:inate)?)?|(?:points?|coord(?:inate)?s?|pos(?:ition)?){_AXIS}")
_GRADIENT = re.compile(rf"(?:sens(?:itivity|itivities)?|grad(?:ient)?){_AXIS}|(?:g|d(?:\w*d)?)([xyz])")
_PRESSURE = re.compile("cp|pressurecoefficient|coefpressure")
_LAYOUT = "Give it the columns x, y, Sensitivity_x and Sensitivity_y, and in 3D z and Sensitivity_z."


def read_sensitivities(path: Path) -> tuple[Array, Array | None]:
    """Returns the gradient, with a row for each point, and the points if the file gives them.

    A table with no header has 2 or 3 columns for a gradient alone, or 4 or 6 with the points first.
    """
    if path.suffix.lower() == ".npy":
        return _array_in(path), None
    rows = read_table(path)
    lines = [line for line, row in rows.items() if _is_data(row)]
    if not lines:
        raise InputError(f"{path} holds no rows of numbers. {_LAYOUT}")
    above = [row for line, row in rows.items() if line < lines[0]]
    data = {line: row for line, row in rows.items() if lines[0] <= line <= lines[-1] and row not in above}
    header = next((row for row in reversed(above) if _columns(path, row, _GRADIENT)), None)
    if header is None:
        positions, gradients = _unnamed_columns(path, above, data[lines[0]])
    else:
        positions, gradients = _columns(path, header, _POSITION), _columns(path, header, _GRADIENT)
        if list(gradients) not in ([0, 1], [0, 1, 2]) or (
            positions and not positions.keys() >= gradients.keys()
        ):
            raise InputError(f"{path} lacks a column for one of the axes. {_LAYOUT}")
    table = _numbers(path, data, [*gradients.values(), *positions.values()])
    gradient, nodes = table[:, : len(gradients)], table[:, len(gradients) :]
    if len(positions) > len(gradients):  # ParaView gives a 2D mesh a third coordinate
        if np.ptp(nodes[:, 2]):
            raise InputError(f"{path} has points in 3D, and no sensitivity along z. {_LAYOUT}")
        nodes = nodes[:, :2]
    return gradient, nodes if positions else None


def read_node_pressures(path: Path) -> tuple[Array, Array]:
    """Returns (n, 3) points and (n,) pressure coefficients, from a table with a header."""
    rows = read_table(path)
    header = next((row for row in rows.values() if _columns(path, row, _POSITION)), [])
    positions = _columns(path, header, _POSITION)
    named = [column for column, cell in enumerate(header) if _PRESSURE.fullmatch(_letters(cell))]
    data = {line: row for line, row in rows.items() if _is_data(row)}
    if len(positions) != 3 or len(named) != 1 or not data:
        raise InputError(f"{path} needs rows of numbers under the columns x, y, z and cp.")
    table = _numbers(path, data, [*positions.values(), *named])
    return table[:, :3], table[:, 3]


def _letters(cell: str) -> str:
    return re.sub(r"[(\[].*[)\]]|[\W_]", "", heading(cell))


def _array_in(path: Path) -> Array:
    check_ordinary(path)
    try:
        return np.asarray(np.load(path))
    except (OSError, EOFError, ValueError) as error:
        raise InputError(f"{path} is not an array of numbers that NumPy saved ({error}).") from None


def _is_data(row: list[str]) -> bool:
    return sum(bool(cell_readings(cell)) or is_non_finite(cell) for cell in row) >= max(2, len(row) / 3)


def _columns(path: Path, header: list[str], pattern: re.Pattern[str]) -> dict[int, int]:
    """The column for each axis whose name fits `pattern`, in the order of the axes."""
    found: dict[int, int] = {}
    for column, cell in enumerate(header):
        if match := pattern.fullmatch(_letters(cell)):
            axis = "xyz012".index(match[1] or match[2]) % 3
            if found.setdefault(axis, column) != column:
                raise InputError(
                    f"{path} has both {header[found[axis]]!r} and {cell!r}. Give each output its own file."
                )
    return dict(sorted(found.items()))


def _unnamed_columns(
    path: Path, above: list[list[str]], first: list[str]
) -> tuple[dict[int, int], dict[int, int]]:
    """The columns of the points and of the gradient, where no header names the gradient's."""
    if any(re.search("sens|normal", heading(cell)) for row in above if len(row) > 1 for cell in row):
        raise InputError(
            f"{path} has only the sensitivity along the normal, whose sign and scale depend on the solver's "
            "own normals and areas. Give the vector: in SU2, run the discrete adjoint and then SU2_DOT_AD."
        )
    columns = [column for column, cell in enumerate(first) if cell]
    if any(sum(map(bool, row)) >= len(columns) for row in above[-1:]):
        raise InputError(
            f"{path} has no column of sensitivities among {', '.join(above[-1])[:200]}. {_LAYOUT}"
        )
    if len(columns) not in (2, 3, 4, 6):
        raise InputError(f"{path} has {len(columns)} columns and no header. {_LAYOUT}")
    split = len(columns) // 2 if len(columns) > 3 else 0
    return dict(enumerate(columns[:split])), dict(enumerate(columns[split:]))


def _numbers(path: Path, data: Rows, columns: list[int]) -> Array:
    for line, row in data.items():
        if len(row) <= max(columns):
            raise InputError(f"{path}, line {line}: the row is cut short.")
    numbers = Numbers.of(path, (row[column] for row in data.values() for column in columns))
    table = np.array(
        [[numbers.read(row[c], line) for c in columns] for line, row in data.items()], dtype=float
    )
    for row, column in np.argwhere(np.isnan(table))[:1]:
        line = list(data)[row]
        raise InputError(f"{path}, line {line}: {data[line][columns[column]]!r} is not a finite number.")
    return table
