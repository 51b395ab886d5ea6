"""The check on a number in an [evaluator] table."""

from numbers import Real
from typing import Any

from aerogen.errors import InputError


def number_within(
    value: Any, least: float, most: float, meaning: str, *, what: str, whole: bool = False
) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= most or (whole and value % 1):
        raise InputError(
            f"{what} must be a {'whole ' * whole}number from {least:g} to {most:g} ({meaning}), "
            f"not {value!r}."
        )
    return int(value) if whole else float(value)
