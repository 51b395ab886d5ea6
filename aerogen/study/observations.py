"""Turns a study's trials into the arrays that the search works on.

A solver's gradients are converted to the search's own variables, and checked against the solver's values.
n is trials, k outputs and d variables.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from aerogen.errors import InputError
from aerogen.files import publishing
from aerogen.search.goals import front
from aerogen.search.problem import Observations, Problem
from aerogen.shapes.kind import Array
from aerogen.space.variables import DesignVariables
from aerogen.study.layout import GRADIENT_CHECK, read_arrays, read_json, write_json
from aerogen.study.trial import Trial
from aerogen.surrogates.gradient_check import check_gradients

# The search uses the gradients near its best designs. The first trials' long steps show a fault best.
_NEAREST, _LATEST, _FIRST = 26, 6, 8
_DIFFERENCE = 0.01  # in deviations of the data, for the gradient of a measure


def observations(problem: Problem, trials: Sequence[Trial], points: Array | None = None) -> Observations:
    """Returns the trials as arrays.

    `points` are given for the trials of another study, whose variables mean something else. Their gradients
    are not used.
    """
    count, size, names = len(trials), len(problem.variables.scale), problem.outputs
    own, target = points is None, problem.residuals
    if points is None:
        points = np.reshape(
            [problem.variables.point(trial.latent, trial.modes) for trial in trials], (count, size)
        )
    measures = [[trial.measures.get(name, np.nan) for name in problem.variables.names] for trial in trials]
    outputs = [[trial.values.get(name, np.nan) for name in names] for trial in trials]
    errors = [[trial.noise.get(name, 0.0) for name in names] for trial in trials]
    found = Observations(
        points,
        np.reshape(measures, (count, len(problem.variables.names))),
        np.reshape(outputs, (count, len(names))),
        np.reshape(errors, (count, len(names))),
        np.full((count, len(names), size), np.nan),
        np.array([trial.status for trial in trials], dtype="<U7"),
        np.array([trial.origin == "search" for trial in trials], dtype=bool),
        np.array([target.of(trial.pressure) for trial in trials])
        if target and trials
        else problem.no_residuals(count),
    )
    return replace(found, gradients=_checked_gradients(problem, trials, found)) if own else found


def _checked_gradients(problem: Problem, trials: Sequence[Trial], known: Observations) -> Array:
    """Returns (n, k, d) gradients, NaN where there is none to use, and records those found to be wrong.

    Each output of the solver is checked apart, and an expression then gets the chain rule.
    """
    variables, goals = problem.variables, problem.goals
    assert isinstance(variables, DesignVariables)
    inputs = list(dict.fromkeys(used for name in problem.outputs for used in goals.inputs_of(name)))
    given = [row for row, trial in enumerate(trials) if _files(trial, inputs)]
    rows = _rows_to_use(problem, known, np.array(given, dtype=int))
    own = {row: _by_variables(variables, known.points[row], _files(trials[row], inputs)) for row in rows}

    sentences = []
    for name in inputs:
        if any(name in found for found in own.values()):
            sentences += _drop_wrong(name, own, trials, known.points, variables.scale)
    if trials:
        _record(trials[0].folder.parents[1] / GRADIENT_CHECK, sentences)

    gradients = np.full_like(known.gradients, np.nan)
    for row, found in own.items():
        for column, name in enumerate(problem.outputs):
            if not found or np.isnan(known.outputs[row, column]):
                continue
            # The worst of several points has no slope by the others, which then need no gradient.
            slopes = goals.slopes(name, trials[row].values) if name in goals.derived else {name: 1.0}
            slopes = {used: slope for used, slope in slopes.items() if slope}
            if (slopes.keys() - found.keys()) & set(variables.names):
                found |= _of_measures(variables, known.points[row])
            gradient = sum(slope * found.get(used, np.nan) for used, slope in slopes.items())
            gradients[row, column] = gradient if np.isfinite(gradient).all() else np.nan
    return gradients


def _files(trial: Trial, names: Sequence[str]) -> dict[str, Path]:
    return {name: path for name, path in trial.gradient_files.items() if name in names}


def _rows_to_use(problem: Problem, known: Observations, rows: Array) -> list[int]:
    """Returns the first of `rows`, the latest, and those nearest to the best designs."""
    if len(rows) <= _NEAREST + _LATEST + _FIRST:
        return rows.tolist()
    violations = problem.violations(known.measures, known.outputs)
    leaders = np.flatnonzero(violations == violations.min())
    leaders = leaders[front(np.nan_to_num(problem.costs(known.measures, known.outputs))[leaders])]
    between = rows[_FIRST:-_LATEST]
    gaps = problem.distances(known.points[between], known.points[leaders]).min(axis=1)
    nearest = between[np.argsort(gaps, kind="stable")[:_NEAREST]]
    return np.sort(np.r_[rows[:_FIRST], nearest, rows[-_LATEST:]]).tolist()


def _by_variables(variables: DesignVariables, point: Array, files: Mapping[str, Path]) -> dict[str, Array]:
    """Returns (d,) gradients by the variables. Each takes 2d decodings, so it is cached beside its file."""
    caches, found = {name: path.with_name(f".pulled-back-{path.name}") for name, path in files.items()}, {}
    for name, cache in caches.items():
        with suppress(InputError):
            if (cached := read_arrays(cache)[""]).shape == point.shape:
                found[name] = cached
    if lacking := [name for name in files if name not in found]:
        by_geometry = np.array([read_arrays(files[name])[""] for name in lacking])
        for name, gradient in zip(lacking, variables.gradients(point, by_geometry), strict=True):
            found[name] = gradient
            with suppress(OSError), publishing(caches[name], durable=False) as draft:
                np.save(draft, gradient)
    return found


def _of_measures(variables: DesignVariables, point: Array) -> dict[str, Array]:
    steps = _DIFFERENCE * variables.scale
    after, before = (variables.measure(point + side * np.diag(steps)) for side in (1, -1))
    return dict(zip(variables.names, (after - before).T / (2 * steps), strict=True))


def _drop_wrong(
    name: str, own: Mapping[int, dict[str, Array]], trials: Sequence[Trial], points: Array, scale: Array
) -> list[str]:
    """Removes an output's wrong gradients from `own`, and returns the sentence that says so, if any."""
    rows = [row for row, trial in enumerate(trials) if name in trial.values]
    rows = sorted({*rows[-200:], *(row for row in own if name in own[row])})
    nothing = np.full(len(scale), np.nan)
    check = check_gradients(
        points[rows] / scale,
        np.array([trials[row].values[name] for row in rows]),
        np.array([own.get(row, {}).get(name, nothing) for row in rows]) * scale,
        np.array([trials[row].errors.get(name, 0.0) for row in rows]),
    )
    wild = [rows[index] for index in check.wild]
    for row in own if check.fault else wild:
        own[row].pop(name, None)
    if check.fault:
        return [f"The gradients of {name} are not used: {check.fault}."]
    if not wild:
        return []
    numbers = ", ".join(str(trials[row].number) for row in wild)
    which = f"{'trials' if len(wild) > 1 else 'trial'} {numbers}"
    return [f"The gradient of {name} is not used for {which}, where it disagrees with the values nearby."]


def _record(path: Path, sentences: list[str]) -> None:
    if sentences != (read_json(path) if path.exists() else []):
        write_json(path, sentences)
