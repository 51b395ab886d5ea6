"""The report's tables: designs beside the baseline, margins to the limits, failures and settings."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aerogen import hdf5
from aerogen.errors import InputError
from aerogen.evaluators.registry import guide_table
from aerogen.plotting.formatting import MINUS, SPACE, change, number, per_cent, share_changed
from aerogen.search.goals import Constraint
from aerogen.study.layout import MODEL
from aerogen.study.report.findings import Findings, column
from aerogen.study.report.redaction import Redactor
from aerogen.study.storage import Storage
from aerogen.study.trial import Trial

_MOST_LISTED = 12
_MOST_CHANGES = 6
_LEAST_CHANGE = 0.01
_FEWEST_TO_CORRELATE = 8
ACTIVE = 0.01  # a margin within this share of the limit's scale
FULL_BAR = 0.25  # the margin that fills a bar, on the same scale
_TRAINING = ("method", "latent", "epochs", "held_out")


@dataclass(frozen=True)
class Cell:
    value: str = ""
    change: str = ""
    tone: str = ""  # better or worse, which only an objective can be
    note: str = ""  # for an estimate, what was measured


def cell(found: Findings, trial: Trial, name: str) -> Cell:
    if name not in trial.values:
        return Cell()
    value = found.cleaned(name, trial.denoised[name])
    like = max((abs(pick.trial.values.get(name, 0)) for pick in found.shown), default=0)
    text = number(value, like=like if abs(value) > like / 100 else None)
    text = f"{value:,.0f}" if _is_count(found, name) else text
    note = ""
    if name in trial.estimates:
        runs = [run.values[name] for run in found.runs_of(trial)]
        text = f"≈{SPACE}{text}"
        note = f"measured {number(float(np.mean(runs)))}" + f", mean of {len(runs)}" * (len(runs) > 1)
    if found.baseline is None or trial is found.baseline or name not in found.baseline.values:
        return Cell(text, note=note)
    old = found.cleaned(name, found.baseline.denoised[name])
    rise = sum(goal.cost(value) - goal.cost(old) for goal in found.goals.objectives if goal.name == name)
    said = change(value, old, found.unit(name))
    # Until noise is established, scatter is only suspected, and a clear gain by the best design settles it.
    tested = trial if found.noisy else found.winner
    if rise and tested and any(g.goal.name == name and g.low < 0 < g.high for g in found.gains(tested)):
        return Cell(text, said, note=note and f"within the noise; {note}")
    return Cell(text, said, "worse" if rise > 0 else "better" if rise < 0 else "", note)


def groups(found: Findings) -> dict[str, list[str]]:
    """The table's names, each under one heading."""
    objectives = [goal.name for goal in found.goals.objectives]
    measures = dict.fromkeys(name for pick in found.shown for name in pick.trial.measures)
    outputs = [name for name in _outputs(found) if name not in measures]
    means = {name.partition("@")[0] for name in outputs if "@" in name}
    plain = [name for name in outputs if name not in objectives and "@" not in name]
    return {
        "Objectives": objectives,
        "Measures of the shape": [name for name in measures if name not in objectives],
        "Weighted means over the points": [name for name in plain if name in means],
        "Other outputs": [name for name in plain if name not in means],
    }


def by_point(found: Findings) -> dict[str, list[str]]:
    """Outputs named `name@point`, under a heading to each point."""
    names: dict[str, list[str]] = {}
    for name in _outputs(found):
        if "@" in name:
            names.setdefault(f"At {name.partition('@')[2]}", []).append(name)
    return names


def _outputs(found: Findings) -> list[str]:
    return list(
        dict.fromkeys(
            name for pick in found.shown for name in pick.trial.values if name not in pick.trial.measures
        )
    )


def listed_front(found: Findings) -> list[Trial]:
    """Returns all of a short front or, of a long one, the featured designs and others at even steps."""
    rows = set(np.linspace(0, len(found.best) - 1, _MOST_LISTED).round())
    picked = {pick.trial for pick in found.shown}
    return [trial for row, trial in enumerate(found.best) if row in rows or trial in picked]


def largest_changes(found: Findings, trial: Trial) -> list[tuple[str, str]]:
    """Names and changes of the measures that moved most from the baseline, less any that repeat another."""
    if found.baseline is None:
        return []
    old, new = found.baseline.measures, trial.measures
    sizes = {
        name: abs(new[name] - old[name]) / (max(abs(new[name]), abs(old[name])) or 1)
        for name in new
        if name in old
    }
    named: list[str] = []
    # Of two that move alike, the one with a unit says more.
    for name in sorted(sizes, key=lambda name: (-round(sizes[name], 2), not found.unit(name))):
        wanted = len(named) < _MOST_CHANGES and sizes[name] >= _LEAST_CHANGE
        if wanted and not any(_move_as_one(found.trials, name, other) for other in named):
            named.append(name)
    return [(found.spoken(name), _from_to(found, name, old[name], new[name])) for name in named]


def _from_to(found: Findings, name: str, old: float, new: float) -> str:
    if _is_count(found, name):
        return f"{old:,.0f} → {new:,.0f}"
    return f"{number(found.cleaned(name, old), digits=3)} → {found.quantity(name, new, digits=3)}"


def _is_count(found: Findings, name: str) -> bool:
    """Whether a measure is a count, such as of bumps, which is shown without decimals."""
    values = [trial.measures[name] for trial in found.trials if name in trial.measures]
    return len(values) >= _FEWEST_TO_CORRELATE and not found.unit(name) and not any(v % 1 for v in values)


