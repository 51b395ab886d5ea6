"""The command that morphs one design into another."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show

_TWICE = "Give it twice for A and then B; auto leaves one to be found."


def interpolate(
    model: options.Model,
    start: Annotated[str, Argument(metavar="A", help="A file, or the name of a training shape.")],
    end: Annotated[str, Argument(metavar="B", help="The same, for the other end.")],
    output: options.Folder = None,
    steps: Annotated[int, Option(min=2, help="Frames, with both ends.")] = 9,
    path: Annotated[str, Option(help="geodesic, cubic or linear.")] = "geodesic",
    study: Annotated[Path | None, Option(help="A study file, whose evaluator is run on each frame.")] = None,
    formats: options.Formats = None,
    length: options.Length = None,
    nose: Annotated[list[str] | None, Option(help=f"Where the nose points, as for encode. {_TWICE}")] = None,
    up: Annotated[list[str] | None, Option(help=f"Which way is up in a mesh. {_TWICE}")] = None,
    device: Annotated[str, Option(help="cpu, cuda, cuda:N or mps.")] = "cpu",
    json: options.Json = False,
) -> None:
    """Morph one design into another, through designs like the ones that the model learned from."""
    from aerogen.workflows import paths

    folder = output or Path(f"{options.stem(start)}-to-{options.stem(end)}")
    result = paths.interpolate(
        aerogen.load(model, device=device),
        (start, end),
        folder,
        steps=steps,
        path=path,
        formats=formats or (),
        study=study,
        length=length,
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
