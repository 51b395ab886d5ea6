"""Commands that make, run and look at a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show, table
from aerogen.errors import InputError

if TYPE_CHECKING:
    from aerogen.workflows.studies import Study

Seed = Annotated[int | None, Option(min=0, help="In place of the study file's seed.")]


def optimise(
    study_file: options.StudyFile,
    output: options.Folder = None,
    seed: Seed = None,
    json: options.Json = False,
) -> None:
    """Run a study to its budget and write its report. Run it again to resume."""
    study = aerogen.optimise(study_file, output or study_file.stem, seed=seed)
    _show_status(study, as_json=json, report=study.folder / "report.html")


def init(
    study_file: options.StudyFile,
    output: options.Folder = None,
    seed: Seed = None,
    json: options.Json = False,
) -> None:
    """Make a study's folder and evaluate nothing, for ask and tell."""
    _show_status(aerogen.init(study_file, output or study_file.stem, seed=seed), as_json=json)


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
    trial: Annotated[int, Argument(help="The trial's number.")],
    results: Annotated[list[str] | None, Argument(metavar="NAME=VALUE...", help="Its outputs.")] = None,
    failed: Annotated[str | None, Option(metavar="REASON", help="Record a failure instead.")] = None,
    json: options.Json = False,
) -> None:
    """Record a trial's results."""
    if bool(results) == (failed is not None):
        raise InputError("Give either the trial's outputs as NAME=VALUE, or --failed REASON.")
    told = aerogen.Study.open(folder).tell(trial, _outputs(results) if results else None, failed=failed)
    state = (
        f"failed: {told.reason}"
        if told.status == "failed"
        else "done, " + "not " * (not told.feasible) + "feasible"
    )
    document = {"trial": told.number, "status": told.status, "feasible": told.feasible, "reason": told.reason}
    show(document, f"Trial {told.number} {state}.", as_json=json)


def status(folder: options.StudyFolder, json: options.Json = False) -> None:
    """Show a study's progress and its best designs."""
    _show_status(aerogen.Study.open(folder), as_json=json)


def report(folder: options.StudyFolder, json: options.Json = False) -> None:
    """Write a study's report.html."""
    path = aerogen.Study.open(folder).report()
    show({"report": str(path)}, f"Wrote {path}.", as_json=json)


def _outputs(pairs: list[str]) -> dict[str, float]:
    outputs: dict[str, float] = {}
    for pair in pairs:
        name, _, value = pair.rpartition("=")
        if not name or name in outputs:
            raise InputError(f"{pair!r}: give each output once, as NAME=VALUE.")
        try:
            outputs[name] = float(value)
        except ValueError:
            raise InputError(
                f"{pair!r}: {value!r} is not a number. Write it like 0.0123 or 1.23e-2."
            ) from None
    return outputs


def _show_status(study: "Study", *, as_json: bool, report: Path | None = None) -> None:
    state = study.status()
    counts = (
        "{trials} of {budget} trials: {done} done ({feasible} feasible), {failed} failed, {pending} pending."
    )
    shown = [("baseline", state["baseline"])] * bool(state["baseline"]) + [
        ("best", row) for row in state["best"]
    ]
    lines = [
        counts.format(**state),
        table([{"": role, "trial": row["trial"], **row["values"]} for role, row in shown]),
        *state["obstacles"],
        *(f"{count} failed: {reason}" for reason, count in state["failures"].items()),
    ]
    if report:
        state["report"] = str(report)
        lines.append(f"Report: {report}")
    show(state, "\n".join(filter(None, lines)), as_json=as_json)
