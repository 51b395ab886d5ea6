"""The commands that work on shapes and need no model: polar, convert, prepare and render."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import aerogen
from aerogen.cli import options
from aerogen.cli.printing import show, table
from aerogen.files import free_name

_Number = float | None


def polar(
    file: Annotated[Path, Argument(metavar="FILE", help="The aerofoil's coordinates.")],
    reynolds: Annotated[_Number, Option(help="The Reynolds number on the chord, such as 1e6.")] = None,
    reynolds_sqrt_cl: Annotated[
        _Number, Option(help="Hold Re x sqrt(CL) at this value, in place of --reynolds.")
    ] = None,
    solver: Annotated[str, Option(help="The solver: neuralfoil or xfoil.")] = "neuralfoil",
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", help="The .csv file, with a .png beside it. Default: named after the input."
        ),
    ] = None,
    mach: Annotated[_Number, Option(help="The Mach number. Default: 0.")] = None,
    ncrit: Annotated[_Number, Option(help="The e^N method's critical amplification. Default: 9.")] = None,
    trip_top: Annotated[_Number, Option(help="Force transition on the upper surface at this x/c.")] = None,
    trip_bottom: Annotated[_Number, Option(help="Force transition on the lower surface at this x/c.")] = None,
    flap_deg: Annotated[_Number, Option(help="The flap's angle, positive downwards.")] = None,
    flap_hinge: Annotated[_Number, Option(help="The x/c of the flap's hinge. Default: 0.75.")] = None,
    flap_hinge_height: Annotated[
        _Number, Option(help="The hinge's height, as a share of the thickness. Default: 0.5.")
    ] = None,
    first_deg: Annotated[_Number, Option(help="The first angle of attack. Default: below zero lift.")] = None,
    last_deg: Annotated[_Number, Option(help="The last angle of attack. Default: beyond the stall.")] = None,
    step_deg: Annotated[float, Option(help="The step in angle of attack.")] = 0.5,
    json: options.Json = False,
) -> None:
    """Sweep an aerofoil's angle of attack, and write its polar as a table and a plot."""
    settings = {name: value for name, value in locals().items() if name not in ("file", "json")}
    path = settings["output"] = output or free_name(Path(f"{file.stem}-polar.csv"))
    found = aerogen.polar(file, **settings)
    figures = table([{"name": name, "value": value} for name, value in found.figures.items()], header=False)
    missing = f"No answer at {', '.join(f'{angle:g}' for angle in found.left_out_deg)} degrees. "
    ending = f"{missing * bool(found.left_out_deg)}Wrote {path} and {path.with_suffix('.png')}."
    show(
        asdict(found),
        "\n\n".join(filter(None, [found.title, table(found.rows), figures, ending])),
        as_json=json,
    )


def convert(
    file: Annotated[Path, Argument(metavar="FILE", help="The shape.")],
    output: Annotated[
        Path,
        Option(
            "-o",
            "--output",
            help="A new file, whose suffix is its format. Aircraft: stl, step, avl, vspscript, json or png. "
            "Aerofoils: dat, csv, dxf, xyz or png.",
        ),
    ],
    kind: options.KindName = None,
    length: options.Length = None,
    span: options.Span = None,
    units: options.Units = None,
    nose: options.Nose = None,
    up: options.Up = None,
    half: Annotated[
        bool, Option("--half", help="Write the starboard half, closed on the symmetry plane.")
    ] = False,
    binary: Annotated[
        bool, Option("--binary", help="Write a binary STL, which has no named patches.")
    ] = False,
    resolution: Annotated[
        int | None, Option(help="An STL's panels on each side of a section, from 8 to 256. Default: 19.")
    ] = None,
    chord: Annotated[str | None, Option(help="An aerofoil's chord, such as 250mm. Default: 1.")] = None,
    json: options.Json = False,
) -> None:
    """Write a shape as aerogen reads it, in another format."""
    reading = {"length": length, "span": span, "units": units, "nose": nose, "up": up}
    made = aerogen.convert(
        file, output, kind=kind, half=half, binary=binary, resolution=resolution, chord=chord, **reading
    )
    read = f"The {made.kind} in {file} is {made.size}.\n" if made.size else ""
    document = {"file": str(made.path), "kind": made.kind, "size": made.size}
    show(document, f"{read}Wrote {made.path}.", as_json=json)


def prepare(
    data: options.Data,
    output: options.File = None,
    kind: options.KindName = None,
    size: Annotated[
        int | None, Option(help="The longer side of images, in pixels. Default: their own, up to 256.")
    ] = None,
    nose: options.Nose = None,
    up: options.Up = None,
    units: options.Units = None,
    json: options.Json = False,
) -> None:
    """Read shapes once into an HDF5 set, to train from on any machine."""
    path = aerogen.prepare(
        data, output or f"{options.stem(data)}-set.h5", kind=kind, size=size, nose=nose, up=up, units=units
    )
    show({"data": str(path)}, f"Wrote {path}.", as_json=json)


def render(
    meshes: Annotated[
        str, Argument(help="A folder of meshes or of ShapeNet, or the built-in set 'aircraft'.")
    ],
    output: options.File = None,
    size: Annotated[int | None, Option(help="The side of each image, in pixels. Default: 100.")] = None,
    views: Annotated[
        str, Option(help="The views: all, axes, isometric, or a list such as top,port,top-front-port.")
    ] = "all",
    count: Annotated[
        int | None, Option("-n", "--count", help="How many of the built-in aircraft. Default: 300.")
    ] = None,
    nose: options.Nose = None,
    up: options.Up = None,
    json: options.Json = False,
) -> None:
    """Draw meshes as shaded grey views, into an HDF5 set of images."""
    path = aerogen.render(
        meshes,
        output or f"{options.stem(meshes)}-views.h5",
        size=size,
        views=views,
        count=count,
        nose=nose,
        up=up,
    )
    show({"data": str(path)}, f"Wrote {path}.", as_json=json)
