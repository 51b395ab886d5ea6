"""The commands that make, run and look at a study, and that predict from its results."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show, table
from aerogen.errors import InputError

if TYPE_CHECKING:
    from aerogen.evaluators.evaluator import Evaluation
    from aerogen.study.study import Study
    from aerogen.study.trial import Trial
    from aerogen.surrogates.prediction import Estimate
    from aerogen.workflows.studies import PredictedFiles

Seed = Annotated[int | None, Option(min=0, help="Use this seed in place of the study file's.")]
SameSolver = Annotated[
    bool,
    Option("--same-solver", help="Resume after an edit to your solver that changes none of its results."),
]
Number = Annotated[int, Argument(help="The trial's number.")]
Numbers = Annotated[list[int] | None, Argument(metavar="[TRIAL]...", help="The trials' numbers.")]
Trials = Annotated[list[int], Argument(metavar="TRIAL...", help="The trials' numbers.")]
Age = Annotated[
    float | None,
    Option(
        "--older-than", metavar="HOURS", min=0, help="Select every trial that has been pending this long."
    ),
]
SHOWN = 10  # causes of failure, and pending trials of one state


def optimise(
    study_file: options.StudyFile,
    output: options.Folder = None,
    seed: Seed = None,
    workers: Annotated[
        int | None, Option(min=1, help="How many trials to evaluate at once. Default: the study file's.")
    ] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Evaluate on a Dask cluster: its address or scheduler file."),
    ] = None,
    same_solver: SameSolver = False,
    keep_going: Annotated[
        bool, Option("--keep-going", help="Spend the whole budget, even once the search has converged.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Run a study until it converges or spends its budget, and write its report. Run it again to resume."""
    folder = output or study_file.stem
    study = aerogen.optimise(
        study_file,
        folder,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        same_solver=same_solver,
        keep_going=keep_going,
    )
    _show_status(study, as_json=json, report=study.folder / "report.html")


def init(
    study_file: options.StudyFile,
    output: options.Folder = None,
    seed: Seed = None,
    same_solver: SameSolver = False,
    json: options.Json = False,
) -> None:
    """Set up a study's folder without evaluating anything, ready for ask and tell."""
    study = aerogen.init(study_file, output or study_file.stem, seed=seed, same_solver=same_solver)
    _show_status(study, as_json=json)


def ask(
    folder: options.StudyFolder,
    count: Annotated[int, Option("-n", "--count", help="How many trials.")] = 1,
    json: options.Json = False,
) -> None:
    """Get the next designs to evaluate."""
    trials = aerogen.Study.open(folder).ask(count)
    rows = [{"trial": trial.number, "design": str(trial.design)} for trial in trials]
    show(rows, table(rows), as_json=json)


def tell(
    folder: options.StudyFolder,
    trial: Number,
    results: Annotated[
        list[str] | None, Argument(metavar="NAME=VALUE...", help="Its outputs, or one results.json.")
    ] = None,
    error: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="An output's standard error. Repeat for more.")
    ] = None,
    gradient: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="An output's sensitivity file. Repeat for more.")
    ] = None,
    pressure: Annotated[
        Path | None, Option(metavar="FILE", help="Its surface pressures, for a study with a target.")
    ] = None,
    failed: Annotated[str | None, Option(metavar="REASON", help="Record that the trial failed.")] = None,
    json: options.Json = False,
) -> None:
    """Record a trial's results."""
    if bool(results or pressure) == (failed is not None):
        raise InputError(
            "Give either the trial's outputs as NAME=VALUE or a results.json, or --failed REASON."
        )
    study, told = aerogen.Study.open(folder), None
    if results:
        told = _evaluation(results, study.trial(trial).needed)
        told = told.updated(errors=_outputs(error or []), gradients=_outputs(gradient or [], files=True))
    _show_ending(study.tell(trial, told, pressure=pressure, failed=failed), as_json=json)


def evaluate(folder: options.StudyFolder, trial: Number, json: options.Json = False) -> None:
    """Run the study's evaluator on one trial that ask gave, and record the result."""
    _show_ending(aerogen.Study.open(folder).evaluate(trial), as_json=json)