def _move_as_one(trials: Sequence[Trial], first: str, second: str) -> bool:
    """Whether two measures put the trials in the same order, or its reverse, as a span and its ratio do."""
    pairs = np.array(
        [(t.values[first], t.values[second]) for t in trials if {first, second} <= t.values.keys()]
    )
    if len(pairs) < _FEWEST_TO_CORRELATE:
        return False
    ranks = [np.unique(values, return_inverse=True)[1] for values in pairs.T]
    return bool(abs(np.asarray(np.corrcoef(ranks))[0, 1]) > 0.995)


@dataclass(frozen=True)
class Margin:
    value: str
    room: str
    state: str  # broken, active or clear
    bar: float  # 0 to 1


@dataclass(frozen=True)
class Limit:
    text: str
    margins: list[Margin | None]  # for the designs shown
    active: int  # of the best designs
    broken: int  # of the scored trials
    default: bool  # whether the user did not state it


def limits(found: Findings) -> list[Limit]:
    return [_limit(found, constraint) for constraint in _in_play(found)]


def _in_play(found: Findings) -> list[Constraint]:
    """The limits, without the default ones on values that no trial has changed, such as a frozen part's."""
    return [
        limit
        for limit in found.goals.constraints
        if not limit.default or len(found.scored) < 2 or np.ptp(column(found.scored, limit.name))
    ]


def active_at(found: Findings, trial: Trial) -> list[Constraint]:
    return [
        limit
        for limit in _in_play(found)
        if 0 <= limit.margin(trial.denoised[limit.name]) <= ACTIVE * _scale(found, limit)
    ]


def _limit(found: Findings, constraint: Constraint) -> Limit:
    scale = _scale(found, constraint)
    margins = [_margin(found, constraint, pick.trial, scale) for pick in found.shown]
    active = constraint.margin(column(found.best, constraint.name)) <= ACTIVE * scale
    broken = constraint.margin(column(found.scored, constraint.name)) < 0
    return Limit(found.limit(constraint), margins, int(active.sum()), int(broken.sum()), constraint.default)


def _margin(found: Findings, constraint: Constraint, trial: Trial, scale: float) -> Margin | None:
    if constraint.name not in trial.values:
        return None
    value = trial.denoised[constraint.name]
    room = constraint.margin(value)
    size = (
        found.quantity(constraint.name, abs(room), digits=2)
        if share_changed(value, constraint.limit) is None
        else per_cent(room / scale)
    )
    text = number(found.cleaned(constraint.name, value))
    state = "broken" if room < 0 else "active" if room <= ACTIVE * scale else "clear"
    return Margin(text, (MINUS if room < 0 else "+") + size, state, min(1, abs(room) / scale / FULL_BAR))


def _scale(found: Findings, constraint: Constraint) -> float:
    """Returns the size that a margin is a share of, which is the limit's own unless that is zero.

    For a limit of zero it is 1 if the value is a ratio, and otherwise the size of the trials' values.
    """
    if constraint.limit or found.units.get(constraint.name) == "" or not found.scored:
        return abs(constraint.limit) or 1.0
    return float(np.quantile(np.abs(column(found.scored, constraint.name)), 0.9, method="lower")) or 1.0


def failures(found: Findings, redactor: Redactor) -> list[tuple[str, list[Trial]]]:
    """Groups the failed trials by reason: the baseline's first, and then the commonest."""
    by_reason: dict[str, list[Trial]] = {}
    for trial in found.with_status("failed"):
        by_reason.setdefault(redactor.text(str(trial.reason)), []).append(trial)
    return sorted(by_reason.items(), key=lambda item: (item[1][0] is not found.baseline, -len(item[1])))


def settings(study: Storage, redactor: Redactor) -> dict[str, dict[str, str]]:
    """Returns the tables of settings, by title."""
    file, manifest = study.settings, study.manifest
    guide = (file.guide or {}) | (guide_table(file.guide, manifest.evaluator) or {})
    space = {"kind": manifest.kind, "baseline": file.space.baseline or "none", **manifest.shape}
    return {
        "Study": redactor.table(space | file.search.model_dump(exclude_none=True)),
        "Evaluator": redactor.table(manifest.evaluator or {"solver": "your own, through tell or run"}),
        **({"Expressions": file.outputs} if file.outputs else {}),
        **({"Guide (it steers the search, and gives no result)": redactor.table(guide)} if guide else {}),
        "Design space": _model(study.folder / MODEL, study.kind.error_name, redactor)
        | {"SHA-256": f"{(manifest.model or '')[:12]}…"},
    }


def _model(path: Path, error_name: str, redactor: Redactor) -> dict[str, str]:
    """Describes the model from its file. Loading it would import torch, which is slower than the report."""
    try:
        with hdf5.reading(path, *hdf5.MODEL) as file:
            training, count = json.loads(file["training"][()]), len(file["names"])
    except InputError:
        return {"file": f"{path.name} is missing or unreadable"}
    rows = redactor.table({"shapes": count} | {key: training[key] for key in _TRAINING if key in training})
    which = "held-out" if training.get("held_out") else "training"
    for key, label in (
        ("fit_error", f"{which} error ({error_name})"),
        ("pca_fit_error", f"PCA's {which} error"),
    ):
        if key in training:
            rows[label] = number(training[key], digits=2)
    return rows
