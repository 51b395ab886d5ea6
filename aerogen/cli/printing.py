"""Results, on standard output."""

import json
from collections.abc import Mapping, Sequence
from typing import Any


def show(document: Any, text: str, *, as_json: bool) -> None:
    print(json.dumps(document, indent=2, allow_nan=False) if as_json else text)


def table(rows: Sequence[Mapping[str, Any]], *, header: bool = True) -> str:
    """Aligned columns, with numbers to the right."""
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        cells = [name] * header + [_cell(row.get(name, "")) for row in rows]
        align = str.ljust if isinstance(rows[0].get(name), str) else str.rjust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)