def requeue(
    folder: options.StudyFolder,
    trials: Numbers = None,
    age: Age = None,
    force: Annotated[
        bool, Option("--force", help="Also requeue a finished trial, and withdraw its result.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Put failed or stale pending trials back in the queue, to be evaluated again."""
    queued = aerogen.Study.open(folder).requeue(*trials or (), older_than_hours=age, force=force)
    _show_trials(queued, "Queued", as_json=json)


def abandon(
    folder: options.StudyFolder, trials: Numbers = None, age: Age = None, json: options.Json = False
) -> None:
    """Mark stale pending trials as failed. A result that arrives later is still recorded."""
    abandoned = aerogen.Study.open(folder).abandon(*trials or (), older_than_hours=age)
    _show_trials(abandoned, "Abandoned", as_json=json)


def accept(folder: options.StudyFolder, trials: Trials, json: options.Json = False) -> None:
    """Accept results that were rejected as implausible, such as a drag of exactly zero."""
    _show_trials(aerogen.Study.open(folder).accept(*trials), "Accepted", as_json=json)


def queue(
    folder: options.StudyFolder,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Designs of your own.")],
    json: options.Json = False,
) -> None:
    """Queue designs of your own to be evaluated next."""
    study = aerogen.Study.open(folder)
    _show_trials([study.queue(file) for file in files], "In the study as", as_json=json)


def repeat(folder: options.StudyFolder, trials: Trials, json: options.Json = False) -> None:
    """Queue the designs of some trials again, to measure a solver's noise or average it out."""
    study = aerogen.Study.open(folder)
    _show_trials([study.repeat(trial) for trial in list(map(study.trial, trials))], "Queued", as_json=json)


def import_results(
    folder: options.StudyFolder,
    results: Annotated[Path, Argument(metavar="TABLE.csv", help="Design files and their outputs.")],
    repeats: Annotated[
        bool, Option("--repeats", help="Treat different results for one design as repeats of a noisy solver.")
    ] = False,
    same_solver: Annotated[
        bool, Option("--same-solver", help="Import another study's results even if its solver differs.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Add earlier results to a study."""
    study = aerogen.Study.open(folder)
    study.import_results(results, repeats=repeats, same_solver=same_solver)
    _show_status(study, as_json=json)


def status(folder: options.StudyFolder, json: options.Json = False) -> None:
    """Show a study's progress and its best designs."""
    _show_status(aerogen.Study.open(folder), as_json=json)


def _evaluation(words: list[str], needed: list[str]) -> "Evaluation":
    from aerogen.evaluators.external.results_json import read_told

    if len(words) == 1 and words[0].lower().endswith(".json"):
        return read_told(Path(words[0]), needed)
    return aerogen.Evaluation(_outputs(words))


def _outputs(pairs: list[str], *, files: bool = False) -> dict[str, str]:
    """The values stay text, since one may be a mark such as converged=false."""
    outputs: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=") if files else pair.rpartition("=")
        if not name or not value.strip() or name in outputs:
            raise InputError(f"{pair!r}: give each output once, as NAME=VALUE.")
        outputs[name] = value
    return outputs


def _show_ending(trial: "Trial", *, as_json: bool) -> None:
    done = "done, " + "not " * (not trial.feasible) + "feasible"
    document = {
        "trial": trial.number,
        "status": trial.status,
        "feasible": trial.feasible,
        "reason": trial.reason,
    }
    ending = f"failed: {trial.reason}" if trial.reason else done
    show(document, " ".join([f"Trial {trial.number} {ending}.", *trial.unused]), as_json=as_json)


def _show_trials(trials: list["Trial"], what: str, *, as_json: bool) -> None:
    rows = [{"trial": trial.number, "design": str(trial.design)} for trial in trials]
    names = ", ".join(f"trial {trial.number}" for trial in trials)
    show(rows, f"{what}: {names or 'none'}.", as_json=as_json)


def _waiting(trials: list[dict[str, Any]]) -> Iterator[str]:
    for state in dict.fromkeys(trial["state"] for trial in trials):
        own = [trial for trial in trials if trial["state"] == state]
        numbers = ", ".join(str(trial["trial"]) for trial in own[:SHOWN]) + ", ..." * (len(own) > SHOWN)
        yield f"{state.capitalize()}: {numbers} (for up to {max(trial['hours'] for trial in own):.1f} h)"


def _values(row: dict[str, Any], hidden: Sequence[str]) -> dict[str, float]:
    values = {name: value for name, value in row["values"].items() if name not in hidden}
    return values | {f"estimated {name}": value for name, value in row.get("estimates", {}).items()}


def _show_status(study: "Study", *, as_json: bool, report: Path | None = None) -> None:
    state = study.status()
    spent = f"{state['trials'] - state['imported']} of {state['budget']} trials"
    spent += f", and {state['imported']} imported" * bool(state["imported"])
    counts = spent + ": {done} done ({feasible} feasible), {failed} failed, {pending} pending."
    shown = [("baseline", state["baseline"])] if state["baseline"] else []
    shown += [("best", row) for row in state["best"]]
    lines = [
        counts.format(**state),
        table(
            [{"": role, "trial": row["trial"], **_values(row, study.goals.defaulted)} for role, row in shown]
        ),
        *(gain["text"] for gain in state["gains"]),
        "The search has converged: its latest trials gained nothing." * state["converged"],
        *state["obstacles"],
        *(f"Nothing is feasible until the baseline has a value of {n}." for n in state["awaiting_baseline"]),
        *state["unused"],
        *_waiting(state["waiting"]),
        *[f"{count} failed: {reason}" for reason, count in state["failures"].items()][:SHOWN],
    ]
    if report:
        state["report"] = str(report)
        lines.append(f"Report: {report}")
    show(state, "\n".join(filter(None, lines)), as_json=as_json)


def predict(
    results: Annotated[
        Path, Argument(metavar="DIR|TABLE", help="A study's folder, or a table of design files and outputs.")
    ],
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[FILE]...", help="The shapes. With none, only the cross-validation is shown."),
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="An output to predict. Repeat for more. Default: all.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="MODEL.h5", help="Read a table's shapes as this design space does.")
    ] = None,
    kind: options.KindName = None,
    nose: options.Nose = None,
    up: options.Up = None,
    units: options.Units = None,
    json: options.Json = False,
) -> None:
    """Predict a solver's outputs for any shapes from its earlier results, with the errors to expect."""
    from aerogen.workflows import studies

    files = files or []
    forecast = studies.predict(
        results, files, model=model, kind=kind, outputs=only, nose=nose, up=up, units=units
    )
    pairs = list(zip(files, forecast.estimates, strict=True))
    document = {
        "predictions": [
            {"file": str(file), "outputs": {name: asdict(each) for name, each in estimates.items()}}
            for file, estimates in pairs
        ],
        "cross_validation": {name: asdict(errors) for name, errors in forecast.predictor.errors.items()},
    }
    blocks = [_errors(forecast), *(_predicted(*pair, forecast.units) for pair in pairs)]
    show(document, "\n\n".join(blocks), as_json=json)


def _errors(forecast: "PredictedFiles") -> str:
    predictor = forecast.predictor
    rows = [
        {
            "output": name,
            "RMSE": errors.rmse,
            "unit": forecast.units.get(name, ""),
            "R2": "constant" if errors.r2 is None else f"{errors.r2:.3f}",
            "in 95 % interval": f"{100 * errors.coverage:.0f} % of {errors.held_out}",
        }
        for name, errors in predictor.errors.items()
    ]
    return f"Cross-validated errors, from {predictor.count} {predictor.kind.name} results:\n{table(rows)}"


def _predicted(file: Path, estimates: "dict[str, Estimate]", units: dict[str, str]) -> str:
    rows = [
        {"output": name, "predicted": each.mean, "95 % from": each.low, "to": each.high}
        | {"unit": units.get(name, "")}
        for name, each in estimates.items()
    ]
    lines = [f"Predicted, not evaluated, for {file}:", table(rows)]
    if any(each.far for each in estimates.values()):
        lines.append("It is FAR from every evaluated shape, so these are guesses. Evaluate it.")
    return "\n".join(lines)
