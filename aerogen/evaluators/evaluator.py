"""What a study needs from a solver."""

from typing import Any, Protocol

from aerogen.shapes.kind import Kind, Shape


class Evaluator(Protocol):
    """Turns a shape into named numbers. It can be pickled, to run in another process.

    It may also be `plots.Plotting`, to have its curves in a study's report.
    """

    @property
    def units(self) -> dict[str, str]:
        """Every output, with its unit ("" for a ratio)."""

    @property
    def shape_settings(self) -> dict[str, Any]:
        """Settings for `Kind.configured` that make the exported shape the one that is scored."""

    def check(self, kind: Kind) -> None:
        """Raises `InputError` if it could score no shape of this kind, before any time is spent on them."""

    def __call__(self, shape: Shape) -> dict[str, float]:
        """Raises `EvaluationError`, with the reason, for a design that has no answer."""
