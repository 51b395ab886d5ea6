"""Tables of latents: one shape to a row, in columns z0, z1, ..."""

import math
import re
from pathlib import Path

import numpy as np

from aerogen.errors import InputError
from aerogen.shapes.kind import Array
from aerogen.tables import read_table


def latent_columns(latent: Array) -> dict[str, float]:
    return {f"z{index}": float(value) for index, value in enumerate(latent)}


def read_latents(path: Path, latent: int) -> Array:
    """(n, latent) from the columns named z0, z1, ..., or from a table that holds nothing else."""
    rows = read_table(path)
    if all(len(row) == 1 for row in rows.values()):  # parted by spaces, as NumPy saves them
        rows = {line: row[0].lstrip("#").split() for line, row in rows.items()}
    names = list(latent_columns(np.zeros(latent)))
    columns, width = list(range(latent)), latent
    for line, row in rows.items():
        header = [cell.lower().lstrip("# ") for cell in row]
        if [name for name in header if name] == [name[1:] for name in names] and latent > 1:  # from pandas
            header = [f"z{name}" for name in header]
        if found := [name for name in header if re.fullmatch(r"z\d+", name)]:
            if sorted(found) != sorted(names):
                raise InputError(
                    f"{path} has the columns {', '.join(found)}; this model needs z0 to {names[-1]}."
                )
            columns, width = [header.index(name) for name in names], len(header)
            rows = {number: cells for number, cells in rows.items() if number > line}
            break
    if not rows:
        raise InputError(f"{path} holds no latents.")
    for line, row in rows.items():
        if len(row) <= max(columns) or any(row[width:]):
            raise InputError(
                f"{path}, line {line} has {len(row)} cells, not {width}. This model has {latent} latents."
            )
    return np.array([[_number(row[column], path, line) for column in columns] for line, row in rows.items()])


def _number(cell: str, path: Path, line: int) -> float:
    """Latents are of order one, so a comma can only be a decimal mark."""
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f"{path}, line {line}: {cell!r} is not a number. Name the latents' columns z0, z1, ..."
        )
    return value
