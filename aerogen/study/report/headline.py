"""What a study found, in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from aerogen.plotting.formatting import SPACE, counted, gap, listed, per_cent
from aerogen.search.goals import Objective, Obstacle
from aerogen.study.noise import Gain
from aerogen.study.report.findings import Findings, column
from aerogen.study.report.tables import active_at
from aerogen.study.trial import Trial

_MOST_RUNS = 6  # of one design, that are listed
_MOST_LIMITS = 5  # that are named as active. The table of margins has them all
_UNCHANGED = 5e-4  # a smaller share would be shown as 0.0 %


@dataclass(frozen=True)
class Headline:
    title: str
    sentences: list[str]
    caveats: list[str]


def headline(found: Findings) -> Headline:
    if found.feasible:
        title, sentences = _result(found)
        sentences += _measured(found)
        sentences += ["The search has converged: its latest trials gained nothing."] * found.converged
    elif found.goals.awaited and found.scored:
        names = listed(map(found.spoken, found.goals.awaited))
        title, sentences = f"No design can be judged until the baseline has a value of {names}", []
    elif found.obstacles:
        title, sentences = _blocked(found)
    else:
        title, sentences = _empty(found)
    return Headline(title, sentences, _caveats(found))


def _result(found: Findings) -> tuple[str, list[str]]:
    effort, best, baseline = _effort(found), found.best, found.reference
    sentences = [_values(found, found.lead.trial, found.lead.label)] if found.lead else []
    if len(best) > 1:
        sentences.append(_reach(found))
    if baseline and found.winner:
        title, more = _gain(found, found.winner, baseline)
        worse = _worse_points(found, found.winner, baseline)
        where = f", but worse at {listed(worse)}" if worse else ""
        details = [f"At {point} it has {changes} than the baseline." for point, changes in worse.items()]
        return f"{title}{where}, {effort}", [*details, *more, *sentences]
    if baseline and best == [baseline]:
        return f"No design beats the baseline, {effort}", [_values(found, baseline, None)]
    if baseline and len(best) == 1 and _tied(found, best[0], baseline):
        return f"The best feasible design only equals the baseline, {effort}", sentences
    if baseline and len(best) == 1:
        loss = "an estimated " * found.noisy + _against(found, best[0], baseline, found.goals.objectives)
        return f"Keeping the limits leaves {loss} than the baseline, {effort}", sentences
    if baseline:
        return f"No feasible design beats the baseline in every objective at once, {effort}", sentences
    if len(best) == 1:
        return f"The best design has {_scores(found, best[0])}, {effort}", sentences
    names = listed(found.spoken(goal.name) for goal in found.goals.objectives)
    return f"{len(best):,} designs trade off {names}, {effort}", sentences


def _worse_points(found: Findings, trial: Trial, baseline: Trial) -> dict[str, str]:
    """How a design is worse than the baseline at each operating point, in any output that is an objective.

    A mean over the points, or an objective at one of them, would hide that.
    """
    shared = [name for name in trial.denoised if "@" in name and name in baseline.denoised]
    aims = {
        goal.name.removeprefix("worst(").removesuffix(")").partition("@")[0]: goal
        for goal in found.goals.objectives
        if goal.target is None
    }
    changes: dict[str, list[str]] = {}
    for name in shared:
        output, _, point = name.partition("@")
        new, old = trial.denoised[name], baseline.denoised[name]
        if output in aims and aims[output].cost(new) - aims[output].cost(old) > _UNCHANGED * abs(old):
            changes.setdefault(point, []).append(_change(found, replace(aims[output], name=output), new, old))
    return {point: listed(parts) for point, parts in changes.items()}


def _gain(found: Findings, trial: Trial, baseline: Trial) -> tuple[str, list[str]]:
    """The title for a design that seems to beat the baseline, and what there is to say of the noise."""
    gains = [gain for gain in found.gains(trial) if gain.low or gain.high]
    if found.noisy:
        return _estimated_gain(found, gains)
    unclear = [gain.goal for gain in gains if not gain.is_clear]
    advice = []
    if unclear:
        advice.append(
            f"The difference in {listed(found.spoken(goal.name) for goal in unclear)} could be the solver's "
            f"noise. To find out, evaluate the design again: aerogen repeat FOLDER {trial.number}"
        )
    if gains and len(unclear) == len(gains):
        return "No gain is established yet: the best result is within the scatter", advice
    clear = [goal for goal in found.goals.objectives if goal not in unclear]
    return f"{_against(found, trial, baseline, clear)} than the baseline", advice


def _estimated_gain(found: Findings, gains: Sequence[Gain]) -> tuple[str, list[str]]:
    """Returns the title and sentences for noisy gains. A single interval goes in the title."""
    units = {gain: found.unit(gain.goal.name) for gain in gains}
    sentences = [gain.sentence(unit) for gain, unit in units.items()]
    if not (clear := [gain for gain in gains if gain.is_clear]):
        return "No gain beyond the noise", sentences
    title = f"{listed(gain.described(units[gain]) for gain in clear)} than the baseline"
    if all(gain.low == gain.high for gain in clear):
        return title, sentences
    title = f"An estimated {title}" if clear[0].goal.target is None else f"By estimate, {title}"
    if len(gains) == 1:
        return f"{title} (95{SPACE}% interval {clear[0].interval(units[clear[0]])})", []
    return title, sentences


def _blocked(found: Findings) -> tuple[str, list[str]]:
    worst = found.obstacles[0]
    miss = found.distance(worst.constraint, worst.value)
    title = f"No feasible design: {found.limit(worst.constraint)} is in the way, by {miss}"
    advice = (
        "Relax the limit, learn the design space from shapes that meet it, or raise the budget if the "
        "designs are still closing in."
    )
    return title, [*(_obstacle(found, obstacle) for obstacle in found.obstacles), advice]


def _obstacle(found: Findings, obstacle: Obstacle) -> str:
    limit, value = obstacle.constraint, obstacle.value
    cause = "No design meets {}" if obstacle.alone else "Only designs that break other limits meet {}"
    holders = (f"trial {trial.number}" for trial in found.trials if trial.denoised.get(limit.name) == value)
    who = next(holders, "a candidate that was measured but not evaluated")
    return (
        f"{cause.format(found.limit(limit))}. The nearest, {who}, has {found.quantity(limit.name, value)} "
        f"and misses by {found.distance(limit, value)}."
    )


def _empty(found: Findings) -> tuple[str, list[str]]:
    if found.with_status("done"):
        return "No trial has a value for every objective and constraint", []
    if failed := found.with_status("failed"):
        imported = sum(trial.imported for trial in failed)
        earlier = f" ({imported:,} imported)" * bool(imported)
        return f"No result yet: {counted(len(failed), 'evaluation')} failed{earlier}, and none succeeded", []
    if found.trials:
        return f"No result yet, with {counted(len(found.trials), 'trial')} pending", []
    return "No trials yet", ["Run the study, or ask it for designs and tell it their results."]


def _effort(found: Findings) -> str:
    run = sum(trial.status != "pending" for trial in found.own)
    imported = counted(len(found.imported), "imported result")
    if found.imported and not run:
        return f"from {imported} alone"
    return f"after {counted(run, 'evaluation')}" + f" and {imported}" * bool(found.imported)


def _tied(found: Findings, trial: Trial, baseline: Trial) -> bool:
    return found.goals.cost(trial.denoised) == found.goals.cost(baseline.denoised)


def _against(found: Findings, trial: Trial, baseline: Trial, objectives: Sequence[Objective]) -> str:
    pairs = [(goal, trial.denoised[goal.name], baseline.denoised[goal.name]) for goal in objectives]
    return listed(
        _change(found, goal, new, old) for goal, new, old in pairs if goal.cost(new) != goal.cost(old)
    )


def _change(found: Findings, goal: Objective, new: float, old: float) -> str:
    name = found.spoken(goal.name)
    if goal.target is None:
        return f"{gap(new, old, found.unit(goal.name))} {'lower' if new < old else 'higher'} {name}"
    gain = goal.cost(old) - goal.cost(new)
    size = found.quantity(goal.name, abs(gain), digits=3)
    return f"{name} {size} {'nearer to' if gain > 0 else 'further from'} its target"


def _scores(found: Findings, trial: Trial) -> str:
    names = [goal.name for goal in found.goals.objectives]
    return listed(
        "an estimated " * (name in trial.estimates)
        + f"{found.spoken(name)} {'of ' * (name in trial.estimates)}"
        + found.quantity(name, trial.denoised[name])
        for name in names
    )


def _measured(found: Findings) -> list[str]:
    """The single runs behind the estimates of the leading design and the baseline, and their noise."""
    picks = [pick for pick in found.shown if pick is found.lead or pick.trial is found.reference]
    sentences = []
    for name in [
        goal.name for goal in found.goals.objectives if picks and goal.name in picks[0].trial.estimates
    ]:
        parts = []
        for pick in picks:
            values = [found.quantity(name, run.values[name]) for run in found.runs_of(pick.trial)]
            shown = listed(values if len(values) <= _MOST_RUNS else [*values[:_MOST_RUNS], "more"])
            parts.append(
                f"{shown} for {'the baseline' if pick.trial is found.reference else f'design {pick.label}'}"
            )
        trial = picks[0].trial
        size = found.quantity(name, trial.noise[name], digits=2)
        share = f" ({per_cent(trial.noise[name] / trial.estimates[name])})" if trial.estimates[name] else ""
        sentences.append(
            f"Measured {found.spoken(name)}: {'; '.join(parts)}. One run has a standard error of about "
            f"{size}{share}, so designs are ranked by estimates from all the results."
        )
    return sentences


def _values(found: Findings, trial: Trial, label: str | None) -> str:
    which = ", ".join(filter(None, [f"trial {trial.number}", found.source(trial)]))
    who = f"Design {label} ({which})" if label else "The baseline"
    sentence = f"{who} has {_scores(found, trial)}."
    keeps = (
        "is estimated to keep" if any(c.name in trial.estimates for c in found.goals.constraints) else "keeps"
    )
    if active := active_at(found, trial):
        names = list(dict.fromkeys(found.spoken(limit.name) for limit in active))
        if len(names) > _MOST_LIMITS:
            names[_MOST_LIMITS - 1 :] = [f"{len(names) - _MOST_LIMITS + 1} others"]
        return f"{sentence} It {keeps} every limit, with next to no margin on {listed(names)}."
    return f"{sentence} It {keeps} every limit." if found.goals.constraints else sentence


def _reach(found: Findings) -> str:
    """Says how far the front goes in each objective."""
    parts = []
    for goal in found.goals.objectives:
        value = min(column(found.best, goal.name), key=goal.cost)
        part = f"{found.spoken(goal.name)} {found.quantity(goal.name, value)}"
        if found.reference and value != (old := found.reference.denoised[goal.name]):
            side = "below" if value < old else "above"
            part += f" ({gap(value, old, found.unit(goal.name))} {side} the baseline)"
        parts.append(part)
    return (
        f"The Pareto front of {len(found.best):,} designs reaches {listed(parts)}, though not in one design."
    )


def _caveats(found: Findings) -> list[str]:
    caveats = _baseline_caveats(found) + _source_caveats(found)
    if lacking := len(found.with_status("done")) - len(found.scored):
        caveats.append(f"Left out for lack of a value that the goals now need: {counted(lacking, 'trial')}.")
    if (pending := found.with_status("pending")) and found.scored:
        caveats.append(f"This may change, with {counted(len(pending), 'trial')} still pending.")
    return caveats


def _source_caveats(found: Findings) -> list[str]:
    """Says when a best design was imported or queued, so that the search gets no credit for it."""
    given = [trial for trial in found.best if found.source(trial) and trial is not found.baseline]
    caveats = []
    if given and len(found.best) == 1:
        caveats.append(f"The best design is {found.source(given[0])}: the search has not bettered it.")
    elif given:
        caveats.append(
            f"Imported or queued by you, and not found by the search: {len(given):,} of the front."
        )
    if {trial.imported for trial in found.scored} == {True, False}:
        caveats.append(
            "Imported results are taken as given. They compare with this study's only if they come from the "
            "same solver and settings."
        )
    return caveats


def _baseline_caveats(found: Findings) -> list[str]:
    baseline = found.baseline
    if baseline is None:
        return ["The study has no baseline, so no gain can be stated."] if found.feasible else []
    if baseline.status == "failed":
        return [
            "The baseline's evaluation failed, so no gain can be stated. Its reason is under Failed trials."
        ]
    if found.reference is None:
        return ["The baseline has no complete result, so no gain can be stated."] if found.scored else []
    if baseline.feasible or not found.feasible:
        return []
    broken = listed(
        f"{found.limit(limit)} by {found.distance(limit, baseline.denoised[limit.name])}"
        for limit in found.goals.constraints
        if limit.margin(baseline.denoised[limit.name]) < 0
    )
    return [f"The baseline is itself infeasible, so the comparison is not like for like: it breaks {broken}."]
