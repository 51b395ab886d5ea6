"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[Path, Argument(metavar="MODEL.h5", help="A trained design space.")]
Data = Annotated[
    str,
    Argument(
        help="A folder of shapes, an HDF5, IDX, NPY or NPZ file, or a built-in set: aerofoils, aircraft, "
        "mnist or fashion-mnist."
    ),
]
StudyFile = Annotated[Path, Argument(metavar="STUDY.toml", help="The study file.")]
StudyFolder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]

Folder = Annotated[
    Path | None, Option("-o", "--output", help="The folder to write. Default: named after the input.")
]
File = Annotated[
    Path | None, Option("-o", "--output", help="The .h5 file to write. Default: named after the input.")
]
KindName = Annotated[
    str | None,
    Option(
        "--kind", help="The kind of shape: aerofoil, aircraft, surface or image. Default: from the files."
    ),
]
Seed = Annotated[int, Option(min=0, help="The seed of the random numbers.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Formats = Annotated[
    list[str] | None,
    Option(
        "--format",
        help="A format to write, such as dat, dxf, png, stl, step, json, avl or vspscript. Repeat for more.",
    ),
]
Length = Annotated[float | None, Option(help="An aircraft's overall length in metres, which sets its size.")]
Span = Annotated[float | None, Option(help="An aircraft's span in metres, in place of its length.")]
Units = Annotated[
    str | None, Option(help="A mesh's unit: m, mm, in or ft. Default: m, if it is 0.05 to 150 across.")
]
Nose = Annotated[
    str | None,
    Option(help="Where the nose points: +x to -z in a mesh; up, down, left or right in a picture."),
]
Up = Annotated[str | None, Option(help="Which way is up in a mesh: +x to -z.")]
Device = Annotated[
    str | None,
    Option(help="The device to train on: cuda, cuda:N, mps or cpu. Default: the first that is present."),
]
Preset = Annotated[str | None, Option(help="'paper' trains with the settings of the method's paper.")]
Latent = Annotated[
    int | None,
    Option(
        help="The number of latent variables. Default: 24 for aircraft, 12 for aerofoils, 10 for images, "
        "and up to 16 for surfaces."
    ),
]
Epochs = Annotated[int | None, Option(help="The number of passes over the data.")]
Batch = Annotated[int | None, Option(help="The batch size.")]
LearningRate = Annotated[float | None, Option(help="The peak learning rate.")]
Network = Annotated[str | None, Option(help="The network for images: dense, conv-dense or conv.")]
Reconstruction = Annotated[
    str | None, Option(help="The reconstruction loss for images: gaussian, cross-entropy or squared.")
]
Transform = Annotated[
    str | None, Option(help="The vtae method's transform: affine, decomposed or exponential.")
]


def stem(name: str) -> str:
    """What a default output is named after."""
    return Path(name).resolve().stem
