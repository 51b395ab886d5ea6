"""The `points` list of an [evaluator] table, and the outputs `name@point` that it gives rise to."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from aerogen.errors import InputError


def listed_points(table: Mapping[str, Any], *, example: str) -> dict[str, dict[str, Any]]:
    """Each point's own settings, by its name. A table with no list has one point, with none of its own."""
    listed = table.get("points", [{}])
    if not (isinstance(listed, Sequence) and listed and all(isinstance(one, Mapping) for one in listed)):
        raise InputError(f"points must be a list of tables, such as [{example}], not {listed!r}.")
    points: dict[str, dict[str, Any]] = {}
    for number, own in enumerate(listed, 1):
        name = own.get("name", f"p{number}")
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]*", name):
            raise InputError(f"A point's name is text of letters, digits, spaces and _.+-, not {name!r}.")
        if name in points:
            raise InputError(f"Two points are named {name!r}. Give each a name of its own.")
        points[name] = {key: value for key, value in own.items() if key != "name"}
    return points


def with_shared(
    own: dict[str, Any], shared: Mapping[str, Any], *, alternatives: Iterable[Sequence[str]]
) -> dict[str, Any]:
    """Adds the shared settings to a point's own. A point that sets one of some alternatives inherits none."""
    replaced = {key for keys in alternatives if own.keys() & keys for key in keys}
    return {key: value for key, value in shared.items() if key not in replaced} | own


def check_weights(weights: Iterable[float]) -> None:
    if not any(weights):
        raise InputError("Every point has a weight of 0, so there is no mean. Give one a positive weight.")


def combined(rows: Mapping[str, Mapping[str, float]], weights: Sequence[float]) -> dict[str, float]:
    """The weighted mean of each output over the points and, if there are several, each one's own."""
    shares = [(weight / sum(weights), row) for weight, row in zip(weights, rows.values(), strict=True)]
    means = {name: sum(share * row[name] for share, row in shares) for name in shares[0][1]}
    each = {f"{name}@{point}": value for point, row in rows.items() for name, value in row.items()}
    return means | each if len(rows) > 1 else means


def by_point(outputs: Mapping[str, float], name: str) -> dict[str, float]:
    """Returns an output's value at each point. Its mean, or its only value, has an empty name."""
    return {key.partition("@")[2]: value for key, value in outputs.items() if key.partition("@")[0] == name}
