"""A stand-alone surrogate model, which predicts a solver's outputs for any shape from earlier results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from aerogen.errors import InputError, ShapeError, unknown
from aerogen.shapes.kind import Array, Kind, Shape
from aerogen.space.sources import Source, listed, read_shapes
from aerogen.surrogates.cross_validation import (
    NORMAL_WIDTH,
    CrossValidation,
    Regression,
    ShapeSummaries,
    calibrated,
)

FEWEST = 5  # different shapes with a value of an output
FAR = 1.5  # times the usual distance from a shape to the nearest evaluated one

# A shape's array, its measures and its outputs.
Evaluated = tuple[Array, Mapping[str, float], Mapping[str, float]]


@dataclass(frozen=True)
class Estimate:
    """A predicted output, not a solver's result.

    The 95 % interval may be asymmetric, and `sd` is its width over 3.92.
    """

    mean: float
    sd: float
    low: float
    high: float
    far: bool  # whether it is so far from every evaluated shape that the cross-validated error does not apply


class Predictor:
    """A surrogate of each of `outputs`, or by default of each that at least `FEWEST` of the shapes have.

    `completed` infers what a shape lacks and the evaluated ones had, such as a picture's heights.
    """

    def __init__(
        self,
        kind: Kind,
        evaluated: Iterable[Evaluated],
        *,
        outputs: Sequence[str] | None = None,
        completed: Callable[[Shape], Shape] | None = None,
    ) -> None:
        self._completed = completed
        rows = iter(evaluated)
        if (first := next(rows, None)) is None:
            raise _too_few("results", 0)
        self.kind, self._layout = kind.for_arrays(first[0].shape), first[0].shape
        self._measures, results = list(first[1]), []

        def shapes() -> Iterable[tuple[Array, Mapping[str, float]]]:
            for array, measures, values in chain([first], rows):
                results.append({name: value for name, value in values.items() if name not in measures})
                yield array, measures

        designs = ShapeSummaries.of(shapes(), self._measures)
        columns = _columns(designs, results, outputs)
        # Beside a running solver, threads that wait for each other make these small matrices far slower.
        with threadpool_limits(1, "blas"):
            self._groups = [_OutputGroup(designs[known], values) for known, values in _grouped(columns)]
        errors = {name: error for group in self._groups for name, error in group.calibration.errors.items()}
        self.errors: dict[str, CrossValidation] = {name: errors[name] for name in columns}
        self.count = len(designs)

    def __repr__(self) -> str:
        return f"<Predictor of {', '.join(self.errors)} from {self.count} {self.kind.name} results>"

    def predict(self, sources: Source | Iterable[Source]) -> list[dict[str, Estimate]]:
        """Predicts every output for each file, shape or array. Raises `ShapeError` for an invalid design."""
        return self.predict_measured(self._measured(listed(sources, self._layout)))

    def predict_measured(
        self, shapes: Iterable[tuple[Array, Mapping[str, float]]]
    ) -> list[dict[str, Estimate]]:
        """Predicts from each shape's array and measures, for a caller that has measured it already."""
        designs = ShapeSummaries.of(shapes, self._measures)
        columns = {name: column for group in self._groups for name, column in group(designs).items()}
        return [{name: columns[name][row] for name in self.errors} for row in range(len(designs))]

    def _measured(self, sources: list[Source]) -> Iterable[tuple[Array, Mapping[str, float]]]:
        for index, shape in enumerate(read_shapes(sources, self.kind, self._layout)):
            try:
                if self._completed is not None and not self.kind.is_complete(shape):
                    shape = self._completed(shape)
                yield np.asarray(shape), shape.measures()
            except ShapeError as error:
                name = (
                    f"the shape at index {index}" if hasattr(sources[index], "__array__") else sources[index]
                )
                raise ShapeError(f"Nothing can be predicted for {name}: {error}") from None


class _OutputGroup:
    """The regression and calibration of a group of outputs that are known for the same shapes."""

    def __init__(self, designs: ShapeSummaries, outputs: Mapping[str, Array]) -> None:
        self.calibration = calibrated(designs, outputs)
        self._regression = Regression(designs, outputs)

    def __call__(self, designs: ShapeSummaries) -> dict[str, list[Estimate]]:
        posteriors, gaps = self._regression(designs)
        remoteness, found = gaps / self.calibration.usual_gap, {}
        for name, posterior in posteriors.items():
            # No held-out shape tested the intervals further out, where a Gaussian process is overconfident.
            width = self.calibration.widths[name] * np.maximum(remoteness, 1)
            low, high = posterior.at(-width), posterior.at(width)
            parts = (posterior.at(0), (high - low) / (2 * NORMAL_WIDTH), low, high, remoteness > FAR)
            found[name] = [Estimate(*row) for row in zip(*(part.tolist() for part in parts), strict=True)]
        return found


def _columns(
    designs: ShapeSummaries, results: Sequence[Mapping[str, float]], wanted: Sequence[str] | None
) -> dict[str, Array]:
    """Each output to learn, with NaN where a shape has no value of it."""
    names = list(dict.fromkeys(name for values in results for name in values))
    for name in wanted or ():
        if name not in names:
            raise unknown("output", name, names)
    columns = {name: np.array([values.get(name, np.nan) for values in results]) for name in wanted or names}
    which = np.unique(designs.sketches, axis=0, return_inverse=True)[1]
    counts = {name: len(set(which[np.isfinite(column)])) for name, column in columns.items()}
    for name in wanted or ():
        if counts[name] < FEWEST:
            raise _too_few(name, counts[name])
    if max(counts.values(), default=0) < FEWEST:
        raise _too_few("results", max(counts.values(), default=0))
    return {name: column for name, column in columns.items() if counts[name] >= FEWEST}


def _grouped(columns: Mapping[str, Array]) -> list[tuple[Array, dict[str, Array]]]:
    """Each set of shapes that some outputs are known for, with those outputs' values."""
    groups: dict[bytes, tuple[Array, dict[str, Array]]] = {}
    for name, column in columns.items():
        known = np.isfinite(column)
        groups.setdefault(known.tobytes(), (known, {}))[1][name] = column[known]
    return list(groups.values())


def _too_few(what: str, count: int) -> InputError:
    return InputError(
        f"A prediction needs {what} for at least {FEWEST} different shapes, and there are {count}. "
        "Evaluate more first."
    )
