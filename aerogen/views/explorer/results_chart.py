"""A study's trials and axes, as the page's chart of results and its map need them."""

from typing import Any

import numpy as np

from aerogen.plotting.charts import Range, objective_window, window
from aerogen.search.goals import Goals
from aerogen.shapes.kind import Array
from aerogen.study.trial import Trial, best_of
from aerogen.views.explorer.catalogue import key_of, state_of, title_of
from aerogen.views.explorer.readings import Reader


def results_chart(trials: list[Trial], places: Array, reader: Reader) -> dict[str, Any]:
    """Describes a study's trials and axes for the page. `places` are their (n, 2) positions on the map."""
    goals = reader.goals
    best = best_of(trials, goals)
    return {
        "objectives": [goal.name for goal in goals.objectives],
        "axes": [_axis(name, trials, best, reader) for name in goals.names],
        "best": [trial.number for trial in best],
        "trials": [_point(trial, at, goals) for trial, at in zip(trials, places.tolist(), strict=True)],
    }


def _point(trial: Trial, place: list[float], goals: Goals) -> dict[str, Any]:
    return {
        "key": key_of(trial),
        "title": title_of(trial),
        "number": trial.number,
        "place": place,
        "baseline": trial.origin == "baseline",
        "state": state_of(trial),
        "values": {name: trial.values[name] for name in goals.names if name in trial.values},
    }


def _axis(name: str, trials: list[Trial], best: list[Trial], reader: Reader) -> dict[str, Any]:
    sign = next((g.sign for g in reader.goals.objectives if g.name == name and g.target is None), 0)
    done = [trial for trial in trials if trial.status == "done" and name in trial.values]
    in_view = [*best, *(trial for trial in done if trial.origin == "baseline")] or done
    values, held = (np.array([trial.values[name] for trial in some]) for some in (done, in_view))
    return {
        "name": name,
        "label": reader.label(name),
        "unit": reader.units.get(name, ""),
        "sign": sign,
        "range": _range(values, held, sign),
        "limits": [limit.limit for limit in reader.goals.constraints if limit.name == name],
    }


def _range(values: Array, held: Array, sign: int) -> Range:
    """An axis range that holds the best trials and the baseline, and leaves out outliers."""
    if not len(values):
        return 0, 1
    low, high = objective_window(values, held, sign) if sign else window(values, held)
    return float(low), float(high)
