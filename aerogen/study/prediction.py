"""Fits a predictor to the results of a study, or to a table of results."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from aerogen.errors import ShapeError
from aerogen.shapes.kind import Kind, Shape
from aerogen.study.layout import read_arrays
from aerogen.study.results_table import ResultRow
from aerogen.study.sentinels import sentinels
from aerogen.study.storage import Storage
from aerogen.study.stored_shapes import SHAPE
from aerogen.surrogates.prediction import Evaluated, Predictor


def predictor_of_study(
    storage: Storage, outputs: Sequence[str] | None, completed: Callable[[Shape], Shape]
) -> Predictor:
    """Fits the trials that are done, apart from any imported shape that is not a valid design."""
    done = [trial for trial in storage.trials if trial.status == "done" and trial.measures]
    goals = storage.goals
    # The study has screened the outputs that its goals name.
    results = _without_sentinels([trial.outputs for trial in done], screened=[*goals.inputs, *goals.derived])

    def of_shape(measures: Mapping[str, float]) -> dict[str, float]:
        return {name: value for name, value in measures.items() if name not in goals.derived}

    evaluated = (
        (read_arrays(trial.folder / SHAPE)[""], of_shape(trial.measures), values)
        for trial, values in zip(done, results, strict=True)
    )
    return Predictor(storage.kind, evaluated, outputs=outputs, completed=completed)


def predictor_of_rows(kind: Kind, rows: Sequence[ResultRow], outputs: Sequence[str] | None) -> Predictor:
    return Predictor(kind, _evaluated(kind, [row for row in rows if row.failed is None]), outputs=outputs)


def _evaluated(kind: Kind, rows: Sequence[ResultRow]) -> Iterator[Evaluated]:
    for row, values in zip(rows, _without_sentinels([row.outputs for row in rows]), strict=True):
        shape = row.shape(kind)
        if row is rows[0]:  # the other pictures are fitted to its size
            kind = kind.for_arrays(np.shape(shape))
        try:
            yield np.asarray(shape), shape.measures(), values
        except ShapeError as error:
            raise ShapeError(f"{row.table}, line {row.line}: {row.design.name}: {error}") from None


def _without_sentinels(
    results: Sequence[Mapping[str, float]], screened: Collection[str] = ()
) -> list[dict[str, float]]:
    kept = [dict(values) for values in results]
    for name in {name for values in results for name in values}.difference(screened):
        column = {row: each[name] for row, each in enumerate(kept) if math.isfinite(each.get(name, math.nan))}
        for row in sentinels(name, column, "other"):
            del kept[row][name]
    return kept
