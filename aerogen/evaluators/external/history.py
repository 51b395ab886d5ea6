"""Averages a solver's force history, and checks that it has converged, since the exit status does not say."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aerogen.errors import EvaluationError, InputError
from aerogen.evaluators.external.restarts import History, read_history
from aerogen.files import PathLike

Array = NDArray[np.float64]

TOLERANCE = 0.01
WINDOW_SHARE, SHORTEST_WINDOW = 0.2, 10
SPIKE = 5  # tolerances from the mean: noise stays inside, and the start of a divergence does not
EVEN_STEPS = 0.01  # the spread of time steps, as a share of their mean, that rounding may explain
# A value that may be zero has no scale of its own. These are the least scales for its noise and its drift.
NOISE_FLOOR, DRIFT_FLOOR = 0.005, 0.001
DRAG_NOISE_FLOOR = 0.001  # a shock-free Euler solution has converged while it swings by a tenth of a count
MAY_BE_ZERO = re.compile(r"^c_?f?[lmnsyz]|(lift|moment|side).*coef", re.IGNORECASE)  # coefficients but drag
DRAG = re.compile(r"^c_?d|drag.*coef", re.IGNORECASE)  # below zero, it is the error of an inviscid solution
ROUND_OFF, NEGLIGIBLE = 1e-14, 1e-6  # the second is a share of the largest column, up to 1


def settled(
    path: PathLike | Sequence[PathLike],
    columns: Mapping[str, str],
    *,
    window: int | None = None,
    tolerance: float | None = None,
) -> dict[str, float]:
    """Returns the mean of each output's column over the last `window` rows: by default the last fifth.

    `path` is one file, or the files of a restarted run in any order. A time step counts as one row, however
    many inner iterations it has, and uneven time steps are weighted by their length.

    Raises `EvaluationError` unless each column's drift across the window, and its standard deviation, are
    within `tolerance` (by default 0.01) of its size. A table of final values, with one row, is taken as it
    is, and so is the last row of any table with `window=1`. If the file's layout cannot be read, the error
    is a `SolverError` as well, which stops a study.
    """
    if not columns:
        raise InputError('columns must name at least one output and its column, as in { cd = "Cd" }.')
    if window is not None and not (isinstance(window, Integral) and window >= 1):
        raise InputError(f"window must be a number of rows, 1 or more, not {window!r}.")
    if tolerance is not None and not tolerance > 0:
        raise InputError(f"tolerance must be a positive share of each value, not {tolerance!r}.")
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
    if not paths:
        raise EvaluationError("The solver wrote no history.")
    names, tolerance = list(columns.values()), tolerance or TOLERANCE
    history = read_history(paths, names)
    if history.last_file.failure:
        raise EvaluationError(history.last_file.failure)
    count = _window_length(history, window, names, tolerance)
    for row in history.rows[-count:]:
        if row.fault:
            raise EvaluationError(f"{row.path}, line {row.line}: {row.fault}. The run diverged or broke off.")
    if fault := _unsettled(history, count, names, tolerance):
        raise EvaluationError(
            f"{fault[0]} has not settled in {history.last_file.path}: over the last {count} of "
            f"{len(history.rows)} {_row_word(history)} {fault[1]}. Run the solver for longer or, if the flow "
            "is unsteady, raise the tolerance."
        )
    values, times = np.array([row.values for row in history.rows[-count:]]), _uneven_times(history, count)
    means = (values / count).sum(axis=0) if times is None else _weights(times) @ values
    return dict(zip(columns, means.tolist(), strict=True))


def _window_length(history: History, window: int | None, names: Sequence[str], tolerance: float) -> int:
    """Returns the number of rows to average. Raises `EvaluationError` if there are too few."""
    rows, path = len(history.rows), history.last_file.path
    if rows == 0:
        raise EvaluationError(f"{path} has no whole row of numbers: the solver stopped before it wrote one.")
    if rows == 1 and not history.last_file.is_history:
        return 1
    needed = window or 2 * SHORTEST_WINDOW
    if rows < needed:
        is_whole = not any(row.fault for row in history.rows)
        fault = _unsettled(history, rows, names, tolerance) if is_whole else None
        movement = f" {fault[0]} has not settled: {fault[1]}." if fault else ""
        raise EvaluationError(
            f"{path} has only {rows} of the {needed} {_row_word(history)} that would show that the run "
            f"settled: the solver stopped early.{movement} If the last row is the answer, set window = 1."
        )
    if window:
        return window
    times = _uneven_times(history, rows)
    if times is None:
        return max(SHORTEST_WINDOW, math.floor(WINDOW_SHARE * rows))
    # A diverging run's steps may shrink until its last rows span no time at all, and so look settled.
    return max(SHORTEST_WINDOW, min(rows, int((times >= times[-1] - WINDOW_SHARE * np.ptp(times)).sum()) + 1))


def _row_word(history: History) -> str:
    return "time steps" if history.has_inner_iterations else "rows"


def _uneven_times(history: History, count: int) -> Array | None:
    """Returns the times of the last rows, or None if their steps are all alike."""
    if history.times is None or count < 3:
        return None
    steps = np.diff(times := np.array(history.times[-count:]))
    return times if np.ptp(steps) > EVEN_STEPS * steps.mean() else None


def _weights(times: Array) -> Array:
    """Returns each row's share of the mean over time, by the trapezium rule."""
    steps = np.diff(times, prepend=times[0], append=times[-1])
    return (steps[:-1] + steps[1:]) / (2 * np.ptp(times))


def _unsettled(
    history: History, count: int, names: Sequence[str], tolerance: float
) -> tuple[str, str] | None:
    """Returns the first column that has not settled over the last `count` rows, and how it moves."""
    if count == 1:
        return None
    table, times = np.array([row.values for row in history.rows[-count:]]), _uneven_times(history, count)
    weights = np.full(count, 1 / count) if times is None else _weights(times)
    along = np.linspace(0, 1, count) if times is None else (times - times[0]) / np.ptp(times)
    along -= weights @ along
    for name, values in zip(names, table.T, strict=True):
        with np.errstate(all="ignore"):  # a diverging run's squares overflow, and fail the tests below
            mean = weights @ values
            noise_size, drift_size = _sizes(name, values, mean, np.abs(table).max())
            deviations = (values - mean) / noise_size
            drift = abs((weights * along) @ deviations / (weights @ along**2))
            scatter, spike = np.sqrt(weights @ deviations**2), np.abs(deviations).max()
            is_trend, own_drift = drift > 2 * scatter, drift * (noise_size / drift_size)
        extent = f"between {values.min():.5g} and {values.max():.5g} (tolerance {tolerance:.2%})"
        if is_trend and own_drift > tolerance:
            return name, f"it drifts by {own_drift:.2%}, {extent}"
        if not (drift <= tolerance and scatter <= tolerance and spike <= SPIKE * tolerance):
            return name, f"it swings {extent}"
    return None


def _sizes(name: str, values: Array, mean: float, peak: float) -> tuple[float, float]:
    """Returns the sizes by which a column's noise and drift are judged: its mean, unless that may be 0."""
    is_about_zero = values.min() <= 0 <= values.max() or abs(mean) < max(ROUND_OFF, NEGLIGIBLE * min(peak, 1))
    if is_about_zero or MAY_BE_ZERO.search(name) or (mean < 0 and DRAG.search(name)):
        return max(abs(mean), NOISE_FLOOR), max(abs(mean), DRIFT_FLOOR)
    return max(abs(mean), DRAG_NOISE_FLOOR if DRAG.search(name) else 0), abs(mean)
