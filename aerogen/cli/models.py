"""The commands that train a design space and use one."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show, table
from aerogen.console import Reporter
from aerogen.space.conditions import conditions_from
from aerogen.space.limits import check_samples, check_steps

_METHODS = (
    "The training method: sa-einfovae (the default), vtae, einfovae, evae, infovae, infovae-untuned, "
    "infovae-fixed, infovae-ramp, beta-vae, vae, iwae, beta-tcvae or pca."
)
_WHERE = 'A condition on a measure or, with --study, an output: "thickness=0.27", "cd<0.01". Repeat for more.'
_TWICE = "Give it once for both ends, or twice for A and then B. 'auto' detects it."


def train(
    data: options.Data,
    output: options.File = None,
    kind: options.KindName = None,
    method: Annotated[str | None, Option(help=_METHODS)] = None,
    latent: options.Latent = None,
    epochs: options.Epochs = None,
    seconds: Annotated[float | None, Option(help="Train for about this many seconds.")] = None,
    preset: options.Preset = None,
    batch: options.Batch = None,
    learning_rate: options.LearningRate = None,
    fitness: Annotated[
        str | None, Option(help="The fitness of the evolutionary methods: paper or held-out.")
    ] = None,
    network: options.Network = None,
    reconstruction: options.Reconstruction = None,
    corruption: Annotated[
        str | None, Option(help="Train on images to inpaint (hole) or to denoise (such as noise-25).")
    ] = None,
    transform: options.Transform = None,
    precision: Annotated[
        str | None, Option(help="The precision for images: single, or mixed (bfloat16).")
    ] = None,
    device: options.Device = None,
    tensorboard: Annotated[Path | None, Option(help="A folder for TensorBoard's log.")] = None,
    seed: options.Seed = 0,
    nose: options.Nose = None,
    up: options.Up = None,
    units: options.Units = None,
    json: options.Json = False,
) -> None:
    """Learn a design space from shapes. Run it again to resume."""
    settings = dict(locals())
    del settings["json"]
    settings["output"] = output or Path(f"{options.stem(data)}-model.h5")
    from aerogen.training.distributed import ProcessGroup, StoppedTogether

    try:
        space = aerogen.train(**settings)
    except StoppedTogether:
        return  # with status 0, or torchrun would kill rank 0 before it had said why
    if not ProcessGroup.joined().leads:
        return
    summary = {name: value for name, value in space.training.items() if name != "log" and value is not None}
    errors = ", ".join(f"{name} {value:.4g}" for name, value in summary.items() if name.endswith("error"))
    show({"model": str(settings["output"]), **summary}, f"{settings['output']}: {errors}", as_json=json)


def sample(
    model: options.Model,
    count: Annotated[int, Option("-n", "--count", help="How many designs.")] = 20,
    where: Annotated[list[str] | None, Option(help=_WHERE)] = None,
    study: Annotated[Path | None, Option(help="A study file, whose evaluator is run on each design.")] = None,
    output: options.Folder = None,
    seed: options.Seed = 0,
    formats: options.Formats = None,
    length: options.Length = None,
    span: options.Span = None,
    json: options.Json = False,
) -> None:
    """Draw new designs, like the ones that the model learned from, that meet any conditions."""
    check_samples(count)
    conditions_from(where or ())
    from aerogen.workflows.sampling import write_samples

    folder = output or Path(f"{model.stem}-samples")
    space = aerogen.load(model).configured(length=length, span=span)
    rows = write_samples(
        space, folder, count=count, seed=seed, formats=formats or (), where=where or (), study=study
    )
    show(rows, _written(rows, folder), as_json=json)


def encode(
    model: options.Model,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The shapes.")],
    output: Annotated[Path | None, Option("-o", "--output", help="A folder for the reconstructions.")] = None,
    refine: Annotated[bool, Option(help="Optimise the encoder's latents for a closer fit.")] = True,
    formats: options.Formats = None,
    length: options.Length = None,
    span: options.Span = None,
    nose: options.Nose = None,
    up: options.Up = None,
    units: options.Units = None,
    json: options.Json = False,
) -> None:
    """Find the latent variables of shapes, and the error of their reconstructions."""
    from aerogen.workflows import designs

    space = aerogen.load(model).configured(length=length, span=span, nose=nose, up=up, units=units)
    rows = designs.encode(space, files, output, refine=refine, formats=formats or ())
    show(rows, table(rows), as_json=json)


def decode(
    model: options.Model,
    latents: Annotated[Path, Argument(metavar="LATENTS.csv", help="A row for each design: z0, z1, ...")],
    output: options.Folder = None,
    formats: options.Formats = None,
    length: options.Length = None,
    span: options.Span = None,
    json: options.Json = False,
) -> None:
    """Write the design for each row of a table of latent variables."""
    from aerogen.workflows import designs

    folder = output or Path(f"{latents.stem}-designs")
    space = aerogen.load(model).configured(length=length, span=span)
    rows = designs.decode(space, latents, folder, formats=formats or ())
    show(rows, _written(rows, folder), as_json=json)


def analyse(
    file: Annotated[Path, Argument(metavar="FILE", help="The shape.")],
    study: Annotated[Path | None, Option(help="A study file, whose evaluator is run on the shape.")] = None,
    kind: options.KindName = None,
    length: options.Length = None,
    span: options.Span = None,
    nose: options.Nose = None,
    up: options.Up = None,
    units: options.Units = None,
    json: options.Json = False,
) -> None:
    """Measure a shape and, with a study, evaluate it."""
    analysis = aerogen.analyse(
        file, study=study, kind=kind, length=length, span=span, nose=nose, up=up, units=units
    )
    rows = [
        {"name": name, "value": value, "unit": analysis.units[name]}
        for name, value in analysis.values.items()
    ]
    show(analysis.values, table(rows, header=False), as_json=json)
    if analysis.size:
        Reporter(shown=True).say(f"{file} is {analysis.size}.")


def _written(rows: list[dict[str, Any]], folder: Path) -> str:
    faults = [f"{row['name']} is not a valid design: {row['fault']}" for row in rows if "fault" in row]
    return "\n".join([*faults, f"Wrote {len(rows)} designs to {folder}."])


def interpolate(
    model: options.Model,
    start: Annotated[str, Argument(metavar="A", help="A file, or the name of a training shape.")],
    end: Annotated[str, Argument(metavar="B", help="The file or name of the other end.")],
    output: options.Folder = None,
    steps: Annotated[int, Option(min=2, help="The number of frames, including both ends.")] = 9,
    path: Annotated[str, Option(help="The path in latent space: geodesic, cubic or linear.")] = "geodesic",
    study: Annotated[Path | None, Option(help="A study file, whose evaluator is run on each frame.")] = None,
    formats: options.Formats = None,
    length: options.Length = None,
    span: options.Span = None,
    nose: Annotated[list[str] | None, Option(help=f"Where the nose points, as for encode. {_TWICE}")] = None,
    up: Annotated[list[str] | None, Option(help=f"Which way is up in a mesh. {_TWICE}")] = None,
    units: options.Units = None,
    device: Annotated[str, Option(help="The device: cpu, cuda, cuda:N or mps.")] = "cpu",
    json: options.Json = False,
) -> None:
    """Morph one design into another, through designs like the ones that the model learned from."""
    check_steps(steps)
    from aerogen.workflows import designs

    folder = output or Path(f"{options.stem(start)}-to-{options.stem(end)}")
    result = designs.interpolate(
        aerogen.load(model, device=device),
        (start, end),
        folder,
        steps=steps,
        path=path,
        formats=formats or (),
        study=study,
        length=length,
        span=span,
        units=units,
        nose=nose or (),
        up=up or (),
    )
    show(result, _summary(result, folder), as_json=json)


def _summary(result: dict[str, Any], folder: Path) -> str:
    frames = result["frames"]
    state = "converged" if result["converged"] else "did not converge, so a shorter one may exist"
    lines = [
        f"The {result['path']} path has length {result['length']:.3g}"
        + ("." if result["path"] == "linear" else f", and {state}.")
    ]
    for name in result["reconstructed_ends"]:
        lines.append(f"This model does not keep {name}, only its reconstruction. Give its file to be exact.")
    if outside := [frame["name"] for frame in frames if not frame["within_data"]]:
        lines.append(f"Frames unlike the shapes that the model learned from: {', '.join(outside)}.")
    lines += [f"Frame {frame['name']} has a fault: {frame['fault']}" for frame in frames if "fault" in frame]
    return "\n".join([*lines, f"Wrote {len(frames)} frames, a table and pictures to {folder}."])


def explore(
    source: Annotated[Path, Argument(metavar="MODEL.h5|DIR", help="A design space, or a study's folder.")],
    port: Annotated[int | None, Option(help="The port on 127.0.0.1. Default: any that is free.")] = None,
    browser: Annotated[bool, Option(help="Whether to open the page, or only print its address.")] = True,
    length: options.Length = None,
    span: options.Span = None,
) -> None:
    """Move through a design space or a study in your browser, and queue designs for evaluation."""
    aerogen.explore(source, port=port, browser=browser, length=length, span=span)
