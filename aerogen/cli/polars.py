"""The command that sweeps an aerofoil's polar."""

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
    reynolds_sqrt_cl: Annotated[_Number, Option(help="In its place: that at CL 1, in level flight.")] = None,
    solver: Annotated[str, Option(help="neuralfoil or xfoil.")] = "neuralfoil",
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", help="The .csv file, with a .png beside it. Default: named after the input."
        ),
    ] = None,
    mach: Annotated[_Number, Option(help="Default: 0.")] = None,
    ncrit: Annotated[_Number, Option(help="Amplification at free transition. Default: 9.")] = None,
    trip_top: Annotated[_Number, Option(help="Forced transition, as a share of the chord.")] = None,
    trip_bottom: Annotated[_Number, Option(help="The same, on the lower surface.")] = None,
    flap_deg: Annotated[_Number, Option(help="The flap's angle, positive downwards.")] = None,
    flap_hinge: Annotated[_Number, Option(help="Its x over the chord. Default: 0.75.")] = None,
    flap_hinge_height: Annotated[_Number, Option(help="As a share of the thickness. Default: 0.5.")] = None,
    first_deg: Annotated[_Number, Option(help="The first angle of attack. Default: below zero lift.")] = None,
    last_deg: Annotated[_Number, Option(help="The last. Default: beyond the stall.")] = None,
    step_deg: Annotated[float, Option(help="The step between them.")] = 0.5,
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
