"""The commands that check the training methods and the installation, and that write reports."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show, table

_METHODS = (
    "A training method to compare, or all. Repeat for more. Default: sa-einfovae, vtae, vae and pca or, with "
    "--preset paper, the seven that Emm and Zhang compare."
)
_EXPERIMENTS = (
    "An experiment to run, or all. Repeat for more. The default, quick, runs reconstruction, samples, "
    "disentanglement, factors, tsne, likelihood, outliers and metric. The others are two-latents, denoising, "
    "hole and paths."
)
_PRINTED = ("method", "fitness", "seed", "error", "published_error", "density_frechet", "seconds")


def validate(
    data: options.Data,
    output: options.Folder = None,
    methods: Annotated[list[str] | None, Option("--method", help=_METHODS)] = None,
    experiments: Annotated[list[str] | None, Option("--experiment", help=_EXPERIMENTS)] = None,
    seeds: Annotated[
        list[int] | None,
        Option("--seed", help="A seed to train with. Repeat it to see the range over seeds. Default: 0."),
    ] = None,
    fitness: Annotated[
        list[str] | None,
        Option(help="The fitness of the evolutionary methods: paper or held-out. Repeat to compare them."),
    ] = None,
    outliers: Annotated[
        str | None, Option(metavar="DATA", help="A second data set, to test outlier detection.")
    ] = None,
    kind: options.KindName = None,
    preset: options.Preset = None,
    latent: options.Latent = None,
    epochs: options.Epochs = None,
    seconds: Annotated[float | None, Option(help="Train every model for this long.")] = None,
    batch: options.Batch = None,
    learning_rate: options.LearningRate = None,
    network: options.Network = None,
    reconstruction: options.Reconstruction = None,
    transform: options.Transform = None,
    device: options.Device = None,
    json: options.Json = False,
) -> None:
    """Compare methods in the papers' experiments. Run it again to resume, or to add more."""
    settings = dict(locals())
    del settings["json"]
    settings["output"] = output or Path(f"{options.stem(data)}-validation")
    from aerogen.validation import verdicts

    rows = verdicts.table(aerogen.validate(**settings))
    printed = [{name: row[name] for name in _PRINTED if name in row} for row in rows]
    show({"report": str(settings["output"] / "report.html"), "results": rows}, table(printed), as_json=json)


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a study or a validation.")],
    json: options.Json = False,
) -> None:
    """Write the report.html of a study or a validation."""
    from aerogen.validation.storage import MANIFEST

    if (folder / MANIFEST).exists():
        path = aerogen.report_validation(folder).folder / "report.html"
    else:
        path = aerogen.Study.open(folder).report()
    show({"report": str(path)}, f"Wrote {path}.", as_json=json)


def doctor(
    xfoil: Annotated[str, Option(metavar="PROGRAM", help="XFOIL's name on PATH, or its path.")] = "xfoil",
    json: options.Json = False,
) -> None:
    """Check each solver and device against a known answer, and say how to install what is missing."""
    checks = aerogen.doctor(xfoil=xfoil)
    rows = [{"name": check.name, "status": check.status, "detail": check.detail} for check in checks]
    remedies = [f"{check.name}: {check.remedy}" for check in checks if check.remedy]
    text = "\n\n".join([table(rows, header=False), *remedies])
    show([asdict(check) for check in checks], text, as_json=json)
    if any(check.status == "broken" for check in checks):
        raise Exit(1)
