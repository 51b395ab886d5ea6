"""The `aerogen` command, and how it ends: 0, 2 for bad input, and 1 for any other failure."""

import gc
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from aerogen.cli import checks, models, shapes, studies
from aerogen.errors import AerogenError, InputError

app = Typer(
    help="Learn a design space from shapes, and find better designs in it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    models.train,
    models.sample,
    models.encode,
    models.decode,
    models.interpolate,
    models.analyse,
    shapes.convert,
    shapes.polar,
    shapes.prepare,
    shapes.render,
    studies.optimise,
    studies.init,
    studies.ask,
    studies.tell,
    studies.evaluate,
    studies.status,
    studies.queue,
    studies.repeat,
    studies.requeue,
    studies.abandon,
    studies.accept,
    studies.predict,
    checks.report,
    models.explore,
    checks.validate,
    checks.doctor,
):
    app.command()(command)
app.command("import")(studies.import_results)
app.command("optimize", hidden=True)(studies.optimise)
app.command("analyze", hidden=True)(models.analyse)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"aerogen {version('aerogen')}")
        raise Exit


@app.callback()
def _options(
    _: Annotated[bool, Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Collecting garbage as often as usual while torch loads would take about half a second.
    gc.set_threshold(100_000)
    try:
        app(prog_name="aerogen")
    except (AerogenError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
